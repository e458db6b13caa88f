//! The operations. Each family lists its names, with the functions that read their attributes and make their kernels.

mod attributes;
mod blocks;
mod convolution;
mod create;
mod elementwise;
mod index;
mod layer;
mod passing;
mod product;
mod reduce;
mod resize;
mod shape;
pub(super) mod signature;
mod window;

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Result};
use nd_tensor::Tensor;

pub(super) use attributes::Attributes;
pub(super) use nd_shape::MAX_RANK;

use crate::graph::operands::{
    along, length, lengths, listed, misfit, number, resolve_axis, shape_of,
};
use crate::graph::{Kernel, refusal};

type Build = fn(&mut Attributes) -> Result<Built>;
type Family = &'static [(&'static str, Build)];

const FAMILIES: [Family; 11] = [
    passing::OPERATIONS,
    create::OPERATIONS,
    elementwise::OPERATIONS,
    reduce::OPERATIONS,
    product::OPERATIONS,
    shape::OPERATIONS,
    index::OPERATIONS,
    layer::OPERATIONS,
    convolution::OPERATIONS,
    blocks::OPERATIONS,
    resize::OPERATIONS,
];

/// An operation with its attributes settled.
pub(super) struct Built {
    pub(super) kernel: Kernel,
    /// One for each result.
    pub(super) dtypes: Vec<Option<DType>>,
    /// How many of the results are the graph's outputs, if no node uses any.
    pub(super) shown: usize,
    /// The shape that it declares for a value that is fed in its place.
    pub(super) fed_shape: Option<Vec<usize>>,
}

pub(super) fn find(name: &str) -> Option<Build> {
    FAMILIES.into_iter().flatten().find(|row| row.0 == name).map(|row| row.1)
}

/// The most bytes of a tensor whose size a file only declares or computes.
#[derive(Clone, Copy)]
pub(super) struct SizeLimit(pub(super) u64);

impl SizeLimit {
    /// An empty axis counts as 1, which a reduction would make of it.
    pub(super) fn check(self, shape: &[usize], dtype: DType) -> Result<()> {
        let grow = |size: usize, &len: &usize| size.checked_mul(len.max(1));
        if shape.iter().try_fold(dtype.size(), grow).is_some_and(|size| size as u64 <= self.0) {
            return Ok(());
        }
        Err(misfit(format_args!(
            "shape {shape:?} of {dtype} is over the size limit of {} bytes",
            self.0
        )))
    }

    /// Checks the shape that operands broadcast to, unless one has it already.
    fn check_broadcast(self, operands: &[Tensor]) -> Result<()> {
        let mut shape = Vec::new();
        for x in operands {
            shape = broadcast_shapes(&shape, x.shape())?.to_vec();
        }
        match operands.last() {
            Some(last) if operands.iter().all(|x| x.shape() != shape) => {
                self.check(&shape, last.dtype())
            }
            _ => Ok(()),
        }
    }
}

/// Returns the value of an operand that stands for an axis, a count or the like.
fn integer(operand: &Tensor) -> Result<i64> {
    operand.to_dtype(DType::I64)?.item()
}

/// Returns the lengths in an operand that stands for a shape.
fn shape_in(operand: &Tensor) -> Result<Vec<usize>> {
    lengths(&axes_in(operand)?)
}

/// Returns an operand that has a number for each of some axes.
fn axes_in(operand: &Tensor) -> Result<Vec<i64>> {
    if operand.len() > MAX_RANK {
        return Err(misfit(format_args!("{} axes are more than {MAX_RANK}", operand.len())));
    }
    listed(operand)
}

/// Tells whether a condition is known to be false somewhere. One that is being traced is not known.
fn fails(condition: &Tensor) -> Result<bool> {
    Ok(!condition.is_recording() && !condition.all()?.item::<bool>()?)
}

/// Checks that a length or a position would not wrap around in `dtype`.
fn check_countable(count: usize, dtype: DType) -> Result<()> {
    let most = match dtype {
        DType::I16 => i16::MAX as u64,
        DType::U16 => u16::MAX.into(),
        DType::I32 => i32::MAX as u64,
        DType::I64 => i64::MAX as u64,
        _ => return Err(misfit(format_args!("lengths and positions cannot be {dtype}"))),
    };
    if count as u64 > most {
        return Err(misfit(format_args!("{count} is too large for {dtype}")));
    }
    Ok(())
}

fn check_same_shape(x: &Tensor, y: &Tensor) -> Result<()> {
    if x.shape() != y.shape() {
        return Err(misfit(format_args!("the shapes {:?} and {:?} differ", x.shape(), y.shape())));
    }
    Ok(())
}
