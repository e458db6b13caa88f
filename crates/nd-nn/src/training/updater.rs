//! From gradients to changes of the parameters.

use std::collections::BTreeMap;

use nd_graph::{Tensors, Visitor};
use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

use super::Schedule;
use crate::Parameters;

/// What keeps AdaMax from dividing by 0.
const ADAMAX_FLOOR: f64 = 1e-32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Rule {
    Sgd,
    Nesterov,
    Adam,
    AmsGrad,
    AdaMax,
    Nadam,
    AdaBelief,
    AdaGrad,
    RmsProp,
    AdaDelta,
}

/// A rule that turns gradients into steps. The formulas and the defaults are DL4J's.
///
/// So Adam's epsilon is outside the correction for bias, unlike PyTorch's, and Nadam corrects only the mean.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("IUpdater", "optimizer"))]
pub struct Updater {
    #[doc(hidden)]
    pub rule: Rule,
    #[doc(hidden)]
    pub rate: Schedule,
    /// The share that a step keeps of the running mean of the gradients, and of that of their squares.
    #[doc(hidden)]
    pub decays: [f64; 2],
    #[doc(hidden)]
    pub epsilon: f64,
}

macro_rules! updaters {
    ($($(#[$doc:meta])* $name:ident = $rule:ident, $decays:expr, $epsilon:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(rate: impl Into<Schedule>) -> Self {
            Self { rule: Rule::$rule, rate: rate.into(), decays: $decays, epsilon: $epsilon }
        }
    )*};
}

impl Updater {
    updaters! {
        /// Plain gradient descent.
        sgd = Sgd, [0.0, 0.0], 0.0;
        /// Nesterov's momentum, of 0.9.
        #[doc(alias = "Nesterovs")]
        nesterov = Nesterov, [0.9, 0.0], 0.0;
        /// Adam, with a momentum of 0.9, a decay of 0.999 and an epsilon of 1e-8.
        adam = Adam, [0.9, 0.999], 1e-8;
        /// Adam, with the greatest mean square so far.
        ams_grad = AmsGrad, [0.9, 0.999], 1e-8;
        /// Adam, with a decaying maximum in place of the mean square.
        ada_max = AdaMax, [0.9, 0.999], 0.0;
        /// Adam, with Nesterov's momentum.
        nadam = Nadam, [0.9, 0.999], 1e-8;
        /// Adam, with the variance in place of the mean square, and an epsilon of 1e-14.
        ada_belief = AdaBelief, [0.9, 0.999], 1e-14;
        /// AdaGrad, with an epsilon of 1e-6.
        ada_grad = AdaGrad, [0.0, 0.0], 1e-6;
        /// RMSProp, with a decay of 0.95 and an epsilon of 1e-8.
        rms_prop = RmsProp, [0.0, 0.95], 1e-8;
    }

    /// AdaDelta, which needs no rate, with a decay of 0.95 and an epsilon of 1e-6.
    pub fn ada_delta() -> Self {
        Self { rule: Rule::AdaDelta, rate: 1.0.into(), decays: [0.0, 0.95], epsilon: 1e-6 }
    }

    /// Sets the share that a step keeps of the running mean of the gradients.
    #[must_use]
    #[doc(alias = "beta1")]
    pub fn momentum(self, momentum: f64) -> Self {
        Self { decays: [momentum, self.decays[1]], ..self }
    }

    /// Sets the share that a step keeps of the running mean of their squares.
    #[must_use]
    #[doc(alias("beta2", "rmsDecay", "rho"))]
    pub fn square_decay(self, decay: f64) -> Self {
        Self { decays: [self.decays[0], decay], ..self }
    }

    /// Sets what keeps it from dividing by 0.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// Returns the parameters and the state after one step. Those with no gradient stay. It is pure, so it can be compiled.
    ///
    /// # Errors
    /// Fails when a setting is out of range, or a gradient has no parameter of its name and shape.
    pub fn step(
        &self,
        parameters: &Parameters,
        gradients: &Parameters,
        state: &UpdaterState,
    ) -> Result<(Parameters, UpdaterState)> {
        let mut next = state.advanced()?;
        let mut moved = parameters.clone();
        for (name, gradient) in gradients {
            let missing = || {
                Error::invalid(
                    "updater",
                    format_args!("there is no parameter {name:?} of shape {:?}", gradient.shape()),
                )
            };
            let parameter = moved
                .get_mut(name)
                .filter(|parameter| parameter.shape() == gradient.shape())
                .ok_or_else(missing)?;
            let change = self.change(name, gradient, state, &mut next)?;
            *parameter = parameter.try_sub(change)?.to_dtype(parameter.dtype())?;
        }
        Ok((moved, next))
    }

