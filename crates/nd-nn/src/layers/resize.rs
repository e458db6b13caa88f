//! The layers that change the lengths of the spatial axes, and of a mask with them.

use nd_index::{Error, Result, Selector, Shape};
use nd_tensor::Tensor;

use super::window::{each, lengthened, shortened};
use crate::{Context, Layer};

/// Applies `change` to `x` and to its mask.
fn resized(
    x: &Tensor,
    cx: &mut Context,
    change: impl Fn(&Tensor, bool) -> Result<Tensor>,
) -> Result<Tensor> {
    cx.need_whole(x)?;
    let y = change(&cx.masked(x, 0.0)?, false)?;
    if let Some(mask) = cx.mask_for(x)? {
        cx.set_mask(Some(change(&mask, true)?.squeeze_axis(1)?));
    }
    Ok(y)
}

/// So much at the start and at the end of each spatial axis.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Margins(pub [Vec<usize>; 2]);

impl Margins {
    fn new(before: impl Shape, after: impl Shape) -> Self {
        Self([before.lengths().into(), after.lengths().into()])
    }

    /// Returns those of each axis of `x`.
    fn of(&self, x: &Tensor) -> Result<Vec<(usize, usize)>> {
        let [before, after] =
            self.0.each_ref().map(|margin| each("margin", margin, x.rank().saturating_sub(2)));
        Ok([(0, 0); 2].into_iter().chain(before?.into_iter().zip(after?)).collect())
    }
}

/// Adds zeros around each image or sequence. Those of a sequence count, as if they were steps.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ZeroPaddingLayer")]
pub struct ZeroPad(#[doc(hidden)] pub Margins);

impl ZeroPad {
    /// Returns one that adds so many at the start and at the end of each spatial axis, or of all.
    pub fn new(before: impl Shape, after: impl Shape) -> Self {
        Self(Margins::new(before, after))
    }
}

impl Layer for ZeroPad {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let margins = self.0.of(x)?;
        resized(x, cx, |x, is_mask| {
            if is_mask {
                lengthened(x, margins[2].0 + margins[2].1)
            } else {
                x.pad_with(&margins, 0)
            }
        })
    }
}

/// Cuts the edges off each image or sequence.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("Cropping1D", "Cropping2D", "Cropping3D"))]
pub struct Crop(#[doc(hidden)] pub Margins);

impl Crop {
    /// Returns one that cuts so many from the start and from the end of each spatial axis, or of all.
    pub fn new(before: impl Shape, after: impl Shape) -> Self {
        Self(Margins::new(before, after))
    }
}

impl Layer for Crop {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let margins = self.0.of(x)?;
        let mut kept = vec![Selector::ALL; 2];
        for (&len, &(before, after)) in x.shape().iter().zip(&margins).skip(2) {
            if before.saturating_add(after) >= len {
                return Err(Error::invalid(
                    "layer",
                    format_args!(
                        "cutting {before} and {after} leaves nothing of a length of {len}"
                    ),
                ));
            }
            kept.push((before..len - after).into());
        }
        resized(x, cx, |x, is_mask| {
            if is_mask { shortened(x, margins[2].0 + margins[2].1) } else { x.slice(&kept) }
        })
    }
}

/// Repeats each pixel or step.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("Upsampling1D", "Upsampling2D", "Upsampling3D"))]
pub struct Upsample(#[doc(hidden)] pub Vec<usize>);

impl Upsample {
    /// Returns one with a factor for each spatial axis, or one for all.
    pub fn new(factors: impl Shape) -> Self {
        Self(factors.lengths().into())
    }
}

impl Layer for Upsample {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let factors = each("factor", &self.0, x.rank().saturating_sub(2))?;
        resized(x, cx, |x, _| x.upsample(&factors, Vec::from_iter(2..x.rank())))
    }
}
