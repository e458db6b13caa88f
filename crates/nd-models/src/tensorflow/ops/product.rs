//! Products and matrices.

use std::collections::BTreeMap;

use nd_index::Result;
use nd_index::resolve::broadcast_shapes;
use nd_linalg::rules::einsum_shape;
use nd_tensor::Tensor;

use super::{Attributes, Built, Family, integer, misfit, refusal};

pub(super) const OPERATIONS: Family = &[
    ("MatMul", |a| {
        matmul(a.skip(&["grad_a", "grad_b"]), ["transpose_a", "transpose_b"], Batches::None)
    }),
    ("BatchMatMul", |a| batch_matmul(a, Batches::Equal)),
    ("BatchMatMulV2", |a| batch_matmul(a, Batches::Broadcast)),
    ("Einsum", einsum),
    ("MatrixBandPart", |a| a.one(3..=3, |x| band(&x[0], integer(&x[1])?, integer(&x[2])?))),
];

/// What may stand before the last two axes of a product's operands.
#[derive(Clone, Copy)]
enum Batches {
    None,
    Equal,
    Broadcast,
}

fn batch_matmul(a: &mut Attributes, batches: Batches) -> Result<Built> {
    matmul(a.skip(&["grad_x", "grad_y"]), ["adj_x", "adj_y"], batches)
}

/// The `flags` tell whether to transpose each operand.
fn matmul(a: &mut Attributes, flags: [&str; 2], batches: Batches) -> Result<Built> {
    let turns_left = a.flag(flags[0])?;
    let turns_right = a.flag(flags[1])?;
    a.limited(move |[left, right], limit| {
        let left = if turns_left { &left.swap_axes(-1, -2)? } else { left };
        let right = if turns_right { &right.swap_axes(-1, -2)? } else { right };
        let unfit =
            |how: &str| misfit(format_args!("{:?} and {:?} {how}", left.shape(), right.shape()));
        let ([left_batch @ .., rows, _], [right_batch @ .., _, columns]) =
            (left.shape(), right.shape())
        else {
            return Err(unfit("are not both matrices"));
        };
        let batch = match batches {
            Batches::None if left.rank().max(right.rank()) > 2 => {
                return Err(unfit("are not both matrices"));
            }
            Batches::Equal if left_batch != right_batch => {
                return Err(unfit("differ in their batches"));
            }
            _ => broadcast_shapes(left_batch, right_batch)?,
        };
        limit.check(&[&batch[..], &[*rows, *columns]].concat(), left.dtype())?;
        left.matmul(right)
    })
}

fn einsum(a: &mut Attributes) -> Result<Built> {
    let equation: String = a.required("equation")?;
    let equation = equation.replace(' ', "");
    let Some((inputs, output)) = equation.split_once("->") else {
        return Err(refusal(format_args!("the equation {equation:?} has no result")));
    };
    if output.char_indices().any(|(at, label)| label != '.' && output[..at].contains(label)) {
        return Err(refusal(format_args!(
            "a label twice in the result, as in {equation:?}, is not supported"
        )));
    }
    let inputs = inputs.to_owned();
    let limit = a.limit;
    a.list_of_operands(0)?.one(1..=2, move |x| {
        let shapes = Vec::from_iter(x.iter().map(Tensor::shape));
        limit.check(&einsum_shape(&equation, &shapes)?, x[0].dtype())?;
        check_labels(&inputs, &shapes)?;
        nd_tensor::einsum(&equation, x)
    })
}

/// Checks that each label has one length: only the axes of an ellipsis broadcast.
fn check_labels(inputs: &str, shapes: &[&[usize]]) -> Result<()> {
    let mut lengths = BTreeMap::new();
    for (term, shape) in inputs.split(',').zip(shapes) {
        let (front, back) = term.split_once("...").unwrap_or((term, ""));
        let from_end = back.chars().rev().zip(shape.iter().rev());
        for (label, &len) in front.chars().zip(*shape).chain(from_end) {
            let first = *lengths.entry(label).or_insert(len);
            if first != len {
                return Err(misfit(format_args!(
                    "the label {label} has the lengths {first} and {len}"
                )));
            }
        }
    }
    Ok(())
}

/// A negative count keeps the whole triangle.
fn band(x: &Tensor, below: i64, above: i64) -> Result<Tensor> {
    let upper = if below < 0 { x.clone() } else { x.triu(-below)? };
    if above < 0 { Ok(upper) } else { upper.tril(above) }
}
