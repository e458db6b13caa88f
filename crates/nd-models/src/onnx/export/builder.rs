//! Putting together the nodes, the constants and the lengths of one graph.

use std::collections::HashMap;

use nd_index::{Array, DType, Order, Result};
use nd_tensor::Tensor;
use nd_tensor::trace::Entry;

use super::inexpressible;
use super::program::Program;
use crate::onnx::proto::{self, kind};

/// What one length is in each trace.
pub(super) type Length = Vec<usize>;

/// A value of the graph, as each trace has it.
#[derive(Clone)]
pub(super) struct Operand {
    pub(super) name: String,
    pub(super) dtype: DType,
    pub(super) shape: Vec<Length>,
}

pub(super) fn fixed<T: Copy + PartialEq>(values: &[T]) -> Option<T> {
    values.first().copied().filter(|first| values.iter().all(|value| value == first))
}

pub(super) fn shape_of(entries: &[&Entry]) -> Vec<Length> {
    let length = |axis: usize| {
        entries.iter().map(|entry| entry.signature.shape.get(axis).copied().unwrap_or(0)).collect()
    };
    (0..entries[0].signature.shape.len()).map(length).collect()
}

/// Returns a start that none of `names` has, for the names of the values in between.
pub(super) fn free_prefix<'a>(names: impl Iterator<Item = &'a String>) -> String {
    "_".repeat(
        1 + names.map(|name| name.chars().take_while(|&c| c == '_').count()).max().unwrap_or(0),
    )
}

pub(super) fn element_type(dtype: DType) -> i32 {
    proto::DTYPES.iter().find(|(_, known)| *known == dtype).expect("ONNX has each of our types").0
}

pub(super) fn encoded(name: &str, value: &Tensor) -> Result<proto::Tensor> {
    let contiguous = value.to_order(Order::C)?;
    let mut bytes = contiguous.bytes().expect("it is contiguous").to_vec();
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(value.dtype().size()).for_each(<[u8]>::reverse);
    }
    Ok(proto::Tensor {
        name: name.into(),
        dims: value.shape().iter().map(|&len| len as i64).collect(),
        data_type: element_type(value.dtype()),
        raw_data: bytes.into(),
        ..Default::default()
    })
}

fn attribute(name: &str, kind: i32) -> proto::Attribute {
    proto::Attribute { name: name.into(), kind, ..Default::default() }
}

pub(super) fn int(name: &str, value: impl TryInto<i64>) -> proto::Attribute {
    proto::Attribute { i: value.try_into().ok(), ..attribute(name, kind::INT) }
}

pub(super) fn ints(name: &str, values: impl IntoIterator<Item = usize>) -> proto::Attribute {
    proto::Attribute {
        ints: values.into_iter().map(|value| value as i64).collect(),
        ..attribute(name, kind::INTS)
    }
}

pub(super) fn text(name: &str, value: &str) -> proto::Attribute {
    proto::Attribute { s: Some(value.to_owned().into()), ..attribute(name, kind::STRING) }
}

pub(super) fn subgraph(name: &str, graph: proto::Graph) -> proto::Attribute {
    proto::Attribute { g: Some(graph), ..attribute(name, kind::GRAPH) }
}

