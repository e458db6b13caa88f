//! Sharing memory with other libraries, both ways.
//!
//! Such memory can change while a kernel reads it. That may give any values, but no bad access: see
//! `Array::elements`, and the copies of positions.

pub(crate) mod buffer;
pub(crate) mod dlpack;

use std::cell::RefCell;
use std::sync::Arc;

use nd_index::erased::AsAnyView;
use nd4rs::shape::Layout;
use nd4rs::{DType, Error, Order, Tensor};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::access::read;
use crate::add_functions;
use crate::array::Array;
use crate::dtype::Type;
use crate::error::Result;

/// Elements that another library holds.
struct Foreign {
    first: *const u8,
    dtype: DType,
    shape: Vec<usize>,
    byte_strides: Vec<isize>,
    is_writable: bool,
    /// Whether the bytes of each number are in the other order than ours.
    is_swapped: bool,
    owner: Arc<dyn Send + Sync>,
}

impl Foreign {
    /// Returns the array over this memory, or over a copy if its addresses or its bytes do not suit the dtype.
    ///
    /// # Safety
    /// The fields must describe elements that stay readable, and writable if they say so, while the owner lives.
    unsafe fn into_array(self, py: Python<'_>) -> Result<Array> {
        if self.shape.contains(&0) {
            return Ok(Array::foreign(Tensor::zeros(&self.shape, self.dtype)?, self.is_writable));
        }
        let size = self.dtype.size() as isize;
        // Any stride may stand on an axis of length 1.
        let axes = || {
            self.shape
                .iter()
                .zip(&self.byte_strides)
                .map(|(&len, &stride)| if len > 1 { stride } else { 0 })
        };
        let fits = !self.is_swapped
            && self.first.addr().is_multiple_of(self.dtype.element_layout().align())
            && axes().all(|stride| stride % size == 0);
        if fits {
            let layout =
                Layout::new(&self.shape, Vec::from_iter(axes().map(|stride| stride / size)))?;
            // SAFETY: the caller's elements lie at these offsets. A `bool` is not read before `Array::elements`
            // has made it valid.
            let tensor =
                unsafe { Tensor::from_raw_parts(self.first, self.dtype, layout, self.owner) }?;
            return Ok(Array::foreign(tensor, self.is_writable));
        }
        // Each element is seen as its numbers, and each of those as its bytes.
        let parts = if self.dtype.is_complex() { 2 } else { 1 };
        let shape = [&self.shape[..], &[parts, self.dtype.size() / parts]].concat();
        let layout = Layout::new(shape, Vec::from_iter(axes().chain([size / parts as isize, 1])))?;
        // SAFETY: these are the bytes of the caller's elements.
        let bytes = unsafe { Tensor::from_raw_parts(self.first, DType::U8, layout, self.owner) }?;
        let bytes = Array::foreign(if self.is_swapped { bytes.flip(-1)? } else { bytes }, false);
        read(py, &[&bytes], bytes.tensor.len(), |bytes| {
            let copy = Tensor::zeros(&self.shape, self.dtype)?;
            let target = retyped(&copy, DType::U8)?.reshape(bytes[0].shape())?;
            // SAFETY: the copy is new, and is not read until the loan has ended. It is not of `bool`, which always fits.
            unsafe { target.borrow_for_writing() }.put(nd4rs::s![], &bytes[0])?;
            Ok(Array::new(copy))
        })
    }
}

/// Gives memory back to its exporter, under the GIL, unless the interpreter has ended. That can free an array of
/// ours in turn, so a chain of exchanges is undone in a loop, and not by recursion.
fn give_back(release: impl FnOnce() + 'static) {
    type Release = Box<dyn FnOnce()>;
    thread_local! {
        /// What the outermost call has yet to do, while there is one.
        static PENDING: RefCell<Option<Vec<Release>>> = const { RefCell::new(None) };
    }
    let add = |pending: &RefCell<Option<Vec<Release>>>| {
        let mut pending = pending.borrow_mut();
        let is_outermost = pending.is_none();
        pending.get_or_insert_default().push(Box::new(release));
        is_outermost
    };
    // A thread that is ending leaks it.
    if PENDING.try_with(add) == Ok(true) {
        Python::try_attach(|_| {
            while let Some(next) = PENDING.with_borrow_mut(|pending| pending.as_mut()?.pop()) {
                next();
            }
        });
        PENDING.set(None);
    }
}

fn row_major_strides(shape: &[usize], dtype: DType) -> nd4rs::Result<Vec<isize>> {
    let bytes = Layout::contiguous([shape, &[dtype.size()]].concat(), Order::C)?;
    Ok(bytes.strides()[..shape.len()].to_vec())
}

