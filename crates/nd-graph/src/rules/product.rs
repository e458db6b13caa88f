//! Products. The gradient of each factor is a product of the others and `g`.

use nd_index::{Dims, Error, Result};
use nd_linalg::rules::{einsum_labels, matmul_shape};
use nd_tensor::op::Product;
use nd_tensor::{Tensor, einsum};

use super::moves::send_back;
use super::step::{Backward, Shares, positions};

pub(super) fn shares(op: &Product, step: &Backward<'_>) -> Result<Shares> {
    let g = step.g();
    match op {
        Product::Matmul => step.each(|number| of_matmul(number, step.x(0), step.x(1), g)),
        Product::Gemm => step
            .by_definition(|x| x[1].matmul(&x[2])?.try_mul(&x[3])?.try_add(x[0].try_mul(&x[4])?)),
        Product::Dot => step.each(|number| g.try_mul(step.x(1 - number))),
        Product::Cross => {
            step.each(|number| if number == 0 { step.x(1).cross(g) } else { g.cross(step.x(0)) })
        }
        Product::Tensordot(axes, right_axes) => {
            let rank = step.shape(0).len();
            let left = Vec::from_iter(0..rank);
            let mut right = Vec::from_iter(rank..rank + step.shape(1).len());
            right_axes.iter().zip(axes.iter()).for_each(|(&axis, &partner)| right[axis] = partner);
            let result =
                left.iter().chain(&right).copied().filter(|label| !axes.contains(label)).collect();
            of_labelled(&[left, right, result], step)
        }
        Product::Einsum(subscripts) => {
            let shapes = Vec::from_iter((0..step.arity()).map(|number| step.shape(number)));
            of_labelled(&einsum_labels(subscripts, &shapes)?, step)
        }
        Product::MatrixPower(0) => Ok(Vec::new()),
        &Product::MatrixPower(n) => step.by_definition(|x| {
            let base = if n < 0 { x[0].inv()? } else { x[0].clone() };
            let n = n.unsigned_abs();
            (0..n.ilog2()).rev().try_fold(base.clone(), |power, bit| {
                match power.matmul(&power)? {
                    square if n >> bit & 1 == 1 => square.matmul(&base),
                    square => Ok(square),
                }
            })
        }),
        Product::Panels { .. } | Product::Packed { .. } => unreachable!("only a plan has it"),
    }
}

fn of_matmul(number: usize, left: &Tensor, right: &Tensor, g: &Tensor) -> Result<Tensor> {
    let transposed = |x: &Tensor| x.swap_axes(-2, -1);
    match (number, left.rank(), right.rank()) {
        (0, 1, 1) => g.try_mul(right),
        (_, 1, 1) => g.try_mul(left),
        (0, _, 1) => g.expand_dims(-1)?.try_mul(right),
        (0, 1, _) => right.matmul(g.expand_dims(-1)?)?.squeeze_axis(-1),
        (0, _, _) => summed_product(g, &transposed(right)?, left.shape()),
        (_, 1, _) => left.expand_dims(-1)?.try_mul(g.expand_dims(-2)?),
        // One vector serves the whole batch, whose rows are then those of one matrix.
        (_, rank, 1) => {
            let rows = left.shape()[..rank - 1].iter().product();
            g.ravel()?.matmul(left.reshape([rows, right.len()])?)
        }
        _ => summed_product(&transposed(left)?, g, right.shape()),
    }
}

/// Returns `left @ right`, summed over the batch axes along which a tensor of `shape` was broadcast to it.
/// Those join the inner axis, so no matrix is made for each of their positions.
pub(super) fn summed_product(left: &Tensor, right: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let whole = matmul_shape("grad", left.shape(), right.shape())?;
    let rank = whole.len() - 2;
    let own_length =
        |axis: usize| (axis + shape.len()).checked_sub(whole.len()).map_or(1, |own| shape[own]);
    let (kept, summed): (Vec<_>, Vec<_>) =
        (0..rank).partition(|&axis| own_length(axis) == whole[axis]);
    if summed.is_empty() {
        return left.matmul(right);
    }
    // It returns `x` as `[kept..., outer, summed and inner]`, given where it has those two axes.
    let rows = |x: &Tensor, outer: usize, inner: usize| {
        let x = x.broadcast_to([&whole[..rank], &x.shape()[x.rank() - 2..]].concat())?;
        let x = x.permute([&kept[..], &[rank + outer], &summed, &[rank + inner]].concat())?;
        let (front, back) = x.shape().split_at(kept.len() + 1);
        x.reshape([front, &[back.iter().product()]].concat())
    };
    rows(left, 0, 1)?.matmul(rows(right, 1, 0)?.swap_axes(-2, -1)?)?.reshape(shape)
}

/// Returns labels as a term of `einsum`, in a run of letters that is long enough for any.
fn term(labels: &[usize]) -> Result<String> {
    let letter = |&label: &usize| ('\u{4e00}'..='\u{9fff}').nth(label);
    labels
        .iter()
        .map(letter)
        .collect::<Option<_>>()
        .ok_or_else(|| Error::invalid("einsum", "it has too many labels"))
}

/// `labels` has those of each operand's axes, and then the result's.
fn of_labelled(labels: &[Vec<usize>], step: &Backward<'_>) -> Result<Shares> {
    step.each(|number| {
        let own = &labels[number];
        let shape = step.shape(number);
        let others = || (0..labels.len()).filter(|&other| other != number);
        let firsts =
            Vec::from_iter((0..own.len()).filter(|&axis| !own[..axis].contains(&own[axis])));
        let distinct = Vec::from_iter(firsts.iter().map(|&axis| own[axis]));
        let lengths: Dims = firsts.iter().map(|&axis| shape[axis]).collect();

        // An axis of length 1 may have been broadcast, so it is summed over. One that is this operand's
        // alone was summed over, so it is broadcast.
        let is_kept = |&place: &usize| {
            lengths[place] != 1 && others().any(|other| labels[other].contains(&distinct[place]))
        };
        let (kept, left_out): (Vec<_>, Vec<_>) = (0..distinct.len()).partition(is_kept);
        let terms = others().map(|other| term(&labels[other])).collect::<Result<Vec<_>>>()?;
        let result = term(&Vec::from_iter(kept.iter().map(|&place| distinct[place])))?;
        let factors =
            others().map(|other| if other == step.arity() { step.g() } else { step.x(other) });
        let share = einsum(&format!("{}->{result}", terms.join(",")), factors)?;
        let share = share.expand_dims(left_out)?.broadcast_to(lengths)?;
        if distinct.len() == own.len() {
            return Ok(share);
        }
        let diagonal =
            einsum(&format!("{}->{}", term(own)?, term(&distinct)?), [positions(shape, 1)?])?;
        send_back(&share, &diagonal, shape)
    })
}
