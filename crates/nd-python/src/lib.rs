//! The compiled part of the Python package, `nd4rs._native`.
//!
//! It has the array, its operators and indexing, the exchange of memory, and a function for each kernel. The package's
//! Python code puts the standard's signatures on those.

#![deny(unsafe_code)]

mod access;
mod array;
mod dtype;
mod elementwise;
mod error;
#[allow(unsafe_code)]
mod exchange;
mod files;
mod index;
mod kernels;
#[allow(unsafe_code)]
mod methods;
mod model;
mod operand;
mod settings;
mod transforms;
mod values;
mod views;
#[allow(unsafe_code)]
mod write;

use pyo3::prelude::*;

/// Adds `#[pyfunction]`s to a module.
macro_rules! add_functions {
    ($module:expr, $($function:path),* $(,)?) => {{
        $($module.add_function(pyo3::wrap_pyfunction!($function, $module)?)?;)*
        Ok(())
    }};
}

use add_functions;

// `access` orders reads and writes by way of the GIL.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_RANK", nd4rs::shape::MAX_RANK)?;
    module.add_class::<array::Array>()?;
    module.add_class::<model::Model>()?;
    access::add_to(module)?;
    dtype::add_to(module)?;
    elementwise::add_to(module)?;
    exchange::add_to(module)?;
    files::add_to(module)?;
    kernels::add_to(module)?;
    transforms::add_to(module)?;
    values::add_to(module)?;
    views::add_to(module)
}
