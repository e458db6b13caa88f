//! What each format's importer gives.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};

use nd_index::{DType, INFER, Result};
use nd_tensor::Tensor;

/// Tensors by their names: a model's inputs, or its parameters.
pub type Named = BTreeMap<String, Tensor>;

/// What a model takes. It prints as `name: f32 [?, 784]`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub name: String,
    /// What it is cast to, unless it is taken as it comes.
    pub dtype: Option<DType>,
    /// Its shape, with `INFER` for any length, if the file tells it.
    pub shape: Option<Vec<usize>>,
}

impl Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.name.escape_debug())?;
        self.dtype.iter().try_for_each(|dtype| write!(f, " {dtype}"))?;
        let Some(shape) = &self.shape else { return write!(f, " of any shape") };
        let length = |&len: &usize| if len == INFER { "?".into() } else { len.to_string() };
        write!(f, " [{}]", Vec::from_iter(shape.iter().map(length)).join(", "))
    }
}

/// A model without its parameters. It prints as a table of its layers or operations, and their total of parameters.
pub(crate) trait Program: Any + Debug + Display + Send + Sync {
    /// Returns the format's name, for people.
    fn format(&self) -> &'static str;

    /// Lists what it takes, in the file's order.
    fn inputs(&self) -> Vec<Input>;

    /// Names what it gives unless it is asked for something else, when it has only these inputs.
    fn outputs(&self, given: &[&str]) -> Vec<String>;

    /// Returns the values of these names, and computes only what they need. It is pure.
    fn apply(&self, parameters: &Named, inputs: &Named, outputs: &[&str]) -> Result<Vec<Tensor>>;
}
