//! Sharing one product of two matrices among threads, and cutting a long inner axis.
//!
//! Nothing here sees the operands. A kernel multiplies the [`Block`] of them that it is asked for.

use std::ops::Range;

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, ArrayViewMut, Layout, Number, Order, Result, Zip, scratch};

use super::pairwise::{by_halves, longest};
use super::shares::{run, share};

/// An inner axis this many times longer than the result's sides is divided, in place of those.
const DEEP: usize = 8;

/// Some rows of the left operand, columns of the right one, and steps along the axis between.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) rows: Range<usize>,
    pub(crate) steps: Range<usize>,
    pub(crate) cols: Range<usize>,
}

/// Writes the product of a block over a matrix, or adds it if the flag is set, on the calling thread.
pub(crate) type Kernel<'a, T> = &'a (dyn Fn(&mut ArrayRef<T>, bool, &Block) + Sync);

/// Sets the matrix `out` to a product with `depth` steps, or adds that to it.
pub(crate) fn multiply<T: Number>(
    out: &mut ArrayRef<T>,
    accumulates: bool,
    depth: usize,
    kernel: Kernel<'_, T>,
) {
    let lengths @ [m, k, n] = [out.shape()[0], depth, out.shape()[1]];
    let whole = Block { rows: 0..m, steps: 0..k, cols: 0..n };
    if k / DEEP >= m.max(n)
        && share(k, lengths) < k
        && let Ok(parts) = by_steps(&whole, order_of(out), kernel)
    {
        for (number, (_, part)) in parts.iter().enumerate() {
            store(out, accumulates || number > 0, part);
        }
        return;
    }
    let axis = usize::from(n >= m);
    let len = out.shape()[axis];
    let each = share(len, lengths);
    if each >= len {
        return serial(out, accumulates, &whole, kernel);
    }
    let mut parts =
        Vec::from_iter((0..len).step_by(each).zip(or_panic(out.chunks_mut(each, axis))));
    run(&mut parts, lengths, |(first, part)| {
        let mut block = whole.clone();
        *[&mut block.rows, &mut block.cols][axis] = *first..*first + part.shape()[axis];
        serial(part, accumulates, &block, kernel);
    });
}

/// Returns the order that `out` lies in. Partial sums must lie alike, or the kernel would swap its operands for them.
fn order_of<T>(out: &ArrayRef<T>) -> Order {
    if out.strides()[1] == 1 { Order::C } else { Order::F }
}

/// Has each thread make a whole result from its part of the inner axis.
fn by_steps<T: Number>(
    whole: &Block,
    order: Order,
    kernel: Kernel<'_, T>,
) -> Result<Vec<(Block, Array<T>)>> {
    let lengths @ [m, k, n] = [whole.rows.len(), whole.steps.len(), whole.cols.len()];
    let each = share(k, lengths);
    let part = |first: usize| {
        let block = Block { steps: first..k.min(first + each), ..whole.clone() };
        Ok((
            block,
            Array::from_vec_with([m, n], scratch::filled("matmul", m * n, T::ZERO)?, order)?,
        ))
    };
    let mut parts = (0..k).step_by(each).map(part).collect::<Result<Vec<_>>>()?;
    run(&mut parts, lengths, |(block, part)| serial(part, false, block, kernel));
    Ok(parts)
}

/// Multiplies a block on this thread, as a pairwise sum if it is deep.
fn serial<T: Number>(
    out: &mut ArrayRef<T>,
    accumulates: bool,
    block: &Block,
    kernel: Kernel<'_, T>,
) {
    let order = order_of(out);
    let shape = [block.rows.len(), block.cols.len()];
    let halves =
        by_halves(out.len(), block.steps.len(), longest(shape[0], shape[1]), |part, steps| {
            let steps = block.steps.start + steps.start..block.steps.start + steps.end;
            let layout = or_panic(Layout::contiguous(shape, order));
            let mut part = or_panic(ArrayViewMut::from_layout(layout, 0, part));
            kernel(&mut part, false, &Block { steps, ..block.clone() });
        });
    match halves {
        Some(sums) => store(out, accumulates, &or_panic(Array::from_vec_with(shape, sums, order))),
        None => kernel(out, accumulates, block),
    }
}

fn store<T: Number>(out: &mut ArrayRef<T>, accumulates: bool, part: &ArrayRef<T>) {
    match accumulates {
        true => {
            or_panic(Zip::new((out, part))).up_to_avx2().for_each(|(out, x)| *out = out.plus(x))
        }
        false => or_panic(out.assign(part)),
    }
}
