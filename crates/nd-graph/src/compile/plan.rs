//! A plan with its constants, and how it is shown.

use std::fmt::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nd_index::Result;
use nd_tensor::Tensor;
use nd_tensor::trace::{Entry, Tape};

use super::absorb::absorb;
use super::bands::band;
use super::constants::{Constant, Constants};
use super::fuse::fuse;
use super::graph::{Id, Step};
use super::schedule::Schedule;
use super::simplify::{Simplified, simplify};

/// The steps that a compiled function takes for one set of shapes.
///
/// It prints with a line for each. That text is for people, and may change.
///
/// ```
/// use nd_graph::compile;
/// use nd_index::DType;
/// use nd_tensor::Tensor;
///
/// let formula = compile(|[a, b]: &[Tensor; 2]| Ok(a * b + a.exp()?));
/// let plan = formula.plan(&[Tensor::ones([8], DType::F32)?, Tensor::ones([], DType::F32)?])?;
/// assert_eq!(plan.step_count(), 1);
/// assert!(plan.to_string().contains("Fused[Mul, Exp, Add]"));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan(Arc<Parts>);

struct Parts {
    schedule: Schedule,
    /// The schedule's inputs are so many arguments, and then `values`.
    arguments: usize,
    values: Vec<Tensor>,
    buffer_bytes: usize,
    /// The table keeps these for as long as a plan does.
    _constants: Vec<Arc<Constant>>,
}

impl Plan {
    /// Plans a trace, unless it has captured a recording tensor.
    pub(super) fn new(
        arguments: &[Tensor],
        tape: Tape,
        outputs: Vec<Entry>,
        table: &Constants,
    ) -> Result<Option<Self>> {
        let Some(Simplified { mut graph, values, constants }) =
            simplify(arguments, tape, outputs, table)?
        else {
            return Ok(None);
        };
        absorb(&mut graph);
        fuse(&mut graph)?;
        band(&mut graph);
        let schedule = Schedule::new(&graph.inputs, graph.steps, &graph.outputs, &|id| {
            graph.signatures[id].clone()
        });
        let buffer_bytes = schedule.buffer_bytes();
        Ok(Some(Self(Arc::new(Parts {
            schedule,
            arguments: arguments.len(),
            values,
            buffer_bytes,
            _constants: constants,
        }))))
    }

    pub(super) fn run(
        &self,
        mut arguments: Vec<Tensor>,
        after_step: &mut dyn FnMut(),
    ) -> Result<Vec<Tensor>> {
        arguments.extend_from_slice(&self.0.values);
        self.0.schedule.run(arguments, after_step)
    }

    pub(super) fn buffer_bytes(&self) -> usize {
        self.0.buffer_bytes
    }

    /// Returns the number of steps. Operations that are fused count as one.
    pub fn step_count(&self) -> usize {
        self.0.schedule.steps().len()
    }

    /// Returns a drawing of it, in Graphviz's DOT language.
    #[doc(alias = "graphviz")]
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph plan {\n");
        let mut line =
            |text: fmt::Arguments<'_>| writeln!(dot, "  {text};").expect("a string takes any text");
        let mut makers = Vec::new();
        for (id, role) in self.inputs() {
            line(format_args!("input{id} [label={}]", quoted(&format!("{role} {id}"))));
            makers.push(format!("input{id}"));
        }
        let label = |id: Id| quoted(&self.0.schedule.signature(id).to_string());
        for (number, Step { work, operands, results, site }) in self.0.schedule.steps().enumerate()
        {
            line(format_args!(
                "step{number} [shape=box, label={}]",
                quoted(&format!("{work}\n{}", site.location))
            ));
            operands.iter().for_each(|&id| {
                line(format_args!("{} -> step{number} [label={}]", makers[id], label(id)))
            });
            makers.extend(results.iter().map(|_| format!("step{number}")));
        }
        for (number, &id) in self.0.schedule.outputs().iter().enumerate() {
            line(format_args!("result{number} [label=\"result {number}\"]"));
            line(format_args!("{} -> result{number} [label={}]", makers[id], label(id)));
        }
        dot + "}\n"
    }

    fn inputs(&self) -> impl Iterator<Item = (Id, &'static str)> {
        let arguments = std::iter::repeat_n("argument", self.0.arguments);
        arguments.chain(self.0.values.iter().map(|_| "constant")).enumerate()
    }

    fn line(&self, Step { work, operands, results, site }: &Step) -> String {
        let typed = Vec::from_iter(
            results.iter().map(|&id| format!("%{id}: {}", self.0.schedule.signature(id))),
        );
        format!("{} = {work}({})  at {}", typed.join(", "), listed(operands), site.location)
    }
}

fn listed(ids: &[Id]) -> String {
    Vec::from_iter(ids.iter().map(|id| format!("%{id}"))).join(", ")
}

/// Returns `text` as a string of DOT's.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    )
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schedule = &self.0.schedule;
        self.inputs()
            .try_for_each(|(id, role)| writeln!(f, "%{id}: {} = {role}", schedule.signature(id)))?;
        schedule.steps().try_for_each(|step| writeln!(f, "{}", self.line(step)))?;
        write!(f, "return {}", listed(schedule.outputs()))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How long each step of one run of a plan took. It prints as the plan does, with the times.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The plan.
    pub plan: Plan,
    /// The time of each of its steps.
    pub times: Vec<Duration>,
}

impl Profile {
    /// Times `run`, which is given what to call after each step.
    pub(super) fn of(
        plan: &Plan,
        run: impl FnOnce(&mut dyn FnMut()) -> Result<Vec<Tensor>>,
    ) -> Result<Self> {
        let mut times = Vec::with_capacity(plan.step_count());
        let mut start = Instant::now();
        run(&mut || times.push(std::mem::replace(&mut start, Instant::now()).elapsed()))?;
        Ok(Self { plan: plan.clone(), times })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (step, time) in self.plan.0.schedule.steps().zip(&self.times) {
            writeln!(f, "{time:>10.1?}  {}", self.plan.line(step))?;
        }
        write!(f, "{:>10.1?}  in all", self.times.iter().sum::<Duration>())
    }
}
