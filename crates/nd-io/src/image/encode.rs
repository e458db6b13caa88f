//! From an array to an image.

use std::io::Write;

use ::image::codecs::jpeg::JpegEncoder;
use ::image::codecs::png::PngEncoder;
use ::image::{ColorType, ImageEncoder};
use nd_index::erased::AnyView;
use nd_index::{DType, Element, Error, ErrorKind, Result, match_dtype};

use super::{AxisOrder, Channels, NAME, Options, failed, levels};
use crate::output::lacks;

struct Pixels {
    width: u32,
    height: u32,
    channels: usize,
    bytes: Vec<u8>,
}

pub(super) fn png(out: &mut dyn Write, array: AnyView<'_>, options: &Options) -> Result<()> {
    use ColorType::*;
    let Pixels { width, height, channels, bytes } = pixels(array, options, true)?;
    let is_deep = array.dtype() == DType::U16;
    let color =
        if is_deep { [L16, La16, Rgb16, Rgba16] } else { [L8, La8, Rgb8, Rgba8] }[channels - 1];
    PngEncoder::new(out).write_image(&bytes, width, height, color.into()).map_err(failed)
}

pub(super) fn jpeg(out: &mut dyn Write, array: AnyView<'_>, options: &Options) -> Result<()> {
    let quality = options.quality;
    if !(1..=100).contains(&quality) {
        return Err(Error::invalid(NAME, format_args!("the quality is {quality}, not 1 to 100")));
    }
    let Pixels { width, height, channels, bytes } = pixels(array, options, false)?;
    let color = match channels {
        1 => ColorType::L8,
        3 => ColorType::Rgb8,
        _ => {
            return Err(Error::new(
                NAME,
                ErrorKind::Format,
                "a JPEG has no alpha channel; use a PNG",
            ));
        }
    };
    let encoder = JpegEncoder::new_with_quality(out, quality);
    encoder.write_image(&bytes, width, height, color.into()).map_err(failed)
}

/// Returns the samples row by row. They are `u8`, unless a PNG is made of `u16`.
fn pixels(array: AnyView<'_>, options: &Options, is_png: bool) -> Result<Pixels> {
    let is_deep = is_png && array.dtype() == DType::U16;
    if array.dtype().is_complex() {
        return Err(lacks(NAME, "an image", array.dtype()));
    }
    let shape = array.layout().shape();
    let (axes, [height, width, channels]): (&[usize], _) = match (shape, options.axes) {
        (&[h, w], _) => (&[0, 1], [h, w, 1]),
        (&[h, w, c], AxisOrder::Hwc) => (&[0, 1, 2], [h, w, c]),
        (&[c, h, w], AxisOrder::Nchw) => (&[1, 2, 0], [h, w, c]),
        (&[1, c, h, w], _) => (&[0, 2, 3, 1], [h, w, c]),
        _ => (&[], [0; 3]),
    };
    let (allowed, count) = match options.channels {
        Channels::Stored => (1..=4, "1 to 4 channels"),
        Channels::Rgb | Channels::Bgr => (3..=3, "3 channels"),
        Channels::Gray => (1..=1, "1 channel"),
    };
    let side = |len: usize| u32::try_from(len).ok().filter(|&len| len > 0);
    let (Some(height), Some(width), true) =
        (side(height), side(width), allowed.contains(&channels))
    else {
        let forms = match options.axes {
            AxisOrder::Nchw => "[height, width], [channels, height, width]",
            _ => "[height, width], [height, width, channels]",
        };
        let wanted = format_args!("{forms} or [1, channels, height, width], with {count}");
        return Err(Error::rank(NAME, shape, wanted));
    };

    let mut bytes = Vec::new();
    let reserved =
        bytes.try_reserve_exact(array.layout().len().saturating_mul(1 + usize::from(is_deep)));
    reserved.map_err(|cause| Error::new(NAME, ErrorKind::TooLarge, cause))?;
    match_dtype!(array.dtype(), T => {
        let view = array.typed::<T>().permute(axes)?;
        let view = if options.channels == Channels::Bgr { view.flip(-1)? } else { view };
        let [black, white] = levels::of(&view, options.range, is_png)?;
        let gain = if is_deep { 65_535.0 } else { 255.0 } / (white - black);
        view.iter().map(|x| ((x.cast::<f64>() - black) * gain).round()).for_each(|level| match is_deep {
            true => bytes.extend((level as u16).to_ne_bytes()),
            false => bytes.push(level as u8),
        });
    });
    Ok(Pixels { width, height, channels, bytes })
}
