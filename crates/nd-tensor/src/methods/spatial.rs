//! Convolution, pooling and images.

use nd_index::resolve::resolve_axis;
use nd_index::{Axes, Position, Result, Shape};
use nd_linalg::rules::upsampling_steps;
use nd_linalg::{ColorSpace, Interpolation, Sliding};
#[cfg(doc)]
use nd_linalg::{ConvExt, ImageExt};

use super::named;
use crate::Tensor;
use crate::argument::{Positions, TensorOperand, unified};
use crate::op::{Op, Spatial};

/// As [`nd_linalg::non_max_suppression`].
#[track_caller]
pub fn non_max_suppression(
    boxes: &Tensor,
    scores: &Tensor,
    most: usize,
    max_overlap: f64,
    min_score: impl TensorOperand,
) -> Result<Tensor> {
    const NAME: &str = "non_max_suppression";
    named(NAME, || {
        Op::Spatial(Spatial::Suppress { most, max_overlap })
            .one(NAME, unified!(boxes, scores, min_score)?)
    })
}

impl Tensor {
    /// As [`ConvExt::conv`].
    #[track_caller]
    pub fn conv(&self, weights: impl TensorOperand, sliding: &Sliding) -> Result<Self> {
        named("conv", || {
            Op::Spatial(Spatial::Conv(sliding.clone().into())).one("conv", unified!(self, weights)?)
        })
    }

    /// As [`ConvExt::conv_transpose`].
    #[track_caller]
    pub fn conv_transpose(&self, weights: impl TensorOperand, sliding: &Sliding) -> Result<Self> {
        named("conv_transpose", || {
            Op::Spatial(Spatial::ConvTranspose(sliding.clone().into()))
                .one("conv_transpose", unified!(self, weights)?)
        })
    }

    /// As [`ConvExt::max_pool`].
    #[track_caller]
    pub fn max_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Self> {
        Op::Spatial(Spatial::MaxPool(window.lengths().into(), sliding.clone().into()))
            .one("max_pool", [self.clone()])
    }

    /// As [`ConvExt::avg_pool`].
    #[track_caller]
    pub fn avg_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Self> {
        Op::Spatial(Spatial::AvgPool(window.lengths().into(), sliding.clone().into()))
            .one("avg_pool", [self.clone()])
    }

    /// As [`ConvExt::patches`].
    #[track_caller]
    pub fn patches(&self, window: impl Shape, sliding: &Sliding) -> Result<Self> {
        Op::Spatial(Spatial::Patches(window.lengths().into(), sliding.clone().into()))
            .one("patches", [self.clone()])
    }

    /// As [`ConvExt::upsample`].
    #[track_caller]
    pub fn upsample(&self, factors: impl Shape, axes: impl Axes) -> Result<Self> {
        named("upsample", || {
            let steps =
                upsampling_steps(factors.lengths(), &axes.resolve("upsample", self.rank())?)?;
            steps.into_iter().try_fold(self.clone(), |x, (factor, axis)| x.repeat(factor, axis))
        })
    }

    /// As [`ImageExt::resize`].
    #[track_caller]
    pub fn resize(
        &self,
        lengths: impl Shape,
        interpolation: Interpolation,
        axes: impl Axes,
    ) -> Result<Self> {
        named("resize", || {
            let op = Spatial::Resize {
                lengths: lengths.lengths().into(),
                interpolation,
                axes: axes.resolve("resize", self.rank())?,
            };
            Op::Spatial(op).one("resize", [self.clone()])
        })
    }

    /// As [`ImageExt::crop_and_resize`].
    #[track_caller]
    pub fn crop_and_resize(
        &self,
        boxes: &Self,
        images: impl Positions,
        size: [usize; 2],
        fill: impl TensorOperand,
    ) -> Result<Self> {
        named("crop_and_resize", || {
            let mut operands = unified!(self, fill)?;
            operands.extend([boxes.real_doubles()?, images.into_positions()?]);
            Op::Spatial(Spatial::CropAndResize(size)).one("crop_and_resize", operands)
        })
    }

    /// As [`ImageExt::convert_colors`].
    #[track_caller]
    pub fn convert_colors(
        &self,
        from: ColorSpace,
        to: ColorSpace,
        axis: impl Position,
    ) -> Result<Self> {
        named("convert_colors", || {
            let op = Spatial::ConvertColors(
                from,
                to,
                resolve_axis("convert_colors", axis, self.rank())?,
            );
            Op::Spatial(op).one("convert_colors", [self.clone()])
        })
    }
}
