//! `nd convert`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::io::{Format, Options, csv};
use nd4rs::match_dtype;
use nd4rs::prelude::*;
use nd4rs::shape::Selector;

use crate::contents::{Contents, name_of};
use crate::export::{Export, is_onnx};
use crate::input::{Input, format_parser, is_picture, is_standard};
use crate::terminal::{Stdout, tell, with_bar};

/// A picture of floats that are all under this would look black.
const TOO_DARK: f64 = 16.0;

/// Write a file's arrays in another format
///
/// An archive (.npz, .safetensors, .dataset) takes all of them. The other formats take one: .npy,
/// .bin (ND4J's binary stream), .binaryserde, .txt (ND4J's text), .csv, .tsv, .png, .jpg and
/// .bincode. Whatever the output cannot hold is named on stderr. A DL4J zip can also become an .onnx model.
#[derive(Args)]
pub(crate) struct Convert {
    /// The file to read. Several go into one new archive, where a lone array is named after its file
    #[arg(value_name = "IN", required = true)]
    sources: Vec<PathBuf>,
    /// The file to write, in the format that its extension names, or `-` with `--to`
    #[arg(value_name = "OUT")]
    target: PathBuf,
    /// Write this format, whatever the extension
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(|format| !format.extensions().is_empty()))]
    to: Option<Format>,
    /// Write only this part, in NumPy's notation, such as '0,:,2:4'
    #[arg(long, value_name = "INDEX", allow_hyphen_values = true)]
    slice: Option<String>,
    /// Deflate the members of an npz
    #[arg(long)]
    compress: bool,
    /// The values that are black and white in a picture [default: 0,255; 0,65535 for u16; for floats
    /// that are all under 16, their own range]
    #[arg(long, value_name = "BLACK,WHITE", allow_hyphen_values = true, value_parser = parse_range)]
    range: Option<[f64; 2]>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    export: Export,
}

fn parse_range(text: &str) -> Result<[f64; 2], &'static str> {
    let parse = |end: &str| end.trim().parse().ok().filter(|end: &f64| end.is_finite());
    let ends = text.split_once(',').and_then(|(black, white)| Some([parse(black)?, parse(white)?]));
    ends.filter(|[black, white]| black != white)
        .ok_or("it must be two different numbers, such as 0,1")
}

/// Returns the range of a picture of floats that would look black as it is.
fn dark_range(picture: &AnyArray) -> Option<[f64; 2]> {
    let [low, high] = match_dtype!(picture.dtype(), T: Float => {
        let values = picture.view::<T>().ok()?;
        let finite = values.iter().map(|x| x.to_f64()).filter(|x| x.is_finite());
        finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
    }, _ => return None);
    (low < high && high < TOO_DARK).then_some([low, high])
}

/// Returns a picture of `u8` or `u16` in the other of the two, with the same greys.
fn with_depth(picture: &AnyArray, dtype: DType) -> Option<nd4rs::Result<AnyArray>> {
    match (picture.view::<u8>(), picture.view::<u16>(), dtype) {
        (Ok(shallow), _, DType::U16) => {
            Some(Zip::of("convert", shallow).checked_map(|x| u16::from(x) * 257).map(Into::into))
        }
        (_, Ok(deep), DType::U8) => Some(
            Zip::of("convert", deep)
                .checked_map(|x| ((u32::from(x) + 128) / 257) as u8)
                .map(Into::into),
        ),
        _ => None,
    }
}

/// Returns a phrase for each part of `contents` that `format` has no place for.
fn losses(contents: &Contents, format: Format) -> Vec<String> {
    let list = |mut names: Vec<String>| {
        if names.len() > 8 {
            names.splice(8.., ["...".into()]);
        }
        names.join(", ")
    };
    let mut losses = Vec::new();
    if format != Format::Csv {
        losses.extend(
            contents.column_names.clone().map(|names| format!("the column names: {}", list(names))),
        );
        let labels = list(contents.labels.iter().map(name_of).collect());
        losses.extend(
            (!contents.labels.is_empty()).then(|| format!("the columns of text: {labels}")),
        );
    }
    if format != Format::Safetensors && !contents.metadata.is_empty() {
        losses.push(format!(
            "the metadata: {}",
            list(contents.metadata.iter().map(|(key, _)| key.clone()).collect())
        ));
    }
    if let [(_, array)] = &contents.arrays[..] {
        let is_text = matches!(format, Format::Csv | Format::Nd4jText);
        losses.extend(
            (is_text && array.dtype() != DType::F64)
                .then(|| format!("the dtype, {}", array.dtype())),
        );
        losses.extend(
            (format == Format::Csv && array.rank() < 2)
                .then(|| format!("the shape, {:?}", array.shape())),
        );
        let is_exact =
            format == Format::Png && matches!(array.dtype(), DType::U8 | DType::U16 | DType::Bool);
        losses.extend((is_picture(format) && !is_exact).then(|| "the exact values".into()));
    }
    losses
}

