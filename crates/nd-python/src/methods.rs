//! The attributes and operators of an array. The package's Python code adds the methods that only call a function.

use std::ffi::c_int;

use nd4rs::tensor::op::{Argument, Elementwise};
use nd4rs::{Error, Tensor, s};
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

use crate::access::{read, work_of};
use crate::array::Array;
use crate::dtype::{self, Type, is_same_kind};
use crate::elementwise::{self, compute};
use crate::error::Result;
use crate::exchange::{buffer, dlpack};
use crate::operand::{Operand, number};
use crate::write::{Kind, write};
use crate::{index, kernels, values};

/// The other side of an operator. For what is not plainly data, such as a Dask array, that one's own operator is
/// asked.
struct Other(Operand);

impl<'py> FromPyObject<'_, 'py> for Other {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let is_data = object.is_exact_instance_of::<Array>()
            || number(&object)?.is_some()
            || values::is_sequence(&object)
            || buffer::is_exporter(&object);
        if is_data {
            object.extract().map(Self)
        } else {
            Err(PyTypeError::new_err("not an operand"))
        }
    }
}

impl Other {
    fn into_array(self) -> Result<Array> {
        match self.0 {
            Operand::Array(array) => Ok(array),
            _ => Err(Error::rank("matmul", &[], "a vector or a matrix").into()),
        }
    }
}

impl Array {
    fn operand(&self) -> Operand {
        Operand::Array(self.clone())
    }

    fn left_of(&self, py: Python<'_>, op: Elementwise, other: Other) -> Result<Self> {
        compute(py, op, [self.operand(), other.0])
    }

    fn right_of(&self, py: Python<'_>, op: Elementwise, other: Other) -> Result<Self> {
        compute(py, op, [other.0, self.operand()])
    }
}

