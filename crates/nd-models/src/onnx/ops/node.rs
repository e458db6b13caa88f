//! A node's attributes, and making its kernel.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use nd_index::{DType, Result};
use nd_tensor::Tensor;

use super::{ANY, Body, Kernel, Operands, Value, refusal};
use crate::onnx::tensor;
use crate::options::Limits;

pub(in crate::onnx) enum Attribute {
    Int(i64),
    Ints(Vec<i64>),
    Float(f32),
    Floats(Vec<f32>),
    Text(String),
    Texts(Vec<String>),
    Tensor(Tensor),
    Body(Box<Body>),
    Type,
}

/// What an attribute can be read as.
pub(super) trait Setting: Sized {
    const KIND: &str;

    fn of(attribute: Attribute) -> Option<Self>;
}

macro_rules! settings {
    ($($type:ty, $kind:literal: $pattern:pat => $value:expr;)*) => {$(
        impl Setting for $type {
            const KIND: &str = $kind;

            fn of(attribute: Attribute) -> Option<Self> {
                let $pattern = attribute else { return None };
                $value
            }
        }
    )*};
}

/// Sizes, strides and the like are small enough to be added and multiplied.
fn small(number: i64) -> Option<usize> {
    i32::try_from(number).ok()?.try_into().ok()
}

settings! {
    i64, "an integer": Attribute::Int(number) => Some(number);
    bool, "0 or 1": Attribute::Int(number @ (0 | 1)) => Some(number == 1);
    usize, "a length": Attribute::Int(number) => small(number);
    f64, "a float": Attribute::Float(number) => Some(number.into());
    String, "a string": Attribute::Text(text) => Some(text);
    Tensor, "a tensor": Attribute::Tensor(tensor) => Some(tensor);
    Body, "a graph": Attribute::Body(body) => Some(*body);
    Vec<i64>, "integers": Attribute::Ints(list) => Some(list);
    Vec<usize>, "lengths": Attribute::Ints(list) => list.into_iter().map(small).collect();
    Vec<f32>, "floats": Attribute::Floats(list) => Some(list);
    Vec<String>, "strings": Attribute::Texts(list) => Some(list);
}

/// Reading an attribute takes it, so that those that are left are not understood.
pub(in crate::onnx) struct Node {
    pub(in crate::onnx) opset: i64,
    pub(in crate::onnx) limits: Limits,
    /// No other node of the model has this number.
    pub(in crate::onnx) ordinal: u32,
    /// Whether each is given.
    pub(in crate::onnx) operands: Vec<bool>,
    pub(in crate::onnx) results: usize,
    pub(in crate::onnx) attributes: BTreeMap<String, Attribute>,
}

impl Node {
    pub(super) fn get<T: Setting>(&mut self, name: &str) -> Result<Option<T>> {
        let wrong = || refusal(format_args!("attribute {name:?} must be {}", T::KIND));
        self.attributes.remove(name).map(|value| T::of(value).ok_or_else(wrong)).transpose()
    }

    pub(super) fn need<T: Setting>(&mut self, name: &str) -> Result<T> {
        self.get(name)?.ok_or_else(|| refusal(format_args!("attribute {name:?} is missing")))
    }

    pub(super) fn or<T: Setting>(&mut self, name: &str, default: T) -> Result<T> {
        Ok(self.get(name)?.unwrap_or(default))
    }

    pub(super) fn axis(&mut self, default: i64) -> Result<i64> {
        self.or("axis", default)
    }

    /// A default is rounded as the attribute would be.
    pub(super) fn float(&mut self, name: &str, default: f32) -> Result<f64> {
        self.or(name, default.into())
    }

    pub(super) fn dtype(&mut self, name: &str) -> Result<Option<DType>> {
        self.get::<i64>(name)?.filter(|&code| code != 0).map(tensor::dtype).transpose()
    }

    /// Returns the meaning of a word. The first is the default.
    pub(super) fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let Some(word) = self.get::<String>(name)? else { return Ok(choices[0].1) };
        let meaning = choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1);
        meaning.ok_or_else(|| refusal(format_args!("{name} {word:?} is not supported")))
    }

    /// Refuses any other number of operands, and one that is left out below the least number.
    pub(super) fn takes(&self, count: RangeInclusive<usize>) -> Result<()> {
        let (least, most) = count.into_inner();
        let given = self.operands.len();
        if given > most {
            return Err(refusal(format_args!("it has {given} inputs, and takes at most {most}")));
        }
        let needed = if most == ANY { given.max(least) } else { least };
        match (0..needed).find(|&position| self.operands.get(position) != Some(&true)) {
            Some(position) => Err(refusal(format_args!("its input {position} is missing"))),
            None => Ok(()),
        }
    }

    /// Returns a kernel on tensors, with several results.
    pub(super) fn many(
        &self,
        count: RangeInclusive<usize>,
        function: impl Fn(&Operands) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.takes(count.clone())?;
        let needed = if *count.end() == ANY { ANY } else { *count.start() };
        let limits = self.limits;
        Ok(Kernel::new(move |values| {
            let results = function(&Operands::new(values, needed, limits)?)?;
            Ok(results.into_iter().map(Value::from).collect())
        }))
    }

    /// Returns a kernel on tensors, with one result.
    pub(super) fn one(
        &self,
        count: RangeInclusive<usize>,
        function: impl Fn(&Operands) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        if self.results > 1 {
            return Err(refusal(format_args!("it has {} outputs, and gives one", self.results)));
        }
        self.many(count, move |x| Ok(vec![function(x)?]))
    }

    pub(super) fn unary(
        &self,
        function: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.one(1..=1, move |x| function(&x[0]))
    }

    /// The two operands broadcast together.
    pub(super) fn binary(
        &self,
        function: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.one(2..=2, move |x| {
            x.check_broadcast()?;
            function(&x[0], &x[1])
        })
    }
}
