//! The layers that only move or combine their inputs.

use std::ops::Range;

use nd_index::{DType, Error, Keep, Result};
use nd_tensor::{Tensor, concat, where_};

use crate::{Context, Layer};

/// The least length that is divided by.
const LEAST_LENGTH: f64 = 1e-8;

/// A layer with no parameters, as DL4J's graphs have them. Where inputs have masks, a step counts if it does in any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("ElementWiseVertex", "SubsetVertex", "LastTimeStep"))]
pub enum Vertex {
    /// The features of all inputs, end to end.
    #[doc(alias = "MergeVertex")]
    Concat,
    /// The sum of inputs of one shape.
    Add,
    /// The first of two inputs less the second.
    Subtract,
    /// The product of the inputs.
    Multiply,
    /// Their mean.
    Average,
    /// The greatest of them.
    Max,
    /// The distance between the examples of two inputs, as `[batch, 1]`.
    #[doc(alias = "L2Vertex")]
    Distance,
    /// The inputs as one batch, so that they can share the layers that follow.
    Stack,
    /// Part `index` of a batch that is so many equal parts.
    #[allow(missing_docs)]
    Unstack { index: usize, count: usize },
    /// These features.
    Subset(Range<usize>),
    /// The input times this.
    Scale(f64),
    /// The input plus this.
    Shift(f64),
    /// Each example over its length.
    L2Normalize,
    /// Each example as a vector.
    Flatten,
    /// Each example in this shape.
    Reshape(Vec<usize>),
    /// The last step of each sequence that counts, or 0 if none does. For both directions of a recurrent layer, use
    /// [`Bidirectional::last_step`](crate::Bidirectional::last_step).
    LastStep,
    /// Each sequence backwards, with its mask.
    #[doc(alias = "ReverseTimeSeriesVertex")]
    Reverse,
    /// The vectors of the first input, at each step of the second.
    #[doc(alias = "DuplicateToTimeSeriesVertex")]
    RepeatOverTime,
}

impl Layer for Vertex {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let inputs = cx.inputs().to_vec();
        self.check(&inputs)?;
        let fold = |pair: fn(&Tensor, &Tensor) -> Result<Tensor>| {
            inputs[1..].iter().try_fold(x.clone(), |sum, next| pair(&sum, next))
        };
        let batch = x.shape()[0];
        let flat = |x: &Tensor| x.reshape([batch, x.shape()[1..].iter().product()]);
        if matches!(
            self,
            Self::Distance
                | Self::L2Normalize
                | Self::Flatten
                | Self::Reshape(_)
                | Self::LastStep
                | Self::Reverse
        ) {
            cx.need_whole(x)?;
        }
        let y = match self {
            Self::Concat => concat(&inputs, 1)?,
            Self::Add => fold(|a, b| a.try_add(b))?,
            Self::Subtract => fold(|a, b| a.try_sub(b))?,
            Self::Multiply => fold(|a, b| a.try_mul(b))?,
            Self::Average => fold(|a, b| a.try_add(b))?.try_div(inputs.len())?,
            Self::Max => fold(|a, b| a.maximum(b))?,
            Self::Distance => {
                flat(&cx.masked(&x.try_sub(&inputs[1])?, 0.0)?)?.norm_l2_axis(Keep(1))?
            }
            Self::Stack => return stacked(&inputs, cx),
            &Self::Unstack { index, count } => {
                let part = |x: &Tensor| {
                    x.reshape([&[count, batch / count], &x.shape()[1..]].concat())?
                        .index_axis(index, 0)
                };
                cx.set_mask(cx.mask().map(part).transpose()?);
                part(x)?
            }
            Self::Subset(features) => x.slice_axis(features.clone(), 1)?,
            Self::Scale(factor) => x.try_mul(*factor)?,
            Self::Shift(term) => x.try_add(*term)?,
            Self::L2Normalize => x.try_div(
                cx.masked(x, 0.0)?
                    .norm_l2_axis(Keep(Vec::from_iter(1..x.rank())))?
                    .maximum(LEAST_LENGTH)?,
            )?,
            Self::Flatten => flat(x)?,
            Self::Reshape(shape) => x.reshape([&[batch], &shape[..]].concat())?,
            Self::LastStep => last_step(x, cx)?,
            Self::Reverse => {
                cx.set_mask(cx.mask().map(|mask| mask.flip(1)).transpose()?);
                x.flip(2)?
            }
            Self::RepeatOverTime => {
                x.expand_dims(2)?.broadcast_to([batch, x.shape()[1], inputs[1].shape()[2]])?
            }
        };
        if matches!(self, Self::Distance | Self::Flatten | Self::Reshape(_) | Self::LastStep) {
            cx.set_mask(None);
        }
        Ok(y)
    }

    fn takes_several(&self) -> bool {
        use Vertex::*;
        matches!(
            self,
            Concat | Add | Subtract | Multiply | Average | Max | Distance | Stack | RepeatOverTime
        )
    }
}

impl Vertex {
    fn check(&self, inputs: &[Tensor]) -> Result<()> {
        let shapes = Vec::from_iter(inputs.iter().map(Tensor::shape));
        let are_alike = shapes.iter().all(|shape| *shape == shapes[0]);
        let needed = match (self, &shapes[..]) {
            (Self::Add | Self::Multiply | Self::Average | Self::Max, _) if !are_alike => {
                "inputs of one shape"
            }
            (Self::Subtract | Self::Distance, _) if !are_alike || inputs.len() != 2 => {
                "two inputs of one shape"
            }
            (&Self::Unstack { index, count }, _)
                if index >= count || !shapes[0][0].is_multiple_of(count) =>
            {
                "an index below the count, and a batch that divides by the count"
            }
            (Self::Subset(features), _)
                if features.is_empty()
                    || shapes[0].get(1).is_none_or(|&len| features.end > len) =>
            {
                "some features that the input has"
            }
            (Self::LastStep | Self::Reverse, [[_, _, 1..=usize::MAX]])
            | (Self::RepeatOverTime, [[_, _], [_, _, _]]) => return Ok(()),
            (Self::LastStep | Self::Reverse, _) => "sequences with a step",
            (Self::RepeatOverTime, _) => "vectors, and then sequences",
            _ => return Ok(()),
        };
        Err(Error::invalid(
            "layer",
            format_args!("{self:?} needs {needed}, but the shapes are {shapes:?}"),
        ))
    }
}

fn stacked(inputs: &[Tensor], cx: &mut Context) -> Result<Tensor> {
    let all = concat(inputs, 0)?;
    if let Some(time) = cx.masks.iter().flatten().next().map(|mask| mask.shape()[1]) {
        let or_all = |(input, mask): (&Tensor, &Option<Tensor>)| {
            mask.clone().map_or_else(|| Tensor::ones([input.shape()[0], time], DType::Bool), Ok)
        };
        cx.set_mask(Some(concat(
            inputs.iter().zip(&cx.masks).map(or_all).collect::<Result<Vec<_>>>()?,
            0,
        )?));
    }
    Ok(all)
}

pub(super) fn last_step(x: &Tensor, cx: &Context) -> Result<Tensor> {
    let Some(mask) = cx.mask_for(x)? else { return x.index_axis(-1, 2) };
    let last =
        where_(mask, Tensor::arange(0, x.shape()[2], 1, DType::I64)?, 0)?.max_axis(Keep(2))?;
    cx.masked(x, 0.0)?.take_along_axis(last, 2)?.squeeze_axis(2)
}
