//! The trait that all 15 element types share, and the table of those types.

use core::fmt::{Debug, Display};

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use crate::cast::Cast;
use crate::{Complex32, Complex64, DType, Float, Inexact, Number, bf16, f16};

/// What nd4rs needs of an element type beyond its public face.
pub trait Sealed: NoUninit + Zeroable + CheckedBitPattern + Cast {
    #[doc(hidden)]
    const NAME: &'static str;

    /// Returns the elements' bytes, in native order.
    #[doc(hidden)]
    fn as_native_bytes(elements: &[Self]) -> &[u8] {
        bytemuck::cast_slice(elements)
    }

    /// Returns the elements that `bytes` hold, if they are aligned, whole and valid.
    #[doc(hidden)]
    fn from_native_bytes(bytes: &[u8]) -> Option<&[Self]> {
        bytemuck::checked::try_cast_slice(bytes).ok()
    }
}

/// One of the 15 element types that have a [`DType`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of the 15 element types",
    note = "they are bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, Complex32 and Complex64"
)]
pub trait Element:
    Copy + PartialEq + Default + Debug + Display + Send + Sync + 'static + Sealed
{
    /// This type, as a value.
    const DTYPE: DType;
    /// Zero, or `false`.
    const ZERO: Self;
    /// One, or `true`.
    const ONE: Self;

    /// The type of a sum: `i64` for `bool` and signed integers, `u64` for unsigned, else `Self`.
    type Sum: Number;
    /// The type of a mean: `f64` for `bool` and integers, else `Self`.
    type Mean: Inexact;
    /// The type of a magnitude: that of a complex number's parts, else `Self`.
    type Real: Ordered;
    /// The type of a norm or a variance: `f64` for `bool` and integers, else `Real`.
    type Norm: Float;
    /// The type that sums build up in: `f32` for the halves, else `Sum`.
    #[doc(hidden)]
    type Accumulator: Number;
    /// The type that a total builds up in when it is taken in order: one of double precision for
    /// floats and complex numbers, else `Sum`.
    #[doc(hidden)]
    type Total: Number;

    /// Converts to another element type, as Rust's `as` does.
    ///
    /// A float becomes an integer by truncating and saturating, with NaN as 0. Integers wrap into
    /// narrower integers. A value is rounded once, to nearest, into any float. Non-zero is `true`.
    /// A complex number gives its real part to the other numbers.
    #[inline(always)]
    fn cast<U: Element>(self) -> U {
        U::from_value(self.into_value())
    }
}

/// An element type with an order: all but the complex ones.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an element type with an order")]
pub trait Ordered: Element + PartialOrd {
    /// The value that nothing is below: negative infinity for floats.
    const LOWEST: Self;
    /// The value that nothing is above: infinity for floats.
    const HIGHEST: Self;
}

macro_rules! elements {
    ($($dtype:ident $type:ident: $zero:expr, $one:expr, $sum:ty, $mean:ty, $real:ty, $acc:ty, $total:ty;)*) => {$(
        impl Sealed for $type {
            const NAME: &'static str = stringify!($type);
        }

        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            type Sum = $sum;
            type Mean = $mean;
            type Real = $real;
            type Norm = <$mean as Element>::Real;
            type Accumulator = $acc;
            type Total = $total;
        }
    )*};
}

elements! {
    Bool bool: false, true, i64, f64, Self, i64, i64;
    I8 i8: 0, 1, i64, f64, Self, i64, i64;
    I16 i16: 0, 1, i64, f64, Self, i64, i64;
    I32 i32: 0, 1, i64, f64, Self, i64, i64;
    I64 i64: 0, 1, i64, f64, Self, i64, i64;
    U8 u8: 0, 1, u64, f64, Self, u64, u64;
    U16 u16: 0, 1, u64, f64, Self, u64, u64;
    U32 u32: 0, 1, u64, f64, Self, u64, u64;
    U64 u64: 0, 1, u64, f64, Self, u64, u64;
    F16 f16: f16::ZERO, f16::ONE, Self, Self, Self, f32, f64;
    BF16 bf16: bf16::ZERO, bf16::ONE, Self, Self, Self, f32, f64;
    F32 f32: 0.0, 1.0, Self, Self, Self, Self, f64;
    F64 f64: 0.0, 1.0, Self, Self, Self, Self, f64;
    Complex32 Complex32: Self::new(0.0, 0.0), Self::new(1.0, 0.0), Self, Self, f32, Self, Complex64;
    Complex64 Complex64: Self::new(0.0, 0.0), Self::new(1.0, 0.0), Self, Self, f64, Self, Complex64;
}

macro_rules! ordered {
    ($lowest:ident $highest:ident: $($type:ty)*) => {$(
        impl Ordered for $type {
            const LOWEST: Self = <$type>::$lowest;
            const HIGHEST: Self = <$type>::$highest;
        }
    )*};
}

ordered!(ZERO ONE: bool);
ordered!(MIN MAX: i8 i16 i32 i64 u8 u16 u32 u64);
ordered!(NEG_INFINITY INFINITY: f16 bf16 f32 f64);
