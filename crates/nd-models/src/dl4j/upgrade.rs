//! Bringing the configuration of an old release to the form of 1.0.0-M2.1.
//!
//! Up to 1.0.0-alpha, an object was wrapped in one with its type as the only key. Up to 0.9 a layer named its
//! updater, and up to beta3 its penalties were plain numbers.

use serde_json::{Value, json};

use super::config::{Config, each_layer, merged, object};
use super::functions::ACTIVATIONS;

/// The wrappers that are not named as their classes are.
const WRAPPERS: [(&str, &str); 31] = [
    ("dense", "DenseLayer"),
    ("output", "OutputLayer"),
    ("rnnoutput", "RnnOutputLayer"),
    ("loss", "LossLayer"),
    ("convolution", "ConvolutionLayer"),
    ("convolution1d", "Convolution1DLayer"),
    ("subsampling", "SubsamplingLayer"),
    ("subsampling1d", "Subsampling1DLayer"),
    ("batchNormalization", "BatchNormalization"),
    ("localResponseNormalization", "LocalResponseNormalization"),
    ("embedding", "EmbeddingLayer"),
    ("activation", "ActivationLayer"),
    ("dropout", "DropoutLayer"),
    ("autoEncoder", "AutoEncoder"),
    ("gravesLSTM", "GravesLSTM"),
    ("gravesBidirectionalLSTM", "GravesBidirectionalLSTM"),
    ("zeroPadding", "ZeroPaddingLayer"),
    ("zeroPadding1d", "ZeroPadding1DLayer"),
    ("GlobalPooling", "GlobalPoolingLayer"),
    ("ElementWiseMult", "ElementWiseMultiplicationLayer"),
    ("cnnToFeedForward", "CnnToFeedForwardPreProcessor"),
    ("cnnToRnn", "CnnToRnnPreProcessor"),
    ("composableInput", "ComposableInputPreProcessor"),
    ("feedForwardToCnn", "FeedForwardToCnnPreProcessor"),
    ("feedForwardToRnn", "FeedForwardToRnnPreProcessor"),
    ("rnnToFeedForward", "RnnToFeedForwardPreProcessor"),
    ("rnnToCnn", "RnnToCnnPreProcessor"),
    ("Gaussian", "GaussianReconstructionDistribution"),
    ("Bernoulli", "BernoulliReconstructionDistribution"),
    ("Exponential", "ExponentialReconstructionDistribution"),
    ("LossWrapper", "LossFunctionWrapper"),
];

/// The settings of a layer that [`upgrade_layer`] turns into others, or that only chose its first weights.
const OUTDATED: [&str; 23] = [
    "activationFunction",
    "adamMeanDecay",
    "adamVarDecay",
    "biasL1",
    "biasL2",
    "biasLearningRate",
    "convolutionType",
    "customLossFunction",
    "dist",
    "distRecurrent",
    "dropOut",
    "epsilon",
    "l1",
    "l1Bias",
    "l2",
    "l2Bias",
    "learningRate",
    "momentum",
    "rho",
    "rmsDecay",
    "updater",
    "weightInit",
    "weightInitRecurrent",
];

/// Returns the type and the fields of a wrapped object.
fn wrapper(value: &Value) -> Option<(&str, &Value)> {
    let entries = value.as_object().filter(|entries| entries.len() == 1)?;
    entries
        .iter()
        .next()
        .filter(|(_, fields)| fields.is_object())
        .map(|(name, fields)| (&**name, fields))
}

fn unwrap(value: &mut Value) {
    if let Some((name, fields)) = wrapper(value) {
        let class =
            WRAPPERS.iter().find(|(known, _)| *known == name).map_or(name, |(_, class)| class);
        *value = object(class, fields.clone());
    }
}

pub(super) fn activation(value: &Value) -> Value {
    let Some((name, fields)) =
        value.as_str().map(|name| (name, &Value::Null)).or_else(|| wrapper(value))
    else {
        return value.clone();
    };
    let name = if name == "leakyrelu" { "LReLU" } else { name };
    let mut known = ACTIVATIONS.iter().map(|(known, _)| *known).chain(["ReLU", "ELU"]);
    let name = known.find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name);
    object(&format!("Activation{name}"), fields.clone())
}

fn loss(layer: Config<'_>) -> Option<Value> {
    if let Some(written) = layer.get("lossFn") {
        let (name, fields) = wrapper(written.0)?;
        // `LossMixtureDensity` had no short name, and went by that of its class.
        let name = name.strip_prefix("Loss").unwrap_or(name);
        return Some(object(&format!("Loss{name}"), fields.clone()));
    }
    let name =
        match layer.text("lossFunction").filter(|_| layer.get("visibleBiasInit").is_none())? {
            "NEGATIVELOGLIKELIHOOD" => "NegativeLogLikelihood",
            "XENT" => "BinaryXENT",
            "SQUARED_LOSS" => "L2",
            name @ ("MSE" | "MCXENT") => name,
            _ => return None,
        };
    Some(object(&format!("Loss{name}"), json!({})))
}

