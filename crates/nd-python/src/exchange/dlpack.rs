//! DLPack, in its versioned form of 1.0 and in the older one.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use nd4rs::{DType, Order, Tensor};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use super::{Foreign, check_readable, give_back, row_major_strides};
use crate::access::{read, work_of};
use crate::array::Array;
use crate::error::Result;

/// The device's type and number.
pub(crate) const CPU: (i32, i32) = (1, 0);
const VERSION: [u32; 2] = [1, 0];
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`.
#[repr(C)]
struct Description {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *mut i64,
    strides: *mut i64,
    byte_offset: u64,
}

type Deleter<M> = Option<unsafe extern "C" fn(*mut M)>;

/// `DLManagedTensor`.
#[repr(C)]
struct Legacy {
    description: Description,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    description: Description,
}

/// What a capsule holds, in either form.
trait Managed: Sized + 'static {
    const NAME: &'static CStr;
    /// The capsule's name once a consumer has taken it over.
    const USED: &'static CStr;

    fn new(description: Description, flags: u64, deleter: Deleter<Self>) -> Self;

    /// # Safety
    /// `managed` must point to this form. In a version that we do not know, it may end after the deleter.
    unsafe fn deleter(managed: *const Self) -> Deleter<Self>;

    /// Returns the description and the flags, unless they are of a version that we do not know.
    ///
    /// # Safety
    /// As for [`deleter`](Self::deleter), for all of `'a`.
    unsafe fn contents<'a>(managed: *const Self) -> Option<(&'a Description, u64)>;
}

impl Managed for Legacy {
    const NAME: &'static CStr = c"dltensor";
    const USED: &'static CStr = c"used_dltensor";

    fn new(description: Description, _: u64, deleter: Deleter<Self>) -> Self {
        Self { description, context: ptr::null_mut(), deleter }
    }

    unsafe fn deleter(managed: *const Self) -> Deleter<Self> {
        // SAFETY: every version has this field here, and no other is read.
        unsafe { (*managed).deleter }
    }

    /// It cannot say whether the memory may be written, so as in NumPy it may not.
    unsafe fn contents<'a>(managed: *const Self) -> Option<(&'a Description, u64)> {
        // SAFETY: this form has only one version.
        Some((unsafe { &(*managed).description }, READ_ONLY))
    }
}

impl Managed for Versioned {
    const NAME: &'static CStr = c"dltensor_versioned";
    const USED: &'static CStr = c"used_dltensor_versioned";

    fn new(description: Description, flags: u64, deleter: Deleter<Self>) -> Self {
        Self { version: VERSION, context: ptr::null_mut(), deleter, flags, description }
    }

    unsafe fn deleter(managed: *const Self) -> Deleter<Self> {
        // SAFETY: every version has this field here, and no other is read.
        unsafe { (*managed).deleter }
    }

    unsafe fn contents<'a>(managed: *const Self) -> Option<(&'a Description, u64)> {
        // SAFETY: every version starts with its number, and the rest is read only if that is ours.
        unsafe {
            ((*managed).version[0] == VERSION[0])
                .then(|| (&(*managed).description, (*managed).flags))
        }
    }
}

/// Returns `DLDataTypeCode`.
fn code(dtype: DType) -> u8 {
    match dtype {
        DType::Bool => 6,
        DType::BF16 => 4,
        _ if dtype.is_signed_integer() => 0,
        _ if dtype.is_integer() => 1,
        _ if dtype.is_float() => 2,
        _ => 5,
    }
}

/// What we hand out. It starts with what the consumer sees, and holds what that points to.
#[repr(C)]
struct Exported<M> {
    managed: M,
    _tensor: Tensor,
    _shape: Vec<i64>,
    _strides: Vec<i64>,
}

/// # Safety
/// `managed` must be the start of a boxed [`Exported`], and not be used again.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: as the caller promises. A foreign owner inside takes the GIL itself.
    drop(unsafe { Box::from_raw(managed.cast::<Exported<M>>()) });
}

/// Frees what a capsule of ours holds, unless a consumer has taken that over.
///
/// # Safety
/// `capsule` must be one that [`wrap`] made, and be going away.
unsafe extern "C" fn destroy<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: while the capsule has its first name, it owns the `Exported` that it points to.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
        }
    }
}

