//! The functions that return a view.

use nd4rs::{INFER, Order};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::access::{read, work_of};
use crate::add_functions;
use crate::array::Array;
use crate::error::Result;
use crate::operand::ArrayLike;

macro_rules! views {
    ($($name:ident($x:ident $(, $argument:ident: $type:ty)*) = $view:expr $(, $limit:ident)?;)*) => {
        $(
            #[pyfunction]
            fn $name(array: ArrayLike $(, $argument: $type)*) -> Result<Array> {
                let $x = &array.0.tensor;
                Ok(array.0.alias($view?)$(.$limit())?)
            }
        )*

        pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            add_functions!(module, reshape, is_row_major, $($name),*)
        }
    };
}

views! {
    permute_dims(x, axes: Vec<isize>) = x.permute(axes);
    flip(x, axes: Vec<isize>) = x.flip(axes);
    expand_dims(x, axes: Vec<isize>) = x.expand_dims(axes);
    squeeze(x, axes: Vec<isize>) = x.squeeze_axis(axes);
    diagonal(x, offset: isize) = x.diagonal(offset);
    broadcast_to(x, shape: Vec<usize>) = x.broadcast_to(shape), read_only;
    windows(x, size: usize, axis: isize) = x.windows(size, axis), read_only;
}

/// Returns a view if the strides allow it and `copy` is not true, and else a copy.
#[pyfunction]
fn reshape(
    py: Python<'_>,
    array: ArrayLike,
    shape: Vec<isize>,
    copy: Option<bool>,
) -> Result<Array> {
    let array = array.0;
    let length = |&len: &isize| if len == -1 { Some(INFER) } else { usize::try_from(len).ok() };
    let Some(lengths) = shape.iter().map(length).collect::<Option<Vec<_>>>() else {
        return Err(PyValueError::new_err(format!("reshape: {shape:?} is not a shape")).into());
    };
    let lengths = nd_index::resolve::resolve_shape("reshape", &lengths, array.tensor.len())?;
    let can_be_view = array.tensor.layout().restride(&lengths, Order::C).is_some();
    if can_be_view && copy != Some(true) {
        return Ok(array.alias(array.tensor.reshape(lengths)?));
    }
    if copy == Some(false) {
        let message = format!("reshape: with these strides, {lengths:?} needs a copy");
        return Err(PyValueError::new_err(message).into());
    }
    read(py, &[&array], work_of(&[&array], 1), |x| {
        Ok(Array::new(x[0].to_order(Order::C)?.reshape(lengths)?))
    })
}

#[pyfunction]
fn is_row_major(array: PyRef<'_, Array>) -> bool {
    array.tensor.is_contiguous(Order::C)
}
