//! A view whose element type is known only at run time.

use nd_buffer::{DType, Element, match_dtype};
use nd_shape::Layout;

use crate::{AnyArray, Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

/// Any borrowed array of an [`Element`]. Code that takes one, such as a file writer, is compiled
/// once, and not for each type of array.
#[derive(Clone, Copy, Debug)]
pub struct AnyView<'a> {
    dtype: DType,
    /// With `layout`, the parts of an `&'a ArrayRef` of that dtype.
    first: *const (),
    layout: &'a Layout,
}

impl<'a> AnyView<'a> {
    /// Views memory that something else owns, with index zero at `first`.
    ///
    /// # Safety
    /// As for [`ArrayView::from_raw_parts`], with elements of `dtype`.
    #[inline]
    pub unsafe fn from_raw_parts(first: *const u8, dtype: DType, layout: &'a Layout) -> Self {
        Self { dtype, first: first.cast(), layout }
    }
    /// Returns the element type.
    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// Returns the shape and strides.
    pub fn layout(self) -> &'a Layout {
        self.layout
    }

    /// Returns the view, whose element type the caller has matched.
    ///
    /// # Panics
    /// Panics unless the elements are `T`.
    pub fn typed<T: Element>(self) -> ArrayView<'a, T> {
        assert_eq!(self.dtype, T::DTYPE);
        // SAFETY: these are the parts of an array that is borrowed for `'a`, and only one type has
        // its dtype.
        unsafe { ArrayView::from_raw_parts(self.first.cast(), self.layout.clone()) }
    }
}

impl<'a, T: Element> From<&'a ArrayRef<T>> for AnyView<'a> {
    fn from(array: &'a ArrayRef<T>) -> Self {
        Self { dtype: T::DTYPE, first: array.as_ptr().cast(), layout: array.layout() }
    }
}

impl<'a> From<&'a AnyArray> for AnyView<'a> {
    fn from(array: &'a AnyArray) -> Self {
        match_dtype!(array.dtype(), T => Self::from(&**array.typed::<T>()))
    }
}

/// Whatever holds an array of any element type.
pub trait AsAnyView {
    /// It fails for a tensor that is recording, whose elements may not be read.
    #[doc(hidden)]
    fn any_view(&self) -> nd_shape::Result<AnyView<'_>>;
}

macro_rules! holders {
    ($([$($generics:tt)*] $type:ty => |$array:ident| $view:expr;)*) => {$(
        impl<$($generics)*> AsAnyView for $type {
            fn any_view(&self) -> nd_shape::Result<AnyView<'_>> {
                let $array = self;
                $view
            }
        }
    )*};
}

holders! {
    [] AnyArray => |array| Ok(array.into());
    [T: Element] ArrayRef<T> => |array| Ok(array.into());
    [T: Element] Array<T> => |array| (**array).any_view();
    [T: Element] ArrayView<'_, T> => |array| (**array).any_view();
    [T: Element] ArrayViewMut<'_, T> => |array| (**array).any_view();
    [T: Element] CowArray<'_, T> => |array| (**array).any_view();
    [S: AsAnyView + ?Sized] &S => |array| (**array).any_view();
    [S: AsAnyView + ?Sized] &mut S => |array| (**array).any_view();
}
