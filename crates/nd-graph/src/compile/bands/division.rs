//! Which steps can be run a band of rows at a time, and how.

use nd_index::{DType, Selector};
use nd_shape::MAX_RANK;
use nd_tensor::op::{Arrange, Op, Product, Program, Reduction, Signature, View};

use super::BAND;
use crate::compile::graph::{Id, Step, Work};

/// The most bytes in a band's part of a reduction over the rows, so that all parts are small beside the operand.
const PART: usize = BAND / 8;

/// The axis that each operand has its rows on. One with none is needed whole.
pub(super) type Cuts = Vec<Option<usize>>;

pub(super) struct Division {
    pub(super) rows: usize,
    pub(super) cuts: Cuts,
    /// How the bands' results are merged, unless they are stacked.
    pub(super) merge: Option<Reduction>,
    /// The most bytes in a row of an operand or a result.
    pub(super) row_bytes: usize,
    /// Those of a product of matrices, or else 0.
    pub(super) multiplications: usize,
}

impl Division {
    /// Each band may read so many bytes of `weights` whole.
    pub(super) fn of(step: &Step, signatures: &[Signature], weights: usize) -> Option<Self> {
        let operands = Vec::from_iter(step.operands.iter().map(|&id| &signatures[id]));
        let result = &signatures[step.results[0]];
        let (cuts, merge) = match &step.work {
            Work::Single(op) => of_op(op, &operands, result, weights)?,
            Work::Fused(_) => (broadcast(&operands, result), None),
            Work::Banded(_) => return None,
        };
        // Parts of halves would be rounded, and parts are stacked on a new axis.
        let can_merge = matches!(result.dtype, DType::F32 | DType::F64)
            && result.bytes() <= PART
            && result.shape.len() < MAX_RANK;
        let is_cut_two_ways = |(id, cut): (&Id, &Option<usize>)| {
            step.operands.iter().zip(&cuts).any(|other| other.0 == id && other.1 != cut)
        };
        let are_cut_alike = cuts.iter().all(|&cut| cut == cuts[0]);
        if merge.is_some() && !can_merge
            || !are_cut_alike && step.operands.iter().zip(&cuts).any(is_cut_two_ways)
        {
            return None;
        }
        let cut_operands =
            operands.iter().zip(&cuts).filter_map(|(&operand, &cut)| Some((operand, cut?)));
        let (first, axis) = cut_operands.clone().next()?;
        let rows = *first.shape.get(axis)?;
        let cut_results =
            step.results.iter().map(|&id| &signatures[id]).filter(|_| merge.is_none());
        let bytes = cut_operands
            .map(|(operand, _)| operand)
            .chain(cut_results)
            .map(Signature::bytes)
            .max()?;
        let row_bytes = bytes.checked_div(rows)?;
        let depth = match step.work {
            Work::Single(Op::Product(_)) => *operands[0].shape.last()?,
            _ => 0,
        };
        let multiplications = result.size().saturating_mul(depth);
        (1..=BAND).contains(&row_bytes).then_some(Self {
            rows,
            cuts,
            merge,
            row_bytes,
            multiplications,
        })
    }

    /// Returns the bytes in its largest operand or result.
    pub(super) fn bytes(&self) -> usize {
        self.rows * self.row_bytes
    }
}

/// Cuts each operand that is not broadcast along the result's rows.
fn broadcast(operands: &[&Signature], result: &Signature) -> Cuts {
    let has_rows = |operand: &Signature| {
        operand.shape.len() == result.shape.len() && operand.shape.first() == result.shape.first()
    };
    operands.iter().map(|operand| has_rows(operand).then_some(0)).collect()
}

fn of_op(
    op: &Op,
    operands: &[&Signature],
    result: &Signature,
    weights: usize,
) -> Option<(Cuts, Option<Reduction>)> {
    use Reduction::{Max, Mean, Min, NanArgMax, NanArgMin, Sum};
    let first = operands[0];
    let last = operands[operands.len() - 1];
    let by_rows = Some((vec![Some(0)], None));
    match op {
        // These can fail, and the error would name a position within a band.
        Op::Elementwise(_) if !Program::takes(op, last.dtype) => None,
        Op::Reduce(NanArgMin | NanArgMax, _) => None,

        Op::Elementwise(_) | Op::Cast(_) | Op::View(View::Broadcast(_)) => {
            Some((broadcast(operands, result), None))
        }
        Op::View(View::Reshape(shape)) if shape.first() == first.shape.first() => by_rows,
        Op::View(View::Slice(selectors)) if selectors.first() == Some(&Selector::ALL) => by_rows,
        Op::Arrange(Arrange::Concat(1..)) => Some((vec![Some(0); operands.len()], None)),
        Op::Along(_, 1..) => by_rows,
        Op::Reduce(_, axes) if !axes.contains(0) => by_rows,
        Op::Reduce(merge @ (Sum | Mean | Min | Max), _) => Some((vec![Some(0)], Some(*merge))),

        // Each band reads all of the right operand, and packs it unless that has been done.
        Op::Product(Product::Packed { .. }) if first.shape.len() > 1 && last.bytes() <= weights => {
            Some((vec![Some(0), None], None))
        }
        Op::Product(Product::Matmul) if last.shape.len() <= 2 => match first.shape[..] {
            // The long axis is the inner one.
            [_] => Some((vec![Some(0), Some(0)], Some(Sum))),
            [rows, depth] if depth > rows && result.bytes() <= PART => {
                Some((vec![Some(1), Some(0)], Some(Sum)))
            }
            _ => (last.bytes() <= BAND / 2).then(|| (vec![Some(0), None], None)),
        },
        _ => None,
    }
}
