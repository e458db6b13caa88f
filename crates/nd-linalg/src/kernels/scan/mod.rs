//! Operations that run along an axis and keep it: running totals, differences and softmax.

mod running;
mod softmax;

use nd_index::kernel::{greater, lesser};
use nd_index::resolve::{AxisSet, resolve_axis};
use nd_index::{Array, ArrayRef, Element, Float, Number, Order, Ordered, Position, Result, Zip};

use self::running::{Grouping, scan};
use self::softmax::{log_softmax, log_softmax_inplace, softmax, softmax_inplace};
use crate::compiled::compiled_once;
use crate::sealed::Sealed;

/// Operations that run along an axis and keep it. Results are row-major.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let a = array![[1_u8, 2, 4], [200, 100, 0]];
/// assert_eq!(a.cumsum(1)?, array![[1, 3, 7], [200, 300, 300]]);
/// assert_eq!(a.cast::<i32>().diff(1, -1)?, array![[1, 2], [-100, -100]]);
/// assert_eq!(array![1000.0, 1000.0].softmax(0)?, array![0.5, 0.5]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each fails when the axis does not exist.
#[allow(clippy::missing_errors_doc)]
pub trait ScanExt<T: Element>: Sealed {
    /// Returns the running sums. Types widen as for `sum`, and floats are added in double precision.
    fn cumsum(&self, axis: impl Position) -> Result<Array<T::Sum>>;

    /// Returns the running products, with the types of [`cumsum`](Self::cumsum).
    fn cumprod(&self, axis: impl Position) -> Result<Array<T::Sum>>;

    /// Returns the greatest element so far, which is NaN from the first NaN on.
    #[doc(alias = "accumulate")]
    fn cummax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Ordered;

    /// Like [`cummax`](Self::cummax), for the least.
    fn cummin(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Ordered;

    /// Returns each element less the one before it, `n` times over. The axis gets `n` shorter, down
    /// to nothing.
    fn diff(&self, n: usize, axis: impl Position) -> Result<Array<T>>
    where
        T: Number;

    /// Returns `exp(x) / sum(exp(x))` without overflow. A lane is NaN if its greatest element is
    /// not finite.
    fn softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// The in-place form of [`softmax`](Self::softmax).
    fn softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float;

    /// Returns the logarithm of [`softmax`](Self::softmax), accurate where that would underflow.
    #[doc(alias = "logSoftmax")]
    fn log_softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// The in-place form of [`log_softmax`](Self::log_softmax).
    fn log_softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float;
}

impl<T: Element> ScanExt<T> for ArrayRef<T> {
    fn cumsum(&self, axis: impl Position) -> Result<Array<T::Sum>> {
        scan(
            "cumsum",
            self,
            resolve_axis("cumsum", axis, self.rank())?,
            Grouping::of_arithmetic::<T>(),
            T::Total::plus,
        )
    }

    fn cumprod(&self, axis: impl Position) -> Result<Array<T::Sum>> {
        scan(
            "cumprod",
            self,
            resolve_axis("cumprod", axis, self.rank())?,
            Grouping::of_arithmetic::<T>(),
            T::Total::times,
        )
    }

    fn cummax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Ordered,
    {
        scan(
            "cummax",
            self,
            resolve_axis("cummax", axis, self.rank())?,
            Grouping::Any,
            greater::<T>,
        )
    }

    fn cummin(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Ordered,
    {
        scan("cummin", self, resolve_axis("cummin", axis, self.rank())?, Grouping::Any, lesser::<T>)
    }

    fn diff(&self, n: usize, axis: impl Position) -> Result<Array<T>>
    where
        T: Number,
    {
        let axis = resolve_axis("diff", axis, self.rank())?;
        if n == 0 || n >= self.shape()[axis] || self.is_empty() {
            return self.slice_axis(n.., axis)?.copy_in("diff", Order::C);
        }
        let step = |array: &Self| {
            let pairs = (array.slice_axis(1.., axis)?, array.slice_axis(..-1, axis)?);
            Zip::named("diff", pairs)?.map_row_major(|(next, this)| next.minus(this))
        };
        (1..n).try_fold(step(self)?, |differences, _| step(&differences))
    }

    fn softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        let axes = lanes("softmax", axis, self)?;
        compiled_once!(softmax(&self, axes: AxisSet))
    }

    fn softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float,
    {
        let axes = lanes("softmax_inplace", axis, self)?;
        compiled_once!(softmax_inplace(&mut self, axes: AxisSet))
    }

    fn log_softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        log_softmax(self, lanes("log_softmax", axis, self)?)
    }

    fn log_softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float,
    {
        let axes = lanes("log_softmax_inplace", axis, self)?;
        log_softmax_inplace(self, axes)
    }
}

fn lanes<T>(operation: &'static str, axis: impl Position, array: &ArrayRef<T>) -> Result<AxisSet> {
    resolve_axis(operation, axis, array.rank()).map(|axis| AxisSet::of(&[axis]).kept())
}
