//! Planning a reduction over some axes.

use super::{Loop, Nest, Plan, SLOTS, Style};
use crate::Layout;
use crate::axes::AxisSet;

/// A run shorter than this does not repay folding on its own.
const SHORT_RUN: usize = 32;
/// The same, where one call folds many such runs.
const SHORT_ROW: usize = 8;
/// The most rows in a reduced block that is [used where it lies](Direction::InPlace).
const BAND: usize = 32;
/// Such a block repays its own results with this many rows of the least length.
const LEAST_BAND: usize = 8;
/// Rows that lie end to end are better stacked, unless they are this many times the least length.
const STACKED_ROWS: usize = 4;

/// Which way the runs of a [`Reduction`] lie. Each kept block is combined with each reduced block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// A kept block is one result, and a reduced block is folded into it.
    Along,
    /// A kept block is a few results, and a reduced block is one run for each, folded into it.
    Rows,
    /// A kept block is many results, and a reduced block adds one element to each.
    Across,
    /// A kept block is a contiguous row of results, and a reduced block adds to it one row for each of its
    /// columns. Nothing is copied.
    InPlace,
    /// A kept block is a short row of results, and a reduced block is a stack of such rows. Each
    /// row of the stack has partial results of its own until the end.
    Stacked,
}

/// How to reduce: a plan over the kept axes, and one over the reduced axes.
///
/// It depends on shapes and strides alone, so it fixes the order of every operation.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The blocks of results.
    pub kept: Plan,
    /// The blocks that go into each result.
    pub reduced: Plan,
    /// How the two combine.
    pub direction: Direction,
}

impl Reduction {
    /// Plans to reduce `axes` of `shape`, which has elements. The result is one of `operands`,
    /// with length 1 on those axes. A combined block has at most `capacity` elements, or a row has where it
    /// is used in place. That is only done to the first operand's rows of `least_row` or more, if it is given.
    pub fn new(
        shape: &[usize],
        operands: &[&Layout],
        axes: AxisSet,
        capacity: usize,
        least_row: Option<usize>,
    ) -> Self {
        let mut kept = Nest::<SLOTS>::new(shape, operands, axes.complement());
        let mut reduced = Nest::new(shape, operands, axes);
        let lead = leader(&kept, &reduced, operands.len());
        for nest in [&mut kept, &mut reduced] {
            nest.follow(lead);
            nest.merge();
        }
        let inner = |nest: &Nest<SLOTS>| nest.loops().last().copied().unwrap_or_default();
        let step = |l: &Loop<SLOTS>| l.strides[lead].unsigned_abs();
        let (results, run) = (inner(&kept), inner(&reduced));
        let row_loop = |nest: &Nest<SLOTS>| nest.loops().len().saturating_sub(2);
        let blocks = |nest: Nest<SLOTS>| {
            let rows = row_loop(&nest);
            // Long rows that lie apart are better taken in place, one by one, than joined.
            let limit = if inner(&nest).len >= 4 * SHORT_RUN { inner(&nest).len } else { capacity };
            Plan::joined(nest, rows, limit.min(capacity))
        };
        let rows_of = |nest, width| {
            let rows = row_loop(&nest);
            Plan::cut(nest, rows, 1, width, Style::Strided)
        };

        let long_enough = run.len >= SHORT_RUN || kept.count() < SHORT_RUN.min(reduced.count());
        // Several runs make a block, unless that leaves the blocks small.
        let batches = (SHORT_ROW..=capacity / 2).contains(&run.len)
            && (reduced.count() == run.len || results.len * run.len >= capacity / 4);
        let lies_well = |least: usize| {
            let stacks_well = run.len >= SHORT_RUN && results.runs_into(&run, 0);
            results.strides[0] == 1
                && results.len >= if stacks_well { STACKED_ROWS * least } else { least }
                && results.len * run.len >= LEAST_BAND * least
        };
        if results.len > 1 && step(&run) <= step(&results) && batches {
            let (kept, reduced) = (rows_of(kept, capacity / run.len), rows_of(reduced, run.len));
            Self { kept, reduced, direction: Direction::Rows }
        } else if results.len == 1 || (step(&run) <= step(&results) && long_enough) {
            Self { kept: rows_of(kept, 1), reduced: blocks(reduced), direction: Direction::Along }
        } else if least_row.is_some_and(lies_well) {
            let (kept, reduced) = (rows_of(kept, capacity), rows_of(reduced, BAND));
            Self { kept, reduced, direction: Direction::InPlace }
        } else if results.len <= capacity / 8 && run.len >= SHORT_RUN {
            let height = 1 << (capacity / results.len).min(run.len / 4).ilog2();
            let (kept, reduced) = (rows_of(kept, results.len), rows_of(reduced, height));
            Self { kept, reduced, direction: Direction::Stacked }
        } else {
            Self { kept: blocks(kept), reduced: rows_of(reduced, 1), direction: Direction::Across }
        }
    }
}

/// Returns the operand whose order is followed: one that moves in every loop, and if possible along the reduced
/// ones. An operand that crosses it is then transposed a block at a time.
fn leader(kept: &Nest<SLOTS>, reduced: &Nest<SLOTS>, operands: usize) -> usize {
    let least = |nest: &Nest<SLOTS>, operand: usize| {
        nest.loops()
            .iter()
            .fold(usize::MAX, |least, l| least.min(l.strides[operand].unsigned_abs()))
    };
    let steps =
        (0..operands).map(|operand| (operand, least(kept, operand), least(reduced, operand)));
    let moving = steps.filter(|&(_, kept, reduced)| kept > 0 && reduced > 0);
    moving.min_by_key(|&(_, kept, reduced)| kept < reduced).map_or(0, |(operand, ..)| operand)
}