    /// Returns the rate for the step after `state`, as an `f64` of rank 0.
    #[doc(hidden)]
    pub fn rate(&self, state: &UpdaterState) -> Result<Tensor> {
        self.rate.at(state)
    }

    /// Returns what its moments start from.
    #[doc(hidden)]
    pub fn first_moment(&self) -> f64 {
        if matches!(self.rule, Rule::AdaGrad | Rule::RmsProp) { self.epsilon } else { 0.0 }
    }

    fn check(&self) -> Result<()> {
        let [momentum, decay] = self.decays;
        let has_momentum =
            !matches!(self.rule, Rule::Sgd | Rule::AdaGrad | Rule::RmsProp | Rule::AdaDelta);
        let has_decay = !matches!(self.rule, Rule::Sgd | Rule::Nesterov | Rule::AdaGrad);
        let fits = |value: f64, is_taken: bool| {
            if is_taken { (0.0..1.0).contains(&value) } else { value == 0.0 }
        };
        let has_epsilon = !matches!(self.rule, Rule::Sgd | Rule::Nesterov | Rule::AdaMax);
        let epsilon_fits = if has_epsilon { self.epsilon >= 0.0 } else { self.epsilon == 0.0 };
        if fits(momentum, has_momentum) && fits(decay, has_decay) && epsilon_fits {
            return Ok(());
        }
        let advice =
            if self.rule == Rule::Sgd { "; `nesterov` is descent with momentum" } else { "" };
        let message = format_args!(
            "{:?} cannot take a momentum of {momentum}, a decay of {decay} and an epsilon of {}{advice}",
            self.rule, self.epsilon
        );
        Err(Error::invalid("updater", message))
    }

    /// Returns what is to be taken off the parameter `name`, and puts its moments into `next`. Those of halves are
    /// `f32`, since their squares would underflow.
    pub(super) fn change(
        &self,
        name: &str,
        gradient: &Tensor,
        state: &UpdaterState,
        next: &mut UpdaterState,
    ) -> Result<Tensor> {
        self.check()?;
        let dtype = if gradient.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
        let g = gradient.to_dtype(dtype)?;
        let [momentum, decay] = self.decays;
        let epsilon = self.epsilon;
        let known = state.moments.get(name).filter(|moments| moments.rule == self.rule);
        let old = |number: usize| {
            known.map_or_else(
                || Tensor::scalar(self.first_moment(), dtype),
                |moments| Ok(moments.tensors[number].clone()),
            )
        };
        let blend = |number: usize, keep: f64, new: &Tensor| {
            old(number)?.try_mul(keep)?.try_add(new.try_mul(1.0 - keep)?)
        };
        let over_root =
            |top: &Tensor, squares: &Tensor| top.try_div(squares.sqrt()?.try_add(epsilon)?);

        // Moments that start late are corrected by their own age.
        let age = known
            .map_or_else(|| Tensor::scalar(0, DType::F64), |moments| Ok(moments.age.clone()))?
            .try_add(1)?;
        let correction = |keep: f64| Tensor::scalar(keep, DType::F64)?.powf(&age)?.rsub(1);
        let rate = self.rate(state)?;
        let mean_rate = || rate.try_div(correction(momentum)?);
        let adam_rate = || mean_rate()?.try_mul(correction(decay)?.sqrt()?);

        let (direction, rate, tensors) = match self.rule {
            Rule::Sgd => (g, rate.clone(), vec![]),
            Rule::Nesterov => {
                let kept = old(0)?.try_mul(momentum)?;
                let velocity = kept.try_sub(g.try_mul(rate.to_dtype(dtype)?)?)?;
                (
                    kept.try_sub(velocity.try_mul(1.0 + momentum)?)?,
                    Tensor::scalar(1, DType::F64)?,
                    vec![velocity],
                )
            }
            Rule::Adam | Rule::AmsGrad | Rule::Nadam => {
                let mean = blend(0, momentum, &g)?;
                let squares = blend(1, decay, &g.square()?)?;
                match self.rule {
                    Rule::Adam => (over_root(&mean, &squares)?, adam_rate()?, vec![mean, squares]),
                    Rule::AmsGrad => {
                        let greatest = squares.maximum(old(2)?)?;
                        (over_root(&mean, &greatest)?, adam_rate()?, vec![mean, squares, greatest])
                    }
                    _ => {
                        let ahead = mean.try_mul(momentum)?.try_add(g.try_mul(1.0 - momentum)?)?;
                        (over_root(&ahead, &squares)?, mean_rate()?, vec![mean, squares])
                    }
                }
            }
            Rule::AdaMax => {
                let mean = blend(0, momentum, &g)?;
                let greatest = g.abs()?.maximum(old(1)?.try_mul(decay)?)?.try_add(ADAMAX_FLOOR)?;
                (mean.try_div(&greatest)?, mean_rate()?, vec![mean, greatest])
            }
            Rule::AdaBelief => {
                let mean = blend(0, momentum, &g)?;
                let variance = blend(1, decay, &g.try_sub(&mean)?.square()?)?.try_add(epsilon)?;
                (over_root(&mean, &variance)?, adam_rate()?, vec![mean, variance])
            }
            Rule::AdaGrad | Rule::RmsProp => {
                let squares = if self.rule == Rule::AdaGrad {
                    g.square()?.try_add(old(0)?)?
                } else {
                    blend(0, decay, &g.square()?)?
                };
                (over_root(&g, &squares)?, rate.clone(), vec![squares])
            }
            Rule::AdaDelta => {
                let squares = blend(0, decay, &g.square()?)?;
                let change = g
                    .try_mul(old(1)?.try_add(epsilon)?.sqrt()?)?
                    .try_div(squares.try_add(epsilon)?.sqrt()?)?;
                let changes = blend(1, decay, &change.square()?)?;
                (change, rate.clone(), vec![squares, changes])
            }
        };
        next.moments.insert(name.into(), Moments { rule: self.rule, age, tensors });
        direction.try_mul(rate.to_dtype(dtype)?)
    }
}

