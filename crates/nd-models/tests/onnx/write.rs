//! Writing small models, field by field.

use nd_index::{Array, DType, Result};
use nd_models::{Model, Named, Options};
use nd_tensor::Tensor;

pub(crate) const FLOAT: i64 = 1;
pub(crate) const INT64: i64 = 7;

/// The bytes of a message.
#[derive(Clone, Default)]
pub(crate) struct Message(pub(crate) Vec<u8>);

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    fn varint(mut self, mut number: u64) -> Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    pub(crate) fn number(self, tag: u64, number: i64) -> Self {
        self.varint(tag << 3).varint(number as u64)
    }

    pub(crate) fn bytes(self, tag: u64, bytes: impl AsRef<[u8]>) -> Self {
        let mut message = self.varint(tag << 3 | 2).varint(bytes.as_ref().len() as u64);
        message.0.extend(bytes.as_ref());
        message
    }

    pub(crate) fn each(self, tag: u64, all: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        all.into_iter().fold(self, |message, bytes| message.bytes(tag, bytes))
    }

    fn numbers(self, tag: u64, all: impl IntoIterator<Item = i64>) -> Self {
        all.into_iter().fold(self, |message, number| message.number(tag, number))
    }

    /// Adds an attribute to a node.
    pub(crate) fn attribute(self, name: &str, kind: i64, value: Self) -> Self {
        self.bytes(5, value.bytes(1, name).number(20, kind))
    }

    pub(crate) fn int(self, name: &str, value: i64) -> Self {
        self.attribute(name, 2, new().number(3, value))
    }

    pub(crate) fn ints(self, name: &str, values: &[i64]) -> Self {
        self.attribute(name, 7, new().numbers(8, values.iter().copied()))
    }

    pub(crate) fn text(self, name: &str, value: &str) -> Self {
        self.attribute(name, 3, new().bytes(4, value))
    }

    pub(crate) fn body(self, name: &str, graph: Self) -> Self {
        self.attribute(name, 5, new().bytes(6, graph))
    }

    /// Has a node call one of the model's functions.
    pub(crate) fn local(self) -> Self {
        self.bytes(7, "local")
    }

    /// Adds an initializer of `f32` or `i64` to a graph.
    pub(crate) fn with(self, name: &str, value: impl Into<Tensor>) -> Self {
        let value: Tensor = value.into();
        let (kind, raw): (i64, Vec<u8>) = if value.dtype().is_float() {
            (FLOAT, value.cast::<f32>().unwrap().iter().flat_map(|x| x.to_le_bytes()).collect())
        } else {
            (INT64, value.cast::<i64>().unwrap().iter().flat_map(|x| x.to_le_bytes()).collect())
        };
        let shape = Vec::from_iter(value.shape().iter().map(|&len| len as i64));
        self.bytes(5, header(name, kind, &shape).bytes(9, raw))
    }

    /// Adds an input to a graph. A length of -1 is open.
    pub(crate) fn input(self, name: &str, kind: i64, shape: &[i64]) -> Self {
        let length = |&len: &i64| if len < 0 { new().bytes(2, "n") } else { new().number(1, len) };
        let tensor = new().number(1, kind).bytes(2, new().each(1, shape.iter().map(length)));
        self.bytes(11, new().bytes(1, name).bytes(2, new().bytes(1, tensor)))
    }

    /// Returns the model of a graph.
    pub(crate) fn model(self, opset: i64) -> Self {
        new().number(1, 10).bytes(7, self).bytes(8, new().number(2, opset))
    }

    pub(crate) fn load(&self) -> Result<Model> {
        Options::new().read(&self.0)
    }

    /// Returns the first output of a model that has no inputs.
    pub(crate) fn evaluate(&self) -> Result<Tensor> {
        Ok(self.load()?.run(Named::new())?.remove(0))
    }
}

pub(crate) fn new() -> Message {
    Message::default()
}

/// Names are split at spaces, and `_` is one that is left out.
fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split_whitespace().map(|name| name.trim_matches('_'))
}

pub(crate) fn node(operator: &str, inputs: &str, outputs: &str) -> Message {
    new().each(1, names(inputs)).each(2, names(outputs)).bytes(4, operator)
}

pub(crate) fn graph(
    inputs: &str,
    nodes: impl IntoIterator<Item = Message>,
    outputs: &str,
) -> Message {
    let untyped = |name| new().bytes(1, name);
    new().each(1, nodes).each(11, names(inputs).map(untyped)).each(12, names(outputs).map(untyped))
}

/// Returns a function from `x` to `y`.
pub(crate) fn function(name: &str, nodes: impl IntoIterator<Item = Message>) -> Message {
    new().bytes(1, name).bytes(4, "x").bytes(5, "y").each(7, nodes).bytes(10, "local")
}

/// Returns a tensor that has no elements yet.
pub(crate) fn header(name: &str, kind: i64, shape: &[i64]) -> Message {
    new().numbers(1, shape.iter().copied()).number(2, kind).bytes(8, name)
}

pub(crate) fn scalar(value: i64) -> Tensor {
    Tensor::scalar(value, DType::I64).unwrap()
}

pub(crate) fn floats(values: &[f32]) -> Tensor {
    Array::from(values.to_vec()).into()
}

pub(crate) fn integers(values: &[i64]) -> Tensor {
    Array::from(values.to_vec()).into()
}

/// Returns numbers between -1 and 1 that have no pattern.
pub(crate) fn scattered(shape: &[usize]) -> Tensor {
    let count = Tensor::arange(1, shape.iter().product::<usize>() + 1, 1, DType::F32).unwrap();
    count.square().and_then(|squares| squares.sin()?.reshape(shape)).unwrap()
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, wanted: &str) {
    let Err(error) = result else { panic!("it should fail with {wanted:?}") };
    assert!(error.to_string().contains(wanted), "{error} should have {wanted:?}");
}
