//! The operators. Each panics where its `try_` method fails.

use std::ops::*;

use nd_index::kernel::or_panic;

use crate::Tensor;
use crate::argument::{Argument, IntoArgument, TensorOperand};
use crate::op::{Elementwise, Input};

macro_rules! operators {
    ($($Op:ident $op:ident, $Assign:ident $assign:ident = $row:ident, $($number:ty)*;)*) => {$(
        operators!(@impl [R: TensorOperand] Tensor, R, $Op $op $row);
        operators!(@impl [R: TensorOperand] &Tensor, R, $Op $op $row);
        $(
            operators!(@impl [] $number, Tensor, $Op $op $row);
            operators!(@impl [] $number, &Tensor, $Op $op $row);
        )*

        /// Replaces the tensor with the operator's result, which may have a wider dtype or shape. Its
        /// clones and views keep their values.
        impl<R: TensorOperand> $Assign<R> for Tensor {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                let result = Elementwise::$row.of(&mut [Argument::Tensor(Input::Replaced(self)), right.into_argument()]);
                *self = or_panic(result);
            }
        }
    )*};
    (@impl [$($generics:tt)*] $left:ty, $right:ty, $Op:ident $op:ident $row:ident) => {
        impl<$($generics)*> $Op<$right> for $left {
            type Output = Tensor;

            #[inline]
            #[track_caller]
            fn $op(self, right: $right) -> Tensor {
                or_panic(Elementwise::$row.of(&mut [self.into_argument(), right.into_argument()]))
            }
        }
    };
}

// With more types on the left, a literal there would not infer.
operators! {
    Add add, AddAssign add_assign = Add, f64 i64;
    Sub sub, SubAssign sub_assign = Sub, f64 i64;
    Mul mul, MulAssign mul_assign = Mul, f64 i64;
    Div div, DivAssign div_assign = Div, f64 i64;
    Rem rem, RemAssign rem_assign = Rem, f64 i64;
    BitAnd bitand, BitAndAssign bitand_assign = Bitand, i64;
    BitOr bitor, BitOrAssign bitor_assign = Bitor, i64;
    BitXor bitxor, BitXorAssign bitxor_assign = Bitxor, i64;
    Shl shl, ShlAssign shl_assign = Shl, i64;
    Shr shr, ShrAssign shr_assign = Shr, i64;
}

macro_rules! unary_operators {
    ($($Op:ident $op:ident for $type:ty),*) => {$(
        impl $Op for $type {
            type Output = Tensor;

            #[track_caller]
            fn $op(self) -> Tensor {
                or_panic(Elementwise::$Op.of(&mut [self.into_argument()]))
            }
        }
    )*};
}

unary_operators!(Neg neg for Tensor, Neg neg for &Tensor, Not not for Tensor, Not not for &Tensor);
