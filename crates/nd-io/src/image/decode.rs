//! From an image to an array.

use std::io::Cursor;

use ::image::codecs::png::PngDecoder;
use ::image::{DynamicImage, ImageDecoder, ImageFormat, Limits};
use nd_index::{AnyArray, Array, Element, Order, Result, scratch};

use super::{AxisOrder, Channels, NAME, Options, failed, jpeg};
use crate::input::Input;

/// Returns the picture, upright, and a note on what else the file holds.
fn png(
    input: &Input<'_>,
    bytes: &[u8],
    takes_first_frame: bool,
) -> Result<(DynamicImage, Option<String>)> {
    let mut decoder =
        PngDecoder::with_limits(Cursor::new(bytes), Limits::default()).map_err(failed)?;
    let is_animated = decoder.is_apng().map_err(failed)?;
    if is_animated && !takes_first_frame {
        return Err(input.refuse("the picture is animated; set `first_frame` to read that alone"));
    }
    input.allowance.claim(input.format, decoder.total_bytes())?;
    // The decoder would abort if it could not have this.
    scratch::with_room::<u8>(NAME, decoder.total_bytes() as usize)?;
    let orientation = decoder.orientation().map_err(failed)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
    image.apply_orientation(orientation);
    Ok((
        image,
        is_animated.then(|| "the picture is animated, and its later frames are left out".into()),
    ))
}

/// Returns the picture, and a note on what else the file holds. Only a caller that `hears_notes` gets a
/// part of an animation without asking.
pub(super) fn read(
    input: &mut Input<'_>,
    options: &Options,
    hears_notes: bool,
) -> Result<(AnyArray, Option<String>)> {
    let bytes = input.rest()?;
    let (image, note) = match ::image::guess_format(&bytes).map_err(failed)? {
        ImageFormat::Jpeg => jpeg::decode(input, &bytes)?,
        _ => png(input, &bytes, options.first_frame || hears_notes)?,
    };
    Ok((into_array(image, options)?, note))
}

fn into_array(image: DynamicImage, options: &Options) -> Result<AnyArray> {
    let size = [image.height() as usize, image.width() as usize];
    let color = image.color();
    let is_deep = color.bytes_per_pixel() > color.channel_count();
    let count = match options.channels {
        Channels::Stored => color.channel_count().into(),
        Channels::Rgb | Channels::Bgr => 3,
        Channels::Gray => 1,
    };
    let shape = [size[0], size[1], count];
    match (count, is_deep) {
        (1, false) => arrange(shape, image.into_luma8().into_raw(), options),
        (2, false) => arrange(shape, image.into_luma_alpha8().into_raw(), options),
        (3, false) => arrange(shape, image.into_rgb8().into_raw(), options),
        (_, false) => arrange(shape, image.into_rgba8().into_raw(), options),
        (1, true) => arrange(shape, image.into_luma16().into_raw(), options),
        (2, true) => arrange(shape, image.into_luma_alpha16().into_raw(), options),
        (3, true) => arrange(shape, image.into_rgb16().into_raw(), options),
        (_, true) => arrange(shape, image.into_rgba16().into_raw(), options),
    }
}

fn arrange<T: Element>(
    shape: [usize; 3],
    mut samples: Vec<T>,
    options: &Options,
) -> Result<AnyArray> {
    if options.channels == Channels::Bgr {
        samples.chunks_exact_mut(3).for_each(<[T]>::reverse);
    }
    let [height, width, channels] = shape;
    Ok(match options.axes {
        AxisOrder::Hwc if channels == 1 => Array::from_vec([height, width], samples)?,
        AxisOrder::Hwc => Array::from_vec(shape, samples)?,
        AxisOrder::Nchw => Array::from_vec([1, height, width, channels], samples)?
            .permute([0, 3, 1, 2])?
            .copy_in(NAME, Order::C)?,
    }
    .into())
}
