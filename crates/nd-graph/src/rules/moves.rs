//! Views, gathers and copies. Each element's gradient goes back to where the element came from.

use nd_index::resolve::inverse_order;
use nd_index::{DType, Order, Pad, Result, Selector};
use nd_tensor::op::{Arrange, Indexer, Op, View};
use nd_tensor::{Tensor, where_};

use super::step::{Backward, Shares, only, positions};

/// Adds each element of `g` to the position of `shape` that `sources` gives for it, counted from 1. Those
/// with a source of 0 came from elsewhere.
pub(super) fn send_back(g: &Tensor, sources: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let len: usize = shape.iter().product();
    g.ravel()?.segment_sum(sources.ravel()?, len + 1, 0)?.slice_axis(1.., 0)?.reshape(shape)
}

/// Returns the row-major position in `shape` of each element that `indexer` names. Nothing of that
/// shape's size is made.
pub(super) fn places(indexer: &Indexer, shape: &[usize], index: Option<&Tensor>) -> Result<Tensor> {
    let gather = |from: Tensor| {
        let operands =
            Vec::from_iter([from.broadcast_to(shape)?].into_iter().chain(index.cloned()));
        Op::Gather(indexer.clone()).one("grad", operands)
    };
    (0..shape.len()).try_fold(gather(Tensor::scalar(0, DType::I64)?)?, |outer, axis| {
        let along = positions(&shape[axis..=axis], 0)?
            .expand_dims(Vec::from_iter(1..shape.len() - axis))?;
        outer.try_mul(shape[axis])?.try_add(gather(along)?)
    })
}

/// The rule of any `op` that only moves its first operand's elements. It is applied to their positions.
pub(super) fn by_sources(op: &Op, step: &Backward<'_>) -> Result<Tensor> {
    let mut operands = vec![positions(step.shape(0), 1)?];
    operands.extend((1..step.arity()).map(|number| step.x(number).clone()));
    send_back(step.g(), &op.one("grad", operands)?, step.shape(0))
}

pub(super) fn of_view(view: &View, step: &Backward<'_>) -> Result<Tensor> {
    let g = step.g();
    match view {
        View::Permute(axes) => g.permute(&inverse_order(axes)[..]),
        View::Reshape(_) => g.reshape(step.shape(0)),
        View::Broadcast(_) => Ok(g.clone()),
        View::Flip(axes) => g.flip(&axes[..]),
        View::Slice(_) => unreachable!("it adds to its operand's gradient itself"),
        View::Diagonal(_) | View::Windows { .. } => by_sources(&Op::View(view.clone()), step),
        View::Real | View::Imag => unreachable!("the operand is complex"),
    }
}

/// Returns a view of `whole`, or its copy if it is small. A share may wait long, and would keep all of that alive.
fn parted(view: Tensor, whole: &Tensor) -> Result<Tensor> {
    if view.len() < whole.len() / 4 { view.to_order(Order::C) } else { Ok(view) }
}

pub(super) fn of_arrangement(arrange: &Arrange, step: &Backward<'_>) -> Result<Shares> {
    let g = step.g();
    match *arrange {
        Arrange::Copy(_) => only(g.clone()),
        Arrange::Concat(axis) => {
            let mut end = 0;
            let part = |number: usize| {
                let start = end;
                end += step.shape(number)[axis];
                step.wants(number).then(|| parted(g.slice_axis(start..end, axis)?, g)).transpose()
            };
            (0..step.arity()).map(part).collect()
        }
        Arrange::Pad(ref margins, Pad::Constant(())) => {
            let inside = |(&(before, _), len): (&(usize, usize), &usize)| {
                Selector::from(before..before + len)
            };
            let inside = Vec::from_iter(margins.iter().zip(step.shape(0)).map(inside));
            step.each(|number| {
                if number == 0 { parted(g.slice(&inside)?, g) } else { g.clone().put(&inside, 0) }
            })
        }
        Arrange::Pad(..) | Arrange::RepeatEach(_) => {
            only(by_sources(&Op::Arrange(arrange.clone()), step)?)
        }
        Arrange::Triu(k) => only(g.triu(k)?),
        Arrange::Tril(k) => only(g.tril(k)?),
        Arrange::Diag(k) => only(g.diagonal(k)?),
        Arrange::OneHot { depth, axis } => step.each(|number| {
            where_(Tensor::one_hot_values(step.x(2), depth, number == 0, number == 1, axis)?, g, 0)
        }),
    }
}