/// Returns the bytes of a row-major tensor as a vector of `dtype`. They must not be read as `bool` unless they are valid.
fn retyped(tensor: &Tensor, dtype: DType) -> nd4rs::Result<Tensor> {
    let bytes = tensor.len() * tensor.dtype().size();
    if !tensor.is_contiguous(Order::C) || !bytes.is_multiple_of(dtype.size()) {
        return Err(Error::invalid(
            "view",
            "it needs a row-major array with a whole number of the new elements",
        ));
    }
    if bytes == 0 {
        return Tensor::zeros([0], dtype);
    }
    let layout = Layout::contiguous([bytes / dtype.size()], Order::C)?;
    // SAFETY: so many bytes lie from the first element on, and the owner keeps them. The alignment is checked.
    unsafe { Tensor::from_raw_parts(tensor.first(), dtype, layout, Arc::new(tensor.clone())) }
}

/// Refuses an array whose elements may not be handed out, since it is recording.
fn check_readable(array: &Array) -> PyResult<()> {
    let refused =
        |error: Error| PyBufferError::new_err(error.during("export").repeat().to_string());
    array.tensor.any_view().map(drop).map_err(refused)
}

/// Returns the array over the memory of another library's object. `copy` is passed on to `__dlpack__` or `__array__`.
pub(crate) fn import(object: &Bound<'_, PyAny>, copy: Option<bool>) -> Result<Array> {
    let theirs = object.getattr_opt("dtype")?;
    let kind = theirs.as_ref().and_then(|dtype| dtype.getattr("kind").ok()?.extract::<char>().ok());
    // One of NumPy's dates or strings exports its plain bytes.
    if let Some(dtype) = theirs.as_ref().filter(|_| matches!(kind, Some('m' | 'M' | 'S' | 'U'))) {
        return Err(PyTypeError::new_err(format!("nd4rs has no dtype for {dtype}")).into());
    }
    let mut refusal = None;
    if buffer::is_exporter(object) {
        match buffer::import(object) {
            Ok(array) => return Ok(array),
            Err(failure) => refusal = Some(failure),
        }
    }
    // NumPy's buffers cannot describe `bfloat16`.
    let dtype = theirs.and_then(|dtype| dtype.extract::<Type>().ok());
    if refusal.is_some() && dtype.is_some_and(|dtype| dtype.0 == DType::BF16) {
        let bits = buffer::import(&object.call_method1("view", ("u2",))?)?;
        let first = bits.tensor.first();
        let layout = bits.tensor.layout().clone();
        // SAFETY: the two dtypes have one size, and any bits are valid in both.
        let tensor = unsafe {
            Tensor::from_raw_parts(first, DType::BF16, layout, Arc::new(bits.tensor.clone()))
        }?;
        return Ok(bits.alias(tensor));
    }
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    if object.hasattr("__dlpack__")? {
        return dlpack::import(object, copy, None);
    }
    if let Some(convert) = object.getattr_opt("__array__")? {
        let settings = copy.map(|copy| [("copy", copy)].into_py_dict(object.py())).transpose()?;
        return match convert.call((), settings.as_ref()) {
            Err(error) if copy.is_some() && error.is_instance_of::<PyTypeError>(object.py()) => {
                Err(PyBufferError::new_err(format!("its `__array__` might copy: {error}")).into())
            }
            converted => buffer::import(&converted?),
        };
    }
    let name = object.get_type().name()?;
    Err(PyTypeError::new_err(format!("an array cannot be made from a {name}")).into())
}

/// Returns the view of a row-major array's bytes as a vector of `dtype`.
#[pyfunction]
fn view_as(array: PyRef<'_, Array>, dtype: Type) -> Result<Array> {
    check_readable(&array)?;
    if [array.tensor.dtype(), dtype.0].contains(&DType::Bool) {
        array.expose(array.py())?;
    }
    let tensor = retyped(&array.tensor, dtype.0)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(array.alias(tensor))
}

#[pyfunction]
fn from_dlpack(object: &Bound<'_, PyAny>, copy: Option<bool>, moves_to_cpu: bool) -> Result<Array> {
    if let Ok(ours) = object.cast_exact::<Array>() {
        check_readable(&ours.borrow())?;
        return Ok(ours.borrow().clone());
    }
    let array = dlpack::import(object, copy, moves_to_cpu.then_some(dlpack::CPU))?;
    if copy == Some(false) && !array.is_exposed() {
        return Err(PyBufferError::new_err(
            "from_dlpack: the memory is misaligned, and needs a copy",
        )
        .into());
    }
    Ok(array)
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module, view_as, from_dlpack)
}
