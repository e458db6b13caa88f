//! Constructors. Each takes the dtype last.

use nd_index::resolve::resolve_axis;
use nd_index::{Array, DType, Error, Number, Order, Ordered, Position, Result, Shape, match_dtype};

use super::named;
use crate::argument::{Positions, TensorOperand, unified};
use crate::dtypes::{carrier, match_among};
use crate::op::{Arrange, Op, attributed};
use crate::scalar::Value;
use crate::{Scalar, Tensor};

impl Tensor {
    /// Returns the tensor of rank 0 that holds `value`, which `dtype` may round only if it is a float.
    #[track_caller]
    pub fn scalar(value: impl Scalar, dtype: DType) -> Result<Self> {
        value.value().within(dtype)?.to_tensor(dtype)
    }

    /// Returns a tensor of zeros. Large ones take memory only as they are written.
    #[track_caller]
    pub fn zeros(shape: impl Shape, dtype: DType) -> Result<Self> {
        zeros(shape.lengths(), dtype)
    }

    /// Returns a tensor of ones.
    #[track_caller]
    pub fn ones(shape: impl Shape, dtype: DType) -> Result<Self> {
        named("ones", || Self::full(shape, 1, dtype))
    }

    /// Returns a tensor filled with `value`, which is taken as by [`scalar`](Self::scalar).
    #[track_caller]
    pub fn full(shape: impl Shape, value: impl Scalar, dtype: DType) -> Result<Self> {
        named("full", || Self::scalar(value, dtype)?.broadcast_to(shape)?.to_order(Order::C))
    }

    /// Returns the `n` by `n` identity matrix.
    #[track_caller]
    pub fn eye(n: usize, dtype: DType) -> Result<Self> {
        named("eye", || Self::scalar(1, dtype)?.broadcast_to([n])?.diag(0))
    }

    /// As [`Array::arange`].
    #[track_caller]
    pub fn arange(
        start: impl Scalar,
        stop: impl Scalar,
        step: impl Scalar,
        dtype: DType,
    ) -> Result<Self> {
        arange([start.value(), stop.value(), step.value()], dtype)
            .map_err(|error| attributed(error, "arange", dtype))
    }

    /// As [`Array::linspace`].
    #[track_caller]
    pub fn linspace(
        start: impl Scalar,
        stop: impl Scalar,
        count: usize,
        dtype: DType,
    ) -> Result<Self> {
        linspace([start.value(), stop.value()], count, dtype)
            .map_err(|error| attributed(error, "linspace", dtype))
    }

    /// As [`Array::one_hot`].
    #[track_caller]
    pub fn one_hot(
        classes: impl Positions,
        depth: usize,
        axis: impl Position,
        dtype: DType,
    ) -> Result<Self> {
        named("one_hot", || {
            Self::one_hot_values(
                classes,
                depth,
                Self::scalar(1, dtype)?,
                Self::scalar(0, dtype)?,
                axis,
            )
        })
    }

    /// As [`Array::one_hot_values`], in the type that `on` and `off` meet in.
    #[track_caller]
    pub fn one_hot_values(
        classes: impl Positions,
        depth: usize,
        on: impl TensorOperand,
        off: impl TensorOperand,
        axis: impl Position,
    ) -> Result<Self> {
        named("one_hot", || {
            let classes = classes.into_positions()?;
            let axis = resolve_axis("one_hot", axis, classes.rank() + 1)?;
            let mut operands = unified!(on, off)?;
            operands.push(classes);
            Op::Arrange(Arrange::OneHot { depth, axis }).one("one_hot", operands)
        })
    }
}

fn zeros(shape: &[usize], dtype: DType) -> Result<Tensor> {
    let zeros =
        match_among!(carrier, carrier(dtype), T => Array::<T>::try_zeros(shape).map(Tensor::from));
    Ok(zeros.map_err(|error| attributed(error, "zeros", dtype))?.reinterpreted(dtype))
}

fn arange([start, stop, step]: [Value; 3], dtype: DType) -> Result<Tensor> {
    fn typed<T: Number + Ordered>([start, stop, step]: [Value; 3]) -> Result<Array<T>> {
        Array::arange(start.to_element()?, stop.to_element()?, step.to_element()?)
    }
    let arguments = [start, stop, step];
    let are_exact = arguments.iter().all(|value| value.is_exact_as(dtype));
    match dtype {
        DType::I32 if are_exact => return typed::<i32>(arguments).map(Tensor::from),
        DType::U64 if are_exact => return typed::<u64>(arguments).map(Tensor::from),
        _ => {}
    }
    if dtype.is_integer() {
        // Only the values must fit, and neither the end nor the step.
        let values = typed::<i64>(arguments)?;
        [values.get(0), values.get(-1)]
            .into_iter()
            .flatten()
            .try_for_each(|&end| Value::of(end).to_tensor(dtype).map(drop))?;
        return Tensor::from(values).into_dtype(dtype);
    }
    match_dtype!(dtype, T: Float => typed::<T>(arguments).map(Tensor::from), _ => Err(Error::dtype("arange", dtype)))
}

fn linspace([start, stop]: [Value; 2], count: usize, dtype: DType) -> Result<Tensor> {
    match_dtype!(dtype, T: Float => Array::<T>::try_linspace(start.to_element()?, stop.to_element()?, count).map(Tensor::from),
        _ => Err(Error::dtype("linspace", dtype)))
}
