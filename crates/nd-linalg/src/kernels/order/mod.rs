//! Sorting, and searching what is sorted.

pub(crate) mod keys;
mod quick;
mod radix;
mod ranks;
mod search;
mod sets;
mod sort;
mod top;
mod unique;

use std::cmp::Ordering;

use nd_index::kernel::{is_nan, or_panic};
use nd_index::resolve::resolve_axis;
use nd_index::{Array, ArrayRef, During, Float, Operand, Ordered, Position, Result};

pub use self::ranks::Ties;
pub use self::search::isin;
pub(crate) use self::search::{BATCH, between, places};
pub(crate) use self::sort::Sorter;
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
/// assert_eq!(a.argsort_descending(0)?, array![0, 2, 3, 1]);
/// assert_eq!(a.ranks(nd_linalg::Ties::Average, 0)?, array![3.5, 1.0, 3.5, 2.0]);
/// assert_eq!(a.setdiff1d([20, 40])?, array![10, 30]);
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

    /// Like [`sorted`](Self::sorted), with the greatest first, and NaN before that.
    fn sorted_descending(&self, axis: impl Position) -> Result<Array<T>>;

    /// Like [`argsort`](Self::argsort), with the greatest first. Equal elements still keep their order.
    fn argsort_descending(&self, axis: impl Position) -> Result<Array<i64>>;

    /// Returns the positions that sort the columns of a matrix of keys. As in NumPy, the last row decides
    /// first. It is stable, and fails unless the rank is 2.
    fn lexsort(&self) -> Result<Array<i64>>;

    /// Returns a copy in which each lane has at `k` what sorting would put there, with nothing greater
    /// before it and nothing less after it. It takes linear time, and fails when `k` is out of range.
    fn partition(&self, k: impl Position, axis: impl Position) -> Result<Array<T>>;

    /// Returns the positions that would [`partition`](Self::partition) each lane.
    fn argpartition(&self, k: impl Position, axis: impl Position) -> Result<Array<i64>>;

    /// Returns each element's place in its sorted lane, counted from 1. NaN is passed over, and stays NaN.
    #[doc(alias = "rankdata")]
    fn ranks(&self, ties: Ties, axis: impl Position) -> Result<Array<f64>>;

    /// Like [`unique_all`](Self::unique_all), for the distinct sub-arrays along `axis`, such as rows for 0.
    /// They are in the order of a dictionary.
    fn unique_axis(&self, axis: impl Position) -> Result<Unique<T>>;

    /// Returns the distinct elements that are in either array, sorted.
    fn union1d(&self, other: impl Operand<T>) -> Result<Array<T>>;

    /// Returns the distinct elements that are in both arrays, sorted. NaN equals nothing.
    fn intersect1d(&self, other: impl Operand<T>) -> Result<Array<T>>;

    /// Returns the distinct elements that are not in `other`, sorted.
    fn setdiff1d(&self, other: impl Operand<T>) -> Result<Array<T>>;

    /// Returns the distinct elements that are in only one of the arrays, sorted.
    fn setxor1d(&self, other: impl Operand<T>) -> Result<Array<T>>;

    /// Returns the `k` greatest elements of each lane, greatest first. NaN is the greatest, and of
    /// equal elements the earlier comes first. It fails when the lanes are shorter than `k`.
    #[doc(alias = "topk")]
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

    fn sorted_descending(&self, axis: impl Position) -> Result<Array<T>> {
        const NAME: &str = "sorted_descending";
        let axis = resolve_axis(NAME, axis, self.rank())?;
        sort::sorted(NAME, self, axis)?.flip(axis)?.copy_in(NAME, nd_index::Order::C)
    }

    fn argsort_descending(&self, axis: impl Position) -> Result<Array<i64>> {
        const NAME: &str = "argsort_descending";
        ranks::argsort_descending(self, resolve_axis(NAME, axis, self.rank())?).during(NAME)
    }

    fn lexsort(&self) -> Result<Array<i64>> {
        ranks::lexsort(self).during("lexsort")
    }

    fn partition(&self, k: impl Position, axis: impl Position) -> Result<Array<T>> {
        ranks::partition(self, k.exactly(), resolve_axis("partition", axis, self.rank())?)
    }

    fn argpartition(&self, k: impl Position, axis: impl Position) -> Result<Array<i64>> {
        ranks::argpartition(self, k.exactly(), resolve_axis("argpartition", axis, self.rank())?)
    }

    fn ranks(&self, ties: Ties, axis: impl Position) -> Result<Array<f64>> {
        ranks::ranks(self, ties, resolve_axis("ranks", axis, self.rank())?).during("ranks")
    }

    fn unique_axis(&self, axis: impl Position) -> Result<Unique<T>> {
        unique::unique_axis(self, resolve_axis("unique_axis", axis, self.rank())?)
            .during("unique_axis")
    }

    fn union1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        other.with_array(|other| sets::union(self, other)).during("union1d")
    }

    fn intersect1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        other.with_array(|other| sets::filtered(self, other, true)).during("intersect1d")
    }

    fn setdiff1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        other.with_array(|other| sets::filtered(self, other, false)).during("setdiff1d")
    }

    fn setxor1d(&self, other: impl Operand<T>) -> Result<Array<T>> {
        other.with_array(|other| sets::exclusive(self, other)).during("setxor1d")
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
