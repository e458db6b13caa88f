//! What the kernels need of `f32` and `f64`, so that each is written once.

use nd_index::{Element, Float, Integer, Number};

/// `f32` or `f64`, with its bits.
pub(super) trait Real: Float {
    /// The signed integer of the same width.
    type Int: Integer + From<i32>;

    /// The number of stored bits after the point.
    const FRACTION_BITS: i32;
    /// The stored exponent of 1.
    const BIAS: i32;

    fn to_int_bits(self) -> Self::Int;
    fn from_int_bits(bits: Self::Int) -> Self;

    /// Returns whichever constant is for this type.
    #[inline(always)]
    fn of(single: f32, double: f64) -> Self {
        if Self::BIAS == f32::BIAS { single.cast() } else { double.cast() }
    }

    /// Evaluates whichever polynomial is for this type. Coefficients start at the constant term.
    #[inline(always)]
    fn polynomial<const FUSED: bool, const S: usize, const D: usize>(
        self,
        single: [f32; S],
        double: [f64; D],
    ) -> Self {
        if Self::BIAS == f32::BIAS {
            polynomial::<_, FUSED, S>(self.cast(), single).cast()
        } else {
            polynomial::<_, FUSED, D>(self.cast(), double).cast()
        }
    }

    /// Rounds `self * factor` to the nearest integer, given as both types. It must be far below
    /// 2^FRACTION_BITS.
    #[inline(always)]
    fn round_product<const FUSED: bool>(self, factor: f64) -> (Self, Self::Int) {
        let shift = Self::integer_shift();
        let sum = mul_add::<_, FUSED>(self, Self::from_f64(factor), shift);
        (sum - shift, sum.to_int_bits().minus(shift.to_int_bits()))
    }

    /// Converts an integer that is far below 2^FRACTION_BITS, as AVX2 cannot do for 64 bits.
    #[inline(always)]
    fn from_small_int(n: Self::Int) -> Self {
        Self::from_int_bits(Self::integer_shift().to_int_bits().plus(n)) - Self::integer_shift()
    }

    /// Returns a number beside which floats are one apart, so that their low bits are an integer.
    #[inline(always)]
    fn integer_shift() -> Self {
        Self::from_f64((3_u64 << (Self::FRACTION_BITS - 1)) as f64)
    }

    /// Returns 2^n, which must be a normal number.
    #[inline(always)]
    fn power_of_two(n: Self::Int) -> Self {
        Self::from_int_bits(n.plus(Self::BIAS.into()).shifted_left(Self::FRACTION_BITS.into()))
    }
}

macro_rules! real {
    ($($float:ident $int:ident),*) => {$(
        impl Real for $float {
            type Int = $int;
            const FRACTION_BITS: i32 = $float::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = $float::MAX_EXP - 1;

            #[inline(always)]
            fn to_int_bits(self) -> $int {
                self.to_bits().cast_signed()
            }

            #[inline(always)]
            fn from_int_bits(bits: $int) -> Self {
                Self::from_bits(bits.cast_unsigned())
            }
        }
    )*};
}

real!(f32 i32, f64 i64);

/// Returns `a * b + c`, with one rounding if `FUSED`.
#[inline(always)]
pub(crate) fn mul_add<T: Float, const FUSED: bool>(a: T, b: T, c: T) -> T {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}

/// Evaluates the even and the odd terms side by side, which halves the chain of dependent steps.
#[inline(always)]
pub(super) fn polynomial<T: Float, const FUSED: bool, const N: usize>(
    x: T,
    coefficients: [T; N],
) -> T {
    let square = x * x;
    let (mut high, mut low) = (coefficients[N - 1], coefficients[N - 2]);
    let mut i = N - 2;
    while i > 0 {
        i -= 1;
        (high, low) = (low, mul_add::<_, FUSED>(high, square, coefficients[i]));
    }
    mul_add::<_, FUSED>(high, x, low)
}
