//! Products.

use nd_index::resolve::broadcast_shapes;
use nd_index::{Array, ArrayRef, DType, Dims, Error, ErrorKind, Number, Result};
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
    Dot,
    Cross,
    /// It has the axes of each operand that are summed over.
    Tensordot(Dims, Dims),
    Einsum(String),
    MatrixPower(i32),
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
    pub(super) fn outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        let left = &operands[0];
        let right = &operands[operands.len() - 1];
        left.require(|dtype| dtype != DType::Bool)?;
        let shape = match self {
            Self::Matmul => matmul_shape(RULE, &left.shape, &right.shape)?,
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
                    let message = format_args!(
                        "a negative power needs a floating-point type, not {}",
                        left.dtype
                    );
                    return Err(Error::new(RULE, ErrorKind::DType, message));
                }
                left.shape.clone()
            }
        };
        Ok(Outcome::new(left.dtype, &shape))
    }

    pub(super) fn run(&self, operands: Vec<Tensor>) -> Result<Tensor> {
        let operands = converted(operands, multiplied)?;
        match_among!(multiplied, operands[0].dtype(), T: Number => self.typed::<T>(&operands).map(Tensor::from))
    }

    fn typed<T: Number>(&self, operands: &[Tensor]) -> Result<Array<T>> {
        let left: &ArrayRef<T> = &operands[0].typed();
        let right: &ArrayRef<T> = &operands[operands.len() - 1].typed();
        match self {
            Self::Matmul => left.matmul(right),
            Self::Dot => left.dot(right).map(Array::scalar),
            Self::Cross => left.cross(right),
            Self::Tensordot(axes, right_axes) => left.tensordot(right, &axes[..], &right_axes[..]),
            Self::Einsum(subscripts) => einsum(subscripts, operands.iter().map(Tensor::typed::<T>)),
            Self::MatrixPower(n) => left.matrix_power(*n),
        }
    }
}

fn other_lengths(shape: &[usize], axes: &[usize]) -> impl Iterator<Item = usize> {
    (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis])
}
