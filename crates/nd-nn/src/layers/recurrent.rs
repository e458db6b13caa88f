//! Recurrent layers. At a masked step the state passes on unchanged, and the output is 0.

use std::sync::Arc;

use nd_index::{Error, Result};
use nd_tensor::{Tensor, concat, stack, where_};

use super::vertex::last_step;
use super::{ONES, ZEROS, sequence_features};
use crate::layer::shared;
use crate::{Activation, Context, Init, Layer, Parameter};

/// Declares the `weight` and the `recurrent` weight of so many gates.
fn declare(input: &[usize], units: usize, gates: usize, init: Init) -> Result<Vec<Parameter>> {
    let features = sequence_features(input)?;
    let matrix = |name, rows: usize| {
        Parameter::weight(name, [rows, units.saturating_mul(gates)], init)
            .fans(rows, units)
            .in_parts(&vec![init; gates])
    };
    Ok(vec![matrix("weight", features), matrix("recurrent", units)])
}

/// Runs `cell` over the steps. It gets `x @ weight + bias` and the states, of which the first is the output.
/// With `resets`, a masked step sets them to 0.
fn unroll<const N: usize>(
    x: &Tensor,
    cx: &mut Context,
    names: [&str; N],
    resets: bool,
    cell: impl Fn(&Tensor, &[Tensor; N]) -> Result<[Tensor; N]>,
) -> Result<Tensor> {
    let &[batch, features, time @ 1..=usize::MAX] = x.shape() else {
        return Err(Error::rank(
            "layer",
            x.shape(),
            "sequences of [batch, features, time] with a step",
        ));
    };
    let weight = cx.parameter("weight")?;
    let rows = x.permute([2, 0, 1])?.reshape([time * batch, features])?;
    let inputs = rows.matmul(&weight)?.try_add(cx.parameter("bias")?)?.reshape([
        time,
        batch,
        weight.shape()[1],
    ])?;
    let zeros = Tensor::zeros([batch, cx.parameter("recurrent")?.shape()[0]], x.dtype())?;
    let states = names.map(|name| cx.carried(name).unwrap_or(&zeros).clone());
    if states[0].shape() != zeros.shape() {
        let message = format_args!(
            "it carries {} sequences, and cannot go on with {batch}",
            states[0].shape()[0]
        );
        return Err(Error::shapes("layer", states[0].shape(), x.shape(), message));
    }
    let mask = cx.mask_for(x)?;
    let sequences = [Ok(inputs)]
        .into_iter()
        .chain(mask.map(|mask| mask.move_axis(2, 0)))
        .collect::<Result<Vec<_>>>()?;
    let advance = |step: &[Tensor], states: &[Tensor]| {
        let next = cell(&step[0], states.try_into().expect("each state is passed on"))?;
        let Some(counts) = step.get(1) else { return Ok(next.into()) };
        let kept = |(next, state)| where_(counts, next, if resets { &zeros } else { state });
        next.iter().zip(states).map(kept).collect()
    };
    if let Some(scan) = &cx.pass.scan {
        return cx
            .masked(&scan.record(sequences, states.into(), &advance)?.permute([1, 2, 0])?, 0.0);
    }
    let mut states = Vec::from(states);
    let mut outputs = Vec::new();
    for step in 0..time {
        states = advance(
            &sequences.iter().map(|x| x.index_axis(step, 0)).collect::<Result<Vec<_>>>()?,
            &states,
        )?;
        outputs.push(states[0].clone());
    }
    names.into_iter().zip(states).for_each(|(name, state)| cx.carry(name, state));
    cx.masked(&stack(outputs, 0)?.permute([1, 2, 0])?, 0.0)
}

/// Returns the blocks of columns that belong to each gate.
fn gates<const N: usize>(all: &Tensor) -> Result<[Tensor; N]> {
    Ok(all.split(N, 1)?.try_into().expect("there are so many"))
}

