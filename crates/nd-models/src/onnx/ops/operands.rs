//! The tensors that a kernel is given.

use std::ops::Index;

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Dims, Result};
use nd_tensor::Tensor;

use super::{Value, lengths, misfit};
use crate::graph::operands::{listed, number};
use crate::options::Limits;

/// Indexing is for those that the node must have.
pub(super) struct Operands {
    tensors: Vec<Option<Tensor>>,
    pub(super) limits: Limits,
}

impl Index<usize> for Operands {
    type Output = Tensor;

    fn index(&self, position: usize) -> &Tensor {
        self.get(position).expect("the operands that are needed were checked")
    }
}

/// Refuses a tensor that is over the limit. An empty axis counts as 1, since there are loops along the others.
pub(super) fn check_size(shape: &[usize], dtype: DType, limits: Limits) -> Result<()> {
    let grow = |size: u64, &len: &usize| size.saturating_mul(len.max(1) as u64);
    if shape.iter().fold(dtype.size() as u64, grow) > limits.size {
        return Err(misfit(format_args!(
            "shape {shape:?} of {dtype} is over the limit of {} bytes",
            limits.size
        )));
    }
    Ok(())
}

impl Operands {
    /// The first `needed` must be there.
    pub(super) fn new(values: Vec<Value>, needed: usize, limits: Limits) -> Result<Self> {
        let tensor = |(position, value)| match value {
            Value::Absent if position >= needed => Ok(None),
            value => Value::into_tensor(value).map(Some),
        };
        let tensors = values.into_iter().enumerate().map(tensor).collect::<Result<_>>()?;
        Ok(Self { tensors, limits })
    }

    pub(super) fn get(&self, position: usize) -> Option<&Tensor> {
        self.tensors.get(position)?.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors.iter().flatten()
    }

    pub(super) fn list(&self, position: usize) -> Result<Vec<i64>> {
        listed(&self[position].detach())
    }

    pub(super) fn lengths(&self, position: usize) -> Result<Vec<usize>> {
        lengths(&self.list(position)?)
    }

    pub(super) fn optional_list(&self, position: usize) -> Result<Option<Vec<i64>>> {
        self.get(position).map(|_| self.list(position)).transpose()
    }

    pub(super) fn optional_integer(&self, position: usize) -> Result<Option<i64>> {
        self.get(position).map(Tensor::item).transpose()
    }

    pub(super) fn optional_number(&self, position: usize) -> Result<Option<f64>> {
        self.get(position).map(number).transpose()
    }

    /// Refuses a result of this shape, and of the first operand's dtype, if it is over the limit.
    pub(super) fn check(&self, shape: &[usize]) -> Result<()> {
        check_size(shape, self[0].dtype(), self.limits)
    }

    /// As [`check`](Self::check), for all the operands broadcast together.
    pub(super) fn check_broadcast(&self) -> Result<()> {
        let meet = |shape: Dims, x: &Tensor| broadcast_shapes(&shape, x.shape());
        let shape = self.iter().try_fold(Dims::from(&[][..]), meet)?;
        if self.iter().any(|x| x.shape() == &shape[..]) { Ok(()) } else { self.check(&shape) }
    }
}
