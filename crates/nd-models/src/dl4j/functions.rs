//! Activations and losses, as DL4J writes them.

use nd_index::{Array, Result};
use nd_nn::{Activation, Loss};
use nd_tensor::Tensor;
use serde_json::{Value, json};

use super::config::{Config, object};
use super::refuse;

/// The activations that have no settings, by their classes without the prefix.
pub(super) const ACTIVATIONS: [(&str, Activation); 15] = [
    ("Identity", Activation::Identity),
    ("ReLU6", Activation::Relu6),
    ("SELU", Activation::Selu),
    ("Swish", Activation::Swish),
    ("Mish", Activation::Mish),
    ("Sigmoid", Activation::Sigmoid),
    ("HardSigmoid", Activation::HardSigmoid),
    ("TanH", Activation::Tanh),
    ("HardTanH", Activation::HardTanh),
    ("RectifiedTanh", Activation::RectifiedTanh),
    ("RationalTanh", Activation::RationalTanh),
    ("SoftPlus", Activation::Softplus),
    ("SoftSign", Activation::Softsign),
    ("Cube", Activation::Cube),
    ("Softmax", Activation::Softmax),
];

/// The losses that have no settings. A class that stands for two has first the one that takes any activation.
const LOSSES: [(&str, Loss); 18] = [
    ("LossMCXENT", Loss::CrossEntropy),
    ("LossMCXENT", Loss::SoftmaxCrossEntropy),
    ("LossNegativeLogLikelihood", Loss::CrossEntropy),
    ("LossSparseMCXENT", Loss::CrossEntropy),
    ("LossBinaryXENT", Loss::SigmoidCrossEntropy),
    ("LossKLD", Loss::KlDivergence),
    ("LossMSE", Loss::MeanSquaredError),
    ("LossMAE", Loss::MeanAbsoluteError),
    ("LossMSLE", Loss::MeanSquaredLogError),
    ("LossMAPE", Loss::MeanAbsolutePercentageError),
    ("LossL2", Loss::L2),
    ("LossL1", Loss::L1),
    ("LossHinge", Loss::Hinge),
    ("LossSquaredHinge", Loss::SquaredHinge),
    ("LossPoisson", Loss::Poisson),
    ("LossCosineProximity", Loss::CosineProximity),
    ("LossWasserstein", Loss::Wasserstein),
    ("LossMultiLabel", Loss::MultiLabel),
];

pub(super) fn read_activation(config: Config<'_>) -> Result<Activation> {
    let name = config.class().strip_prefix("Activation").unwrap_or("");
    Ok(match name {
        "ReLU"
            if ["max", "threshold", "negativeSlope"]
                .iter()
                .all(|key| config.get(key).is_none()) =>
        {
            Activation::Relu
        }
        "ReLU" => Activation::GeneralRelu {
            max: config.number_or("max", f64::INFINITY),
            threshold: config.number_or("threshold", 0.0),
            slope: config.number_or("negativeSlope", 0.0),
        },
        "LReLU" => Activation::LeakyRelu(config.number_or("alpha", 0.01)),
        "ThresholdedReLU" => Activation::ThresholdedRelu(config.number_or("theta", 1.0)),
        "ELU" => Activation::Elu(config.number_or("alpha", 1.0)),
        "GELU" if config.flag("precise", false) => Activation::GeluPrecise,
        "GELU" => Activation::GeluSigmoid,
        _ => {
            ACTIVATIONS
                .iter()
                .find(|(known, _)| *known == name)
                .ok_or_else(|| config.unknown("activation"))?
                .1
        }
    })
}

pub(super) fn write_activation(activation: Activation) -> Result<Value> {
    let (name, fields) = match activation {
        Activation::Relu => ("ReLU", json!({})),
        Activation::GeneralRelu { max, threshold, slope } => {
            ("ReLU", json!({ "max": max, "threshold": threshold, "negativeSlope": slope }))
        }
        Activation::LeakyRelu(alpha) => ("LReLU", json!({ "alpha": alpha })),
        Activation::ThresholdedRelu(theta) => ("ThresholdedReLU", json!({ "theta": theta })),
        Activation::Elu(alpha) => ("ELU", json!({ "alpha": alpha })),
        Activation::GeluPrecise => ("GELU", json!({ "precise": true })),
        Activation::GeluSigmoid => ("GELU", json!({ "precise": false })),
        _ => match ACTIVATIONS.iter().find(|(_, known)| *known == activation) {
            Some((name, _)) => (*name, json!({})),
            None => return Err(refuse(format_args!("DL4J has no activation {activation:?}"))),
        },
    };
    Ok(object(&format!("Activation{name}"), fields))
}

/// Returns the loss of an output that ends in `activation`, unless we lack it.
pub(super) fn read_loss(config: Config<'_>, activation: Activation) -> Option<Loss> {
    let loss = match config.class() {
        "LossFMeasure" => Loss::FMeasure { beta: config.number_or("beta", 1.0) },
        "LossMixtureDensity" => Loss::MixtureDensity {
            mixtures: config.count("mixtures").ok()?,
            label_width: config.count("labelWidth").ok()?,
        },
        class => LOSSES.iter().find(|(known, _)| *known == class)?.1,
    };
    match (loss, activation) {
        (Loss::CrossEntropy, Activation::Softmax) => Some(Loss::SoftmaxCrossEntropy),
        _ => loss.activation().is_none_or(|included| included == activation).then_some(loss),
    }
}

/// Returns a loss for our own part of the configuration: its name, or DL4J's form if it has settings.
pub(super) fn write_own_loss(loss: Loss) -> Value {
    with_settings(loss).unwrap_or_else(|| format!("{loss:?}").into())
}

/// Reads what [`write_own_loss`] wrote.
pub(super) fn read_own_loss(config: Config<'_>, activation: Activation) -> Option<Loss> {
    let Some(name) = config.0.as_str() else { return read_loss(config, activation) };
    LOSSES
        .iter()
        .map(|&(_, loss)| loss)
        .chain([Loss::Unsupervised])
        .find(|loss| format!("{loss:?}") == name)
}

/// Returns the elements of an array within the configuration. Until 1.0.0-beta4 that was a bare list.
pub(super) fn read_numbers(array: Config<'_>) -> Result<Tensor> {
    let list = array.get("data").unwrap_or(array).0.as_array();
    let values: Option<Vec<f64>> = list.and_then(|list| list.iter().map(Value::as_f64).collect());
    Ok(Array::from(
        values.ok_or_else(|| refuse("an array in the configuration must list numbers"))?,
    )
    .into())
}

/// Returns DL4J's form of a loss, if that has settings.
fn with_settings(loss: Loss) -> Option<Value> {
    Some(match loss {
        Loss::FMeasure { beta } => object("LossFMeasure", json!({ "beta": beta })),
        Loss::MixtureDensity { mixtures, label_width } => {
            object("LossMixtureDensity", json!({ "mixtures": mixtures, "labelWidth": label_width }))
        }
        _ => return None,
    })
}

pub(super) fn write_loss(loss: Loss, weights: Option<&Tensor>) -> Result<Option<Value>> {
    let Some((class, _)) = LOSSES.iter().find(|(_, known)| *known == loss) else {
        return Ok(with_settings(loss));
    };
    let mut written = object(class, json!({}));
    if let Some(weights) = weights {
        let data = Vec::from_iter(weights.view::<f64>()?.iter().copied());
        written["weights"] =
            json!({ "dataType": "DOUBLE", "shape": [1, data.len()], "data": data });
    }
    Ok(Some(written))
}
