//! Writing graphs that TensorFlow would not.

use nd_index::Result;
use nd_models::{Model, Options};

const F32: i64 = 1;
const STRING: i64 = 7;
const I64: i64 = 9;

fn varint(number: i64) -> Vec<u8> {
    let mut rest = number as u64;
    let mut bytes = Vec::new();
    while rest > 0x7f {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

fn number(tag: i64, value: i64) -> Vec<u8> {
    [varint(tag << 3), varint(value)].concat()
}

fn field(tag: i64, content: &[u8]) -> Vec<u8> {
    [&varint(tag << 3 | 2), &varint(content.len() as i64), content].concat()
}

fn dims(shape: &[i64]) -> Vec<u8> {
    shape.iter().flat_map(|&len| field(2, &number(1, len))).collect()
}

/// An attribute's value.
pub(crate) enum Setting<'a> {
    Text(&'a str),
    Integer(i64),
    Integers(&'a [i64]),
    Flag(bool),
    Type(i64),
    Shape(&'a [i64]),
    Tensor(Vec<u8>),
}

impl Setting<'_> {
    fn encode(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => field(2, text.as_bytes()),
            Self::Integer(value) => number(3, *value),
            Self::Integers(list) => {
                field(1, &Vec::from_iter(list.iter().flat_map(|&x| number(3, x))))
            }
            Self::Flag(flag) => number(5, (*flag).into()),
            Self::Type(code) => number(6, *code),
            Self::Shape(shape) => field(7, &dims(shape)),
            Self::Tensor(tensor) => field(8, tensor),
        }
    }
}

#[derive(Default)]
pub(crate) struct Forge(pub(crate) Vec<u8>);

impl Forge {
    /// Starts with `x`, of `f32`.
    pub(crate) fn with_input(shape: &[i64]) -> Self {
        let settings = [("dtype", Setting::Type(F32)), ("shape", Setting::Shape(shape))];
        Self::default().node("x", "Placeholder", &[], &settings)
    }

    pub(crate) fn node(
        mut self,
        name: &str,
        kind: &str,
        inputs: &[&str],
        settings: &[(&str, Setting<'_>)],
    ) -> Self {
        let mut node = [field(1, name.as_bytes()), field(2, kind.as_bytes())].concat();
        node.extend(inputs.iter().flat_map(|input| field(3, input.as_bytes())));
        for (key, setting) in settings {
            node.extend(field(
                5,
                &[field(1, key.as_bytes()), field(2, &setting.encode())].concat(),
            ));
        }
        self.0.extend(field(1, &node));
        self
    }

    fn constant(self, name: &str, dtype: i64, shape: &[i64], values: Vec<u8>) -> Self {
        let tensor = [number(1, dtype), field(2, &dims(shape)), values].concat();
        self.node(name, "Const", &[], &[("value", Setting::Tensor(tensor))])
    }

    pub(crate) fn floats(self, name: &str, shape: &[i64], values: &[f32]) -> Self {
        let bytes = Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes()));
        self.constant(name, F32, shape, field(5, &bytes))
    }

    /// Adds a vector with a control input.
    pub(crate) fn waiting_floats(self, name: &str, control: &str, values: &[f32]) -> Self {
        let bytes = Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes()));
        let tensor = [number(1, F32), field(2, &dims(&[values.len() as i64])), field(5, &bytes)];
        self.node(name, "Const", &[control], &[("value", Setting::Tensor(tensor.concat()))])
    }

    pub(crate) fn float_bytes(self, name: &str, shape: &[i64], bytes: &[u8]) -> Self {
        self.constant(name, F32, shape, field(4, bytes))
    }

    pub(crate) fn integers(self, name: &str, shape: &[i64], values: &[i64]) -> Self {
        self.constant(name, I64, shape, values.iter().flat_map(|&x| number(10, x)).collect())
    }

    pub(crate) fn text(self, name: &str) -> Self {
        self.constant(name, STRING, &[], field(8, b"text"))
    }

    pub(crate) fn load(&self) -> Result<Model> {
        Options::new().read(&self.0)
    }
}
