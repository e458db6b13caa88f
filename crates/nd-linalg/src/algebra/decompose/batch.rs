//! What every decomposition shares: checking a batch, running on each matrix, and stacking results.

use std::sync::Mutex;

use nd_index::During;
use nd_index::iter::Views;
use nd_index::kernel::greater;
use nd_index::resolve::broadcast_shapes;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{
    Array, ArrayRef, Dims, Element, Error, ErrorKind, Float, Inexact, Order, Result, Zip, scratch,
};

use super::Triangle;
use crate::algebra::backend::{AnyRoutines, Failure, routines, size};
use crate::algebra::product::check_square;
use crate::kernels::groups::row_major;
use crate::kernels::reduce::norms::scale_for;

/// The shape of a batch of matrices, and the back end that works on them as `W`.
#[derive(Clone)]
pub(crate) struct Batch<W: Element> {
    pub(super) operation: &'static str,
    /// The leading axes.
    pub(super) shape: Dims,
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) routines: AnyRoutines<W>,
}

/// Returns a column-major matrix of zeros.
#[inline(never)]
pub(super) fn zeros<W: Element>(rows: usize, cols: usize) -> Result<Array<W>> {
    Array::try_zeros([cols, rows]).map(Array::into_t)
}

/// Returns a column-major copy of `matrix`, through `f`.
pub(super) fn column_major<W: Element>(
    matrix: &ArrayRef<W>,
    f: impl Fn(W) -> W + Sync,
) -> Result<Array<W>> {
    let mut copy = matrix.copy_in("copy", Order::F)?;
    copy.t_mut().map_inplace(f);
    Ok(copy)
}

/// Returns a column-major copy of `matrix`, as `W`.
#[inline(never)]
pub(super) fn work_copy<T: Element, W: Element>(matrix: &ArrayRef<T>) -> Result<Array<W>> {
    matrix.copy_in("copy", Order::F)?.try_into_cast()
}

#[inline(always)]
pub(crate) fn conj<W: Inexact>(z: W) -> W {
    W::from_parts(z.to_parts().0, -z.to_parts().1)
}

#[inline(always)]
pub(super) fn scaled<W: Inexact>(z: W, scale: W::Norm) -> W {
    W::from_parts(z.to_parts().0 * scale, z.to_parts().1 * scale)
}

/// Returns the largest size of any part of an element, or NaN. Here and below, the transpose of a
/// column-major matrix is walked, since that needs no plan.
#[inline(never)]
pub(super) fn largest<W: Inexact>(matrix: &ArrayRef<W>) -> W::Norm {
    Zip::of("max", &*matrix.t()).up_to_avx2().reduce(
        W::Norm::ZERO,
        |z| greater(z.to_parts().0.abs(), z.to_parts().1.abs()),
        greater,
    )
}

/// Multiplies by a power of two, which it returns, so that no square that matters leaves the range.
#[inline(never)]
pub(super) fn rescale<W: Inexact>(matrix: &mut ArrayRef<W>) -> W::Norm {
    let scale = scale_for(largest(matrix));
    matrix.t_mut().map_inplace(move |z| scaled(z, scale));
    scale
}

/// Makes the lower triangle of a complex matrix, which was read from `triangle`, that of a Hermitian one.
fn make_hermitian<W: Inexact>(matrix: &mut ArrayRef<W>, triangle: Triangle) -> Result<()> {
    if triangle == Triangle::Upper {
        matrix.map_inplace(conj);
    }
    matrix.diagonal_mut(0)?.iter_mut().for_each(|z| *z = z.to_parts().0.cast());
    Ok(())
}

/// Sets one triangle to zero, leaving the diagonal.
pub(super) fn clear<W: Element>(matrix: &mut ArrayRef<W>, triangle: Triangle) {
    let rows = size(matrix).0;
    for (j, column) in
        crate::algebra::backend::elements(matrix).chunks_exact_mut(rows.max(1)).enumerate()
    {
        column[if triangle == Triangle::Upper { 0..j.min(rows) } else { rows.min(j + 1)..rows }]
            .fill(W::ZERO);
    }
}

/// The error of the first matrix that fails, whichever thread meets it.
#[derive(Default)]
struct FirstFailure(Mutex<Option<(usize, Error)>>);

impl FirstFailure {
    fn offer(&self, number: usize, error: Error) {
        let mut first = self.0.lock().expect("nothing panics under the lock");
        if first.as_ref().is_none_or(|(earlier, _)| number < *earlier) {
            *first = Some((number, error));
        }
    }

