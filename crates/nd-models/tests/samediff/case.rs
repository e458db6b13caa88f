//! A saved graph, with its inputs and what SameDiff made of them.

use std::fs::File;
use std::path::{Path, PathBuf};

use nd_index::{Array, DType};
use nd_models::{Model, Named, Options};
use nd_tensor::Tensor;

#[derive(Default)]
pub(crate) struct Case {
    pub(crate) graph: Vec<u8>,
    pub(crate) inputs: Named,
    pub(crate) outputs: Named,
    /// Those of the variable `loss`.
    pub(crate) gradients: Named,
}

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samediff/fixtures")
}

impl Case {
    pub(crate) fn fixture(family: &str) -> Self {
        Self::read(&fixtures().join(format!("{family}-0.npz")))
    }

    pub(crate) fn read(path: &Path) -> Self {
        let mut archive = nd_io::npz::read(File::open(path).unwrap()).unwrap();
        let mut bytes = |name: &str| {
            let tensor = Tensor::from(archive.remove(name).unwrap());
            Vec::from_iter(tensor.view::<u8>().unwrap().iter().copied())
        };
        let mut case = Self { graph: bytes("graph"), ..Self::default() };
        for line in String::from_utf8(bytes("table")).unwrap().lines() {
            let [role, name, dtype, shape, values] = Vec::from_iter(line.split('|'))[..] else {
                panic!("{line} does not have five cells");
            };
            let dtype = match dtype {
                "BOOL" => DType::Bool,
                "INT" => DType::I32,
                "LONG" => DType::I64,
                "FLOAT" => DType::F32,
                "DOUBLE" => DType::F64,
                _ => panic!("{line} has an unknown type"),
            };
            let shape =
                Vec::<usize>::from_iter(shape.split_whitespace().map(|len| len.parse().unwrap()));
            let values =
                Vec::<f64>::from_iter(values.split_whitespace().map(|x| x.parse().unwrap()));
            let named = match role {
                "input" => &mut case.inputs,
                "output" => &mut case.outputs,
                "gradient" => &mut case.gradients,
                _ => panic!("{line} has an unknown role"),
            };
            let value = Tensor::from(Array::from_vec(shape, values).unwrap());
            named.insert(name.into(), value.to_dtype(dtype).unwrap());
        }
        case
    }

    pub(crate) fn model(&self) -> Model {
        Options::new().read(&self.graph).unwrap()
    }
}
