//! Sums of a term over each pair of rows of two row-major matrices, a register tile at a time.
//!
//! Differences are taken as they are. Expanding their squares into a product would lose near points' digits.

use nd_index::kernel::{build_in_chunks, greater};
use nd_index::simd::{Level, vectorized, vectorized_to_avx2};
use nd_index::{Array, ArrayRef, Float, INFER, Order, Pad, Result};

use crate::kernels::math::{fusing, mul_add};
use crate::kernels::reduce::norms::{is_sound, scale_for};
use crate::wide::elements;

/// How many rows of the left matrix are in a tile.
const ROWS: usize = 4;
/// The bytes of a row of a narrow tile.
const LINE: usize = 64;
/// The most terms that are added in their own precision.
const STRETCH: usize = 128;
/// About how many bytes of results are made and finished at a time.
const BAND: usize = 64 << 10;

/// Sums the terms of some rows and a strip of the right matrix, which has a line for each column.
trait Tile<W>: Sync {
    fn run<const N: usize>(&self, rows: [&[W]; ROWS], strip: &[[W; N]]) -> [[W; N]; ROWS];
}

/// Changes a row of sums, given its number.
type Finish<'a, W> = &'a (dyn Fn(usize, &mut [W]) + Sync);

#[inline(always)]
fn fold<W: Float, const N: usize>(
    rows: [&[W]; ROWS],
    strip: &[[W; N]],
    step: impl Fn(W, W, W) -> W,
) -> [[W; N]; ROWS] {
    let mut sums = [[W::ZERO; N]; ROWS];
    let [a, b, c, d] = rows;
    for (line, ((&a, &b), (&c, &d))) in strip.iter().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
        // LLVM would not unroll a loop over the rows of a wide tile.
        let [first, second, third, fourth] = &mut sums;
        fold_line(first, a, line, &step);
        fold_line(second, b, line, &step);
        fold_line(third, c, line, &step);
        fold_line(fourth, d, line, &step);
    }
    sums
}

#[inline(always)]
fn fold_line<W: Float, const N: usize>(
    sums: &mut [W; N],
    x: W,
    line: &[W; N],
    step: &impl Fn(W, W, W) -> W,
) {
    for i in 0..N {
        sums[i] = step(sums[i], x, line[i]);
    }
}

struct Terms<F>(F);

impl<W: Float, F: Fn(W, W) -> W + Sync> Tile<W> for Terms<F> {
    fn run<const N: usize>(&self, rows: [&[W]; ROWS], strip: &[[W; N]]) -> [[W; N]; ROWS] {
        vectorized(|| fold(rows, strip, |sum, x, y| sum + self.0(x, y)))
    }
}

struct Squares;

impl<W: Float> Tile<W> for Squares {
    fn run<const N: usize>(&self, rows: [&[W]; ROWS], strip: &[[W; N]]) -> [[W; N]; ROWS] {
        fusing!(fold(rows, strip, |sum, x, y| mul_add::<_, FUSED>(x - y, x - y, sum)))
    }
}

pub(super) fn sums<W: Float>(
    a: &ArrayRef<W>,
    b: &ArrayRef<W>,
    term: impl Fn(W, W) -> W + Sync,
) -> Result<Array<W>> {
    by_tiles(a, b, &Terms(term), &|_, _| {})
}

pub(super) fn squared_euclidean<W: Float>(a: &ArrayRef<W>, b: &ArrayRef<W>) -> Result<Array<W>> {
    by_tiles(a, b, &Squares, &|_, _| {})
}

pub(super) fn euclidean<W: Float>(a: &ArrayRef<W>, b: &ArrayRef<W>) -> Result<Array<W>> {
    const PIECE: usize = 64;
    let depth = a.shape()[1];
    let row = |matrix, number: usize| &elements(matrix)[number * depth..][..depth];
    let is_doubtful = |squares: W| !is_sound(squares) & !squares.is_nan();
    by_tiles(a, b, &Squares, &|number, sums| {
        vectorized_to_avx2(|| {
            for (first, piece) in (0..).step_by(PIECE).zip(sums.chunks_mut(PIECE)) {
                if piece.iter().fold(false, |any, &squares| any | is_doubtful(squares)) {
                    for (other, sum) in (first..).zip(piece) {
                        *sum = if is_doubtful(*sum) {
                            scaled_distance(row(a, number), row(b, other))
                        } else {
                            sum.sqrt()
                        };
                    }
                } else {
                    piece.iter_mut().for_each(|sum| *sum = sum.sqrt());
                }
            }
        });
    })
}

