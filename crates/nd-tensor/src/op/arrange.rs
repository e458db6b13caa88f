//! The copies that put elements in other places. They are compiled for each width of element.

use nd_index::kernel::{joined_shape, padded_shape};
use nd_index::{Array, DType, Dims, Element, Order, Pad, Result, concat};

use super::cast;
use super::rule::{Outcome, RULE, Signature};
use crate::Tensor;
use crate::dtypes::{carrier, match_among};

/// A copy with another arrangement. Each is as the typed method of its name.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrange {
    /// The operand, lying in this order.
    Copy(Order),
    /// The operands, end to end along this axis.
    Concat(usize),
    /// The first operand with these margins. A constant is the second, of rank 0.
    Pad(Vec<(usize, usize)>, Pad<()>),
    /// The operand, with zeros below this diagonal.
    Triu(isize),
    /// The operand, with zeros above this diagonal.
    Tril(isize),
    /// A vector, on this diagonal of a matrix of zeros.
    Diag(isize),
    /// The first operand, with each position of this axis repeated as often as the second says.
    RepeatEach(usize),
    /// The operands are the values for on and off, of rank 0, and the classes.
    #[allow(missing_docs)]
    OneHot { depth: usize, axis: usize },
}

impl Arrange {
    pub(super) fn outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        let Signature { dtype, shape } = &operands[0];
        let shape = match *self {
            Self::Copy(_) => shape.clone(),
            Self::Concat(axis) => joined_shape(
                RULE,
                &Vec::from_iter(operands.iter().map(|each| &each.shape[..])),
                axis,
            )?,
            Self::Pad(ref margins, mode) => {
                operands[1..]
                    .iter()
                    .try_for_each(|value| value.lengths::<0>("one value").map(drop))?;
                padded_shape(RULE, shape, margins, mode)?
            }
            Self::Triu(_) | Self::Tril(_) => operands[0].matrices().map(|_| shape.clone())?,
            Self::Diag(k) => {
                let [len] = operands[0].lengths("a vector or a matrix")?;
                Dims::filled(len.saturating_add(k.unsigned_abs()), 2)
            }
            Self::RepeatEach(axis) => {
                let [count] = operands[1].lengths("a vector of counts")?;
                operands[0].require_fit(
                    &operands[1],
                    count == shape[axis],
                    format_args!("a count for each position of axis {axis}"),
                )?;
                return Ok(Outcome::shapeless(*dtype));
            }
            Self::OneHot { depth, axis } => {
                operands[..2]
                    .iter()
                    .try_for_each(|value| value.lengths::<0>("one value").map(drop))?;
                let (before, after) = operands[2].shape.split_at(axis);
                return Ok(Outcome::joined(*dtype, &[before, &[depth], after]));
            }
        };
        Ok(Outcome::new(*dtype, &shape))
    }

    pub(super) fn run(&self, operands: &[Tensor]) -> Result<Tensor> {
        let dtype = operands[0].dtype();
        let positions = matches!(self, Self::RepeatEach(_) | Self::OneHot { .. })
            .then(|| cast(&operands[operands.len() - 1], DType::I64))
            .transpose()?;
        let result = match_among!(carrier, carrier(dtype), T => self.typed::<T>(operands, positions.as_ref()).map(Tensor::from));
        Ok(result?.reinterpreted(dtype))
    }

    #[inline(never)]
    fn typed<T: Element>(
        &self,
        operands: &[Tensor],
        positions: Option<&Tensor>,
    ) -> Result<Array<T>> {
        let array = operands[0].bits::<T>();
        let value = |number: usize| operands[number].bits::<T>().item();
        let positions = || positions.expect("the operation has positions").typed::<i64>();
        match *self {
            Self::Copy(order) => array.copy_in(RULE, order),
            Self::Concat(axis) => concat(operands.iter().map(Tensor::bits::<T>), axis),
            Self::Pad(ref margins, Pad::Constant(())) => {
                array.pad(margins, Pad::Constant(value(1)?))
            }
            Self::Pad(ref margins, mode) => array.pad(margins, mode.map(|()| T::ZERO)),
            Self::Triu(k) => array.triu(k),
            Self::Tril(k) => array.tril(k),
            Self::Diag(k) => array.diag(k),
            Self::RepeatEach(axis) => array.repeat_each(&*positions(), axis),
            Self::OneHot { depth, axis } => {
                Array::one_hot_values(&*positions(), depth, value(0)?, value(1)?, axis)
            }
        }
    }
}
