//! A layer on its way in: one of ours, with DL4J's ways put round it.

use std::fmt;
use std::sync::Arc;

use nd_index::{Error, Result};
use nd_linalg::Channels;
use nd_nn::{Activation, Context, Layer};
use nd_tensor::{Tensor, where_};

use crate::dl4j::layout::Slot;

type Forward = Arc<dyn Fn(&Tensor, &mut Context) -> Result<Tensor> + Send + Sync>;

#[derive(Clone)]
pub(in crate::dl4j) struct Part {
    /// It gives the result before `activation`, with the features on axis 1.
    pub(super) forward: Forward,
    pub(super) activation: Activation,
    /// Our layer, as it was if we saved it.
    pub(in crate::dl4j) core: Option<Arc<dyn Layer>>,
    /// They are in the file's order.
    pub(in crate::dl4j) slots: Vec<Slot>,
    /// The shapes that an example may have, if it knows them.
    pub(in crate::dl4j) takes: Vec<Vec<usize>>,
    /// Where DL4J has the features of its input and its result.
    pub(in crate::dl4j) channels: Channels,
    /// The network's input whose mask or length it needs, as its last source.
    pub(in crate::dl4j) consults: Option<String>,
}

impl Part {
    pub(super) fn new(
        forward: impl Fn(&Tensor, &mut Context) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        Self {
            forward: Arc::new(forward),
            activation: Activation::Identity,
            core: None,
            slots: Vec::new(),
            takes: Vec::new(),
            channels: Channels::First,
            consults: None,
        }
    }

    pub(super) fn of(layer: impl Layer) -> Self {
        Self::shared(Arc::new(layer))
    }

    pub(super) fn shared(layer: Arc<dyn Layer>) -> Self {
        let activation = layer.final_activation();
        Self {
            activation,
            core: Some(layer.clone()),
            ..Self::new(move |x, cx| layer.forward(x, cx))
        }
    }

    pub(super) fn core(self, core: impl Layer) -> Self {
        Self { core: Some(Arc::new(core)), ..self }
    }

    pub(super) fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub(super) fn slots(self, slots: Vec<Slot>) -> Self {
        Self { slots, ..self }
    }

    pub(super) fn takes(mut self, shape: &[usize]) -> Self {
        self.takes.push(shape.into());
        self
    }

    pub(super) fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Has `around` stand for it, and call it. Its activation still comes last.
    pub(super) fn around(
        self,
        around: impl Fn(&Self, &Tensor, &mut Context) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        let inner = Self { slots: Vec::new(), ..self.clone() };
        Self { forward: Arc::new(move |x, cx| around(&inner, x, cx)), ..self }
    }

    /// Has `step` change its input.
    pub(super) fn first(
        self,
        step: impl Fn(&Tensor, &mut Context) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        self.around(move |inner, x, cx| inner.forward(&step(x, cx)?, cx))
    }

    /// Has `step` change its result, after its activation.
    pub(super) fn then(
        self,
        step: impl Fn(Tensor, &mut Context) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        self.around(move |inner, x, cx| step(inner.activation.apply(&inner.forward(x, cx)?)?, cx))
            .activation(Activation::Identity)
    }

    /// Hides the mask from it. Later layers still get that.
    pub(super) fn ignoring_mask(self) -> Self {
        self.around(|inner, x, cx| {
            let mask = cx.mask().cloned();
            cx.set_mask(None);
            let y = inner.forward(x, cx);
            cx.set_mask(mask);
            y
        })
    }

    /// Has neither later layers nor its loss get the mask.
    pub(super) fn ending_mask(self) -> Self {
        self.around(|inner, x, cx| {
            let y = inner.forward(x, cx);
            cx.set_mask(None);
            y
        })
    }

    /// Sets its result to 0 at the masked steps or rows.
    pub(super) fn zeroing_masked(self) -> Self {
        self.then(|y, cx| {
            let Some(mask) = cx.mask() else { return Ok(y) };
            match (cx.mask_for(&y)?, mask.shape()) {
                (Some(steps), _) => where_(steps, y, 0),
                (None, &[rows, 1]) if rows == y.shape()[0] => {
                    where_(mask.reshape([&[rows], &vec![1; y.rank() - 1][..]].concat())?, y, 0)
                }
                _ => {
                    let message =
                        format_args!("a mask of {:?} does not fit {:?}", mask.shape(), y.shape());
                    Err(Error::shapes("mask", mask.shape(), y.shape(), message))
                }
            }
        })
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part").field("core", &self.core).finish_non_exhaustive()
    }
}

impl Layer for Part {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        (self.forward)(x, cx)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }

    fn takes_positions(&self) -> bool {
        self.core.as_ref().is_some_and(|core| core.takes_positions())
    }
}

/// Returns the shape of `x`, which must have `N` axes.
pub(super) fn shape_of<const N: usize>(x: &Tensor) -> Result<[usize; N]> {
    x.shape().try_into().map_err(|_| Error::rank("layer", x.shape(), format_args!("{N} axes")))
}
