//! Arrays whose elements follow from their positions.

use alloc::vec::Vec;
use core::ops::BitOr;

use nd_buffer::Element;
use nd_shape::During;
use nd_shape::resolve::resolve_axis;
use nd_shape::{Dims, Error, ErrorKind, Order, Position, Result, Shape};

use crate::elementwise::or_panic;
use crate::threads::split_mut;
use crate::{Array, ArrayView, AsArray, IndexArray, IndexInt, Zip};

/// Which axis [`meshgrid`] gives to each vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// Vector `i` runs along axis `i`.
    Ij,
    /// The first two are exchanged, so that x runs along each row. This is NumPy's default.
    Xy,
}

/// Returns the coordinates of every point of the grid that `vectors` span: one array for each.
///
/// # Errors
/// Fails when one is not a vector, or the grid is too large.
///
/// # Examples
/// ```
/// use nd_index::{Indexing, array, meshgrid};
///
/// let grid = meshgrid([array![1, 2, 3], array![7, 8]], Indexing::Xy)?;
/// assert_eq!(grid, [array![[1, 2, 3], [1, 2, 3]], array![[7, 7, 7], [8, 8, 8]]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub fn meshgrid<T: Copy + Send + Sync>(
    vectors: impl IntoIterator<Item: AsArray<Elem = T>>,
    indexing: Indexing,
) -> Result<Vec<Array<T>>> {
    let vectors: Vec<_> = vectors.into_iter().collect();
    let vectors: Vec<_> = vectors.iter().map(AsArray::as_array).collect();
    if let Some(other) = vectors.iter().find(|vector| vector.rank() != 1) {
        return Err(Error::rank("meshgrid", other.shape(), "vectors"));
    }
    let rank = vectors.len();
    let axis_of = |i: usize| if indexing == Indexing::Xy && rank > 1 && i < 2 { 1 - i } else { i };
    let shape: Dims = (0..rank).map(|axis| vectors[axis_of(axis)].len()).collect();
    let spread = |i: usize| {
        let lengths: Dims =
            (0..rank).map(|axis| if axis == axis_of(i) { shape[axis] } else { 1 }).collect();
        vectors[i]
            .reshape_view(lengths, Order::C)?
            .broadcast_to(&shape)?
            .copy_in("meshgrid", Order::C)
    };
    (0..rank).map(spread).collect::<Result<_>>().during("meshgrid")
}

impl<T: Copy + Send + Sync> Array<T> {
    /// Returns the row-major array of `f` of each index. `f` may run on several threads.
    ///
    /// # Panics
    /// Panics when the shape is too large for memory.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::from_fn([2, 3], |i| 10 * i[0] + i[1]), array![[0, 1, 2], [10, 11, 12]]);
    /// ```
    #[doc(alias("fromfunction", "from_shape_fn"))]
    #[track_caller]
    pub fn from_fn(shape: impl Shape, f: impl Fn(&[usize]) -> T + Sync) -> Self {
        let units = or_panic(ArrayView::of_scalar(&()).broadcast_to(shape).during("from_fn"));
        Zip::of("from_fn", units).with_cost(16).map_indexed(|index, ()| f(index))
    }

    /// Like [`one_hot`](Self::one_hot), with other values than 1 and 0.
    ///
    /// # Errors
    /// Fails as `one_hot` does.
    pub fn one_hot_values(
        classes: impl IndexArray,
        depth: usize,
        on: T,
        off: T,
        axis: impl Position,
    ) -> Result<Self> {
        let classes = classes.positions();
        let axis = resolve_axis("one_hot", axis, classes.rank() + 1)?;
        let mut shape = Dims::from(classes.shape());
        shape.push(depth);
        shape[axis..].rotate_right(1);
        let is_outside = move |class: isize| class as usize >= depth;
        let mut result = Self::try_full(shape, off).during("one_hot")?;
        if Zip::of("one_hot", &classes).seldom().reduce(
            false,
            |class| is_outside(class.saturated()),
            BitOr::bitor,
        ) && let Some(class) = classes.iter().find(|class| is_outside(class.saturated()))
        {
            let index = class.exact();
            let message = format_args!("class {index} is out of range for a depth of {depth}");
            return Err(Error::new("one_hot", ErrorKind::index(index, axis, depth), message));
        }
        // The result is slabs of `depth` rows, with a class for each column.
        let width = classes.shape()[axis..].iter().product::<usize>();
        let classes = classes.row_major_in("one_hot")?;
        let classes = classes.as_slice().expect("it is row-major");
        let elements = result.as_mut_slice().expect("a new array is row-major");
        split_mut(elements, depth.saturating_mul(width), 8 * classes.len(), |numbers, slabs| {
            let rows = classes[numbers.start * width..].chunks(width);
            for (slab, classes) in slabs.chunks_mut(depth * width).zip(rows) {
                for (column, class) in classes.iter().enumerate() {
                    slab[class.saturated() as usize * width + column] = on;
                }
            }
        });
        Ok(result)
    }
}

impl<T: Element> Array<T> {
    /// Returns zeros with a new axis of length `depth` at `axis`, and a 1 along it at each class.
    ///
    /// # Errors
    /// Fails when the result has no such axis, or a class is outside `0..depth`. A negative class
    /// does not count from the end, since it usually marks a missing label.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::one_hot([2, 0], 3, -1)?, array![[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "oneHot")]
    pub fn one_hot(classes: impl IndexArray, depth: usize, axis: impl Position) -> Result<Self> {
        Self::one_hot_values(classes, depth, T::ONE, T::ZERO, axis)
    }
}