/// `h' = activation(x @ weight + h @ recurrent + bias)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SimpleRnn {
    #[doc(hidden)]
    pub units: usize,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    /// Whether a masked step sets the state to 0, as in DL4J.
    #[doc(hidden)]
    pub resets: bool,
}

impl SimpleRnn {
    /// Returns one with so many units.
    pub fn new(units: usize) -> Self {
        Self { units, activation: Activation::Tanh, init: Init::Xavier, resets: false }
    }

    setters! {
        /// Sets the activation. The default is `Tanh`.
        activation: Activation;
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
    }
}

impl Layer for SimpleRnn {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        Ok([
            declare(input, self.units, 1, self.init)?,
            vec![Parameter::bias("bias", [self.units], ZEROS)],
        ]
        .concat())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let recurrent = cx.parameter("recurrent")?;
        unroll(x, cx, ["hidden"], self.resets, |input, [h]| {
            Ok([self.activation.apply(&input.try_add(h.matmul(&recurrent)?)?)?])
        })
    }
}

/// A long short-term memory. The columns of its `weight`, `recurrent` and `bias` are those of the candidate, and
/// then of the forget, output and input gates, as in DL4J. The forget gate's bias starts at 1.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "LSTM")]
#[non_exhaustive]
pub struct Lstm {
    #[doc(hidden)]
    pub units: usize,
    #[doc(hidden)]
    pub has_peepholes: bool,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub gate_activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    /// Whether a masked step sets the state to 0, as in DL4J.
    #[doc(hidden)]
    pub resets: bool,
}

impl Lstm {
    /// Returns one with so many units.
    pub fn new(units: usize) -> Self {
        Self {
            units,
            has_peepholes: false,
            activation: Activation::Tanh,
            gate_activation: Activation::Sigmoid,
            init: Init::Xavier,
            resets: false,
        }
    }

    /// Returns Graves's, whose gates also see the cell, through `peepholes` of `[units, 3]`.
    #[doc(alias = "GravesLSTM")]
    pub fn graves(units: usize) -> Self {
        Self { has_peepholes: true, ..Self::new(units) }
    }

    setters! {
        /// Sets that of the candidate and the output. The default is `Tanh`.
        activation: Activation;
        /// Sets that of the gates. The default is `Sigmoid`.
        gate_activation: Activation;
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
    }
}

impl Layer for Lstm {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let mut parameters = declare(input, self.units, 4, self.init)?;
        parameters.push(
            Parameter::bias("bias", [self.units.saturating_mul(4)], ZEROS)
                .in_parts(&[ZEROS, ONES, ZEROS, ZEROS]),
        );
        parameters.extend(self.has_peepholes.then(|| {
            Parameter::weight("peepholes", [self.units, 3], ZEROS).clipped_with("recurrent")
        }));
        Ok(parameters)
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let recurrent = cx.parameter("recurrent")?;
        let peepholes =
            self.has_peepholes.then(|| cx.parameter("peepholes")?.unstack(1)).transpose()?;
        let gate = |sum: &Tensor, number: usize, cell: &Tensor| match &peepholes {
            Some(peepholes) => {
                self.gate_activation.apply(&sum.try_add(cell.try_mul(&peepholes[number])?)?)
            }
            None => self.gate_activation.apply(sum),
        };
        unroll(x, cx, ["hidden", "cell"], self.resets, |input, [h, cell]| {
            let [candidate, forget, output, admit] = gates(&input.try_add(h.matmul(&recurrent)?)?)?;
            let new = gate(&admit, 2, cell)?.try_mul(self.activation.apply(&candidate)?)?;
            let cell = gate(&forget, 0, cell)?.try_mul(cell)?.try_add(new)?;
            Ok([gate(&output, 1, &cell)?.try_mul(self.activation.apply(&cell)?)?, cell])
        })
    }
}

