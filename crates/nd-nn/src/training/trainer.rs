//! The loop over epochs and batches.

use std::ops::ControlFlow;

use nd_graph::compile;
use nd_index::{Error, Result};
use nd_linalg::Channels;
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor};

use super::step::{Descent, Order, State};
use super::{Clipping, Learning, Updater, UpdaterState};
use crate::context::Pass;
use crate::network::Node;
use crate::{Dataset, Loss, Mode, Network, Parameters};

/// The settings of a run of training.
///
/// The loss, the updater, the penalties, the clipping and the truncation that it is given stay with the network.
/// One seed gives one result, and two runs of some epochs give what one run of them all does.
#[derive(Clone, Debug)]
#[must_use]
pub struct Trainer {
    start: Option<(Loss, Updater)>,
    epochs: usize,
    batch_size: usize,
    shuffle: bool,
    l1: Option<f64>,
    l2: Option<f64>,
    weight_decay: Option<f64>,
    clipping: Option<Clipping>,
    truncation: Option<usize>,
    validation: Option<Dataset>,
    patience: Option<usize>,
}

/// How far a run has come, after a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The epoch of this run, from 0.
    pub epoch: usize,
    /// The batches that this run has finished.
    pub batches_done: usize,
    /// The batches in all its epochs.
    pub total_batches: usize,
    /// The score of this batch, before it was learnt from.
    pub score: f64,
}

/// The scores of a run. A score is a loss with the penalties.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// That of each batch, before it was learnt from.
    pub batches: Vec<f64>,
    /// Their mean over the examples of each whole epoch.
    pub epochs: Vec<f64>,
    /// The loss alone of the validation set after each whole epoch, if there is one.
    pub validation: Vec<f64>,
}

