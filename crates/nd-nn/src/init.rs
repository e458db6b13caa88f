//! The first values of parameters.

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, random};

/// How a parameter's first values are drawn. They are DL4J's, in terms of the number of inputs that meet in
/// each unit (the fan in) and of units that each input reaches (the fan out).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "WeightInit")]
pub enum Init {
    /// Normal, with a variance of `2 / (fan_in + fan_out)`.
    #[default]
    #[doc(alias = "glorot")]
    Xavier,
    /// Uniform, with that variance.
    XavierUniform,
    /// Uniform, four times as wide as [`XavierUniform`](Self::XavierUniform).
    SigmoidUniform,
    /// Normal, with a variance of `2 / fan_in`.
    #[doc(alias("RELU", "kaiming"))]
    He,
    /// Uniform, with that variance.
    #[doc(alias = "RELU_UNIFORM")]
    HeUniform,
    /// Normal, with a variance of `1 / fan_in`.
    #[doc(alias("NORMAL", "XAVIER_FAN_IN"))]
    Lecun,
    /// Uniform, with that variance. DL4J's is `sqrt(3)` times as wide.
    LecunUniform,
    /// Uniform within `1 / sqrt(fan_in)` of 0.
    #[doc(alias = "UNIFORM")]
    FanInUniform,
    /// Normal, with this mean and standard deviation.
    Normal(f64, f64),
    /// The same, within two standard deviations.
    TruncatedNormal(f64, f64),
    /// Uniform between these.
    Uniform(f64, f64),
    /// This value.
    Constant(f64),
    /// The identity, for a square matrix.
    Identity,
    /// Orthonormal rows or columns, with the axes after the first taken as one.
    Orthogonal,
}

impl Init {
    pub(crate) fn draw(
        self,
        key: &Tensor,
        shape: &[usize],
        [fan_in, fan_out]: [usize; 2],
        dtype: DType,
    ) -> Result<Tensor> {
        let over = |scale: f64, fan: usize| (scale / fan.max(1) as f64).sqrt();
        let both = fan_in.saturating_add(fan_out);
        let normal = |std: f64| random::normal(key, shape, 0, std, dtype);
        let uniform = |bound: f64| random::uniform(key, shape, -bound, bound, dtype);
        match (self, shape) {
            (Self::Xavier, _) => normal(over(2.0, both)),
            (Self::XavierUniform, _) => uniform(over(6.0, both)),
            (Self::SigmoidUniform, _) => uniform(4.0 * over(6.0, both)),
            (Self::He, _) => normal(over(2.0, fan_in)),
            (Self::HeUniform, _) => uniform(over(6.0, fan_in)),
            (Self::Lecun, _) => normal(over(1.0, fan_in)),
            (Self::LecunUniform, _) => uniform(over(3.0, fan_in)),
            (Self::FanInUniform, _) => uniform(over(1.0, fan_in)),
            (Self::Normal(mean, std), _) => random::normal(key, shape, mean, std, dtype),
            (Self::TruncatedNormal(mean, std), _) => random::truncated_normal(
                key,
                shape,
                mean,
                std,
                mean - 2.0 * std,
                mean + 2.0 * std,
                dtype,
            ),
            (Self::Uniform(low, high), _) => random::uniform(key, shape, low, high, dtype),
            (Self::Constant(value), _) => Tensor::full(shape, value, dtype),
            (Self::Identity, &[rows, cols]) if rows == cols => Tensor::eye(rows, dtype),
            (Self::Orthogonal, &[rows, _, ..]) => {
                let cols = shape[1..].iter().product();
                let qr = random::normal(key, [rows.max(cols), rows.min(cols)], 0, 1, DType::F64)?
                    .qr()?;
                // Without these signs, the draws would not be uniform over all such matrices.
                let columns = qr.q.try_mul(qr.r.diagonal(0)?.signum()?)?;
                if rows < cols { columns.t() } else { columns }
                    .reshape(shape)?
                    .to_dtype(dtype)?
                    .to_order(nd_index::Order::C)
            }
            (Self::Identity | Self::Orthogonal, _) => Err(Error::invalid(
                "init",
                format_args!("{self:?} cannot fill a shape of {shape:?}"),
            )),
        }
    }
}
