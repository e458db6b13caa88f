//! Convolution, pooling, and other work on images.

use nd_index::{Axes, DType, Dims, Result, match_dtype};
use nd_linalg::backward::{conv_weights, conv_weights_shape, greatest_places, unpool};
use nd_linalg::rules::{Slide, cropped_shape, recolored_shape, resized_shape, slid_shape};
use nd_linalg::{ColorSpace, ConvExt, ImageExt, Interpolation, Sliding, non_max_suppression};

use super::finish::{self, Stage};
use super::rule::{Outcome, RULE, Signature};
use super::{cast, converted, saturated};
use crate::Tensor;
use crate::dtypes::{match_among, widened, widened_but_halves};

/// Each is as the typed function of its name, with that one's arrays as its operands.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Spatial {
    Conv(Box<Sliding>),
    ConvTranspose(Box<Sliding>),
    /// The weights of this window, from images and features, as `conv_weights` gives them.
    ConvWeights(Dims, Box<Sliding>),
    /// `Conv` with its channels first, and then some stages in their order. Each but `Relu` has a further operand,
    /// with one value or one for each filter.
    FinishedConv(Box<Sliding>, Vec<Stage>),
    MaxPool(Dims, Box<Sliding>),
    /// The gradient of `MaxPool`, from its images and the gradient of its result.
    Unpool(Dims, Box<Sliding>),
    /// For each result of `MaxPool`, the position of the first greatest element, as `greatest_places` gives it.
    GreatestPlaces(Dims, Box<Sliding>),
    AvgPool(Dims, Box<Sliding>),
    Patches(Dims, Box<Sliding>),
    Resize {
        lengths: Dims,
        interpolation: Interpolation,
        axes: Dims,
    },
    /// Its operands are the batch, the value to fill with, the boxes, and their images.
    CropAndResize([usize; 2]),
    ConvertColors(ColorSpace, ColorSpace, usize),
    /// Its operands are the boxes, the scores, and the score to exceed.
    Suppress {
        most: usize,
        max_overlap: f64,
    },
}

impl Spatial {
    pub(super) fn outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        let shape = &operands[0].shape;
        operands[0].require(|dtype| match self {
            Self::Patches(..) => true,
            Self::MaxPool(..) => !dtype.is_complex(),
            Self::Resize { .. } | Self::CropAndResize(_) => dtype.is_float() || dtype.is_integer(),
            _ => dtype.is_float(),
        })?;
        let shape = match self {
            Self::Conv(sliding) => slid_shape(Slide::Conv, shape, &operands[1].shape, sliding)?,
            Self::ConvTranspose(sliding) => {
                slid_shape(Slide::ConvTranspose, shape, &operands[1].shape, sliding)?
            }
            Self::ConvWeights(window, sliding) => {
                conv_weights_shape(shape, &operands[1].shape, window, sliding)?
            }
            Self::FinishedConv(sliding, stages) => finish::shape(sliding, stages, operands)?,
            Self::MaxPool(window, sliding) => slid_shape(Slide::MaxPool, shape, window, sliding)?,
            Self::Unpool(window, sliding) => {
                let fits = operands[1].shape == slid_shape(Slide::MaxPool, shape, window, sliding)?;
                operands[0].require_fit(&operands[1], fits, "a term for each window")?;
                shape.clone()
            }
            Self::GreatestPlaces(window, sliding) => {
                return Ok(Outcome::new(
                    DType::I64,
                    &slid_shape(Slide::MaxPool, shape, window, sliding)?,
                ));
            }
            Self::AvgPool(window, sliding) => slid_shape(Slide::AvgPool, shape, window, sliding)?,
            Self::Patches(window, sliding) => slid_shape(Slide::Patches, shape, window, sliding)?,
            Self::Resize { lengths, axes, .. } => {
                resized_shape(shape, lengths, &axes[..].resolve(RULE, shape.len())?)?
            }
            Self::CropAndResize(size) => {
                operands[1].lengths::<0>("one value to fill with")?;
                cropped_shape(shape, &operands[2].shape, &operands[3].shape, *size)?
            }
            &Self::ConvertColors(from, to, axis) => recolored_shape(shape, from, to, axis)?,
            Self::Suppress { .. } => {
                let fits = matches!((&shape[..], &operands[1].shape[..]), ([count, 4], [len]) if count == len);
                operands[0].require_fit(&operands[1], fits, "boxes of [n, 4] and scores of [n]")?;
                return operands[2]
                    .lengths::<0>("one least score")
                    .map(|_| Outcome::shapeless(DType::I64));
            }
        };
        Ok(Outcome::new(operands[0].dtype, &shape))
    }

    pub(super) fn run(&self, operands: Vec<Tensor>) -> Result<Tensor> {
        let given = operands[0].dtype();
        let operands = match self {
            // It reaches the ends of its own type.
            Self::Resize { .. } => operands,
            Self::CropAndResize(_) => converted(operands, widened_but_halves)?,
            _ => converted(operands, widened)?,
        };
        let x = &operands[0];
        let dtype = x.dtype();
        let refused = || unreachable!("the rule has checked the dtype");
        Ok(match self {
            Self::Conv(sliding) => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().conv(operands[1].typed::<T>(), sliding)?.into())
            }
            Self::ConvTranspose(sliding) => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().conv_transpose(operands[1].typed::<T>(), sliding)?.into())
            }
            Self::ConvWeights(window, sliding) => {
                match_among!(widened, dtype, T: Float => conv_weights::<T>(&x.typed(), &operands[1].typed(), window, sliding)?.into())
            }
            Self::FinishedConv(sliding, stages) => {
                match_among!(widened, dtype, T: Float => finish::run::<T>(sliding, stages, &operands)?.into())
            }
            Self::Unpool(window, sliding) => {
                match_among!(widened, dtype, T: Float => unpool::<T>(&x.typed(), &operands[1].typed(), window, sliding)?.into())
            }
            Self::MaxPool(window, sliding) => saturated(
                match_among!(widened, dtype, T: Ordered => x.typed::<T>().max_pool(window, sliding)?.into()),
                given,
            )?,
            Self::GreatestPlaces(window, sliding) => {
                match_among!(widened, dtype, T: Float => greatest_places::<T>(&x.typed(), window, sliding)?.into())
            }
            Self::AvgPool(window, sliding) => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().avg_pool(window, sliding)?.into())
            }
            Self::Patches(window, sliding) => {
                match_among!(widened, dtype, T => x.typed::<T>().patches(window, sliding)?.into())
            }
            Self::Resize { lengths, interpolation, axes } => {
                match_dtype!(dtype, T: Number + Ordered => x.typed::<T>().resize(lengths, *interpolation, &axes[..])?.into(), _ => refused())
            }
            Self::CropAndResize(size) => {
                let boxes = operands[2].typed::<f64>();
                let images = cast(&operands[3], DType::I64)?;
                match_among!(widened_but_halves, dtype, T: Number + Ordered => {
                    x.typed::<T>().crop_and_resize(boxes, &*images.typed::<i64>(), *size, operands[1].typed::<T>().item()?)?.into()
                })
            }
            &Self::ConvertColors(from, to, axis) => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().convert_colors(from, to, axis)?.into())
            }
            &Self::Suppress { most, max_overlap } => match_among!(widened, dtype, T: Float => {
                non_max_suppression::<T>(&x.typed(), &operands[1].typed(), most, max_overlap, operands[2].typed::<T>().item()?)?.into()
            }),
        })
    }
}
