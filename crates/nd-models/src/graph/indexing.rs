//! Slices, splits and other operations on positions that several formats define alike.

use nd_index::{DType, NewAxis, Result, Selector};
use nd_tensor::{Tensor, where_};

use super::operands::{length, lengths, listed, misfit, resolve_axis};

/// A size of -1 reaches the end.
pub(crate) fn slice(x: &Tensor, [starts, sizes]: [&[i64]; 2]) -> Result<Tensor> {
    let outside =
        || misfit(format_args!("sizes {sizes:?} from {starts:?} do not fit {:?}", x.shape()));
    if starts.len() != x.rank() {
        return Err(outside());
    }
    let mut selectors = Vec::new();
    for ((&start, &size), &len) in starts.iter().zip(sizes).zip(x.shape()) {
        let start = length(start)?;
        let end = if size == -1 { len } else { start.saturating_add(length(size)?) };
        if start > end || end > len {
            return Err(outside());
        }
        selectors.push(Selector::from(start..end));
    }
    x.slice(&selectors)
}

/// What a strided slice's bounds stand for. Each mask has a bit for each selector.
pub(crate) struct Masks {
    pub(crate) open_starts: i64,
    pub(crate) open_ends: i64,
    pub(crate) ellipses: i64,
    pub(crate) new_axes: i64,
    pub(crate) points: i64,
}

impl Masks {
    /// The three lists have one length.
    pub(crate) fn slice(&self, x: &Tensor, [starts, ends, steps]: [&[i64]; 3]) -> Result<Tensor> {
        let selector = |k: usize| {
            let is_in = |mask: i64| k < 64 && mask >> k & 1 == 1;
            match (is_in(self.open_starts), is_in(self.open_ends)) {
                _ if is_in(self.ellipses) => Selector::ELLIPSIS,
                _ if is_in(self.new_axes) => NewAxis.into(),
                _ if is_in(self.points) => starts[k].into(),
                (true, true) => Selector::stepped(.., steps[k]),
                (true, false) => Selector::stepped(..ends[k], steps[k]),
                (false, true) => Selector::stepped(starts[k].., steps[k]),
                (false, false) => Selector::stepped(starts[k]..ends[k], steps[k]),
            }
        };
        x.slice(&Vec::from_iter((0..starts.len()).map(selector)))
    }
}

/// Returns an operand that has a row for each of `rank` axes, with the margins before and after it.
pub(crate) fn margins(operand: &Tensor, rank: usize) -> Result<Vec<(usize, usize)>> {
    if operand.shape() != [rank, 2] {
        let shape = operand.shape();
        return Err(misfit(format_args!("margins of shape {shape:?} do not fit {rank} axes")));
    }
    Ok(lengths(&listed(operand)?)?.chunks(2).map(|pair| (pair[0], pair[1])).collect())
}

pub(crate) fn unstack_exactly(x: &Tensor, count: usize, axis: i64) -> Result<Vec<Tensor>> {
    if x.shape()[resolve_axis(axis, x)?] != count {
        let shape = x.shape();
        return Err(misfit(format_args!("axis {axis} of {shape:?} does not have length {count}")));
    }
    x.unstack(axis)
}

pub(crate) fn split_sizes(x: &Tensor, sizes: &[usize], axis: i64) -> Result<Vec<Tensor>> {
    let total = sizes.iter().copied().fold(0, usize::saturating_add);
    if total != x.shape()[resolve_axis(axis, x)?] {
        let shape = x.shape();
        return Err(misfit(format_args!(
            "sizes {sizes:?} do not make up axis {axis} of {shape:?}"
        )));
    }
    let mut end = 0;
    let next = |&size: &usize| {
        end += size;
        x.slice_axis(end - size..end, axis)
    };
    sizes.iter().map(next).collect()
}

/// A class that is out of range is off everywhere.
pub(crate) fn one_hot(
    classes: &Tensor,
    depth: usize,
    on: &Tensor,
    off: &Tensor,
    axis: i64,
) -> Result<Tensor> {
    let all = Tensor::arange(0, depth, 1, DType::I64)?;
    let is_on = classes.to_dtype(DType::I64)?.expand_dims(-1)?.equal(all)?;
    where_(is_on, on, off)?.move_axis(-1, axis)
}
