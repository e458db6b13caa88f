//! Printing arrays as NumPy does.

mod floats;
mod nesting;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::fmt::{self, Debug, Display, Formatter};

use nd_buffer::{DType, Inexact, match_dtype};

use self::nesting::Nesting;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

/// Returns the elements that are printed.
fn shown<'a, T>(array: &'a ArrayRef<T>, nesting: &Nesting<'_>) -> impl Iterator<Item = &'a T> {
    nesting.indices().map(|index| &array[index])
}

/// Returns NumPy's text for a `Vec` of floats, complex numbers or `bool`.
fn special_texts(
    elements: &dyn Any,
    is_scalar: bool,
    precision: Option<usize>,
) -> Option<Vec<String>> {
    if let Some(flags) = elements.downcast_ref::<Vec<bool>>() {
        let yes = if is_scalar { "True" } else { " True" };
        return Some(flags.iter().map(|&flag| if flag { yes } else { "False" }.into()).collect());
    }
    DType::ALL.iter().find_map(|&dtype| {
        match_dtype!(dtype, T: Inexact => {
            let parts = elements.downcast_ref::<Vec<T>>()?.iter().map(|x| x.to_parts());
            Some(floats::texts(parts.collect(), dtype.is_complex(), is_scalar, precision))
        }, _ => None)
    })
}

/// Prints as NumPy's `print` does: aligned, wrapped at 75 columns, and with the middle left out of
/// an array of more than 1000 elements.
///
/// `{:.3}` gives exactly three decimals, and `{:#}` leaves nothing out.
///
/// ```
/// let a = nd_index::array![[1.0, -2.5], [30.25, 4.0]];
/// assert_eq!(a.to_string(), "[[ 1.   -2.5 ]\n [30.25  4.  ]]");
/// assert_eq!(format!("{a:.1}"), "[[ 1.0 -2.5]\n [30.2  4.0]]");
/// ```
impl<T: Copy + Display + 'static> Display for ArrayRef<T> {
    #[inline(never)]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let nesting = Nesting::new(self.shape(), " ", f.alternate());
        let elements: Vec<T> = shown(self, &nesting).copied().collect();
        let texts = special_texts(&elements, self.rank() == 0, f.precision())
            .unwrap_or_else(|| elements.iter().map(|x| format!("{x}")).collect());
        nesting.write(texts, f)
    }
}

/// Prints each element's `Debug` form, then the shape and strides. `{:#?}` leaves nothing out.
impl<T: Debug> Debug for ArrayRef<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let nesting = Nesting::new(self.shape(), ", ", f.alternate());
        let texts = shown(self, &nesting).map(|x| match f.precision() {
            Some(precision) => format!("{x:.precision$?}"),
            None => format!("{x:?}"),
        });
        nesting.write(texts.collect(), f)?;
        write!(f, ", shape={:?}, strides={:?}", self.shape(), self.strides())
    }
}

macro_rules! forward {
    ($($type:ty),*) => {$(
        impl<T: Copy + Display + 'static> Display for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(&**self, f)
            }
        }

        impl<T: Debug> Debug for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Debug::fmt(&**self, f)
            }
        }
    )*};
}

forward!(Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);
