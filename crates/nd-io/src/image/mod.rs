//! PNG and JPEG images.
//!
//! By default an image is `u8` (`u16` from a 16-bit PNG) of shape `[height, width, channels]`, or
//! `[height, width]` if it is grey. A photo is turned upright as its EXIF orientation says.
//!
//! On the way out, 0 is black and 255 is white: or 65535 for `u16`, and `true` for `bool`. Only `u16`
//! in a PNG keeps 16 bits. Values are rounded, a slight overshoot is clamped, and NaN is black. Values
//! that would come out nearly all black or white, such as fractions, are an error until
//! [`Options::range`] says what they mean.
//!
//! ```
//! use nd_index::array;
//! use nd_io::image::{self, AxisOrder, Channels};
//!
//! let mut png = Vec::new();
//! image::write_png(&mut png, array![[[300.0, 127.6, -5.0]]])?;
//! assert_eq!(image::read(png.as_slice())?, array![[[255_u8, 128, 0]]].into());
//!
//! let options = image::Options::new().axes(AxisOrder::Nchw).channels(Channels::Bgr);
//! assert_eq!(options.read(png.as_slice())?, array![[[[0_u8]], [[128]], [[255]]]].into());
//! # Ok::<(), nd_index::Error>(())
//! ```

mod decode;
mod encode;
mod jpeg;
mod levels;

use std::io::{Read, Write};

use ::image::ImageError;
use nd_index::{AnyArray, Error, ErrorKind, Result};

use crate::codec::{Codec, Writer};
use crate::input::{Input, Source};
use crate::io_error;
use crate::output::{Savable, buffered};

const NAME: &str = "image";

pub(crate) const PNG: Codec = Codec {
    recognises: |start| start.starts_with(b"\x89PNG"),
    read: |input, collector| {
        let (array, note) = decode::read(input, &collector.options.image, collector.wants_all())?;
        collector.archive.notes.extend(note);
        collector.unnamed(array)
    },
    write: Writer::One(|out, array, options| encode::png(out, array, &options.image)),
};

pub(crate) const JPEG: Codec = Codec {
    recognises: |start| start.starts_with(b"\xff\xd8\xff"),
    write: Writer::One(|out, array, options| encode::jpeg(out, array, &options.image)),
    ..PNG
};

/// The order of an image's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AxisOrder {
    /// `[height, width, channels]`, or `[height, width]` for grey. An array of rank 4 is still
    /// written as [`Nchw`](Self::Nchw).
    #[default]
    Hwc,
    /// `[1, channels, height, width]`, as DL4J has it. The first axis may be left out for writing.
    Nchw,
}

/// What an array's channels are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channels {
    /// Those of the file: grey, grey and alpha, RGB, or RGB and alpha.
    #[default]
    Stored,
    /// Red, green, blue. Reading drops any alpha.
    Rgb,
    /// Blue, green, red, as OpenCV and DataVec have them. Reading drops any alpha.
    Bgr,
    /// One channel. Reading weighs colours as Rec. 709 does.
    #[doc(alias = "Grey")]
    Gray,
}

/// How an array stands for an image.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    axes: AxisOrder,
    channels: Channels,
    quality: u8,
    range: Option<[f64; 2]>,
    first_frame: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            axes: AxisOrder::default(),
            channels: Channels::default(),
            quality: 90,
            range: None,
            first_frame: false,
        }
    }
}

/// Reads a PNG or a JPEG, to the end of the stream.
///
/// # Errors
/// Fails when reading does, the data is damaged or animated, or the pixels are over the default
/// [decompression limit](crate::Options::decompression_limit).
#[doc(alias("imread", "asMatrix"))]
pub fn read(reader: impl Read) -> Result<AnyArray> {
    Options::new().read(reader)
}

/// Writes a PNG, and flushes.
///
/// # Errors
/// Fails when writing does, the elements are complex or need a [range](Options::range), or the shape
/// is not an image's.
pub fn write_png(writer: impl Write, array: impl Savable) -> Result<()> {
    Options::new().write_png(writer, array)
}

/// Writes a JPEG, and flushes.
///
/// # Errors
/// Fails as [`write_png`] does, and when there is an alpha channel or a side is over 65535.
pub fn write_jpeg(writer: impl Write, array: impl Savable) -> Result<()> {
    Options::new().write_jpeg(writer, array)
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the order of the array's axes.
    pub fn axes(self, axes: AxisOrder) -> Self {
        Self { axes, ..self }
    }

    /// Sets what the array's channels are. Reading converts to them.
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Sets the quality of a JPEG, from 1 to 100. It is 90 by default.
    pub fn quality(self, quality: u8) -> Self {
        Self { quality, ..self }
    }

    /// Sets the values that are written as black and as white. Those beyond them are clamped.
    #[doc(alias("vmin", "vmax"))]
    pub fn range(self, black: f64, white: f64) -> Self {
        Self { range: Some([black, white]), ..self }
    }

    /// Sets whether an animated PNG is read as its first frame, or is an error.
    pub fn first_frame(self, is_enough: bool) -> Self {
        Self { first_frame: is_enough, ..self }
    }

    /// As [`read`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn read(&self, mut reader: impl Read) -> Result<AnyArray> {
        Input::scope(NAME, Source::Stream(&mut reader), |input| decode::read(input, self, false))
            .map(|(array, _)| array)
    }

    /// As [`write_png`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn write_png(&self, writer: impl Write, array: impl Savable) -> Result<()> {
        buffered(NAME, writer, |out| encode::png(out, array.any_view()?, self))
    }

    /// As [`write_jpeg`], with these settings.
    ///
    /// # Errors
    /// Fails as that does, and when the quality is out of range.
    pub fn write_jpeg(&self, writer: impl Write, array: impl Savable) -> Result<()> {
        buffered(NAME, writer, |out| encode::jpeg(out, array.any_view()?, self))
    }
}

fn failed(cause: ImageError) -> Error {
    match cause {
        ImageError::IoError(cause) if cause.kind() != std::io::ErrorKind::UnexpectedEof => {
            io_error(NAME, cause)
        }
        cause => Error::new(NAME, ErrorKind::Format, &cause).with_source(cause),
    }
}