pub(super) struct Builder<'a> {
    pub(super) programs: Vec<&'a Program>,
    prefix: String,
    count: usize,
    graph: proto::Graph,
    /// By their numbers in the first trace.
    values: HashMap<usize, Operand>,
    /// The operands of the step that is being added.
    pub(super) operands: Vec<Operand>,
    /// The values so far.
    earlier: Vec<Operand>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(programs: Vec<&'a Program>, prefix: String, arguments: &[String]) -> Self {
        let graph = proto::Graph { name: "network".into(), ..Default::default() };
        let mut builder = Self {
            programs,
            prefix,
            count: 0,
            graph,
            values: HashMap::new(),
            operands: Vec::new(),
            earlier: Vec::new(),
        };
        for (index, name) in arguments.iter().enumerate() {
            builder.bind(&builder.each(|program| &program.arguments[index]), name.clone());
        }
        builder
    }

    pub(super) fn each<T>(&self, part: impl Fn(&'a Program) -> T) -> Vec<T> {
        self.programs.iter().map(|program| part(program)).collect()
    }

    pub(super) fn fresh(&mut self) -> String {
        self.count += 1;
        format!("{}{}", self.prefix, self.count)
    }

    /// Has `name` stand for a value of the traces.
    pub(super) fn bind(&mut self, entries: &[&Entry], name: String) {
        let value = Operand { name, dtype: entries[0].signature.dtype, shape: shape_of(entries) };
        self.values.extend(entries[0].id.map(|id| (id, value.clone())));
        self.earlier.push(value);
    }

    pub(super) fn push(
        &mut self,
        operator: &str,
        inputs: &[&str],
        outputs: &[String],
        attribute: Vec<proto::Attribute>,
    ) {
        let input = inputs.iter().map(|&name| name.into()).collect();
        self.graph.node.push(proto::Node {
            op_type: operator.into(),
            input,
            output: outputs.into(),
            attribute,
            ..Default::default()
        });
    }

    /// Adds a node with attributes, and returns its result.
    pub(super) fn with(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: impl Into<Vec<proto::Attribute>>,
    ) -> String {
        let name = self.fresh();
        self.push(operator, inputs, std::slice::from_ref(&name), attributes.into());
        name
    }

    pub(super) fn node(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.with(operator, inputs, [])
    }

    pub(super) fn cast(&mut self, x: &str, dtype: DType) -> String {
        self.with("Cast", &[x], [int("to", element_type(dtype))])
    }

    fn constant(&mut self, value: &Tensor) -> Result<String> {
        let value =
            proto::Attribute { t: Some(encoded("", value)?), ..attribute("value", kind::TENSOR) };
        Ok(self.with("Constant", &[], [value]))
    }

    pub(super) fn number(&mut self, value: f64, dtype: DType) -> Result<String> {
        self.constant(&Tensor::scalar(value, dtype)?)
    }

    pub(super) fn list(&mut self, values: impl IntoIterator<Item = i64>) -> Result<String> {
        self.constant(&Array::from(Vec::from_iter(values)).into())
    }

    pub(super) fn length_of(&mut self, x: &str, axis: usize) -> String {
        self.with("Shape", &[x], [int("start", axis), int("end", axis + 1)])
    }

    /// Returns a list of one length. An open one is read from the nearest value that has it, or a multiple or a part of it,
    /// unless there is none.
    fn length(&mut self, length: &[usize]) -> Result<Option<String>> {
        if let Some(len) = fixed(length) {
            return self.list([len as i64]).map(Some);
        }
        let factor = |large: &[usize], small: &[usize]| {
            let factor = large[0].checked_div(small[0])?;
            large
                .iter()
                .zip(small)
                .all(|(&large, &small)| large == small * factor)
                .then_some(factor)
        };
        let within = |value: &Operand| {
            let related = |(axis, own): (usize, &Length)| {
                let (operator, factor) = factor(length, own)
                    .map(|factor| ("Mul", factor))
                    .or(factor(own, length).map(|factor| ("Div", factor)))?;
                Some((factor, operator, value.name.clone(), axis))
            };
            value.shape.iter().enumerate().filter_map(related).min()
        };
        let Some((factor, operator, name, axis)) =
            self.operands.iter().chain(self.earlier.iter().rev()).find_map(within)
        else {
            return Ok(None);
        };
        let own = self.length_of(&name, axis);
        if factor == 1 {
            Ok(Some(own))
        } else {
            self.by(operator, &own, factor as f64, DType::I64).map(Some)
        }
    }

    /// Returns a list of lengths. With `infers`, one of them may be left to `Reshape`.
    pub(super) fn shape(&mut self, shape: &[Length], infers: bool) -> Result<String> {
        let open = Vec::from_iter((0..shape.len()).filter(|&axis| fixed(&shape[axis]).is_none()));
        if open.len() <= usize::from(infers) {
            return self
                .list(shape.iter().map(|length| fixed(length).map_or(-1, |len| len as i64)));
        }
        let mut may_infer = infers;
        let mut parts = Vec::new();
        for length in shape {
            parts.push(match self.length(length)? {
                Some(part) => part,
                None if std::mem::take(&mut may_infer) => self.list([-1])?,
                None => return Err(inexpressible("a length that we cannot work out from the open ones, unless those are set by `input_shape`")),
            });
        }
        Ok(self.with("Concat", &Vec::from_iter(parts.iter().map(String::as_str)), [int("axis", 0)]))
    }

    pub(super) fn operand(&mut self, entries: &[&Entry]) -> Result<Operand> {
        if let Some(id) = entries[0].id {
            return Ok(self.values[&id].clone());
        }
        let values: Option<Vec<_>> = entries.iter().map(|entry| entry.value.as_ref()).collect();
        let values = values.ok_or_else(|| inexpressible("steps that depend on an open length"))?;
        let shape = shape_of(entries);
        let name = if values.iter().all(|value| *value == values[0]) {
            self.constant(values[0])?
        } else {
            self.growing(&values, &shape)?
        };
        Ok(Operand { name, dtype: values[0].dtype(), shape })
    }

    /// Returns a constant whose shape is open: one value throughout, a count, an identity or a lower triangle.
    fn growing(&mut self, values: &[&Tensor], shape: &[Length]) -> Result<String> {
        let dtype = values[0].dtype();
        let are = |make: &dyn Fn(&[usize]) -> Result<Tensor>| {
            values.iter().all(|value| make(value.shape()).is_ok_and(|made| made == **value))
        };
        let first = values[0].ravel()?.index_axis(0, 0)?;
        let lengths = self.shape(shape, false)?;
        if are(&|shape| first.broadcast_to(shape)) {
            let fill = self.constant(&first)?;
            return Ok(self.node("Expand", &[&fill, &lengths]));
        }
        let one = self.number(1.0, DType::I64)?;
        let made = if shape.len() == 1 && are(&|shape| Tensor::arange(0, shape[0], 1, dtype)) {
            let zero = self.number(0.0, DType::I64)?;
            let end = self.node("Squeeze", &[&lengths]);
            self.node("Range", &[&zero, &end, &one])
        } else if shape.len() == 2 && are(&|shape| Tensor::eye(shape[0], dtype)) {
            let ones = self.node("Expand", &[&one, &lengths]);
            self.node("EyeLike", &[&ones])
        } else if shape.len() == 2 && are(&|shape| Tensor::ones(shape, dtype)?.tril(0)) {
            let ones = self.node("Expand", &[&one, &lengths]);
            self.with("Trilu", &[&ones], [int("upper", 0)])
        } else {
            return Err(inexpressible("a constant that depends on an open length"));
        };
        Ok(self.cast(&made, dtype))
    }

    /// Returns the graph, whose first so many arguments are its inputs, with each result under a name.
    pub(super) fn finish(
        mut self,
        inputs: usize,
        outputs: impl IntoIterator<Item = (Operand, String)>,
    ) -> Result<proto::Graph> {
        let mut symbols = Vec::<Length>::new();
        let mut described = |Operand { name, dtype, shape }: Operand| {
            let mut dimension = |length: Length| {
                let dim_value = fixed(&length).map(|len| len as i64);
                if dim_value.is_none() && !symbols.contains(&length) {
                    symbols.push(length.clone());
                }
                let number = symbols.iter().position(|known| *known == length);
                let dim_param = number.map(|number| {
                    if number == 0 { "batch".into() } else { format!("length{number}") }
                });
                proto::Dimension { dim_value, dim_param }
            };
            let shape = proto::Shape { dim: shape.into_iter().map(&mut dimension).collect() };
            let tensor_type =
                Some(proto::TensorType { elem_type: element_type(dtype), shape: Some(shape) });
            proto::ValueInfo { name, kind: Some(proto::Type { tensor_type }) }
        };
        for index in 0..inputs {
            let input = self.operand(&self.each(|program| &program.arguments[index]))?;
            self.graph.input.push(described(input));
        }
        for (result, name) in outputs {
            self.push("Identity", &[&result.name], std::slice::from_ref(&name), Vec::new());
            self.graph.output.push(described(Operand { name, ..result }));
        }
        Ok(self.graph)
    }
}
