//! `b - A x` to more than the working precision, from three ordinary products.
//!
//! The leading parts of `A` and `x` are so short that their product has no rounding error. The
//! cancellation against `b` happens there, and what is left to round is millions of times smaller.

use nd_index::{Array, ArrayRef, Element, Float, Inexact, Result, Zip};

use crate::ReduceExt;
use crate::algebra::decompose::batch::{Batch, largest};

/// Returns `sides - matrix * x`, for `W` of double precision and elements far from overflow.
pub(super) fn precise<W: Inexact>(
    batch: &Batch<W>,
    matrix: &ArrayRef<W>,
    x: &ArrayRef<W>,
    sides: &ArrayRef<W>,
) -> Result<Array<W>> {
    // A complex product has two real terms for each column.
    let carries = (2 * batch.cols).ilog2() + 1;
    let bits = (f64::MANTISSA_DIGITS - carries) / 2 - 1;
    let bound = largest(matrix).to_f64();
    let mut part = Zip::of("lstsq", matrix).seldom().checked_map(|z| leading(z, bound, bits))?;
    let head = Zip::new((x, x.norm_l2_axis(0)?))?
        .seldom()
        .checked_map(|(z, bound)| leading(z, bound.to_f64(), bits))?;
    let tail = Zip::new((x, &head))?.seldom().checked_map(|(z, head)| z - head)?;

    let mut residual = batch.product(&part, &head)?;
    Zip::new((&mut residual, sides))?.seldom().for_each(|(z, side)| *z = side - *z);
    subtract(&mut residual, &*batch.product(&part, &tail)?)?;
    Zip::new((&mut part, matrix))?.seldom().for_each(|(part, z)| *part = z - *part);
    subtract(&mut residual, &*batch.product(&part, x)?)?;
    Ok(residual)
}

/// Rounds each part of `z`, which is within `bound`, to a multiple of about `bound / 2^bits`.
fn leading<W: Inexact>(z: W, bound: f64, bits: u32) -> W {
    let power = f64::from_bits(bound.to_bits() & f64::INFINITY.to_bits());
    // The last digit of a sum with this is the wanted multiple.
    let shift = (1.5 * power * (1_u64 << (f64::MANTISSA_DIGITS - bits)) as f64).cast();
    let shift = W::from_parts(shift, shift);
    (z + shift) - shift
}

#[inline(never)]
pub(super) fn subtract<W: Inexact>(matrix: &mut ArrayRef<W>, other: &ArrayRef<W>) -> Result<()> {
    Zip::new((matrix, other))?.seldom().for_each(|(z, other)| *z -= other);
    Ok(())
}
