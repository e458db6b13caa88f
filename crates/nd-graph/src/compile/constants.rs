//! The constants of a function's plans, each kept and packed once.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use nd_index::{DType, Dims, Result};
use nd_tensor::Tensor;
use nd_tensor::op::Product;

/// Where a tensor lies, as `Tensor::identity` gives it.
pub(super) type Identity = (usize, DType, Dims, Dims<isize>);

/// It holds its tensor's owner, so no other tensor can come to have the same identity while it lives.
#[derive(Debug)]
pub(super) struct Constant {
    pub(super) tensor: Tensor,
    panels: OnceLock<Option<Tensor>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// What the function has captured is the same tensor in each trace.
    Place(Identity),
    /// What it has computed from that is made anew in each.
    Content(DType, Dims, u64),
}

/// A table of the constants that some plan still holds.
#[derive(Default)]
pub(super) struct Constants {
    known: Mutex<HashMap<Key, Weak<Constant>>>,
    hasher: RandomState,
}

impl Constants {
    /// Returns a constant for each of `tensors`. Those that are the same share one.
    pub(super) fn share(&self, tensors: Vec<Tensor>) -> Vec<Arc<Constant>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, constant| constant.strong_count() > 0);
        let share = |mut tensor: Tensor| {
            let is_folded = tensor.is_sole_owner();
            let bytes = tensor.bytes().filter(|_| is_folded);
            let key = match bytes {
                Some(bytes) => {
                    Key::Content(tensor.dtype(), tensor.shape().into(), self.hasher.hash_one(bytes))
                }
                None => Key::Place(tensor.identity()),
            };
            let found = known.get(&key).and_then(Weak::upgrade);
            found.filter(|found| bytes.is_none() || found.tensor.bytes() == bytes).unwrap_or_else(
                || {
                    let constant =
                        Arc::new(Constant { tensor: tensor.clone(), panels: OnceLock::new() });
                    known.insert(key, Arc::downgrade(&constant));
                    constant
                },
            )
        };
        tensors.into_iter().map(share).collect()
    }
}

impl Constant {
    /// Returns the matrix as the product's tiles read it, if they take it.
    pub(super) fn panels(&self) -> Result<Option<Tensor>> {
        if let Some(panels) = self.panels.get() {
            return Ok(panels.clone());
        }
        let panels = Product::panels(&self.tensor)?;
        Ok(self.panels.get_or_init(|| panels).clone())
    }
}
