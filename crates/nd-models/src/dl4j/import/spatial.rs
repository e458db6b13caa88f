//! The layers that work on images, on volumes, or on windows of a sequence.

use nd_index::{Error, INFER, Result};
use nd_linalg::Channels;
use nd_nn::anatomy::{Padding, PoolKind, Role, Window};
use nd_nn::{
    BatchNorm, Conv, Crop, GlobalPool, Layer, LocalResponseNorm, Pool, SeparableConv, Upsample,
    ZeroPad,
};
use nd_tensor::Tensor;

use super::part::shape_of;
use super::{Part, Site};
use crate::dl4j::config::Config;
use crate::dl4j::layout::Slot;
use crate::dl4j::{KernelLayout, refuse};

/// Returns how many spatial axes the layer has.
fn rank(config: Config<'_>) -> usize {
    match config.class() {
        class if class.contains("1D") => 1,
        class if class.contains("3D") => 3,
        _ => 2,
    }
}

/// Each class has a key of its own for this, and some inherit one that they ignore.
fn channels(config: Config<'_>) -> Channels {
    let keys = ["rnnDataFormat", "dataFormat", "format", "cnn2DFormat", "cnn2dDataFormat"];
    keys.into_iter()
        .find(|key| config.get(key).is_some())
        .map_or(Channels::First, |key| config.channels(key))
}

fn window(config: Config<'_>) -> Result<Window> {
    let rank = rank(config);
    let padding = match config.text("convolutionMode").unwrap_or("Truncate") {
        "Truncate" | "Strict" => Padding::Even(config.counts("padding", rank)?),
        "Same" => Padding::Same,
        "Causal" => Padding::Causal,
        other => return Err(refuse(format_args!("there is no convolutionMode {other:?}"))),
    };
    Ok(Window {
        size: config.counts("kernelSize", rank)?,
        stride: config.counts("stride", rank)?,
        dilation: if config.get("dilation").is_some() {
            config.counts("dilation", rank)?
        } else {
            vec![1]
        },
        padding,
    })
}

/// Has `part` slide over masked steps too. A step of its result counts if any in its window does.
fn sliding(part: Part, config: Config<'_>) -> Result<Part> {
    let part = part.ignoring_mask().channels(channels(config));
    if rank(config) > 1 {
        return Ok(part);
    }
    let mut window = window(config)?;
    let keeps_mask = window.stride == [1] && !matches!(window.padding, Padding::Even(_));
    if window.padding == Padding::Causal {
        window.padding = Padding::Same;
    }
    Ok(part.around(move |inner, x, cx| {
        let y = inner.forward(x, cx)?;
        if let Some(mask) = cx.mask_for(x)?.filter(|_| !keeps_mask) {
            cx.set_mask(Some(mask.max_pool(&window.size, &window.sliding(x)?)?.squeeze_axis(1)?));
        }
        Ok(y)
    }))
}

fn open_example(features: usize, rank: usize) -> Vec<usize> {
    [&[features], &vec![INFER; rank][..]].concat()
}

pub(super) fn convolution(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let inputs = config.count("nin")?;
    let window = window(config)?;
    let kernel = &window.size[..];
    let shape = |sides: [usize; 2]| [&sides, kernel].concat();
    let mut filters = config.count("nout")?;
    let (core, weight) = match config.class() {
        "Deconvolution2D" => (
            Conv::transposed(filters, 1),
            Slot::weight("weight", &shape([inputs, filters])).row_major(),
        ),
        "Deconvolution3D" => {
            let stored = [kernel, &[filters, inputs]].concat();
            (
                Conv::transposed(filters, 1),
                Slot::weight("weight", &shape([inputs, filters])).stored(&stored, &[4, 3, 0, 1, 2]),
            )
        }
        "DepthwiseConvolution2D" => {
            let multiplier = config.count("depthMultiplier")?;
            filters = inputs.saturating_mul(multiplier);
            let weight = Slot::weight("weight", &shape([filters, 1]));
            let weight = match site.options.has_old_depthwise {
                true => weight.stored(&shape([multiplier, inputs]), &[1, 0, 2, 3]),
                false => weight.stored(&[kernel, &[inputs, multiplier]].concat(), &[2, 3, 0, 1]),
            };
            (Conv::depthwise(multiplier, 1), weight)
        }
        _ => {
            let weight = Slot::weight("weight", &shape([filters, inputs]));
            let is_reversed =
                kernel.len() == 1 && kernel_layout(&weight, site)? == KernelLayout::Milestone;
            (Conv::new(filters, 1), if is_reversed { weight } else { weight.row_major() })
        }
    };
    let has_bias = config.flag("hasBias", true);
    let mut core = core.bias(has_bias).activation(config.activation("activationFn")?);
    core.window = window;
    let slots = has_bias.then(|| Slot::bias("bias", filters)).into_iter().chain([weight]).collect();
    sliding(Part::of(core).slots(slots).takes(&open_example(inputs, rank(config))), config)
}