    fn into_result(self) -> Result<()> {
        let first = self.0.into_inner().expect("nothing panics under the lock");
        first.map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl<W: Inexact> Batch<W> {
    /// Checks that `shape` ends in matrices.
    pub(super) fn new(operation: &'static str, shape: &[usize]) -> Result<Self> {
        let Some((batch, &[rows, cols])) = shape.split_last_chunk() else {
            return Err(Error::rank(operation, shape, "a matrix or a batch of them"));
        };
        let routines = routines();
        routines.check_size(operation, rows, cols)?;
        Ok(Self { operation, shape: batch.into(), rows, cols, routines })
    }

    /// Checks that `shape` ends in square matrices.
    pub(super) fn square(operation: &'static str, shape: &[usize]) -> Result<Self> {
        check_square(operation, shape).and_then(|_| Self::new(operation, shape))
    }

    /// Returns the same batch for a later call, which may have chosen another back end.
    pub(super) fn again(&self, operation: &'static str) -> Result<Self> {
        Self::new(operation, &[&self.shape, &[self.rows, self.cols][..]].concat())
    }

    /// Returns the lesser of the rows and the columns.
    pub(super) fn side(&self) -> usize {
        self.rows.min(self.cols)
    }

    pub(super) fn refuse(
        &self,
        kind: ErrorKind,
        number: usize,
        fault: std::fmt::Arguments<'_>,
    ) -> Error {
        match nd_index::resolve::unravel_index(number, &self.shape, Order::C) {
            Ok(index) if !index.is_empty() => {
                Error::new(self.operation, kind, format_args!("matrix {index:?} {fault}"))
            }
            _ => Error::new(self.operation, kind, format_args!("the matrix {fault}")),
        }
    }

    /// Returns what explains a back end's failure on one matrix.
    pub(super) fn failed(&self, number: usize) -> impl Fn(Failure) -> Error {
        move |failure| match failure {
            Failure::NotConverged => self.refuse(
                ErrorKind::not_converged(number),
                number,
                format_args!("did not converge"),
            ),
            Failure::Refused(error) => error,
        }
    }

    pub(super) fn check_finite(&self, matrix: &ArrayRef<W>, number: usize) -> Result<()> {
        match largest(matrix).is_finite() {
            true => Ok(()),
            false => Err(self.refuse(
                ErrorKind::not_finite(number),
                number,
                format_args!("holds NaN or an infinity"),
            )),
        }
    }

    /// Refuses a triangular matrix with a zero on its diagonal.
    pub(super) fn check_regular(&self, matrix: &ArrayRef<W>, number: usize) -> Result<()> {
        match (0..self.side()).find(|&i| matrix[[i, i]] == W::ZERO) {
            None => Ok(()),
            Some(pivot) => Err(self.refuse(
                ErrorKind::singular(number, pivot),
                number,
                format_args!("is singular: pivot {pivot} is zero"),
            )),
        }
    }

    /// Returns `f` of each number below `count`, or the first error. Small matrices are shared among
    /// threads, and large ones are left to use threads themselves.
    #[inline(never)]
    pub(super) fn run<R: Send>(
        &self,
        count: usize,
        f: &(dyn Fn(usize) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        if count == 1 {
            return f(0).map(|only| vec![only]).during(self.operation);
        }
        let mut results = scratch::with_room(self.operation, count)?;
        results.resize_with(count, || None);
        let failure = FirstFailure::default();
        split_mut(&mut results, 1, self.work(count), |numbers, slots| {
            for (slot, number) in slots.iter_mut().zip(numbers) {
                *slot = f(number).map_err(|error| failure.offer(number, error)).ok();
            }
        });
        failure.into_result().during(self.operation)?;
        scratch::collect(
            self.operation,
            results.into_iter().map(|result| result.expect("none has failed")),
        )
    }

    /// Returns the work of `count` matrices, or 0 if threads do better within each.
    fn work(&self, count: usize) -> usize {
        /// One matrix keeps about one thread busy for each so many of its columns.
        const COLUMNS_EACH: usize = 128;
        let each = (self.rows * self.cols).saturating_mul(self.side());
        let threads_within = (self.side() / COLUMNS_EACH).clamp(1, thread_count());
        let shares = count >= 2 * threads_within && !self.routines.has_own_threads(each);
        if shares { count.saturating_mul(each.saturating_add(5000)) } else { 0 }
    }

    /// Returns `f` of a column-major copy of each matrix, which is checked to be finite, and its number.
    pub(super) fn map<T: Element, R: Send>(
        &self,
        array: &ArrayRef<T>,
        f: impl Fn(Array<W>, usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let matrices = array.tensors_along([-2, -1])?;
        self.run(matrices.len(), &|number| f(self.load(&matrices, number, None)?, number))
    }

    /// Returns a column-major copy of one matrix, or of one `triangle` of it, which must be finite.
    #[inline(never)]
    fn load<T: Element>(
        &self,
        matrices: &Views<'_, T>,
        number: usize,
        triangle: Option<Triangle>,
    ) -> Result<Array<W>> {
        let mut matrix = work_copy::<T, W>(&nth(matrices, number))?;
        if let Some(triangle) = triangle {
            clear(&mut matrix, triangle.other());
        }
        self.check_finite(&matrix, number).map(|()| matrix)
    }

    /// Like [`map`](Self::map), but only `triangle` is read, and the other is zeros.
    pub(super) fn map_triangle<T: Element, R: Send>(
        &self,
        array: &ArrayRef<T>,
        triangle: Triangle,
        f: impl Fn(Array<W>, usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let matrices = array.tensors_along([-2, -1])?;
        self.run(matrices.len(), &|number| f(self.load(&matrices, number, Some(triangle))?, number))
    }

    /// Like [`map_triangle`](Self::map_triangle), for Hermitian matrices. `f` gets the lower triangle.
    pub(super) fn map_hermitian<T: Element, R: Send>(
        &self,
        array: &ArrayRef<T>,
        triangle: Triangle,
        f: impl Fn(Array<W>, usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let lower =
            if triangle == Triangle::Lower { array.view() } else { array.swap_axes(-2, -1)? };
        self.map_triangle(&lower, Triangle::Lower, |mut matrix, number| {
            if const { W::DTYPE.is_complex() } {
                make_hermitian(&mut matrix, triangle)?;
            }
            f(matrix, number)
        })
    }

    /// Returns a column-major product by this batch's back end, whichever thread this is.
    #[inline(never)]
    pub(super) fn product(&self, a: &ArrayRef<W>, b: &ArrayRef<W>) -> Result<Array<W>> {
        let mut product = zeros(size(a).0, size(b).1)?;
        if !a.is_empty() && !b.is_empty() {
            self.routines.gemm(W::ONE, a, b, false, &mut product);
        }
        Ok(product)
    }

    /// Returns the row-major batch of `parts`, each of `shape`.
    pub(super) fn stack<P: Element, T: Element>(
        &self,
        shape: &[usize],
        parts: impl IntoIterator<Item = Array<P>>,
    ) -> Result<Array<T>> {
        stack(&self.shape, shape, parts).during(self.operation)
    }

    /// Returns the batch of one value for each matrix.
    pub(super) fn values<T: Element>(
        &self,
        values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> Result<Array<T>> {
        Array::from_vec(&self.shape, scratch::collect(self.operation, values)?)
    }

    /// Returns the error for a right-hand side of the wrong shape.
    pub(super) fn misfit(&self, b: &[usize]) -> Error {
        let a = [&self.shape, &[self.rows, self.cols][..]].concat();
        let message = format_args!("a right-hand side of shape {b:?} does not fit {a:?}");
        Error::shapes(self.operation, &a, b, message)
    }

    /// Solves for `b`, which is one vector or a batch of matrices that broadcasts with this one. `f`
    /// gets the number of one of our matrices, and turns a column-major right-hand side into a solution.
    #[inline(never)]
    pub(super) fn solve<T: Element>(
        &self,
        b: &ArrayRef<T>,
        f: &(dyn Fn(usize, Array<W>) -> Result<Array<W>> + Sync),
    ) -> Result<Array<T>> {
        let sides = if b.rank() == 1 { b.expand_dims(1)? } else { b.view() };
        let fits = sides.shape().split_last_chunk().filter(|(_, [rows, _])| *rows == self.rows);
        let Some((batch, count)) = fits.and_then(|(batch, &[_, count])| {
            Some((broadcast_shapes(&self.shape, batch).ok()?, count))
        }) else {
            return Err(self.misfit(b.shape()));
        };
        let sides = sides
            .broadcast_to([&batch, &[self.rows, count][..]].concat())
            .during(self.operation)?
            .tensors_along([-2, -1])?;
        let numbers =
            self.values((0..self.shape.iter().product()).map(|number: usize| number as u64))?;
        let numbers = numbers.broadcast_to(&batch)?.copy_in(self.operation, Order::C)?.into_vec();
        let solutions = self.run(sides.len(), &|i| match work_copy::<T, W>(&nth(&sides, i))? {
            side if side.is_empty() || self.cols == 0 => zeros(self.cols, count),
            side => f(numbers[i] as usize, side),
        })?;
        let solutions = stack(&batch, &[self.cols, count], solutions).during(self.operation)?;
        if b.rank() == 1 { solutions.into_squeeze_axis(-1) } else { Ok(solutions) }
    }
}

pub(super) fn nth<'a, T>(views: &Views<'a, T>, number: usize) -> nd_index::ArrayView<'a, T> {
    views.clone().nth(number).expect("the number is within the batch")
}

#[inline(never)]
fn stack<P: Element, T: Element>(
    batch: &[usize],
    shape: &[usize],
    parts: impl IntoIterator<Item = Array<P>>,
) -> Result<Array<T>> {
    let mut parts = parts.into_iter();
    if let Some(only) = batch.is_empty().then(|| parts.next()).flatten() {
        return row_major("stack", only.try_into_cast()?);
    }
    let mut all = Array::try_zeros([batch, shape].concat())?;
    for (mut slot, part) in all
        .tensors_along_mut((batch.len()..batch.len() + shape.len()).collect::<Vec<_>>())?
        .zip(parts)
    {
        slot.assign(part.try_into_cast::<T>()?)?;
    }
    Ok(all)
}

impl<W: Element> std::fmt::Debug for Batch<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} of {} by {}", self.shape, self.rows, self.cols)
    }
}
