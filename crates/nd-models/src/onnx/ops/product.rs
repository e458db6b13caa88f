//! Products of matrices.

use nd_index::Result;
use nd_linalg::rules::{einsum_shape, matmul_shape};
use nd_tensor::{Tensor, einsum};

use super::{ANY, Family, Kernel, Node, Operands, shape_of, widened};

pub(super) const OPERATORS: Family = &[
    ("Det", |n| n.unary(|x| widened(x)?.det()?.to_dtype(x.dtype()))),
    ("Einsum", contract),
    ("Gemm", gemm),
    ("GroupedMatMul", grouped),
    ("MatMul", |n| n.one(2..=2, |x| product(x, &x[0], &x[1]))),
];

/// Returns `left @ right`, if it is within the limit.
pub(super) fn product(x: &Operands, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    x.check(&matmul_shape("matmul", left.shape(), right.shape())?)?;
    left.matmul(right)
}

fn contract(n: &mut Node) -> Result<Kernel> {
    let equation = n.need::<String>("equation")?.replace(' ', "");
    n.one(1..=ANY, move |x| {
        x.check(&einsum_shape(&equation, &Vec::from_iter(x.iter().map(Tensor::shape)))?)?;
        einsum(&equation, x.iter())?.to_dtype(x[0].dtype())
    })
}

fn gemm(n: &mut Node) -> Result<Kernel> {
    let alpha = n.float("alpha", 1.0)?;
    let beta = n.float("beta", 1.0)?;
    let turns_left = n.or::<i64>("transA", 0)? != 0;
    let turns_right = n.or::<i64>("transB", 0)? != 0;
    let matrix = |x: &Tensor, turns: bool| {
        if turns && x.rank() > 1 { x.swap_axes(-2, -1) } else { Ok(x.clone()) }
    };
    let scaled = |x: Tensor, factor: f64| if factor == 1.0 { Ok(x) } else { x.try_mul(factor) };
    n.one(2..=3, move |x| {
        shape_of::<2>(&x[1])?;
        let left = matrix(&x[0], turns_left)?;
        let right = matrix(&x[1], turns_right)?;
        let mut y = scaled(product(x, &left, &right)?, alpha)?;
        if let Some(bias) = x.get(2).filter(|_| beta != 0.0) {
            bias.broadcast_to(y.shape())?;
            y = y.try_add(scaled(bias.clone(), beta)?)?;
        }
        y.to_dtype(x[0].dtype())
    })
}

/// Every row meets every group's matrix, and the chosen products are kept.
fn grouped(n: &mut Node) -> Result<Kernel> {
    let turns = n.or::<i64>("transB", 0)? != 0;
    n.one(3..=4, move |x| {
        let weights = if turns { x[1].swap_axes(1, 2)? } else { x[1].clone() };
        let mut all = product(x, &widened(&x[0])?, &widened(&weights)?)?.swap_axes(0, 1)?;
        if let Some(bias) = x.get(3) {
            all = all.try_add(bias)?;
        }
        let [rows, _, columns] = shape_of(&all)?;
        let [_, choices] = shape_of(&x[2])?;
        x.check(&[rows, choices, columns])?;
        all.take_along_axis(x[2].expand_dims(-1)?, 1)?.to_dtype(x[0].dtype())
    })
}
