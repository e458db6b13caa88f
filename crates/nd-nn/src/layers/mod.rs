//! The layers. Each sees its features on axis 1.

/// Gives a layer methods that each set the field of their name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $name: $type) -> Self {
            Self { $name, ..self }
        }
    )*};
}

/// The setters of a layer that multiplies by weights and adds a bias.
macro_rules! affine_setters {
    () => {
        setters! {
            /// Sets what follows it. The default is nothing.
            activation: $crate::Activation;
            /// Sets how its weights start. The default is Xavier's.
            init: $crate::Init;
            /// Sets whether it adds a bias, as it does by default. That starts at 0.
            bias: bool;
        }
    };
}

mod attention;
pub(crate) mod conv;
mod dense;
mod dropout;
mod norm;
pub(crate) mod pool;
mod recurrent;
pub(crate) mod resize;
mod vae;
mod vertex;
pub(crate) mod window;

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, where_};

pub use self::attention::Attention;
pub use self::conv::{Conv, SeparableConv};
pub use self::dense::{Dense, Embedding, PRelu};
pub use self::dropout::Dropout;
pub use self::norm::{BatchNorm, LayerNorm, LocalResponseNorm};
pub use self::pool::{GlobalPool, Pool};
pub use self::recurrent::{Bidirectional, Directions, Gru, Lstm, SimpleRnn};
pub use self::resize::{Crop, Upsample, ZeroPad};
pub use self::vae::{Reconstruction, Vae};
pub use self::vertex::Vertex;
use crate::{Context, Init, Parameter};

const ZEROS: Init = Init::Constant(0.0);
const ONES: Init = Init::Constant(1.0);

/// Returns the number of features in examples of this shape.
fn features(input: &[usize]) -> Result<usize> {
    input
        .first()
        .copied()
        .ok_or_else(|| Error::rank("layer", input, "examples with an axis of features"))
}

/// Like [`features`], for a layer that takes only sequences.
fn sequence_features(input: &[usize]) -> Result<usize> {
    match *input {
        [features, _] => Ok(features),
        _ => Err(Error::rank("layer", input, "examples of [features, time]")),
    }
}

/// Returns a value for each feature, in a shape that broadcasts along axis 1 of `x`.
#[doc(hidden)]
pub fn per_feature(values: &Tensor, x: &Tensor) -> Result<Tensor> {
    if x.rank() <= 2 {
        Ok(values.clone())
    } else {
        values.expand_dims(Vec::from_iter(1..x.rank() - 1))
    }
}

/// Returns `x` as positions among `count`. One that is negative or not whole is put out of range, to be refused.
pub(crate) fn positions(x: &Tensor, count: usize) -> Result<Tensor> {
    let whole = x.detach().to_dtype(DType::I64)?;
    let is_sound =
        x.greater_equal(0)?.try_bitand(whole.equal(x)?)?.try_bitand(whole.less(count)?)?;
    if !is_sound.is_recording() && !is_sound.all()?.item::<bool>()? {
        let value = x.detach().ravel()?.take(is_sound.argmin()?, 0)?;
        return Err(Error::invalid(
            "layer",
            format_args!(
                "{value} is out of range: it must be a whole number from 0 to below {count}"
            ),
        ));
    }
    where_(is_sound, whole, count)
}

fn declare_bias(has_bias: bool, len: usize) -> Option<Parameter> {
    has_bias.then(|| Parameter::bias("bias", [len], ZEROS))
}

fn add_bias(has_bias: bool, x: Tensor, cx: &Context) -> Result<Tensor> {
    if has_bias { x.try_add(per_feature(&cx.parameter("bias")?, &x)?) } else { Ok(x) }
}
