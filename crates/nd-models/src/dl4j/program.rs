//! A network as a [`Model`].

use std::any::Any;
use std::sync::Arc;

use nd_index::{Error, INFER, Result};
use nd_nn::{Inputs, Mode, Network};
use nd_tensor::Tensor;

use crate::program::Program;
use crate::{Input, Model, Named};

/// The mask of an input is one more input, with this after its name.
const MASK: &str = ".mask";

impl Program for Network {
    fn format(&self) -> &'static str {
        "dl4j"
    }

    fn inputs(&self) -> Vec<Input> {
        let described = |(number, input): (usize, &nd_nn::anatomy::Input)| {
            let is_positions = self
                .nodes
                .iter()
                .any(|node| node.sources[0] == number && node.layer.takes_positions());
            let shape = input.shapes.first().map(|shape| [&[INFER], &shape[..]].concat());
            Input { name: input.name.clone(), dtype: (!is_positions).then_some(self.dtype), shape }
        };
        self.inputs.iter().enumerate().map(described).collect()
    }

    fn outputs(&self, _: &[&str]) -> Vec<String> {
        self.outputs.iter().map(|output| self.nodes[output.node].name.clone()).collect()
    }

    fn apply(&self, parameters: &Named, inputs: &Named, outputs: &[&str]) -> Result<Vec<Tensor>> {
        let names = Vec::from_iter(self.inputs.iter().map(|input| &*input.name));
        let is_known = |name: &str| {
            names.contains(&name)
                || name.strip_suffix(MASK).is_some_and(|name| names.contains(&name))
        };
        if let Some(name) = inputs.keys().find(|name| !is_known(name)) {
            return Err(Error::invalid(
                "run",
                format_args!("there is no input {name:?}, only {names:?}"),
            ));
        }
        let given = |input: Input| {
            let x = inputs
                .get(&input.name)
                .ok_or_else(|| Error::invalid("run", format_args!("it needs the input {input}")))?;
            Ok((x.clone(), inputs.get(&format!("{}{MASK}", input.name)).cloned()))
        };
        let inputs = Inputs(Program::inputs(self).into_iter().map(given).collect::<Result<_>>()?);
        Ok(self.ending_at(outputs)?.apply(parameters, &inputs, &Mode::Inference)?.outputs)
    }
}

/// The mask of its input `x` is the input `x.mask`, which may be left out.
impl From<Network> for Model {
    fn from(mut network: Network) -> Self {
        Self { parameters: std::mem::take(&mut network.parameters), program: Arc::new(network) }
    }
}

impl Model {
    /// Returns it as a network, with its present parameters, if it is one. That can be trained and saved, and has
    /// the file's normalizers.
    pub fn to_network(&self) -> Option<Network> {
        let network: &Network = (&*self.program as &dyn Any).downcast_ref()?;
        Some(Network { parameters: self.parameters.clone(), ..network.clone() })
    }
}
