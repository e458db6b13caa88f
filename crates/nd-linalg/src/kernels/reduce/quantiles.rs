//! Medians and other quantiles.

use nd_index::kernel::{is_nan, lesser};
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Error, Float, Ordered, Result, scratch};

use super::extremes::check_not_empty;
use crate::kernels::groups::{Groups, row_major};
use crate::kernels::order::{between, compare};
use crate::wide::{exact, is_long_integer};

/// A share of the elements, from 0 to 1, and the rule for a value that falls between two of them.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::{Quantile, prelude::*};
///
/// let a = array![1, 2, 3, 4];
/// assert_eq!((a.quantile(0.25)?, a.quantile(Quantile::Weibull(0.25))?), (1.75, 1.25));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Quantile {
    /// Interpolates at `q * (n - 1)`, counting from 0. This is NumPy's default, and what a plain
    /// number converts to.
    Linear(f64),
    /// Interpolates at `q * (n + 1)`, counting from 1, as ND4J's `percentile` does.
    Weibull(f64),
}

impl From<f64> for Quantile {
    fn from(q: f64) -> Self {
        Self::Linear(q)
    }
}

impl Quantile {
    /// Returns where it lies among `len` sorted numbers, counted from 0.
    fn place(self, len: usize) -> f64 {
        let last = (len - 1) as f64;
        match self {
            Self::Linear(q) => q * last,
            Self::Weibull(q) => (q * (last + 2.0) - 1.0).clamp(0.0, last),
        }
    }
}

/// Calls `found` with the number and the value of each of `places`, which ascend. `numbers` starts at
/// position `first` of them all, and is reordered. `next` is the least number after it.
fn select<T: Ordered>(
    numbers: &mut [T],
    first: usize,
    next: T,
    places: &[(f64, usize)],
    found: &mut dyn FnMut(usize, f64),
) {
    let Some(&(middle, _)) = places.get(places.len() / 2) else { return };
    let position = middle as usize;
    let (earlier, rest) =
        places.split_at(places.partition_point(|&(place, _)| (place as usize) < position));
    let (here, later) =
        rest.split_at(rest.partition_point(|&(place, _)| place as usize == position));
    let (below, &mut low, above) = numbers.select_nth_unstable_by(position - first, compare);
    let is_between = here.iter().any(|(place, _)| place.fract() != 0.0);
    let high = if is_between { above.iter().copied().fold(next, lesser) } else { low };
    here.iter().for_each(|&(place, number)| found(number, interpolate(low, high, place.fract())));
    select(below, first, low, earlier, found);
    select(above, position + 1, next, later, found);
}

fn interpolate<T: Ordered>(low: T, high: T, weight: f64) -> f64 {
    if weight == 0.0 {
        return low.cast();
    }
    if const { is_long_integer::<T>() } {
        // In fixed point, with 64 bits after it, nothing is rounded before the sum.
        const ONE: f64 = (1_u128 << 64) as f64;
        let step = exact(high).abs_diff(exact(low)) * (weight * ONE) as u128;
        return (exact(low) + (step >> 64) as i128) as f64 + step as u64 as f64 / ONE;
    }
    between([low.cast(), high.cast()], [1.0 - weight, weight])
}

/// Returns each of `shares` of each group, along a new first axis if `is_list`.
fn find<T: Ordered>(
    array: &ArrayRef<T>,
    shares: &[Quantile],
    is_list: bool,
    skips_nan: bool,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    for &(Quantile::Linear(q) | Quantile::Weibull(q)) in shares {
        if !(0.0..=1.0).contains(&q) {
            return Err(Error::invalid(
                "quantile",
                format_args!("the share {q} is not from 0 to 1"),
            ));
        }
    }
    check_not_empty("quantile", array.shape(), axes)?;
    let len = axes.count(array.shape());
    let mut shape = axes.reduce(array.shape());
    if is_list {
        shape.push(shares.len());
    }
    let results = Groups::new(array, axes).build(
        ("quantile", &shape),
        shares.len().max(1),
        30,
        |(numbers, places): &mut (Vec<T>, Vec<_>), group, out| {
            numbers.clear();
            scratch::reserve("quantile", numbers, len)?;
            group.for_each(|_, x| numbers.extend((!is_nan(x)).then_some(x)));
            out.fill(T::Norm::NAN);
            if if skips_nan { !numbers.is_empty() } else { numbers.len() == len } {
                places.clear();
                places.extend(shares.iter().map(|share| share.place(numbers.len())).zip(0..));
                places.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
                select(numbers, 0, T::HIGHEST, places, &mut |number, value| {
                    out[number] = T::Norm::from_f64(value)
                });
            }
            Ok(())
        },
    )?;
    if is_list { row_major("quantile", results.into_move_axis(-1, 0)?) } else { Ok(results) }
}

pub(super) fn quantiles<T: Ordered>(
    array: &ArrayRef<T>,
    shares: impl IntoIterator<Item: Into<Quantile>>,
    skips_nan: bool,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    find(array, &Vec::from_iter(shares.into_iter().map(Into::into)), true, skips_nan, axes)
}

pub(super) fn quantile<T: Ordered>(
    array: &ArrayRef<T>,
    q: impl Into<Quantile>,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    find(array, &[q.into()], false, false, axes)
}

pub(super) fn nanquantile<T: Float>(
    array: &ArrayRef<T>,
    q: impl Into<Quantile>,
    axes: AxisSet,
) -> Result<Array<T>> {
    find(array, &[q.into()], false, true, axes)
}

pub(super) fn median<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    quantile(array, 0.5, axes)
}

pub(super) fn nanmedian<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    nanquantile(array, 0.5, axes)
}
