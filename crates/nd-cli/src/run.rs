//! `nd run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use nd4rs::io::{self, Format};
use nd4rs::models::{self, Model, Named};
use nd4rs::{INFER, Tensor};

use crate::contents::Contents;
use crate::input::{Input, is_picture};
use crate::model::ModelFlags;
use crate::terminal::{printable, tell};

/// Run a DL4J, SameDiff, ONNX or TensorFlow model, and print or save its outputs
#[derive(Args)]
pub(crate) struct Run {
    /// The model's file
    model: PathBuf,
    /// An input, in any format. Those with no name go in the model's order
    #[arg(long = "input", short, value_name = "[NAME=]FILE")]
    inputs: Vec<String>,
    /// Which steps of the sequences count, as [batch, time]. For one input of several, pass `--input NAME.mask=FILE`
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// An output, or any layer or variable. The default is the model's outputs
    #[arg(long = "output", short, value_name = "NAME")]
    outputs: Vec<String>,
    /// Do not apply the normalizer that a zip has
    #[arg(long)]
    no_normalizer: bool,
    /// Write the outputs here, in the format that the extension names
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
    #[command(flatten)]
    reading: Input,
}

impl Run {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        if let Some(path) = self.save.as_ref().filter(|path| Format::from_path(path).is_none()) {
            bail!(
                "{path:?}: the extension names no format that can be saved, such as .npy, .npz or .csv"
            );
        }
        let model = self.flags.load(&self.model, &self.reading)?;
        let mut inputs = self.inputs(&model)?;
        let network = model.to_network().filter(|_| !self.no_normalizer);
        let normalizers =
            network.as_ref().map(|network| network.normalizers().clone()).unwrap_or_default();
        if network.is_some_and(|network| models::dl4j::has_unread_normalizer(&network)) {
            bail!(
                "{:?}: its normalizer is a Java object; scale the inputs yourself, and pass `--no-normalizer`",
                self.model
            );
        }
        for (name, normalizer) in &normalizers {
            let Some(x) = inputs.get(name) else { continue };
            tell(
                "note",
                format_args!(
                    "the model's normalizer is applied to {name:?}; `--no-normalizer` leaves it out"
                ),
            );
            let mut normalized = normalizer.apply(x)?;
            // DL4J's normalizers set masked steps to 0.
            if let Some(mask) = inputs.get(&format!("{name}.mask")).filter(|_| x.rank() == 3) {
                normalized =
                    nd4rs::tensor::where_(mask.not_equal(0)?.expand_dims(1)?, normalized, 0)?;
            }
            inputs.insert(name.clone(), normalized);
        }

