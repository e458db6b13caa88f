//! One long transform as many short ones, by Bailey's method, so that they fit the cache and share the threads.
//!
//! The signal is seen as a matrix. Its columns are transformed into the rows of the result, each element
//! is turned by an angle, and the columns of the result are transformed in place.

use std::f64::consts::TAU;
use std::sync::Arc;

use nd_index::simd::vectorized;
use nd_index::threads::try_split_mut;
use nd_index::{
    ArrayRef, ArrayView, ArrayViewMut, Complex, Complex64, Element, Float, Result, scratch,
};
use rustfft::{Fft, FftNum};

use super::plans::{complex_plan, plan};

pub(super) const NAME: &str = "fft";
/// From this length on, a transform repays being divided.
pub(super) const LONG: usize = 1 << 17;
/// With a shorter side than this, the matrix gains nothing.
const LEAST_SIDE: usize = 64;
/// How many columns are laid out as rows at a time.
pub(super) const STRIP: usize = 16;
/// An angle is the sum of one for its block of this many elements, and one for its place in the block.
const BLOCK: usize = 32;

pub(super) struct Long<R> {
    /// The transforms of the signal's columns, and of the result's.
    ffts: [Arc<dyn Fft<R>>; 2],
    /// For each row of the result, the turns within a block, and then those of the blocks.
    turns: Vec<Complex<R>>,
}

impl<R: Float + FftNum> Long<R>
where
    Complex<R>: Element,
{
    /// Returns the shorter side of the squarest matrix of `len` elements, unless that is too short.
    pub(super) fn height(len: usize) -> Option<usize> {
        (LEAST_SIDE..=len.isqrt()).rfind(|&side| len.is_multiple_of(side))
    }

    /// Returns the plan for `len`, if that is long and has suitable factors.
    pub(super) fn new(len: usize, is_inverse: bool) -> Option<Arc<Self>> {
        if len < LONG {
            return None;
        }
        let height = Self::height(len)?;
        let width = len / height;
        let turn = |steps: usize| {
            Complex64::cis(if is_inverse { TAU } else { -TAU } * (steps as f64 / len as f64)).cast()
        };
        let of_row = |row: usize| {
            (0..BLOCK).chain((0..height).step_by(BLOCK)).map(move |place| turn(row * place))
        };
        Some(plan((len, is_inverse), || {
            Arc::new(Self {
                ffts: [height, width].map(|side| complex_plan(side, is_inverse)),
                turns: (0..width).flat_map(of_row).collect(),
            })
        }))
    }

    /// Sets `out` to the transform of `signal`, times `scale`.
    pub(super) fn run(
        &self,
        signal: &[Complex<R>],
        out: &mut [Complex<R>],
        scale: R,
    ) -> Result<()> {
        let [height, width] = self.ffts.each_ref().map(|fft| fft.len());
        let columns = ArrayView::from_slice([height, width], signal)?.t();
        let each_row = self.turns.len() / width;
        let mut strips = scratch::collect(NAME, out.chunks_mut(STRIP * height))?;
        try_split_mut(&mut strips, 1, signal.len().saturating_mul(STRIP), |numbers, strips| {
            let mut room =
                scratch::filled(NAME, self.ffts[0].get_inplace_scratch_len(), Element::ZERO)?;
            for (number, strip) in numbers.zip(strips) {
                let rows = number * STRIP..width.min((number + 1) * STRIP);
                ArrayViewMut::from_slice([rows.len(), height], strip)?
                    .assign(columns.slice_axis(rows.clone(), 0)?)?;
                for (row, turns) in strip
                    .chunks_exact_mut(height)
                    .zip(self.turns[rows.start * each_row..].chunks_exact(each_row))
                {
                    self.ffts[0].process_with_scratch(row, &mut room);
                    let (within, blocks) = turns.split_at(BLOCK);
                    vectorized(|| {
                        for (block, turn) in row.chunks_mut(BLOCK).zip(blocks) {
                            let turn = turn.scale(scale);
                            block.iter_mut().zip(within).for_each(|(z, own)| *z *= turn * own);
                        }
                    });
                }
            }
            Ok(())
        })?;
        transform_columns(&mut ArrayViewMut::from_slice([1, width, height], out)?, &*self.ffts[1])
    }
}

/// Transforms the columns of each of `matrices`, in place.
pub(super) fn transform_columns<R: FftNum>(
    matrices: &mut ArrayRef<Complex<R>>,
    fft: &dyn Fft<R>,
) -> Result<()>
where
    Complex<R>: Element,
{
    let work = matrices.len().saturating_mul(STRIP);
    let mut strips =
        scratch::with_room(NAME, matrices.shape()[0] * matrices.shape()[2].div_ceil(STRIP))?;
    for matrix in matrices.axis_iter_mut(0)? {
        strips.extend(matrix.into_t().into_chunks(STRIP, 0)?);
    }
    try_split_mut(&mut strips, 1, work, |_, strips| {
        let mut room = scratch::filled(NAME, fft.get_inplace_scratch_len(), Element::ZERO)?;
        let mut rows = scratch::filled(NAME, STRIP * fft.len(), Element::ZERO)?;
        for strip in strips {
            let rows = &mut rows[..strip.len()];
            let shape = [strip.shape()[0], fft.len()];
            ArrayViewMut::from_slice(shape, rows)?.assign(&*strip)?;
            fft.process_with_scratch(rows, &mut room);
            strip.assign(ArrayView::from_slice(shape, rows)?)?;
        }
        Ok(())
    })
}