/// Returns the Euclidean distance between rows whose squared differences may leave the range.
#[inline(never)]
fn scaled_distance<W: Float>(a: &[W], b: &[W]) -> W {
    let gaps = || a.iter().zip(b).map(|(&x, &y)| (x - y).abs().to_f64());
    let scale = scale_for(gaps().fold(0.0, greater));
    W::from_f64(gaps().map(|gap| (gap * scale).powi(2)).sum::<f64>().sqrt() / scale)
}

fn by_tiles<W: Float>(
    a: &ArrayRef<W>,
    b: &ArrayRef<W>,
    tile: &impl Tile<W>,
    finish: Finish<'_, W>,
) -> Result<Array<W>> {
    macro_rules! by_strips {
        ($width:literal) => {
            by_strips::<W, $width>(a, b, &|rows, strip| tile.run(rows, strip), finish)
        };
    }
    // Two vectors in each row of a tile keep the adders busy, but pad a few rows of `b` too much.
    let is_wide = Level::current() == Level::Avx512 && size_of::<W>() * b.shape()[0] > 4 * LINE;
    if const { size_of::<W>() == 8 } {
        if is_wide { by_strips!(16) } else { by_strips!(8) }
    } else if is_wide {
        by_strips!(32)
    } else {
        by_strips!(16)
    }
}

type Kernel<'a, W, const N: usize> = &'a (dyn Fn([&[W]; ROWS], &[[W; N]]) -> [[W; N]; ROWS] + Sync);

fn by_strips<W: Float, const N: usize>(
    a: &ArrayRef<W>,
    b: &ArrayRef<W>,
    kernel: Kernel<'_, W, N>,
    finish: Finish<'_, W>,
) -> Result<Array<W>> {
    let shape @ [count, others] = [a.shape()[0], b.shape()[0]];
    let depth = a.shape()[1];
    if a.is_empty() || b.is_empty() {
        return Array::try_zeros(shape);
    }
    // Each strip of `b` is transposed, so that one column's values lie side by side.
    let padded = b.pad([(0, others.next_multiple_of(N) - others), (0, 0)], Pad::Edge)?;
    let strips =
        padded.into_reshape([INFER, N, depth])?.swap_axes(1, 2)?.copy_in("cdist", Order::C)?;
    let (strips, _) = elements(&strips).as_chunks::<N>();
    let row = |number: usize| &elements(a)[number.min(count - 1) * depth..][..depth];

    let height = (BAND / size_of::<W>() / others).clamp(1, 8 * ROWS).next_multiple_of(ROWS);
    let work = count.saturating_mul(others).saturating_mul(depth / 4 + 4);
    build_in_chunks("cdist", &shape, (height * others, work), &|bands, out: &mut [W]| {
        let first = bands.start * height;
        let groups = Vec::from_iter(
            (first..first + out.len() / others)
                .step_by(ROWS)
                .map(|top| [0, 1, 2, 3].map(|i| row(top + i))),
        );
        for (col, strip) in (0..).step_by(N).zip(strips.chunks_exact(depth)) {
            for (&rows, out) in groups.iter().zip(out.chunks_mut(ROWS * others)) {
                let sums = if depth <= STRETCH {
                    kernel(rows, strip)
                } else {
                    in_stretches(kernel, rows, strip)
                };
                for (sums, out) in sums.iter().zip(out.chunks_exact_mut(others)) {
                    match out[col..].first_chunk_mut() {
                        Some(whole) => *whole = *sums,
                        None => out[col..].copy_from_slice(&sums[..others - col]),
                    }
                }
            }
        }
        (first..).zip(out.chunks_exact_mut(others)).for_each(|(number, sums)| finish(number, sums));
    })
}

/// Adds the sums of short stretches in double precision.
fn in_stretches<W: Float, const N: usize>(
    kernel: Kernel<'_, W, N>,
    rows: [&[W]; ROWS],
    strip: &[[W; N]],
) -> [[W; N]; ROWS] {
    let mut totals = [[0.0; N]; ROWS];
    for (first, stretch) in (0..).step_by(STRETCH).zip(strip.chunks(STRETCH)) {
        let sums = kernel(rows.map(|row| &row[first..]), stretch);
        let pairs = totals.as_flattened_mut().iter_mut().zip(sums.as_flattened());
        pairs.for_each(|(total, sum)| *total += sum.to_f64());
    }
    totals.map(|row| row.map(W::from_f64))
}
