//! Whole powers, by squaring a piece of the array at a time, so that each step is vectorised.
//!
//! Each squaring doubles the error so far. So floats are raised in double precision, and those that
//! have it already go to `powf` beyond a small exponent.

use nd_index::kernel::Unwritten;
use nd_index::simd::vectorized_to_avx2;
use nd_index::{Complex64, DType, Element, Float, Inexact, Number};

/// Two pieces of this many elements stay in the first-level cache.
const PIECE: usize = 256;
/// The greatest exponent for which multiplying keeps an `f64` within 8 ULP.
const MULTIPLIED: u32 = 8;

/// Writes `finish` of each of `elements` to the power `n`. `check` may mend the results of each piece.
#[inline]
fn raise<T: Number>(
    elements: &[T],
    n: u32,
    finish: impl Fn(T::Total) -> T::Total,
    out: &mut Unwritten<'_, T>,
    mut check: impl FnMut(&[T], &mut [T]),
) {
    let [mut bases, mut powers] = [[T::Total::ONE; PIECE]; 2];
    vectorized_to_avx2(|| {
        for piece in elements.chunks(PIECE) {
            let (bases, powers) = (&mut bases[..piece.len()], &mut powers[..piece.len()]);
            bases.iter_mut().zip(piece).for_each(|(base, x)| *base = x.cast());
            for bit in 0..u32::BITS - n.leading_zeros() {
                if bit > 0 {
                    bases.iter_mut().for_each(|base| *base = base.times(*base));
                }
                if bit == n.trailing_zeros() {
                    powers.copy_from_slice(bases);
                } else if n >> bit & 1 == 1 {
                    powers.iter_mut().zip(&*bases).for_each(|(x, &base)| *x = x.times(base));
                }
            }
            check(piece, out.write(powers, |power| finish(power).cast()));
        }
    });
}

fn by_library<T: Element>(x: T, n: f64) -> T {
    x.cast::<f64>().powf(n).cast()
}

/// A power that is not negative.
#[derive(Debug)]
pub struct Natural(pub u32);

impl Natural {
    /// Writes the power of each of `elements`.
    pub fn write<T: Number>(&self, elements: &[T], out: &mut Unwritten<'_, T>) {
        let wide = T::cast::<T::Accumulator>;
        match self.0 {
            2 => _ = vectorized_to_avx2(|| out.write(elements, |x| wide(x).times(wide(x)).cast())),
            3 => {
                _ = vectorized_to_avx2(|| {
                    out.write(elements, |x| wide(x).times(wide(x).times(wide(x))).cast())
                })
            }
            n if T::DTYPE == DType::F64 && n > MULTIPLIED => {
                _ = out.write(elements, |x| by_library(x, n.into()))
            }
            n => raise(elements, n, |power| power, out, |_, _| ()),
        }
    }
}

/// A power of either sign.
#[derive(Debug)]
pub struct Signed(pub i32);

impl Signed {
    /// Writes the power of each of `elements`.
    pub fn write<T: Inexact>(&self, elements: &[T], out: &mut Unwritten<'_, T>) {
        let n = self.0;
        if n >= 0 {
            Natural(n.unsigned_abs()).write(elements, out);
        } else if const { T::DTYPE.is_complex() } {
            out.write(elements, |z| {
                Complex64::ONE.divided_by(z.cast()).powu(n.unsigned_abs()).cast()
            });
        } else if T::DTYPE == DType::F64 && n.unsigned_abs() > MULTIPLIED {
            out.write(elements, |x| by_library(x, n.into()));
        } else {
            // Near either end of the range, the power was out of it before it was inverted.
            let is_suspect = |y: T| {
                T::DTYPE == DType::F64 && !(1e-307..1e307).contains(&Float::abs(y.cast::<f64>()))
            };
            let redo = |piece: &[T], results: &mut [T]| {
                if results.iter().fold(false, |any, &y| any | is_suspect(y)) {
                    let suspects = results.iter_mut().zip(piece).filter(|(y, _)| is_suspect(**y));
                    suspects.for_each(|(y, &x)| *y = by_library(x, n.into()));
                }
            };
            raise(elements, n.unsigned_abs(), |power| T::Total::ONE.divided_by(power), out, redo);
        }
    }
}
