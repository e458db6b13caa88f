//! The layers that work along time, and those that wrap them.

use nd_index::{INFER, Result};
use nd_nn::{Activation, Attention, Bidirectional, Directions, Layer, Lstm, SimpleRnn, Vertex};
use nd_tensor::{Tensor, einsum, where_};

use super::part::shape_of;
use super::{Part, Site, preprocessor, wrapped};
use crate::dl4j::config::Config;
use crate::dl4j::layout::Slot;
use crate::dl4j::refuse;

/// Returns a recurrent layer's `part` with the slots of so many gates, and their peepholes if it has them.
fn recurrent(part: Part, config: Config<'_>, gates: usize) -> Result<Part> {
    let inputs = config.count("nin")?;
    let units = config.count("nout")?;
    let columns = units.saturating_mul(gates);
    let mut slots = vec![
        Slot::weight("weight", &[inputs, columns]),
        Slot::weight("recurrent", &[units, columns]),
    ];
    if config.class().starts_with("Graves") {
        let peepholes = Slot::weight("peepholes", &[units, 3]).parameter;
        slots.push(Slot::column_major(peepholes.clipped_with("recurrent")));
    }
    slots.push(Slot::bias("bias", columns));
    Ok(part.slots(slots).takes(&[inputs, INFER]).channels(config.channels("rnnDataFormat")))
}

pub(super) fn simple_rnn(config: Config<'_>) -> Result<Part> {
    if config.flag("hasLayerNorm", false) {
        return Err(refuse("a SimpleRnn with hasLayerNorm is not supported"));
    }
    let core = SimpleRnn::new(config.count("nout")?).activation(config.activation("activationFn")?);
    let mut resetting = core.clone();
    resetting.resets = true;
    recurrent(Part::of(resetting).core(core), config, 1)
}

fn resetting_lstm(config: Config<'_>) -> Result<Part> {
    let gates = config
        .get("gateActivationFn")
        .map_or(Ok(Activation::Sigmoid), |_| config.activation("gateActivationFn"))?;
    let mut core = Lstm::new(config.count("nout")?)
        .activation(config.activation("activationFn")?)
        .gate_activation(gates);
    core.has_peepholes = config.class().starts_with("Graves");
    let mut resetting = core.clone();
    resetting.resets = true;
    recurrent(Part::of(resetting).core(core), config, 4)
}

pub(super) fn lstm(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    resetting_lstm(config).map(|part| if site.is_handed_mask { part } else { part.ignoring_mask() })
}

fn both_ways(one: Part, directions: Directions, last_step: bool) -> Part {
    let slots = ["forward", "backward"]
        .iter()
        .flat_map(|way| one.slots.iter().map(|slot| slot.clone().within(way)));
    let both = Bidirectional::new(Part { slots: Vec::new(), ..one.clone() }).directions(directions);
    let mut core = both.clone().last_step(last_step);
    core.layer = one.core.clone().unwrap_or(core.layer);
    Part {
        slots: slots.collect(),
        takes: one.takes,
        channels: one.channels,
        ..Part::of(both).core(core)
    }
}

pub(super) fn graves_bidirectional(config: Config<'_>) -> Result<Part> {
    Ok(both_ways(resetting_lstm(config)?, Directions::Add, false))
}

pub(super) fn bidirectional(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let directions = match config.text("mode").unwrap_or("CONCAT") {
        "CONCAT" => Directions::Concat,
        "ADD" => Directions::Add,
        "MUL" => Directions::Multiply,
        "AVERAGE" => Directions::Average,
        other => return Err(refuse(format_args!("there is no mode {other:?}"))),
    };
    // Each level would double the parameters.
    if config.nest().skip(1).any(|inner| inner.class() == "Bidirectional") {
        return Err(refuse("a Bidirectional cannot hold another"));
    }
    Ok(both_ways(
        wrapped(config, Site { is_last: false, ..site })?,
        directions,
        config.nest().any(|inner| inner.class() == "LastTimeStep"),
    ))
}

pub(super) fn last_step(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let inner = wrapped(config, Site { is_last: false, is_handed_mask: true, ..site })?;
    Ok(inner.then(|y, cx| Vertex::LastStep.forward(&y, cx)))
}

pub(super) fn time_distributed(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let inner = wrapped(config, Site { is_last: false, ..site })?;
    let takes = inner.takes.iter().map(|shape| [shape, &[INFER][..]].concat()).collect();
    let part =
        inner.first(preprocessor::steps_to_rows).then(|y, cx| preprocessor::rows_to_steps(&y, cx));
    Ok(Part { takes, ..part.channels(config.channels("rnnDataFormat")) })
}

/// The steps whose features all have one value are masked, for the layer within it alone.
pub(super) fn mask_zero(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let padding = config.number_or("maskingValue", 0.0);
    let inner = wrapped(config, Site { is_handed_mask: true, ..site })?;
    let masking = inner.first(move |x, cx| {
        shape_of::<3>(x)?;
        cx.set_mask(Some(x.not_equal(padding)?.any_axis(1)?));
        Ok(x.clone())
    });
    Ok(masking.ending_mask())
}

pub(super) fn repeat(config: Config<'_>) -> Result<Part> {
    let steps = config.count("n")?;
    let part = Part::new(move |x, _| {
        let [batch, features] = shape_of(x)?;
        x.expand_dims(2)?.broadcast_to([batch, features, steps])
    });
    Ok(part.channels(config.channels("dataFormat")))
}

/// No step attends to a masked one, but a masked one attends to the others.
pub(super) fn attention(config: Config<'_>) -> Result<Part> {
    let inputs = config.count("nin")?;
    let projects = config.flag("projectInput", false);
    let heads = if projects { config.count("nheads")?.max(1) } else { 1 };
    let part = Part::new(move |x, cx| {
        let [batch, _, time] = shape_of(x)?;
        let projected = |name| {
            let all = if projects {
                einsum("bft,fu->but", [x, &cx.parameter(name)?])?
            } else {
                x.clone()
            };
            all.reshape([batch, heads, INFER, time])
        };
        let queries = projected("query")?;
        let mut scores = einsum("bhuq,bhuk->bhqk", [&queries, &projected("key")?])?
            .try_div((queries.shape()[2] as f64).sqrt())?;
        if let Some(mask) = cx.mask_for(x)? {
            // With nothing to attend to, DL4J attends to all.
            let is_seen = mask.try_bitor(mask.any_axis(nd_index::Keep(2))?.equal(false)?)?;
            scores = where_(is_seen.expand_dims(1)?, scores, f64::NEG_INFINITY)?;
        }
        let mixed: Tensor = einsum("bhqk,bhuk->bhuq", [&scores.softmax(3)?, &projected("value")?])?
            .reshape([batch, INFER, time])?;
        if projects { einsum("but,uo->bot", [&mixed, &cx.parameter("output")?]) } else { Ok(mixed) }
    })
    .takes(&[inputs, INFER]);
    if !projects {
        return Ok(part);
    }
    let units = heads.saturating_mul(config.count("headSize")?);
    let mut slots =
        Vec::from(["query", "key", "value"].map(|name| Slot::weight(name, &[inputs, units])));
    slots.push(Slot::weight("output", &[units, config.count("nout")?]).row_major());
    Ok(part.slots(slots).core(Attention::new(units, heads)))
}
