//! The methods that make a view from a layout operation, each in its five forms.
//!
//! All the `unsafe` here rests on what [`Layout`] promises of a derived layout: it reaches only
//! elements of the original, and its offset is 0 or that of an element. The operations that have
//! mutable forms also reach no element more often than the original did.

use core::convert::identity;

use nd_shape::{Axes, Layout, Order, Position, Result, Selector, Shape};

use crate::{Array, ArrayRef, ArrayView, ArrayViewMut};

/// A derived layout, with or without an offset.
trait Derived {
    fn placed(self) -> (Layout, isize);
}

impl Derived for Layout {
    #[inline(always)]
    fn placed(self) -> (Layout, isize) {
        (self, 0)
    }
}

impl Derived for (Layout, isize) {
    #[inline(always)]
    fn placed(self) -> (Layout, isize) {
        self
    }
}

/// Defines a method on `ArrayRef` and `ArrayView` from the `Layout` method after the `=`. Two more
/// names add the mutable and the consuming forms. A closing `?` makes them all return `Result`.
macro_rules! views {
    () => {};
    ($(#[$doc:meta])* fn $name:ident $(, $more:ident)* ($($args:tt)*) = $op:ident?; $($rest:tt)*) => {
        views!(@shared [$(#[$doc])*] $name [$($more)*] ($($args)*) $op Result Ok [?]);
        views!($($rest)*);
    };
    ($(#[$doc:meta])* fn $name:ident $(, $more:ident)* ($($args:tt)*) = $op:ident; $($rest:tt)*) => {
        views!(@shared [$(#[$doc])*] $name [$($more)*] ($($args)*) $op Plain identity []);
        views!($($rest)*);
    };
    (@shared [$($doc:tt)*] $name:ident $more:tt ($($arg:ident: $type:ty),*)
        $op:ident $out:ident $wrap:ident [$($try:tt)?]
    ) => {
        impl<T> ArrayRef<T> {
            $($doc)*
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $name(&self $(, $arg: $type)*) -> views!(@type $out ArrayView<'_, T>) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The view borrows `self`.
                $wrap(unsafe { ArrayView::from_raw(self.derive(derived)) })
            }
        }

        #[allow(clippy::missing_errors_doc)]
        impl<'a, T> ArrayView<'a, T> {
            #[doc = concat!("Like [`ArrayRef::", stringify!($name), "`], but the result may outlive this view.")]
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $name(&self $(, $arg: $type)*) -> views!(@type $out ArrayView<'a, T>) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The elements are borrowed for `'a`.
                $wrap(unsafe { ArrayView::from_raw(self.derive(derived)) })
            }
        }

        views!(@mutable $name $more ($($arg: $type),*) $op $out $wrap [$($try)?]);
    };
    (@mutable $name:ident [] $($unused:tt)*) => {};
    (@mutable $name:ident [$mutable:ident $into:ident] ($($arg:ident: $type:ty),*)
        $op:ident $out:ident $wrap:ident [$($try:tt)?]
    ) => {
        #[allow(clippy::missing_errors_doc)]
        impl<T> ArrayRef<T> {
            #[doc = concat!("The mutable form of [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $mutable(&mut self $(, $arg: $type)*) -> views!(@type $out ArrayViewMut<'_, T>) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The view borrows `self` mutably.
                $wrap(unsafe { ArrayViewMut::from_raw(self.derive(derived)) })
            }
        }

        #[allow(clippy::missing_errors_doc)]
        impl<T> ArrayViewMut<'_, T> {
            #[doc = concat!("The consuming form of [`ArrayRef::", stringify!($name), "`].")]
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $into(self $(, $arg: $type)*) -> views!(@type $out Self) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The result takes over the borrow of `self`.
                $wrap(unsafe { Self::from_raw(self.derive(derived)) })
            }
        }

        #[allow(clippy::missing_errors_doc)]
        impl<T: Copy> Array<T> {
            #[doc = concat!("The consuming form of [`ArrayRef::", stringify!($name), "`].")]
            /// Nothing is copied, and the whole buffer is kept.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $into(self $(, $arg: $type)*) -> views!(@type $out Self) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The result takes over the buffer.
                $wrap(unsafe {
                    let raw = self.derive(derived);
                    self.with_raw(raw)
                })
            }
        }
    };
    (@type Result $type:ty) => { Result<$type> };
    (@type Plain $type:ty) => { $type };
}

views! {
    /// Returns a view of the part that [`s!`](crate::s) selects.
    ///
    /// # Errors
    /// Fails on a position out of range, too many selectors, a zero step or a list of positions.
    /// Ranges are clamped, as in NumPy.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{array, s};
    ///
    /// let a = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.slice(s![-1, ..;-2])?, array![6, 4]);
    /// assert!(a.slice(s![2]).is_err());
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("get", "stridedSlice"))]
    fn slice, slice_mut, into_slice(selectors: &[Selector]) = slice?;

    /// Like [`slice`](Self::slice), for the library's own generic code, where inlining is not repaid.
    #[doc(hidden)]
    fn slice_anyhow, slice_anyhow_mut, into_slice_anyhow(selectors: &[Selector]) = slice_anyhow?;

    /// Like [`slice`](Self::slice), with one selector for `axis` and the other axes whole.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or as `slice` does.
    #[doc(alias = "narrow")]
    fn slice_axis, slice_axis_mut, into_slice_axis(selector: impl Into<Selector>, axis: impl Position) = slice_axis?;

    /// Returns a view with `axis` fixed at `index` and dropped.
    ///
    /// # Errors
    /// Fails when the axis or the position does not exist.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.index_axis(-1, 1)?, array![3, 6]);
    /// assert_eq!((a.row(1)?[[0]], a.column(1)?[[0]]), (4, 2));
    /// assert_eq!(a.slice_axis(1.., 1)?, array![[2, 3], [5, 6]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    fn index_axis, index_axis_mut, into_index_axis(index: impl Position, axis: impl Position) = index_axis?;

    /// Returns a view of a matrix's row.
    ///
    /// # Errors
    /// Fails unless the rank is 2 and the row exists.
    #[doc(alias = "getRow")]
    fn row, row_mut, into_row(index: impl Position) = row?;

    /// Returns a view of a matrix's column.
    ///
    /// # Errors
    /// Fails unless the rank is 2 and the column exists.
    #[doc(alias = "getColumn")]
    fn column, column_mut, into_column(index: impl Position) = column?;

    /// Returns the view that [`tensors_along`](Self::tensors_along) gives at `index`.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice, or there is no such sub-array.
    #[doc(alias = "tensorAlongDimension")]
    fn tensor_along, tensor_along_mut, into_tensor_along(index: impl Position, axes: impl Axes) = tensor_along?;

    /// Returns a view with `axes` reversed.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// assert_eq!(array![[1, 2], [3, 4]].flip(1)?, array![[2, 1], [4, 3]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("reverse", "fliplr", "flipud"))]
    fn flip, flip_mut, into_flip(axes: impl Axes) = flip?;

    /// Returns a view of diagonal `k` of the last two axes, as one last axis. Positive `k` is above
    /// the main diagonal, and one outside the matrix is empty.
    ///
    /// # Errors
    /// Fails when the rank is below 2.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let mut a = array![[1, 2, 3], [4, 5, 6]];
    /// a.diagonal_mut(1)?.fill(0);
    /// assert_eq!(a, array![[1, 0, 3], [4, 5, 0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("setDiag", "fill_diagonal"))]
    fn diagonal, diagonal_mut, into_diagonal(k: impl Position) = diagonal?;

    /// Returns a view of every run of `size` positions along `axis`. That axis counts the runs, and
    /// a new last axis goes along each. Call it once for each axis of a larger window.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or `size` is 0 or longer than it.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// assert_eq!(array![1, 2, 3, 4].windows(3, 0)?, array![[1, 2, 3], [2, 3, 4]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("sliding_window_view", "unfold"))]
    fn windows(size: usize, axis: impl Position) = windows?;

    /// Returns a view without the axes of length 1.
    ///
    /// ```
    /// let a = nd_index::Array::<f32>::zeros([1, 3, 1]);
    /// assert_eq!((a.squeeze().shape(), a.squeeze_axis(-1)?.shape()), (&[3][..], &[1, 3][..]));
    /// assert_eq!(a.expand_dims([0, -1])?.shape(), [1, 1, 3, 1, 1]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "stripOnes")]
    fn squeeze, squeeze_mut, into_squeeze() = squeeze;

    /// Returns a view without `axes`.
    ///
    /// # Errors
    /// Fails unless each of them exists and has length 1.
    fn squeeze_axis, squeeze_axis_mut, into_squeeze_axis(axes: impl Axes) = squeeze_axis?;

    /// Returns a view with new axes of length 1, which are at `axes` in the result.
    ///
    /// # Errors
    /// Fails when the result has no such axis, or one is named twice.
    #[doc(alias("expandDims", "unsqueeze", "insert_axis"))]
    fn expand_dims, expand_dims_mut, into_expand_dims(axes: impl Axes) = expand_dims?;

    /// Returns a view with two axes exchanged.
    ///
    /// # Errors
    /// Fails when an axis does not exist.
    #[doc(alias("swapaxes", "swapAxes", "matrix_transpose"))]
    fn swap_axes, swap_axes_mut, into_swap_axes(first: impl Position, second: impl Position) = swap_axes?;

    /// Returns a view with axis `from` at `to`, and the others in their old order.
    ///
    /// # Errors
    /// Fails when an axis does not exist.
    #[doc(alias("moveaxis", "rollAxis"))]
    fn move_axis, move_axis_mut, into_move_axis(from: impl Position, to: impl Position) = move_axis?;

    /// Returns a view with the axes in reverse order: for a matrix, its transpose.
    #[doc(alias = "transpose")]
    fn t, t_mut, into_t() = transpose;

    /// Returns a view whose axis `i` is this array's `axes[i]`.
    ///
    /// # Errors
    /// Fails unless `axes` names every axis once.
    ///
    /// # Examples
    /// ```
    /// let nchw = nd_index::Array::<u8>::zeros([8, 3, 32, 16]);
    /// assert_eq!(nchw.permute([0, 2, 3, 1])?.shape(), [8, 32, 16, 3]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("transpose", "permute_dims", "dimShuffle"))]
    fn permute, permute_mut, into_permute(axes: impl Axes) = permute?;

    /// Returns a view that repeats the elements to fill `shape`, without copying them.
    ///
    /// # Errors
    /// Fails when this shape does not broadcast to `shape`.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// assert_eq!(array![1, 2].broadcast_to([2, 2])?, array![[1, 2], [1, 2]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "broadcast")]
    fn broadcast_to(shape: impl Shape) = broadcast_to?;

    /// Like [`reshape_with`](Self::reshape_with), but never copies.
    ///
    /// # Errors
    /// Also fails, with [`ErrorKind::NeedsCopy`](crate::ErrorKind::NeedsCopy), when no strides can
    /// express the result.
    #[doc(alias = "newShapeNoCopy")]
    fn reshape_view, reshape_view_mut, into_reshape_view(shape: impl Shape, order: Order) = reshape?;
}

impl<T> Array<T> {
    /// [`ArrayRef::slice_mut`], repeated here so that the selectors may read this array.
    #[allow(clippy::missing_errors_doc)]
    #[inline]
    pub fn slice_mut(&mut self, selectors: &[Selector]) -> Result<ArrayViewMut<'_, T>> {
        (**self).slice_mut(selectors)
    }
}
