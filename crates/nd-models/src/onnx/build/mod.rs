//! From a model's messages to a graph. A function is expanded where it is called, and the body of a branch or a loop
//! becomes a graph of its own.

mod draft;
mod node;

use std::collections::BTreeMap;

use nd_index::{DType, INFER, Result};
use nd_tensor::Tensor;
use prost::Message;

use self::draft::{Draft, Names};
use super::external::Files;
use super::ops::{Body, Declared};
use super::support::{self, Functions};
use super::{proto, tensor};
use crate::graph::{Source, refusal};
use crate::options::Limits;
use crate::{Model, Named};

/// What the nodes of a graph or of a function's call have in common.
#[derive(Clone, Copy)]
struct Context<'c, 'm> {
    opset: Option<i64>,
    depth: usize,
    /// The attributes of the call, within a function.
    arguments: Option<&'c BTreeMap<&'m str, &'m proto::Attribute>>,
}

pub(super) struct Builder<'m> {
    functions: Functions<'m>,
    files: Files,
    limits: Limits,
    /// How many more bytes the expansion of functions may take, roughly.
    room: usize,
    /// The functions that are being expanded.
    calls: Vec<[&'m str; 3]>,
    nodes_built: u32,
}

/// The bytes of memory that a byte of a node may become.
const SWELLING: usize = 8;

impl<'m> Builder<'m> {
    /// The `weights` are the initializers of the model's graph.
    pub(super) fn model(
        model: &'m proto::Model,
        weights: Vec<(String, Tensor)>,
        files: Files,
        limits: Limits,
    ) -> Result<Model> {
        const FREE_ROOM: usize = 256 << 20;
        let mut builder = Self {
            functions: support::functions(model)?,
            files,
            limits,
            room: model.encoded_len().saturating_mul(SWELLING).saturating_add(FREE_ROOM),
            calls: Vec::new(),
            nodes_built: 0,
        };
        let graph = model.graph.as_ref().filter(|graph| !graph.output.is_empty());
        let graph = graph.ok_or_else(|| refusal("the model has no outputs"))?;
        let mut draft = Draft::new();
        let mut names = Names::closed();
        for (name, value) in weights {
            draft.define(&mut names, &name, None, Source::Constant(value.into()))?;
        }
        // An old file lists its initializers among its inputs.
        let unset = Vec::from_iter(graph.input.iter().filter(|input| !names.has(&input.name)));
        let mut inputs = Vec::new();
        for input in unset {
            let (dtype, shape) = tensor_type("input", input)?;
            inputs.push(draft.define(&mut names, &input.name, dtype, Source::Input(shape))?);
        }
        for output in &graph.output {
            tensor_type("output", output)?;
        }
        let opset = support::opset(&model.opset_import)?;
        let context = Context { opset, depth: 0, arguments: None };
        builder.nodes(&graph.node, &mut draft, &mut names, context)?;
        let outputs = draft.find_all(&mut names, graph.output.iter().map(|output| &output.name))?;

        let is_setting = draft.settings(&inputs);
        let mut parameters = Named::new();
        for (variable, is_setting) in draft.variables.iter_mut().zip(is_setting) {
            if let Source::Constant(value) = &variable.source
                && let Ok(value) = value.clone().into_tensor()
                && value.dtype().is_float()
                && value.rank() > 0
                && !is_setting
            {
                variable.dtype = Some(value.dtype());
                variable.source = Source::Parameter(value.shape().to_vec());
                parameters.insert(variable.name.clone(), value);
            }
        }
        Ok(draft.finish(names, outputs)?.into_model(parameters))
    }

    /// Returns the body of a branch or a loop. What it uses of the graph around it is added to `captured`.
    fn body(
        &mut self,
        graph: &'m proto::Graph,
        outer: &mut Draft,
        outer_names: &mut Names,
        captured: &mut Vec<usize>,
        context: Context<'_, 'm>,
    ) -> Result<Body> {
        let context = Context { depth: self.deeper(context.depth)?, ..context };
        self.spend(context, 0, graph.initializer.len() + graph.input.len())?;
        let mut draft = Draft::new();
        draft.iterations = draft.add("", None, Source::Input(None));
        let mut names = Names::open();
        for initializer in &graph.initializer {
            let value = tensor::read(initializer, &initializer.raw_data, &mut self.files)?;
            draft.define(&mut names, &initializer.name, None, Source::Constant(value.into()))?;
        }
        let unset = Vec::from_iter(graph.input.iter().filter(|input| !names.has(&input.name)));
        let mut inputs = Vec::new();
        for input in unset {
            inputs.push(draft.define(&mut names, &input.name, None, Source::Input(None))?);
        }
        self.nodes(&graph.node, &mut draft, &mut names, context)?;
        let outputs = draft.find_all(&mut names, graph.output.iter().map(|output| &output.name))?;

        let is_setting = draft.settings(&inputs);
        let mut captures = Vec::new();
        for index in names.take_captures() {
            let source = outer.find(outer_names, &draft.variables[index].name)?;
            if is_setting[index] {
                outer.read.push(source);
            }
            captures.push((captured.len(), index));
            captured.push(source);
        }
        let declared =
            graph.output.iter().map(|output| tensor_type("", output).unwrap_or_default());
        Ok(Body {
            iterations: draft.iterations,
            graph: draft.finish(names, Vec::new())?,
            inputs,
            captures,
            outputs,
            declared: declared.collect(),
        })
    }

    fn deeper(&self, depth: usize) -> Result<usize> {
        if depth >= self.limits.nesting {
            return Err(refusal(format_args!(
                "branches, loops and functions are nested deeper than the limit of {}",
                self.limits.nesting
            )));
        }
        Ok(depth + 1)
    }

    /// Within a function, accounts for `encoded` bytes of the file and for some variables or operations.
    fn spend(&mut self, context: Context<'_, '_>, encoded: usize, items: usize) -> Result<()> {
        const ITEM: usize = 256;
        if context.arguments.is_some() {
            let cost = encoded.saturating_mul(SWELLING).saturating_add(items.saturating_mul(ITEM));
            let room = self.room.checked_sub(cost);
            self.room = room.ok_or_else(|| refusal("the functions expand to too many nodes"))?;
        }
        Ok(())
    }
}

/// Returns what is declared of a value that must be a tensor.
fn tensor_type(role: &str, value: &proto::ValueInfo) -> Result<Declared> {
    let Some(kind) = &value.kind else { return Ok((None, None)) };
    let subject = format!("{role} {:?}", value.name);
    let Some(proto::TensorType { elem_type, shape }) = &kind.tensor_type else {
        return Err(
            refusal("sequences, maps and optionals are not supported here").context(subject)
        );
    };
    let dtype: Option<DType> = match elem_type {
        0 => None,
        &code => Some(tensor::dtype(code.into()).map_err(|error| error.context(subject))?),
    };
    let length = |dimension: &proto::Dimension| {
        dimension.dim_value.and_then(|len| len.try_into().ok()).unwrap_or(INFER)
    };
    Ok((dtype, shape.as_ref().map(|shape| shape.dim.iter().map(length).collect())))
}
