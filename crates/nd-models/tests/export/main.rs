//! Networks written as ONNX. Here our own importer runs them, and in `cargo xtask interop` ONNX Runtime does.

#[allow(dead_code, reason = "only the tests of zips train them")]
#[path = "../dl4j/samples.rs"]
mod samples;

use std::fs;
use std::path::{Path, PathBuf};

use nd_index::{DType, INFER, Result};
use nd_models::dl4j::{self, KernelLayout};
use nd_models::{Model, Named, onnx};
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::Tensor;

use crate::samples::{Sample, doubles, drawn, samples};

/// A network, a batch with any masks under their names, and the outputs.
struct Case {
    name: String,
    network: Network,
    inputs: Named,
    outputs: Vec<Tensor>,
}

impl Case {
    /// Reads what DL4J has recorded.
    fn recorded(folder: &Path) -> Result<Self> {
        let network = dl4j::Options::new()
            .kernel_layout(KernelLayout::Milestone)
            .load(folder.join("model.zip"))?;
        let array = |name: String| nd_io::load(folder.join(name + ".npy")).ok().map(Tensor::from);
        let mut inputs = Named::new();
        for (number, input) in network.inputs.iter().enumerate() {
            // DL4J takes some inputs in two shapes, and the model takes the first.
            let x = array(format!("input{number}")).unwrap();
            let is_other =
                x.rank() != input.shapes.first().map_or(x.rank(), |shape| shape.len() + 1);
            inputs.insert(
                input.name.clone(),
                if is_other { x.reshape([&x.shape()[..1], &input.shapes[0]].concat())? } else { x },
            );
            inputs.extend(
                array(format!("mask{number}")).map(|mask| (format!("{}.mask", input.name), mask)),
            );
        }
        let outputs = (0..).map_while(|number| array(format!("output{number}"))).collect();
        Ok(Self {
            name: folder.file_name().unwrap().to_string_lossy().into(),
            network,
            inputs,
            outputs,
        })
    }

    fn built(
        name: &str,
        network: Network,
        inputs: Vec<Tensor>,
        mask: Option<Tensor>,
    ) -> Result<Self> {
        let outputs =
            network.outputs(Inputs(inputs.iter().map(|x| (x.clone(), mask.clone())).collect()))?;
        let mut inputs =
            Named::from_iter(network.inputs.iter().map(|input| input.name.clone()).zip(inputs));
        inputs.extend(mask.map(|mask| ("input.mask".into(), mask)));
        Ok(Self { name: format!("built-{name}"), network, inputs, outputs })
    }

    /// It gives the shapes of the inputs only if it is asked for them.
    fn save(&self, path: &Path, dtype: DType) -> Result<()> {
        let options = onnx::Options::new()
            .dtype(dtype)
            .masks(self.inputs.keys().any(|name| name.ends_with(".mask")));
        match options.save(path, &self.network) {
            Err(error)
                if self.network.origin.is_some() && error.to_string().contains("`input_shape`") =>
            {
                let given = |options: onnx::Options, input: &anatomy::Input| {
                    options.input_shape(&input.name, &self.inputs[&input.name].shape()[1..])
                };
                self.network.inputs.iter().fold(options, given).save(path, &self.network)
            }
            saved => saved,
        }
    }

    fn check(&self, path: &Path) -> Result<()> {
        self.save(path, self.network.dtype())?;
        self.check_file(path)
    }

    fn check_file(&self, path: &Path) -> Result<()> {
        let tolerance = if self.network.dtype() == DType::F64 { 1e-6 } else { 1e-4 };
        for (found, wanted) in
            Model::load(path)?.run(self.inputs.clone())?.iter().zip(&self.outputs)
        {
            assert!(
                found.shape() == wanted.shape() && found.allclose(wanted, tolerance, tolerance)?,
                "{}: {found} is not {wanted}",
                self.name
            );
        }
        Ok(())
    }
}

fn recorded(folder: &Path) -> Result<Vec<Case>> {
    fs::read_dir(folder).unwrap().map(|entry| Case::recorded(&entry.unwrap().path())).collect()
}

#[derive(Debug)]
struct Own(fn(&Tensor) -> Result<Tensor>);

impl Layer for Own {
    fn forward(&self, x: &Tensor, _: &mut Context) -> Result<Tensor> {
        self.0(x)
    }
}

