//! Conversions between all pairs of element types.
//!
//! Each type converts exactly into a [`Value`], and from any `Value`. Inlined, the pair of calls
//! folds into the one instruction that the cast needs.

use crate::halves::{self, narrow_to_odd, widen_to_odd};
use crate::{Complex, Complex64, bf16, f16};

/// Any element, held exactly.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
    Complex(Complex64),
}

/// The two halves of a cast.
pub trait Cast {
    #[doc(hidden)]
    fn into_value(self) -> Value;
    #[doc(hidden)]
    fn from_value(value: Value) -> Self;
}

macro_rules! primitives {
    ($($variant:ident by $convert:ident: $($type:ty)*;)*) => {$($(
        impl Cast for $type {
            #[inline(always)]
            fn into_value(self) -> Value {
                Value::$variant(self.into())
            }

            #[inline(always)]
            fn from_value(value: Value) -> Self {
                match value {
                    Value::Signed(x) => x as Self,
                    Value::Unsigned(x) => x as Self,
                    Value::Single(x) => $convert!(x),
                    Value::Double(x) | Value::Complex(Complex { re: x, .. }) => $convert!(x),
                }
            }
        }
    )*)*};
}

macro_rules! plain {
    ($x:ident) => {
        $x as Self
    };
}

/// The same as `as`, which LLVM does not vectorise from a float to an integer.
macro_rules! clamped {
    ($x:ident) => {{
        let (least, most) = (Self::MIN as _, Self::MAX as _);
        let number = if $x.is_nan() { 0.0 } else { $x };
        let raised = if number > least { number } else { least };
        // Unless the float is the wider type, the greatest integer is rounded up, out of range.
        let is_rounded = size_of_val(&$x) <= size_of::<Self>();
        let within = if raised < most {
            raised
        } else if is_rounded {
            least
        } else {
            most
        };
        // SAFETY: it is finite and within this type, whose values an `i32` holds if it is narrower.
        let whole: Self = unsafe {
            match size_of::<Self>() {
                1 | 2 => within.to_int_unchecked::<i32>() as Self,
                _ => within.to_int_unchecked(),
            }
        };
        if is_rounded && raised >= most { Self::MAX } else { whole }
    }};
}

primitives! {
    Signed by clamped: i8 i16 i32 i64;
    Unsigned by clamped: u8 u16 u32 u64;
    Single by plain: f32;
    Double by plain: f64;
}

impl Cast for bool {
    #[inline(always)]
    fn into_value(self) -> Value {
        Value::Unsigned(self.into())
    }

    #[inline(always)]
    fn from_value(value: Value) -> Self {
        match value {
            Value::Signed(x) => x != 0,
            Value::Unsigned(x) => x != 0,
            Value::Single(x) => x != 0.0,
            Value::Double(x) => x != 0.0,
            Value::Complex(z) => z.re != 0.0 || z.im != 0.0,
        }
    }
}

/// Returns an `f32` that rounds to the same half as `element` itself would.
#[inline(always)]
pub fn before_halving(element: impl Cast) -> f32 {
    single_for_half(element.into_value())
}

#[inline(always)]
fn single_for_half(value: Value) -> f32 {
    match value {
        Value::Signed(x) if x < 0 => -narrow_to_odd(widen_to_odd(x.unsigned_abs())),
        Value::Signed(x) => narrow_to_odd(widen_to_odd(x.unsigned_abs())),
        Value::Unsigned(x) => narrow_to_odd(widen_to_odd(x)),
        Value::Single(x) => x,
        Value::Double(x) | Value::Complex(Complex { re: x, .. }) => narrow_to_odd(x),
    }
}

macro_rules! halves {
    ($($type:ty: $widen:path, $narrow:path;)*) => {$(
        impl Cast for $type {
            #[inline(always)]
            fn into_value(self) -> Value {
                Value::Single($widen(self))
            }

            #[inline(always)]
            fn from_value(value: Value) -> Self {
                $narrow(single_for_half(value))
            }
        }
    )*};
}

halves! {
    f16: halves::f16_to_f32, halves::f32_to_f16;
    bf16: halves::bf16_to_f32, halves::f32_to_bf16;
}

impl<T: Cast + Into<f64> + Default> Cast for Complex<T> {
    #[inline(always)]
    fn into_value(self) -> Value {
        Value::Complex(Complex::new(self.re.into(), self.im.into()))
    }

    #[inline(always)]
    fn from_value(value: Value) -> Self {
        let im = match value {
            Value::Complex(z) => T::from_value(Value::Double(z.im)),
            _ => T::default(),
        };
        Self::new(T::from_value(value), im)
    }
}
