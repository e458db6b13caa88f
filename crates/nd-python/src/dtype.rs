//! Dtypes, which equal and hash like NumPy's.

use nd4rs::DType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString, PyType};

use crate::add_functions;

/// The element type of an array. `dtype(x)` takes one of ours, of NumPy's or of Python's, or a name.
#[pyclass(frozen, name = "dtype", module = "nd4rs")]
pub(crate) struct PyDType(DType);

/// A dtype as an argument or a result.
#[derive(Clone, Copy)]
pub(crate) struct Type(pub(crate) DType);

fn kind(dtype: DType) -> char {
    match dtype {
        DType::Bool => 'b',
        _ if dtype.is_signed_integer() => 'i',
        _ if dtype.is_integer() => 'u',
        _ if dtype.is_float() => 'f',
        _ => 'c',
    }
}

/// Returns NumPy's name, which counts the bits of a whole element.
pub(crate) fn name(dtype: DType) -> String {
    let family = match kind(dtype) {
        'b' => return "bool".into(),
        'i' => "int",
        'u' => "uint",
        'f' if dtype == DType::BF16 => "bfloat",
        'f' => "float",
        _ => "complex",
    };
    format!("{family}{}", 8 * dtype.size())
}

fn from_name(text: &str) -> Option<DType> {
    let text = match text {
        "int" => "int64",
        "float" | "double" => "float64",
        "complex" => "complex128",
        other => other,
    };
    let code = text.strip_prefix(['=', '|', if cfg!(target_endian = "big") { '>' } else { '<' }]);
    let has_code =
        |dtype: DType| code.unwrap_or(text) == format!("{}{}", kind(dtype), dtype.size());
    DType::ALL.iter().copied().find(|&dtype| name(dtype) == text || has_code(dtype))
}

/// Returns the type that NumPy computes in. Where no integer holds both, that is `float64`.
pub(crate) fn promote(left: DType, right: DType) -> DType {
    if left == right { left } else { left.promote(right).unwrap_or(DType::F64) }
}

/// Returns the type that all of `dtypes` meet in. Floats go first, or two integer types could meet in one that is
/// wider than the float needs.
pub(crate) fn promote_all(dtypes: impl Iterator<Item = DType> + Clone) -> DType {
    let inexact = dtypes.clone().filter(|dtype| dtype.is_float() || dtype.is_complex());
    inexact.chain(dtypes).reduce(promote).unwrap_or(DType::Bool)
}

/// Tells whether NumPy's rule `same_kind` allows the cast.
pub(crate) fn is_same_kind(from: DType, to: DType) -> bool {
    let rank = |dtype| "buifc".find(kind(dtype));
    rank(from) <= rank(to)
}

impl<'py> FromPyObject<'_, 'py> for Type {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(ours) = object.cast::<PyDType>() {
            return Ok(Self(ours.get().0));
        }
        let text = if let Ok(class) = object.cast::<PyType>() {
            Some(class.name()?.to_string())
        } else if object.is_instance_of::<PyString>() || object.hasattr("byteorder")? {
            // NumPy prints the name of a plain dtype, and the code of one whose bytes are swapped.
            Some(object.str()?.to_string())
        } else {
            None
        };
        match text.as_deref().and_then(from_name) {
            Some(dtype) => Ok(Self(dtype)),
            None => {
                Err(PyTypeError::new_err(format!("{} is not a dtype of nd4rs", object.repr()?)))
            }
        }
    }
}

impl<'py> IntoPyObject<'py> for Type {
    type Target = PyDType;
    type Output = Bound<'py, PyDType>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static ALL: PyOnceLock<Vec<Py<PyDType>>> = PyOnceLock::new();
        let make = || DType::ALL.iter().map(|&dtype| Py::new(py, PyDType(dtype))).collect();
        let all: &Vec<_> = ALL.get_or_try_init(py, make)?;
        let found = all.iter().find(|each| each.get().0 == self.0).expect("each dtype is listed");
        Ok(found.bind(py).clone())
    }
}

#[pymethods]
impl PyDType {
    #[new]
    fn new(py: Python<'_>, dtype: Type) -> PyResult<Py<Self>> {
        dtype.into_pyobject(py).map(Bound::unbind)
    }

    #[getter]
    fn name(&self) -> String {
        name(self.0)
    }

    /// `b`, `i`, `u`, `f` or `c`, as in NumPy.
    #[getter]
    fn kind(&self) -> char {
        kind(self.0)
    }

    #[getter]
    fn itemsize(&self) -> usize {
        self.0.size()
    }

    /// NumPy's dtype, by which NumPy's functions take this one. `bfloat16` needs the package `ml_dtypes`.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.0 == DType::BF16 {
            py.import("ml_dtypes")?;
        }
        py.import("numpy")?.call_method1("dtype", (self.name(),))
    }

    /// NumPy's scalar type.
    #[getter]
    fn r#type<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.dtype(py)?.getattr("type")
    }

    fn __eq__(&self, other: Type) -> bool {
        self.0 == other.0
    }

    /// It hashes the fields that NumPy does, so that the two are one key without NumPy being imported.
    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        let native = if cfg!(target_endian = "big") { b'>' } else { b'<' };
        let order = if self.0.size() == 1 { b'|' } else { native };
        // To NumPy, the `bfloat16` of `ml_dtypes` is of another kind.
        let (kind, flags) = if self.0 == DType::BF16 { (b'V', 64) } else { (self.kind() as u8, 0) };
        let [kind, order] = [kind, order].map(|byte| PyBytes::new(py, &[byte]));
        (kind, order, flags, self.0.size(), self.0.element_layout().align())
            .into_pyobject(py)?
            .hash()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.name(),))
    }

    fn __repr__(&self) -> String {
        format!("nd4rs.{}", self.name())
    }

    fn __str__(&self) -> String {
        self.name()
    }
}

#[pyfunction]
#[pyo3(signature = (*dtypes))]
fn promote_types(dtypes: Vec<Type>) -> Type {
    Type(promote_all(dtypes.iter().map(|dtype| dtype.0)))
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyDType>()?;
    add_functions!(module, promote_types)
}
