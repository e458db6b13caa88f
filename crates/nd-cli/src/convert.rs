//! `nd convert`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::io::{Format, Options, csv};
use nd4rs::prelude::*;

use crate::input::{Input, format_parser};
use crate::terminal::{tell, with_bar};

/// A picture of floats that are all under this would look black.
const TOO_DARK: f64 = 16.0;

/// Write a file's arrays in another format
///
/// An archive (.npz, .safetensors, .dataset) takes all of them. The other formats take one: .npy,
/// .bin (ND4J's binary stream), .binaryserde, .txt (ND4J's text), .csv, .tsv, .png, .jpg and
/// .bincode.
#[derive(Args)]
pub(crate) struct Convert {
    /// The file to read
    #[arg(value_name = "IN")]
    source: PathBuf,
    /// The file to write, in the format that its extension names
    #[arg(value_name = "OUT")]
    target: PathBuf,
    /// Write this format, whatever the extension
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(|format| !format.extensions().is_empty()))]
    to: Option<Format>,
    /// Deflate the members of an npz
    #[arg(long)]
    compress: bool,
    /// The values that are black and white in a picture [default: 0,255; for floats that are all
    /// under 16, their own range]
    #[arg(long, value_name = "BLACK,WHITE", allow_hyphen_values = true, value_parser = parse_range)]
    range: Option<[f64; 2]>,
    #[command(flatten)]
    input: Input,
}

fn parse_range(text: &str) -> Result<[f64; 2], &'static str> {
    let parse = |end: &str| end.trim().parse().ok().filter(|end: &f64| end.is_finite());
    let ends = text.split_once(',').and_then(|(black, white)| Some([parse(black)?, parse(white)?]));
    ends.filter(|[black, white]| black != white)
        .ok_or("it must be two different numbers, such as 0,1")
}

/// Returns the range of a picture that would look black as it is.
fn dark_range(values: &ArrayRef<f64>) -> Option<[f64; 2]> {
    let finite = values.map(|x| if x.is_finite() { x } else { f64::NAN });
    let [low, high] = [finite.nanmin().ok()?, finite.nanmax().ok()?];
    (low < high && high < TOO_DARK).then_some([low, high])
}

impl Convert {
    pub(crate) fn run(self) -> Result<()> {
        let format = self.to.or_else(|| Format::from_path(&self.target));
        let is_picture = matches!(format, Some(Format::Png | Format::Jpeg));
        if self.range.is_some() && !is_picture {
            bail!("`--range` is for writing a PNG or a JPEG");
        }
        if self.compress && format != Some(Format::Npz) {
            bail!("`--compress` is for writing an npz");
        }
        let mut contents = self.input.load(&self.source)?;
        contents.pass_over_refused(&self.source)?;
        if let ([(_, array)], true) = (&mut contents.arrays[..], is_picture) {
            self.rescale(array);
        }

        let mut options = Options::new().compress(self.compress);
        if let Some(format) = self.to {
            options = options.format(format);
        }
        if let Some(names) = &contents.column_names {
            options = options.csv(csv::Options::new().names(names));
        }
        let is_raw = !(is_picture
            || self.compress
            || matches!(format, Some(Format::Csv | Format::Nd4jText)));
        let bytes = contents
            .arrays
            .iter()
            .map(|(_, array)| (array.len() * array.dtype().size()) as u64)
            .sum();
        Ok(with_bar(options, "writing", is_raw.then_some(bytes))
            .save_all(&self.target, contents.arrays)?)
    }

    /// Maps the range of `picture` to 0..=255, if it needs that.
    fn rescale(&self, picture: &mut AnyArray) {
        let dtype = picture.dtype();
        if dtype.is_complex() || self.range.is_none() && !dtype.is_float() {
            return;
        }
        let values = picture.cast::<f64>();
        let Some([black, white]) = self.range.or_else(|| dark_range(&values)) else { return };
        if self.range.is_none() {
            tell(
                "note",
                format_args!("{black} is black and {white} is white; `--range` sets others"),
            );
        }
        *picture = ((values - black) * (255.0 / (white - black))).into();
    }
}