impl Convert {
    pub(crate) fn run(self) -> Result<()> {
        let format = self.to.or_else(|| Format::from_path(&self.target));
        let makes_picture = format.is_some_and(is_picture);
        if self.range.is_some() && !makes_picture {
            bail!("`--range` is for writing a PNG or a JPEG");
        }
        if self.compress && format != Some(Format::Npz) {
            bail!("`--compress` is for writing an npz");
        }
        if is_standard(&self.target) && format.is_none() {
            bail!("standard output has no extension; `--to` names the format");
        }
        clean_up_on_interrupt();
        if format.is_none() && is_onnx(&self.target) && self.slice.is_none() {
            return self.export.run(&self.sources, &self.target, &self.input);
        }
        if self.export.is_asked() {
            bail!("`--masks`, `--normalizer` and `--input-shape` are for writing an ONNX model");
        }

        let contents = match &self.sources[..] {
            [source] => self.input.cast(source, self.load(source, makes_picture)?)?,
            _ => self.input.cast(&self.target, self.gather(format)?)?,
        };
        let losses = format.map(|format| (format, losses(&contents, format)));
        self.write(contents, format)?;
        if let Some((format, losses)) = losses {
            losses
                .iter()
                .for_each(|loss| tell("note", format_args!("{format} does not keep {loss}")));
        }
        Ok(())
    }

    /// Returns the arrays of all the sources, for one archive.
    fn gather(&self, format: Option<Format>) -> Result<Contents> {
        let Some(format) = format.filter(|format| format.is_archive()) else {
            bail!(
                "several files go only into an archive, such as an .npz, and {:?} is not one",
                self.target
            );
        };
        // With `nd convert *.npz`, the last of the files would be lost.
        if self.target.is_file() {
            bail!("{:?} exists; several files go only into a new archive", self.target);
        }
        let mut all = Contents {
            format,
            arrays: Vec::new(),
            refused: Vec::new(),
            column_names: None,
            labels: Vec::new(),
            metadata: Vec::new(),
        };
        let mut names = HashSet::new();
        for source in &self.sources {
            let mut contents = self.load(source, false)?;
            if !contents.is_named() {
                contents.arrays[0].0 =
                    source.file_stem().unwrap_or_default().to_string_lossy().into();
            }
            if let Some((name, _)) =
                contents.arrays.iter().find(|(name, _)| !names.insert(name.clone()))
            {
                bail!("{source:?}: an earlier file has also given an array named {name:?}");
            }
            for (key, value) in contents.metadata {
                match all.metadata.iter().find(|(own, _)| *own == key) {
                    Some((_, own)) if *own != value => {
                        bail!("{source:?}: an earlier file has other metadata for {key:?}")
                    }
                    Some(_) => {}
                    None => all.metadata.push((key, value)),
                }
            }
            all.arrays.append(&mut contents.arrays);
            all.labels.append(&mut contents.labels);
            if let Some(columns) = contents.column_names {
                all.column_names.get_or_insert_default().extend(columns);
            }
        }
        Ok(all)
    }

    /// Returns a source's part, with `--dtype` still to be applied.
    fn load(&self, source: &Path, makes_picture: bool) -> Result<Contents> {
        let selectors = self.slice.as_deref().map(Selector::parse_list).transpose()?;
        let mut contents = self.input.load_as_stored(source)?;
        contents.pass_over_refused(source)?;
        if let Some(selectors) = selectors {
            let had_names = contents.column_names.is_some();
            contents.slice(source, &selectors)?;
            if had_names && contents.column_names.is_none() {
                tell(
                    "note",
                    "`--slice` leaves out the column names; `--columns` picks columns and keeps them",
                );
            }
        }
        if let ([(_, array)], Some(dtype)) = (&mut contents.arrays[..], self.input.dtype)
            && makes_picture
            && self.range.is_none()
        {
            let is_dark = match array.view::<u16>() {
                Ok(deep) => {
                    dtype == DType::U8
                        && (1..257 * TOO_DARK as u16)
                            .contains(&deep.iter().copied().max().unwrap_or(0))
                }
                Err(_) => dtype.is_integer() && dark_range(array).is_some(),
            };
            if is_dark {
                bail!(
                    "as {dtype}, the picture would be nearly all black; leave out `--dtype`, or set `--range`"
                );
            }
            if let Some(picture) = with_depth(array, dtype) {
                *array = picture?;
            }
        }
        Ok(contents)
    }

    fn write(&self, contents: Contents, format: Option<Format>) -> Result<()> {
        let Contents { arrays, column_names, labels, metadata, .. } = contents;
        let mut table = csv::Options::new().labels(labels);
        if let Some(names) = column_names {
            table = table.names(names);
        }
        let mut options = Options::new()
            .compress(self.compress)
            .metadata(metadata)
            .csv(table)
            .image(self.input.picture());
        if let Some(format) = self.to {
            options = options.format(format);
        }
        if let ([(_, picture)], true) = (&arrays[..], format.is_some_and(is_picture))
            && let Some([black, white]) = self.range.or_else(|| dark_range(picture))
        {
            if self.range.is_none() {
                tell(
                    "note",
                    format_args!("{black} is black and {white} is white; `--range` sets others"),
                );
            }
            options = options.image(self.input.picture().range(black, white));
        }

        let is_raw = !(self.compress
            || matches!(format, Some(Format::Csv | Format::Nd4jText | Format::Png | Format::Jpeg)));
        let bytes =
            arrays.iter().map(|(_, array)| (array.len() * array.dtype().size()) as u64).sum();
        let options = with_bar(options, "writing", is_raw.then_some(bytes));
        Ok(match is_standard(&self.target) {
            true => options.write_all(Stdout::default(), arrays),
            false => options.save_all(&self.target, arrays),
        }?)
    }
}

/// Where a temporary file must have a name, an interrupt would leave it behind.
pub(crate) fn clean_up_on_interrupt() {
    _ = ctrlc::try_set_handler(|| {
        let _held = nd4rs::io::remove_unfinished();
        // Only death by the signal stops a shell's loop too.
        _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
        std::process::exit(130);
    });
}
