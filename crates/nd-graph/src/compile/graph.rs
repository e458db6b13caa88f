//! Steps on numbered values: what the passes work on.

use std::fmt;

use nd_tensor::op::{Op, Program, Signature};
use nd_tensor::trace::Site;

use super::bands::Banded;

/// The number of a value.
pub(super) type Id = usize;

/// It holds no tensor, address or closure.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    /// That of each value.
    pub(super) signatures: Vec<Signature>,
    /// The values that are there before the first step.
    pub(super) inputs: Vec<Id>,
    /// Each comes after those whose results it takes.
    pub(super) steps: Vec<Step>,
    pub(super) outputs: Vec<Id>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) work: Work,
    pub(super) operands: Vec<Id>,
    pub(super) results: Vec<Id>,
    /// The user's call that it stands for, or one of them.
    pub(super) site: Site,
}

#[derive(Clone, Debug)]
pub(super) enum Work {
    Single(Op),
    Fused(Program),
    Banded(Box<Banded>),
}

impl Graph {
    /// Returns the number of a new value.
    pub(super) fn value(&mut self, signature: Signature) -> Id {
        self.signatures.push(signature);
        self.signatures.len() - 1
    }

    /// Returns how often each value is an operand or an output.
    pub(super) fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.signatures.len()];
        self.steps
            .iter()
            .flat_map(|step| &step.operands)
            .chain(&self.outputs)
            .for_each(|&id| uses[id] += 1);
        uses
    }
}

impl Step {
    pub(super) fn is_view(&self) -> bool {
        matches!(self.work, Work::Single(Op::View(_)))
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(op) => op.fmt(f),
            Self::Fused(program) => program.fmt(f),
            Self::Banded(banded) => banded.fmt(f),
        }
    }
}
