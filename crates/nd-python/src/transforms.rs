//! `grad` and `compile`, for Python functions of a list of arrays. The package's Python code flattens their trees.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use nd4rs::graph::{self, Tensors, Visitor};
use nd4rs::{Error, Tensor};
use pyo3::prelude::*;

use crate::access::{detached, guarded, snapshots, work_of};
use crate::add_functions;
use crate::array::Array;
use crate::error::Result;
use crate::operand::ArrayLike;

const ADDITIONS_PER_NANOSECOND: usize = 4;

thread_local! {
    /// The exception that a traced function has raised, on its way out through Rust's `Result`.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// What a traced function returns: its arrays, and the tree that they go back into.
struct Returned {
    tensors: Vec<Tensor>,
    tree: Arc<Py<PyAny>>,
}

impl Tensors for Returned {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> nd4rs::Result<Self> {
        Ok(Self { tensors: self.tensors.map_tensors(visitor)?, tree: self.tree.clone() })
    }
}

fn arrays_of(arguments: &[ArrayLike]) -> Vec<&Array> {
    arguments.iter().map(|array| &array.0).collect()
}

fn distinct(tensors: Vec<Tensor>) -> Result<Vec<Array>> {
    tensors.into_iter().map(|tensor| Ok(Array::distinct(tensor)?)).collect()
}

/// Calls `function` on `arguments`, which no write can change.
fn call_back(function: &Py<PyAny>, arguments: &[Tensor]) -> nd4rs::Result<Returned> {
    let call = |py: Python<'_>| -> Result<Returned> {
        // Each has an alias, as the caller's array is one, so a write is refused.
        let originals = Vec::from_iter(arguments.iter().cloned().map(Array::new));
        let aliases =
            Vec::from_iter(originals.iter().map(|array| match array.tensor.is_recording() {
                true => array.clone(),
                false => array.clone().read_only(),
            }));
        let (results, tree): (Vec<ArrayLike>, Py<PyAny>) =
            function.bind(py).call1((aliases,))?.extract()?;
        Ok(Returned { tensors: snapshots(py, &arrays_of(&results))?, tree: Arc::new(tree) })
    };
    Python::attach(call).map_err(|failure| {
        RAISED.set(Some(failure.into()));
        Error::invalid("trace", "the function has raised an exception")
    })
}

/// Returns what `trace` does, or the exception that its function has raised.
fn traced<R>(trace: impl FnOnce() -> nd4rs::Result<R>) -> Result<R> {
    trace().map_err(|error| RAISED.take().map_or(error.into(), Into::into))
}

/// Returns the results of `function`, their tree, and the gradient of the first in each argument.
#[pyfunction]
fn value_and_grad(
    py: Python<'_>,
    function: Py<PyAny>,
    arguments: Vec<ArrayLike>,
) -> Result<(Vec<Array>, Py<PyAny>, Vec<Array>)> {
    let arguments = snapshots(py, &arrays_of(&arguments))?;
    let loss_and_rest = |recording: &Vec<Tensor>| {
        let returned = call_back(&function, recording)?;
        let loss = returned.tensors.first().cloned();
        Ok((loss.ok_or_else(|| Error::invalid("grad", "the function returns no array"))?, returned))
    };
    let (results, tree, gradients) = detached(py, || {
        let ((_, returned), gradients) =
            traced(|| graph::value_and_grad_aux(&arguments, loss_and_rest))?;
        Ok((distinct(returned.tensors)?, returned.tree, distinct(gradients)?))
    })?;
    Ok((results, tree.clone_ref(py), gradients))
}

/// One call of a compiled function.
struct Call {
    tensors: Vec<Tensor>,
    /// It is left out where the GIL may have been released, so that only a known plan runs.
    function: Option<Arc<Py<PyAny>>>,
    needs_tracing: Arc<AtomicBool>,
}

impl Tensors for Call {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> nd4rs::Result<Self> {
        Ok(Self {
            tensors: self.tensors.map_tensors(visitor)?,
            function: self.function.clone(),
            needs_tracing: self.needs_tracing.clone(),
        })
    }
}

fn trace_call(call: &Call) -> nd4rs::Result<Returned> {
    let Some(function) = &call.function else {
        call.needs_tracing.store(true, Relaxed);
        return Err(Error::invalid("compile", "there is no plan yet"));
    };
    call_back(function, &call.tensors)
}

type Tracer = fn(&Call) -> nd4rs::Result<Returned>;

/// The plans of one function, for each set of shapes and dtypes.
#[pyclass(frozen, module = "nd4rs._native")]
struct Plans {
    compiled: graph::Compiled<Call, Returned, Tracer>,
    /// The work of the last call, by its time. The arguments do not tell that of large constants.
    last_work: AtomicUsize,
}

#[pymethods]
impl Plans {
    #[new]
    fn new() -> Self {
        Self { compiled: graph::compile(trace_call), last_work: AtomicUsize::new(0) }
    }

    /// Returns the results of `function`, which is called only if there is no plan, and their tree.
    fn call(
        &self,
        function: &Bound<'_, PyAny>,
        arguments: Vec<ArrayLike>,
    ) -> Result<(Vec<Array>, Py<PyAny>)> {
        let py = function.py();
        let arrays = arrays_of(&arguments);
        let needs_tracing = Arc::new(AtomicBool::new(false));
        let call = |tensors, function| {
            self.compiled.call(&Call { tensors, function, needs_tracing: needs_tracing.clone() })
        };
        let finish = |returned: Returned| Ok((distinct(returned.tensors)?, returned.tree));

        let reads = arrays.iter().map(|array| &array.tensor);
        let work = work_of(&arrays, 1).max(self.last_work.load(Relaxed));
        let mut outcome = guarded(py, reads, None, work, || {
            let start = Instant::now();
            let tensors =
                arrays.iter().map(|array| array.elements()).collect::<nd4rs::Result<_>>()?;
            let returned = call(tensors, None)?;
            self.last_work
                .store(start.elapsed().as_nanos() as usize * ADDITIONS_PER_NANOSECOND, Relaxed);
            finish(returned)
        });
        if needs_tracing.load(Relaxed) {
            let copies = snapshots(py, &arrays)?;
            let function = Arc::new(function.clone().unbind());
            outcome = detached(py, || finish(traced(|| call(copies, Some(function)))?));
        }
        outcome.map(|(arrays, tree)| (arrays, tree.clone_ref(py)))
    }
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Plans>()?;
    add_functions!(module, value_and_grad)
}