fn kernel_layout(weight: &Slot, site: Site<'_>) -> Result<KernelLayout> {
    let is_either = weight.parameter.shape.iter().filter(|&&len| len > 1).count() <= 1;
    site.options.kernel_layout.or(is_either.then_some(KernelLayout::Beta)).ok_or_else(|| {
        refuse(
            "the file does not tell the layout of a 1D kernel; set `kernel_layout` to beta if DL4J 1.0.0-beta7 or \
             earlier wrote it, or to milestone if M1.1 or later did",
        )
    })
}

pub(super) fn separable(config: Config<'_>) -> Result<Part> {
    let inputs = config.count("nin")?;
    let filters = config.count("nout")?;
    let multiplier = config.count("depthMultiplier")?;
    let has_bias = config.flag("hasBias", true);
    let mut core = SeparableConv::new(filters, 1)
        .multiplier(multiplier)
        .bias(has_bias)
        .activation(config.activation("activationFn")?);
    core.window = window(config)?;
    let between = inputs.saturating_mul(multiplier);
    let [height, width] = [core.window.size[0], core.window.size[1]];
    let weights = [
        Slot::weight("depthwise.weight", &[between, 1, height, width])
            .stored(&[multiplier, inputs, height, width], &[1, 0, 2, 3]),
        Slot::weight("pointwise.weight", &[filters, between, 1, 1]).row_major(),
    ];
    let slots = has_bias
        .then(|| Slot::bias("pointwise.bias", filters))
        .into_iter()
        .chain(weights)
        .collect();
    sliding(Part::of(core).slots(slots).takes(&open_example(inputs, 2)), config)
}

fn pool_kind(config: Config<'_>) -> Result<PoolKind> {
    match config.text("poolingType").unwrap_or("") {
        "MAX" => Ok(PoolKind::Max),
        "AVG" => Ok(PoolKind::Average),
        "SUM" if config.class() == "GlobalPoolingLayer" => Ok(PoolKind::Sum),
        "PNORM" => config.number("pnorm").map(PoolKind::Norm),
        other => Err(refuse(format_args!("it cannot have the poolingType {other:?}"))),
    }
}

pub(super) fn pool(config: Config<'_>) -> Result<Part> {
    let mut core = Pool::max(1);
    core.kind = pool_kind(config)?;
    core.window = window(config)?;
    core.counts_padding = config.flag("avgPoolIncludePadInDivisor", rank(config) < 3);
    sliding(Part::of(core), config)
}

pub(super) fn global_pool(config: Config<'_>) -> Result<Part> {
    let axes = config.counts("poolingDimensions", config.list("poolingDimensions").count())?;
    let collapses = config.flag("collapseDimensions", true);
    Ok(Part::of(GlobalPool(pool_kind(config)?)).around(move |inner, x, cx| {
        let kept = Vec::from_iter((1..x.rank()).filter(|axis| !axes.contains(axis)));
        let features = match kept[..] {
            _ if axes.is_empty() => 1,
            [features] => features,
            _ => {
                return Err(Error::invalid(
                    "layer",
                    format_args!(
                        "pooling {axes:?} of {:?} leaves no one axis of features",
                        x.shape()
                    ),
                ));
            }
        };
        let pooled = inner.forward(&x.move_axis(features, 1)?, cx)?;
        if collapses { Ok(pooled) } else { pooled.expand_dims(Vec::from_iter(2..x.rank())) }
    }))
}

