//! The methods that make a view from a layout operation, each in its five forms.
//!
//! All the `unsafe` here rests on what [`Layout`] promises of a derived layout: it reaches only
//! elements of the original, and its offset is 0 or that of an element. The operations that have
//! mutable forms also reach no element more often than the original did.

use core::convert::identity;

use nd_shape::{Axes, Layout, Order, Result, Selector};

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
            #[inline]
            pub fn $name(&self $(, $arg: $type)*) -> views!(@type $out ArrayView<'_, T>) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The view borrows `self`.
                $wrap(unsafe { ArrayView::from_raw(self.derive(derived)) })
            }
        }

        #[allow(clippy::missing_errors_doc)]
        impl<'a, T> ArrayView<'a, T> {
            #[doc = concat!("Like [`ArrayRef::", stringify!($name), "`], but the result may outlive this view.")]
            #[inline]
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
            #[inline]
            pub fn $mutable(&mut self $(, $arg: $type)*) -> views!(@type $out ArrayViewMut<'_, T>) {
                let derived = self.layout().$op($($arg),*)$($try)?.placed();
                // SAFETY: see the module's docs. The view borrows `self` mutably.
                $wrap(unsafe { ArrayViewMut::from_raw(self.derive(derived)) })
            }
        }

        #[allow(clippy::missing_errors_doc)]
        impl<T> ArrayViewMut<'_, T> {
            #[doc = concat!("The consuming form of [`ArrayRef::", stringify!($name), "`].")]
            #[inline]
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
            #[inline]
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
    fn broadcast_to(shape: impl AsRef<[usize]>) = broadcast_to?;

    /// Like [`reshape_with`](Self::reshape_with), but never copies.
    ///
    /// # Errors
    /// Also fails, with [`ErrorKind::NeedsCopy`](crate::ErrorKind::NeedsCopy), when no strides can
    /// express the result.
    #[doc(alias = "newShapeNoCopy")]
    fn reshape_view, reshape_view_mut, into_reshape_view(shape: impl AsRef<[usize]>, order: Order) = reshape?;
}

impl<T> Array<T> {
    /// [`ArrayRef::slice_mut`], repeated here so that the selectors may read this array.
    #[allow(clippy::missing_errors_doc)]
    #[inline]
    pub fn slice_mut(&mut self, selectors: &[Selector]) -> Result<ArrayViewMut<'_, T>> {
        (**self).slice_mut(selectors)
    }
}