/// A gated recurrent unit, as PyTorch has it. The columns of its `weight`, `recurrent` and `bias` are those of the
/// reset gate, the update gate and the candidate. The reset gate also covers a `recurrent_bias`.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "GRU")]
pub struct Gru {
    units: usize,
    init: Init,
}

impl Gru {
    /// Returns one with so many units.
    pub fn new(units: usize) -> Self {
        Self { units, init: Init::Xavier }
    }

    setters! {
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
    }
}

impl Layer for Gru {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let biases = [
            Parameter::bias("bias", [self.units.saturating_mul(3)], ZEROS),
            Parameter::bias("recurrent_bias", [self.units], ZEROS),
        ];
        Ok([declare(input, self.units, 3, self.init)?, biases.into()].concat())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let recurrent = cx.parameter("recurrent")?;
        let recurrent_bias = cx.parameter("recurrent_bias")?;
        unroll(x, cx, ["hidden"], false, |input, [h]| {
            let [reset, update, candidate] = gates(input)?;
            let [old_reset, old_update, old_candidate] = gates(&h.matmul(&recurrent)?)?;
            let reset = reset.try_add(old_reset)?.sigmoid()?;
            let update = update.try_add(old_update)?.sigmoid()?;
            let candidate = candidate
                .try_add(reset.try_mul(old_candidate.try_add(&recurrent_bias)?)?)?
                .tanh()?;
            Ok([h.try_sub(&candidate)?.try_mul(update)?.try_add(candidate)?])
        })
    }
}

/// How the two directions of a [`Bidirectional`] are put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Directions {
    /// The forward features, and then the backward ones.
    Concat,
    /// Their sum.
    Add,
    /// Their product.
    Multiply,
    /// Their mean.
    Average,
}

/// Runs a layer `forward` and `backward` in time, with parameters for each.
#[derive(Clone, Debug)]
#[doc(alias = "GravesBidirectionalLSTM")]
#[non_exhaustive]
pub struct Bidirectional {
    #[doc(hidden)]
    pub layer: Arc<dyn Layer>,
    #[doc(hidden)]
    pub directions: Directions,
    #[doc(hidden)]
    pub last_step: bool,
}

impl Bidirectional {
    /// Returns one that joins the features of the two.
    pub fn new(layer: impl Layer) -> Self {
        Self { layer: shared(Box::new(layer)), directions: Directions::Concat, last_step: false }
    }

    setters! {
        /// Sets how the two are put together.
        directions: Directions;
        /// Sets whether it gives only where each direction ends, having seen the whole sequence, as `[batch, features]`.
        last_step: bool;
    }
}

impl Layer for Bidirectional {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        sequence_features(input)?;
        let own = self.layer.parameters(input)?;
        Ok(["forward", "backward"]
            .iter()
            .flat_map(|part| own.iter().map(|each| each.clone().within(part)))
            .collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        cx.need_whole(x)?;
        let reversed = |mask: Option<&Tensor>| mask.map(|mask| mask.flip(1)).transpose();
        let mask = cx.mask().cloned();
        let one_way = |part, x: &Tensor, cx: &mut Context| {
            let y = cx.within(part, &*self.layer, x)?;
            if self.last_step { last_step(&y, cx) } else { Ok(y) }
        };
        // The backward direction starts afresh in each part of a sequence.
        let memory = cx.pass.memory.take();
        cx.set_mask(reversed(mask.as_ref())?);
        let backward = one_way("backward", &x.flip(2)?, cx);
        cx.pass.memory = memory;
        let backward = backward.and_then(|y| if y.rank() == 3 { y.flip(2) } else { Ok(y) })?;
        cx.set_mask(mask);
        let forward = one_way("forward", x, cx)?;
        if self.last_step {
            cx.set_mask(None);
        }
        match self.directions {
            Directions::Concat => concat([forward, backward], 1),
            Directions::Add => forward.try_add(backward),
            Directions::Multiply => forward.try_mul(backward),
            Directions::Average => forward.try_add(backward)?.try_mul(0.5),
        }
    }
}
