//! Decoding a JPEG. The `image` crate would fill whatever is missing from it with grey.

use ::image::metadata::Orientation;
use ::image::{DynamicImage, ImageBuffer};
use nd_index::{Result, scratch};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::NAME;
use crate::input::Input;

/// Returns the length of the picture, up to its end marker. A phone may put a video after that.
fn length(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += bytes.get(at..)?.iter().position(|&byte| byte == 0xff)? + 1;
        match *bytes.get(at..)? {
            [0xd9, ..] => return Some(at + 1),
            // Stuffing, padding, restarts and the start have no segment.
            [0x00 | 0x01 | 0xd0..=0xd8 | 0xff, ..] => {}
            [_, high, low, ..] => at += 1 + usize::from(u16::from_be_bytes([high, low])),
            _ => return None,
        }
    }
}

/// Returns the picture, upright, and a note on what else the file holds.
pub(super) fn decode(input: &Input<'_>, bytes: &[u8]) -> Result<(DynamicImage, Option<String>)> {
    let len = length(bytes).ok_or_else(|| input.refuse("the data ends within the image"))?;
    let damaged = |cause| input.refuse(format_args!("the image is cut short or damaged: {cause}"));
    // Cameras write headers that break the standard in harmless ways, so only the scans are held to it.
    let lenient = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&bytes[..len]), lenient);
    decoder.decode_headers().map_err(damaged)?;
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colors = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(lenient.set_strict_mode(true).jpeg_set_out_colorspace(colors));

    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = width * height * colors.num_components();
    input.allowance.claim(input.format, size as u64)?;
    let mut samples = scratch::filled(NAME, size, 0)?;
    // The decoder may keep two bytes for each sample, and turning the picture makes a copy.
    scratch::with_room::<u16>(NAME, size)?;
    decoder.decode_into(&mut samples).map_err(damaged)?;

    let [width, height] = [width, height].map(|len| len as u32);
    let image = match is_grey {
        true => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        false => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
    };
    let mut image = image.expect("there is a sample for each channel of each pixel");
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    let rest = &bytes[len..];
    let has_more = rest.iter().any(|&byte| !matches!(byte, 0 | 0xff));
    Ok((
        image,
        has_more.then(|| format!("the {} bytes after the picture are left out", rest.len())),
    ))
}
