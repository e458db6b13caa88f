//! Rates that change as training goes on.

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, where_};

use super::UpdaterState;

/// A learning rate, as a function of the number `i` of steps taken so far. A number converts to one that stays.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ISchedule")]
pub struct Schedule {
    #[doc(hidden)]
    pub curve: Curve,
    #[doc(hidden)]
    pub counts_epochs: bool,
    /// The steps over which it rises from 0.
    #[doc(hidden)]
    pub ramp: usize,
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Curve {
    Fixed(f64),
    Stepped {
        first: f64,
        factor: f64,
        every: usize,
    },
    Inverse {
        first: f64,
        gamma: f64,
        power: f64,
    },
    Polynomial {
        first: f64,
        power: f64,
        end: usize,
    },
    /// DL4J's `PolySchedule`.
    Rising {
        first: f64,
        power: f64,
        end: usize,
    },
    Sigmoid {
        first: f64,
        gamma: f64,
        middle: usize,
    },
    Cosine {
        first: f64,
        last: f64,
        end: usize,
    },
    Piecewise(Vec<(usize, f64)>),
}

impl From<f64> for Schedule {
    fn from(rate: f64) -> Self {
        Self::new(Curve::Fixed(rate))
    }
}

impl Schedule {
    fn new(curve: Curve) -> Self {
        Self { curve, counts_epochs: false, ramp: 0 }
    }

    /// `first * factor^i`.
    pub fn exponential(first: f64, factor: f64) -> Self {
        Self::stepped(first, factor, 1)
    }

    /// `first * factor^floor(i / every)`.
    pub fn stepped(first: f64, factor: f64, every: usize) -> Self {
        Self::new(Curve::Stepped { first, factor, every })
    }

    /// `first / (1 + gamma * i)^power`.
    pub fn inverse(first: f64, gamma: f64, power: f64) -> Self {
        Self::new(Curve::Inverse { first, gamma, power })
    }

    /// `first * (1 - i / end)^power`, and 0 from `end` on. DL4J's `PolySchedule` has `1 + i / end`, and so rises.
    pub fn polynomial(first: f64, power: f64, end: usize) -> Self {
        Self::new(Curve::Polynomial { first, power, end })
    }

    /// `first * sigmoid(gamma * (i - middle))`.
    pub fn sigmoid(first: f64, gamma: f64, middle: usize) -> Self {
        Self::new(Curve::Sigmoid { first, gamma, middle })
    }

    /// Half a cosine from `first` to `last`, which it reaches at `end` and keeps.
    pub fn cosine(first: f64, last: f64, end: usize) -> Self {
        Self::new(Curve::Cosine { first, last, end })
    }

    /// Each rate from its `i` on. One must start at 0.
    #[doc(alias = "MapSchedule")]
    pub fn piecewise(rates: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut rates = Vec::from_iter(rates);
        rates.sort_by_key(|&(start, _)| start);
        Self::new(Curve::Piecewise(rates))
    }

    /// Has `i` count epochs.
    #[must_use]
    pub fn per_epoch(self) -> Self {
        Self { counts_epochs: true, ..self }
    }

    /// Has it rise in a line over the first so many steps.
    #[must_use]
    #[doc(alias = "RampSchedule")]
    pub fn warm_up(self, steps: usize) -> Self {
        Self { ramp: steps, ..self }
    }

    fn is_sound(&self) -> bool {
        let is_rate = |rate: f64| (0.0..f64::INFINITY).contains(&rate);
        match self.curve {
            Curve::Fixed(rate)
            | Curve::Inverse { first: rate, .. }
            | Curve::Sigmoid { first: rate, .. } => is_rate(rate),
            Curve::Stepped { first, factor: other, every: count }
            | Curve::Polynomial { first, power: other, end: count }
            | Curve::Rising { first, power: other, end: count }
            | Curve::Cosine { first, last: other, end: count } => {
                is_rate(first) && is_rate(other) && count > 0
            }
            Curve::Piecewise(ref rates) => {
                matches!(rates[..], [(0, _), ..]) && rates.iter().all(|&(_, rate)| is_rate(rate))
            }
        }
    }

    /// Returns the rate for the next step, as an `f64` of rank 0.
    pub(super) fn at(&self, state: &UpdaterState) -> Result<Tensor> {
        if !self.is_sound() {
            return Err(Error::invalid(
                "updater",
                format_args!("{:?} does not give a rate of 0 or more at each step", self.curve),
            ));
        }
        let i = if self.counts_epochs { &state.epochs } else { &state.steps };
        let number = |value: f64| Tensor::scalar(value, DType::F64);
        let done = |end: usize| i.try_div(end)?.minimum(1);
        let rate = match self.curve {
            Curve::Fixed(rate) => number(rate)?,
            Curve::Stepped { first, factor, every } => {
                number(factor)?.powf(i.floor_div(every)?)?.try_mul(first)?
            }
            Curve::Inverse { first, gamma, power } => {
                i.try_mul(gamma)?.try_add(1)?.powf(-power)?.try_mul(first)?
            }
            Curve::Polynomial { first, power, end } => {
                where_(i.less(end)?, done(end)?.rsub(1)?.powf(power)?.try_mul(first)?, 0)?
            }
            Curve::Rising { first, power, end } => {
                where_(i.less(end)?, done(end)?.try_add(1)?.powf(power)?.try_mul(first)?, 0)?
            }
            Curve::Sigmoid { first, gamma, middle } => {
                i.try_sub(middle)?.try_mul(gamma)?.sigmoid()?.try_mul(first)?
            }
            Curve::Cosine { first, last, end } => done(end)?
                .try_mul(std::f64::consts::PI)?
                .cos()?
                .try_add(1)?
                .try_mul((first - last) / 2.0)?
                .try_add(last)?,
            Curve::Piecewise(ref rates) => {
                rates.iter().try_fold(number(0.0)?, |earlier, &(start, rate)| {
                    where_(i.less(start)?, earlier, rate)
                })?
            }
        };
        if self.ramp > 1 {
            rate.try_mul(state.steps.try_add(1)?.try_div(self.ramp)?.minimum(1)?)
        } else {
            Ok(rate)
        }
    }
}
