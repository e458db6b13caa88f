//! What bands are for, and so which steps are gathered into them.

use nd_tensor::op::{Op, Signature, View};

use super::division::Division;
use super::{BAND, Group, Role};
use crate::compile::graph::{Step, Work};

/// A smaller value than this is in the cache anyway.
const LARGE: usize = 8 * BAND;
/// A group may keep this many values of its own size alive for longer than they would have been.
const HELD: usize = 2;
/// So many bytes of weights stay in each thread's cache, from one product to the next.
const WEIGHTS: usize = 4 * BAND;
/// Every thread pays for the call of every step, so a step needs this many multiplications on average.
const STEP_WORK: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// Large values pass from step to step in the cache. The bands depend only on the shapes and strides, so the
    /// number of threads changes no sum.
    Cache,
    /// Steps that are each too small to share, as a recurrent layer's are, have a band for each thread. The
    /// only sums among them are products, whose last bits may depend on the number of threads.
    Threads,
}

impl Aim {
    /// Returns how `step` is divided, if it can be for this aim.
    pub(super) fn divide(self, step: &Step, signatures: &[Signature]) -> Option<Division> {
        use View::{Broadcast, Reshape, Slice};
        let op = if let Work::Single(op) = &step.work { Some(op) } else { None };
        match (self, op) {
            // Their pieces of a band may be too small to repay a call.
            (Self::Cache, Some(Op::View(Slice(_)) | Op::Arrange(_))) => None,
            (Self::Cache, _) => Division::of(step, signatures, BAND),
            // These name their rows, whose number is not known yet.
            (Self::Threads, Some(Op::View(Reshape(_) | Broadcast(_)))) => None,
            // The order of a sum's terms may follow the number of rows.
            (Self::Threads, Some(Op::Reduce(..) | Op::Along(..))) => None,
            (Self::Threads, _) => {
                Division::of(step, signatures, WEIGHTS).filter(|division| division.merge.is_none())
            }
        }
    }

    /// Tells whether a new group starts with `step`, if the last does not take it.
    pub(super) fn starts_with(self, step: &Step, division: &Division) -> bool {
        match self {
            Self::Cache => division.bytes() >= LARGE && !step.is_view(),
            Self::Threads => division.multiplications > 0,
        }
    }

    /// Tells whether `group` takes a step that is cut as it is.
    pub(super) fn extends(self, group: &Group, step: &Step, division: &Division) -> bool {
        match self {
            Self::Cache => true,
            // A band keeps its results until it ends.
            Self::Threads if division.multiplications > 0 => group.made < 2 * LARGE,
            Self::Threads => {
                step.operands.iter().any(|id| group.roles.get(id) == Some(&Role::Rows))
            }
        }
    }

    /// Returns how many bytes `group` may keep alive for longer than they would have been.
    pub(super) fn most_held(self, group: &Group) -> usize {
        HELD.saturating_mul(match self {
            Self::Cache => group.rows() * group.row_bytes,
            Self::Threads => LARGE,
        })
    }

    /// Tells whether the steps of `group` gain by being run in bands.
    pub(super) fn is_served_by(self, group: &Group, signatures: &[Signature]) -> bool {
        let computing = || group.steps.iter().filter(|(step, _)| !step.is_view());
        match self {
            Self::Cache => {
                computing().count() > 1 && !computing().all(|(step, _)| is_elementwise(step))
            }
            Self::Threads => {
                let whole = group.roles.iter().filter(|&(_, &role)| role == Role::Input(None));
                let weights =
                    whole.map(|(&id, _)| signatures[id].bytes()).fold(0, usize::saturating_add);
                computing().filter(|(_, division)| division.multiplications > 0).count() > 1
                    && weights <= WEIGHTS
                    && group.multiplications() / group.steps.len() >= STEP_WORK
            }
        }
    }
}

fn is_elementwise(step: &Step) -> bool {
    matches!(step.work, Work::Fused(_) | Work::Single(Op::Elementwise(_) | Op::Cast(_)))
}
