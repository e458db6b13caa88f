//! Products.

use std::num::NonZeroUsize;

use nd_index::resolve::broadcast_shapes;
use nd_index::{Array, ArrayRef, DType, Dims, Error, ErrorKind, Float, Number, Result};
use nd_linalg::planned::{matmul_by_panels, panel_width, panels};
use nd_linalg::rules::{check_square, einsum_shape, matmul_shape};
use nd_linalg::{ProductExt, einsum};

use super::converted;
use super::rule::{Outcome, RULE, Signature};
use crate::Tensor;
use crate::dtypes::match_among;

/// A product of the operands. Each is as the typed function of its name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Product {
    Matmul,
    /// Its operands are the matrices to add to, the two factors, and `alpha` and `beta`, of rank 0.
    Gemm,
    Dot,
    Cross,
    /// It has the axes of each operand that are summed over.
    Tensordot(Dims, Dims),
    Einsum(String),
    MatrixPower(i32),
    /// The columns of a matrix as `[panels, rows, width]`, which is how the tiles read them.
    Panels {
        width: NonZeroUsize,
    },
    /// `Matmul` by a matrix with so many columns, of which the second operand is the `Panels`.
    Packed {
        cols: usize,
    },
}

/// Returns the type that a product is taken in. Integers wrap alike, whatever their sign.
const fn multiplied(dtype: DType) -> DType {
    match dtype {
        DType::I8 => DType::U8,
        DType::I16 | DType::U16 | DType::U32 => DType::I32,
        DType::U64 => DType::I64,
        DType::F16 | DType::BF16 => DType::F32,
        _ => dtype,
    }
}

impl Product {
    /// Returns the operation that packs a matrix of `dtype`, if this CPU has tiles for that.
    pub fn packing(dtype: DType) -> Option<Self> {
        let width = match dtype {
            DType::F32 => panel_width::<f32>(),
            DType::F64 => panel_width::<f64>(),
            _ => None,
        };
        Some(Self::Panels { width: NonZeroUsize::new(width?)? })
    }

    pub(super) fn outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        let left = &operands[0];
        let right = &operands[operands.len() - 1];
        left.require(|dtype| dtype != DType::Bool)?;
        let shape = match self {
            Self::Matmul => matmul_shape(RULE, &left.shape, &right.shape)?,
            &Self::Panels { width } => {
                left.require(|dtype| matches!(dtype, DType::F32 | DType::F64))?;
                let [rows, cols] = left.lengths("a matrix")?;
                [cols.div_ceil(width.get()), rows, width.get()][..].into()
            }
            &Self::Packed { cols } => {
                left.require(|dtype| matches!(dtype, DType::F32 | DType::F64))?;
                let [count, depth, width] = right.lengths("panels")?;
                left.require_fit(
                    right,
                    cols <= count.saturating_mul(width),
                    "panels with each column",
                )?;
                matmul_shape(RULE, &left.shape, &[depth, cols])?
            }
            Self::Gemm => {
                let shape = matmul_shape(RULE, &operands[1].shape, &operands[2].shape)?;
                if shape != left.shape {
                    let message = format_args!(
                        "the product has shape {shape:?}, but the output has {:?}",
                        left.shape
                    );
                    return Err(Error::shapes(RULE, &shape, &left.shape, message));
                }
                operands[3..]
                    .iter()
                    .try_for_each(|factor| factor.lengths::<0>("one value").map(drop))?;
                shape
            }
            Self::Dot => {
                let fits = left.shape.len() == 1 && left.shape == right.shape;
                left.require_fit(right, fits, "vectors of one length; `matmul` takes matrices")
                    .map(|()| Dims::new())?
            }
            Self::Cross => {
                let fits = left.shape.last() == Some(&3) && right.shape.last() == Some(&3);
                left.require_fit(right, fits, "last axes of length 3")?;
                broadcast_shapes(&left.shape, &right.shape)?
            }
            Self::Tensordot(axes, right_axes) => {
                let fits = axes
                    .iter()
                    .map(|&axis| left.shape[axis])
                    .eq(right_axes.iter().map(|&axis| right.shape[axis]));
                left.require_fit(
                    right,
                    fits,
                    format_args!("axes {axes:?} to match axes {right_axes:?}"),
                )?;
                other_lengths(&left.shape, axes)
                    .chain(other_lengths(&right.shape, right_axes))
                    .collect()
            }
            Self::Einsum(subscripts) => einsum_shape(
                subscripts,
                &Vec::from_iter(operands.iter().map(|each| &each.shape[..])),
            )?,
            Self::MatrixPower(n) => {
                check_square(RULE, &left.shape)?;
                if *n < 0 && left.dtype.is_integer() {
                    let dtype = left.dtype;
                    let message =
                        format_args!("a negative power needs a floating-point type, not {dtype}");
                    return Err(Error::new(RULE, ErrorKind::DType, message));
                }
                left.shape.clone()
            }
        };
        Ok(Outcome::new(left.dtype, &shape))
    }

    pub(super) fn run(&self, operands: Vec<Tensor>) -> Result<Tensor> {
        if let Self::Panels { .. } | Self::Packed { .. } = self {
            return match operands[0].dtype() {
                DType::F32 => self.with_panels::<f32>(&operands),
                _ => self.with_panels::<f64>(&operands),
            };
        }
        let operands = converted(operands, multiplied)?;
        match_among!(multiplied, operands[0].dtype(), T: Number => self.typed::<T>(operands).map(Tensor::from))
    }

    #[inline(never)]
    fn typed<T: Number>(&self, mut operands: Vec<Tensor>) -> Result<Array<T>> {
        if *self == Self::Gemm {
            let mut target = operands.remove(0).into_typed::<T>()?;
            let [a, b, alpha, beta] = [0, 1, 2, 3].map(|number| operands[number].typed::<T>());
            return target.gemm(alpha.item()?, &a, &b, beta.item()?).map(|()| target);
        }
        let left: &ArrayRef<T> = &operands[0].typed();
        let right: &ArrayRef<T> = &operands[operands.len() - 1].typed();
        match self {
            Self::Matmul => left.matmul(right),
            Self::Gemm | Self::Panels { .. } | Self::Packed { .. } => {
                unreachable!("it has been done")
            }
            Self::Dot => left.dot(right).map(Array::scalar),
            Self::Cross => left.cross(right),
            Self::Tensordot(axes, right_axes) => left.tensordot(right, &axes[..], &right_axes[..]),
            Self::Einsum(subscripts) => einsum(subscripts, operands.iter().map(Tensor::typed::<T>)),
            Self::MatrixPower(n) => left.matrix_power(*n),
        }
    }

    fn with_panels<T: Float>(&self, operands: &[Tensor]) -> Result<Tensor> {
        let left = operands[0].typed::<T>();
        let cols = match *self {
            Self::Panels { width } => return panels(&left, width.get()).map(Tensor::from),
            Self::Packed { cols } => cols,
            _ => unreachable!("{self:?} has no panels"),
        };
        let (&depth, batch) = left.shape().split_last().expect("the rule has checked the rank");
        let rows = left.reshape([batch.iter().product(), depth])?;
        let product = matmul_by_panels(&rows, &operands[1].typed(), cols)?;
        Ok(product.into_reshape([batch, &[cols]].concat())?.into())
    }
}

fn other_lengths(shape: &[usize], axes: &[usize]) -> impl Iterator<Item = usize> {
    (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis])
}
