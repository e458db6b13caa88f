//! Recording a function, and walking its tape backwards.

use nd_index::{DType, Result};
use nd_tensor::Tensor;
use nd_tensor::op::Signature;
use nd_tensor::trace::{Entry, Purpose, Recorder, Tape};

use crate::rules;

/// A function that has been called on recording tensors.
#[derive(Clone, Debug)]
pub(crate) struct Recorded {
    tape: Tape,
    /// They are the tape's first values.
    arguments: Vec<Signature>,
    results: Vec<Entry>,
}

/// Returns zeros that take no memory.
pub(crate) fn zeros(shape: &[usize], dtype: DType) -> Result<Tensor> {
    Tensor::scalar(0, dtype)?.broadcast_to(shape)
}

impl Recorded {
    pub(crate) fn new(
        arguments: &[Tensor],
        function: impl FnOnce(Vec<Tensor>) -> Result<Vec<Tensor>>,
    ) -> Result<Self> {
        let recorder = Recorder::start(Purpose::Gradient(rules::reads_floats));
        let recording = arguments.iter().map(|argument| recorder.argument(argument));
        let results = function(recording.collect::<Result<_>>()?)?;
        let (tape, results) = recorder.finish(results)?;
        Ok(Self { tape, arguments: arguments.iter().map(Signature::of).collect(), results })
    }

    /// Lists what the function returned, outside this trace.
    pub(crate) fn results(&self) -> impl Iterator<Item = Tensor> {
        self.results.iter().map(|result| result.value.clone().expect("a result has a value"))
    }

    /// Returns each argument's gradient, given those of the first few results. `None` stands for zeros.
    /// Each step's values are freed once it has been passed.
    pub(crate) fn pull_back(self, cotangents: Vec<Option<Tensor>>) -> Result<Vec<Option<Tensor>>> {
        let mut totals = rules::Totals::new(self.tape.count);
        for (result, cotangent) in self.results.into_iter().zip(cotangents) {
            totals.add(&result, cotangent)?;
        }
        for step in self.tape.steps.into_iter().rev() {
            rules::pull_back(step, &mut totals)?;
        }
        (0..self.arguments.len()).map(|id| totals.take(id)).collect()
    }

    /// Like [`pull_back`](Self::pull_back), with each gradient in its argument's dtype.
    pub(crate) fn gradients(self, cotangents: Vec<Option<Tensor>>) -> Result<Vec<Tensor>> {
        let arguments = self.arguments.clone();
        let finish = |(gradient, Signature { dtype, shape }): (Option<Tensor>, _)| match gradient {
            Some(gradient) => gradient.to_dtype(dtype),
            None => zeros(&shape, dtype),
        };
        self.pull_back(cotangents)?.into_iter().zip(arguments).map(finish).collect()
    }
}