macro_rules! options {
    ($($(#[$doc:meta])* $name:ident($field:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        pub fn $name(self, $field: $type) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl Trainer {
    /// Returns one that gives each output this loss, and each layer this updater. It runs one epoch of shuffled
    /// batches of 32.
    ///
    /// The settings of an earlier run or a file go, and those changed by [`Network::learning_mut`] stay. If the updater is
    /// new to the network, its schedule starts from the first step.
    pub fn new(loss: Loss, updater: Updater) -> Self {
        Self { start: Some((loss, updater)), ..Self::resume() }
    }

    /// Like [`new`](Self::new), with the losses and the updaters that the network has.
    pub fn resume() -> Self {
        Self {
            start: None,
            epochs: 1,
            batch_size: 32,
            shuffle: true,
            l1: None,
            l2: None,
            weight_decay: None,
            clipping: None,
            truncation: None,
            validation: None,
            patience: None,
        }
    }

    options! {
        /// Sets how often it goes through the data.
        epochs(epochs: usize);
        /// Sets the examples in a batch. The last of an epoch may have fewer.
        batch_size(batch_size: usize);
        /// Sets whether each epoch has an order of its own.
        shuffle(shuffle: bool);
        /// Sets [`Penalty::l1`](super::Penalty::l1) for all weights.
        l1(l1: f64);
        /// Sets [`Penalty::l2`](super::Penalty::l2) for all weights.
        l2(l2: f64);
        /// Sets [`Penalty::weight_decay`](super::Penalty::weight_decay) for all weights.
        weight_decay(weight_decay: f64);
        /// Sets the clipping of each layer.
        clipping(clipping: Clipping);
        /// Cuts sequences into parts of so many steps, and learns from each in turn. The state is carried from one
        /// to the next, and the gradient is not. It needs a label for each step.
        #[doc(alias("tBPTTLength", "tbptt"))]
        truncate(truncation: usize);
        /// Scores this data after each epoch.
        validation(validation: Dataset);
        /// Stops once so many epochs have not bettered the validation score. The network ends as it was at its best.
        #[doc(alias = "EarlyStopping")]
        stop_early(patience: usize);
    }

    /// Trains `network` on `data`. Its step is compiled.
    ///
    /// # Errors
    /// Fails when a setting or the data does not fit. It also fails when a score or a weight is not finite, and
    /// leaves the network with the last weights whose score was.
    pub fn fit(&self, network: &mut Network, data: &Dataset) -> Result<History> {
        self.fit_with(network, data, |_| ControlFlow::Continue(()))
    }

    /// Like [`fit`](Self::fit), with `report` called after each batch. It can stop the run.
    ///
    /// # Errors
    /// Fails as that does.
    #[doc(alias = "setListeners")]
    pub fn fit_with(
        &self,
        network: &mut Network,
        data: &Dataset,
        mut report: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<History> {
        let configured = self.configured(network)?;
        let state = State {
            parameters: configured.parameters.clone(),
            updater: configured.updater_state.clone(),
            memory: Parameters::new(),
        };
        let mut run = Run {
            network: &configured,
            good: state.clone(),
            state,
            best: None,
            history: History::default(),
        };
        let outcome = self.run(&mut run, data, &mut report).and_then(|()| run.check_weights());
        let Run { state, best, history, .. } = run;
        let state = best.map_or(state, |(.., best)| best);
        // A run that is refused at once changes nothing.
        if outcome.is_ok() || !history.batches.is_empty() {
            *network = Network {
                parameters: state.parameters,
                updater_state: state.updater,
                ..configured
            };
        }
        outcome.map(|()| history)
    }

    fn configured(&self, network: &Network) -> Result<Network> {
        if self.patience.is_some() && self.validation.is_none() {
            return Err(Error::invalid("fit", "`stop_early` needs a `validation` set"));
        }
        if self.patience == Some(0) || self.truncation == Some(0) {
            return Err(Error::invalid("fit", "neither `stop_early` nor `truncate` can take 0"));
        }
        let mut network = network.clone();
        match (&self.start, &network.descent.obstacle) {
            (Some((_, updater)), _) => start_afresh(&mut network, updater),
            (None, Some(obstacle)) => {
                let message = format_args!(
                    "its training cannot be resumed, since {obstacle}; `Trainer::new` starts afresh"
                );
                return Err(Error::invalid("fit", message));
            }
            (None, None) => {}
        }
        network.truncation = self.truncation.or(network.truncation);
        for node in &mut network.nodes {
            let mut common = node.common_learning.clone();
            let penalty = &mut common.penalty;
            penalty.l1 = self.l1.unwrap_or(penalty.l1);
            penalty.l2 = self.l2.unwrap_or(penalty.l2);
            penalty.weight_decay = self.weight_decay.unwrap_or(penalty.weight_decay);
            common.clipping = self.clipping.or(common.clipping);
            node.set_common_learning(common);
        }
        self.start.iter().try_for_each(|&(loss, _)| network.set_each_loss(loss))?;
        Ok(network)
    }

    fn run(
        &self,
        run: &mut Run<'_>,
        data: &Dataset,
        report: &mut dyn FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let network = run.network;
        let mut rng = Rng::new(network.seed);
        let key = rng.key();
        let step =
            compile(|(state, batch): &(State, Dataset)| network.train_step(state, batch, &key));
        let validate = |validation: &Dataset, parameters: &Parameters| {
            network
                .mean_loss(parameters, validation)
                .map_err(|error| error.context("the validation set"))
        };
        if let Some(validation) = &self.validation {
            validation
                .batches(1, None)?
                .take(1)
                .try_for_each(|first| validate(&first?, &run.state.parameters).map(drop))?;
        }
        'epochs: for epoch in 0..self.epochs {
            let mut order = rng.stream(run.state.updater.steps() as u64);
            let batches = data.batches(self.batch_size, self.shuffle.then_some(&mut order))?;
            let total_batches = batches.len().saturating_mul(self.epochs);
            let mut total = 0.0;
            for batch in batches {
                let batch = batch?;
                let score = run.learn(&batch, &|arguments| step.call(arguments))?;
                total += score * batch.count()? as f64;
                run.history.batches.push(score);
                if report(&Progress {
                    epoch,
                    batches_done: run.history.batches.len(),
                    total_batches,
                    score,
                })
                .is_break()
                {
                    break 'epochs;
                }
            }
            run.state.updater.end_epoch();
            run.history.epochs.push(total / data.count()? as f64);
            let Some(validation) = &self.validation else { continue };
            let score = validate(validation, &run.state.parameters)?;
            run.history.validation.push(score);
            if !score.is_finite() {
                run.check_weights()?;
                return Err(Error::invalid(
                    "fit",
                    format_args!("the validation score is {score} after epoch {epoch}"),
                ));
            }
            let Some(patience) = self.patience else { continue };
            match run.best {
                Some((least, then, _)) if least <= score && epoch - then >= patience => break,
                Some((least, ..)) if least <= score => {}
                _ => run.best = Some((score, epoch, run.state.clone())),
            }
        }

        Ok(())
    }
}

/// Gives `network` only this updater. Its counts and moments go on if it had that already.
fn start_afresh(network: &mut Network, updater: &Updater) {
    let had_it = |node: &Node| {
        node.parameters.is_empty() || node.common_learning.updater.as_ref() == Some(updater)
    };
    if !network.nodes.iter().all(had_it) || network.descent.order != Order::Current {
        network.updater_state = UpdaterState::new();
    }
    network.descent = Descent::default();
    network.truncation = None;
    let common = Learning { updater: Some(updater.clone()), ..Learning::default() };
    network.nodes.iter_mut().for_each(|node| node.set_common_learning(common.clone()));
}

type Step<'a> = &'a dyn Fn(&(State, Dataset)) -> Result<(Tensor, State)>;

/// A run that is under way.
struct Run<'a> {
    network: &'a Network,
    state: State,
    /// The last state whose score was finite.
    good: State,
    /// The least validation loss, its epoch and its state, if the run is to stop early.
    best: Option<(f64, usize, State)>,
    history: History,
}

impl Run<'_> {
    /// Takes a step on each part of `batch`, and returns the sum of their scores.
    fn learn(&mut self, batch: &Dataset, step: Step<'_>) -> Result<f64> {
        let mut total = 0.0;
        self.state.memory.clear();
        for part in self.parts(batch)? {
            // Outside a compiled step, an error can name the value that is wrong.
            let explain = |error| {
                self.network
                    .loss(&self.state.parameters, batch, &Mode::Inference, &mut Pass::default())
                    .err()
                    .unwrap_or(error)
            };
            let (score, next) = step(&(self.state.clone(), part)).map_err(explain)?;
            let score = score.item::<f64>()?;
            if !score.is_finite() {
                return Err(self.fall_back(format_args!("the score is {score}")));
            }
            total += score;
            self.good = std::mem::replace(&mut self.state, next);
        }
        Ok(total)
    }

    /// Cuts the time axis of the sequences, their masks, and the positions or classes that stand for them.
    fn parts(&self, batch: &Dataset) -> Result<Vec<Dataset>> {
        let Some(steps) = self.network.truncation else { return Ok(vec![batch.clone()]) };
        let time_axis = |x: &Tensor, is_mask: bool| match x.rank() {
            3 if self.network.channels == Channels::First => Some(2),
            3 => Some(1),
            2 if is_mask || !x.dtype().is_float() => Some(1),
            _ => None,
        };
        let length = |(x, _): &(Tensor, _)| time_axis(x, false).map(|axis| x.shape()[axis]);
        let time = batch.inputs.0.iter().find_map(length);
        let Some(time) =
            time.filter(|_| batch.labels.0.iter().all(|labels| length(labels) == time))
        else {
            return Err(Error::invalid(
                "fit",
                "`truncate` needs sequences, with a label for each step; positions and classes must be integers",
            ));
        };
        let part = |start: usize| {
            batch.map(|x, is_mask| {
                match time_axis(x, is_mask).filter(|&axis| x.shape()[axis] == time) {
                    Some(axis) => x.slice_axis(start..start.saturating_add(steps), axis),
                    None => Ok(x.clone()),
                }
            })
        };
        (0..time).step_by(steps).map(part).collect()
    }

    /// No score has yet shown what the last step did.
    fn check_weights(&mut self) -> Result<()> {
        for (name, weights) in &self.state.parameters {
            if !weights.is_finite()?.all()?.item::<bool>()? {
                let name = name.clone();
                return Err(self.fall_back(format_args!("{name:?} is not finite")));
            }
        }
        Ok(())
    }

    fn fall_back(&mut self, why: std::fmt::Arguments<'_>) -> Error {
        let steps = self.state.updater.steps();
        self.state = self.good.clone();
        let advice =
            "the network keeps its last good weights; check the data for NaN, or lower the rate";
        Error::invalid("fit", format_args!("{why} after {steps} steps; {advice}"))
    }
}
