//! A convolution that takes the element-wise steps after it upon itself.

use nd_index::kernel::greater;
use nd_index::{Array, DType, Dims, Element, Error, Float, Result, scratch};
use nd_linalg::Sliding;
use nd_linalg::planned::{Finish, finished_conv};
use nd_linalg::rules::{Sizes, Slide, slid_shape};

use super::Elementwise;
use super::rule::{RULE, Signature};
use crate::Tensor;

/// A step that a convolution can do to its results, in the order in which it does them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Stage {
    Mul,
    Add,
    Maximum,
    Relu,
    Minimum,
}

impl Stage {
    /// Returns the one that does what `op` does, with the results on either side.
    pub fn of(op: Elementwise) -> Option<Self> {
        Some(match op {
            Elementwise::Mul => Self::Mul,
            Elementwise::Add => Self::Add,
            Elementwise::Maximum => Self::Maximum,
            Elementwise::Relu => Self::Relu,
            Elementwise::Minimum => Self::Minimum,
            _ => return None,
        })
    }
}

/// Returns the result's shape, if the kernel can do `stages` with the operands after the first two.
pub(super) fn shape(sliding: &Sliding, stages: &[Stage], operands: &[Signature]) -> Result<Dims> {
    let [images, weights] = [&operands[0], &operands[1]];
    images.require(|dtype| matches!(dtype, DType::F32 | DType::F64))?;
    let sizes = Sizes::new(Slide::Conv, &images.shape, &weights.shape, sliding)?;
    let rank = images.shape.len();
    let is_for_each_filter = |operand: &Signature| {
        let mut axes = (0..rank).rev().zip(operand.shape.iter().rev());
        operand.shape.len() <= rank
            && axes.all(|(axis, &len)| len == 1 || axis == 1 && len == sizes.out_channels)
    };
    let fits = !sizes.has_channels_last
        && images.size() > 0
        && weights.size() > 0
        && stages.is_sorted_by(|earlier, later| earlier < later)
        && operands[2..].iter().all(is_for_each_filter);
    if !fits {
        return Err(Error::invalid(
            RULE,
            format_args!("this convolution cannot be followed by {stages:?}"),
        ));
    }
    slid_shape(Slide::Conv, &images.shape, &weights.shape, sliding)
}

pub(super) fn run<T: Float>(
    sliding: &Sliding,
    stages: &[Stage],
    operands: &[Tensor],
) -> Result<Array<T>> {
    let filters = operands[1].shape()[0];
    let mut finishes = scratch::filled(RULE, filters, Finish::<T::Wide>::default())?;
    let mut further = operands[2..].iter();
    for &stage in stages {
        if stage == Stage::Relu {
            finishes
                .iter_mut()
                .for_each(|finish| finish.least = greater(finish.least, Element::ZERO));
            continue;
        }
        let values = further.next().expect("the rule has counted the operands").typed::<T>();
        let values = values.reshape([values.len()])?;
        for (finish, value) in finishes.iter_mut().zip(values.broadcast_to([filters])?.iter()) {
            *match stage {
                Stage::Mul => &mut finish.scale,
                Stage::Add => &mut finish.shift,
                Stage::Maximum | Stage::Relu => &mut finish.least,
                Stage::Minimum => &mut finish.most,
            } = value.cast();
        }
    }
    finished_conv::<T>(&operands[0].typed(), &operands[1].typed(), sliding, &finishes)
}
