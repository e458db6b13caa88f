//! The real and imaginary parts of a complex array, as views.

use nd_buffer::{Complex, Float};
use nd_shape::{Dims, Layout};

use crate::array_ref::Raw;
use crate::elementwise::or_panic;
use crate::{ArrayRef, ArrayView, ArrayViewMut};

/// Returns part 0 or 1 of each element. A `Complex` is `repr(C)`, with the real part first.
fn part<T: Float>(array: &ArrayRef<Complex<T>>, part: usize) -> Raw<T> {
    let (first, is_empty) = (array.first().cast::<T>(), array.is_empty());
    // Only the strides that separate two elements are sure to be small enough to double.
    let axes = array.shape().iter().zip(array.strides());
    let strides: Dims<isize> =
        axes.map(|(&len, s)| if len > 1 && !is_empty { 2 * s } else { 0 }).collect();
    // SAFETY: if there is a first element, it has both parts.
    let first = unsafe { first.add(if is_empty { 0 } else { part }) };
    Raw::new(first, or_panic(Layout::new(array.shape(), strides)))
}

macro_rules! parts {
    ($($(#[$doc:meta])* $name:ident $mutable:ident $into:ident = $part:literal;)*) => {$(
        impl<T: Float> ArrayRef<Complex<T>> {
            $(#[$doc])*
            pub fn $name(&self) -> ArrayView<'_, T> {
                self.view().$name()
            }

            #[doc = concat!("The mutable form of [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            pub fn $mutable(&mut self) -> ArrayViewMut<'_, T> {
                self.view_mut().$into()
            }
        }

        impl<'a, T: Float> ArrayView<'a, Complex<T>> {
            #[doc = concat!("Like [`ArrayRef::", stringify!($name), "`], but the result may outlive this view.")]
            pub fn $name(&self) -> ArrayView<'a, T> {
                // SAFETY: the parts lie within the elements, which are borrowed for `'a`.
                unsafe { ArrayView::from_raw(part(self, $part)) }
            }
        }

        impl<'a, T: Float> ArrayViewMut<'a, Complex<T>> {
            #[doc = concat!("The consuming form of [`ArrayRef::", stringify!($mutable), "`].")]
            pub fn $into(self) -> ArrayViewMut<'a, T> {
                // SAFETY: each element has one such part, and the result takes over the borrow.
                unsafe { ArrayViewMut::from_raw(part(&self, $part)) }
            }
        }
    )*};
}

parts! {
    /// Returns a view of the real parts.
    ///
    /// ```
    /// use nd_index::{Complex64, array};
    ///
    /// let mut z = array![Complex64::new(1.0, 2.0)];
    /// z.imag_mut().fill(5.0);
    /// assert_eq!((z.real()[[0]], z.imag()[[0]]), (1.0, 5.0));
    /// ```
    real real_mut into_real = 0;
    /// Returns a view of the imaginary parts.
    imag imag_mut into_imag = 1;
}
