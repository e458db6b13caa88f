//! Arithmetic and comparisons between arrays of any two element types.

use alloc::borrow::Cow;
use core::ops::{Add, Div, Mul, Rem, Sub};

use nd_buffer::{DType, Integer, match_dtype};
use nd_shape::During;
use nd_shape::{Error, ErrorKind, Result};

use super::AnyArray;
use crate::elementwise::or_panic;
use crate::{Array, Zip};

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
    let convert = |any: &'a AnyArray| match any.dtype() == dtype {
        true => Ok(Cow::Borrowed(any)),
        false => any.try_to_dtype(dtype).map(Cow::Owned).during(operation),
    };
    Ok([convert(pair[0])?, convert(pair[1])?])
}

/// Returns two arrays of one type that compare as `pair` does. A 64-bit integer would be rounded
/// beside a float, so those become their difference, whose sign is exact, and zero.
#[inline]
fn comparable<'a>(
    operation: &'static str,
    pair: [&'a AnyArray; 2],
) -> Result<[Cow<'a, AnyArray>; 2]> {
    let [left, right] = promoted(operation, pair)?;
    let is_long = |any: &&AnyArray| matches!(any.dtype(), DType::I64 | DType::U64);
    let dtype = left.dtype();
    let Some(side) = pair.iter().position(is_long).filter(|_| !dtype.is_integer()) else {
        return Ok([left, right]);
    };
    let rounded_off = match pair[side].dtype() {
        DType::I64 => rounded_off::<i64>(operation, pair[side].typed()),
        _ => rounded_off::<u64>(operation, pair[side].typed()),
    };
    let rounded_off = AnyArray::from(rounded_off?);
    let difference = left.try_sub(&right).and_then(|rounded| match side {
        0 => rounded.try_add(&rounded_off),
        _ => rounded.try_sub(&rounded_off),
    });
    let zero = AnyArray::from(Array::scalar(0.0)).try_to_dtype(dtype)?;
    Ok([difference.during(operation)?, zero].map(Cow::Owned))
}

/// Returns what each element loses as an `f64`.
fn rounded_off<T: Integer>(operation: &'static str, array: &Array<T>) -> Result<Array<f64>> {
    Zip::of(operation, array).checked_map(|x| (x.into() - x.cast::<f64>() as i128) as f64)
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
                    _ => Err(Error::dtype(stringify!($op), a.dtype())))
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
            /// for two types that [promote](DType::promote). No integer is rounded to be compared.
            ///
            /// # Errors
            /// Also fails when they do not, or their common type lacks the comparison.
            #[inline]
            pub fn $name(&self, other: &Self) -> Result<Array<bool>> {
                let [$a, $b] = comparable(stringify!($name), [self, other])?;
                $compare
            }
        )*}
    };
    (@ordered $name:ident $a:ident $b:ident) => {
        match_dtype!($a.dtype(), T: Ordered => $a.typed::<T>().$name($b.typed::<T>()),
            _ => Err(Error::dtype(stringify!($name), $a.dtype())))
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