/// Returns the updater that a layer names, with the rate under `rate_key`.
fn updater(layer: Config<'_>, rate_key: &str) -> Option<Value> {
    let adam = [("beta1", "adamMeanDecay"), ("beta2", "adamVarDecay"), ("epsilon", "epsilon")];
    let (class, keys): (_, &[_]) = match layer.text("updater")? {
        "SGD" => ("Sgd", &[]),
        "NONE" => ("NoOp", &[]),
        "NESTEROVS" => ("Nesterovs", &[("momentum", "momentum")]),
        "ADAM" => ("Adam", &adam),
        "ADAMAX" => ("AdaMax", &adam),
        "NADAM" => ("Nadam", &adam),
        "ADAGRAD" => ("AdaGrad", &[("epsilon", "epsilon")]),
        "RMSPROP" => ("RmsProp", &[("rmsDecay", "rmsDecay"), ("epsilon", "epsilon")]),
        "ADADELTA" => ("AdaDelta", &[("rho", "rho"), ("epsilon", "epsilon")]),
        other => (other, &[]),
    };
    // 0.9 has both forms, and only the rate of the old one counts.
    let own = layer.get("iupdater").filter(|own| own.0.is_object());
    let mut written = own.map_or_else(|| object(class, json!({})), |own| own.0.clone());
    let keys = keys.iter().filter(|_| own.is_none());
    for (new, old) in keys.chain(&[("learningRate", rate_key)]) {
        layer.number(old).into_iter().for_each(|value| written[new] = value.into());
    }
    Some(written)
}

/// The old l2 came after the updater, with no rate.
fn penalties(l1: f64, l2: f64) -> Value {
    super::learning::write_penalty([l1, 0.0, 0.0, l2])
}

/// `conf` is what stands round the layer.
fn upgrade_layer(layer: &mut Value, conf: Config<'_>) {
    unwrap(layer);
    for key in ["activationFn", "gateActivationFn", "pzxActivationFn"] {
        layer.get_mut(key).into_iter().for_each(|value| *value = activation(value));
    }
    if let Some(distribution) = layer.get_mut("outputDistribution") {
        unwrap(distribution);
        distribution
            .get_mut("activationFn")
            .into_iter()
            .for_each(|value| *value = activation(value));
    }
    if let Some(p) = Config(layer).number("dropOut").ok().filter(|&kept| kept > 0.0) {
        layer["idropout"] = object("Dropout", json!({ "p": p }));
    }
    let old = Config(layer);
    if old.0.get("l1").is_none() {
        return;
    }
    let is_penalised = conf.flag("useRegularization", true);
    let mut new = json!({ "weightInitFn": object("WeightInitXavier", json!({})) });
    let mut set =
        |key: &str, value: Option<Value>| value.into_iter().for_each(|value| new[key] = value);
    set("activationFn", old.get("activationFunction").map(|name| activation(name.0)));
    // In 0.5, which has no `epsilon`, a dense layer took its slope from outside, where it is mostly 0.
    if old.class() == "DenseLayer"
        && old.text("activationFunction") == Some("leakyrelu")
        && old.0.get("epsilon").is_none()
    {
        set(
            "activationFn",
            conf.number("leakyreluAlpha")
                .ok()
                .map(|alpha| object("ActivationLReLU", json!({ "alpha": alpha }))),
        );
    }
    set("lossFn", loss(old));
    // A bare name then marks a loss of 0.5.
    set("lossFunction", old.get("lossFn").map(|_| Value::Null));
    let own = updater(old, "learningRate");
    set("biasUpdater", updater(old, "biasLearningRate").filter(|bias| Some(bias) != own.as_ref()));
    set("iupdater", own);

    let weight = |keys: &[&str]| {
        keys.iter().find_map(|key| old.number(key).ok().filter(|_| is_penalised)).unwrap_or(0.0)
    };
    set("regularization", Some(penalties(weight(&["l1"]), weight(&["l2"]))));
    set(
        "regularizationBias",
        Some(penalties(weight(&["l1Bias", "biasL1"]), weight(&["l2Bias", "biasL2"]))),
    );
    *layer = merged(layer.take(), new);
    layer
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|key, _| !OUTDATED.contains(&&**key)));
}

fn upgrade_preprocessor(preprocessor: &mut Value) {
    unwrap(preprocessor);
    // Those from Keras have moved to another package.
    if let class @ ("KerasFlattenRnnPreprocessor" | "ReshapePreprocessor" | "PermutePreprocessor") =
        Config(preprocessor).class()
    {
        preprocessor["@class"] = format!("org.deeplearning4j.preprocessors.{class}").into();
    }
    let parts = preprocessor.get_mut("inputPreProcessors").and_then(Value::as_array_mut);
    parts.into_iter().flatten().for_each(upgrade_preprocessor);
}

/// Upgrades a vertex, with its layer and its preprocessor.
pub(super) fn vertex(vertex: &mut Value) {
    unwrap(vertex);
    vertex.get_mut("preProcessor").into_iter().for_each(upgrade_preprocessor);
    let Some(conf) = vertex.get_mut("layerConf").filter(|conf| conf.is_object()) else { return };

    let has_log_std = Config(conf).list("variables").any(|name| name.0 == "log10stdev");
    conf["stepFunction"] = Value::Null;
    let mut outermost = conf["layer"].take();
    each_layer(&mut outermost, &mut |layer| {
        upgrade_layer(layer, Config(conf));
        if has_log_std {
            layer["useLogStd"] = true.into();
        }
    });
    conf["layer"] = outermost;
}

/// How a release differed from M2.1 in what its configuration does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Era {
    /// Up to 0.8, each parameter had its updater's state to itself.
    SeparateStates,
    /// Up to beta3, the penalties came after the updater.
    LatePenalties,
    Current,
}

/// Returns the era that a vertex shows before it is upgraded.
pub(super) fn era(vertex: &Value) -> Era {
    let fields = |value| wrapper(value).map_or(value, |(_, fields)| fields);
    let mut layer = Config(fields(&fields(vertex)["layerConf"]["layer"]));
    while let Some(inner) = layer.wrapped() {
        layer = Config(fields(inner.0));
    }
    match ["l1", "iupdater"].map(|key| layer.0.get(key).is_some()) {
        [true, false] if layer.text("updater").is_some() => Era::SeparateStates,
        [true, _] => Era::LatePenalties,
        _ => Era::Current,
    }
}
