//! The constants of a function's plans, each kept and packed once.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use foldhash::quality::RandomState;
use nd_index::{DType, Dims, Result};
use nd_tensor::Tensor;
use nd_tensor::op::Op;

/// Where a tensor lies, as `Tensor::identity` gives it.
pub(super) type Identity = (usize, DType, Dims, Dims<isize>);

/// It holds its tensor's owner, so no other tensor can come to have the same identity while it lives.
#[derive(Debug)]
pub(super) struct Constant {
    pub(super) tensor: Tensor,
    panels: OnceLock<Tensor>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// What the function has captured is the same tensor in each trace.
    Place(Identity),
    /// What it has computed from that is made anew in each.
    Content(DType, Dims, Dims<isize>, u64),
}

/// A table of the constants that some plan still holds.
#[derive(Default)]
pub(super) struct Constants {
    known: Mutex<HashMap<Key, Weak<Constant>>>,
    /// It reads all of a model's weights, so it must keep up with memory.
    hasher: RandomState,
}

impl Constants {
    /// Returns a constant for each of `tensors`. Those that are the same share one.
    pub(super) fn share(&self, tensors: Vec<Tensor>) -> Vec<Arc<Constant>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, constant| constant.strong_count() > 0);
        let share = |tensor: Tensor| {
            let place = Key::Place(tensor.identity());
            if let Some(found) = known.get(&place).and_then(Weak::upgrade) {
                return found;
            }
            let layout = tensor.layout();
            let content = tensor.bytes().map(|bytes| {
                Key::Content(
                    tensor.dtype(),
                    layout.shape().into(),
                    layout.strides().into(),
                    self.hasher.hash_one(bytes),
                )
            });
            let found = content.as_ref().and_then(|key| known.get(key)?.upgrade());
            found.filter(|found| found.tensor.bytes() == tensor.bytes()).unwrap_or_else(|| {
                let constant = Arc::new(Constant { tensor, panels: OnceLock::new() });
                known.extend(
                    content.into_iter().chain([place]).map(|key| (key, Arc::downgrade(&constant))),
                );
                constant
            })
        };
        tensors.into_iter().map(share).collect()
    }
}

impl Constant {
    /// Returns the matrix as the product's tiles read it. Only the first call needs its `packing`.
    pub(super) fn panels(&self, packing: &Op) -> Result<Tensor> {
        if let Some(panels) = self.panels.get() {
            return Ok(panels.clone());
        }
        let panels = packing.one("compile", [self.tensor.clone()])?;
        Ok(self.panels.get_or_init(|| panels).clone())
    }
}
