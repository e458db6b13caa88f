//! Joining chains with reductions and products, by running them all on one band of rows at a time.
//!
//! What passes between the steps then stays in the cache, and a matrix that several of them read is
//! fetched once. A reduction over the rows gives a part for each band, and a later step merges those. The
//! bands depend only on the shapes, so the number of threads changes no sum.

use std::collections::HashMap;
use std::fmt;

use nd_index::resolve::AxisSet;
use nd_index::threads::thread_count;
use nd_index::{DType, Result};
use nd_tensor::Tensor;
use nd_tensor::op::{Op, Product, Program, Reduction, Signature, View, by_bands};

use super::graph::{Graph, Id, Step, Work};
use super::schedule::Schedule;

/// The most bytes in one value's band. A few such fit the second-level cache.
const BAND: usize = 128 << 10;
/// A smaller value than this is in the cache anyway.
const LARGE: usize = 8 * BAND;
/// The most bytes in a band's part of a reduction over the rows.
const PART: usize = BAND / 8;

/// How a step can be run a band at a time.
struct Division {
    rows: usize,
    /// The axis that each operand has its rows on. One with none is needed whole.
    cuts: Vec<Option<usize>>,
    /// How the bands' results are merged, unless they are stacked.
    merge: Option<Reduction>,
    /// The most bytes in a row of an operand or a result.
    row_bytes: usize,
}

impl Division {
    fn of(step: &Step, signatures: &[Signature]) -> Option<Self> {
        let operand = |number: usize| &signatures[step.operands[number]];
        let result = &signatures[step.results[0]];
        let broadcast = || {
            let cut = |&id: &Id| {
                signatures[id].shape.len() == result.shape.len()
                    && signatures[id].shape.first() == result.shape.first()
            };
            Vec::from_iter(step.operands.iter().map(|id| cut(id).then_some(0)))
        };
        let is_wide_float = matches!(result.dtype, DType::F32 | DType::F64);
        let (cuts, merge) = match &step.work {
            Work::Fused(_) => (broadcast(), None),
            Work::Banded(_) => return None,
            Work::Single(op) => match op {
                // An error of theirs would name a position within its band.
                Op::Elementwise(_)
                    if !Program::takes(op, operand(step.operands.len() - 1).dtype) =>
                {
                    return None;
                }
                Op::Reduce(Reduction::NanArgMin | Reduction::NanArgMax, _) => return None,
                Op::Elementwise(_) | Op::Cast(_) | Op::View(View::Broadcast(_)) => {
                    (broadcast(), None)
                }
                Op::View(View::Reshape(shape)) if shape.first() == operand(0).shape.first() => {
                    (vec![Some(0)], None)
                }
                Op::Along(_, 1..) => (vec![Some(0)], None),
                Op::Reduce(_, axes) if !axes.contains(0) => (vec![Some(0)], None),
                Op::Reduce(
                    merge @ (Reduction::Sum | Reduction::Mean | Reduction::Min | Reduction::Max),
                    _,
                ) if is_wide_float => (vec![Some(0)], Some(*merge)),
                Op::Product(Product::Packed { .. })
                    if operand(0).shape.len() > 1 && operand(1).bytes() <= BAND =>
                {
                    (vec![Some(0), None], None)
                }
                Op::Product(Product::Matmul) if operand(1).shape.len() <= 2 => match operand(0)
                    .shape[..]
                {
                    [_] if is_wide_float => (vec![Some(0), Some(0)], Some(Reduction::Sum)),
                    [rows, depth] if is_wide_float && depth > rows && result.bytes() <= PART => {
                        (vec![Some(1), Some(0)], Some(Reduction::Sum))
                    }
                    [_, _, ..] if operand(1).bytes() <= BAND / 2 => (vec![Some(0), None], None),
                    _ => return None,
                },
                _ => return None,
            },
        };
        let cut_operands =
            step.operands.iter().zip(&cuts).filter_map(|(&id, &cut)| Some((id, cut?)));
        let (first, axis) = cut_operands.clone().next()?;
        let rows = *signatures[first].shape.get(axis)?;
        let cut_results = step.results.iter().copied().filter(|_| merge.is_none());
        let bytes = cut_operands
            .map(|(id, _)| id)
            .chain(cut_results)
            .map(|id| signatures[id].bytes())
            .max()?;
        let row_bytes = bytes.checked_div(rows)?;
        let fits = (1..=BAND).contains(&row_bytes) && (merge.is_none() || result.bytes() <= PART);
        fits.then_some(Self { rows, cuts, merge, row_bytes })
    }
}

