//! Sorting, and searching what is sorted.

pub(crate) mod keys;
mod quick;
mod radix;
mod search;
mod sort;
mod top;
mod unique;

use std::cmp::Ordering;

use nd_index::kernel::{is_nan, or_panic};
use nd_index::resolve::resolve_axis;
use nd_index::{Array, ArrayRef, Float, Operand, Ordered, Position, Result};

pub(crate) use self::search::between;
pub use self::search::isin;
pub use self::top::TopK;
pub use self::unique::{Unique, unique, unique_all};
use crate::sealed::Sealed;

/// Tells whether `a` sorts before `b`. NaN sorts last, and the two zeros are equal.
#[inline(always)]
fn precedes<T: Ordered>(a: T, b: T) -> bool {
    (a < b) | (is_nan(b) & !is_nan(a))
}

/// The total order of [`precedes`].
#[inline(always)]
pub(crate) fn compare<T: Ordered>(a: &T, b: &T) -> Ordering {
    match () {
        () if precedes(*a, *b) => Ordering::Less,
        () if precedes(*b, *a) => Ordering::Greater,
        () => Ordering::Equal,
    }
}

/// Which end of a run of equal elements [`searchsorted`](SortExt::searchsorted) gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// The position of the first.
    Left,
    /// The position after the last.
    Right,
}

/// Sorting and searching. The order is ascending, with NaN last. Results are row-major.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::{Side, prelude::*};
///
/// let a = array![30, 10, 30, 20];
/// assert_eq!((a.sorted(0)?, a.argsort(0)?), (array![10, 20, 30, 30], array![1, 3, 0, 2]));
/// assert_eq!(a.top_k(2, 0)?.indices, array![0, 2]);
/// assert_eq!(a.unique_all().counts, array![1, 1, 2]);
/// assert_eq!(a.unique().searchsorted(array![20, 25], Side::Left)?, array![1, 2]);
/// assert_eq!(a.isin(array![10, 20]), array![false, true, false, true]);
/// assert_eq!(array![0.5, 9.0].interp(&array![0.0, 2.0], &array![0.0, 8.0])?, array![2.0, 8.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each method with an axis fails when it does not exist.
#[allow(clippy::missing_errors_doc)]
pub trait SortExt<T: Ordered>: Sealed {
    /// Sorts each lane along `axis` in place.
    ///
    /// Along the last axis of a row-major array, each thread borrows up to twice a lane's memory, or
    /// 1 MiB. Otherwise it also borrows a copy of the array.
    fn sort(&mut self, axis: impl Position) -> Result<()>;

    /// Returns a copy with each lane along `axis` sorted: NumPy's `np.sort`.
    fn sorted(&self, axis: impl Position) -> Result<Array<T>>;

    /// Returns the positions that would sort each lane. Equal elements keep their order.
    #[doc(alias = "sortWithIndices")]
    fn argsort(&self, axis: impl Position) -> Result<Array<i64>>;

    /// Returns the `k` greatest elements of each lane, greatest first. NaN is the greatest, and of
    /// equal elements the earlier comes first. It fails when the lanes are shorter than `k`.
    #[doc(alias("topk", "argpartition"))]
    fn top_k(&self, k: usize, axis: impl Position) -> Result<TopK<T>>;

    /// Returns the distinct elements, sorted. All NaNs count as one.
    fn unique(&self) -> Array<T>;

    /// Like [`unique`](Self::unique), with how often and where each occurs.
    #[doc(alias("UniqueWithCounts", "unique_counts", "unique_inverse"))]
    fn unique_all(&self) -> Unique<T>;

    /// Returns where in this sorted vector each of `values` would go to keep it sorted. It fails
    /// unless the rank is 1, and does not check the order.
    #[doc(alias = "digitize")]
    fn searchsorted(&self, values: impl Operand<T>, side: Side) -> Result<Array<i64>>;

    /// Returns whether each element equals one of `values`. NaN equals nothing.
    fn isin(&self, values: impl Operand<T>) -> Array<bool>;

    /// Returns the broken line through the points `(known, values)` at each element, and its first or
    /// last value beyond them. Towards an infinite point the line is level. It fails unless those are vectors of one length, and `known` has an
    /// element and never falls.
    fn interp(&self, known: &ArrayRef<T>, values: &ArrayRef<T>) -> Result<Array<T>>
    where
        T: Float;
}

impl<T: Ordered> SortExt<T> for ArrayRef<T> {
    fn sort(&mut self, axis: impl Position) -> Result<()> {
        sort::sort(self, resolve_axis("sort", axis, self.rank())?)
    }

    fn sorted(&self, axis: impl Position) -> Result<Array<T>> {
        sort::sorted("sorted", self, resolve_axis("sorted", axis, self.rank())?)
    }

    fn argsort(&self, axis: impl Position) -> Result<Array<i64>> {
        sort::argsort(self, resolve_axis("argsort", axis, self.rank())?)
    }

    fn top_k(&self, k: usize, axis: impl Position) -> Result<TopK<T>> {
        top::top_k(self, k, resolve_axis("top_k", axis, self.rank())?)
    }

    fn unique(&self) -> Array<T> {
        or_panic(unique(self))
    }

    fn unique_all(&self) -> Unique<T> {
        or_panic(unique_all(self))
    }

    fn searchsorted(&self, values: impl Operand<T>, side: Side) -> Result<Array<i64>> {
        values.with_array(|values| search::searchsorted(self, values, side))
    }

    fn isin(&self, values: impl Operand<T>) -> Array<bool> {
        or_panic(values.with_array(|values| isin(self, values)))
    }

    fn interp(&self, known: &ArrayRef<T>, values: &ArrayRef<T>) -> Result<Array<T>>
    where
        T: Float,
    {
        search::interp(self, known, values)
    }
}
