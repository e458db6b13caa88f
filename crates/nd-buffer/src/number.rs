//! Arithmetic as arrays do it: integers wrap, and nothing traps.

use core::hash::Hash;
use core::ops::{BitAnd, BitOr, BitXor, Not};

use crate::{Complex, DType, Element, Float, Ordered, bf16, f16};

/// An element type with arithmetic: all but `bool`.
///
/// The methods are what the array operators apply to each element. Integers wrap in every build
/// profile, so generic code that calls them cannot panic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a numeric element type",
    note = "an array of `bool` must be cast before arithmetic; in place of `usize` or `isize`, use `i64`"
)]
pub trait Number: Element {
    /// Returns `self + other`.
    #[must_use]
    fn plus(self, other: Self) -> Self;
    /// Returns `self - other`.
    #[must_use]
    fn minus(self, other: Self) -> Self;
    /// Returns `self * other`.
    #[must_use]
    fn times(self, other: Self) -> Self;
    /// Returns `self / other`. Integers truncate, and give 0 for a divisor of 0.
    #[must_use]
    fn divided_by(self, other: Self) -> Self;
    /// Returns `self % other`, with the sign of `self`. Integers give 0 for a divisor of 0.
    #[must_use]
    fn remainder(self, other: Self) -> Self;
    /// Returns `-self`.
    #[must_use]
    fn negated(self) -> Self;

    /// Opens the elements' bytes for writing, in native order.
    #[doc(hidden)]
    fn as_native_bytes_mut(elements: &mut [Self]) -> &mut [u8];
}

/// An element type with the operators `&`, `|`, `^` and `!`: `bool` and the integers.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither `bool` nor an integer element type")]
pub trait Bits:
    Ordered
    + Ord
    + Hash
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
}

/// One of the eight integer types.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer element type",
    note = "in place of `usize` or `isize`, use `i64`"
)]
pub trait Integer: Number + Bits + Element<Mean = f64, Real = Self> + Into<i128> {
    /// Returns `self << count`. A count that is negative, or the width or more, gives 0.
    #[must_use]
    fn shifted_left(self, count: Self) -> Self;
    /// Returns `self >> count`. A count that is negative, or the width or more, leaves the sign.
    #[must_use]
    fn shifted_right(self, count: Self) -> Self;
}

impl Bits for bool {}

macro_rules! number {
    ($type:ty, |$a:ident, $b:ident| $add:expr, $sub:expr, $mul:expr, $div:expr, $rem:expr, $neg:expr) => {
        impl Number for $type {
            number!(@binary $a $b: plus $add, minus $sub, times $mul, divided_by $div, remainder $rem);

            #[inline(always)]
            fn negated(self) -> Self {
                let $a = self;
                $neg
            }

            fn as_native_bytes_mut(elements: &mut [Self]) -> &mut [u8] {
                bytemuck::cast_slice_mut(elements)
            }
        }
    };
    (@binary $a:ident $b:ident: $($name:ident $body:expr),*) => {$(
        #[inline(always)]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $body
        }
    )*};
}

/// Tells whether this integer type is divided one element at a time. CPUs divide vectors only of floats, whose
/// quotient truncates to the right integer if they have some bits to spare.
pub const fn is_divided_singly(dtype: DType) -> bool {
    matches!(dtype, DType::U32 | DType::I64 | DType::U64)
}

/// Returns `divide(a, b)`, or 0 if `b` is.
#[inline(always)]
fn quotient<T: Integer>(a: T, b: T, divide: impl Fn(T, T) -> T) -> T {
    let (a, b) = if b == T::ZERO { (T::ZERO, T::ONE) } else { (a, b) };
    let whole = if const { is_divided_singly(T::DTYPE) } {
        return divide(a, b);
    } else if const { size_of::<T>() < size_of::<f32>() } {
        (a.cast::<f32>() / b.cast::<f32>()).cast()
    } else {
        (a.cast::<f64>() / b.cast::<f64>()).cast()
    };
    // Only this divisor can overflow, where the cast would not wrap.
    if b.cast::<i32>() == -1 { a.negated() } else { whole }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        number!($type, |a, b|
            a.wrapping_add(b),
            a.wrapping_sub(b),
            a.wrapping_mul(b),
            quotient(a, b, <$type>::wrapping_div),
            a.minus(quotient(a, b, <$type>::wrapping_div).times(b)).times((b != 0).into()),
            a.wrapping_neg()
        );

        impl Bits for $type {}

        impl Integer for $type {
            #[inline(always)]
            fn shifted_left(self, count: Self) -> Self {
                self.unbounded_shl((count as u64).min(64) as u32)
            }

            #[inline(always)]
            fn shifted_right(self, count: Self) -> Self {
                self.unbounded_shr((count as u64).min(64) as u32)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 u8 u16 u32 u64);

/// Applies an `f32` operation to halves. An `f32` is wide enough that rounding twice is harmless.
#[inline(always)]
fn in_f32<T: Element>(a: T, b: T, operation: impl Fn(f32, f32) -> f32) -> T {
    operation(a.cast(), b.cast()).cast()
}

macro_rules! halves {
    ($($type:ty)*) => {$(
        number!($type, |a, b|
            in_f32(a, b, f32::plus),
            in_f32(a, b, f32::minus),
            in_f32(a, b, f32::times),
            in_f32(a, b, f32::divided_by),
            in_f32(a, b, f32::remainder),
            -a
        );
    )*};
}

halves!(f16 bf16);
number!(f32, |a, b| a + b, a - b, a * b, a / b, float_remainder(a.into(), b.into()) as f32, -a);
number!(f64, |a, b| a + b, a - b, a * b, a / b, float_remainder(a, b), -a);
number!(Complex<f32>, |a, b| a + b, a - b, a * b, divide_complex(a, b), a % b, -a);
number!(Complex<f64>, |a, b| a + b, a - b, a * b, divide_complex(a, b), a % b, -a);

/// Returns `a % b`, with no call unless the quotient is large.
#[inline(always)]
fn float_remainder(a: f64, b: f64) -> f64 {
    // Inlined, this would be computed every time, and then thrown away.
    #[cold]
    #[inline(never)]
    fn by_library(a: f64, b: f64) -> f64 {
        a % b
    }

    let (x, y) = (a.abs(), b.abs());
    if !(x / y < f64::from(1 << 25) && y.is_finite()) {
        return by_library(a, b);
    }
    // A quotient of 25 bits times each half of `y` is exact, and so are both differences.
    let whole = f64::from((x / y) as i32);
    let high = f64::from_bits(y.to_bits() >> 27 << 27);
    let rest = (x - whole * high) - whole * (y - high);
    // The division may have rounded up to a whole number.
    (if rest < 0.0 { rest + y } else { rest }).copysign(a)
}

/// Divides by Smith's method. The textbook formula squares the divisor, and so overflows or
/// underflows on half of the exponent range.
#[inline(always)]
fn divide_complex<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    // Multiplying both by -i puts the divisor's larger part first.
    let turn = |z: Complex<T>| Complex::new(z.im, -z.re);
    let (a, b) = if b.re.abs() < b.im.abs() { (turn(a), turn(b)) } else { (a, b) };
    if b.re == T::ZERO && b.im == T::ZERO {
        return Complex::new(a.re / T::ZERO, a.im / T::ZERO);
    }
    let ratio = b.im / b.re;
    let scale = b.re + b.im * ratio;
    Complex::new((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale)
}
