//! Recording the operations that are applied to tensors.
//!
//! This module serves `nd-graph`, and may change in any release.
//!
//! Each trace has a fresh id, and an operation records in the newest trace among its operands. A
//! gradient's trace then applies it to the values that those operands stand for, which may in turn be
//! recording in an older trace. A plan's trace has no values, and asks only the shape rule.

mod site;
mod tape;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nd_index::{Error, Order, Result};

use self::site::Pointing;
pub use self::site::Site;
pub(crate) use self::site::named;
pub use self::tape::{Action, Entry, Rule, Step, Tape};
use crate::Tensor;
use crate::dtypes::is_inexact;
use crate::op::{Op, Outcome, Signature, View};

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// What a trace is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// A gradient. The function tells whether an operation's rule reads floats, which are then kept.
    Gradient(fn(&Op) -> bool),
    /// A plan.
    Plan,
}

#[derive(Debug)]
struct Trace {
    id: u64,
    purpose: Purpose,
    state: Mutex<State>,
}

#[derive(Debug)]
enum State {
    Open(Tape),
    /// A method that returns no `Result` has failed with this.
    Spoilt(Error),
    Ended,
}

/// What a recording tensor holds in place of elements.
#[derive(Clone, Debug)]
pub(crate) struct Recording {
    trace: Arc<Trace>,
    id: usize,
    /// What it stands for, in a gradient's trace.
    value: Option<Tensor>,
    /// Whether a writer made it, so that the next is likely to want its memory.
    is_written: bool,
}

/// A trace that is under way. It ends when this is dropped.
#[derive(Debug)]
pub struct Recorder {
    trace: Arc<Trace>,
    _pointing: Pointing,
}

impl Recorder {
    /// Starts a trace, inside all those that are under way.
    pub fn start(purpose: Purpose) -> Self {
        let state = Mutex::new(State::Open(Tape::default()));
        let trace = Arc::new(Trace { id: NEXT_ID.fetch_add(1, Relaxed), purpose, state });
        Self { trace, _pointing: Pointing::start() }
    }

    /// Returns a recording tensor that stands for `argument`. Arguments are numbered first, in order.
    pub fn argument(&self, argument: &Tensor) -> Result<Tensor> {
        let mut entry = Entry::constant(argument.clone());
        entry.id = Some(self.trace.write(next_id)?);
        if matches!(self.trace.purpose, Purpose::Plan) {
            entry.value = None;
        }
        self.trace.raise(entry, false)
    }

    /// Ends the trace, and returns its tape and how it sees `results`.
    pub fn finish(self, results: Vec<Tensor>) -> Result<(Tape, Vec<Entry>)> {
        results.iter().try_for_each(Tensor::check_not_escaped)?;
        let tape = self.trace.write(std::mem::take)?;
        Ok((tape, results.into_iter().map(|result| self.trace.lower(result)).collect()))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        *self.trace.state() = State::Ended;
    }
}

fn next_id(tape: &mut Tape) -> usize {
    tape.count += 1;
    tape.count - 1
}

fn innermost(tensors: &[Tensor]) -> Option<Arc<Trace>> {
    let traces = tensors.iter().filter_map(Tensor::recording).map(|recording| &recording.trace);
    traces.max_by_key(|trace| trace.id).cloned()
}

/// Returns the results of `op` on `operands`, of which one is recording.
pub(crate) fn record(
    op: &Op,
    operation: &'static str,
    operands: Vec<Tensor>,
) -> Result<Vec<Tensor>> {
    let trace = innermost(&operands).expect("an operand is recording");
    let is_written = |recording: &Recording| recording.is_written;
    let slices_a_buffer =
        matches!(op, Op::View(View::Slice(_))) && operands[0].recording().is_some_and(is_written);
    let mut operands = Vec::from_iter(operands.into_iter().map(|operand| trace.lower(operand)));
    if let Err(escaped) = trace.write(|_| ()) {
        // `t` and `squeeze` cannot fail, so the error waits for the next method.
        let Op::View(_) = op else { return Err(escaped) };
        let view = foresee(op, &operands)?.remove(0);
        return Ok(vec![trace.raise(Entry { id: Some(0), ..view }, false)?]);
    }
    let Purpose::Gradient(reads_floats) = trace.purpose else {
        let results = foresee(op, &operands)?;
        return trace.push(Action::Op(op.clone()), operation, operands, results);
    };
    // What the tape does not keep can lend its memory to the result.
    let keeps_floats = reads_floats(op);
    let values = operands.iter_mut().map(|Entry { signature, value, .. }| {
        let is_kept = keeps_floats || !is_inexact(signature.dtype);
        if is_kept { value.clone() } else { value.take() }.expect("a gradient's trace has values")
    });
    let mut results = op.apply(operation, values.collect())?;
    // Were the tape to keep the view, each write in a loop would copy the whole buffer.
    if slices_a_buffer {
        results[0] = results[0].to_order(Order::C)?;
    }
    if !results.iter().any(|result| is_inexact(result.dtype())) {
        return Ok(results);
    }
    let results = results.into_iter().map(Entry::constant).collect();
    trace.push(Action::Op(op.clone()), operation, operands, results)
}

/// Returns the results of `op` as far as its shape rule knows them.
fn foresee(op: &Op, operands: &[Entry]) -> Result<Vec<Entry>> {
    let signatures = Vec::from_iter(operands.iter().map(|operand| operand.signature.clone()));
    let entry = |Outcome { dtype, shape }| match shape {
        Some(shape) => Ok(Entry { id: None, signature: Signature { dtype, shape }, value: None }),
        None => Err(Error::invalid(
            "compile",
            "the result's shape depends on values, which are not known while compiling; \
             use `where_`, or call this outside the compiled function",
        )),
    };
    op.outcomes(&signatures)?.into_iter().map(entry).collect()
}

