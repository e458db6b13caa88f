//! Reading the objects of `configuration.json`, and naming their Java classes.

use std::fmt;

use nd_index::{Error, Result};
use nd_linalg::Channels;
use nd_nn::Activation;
use serde_json::{Value, json};

use super::{functions, refuse, upgrade};

/// The keys under which a layer holds the layers that it wraps.
const WRAPPED: [&str; 4] = ["layer", "underlying", "fwd", "bwd"];

/// A layer's settings in `configuration.json`. It prints as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Config<'a>(pub(super) &'a Value);

impl fmt::Display for Config<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'a> Config<'a> {
    /// Returns a size, such as `nin` or `nout`.
    ///
    /// # Errors
    /// Fails unless it is a whole number that a Java `int` holds, and not negative.
    pub fn count(self, key: &str) -> Result<usize> {
        self.get(key).and_then(Self::as_count).ok_or_else(|| lacks(key, "a size"))
    }

    /// Returns a number.
    ///
    /// # Errors
    /// Fails when it is not set.
    pub fn number(self, key: &str) -> Result<f64> {
        self.0[key].as_f64().ok_or_else(|| lacks(key, "a number"))
    }

    /// Returns an activation, such as `activationFn`, in the form of any release.
    ///
    /// # Errors
    /// Fails when there is none, or it is one that we lack.
    pub fn activation(self, key: &str) -> Result<Activation> {
        functions::read_activation(Config(&upgrade::activation(self.part(key)?.0)))
    }

    /// Returns the name of its class, without the package if that is one of DL4J's.
    pub(super) fn class(self) -> &'a str {
        let name = self.text("@class").unwrap_or("");
        let is_known = name.starts_with("org.deeplearning4j.") || name.starts_with("org.nd4j.");
        name.rsplit('.').next().filter(|_| is_known).unwrap_or(name)
    }

    pub(super) fn get(self, key: &str) -> Option<Self> {
        self.0.get(key).filter(|value| !value.is_null()).map(Self)
    }

    pub(super) fn part(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| lacks(key, "there"))
    }

    pub(super) fn text(self, key: &str) -> Option<&'a str> {
        self.0[key].as_str()
    }

    pub(super) fn flag(self, key: &str, default: bool) -> bool {
        self.0[key].as_bool().unwrap_or(default)
    }

    /// DL4J writes a number that is not set as the text `NaN`.
    pub(super) fn number_or(self, key: &str, default: f64) -> f64 {
        self.number(key).unwrap_or(default)
    }

    pub(super) fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.0[key].as_array().into_iter().flatten().map(Self)
    }

    pub(super) fn texts(self, key: &str) -> Result<Vec<String>> {
        let text = |item: Self| {
            item.0.as_str().map(String::from).ok_or_else(|| lacks(key, "a list of names"))
        };
        self.list(key).map(text).collect()
    }

    fn as_count(self) -> Option<usize> {
        let count = self.0.as_f64()?;
        (count.fract() == 0.0 && (0.0..=i32::MAX.into()).contains(&count)).then_some(count as usize)
    }

    /// Returns the first `len` sizes of a list. One number stands for them all.
    pub(super) fn counts(self, key: &str, len: usize) -> Result<Vec<usize>> {
        if let Ok(all) = self.count(key) {
            return Ok(vec![all; len]);
        }
        let counts: Option<Vec<_>> = self.list(key).take(len).map(Self::as_count).collect();
        counts
            .filter(|counts| counts.len() == len)
            .ok_or_else(|| lacks(key, &format!("{len} sizes")))
    }

    /// Returns where `key` says that the features are.
    pub(super) fn channels(self, key: &str) -> Channels {
        if matches!(self.text(key), Some("NWC" | "NHWC" | "NDHWC")) {
            Channels::Last
        } else {
            Channels::First
        }
    }

    /// Returns the layer that it wraps.
    pub(super) fn wrapped(self) -> Option<Self> {
        WRAPPED.into_iter().find_map(|key| self.get(key))
    }

    /// Lists it, and the layers within it.
    pub(super) fn nest(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |outer| outer.wrapped())
    }

    pub(super) fn innermost(self) -> Self {
        self.nest().last().unwrap_or(self)
    }

    /// Returns the layer of a vertex that has one.
    pub(super) fn layer(self) -> Option<Self> {
        self.get("layerConf")?.get("layer")
    }

    pub(super) fn unknown(self, role: &str) -> Error {
        let class: String = self.text("@class").unwrap_or("").chars().take(200).collect();
        refuse(format_args!("the {role} {class:?} is not supported"))
    }
}

fn lacks(key: &str, wanted: &str) -> Error {
    refuse(format_args!("{key:?} must be {wanted}"))
}

/// Calls `change` on `layer`, and then on each layer within it.
pub(super) fn each_layer(layer: &mut Value, change: &mut impl FnMut(&mut Value)) {
    if !layer.is_object() {
        return;
    }
    change(layer);
    for key in WRAPPED {
        layer.get_mut(key).into_iter().for_each(|inner| each_layer(inner, change));
    }
}

/// Returns `object` with the entries of `more`.
pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

/// Returns an object of one of DL4J's classes, which is named without its package.
pub(super) fn object(class: &str, fields: Value) -> Value {
    let package = match class {
        "Bidirectional" | "LastTimeStep" | "SimpleRnn" | "TimeDistributed" => {
            "deeplearning4j.nn.conf.layers.recurrent"
        }
        "MaskLayer" | "MaskZeroLayer" => "deeplearning4j.nn.conf.layers.util",
        "ElementWiseMultiplicationLayer" | "FrozenLayer" | "FrozenLayerWithBackprop" => {
            "deeplearning4j.nn.conf.layers.misc"
        }
        "LastTimeStepVertex" | "DuplicateToTimeSeriesVertex" | "ReverseTimeSeriesVertex" => {
            "deeplearning4j.nn.conf.graph.rnn"
        }
        "VariationalAutoencoder" | "LossFunctionWrapper" => {
            "deeplearning4j.nn.conf.layers.variational"
        }
        "Dropout" | "SpatialDropout" => "deeplearning4j.nn.conf.dropout",
        "L1Regularization" | "L2Regularization" | "WeightDecay" => {
            "nd4j.linalg.learning.regularization"
        }
        "ActivationLayer" | "LossLayer" => "deeplearning4j.nn.conf.layers",
        _ if super::learning::is_updater(class) => "nd4j.linalg.learning.config",
        _ if class.starts_with("Activation") => "nd4j.linalg.activations.impl",
        _ if class.starts_with("Loss") => "nd4j.linalg.lossfunctions.impl",
        _ if class.starts_with("WeightInit") => "deeplearning4j.nn.weights",
        _ if class.starts_with("Cropping") => "deeplearning4j.nn.conf.layers.convolutional",
        _ if class.ends_with("Distribution") => "deeplearning4j.nn.conf.layers.variational",
        _ if class.ends_with("Schedule") => "nd4j.linalg.schedule",
        _ if class.ends_with("PreProcessor") => "deeplearning4j.nn.conf.preprocessor",
        _ if class.ends_with("Vertex") => "deeplearning4j.nn.conf.graph",
        _ => "deeplearning4j.nn.conf.layers",
    };
    merged(json!({ "@class": format!("org.{package}.{class}") }), fields)
}
