//! The floating-point element types, and their scalar maths.

use core::fmt::LowerExp;
use core::iter::{Product, Sum};
use core::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use crate::{Complex, Element, Number, Ordered, bf16, f16};

/// A real or complex floating-point element type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a floating-point or complex element type",
    note = "convert an array with `.cast::<f64>()`; a literal needs a decimal point"
)]
pub trait Inexact:
    Number
    + Element<Sum = Self, Mean = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + Sum
    + Product
{
    /// The complex type that holds this one: `Complex32` for the halves.
    type Complex: Inexact;
    /// The type that this one is decomposed in: `f32` for the halves.
    #[doc(hidden)]
    type Work: Inexact;

    /// Returns the real and imaginary parts. The second is 0 for a real type.
    fn to_parts(self) -> (Self::Norm, Self::Norm);

    /// Makes a value from its parts. A real type ignores `im`.
    fn from_parts(re: Self::Norm, im: Self::Norm) -> Self;
}

macro_rules! complex {
    ($($real:ty)*) => {$(
        impl Inexact for Complex<$real> {
            type Complex = Self;
            type Work = Self;

            #[inline(always)]
            fn to_parts(self) -> ($real, $real) {
                (self.re, self.im)
            }

            #[inline(always)]
            fn from_parts(re: $real, im: $real) -> Self {
                Self::new(re, im)
            }
        }
    )*};
}

complex!(f32 f64);

/// Declares [`Float`] and implements it, from one list of the functions that it shares with `f64`.
/// Each type computes in the type after its arrow.
macro_rules! float {
    (constants $constants:tt numbers $numbers:tt functions $functions:tt types $($type:ident -> $wide:ident by $narrow:expr),*) => {
        float!(@declare $constants $numbers $functions);
        $(float!(@implement $type $wide ($narrow) $constants $numbers $functions);)*
    };
    (@declare [$($constant:ident)*] [$($number:ident)*] [$($name:ident($($arg:ident),*) -> $result:ty;)*]) => {
        /// One of the four real floats: `f16`, `bf16`, `f32` or `f64`.
        ///
        /// This is the one bound that generic numerical code needs. Its constants and functions
        /// mean what `f64`'s do; the halves compute in `f32`.
        ///
        /// ```
        /// use nd_buffer::Float;
        ///
        /// fn logistic<T: Float>(x: T) -> T {
        ///     T::ONE / (T::ONE + (-x).exp())
        /// }
        /// assert_eq!(logistic(0.0_f32), 0.5);
        /// ```
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not one of f16, bf16, f32 and f64",
            note = "convert an array with `.cast::<f64>()`; a literal needs a decimal point"
        )]
        pub trait Float:
            Inexact
            + Ordered
            + Element<Sum = Self, Mean = Self, Real = Self, Norm = Self>
            + Rem<Output = Self>
            + RemAssign
            + LowerExp
        {
            /// The type that this one computes in.
            #[doc(hidden)]
            type Wide: Float;

            $(
                #[doc = concat!("As [`f64::", stringify!($constant), "`].")]
                const $constant: Self;
            )*

            $(
                #[doc = concat!("The nearest value to [`core::f64::consts::", stringify!($number), "`].")]
                const $number: Self;
            )*

            /// Returns the nearest value of this type.
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value.cast()
            }

            /// Returns the same value as an `f64`.
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.cast()
            }

            /// Raises to an integer power.
            #[must_use]
            fn powi(self, n: i32) -> Self;

            $(
                #[doc = concat!("As `f64::", stringify!($name), "`.")]
                #[must_use]
                fn $name(self $(, $arg: Self)*) -> $result;
            )*
        }
    };
    (@implement $type:ident $wide:ident ($narrow:expr)
        [$($constant:ident)*] [$($number:ident)*] [$($name:ident($($arg:ident),*) -> $result:ty;)*]
    ) => {
        impl Inexact for $type {
            type Complex = Complex<$wide>;
            type Work = $wide;

            #[inline(always)]
            fn to_parts(self) -> (Self, Self) {
                (self, Self::ZERO)
            }

            #[inline(always)]
            fn from_parts(re: Self, _: Self) -> Self {
                re
            }
        }

        impl Float for $type {
            type Wide = $wide;
            $(const $constant: Self = $type::$constant;)*
            $(const $number: Self = $narrow(core::$wide::consts::$number);)*

            #[inline]
            fn powi(self, n: i32) -> Self {
                // The error of multiplying grows with the exponent.
                match n {
                    -8..=8 => num_traits::Float::powi(self.cast::<f64>(), n).cast(),
                    _ => num_traits::Float::powf(self.cast::<f64>(), n.into()).cast(),
                }
            }

            $(
                #[inline]
                fn $name(self $(, $arg: Self)*) -> $result {
                    <$wide as num_traits::Float>::$name(self.cast() $(, $arg.cast())*).cast()
                }
            )*
        }
    };
}

float! {
    constants [EPSILON INFINITY NEG_INFINITY NAN MIN MAX MIN_POSITIVE]
    numbers [PI TAU FRAC_PI_2 E LN_2 LN_10 SQRT_2]
    functions [
        is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool;
        is_sign_negative() -> bool; is_sign_positive() -> bool;
        abs() -> Self; signum() -> Self; copysign(sign) -> Self; recip() -> Self;
        min(other) -> Self; max(other) -> Self; mul_add(a, b) -> Self;
        floor() -> Self; ceil() -> Self; round() -> Self; trunc() -> Self; fract() -> Self;
        sqrt() -> Self; cbrt() -> Self; powf(n) -> Self; hypot(other) -> Self;
        exp() -> Self; exp2() -> Self; exp_m1() -> Self;
        ln() -> Self; log2() -> Self; log10() -> Self; ln_1p() -> Self;
        sin() -> Self; cos() -> Self; tan() -> Self;
        asin() -> Self; acos() -> Self; atan() -> Self; atan2(other) -> Self;
        sinh() -> Self; cosh() -> Self; tanh() -> Self;
        asinh() -> Self; acosh() -> Self; atanh() -> Self;
        to_degrees() -> Self; to_radians() -> Self;
    ]
    types f16 -> f32 by f16::from_f32_const, bf16 -> f32 by bf16::from_f32_const,
        f32 -> f32 by core::convert::identity, f64 -> f64 by core::convert::identity
}
