//! Joining chains with reductions and products, by running them all on one band of rows at a time.
//!
//! What passes between the steps then stays in the cache, a matrix that several of them read is fetched once,
//! and threads do not meet between them. A reduction over the rows gives a part for each band, and those are merged
//! at the end.

mod aim;
mod banded;
mod division;

use std::collections::HashMap;

use nd_tensor::op::{Op, Signature, View};

use self::aim::Aim;
pub(crate) use self::banded::Banded;
use self::banded::Heights;
use self::division::Division;
use super::graph::{Graph, Id, Step, Work};
use super::schedule::Schedule;

/// The most bytes in one value's band. A few such fit the second-level cache.
const BAND: usize = 128 << 10;

/// What a value is to a group.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It comes from before, and is cut on this axis.
    Input(Option<usize>),
    /// It is made a band at a time.
    Rows,
    /// It is there only after the group.
    Later,
}

/// Steps that will be run on the same bands. Any other step among them goes before them if it can, and
/// else after them.
#[derive(Default)]
struct Group {
    steps: Vec<(Step, Division)>,
    roles: HashMap<Id, Role>,
    deferred: Vec<Step>,
    /// The most bytes in a row of any step.
    row_bytes: usize,
    /// The bytes that live for longer, since steps have been moved or have parts.
    held: usize,
    /// The bytes that its steps write.
    made: usize,
}

pub(super) fn band(graph: &mut Graph) {
    gather(graph, Aim::Cache);
    gather(graph, Aim::Threads);
}

fn gather(graph: &mut Graph, aim: Aim) {
    let uses = graph.uses();
    let mut group = Group::default();
    for step in std::mem::take(&mut graph.steps) {
        match aim.divide(&step, &graph.signatures) {
            Some(division)
                if group.admits(&step, &division) && aim.extends(&group, &step, &division) =>
            {
                group.push(step, division, &graph.signatures)
            }
            Some(division) if aim.starts_with(&step, &division) => {
                std::mem::take(&mut group).finish(graph, aim, &uses);
                group.push(step, division, &graph.signatures);
            }
            _ => group.pass(step, graph),
        }
        if group.held > aim.most_held(&group) {
            std::mem::take(&mut group).finish(graph, aim, &uses);
        }
    }
    group.finish(graph, aim, &uses);
}

impl Group {
    fn rows(&self) -> usize {
        self.steps.first().map_or(0, |(_, division)| division.rows)
    }

    fn multiplications(&self) -> usize {
        self.steps
            .iter()
            .map(|(_, division)| division.multiplications)
            .fold(0, usize::saturating_add)
    }

    /// Tells whether the step cuts its operands as the group does, and shares one that is cut.
    fn admits(&self, step: &Step, division: &Division) -> bool {
        let mut known = step
            .operands
            .iter()
            .zip(&division.cuts)
            .filter_map(|(id, &cut)| Some((*self.roles.get(id)?, cut)));
        known
            .clone()
            .all(|(role, cut)| role == Role::Input(cut) || role == Role::Rows && cut == Some(0))
            && known.any(|(_, cut)| cut.is_some())
    }

    fn push(&mut self, step: Step, division: Division, signatures: &[Signature]) {
        for (&id, &cut) in step.operands.iter().zip(&division.cuts) {
            self.roles.entry(id).or_insert(Role::Input(cut));
        }
        self.row_bytes = self.row_bytes.max(division.row_bytes);
        let role = if division.merge.is_some() { Role::Later } else { Role::Rows };
        if role == Role::Later {
            let bands = division.rows.div_ceil(BAND / self.row_bytes);
            self.held =
                self.held.saturating_add(bands.saturating_mul(signatures[step.results[0]].bytes()));
        }
        for &id in step.results.iter().filter(|_| !step.is_view()) {
            self.made = self.made.saturating_add(signatures[id].bytes());
        }
        self.roles.extend(step.results.iter().map(|&id| (id, role)));
        self.steps.push((step, division));
    }

