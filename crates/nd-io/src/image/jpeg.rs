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

/// Bytes that are no marker, and decode to small coefficients.
const FILLER: [u8; 256] = [0x55; 256];

/// What a JPEG's markers say.
struct Outline {
    /// The length of the picture, up to its end marker. A phone may put a video after that.
    len: usize,
    /// If it is progressive, a bit for each coefficient of each component that no scan has finished.
    pending: Option<[u64; 256]>,
}

impl Outline {
    fn new(bytes: &[u8]) -> Option<Self> {
        let mut pending = None;
        let mut at = 0;
        loop {
            at += bytes.get(at..)?.iter().position(|&byte| byte == 0xff)? + 1;
            match *bytes.get(at..)? {
                [0xd9, ..] => return Some(Self { len: at + 1, pending }),
                // Stuffing, padding, restarts and the start have no segment.
                [0x00 | 0x01 | 0xd0..=0xd8 | 0xff, ..] => {}
                [marker, high, low, ..] => {
                    let end = at + 1 + usize::from(u16::from_be_bytes([high, low]));
                    note_segment(marker, bytes.get(at + 3..end)?, &mut pending);
                    at = end;
                }
                _ => return None,
            }
        }
    }
}

fn note_segment(marker: u8, segment: &[u8], pending: &mut Option<[u64; 256]>) {
    match (marker, segment, &mut *pending) {
        // A progressive frame has a precision, two sizes and a count, and then its components.
        (0xc2, [_, _, _, _, _, _, components @ ..], _) => {
            let pending = pending.insert([0; 256]);
            components
                .chunks(3)
                .for_each(|component| pending[usize::from(component[0])] = u64::MAX);
        }
        // A scan has components, a band of coefficients, and the bits that are left for later.
        (0xda, [_, components @ .., first, last, bits], Some(pending)) if bits & 0xf == 0 => {
            let band =
                (*first..=*last.min(&63)).fold(0, |band, coefficient| band | 1 << coefficient);
            components.chunks(2).for_each(|component| pending[usize::from(component[0])] &= !band);
        }
        _ => {}
    }
}

/// Returns the picture, upright, and a note on what else the file holds.
pub(super) fn decode(input: &Input<'_>, bytes: &[u8]) -> Result<(DynamicImage, Option<String>)> {
    let cut_short = || input.refuse("the data ends within the image, which is cut short");
    let Outline { len, pending } = Outline::new(bytes).ok_or_else(cut_short)?;
    if pending.iter().flatten().any(|&coefficients| coefficients != 0) {
        return Err(cut_short());
    }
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
    // The decoder fills in the last of several scans. Only if that is whole does what follows not matter.
    if pending.is_some() {
        let mut extended = scratch::with_room(NAME, len + FILLER.len())?;
        extended.extend([&bytes[..len - 2], &FILLER, &bytes[len - 2..len]].into_iter().flatten());
        let mut others = scratch::filled(NAME, size, 0)?;
        let mut decoder = JpegDecoder::new_with_options(
            ZCursor::new(&extended),
            lenient.jpeg_set_out_colorspace(colors),
        );
        if decoder.decode_into(&mut others).is_err() || others != samples {
            return Err(cut_short());
        }
    }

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
