//! Sharing one product of two matrices among threads, and cutting a long inner axis.
//!
//! Nothing here sees the operands. A kernel multiplies the [`Block`] of them that it is asked for.

use std::ops::Range;

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, ArrayViewMut, Layout, Number, Order, Result, Zip, scratch};

use super::pairwise::{by_halves, longest};
use super::shares::{run, share, threads};

/// An inner axis this many times longer than the result's sides is divided, in place of those. Each thread
/// then has a whole result to add to the others, so with many it must be longer still.
const DEEP: usize = 8;
/// Reading an element of an operand costs about as much as this many multiplications.
const READ: usize = 24;

/// Some rows of the left operand, columns of the right one, and steps along the axis between.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) rows: Range<usize>,
    pub(crate) steps: Range<usize>,
    pub(crate) cols: Range<usize>,
}

/// Writes the product of a block over a matrix, or adds it if the flag is set, on the calling thread.
pub(crate) type Kernel<'a, T> = &'a (dyn Fn(&mut ArrayRef<T>, bool, &Block) + Sync);

/// Sets the matrix `out` to a product with `depth` steps, or adds that to it. Along the axis that `out` lies by, a
/// thread takes a multiple of `width`.
pub(crate) fn multiply<T: Number>(
    out: &mut ArrayRef<T>,
    accumulates: bool,
    depth: usize,
    width: usize,
    kernel: Kernel<'_, T>,
) {
    /// Along the other axis, a multiple of this many fills the tiles.
    const HEIGHT: usize = 4;
    let lengths @ [m, k, n] = [out.shape()[0], depth, out.shape()[1]];
    let whole = Block { rows: 0..m, steps: 0..k, cols: 0..n };
    if k / DEEP / threads(lengths).div_ceil(4) >= m.max(n)
        && share(k, lengths) < k
        && let Ok(parts) = by_steps(&whole, order_of(out), kernel)
    {
        for (number, (_, part)) in parts.iter().enumerate() {
            store(out, accumulates || number > 0, part);
        }
        return;
    }
    let units = match order_of(out) {
        _ if m == 1 || n == 1 => [width; 2],
        Order::C => [HEIGHT, width],
        _ => [width, HEIGHT],
    };
    let [rows, cols] = grid(lengths, units);
    if [rows, cols] == [m, n] {
        return serial(out, accumulates, &whole, kernel);
    }
    let mut bands = Vec::from_iter(or_panic(out.chunks_mut(rows, 0)));
    let mut parts = Vec::new();
    for (band, row) in bands.iter_mut().zip((0..).step_by(rows)) {
        for (part, col) in or_panic(band.chunks_mut(cols, 1)).zip((0..).step_by(cols)) {
            let rows = row..row + part.shape()[0];
            let cols = col..col + part.shape()[1];
            parts.push((Block { rows, steps: 0..k, cols }, part));
        }
    }
    run(&mut parts, lengths, |(block, part)| serial(part, accumulates, block, kernel));
}

/// Returns the rows and the columns of the result that each thread takes, as multiples of `units`. The fewer a part has of
/// either, the less use it makes of each element that it reads.
fn grid(lengths: [usize; 3], units: [usize; 2]) -> [usize; 2] {
    let [m, _, n] = lengths;
    let threads = threads(lengths);
    if threads == 1 {
        return [m, n];
    }
    let part = |down: usize| {
        let rows = m.div_ceil(down).next_multiple_of(units[0]);
        let cols = n.div_ceil(threads / down).next_multiple_of(units[1]);
        [rows.min(m), cols.min(n)]
    };
    let cost = |[rows, cols]: &[usize; 2]| (rows + READ).saturating_mul(cols + READ);
    (1..=threads).map(part).min_by_key(cost).expect("there is a thread")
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
