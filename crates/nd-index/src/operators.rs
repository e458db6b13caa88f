//! The operators, and their twins that return `Result`.

use core::ops::*;

use nd_buffer::{Bits, Complex32, Complex64, Element, Integer, Number, bf16, f16};
use nd_shape::{Error, ErrorKind, Result, broadcast_shapes};

use crate::elementwise::{Op, binary, or_panic, update};
use crate::engine::halves::Arithmetic;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray, Operand, Zip};

/// Refuses an integer divisor that holds a zero, before anything is written. If the shapes do not
/// broadcast, or nothing would be divided, that is left to the operation.
///
/// # Errors
/// Fails with [`ErrorKind::DivisionByZero`].
#[inline]
pub fn check_divisor<T: Element>(
    operation: &'static str,
    dividend: &impl Operand<T>,
    divisor: &impl Operand<T>,
) -> Result<()> {
    if const { T::DTYPE.is_integer() } {
        dividend.with_array(|left| {
            divisor.with_array(|right| scan_divisor(operation, left.shape(), right))
        })
    } else {
        Ok(())
    }
}

/// Like [`check_divisor`], for a dividend of `shape`.
pub(crate) fn scan_divisor<T: Element>(
    operation: &'static str,
    shape: &[usize],
    divisor: &ArrayRef<T>,
) -> Result<()> {
    let mut distinct = divisor.view();
    for axis in (0..divisor.rank()).filter(|&axis| divisor.strides()[axis] == 0) {
        distinct = distinct.slice_axis(..1, axis)?;
    }
    let has_zero =
        Zip::of(operation, &*distinct).up_to_avx2().reduce(false, |x| x == T::ZERO, bool::bitor);
    if !has_zero || !broadcast_shapes(shape, divisor.shape()).is_ok_and(|shape| !shape.contains(&0))
    {
        return Ok(());
    }
    let index = distinct
        .indexed_iter()
        .find(|(_, x)| **x == T::ZERO)
        .map(|(index, _)| index)
        .unwrap_or_default();
    let message = match divisor.rank() {
        0 => format_args!("integer division by zero"),
        _ => format_args!("integer division by zero, at {index:?} of the divisor"),
    };
    Err(Error::new(operation, ErrorKind::DivisionByZero, message))
}

#[inline(always)]
fn no_check<T>(_: &'static str, _: &impl Operand<T>, _: &impl Operand<T>) -> Result<()> {
    Ok(())
}

/// Describes the operator whose method is `$name`, and whose function of two elements is `$f`.
macro_rules! operation {
    ($name:ident, $f:ident) => {
        Op { arithmetic: operation!($f), ..Op::cheap(stringify!($name)) }
    };
    (plus) => {
        Some(Arithmetic::Add)
    };
    (minus) => {
        Some(Arithmetic::Sub)
    };
    (times) => {
        Some(Arithmetic::Mul)
    };
    (divided_by) => {
        Some(Arithmetic::Div)
    };
    ($other:ident) => {
        None
    };
}

