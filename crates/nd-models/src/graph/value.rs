//! What flows through a graph, and what works on it.

use std::fmt;

use nd_index::{Error, Result};
use nd_tensor::Tensor;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Tensor(Tensor),
    #[cfg(feature = "onnx")]
    Sequence(Vec<Tensor>),
    /// How many iterations a loop has run, with those of the loops within it.
    #[cfg(feature = "onnx")]
    Iterations(std::sync::Arc<std::sync::atomic::AtomicU64>),
    /// An operand that is left out, or a result that is not computed.
    Absent,
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl Value {
    pub(crate) fn into_tensor(self) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => Ok(tensor),
            #[cfg(feature = "onnx")]
            Self::Sequence(_) => {
                Err(Error::invalid("run", "a tensor is needed, and this is a sequence"))
            }
            _ => Err(Error::invalid("run", "a tensor is needed, and there is none")),
        }
    }
}

type Function = dyn Fn(Vec<Value>) -> Result<Vec<Value>> + Send + Sync;

/// An operation with its attributes settled. It gets as many operands as it was built for, and may give more results
/// than are asked of it.
pub(crate) struct Kernel(Box<Function>);

impl Kernel {
    pub(crate) fn new(
        function: impl Fn(Vec<Value>) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(function))
    }

    /// Returns one whose operands and results are all tensors.
    pub(crate) fn on_tensors(
        function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |operands| {
            let tensors =
                operands.into_iter().map(Value::into_tensor).collect::<Result<Vec<_>>>()?;
            Ok(function(&tensors)?.into_iter().map(Value::from).collect())
        })
    }

    pub(crate) fn run(&self, operands: Vec<Value>) -> Result<Vec<Value>> {
        self.0(operands)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Kernel")
    }
}
