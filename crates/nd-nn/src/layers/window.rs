//! How the window of a convolution or a pool slides.

use nd_index::{Error, Result, Shape};
use nd_linalg::Sliding;
use nd_tensor::Tensor;

use crate::Context;

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Padding {
    /// So much at both ends of each axis.
    Even(Vec<usize>),
    Same,
    Causal,
}

/// Each setting has a value for each spatial axis, or one for all.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Window {
    pub size: Vec<usize>,
    pub stride: Vec<usize>,
    pub dilation: Vec<usize>,
    pub padding: Padding,
}

/// Gives a layer the setters of its `window`.
macro_rules! window_setters {
    () => {
        /// Sets the step from one window to the next, for each spatial axis or for all.
        #[must_use]
        pub fn stride(mut self, stride: impl nd_index::Shape) -> Self {
            self.window.stride = stride.lengths().into();
            self
        }

        /// Sets the step between the elements of a window.
        #[must_use]
        pub fn dilation(mut self, dilation: impl nd_index::Shape) -> Self {
            self.window.dilation = dilation.lengths().into();
            self
        }

        /// Pads both ends of each axis. The default is not to.
        #[must_use]
        pub fn padding(mut self, padding: impl nd_index::Shape) -> Self {
            self.window.padding = $crate::layers::window::Padding::Even(padding.lengths().into());
            self
        }

        /// Pads so that only the stride changes a length. An odd element goes at the end.
        #[must_use]
        pub fn same_padding(mut self) -> Self {
            self.window.padding = $crate::layers::window::Padding::Same;
            self
        }

        /// Pads the start, so that no step sees a later one.
        #[must_use]
        pub fn causal_padding(mut self) -> Self {
            self.window.padding = $crate::layers::window::Padding::Causal;
            self
        }
    };
}

pub(super) use window_setters;

/// Returns a setting's value for each of `rank` axes.
#[doc(hidden)]
pub fn each(name: &str, values: &[usize], rank: usize) -> Result<Vec<usize>> {
    if rank == 0 || values.len() != 1 && values.len() != rank {
        return Err(Error::invalid(
            "layer",
            format_args!("the {name} {values:?} does not fit examples with {rank} spatial axes"),
        ));
    }
    Ok(values.iter().copied().cycle().take(rank).collect())
}

/// Returns a mask of `[batch, 1, time]` for sequences that each lose so many steps, wherever their padding is.
pub(super) fn shortened(mask: &Tensor, steps: usize) -> Result<Tensor> {
    mask.slice_axis(..mask.shape()[2].saturating_sub(steps), 2)?
        .try_bitand(mask.slice_axis(steps.., 2)?)
}

/// Like [`shortened`], for sequences that each gain so many.
pub(super) fn lengthened(mask: &Tensor, steps: usize) -> Result<Tensor> {
    mask.pad_with([(0, 0), (0, 0), (steps, steps)], false)?
        .max_pool(steps.saturating_add(1), &Sliding::new().stride(1))
}

impl Window {
    pub(super) fn new(size: impl Shape, stride: impl Shape) -> Self {
        let padding = Padding::Even(vec![0]);
        Self {
            size: size.lengths().into(),
            stride: stride.lengths().into(),
            dilation: vec![1],
            padding,
        }
    }

    /// Returns its length on each spatial axis of examples of this shape.
    pub(super) fn lengths(&self, input: &[usize]) -> Result<Vec<usize>> {
        each("window", &self.size, input.len().saturating_sub(1))
    }

    #[doc(hidden)]
    pub fn sliding(&self, x: &Tensor) -> Result<Sliding> {
        let sliding = Sliding::new().stride(&self.stride).dilation(&self.dilation);
        Ok(match &self.padding {
            Padding::Even(padding) => sliding.padding(padding),
            Padding::Same => sliding.same_padding(),
            Padding::Causal => {
                let lengths = self.lengths(&x.shape()[1..])?;
                let dilation = each("dilation", &self.dilation, lengths.len())?;
                let reach =
                    |(len, step): (&usize, usize)| len.saturating_sub(1).saturating_mul(step);
                sliding.uneven_padding(Vec::from_iter(lengths.iter().zip(dilation).map(reach)), 0)
            }
        })
    }

    /// Gives the result of sliding over `x` its mask. A step counts if the one that its window stands for does,
    /// so that padding a sequence changes no step that counts.
    pub(super) fn pass_mask(&self, x: &Tensor, cx: &mut Context) -> Result<()> {
        let Some(mask) = cx.mask_for(x)? else { return Ok(()) };
        let counted = match &self.padding {
            Padding::Even(padding) => {
                let reach = self.size[0].saturating_sub(1).saturating_mul(self.dilation[0]);
                let margins = padding[0].saturating_mul(2);
                if reach >= margins {
                    shortened(&mask, reach - margins)?
                } else {
                    lengthened(&mask, margins - reach)?
                }
            }
            Padding::Same | Padding::Causal => mask,
        };
        let stepped = counted.slice_axis(nd_index::Selector::stepped(.., self.stride[0]), 2)?;
        cx.set_mask(Some(stepped.squeeze_axis(1)?));
        Ok(())
    }
}
