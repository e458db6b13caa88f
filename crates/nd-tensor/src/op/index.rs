//! Gathers and scatters.

use nd_index::resolve::{Pick, broadcast_shapes, resolve_index, resolve_selectors};
use nd_index::{
    Array, ArrayRef, DType, Dims, Element, Layout, Order, Result, Scatter, Selector, match_dtype,
};

use super::rule::{Outcome, RULE, Signature};
use super::{carried, with_positions};
use crate::Tensor;
use crate::dtypes::{carrier, match_among};

/// How some elements are named. All but the first have an index as their last operand.
#[derive(Clone, Debug, PartialEq)]
pub enum Indexer {
    /// By selectors, which may be lists, as for `select` and `put`. A scatter only assigns.
    Select(Vec<Selector>),
    /// By positions on this axis, as for `take` and `scatter`.
    Take(usize),
    /// By coordinates, as for `gather_nd` and `scatter_nd`.
    Points,
    /// By positions in each lane of this axis, as for `take_along_axis`. A scatter only assigns.
    Along(usize),
    /// By a mask, as for `mask_select`. A scatter only assigns.
    Mask,
}

impl Indexer {
    /// Returns the shape of what is named in the first of `operands`, unless that depends on the values.
    fn shape(&self, operands: &[Signature]) -> Result<Option<Dims>> {
        let array = &operands[0];
        let index = &operands[operands.len() - 1];
        let shape = &array.shape;
        Ok(Some(match *self {
            Self::Select(ref selectors) => selected_shape(shape, selectors)?,
            Self::Take(axis) => Dims::joined(&[&shape[..axis], &index.shape, &shape[axis + 1..]]),
            Self::Points => match index.shape.split_last() {
                Some((&depth, points)) if depth <= shape.len() => {
                    Dims::joined(&[points, &shape[depth..]])
                }
                _ => {
                    return Err(
                        array.misfit(index, "points with at most one position for each axis")
                    );
                }
            },
            Self::Along(axis) => {
                let lanes = broadcast_shapes(&array.resized(axis, 1), &index.shape).ok();
                let lanes = lanes.filter(|_| index.shape.len() == shape.len());
                lanes.ok_or_else(|| {
                    array.misfit(index, format_args!("positions that match apart from axis {axis}"))
                })?
            }
            Self::Mask => {
                array.require_fit(
                    index,
                    shape.starts_with(&index.shape),
                    "a mask of the leading axes",
                )?;
                return Ok(None);
            }
        }))
    }

    pub(super) fn gather_outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        Ok(Outcome { dtype: operands[0].dtype, shape: self.shape(operands)? })
    }

    pub(super) fn scatter_outcome(&self, how: Scatter, operands: &[Signature]) -> Result<Outcome> {
        operands[0].require(|dtype| match how {
            Scatter::Min | Scatter::Max => !dtype.is_complex(),
            Scatter::Div => dtype != DType::Bool,
            _ => true,
        })?;
        if let Some(target) = self.shape(operands)? {
            // As in NumPy, the values may have more leading axes of length 1.
            let values = &operands[1].shape;
            let extra = values[..values.len().saturating_sub(target.len())]
                .iter()
                .take_while(|&&len| len == 1)
                .count();
            Layout::contiguous(&target, Order::C)?;
            Layout::contiguous(&values[extra..], Order::C)?.check_broadcast(RULE, &target)?;
        }
        Ok(Outcome::new(operands[0].dtype, &operands[0].shape))
    }

    pub(super) fn gather(&self, tensor: &Tensor, index: &Tensor) -> Result<Tensor> {
        let result = match_among!(carrier, carrier(tensor.dtype()), T => self.read::<T>(&tensor.bits(), index).map(Tensor::from));
        Ok(result?.reinterpreted(tensor.dtype()))
    }

    #[inline(never)]
    fn read<T: Element>(&self, array: &ArrayRef<T>, index: &Tensor) -> Result<Array<T>> {
        match *self {
            Self::Select(ref selectors) => array.select(selectors),
            Self::Take(axis) => with_positions!(index, positions => array.take(positions, axis)),
            Self::Points => with_positions!(index, points => array.gather_nd(points)),
            Self::Along(axis) => {
                with_positions!(index, positions => array.take_along_axis(positions, axis))
            }
            Self::Mask => array.mask_select(&index.typed()),
        }
    }

    pub(super) fn scatter(&self, how: Scatter, mut operands: Vec<Tensor>) -> Result<Tensor> {
        let target = operands.remove(0);
        let dtype = target.dtype();
        let index = &operands[operands.len() - 1];
        if matches!(self, Self::Take(_) | Self::Points) {
            return match_dtype!(dtype, T => self.combine::<T>(how, target, &operands[0], index));
        }
        let values = carried(operands[0].clone());
        let result = match_among!(carrier, values.dtype(), T => self.assign::<T>(carried(target), &values, index));
        Ok(result?.reinterpreted(dtype))
    }

    #[inline(never)]
    fn combine<T: Element>(
        &self,
        how: Scatter,
        mut target: Tensor,
        values: &Tensor,
        index: &Tensor,
    ) -> Result<Tensor> {
        let mut array = target.typed_mut::<T>()?;
        let values = &*values.typed::<T>();
        match *self {
            Self::Take(axis) => {
                with_positions!(index, positions => array.scatter(how, positions, values, axis))
            }
            _ => with_positions!(index, points => array.scatter_nd(how, points, values)),
        }?;
        Ok(target)
    }

    #[inline(never)]
    fn assign<T: Element>(
        &self,
        mut target: Tensor,
        values: &Tensor,
        index: &Tensor,
    ) -> Result<Tensor> {
        let mut array = target.typed_mut::<T>()?;
        let values = &*values.typed::<T>();
        match *self {
            Self::Select(ref selectors) => array.put(selectors, values),
            Self::Along(axis) => {
                with_positions!(index, positions => array.put_along_axis(positions, values, axis))
            }
            _ => array.mask_assign(&index.typed(), values),
        }?;
        Ok(target)
    }
}

fn selected_shape(shape: &[usize], selectors: &[Selector]) -> Result<Dims> {
    let mut lengths = Dims::new();
    resolve_selectors(RULE, shape, selectors, |pick| {
        match pick {
            Pick::At(..) => {}
            Pick::Span(_, span) => lengths.push(span.len),
            Pick::NewAxis => lengths.push(1),
            Pick::List(axis, list) => {
                list.iter()
                    .try_for_each(|&at| resolve_index(RULE, at, axis, shape[axis]).map(drop))?;
                lengths.push(list.len());
            }
        }
        Ok(())
    })?;
    Ok(lengths)
}