/// The networks that DL4J can express, and some that it cannot.
fn built() -> Result<Vec<Case>> {
    let rng = &mut Rng::new(2);
    let steps = doubles(&[INFER, 4])
        .channels(nd_linalg::Channels::Last)
        .layer(Bidirectional::new(Gru::new(2)))
        .layer(LayerNorm::new().activation(Activation::Gelu))
        .layer(Attention::new(4, 2).causal(true))
        .layer(
            Conv::grouped(4, 2, 2)
                .stride(2)
                .dilation(2)
                .same_padding()
                .activation(Activation::GeluTanh),
        )
        .layer(Vertex::LastStep);
    let pixels = doubles(&[2, INFER, INFER])
        .layer(Own(|x| x.slice(nd_index::s![.., .., 1..-2, ..;-2])?.swish()))
        .layer(Pool::average(2).dilation(2).same_padding())
        .layer(Pool::max(1).stride(3).same_padding())
        .layer(Upsample::new(2));
    let again =
        |size| doubles(&[1, INFER, INFER]).layer(Pool::max(size)).layer(Upsample::new(size));
    let blocks = doubles(&[1, INFER, INFER]).layer(Own(|x| {
        x.reshape([x.shape()[0], x.shape()[2] / 2, 2, x.shape()[3] / 2, 2])?
            .permute([0, 2, 4, 1, 3])
    }));
    let mask = nd_index::array![[1.0, 1.0, 1.0, 0.0, 0.0], [1.0, 0.0, 1.0, 1.0, 1.0]].into();
    let more = [
        Case::built("steps", steps.build(rng)?, vec![drawn(1, &[2, 5, 4])], Some(mask)),
        Case::built("halved", again(2).build(rng)?, vec![drawn(1, &[1, 1, 7, 9])], None),
        Case::built("thirds", again(3).build(rng)?, vec![drawn(1, &[2, 1, 12, 7])], None),
        Case::built("blocks", blocks.build(rng)?, vec![drawn(1, &[3, 1, 4, 6])], None),
        Case::built("open", pixels.build(rng)?, vec![drawn(1, &[1, 2, 14, 21])], None),
    ];
    samples()?
        .into_iter()
        .map(|Sample { name, network, inputs, .. }| Case::built(name, network, inputs, None))
        .chain(more)
        .collect()
}

#[test]
fn an_exported_network_gives_its_outputs() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dl4j/fixtures/theirs");
    for case in built()?.into_iter().chain(recorded(&fixtures)?) {
        case.check(&folder.path().join("model.onnx")).map_err(|error| error.context(&case.name))?;
    }
    Ok(())
}

#[test]
fn the_files_that_were_exported_still_give_dl4j_s_outputs() -> Result<()> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    for name in ["conv", "graph", "norm", "recurrent"] {
        let case = Case::recorded(&tests.join("dl4j/fixtures/ours").join(name))?;
        case.check_file(&tests.join(format!("export/fixtures/{name}.onnx")))?;
    }
    Ok(())
}

#[test]
fn names_stay_and_normalizers_can_be_included() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    let mut network =
        Network::sequential([1]).named_layer("line", Dense::new(1)).build(&mut Rng::new(0))?;
    network.set_parameters([("line.weight", nd_index::array![[2]])])?;
    network.set_normalizer(
        "input",
        Normalizer::standardize(&nd_index::array![[1.0], [5.0]].into(), None, 1)?,
    )?;
    network.set_normalizer(
        "line",
        Normalizer::standardize(&nd_index::array![[0.0], [20.0]].into(), None, 1)?,
    )?;
    for (normalizers, wanted) in [(false, 14.0), (true, 50.0)] {
        onnx::Options::new().normalizers(normalizers).save(&path, &network)?;
        let model = Model::load(&path)?;
        assert_eq!(
            (model.inputs()[0].to_string(), model.output_names()),
            ("input: f32 [?, 1]".into(), vec!["line".into()])
        );
        assert_eq!(model.parameters(), network.parameters());
        assert_eq!(model.run([("input", nd_index::array![[7.0_f32]])])?[0].item::<f32>()?, wanted);
    }
    Ok(())
}

#[test]
fn what_onnx_cannot_be_given_is_named() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let rows: [(Own, _); 3] = [
        (Own(|x| x.slice_axis(..2000, 2)), "steps that depend on an open length"),
        (Own(|x| x.ln_gamma()), "the operation LnGamma"),
        (Own(|x| x.try_div(x.shape()[2])), "a constant that depends on an open length"),
    ];
    for (layer, wanted) in rows {
        let network = Network::sequential([2, INFER]).layer(layer).build(&mut Rng::new(0))?;
        let found = onnx::save(folder.path().join("model.onnx"), &network).unwrap_err().to_string();
        assert!(found.contains(wanted), "{found}");
    }
    Ok(())
}

#[test]
#[ignore = "`cargo xtask interop` runs it"]
fn write_for_onnx_runtime() -> Result<()> {
    let exchange =
        PathBuf::from(std::env::var_os("ND4RS_EXCHANGE").expect("`cargo xtask interop` sets it"));
    let folder = exchange.join("exported");
    fs::create_dir_all(&folder).unwrap();
    let mut refused = Vec::new();
    for case in built()?.into_iter().chain(recorded(&exchange.join("dl4j"))?) {
        let path = folder.join(&case.name);
        refused.extend(
            case.save(&path.with_extension("onnx"), DType::F32)
                .err()
                .map(|error| error.to_string()),
        );
        let outputs =
            (0..).zip(&case.outputs).map(|(number, output)| (format!("output {number}"), output));
        nd_io::save_all(
            path.with_extension("npz"),
            outputs.chain(case.inputs.iter().map(|(name, x)| (name.clone(), x))),
        )?;
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    Ok(())
}
