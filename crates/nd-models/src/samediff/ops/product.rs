//! Products and matrices.

use nd_index::Result;
use nd_tensor::Tensor;

use super::{Attributes, Family, Kernel, shape_of};
use crate::samediff::refusal;

pub(super) const OPERATIONS: Family = &[
    ("matmul", matmul),
    ("mmul", matmul),
    ("tensordot", tensordot),
    ("xw_plus_b", |a| a.ternary(linear)),
    ("relu_layer", |a| a.ternary(|x, weights, bias| linear(x, weights, bias)?.relu())),
    ("cross", |a| a.binary(Tensor::cross)),
    ("trace", |a| a.unary(Tensor::trace)),
    ("diag", |a| a.unary(|x| shape_of::<1>(x).and_then(|_| x.diag(0)))),
    ("diag_part", |a| a.unary(|x| shape_of::<2>(x).and_then(|_| x.diagonal(0)))),
    ("matrix_determinant", |a| a.unary(Tensor::det)),
    ("matrix_inverse", |a| a.unary(Tensor::inv)),
];

fn transposed_if(transposes: bool, x: &Tensor) -> Result<Tensor> {
    if transposes && x.rank() > 1 { x.swap_axes(-1, -2) } else { Ok(x.clone()) }
}

fn matmul(a: &mut Attributes) -> Result<Kernel> {
    let turns_left = a.switch()?;
    let turns_right = a.switch()?;
    let turns_result = a.switch()?;
    // These scale the product, and what the result held before.
    a.skip_floats(&[1.0, 0.0]);
    a.binary(move |left, right| {
        let product =
            transposed_if(turns_left, left)?.matmul(transposed_if(turns_right, right)?)?;
        transposed_if(turns_result, &product)
    })
}

fn tensordot(a: &mut Attributes) -> Result<Kernel> {
    let mut axes = || a.length().and_then(|count| a.integers(count));
    let left_axes = axes()?;
    let right_axes = axes()?;
    if a.flags.drain(..).any(|transposes| transposes) {
        return Err(refusal("its transposes are not supported"));
    }
    a.binary(move |left, right| left.tensordot(right, &left_axes, &right_axes))
}

fn linear(x: &Tensor, weights: &Tensor, bias: &Tensor) -> Result<Tensor> {
    x.matmul(weights)?.try_add(bias)
}
