//! From an image to an array.

use std::io::Cursor;

use ::image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use nd_index::{AnyArray, Array, Element, Order, Result};

use super::{AxisOrder, Channels, Options, failed};
use crate::input::Input;

/// Tells whether an end marker follows the last scan. The decoder would fill what is missing with
/// grey. Neither marker can occur within a scan.
fn is_whole_jpeg(bytes: &[u8]) -> bool {
    let marker = bytes.windows(2).rfind(|pair| matches!(pair, [0xff, 0xd9 | 0xda]));
    marker == Some(&[0xff, 0xd9])
}

pub(super) fn read(input: &mut Input<'_>, options: &Options) -> Result<AnyArray> {
    let bytes = input.rest()?;
    let format = ::image::guess_format(&bytes).map_err(failed)?;
    if format == ImageFormat::Jpeg && !is_whole_jpeg(&bytes) {
        return Err(input.refuse("the data ends within the image"));
    }
    let mut decoder =
        ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(failed)?;
    input.allowance.claim(input.format, decoder.total_bytes())?;
    let orientation = decoder.orientation().map_err(failed)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
    image.apply_orientation(orientation);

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
            .to_order(Order::C),
    }
    .into())
}
