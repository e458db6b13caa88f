//! How a layer is trained, as DL4J writes it: updaters, schedules, penalties and clipping.

use nd_index::Result;
use nd_nn::anatomy::{Curve, Rule};
use nd_nn::{Activation, Clipping, Learning, Penalty, Schedule, Updater, UpdaterState};
use serde_json::{Value, json};

use super::config::{Config, merged, object};
use super::refuse;

/// One of DL4J's updaters.
struct Kind {
    class: &'static str,
    /// Returns it with DL4J's defaults.
    new: fn() -> Updater,
    /// The keys of its momentum and its decay, if it has them.
    decays: [Option<&'static str>; 2],
    /// How many numbers it keeps for each parameter.
    moments: usize,
}

const BETAS: [Option<&str>; 2] = [Some("beta1"), Some("beta2")];

const KINDS: [Kind; 11] = [
    Kind { class: "Sgd", new: || Updater::sgd(1e-3), decays: [None; 2], moments: 0 },
    Kind { class: "NoOp", new: || Updater::sgd(1.0), decays: [None; 2], moments: 0 },
    Kind {
        class: "Nesterovs",
        new: || Updater::nesterov(0.1),
        decays: [Some("momentum"), None],
        moments: 1,
    },
    Kind { class: "Adam", new: || Updater::adam(1e-3), decays: BETAS, moments: 2 },
    Kind { class: "AMSGrad", new: || Updater::ams_grad(1e-3), decays: BETAS, moments: 3 },
    Kind { class: "AdaMax", new: || Updater::ada_max(1e-3), decays: BETAS, moments: 2 },
    Kind { class: "Nadam", new: || Updater::nadam(1e-3), decays: BETAS, moments: 2 },
    Kind { class: "AdaBelief", new: || Updater::ada_belief(1e-3), decays: BETAS, moments: 2 },
    Kind { class: "AdaGrad", new: || Updater::ada_grad(0.1), decays: [None; 2], moments: 1 },
    Kind {
        class: "RmsProp",
        new: || Updater::rms_prop(0.1),
        decays: [None, Some("rmsDecay")],
        moments: 1,
    },
    Kind { class: "AdaDelta", new: Updater::ada_delta, decays: [None, Some("rho")], moments: 2 },
];

/// The class of each part of a [`Penalty`], the key of its weight, and whether the rate scales it.
const PENALTIES: [(&str, &str, Option<bool>); 4] = [
    ("L1Regularization", "l1", None),
    ("L2Regularization", "l2", None),
    ("WeightDecay", "coeff", Some(true)),
    ("WeightDecay", "coeff", Some(false)),
];

/// Makes a clipping from its threshold.
type NewClipping = fn(f64) -> Clipping;

const CLIPPINGS: [(&str, NewClipping); 5] = [
    ("ClipElementWiseAbsoluteValue", Clipping::Elements),
    ("ClipL2PerLayer", Clipping::NormPerLayer),
    ("ClipL2PerParamType", Clipping::NormPerParameter),
    ("RenormalizeL2PerLayer", |_| Clipping::UnitNormPerLayer),
    ("RenormalizeL2PerParamType", |_| Clipping::UnitNormPerParameter),
];

pub(super) fn is_updater(class: &str) -> bool {
    KINDS.iter().any(|kind| kind.class == class)
}

fn kind_of(updater: Config<'_>) -> Result<&'static Kind> {
    KINDS
        .iter()
        .find(|kind| kind.class == updater.class())
        .ok_or_else(|| updater.unknown("updater"))
}

/// Returns how many numbers an updater keeps for each parameter.
pub(super) fn moment_count(updater: Config<'_>) -> Result<usize> {
    Ok(kind_of(updater)?.moments)
}

/// Returns the key of a layer's updater. The layers that DL4J builds on SameDiff have another.
fn updater_key(layer: Config<'_>) -> &'static str {
    if layer.class() == "SelfAttentionLayer" { "updater" } else { "iupdater" }
}

/// Returns the updater of a layer's biases, or of its other parameters.
pub(super) fn updater_of(layer: Config<'_>, is_bias: bool) -> Option<Config<'_>> {
    layer.get("biasUpdater").filter(|_| is_bias).or(layer.get(updater_key(layer)))
}

pub(super) fn is_frozen(layer: Config<'_>) -> bool {
    layer.nest().any(|layer| layer.class().starts_with("FrozenLayer"))
}

fn read_schedule(config: Config<'_>) -> Result<Schedule> {
    let first = config.number("initialValue");
    let gamma = config.number("gamma");
    let power = config.number("power");
    let end = config.count("maxIter");
    let schedule = match config.class() {
        "FixedSchedule" => config.number("value")?.into(),
        "ExponentialSchedule" => Schedule::exponential(first?, gamma?),
        "StepSchedule" => {
            Schedule::stepped(first?, config.number("decayRate")?, config.count("step")?)
        }
        "InverseSchedule" => Schedule::inverse(first?, gamma?, power?),
        "PolySchedule" => Schedule {
            curve: Curve::Rising { first: first?, power: power?, end: end? },
            ..0.0.into()
        },
        "SigmoidSchedule" => Schedule::sigmoid(first?, gamma?, config.count("stepSize")?),
        "RampSchedule" => {
            read_schedule(config.part("baseSchedule")?)?.warm_up(config.count("numIter")?)
        }
        "MapSchedule" => {
            let entries = config.0["values"].as_object().into_iter().flatten();
            let rates: Option<Vec<_>> =
                entries.map(|(start, rate)| start.parse().ok().zip(rate.as_f64())).collect();
            Schedule::piecewise(
                rates.ok_or_else(|| refuse("a MapSchedule must take counts to rates"))?,
            )
        }
        // These two are ours.
        "FallingSchedule" => Schedule::polynomial(first?, power?, end?),
        "CosineSchedule" => Schedule::cosine(first?, config.number("finalValue")?, end?),
        _ => return Err(config.unknown("schedule")),
    };
    Ok(if config.text("scheduleType") == Some("EPOCH") { schedule.per_epoch() } else { schedule })
}

fn write_schedule(schedule: &Schedule) -> Value {
    let (class, fields) = match schedule.curve {
        Curve::Fixed(value) => ("FixedSchedule", json!({ "value": value })),
        Curve::Stepped { first, factor, every } => {
            ("StepSchedule", json!({ "initialValue": first, "decayRate": factor, "step": every }))
        }
        Curve::Inverse { first, gamma, power } => {
            ("InverseSchedule", json!({ "initialValue": first, "gamma": gamma, "power": power }))
        }
        Curve::Rising { first, power, end } => {
            ("PolySchedule", json!({ "initialValue": first, "power": power, "maxIter": end }))
        }
        Curve::Polynomial { first, power, end } => {
            ("FallingSchedule", json!({ "initialValue": first, "power": power, "maxIter": end }))
        }
        Curve::Sigmoid { first, gamma, middle } => (
            "SigmoidSchedule",
            json!({ "initialValue": first, "gamma": gamma, "stepSize": middle }),
        ),
        Curve::Cosine { first, last, end } => {
            ("CosineSchedule", json!({ "initialValue": first, "finalValue": last, "maxIter": end }))
        }
        Curve::Piecewise(ref rates) => {
            let values =
                Value::from_iter(rates.iter().map(|&(start, rate)| (start.to_string(), rate)));
            ("MapSchedule", json!({ "values": values }))
        }
    };
    let unit = if schedule.counts_epochs { "EPOCH" } else { "ITERATION" };
    let base = object(class, merged(fields, json!({ "scheduleType": unit })));
    if schedule.ramp > 1 {
        object("RampSchedule", json!({ "baseSchedule": base, "numIter": schedule.ramp }))
    } else {
        base
    }
}

/// DL4J has a `RampSchedule`, but cannot read it back.
fn is_dl4js(schedule: &Schedule) -> bool {
    schedule.ramp <= 1 && !matches!(schedule.curve, Curve::Polynomial { .. } | Curve::Cosine { .. })
}

pub(super) fn read_updater(config: Config<'_>) -> Result<Updater> {
    let kind = kind_of(config)?;
    let mut updater = (kind.new)();
    if config.get("momentumISchedule").or(config.get("momentumSchedule")).is_some() {
        return Err(refuse("a schedule of momentum is not supported"));
    }
    if !matches!(kind.class, "NoOp" | "AdaDelta") {
        updater.rate = match config.get("learningRateSchedule") {
            Some(schedule) => read_schedule(schedule)?,
            None => config.number("learningRate").map_or(updater.rate, Schedule::from),
        };
    }
    for (decay, key) in updater.decays.iter_mut().zip(kind.decays) {
        *decay = key.map_or(*decay, |key| config.number_or(key, *decay));
    }
    // DL4J's AdaMax has an epsilon, and does not use it.
    if updater.epsilon > 0.0 {
        updater.epsilon = config.number_or("epsilon", updater.epsilon);
    }
    Ok(updater)
}

fn write_updater(updater: &Updater) -> Value {
    let kind =
        KINDS.iter().find(|kind| (kind.new)().rule == updater.rule).expect("each rule has a kind");
    let mut fields = match updater.rate.curve {
        _ if updater.rule == Rule::AdaDelta => json!({}),
        Curve::Fixed(rate) if updater.rate.ramp <= 1 => json!({ "learningRate": rate }),
        _ => json!({ "learningRateSchedule": write_schedule(&updater.rate) }),
    };
    for (decay, key) in updater.decays.into_iter().zip(kind.decays) {
        key.into_iter().for_each(|key| fields[key] = decay.into());
    }
    if (kind.new)().epsilon > 0.0 {
        fields["epsilon"] = updater.epsilon.into();
    }
    object(kind.class, fields)
}

fn read_penalty(layer: Config<'_>, key: &str) -> Result<Penalty> {
    let mut weights = [0.0; 4];
    for part in layer.list(key) {
        let is_kind = |&(class, _, scaled): &(&str, &str, Option<bool>)| {
            class == part.class()
                && scaled.is_none_or(|scaled| scaled == part.flag("applyLR", true))
        };
        let number = PENALTIES.iter().position(is_kind).ok_or_else(|| part.unknown("penalty"))?;
        let weight = part.part(PENALTIES[number].1)?;
        weights[number] +=
            weight.number("value").map_err(|_| weight.unknown("schedule of a penalty"))?;
    }
    let mut penalty = Penalty::default();
    [penalty.l1, penalty.l2, penalty.weight_decay, penalty.fixed_decay] = weights;
    Ok(penalty)
}

/// The weights are in the order of the fields of [`Penalty`].
pub(super) fn write_penalty(weights: [f64; 4]) -> Value {
    let part = |((class, key, scaled), weight): ((&str, &str, Option<bool>), f64)| {
        let mut fields = json!({ key: object("FixedSchedule", json!({ "value": weight })) });
        scaled.into_iter().for_each(|scaled| fields["applyLR"] = scaled.into());
        object(class, fields)
    };
    PENALTIES.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0).map(part).collect()
}

/// Returns how the layer of a vertex is trained, if it is not frozen. It fails for a way that we lack.
pub(super) fn read(vertex: Config<'_>) -> Result<Learning> {
    let mut learning = Learning::default();
    let Some(layer) = vertex.layer().map(Config::innermost) else { return Ok(learning) };
    learning.updater = updater_of(layer, false).map(read_updater).transpose()?;
    learning.bias_updater = layer.get("biasUpdater").map(read_updater).transpose()?;
    learning.penalty = read_penalty(layer, "regularization")?;
    learning.bias_penalty = read_penalty(layer, "regularizationBias")?;
    let clipping =
        CLIPPINGS.iter().find(|(name, _)| layer.text("gradientNormalization") == Some(name));
    learning.clipping =
        clipping.map(|(_, new)| new(layer.number_or("gradientNormalizationThreshold", 1.0)));
    Ok(learning)
}

fn is_plain(dropout: Config<'_>) -> bool {
    matches!(dropout.class(), "Dropout" | "SpatialDropout")
        && dropout.get("pschedule").or(dropout.get("pSchedule")).is_none()
}

/// Takes from a layer that has been trained afresh the settings that its training did not follow.
pub(super) fn clear_unsupported(layer: &mut Value) {
    let keeps_dropout = Config(layer).get("idropout").is_some_and(is_plain);
    let is_kept = |key: &str| {
        !matches!(key, "weightNoise" | "lossFunction" | "constraints" | "momentumSchedule")
            && (key != "idropout" || keeps_dropout)
    };
    layer.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| is_kept(key)));
    layer.get_mut("lambda").into_iter().for_each(|weight| *weight = 0.into());
}

/// Names a setting of a vertex that its training followed, and ours would not.
pub(super) fn unsupported(vertex: Config<'_>) -> Option<&'static str> {
    let conf = vertex.get("layerConf")?;
    let layer = vertex.layer()?.innermost();
    let has_entries = |key| layer.0[key].as_object().is_some_and(|entries| !entries.is_empty());
    let settings = [
        (
            "optimizationAlgo",
            conf.text("optimizationAlgo").is_some_and(|name| name != "STOCHASTIC_GRADIENT_DESCENT"),
        ),
        ("minimize", !conf.flag("minimize", true)),
        ("numIterations", conf.number_or("numIterations", 1.0) > 1.0),
        ("useDropConnect", conf.flag("useDropConnect", false)),
        ("learningRatePolicy", conf.text("learningRatePolicy").is_some_and(|name| name != "None")),
        ("momentumSchedule", has_entries("momentumSchedule")),
        // Only a softmax with its cross-entropy had today's gradient in 0.5.
        (
            "lossFunction",
            layer.get("lossFn").zip(layer.text("lossFunction")).is_some_and(|(_, name)| {
                !matches!(name, "MCXENT" | "NEGATIVELOGLIKELIHOOD")
                    || layer.activation("activationFn").ok() != Some(Activation::Softmax)
            }),
        ),
        ("weightNoise", layer.get("weightNoise").is_some()),
        ("constraints", layer.list("constraints").next().is_some()),
        ("idropout", layer.get("idropout").is_some_and(|dropout| !is_plain(dropout))),
        (
            "lambda",
            layer.class() == "CenterLossOutputLayer" && layer.number_or("lambda", 0.0) > 0.0,
        ),
    ];
    settings.into_iter().find(|&(_, is_set)| is_set).map(|(name, _)| name)
}

/// Returns the settings of `layer` for DL4J, and those of them that are otherwise for us. Where DL4J lacks a
/// schedule, it gets the rate that is due after `state`.
pub(super) fn write(
    layer: Config<'_>,
    learning: &Learning,
    state: &UpdaterState,
) -> Result<[Value; 2]> {
    let penalty = |penalty: Penalty| {
        write_penalty([penalty.l1, penalty.l2, penalty.weight_decay, penalty.fixed_decay])
    };
    let limit = match learning.clipping {
        Some(
            Clipping::Elements(most)
            | Clipping::NormPerLayer(most)
            | Clipping::NormPerParameter(most),
        ) => most,
        _ => 1.0,
    };
    let clipping = CLIPPINGS.iter().find(|(_, new)| Some(new(limit)) == learning.clipping);
    let mut theirs = json!({
        "regularization": penalty(learning.penalty),
        "regularizationBias": penalty(learning.bias_penalty),
        "gradientNormalization": clipping.map_or("None", |(name, _)| name),
        "gradientNormalizationThreshold": limit,
        "biasUpdater": null,
        // DL4J needs one even where nothing is trained.
        updater_key(layer): object("Sgd", json!({})),
    });
    let mut ours = json!({});
    if learning.updater.is_none() {
        ours[updater_key(layer)] = Value::Null;
    }
    for (key, updater) in
        [(updater_key(layer), &learning.updater), ("biasUpdater", &learning.bias_updater)]
    {
        let Some(updater) = updater else { continue };
        theirs[key] = write_updater(updater);
        if !is_dl4js(&updater.rate) {
            let rate = updater.rate(state)?.item::<f64>()?.into();
            ours[key] = std::mem::replace(
                &mut theirs[key],
                write_updater(&Updater { rate, ..updater.clone() }),
            );
        }
    }
    if learning.is_frozen {
        // Momentum and penalties would move a layer that DL4J calls frozen.
        let still = json!({ "regularization": [], "regularizationBias": [], "biasUpdater": null, updater_key(layer): object("Sgd", json!({})) });
        ours = merged(theirs.clone(), ours);
        theirs = merged(theirs, still);
    }
    Ok([theirs, ours])
}
