//! Medians and other quantiles.

use nd_index::kernel::{is_nan, lesser};
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Error, Float, Ordered, Result, scratch};

use super::extremes::check_not_empty;
use crate::kernels::groups::reduce_groups;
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

/// Returns the quantile of `numbers`, which it reorders.
fn select<T: Ordered>(numbers: &mut [T], quantile: Quantile) -> f64 {
    let last = (numbers.len() - 1) as f64;
    let place = match quantile {
        Quantile::Linear(q) => q * last,
        Quantile::Weibull(q) => (q * (last + 2.0) - 1.0).clamp(0.0, last),
    };
    let (_, &mut low, above) = numbers.select_nth_unstable_by(place as usize, compare);
    let weight = place.fract();
    if weight == 0.0 {
        return low.cast();
    }
    let high = above.iter().copied().fold(T::HIGHEST, lesser);
    if const { is_long_integer::<T>() } {
        // In fixed point, with 64 bits after it, nothing is rounded before the sum.
        const ONE: f64 = (1_u128 << 64) as f64;
        let step = exact(high).abs_diff(exact(low)) * (weight * ONE) as u128;
        return (exact(low) + (step >> 64) as i128) as f64 + step as u64 as f64 / ONE;
    }
    between([low.cast(), high.cast()], [1.0 - weight, weight])
}

fn quantiles<T: Ordered>(
    array: &ArrayRef<T>,
    quantile: Quantile,
    skips_nan: bool,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    let (Quantile::Linear(q) | Quantile::Weibull(q)) = quantile;
    if !(0.0..=1.0).contains(&q) {
        return Err(Error::invalid("quantile", format_args!("the share {q} is not from 0 to 1")));
    }
    check_not_empty("quantile", array.shape(), axes)?;
    let len = axes.count(array.shape());
    reduce_groups(array, axes, 30, |numbers: &mut Vec<T>, group| {
        numbers.clear();
        scratch::reserve("quantile", numbers, len)?;
        group.for_each(|_, x| numbers.extend((!is_nan(x)).then_some(x)));
        let is_defined = if skips_nan { !numbers.is_empty() } else { numbers.len() == len };
        Ok(T::Norm::from_f64(if is_defined { select(numbers, quantile) } else { f64::NAN }))
    })
}

pub(super) fn quantile<T: Ordered>(
    array: &ArrayRef<T>,
    q: impl Into<Quantile>,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    quantiles(array, q.into(), false, axes)
}

pub(super) fn nanquantile<T: Float>(
    array: &ArrayRef<T>,
    q: impl Into<Quantile>,
    axes: AxisSet,
) -> Result<Array<T>> {
    quantiles(array, q.into(), true, axes)
}

pub(super) fn median<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    quantile(array, 0.5, axes)
}

pub(super) fn nanmedian<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    nanquantile(array, 0.5, axes)
}
