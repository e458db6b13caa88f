//! What a layer is.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use nd_index::{DType, Result, Shape};
use nd_tensor::Tensor;

use crate::{Activation, Context, Init};

/// A network's weights and statistics, each named after its layer, as in `layer0.weight`.
pub type Parameters = BTreeMap<String, Tensor>;

/// A step of a network. It holds settings, and the network holds its parameters.
///
/// `forward` is differentiated and compiled, so it must be pure and read no value.
///
/// ```
/// use nd_index::{Result, array};
/// use nd_nn::{Context, Init, Layer, Network, Parameter};
/// use nd_tensor::Tensor;
///
/// #[derive(Debug)]
/// struct Gain;
///
/// impl Layer for Gain {
///     fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
///         Ok(vec![Parameter::weight("gain", input, Init::Constant(2.0))])
///     }
///
///     fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
///         x.try_mul(cx.parameter("gain")?)
///     }
/// }
///
/// let net = Network::sequential([2]).layer(Gain).build(&mut nd_random::Rng::new(0))?;
/// assert_eq!(net.output(array![[1.0, 3.0]])?.view::<f32>()?, array![[2.0, 6.0]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub trait Layer: Any + Debug + Send + Sync {
    /// Declares its parameters, for examples of this shape, which has no batch axis. Of several inputs, it is the first's.
    ///
    /// # Errors
    /// Fails when it cannot take such examples.
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let _ = input;
        Ok(Vec::new())
    }

    /// Returns its result for a batch, before any [`final_activation`](Self::final_activation).
    ///
    /// # Errors
    /// Fails when it cannot take the batch. The network adds the layer's name.
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor>;

    /// Returns what the network applies to the result. A loss can then work on what comes before it.
    fn final_activation(&self) -> Activation {
        Activation::Identity
    }

    /// Tells whether its input is positions, and so is not cast to the network's dtype.
    fn takes_positions(&self) -> bool {
        false
    }

    /// Tells whether it takes several inputs, which [`Context::inputs`] gives.
    fn takes_several(&self) -> bool {
        false
    }

    /// Returns the layer of ours that an imported one is made of.
    #[doc(hidden)]
    fn core(&self) -> Option<&dyn Layer> {
        None
    }
}

/// A layer that is chosen at run time.
impl Layer for Box<dyn Layer> {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        (**self).parameters(input)
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        (**self).forward(x, cx)
    }

    fn final_activation(&self) -> Activation {
        (**self).final_activation()
    }

    fn takes_positions(&self) -> bool {
        (**self).takes_positions()
    }

    fn takes_several(&self) -> bool {
        (**self).takes_several()
    }
}

/// Returns `layer`, out of any boxes, so that its own type can be told.
pub(crate) fn shared(mut layer: Box<dyn Layer>) -> Arc<dyn Layer> {
    while (&*layer as &dyn Any).is::<Box<dyn Layer>>() {
        layer = *(layer as Box<dyn Any>).downcast().expect("it is a box");
    }
    layer.into()
}

/// How training treats a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Role {
    Weight,
    Bias,
    /// It is trained as a weight is, but never penalised.
    Gain,
    /// The layer updates it.
    Statistic,
}

/// A tensor that a layer declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub shape: Vec<usize>,
    #[doc(hidden)]
    pub role: Role,
    /// Whether it is trained only where its layer learns without labels.
    #[doc(hidden)]
    pub is_unsupervised: bool,
    /// The name of the parameter as a part of which its gradient is clipped.
    pub(crate) whole: String,
    /// Each fills an equal part of the last axis.
    pub(crate) inits: Vec<Init>,
    pub(crate) fans: [usize; 2],
}

impl Parameter {
    fn new(name: &str, shape: impl Shape, init: Init, role: Role) -> Self {
        let shape = shape.lengths().to_vec();
        let fans = [shape.first(), shape.last()].map(|len| len.copied().unwrap_or(1));
        Self {
            name: name.into(),
            shape,
            role,
            is_unsupervised: false,
            whole: name.into(),
            inits: vec![init],
            fans,
        }
    }

    /// Declares one that is trained and penalised. Its fans are its first and last lengths.
    pub fn weight(name: &str, shape: impl Shape, init: Init) -> Self {
        Self::new(name, shape, init, Role::Weight)
    }

    /// Declares one that is trained with the settings for biases.
    pub fn bias(name: &str, shape: impl Shape, init: Init) -> Self {
        Self::new(name, shape, init, Role::Bias)
    }

    /// Declares one that is trained as a weight is, but never penalised.
    pub fn gain(name: &str, shape: impl Shape, init: Init) -> Self {
        Self::new(name, shape, init, Role::Gain)
    }

    /// Declares one that is not trained, and that the layer changes by [`Context::update`].
    pub fn statistic(name: &str, shape: impl Shape, init: Init) -> Self {
        Self::new(name, shape, init, Role::Statistic)
    }

    /// Sets the fans that its [`Init`] goes by.
    #[must_use]
    pub fn fans(self, fan_in: usize, fan_out: usize) -> Self {
        Self { fans: [fan_in, fan_out], ..self }
    }

    /// Names it for a layer within a layer, which [`Context::within`] then calls.
    #[must_use]
    pub fn within(self, part: &str) -> Self {
        Self {
            name: format!("{part}.{}", self.name),
            whole: format!("{part}.{}", self.whole),
            ..self
        }
    }

    /// Has its gradient clipped as a part of that of the parameter `whole`.
    #[doc(hidden)]
    pub fn clipped_with(self, whole: &str) -> Self {
        Self { whole: whole.into(), ..self }
    }

    /// Has equal parts of the last axis start otherwise.
    pub(crate) fn in_parts(self, inits: &[Init]) -> Self {
        Self { inits: inits.into(), ..self }
    }

    pub(crate) fn draw(&self, key: &Tensor, dtype: DType) -> Result<Tensor> {
        if let [init] = self.inits[..] {
            return init.draw(key, &self.shape, self.fans, dtype);
        }
        let mut shape = self.shape.clone();
        *shape.last_mut().expect("it has parts") /= self.inits.len();
        let part = |(number, init): (usize, &Init)| {
            init.draw(&key.stream(number)?, &shape, self.fans, dtype)
        };
        nd_tensor::concat(self.inits.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?, -1)
    }
}