fn wrap<M: Managed>(py: Python<'_>, tensor: Tensor, flags: u64) -> PyResult<Bound<'_, PyCapsule>> {
    let mut shape = Vec::from_iter(tensor.shape().iter().map(|&len| len as i64));
    // On an axis that is too short for its stride to matter, that is not left negative.
    let is_reversed = has_negative_stride(&tensor);
    let stride = |&stride: &isize| (if is_reversed { stride } else { stride.abs() }) as i64;
    let mut strides = Vec::from_iter(tensor.layout().strides().iter().map(stride));
    let description = Description {
        data: if tensor.is_empty() { ptr::null_mut() } else { tensor.first().cast() },
        device: CPU.into(),
        rank: tensor.rank() as i32,
        code: code(tensor.dtype()),
        bits: 8 * tensor.dtype().size() as u8,
        lanes: 1,
        shape: shape.as_mut_ptr(),
        strides: strides.as_mut_ptr(),
        byte_offset: 0,
    };
    let managed = M::new(description, flags, Some(delete::<M>));
    let exported =
        Box::new(Exported { managed, _tensor: tensor, _shape: shape, _strides: strides });
    let pointer = NonNull::from(Box::leak(exported)).cast();
    // SAFETY: the pointer stays valid until the capsule or its consumer deletes it.
    unsafe { PyCapsule::new_with_pointer_and_destructor(py, pointer, M::NAME, Some(destroy::<M>)) }
}

fn has_negative_stride(tensor: &Tensor) -> bool {
    tensor.layout().offset_range().is_some_and(|offsets| *offsets.start() < 0)
}

pub(crate) fn export<'py>(
    py: Python<'py>,
    array: &Array,
    max_version: Option<(u32, u32)>,
    device: Option<(i32, i32)>,
    copy: Option<bool>,
) -> Result<Bound<'py, PyCapsule>> {
    check_readable(array)?;
    if device.is_some_and(|device| device != CPU) {
        return Err(PyBufferError::new_err("nd4rs has arrays only on the CPU").into());
    }
    let is_versioned = max_version.is_some_and(|(major, _)| major >= VERSION[0]);
    let hides_read_only = !array.is_writable && !is_versioned;
    if hides_read_only && copy == Some(false) {
        return Err(
            PyBufferError::new_err("DLPack before 1.0 cannot mark an array as read-only").into()
        );
    }
    // Some releases of PyTorch abort on a negative stride.
    let is_copied = copy.unwrap_or(has_negative_stride(&array.tensor) || hides_read_only);
    let (tensor, flags) = if is_copied {
        (read(py, &[array], work_of(&[array], 1), |x| Ok(x[0].to_order(Order::C)?))?, IS_COPIED)
    } else {
        array.expose(py)?;
        (array.tensor.clone(), if array.is_writable { 0 } else { READ_ONLY })
    };
    Ok(if is_versioned {
        wrap::<Versioned>(py, tensor, flags)
    } else {
        wrap::<Legacy>(py, tensor, flags)
    }?)
}

/// What we have taken over from a producer.
struct Taken<M: Managed>(NonNull<M>);

// SAFETY: it is only read, until it is deleted under the GIL.
unsafe impl<M: Managed> Send for Taken<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Taken<M> {}

impl<M: Managed> Drop for Taken<M> {
    fn drop(&mut self) {
        let managed = self.0;
        // SAFETY: we own it, and delete it once.
        give_back(move || unsafe {
            if let Some(deleter) = M::deleter(managed.as_ptr()) {
                deleter(managed.as_ptr());
            }
        });
    }
}

fn take<M: Managed>(capsule: &Bound<'_, PyCapsule>) -> Result<Array> {
    let py = capsule.py();
    let pointer = capsule.pointer_checked(Some(M::NAME))?.cast::<M>();
    // SAFETY: the capsule is alive, and the name is static.
    if unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr()) } != 0 {
        return Err(PyErr::fetch(py).into());
    }
    let taken = Taken(pointer);
    let refused = |reason: &'static str| PyBufferError::new_err(format!("from_dlpack: {reason}"));
    // SAFETY: a capsule of this name points to such a struct, which is ours until `taken` drops.
    let contents = unsafe { M::contents(pointer.as_ptr()) };
    let (description, flags) = contents.ok_or_else(|| refused("its version is not 1"))?;
    if description.device[0] != CPU.0 {
        return Err(refused("the array is not on the CPU").into());
    }
    let is_it = |dtype: &DType| {
        (code(*dtype), 8 * dtype.size(), 1)
            == (description.code, description.bits.into(), description.lanes)
    };
    let dtype =
        DType::ALL.iter().copied().find(is_it).ok_or_else(|| refused("nd4rs lacks its dtype"))?;
    let rank = usize::try_from(description.rank).map_err(|_| refused("its rank is negative"))?;
    let list = |start: *mut i64| {
        // SAFETY: a list that is not null has an entry for each axis.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, rank) })
    };
    let shape =
        Vec::from_iter(list(description.shape).unwrap_or_default().iter().map(|&len| len as usize));
    let in_bytes = |&stride: &i64| (stride as isize).saturating_mul(dtype.size() as isize);
    let foreign = Foreign {
        first: description.data.cast::<u8>().wrapping_add(description.byte_offset as usize),
        dtype,
        byte_strides: match list(description.strides) {
            Some(strides) => strides.iter().map(in_bytes).collect(),
            None => row_major_strides(&shape, dtype)?,
        },
        shape,
        is_writable: flags & READ_ONLY == 0,
        is_swapped: false,
        owner: Arc::new(taken),
    };
    // SAFETY: the producer keeps what it describes until its deleter is called.
    unsafe { foreign.into_array(py) }
}

/// The producer is asked to bring its array to `device`, if there is one.
pub(super) fn import(
    object: &Bound<'_, PyAny>,
    copy: Option<bool>,
    device: Option<(i32, i32)>,
) -> Result<Array> {
    let py = object.py();
    let settings = PyDict::new(py);
    settings.set_item("max_version", (VERSION[0], VERSION[1]))?;
    settings.set_item("copy", copy)?;
    settings.set_item("dl_device", device)?;
    let capsule = match object.call_method("__dlpack__", (), Some(&settings)) {
        // An older producer takes no settings.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => object.call_method0("__dlpack__"),
        other => other,
    }?;
    let capsule = capsule.cast::<PyCapsule>().map_err(PyErr::from)?;
    if capsule.is_valid_checked(Some(Versioned::NAME)) {
        take::<Versioned>(capsule)
    } else {
        take::<Legacy>(capsule)
    }
}
