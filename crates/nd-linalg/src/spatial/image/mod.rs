//! Operations on pictures.

mod color;
mod crop;
mod resize;
mod suppress;

use nd_index::resolve::resolve_axis;
use nd_index::{
    Array, ArrayRef, AsArray, Axes, During, Element, Float, IndexArray, Number, Ordered, Position,
    Result, Shape,
};

pub use self::color::{ColorSpace, recolored_shape};
pub use self::crop::cropped_shape;
pub use self::resize::{Interpolation, Taps, resized_shape};
pub use self::suppress::non_max_suppression;
use crate::sealed::Sealed;

/// Resizing, cropping and colour spaces. Results are row-major, and integers are rounded and saturate.
///
/// For patches, see [`ConvExt::patches`](crate::ConvExt::patches).
///
/// ```
/// use nd_index::array;
/// use nd_linalg::{ColorSpace, Interpolation, prelude::*};
///
/// let picture = array![[0_u8, 100], [200, 100]];
/// assert_eq!(picture.resize([1, 4], Interpolation::Area, [0, 1])?, array![[100, 100, 100, 100]]);
/// assert_eq!(picture.resize(4, Interpolation::Linear, 1)?.row(0)?, array![0, 25, 75, 100]);
/// let green = array![0.0, 0.5, 0.0].convert_colors(ColorSpace::Rgb, ColorSpace::Hsv, -1)?;
/// assert_eq!(green, array![1.0 / 3.0, 1.0, 0.5]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub trait ImageExt<T: Number + Ordered>: Sealed {
    /// Resamples `axes` to `lengths`. A pixel's value lies at its centre, as in TensorFlow 2, and in
    /// PyTorch without `align_corners`. Only [`Area`](Interpolation::Area) smooths when it shrinks.
    ///
    /// # Errors
    /// Fails when the axes do not exist or do not match the lengths, or an empty axis is to grow.
    #[doc(alias("imageResize", "interpolate", "zoom"))]
    fn resize(
        &self,
        lengths: impl Shape,
        interpolation: Interpolation,
        axes: impl Axes,
    ) -> Result<Array<T>>;

    /// Cuts boxes out of a batch `[n, height, width, channels]`, and resamples each linearly to `size`, as
    /// TensorFlow does. A row of `boxes` is `[top, left, bottom, right]`, where 0 and 1 are the centres of
    /// the first and last pixels. `images` says which image each is in. What lies outside it is `fill`.
    ///
    /// # Errors
    /// Fails when a shape does not fit, or an image does not exist.
    #[doc(alias = "cropAndResize")]
    fn crop_and_resize<B: Float>(
        &self,
        boxes: impl AsArray<Elem = B>,
        images: impl IndexArray,
        size: [usize; 2],
        fill: T,
    ) -> Result<Array<T>>;

    /// Converts the colours along `axis`, which has length 3, or 1 for grey.
    ///
    /// # Errors
    /// Fails when the axis does not exist or has another length.
    #[doc(alias(
        "rgbToHsv",
        "hsvToRgb",
        "rgbToYiq",
        "yiqToRgb",
        "rgbToYuv",
        "yuvToRgb",
        "rgb_to_grayscale"
    ))]
    fn convert_colors(
        &self,
        from: ColorSpace,
        to: ColorSpace,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Float;
}

impl<T: Number + Ordered> ImageExt<T> for ArrayRef<T> {
    fn resize(
        &self,
        lengths: impl Shape,
        interpolation: Interpolation,
        axes: impl Axes,
    ) -> Result<Array<T>> {
        resize::resize(
            self,
            lengths.lengths(),
            interpolation,
            &axes.resolve("resize", self.rank())?,
        )
        .during("resize")
    }

    fn crop_and_resize<B: Float>(
        &self,
        boxes: impl AsArray<Elem = B>,
        images: impl IndexArray,
        size: [usize; 2],
        fill: T,
    ) -> Result<Array<T>> {
        crop::crop_and_resize(self, boxes.as_array(), &images.positions(), size, fill)
            .during("crop_and_resize")
    }

    fn convert_colors(
        &self,
        from: ColorSpace,
        to: ColorSpace,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Float,
    {
        color::convert(self, from, to, resolve_axis("convert_colors", axis, self.rank())?)
            .during("convert_colors")
    }
}

/// Returns the nearest value of `T`.
#[inline(always)]
fn rounded<W: Float, T: Element>(x: W) -> T {
    if const { T::DTYPE.is_integer() } { x.round().cast() } else { x.cast() }
}