/// Returns what `forward` makes of `operands`. Each gradient that they record for is taken by `rule`.
pub fn with_rule(
    site: Site,
    operands: Vec<Tensor>,
    forward: &mut dyn FnMut(Vec<Tensor>) -> Result<Vec<Tensor>>,
    rule: &Rule,
) -> Result<Vec<Tensor>> {
    let is_for_gradient = |trace: &Arc<Trace>| matches!(trace.purpose, Purpose::Gradient(_));
    let Some(trace) = innermost(&operands).filter(is_for_gradient) else {
        return forward(operands);
    };
    site.revisit(|| trace.write(|_| ()))?;
    let operands = Vec::from_iter(operands.into_iter().map(|operand| trace.lower(operand)));
    let values = operands.iter().filter_map(|operand| operand.value.clone());
    let results = with_rule(site, values.collect(), forward, rule)?;
    site.revisit(|| {
        if innermost(&results).is_some_and(|other| other.id >= trace.id) {
            let message = "the function uses a recording tensor that is not among its arguments, \
                           so the rule would lose that one's gradient";
            return Err(Error::invalid(site.operation, message));
        }
        let results = results.into_iter().map(Entry::constant).collect();
        trace.push(Action::Custom(rule.clone()), site.operation, operands, results)
    })
}

impl Trace {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has `change` work on the tape, if the trace is still open.
    fn write<R>(&self, change: impl FnOnce(&mut Tape) -> R) -> Result<R> {
        match &mut *self.state() {
            State::Open(tape) => Ok(change(tape)),
            State::Spoilt(error) => Err(error.repeat()),
            State::Ended => Err(Error::invalid(
                "trace",
                "the tensor has escaped from a `grad` or a `compile` that has returned; \
                 have the function return it, as `value_and_grad_aux` allows",
            )),
        }
    }

    /// Returns `tensor` as this trace sees it.
    fn lower(&self, tensor: Tensor) -> Entry {
        if tensor.recording().is_none_or(|recording| recording.trace.id != self.id) {
            return Entry::constant(tensor);
        }
        let signature = Signature::of(&tensor);
        let Recording { id, value, .. } = tensor.into_recording();
        Entry { id: Some(id), signature, value }
    }

    /// Undoes [`lower`](Self::lower).
    fn raise(
        self: &Arc<Self>,
        Entry { id, signature, value }: Entry,
        is_written: bool,
    ) -> Result<Tensor> {
        match id {
            Some(id) => Tensor::recorded(
                &signature,
                Recording { trace: self.clone(), id, value, is_written },
            ),
            None => Ok(value.expect("a constant has a value")),
        }
    }

    /// Adds a step, and returns its results.
    fn push(
        self: &Arc<Self>,
        action: Action,
        operation: &'static str,
        operands: Vec<Entry>,
        mut results: Vec<Entry>,
    ) -> Result<Vec<Tensor>> {
        let is_written = matches!(action, Action::Op(Op::Scatter(..)));
        let keeps_values = match (self.purpose, &action) {
            (Purpose::Gradient(reads_floats), Action::Op(op)) => reads_floats(op),
            _ => true,
        };
        self.write(|tape| {
            for result in &mut results {
                // Integers and masks have no gradient.
                if matches!(self.purpose, Purpose::Plan) || is_inexact(result.signature.dtype) {
                    result.id = Some(next_id(tape));
                }
            }
            let mut kept = results.clone();
            if !keeps_values {
                kept.iter_mut().for_each(|result| result.value = None);
            }
            tape.steps.push(Step {
                action,
                operands,
                results: kept,
                site: Site::current(operation),
            });
        })?;
        results.into_iter().map(|result| self.raise(result, is_written)).collect()
    }
}

impl Tensor {
    /// Returns the same values, through which no gradient flows.
    #[doc(alias("stop_gradient", "stopGradient"))]
    #[must_use]
    pub fn detach(&self) -> Self {
        match self.recording() {
            Some(Recording { value: Some(value), .. }) if self.check_not_escaped().is_ok() => {
                value.detach()
            }
            _ => self.clone(),
        }
    }

    fn check_not_escaped(&self) -> Result<()> {
        self.recording().map_or(Ok(()), |recording| recording.trace.write(|_| ()))
    }

    /// Returns the tensor that holds its elements. They are not known while compiling.
    pub(crate) fn known(&self) -> Result<&Self> {
        self.check_not_escaped()?;
        match self.recording() {
            None => Ok(self),
            Some(Recording { value: Some(value), .. }) => value.known(),
            Some(_) => Err(Error::invalid(
                "compile",
                "a value cannot be read while compiling; return it from the function, or choose by `where_`",
            )),
        }
    }

    /// Checks that the elements can be handed out, with no gradient cut.
    #[inline]
    pub(crate) fn check_readable(&self) -> Result<()> {
        if !self.is_recording() {
            return Ok(());
        }
        self.known()?;
        Err(Error::invalid(
            "grad",
            "reading the elements would cut their gradient; `detach` them first",
        ))
    }

    /// Has `error` come out of the plan that this is recording for, if there is one.
    pub(crate) fn spoil(&self, error: Error) {
        match self.recording() {
            Some(Recording { value: Some(value), .. }) => value.spoil(error),
            Some(Recording { trace, .. }) => {
                let mut state = trace.state();
                if matches!(*state, State::Open(_)) {
                    *state = State::Spoilt(error);
                }
            }
            None => {}
        }
    }
}
