//! What can be given as a shape.

use alloc::vec::Vec;

use crate::Dims;
use crate::sealed::Sealed;

/// The lengths of some axes: `[2, 3]`, a slice or `Vec` of `usize`, or one length for a vector.
///
/// ```
/// use nd_shape::{Layout, Order};
///
/// assert_eq!(Layout::contiguous(3, Order::C)?, Layout::contiguous([3], Order::C)?);
/// # Ok::<(), nd_shape::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    note = "write the lengths as `usize` in square brackets: `[2, 3]`; `INFER` stands for NumPy's -1"
)]
pub trait Shape: Sealed {
    #[doc(hidden)]
    fn lengths(&self) -> &[usize];
}

macro_rules! shapes {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $lengths:expr;)*) => {$(
        impl<$($generics)*> Shape for $type {
            #[inline(always)]
            fn lengths(&self) -> &[usize] {
                let $this = self;
                $lengths
            }
        }
    )*};
}

shapes! {
    [] usize => |len| core::slice::from_ref(len);
    [] [usize] => |list| list;
    [const N: usize] [usize; N] => |list| list;
    [] Vec<usize> => |list| list;
    [] Dims => |list| list;
    [S: Shape + ?Sized] &S => |shape| S::lengths(shape);
}
