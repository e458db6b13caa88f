//! Random tensors. Each draw takes a key: the same key gives the same values.
//!
//! A key is a tensor, so a function that is given one stays pure. [`KeyExt::key`] makes one, and
//! [`Tensor::stream`] makes others from it. Each function is as the method of [`Rng`] of its name, with
//! the key first and any dtype last. A parameter may be a tensor of rank 0.
//!
//! ```
//! use nd_index::DType;
//! use nd_random::Rng;
//! use nd_tensor::{KeyExt, random};
//!
//! let key = Rng::new(7).key();
//! let noise = random::normal(&key, [2, 3], 0.0, 1.0, DType::F32)?;
//! assert_eq!(noise, random::normal(&key, [2, 3], 0.0, 1.0, DType::F32)?);
//! assert_ne!(noise, random::normal(&key.stream(1)?, [2, 3], 0.0, 1.0, DType::F32)?);
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::ops::{Bound, RangeBounds};

use nd_index::resolve::resolve_axis;
use nd_index::{Array, DType, Error, Ordered, Position, Result, Shape, match_dtype};
use nd_random::Rng;

use crate::Tensor;
use crate::argument::{Argument, IntoArgument, TensorOperand};
use crate::op::{Draw, Op};
use crate::trace::named;

/// Keys for random tensors.
pub trait KeyExt: sealed::Sealed {
    /// Returns a new key, and moves the generator on.
    fn key(&mut self) -> Tensor;
}

mod sealed {
    pub trait Sealed {
        /// It rules out `dyn`, so that generic methods can be added.
        #[doc(hidden)]
        const SEAL: () = ();
    }

    impl Sealed for nd_random::Rng {}
}

impl KeyExt for Rng {
    fn key(&mut self) -> Tensor {
        Array::from(self.next_key().to_vec()).into()
    }
}

impl Tensor {
    /// Returns key number `id` of those that branch from this one. The id is an integer that is not
    /// negative, or a tensor of one integer, which is taken modulo 2^64.
    #[track_caller]
    pub fn stream(&self, id: impl TensorOperand) -> Result<Self> {
        named("stream", || {
            let id = id.into_argument();
            if !id.dtype().is_integer() {
                return Err(Error::dtype("stream", id.dtype()));
            }
            draw("stream", Draw::Stream, self, (&Draw::KEY, DType::U32), (vec![id], DType::U64))
        })
    }
}

