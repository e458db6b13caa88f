//! What a layer is given beside its input.

use std::fmt::Debug;
use std::sync::Arc;

use nd_graph::{Tensors, Visitor};
use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

use crate::{Layer, Parameters};

/// Whether a network is being used or trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mode {
    /// Nothing is dropped, and no statistic changes.
    Inference,
    /// Random draws follow this key.
    Training(Tensor),
}

impl Tensors for Mode {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        let key = match self {
            Self::Inference => None,
            Self::Training(key) => Some(key.clone()),
        };
        Ok(key.map_tensors(visitor)?.map_or(Self::Inference, Self::Training))
    }
}

/// Takes one step of each sequence, and the states, to the next states.
pub type Advance<'a> = &'a dyn Fn(&[Tensor], &[Tensor]) -> Result<Vec<Tensor>>;

/// What an exporter puts in place of a recurrent layer's loop, so that the number of steps stays open.
#[doc(hidden)]
pub trait Scan: Debug + Send + Sync {
    /// Returns what stands for the first state after each step. The sequences have their steps on axis 0.
    fn record(
        &self,
        sequences: Vec<Tensor>,
        states: Vec<Tensor>,
        advance: Advance<'_>,
    ) -> Result<Tensor>;
}

/// What one pass through a network shares among its layers.
#[derive(Debug, Default)]
pub(crate) struct Pass {
    /// The examples that the network was given.
    pub(crate) batch: usize,
    /// The statistics that have changed.
    pub(crate) statistics: Parameters,
    /// What recurrent layers carry from one call to the next, if anything is carried.
    pub(crate) memory: Option<Parameters>,
    /// Whether later steps of each sequence are still to come.
    pub(crate) is_streaming: bool,
    /// What layers have added to the loss, summed over the batch.
    pub(crate) losses: Vec<Tensor>,
    pub(crate) scan: Option<Arc<dyn Scan>>,
}

impl Pass {
    /// Returns the mean, over the examples, of what layers have added to the loss.
    pub(crate) fn added_loss(&self, dtype: DType) -> Result<Tensor> {
        self.losses.iter().try_fold(Tensor::scalar(0, dtype)?, |total, term| {
            total.try_add(term.sum()?.try_div(self.batch)?)
        })
    }
}

/// A layer's parameters, mask, key and mode, for one call.
#[derive(Debug)]
pub struct Context {
    /// The layer's name, and those of the parts that have been entered.
    pub(crate) path: String,
    pub(crate) parameters: Parameters,
    /// The names of those that are statistics.
    pub(crate) statistics: Vec<String>,
    #[doc(hidden)]
    pub inputs: Vec<Tensor>,
    /// That of each input.
    #[doc(hidden)]
    pub masks: Vec<Option<Tensor>>,
    pub(crate) mask: Option<Tensor>,
    pub(crate) key: Option<Tensor>,
    pub(crate) draws: usize,
    /// Whether the layer is the output of a network that has no labels.
    #[doc(hidden)]
    pub is_unsupervised: bool,
    pub(crate) pass: Pass,
}

impl Context {
    fn full_name(&self, name: &str) -> String {
        format!("{}.{name}", self.path)
    }

    /// Returns a parameter that the layer has declared.
    ///
    /// # Errors
    /// Fails when there is none of that name.
    pub fn parameter(&self, name: &str) -> Result<Tensor> {
        let name = self.full_name(name);
        self.parameters
            .get(&name)
            .cloned()
            .ok_or_else(|| Error::invalid("parameter", format_args!("there is no {name:?}")))
    }

    /// Gives a statistic its value for the next step, if the layer is being trained. No gradient flows through it.
    ///
    /// # Errors
    /// Fails when there is no statistic of that name and shape.
    pub fn update(&mut self, name: &str, value: &Tensor) -> Result<()> {
        let old = self.parameter(name)?;
        let full_name = self.full_name(name);
        if !self.statistics.contains(&full_name) {
            return Err(Error::invalid(
                "update",
                format_args!("{name:?} is trained, and is no statistic"),
            ));
        }
        if old.shape() != value.shape() {
            let message =
                format_args!("{name:?} has shape {:?}, not {:?}", old.shape(), value.shape());
            return Err(Error::shapes("update", old.shape(), value.shape(), message));
        }
        if self.is_training() {
            self.pass.statistics.insert(full_name, value.detach().to_dtype(old.dtype())?);
        }
        Ok(())
    }

