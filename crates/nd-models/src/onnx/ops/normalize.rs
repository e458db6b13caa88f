//! Normalization.

use nd_index::{DType, Keep, Result};
use nd_linalg::Sliding;
use nd_tensor::{Tensor, where_};

use super::{Family, Kernel, Node, along, axes_from, divided, refusal, resolve_axis, widened};

pub(super) const OPERATORS: Family = &[
    ("BatchNormalization", batch),
    ("GroupNormalization", group),
    ("InstanceNormalization", instance),
    ("LRN", local_response),
    ("LayerNormalization", layer),
    ("LpNormalization", unit_norm),
    ("MeanVarianceNormalization", mean_variance),
    ("RMSNormalization", root_mean_square),
];

/// The axes of the mean and of the variance are kept.
struct Moments {
    mean: Tensor,
    centred: Tensor,
    variance: Tensor,
}

impl Moments {
    fn of(x: &Tensor, axes: impl nd_index::Axes) -> Result<Self> {
        let mean = x.mean_axis(Keep(&axes))?;
        let centred = x.try_sub(&mean)?;
        let variance = centred.square()?.mean_axis(Keep(&axes))?;
        Ok(Self { mean, centred, variance })
    }

    fn standardized(&self, epsilon: f64) -> Result<Tensor> {
        self.centred.try_mul(inverse_deviation(&self.variance, epsilon)?)
    }
}

fn inverse_deviation(variance: &Tensor, epsilon: f64) -> Result<Tensor> {
    variance.try_add(epsilon)?.rsqrt()
}

fn epsilon(n: &mut Node) -> Result<f64> {
    n.float("epsilon", 1e-5)
}

/// Returns the dtype of the statistics.
fn stash(n: &mut Node) -> Result<DType> {
    Ok(n.dtype("stash_type")?.unwrap_or(DType::F32))
}

/// Returns `x` with at least the precision of `stash`.
fn stashed(x: &Tensor, stash: DType) -> Result<Tensor> {
    widened(&x.to_dtype(x.dtype().promote(stash).unwrap_or(stash))?)
}

/// Applies a scale and a bias for each position along axis 1.
fn affine(x: &Tensor, scale: &Tensor, bias: &Tensor) -> Result<Tensor> {
    x.try_mul(along(scale, x, 1)?)?.try_add(along(bias, x, 1)?)
}

fn batch(n: &mut Node) -> Result<Kernel> {
    let epsilon = epsilon(n)?;
    let momentum = n.float("momentum", 0.9)?;
    let is_spatial = n.opset >= 9 || n.or("spatial", true)?;
    let trains = n.opset >= 14 && n.or("training_mode", false)?;
    if !trains {
        if n.results > 1 {
            return Err(refusal("outputs for training are not supported without training_mode"));
        }
        return n.one(5..=5, move |x| {
            let factor = inverse_deviation(&widened(&x[4])?, epsilon)?.try_mul(&x[1])?;
            let shift = factor.try_mul(&x[3])?.rsub(&x[2])?;
            let y = if is_spatial {
                affine(&x[0], &factor, &shift)?
            } else {
                x[0].try_mul(factor)?.try_add(shift)?
            };
            y.to_dtype(x[0].dtype())
        });
    }
    n.many(5..=5, move |x| {
        let moments = Moments::of(&widened(&x[0])?, [vec![0], axes_from(2, &x[0])].concat())?;
        let y = affine(&moments.standardized(epsilon)?, &x[1], &x[2])?.to_dtype(x[0].dtype())?;
        let blend = |old: &Tensor, new: &Tensor| {
            let share = new.reshape(old.shape())?.try_mul(1.0 - momentum)?;
            old.try_mul(momentum)?.try_add(share)?.to_dtype(old.dtype())
        };
        Ok(vec![y, blend(&x[3], &moments.mean)?, blend(&x[4], &moments.variance)?])
    })
}

fn instance(n: &mut Node) -> Result<Kernel> {
    let epsilon = epsilon(n)?;
    n.one(3..=3, move |x| {
        let moments = Moments::of(&widened(&x[0])?, axes_from(2, &x[0]))?;
        affine(&moments.standardized(epsilon)?, &x[1], &x[2])?.to_dtype(x[0].dtype())
    })
}