/// What an updater has learnt of one parameter's gradients.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Moments {
    pub rule: Rule,
    /// The steps that have gone into them, as an `f64` of rank 0.
    pub age: Tensor,
    pub tensors: Vec<Tensor>,
}

/// What updaters keep from one step to the next. It is made of tensors, so a compiled step takes it as an argument.
#[derive(Clone, Debug, PartialEq)]
pub struct UpdaterState {
    /// The two counts are `f64` of rank 0.
    #[doc(hidden)]
    pub steps: Tensor,
    #[doc(hidden)]
    pub epochs: Tensor,
    #[doc(hidden)]
    pub moments: BTreeMap<String, Moments>,
}

impl Default for UpdaterState {
    fn default() -> Self {
        Self::new()
    }
}

impl UpdaterState {
    /// Returns that before the first step.
    pub fn new() -> Self {
        let zero = Tensor::from(nd_index::Array::scalar(0.0_f64));
        Self { steps: zero.clone(), epochs: zero, moments: BTreeMap::new() }
    }

    /// Counts an epoch, for the schedules that go by them.
    pub fn end_epoch(&mut self) {
        self.epochs += 1;
    }

    pub(crate) fn steps(&self) -> usize {
        count(&self.steps)
    }

    #[doc(hidden)]
    pub fn epochs(&self) -> usize {
        count(&self.epochs)
    }

    pub(super) fn advanced(&self) -> Result<Self> {
        Ok(Self { steps: self.steps.try_add(1)?, ..self.clone() })
    }
}

fn count(tensor: &Tensor) -> usize {
    tensor.item::<u64>().expect("a network's own counts are known and whole") as usize
}

impl Tensors for Moments {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        let rule = visitor.setting(&self.rule);
        Ok(Self {
            rule,
            age: self.age.map_tensors(visitor)?,
            tensors: self.tensors.map_tensors(visitor)?,
        })
    }
}

impl Tensors for UpdaterState {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        let steps = self.steps.map_tensors(visitor)?;
        Ok(Self {
            steps,
            epochs: self.epochs.map_tensors(visitor)?,
            moments: self.moments.map_tensors(visitor)?,
        })
    }
}
