//! NumPy's rules for `@`: vectors and broadcast batches.

use nd_index::internal::{During, broadcast_shapes, split_mut, thread_count};
use nd_index::{Array, ArrayRef, Dims, Error, NewAxis, Number, Result, s};

use crate::backend;

pub(super) fn matmul<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    let refuse = |reason: std::fmt::Arguments<'_>| {
        let (left, right) = (left.shape(), right.shape());
        let message = format_args!("cannot multiply {left:?} by {right:?}: {reason}");
        Error::shapes("matmul", left, right, message)
    };
    let a = if left.rank() == 1 { left.slice(s![NewAxis])? } else { left.view() };
    let b = if right.rank() == 1 { right.slice(s![.., NewAxis])? } else { right.view() };
    let (Some((a_batch, &[m, k])), Some((b_batch, &[depth, n]))) =
        (a.shape().split_last_chunk(), b.shape().split_last_chunk())
    else {
        return Err(refuse(format_args!("a scalar has no matrix product; use `*`")));
    };
    if k != depth {
        return Err(refuse(format_args!("inner lengths {k} and {depth} differ")));
    }
    let batch = broadcast_shapes(a_batch, b_batch).map_err(|_| {
        refuse(format_args!("batches {a_batch:?} and {b_batch:?} do not broadcast"))
    })?;
    let batch_of = |lengths: &[usize]| batch.iter().chain(lengths).copied().collect::<Dims>();

    let mut shape = batch.clone();
    shape.extend((left.rank() > 1).then_some(m).into_iter().chain((right.rank() > 1).then_some(n)));
    let mut product = Array::try_zeros(shape).during("matmul")?;
    if product.is_empty() || k == 0 {
        return Ok(product);
    }
    let lefts = a.broadcast_to(batch_of(&[m, k])).during("matmul")?.tensors_along([-2, -1])?;
    let rights = b.broadcast_to(batch_of(&[k, n])).during("matmul")?.tensors_along([-2, -1])?;
    // A short batch leaves the threads to each product.
    let work =
        if lefts.len() >= 2 * thread_count() { product.len().saturating_mul(k) / 8 } else { 0 };
    let out = product.as_slice_mut().expect("a new array is row-major");
    split_mut(out, m * n, work, |numbers, out| {
        let pairs = lefts.clone().skip(numbers.start).zip(rights.clone().skip(numbers.start));
        for (out, (a, b)) in out.chunks_exact_mut(m * n).zip(pairs) {
            backend::add_product(out, &a, &b);
        }
    });
    Ok(product)
}
