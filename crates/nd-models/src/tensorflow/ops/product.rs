//! Products and matrices.

use nd_index::Result;
use nd_index::resolve::broadcast_shapes;
use nd_tensor::Tensor;

use super::{Attributes, Built, Family, integer, misfit};

pub(super) const OPERATIONS: Family = &[
    ("MatMul", |a| matmul(a.skip(&["grad_a", "grad_b"]), ["transpose_a", "transpose_b"])),
    ("BatchMatMul", batch_matmul),
    ("BatchMatMulV2", batch_matmul),
    ("Einsum", einsum),
    ("MatrixBandPart", |a| a.one(3..=3, |x| band(&x[0], integer(&x[1])?, integer(&x[2])?))),
];

fn batch_matmul(a: &mut Attributes) -> Result<Built> {
    matmul(a.skip(&["grad_x", "grad_y"]), ["adj_x", "adj_y"])
}

/// The `flags` tell whether to transpose each operand.
fn matmul(a: &mut Attributes, flags: [&str; 2]) -> Result<Built> {
    let turns_left = a.flag(flags[0])?;
    let turns_right = a.flag(flags[1])?;
    a.limited(move |[left, right], limit| {
        let left = if turns_left { &left.swap_axes(-1, -2)? } else { left };
        let right = if turns_right { &right.swap_axes(-1, -2)? } else { right };
        let ([left_batch @ .., rows, _], [right_batch @ .., _, columns]) =
            (left.shape(), right.shape())
        else {
            return Err(misfit(format_args!(
                "{:?} and {:?} are not both matrices",
                left.shape(),
                right.shape()
            )));
        };
        let batch = broadcast_shapes(left_batch, right_batch)?;
        limit.check(&[&batch[..], &[*rows, *columns]].concat(), left.dtype())?;
        left.matmul(right)
    })
}

fn einsum(a: &mut Attributes) -> Result<Built> {
    let equation: String = a.required("equation")?;
    a.list_of_operands(0)?.one(1..=2, move |x| nd_tensor::einsum(&equation, x))
}

/// A negative count keeps the whole triangle.
fn band(x: &Tensor, below: i64, above: i64) -> Result<Tensor> {
    let upper = if below < 0 { x.clone() } else { x.triu(-below)? };
    if above < 0 { Ok(upper) } else { upper.tril(above) }
}
