//! A loaded model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nd4rs::models::{self, Options, dl4j};
use nd4rs::nn::Normalizer;
use nd4rs::{Error, INFER};
use pyo3::prelude::*;

use crate::access::{UNBOUNDED, read, work_of};
use crate::array::Array;
use crate::dtype::Type;
use crate::error::Result;
use crate::operand::ArrayLike;

#[pyclass(frozen, module = "nd4rs._native")]
pub(crate) struct Model {
    model: models::Model,
    normalizers: BTreeMap<String, Normalizer>,
}

type Input = (String, Option<Type>, Option<Vec<Option<usize>>>);

#[pymethods]
impl Model {
    /// Reads `content`, or else the file at `path`.
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        content: Option<&[u8]>,
        kernel_layout: Option<&str>,
    ) -> Result<Self> {
        let settings = dl4j::Options::new();
        let options = Options::new().dl4j(match kernel_layout {
            None => settings,
            Some("beta") => settings.kernel_layout(dl4j::KernelLayout::Beta),
            Some("milestone") => settings.kernel_layout(dl4j::KernelLayout::Milestone),
            Some(other) => {
                let message =
                    format_args!("the kernel layout is \"beta\" or \"milestone\", not {other:?}");
                return Err(Error::invalid("load_model", message).into());
            }
        });
        read(py, &[], UNBOUNDED, |_| {
            let model = content.map_or_else(|| options.load(path), |bytes| options.read(bytes))?;
            let normalizers = model.to_network().map(|network| network.normalizers().clone());
            Ok(Self { model, normalizers: normalizers.unwrap_or_default() })
        })
    }

    fn inputs(&self) -> Vec<Input> {
        let lengths = |shape: Vec<usize>| {
            shape.into_iter().map(|len| (len != INFER).then_some(len)).collect()
        };
        let inputs = self.model.inputs().into_iter();
        inputs.map(|input| (input.name, input.dtype.map(Type), input.shape.map(lengths))).collect()
    }

    fn outputs(&self, given: Vec<String>) -> Vec<String> {
        self.model.output_names_given(&Vec::from_iter(given.iter().map(String::as_str)))
    }

    /// Returns them read-only, since they are the model's own memory.
    fn parameters(&self) -> BTreeMap<String, Array> {
        let all = self.model.parameters().iter();
        all.map(|(name, tensor)| (name.clone(), Array::new(tensor.clone()).read_only())).collect()
    }

    /// Returns the `outputs`, with `parameters` in place of its own of those names.
    fn apply(
        &self,
        py: Python<'_>,
        parameters: BTreeMap<String, ArrayLike>,
        inputs: BTreeMap<String, ArrayLike>,
        outputs: Vec<String>,
    ) -> Result<Vec<Array>> {
        let arrays =
            Vec::from_iter(parameters.values().chain(inputs.values()).map(|array| &array.0));
        read(py, &arrays, UNBOUNDED, |mut tensors| {
            // A model may take positions from an input, and kernels read those twice.
            for tensor in tensors.iter_mut().filter(|tensor| tensor.dtype().is_integer()) {
                *tensor = tensor.to_order(nd4rs::Order::C)?;
            }
            let given = inputs.keys().cloned().zip(tensors.split_off(parameters.len())).collect();
            let mut model = self.model.clone();
            model.set_parameters(parameters.keys().zip(tensors))?;
            let outputs = Vec::from_iter(outputs.iter().map(String::as_str));
            let results = model.apply(model.parameters(), &given, &outputs)?;
            results.into_iter().map(|tensor| Ok(Array::distinct(tensor)?)).collect()
        })
    }

    fn normalized(&self) -> Vec<String> {
        self.normalizers.keys().cloned().collect()
    }

    fn normalize(
        &self,
        py: Python<'_>,
        name: &str,
        x: ArrayLike,
        is_reverted: bool,
    ) -> Result<Array> {
        let normalizer = self.normalizers.get(name);
        let normalizer = normalizer.ok_or_else(|| {
            Error::invalid("normalize", format_args!("the model has no normalizer for {name:?}"))
        })?;
        read(py, &[&x.0], work_of(&[&x.0], 1), |x| {
            Ok(Array::distinct(if is_reverted {
                normalizer.revert(&x[0])
            } else {
                normalizer.apply(&x[0])
            }?)?)
        })
    }

    fn __str__(&self) -> String {
        self.model.to_string()
    }
}
