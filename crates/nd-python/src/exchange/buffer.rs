//! The buffer protocol.

use std::ffi::{CStr, c_int, c_long};
use std::ptr;
use std::sync::Arc;

use nd4rs::{DType, Order, Tensor};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;

use super::{Foreign, check_readable, give_back};
use crate::array::Array;
use crate::error::Result;

/// Returns the dtype's code in the `struct` module, if it has one.
fn code(dtype: DType) -> Option<&'static CStr> {
    // NumPy's `int64` is a `long` where that is wide enough.
    let is_long = size_of::<c_long>() == 8;
    Some(match dtype {
        DType::Bool => c"?",
        DType::I8 => c"b",
        DType::I16 => c"h",
        DType::I32 => c"i",
        DType::I64 if is_long => c"l",
        DType::I64 => c"q",
        DType::U8 => c"B",
        DType::U16 => c"H",
        DType::U32 => c"I",
        DType::U64 if is_long => c"L",
        DType::U64 => c"Q",
        DType::F16 => c"e",
        DType::F32 => c"f",
        DType::F64 => c"d",
        DType::Complex32 => c"Zf",
        DType::Complex64 => c"Zd",
        _ => return None,
    })
}

/// Returns the dtype of elements of `size` bytes in `format`, and whether their bytes are swapped.
fn parse(format: &[u8], size: usize) -> Option<(DType, bool)> {
    let (order, letters) = match format {
        [order @ (b'@' | b'=' | b'<' | b'>' | b'!' | b'^'), letters @ ..] => (*order, letters),
        letters => (b'@', letters),
    };
    let fits = |dtype: DType| match letters {
        [b'b' | b'h' | b'i' | b'l' | b'q' | b'n'] => dtype.is_signed_integer(),
        [b'B' | b'H' | b'I' | b'L' | b'Q' | b'N'] => {
            dtype.is_integer() && !dtype.is_signed_integer()
        }
        _ => code(dtype).is_some_and(|code| code.to_bytes() == letters),
    };
    let dtype = DType::ALL.iter().copied().find(|&dtype| dtype.size() == size && fits(dtype))?;
    let others: &[u8] = if cfg!(target_endian = "big") { b"<" } else { b">!" };
    Some((dtype, size > 1 && others.contains(&order)))
}

pub(crate) fn byte_strides(tensor: &Tensor) -> impl ExactSizeIterator<Item = isize> {
    let size = tensor.dtype().size() as isize;
    tensor.layout().strides().iter().map(move |stride| stride.saturating_mul(size))
}

pub(crate) fn is_exporter(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the object is alive, and the GIL is held.
    unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) != 0 }
}

/// A filled view, which keeps its exporter's memory. An exporter may point into the view, so that never moves.
struct Held(*mut ffi::Py_buffer);

// SAFETY: the view is only read, until it is released under the GIL.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Drop for Held {
    fn drop(&mut self) {
        let view = self.0;
        // SAFETY: the view came from `Box::into_raw`. Releasing one that was never filled does nothing.
        give_back(move || unsafe {
            ffi::PyBuffer_Release(view);
            drop(Box::from_raw(view));
        });
    }
}

pub(super) fn import(object: &Bound<'_, PyAny>) -> Result<Array> {
    let py = object.py();
    let held = Held(Box::into_raw(Box::new(ffi::Py_buffer::new())));
    // SAFETY: the object is alive, and the view may be written.
    if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), held.0, ffi::PyBUF_RECORDS_RO) } != 0 {
        let cause = PyErr::fetch(py);
        return Err(
            PyTypeError::new_err(format!("its elements are not plain numbers: {cause}")).into()
        );
    }
    // SAFETY: the exporter has filled the view. By the protocol, a format that is not null is a C string, and
    // lists that are not null have `ndim` entries.
    let (view, format, shape, strides) = unsafe {
        let view = &*held.0;
        let list = |start: *mut isize| {
            (!start.is_null()).then(|| std::slice::from_raw_parts(start, view.ndim as usize))
        };
        let format = if view.format.is_null() { c"B" } else { CStr::from_ptr(view.format) };
        (view, format, list(view.shape).unwrap_or_default(), list(view.strides))
    };
    let Some((dtype, is_swapped)) = parse(format.to_bytes(), view.itemsize as usize) else {
        return Err(PyTypeError::new_err(format!(
            "nd4rs has no dtype for elements of the format {format:?}"
        ))
        .into());
    };
    let shape = Vec::from_iter(shape.iter().map(|&len| len as usize));
    let foreign = Foreign {
        first: view.buf.cast(),
        dtype,
        byte_strides: strides.map_or_else(
            || super::row_major_strides(&shape, dtype),
            |strides| Ok(strides.to_vec()),
        )?,
        shape,
        is_writable: view.readonly == 0,
        is_swapped,
        owner: Arc::new(held),
    };
    // SAFETY: the exporter keeps what the view describes until it is released.
    unsafe { foreign.into_array(py) }
}

