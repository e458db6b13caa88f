//! Pooling. Neither padding nor masked steps have a part in it.

use nd_index::{Error, Result, Shape};
use nd_tensor::{Tensor, where_};

use super::window::{Window, window_setters};
use crate::{Context, Layer};

#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum PoolKind {
    Max,
    Average,
    Sum,
    Norm(f64),
}

/// One value for each window of each channel. By default the windows do not overlap.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("SubsamplingLayer", "MaxPool2d", "AvgPool2d"))]
#[non_exhaustive]
pub struct Pool {
    #[doc(hidden)]
    pub kind: PoolKind,
    #[doc(hidden)]
    pub window: Window,
    /// Whether the padding counts in a mean.
    #[doc(hidden)]
    pub counts_padding: bool,
}

impl Pool {
    fn new(kind: PoolKind, window: impl Shape) -> Self {
        Self {
            kind,
            window: Window::new(window.lengths(), window.lengths()),
            counts_padding: false,
        }
    }

    /// Takes the greatest element. The window has a length for each spatial axis, or one for all.
    pub fn max(window: impl Shape) -> Self {
        Self::new(PoolKind::Max, window)
    }

    /// Takes the mean.
    pub fn average(window: impl Shape) -> Self {
        Self::new(PoolKind::Average, window)
    }

    /// Takes `sum(|x|^p)^(1 / p)`.
    #[doc(alias = "PNORM")]
    pub fn norm(window: impl Shape, p: f64) -> Self {
        Self::new(PoolKind::Norm(p), window)
    }

    window_setters!();
}

impl Layer for Pool {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        cx.need_whole(x)?;
        let size = self.window.lengths(&x.shape()[1..])?;
        let sliding = self.window.sliding(x)?;
        let mask = cx.mask_for(x)?;
        let pooled = match (self.kind, mask) {
            (PoolKind::Max, None) => x.max_pool(&size, &sliding)?,
            (PoolKind::Max, Some(mask)) => {
                let greatest = cx.masked(x, f64::NEG_INFINITY)?.max_pool(&size, &sliding)?;
                where_(mask.max_pool(&size, &sliding)?, greatest, 0)?
            }
            (PoolKind::Norm(p), _) => {
                let powers = cx.masked(x, 0.0)?.abs()?.powf(p)?;
                let sums = powers
                    .avg_pool(&size, &sliding.count_padding(true))?
                    .try_mul(size.iter().product::<usize>())?;
                let is_zero = sums.equal(0)?;
                where_(&is_zero, 0, where_(&is_zero, 1, sums)?.powf(p.recip())?)?
            }
            (_, None) => x.avg_pool(&size, &sliding.count_padding(self.counts_padding))?,
            (_, Some(mask)) => {
                let share = mask.to_dtype(x.dtype())?.avg_pool(&size, &sliding)?;
                cx.masked(x, 0.0)?.avg_pool(&size, &sliding)?.try_div(where_(
                    share.equal(0)?,
                    1,
                    &share,
                )?)?
            }
        };
        self.window.pass_mask(x, cx)?;
        Ok(pooled)
    }
}

/// One value for each channel, over all steps or pixels. A sequence that is all masked gives 0.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "GlobalPoolingLayer")]
pub struct GlobalPool(#[doc(hidden)] pub PoolKind);

impl GlobalPool {
    /// Takes the greatest element.
    pub fn max() -> Self {
        Self(PoolKind::Max)
    }

    /// Takes the mean.
    pub fn average() -> Self {
        Self(PoolKind::Average)
    }

    /// Takes the sum.
    pub fn sum() -> Self {
        Self(PoolKind::Sum)
    }

    /// Takes `sum(|x|^p)^(1 / p)`.
    pub fn norm(p: f64) -> Self {
        Self(PoolKind::Norm(p))
    }
}

impl Layer for GlobalPool {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        cx.need_whole(x)?;
        if x.rank() < 3 {
            return Err(Error::rank(
                "layer",
                &x.shape()[1..],
                "examples with steps or pixels to pool",
            ));
        }
        let axes = Vec::from_iter(2..x.rank());
        let counted =
            cx.masked(x, if self.0 == PoolKind::Max { f64::NEG_INFINITY } else { 0.0 })?;
        let pooled = match (self.0, cx.mask_for(x)?) {
            (PoolKind::Max, None) => counted.max_axis(axes)?,
            (PoolKind::Max, Some(mask)) => where_(mask.any_axis(2)?, counted.max_axis(2)?, 0)?,
            (PoolKind::Average, None) => counted.mean_axis(axes)?,
            (PoolKind::Average, Some(mask)) => {
                counted.sum_axis(2)?.try_div(mask.sum_axis(2)?.maximum(1)?.to_dtype(x.dtype())?)?
            }
            (PoolKind::Sum, _) => counted.sum_axis(axes)?,
            (PoolKind::Norm(p), _) => counted.vector_norm_axis(p, axes)?,
        };
        cx.set_mask(None);
        Ok(pooled)
    }
}
