//! Bringing features to one scale.

use nd_index::{DType, Error, Position, Result};
use nd_linalg::Channels;
use nd_tensor::{Tensor, where_};

use crate::network::pass::{inward, outward};

/// A shift and a scale for each feature. Results are floats: `f32` for integers.
///
/// ```
/// use nd_index::array;
/// use nd_nn::Normalizer;
/// use nd_tensor::Tensor;
///
/// let x = Tensor::from(array![[1.0, 5.0], [3.0, 5.0]]);
/// let standard = Normalizer::standardize(&x, None, 1)?;
/// assert_eq!(standard.apply(&x)?.view::<f64>()?, array![[-1.0, 0.0], [1.0, 0.0]]);
/// assert_eq!(standard.revert(&standard.apply(&x)?)?, x);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Normalizer {
    /// It maps `origin` to `low`, and `origin + extent` to `high`. Both are `f64`.
    #[doc(hidden)]
    pub origin: Tensor,
    #[doc(hidden)]
    pub extent: Tensor,
    #[doc(hidden)]
    pub low: f64,
    #[doc(hidden)]
    pub high: f64,
    #[doc(hidden)]
    pub channels: Channels,
}

/// Returns a row of `f64` for each feature, with NaN where the mask is 0, and where the features were.
fn features(x: &Tensor, mask: Option<&Tensor>, axis: impl Position) -> Result<(Tensor, Channels)> {
    if x.rank() < 2 || x.dtype().is_complex() {
        return Err(Error::rank(
            "normalizer",
            x.shape(),
            "real numbers with a batch axis and an axis of features",
        ));
    }
    let channels = match nd_index::resolve::resolve_axis("normalizer", axis, x.rank())? {
        1 => Channels::First,
        axis if axis == x.rank() - 1 => Channels::Last,
        axis => {
            return Err(Error::invalid(
                "normalizer",
                format_args!("the features are on axis 1 or the last, not on {axis}"),
            ));
        }
    };
    let mut x = inward(x, channels)?.to_dtype(DType::F64)?;
    if let Some(mask) = mask {
        x = where_(
            mask.to_dtype(DType::Bool)?.expand_dims(1)?.broadcast_to(x.shape())?,
            x,
            f64::NAN,
        )?;
    }
    Ok((x.swap_axes(0, 1)?.reshape([x.shape()[1], nd_index::INFER])?, channels))
}

impl Normalizer {
    #[doc(hidden)]
    pub fn new(origin: Tensor, extent: Tensor, low: f64, high: f64) -> Result<Self> {
        let is_settled = origin.is_finite()?.try_bitand(extent.is_finite()?)?;
        if !is_settled.all()?.item::<bool>()? {
            let feature = is_settled.argmin()?;
            return Err(Error::invalid(
                "normalizer",
                format_args!("feature {feature} has an infinity, or no number"),
            ));
        }
        if !(low < high && (high - low).is_finite()) {
            return Err(Error::invalid(
                "normalizer",
                format_args!("{low} to {high} is not a range"),
            ));
        }
        Ok(Self {
            origin,
            extent: where_(extent.equal(0)?, 1, &extent)?,
            low,
            high,
            channels: Channels::First,
        })
    }

    /// Fits one that gives each feature of `x` a mean of 0 and a standard deviation of 1. NaN and masked steps do not
    /// count, and a feature that never changes is only shifted. The features are on `axis`, which is 1 or the last.
    ///
    /// # Errors
    /// Fails when `x` has no axis of features, the mask does not fit, or a feature has an infinity or no number.
    #[doc(alias = "NormalizerStandardize")]
    pub fn standardize(x: &Tensor, mask: Option<&Tensor>, axis: impl Position) -> Result<Self> {
        let (rows, channels) = features(x, mask, axis)?;
        Ok(Self {
            channels,
            ..Self::new(rows.nanmean_axis(1)?, rows.nanstd_axis(nd_linalg::Ddof(0), 1)?, 0.0, 1.0)?
        })
    }

    /// Like [`standardize`](Self::standardize), for one that takes each feature's least and greatest values to these.
    ///
    /// # Errors
    /// Fails as that does, and unless `low` is below `high`.
    #[doc(alias = "NormalizerMinMaxScaler")]
    pub fn min_max(
        x: &Tensor,
        mask: Option<&Tensor>,
        low: f64,
        high: f64,
        axis: impl Position,
    ) -> Result<Self> {
        let (rows, channels) = features(x, mask, axis)?;
        let least = rows.nanmin_axis(1)?;
        let extent = rows.nanmax_axis(1)?.try_sub(&least)?;
        Ok(Self { channels, ..Self::new(least, extent, low, high)? })
    }

    /// Returns one that takes pixels from 0 to 255 to this range, in any shape.
    ///
    /// # Errors
    /// Fails unless `low` is below `high`.
    #[doc(alias = "ImagePreProcessingScaler")]
    pub fn pixels(low: f64, high: f64) -> Result<Self> {
        Self::new(Tensor::scalar(0, DType::F64)?, Tensor::scalar(255, DType::F64)?, low, high)
    }

    /// Returns `x`, normalised.
    ///
    /// # Errors
    /// Fails unless it has the features that were fitted.
    #[doc(alias = "transform")]
    pub fn apply(&self, x: &Tensor) -> Result<Tensor> {
        let [origin, extent] = self.beside(x)?;
        x.try_sub(origin)?
            .try_div(extent)?
            .try_mul(self.high - self.low)?
            .try_add(self.low)?
            .to_dtype(float_of(x))
    }

    /// Undoes [`apply`](Self::apply).
    ///
    /// # Errors
    /// Fails as that does.
    pub fn revert(&self, x: &Tensor) -> Result<Tensor> {
        let [origin, extent] = self.beside(x)?;
        let share = x.to_dtype(DType::F64)?.try_sub(self.low)?.try_div(self.high - self.low)?;
        share.try_mul(extent)?.try_add(origin)?.to_dtype(float_of(x))
    }

    /// Returns the origin and the extent, in a shape that broadcasts along the features of `x`.
    fn beside(&self, x: &Tensor) -> Result<[Tensor; 2]> {
        let x = &inward(x, self.channels)?;
        if self.origin.rank() == 1 && x.shape().get(1) != Some(&self.origin.len()) {
            let message = format_args!(
                "it was fitted to {} features, but the shape is {:?}",
                self.origin.len(),
                x.shape()
            );
            return Err(Error::shapes("normalizer", self.origin.shape(), x.shape(), message));
        }
        let spread = |values: &Tensor| {
            if values.rank() == 1 {
                outward(&crate::layers::per_feature(values, x)?.expand_dims(0)?, self.channels)
            } else {
                Ok(values.clone())
            }
        };
        Ok([spread(&self.origin)?, spread(&self.extent)?])
    }
}

fn float_of(x: &Tensor) -> DType {
    if x.dtype().is_float() { x.dtype() } else { DType::F32 }
}
