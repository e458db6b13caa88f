//! The graphs within branches and loops.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nd_index::{DType, Result};

use super::{Kernel, Node, Value, misfit, refusal};
use crate::Named;
use crate::graph::Graph;
use crate::options::Limits;

/// The dtype and the shape of a value, as far as the file tells them.
pub(in crate::onnx) type Declared = (Option<DType>, Option<Vec<usize>>);

/// Each position is among the variables of `graph`.
pub(in crate::onnx) struct Body {
    pub(in crate::onnx) graph: Graph,
    pub(in crate::onnx) inputs: Vec<usize>,
    /// A position among the values that the node captures, and the variable that stands for that value.
    pub(in crate::onnx) captures: Vec<(usize, usize)>,
    /// The variable that gets the count of iterations.
    pub(in crate::onnx) iterations: usize,
    pub(in crate::onnx) outputs: Vec<usize>,
    pub(in crate::onnx) declared: Vec<Declared>,
}

impl Body {
    /// Refuses a body that does not take `inputs` values, or gives fewer than `outputs`.
    pub(super) fn check(&self, inputs: usize, outputs: usize) -> Result<()> {
        if self.inputs.len() != inputs || self.outputs.len() < outputs {
            return Err(refusal(format_args!(
                "its body has {} inputs and {} outputs, not {inputs} and {outputs}",
                self.inputs.len(),
                self.outputs.len()
            )));
        }
        Ok(())
    }
}

/// What a node hands to its bodies. After its own operands, it has the count of iterations and what they capture.
pub(super) struct Surroundings {
    iterations: Arc<AtomicU64>,
    captured: Vec<Value>,
    pub(super) limits: Limits,
}

impl Surroundings {
    pub(super) fn run(&self, body: &Body, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let mut given = Vec::from_iter(body.inputs.iter().copied().zip(inputs));
        given.extend(body.captures.iter().map(|&(from, to)| (to, self.captured[from].clone())));
        given.push((body.iterations, Value::Iterations(self.iterations.clone())));
        body.graph.evaluate(&Named::new(), given, &body.outputs)
    }

    /// As [`run`](Self::run), for one iteration of a loop.
    pub(super) fn iterate(&self, body: &Body, inputs: Vec<Value>) -> Result<Vec<Value>> {
        self.count_iteration()?;
        self.run(body, inputs)
    }

    pub(super) fn count_iteration(&self) -> Result<()> {
        let most = self.limits.iterations;
        if self.iterations.fetch_add(1, Ordering::Relaxed) >= most {
            return Err(misfit(format_args!("it runs over the limit of {most} iterations")));
        }
        Ok(())
    }
}

impl Node {
    /// Returns the kernel of a node that has bodies. The function gets the node's own operands.
    pub(super) fn nested(
        &self,
        function: impl Fn(Vec<Value>, &Surroundings) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> Kernel {
        let own = self.operands.len();
        let limits = self.limits;
        Kernel::new(move |mut operands| {
            let captured = operands.split_off(own + 1);
            let iterations = match operands.pop() {
                Some(Value::Iterations(count)) => count,
                _ => Arc::default(),
            };
            function(operands, &Surroundings { iterations, captured, limits })
        })
    }
}
