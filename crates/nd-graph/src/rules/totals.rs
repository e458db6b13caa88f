//! The gradient of each value of a tape, as its shares come in.

use nd_index::{DType, Result, Scatter, Selector};
use nd_tensor::Tensor;
use nd_tensor::op::{Elementwise, Indexer, Op};
use nd_tensor::trace::Entry;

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

pub(crate) struct Totals(Vec<Option<Tensor>>);

impl Totals {
    pub(crate) fn new(count: usize) -> Self {
        Self(vec![None; count])
    }

    /// Returns the gradient of a value, unless it has had no share.
    pub(crate) fn take(&mut self, id: usize) -> Option<Tensor> {
        self.0[id].take()
    }

    /// Adds a share of any shape that `value` broadcasts to. A constant takes none.
    pub(crate) fn add(&mut self, value: &Entry, share: Option<Tensor>) -> Result<()> {
        let (Some(id), Some(share)) = (value.id, share) else { return Ok(()) };
        let dtype = working(value.signature.dtype);
        let share = if share.dtype() == dtype { share } else { share.to_dtype(dtype)? };
        let share = sum_to(share, &value.signature.shape)?;
        self.0[id] = Some(match self.take(id) {
            // Given both by value, the sum can take the memory of either.
            Some(total) => Op::Elementwise(Elementwise::Add).one("grad", [total, share])?,
            None => share,
        });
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
        let flat = self.take(id).map_or_else(|| zeros(shape, share.dtype()), Ok)?.ravel()?;
        self.0[id] = Some(flat.scatter(Scatter::Add, places, share, 0)?.reshape(shape)?);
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
        self.0[id] = Some(match self.take(id) {
            Some(total) => {
                let part = total.slice(selectors)?.try_add(share)?;
                total.put(selectors, part)?
            }
            None => zeros(&value.signature.shape, share.dtype())?.put(selectors, share)?,
        });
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
        let total =
            self.take(id).map_or_else(|| zeros(&value.signature.shape, share.dtype()), Ok)?;
        let scatter = Op::Scatter(indexer.clone(), Scatter::Add);
        self.0[id] = Some(scatter.one("grad", [total, share.clone(), index.clone()])?);
        Ok(())
    }
}
