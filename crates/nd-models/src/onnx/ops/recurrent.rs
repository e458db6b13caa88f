//! Recurrent layers.

use nd_index::Result;
use nd_tensor::{Tensor, stack, where_};

use super::activation::{ramp, thresholded};
use super::product::product;
use super::{Family, Kernel, Node, Operands, divided, misfit, refusal, shape_of, widened};

pub(super) const OPERATORS: Family = &[("GRU", gru), ("LSTM", lstm), ("RNN", simple)];

// The operands, after the input.
const INPUT_WEIGHTS: usize = 1;
const STATE_WEIGHTS: usize = 2;
const BIASES: usize = 3;
const LENGTHS: usize = 4;
const FIRST_STATE: usize = 5;
const PEEPHOLES: usize = 7;

type Activation = Box<dyn Fn(&Tensor) -> Result<Tensor> + Send + Sync>;

#[derive(Clone, Copy)]
enum Cell {
    Simple,
    Gru { resets_product: bool },
    Lstm { couples_gates: bool },
}

impl Cell {
    fn gates(self) -> usize {
        match self {
            Self::Simple => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }

    /// The first state is the output.
    fn states(self) -> usize {
        if matches!(self, Self::Lstm { .. }) { 2 } else { 1 }
    }
}

struct Layer {
    cell: Cell,
    /// Whether each direction runs backwards.
    directions: &'static [bool],
    /// Those of each direction in turn.
    activations: Vec<Activation>,
    clip: Option<f64>,
    units: Option<usize>,
    has_batch_first: bool,
}

/// One direction of a layer.
struct Pass<'l> {
    layer: &'l Layer,
    activations: &'l [Activation],
    /// `[units, gates * units]`.
    weights: Tensor,
    bias: Tensor,
    peepholes: Option<Vec<Tensor>>,
}

/// Each activation that has an alpha or a beta takes the next of its list.
fn activations(n: &mut Node, defaults: &[&str], directions: usize) -> Result<Vec<Activation>> {
    let defaults = Vec::from_iter(defaults.repeat(directions).into_iter().map(String::from));
    let count = defaults.len();
    let names = n.or("activations", defaults)?;
    if names.len() < count {
        return Err(refusal(format_args!("it has {} activations, not {count}", names.len())));
    }
    let mut alphas = n.or::<Vec<f32>>("activation_alpha", Vec::new())?.into_iter();
    let mut betas = n.or::<Vec<f32>>("activation_beta", Vec::new())?.into_iter();
    let mut alpha = |default| f64::from(alphas.next().unwrap_or(default));
    let mut beta = |default| f64::from(betas.next().unwrap_or(default));
    let with = |a, b, function: fn(&Tensor, f64, f64) -> Result<Tensor>| -> Activation {
        Box::new(move |x| function(x, a, b))
    };
    let activation = |name: &String| -> Result<Activation> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "relu" => Box::new(Tensor::relu),
            "sigmoid" => Box::new(Tensor::sigmoid),
            "softplus" => Box::new(Tensor::softplus),
            "softsign" => Box::new(Tensor::softsign),
            "tanh" => Box::new(Tensor::tanh),
            "affine" => with(alpha(1.0), beta(0.0), |x, a, b| x.try_mul(a)?.try_add(b)),
            "elu" => with(alpha(1.0), 0.0, |x, a, _| x.elu(a)),
            "hardsigmoid" => with(alpha(0.2), beta(0.5), ramp),
            "leakyrelu" => with(alpha(0.01), 0.0, |x, a, _| x.leaky_relu(a)),
            "scaledtanh" => with(alpha(1.0), beta(1.0), |x, a, b| x.try_mul(b)?.tanh()?.try_mul(a)),
            "thresholdedrelu" => with(alpha(1.0), 0.0, |x, a, _| thresholded(x, a)),
            _ => return Err(refusal(format_args!("activation {name:?} is not supported"))),
        })
    };
    names[..count].iter().map(activation).collect()
}

impl Pass<'_> {
    fn activate(&self, which: usize, x: Tensor) -> Result<Tensor> {
        let clipped = self.layer.clip.map_or_else(|| Ok(x.clone()), |most| x.clamp(-most, most))?;
        self.activations[which](&clipped)
    }

    /// Returns the next states, given the input's share of the gates.
    fn step(&self, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
        let hidden = &states[0];
        let own = hidden.matmul(&self.weights)?.try_add(&self.bias)?;
        match self.layer.cell {
            Cell::Simple => Ok(vec![self.activate(0, own.try_add(input)?)?]),
            Cell::Gru { resets_product } => self.gru(input, &own, hidden, resets_product),
            Cell::Lstm { couples_gates } => {
                self.lstm(&own.try_add(input)?, &states[1], couples_gates)
            }
        }
    }

    /// The gates are update, reset and candidate.
    fn gru(
        &self,
        input: &Tensor,
        own: &Tensor,
        hidden: &Tensor,
        resets_product: bool,
    ) -> Result<Vec<Tensor>> {
        let input = input.split(3, -1)?;
        let own = own.split(3, -1)?;
        let update = self.activate(0, input[0].try_add(&own[0])?)?;
        let reset = self.activate(0, input[1].try_add(&own[1])?)?;
        let recalled = if resets_product {
            reset.try_mul(&own[2])?
        } else {
            let product = reset.try_mul(hidden)?.matmul(&self.weights.split(3, -1)?[2])?;
            product.try_add(&self.bias.split(3, -1)?[2])?
        };
        let candidate = self.activate(1, input[2].try_add(recalled)?)?;
        Ok(vec![update.rsub(1)?.try_mul(candidate)?.try_add(update.try_mul(hidden)?)?])
    }

    /// The gates are input, output, forget and candidate.
    fn lstm(&self, gates: &Tensor, cell: &Tensor, couples_gates: bool) -> Result<Vec<Tensor>> {
        let gates = gates.split(4, -1)?;
        let gate = |k: usize, cell: &Tensor| match &self.peepholes {
            Some(peepholes) => self.activate(0, gates[k].try_add(peepholes[k].try_mul(cell)?)?),
            None => self.activate(0, gates[k].clone()),
        };
        let admit = gate(0, cell)?;
        let keep = if couples_gates { admit.rsub(1)? } else { gate(2, cell)? };
        let candidate = self.activate(1, gates[3].clone())?;
        let cell = keep.try_mul(cell)?.try_add(admit.try_mul(candidate)?)?;
        Ok(vec![gate(1, &cell)?.try_mul(self.activations[2](&cell)?)?, cell])
    }
}

