//! What Python passes where an array is expected.

use nd4rs::tensor::op::{Argument, Input, Value};
use nd4rs::{Complex64, DType, Tensor};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};

use crate::array::Array;
use crate::error::Result;
use crate::{dtype, values};

/// An array, or one of Python's own numbers, which takes the dtype of the arrays that it meets.
pub(crate) enum Operand {
    Array(Array),
    Number(Value),
    /// An `int` of more than 64 bits, which only floats can meet.
    Huge(f64),
}

/// Anything that `asarray` takes, as an array.
pub(crate) struct ArrayLike(pub(crate) Array);

/// Returns the value of a `bool`, an `int`, a `float` or a `complex`. NumPy's subclasses have dtypes of their own.
pub(crate) fn number(object: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(float) = object.cast_exact::<PyFloat>() {
        Value::Float(float.value())
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Value::Bool(flag.is_true())
    } else if object.is_instance_of::<PyInt>() {
        let whole = object.extract::<i64>().map(i128::from);
        match whole.or_else(|_| object.extract::<u64>().map(i128::from)) {
            Ok(whole) => Value::Integer(whole),
            Err(_) => Value::Float(object.extract()?),
        }
    } else if let Ok(complex) = object.cast_exact::<PyComplex>() {
        Value::Complex(Complex64::new(complex.real(), complex.imag()))
    } else {
        return Ok(None);
    }))
}

/// Returns `number` as an element of `dtype` takes it: an integer drops the fraction, and must hold the rest.
pub(crate) fn stored(number: Value, dtype: DType) -> Result<Value> {
    let number = match number {
        Value::Float(x) if dtype.is_integer() => Value::Float(x.trunc()),
        Value::Bool(_) => return Ok(number),
        Value::Integer(x) if dtype == DType::Bool => Value::Bool(x != 0),
        Value::Float(x) if dtype == DType::Bool => Value::Bool(x != 0.0),
        Value::Complex(z) if dtype == DType::Bool => Value::Bool(z != Complex64::ZERO),
        _ => number,
    };
    if dtype.is_integer() && !number.is_exact_as(dtype) {
        let message = format!("{number} does not fit {}", dtype::name(dtype));
        return Err(PyOverflowError::new_err(message).into());
    }
    Ok(number)
}

impl Operand {
    pub(crate) fn array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            Self::Number(_) | Self::Huge(_) => None,
        }
    }

    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        self.array().map(|array| &array.tensor)
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.tensor().is_some_and(Tensor::is_recording)
    }

    /// Returns it for a kernel, as a copy if that `needs_copy`.
    #[inline]
    pub(crate) fn argument(&self, needs_copy: bool) -> nd4rs::Result<Argument<'_>> {
        Ok(match self {
            Self::Number(number) => Argument::Number(*number),
            Self::Huge(x) => Argument::Number(Value::Float(*x)),
            Self::Array(array) if needs_copy || !array.is_valid() => {
                Argument::Tensor(Input::Owned(array.snapshot()?))
            }
            Self::Array(array) => Argument::Tensor(Input::Borrowed(&array.tensor)),
        })
    }
}

impl<'py> FromPyObject<'_, 'py> for Operand {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.cast_exact::<Array>() {
            return Ok(Self::Array(array.borrow().clone()));
        }
        match number(&object)? {
            Some(Value::Float(x)) if object.is_instance_of::<PyInt>() => Ok(Self::Huge(x)),
            Some(number) => Ok(Self::Number(number)),
            None => Ok(Self::Array(values::to_array(&object, None)?)),
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for ArrayLike {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(values::to_array(&object, None)?))
    }
}
