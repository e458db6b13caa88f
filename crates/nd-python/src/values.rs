//! Between arrays and Python's numbers and lists.

use nd4rs::shape::MAX_RANK;
use nd4rs::tensor::op::{Argument, Value};
use nd4rs::{Complex64, DType, Order, Tensor};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyList, PyRange, PyTuple};

use crate::access::{read, work_of};
use crate::array::Array;
use crate::dtype::{Type, promote, promote_all};
use crate::error::Result;
use crate::operand::{number, stored};
use crate::{add_functions, exchange};

pub(crate) fn is_sequence(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyRange>()
}

/// Returns `object` as an array, which shares its memory if it has any. Python's numbers become `dtype`.
pub(crate) fn to_array(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> Result<Array> {
    convert(object, dtype, None)
}

/// Like [`to_array`], with the `copy` that another library is told.
fn convert(object: &Bound<'_, PyAny>, dtype: Option<DType>, copy: Option<bool>) -> Result<Array> {
    if let Ok(array) = object.cast_exact::<Array>() {
        Ok(array.borrow().clone())
    } else if is_sequence(object) || number(object)?.is_some() {
        from_nested(object, dtype)
    } else {
        exchange::import(object, copy)
    }
}

/// Returns the shape of nested sequences, as their first items have it.
fn leading_shape(object: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    let mut shape = Vec::new();
    let mut first = object.clone();
    while is_sequence(&first) && shape.last() != Some(&0) {
        if shape.len() == MAX_RANK {
            return Err(PyValueError::new_err(format!("asarray: the rank is over {MAX_RANK}")));
        }
        shape.push(first.len()?);
        if shape.last() != Some(&0) {
            first = first.get_item(0)?;
        }
    }
    Ok(shape)
}

/// Adds the numbers of `object` to `numbers`, and tells whether it is nothing but numbers in `shape`.
fn gather(object: &Bound<'_, PyAny>, shape: &[usize], numbers: &mut Vec<Value>) -> PyResult<bool> {
    let Some((&len, inner)) = shape.split_first() else {
        return Ok(number(object)?.map(|number| numbers.push(number)).is_some());
    };
    if !is_sequence(object) || object.len()? != len {
        return Ok(false);
    }
    for item in object.try_iter()? {
        if !gather(&item?, inner, numbers)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn from_nested(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> Result<Array> {
    let shape = leading_shape(object)?;
    let len = shape.iter().copied().fold(1, usize::saturating_mul);
    let mut numbers = nd_index::scratch::with_room("asarray", len)?;
    if !gather(object, &shape, &mut numbers)? {
        return stack_items(object, dtype);
    }
    let dtype = dtype.unwrap_or_else(|| dtype_of(&numbers));
    for number in &mut numbers {
        *number = stored(*number, dtype)?;
    }
    Ok(Array::new(Argument::List(numbers.into()).into_tensor(dtype)?.reshape(shape)?))
}

/// Returns the dtype that NumPy gives a list of these.
fn dtype_of(numbers: &[Value]) -> DType {
    let own = |&number: &Value| Argument::Number(number).dtype();
    numbers.iter().map(own).reduce(promote).unwrap_or(DType::F64)
}

/// Returns the array of a sequence that holds arrays, or is ragged.
fn stack_items(object: &Bound<'_, PyAny>, dtype: Option<DType>) -> Result<Array> {
    let py = object.py();
    // A list may hold itself, so Python's own limit on recursion must count these calls.
    let convert = py.import("nd4rs._creation")?.getattr("asarray_each")?;
    let items = convert.call1((object, dtype.map(Type)))?;
    let items = items.try_iter()?.map(|item| to_array(&item?, None)).collect::<Result<Vec<_>>>()?;
    let items = Vec::from_iter(&items);
    let shape_of = |number: usize| items[number].tensor.shape();
    if let Some(other) = (1..items.len()).find(|&number| shape_of(number) != shape_of(0)) {
        let message = format!(
            "asarray: the sequence is ragged: item 0 has shape {:?}, and item {other} {:?}",
            shape_of(0),
            shape_of(other)
        );
        return Err(PyValueError::new_err(message).into());
    }
    read(py, &items, work_of(&items, 1), |tensors| {
        Ok(Array::distinct(nd4rs::tensor::stack(unified(tensors)?, 0)?)?)
    })
}

/// Returns `tensors` in the dtype that NumPy promotes them to.
pub(crate) fn unified(tensors: Vec<Tensor>) -> nd4rs::Result<Vec<Tensor>> {
    let dtype = promote_all(tensors.iter().map(Tensor::dtype));
    tensors.iter().map(|tensor| tensor.to_dtype(dtype)).collect()
}

/// Returns the only element. That works under `grad` too, so that a function can branch on a value.
pub(crate) fn item<'py>(py: Python<'py>, array: &Array) -> Result<Bound<'py, PyAny>> {
    if array.tensor.len() != 1 {
        let shape = array.tensor.shape();
        let message =
            format!("only an array of one element is a number, but the shape is {shape:?}");
        return Err(PyTypeError::new_err(message).into());
    }
    let number = read(py, &[array], 1, |tensors| Ok(tensors[0].number()?))?;
    Ok(match number {
        Value::Bool(x) => x.into_bound_py_any(py)?,
        Value::Integer(x) => x.into_bound_py_any(py)?,
        Value::Float(x) => x.into_bound_py_any(py)?,
        Value::Complex(z) => PyComplex::from_doubles(py, z.re, z.im).into_any(),
    })
}

/// Returns the elements as nested lists, or as a number if the rank is 0.
pub(crate) fn to_list<'py>(py: Python<'py>, array: &Array) -> Result<Bound<'py, PyAny>> {
    let dtype = match array.tensor.dtype() {
        dtype @ (DType::Bool | DType::U64) => dtype,
        dtype if dtype.is_integer() => DType::I64,
        dtype if dtype.is_float() => DType::F64,
        _ => DType::Complex64,
    };
    // Making objects can run Python code, which could write the array.
    let copy = read(py, &[array], work_of(&[array], 1), |tensors| {
        Ok(tensors[0].to_dtype(dtype)?.to_order(Order::C)?)
    })?;
    macro_rules! nested {
        ($type:ty, $convert:expr) => {
            nest(py, copy.shape(), &mut copy.view::<$type>()?.iter().map($convert))
        };
    }
    Ok(match dtype {
        DType::Bool => nested!(bool, |x| x.into_bound_py_any(py)),
        DType::U64 => nested!(u64, |x| x.into_bound_py_any(py)),
        DType::I64 => nested!(i64, |x| x.into_bound_py_any(py)),
        DType::F64 => nested!(f64, |x| x.into_bound_py_any(py)),
        _ => nested!(Complex64, |z| Ok(PyComplex::from_doubles(py, z.re, z.im).into_any())),
    }?)
}

fn nest<'py>(
    py: Python<'py>,
    shape: &[usize],
    numbers: &mut dyn Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyAny>> {
    let Some((&len, inner)) = shape.split_first() else {
        return numbers.next().expect("there is a number for each index");
    };
    let list = PyList::empty(py);
    for _ in 0..len {
        list.append(nest(py, inner, numbers)?)?;
    }
    Ok(list.into_any())
}

/// Returns `object` as an array, and whether that shares its memory.
#[pyfunction]
fn asarray(
    object: &Bound<'_, PyAny>,
    dtype: Option<Type>,
    copy: Option<bool>,
) -> Result<(Array, bool)> {
    let array = convert(object, dtype.map(|dtype| dtype.0), copy)?;
    let is_shared = array.is_exposed() || array.alias_count() > 0;
    Ok((array, is_shared))
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module, asarray)
}
