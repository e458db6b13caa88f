//! Whole powers, by squaring a piece of the array at a time, so that each step is vectorised.

use nd_index::internal::{Unwritten, vectorized};
use nd_index::{Complex64, Element, Inexact, Number};

/// Two pieces of this many elements stay in the first-level cache.
const PIECE: usize = 256;

/// Writes `finish` of each of `elements` to the power `n`.
#[inline]
fn raise<T: Number>(
    elements: &[T],
    n: u32,
    finish: impl Fn(T::Accumulator) -> T::Accumulator,
    out: &mut Unwritten<'_, T>,
) {
    let [mut bases, mut powers] = [[T::Accumulator::ONE; PIECE]; 2];
    vectorized(|| {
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
            out.write(powers, |power| finish(power).cast());
        }
    });
}

/// A power that is not negative.
pub(crate) struct Natural(pub(crate) u32);

impl Natural {
    pub(crate) fn write<T: Number>(&self, elements: &[T], out: &mut Unwritten<'_, T>) {
        let wide = T::cast::<T::Accumulator>;
        match self.0 {
            2 => _ = vectorized(|| out.write(elements, |x| wide(x).times(wide(x)).cast())),
            3 => {
                _ = vectorized(|| {
                    out.write(elements, |x| wide(x).times(wide(x).times(wide(x))).cast())
                })
            }
            n => raise(elements, n, |power| power, out),
        }
    }
}

/// A power of either sign.
pub(crate) struct Signed(pub(crate) i32);

impl Signed {
    pub(crate) fn write<T: Inexact>(&self, elements: &[T], out: &mut Unwritten<'_, T>) {
        let n = self.0;
        if const { T::DTYPE.is_complex() } {
            out.write(elements, |z| z.cast::<Complex64>().powi(n).cast());
        } else if n < 0 {
            raise(elements, n.unsigned_abs(), |power| T::Accumulator::ONE.divided_by(power), out);
        } else {
            Natural(n.unsigned_abs()).write(elements, out);
        }
    }
}
