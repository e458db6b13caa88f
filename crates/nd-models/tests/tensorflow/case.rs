//! The graphs that `xtask/tensorflow/graphs.py` had TensorFlow build, with their inputs and its outputs.

use std::fs::File;

use nd_index::{Array, DType};
use nd_models::{Model, Named, Options};
use nd_tensor::Tensor;

#[derive(Default)]
pub(crate) struct Case {
    pub(crate) title: String,
    pub(crate) graph: Vec<u8>,
    pub(crate) inputs: Named,
    pub(crate) outputs: Named,
}

fn dtype(numpy: &str) -> DType {
    match numpy {
        "bool" => DType::Bool,
        "int8" => DType::I8,
        "int16" => DType::I16,
        "int32" => DType::I32,
        "int64" => DType::I64,
        "uint8" => DType::U8,
        "uint16" => DType::U16,
        "uint32" => DType::U32,
        "uint64" => DType::U64,
        "float16" => DType::F16,
        "bfloat16" => DType::BF16,
        "float32" => DType::F32,
        "float64" => DType::F64,
        _ => panic!("there is no dtype {numpy}"),
    }
}

impl Case {
    pub(crate) fn all() -> Vec<Self> {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensorflow/fixtures/graphs.npz");
        let mut archive = nd_io::npz::read(File::open(path).unwrap()).unwrap();
        let mut member = |name: &str| Tensor::from(archive.remove(name).unwrap());
        let graphs = Vec::from_iter(member("graphs").cast::<u8>().unwrap().iter().copied());
        let table = Vec::from_iter(member("table").cast::<u8>().unwrap().iter().copied());
        let ends = member("ends").cast::<i64>().unwrap();
        let values = member("values").cast::<f64>().unwrap();
        let mut values = values.iter().copied();
        let mut start = 0;
        let mut cases: Vec<Self> = Vec::new();
        for line in String::from_utf8(table).unwrap().lines() {
            let [role, name, numpy, shape] = Vec::from_iter(line.split('|'))[..] else {
                let end = ends[[cases.len()]] as usize;
                cases.push(Self {
                    title: line.into(),
                    graph: graphs[start..end].into(),
                    ..Self::default()
                });
                start = end;
                continue;
            };
            let shape =
                Vec::<usize>::from_iter(shape.split_whitespace().map(|len| len.parse().unwrap()));
            let elements = values.by_ref().take(shape.iter().product()).collect();
            let value = Tensor::from(Array::from_vec(shape, elements).unwrap());
            let case = cases.last_mut().unwrap();
            let named = if role == "input" { &mut case.inputs } else { &mut case.outputs };
            named.insert(name.into(), value.to_dtype(dtype(numpy)).unwrap());
        }
        cases
    }

    pub(crate) fn titled(title: &str) -> Self {
        Self::all().into_iter().find(|case| case.title == title).unwrap()
    }

    pub(crate) fn model(&self) -> Model {
        Options::new().read(&self.graph).unwrap_or_else(|error| panic!("{}: {error}", self.title))
    }

    pub(crate) fn output_names(&self) -> Vec<&str> {
        self.outputs.keys().map(String::as_str).collect()
    }
}