/// What a value is to a run.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It comes from before, and is cut on this axis.
    Input(Option<usize>),
    /// It is made a band at a time.
    Rows,
    /// It is there only after the run.
    Later,
}

/// Steps that will be run on the same bands.
#[derive(Default)]
struct Run {
    steps: Vec<(Step, Division)>,
    roles: HashMap<Id, Role>,
    /// The steps that need its results, and cannot be part of it.
    deferred: Vec<Step>,
}

pub(super) fn band(graph: &mut Graph) {
    let uses = graph.uses();
    let mut run = Run::default();
    for step in std::mem::take(&mut graph.steps) {
        match Division::of(&step, &graph.signatures) {
            Some(division) if run.admits(&step, &division) => run.push(step, division),
            Some(division)
                if division.rows * division.row_bytes >= LARGE
                    && !step.is_view()
                    && Run::can_start(&step, &division) =>
            {
                std::mem::take(&mut run).finish(graph, &uses);
                run.push(step, division);
            }
            _ if step
                .operands
                .iter()
                .any(|id| matches!(run.roles.get(id), Some(Role::Rows | Role::Later))) =>
            {
                run.roles.extend(step.results.iter().map(|&id| (id, Role::Later)));
                run.deferred.push(step);
            }
            _ => graph.steps.push(step),
        }
    }
    run.finish(graph, &uses);
}

impl Run {
    /// Tells whether each value that the step takes twice is cut alike both times.
    fn can_start(step: &Step, division: &Division) -> bool {
        let operands = || step.operands.iter().zip(&division.cuts);
        operands()
            .all(|(id, cut)| operands().all(|(other, other_cut)| id != other || cut == other_cut))
    }

    /// Tells whether the step cuts its operands as the run does, and shares one that is cut.
    fn admits(&self, step: &Step, division: &Division) -> bool {
        let mut known = step
            .operands
            .iter()
            .zip(&division.cuts)
            .filter_map(|(id, &cut)| Some((*self.roles.get(id)?, cut)));
        Self::can_start(step, division)
            && known
                .clone()
                .all(|(role, cut)| role == Role::Input(cut) || role == Role::Rows && cut == Some(0))
            && known.any(|(_, cut)| cut.is_some())
    }

    fn push(&mut self, step: Step, division: Division) {
        for (&id, &cut) in step.operands.iter().zip(&division.cuts) {
            self.roles.entry(id).or_insert(Role::Input(cut));
        }
        let role = if division.merge.is_some() { Role::Later } else { Role::Rows };
        self.roles.extend(step.results.iter().map(|&id| (id, role)));
        self.steps.push((step, division));
    }

    /// Adds its steps to `graph`: as one, unless that would gain nothing.
    fn finish(self, graph: &mut Graph, uses: &[usize]) {
        let computing = || self.steps.iter().map(|(step, _)| step).filter(|step| !step.is_view());
        let is_chain = |step: &Step| {
            matches!(step.work, Work::Fused(_) | Work::Single(Op::Elementwise(_) | Op::Cast(_)))
        };
        if computing().count() < 2 || computing().all(is_chain) {
            graph.steps.extend(self.steps.into_iter().map(|(step, _)| step));
        } else {
            graph.steps.push(self.joined(&graph.signatures, uses));
        }
        graph.steps.extend(self.deferred);
    }