impl Layer {
    /// Returns the outputs of all steps, and then the last states. Past its length, a sequence gives zeros.
    fn run(&self, x: &Operands, input: &Tensor, direction: usize) -> Result<Vec<Tensor>> {
        let [steps, batch, _] = shape_of(input)?;
        let own = |operand: &Tensor| widened(&operand.index_axis(direction, 0)?);
        let weights = own(&x[STATE_WEIGHTS])?.t();
        let [units, width] = shape_of(&weights)?;
        if divided(width, self.cell.gates())? != units || self.units.is_some_and(|n| n != units) {
            return Err(misfit(format_args!("weights of {width} by {units} do not fit its size")));
        }
        let biases = match x.get(BIASES) {
            Some(biases) => own(biases)?.reshape([2, width])?,
            None => Tensor::zeros([2, width], input.dtype())?,
        };
        let count = self.activations.len() / self.directions.len();
        let pass = Pass {
            layer: self,
            activations: &self.activations[direction * count..][..count],
            weights,
            bias: biases.row(1)?,
            peepholes: x
                .get(PEEPHOLES)
                .map(|all| own(all)?.reshape([3, units])?.unstack(0))
                .transpose()?,
        };
        let input_weights = own(&x[INPUT_WEIGHTS])?.reshape([width, input.shape()[2]])?.t();
        let shares = product(x, input, &input_weights)?.try_add(biases.row(0)?)?;
        let first_state = |k: usize| match x.get(FIRST_STATE + k) {
            Some(all) => own(&self.arranged(all)?)?.broadcast_to([batch, units]),
            None => Tensor::zeros([batch, units], input.dtype()),
        };
        let mut states = (0..self.cell.states()).map(first_state).collect::<Result<Vec<_>>>()?;
        let lengths = x.get(LENGTHS).map(|lengths| lengths.reshape([batch, 1])).transpose()?;
        let mut outputs = vec![Tensor::zeros([batch, units], input.dtype())?; steps];
        for k in 0..steps {
            let step = if self.directions[direction] { steps - 1 - k } else { k };
            let mut next = pass.step(&shares.index_axis(step, 0)?, &states)?;
            outputs[step] = next[0].clone();
            if let Some(lengths) = &lengths {
                let goes_on = lengths.greater(step)?;
                outputs[step] = where_(&goes_on, &next[0], 0)?;
                let pick = |(new, old)| where_(&goes_on, new, old);
                next = next.into_iter().zip(states).map(pick).collect::<Result<_>>()?;
            }
            states = next;
        }
        let all = if steps == 0 { shares.slice_axis(..units, 2)? } else { stack(outputs, 0)? };
        Ok([vec![all], states].concat())
    }

    /// Swaps the first two axes if the batch comes first.
    fn arranged(&self, x: &Tensor) -> Result<Tensor> {
        if self.has_batch_first { x.swap_axes(0, 1) } else { Ok(x.clone()) }
    }

    fn apply(&self, x: &Operands) -> Result<Vec<Tensor>> {
        let input = widened(&self.arranged(&x[0])?)?;
        let [steps, ..] = shape_of::<3>(&input)?;
        if steps as u64 > x.limits.iterations {
            return Err(misfit(format_args!("{steps} steps are over the limit of iterations")));
        }
        let run = |direction| self.run(x, &input, direction);
        let passes = (0..self.directions.len()).map(run).collect::<Result<Vec<_>>>()?;
        let result = |k: usize| {
            let joined = stack(passes.iter().map(|results| &results[k]), -3)?;
            joined.move_axis(-2, if self.has_batch_first { 0 } else { -2 })?.to_dtype(x[0].dtype())
        };
        (0..=self.cell.states()).map(result).collect()
    }
}

fn layer(n: &mut Node, cell: Cell, default_activations: &[&str]) -> Result<Kernel> {
    let choices: [(&str, &[bool]); 3] =
        [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
    let directions = n.choice("direction", &choices)?;
    let layer = Layer {
        cell,
        directions,
        activations: activations(n, default_activations, directions.len())?,
        clip: n.get("clip")?,
        units: n.get("hidden_size")?,
        has_batch_first: n.or("layout", false)?,
    };
    let last = if matches!(cell, Cell::Lstm { .. }) { PEEPHOLES } else { FIRST_STATE };
    n.many(3..=last + 1, move |x| layer.apply(x))
}

fn simple(n: &mut Node) -> Result<Kernel> {
    layer(n, Cell::Simple, &["tanh"])
}

fn gru(n: &mut Node) -> Result<Kernel> {
    let cell = Cell::Gru { resets_product: n.or("linear_before_reset", false)? };
    layer(n, cell, &["sigmoid", "tanh"])
}

fn lstm(n: &mut Node) -> Result<Kernel> {
    let cell = Cell::Lstm { couples_gates: n.or("input_forget", false)? };
    layer(n, cell, &["sigmoid", "tanh", "tanh"])
}
