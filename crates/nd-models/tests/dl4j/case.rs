//! A folder with a model and what is to come of it, as `xtask/interop` has DL4J write and check them.

use std::fs;
use std::path::{Path, PathBuf};

use nd_index::{DType, Error, Result};
use nd_models::dl4j::{self, KernelLayout, Options};
use nd_nn::{Dataset, Inputs, Network, Trainer};
use nd_tensor::{Tensor, concat};

/// The steps of training that a case records.
const STEPS: usize = 3;

pub(crate) struct Case(pub(crate) PathBuf);

pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut folders = Vec::from_iter(paths.filter(|path| path.is_dir()));
    folders.sort();
    folders.into_iter().map(Case).collect()
}

pub(crate) fn compare(what: &str, found: &Tensor, wanted: &Tensor) -> Result<()> {
    let tolerance = if found.dtype() == DType::F64 { 1e-6 } else { 1e-4 };
    if found.shape() == wanted.shape() && found.allclose(wanted, tolerance, tolerance)? {
        return Ok(());
    }
    let [found, wanted] =
        [found, wanted].map(|x| format!("{:?} {}", x.shape(), x.ravel().unwrap()));
    Err(Error::invalid("compare", format_args!("{what} is {found:.200}, not {wanted:.200}")))
}

impl Case {
    pub(crate) fn name(&self) -> String {
        self.0.file_name().unwrap().to_string_lossy().into()
    }

    pub(crate) fn network(&self, name: &str) -> Result<Network> {
        Options::new().kernel_layout(KernelLayout::Milestone).load(self.0.join(name))
    }

    fn array(&self, name: &str) -> Option<Tensor> {
        let path = self.0.join(format!("{name}.npy"));
        path.exists().then(|| nd_io::load(path).unwrap().into())
    }

    /// Returns the numbered arrays with their masks, each so many times over.
    fn batch(&self, stem: &str, mask_stem: &str, times: usize) -> Inputs {
        let array = |stem, number| {
            self.array(&format!("{stem}{number}")).map(|x| concat(vec![x; times], 0).unwrap())
        };
        Inputs(
            (0..)
                .map_while(|number| Some((array(stem, number)?, array(mask_stem, number))))
                .collect(),
        )
    }

    pub(crate) fn inputs(&self) -> Inputs {
        self.batch("input", "mask", 1)
    }

    /// Takes the steps within one epoch, as DL4J's `fit` of a batch does, and returns their scores.
    fn train(&self, network: &mut Network) -> Result<Tensor> {
        let data = Dataset::new(
            self.batch("input", "mask", STEPS),
            self.batch("labels", "label_mask", STEPS),
        );
        let scores = Trainer::resume()
            .shuffle(false)
            .batch_size(data.count()? / STEPS)
            .fit(network, &data)?
            .batches;
        network.updater_state.epochs -= 1;
        Tensor::from(nd_index::Array::from_vec([STEPS], scores)?).to_dtype(network.dtype())
    }

    /// Checks that `network` gives what the folder has.
    pub(crate) fn check(&self, mut network: Network) -> Result<()> {
        let outputs = network.outputs(self.inputs())?;
        for (number, (output, end)) in outputs.iter().zip(&network.outputs).enumerate() {
            compare("an output", output, &self.array(&format!("output{number}")).unwrap())?;
            if let Some(wanted) = self.array(&format!("reverted{number}")) {
                compare(
                    "a reverted output",
                    &network.normalizers()[&network.nodes[end.node].name].revert(output)?,
                    &wanted,
                )?;
            }
        }
        for (number, input) in network.inputs.iter().enumerate() {
            let Some(wanted) = self.array(&format!("normalized{number}")) else { continue };
            let raw = self.array(&format!("input{number}")).unwrap();
            compare(
                "a normalized input",
                &network.normalizers()[&input.name].apply(&raw)?,
                &wanted,
            )?;
        }
        let Some(wanted) = self.array("scores").filter(|_| self.has_a_label_for_each_example())
        else {
            return Ok(());
        };
        let scores = self.train(&mut network)?;
        // DL4J reports only the last part of a truncated sequence.
        if network.truncation.is_none() {
            compare("the scores", &scores, &wanted)?;
        }
        let after = self.network("after.zip")?;
        assert_eq!(network.steps(), after.steps(), "{}", self.name());
        for (name, wanted) in after.parameters() {
            compare(name, &network.parameters()[name], wanted)?;
        }
        let trained = network
            .nodes
            .iter()
            .filter(|node| !node.learning.is_frozen)
            .flat_map(|node| &node.parameters);
        for name in trained.map(|parameter| &parameter.name) {
            let Some(wanted) = after.updater_state.moments.get(name) else { continue };
            let found = &network.updater_state.moments[name].tensors;
            found.iter().zip(&wanted.tensors).try_for_each(|(found, wanted)| {
                compare(&format!("a moment of {name}"), found, wanted)
            })?;
        }
        Ok(())
    }

    /// A `Dataset` needs that.
    fn has_a_label_for_each_example(&self) -> bool {
        Dataset::new(self.inputs(), self.batch("labels", "label_mask", 1)).count().is_ok()
    }

    /// Writes `network` into the folder, which has its inputs and any labels, with what comes of it here.
    pub(crate) fn record(&self, mut network: Network, trains: bool) -> Result<()> {
        dl4j::save(self.0.join("model.zip"), &network)?;
        for (number, output) in network.outputs(self.inputs())?.iter().enumerate() {
            nd_io::save(self.0.join(format!("output{number}.npy")), output)?;
        }
        if trains && self.has_a_label_for_each_example() {
            let scores = self.train(&mut network)?;
            if network.truncation.is_none() {
                nd_io::save(self.0.join("scores.npy"), scores)?;
                dl4j::save(self.0.join("after.zip"), &network)?;
            }
        }
        Ok(())
    }
}
