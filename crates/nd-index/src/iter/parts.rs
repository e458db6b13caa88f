//! The methods that iterate over parts of an array.

use nd_shape::{Axes, Position, Result};

use super::{Views, ViewsMut};
use crate::{ArrayRef, ArrayView, ArrayViewMut};

/// Defines a method on `ArrayRef` and `ArrayView`, and its mutable and consuming forms, from an
/// expression for the parts of a layout. They must not overlap.
macro_rules! parts {
    ($(
        $(#[$doc:meta])*
        fn $name:ident, $mutable:ident, $into:ident ($($args:tt)*) = |$layout:ident| $parts:expr;
    )*) => {$(
        parts!(@shared [$(#[$doc])*] $name ($($args)*) $layout $parts);
        parts!(@mutable $name [$mutable $into] ($($args)*) $layout $parts);
    )*};
    (@shared [$($doc:tt)*] $name:ident ($($arg:ident: $type:ty),*) $layout:ident $parts:expr) => {
        impl<T> ArrayRef<T> {
            $($doc)*
            #[inline]
            pub fn $name(&self $(, $arg: $type)*) -> Result<Views<'_, T>> {
                self.view().$name($($arg),*)
            }
        }

        impl<'a, T> ArrayView<'a, T> {
            #[doc = concat!("Like [`ArrayRef::", stringify!($name), "`], but the result may outlive this view.")]
            #[allow(clippy::missing_errors_doc)]
            #[inline]
            pub fn $name(&self $(, $arg: $type)*) -> Result<Views<'a, T>> {
                let $layout = self.layout();
                let parts = $parts?;
                // SAFETY: the parts are of this layout, whose elements are borrowed for `'a`.
                Ok(unsafe { Views::new(self, parts) })
            }
        }
    };
    (@mutable $name:ident [$mutable:ident $into:ident] ($($arg:ident: $type:ty),*) $layout:ident $parts:expr) => {
        impl<T> ArrayRef<T> {
            #[doc = concat!("The mutable form of [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            #[allow(clippy::missing_errors_doc)]
            #[inline]
            pub fn $mutable(&mut self $(, $arg: $type)*) -> Result<ViewsMut<'_, T>> {
                self.view_mut().$into($($arg),*)
            }
        }

        impl<'a, T> ArrayViewMut<'a, T> {
            #[doc = concat!("The consuming form of [`ArrayRef::", stringify!($mutable), "`].")]
            #[allow(clippy::missing_errors_doc)]
            #[inline]
            pub fn $into(self $(, $arg: $type)*) -> Result<ViewsMut<'a, T>> {
                let $layout = self.layout();
                let parts = $parts?;
                // SAFETY: the parts are of this layout, do not overlap, and take over its borrow.
                Ok(unsafe { ViewsMut::new(&self, parts) })
            }
        }
    };
}

parts! {
    /// Iterates over the sub-arrays at each position of `axis`, which they lack.
    ///
    /// With the `rayon` feature, this and its kin are also `IntoParallelIterator`.
    ///
    /// # Errors
    /// Fails when the axis does not exist.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[[1, 2], [3, 4]]];
    /// assert!(a.axis_iter(-1)?.eq([array![[1, 3]], array![[2, 4]]]));
    /// assert!(a.lanes(-1)?.eq([array![1, 2], array![3, 4]]));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("outer_iter", "slices"))]
    fn axis_iter, axis_iter_mut, into_axis_iter(axis: impl Position) = |layout| layout.parts_across("axis_iter", axis);

    /// Iterates over the vectors that run along `axis`, with the other axes in row-major order.
    ///
    /// # Errors
    /// Fails when the axis does not exist.
    #[doc(alias("vectorAlongDimension", "apply_along_axis"))]
    fn lanes, lanes_mut, into_lanes(axis: impl Position) = |layout| layout.parts_along("lanes", [axis]);

    /// Iterates over the rows of a matrix.
    ///
    /// # Errors
    /// Fails unless the rank is 2.
    fn rows, rows_mut, into_rows() = |layout| layout.matrix_parts("rows", 1);

    /// Iterates over the columns of a matrix.
    ///
    /// # Errors
    /// Fails unless the rank is 2.
    fn columns, columns_mut, into_columns() = |layout| layout.matrix_parts("columns", 0);

    /// Iterates over the sub-arrays that span `axes`, with the other axes in row-major order.
    ///
    /// As in ND4J, `axes` are the ones that are kept, and their order does not matter.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// let a = Array::arange(0, 8, 1)?.into_reshape([2, 2, 2])?;
    /// let last = a.tensors_along([0, 2])?.last();
    /// assert_eq!(last.unwrap(), array![[2, 3], [6, 7]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("tensorsAlongDimension", "TAD"))]
    fn tensors_along, tensors_along_mut, into_tensors_along(axes: impl Axes) = |layout| layout.parts_along("tensors_along", axes);
}