/// Returns a batch, channels, and all the other axes as one.
fn three_axes(x: &Tensor) -> Result<[usize; 3]> {
    resolve_axis(1, x)?;
    Ok([x.shape()[0], x.shape()[1], x.shape()[2..].iter().product()])
}

/// Before opset 21, the scale and the bias are for each group, and not for each channel.
fn group(n: &mut Node) -> Result<Kernel> {
    let epsilon = epsilon(n)?;
    let groups: usize = n.need("num_groups")?;
    let stash = stash(n)?;
    let scales_groups = n.opset < 21;
    n.one(3..=3, move |x| {
        let [batch, channels, area] = three_axes(&x[0])?;
        let grouped = x[0].reshape([batch, groups, divided(channels, groups)? * area])?;
        let mut y = Moments::of(&stashed(&grouped, stash)?, 2)?.standardized(epsilon)?;
        if !scales_groups {
            y = y.reshape(x[0].shape())?;
        }
        affine(&y, &x[1], &x[2])?.reshape(x[0].shape())?.to_dtype(x[0].dtype())
    })
}

fn layer(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-1)?;
    let epsilon = epsilon(n)?;
    let stash = stash(n)?;
    n.many(2..=3, move |x| {
        x.check_broadcast()?;
        let axes = axes_from(resolve_axis(axis, &x[0])?, &x[0]);
        let Moments { mean, centred, variance } = Moments::of(&stashed(&x[0], stash)?, axes)?;
        let inverse = inverse_deviation(&variance, epsilon)?;
        let mut y = centred.try_mul(&inverse)?.try_mul(&x[1])?;
        if let Some(bias) = x.get(2) {
            y = y.try_add(bias)?;
        }
        Ok(vec![y.to_dtype(x[0].dtype())?, mean.to_dtype(stash)?, inverse.to_dtype(stash)?])
    })
}

fn root_mean_square(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-1)?;
    let epsilon = epsilon(n)?;
    let stash = stash(n)?;
    n.binary(move |x, scale| {
        let wide = stashed(x, stash)?;
        let power = wide.square()?.mean_axis(Keep(axes_from(resolve_axis(axis, x)?, x)))?;
        wide.try_mul(inverse_deviation(&power, epsilon)?)?.try_mul(scale)?.to_dtype(scale.dtype())
    })
}

fn mean_variance(n: &mut Node) -> Result<Kernel> {
    let axes: Vec<i64> = n.or("axes", vec![0, 2, 3])?;
    let epsilon = n.float("epsilon", 1e-9)?;
    n.unary(move |x| {
        let axes = if axes.is_empty() { (0..).take(x.rank()).collect() } else { axes.clone() };
        let moments = Moments::of(&widened(x)?, axes)?;
        moments.centred.try_div(moments.variance.sqrt()?.try_add(epsilon)?)?.to_dtype(x.dtype())
    })
}

fn unit_norm(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-1)?;
    let p: i64 = n.or("p", 2)?;
    if !matches!(p, 1 | 2) {
        return Err(refusal(format_args!("p of {p} is not supported")));
    }
    n.unary(move |x| {
        let norm = if p == 1 { x.norm_l1_axis(Keep(axis))? } else { x.norm_l2_axis(Keep(axis))? };
        x.try_div(where_(norm.equal(0)?, 1, &norm)?)
    })
}

/// Each channel is divided by a power of its neighbours' squares. An even window has more of those after it.
fn local_response(n: &mut Node) -> Result<Kernel> {
    let alpha = n.float("alpha", 1e-4)?;
    let beta = n.float("beta", 0.75)?;
    let bias = n.float("bias", 1.0)?;
    let size: usize = n.need("size")?;
    if size == 0 {
        return Err(refusal("its size must be positive"));
    }
    n.unary(move |x| {
        let [batch, channels, area] = three_axes(x)?;
        let before = ((size - 1) / 2).min(channels);
        let after = (size / 2).min(channels);
        let taps = before + 1 + after;
        let sliding = Sliding::new().stride(1).uneven_padding([before, 0], [after, 0]);
        let squares = widened(x)?.square()?.reshape([batch, 1, channels, area])?;
        let means =
            squares.avg_pool([taps, 1], &sliding.count_padding(true))?.reshape(x.shape())?;
        let base = means.try_mul(alpha * taps as f64 / size as f64)?.try_add(bias)?;
        x.try_mul(base.powf(-beta)?)?.to_dtype(x.dtype())
    })
}