/// What an exported view points into. The array itself may come to hold another tensor.
struct Exported {
    _tensor: Tensor,
    shape: Vec<isize>,
    strides: Vec<isize>,
}

/// # Safety
/// `view` must be writable. If this succeeds, it must later go to [`release`].
pub(crate) unsafe fn export(
    this: Bound<'_, Array>,
    view: *mut ffi::Py_buffer,
    flags: c_int,
) -> Result<()> {
    // SAFETY: the caller's view is writable. A failure must leave it without an exporter.
    unsafe { view.write(ffi::Py_buffer::new()) };
    let array = this.borrow().clone();
    check_readable(&array)?;
    let tensor = &array.tensor;
    let wants = |flag: c_int| flags & flag == flag;
    let [is_row_major, is_column_major] =
        [Order::C, Order::F].map(|order| tensor.is_contiguous(order));
    let refuse = |reason: &'static str| Err(PyBufferError::new_err(reason).into());
    let Some(format) = code(tensor.dtype()) else {
        return refuse("the buffer protocol has no bfloat16; cast to float32, or use DLPack");
    };
    if wants(ffi::PyBUF_WRITABLE) && !array.is_writable {
        return refuse("the array is read-only");
    }
    let lies_otherwise = (wants(ffi::PyBUF_C_CONTIGUOUS) || !wants(ffi::PyBUF_STRIDES))
        && !is_row_major
        || wants(ffi::PyBUF_F_CONTIGUOUS) && !is_column_major
        || wants(ffi::PyBUF_ANY_CONTIGUOUS) && !is_row_major && !is_column_major;
    if lies_otherwise {
        return refuse("the array is not contiguous in that order");
    }
    let Some(len) = (tensor.len() as isize).checked_mul(tensor.dtype().size() as isize) else {
        return refuse("the array has too many elements for a buffer");
    };
    array.expose(this.py())?;
    let mut exported = Box::new(Exported {
        _tensor: tensor.clone(),
        shape: tensor.shape().iter().map(|&len| len as isize).collect(),
        strides: byte_strides(tensor).collect(),
    });
    let list = |flag, list: &mut Vec<isize>| {
        if wants(flag) && !list.is_empty() { list.as_mut_ptr() } else { ptr::null_mut() }
    };
    let filled = ffi::Py_buffer {
        buf: tensor.first().cast(),
        len,
        itemsize: tensor.dtype().size() as isize,
        readonly: c_int::from(!array.is_writable),
        ndim: if wants(ffi::PyBUF_ND) { tensor.rank() as c_int } else { 1 },
        format: if wants(ffi::PyBUF_FORMAT) { format.as_ptr().cast_mut() } else { ptr::null_mut() },
        shape: list(ffi::PyBUF_ND, &mut exported.shape),
        strides: list(ffi::PyBUF_STRIDES, &mut exported.strides),
        suboffsets: ptr::null_mut(),
        internal: Box::into_raw(exported).cast(),
        obj: this.into_ptr(),
    };
    // SAFETY: the caller's view is writable.
    unsafe { view.write(filled) };
    Ok(())
}

/// # Safety
/// [`export`] must have filled `view`, and it must not be used again.
pub(crate) unsafe fn release(view: *mut ffi::Py_buffer) {
    // SAFETY: `export` put this box there.
    drop(unsafe { Box::from_raw((*view).internal.cast::<Exported>()) });
}
