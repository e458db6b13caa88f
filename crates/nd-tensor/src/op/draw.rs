//! Random draws.

use nd_index::{Array, DType, Dims, Float, Result, match_dtype};
use nd_random::Rng;

use super::converted;
use super::rule::{Outcome, RULE, Signature};
use crate::Tensor;
use crate::dtypes::{at_least_single, match_among};

/// A distribution. Each is as the method of [`Rng`] of its name, and after the key, its operands are
/// that one's parameters of the result's type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Draw {
    /// Another key. Its operand is the id, a `u64`.
    Stream,
    Uniform,
    Normal,
    LogNormal,
    Exponential,
    Gamma,
    Beta,
    ChiSquared,
    StudentT,
    /// The shape's last axis is as long as the operand.
    Dirichlet,
    /// The shape's last axis is as long as the mean.
    MultivariateNormal,
    TruncatedNormal,
    /// Both ends are included.
    Integers {
        low: i128,
        high: i128,
    },
    /// Its operand is the probability, an `f64`.
    Bernoulli,
    /// Its operand is the probability, an `f64`.
    Binomial {
        trials: u64,
    },
    /// Its operand is the mean, an `f64`.
    Poisson,
    Permutation,
    /// Positions below `len`, none of them twice.
    Distinct {
        len: usize,
    },
    /// Positions, in proportion to its operand, a vector of `f64`.
    Weighted,
}

impl Draw {
    /// The shape of a key, whose dtype is `u32`.
    pub(crate) const KEY: [usize; 1] = [3];

    pub(super) fn outcome(
        self,
        shape: &Dims,
        dtype: DType,
        operands: &[Signature],
    ) -> Result<Outcome> {
        let (key, parameters) = operands.split_first().expect("there is a key");
        if key.dtype != DType::U32 || key.shape != Self::KEY {
            let message =
                format_args!("{:?} of {} is not a key; `Rng::key` makes one", key.shape, key.dtype);
            return Err(nd_index::Error::invalid(RULE, message));
        }
        let result = Signature { dtype, shape: shape.clone() };
        result.require(|dtype| match self {
            Self::Integers { .. } => dtype.is_integer(),
            _ => dtype.is_float() || !self.is_continuous(),
        })?;
        for (number, parameter) in parameters.iter().enumerate() {
            match self {
                Self::Normal | Self::LogNormal => {
                    parameter.layout()?.check_broadcast(RULE, shape)?
                }
                Self::Dirichlet | Self::MultivariateNormal => {
                    let fits = parameter.shape.len() == number + 1
                        && parameter.shape.iter().all(|len| Some(len) == shape.last());
                    parameter.require_fit(
                        &result,
                        fits,
                        "parameters that are as long as each draw",
                    )?
                }
                Self::Weighted => parameter.lengths::<1>("a vector of weights").map(drop)?,
                _ => parameter.lengths::<0>("one value for each parameter").map(drop)?,
            }
        }
        Ok(Outcome::new(dtype, shape))
    }

    fn is_continuous(self) -> bool {
        use Draw::*;
        matches!(
            self,
            Uniform
                | Normal
                | LogNormal
                | Exponential
                | Gamma
                | Beta
                | ChiSquared
                | StudentT
                | Dirichlet
                | MultivariateNormal
                | TruncatedNormal
        )
    }

    pub(super) fn run(
        self,
        shape: &Dims,
        dtype: DType,
        mut operands: Vec<Tensor>,
    ) -> Result<Tensor> {
        let key = operands.remove(0);
        let mut rng = Rng::from_key([0, 1, 2].map(|i| key.typed::<u32>()[i]));
        let number = || operands[0].typed::<f64>().item();
        Ok(match self {
            Self::Stream => {
                Array::from(rng.stream(operands[0].typed::<u64>().item()?).to_key().to_vec()).into()
            }
            // These keep within bounds, so they must round to their own type.
            Self::Uniform | Self::TruncatedNormal => {
                match_dtype!(dtype, T: Float => self.bounded::<T>(&mut rng, shape, &operands)?,
                _ => unreachable!("the rule has checked the dtype"))
            }
            Self::Normal
            | Self::LogNormal
            | Self::Exponential
            | Self::Gamma
            | Self::Beta
            | Self::ChiSquared
            | Self::StudentT
            | Self::Dirichlet
            | Self::MultivariateNormal => {
                let parameters = converted(operands, at_least_single)?;
                match_among!(at_least_single, at_least_single(dtype), T: Float => self.unbounded::<T>(&mut rng, shape, &parameters)?)
            }
            Self::Integers { low, high } if dtype == DType::U64 => {
                rng.integers(shape, low as u64..=high as u64)?.into()
            }
            Self::Integers { low, high } => rng.integers(shape, low as i64..=high as i64)?.into(),
            Self::Bernoulli => rng.bernoulli(shape, number()?)?.into(),
            Self::Binomial { trials } => rng.binomial(shape, trials, number()?)?.into(),
            Self::Poisson => rng.poisson(shape, number()?)?.into(),
            Self::Permutation => rng.permutation(shape[0])?.into(),
            Self::Distinct { len } => rng.distinct_positions(len, shape[0])?.into(),
            Self::Weighted => rng.weighted_positions(&operands[0].typed::<f64>(), shape[0])?.into(),
        })
    }

    fn bounded<T: Float>(
        self,
        rng: &mut Rng,
        shape: &Dims,
        parameters: &[Tensor],
    ) -> Result<Tensor> {
        let value = |number: usize| parameters[number].typed::<T>().item();
        match self {
            Self::Uniform => rng.uniform(shape, value(0)?, value(1)?),
            _ => rng.truncated_normal(shape, value(0)?, value(1)?, value(2)?, value(3)?),
        }
        .map(Tensor::from)
    }

    fn unbounded<T: Float>(
        self,
        rng: &mut Rng,
        shape: &Dims,
        parameters: &[Tensor],
    ) -> Result<Tensor> {
        let array = |number: usize| parameters[number].typed::<T>();
        match self {
            Self::Normal => rng.normal(shape, &*array(0), &*array(1)),
            Self::LogNormal => rng.log_normal(shape, &*array(0), &*array(1)),
            Self::Exponential => rng.exponential(shape, array(0).item()?),
            Self::Beta => rng.beta(shape, array(0).item()?, array(1).item()?),
            Self::ChiSquared => rng.chi_squared(shape, array(0).item()?),
            Self::StudentT => rng.student_t(shape, array(0).item()?),
            Self::Dirichlet => rng.dirichlet(&shape[..shape.len() - 1], array(0)),
            Self::MultivariateNormal => {
                rng.multivariate_normal(&shape[..shape.len() - 1], array(0), array(1))
            }
            _ => rng.gamma(shape, array(0).item()?, array(1).item()?),
        }
        .map(Tensor::from)
    }
}