/// It ignores its activation.
pub(super) fn batch_norm(config: Config<'_>) -> Result<Part> {
    let features = [config.count("nout")?];
    let core = BatchNorm::new()
        .decay(config.number_or("decay", 0.9))
        .epsilon(config.number_or("eps", 1e-5));
    let mut variance = Slot::new("variance", &features, Role::Statistic);
    variance.is_log_std = config.flag("useLogStd", false);
    let mut slots = vec![Slot::new("mean", &features, Role::Statistic), variance];
    let mut part = Part::of(core.clone())
        .core(core.clone().activation(config.activation("activationFn").unwrap_or_default()));
    if config.flag("lockGammaBeta", false) {
        let gain = config.number_or("gamma", 1.0);
        let shift = config.number_or("beta", 0.0);
        part = Part::new(move |x, cx| core.normalized(x, cx)?.try_mul(gain)?.try_add(shift));
    } else {
        slots.splice(..0, ["gain", "shift"].map(|name| Slot::new(name, &features, Role::Gain)));
    }
    Ok(part.slots(slots).ignoring_mask().channels(channels(config)))
}

pub(super) fn local_response_norm(config: Config<'_>) -> Result<Part> {
    let core = LocalResponseNorm::new(config.number("n")? as usize)
        .k(config.number("k")?)
        .alpha(config.number("alpha")?)
        .beta(config.number("beta")?);
    Ok(Part::of(core).channels(channels(config)))
}

pub(super) fn resize(config: Config<'_>) -> Result<Part> {
    let margins = |key| {
        let both = config.counts(key, 2 * rank(config))?;
        Ok::<_, Error>(
            [0, 1].map(|side| Vec::from_iter(both.iter().copied().skip(side).step_by(2))),
        )
    };
    let part = match config.class() {
        class if class.starts_with("Upsampling") => {
            Part::of(Upsample::new(config.counts("size", rank(config))?))
        }
        class if class.starts_with("Cropping") => {
            margins("cropping").map(|[before, after]| Part::of(Crop::new(before, after)))?
        }
        _ => margins("padding").map(|[before, after]| Part::of(ZeroPad::new(before, after)))?,
    };
    Ok(part.ignoring_mask().channels(channels(config)))
}

pub(super) fn space_to_depth(config: Config<'_>) -> Result<Part> {
    let block = config.count("blockSize")?.max(1);
    let gather = move |x: &Tensor| {
        let [batch, features, height, width] = shape_of(x)?;
        let blocks = x.reshape([batch, features, height / block, block, width / block, block])?;
        blocks.permute([0, 3, 5, 1, 2, 4])?.reshape([batch, INFER, height / block, width / block])
    };
    Ok(Part::new(move |x, _| gather(x)).channels(channels(config)))
}

/// Turns each box's numbers into a centre, a size, a confidence and the shares of the classes.
pub(super) fn yolo(config: Config<'_>) -> Result<Part> {
    let priors = crate::dl4j::functions::read_numbers(config.part("boundingBoxes")?)?
        .reshape([INFER, 2, 1, 1])?;
    let part = Part::new(move |x, _| {
        let [batch, _, height, width] = shape_of(x)?;
        let boxes = x.reshape([batch, priors.shape()[0], INFER, height, width])?;
        let parts = [
            boxes.slice_axis(..2, 2)?.sigmoid()?,
            boxes.slice_axis(2..4, 2)?.exp()?.try_mul(priors.to_dtype(x.dtype())?)?,
            boxes.slice_axis(4..5, 2)?.sigmoid()?,
            boxes.slice_axis(5.., 2)?.softmax(2)?,
        ];
        nd_tensor::concat(parts, 2)?.reshape(x.shape())
    });
    Ok(part.channels(channels(config)))
}