        let mut names = self.outputs.clone();
        if names.is_empty() {
            names = model.output_names_given(&Vec::from_iter(inputs.keys().map(String::as_str)));
        }
        let mut outputs = model.apply(
            model.parameters(),
            &inputs,
            &Vec::from_iter(names.iter().map(String::as_str)),
        )?;
        for (name, output) in names.iter().zip(&mut outputs) {
            let Some(normalizer) = normalizers.get(name) else { continue };
            tell("note", format_args!("{name:?} is brought back to the scale of the labels"));
            *output = normalizer.revert(output)?;
        }
        if let Some(path) = &self.save {
            crate::convert::clean_up_on_interrupt();
            // An npz's names are paths within it, and PyTorch's start with a slash.
            let is_npz = Format::from_path(path) == Some(Format::Npz);
            let names =
                names.iter().map(|name| if is_npz { name.trim_start_matches('/') } else { name });
            return Ok(io::save_all(path, names.zip(&outputs))?);
        }
        for (name, output) in names.iter().zip(&outputs) {
            if names.len() > 1 {
                writeln!(out, "{}: {} {:?}", printable(name), output.dtype(), output.shape())?;
            }
            writeln!(out, "{output}")?;
        }
        Ok(())
    }

    fn inputs(&self, model: &Model) -> Result<Named> {
        let wanted = model.inputs();
        let (named, unnamed): (Vec<_>, Vec<_>) =
            self.inputs.iter().map(|text| split(text)).partition(|(name, _)| name.is_some());
        let mut free =
            wanted.iter().filter(|input| !named.iter().any(|(name, _)| *name == Some(&input.name)));
        let mut inputs = Named::new();
        for &(name, path) in named.iter().chain(&unnamed) {
            let Contents { format, mut arrays, .. } = self.contents(path)?;
            // An archive's arrays go to the inputs of their names.
            let is_wanted = |entry: &str| {
                name.map_or(wanted.iter().any(|input| input.name == entry), |name| name == entry)
            };
            if arrays.len() == 1 {
                let name = name
                    .or_else(|| Some(&free.find(|input| !inputs.contains_key(&input.name))?.name));
                arrays[0].0 = name
                    .ok_or_else(|| {
                        anyhow!(
                            "{path:?}: the model has no input left for it, of its {}",
                            wanted.len()
                        )
                    })?
                    .into();
            } else if arrays.iter().any(|(entry, _)| is_wanted(entry)) {
                arrays.retain(|(entry, _)| is_wanted(entry.strip_suffix(".mask").unwrap_or(entry)));
            } else {
                bail!(
                    "{path:?}: none of its {} arrays is named as an input is; `--entry` picks one",
                    arrays.len()
                );
            }
            for (name, x) in arrays {
                let shape = wanted
                    .iter()
                    .find(|input| input.name == name)
                    .and_then(|input| input.shape.as_deref());
                let x = shape
                    .into_iter()
                    .try_fold(x.into(), |x, shape| arranged(x, shape, is_picture(format)))?;
                if inputs.insert(name.clone(), x).is_some() {
                    bail!("the input {name:?} is given twice");
                }
            }
        }
        if let Some(path) = &self.mask {
            let sequences = wanted
                .iter()
                .filter(|input| inputs.get(&input.name).is_some_and(|x| x.rank() == 3));
            let name = match (&wanted[..], &Vec::from_iter(sequences)[..]) {
                ([only], _) | (_, &[only]) => format!("{}.mask", only.name),
                _ => {
                    bail!("`--mask` could be that of several inputs; pass `--input NAME.mask=FILE`")
                }
            };
            let Ok([(_, mask)]) = <[_; 1]>::try_from(self.contents(path)?.arrays) else {
                bail!("{path:?}: a mask is one array")
            };
            let mask = Tensor::from(mask);
            if inputs
                .insert(name, if mask.rank() == 1 { mask.expand_dims(0)? } else { mask })
                .is_some()
            {
                bail!("the mask is given twice");
            }
        }
        Ok(inputs)
    }

    fn contents(&self, path: &Path) -> Result<Contents> {
        let contents = self.reading.load(path)?;
        contents.pass_over_refused(path)?;
        for labels in &contents.labels {
            tell(
                "note",
                format_args!(
                    "{path:?}: the text of {} is left out",
                    crate::contents::name_of(labels)
                ),
            );
        }
        Ok(contents)
    }
}

/// Splits `NAME=FILE`, unless all of it names a file.
fn split(text: &str) -> (Option<&str>, &Path) {
    match text.split_once('=') {
        Some((name, path)) if !Path::new(text).exists() => (Some(name), Path::new(path)),
        _ => (None, Path::new(text)),
    }
}

/// Returns one example as a batch of one, if it is plainly that. A picture also gets its channels where the model has
/// them, or is flattened if it is grey.
fn arranged(x: Tensor, wanted: &[usize], is_picture: bool) -> nd4rs::Result<Tensor> {
    let mut forms = vec![x.clone(), x.expand_dims(0)?];
    match (is_picture, x.rank()) {
        (true, 2) => {
            forms.extend([x.expand_dims([0, 1])?, x.expand_dims([0, 3])?, x.reshape([1, INFER])?])
        }
        (true, 3) => forms.push(x.move_axis(2, 0)?.expand_dims(0)?),
        _ => {}
    }
    let fits = |form: &&Tensor| {
        form.rank() == wanted.len()
            && wanted
                .iter()
                .zip(form.shape())
                .all(|(&wanted, &len)| wanted == INFER || wanted == len)
    };
    Ok(forms.iter().find(fits).cloned().unwrap_or(x))
}
