//! Arithmetic and comparisons between arrays of any two element types.

use alloc::borrow::Cow;
use core::ops::{Add, Div, Mul, Rem, Sub};

use nd_buffer::{DType, match_dtype};
use nd_shape::{Error, ErrorKind, Result};

use super::AnyArray;
use crate::Array;
use crate::elementwise::or_panic;

/// Returns the two arrays in the type that they promote to.
#[inline]
fn promoted<'a>(
    operation: &'static str,
    pair: [&'a AnyArray; 2],
) -> Result<[Cow<'a, AnyArray>; 2]> {
    let [left, right] = pair.map(AnyArray::dtype);
    let Some(dtype) = left.promote(right) else {
        let message = format_args!("no integer type holds both {left} and {right}; cast one first");
        return Err(Error::new(operation, ErrorKind::DType, message));
    };
    Ok(pair.map(|any| {
        if any.dtype() == dtype { Cow::Borrowed(any) } else { Cow::Owned(any.to_dtype(dtype)) }
    }))
}

#[cold]
fn undefined(operation: &'static str, dtype: DType) -> Error {
    Error::new(operation, ErrorKind::DType, format_args!("it is not defined for {dtype}"))
}

macro_rules! arithmetic {
    ($($Op:ident $op:ident $twin:ident),*) => {$(
        impl AnyArray {
            #[doc = concat!("As [`ArrayRef::", stringify!($twin), "`](crate::ArrayRef::", stringify!($twin), "),")]
            /// in the type that [`DType::promote`] gives.
            ///
            /// # Errors
            /// Also fails when there is no such type, or it is `bool`.
            #[inline]
            pub fn $twin(&self, right: &Self) -> Result<Self> {
                let [a, b] = promoted(stringify!($op), [self, right])?;
                match_dtype!(a.dtype(), T: Number => a.typed::<T>().$twin(b.typed::<T>()).map(Self::from),
                    _ => Err(undefined(stringify!($op), a.dtype())))
            }
        }

        impl $Op for &AnyArray {
            type Output = AnyArray;

            #[inline]
            #[track_caller]
            fn $op(self, right: Self) -> AnyArray {
                or_panic(self.$twin(right))
            }
        }
    )*};
}

arithmetic!(Add add try_add, Sub sub try_sub, Mul mul try_mul, Div div try_div, Rem rem try_rem);

macro_rules! comparisons {
    ($($name:ident($a:ident, $b:ident) = $compare:expr;)*) => {
        impl AnyArray {$(
            #[doc = concat!("As [`ArrayRef::", stringify!($name), "`](crate::ArrayRef::", stringify!($name), "),")]
            /// in the type that [`DType::promote`] gives.
            ///
            /// # Errors
            /// Also fails when there is no such type, or it lacks the comparison.
            #[inline]
            pub fn $name(&self, other: &Self) -> Result<Array<bool>> {
                let [$a, $b] = promoted(stringify!($name), [self, other])?;
                $compare
            }
        )*}
    };
    (@ordered $name:ident $a:ident $b:ident) => {
        match_dtype!($a.dtype(), T: Ordered => $a.typed::<T>().$name($b.typed::<T>()),
            _ => Err(undefined(stringify!($name), $a.dtype())))
    };
}

comparisons! {
    equal(a, b) = match_dtype!(a.dtype(), T => a.typed::<T>().equal(b.typed::<T>()));
    not_equal(a, b) = match_dtype!(a.dtype(), T => a.typed::<T>().not_equal(b.typed::<T>()));
    less(a, b) = comparisons!(@ordered less a b);
    less_equal(a, b) = comparisons!(@ordered less_equal a b);
    greater(a, b) = comparisons!(@ordered greater a b);
    greater_equal(a, b) = comparisons!(@ordered greater_equal a b);
}