    /// Tells whether the layer is being trained. One that is frozen is not.
    pub fn is_training(&self) -> bool {
        self.key.is_some()
    }

    /// Returns a new key for a random draw.
    ///
    /// # Errors
    /// Fails unless the layer is being trained.
    pub fn key(&mut self) -> Result<Tensor> {
        self.draws += 1;
        self.key
            .as_ref()
            .ok_or_else(|| Error::invalid("key", "there is none outside training"))?
            .stream(self.draws)
    }

    /// Returns all of the layer's inputs. The first is what `forward` gets.
    pub fn inputs(&self) -> &[Tensor] {
        &self.inputs
    }

    /// Returns which steps count, as `[batch, time]` of `bool`, unless all do.
    pub fn mask(&self) -> Option<&Tensor> {
        self.mask.as_ref()
    }

    /// Sets the mask that later layers get. A layer that changes or drops the time axis must call it.
    pub fn set_mask(&mut self, mask: Option<Tensor>) {
        self.mask = mask;
    }

    /// Returns what the layer has carried over from the earlier steps of these sequences, if there were any.
    pub fn carried(&self, name: &str) -> Option<&Tensor> {
        self.pass.memory.as_ref()?.get(&self.full_name(name))
    }

    /// Keeps `value` for the next steps of these sequences.
    pub fn carry(&mut self, name: &str, value: Tensor) {
        let name = self.full_name(name);
        self.pass.memory.as_mut().map(|memory| memory.insert(name, value));
    }

    /// Adds a term to the loss. It is summed, and then divided by the size of the batch.
    pub fn add_loss(&mut self, loss: Tensor) {
        self.pass.losses.push(loss);
    }

    /// Returns what `layer` makes of `x`, with its activation. Its parameters are [`within`](crate::Parameter::within) `part`.
    ///
    /// # Errors
    /// Fails when the layer does.
    pub fn within(&mut self, part: &str, layer: &dyn Layer, x: &Tensor) -> Result<Tensor> {
        let inner = self.full_name(part);
        let outer = std::mem::replace(&mut self.path, inner);
        let inputs = Vec::from_iter([x].into_iter().chain(self.inputs.iter().skip(1)).cloned());
        let outer_inputs = std::mem::replace(&mut self.inputs, inputs);
        let result = layer.forward(x, self);
        self.path = outer;
        self.inputs = outer_inputs;
        layer.final_activation().apply(&result?)
    }

    /// Returns how many examples the network was given.
    #[doc(hidden)]
    pub fn batch(&self) -> usize {
        self.pass.batch
    }

    /// Returns the mask as `[batch, 1, time]`, if there is one and `x` is sequences.
    #[doc(hidden)]
    pub fn mask_for(&self, x: &Tensor) -> Result<Option<Tensor>> {
        let Some(mask) = self.mask().filter(|_| x.rank() == 3) else { return Ok(None) };
        if mask.shape() != [x.shape()[0], x.shape()[2]] {
            let message = format_args!(
                "a mask of {:?} does not fit sequences of {:?}",
                mask.shape(),
                x.shape()
            );
            return Err(Error::shapes("mask", mask.shape(), x.shape(), message));
        }
        mask.expand_dims(1).map(Some)
    }

    /// Returns `x` with `fill` at each masked step, whatever stood there.
    pub(crate) fn masked(&self, x: &Tensor, fill: f64) -> Result<Tensor> {
        self.mask_for(x)?.map_or(Ok(x.clone()), |mask| nd_tensor::where_(mask, x, fill))
    }

    /// Refuses to take a sequence in parts, for a layer that needs all of it.
    ///
    /// # Errors
    /// Fails when `x` is some steps of a [`Stream`](crate::Stream).
    pub fn need_whole(&self, x: &Tensor) -> Result<()> {
        if self.pass.is_streaming && x.rank() == 3 {
            return Err(Error::invalid(
                "stream",
                "it looks at other steps than it can carry, so it needs whole sequences",
            ));
        }
        Ok(())
    }
}
