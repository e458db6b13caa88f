//! Medians and other quantiles.

use nd_index::resolve::AxisSet;
use nd_index::threads::unless_few;
use nd_index::{Array, ArrayRef, Error, Float, Ordered, Result};

use super::extremes::check_not_empty;
use crate::kernels::groups::{Groups, are_few_and_long, row_major};
use crate::kernels::order::{Sorter, between};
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

/// Sets `positions` to those on either side of each of `shares` of `len` numbers, in ascending order.
fn neighbours(shares: &[Quantile], len: usize, positions: &mut Vec<usize>) {
    positions.clear();
    for share in shares {
        let place = share.place(len);
        positions
            .extend([place as usize, place as usize + usize::from(place > place as usize as f64)]);
    }
    positions.sort_unstable();
    positions.dedup();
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
        unless_few(are_few_and_long(array, len), 30),
        |(sorter, positions, last_count): &mut (Sorter, Vec<usize>, usize), group, out| {
            let count = sorter.load(group, len)?;
            if count == 0 || count < len && !skips_nan {
                out.fill(T::Norm::NAN);
                return Ok(());
            }
            if std::mem::replace(last_count, count) != count {
                neighbours(shares, count, positions);
            }
            let sorted = sorter.select::<T>(positions);
            for (out, share) in out.iter_mut().zip(shares) {
                let place = share.place(count);
                let weight = place - place as usize as f64;
                let high = sorted(place as usize + usize::from(weight > 0.0));
                *out = T::Norm::from_f64(interpolate(sorted(place as usize), high, weight));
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