/// Replaces the elements of `target` with what `combine` makes of them and `other`.
fn update(
    target: &Bound<'_, Array>,
    other: Operand,
    work: usize,
    combine: impl FnOnce(Tensor, Argument<'_>) -> Result<Tensor> + Send,
) -> Result<()> {
    write(target, s![], &[other], Kind::Update, work, |old, mut arguments| {
        let shape = old.shape().to_vec();
        let dtype = old.dtype();
        // A result that does not fit is not in the old memory, so nothing has been written.
        let new = combine(old, arguments.remove(0))?;
        if new.shape() != shape {
            let message = format!("cannot broadcast a result of {:?} into {shape:?}", new.shape());
            return Err(PyValueError::new_err(message).into());
        }
        if !is_same_kind(new.dtype(), dtype) {
            let [from, to] = [new.dtype(), dtype].map(dtype::name);
            let message = format!("cannot write a result of {from} into an array of {to}");
            return Err(PyTypeError::new_err(message).into());
        }
        Ok(new.to_dtype(dtype)?)
    })
}

fn in_place(target: &Bound<'_, Array>, op: Elementwise, other: Other) -> Result<()> {
    let work = target.borrow().tensor.len().saturating_mul(op.cost());
    update(target, other.0, work, |old, operand| elementwise::update(op, old, operand))
}

#[pymethods]
impl Array {
    fn __add__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Add, other)
    }

    fn __radd__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Add, other)
    }

    fn __iadd__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Add, other)
    }

    fn __sub__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Sub, other)
    }

    fn __rsub__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Sub, other)
    }

    fn __isub__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Sub, other)
    }

    fn __mul__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Mul, other)
    }

    fn __rmul__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Mul, other)
    }

    fn __imul__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Mul, other)
    }

    fn __truediv__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Div, other)
    }

    fn __rtruediv__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Div, other)
    }

    fn __itruediv__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Div, other)
    }

    fn __floordiv__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::FloorDiv, other)
    }

    fn __rfloordiv__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::FloorDiv, other)
    }

    fn __ifloordiv__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::FloorDiv, other)
    }

    fn __mod__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::FloorMod, other)
    }

    fn __rmod__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::FloorMod, other)
    }

    fn __imod__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::FloorMod, other)
    }

    fn __and__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Bitand, other)
    }

    fn __rand__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Bitand, other)
    }

    fn __iand__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Bitand, other)
    }

    fn __or__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Bitor, other)
    }

    fn __ror__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Bitor, other)
    }

    fn __ior__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Bitor, other)
    }

    fn __xor__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Bitxor, other)
    }

    fn __rxor__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Bitxor, other)
    }

    fn __ixor__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Bitxor, other)
    }

    fn __lshift__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Shl, other)
    }

    fn __rlshift__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Shl, other)
    }

    fn __ilshift__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Shl, other)
    }

    fn __rshift__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.left_of(py, Elementwise::Shr, other)
    }

    fn __rrshift__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        self.right_of(py, Elementwise::Shr, other)
    }

    fn __irshift__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        in_place(this, Elementwise::Shr, other)
    }

    fn __pow__(&self, py: Python<'_>, other: Other, _modulus: NoModulus) -> Result<Self> {
        self.left_of(py, Elementwise::Powf, other)
    }

    fn __rpow__(&self, py: Python<'_>, other: Other, _modulus: NoModulus) -> Result<Self> {
        self.right_of(py, Elementwise::Powf, other)
    }

    fn __ipow__(this: &Bound<'_, Self>, other: Other, _modulus: NoModulus) -> Result<()> {
        in_place(this, Elementwise::Powf, other)
    }

    fn __matmul__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        kernels::product(py, self, &other.into_array()?)
    }

    fn __rmatmul__(&self, py: Python<'_>, other: Other) -> Result<Self> {
        kernels::product(py, &other.into_array()?, self)
    }

    fn __imatmul__(this: &Bound<'_, Self>, other: Other) -> Result<()> {
        let array = this.borrow().clone();
        let product = kernels::product(this.py(), &array, &other.into_array()?)?;
        drop(array);
        let work = product.tensor.len();
        update(this, Operand::Array(product), work, |_, mut product| Ok(product.take()))
    }

    fn __richcmp__(&self, py: Python<'_>, other: Other, comparison: CompareOp) -> Result<Self> {
        let op = match comparison {
            CompareOp::Lt => Elementwise::Less,
            CompareOp::Le => Elementwise::LessEqual,
            CompareOp::Eq => Elementwise::Equal,
            CompareOp::Ne => Elementwise::NotEqual,
            CompareOp::Gt => Elementwise::Greater,
            CompareOp::Ge => Elementwise::GreaterEqual,
        };
        self.left_of(py, op, other)
    }

    fn __neg__(&self, py: Python<'_>) -> Result<Self> {
        compute(py, Elementwise::Neg, [self.operand()])
    }

    fn __pos__(&self, py: Python<'_>) -> Result<Self> {
        read(py, &[self], work_of(&[self], 1), |mut x| Ok(Self::distinct(x.remove(0))?))
    }

    fn __abs__(&self, py: Python<'_>) -> Result<Self> {
        compute(py, Elementwise::Abs, [self.operand()])
    }

    fn __invert__(&self, py: Python<'_>) -> Result<Self> {
        compute(py, Elementwise::Not, [self.operand()])
    }

    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> Result<Self> {
        index::get(self, key)
    }

    fn __setitem__(
        this: &Bound<'_, Self>,
        key: &Bound<'_, PyAny>,
        values: &Bound<'_, PyAny>,
    ) -> Result<()> {
        index::set(this, key, values)
    }

    fn __len__(&self) -> PyResult<usize> {
        let len = self.tensor.shape().first().copied();
        len.ok_or_else(|| PyTypeError::new_err("an array with no axes has no length"))
    }

    fn __bool__(&self, py: Python<'_>) -> Result<bool> {
        if self.tensor.len() != 1 {
            let message = format!(
                "the truth of an array of shape {:?} is ambiguous; use `any` or `all`",
                self.tensor.shape()
            );
            return Err(PyValueError::new_err(message).into());
        }
        Ok(self.item(py)?.is_truthy()?)
    }

    fn __str__(&self, py: Python<'_>) -> Result<String> {
        read(py, &[self], 1, |x| Ok(x[0].to_string()))
    }

    /// Return the only element as one of Python's numbers.
    fn item<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        values::item(py, self)
    }

    /// Return the elements as nested lists of Python's numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        values::to_list(py, self)
    }

    /// The element type.
    #[getter]
    fn dtype(&self) -> Type {
        Type(self.tensor.dtype())
    }

    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.tensor.shape())
    }

    /// The bytes from one element to the next, along each axis.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, buffer::byte_strides(&self.tensor))
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.tensor.rank()
    }

    /// The number of elements.
    #[getter]
    fn size(&self) -> usize {
        self.tensor.len()
    }

    /// Whether its elements may be assigned.
    #[getter]
    fn writable(&self) -> bool {
        self.is_writable
    }

    /// The view with the axes reversed.
    #[getter(T)]
    fn transposed(&self) -> Result<Self> {
        Ok(self.alias(self.tensor.permute(Vec::from_iter((0..self.tensor.rank()).rev()))?))
    }

    /// The view with the last two axes swapped.
    #[getter(mT)]
    fn matrices_transposed(&self) -> Result<Self> {
        Ok(self.alias(self.tensor.swap_axes(-2, -1)?))
    }

    /// The view of the real parts.
    #[getter]
    fn real(&self) -> Self {
        self.alias(self.tensor.real())
    }

    /// The view of the imaginary parts. For a real array they are zeros, and read-only.
    #[getter]
    fn imag(&self) -> Self {
        let parts = self.alias(self.tensor.imag());
        if self.tensor.dtype().is_complex() { parts } else { parts.read_only() }
    }

    #[setter]
    fn set_real(&self, values: &Bound<'_, PyAny>) -> Result<()> {
        let py = values.py();
        index::set(&Bound::new(py, self.real())?, &py.Ellipsis().into_bound(py), values)
    }

    #[setter]
    fn set_imag(&self, values: &Bound<'_, PyAny>) -> Result<()> {
        let py = values.py();
        index::set(&Bound::new(py, self.imag())?, &py.Ellipsis().into_bound(py), values)
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyCapsule>> {
        if stream.is_some() {
            return Err(PyValueError::new_err("an array on the CPU takes no stream").into());
        }
        dlpack::export(py, self, max_version, dl_device, copy)
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        dlpack::CPU
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> Result<()> {
        // SAFETY: Python passes a view that may be written.
        unsafe { buffer::export(this, view, flags) }
    }

    unsafe fn __releasebuffer__(_this: Bound<'_, Self>, view: *mut ffi::Py_buffer) {
        // SAFETY: Python releases once each view that `__getbuffer__` has filled.
        unsafe { buffer::release(view) }
    }
}

/// The third argument of `pow`, which must be left out.
struct NoModulus;

impl<'py> FromPyObject<'_, 'py> for NoModulus {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_none() { Ok(Self) } else { Err(PyTypeError::new_err("pow takes no modulus")) }
    }
}
