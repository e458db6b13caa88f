//! What a trace records.

use std::fmt;
use std::sync::Arc;

use nd_index::Result;

use super::Site;
use crate::Tensor;
use crate::op::{Op, Signature};

/// The steps of a trace, in order. Nothing in it refers back to the trace, so it is dropped flat.
#[derive(Clone, Debug, Default)]
pub struct Tape {
    /// Each comes after those whose results it takes.
    pub steps: Vec<Step>,
    /// The values of the trace are numbered below this.
    pub count: usize,
}

/// One recorded operation.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Step {
    pub action: Action,
    pub operands: Vec<Entry>,
    pub results: Vec<Entry>,
    pub site: Site,
}

/// Gives the operands' gradients from the operands, the results and the results' gradients.
pub type Rule = Arc<dyn Fn([&[Tensor]; 3]) -> Result<Vec<Tensor>> + Send + Sync>;

/// What a step did.
#[derive(Clone)]
pub enum Action {
    /// It applied this.
    Op(Op),
    /// It called a function that has this rule of its own. Only a gradient's tape has these.
    Custom(Rule),
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Op(op) => op.fmt(f),
            Self::Custom(_) => f.write_str("Custom"),
        }
    }
}

/// A tensor, as one trace sees it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its number, unless it is a constant in this trace.
    pub id: Option<usize>,
    /// Its dtype and shape.
    pub signature: Signature,
    /// What it is outside this trace, if that is known and needed.
    pub value: Option<Tensor>,
}

impl Entry {
    pub(super) fn constant(tensor: Tensor) -> Self {
        Self { id: None, signature: Signature::of(&tensor), value: Some(tensor) }
    }
}
