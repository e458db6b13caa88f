//! One step of training, in DL4J's order: the gradient, clipping, l1 and l2, the updater, and weight decay.

use nd_graph::{Tensors, Visitor, value_and_grad_aux};
use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::UpdaterState;
use crate::context::Pass;
use crate::layer::Role;
use crate::network::Node;
use crate::{Dataset, Mode, Network, Parameter, Parameters};

/// How a network that came from a file takes a step, until a [`Trainer`](super::Trainer) starts it afresh.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Descent {
    pub order: Order,
    /// Whether the loss is summed over the batch, and not averaged.
    pub sums: bool,
    /// What its training did that ours cannot.
    pub obstacle: Option<String>,
}

/// The orders that DL4J's step has had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Order {
    #[default]
    Current,
    /// In 1.0.0-beta3, l1 came after the updater.
    PenaltiesLast,
    /// Before that, the gradient was also a sum, and the whole change was divided by the size of the batch.
    DivisionLast,
}

/// All that a step changes.
#[derive(Clone, Debug)]
pub(super) struct State {
    pub(super) parameters: Parameters,
    pub(super) updater: UpdaterState,
    /// What recurrent layers carry to the next part of their sequences.
    pub(super) memory: Parameters,
}

impl Tensors for State {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        Ok(Self {
            parameters: self.parameters.map_tensors(visitor)?,
            updater: self.updater.map_tensors(visitor)?,
            memory: self.memory.map_tensors(visitor)?,
        })
    }
}

impl Node {
    pub(crate) fn trained(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| {
            let is_idle = parameter.is_unsupervised && !self.is_unsupervised;
            parameter.role != Role::Statistic && !self.learning.is_frozen && !is_idle
        })
    }

    /// Moves its parameters in `next`. `divisor` is the size of the batch, if the change is to be divided by it.
    fn descend(
        &self,
        gradients: &Parameters,
        order: Order,
        divisor: usize,
        state: &State,
        next: &mut State,
    ) -> Result<()> {
        let gradient = |parameter: &Parameter| gradients[&parameter.name].try_mul(divisor);
        let mut own = self.trained().map(gradient).collect::<Result<Vec<_>>>()?;
        if let Some(clipping) = self.learning.clipping {
            own = clipping
                .apply(&own, &Vec::from_iter(self.trained().map(|parameter| &*parameter.whole)))?;
        }
        for (Parameter { name, role, .. }, gradient) in self.trained().zip(own) {
            let w = &state.parameters[name];
            let penalty = self.learning.penalty_of(*role)?;
            let [early, late] = penalty.split(order);
            let updater = self.learning.updater_of(*role)?;
            let gradient = early.add_gradient(gradient, w)?;
            let mut change = late.add_gradient(
                updater.change(name, &gradient, &state.updater, &mut next.updater)?,
                w,
            )?;
            if penalty.weight_decay > 0.0 {
                let share = updater
                    .rate(&state.updater)?
                    .try_mul(penalty.weight_decay)?
                    .to_dtype(change.dtype())?;
                change = change.try_add(w.try_mul(share)?)?;
            }
            let moved = w.try_sub(change.try_div(divisor)?)?;
            next.parameters.insert(name.clone(), moved.to_dtype(w.dtype())?);
        }
        Ok(())
    }
}

impl Network {
    /// Returns what the penalties add to the score, as an `f64` of rank 0.
    pub(crate) fn penalty(&self, parameters: &Parameters) -> Result<Tensor> {
        let mut total = Tensor::scalar(0, DType::F64)?;
        for node in &self.nodes {
            for Parameter { name, role, .. } in node.trained() {
                let terms = node
                    .learning
                    .penalty_of(*role)
                    .map_err(|error| node.blame(error))?
                    .terms(&parameters[name])?;
                total = terms.into_iter().try_fold(total, |total, term| total.try_add(term))?;
            }
        }
        Ok(total)
    }

    /// Returns the score of `batch`, and the state after learning from it. Random draws follow `key` and the step count.
    pub(super) fn train_step(
        &self,
        state: &State,
        batch: &Dataset,
        key: &Tensor,
    ) -> Result<(Tensor, State)> {
        let mode = Mode::Training(key.stream(state.updater.steps.to_dtype(DType::U64)?)?);
        let names = self.nodes.iter().flat_map(Node::trained).map(|parameter| &parameter.name);
        let trained: Parameters =
            names.map(|name| (name.clone(), state.parameters[name].clone())).collect();
        let ((loss, (statistics, memory)), gradients) = value_and_grad_aux(&trained, |trained| {
            let mut parameters = state.parameters.clone();
            parameters.extend(trained.clone());
            let mut pass =
                Pass { memory: self.truncation.map(|_| state.memory.clone()), ..Pass::default() };
            let mean = self.loss(&parameters, batch, &mode, &mut pass)?;
            let loss = if self.descent.sums { mean.try_mul(batch.count()?)? } else { mean };
            Ok((loss, (pass.statistics, pass.memory.unwrap_or_default())))
        })?;
        let mut next = State {
            parameters: state.parameters.clone(),
            updater: state.updater.advanced()?,
            memory,
        };
        // A running statistic does not reach the loss, which must show that it is spoilt.
        let loss = statistics
            .values()
            .try_fold(loss, |loss, values| where_(values.is_finite()?.all()?, loss, f64::NAN))?;
        next.parameters.extend(statistics);
        let order = self.descent.order;
        let divisor =
            if order == Order::DivisionLast && !self.descent.sums { batch.count()? } else { 1 };
        for node in &self.nodes {
            node.descend(&gradients, order, divisor, state, &mut next)
                .map_err(|error| node.blame(error))?;
        }
        Ok((self.penalty(&state.parameters)?.try_div(divisor)?.try_add(loss)?, next))
    }
}