/// Draws a result of a shape and a dtype, by parameters that are brought to their own dtype.
#[track_caller]
fn draw(
    operation: &'static str,
    distribution: Draw,
    key: &Tensor,
    (shape, dtype): (&[usize], DType),
    (parameters, parameter_dtype): (Vec<Argument<'_>>, DType),
) -> Result<Tensor> {
    named(operation, || {
        let mut operands = vec![key.clone()];
        for parameter in parameters {
            if parameter.dtype().is_complex() {
                return Err(Error::dtype(operation, parameter.dtype()));
            }
            operands.push(parameter.into_tensor(parameter_dtype)?);
        }
        Op::Draw(distribution, shape.into(), dtype).one(operation, operands)
    })
}

macro_rules! continuous {
    ($($name:ident($($parameter:ident),*) = $draw:ident;)*) => {$(
        #[doc = concat!("As [`Rng::", stringify!($name), "`].")]
        #[track_caller]
        pub fn $name(key: &Tensor, shape: impl Shape, $($parameter: impl TensorOperand,)* dtype: DType) -> Result<Tensor> {
            named(stringify!($name), || {
                if !dtype.is_float() {
                    return Err(Error::dtype(stringify!($name), dtype));
                }
                draw(stringify!($name), Draw::$draw, key, (shape.lengths(), dtype), (vec![$($parameter.into_argument()),*], dtype))
            })
        }
    )*};
}

continuous! {
    uniform(low, high) = Uniform;
    normal(mean, std) = Normal;
    log_normal(mean, std) = LogNormal;
    exponential(scale) = Exponential;
    gamma(k, scale) = Gamma;
    beta(a, b) = Beta;
    chi_squared(df) = ChiSquared;
    student_t(df) = StudentT;
    truncated_normal(mean, std, low, high) = TruncatedNormal;
}

macro_rules! vectors {
    ($($name:ident($first:ident $(, $second:ident)?) = $draw:ident;)*) => {$(
        #[doc = concat!("As [`Rng::", stringify!($name), "`].")]
        #[track_caller]
        pub fn $name(key: &Tensor, shape: impl Shape, $first: &Tensor, $($second: &Tensor,)? dtype: DType) -> Result<Tensor> {
            let shape = [shape.lengths(), &[$first.len()]].concat();
            draw(stringify!($name), Draw::$draw, key, (&shape, dtype), (vec![$first.into_argument() $(, $second.into_argument())?], dtype))
        }
    )*};
}

vectors! {
    dirichlet(alpha) = Dirichlet;
    multivariate_normal(mean, covariance) = MultivariateNormal;
}

/// As [`Rng::integers`]. An open end is that of `dtype`.
#[track_caller]
pub fn integers(
    key: &Tensor,
    shape: impl Shape,
    range: impl RangeBounds<i64>,
    dtype: DType,
) -> Result<Tensor> {
    named("integers", || {
        let [least, most] = match_dtype!(dtype, T: Integer => [T::LOWEST, T::HIGHEST].map(i128::from),
        _ => return Err(Error::dtype("integers", dtype)));
        let inside = |bound: Bound<&i64>, limit: i128, inwards: i128| match bound {
            Bound::Included(&value) => value.into(),
            Bound::Excluded(&value) => i128::from(value) + inwards,
            Bound::Unbounded => limit,
        };
        let low = inside(range.start_bound(), least, 1);
        let high = inside(range.end_bound(), most, -1);
        if ![least, low, high, most].is_sorted() {
            return Err(Error::invalid(
                "integers",
                format_args!("needs a range of {dtype} with a value in it, not {low}..={high}"),
            ));
        }
        draw(
            "integers",
            Draw::Integers { low, high },
            key,
            (shape.lengths(), dtype),
            (Vec::new(), dtype),
        )
    })
}

/// As [`Rng::bernoulli`].
#[track_caller]
pub fn bernoulli(key: &Tensor, shape: impl Shape, p: impl TensorOperand) -> Result<Tensor> {
    draw(
        "bernoulli",
        Draw::Bernoulli,
        key,
        (shape.lengths(), DType::Bool),
        (vec![p.into_argument()], DType::F64),
    )
}

/// As [`Rng::binomial`].
#[track_caller]
pub fn binomial(
    key: &Tensor,
    shape: impl Shape,
    trials: u64,
    p: impl TensorOperand,
) -> Result<Tensor> {
    draw(
        "binomial",
        Draw::Binomial { trials },
        key,
        (shape.lengths(), DType::I64),
        (vec![p.into_argument()], DType::F64),
    )
}

/// As [`Rng::poisson`].
#[track_caller]
pub fn poisson(key: &Tensor, shape: impl Shape, mean: impl TensorOperand) -> Result<Tensor> {
    draw(
        "poisson",
        Draw::Poisson,
        key,
        (shape.lengths(), DType::I64),
        (vec![mean.into_argument()], DType::F64),
    )
}

#[track_caller]
fn positions(
    operation: &'static str,
    distribution: Draw,
    key: &Tensor,
    count: usize,
    weights: Option<&Tensor>,
) -> Result<Tensor> {
    let weights = weights.map(crate::argument::IntoArgument::into_argument).into_iter().collect();
    draw(operation, distribution, key, (&[count], DType::I64), (weights, DType::F64))
}

/// As [`Rng::permutation`].
#[track_caller]
pub fn permutation(key: &Tensor, len: usize) -> Result<Tensor> {
    positions("permutation", Draw::Permutation, key, len, None)
}

/// Returns the positions of `axis` that `pick` draws, given its length, which must be at least `needed`.
#[track_caller]
fn chosen(
    operation: &'static str,
    tensor: &Tensor,
    axis: impl Position,
    needed: usize,
    pick: impl FnOnce(usize) -> Result<Tensor>,
) -> Result<Tensor> {
    named(operation, || {
        let axis = resolve_axis(operation, axis, tensor.rank())?;
        let len = tensor.shape()[axis];
        if len < needed {
            return Err(Error::invalid(
                operation,
                format_args!("needs at least {needed} to choose from, but axis {axis} has {len}"),
            ));
        }
        tensor.take(pick(len)?, axis)
    })
}

/// Returns `tensor` as [`Rng::shuffle`] would leave it.
#[track_caller]
pub fn shuffle(key: &Tensor, tensor: &Tensor, axis: impl Position) -> Result<Tensor> {
    chosen("shuffle", tensor, axis, 0, |len| permutation(key, len))
}

/// As [`Rng::choice`].
#[track_caller]
pub fn choice(key: &Tensor, tensor: &Tensor, count: usize, axis: impl Position) -> Result<Tensor> {
    chosen("choice", tensor, axis, count.min(1), |len| {
        integers(key, [count], 0..len.max(1) as i64, DType::I64)
    })
}

/// As [`Rng::choice_distinct`].
#[track_caller]
pub fn choice_distinct(
    key: &Tensor,
    tensor: &Tensor,
    count: usize,
    axis: impl Position,
) -> Result<Tensor> {
    chosen("choice_distinct", tensor, axis, count, |len| {
        positions("choice_distinct", Draw::Distinct { len }, key, count, None)
    })
}

/// As [`Rng::choice_weighted`].
#[track_caller]
pub fn choice_weighted(
    key: &Tensor,
    tensor: &Tensor,
    weights: &Tensor,
    count: usize,
    axis: impl Position,
) -> Result<Tensor> {
    named("choice_weighted", || {
        chosen("choice_weighted", tensor, axis, 1, |len| {
            if weights.shape() != [len] {
                let message = format_args!(
                    "weights of shape {:?} do not match an axis of length {len}",
                    weights.shape()
                );
                return Err(Error::shapes(
                    "choice_weighted",
                    tensor.shape(),
                    weights.shape(),
                    message,
                ));
            }
            positions("choice_weighted", Draw::Weighted, key, count, Some(weights))
        })
    })
}
