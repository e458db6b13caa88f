//! The layers that treat each example alone.

use nd_index::{Error, INFER, Keep, Result};
use nd_nn::anatomy::Role;
use nd_nn::{Activation, Dense, Dropout, Embedding, PRelu, Reconstruction, Vae};
use nd_tensor::where_;

use super::part::shape_of;
use super::{Part, Site};
use crate::dl4j::config::Config;
use crate::dl4j::layout::Slot;
use crate::dl4j::refuse;

/// Returns the slots of `weight` and of any `bias`.
fn affine(inputs: usize, units: usize, has_bias: bool) -> Vec<Slot> {
    [Slot::weight("weight", &[inputs, units])]
        .into_iter()
        .chain(has_bias.then(|| Slot::bias("bias", units)))
        .collect()
}

/// Returns `x @ weight + bias`, of vectors or of each step.
fn product(config: Config<'_>) -> Result<Part> {
    let units = config.count("nout")?;
    let has_bias = config.flag("hasBias", true);
    let core = Dense::new(units).bias(has_bias).activation(config.activation("activationFn")?);
    Ok(Part::of(core).slots(affine(config.count("nin")?, units, has_bias)))
}

pub(super) fn dense(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let mut part = product(config)?.takes(&[config.count("nin")?]);
    if config.flag("hasLayerNorm", false) {
        let has_bias = config.flag("hasBias", true);
        part.slots.push(Slot::weight("gain", &[config.count("nout")?]));
        part = part.around(move |_, x, cx| {
            let product = x.matmul(cx.parameter("weight")?)?;
            let deviations = product.try_sub(product.mean_axis(Keep(1))?)?;
            let variance = deviations.square()?.mean_axis(Keep(1))?;
            let spread = where_(variance.equal(0)?, 1, &variance)?.sqrt()?;
            let scaled = deviations.try_div(spread)?.try_mul(cx.parameter("gain")?)?;
            if has_bias { scaled.try_add(cx.parameter("bias")?) } else { Ok(scaled) }
        });
    }
    let part = part.first(|x, _| shape_of::<2>(x).map(|_| x.clone()));
    Ok(if site.is_last { part } else { part.zeroing_masked() })
}

pub(super) fn output(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let mut part = dense(config, site)?;
    if config.class() == "CenterLossOutputLayer" {
        part.slots.push(
            Slot::new("centers", &[config.count("nout")?, config.count("nin")?], Role::Statistic)
                .row_major(),
        );
    }
    Ok(part)
}

pub(super) fn rnn_output(config: Config<'_>) -> Result<Part> {
    let part = product(config)?.first(|x, _| shape_of::<3>(x).map(|_| x.clone()));
    Ok(part
        .ending_mask()
        .takes(&[config.count("nin")?, INFER])
        .channels(config.channels("rnnDataFormat")))
}

pub(super) fn loss(config: Config<'_>) -> Result<Part> {
    let key = ["rnnDataFormat", "format"].into_iter().find(|key| config.get(key).is_some());
    Ok(Part::of(config.activation("activationFn")?)
        .channels(config.channels(key.unwrap_or("dataFormat"))))
}

/// Only its encoder is run and trained.
pub(super) fn auto_encoder(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let mut part = dense(config, site)?;
    let mut visible_bias = Slot::bias("visible_bias", config.count("nin")?);
    visible_bias.parameter.is_unsupervised = true;
    part.slots.push(visible_bias);
    Ok(part)
}

