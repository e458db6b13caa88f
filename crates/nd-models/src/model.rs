//! A model in any format.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use nd_index::{Error, Result};
use nd_tensor::Tensor;

use crate::program::Program;
use crate::{Input, Named, Options};

/// A function on tensors, with named inputs, outputs and parameters. It prints as a summary, and clones share
/// their memory.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) program: Arc<dyn Program>,
    pub(crate) parameters: Named,
}

impl Model {
    /// Reads a DL4J zip, a SameDiff file, an ONNX model or a frozen TensorFlow graph, told from the content. [`Options`] has the settings.
    ///
    /// # Errors
    /// Fails when the file cannot be read, is damaged or ambiguous, or needs what we lack. The error lists all that
    /// is lacking.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().load(path)
    }

    /// Returns the name of its format, for people.
    pub fn format(&self) -> &'static str {
        self.program.format()
    }

    /// Lists what it takes, in the file's order.
    pub fn inputs(&self) -> Vec<Input> {
        self.program.inputs()
    }

    /// Names its outputs. Any other layer or operation can be asked for too.
    pub fn output_names(&self) -> Vec<String> {
        let inputs = self.inputs();
        self.output_names_given(&Vec::from_iter(inputs.iter().map(|input| &*input.name)))
    }

    /// Names its outputs when it has only these inputs. A SameDiff graph without its labels ends before its loss.
    pub fn output_names_given(&self, inputs: &[&str]) -> Vec<String> {
        self.program.outputs(inputs)
    }

    /// Returns its weights and running statistics.
    pub fn parameters(&self) -> &Named {
        &self.parameters
    }

    /// Replaces those of its parameters that are named, each cast to its dtype.
    ///
    /// # Errors
    /// Fails, and changes nothing, when it has no parameter of some name and shape.
    pub fn set_parameters(
        &mut self,
        parameters: impl IntoIterator<Item = (impl Into<String>, impl Into<Tensor>)>,
    ) -> Result<()> {
        let mut changed = self.parameters.clone();
        for (name, value) in parameters {
            let name = name.into();
            let value: Tensor = value.into();
            let old =
                changed.get_mut(&name).ok_or_else(|| no_parameter("set_parameters", &name))?;
            if old.shape() != value.shape() {
                let message =
                    format_args!("{name:?} has shape {:?}, not {:?}", old.shape(), value.shape());
                return Err(Error::shapes("set_parameters", old.shape(), value.shape(), message));
            }
            *old = value.to_dtype(old.dtype())?;
        }
        self.parameters = changed;
        Ok(())
    }

    /// Returns each of its outputs for these inputs, in the order of [`output_names_given`](Self::output_names_given).
    ///
    /// # Errors
    /// Fails as [`apply`](Self::apply) does.
    pub fn run(
        &self,
        inputs: impl IntoIterator<Item = (impl Into<String>, impl Into<Tensor>)>,
    ) -> Result<Vec<Tensor>> {
        let inputs = Named::from_iter(inputs.into_iter().map(|(name, x)| (name.into(), x.into())));
        let outputs = self.output_names_given(&Vec::from_iter(inputs.keys().map(String::as_str)));
        self.apply(&self.parameters, &inputs, &Vec::from_iter(outputs.iter().map(String::as_str)))
    }

    /// Returns the `outputs` of these names, with these `parameters` in place of its own. Those left out stay as they
    /// are. It is pure, so it can be differentiated and compiled.
    ///
    /// # Errors
    /// Fails when a name is unknown, an input is missing, or an input or a parameter does not fit. The error names it.
    pub fn apply(
        &self,
        parameters: &Named,
        inputs: &Named,
        outputs: &[&str],
    ) -> Result<Vec<Tensor>> {
        let mut all = Cow::Borrowed(parameters);
        if !parameters.keys().eq(self.parameters.keys()) {
            if let Some(name) = parameters.keys().find(|&name| !self.parameters.contains_key(name))
            {
                return Err(no_parameter("run", name));
            }
            all =
                Cow::Owned(self.parameters.clone().into_iter().chain(parameters.clone()).collect());
        }
        self.program.apply(&all, inputs, outputs).map_err(|error| error.during("run"))
    }
}

fn no_parameter(operation: &'static str, name: &str) -> Error {
    Error::invalid(operation, format_args!("there is no parameter {name:?}"))
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inputs().iter().try_for_each(|input| writeln!(f, "Input   {input}"))?;
        self.output_names()
            .iter()
            .try_for_each(|name| writeln!(f, "Output  {}", name.escape_debug()))?;
        write!(f, "\n{}", self.program)
    }
}
