//! Convolution and pooling: the operations that slide a window over one to three axes.

mod conv;
#[allow(unsafe_code)]
mod dense;
mod finish;
mod geometry;
mod options;
mod patch;
mod planes;
mod pool;
mod transposes;
mod unfolded;

use nd_index::{
    Array, ArrayRef, AsArray, Axes, During, Element, Error, Float, Order, Ordered, Result, Shape,
};

pub use self::conv::finished_conv;
pub use self::finish::Finish;
pub use self::options::{Channels, Extent, Sizes, Slide, Sliding, slid_shape};
pub use self::pool::{greatest_places, unpool};
pub use self::transposes::{conv_weights, conv_weights_shape};
use crate::sealed::Sealed;

/// Convolution and pooling, in one, two or three dimensions. Results are row-major.
///
/// The input is a batch of images, `[n, channels, ...]` or, with [`Channels::Last`], `[n, ..., channels]`.
/// So its rank is 3, 4 or 5. [`Sliding`] says how the window moves.
///
/// ```
/// use nd_index::{Array, array};
/// use nd_linalg::{Sliding, prelude::*};
///
/// let image = Array::arange(0.0_f32, 16.0, 1.0)?.into_reshape([1, 1, 4, 4])?;
/// let edges = image.conv(array![[[[-1.0, 1.0]]]], &Sliding::new().stride(2))?;
/// assert_eq!(edges, array![[[[1.0, 1.0], [1.0, 1.0]]]]);
/// let pooled = image.max_pool([2, 2], &Sliding::new())?;
/// assert_eq!(pooled, array![[[[5.0, 7.0], [13.0, 15.0]]]]);
/// assert_eq!(pooled.upsample(2, [2, 3])?.avg_pool(2, &Sliding::new())?, pooled);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each fails when a rank, a number of channels or a setting does not fit, or the window is larger than
/// the padded image.
#[allow(clippy::missing_errors_doc)]
pub trait ConvExt<T: Element>: Sealed {
    /// Returns the convolution of neural networks, which does not flip its kernel. `weights` is
    /// `[out_channels, channels / groups, ...]`, wherever the input has its channels. The halves are
    /// computed as `f32`.
    #[doc(alias("conv1d", "conv2d", "conv3d", "depthWiseConv2d"))]
    fn conv(&self, weights: impl AsArray<Elem = T>, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Float;

    /// Returns the transpose of [`conv`](Self::conv), in which each element spreads over a window.
    /// `weights` is `[channels, out_channels / groups, ...]`, and padding is taken off the result.
    #[doc(alias("deconv2d", "deconv3d", "conv_transpose2d"))]
    fn conv_transpose(
        &self,
        weights: impl AsArray<Elem = T>,
        sliding: &Sliding,
    ) -> Result<Array<T>>
    where
        T: Float;

    /// Returns the greatest element in each window, or NaN if one is. `window` is a length for each
    /// axis, or one for all. Padding has no part in it, so a window of nothing else gives [`Ordered::LOWEST`].
    #[doc(alias("maxPooling2d", "max_pool2d"))]
    fn max_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Ordered;

    /// Like [`max_pool`](Self::max_pool), for the mean. Padding counts only with [`Sliding::count_padding`].
    #[doc(alias("avgPooling2d", "avg_pool2d"))]
    fn avg_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Float;

    /// Returns each window's elements as channels, in the order `[window..., channels]`. Padding is 0.
    #[doc(alias("extractImagePatches", "im2col", "unfold"))]
    fn patches(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>>;

    /// Repeats each element along `axes`, by a factor for each or one for all. To interpolate, use
    /// [`resize`](crate::ImageExt::resize).
    #[doc(alias("upsampling2d", "upsampling3d"))]
    fn upsample(&self, factors: impl Shape, axes: impl Axes) -> Result<Array<T>>;
}

impl<T: Element> ConvExt<T> for ArrayRef<T> {
    fn conv(&self, weights: impl AsArray<Elem = T>, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Float,
    {
        finished_conv(self, weights.as_array(), sliding, &[]).during("conv")
    }

    fn conv_transpose(&self, weights: impl AsArray<Elem = T>, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Float,
    {
        conv::conv_transpose(self, weights.as_array(), sliding).during("conv_transpose")
    }

    fn max_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Ordered,
    {
        pool::max_pool(self, window.lengths(), sliding).during("max_pool")
    }

    fn avg_pool(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>>
    where
        T: Float,
    {
        pool::avg_pool(self, window.lengths(), sliding).during("avg_pool")
    }

    fn patches(&self, window: impl Shape, sliding: &Sliding) -> Result<Array<T>> {
        pool::patches(self, window.lengths(), sliding).during("patches")
    }

    fn upsample(&self, factors: impl Shape, axes: impl Axes) -> Result<Array<T>> {
        let mut result = None::<Array<T>>;
        for (factor, axis) in
            upsampling_steps(factors.lengths(), &axes.resolve("upsample", self.rank())?)?
        {
            result =
                Some(result.as_deref().unwrap_or(self).repeat(factor, axis).during("upsample")?);
        }
        result.map_or_else(|| self.copy_in("upsample", Order::C), Ok)
    }
}

/// Returns each factor of an upsampling, with its axis.
///
/// # Errors
/// Fails unless there is one factor, or one for each axis.
pub fn upsampling_steps(factors: &[usize], axes: &[usize]) -> Result<Vec<(usize, usize)>> {
    if factors.len() != 1 && factors.len() != axes.len() {
        return Err(Error::invalid(
            "upsample",
            format_args!("the factors {factors:?} do not match the axes {axes:?}"),
        ));
    }
    Ok(factors.iter().copied().cycle().zip(axes.iter().copied()).collect())
}
