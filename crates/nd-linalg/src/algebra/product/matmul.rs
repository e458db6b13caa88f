//! NumPy's rules for `@`: vectors and broadcast batches.

use nd_index::During;
use nd_index::kernel::blank;
use nd_index::resolve::broadcast_shapes;
use nd_index::threads::{try_split_mut, unless_few};
use nd_index::{
    Array, ArrayRef, ArrayView, Dims, Error, Keep, Layout, NewAxis, Number, Order, Result, Zip, s,
};

use super::route::Route;
use super::{ProductExt, as_f32, direct, is_half, loops, shares};

/// Returns `left @ right` as a new array.
#[inline(never)]
pub(super) fn matmul<T: Number>(
    operation: &'static str,
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Result<Array<T>> {
    if const { is_half::<T>() } {
        return widened(operation, left, right)?.try_into_cast().during(operation);
    }
    if let Some((rows, shape)) = as_one_matrix(left.layout(), right.shape()) {
        return matmul(operation, &left.reshape(rows)?, right)?.into_reshape(shape);
    }
    let shape = || matmul_shape(operation, left.shape(), right.shape());
    match Route::to_new_array(T::DTYPE, left.layout(), right.layout()) {
        Route::Points => direct::points(left, right, &shape()?),
        Route::RowSum => direct::row_sum(left, right, &shape()?),
        Route::ColumnSum => direct::row_sum(right, &left.t(), &shape()?),
        Route::RowDots => direct::row_dots(left, right, &shape()?),
        Route::ColumnDots => direct::row_dots(&right.t(), left, &shape()?),
        Route::Dot => left.dot(right).map(Array::scalar),
        Route::StridedRowDots => direct::dots(left, right, -1),
        Route::StridedColumnDots => direct::dots(left, &right.t(), -1),
        Route::Dots => direct::dots(left, &right.swap_axes(-1, -2)?, Keep(-1)),
        Route::Small => direct::small(left, right),
        Route::CopiedSmall => direct::copied_small(left, right),
        route @ (Route::BackEnd | Route::Loops) => {
            Product::new(operation, left, right)?.evaluate(route)
        }
    }
    .during(operation)
}

/// Where all of a batch meets one matrix or vector, returns the shape of its rows as one matrix, if that is a
/// view, and the shape of the product.
#[inline]
fn as_one_matrix(left: &Layout, right: &[usize]) -> Option<([usize; 2], Dims)> {
    let ([batch @ .., depth], [k, cols @ ..]) = (left.shape(), right) else { return None };
    if batch.len() < 2 || cols.len() > 1 || depth != k {
        return None;
    }
    let rows = [batch.iter().product(), *depth];
    left.restride(&rows, Order::C).map(|_| (rows, Dims::joined(&[batch, cols])))
}

/// Returns the product of halves, as `f32`.
fn widened<T: Number>(
    operation: &'static str,
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Result<Array<f32>> {
    matmul(operation, &*as_f32(operation, left)?, &*as_f32(operation, right)?)
}

/// Returns the batch shape of a product, and its rows, inner length and columns.
fn measure(operation: &'static str, left: &[usize], right: &[usize]) -> Result<(Dims, [usize; 3])> {
    let refuse = |reason: std::fmt::Arguments<'_>| {
        Error::shapes(
            operation,
            left,
            right,
            format_args!("cannot multiply {left:?} by {right:?}: {reason}"),
        )
    };
    let [(left_batch, left_last), (right_batch, right_last)] =
        [left, right].map(|shape| shape.split_at(shape.len().saturating_sub(2)));
    let (m, k, depth, n) = match (left_last, right_last) {
        (&[m, k], &[depth, n]) => (m, k, depth, n),
        (&[m, k], &[depth]) => (m, k, depth, 1),
        (&[k], &[depth, n]) => (1, k, depth, n),
        (&[k], &[depth]) => (1, k, depth, 1),
        _ => return Err(refuse(format_args!("a scalar has no matrix product; use `*`"))),
    };
    if k != depth {
        return Err(refuse(format_args!("inner lengths {k} and {depth} differ")));
    }
    let batch = broadcast_shapes(left_batch, right_batch);
    let batch = batch.map_err(|_| {
        refuse(format_args!("batches {left_batch:?} and {right_batch:?} do not broadcast"))
    })?;
    Ok((batch, [m, k, n]))
}

/// Adds to a batch shape the rows and the columns, unless a vector stands for them.
fn with_sides(mut batch: Dims, [m, _, n]: [usize; 3], left: &[usize], right: &[usize]) -> Dims {
    batch.extend((left.len() > 1).then_some(m));
    batch.extend((right.len() > 1).then_some(n));
    batch
}

/// Returns the shape of `left @ right`.
///
/// # Errors
/// Fails when they do not fit.
pub fn matmul_shape(operation: &'static str, left: &[usize], right: &[usize]) -> Result<Dims> {
    measure(operation, left, right).map(|(batch, lengths)| with_sides(batch, lengths, left, right))
}

/// A checked product. `left` and `right` are the operands as batches of matrices, with one batch shape.
pub(super) struct Product<'a, T> {
    operation: &'static str,
    given: [&'a ArrayRef<T>; 2],
    left: ArrayView<'a, T>,
    right: ArrayView<'a, T>,
    /// The rows, the inner length and the columns.
    lengths: [usize; 3],
    /// The result's shape, without the axes that vectors lack.
    shape: Dims,
}

impl<'a, T: Number> Product<'a, T> {
    pub(super) fn new(
        operation: &'static str,
        left: &'a ArrayRef<T>,
        right: &'a ArrayRef<T>,
    ) -> Result<Self> {
        let (batch, lengths @ [m, k, n]) = measure(operation, left.shape(), right.shape())?;
        let batch_of = |sides: [usize; 2]| batch.iter().copied().chain(sides).collect::<Dims>();
        let columns = if right.rank() == 1 { right.slice(s![.., NewAxis])? } else { right.view() };
        Ok(Self {
            operation,
            given: [left, right],
            left: left.broadcast_to(batch_of([m, k])).during(operation)?,
            right: columns.broadcast_to(batch_of([k, n])).during(operation)?,
            lengths,
            shape: with_sides(batch, lengths, left.shape(), right.shape()),
        })
    }

    /// Returns the product as a new array.
    #[inline(never)]
    fn evaluate(&self, route: Route) -> Result<Array<T>> {
        let mut product = blank(self.operation, &self.shape)?;
        if route == Route::BackEnd {
            self.by_back_end(T::ONE, false, &mut product)?;
        } else if !product.is_empty() && self.lengths[1] > 0 {
            let out = product.as_mut_slice().expect("a new array is row-major");
            self.for_each_pair(out, true, loops::product)?;
        }
        Ok(product)
    }

    /// Sets `out` to `alpha` times the product plus `beta` times itself. If `beta` is 0, it is not read.
    pub(super) fn write(&self, alpha: T, beta: T, out: &mut ArrayRef<T>) -> Result<()> {
        if out.shape() != &*self.shape {
            let (wanted, found) = (&self.shape, out.shape());
            let message =
                format_args!("the product has shape {wanted:?}, but the output has {found:?}");
            return Err(Error::shapes(self.operation, wanted, found, message));
        }
        let [left, right] = self.given;
        if const { is_half::<T>() } {
            return combine(alpha.cast(), widened(self.operation, left, right)?, beta.cast(), out);
        }
        match Route::general(T::DTYPE, left.layout(), right.layout()) {
            Route::BackEnd => {
                if beta != T::ZERO && beta != T::ONE {
                    *out *= beta;
                }
                self.by_back_end(alpha, beta != T::ZERO, out)
            }
            route => combine(alpha, self.evaluate(route)?, beta, out),
        }
    }

    /// The number of multiplications for each matrix.
    fn work(&self) -> usize {
        self.lengths.into_iter().fold(1, usize::saturating_mul)
    }

    /// Has the back end write or add to `out`.
    #[cfg(backend)]
    fn by_back_end(&self, alpha: T, accumulates: bool, out: &mut ArrayRef<T>) -> Result<()> {
        if const { T::DTYPE.is_integer() } {
            unreachable!("integers are not routed to a back end");
        }
        let routines = crate::algebra::backend::routines();
        let [m, _, n] = self.lengths;
        if let Some(out) = out.as_mut_slice() {
            self.for_each_pair(out, !routines.has_own_threads(self.work()), |out, a, b| {
                let mut out = nd_index::ArrayViewMut::from_slice([m, n], out)
                    .expect("the shapes were checked");
                routines.gemm(alpha, a, b, accumulates, &mut out);
                Ok(())
            })?;
        } else {
            let shape: Dims =
                self.left.shape()[..self.left.rank() - 1].iter().copied().chain([n]).collect();
            let pairs = self.left.tensors_along([-2, -1])?.zip(self.right.tensors_along([-2, -1])?);
            for (mut out, (a, b)) in
                out.reshape_mut(shape)?.into_tensors_along([-2, -1])?.zip(pairs)
            {
                routines.gemm(alpha, &a, &b, accumulates, &mut out);
            }
        }
        Ok(())
    }

    #[cfg(not(backend))]
    fn by_back_end(&self, _: T, _: bool, _: &mut ArrayRef<T>) -> Result<()> {
        unreachable!("there is no back end to be routed to")
    }

    /// Calls `f` with each matrix of the row-major `out`, and its two factors.
    #[inline(never)]
    fn for_each_pair(
        &self,
        out: &mut [T],
        may_share: bool,
        f: impl Fn(&mut [T], &ArrayRef<T>, &ArrayRef<T>) -> Result<()> + Sync,
    ) -> Result<()> {
        if self.left.rank() == 2 {
            return f(out, &self.left, &self.right).during(self.operation);
        }
        let (lefts, rights, [m, _, n]) =
            (self.left.tensors_along([-2, -1])?, self.right.tensors_along([-2, -1])?, self.lengths);
        let are_few = lefts.len() < 2 * shares::threads(self.lengths);
        let work =
            unless_few(are_few || !may_share, lefts.len().saturating_mul(self.work() / 8 + 500));
        try_split_mut(out, m * n, work, |numbers, out| {
            let pairs = lefts.clone().skip(numbers.start).zip(rights.clone().skip(numbers.start));
            out.chunks_exact_mut(m * n).zip(pairs).try_for_each(|(out, (a, b))| f(out, &a, &b))
        })
        .during(self.operation)
    }
}

/// Sets `out` to `alpha * product + beta * out`, computed as `W` and rounded once.
fn combine<T: Number, W: Number>(
    alpha: W,
    product: Array<W>,
    beta: W,
    out: &mut ArrayRef<T>,
) -> Result<()> {
    Zip::new((out, product))?.up_to_avx2().for_each(move |(out, product)| {
        let scaled = if alpha == W::ONE { product } else { alpha.times(product) };
        *out = if beta == W::ZERO { scaled } else { scaled.plus(beta.times(out.cast())) }.cast();
    });
    Ok(())
}
