//! `nd convert` of a network to ONNX.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::models::{dl4j, onnx};
use nd4rs::{DType, INFER};

use crate::input::Input;
use crate::model::ModelFlags;
use crate::terminal::tell;

#[derive(Args)]
#[command(next_help_heading = "Writing a DL4J zip as .onnx")]
pub(crate) struct Export {
    /// Give each input of sequences a second one, NAME.mask
    #[arg(long)]
    masks: bool,
    /// Have the model apply the zip's normalizer
    #[arg(long)]
    normalizer: bool,
    /// The shape of an example of an input, where the zip does not tell it, such as input=3,?,?
    #[arg(long, value_name = "NAME=SHAPE", value_parser = parse_shape)]
    input_shape: Vec<(String, Vec<usize>)>,
    #[command(flatten)]
    model: ModelFlags,
}

fn parse_shape(text: &str) -> Result<(String, Vec<usize>), &'static str> {
    let length = |len: &str| if len.trim() == "?" { Some(INFER) } else { len.trim().parse().ok() };
    let parts = text.rsplit_once('=').and_then(|(name, shape)| {
        Some((name.into(), shape.split(',').map(length).collect::<Option<_>>()?))
    });
    parts.ok_or("it must be a name and lengths, such as input=3,?,?")
}

pub(crate) fn is_onnx(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx"))
}

impl Export {
    pub(crate) fn is_asked(&self) -> bool {
        self.masks || self.normalizer || !self.input_shape.is_empty()
    }

    pub(crate) fn run(&self, sources: &[PathBuf], target: &Path, input: &Input) -> Result<()> {
        let [source] = sources else { bail!("an ONNX model is made from one DL4J zip") };
        let model = self.model.load(source, input)?;
        let Some(network) = model.to_network() else {
            bail!(
                "{source:?}: only a DL4J zip can be written as ONNX, and this is {}",
                model.format()
            );
        };
        let has_normalizer = !network.normalizers().is_empty();
        if self.normalizer && !has_normalizer {
            bail!("{source:?}: it has no normalizer that can be read");
        }
        let options = onnx::Options::new().masks(self.masks).normalizers(self.normalizer);
        let options = self
            .input_shape
            .iter()
            .fold(options, |options, (name, shape)| options.input_shape(name, shape));
        options.dtype(input.dtype.unwrap_or(DType::F32)).save(target, &network)?;
        if !self.normalizer && (has_normalizer || dl4j::has_unread_normalizer(&network)) {
            tell("note", "the zip's normalizer is left out; `--normalizer` puts it in");
        }
        if input.dtype.is_none() && network.dtype() == DType::F64 {
            tell(
                "note",
                "the weights are rounded to f32; `--dtype f64` keeps them, but ONNX Runtime lacks some operators for that",
            );
        }
        Ok(())
    }
}
