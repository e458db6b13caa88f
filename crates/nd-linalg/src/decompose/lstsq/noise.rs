//! Telling a column of rounding noise, such as `sin(pi * k)`, from one that is merely in small units.
//!
//! Size alone cannot: an intercept is 10^18 times smaller than a time in nanoseconds.

use nd_index::{Complex64, Element};

/// The chance of noise passing for a signal that is put up with.
const LUCK: f64 = 1e-6;

/// Tells whether `x` could be an intercept, an indicator or a count. Noise is never a column of those.
pub(super) fn is_count<W: Element>(x: W) -> bool {
    let z = x.cast::<Complex64>();
    z.im == 0.0 && z.re.fract() == 0.0 && z.re.abs() < u32::MAX.into()
}

/// Takes the columns that might be noise out of `columns`, and tells whether there were any. `sizes`
/// are the logarithms of the lengths, and `is_count` tells of a whole column.
///
/// They are under `epsilon^(3/4)` of the largest column and of any column of counts, and a wide gap lies
/// between them and the others. The powers in a polynomial fit leave no such gap.
pub(super) fn drop_faint(
    columns: &mut Vec<usize>,
    sizes: &[f64],
    epsilon: f64,
    is_count: impl Fn(usize) -> bool,
) -> bool {
    let depth = -0.75 * epsilon.ln();
    let mut order = columns.clone();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let first_faint = |anchor: usize| {
        let is_deep = |i: usize| sizes[order[anchor]] - sizes[order[i]] > depth;
        (anchor + 1..order.len())
            .find(|&i| is_deep(i) && sizes[order[i - 1]] - sizes[order[i]] > depth / 2.0)
    };
    let anchor = || order.iter().rposition(|&j| is_count(j)).unwrap_or(0);
    let Some(cut) = first_faint(0).and_then(|_| first_faint(anchor())) else { return false };
    columns.retain(|&j| sizes[j] > sizes[order[cut]]);
    true
}

/// Tells whether faint columns explain a side of length 1 as no noise would. `with` and `without` are
/// the lengths of its misfits, and `freedom` is how many more rows than unknowns there are.
pub(super) fn is_signal(with: f64, without: f64, freedom: usize, epsilon: f64) -> bool {
    let share = with / without;
    without > epsilon.powf(0.75) && share < 0.5 && share.powf(freedom as f64) < LUCK
}
