//! Attention.

use nd_index::{Error, Result};
use nd_tensor::{Tensor, where_};

use super::sequence_features;
use crate::{Context, Init, Layer, Parameter};

/// Multi-head scaled dot-product attention of sequences on themselves. No step attends to a masked one.
///
/// Its `query`, `key` and `value` are `[features, units]`, with each head's columns together, and its `output` is
/// `[units, units]`. It has no biases.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("SelfAttentionLayer", "MultiheadAttention"))]
#[non_exhaustive]
pub struct Attention {
    #[doc(hidden)]
    pub units: usize,
    #[doc(hidden)]
    pub heads: usize,
    #[doc(hidden)]
    pub causal: bool,
    #[doc(hidden)]
    pub init: Init,
}

impl Attention {
    /// Returns one with so many outputs, which are divided among the heads.
    pub fn new(units: usize, heads: usize) -> Self {
        Self { units, heads, causal: false, init: Init::Xavier }
    }

    setters! {
        /// Sets whether each step attends only to itself and to earlier ones.
        causal: bool;
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
    }
}

impl Layer for Attention {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let features = sequence_features(input)?;
        if self.heads == 0 || !self.units.is_multiple_of(self.heads) {
            return Err(Error::invalid(
                "layer",
                format_args!("{} units do not divide among {} heads", self.units, self.heads),
            ));
        }
        let matrices =
            [("query", features), ("key", features), ("value", features), ("output", self.units)];
        Ok(matrices
            .map(|(name, rows)| Parameter::weight(name, [rows, self.units], self.init))
            .into())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        cx.need_whole(x)?;
        let &[batch, features, time] = x.shape() else {
            return Err(Error::rank("layer", x.shape(), "sequences of [batch, features, time]"));
        };
        let size = self.units / self.heads;
        let steps = x.swap_axes(1, 2)?.reshape([batch * time, features])?;
        let heads = |name| {
            steps
                .matmul(cx.parameter(name)?)?
                .reshape([batch, time, self.heads, size])?
                .swap_axes(1, 2)
        };
        let mut scores = heads("query")?
            .try_mul((size as f64).sqrt().recip())?
            .matmul(heads("key")?.swap_axes(2, 3)?)?;

        let mut is_seen = cx.mask_for(x)?.map(|mask| mask.expand_dims(1)).transpose()?;
        if self.causal {
            let earlier = Tensor::ones([time, time], nd_index::DType::Bool)?.tril(0)?;
            is_seen =
                Some(is_seen.map_or(Ok(earlier.clone()), |counted| counted.try_bitand(earlier))?);
        }
        if let Some(is_seen) = is_seen {
            // A masked step attends to itself, so that no softmax is of nothing.
            scores = where_(
                is_seen.try_bitor(Tensor::eye(time, nd_index::DType::Bool)?)?,
                scores,
                f64::NEG_INFINITY,
            )?;
        }
        let mixed = scores
            .softmax(3)?
            .matmul(heads("value")?)?
            .swap_axes(1, 2)?
            .reshape([batch * time, self.units])?;
        cx.masked(
            &mixed
                .matmul(cx.parameter("output")?)?
                .reshape([batch, time, self.units])?
                .swap_axes(1, 2)?,
            0.0,
        )
    }
}
