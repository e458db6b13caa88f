//! Products.

use std::borrow::Borrow;

use nd_index::{Axes, Dims, Result};
#[cfg(doc)]
use nd_linalg::ProductExt;

use super::join::gathered;
use super::named;
use crate::Tensor;
use crate::argument::{TensorOperand, unified};
use crate::op::{Op, Product};

/// As [`nd_linalg::einsum`].
#[track_caller]
pub fn einsum(
    subscripts: &str,
    operands: impl IntoIterator<Item: Borrow<Tensor>>,
) -> Result<Tensor> {
    named("einsum", || {
        Op::Product(Product::Einsum(subscripts.into())).one("einsum", gathered(operands)?)
    })
}

impl Tensor {
    #[track_caller]
    fn product(
        &self,
        operation: &'static str,
        product: Product,
        right: impl TensorOperand,
    ) -> Result<Self> {
        named(operation, || Op::Product(product).one(operation, unified!(self, right)?))
    }

    /// As [`ProductExt::matmul`].
    #[doc(alias = "mmul")]
    #[track_caller]
    pub fn matmul(&self, right: impl TensorOperand) -> Result<Self> {
        self.product("matmul", Product::Matmul, right)
    }

    /// Returns the tensor as [`ProductExt::gemm`] would leave it: `alpha * (a @ b) + beta * self`.
    #[track_caller]
    pub fn gemm(
        self,
        alpha: impl TensorOperand,
        a: &Self,
        b: &Self,
        beta: impl TensorOperand,
    ) -> Result<Self> {
        named("gemm", || Op::Product(Product::Gemm).one("gemm", unified!(self, a, b, alpha, beta)?))
    }

    /// As [`ProductExt::dot`], as a tensor of rank 0.
    #[track_caller]
    pub fn dot(&self, right: &Self) -> Result<Self> {
        self.product("dot", Product::Dot, right)
    }

    /// As [`ProductExt::vecdot`].
    #[track_caller]
    pub fn vecdot(&self, right: &Self, axis: impl nd_index::Position) -> Result<Self> {
        named("vecdot", || {
            let axis = nd_linalg::rules::vecdot_axis(self.shape(), right.shape(), axis)?;
            let from_end = axis as isize - self.rank().max(right.rank()) as isize;
            let left = if self.dtype().is_complex() { self.conj()? } else { self.clone() };
            let rows = left.move_axis(from_end, -1)?.expand_dims(-2)?;
            rows.matmul(right.move_axis(from_end, -1)?.expand_dims(-1)?)?.squeeze_axis([-2, -1])
        })
    }

    /// As [`ProductExt::cross`].
    #[track_caller]
    pub fn cross(&self, right: &Self) -> Result<Self> {
        self.product("cross", Product::Cross, right)
    }

    /// As [`ProductExt::tensordot`].
    #[track_caller]
    pub fn tensordot(&self, right: &Self, axes: impl Axes, right_axes: impl Axes) -> Result<Self> {
        named("tensordot", || {
            let op = Product::Tensordot(
                axes.resolve("tensordot", self.rank())?,
                right_axes.resolve("tensordot", right.rank())?,
            );
            self.product("tensordot", op, right)
        })
    }

    /// As [`ProductExt::outer`].
    #[track_caller]
    pub fn outer(&self, right: &Self) -> Result<Self> {
        named("outer", || {
            self.expand_dims(Vec::from_iter(self.rank()..self.rank() + right.rank()))?
                .try_mul(right)
        })
    }

    /// As [`ProductExt::kron`].
    #[track_caller]
    pub fn kron(&self, right: &Self) -> Result<Self> {
        named("kron", || {
            // Each axis becomes two, unless it has length 1 in both.
            let rank = self.rank().max(right.rank());
            let length = |tensor: &Self, axis: usize| {
                (axis + tensor.rank()).checked_sub(rank).map_or(1, |own| tensor.shape()[own])
            };
            let pairs = || (0..rank).map(|axis| (length(self, axis), length(right, axis)));
            let spread = |f: fn((usize, usize)) -> [usize; 2]| {
                pairs().filter(|&pair| pair != (1, 1)).flat_map(f).collect::<Dims>()
            };
            let product = self
                .reshape(spread(|(a, _)| [a, 1]))?
                .try_mul(right.reshape(spread(|(_, b)| [1, b]))?)?;
            product.reshape(pairs().map(|(a, b)| a * b).collect::<Dims>())
        })
    }

    /// As [`ProductExt::trace`].
    #[track_caller]
    pub fn trace(&self) -> Result<Self> {
        named("trace", || self.diagonal(0)?.sum_axis(-1))
    }

    /// As [`ProductExt::matrix_power`].
    #[track_caller]
    pub fn matrix_power(&self, n: i32) -> Result<Self> {
        Op::Product(Product::MatrixPower(n)).one("matrix_power", [self.clone()])
    }
}
