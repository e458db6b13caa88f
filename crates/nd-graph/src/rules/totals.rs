//! The gradient of each value of a tape, as its shares come in.

use nd_index::{DType, Result, Scatter, Selector};
use nd_tensor::Tensor;
use nd_tensor::op::{Elementwise, Indexer, Op};
use nd_tensor::trace::Entry;

use super::deferred::{Products, Slabs};
use crate::gradient::backward::zeros;

/// Returns the dtype that the gradient of a `dtype` is worked out in.
pub(super) fn working(dtype: DType) -> DType {
    if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype }
}

/// Sums `g` over the axes along which a tensor of `shape` was broadcast to it.
pub(super) fn sum_to(g: Tensor, shape: &[usize]) -> Result<Tensor> {
    if g.shape() == shape {
        return Ok(g);
    }
    let own_length =
        |axis: usize| (axis + shape.len()).checked_sub(g.rank()).map_or(1, |own| shape[own]);
    let axes = Vec::from_iter((0..g.rank()).filter(|&axis| g.shape()[axis] != own_length(axis)));
    if axes.is_empty() { g.reshape(shape) } else { g.sum_axis(axes)?.reshape(shape) }
}

/// Given both by value, the sum can take the memory of either.
pub(super) fn added(sum: Option<Tensor>, share: Tensor) -> Result<Tensor> {
    match sum {
        Some(sum) => Op::Elementwise(Elementwise::Add).one("grad", [sum, share]),
        None => Ok(share),
    }
}

/// Returns `sum` with `share` added to a slice of it, at the cost of that slice alone.
pub(super) fn added_in_place(
    sum: Tensor,
    selectors: &[Selector],
    share: &Tensor,
) -> Result<Tensor> {
    let part = sum.slice(selectors)?.try_add(share)?;
    sum.put(selectors, part)
}

/// The shares of one gradient.
#[derive(Default)]
struct Total {
    sum: Option<Tensor>,
    slabs: Option<Slabs>,
    products: Option<Products>,
}

pub(crate) struct Totals(Vec<Total>);

impl Totals {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).map(|_| Total::default()).collect())
    }

    /// Returns the gradient of a value, unless it has had no share.
    pub(crate) fn take(&mut self, id: usize) -> Result<Option<Tensor>> {
        let Total { mut sum, slabs, products } = std::mem::take(&mut self.0[id]);
        if let Some(slabs) = slabs {
            sum = Some(slabs.added_to(sum)?);
        }
        if let Some(products) = products {
            sum = Some(products.added_to(sum)?);
        }
        Ok(sum)
    }

    /// Returns the sum of the shares that have not been put off, to be written over.
    fn take_sum(&mut self, id: usize, value: &Entry, dtype: DType) -> Result<Tensor> {
        self.0[id].sum.take().map_or_else(|| zeros(&value.signature.shape, dtype), Ok)
    }

    /// Adds a share of any shape that `value` broadcasts to. A constant takes none.
    pub(crate) fn add(&mut self, value: &Entry, share: Option<Tensor>) -> Result<()> {
        let (Some(id), Some(share)) = (value.id, share) else { return Ok(()) };
        let dtype = working(value.signature.dtype);
        let share = if share.dtype() == dtype { share } else { share.to_dtype(dtype)? };
        let share = sum_to(share, &value.signature.shape)?;
        self.0[id].sum = Some(added(self.0[id].sum.take(), share)?);
        Ok(())
    }

    pub(super) fn add_each(&mut self, values: &[Entry], shares: Vec<Option<Tensor>>) -> Result<()> {
        values.iter().zip(shares).try_for_each(|(value, share)| self.add(value, share))
    }

    /// Adds `share` to the elements of the gradient at these row-major positions.
    pub(super) fn add_at_places(
        &mut self,
        value: &Entry,
        places: Tensor,
        share: &Tensor,
    ) -> Result<()> {
        let Some(id) = value.id else { return Ok(()) };
        let shape = &value.signature.shape;
        let flat = self.take_sum(id, value, share.dtype())?.ravel()?;
        self.0[id].sum = Some(flat.scatter(Scatter::Add, places, share, 0)?.reshape(shape)?);
        Ok(())
    }

    /// Adds `share` to a slice of the gradient.
    pub(super) fn add_to_slice(
        &mut self,
        value: &Entry,
        selectors: &[Selector],
        share: &Tensor,
    ) -> Result<()> {
        let Some(id) = value.id else { return Ok(()) };
        if Slabs::keep(&mut self.0[id].slabs, &value.signature.shape, selectors, share)? {
            return Ok(());
        }
        self.0[id].sum = Some(match self.0[id].sum.take() {
            Some(total) => added_in_place(total, selectors, share)?,
            None => zeros(&value.signature.shape, share.dtype())?.put(selectors, share)?,
        });
        Ok(())
    }

    /// Adds `left.t() @ right`, of two matrices.
    pub(super) fn add_product(
        &mut self,
        value: &Entry,
        left: &Tensor,
        right: &Tensor,
    ) -> Result<()> {
        let Some(id) = value.id else { return Ok(()) };
        let total = &mut self.0[id];
        total.products.get_or_insert_with(Products::new).push(left, right);
        if let Some(products) = total.products.take_if(|products| products.is_due()) {
            total.sum = Some(products.added_to(total.sum.take())?);
        }
        Ok(())
    }

    /// Adds `share` to the elements of the gradient that `index` names.
    pub(super) fn add_at(
        &mut self,
        value: &Entry,
        indexer: &Indexer,
        index: &Tensor,
        share: &Tensor,
    ) -> Result<()> {
        let Some(id) = value.id else { return Ok(()) };
        let total = self.take_sum(id, value, share.dtype())?;
        let scatter = Op::Scatter(indexer.clone(), Scatter::Add);
        self.0[id].sum = Some(scatter.one("grad", [total, share.clone(), index.clone()])?);
        Ok(())
    }
}
