//! The groups of elements that a reduction makes one value of: along some axes, or by segment.

use nd_index::resolve::{AxisSet, inverse_order};
use nd_index::{Dims, Result};
use nd_tensor::{Tensor, where_};

use super::step::margins;

pub(super) enum Groups<'a> {
    /// The axes are kept, so that a group's value broadcasts to its members.
    Axes(AxisSet),
    Segments {
        ids: &'a Tensor,
        count: usize,
        axis: usize,
    },
}

impl Groups<'_> {
    /// Gives each member the value of its group, in a shape that broadcasts to theirs.
    pub(super) fn spread(&self, values: &Tensor, shape: &[usize]) -> Result<Tensor> {
        match *self {
            Self::Axes(axes) => values.reshape(axes.reduce(shape)),
            Self::Segments { ids, axis, .. } => values.take(ids, axis),
        }
    }

    /// Gives each member the sum of its group.
    pub(super) fn total(&self, x: &Tensor) -> Result<Tensor> {
        match *self {
            Self::Axes(axes) => x.sum_axis(axes),
            Self::Segments { ids, count, axis } => x.segment_sum(ids, count, axis)?.take(ids, axis),
        }
    }

    /// Gives each member the product of the others in its group.
    pub(super) fn others(&self, x: &Tensor) -> Result<Tensor> {
        let axes = match *self {
            Self::Axes(axes) => axes,
            Self::Segments { ids, axis, .. } => return product_of_others(x, ids, axis),
        };
        let (lanes, order) = lanes(x, axes)?;
        let before = products_before(&lanes, 1)?;
        let after = products_before(&lanes.flip(1)?, 1)?.flip(1)?;
        let moved: Dims = order.iter().map(|&axis| x.shape()[axis]).collect();
        before.try_mul(after)?.reshape(moved)?.permute(&inverse_order(&order)[..])
    }
}

/// Returns a matrix with a row for each group, and the order that the axes were put in for that.
pub(super) fn lanes(x: &Tensor, axes: AxisSet) -> Result<(Tensor, Dims)> {
    let mut order: Dims = (0..x.rank()).collect();
    order.sort_by_key(|&axis| axes.contains(axis));
    let shape = [axes.complement().count(x.shape()), axes.count(x.shape())];
    Ok((x.permute(&order[..])?.reshape(shape)?, order))
}

/// Returns `x` moved `by` positions up `axis`, with `fill` in those that it leaves.
pub(super) fn shifted(x: &Tensor, by: usize, fill: i64, axis: usize) -> Result<Tensor> {
    x.pad_with(margins(x.rank(), axis, by, 0), fill)?.slice_axis(..x.shape()[axis], axis)
}

/// Returns the product of the elements before each. Nothing is divided, so zeros do no harm.
pub(super) fn products_before(x: &Tensor, axis: usize) -> Result<Tensor> {
    shifted(x, 1, 1, axis)?.cumprod(axis)
}

/// Gives each position of `axis` the product of the others that have its id.
pub(super) fn product_of_others(x: &Tensor, ids: &Tensor, axis: usize) -> Result<Tensor> {
    let order = ids.argsort(0)?;
    let x = x.take(&order, axis)?.move_axis(axis, -1)?;
    let ids = ids.take(&order, 0)?;
    let before = products_before_in_run(&x, &ids)?;
    let after = products_before_in_run(&x.flip(-1)?, &ids.flip(0)?)?.flip(-1)?;
    before.try_mul(after)?.move_axis(-1, axis)?.take(order.argsort(0)?, axis)
}

/// Like [`products_before`] on the last axis, within each run of one id. Each round doubles the reach.
fn products_before_in_run(x: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let from_run = |x: &Tensor, by: usize| {
        where_(shifted(ids, by, -1, 0)?.equal(ids)?, shifted(x, by, 1, x.rank() - 1)?, 1)
    };
    let mut products = from_run(x, 1)?;
    for reach in doublings(ids.len()) {
        products = products.try_mul(from_run(&products, reach)?)?;
    }
    Ok(products)
}

/// Lists the powers of two below `len`.
pub(super) fn doublings(len: usize) -> impl Iterator<Item = usize> {
    (0..usize::BITS).map(|power| 1 << power).take_while(move |&reach| reach < len)
}
