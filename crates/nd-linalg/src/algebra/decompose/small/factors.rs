//! Running a decomposition with several results over a batch of small matrices.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::kernel::greater;
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, Element, Float, Inexact};

use crate::algebra::decompose::batch::scaled;
use crate::kernels::reduce::norms::{is_sound, scale_for};
use crate::wide::scaled_square;

/// The columns of a matrix, padded with zeros.
pub(super) type Columns<W, const N: usize> = [[W; N]; N];

/// The most results of a decomposition. One with fewer leaves the last empty.
const K: usize = 3;

type Factorise<'a, T> = &'a (dyn Fn(&[T], [&mut [<T as Inexact>::Work]; K]) -> Option<()> + Sync);

/// The most matrices that a thread takes at once.
const TASK: usize = 32;

/// Returns the rows and columns of the matrices, if there are some and neither is over `most`.
pub(super) fn size_within<T>(a: &ArrayRef<T>, most: usize) -> Option<[usize; 2]> {
    let &[rows, cols] = a.shape().last_chunk()?;
    (rows.max(cols) <= most && !a.is_empty()).then_some([rows, cols])
}

/// Returns a batch of results of each of `shapes`. From one matrix, `f` writes its results over zeros,
/// or gives up. All are row-major.
#[inline(never)]
pub(super) fn factor_each<T: Inexact>(
    a: &ArrayRef<T>,
    shapes: [&[usize]; K],
    f: Factorise<'_, T>,
) -> Option<[Array<T::Work>; K]> {
    let (batch, &[rows, cols]) = a.shape().split_last_chunk()?;
    let contiguous = a.row_major_in("decompose").ok()?;
    let matrices = contiguous.as_slice()?;
    let mut results = Vec::with_capacity(K);
    for shape in shapes {
        results.push(Array::try_zeros([batch, shape].concat()).ok()?);
    }
    let mut results: [_; K] = results.try_into().ok()?;

    let lens = shapes.map(|shape| shape.iter().product::<usize>());
    let mut rest = results.each_mut().map(|all| all.as_mut_slice().expect("it is row-major"));
    let mut tasks: Vec<_> = matrices
        .chunks(TASK * rows * cols)
        .map(|own| (own, take(&mut rest, lens.map(|len| len * (own.len() / (rows * cols))))))
        .collect();
    let (failed, work) = (AtomicBool::new(false), matrices.len().saturating_mul(200));
    split_mut(&mut tasks, 1, work, |_, tasks| {
        let is_done = tasks.iter_mut().all(|(own, rest)| {
            own.chunks_exact(rows * cols).all(|matrix| f(matrix, take(rest, lens)).is_some())
        });
        failed.fetch_or(!is_done, Relaxed);
    });
    (!failed.into_inner()).then_some(results)
}

/// Splits the first `lens` elements off each of `rest`.
fn take<'a, W>(rest: &mut [&'a mut [W]; K], lens: [usize; K]) -> [&'a mut [W]; K] {
    std::array::from_fn(|i| rest[i].split_off_mut(..lens[i]).expect("each matrix has its results"))
}

/// Returns the matrix of `entry`, times a power of two that keeps its squares in range, and what undoes
/// that. It must be finite.
#[inline(always)]
pub(super) fn load<W: Inexact, const N: usize>(
    [rows, cols]: [usize; 2],
    entry: impl Fn(usize, usize) -> W,
) -> Option<(Columns<W, N>, W::Norm)> {
    let (mut columns, mut most) = ([[W::ZERO; N]; N], W::Norm::ZERO);
    for (j, column) in columns[..cols].iter_mut().enumerate() {
        column[..rows].iter_mut().enumerate().for_each(|(i, slot)| *slot = entry(i, j));
        most = greater(most, largest(&column[..rows]));
    }
    let scale = scale_for(most);
    for column in &mut columns[..cols] {
        column[..rows].iter_mut().for_each(|x| *x = scaled(*x, scale));
    }
    most.is_finite().then(|| (columns, scale.recip()))
}

/// Fills a row-major matrix of `cols` columns with `entry`.
#[inline(always)]
pub(super) fn store<W>(out: &mut [W], cols: usize, entry: impl Fn(usize, usize) -> W) {
    for (i, row) in out.chunks_mut(cols.max(1)).enumerate() {
        row.iter_mut().enumerate().for_each(|(j, slot)| *slot = entry(i, j));
    }
}

pub(super) fn identity<W: Element, const N: usize>() -> Columns<W, N> {
    let mut columns = [[W::ZERO; N]; N];
    (0..N).for_each(|i| columns[i][i] = W::ONE);
    columns
}

/// Returns the largest size of any part of an element, or NaN.
#[inline(always)]
fn largest<W: Inexact>(column: &[W]) -> W::Norm {
    let parts = column.iter().map(|x| x.to_parts());
    parts.fold(W::Norm::ZERO, |most, (re, im)| greater(most, greater(re.abs(), im.abs())))
}

/// Returns the length of `column` times a scale, which keeps its squares in range, and that scale.
#[inline]
pub(super) fn scaled_length<W: Inexact>(column: &[W]) -> (W::Norm, W::Norm) {
    let squares = |scale| column.iter().map(|&x| scaled_square(x, scale)).sum::<W::Norm>();
    match squares(W::Norm::ONE) {
        plain if is_sound(plain) => (plain.sqrt(), W::Norm::ONE),
        _ => {
            let scale = scale_for(largest(column));
            (squares(scale).sqrt(), scale)
        }
    }
}
