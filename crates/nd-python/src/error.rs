//! Our errors as the exceptions that NumPy's users expect.

use std::any::Any;
use std::error::Error as _;

use nd4rs::{Error, ErrorKind};
use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyOSError, PyRuntimeError, PyTypeError, PyValueError,
    PyZeroDivisionError,
};
use pyo3::prelude::*;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// An error of ours or of Python's. It becomes an exception only at the boundary, so it needs no GIL.
pub(crate) enum Failure {
    Ours(Error),
    Python(PyErr),
}

impl Failure {
    pub(crate) fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        PyRuntimeError::new_err(format!("nd4rs failed inside: {text}")).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Ours(error) => exception(&error),
            Failure::Python(error) => error,
        }
    }
}

fn exception(error: &Error) -> PyErr {
    use ErrorKind::*;
    // The copy has no line of Rust, which would mean nothing beside Python's traceback.
    let message = error.repeat().to_string();
    // Some advice names Rust's functions.
    let message = message
        .replace("`where_`", "`where`")
        .replace(", or give it a rule by `with_gradient`", "");
    match error.kind() {
        Index { .. } => PyIndexError::new_err(message),
        TooLarge => PyMemoryError::new_err(message),
        DivisionByZero => PyZeroDivisionError::new_err(message),
        DType => PyTypeError::new_err(message),
        Axis { .. } => of_our_class("AxisError", message),
        NotFinite { .. } | Singular { .. } | NotPositiveDefinite { .. } | NotConverged { .. } => {
            of_our_class("LinAlgError", message)
        }
        Io => of_system(error, message),
        _ => PyValueError::new_err(message),
    }
}

fn of_our_class(name: &str, message: String) -> PyErr {
    let made = Python::attach(|py| {
        py.import("nd4rs._errors")?.call_method1("make", (name, message)).map(PyErr::from_value)
    });
    made.unwrap_or_else(|error| error)
}

fn of_system(error: &Error, message: String) -> PyErr {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
    match cause {
        // PyO3 picks the subclass, such as `FileNotFoundError`, by the kind.
        Some(cause) => std::io::Error::new(cause.kind(), message).into(),
        None => PyOSError::new_err(message),
    }
}
