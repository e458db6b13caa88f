//! The array: a tensor whose views alias, and may be written.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd4rs::{DType, Order, Tensor};
use pyo3::prelude::*;

use crate::access::{guarded, recycle};
use crate::error::Result;

/// An n-dimensional array. `asarray` and the other creation functions make one.
///
/// As in NumPy, slices and most reshapings are views, and a write shows in each.
#[pyclass(module = "nd4rs", weakref)]
#[derive(Clone)]
pub(crate) struct Array {
    /// Its elements are read only under `access`, and written only by `write`.
    pub(crate) tensor: Tensor,
    pub(crate) is_writable: bool,
    family: Arc<Family>,
}

/// What an array and its views share.
#[derive(Default)]
struct Family {
    /// Whether code other than ours can write the memory. A `bool` may then be any byte.
    is_exposed: AtomicBool,
}

impl Array {
    /// Returns a writable array, which has no alias. Nothing else may hold the memory of `tensor`.
    pub(crate) fn new(tensor: Tensor) -> Self {
        Self { tensor, is_writable: true, family: Arc::default() }
    }

    /// Returns the array of a result, which is copied if it shares its memory or repeats an element.
    pub(crate) fn distinct(mut tensor: Tensor) -> nd4rs::Result<Self> {
        let is_free = tensor.is_recording()
            || tensor.is_sole_owner()
                && (tensor.is_contiguous(Order::C) || tensor.layout().is_dense());
        if !is_free {
            tensor = tensor.to_order(Order::C)?;
        }
        recycle(&mut tensor);
        Ok(Self::new(tensor))
    }

    /// Returns the array over memory that another library holds.
    pub(crate) fn foreign(tensor: Tensor, is_writable: bool) -> Self {
        Self { tensor, is_writable, family: Arc::new(Family { is_exposed: true.into() }) }
    }

    /// Returns the alias that sees `tensor`, which must be a view of this array's.
    pub(crate) fn alias(&self, tensor: Tensor) -> Self {
        Self { tensor, is_writable: self.is_writable, family: self.family.clone() }
    }

    pub(crate) fn read_only(self) -> Self {
        Self { is_writable: false, ..self }
    }

    /// Notes that other code is about to get the memory. Work that still trusts its `bool`s is waited for.
    pub(crate) fn expose(&self, py: Python<'_>) -> Result<()> {
        self.family.is_exposed.store(true, Relaxed);
        if self.tensor.dtype() == DType::Bool {
            guarded(py, [], Some(&self.tensor), 0, || Ok(()))?;
        }
        Ok(())
    }

    pub(crate) fn is_exposed(&self) -> bool {
        self.family.is_exposed.load(Relaxed)
    }

    /// Returns how many other arrays of ours see the memory.
    pub(crate) fn alias_count(&self) -> usize {
        Arc::strong_count(&self.family) - 1
    }

    pub(crate) fn is_kin(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.family, &other.family)
    }

    /// Tells whether kernels can take the elements as they lie.
    pub(crate) fn is_valid(&self) -> bool {
        self.tensor.dtype() != DType::Bool || !self.is_exposed()
    }

    /// Returns the tensor for a kernel. Foreign `bool`s become a copy that is 0 or 1, and cannot change.
    pub(crate) fn elements(&self) -> nd4rs::Result<Tensor> {
        if self.is_valid() {
            Ok(self.tensor.clone())
        } else {
            // The first cast reads nothing.
            self.tensor.to_dtype(DType::U8)?.to_dtype(DType::Bool)
        }
    }

    /// Returns a tensor that no write can change, for a trace to keep. A broadcast stays one.
    pub(crate) fn snapshot(&self) -> nd4rs::Result<Tensor> {
        let tensor = self.elements()?;
        if tensor.is_recording() || tensor.first() != self.tensor.first() {
            return Ok(tensor);
        }
        match tensor.distinct() {
            Some(distinct) => distinct.to_order(Order::C)?.broadcast_to(tensor.shape()),
            None if tensor.is_contiguous(Order::F) => tensor.to_order(Order::F),
            None => tensor.to_order(Order::C),
        }
    }
}