/// Implements one operator for every array type on its left, and for the listed scalar types.
macro_rules! operator {
    (
        $(#[$doc:meta])*
        $symbol:literal: $Op:ident $op:ident $twin:ident, $Assign:ident $assign:ident $assign_twin:ident,
        $Bound:ident::$f:ident, $check:ident, $($scalar:ty)*
    ) => {
        impl<T: $Bound> ArrayRef<T> {
            #[doc = concat!("Returns `self ", $symbol, " right` without panicking.")]
            $(#[$doc])*
            ///
            /// # Errors
            /// Fails when the shapes do not broadcast.
            #[inline]
            pub fn $twin(&self, right: impl Operand<T>) -> Result<Array<T>> {
                $check(stringify!($op), &self, &right)?;
                binary(operation!($op, $f), self, right, T::$f)
            }

            #[doc = concat!("Does `self ", $symbol, "= right` without panicking.")]
            ///
            /// # Errors
            #[doc = concat!("Fails, and writes nothing, where [`", stringify!($twin), "`](Self::",
                stringify!($twin), ") would fail or return a larger shape.")]
            #[inline]
            pub fn $assign_twin(&mut self, right: impl Operand<T>) -> Result<()> {
                $check(stringify!($assign), &self, &right)?;
                update(operation!($assign, $f), self, &right, T::$f)
            }
        }

        operator!(@arrays [T: $Bound, R: Operand<T>] T, R, $Op $op $f $check:
            Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>, &ArrayRef<T>,
            &Array<T>, &ArrayView<'_, T>, &ArrayViewMut<'_, T>, &CowArray<'_, T>,
            &mut ArrayRef<T>, &mut Array<T>, &mut ArrayViewMut<'_, T>);
        operator!(@assign $Bound $Assign $assign $assign_twin:
            ArrayRef<T>, Array<T>, ArrayViewMut<'_, T>);
        $(operator!(@scalar $scalar, $Op $op $f $check:
            Array<$scalar>, ArrayView<'_, $scalar>, ArrayViewMut<'_, $scalar>, CowArray<'_, $scalar>,
            &ArrayRef<$scalar>, &Array<$scalar>, &ArrayView<'_, $scalar>,
            &ArrayViewMut<'_, $scalar>, &CowArray<'_, $scalar>);)*
    };
    (@arrays $generics:tt $T:ty, $right:ty, $Op:ident $op:ident $f:ident $check:ident: $($left:ty),*) => {
        $(operator!(@impl $generics $T, $left, $right, $Op $op $f $check);)*
    };
    (@scalar $T:ty, $Op:ident $op:ident $f:ident $check:ident: $($right:ty),*) => {
        $(operator!(@impl [] $T, $T, $right, $Op $op $f $check);)*
    };
    (@impl [$($generics:tt)*] $T:ty, $left:ty, $right:ty, $Op:ident $op:ident $f:ident $check:ident) => {
        impl<$($generics)*> $Op<$right> for $left {
            type Output = Array<$T>;

            #[inline]
            #[track_caller]
            fn $op(self, right: $right) -> Array<$T> {
                or_panic($check::<$T>(stringify!($op), &self, &right));
                or_panic(binary(operation!($op, $f), self, right, <$T>::$f))
            }
        }
    };
    (@assign $Bound:ident $Assign:ident $assign:ident $twin:ident: $($left:ty),*) => {$(
        impl<T: $Bound, R: Operand<T>> $Assign<R> for $left {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, right: R) {
                or_panic(self.$twin(right));
            }
        }
    )*};
}

macro_rules! operators {
    (integers: $($int:ty)*; inexact: $($inexact:ty)*;) => {
        operator! {
            /// Integers wrap.
            ///
            /// ```
            /// use nd_index::array;
            ///
            /// let a = array![[1, 2], [3, 4]];
            /// assert_eq!(a.try_add(array![10, 20])?, array![[11, 22], [13, 24]]);
            /// assert!(a.try_add(array![1, 2, 3]).is_err());
            /// # Ok::<(), nd_index::Error>(())
            /// ```
            "+": Add add try_add, AddAssign add_assign try_add_assign,
            Number::plus, no_check, $($int)* $($inexact)*
        }
        operator! {
            /// Integers wrap.
            "-": Sub sub try_sub, SubAssign sub_assign try_sub_assign,
            Number::minus, no_check, $($int)* $($inexact)*
        }
        operator! {
            /// The product is element by element. Integers wrap.
            "*": Mul mul try_mul, MulAssign mul_assign try_mul_assign,
            Number::times, no_check, $($int)* $($inexact)*
        }
        operator! {
            /// Integers truncate, and an integer divisor of zero is an error.
            "/": Div div try_div, DivAssign div_assign try_div_assign,
            Number::divided_by, check_divisor, $($int)* $($inexact)*
        }
        operator! {
            /// The result has the sign of `self`, and an integer divisor of zero is an error.
            #[doc(alias = "fmod")]
            "%": Rem rem try_rem, RemAssign rem_assign try_rem_assign,
            Number::remainder, check_divisor, $($int)* $($inexact)*
        }
        operator! {
            #[doc(alias("logical_and", "bitwise_and"))]
            "&": BitAnd bitand try_bitand, BitAndAssign bitand_assign try_bitand_assign,
            Bits::bitand, no_check, bool $($int)*
        }
        operator! {
            #[doc(alias("logical_or", "bitwise_or"))]
            "|": BitOr bitor try_bitor, BitOrAssign bitor_assign try_bitor_assign,
            Bits::bitor, no_check, bool $($int)*
        }
        operator! {
            #[doc(alias("logical_xor", "bitwise_xor"))]
            "^": BitXor bitxor try_bitxor, BitXorAssign bitxor_assign try_bitxor_assign,
            Bits::bitxor, no_check, bool $($int)*
        }
        operator! {
            /// A count that is negative, or the width or more, gives 0.
            #[doc(alias("left_shift", "leftShift"))]
            "<<": Shl shl try_shl, ShlAssign shl_assign try_shl_assign,
            Integer::shifted_left, no_check, $($int)*
        }
        operator! {
            /// A count that is negative, or the width or more, leaves only the sign.
            #[doc(alias("right_shift", "rightShift"))]
            ">>": Shr shr try_shr, ShrAssign shr_assign try_shr_assign,
            Integer::shifted_right, no_check, $($int)*
        }
    };
}

operators! {
    integers: i8 i16 i32 i64 u8 u16 u32 u64;
    inexact: f16 bf16 f32 f64 Complex32 Complex64;
}

/// Returns `f` of each element, in the operand's buffer if it is owned.
#[inline]
#[track_caller]
fn unary<T: Element, A: Operand<T>>(mut operand: A, f: impl Fn(T) -> T + Sync) -> Array<T> {
    if A::LENDS {
        operand = match operand.lend(|own| own.layout().is_dense()) {
            Ok(mut own) => {
                own.map_inplace(f);
                return own;
            }
            Err(operand) => operand,
        };
    }
    operand.with_array(|array| array.map(f))
}

macro_rules! unary_operators {
    ($($type:ty),*) => {$(
        impl<T: Number> Neg for $type {
            type Output = Array<T>;

            #[inline]
            fn neg(self) -> Array<T> {
                unary(self, T::negated)
            }
        }

        impl<T: Bits> Not for $type {
            type Output = Array<T>;

            #[inline]
            fn not(self) -> Array<T> {
                unary(self, T::not)
            }
        }
    )*};
}

unary_operators! {
    Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>, &ArrayRef<T>,
    &Array<T>, &ArrayView<'_, T>, &ArrayViewMut<'_, T>, &CowArray<'_, T>
}
