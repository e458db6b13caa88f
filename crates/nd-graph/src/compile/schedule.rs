//! Steps in order, each of which is handed the values that nothing needs after it.
//!
//! A step that gets the only clone of a tensor may write over it. Otherwise it is freed, and its buffer
//! serves a later step.

use std::collections::HashMap;

use nd_index::Result;
use nd_tensor::Tensor;
use nd_tensor::op::Signature;

use super::graph::{Id, Step, Work};

/// How many times the bytes that are live at once may be kept for reuse.
const KEPT: usize = 2;

/// Its values are numbered afresh: the inputs first, and then the results in order.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    signatures: Vec<Signature>,
    steps: Vec<Step>,
    outputs: Vec<Id>,
    /// How often each value is an operand or an output.
    uses: Vec<usize>,
}

impl Schedule {
    pub(super) fn new(
        inputs: &[Id],
        mut steps: Vec<Step>,
        outputs: &[Id],
        signature: &dyn Fn(Id) -> Signature,
    ) -> Self {
        let old = Vec::from_iter(
            inputs.iter().chain(steps.iter().flat_map(|step| &step.results)).copied(),
        );
        let new: HashMap<Id, Id> = old.iter().copied().zip(0..).collect();
        let ids =
            steps.iter_mut().flat_map(|step| step.operands.iter_mut().chain(&mut step.results));
        ids.for_each(|id| *id = new[id]);
        let outputs = Vec::from_iter(outputs.iter().map(|id| new[id]));
        let mut uses = vec![0; old.len()];
        steps.iter().flat_map(|step| &step.operands).chain(&outputs).for_each(|&id| uses[id] += 1);
        Self { signatures: old.into_iter().map(signature).collect(), steps, outputs, uses }
    }

    pub(super) fn steps(&self) -> std::slice::Iter<'_, Step> {
        self.steps.iter()
    }

    pub(super) fn signature(&self, id: Id) -> &Signature {
        &self.signatures[id]
    }

    pub(super) fn outputs(&self) -> &[Id] {
        &self.outputs
    }

    /// Returns the bytes of the buffers that are worth keeping: enough that each serves all values of its
    /// size that do not live at once, but only a few times what is ever live.
    pub(super) fn buffer_bytes(&self) -> usize {
        let mut left = self.uses.clone();
        let mut held = vec![0; left.len()];
        let mut free = HashMap::<usize, usize>::new();
        let [mut total, mut live, mut peak, mut of_bands] = [0_usize; 4];
        for step in &self.steps {
            if let Work::Banded(banded) = &step.work {
                of_bands = of_bands.max(banded.buffer_bytes());
            }
            for &id in step.results.iter().filter(|_| !step.is_view()) {
                held[id] = self.signatures[id].bytes();
                live = live.saturating_add(held[id]);
                match free.get_mut(&held[id]) {
                    Some(count @ 1..) => *count -= 1,
                    _ => total = total.saturating_add(held[id]),
                }
            }
            peak = peak.max(live);
            for &id in &step.operands {
                left[id] -= 1;
                if left[id] == 0 && step.is_view() {
                    held[step.results[0]] = held[id];
                } else if left[id] == 0 {
                    live = live.saturating_sub(held[id]);
                    *free.entry(held[id]).or_default() += 1;
                }
            }
        }
        total.min(peak.saturating_mul(KEPT)).saturating_add(2 * of_bands)
    }

    pub(super) fn run(
        &self,
        inputs: Vec<Tensor>,
        after_step: &mut dyn FnMut(),
    ) -> Result<Vec<Tensor>> {
        let mut values =
            Values { tensors: inputs.into_iter().map(Some).collect(), left: self.uses.clone() };
        values.tensors.reserve(self.uses.len() - values.tensors.len());
        for step in &self.steps {
            let operands = values.hand_out(&step.operands);
            let results = step.site.revisit(|| match &step.work {
                Work::Single(op) => op.apply(step.site.operation, operands),
                Work::Fused(program) => program.run(operands),
                Work::Banded(banded) => banded.run(operands),
            });
            let results = results.map_err(|error| {
                let operands =
                    Vec::from_iter(step.operands.iter().map(|&id| self.signatures[id].to_string()));
                error.context(format_args!("on {}", operands.join(" and ")))
            })?;
            let results = results.into_iter().zip(&step.results);
            values
                .tensors
                .extend(results.map(|(result, &id)| (self.uses[id] > 0).then_some(result)));
            after_step();
        }
        Ok(values.hand_out(&self.outputs))
    }
}

struct Values {
    tensors: Vec<Option<Tensor>>,
    /// The uses of each that are still to come.
    left: Vec<usize>,
}

impl Values {
    fn hand_out(&mut self, ids: &[Id]) -> Vec<Tensor> {
        let hand_out = |&id: &Id| {
            self.left[id] -= 1;
            let tensor = &mut self.tensors[id];
            if self.left[id] == 0 { tensor.take() } else { tensor.clone() }
                .expect("it has been made, and is still needed")
        };
        ids.iter().map(hand_out).collect()
    }
}
