//! Functions of two arrays that have a vectorised form for ordinary elements. The others are done again, one
//! at a time.

use nd_index::kernel::Unwritten;
use nd_index::simd::fused;
use nd_index::{DType, Element, Float, Inexact, Number, Ordered};

use super::powf;
use super::real::Real;
use crate::kernels::elementwise::scalar::{self, floor_div_mod, floored};
use crate::wide::WideNorm;

/// A piece of this many elements stays in the first-level cache.
const PIECE: usize = 512;
/// Integers of fewer bits are divided exactly as `f64`s.
const EXACT_BITS: u32 = 50;

/// Writes `quick` of each pair that `is_ordinary`, and `careful` of the others. Only `careful` may run without
/// fused multiply-add.
#[inline(always)]
fn speculate<T: Element>(
    (xs, ys): (&[T], &[T]),
    out: &mut Unwritten<'_, T>,
    is_ordinary: impl Fn(T, T) -> bool + Copy,
    quick: impl Fn(T, T) -> T + Copy,
    careful: fn(T, T) -> T,
) {
    for pairs @ (xs, ys) in xs.chunks(PIECE).zip(ys.chunks(PIECE)) {
        let attempt = fused(|| {
            let mut are_ordinary = true;
            let results = out.write_pairs(pairs, |x, y| {
                are_ordinary &= is_ordinary(x, y);
                quick(x, y)
            });
            (!are_ordinary).then_some(results)
        });
        match attempt {
            Some(None) => {}
            Some(Some(results)) => {
                for (result, (&x, &y)) in results.iter_mut().zip(xs.iter().zip(ys)) {
                    if !is_ordinary(x, y) {
                        *result = careful(x, y);
                    }
                }
            }
            None => _ = out.write_pairs(pairs, careful),
        }
    }
}

/// Writes each `x` to the power of its `y`.
pub fn powers<T: Inexact>(pairs: (&[T], &[T]), out: &mut Unwritten<'_, T>) {
    if const { T::DTYPE.is_complex() } {
        out.write_pairs(pairs, scalar::powf);
        return;
    }
    speculate(
        pairs,
        out,
        #[inline(always)]
        |x, y| powf::is_ordinary(x.cast(), y.cast()),
        #[inline(always)]
        |x, y| match const { T::DTYPE } {
            DType::F64 => powf::double(x.cast(), y.cast()).cast(),
            _ => powf::single(x.cast(), y.cast()).cast(),
        },
        scalar::powf,
    );
}

/// Writes each quotient, rounded down.
pub fn floor_quotients<T: Number + Ordered>(pairs: (&[T], &[T]), out: &mut Unwritten<'_, T>) {
    let careful = |x, y| floor_div_mod(x, y).0;
    speculate(
        pairs,
        out,
        divides_plainly,
        #[inline(always)]
        |x, y| divide(x, y).0,
        careful,
    );
}

/// Writes each remainder, with the sign of its divisor.
pub fn floor_remainders<T: Number + Ordered>(pairs: (&[T], &[T]), out: &mut Unwritten<'_, T>) {
    let careful = |x, y| floor_div_mod(x, y).1;
    speculate(
        pairs,
        out,
        divides_plainly,
        #[inline(always)]
        |x, y| divide(x, y).1,
        careful,
    );
}

/// Tells whether one division of floats gives the whole part of the quotient, to within 1.
#[inline(always)]
fn divides_plainly<T: Number + Ordered>(x: T, y: T) -> bool {
    if const { T::DTYPE.is_float() } {
        let [x, y] = [x.cast::<WideNorm<T>>().abs(), y.cast::<WideNorm<T>>().abs()];
        return (x * (WideNorm::<T>::EPSILON + WideNorm::<T>::EPSILON) < y) & y.is_finite();
    }
    let offset = if T::DTYPE.is_signed_integer() { 1 << (EXACT_BITS - 1) } else { 0 };
    let bits = x.cast::<u64>().wrapping_add(offset) | y.cast::<u64>().wrapping_add(offset);
    (size_of::<T>() < 8 || bits >> EXACT_BITS == 0) & (y != T::ZERO)
}

/// Returns what [`floor_div_mod`] does, for a pair that [`divides_plainly`].
#[inline(always)]
fn divide<T: Number + Ordered>(x: T, y: T) -> (T, T) {
    if const { T::DTYPE.is_float() } {
        let [dividend, divisor] = [x.cast::<WideNorm<T>>(), y.cast::<WideNorm<T>>()];
        // The fused step is exact, and is negative if the quotient was rounded up to a whole number.
        let rest = (-(dividend / divisor).abs().trunc()).mul_add(divisor.abs(), dividend.abs());
        let rest = if rest < Element::ZERO { rest + divisor.abs() } else { rest };
        floored(x, y, rest.copysign(dividend).cast())
    } else if const { size_of::<T>() <= 2 } {
        divide_as::<T, f32>(x, y)
    } else {
        divide_as::<T, f64>(x, y)
    }
}

/// Divides integers that `R` holds with some bits to spare.
#[inline(always)]
fn divide_as<T: Number, R: Real>(x: T, y: T) -> (T, T) {
    let to_real = |n: T| if size_of::<T>() < 8 { n.cast() } else { R::from_small_int(n.cast()) };
    let to_integer = |whole: R| whole.round_product::<false>(1.0).1.cast::<T>();
    let quotient = (to_real(x) / to_real(y)).floor();
    (to_integer(quotient), to_integer((-quotient).mul_add(to_real(y), to_real(x))))
}