    /// Puts a step that is not part of it before it or after it.
    fn pass(&mut self, step: Step, graph: &mut Graph) {
        let role = |id: &Id| self.roles.get(id).copied();
        let waits =
            step.operands.iter().any(|id| matches!(role(id), Some(Role::Rows | Role::Later)));
        let longer_lived = match waits {
            true => Vec::from_iter(
                step.operands.iter().filter(|id| matches!(role(id), None | Some(Role::Rows))),
            ),
            false => Vec::from_iter(step.results.iter().filter(|_| !step.is_view())),
        };
        self.held = longer_lived
            .into_iter()
            .fold(self.held, |held, &id| held.saturating_add(graph.signatures[id].bytes()));
        if waits {
            self.roles.extend(step.results.iter().map(|&id| (id, Role::Later)));
            self.deferred.push(step);
        } else {
            graph.steps.push(step);
        }
    }

    /// Adds its steps to `graph`: as one, unless that would gain nothing.
    fn finish(self, graph: &mut Graph, aim: Aim, uses: &[usize]) {
        if aim.is_served_by(&self, &graph.signatures) {
            graph.steps.extend(self.joined(aim, &graph.signatures, uses));
        } else {
            graph.steps.extend(self.steps.into_iter().map(|(step, _)| step));
        }
        graph.steps.extend(self.deferred);
    }

    /// Returns the step that stands for it, and then each view that is needed outside. That is made again
    /// there, since a broadcast would be written out in full.
    fn joined(&self, aim: Aim, signatures: &[Signature], uses: &[usize]) -> Vec<Step> {
        let mut outer_uses =
            HashMap::<Id, usize>::from_iter(self.roles.keys().map(|&id| (id, uses[id])));
        let mut operands = Vec::new();
        let mut cuts = Vec::new();
        for &id in self.steps.iter().flat_map(|(step, _)| &step.operands) {
            if let (true, Role::Input(cut)) = (outer_uses[&id] == uses[id], self.roles[&id]) {
                operands.push(id);
                cuts.push(cut);
            }
            outer_uses.insert(id, outer_uses[&id] - 1);
        }
        let mut steps = Vec::new();
        for (view, _) in self.steps.iter().rev().filter(|(step, _)| step.is_view()) {
            if outer_uses.insert(view.results[0], 0) != Some(0) {
                outer_uses.insert(view.operands[0], 1);
                steps.push(view.clone());
            }
        }
        let made = self
            .steps
            .iter()
            .flat_map(|(step, division)| step.results.iter().map(|&id| (id, division.merge)));
        let (results, merges): (Vec<_>, Vec<_>) = made.filter(|(id, _)| outer_uses[id] > 0).unzip();

        let schedule = |height: usize| self.schedule(height, &operands, &results, signatures);
        let outcomes = results.iter().map(|&id| signatures[id].clone()).zip(merges).collect();
        let rows = self.rows();
        let heights = match aim {
            Aim::Cache => {
                let height = BAND / self.row_bytes;
                let of_last_band = schedule((rows - 1) % height + 1);
                Heights::Fixed { height, of_band: schedule(height), of_last_band }
            }
            // Two multiplications take about as long as an addition that loads and stores.
            Aim::Threads => Heights::Shared { work: self.multiplications() / 2 },
        };
        let banded = Banded { rows, heights, cuts, results: outcomes, of_all_rows: schedule(rows) };
        let site = self.steps[self.steps.len() - 1].0.site;
        steps.push(Step { work: Work::Banded(Box::new(banded)), operands, results, site });
        steps.reverse();
        steps
    }

    /// Returns its steps for a band of `height` rows.
    fn schedule(
        &self,
        height: usize,
        operands: &[Id],
        results: &[Id],
        signatures: &[Signature],
    ) -> Schedule {
        let signature = |id: Id| {
            let whole = &signatures[id];
            let shape = match self.roles[&id] {
                Role::Input(Some(axis)) => whole.resized(axis, height),
                Role::Rows => whole.resized(0, height),
                Role::Input(None) | Role::Later => whole.shape.clone(),
            };
            Signature { dtype: whole.dtype, shape }
        };
        let mut steps = Vec::from_iter(self.steps.iter().map(|(step, _)| step.clone()));
        for step in &mut steps {
            if let Work::Single(Op::View(View::Reshape(shape) | View::Broadcast(shape))) =
                &mut step.work
            {
                shape[0] = height;
            }
        }
        Schedule::new(operands, steps, results, &signature)
    }
}