pub(super) fn variational(config: Config<'_>) -> Result<Part> {
    let features = config.count("nin")?;
    let code = config.count("nout")?;
    let [encoder, decoder] = ["encoderLayerSizes", "decoderLayerSizes"]
        .map(|key| config.counts(key, config.list(key).count()));
    let [encoder, decoder] = [encoder?, decoder?];
    let distribution = config.part("outputDistribution")?;
    let (reconstruction, width, plain) = match distribution.class() {
        "GaussianReconstructionDistribution" => {
            (Reconstruction::Gaussian, 2 * features, Some(Activation::Identity))
        }
        "BernoulliReconstructionDistribution" => {
            (Reconstruction::Bernoulli, features, Some(Activation::Sigmoid))
        }
        "ExponentialReconstructionDistribution" | "LossFunctionWrapper" => {
            (Reconstruction::Bernoulli, features, None)
        }
        _ => return Err(distribution.unknown("distribution")),
    };

    let mut slots = Vec::new();
    let mut add = |name: &str, inputs: usize, units: usize| {
        for mut slot in affine(inputs, units, true) {
            slot.parameter.is_unsupervised = !name.starts_with("encoder") && name != "mean";
            slots.push(slot.within(name));
        }
        units
    };
    let hidden = (0..)
        .zip(&encoder)
        .fold(features, |inputs, (number, &units)| add(&format!("encoder{number}"), inputs, units));
    add("mean", hidden, code);
    add("log_variance", hidden, code);
    let hidden = (0..)
        .zip(&decoder)
        .fold(code, |inputs, (number, &units)| add(&format!("decoder{number}"), inputs, units));
    add("reconstruction", hidden, width);

    let core = Vae::new(encoder, code, decoder)
        .reconstruction(reconstruction)
        .activation(config.activation("activationFn")?);
    let of_code = config.activation("pzxActivationFn")?;
    let part = Part::of(core).activation(of_code).slots(slots).takes(&[features]);
    if of_code == Activation::Identity
        && plain.is_some()
        && distribution.activation("activationFn").ok() == plain
    {
        return Ok(part);
    }
    let encoder_only = part.first(|x, cx| match cx.is_unsupervised {
        true => Err(Error::invalid(
            "loss",
            "its distributions are not those of a `Vae`, so only its encoder can be used",
        )),
        false => Ok(x.clone()),
    });
    Ok(Part { core: None, ..encoder_only })
}

pub(super) fn embedding(config: Config<'_>) -> Result<Part> {
    let is_sequence = config.class() == "EmbeddingSequenceLayer";
    let count = config.count("nin")?;
    let units = config.count("nout")?;
    let has_bias = config.flag("hasBias", !is_sequence);
    let core =
        Embedding::new(count, units).bias(has_bias).activation(config.activation("activationFn")?);
    let part = Part::of(core).slots(affine(count, units, has_bias));
    if !is_sequence {
        let part = part.ignoring_mask().first(|x, _| x.reshape([x.shape()[0]]));
        return Ok(part.zeroing_masked().takes(&[1]).takes(&[]));
    }
    let part = part.first(|x, _| x.reshape([x.shape()[0], INFER])).zeroing_masked();
    // Its result may have the features last, but its input never has.
    let channels = config.channels("outputFormat");
    Ok(part
        .then(move |y, _| nd_nn::anatomy::outward(&y, channels))
        .takes(&[INFER])
        .takes(&[1, INFER]))
}

pub(super) fn element_wise(config: Config<'_>) -> Result<Part> {
    let features = config.count("nin")?;
    let part =
        Part::new(|x, cx| x.try_mul(cx.parameter("weight")?)?.try_add(cx.parameter("bias")?));
    let slots = vec![Slot::weight("weight", &[features]), Slot::bias("bias", features)];
    Ok(part.activation(config.activation("activationFn")?).slots(slots).takes(&[features]))
}

pub(super) fn prelu(config: Config<'_>) -> Result<Part> {
    let lengths = |key| config.counts(key, config.list(key).count());
    let mut shape = lengths("inputShape")?;
    for axis in lengths("sharedAxes")? {
        *shape
            .get_mut(axis.wrapping_sub(1))
            .ok_or_else(|| refuse(format_args!("it has no axis {axis} to share")))? = 1;
    }
    if let [features, ref rest @ ..] = shape[..]
        && rest.iter().all(|&len| len == 1)
    {
        return Ok(Part::of(PRelu::new()).slots(vec![Slot::weight("slope", &[features])]));
    }
    let part = Part::new(|x, cx| where_(x.less(0)?, x.try_mul(cx.parameter("slope")?)?, x));
    Ok(part.slots(vec![Slot::weight("slope", &shape)]))
}

/// Returns what drops some of a layer's input, if it is a kind that we have.
pub(super) fn dropout(config: Config<'_>) -> Option<Dropout> {
    let dropout = config.get("idropout")?;
    let rate = 1.0 - dropout.number("p").ok().filter(|kept| *kept > 0.0 && *kept <= 1.0)?;
    match dropout.class() {
        "Dropout" => Some(Dropout::new(rate)),
        "SpatialDropout" => Some(Dropout::spatial(rate)),
        _ => None,
    }
}

pub(super) fn dropout_layer(config: Config<'_>) -> Part {
    let part = Part::of(Activation::Identity);
    dropout(config).into_iter().fold(part, Part::core)
}
