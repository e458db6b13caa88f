//! Telling a column of rounding noise, such as `sin(pi * k)`, from one that is merely in small units.
//!
//! Size alone cannot: an intercept is 10^18 times smaller than a time in nanoseconds.

use nd_index::{Complex64, Element};

/// The chance of noise passing for a signal that is put up with.
const LUCK: f64 = 1e-3;
/// A column that is more than this share of the others is never taken for noise.
const LOUDEST: f64 = 1e-5;
/// A column under this share of the others may be noise, however few the rows.
const QUIET: f64 = 2e-12;

/// What is known of a problem's noise.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// The precision that the data was computed to.
    pub(super) epsilon: f64,
    pub(super) rows: usize,
    /// How many more rows there are than the rank.
    pub(super) freedom: usize,
}

impl Noise {
    /// Returns the greatest size of noise, as a share of the other columns. Where a column comes of
    /// the row's number, its errors grow with the rows. With no freedom, nothing could speak for a
    /// column later, so only NumPy's cut applies.
    pub(super) fn level(self) -> f64 {
        let cut = self.rows as f64 * self.epsilon;
        (if self.freedom == 0 { cut } else { (4.0 * cut).max(QUIET) }).min(LOUDEST)
    }

    /// Tells whether faint columns explain a side of length 1 as no noise would. `with` and `without`
    /// are the lengths of its misfits, and `chances` is the number of those columns and of the sides.
    pub(super) fn is_signal(self, with: f64, without: f64, chances: usize) -> bool {
        let share = with / without;
        // Noise has patterns, which a long periodic side shares in part. In double precision that is
        // more likely than a real column so faint.
        let is_strong = self.epsilon > f64::EPSILON || share * share < 2.0 / 3.0;
        let odds = self.freedom as f64 * share.ln() + chances as f64 - 2.0;
        let is_beyond_rounding = without > QUIET.max(2.0 * self.epsilon);
        is_beyond_rounding && is_strong && odds < LUCK.ln()
    }
}

/// Tells whether `x` could be an intercept, an indicator or a count. Noise is never a column of those.
pub(super) fn is_count<W: Element>(x: W) -> bool {
    let z = x.cast::<Complex64>();
    z.im == 0.0 && z.re.fract() == 0.0 && z.re.abs() < u32::MAX.into()
}

/// Takes the columns that might be noise out of `columns`, and tells whether there were any. `sizes`
/// are the logarithms of the lengths, and `is_count` tells of a whole column.
///
/// They are under `level` times the largest column and of any column of counts, and a wide gap lies
/// between them and the others. The powers in a polynomial fit leave no such gap.
pub(super) fn drop_faint(
    columns: &mut Vec<usize>,
    sizes: &[f64],
    level: f64,
    is_count: impl Fn(usize) -> bool,
) -> bool {
    let depth = -level.ln();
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