    fn joined(&self, signatures: &[Signature], uses: &[usize]) -> Step {
        let mut inner_uses = HashMap::<Id, usize>::new();
        let mut operands = Vec::new();
        let mut cuts = Vec::new();
        for &id in self.steps.iter().flat_map(|(step, _)| &step.operands) {
            let count = inner_uses.entry(id).or_default();
            *count += 1;
            if let (1, Role::Input(cut)) = (*count, self.roles[&id]) {
                operands.push(id);
                cuts.push(cut);
            }
        }
        let made = self
            .steps
            .iter()
            .flat_map(|(step, division)| step.results.iter().map(|&id| (id, division.merge)));
        let leaves = |(id, _): &(Id, _)| uses[*id] > inner_uses.get(id).copied().unwrap_or(0);
        let (results, merges): (Vec<_>, Vec<_>) = made.filter(leaves).unzip();

        let rows = self.steps[0].1.rows;
        let row_bytes =
            self.steps.iter().fold(1, |bytes, (_, division)| bytes.max(division.row_bytes));
        let height = BAND / row_bytes;
        let schedule = |height: usize| {
            let signature = |id: Id| match self.roles[&id] {
                Role::Input(Some(axis)) => with_length(&signatures[id], axis, height),
                Role::Rows => with_length(&signatures[id], 0, height),
                Role::Input(None) | Role::Later => signatures[id].clone(),
            };
            let steps = self.steps.iter().map(|(step, _)| {
                let mut step = step.clone();
                if let Work::Single(Op::View(View::Reshape(shape) | View::Broadcast(shape))) =
                    &mut step.work
                {
                    shape[0] = height;
                }
                step
            });
            Schedule::new(&operands, steps.collect(), &results, &signature)
        };
        let banded = Banded {
            rows,
            height,
            schedules: [schedule(height), schedule((rows - 1) % height + 1)],
            cuts,
            results: results.iter().map(|&id| signatures[id].clone()).zip(merges).collect(),
        };
        let site = self.steps[self.steps.len() - 1].0.site;
        Step { work: Work::Banded(Box::new(banded)), operands, results, site }
    }
}

fn with_length(signature: &Signature, axis: usize, len: usize) -> Signature {
    Signature { dtype: signature.dtype, shape: signature.resized(axis, len) }
}

/// Steps that are run a band at a time, with the bands shared among threads.
#[derive(Clone, Debug)]
pub(super) struct Banded {
    rows: usize,
    /// The rows in each band but the last.
    height: usize,
    /// That of a whole band, and that of the last.
    schedules: [Schedule; 2],
    cuts: Vec<Option<usize>>,
    results: Vec<(Signature, Option<Reduction>)>,
}

impl Banded {
    /// Returns the bytes that its threads hold at once.
    pub(super) fn buffer_bytes(&self) -> usize {
        (self.schedules[0].buffer_bytes() + self.results.len() * BAND) * thread_count()
    }

    pub(super) fn run(&self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let count = self.rows.div_ceil(self.height);
        let band = |number: usize| number * self.height..self.rows.min((number + 1) * self.height);
        let stacked =
            |(Signature { dtype, shape }, merge): &(Signature, Option<Reduction>)| match merge {
                Some(_) => (
                    Signature {
                        dtype: *dtype,
                        shape: [count].iter().chain(shape.iter()).copied().collect(),
                    },
                    1,
                ),
                None => (Signature { dtype: *dtype, shape: shape.clone() }, self.height),
            };
        let stacks = by_bands(
            count,
            &Vec::from_iter(self.results.iter().map(stacked)),
            count * BAND,
            &|number| {
                let cut = |(operand, cut): (&Tensor, &Option<usize>)| {
                    cut.map_or(Ok(operand.clone()), |axis| operand.slice_axis(band(number), axis))
                };
                let inputs = operands.iter().zip(&self.cuts).map(cut).collect::<Result<_>>()?;
                self.schedules[usize::from(number + 1 == count)].run(inputs, &mut || {})
            },
        )?;
        let merged = |(stack, (_, merge)): (Tensor, &(Signature, Option<Reduction>))| match *merge {
            None => Ok(stack),
            Some(Reduction::Mean) => {
                let weights = Vec::from_iter(
                    (0..count).map(|number| band(number).len() as f64 / self.rows as f64),
                );
                stack.move_axis(0, -1)?.try_mul(weights)?.sum_axis(-1)
            }
            Some(merge) => Op::Reduce(merge, AxisSet::of(&[0])).one("compile", [stack]),
        };
        stacks.into_iter().zip(&self.results).map(merged).collect()
    }
}

impl fmt::Display for Banded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = Vec::from_iter(self.schedules[0].steps().map(|step| step.work.to_string()));
        write!(f, "Bands of {} rows[{}]", self.height, steps.join("; "))
    }
}
