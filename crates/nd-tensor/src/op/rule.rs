//! What the shape rules share.

use std::fmt::Display;

use nd_index::resolve::check_shape;
use nd_index::{DType, Dims, Error, Layout, Order, Result};

use crate::Tensor;

/// The name in a rule's errors, until the method that was called puts its own there.
pub(super) const RULE: &str = "tensor";

/// What is known of an operand without its data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The element type.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Dims,
}

/// What is known of a result before it is computed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The element type.
    pub dtype: DType,
    /// The length of each axis, unless that depends on the operands' values.
    pub shape: Option<Dims>,
}

impl Signature {
    /// Returns that of `tensor`.
    pub fn of(tensor: &Tensor) -> Self {
        Self { dtype: tensor.dtype(), shape: tensor.shape().into() }
    }

    /// Returns the number of elements.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Returns the bytes that they take.
    pub fn bytes(&self) -> usize {
        self.size().saturating_mul(self.dtype.size())
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        Layout::contiguous(&self.shape, Order::C)
    }

    /// Checks that the operation is defined for this dtype.
    pub(super) fn require(&self, is_defined: impl FnOnce(DType) -> bool) -> Result<()> {
        if is_defined(self.dtype) { Ok(()) } else { Err(Error::dtype(RULE, self.dtype)) }
    }

    pub(super) fn require_order(&self) -> Result<()> {
        self.require(|dtype| !dtype.is_complex())
    }

    /// Returns the lengths, if there are `N`. `wanted` says what that is, such as "a matrix".
    pub(super) fn lengths<const N: usize>(&self, wanted: &str) -> Result<[usize; N]> {
        self.shape[..].try_into().map_err(|_| Error::rank(RULE, &self.shape, wanted))
    }

    /// Returns the batch axes, and the rows and columns of each matrix.
    pub(super) fn matrices(&self) -> Result<(&[usize], [usize; 2])> {
        let parts = self.shape.split_last_chunk().map(|(batch, &size)| (batch, size));
        parts.ok_or_else(|| Error::rank(RULE, &self.shape, "a matrix or a batch of them"))
    }

    /// Returns the shape with another length on `axis`.
    pub fn resized(&self, axis: usize, len: usize) -> Dims {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        shape
    }

    /// Checks that this and `other` fit together. `needed` says how they must.
    pub(super) fn require_fit(&self, other: &Self, fits: bool, needed: impl Display) -> Result<()> {
        if fits { Ok(()) } else { Err(self.misfit(other, needed)) }
    }

    #[cold]
    pub(super) fn misfit(&self, other: &Self, needed: impl Display) -> Error {
        let message = format_args!(
            "needs {needed}, but the shapes are {:?} and {:?}",
            self.shape, other.shape
        );
        Error::shapes(RULE, &self.shape, &other.shape, message)
    }
}

/// Prints as `f32[2, 3]`.
impl Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}

impl Outcome {
    pub(super) fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: Some(shape.into()) }
    }

    /// Returns the outcome whose shape is `parts`, end to end.
    pub(super) fn joined(dtype: DType, parts: &[&[usize]]) -> Self {
        Self { dtype, shape: Some(parts.iter().copied().flatten().copied().collect()) }
    }

    /// Returns the outcome whose shape depends on the values.
    pub(super) fn shapeless(dtype: DType) -> Self {
        Self { dtype, shape: None }
    }

    pub(super) fn check_size(&self) -> Result<()> {
        self.shape.iter().try_for_each(|shape| check_shape("layout", shape))
    }

    pub(crate) fn admits(&self, shape: &[usize]) -> bool {
        self.shape.as_ref().is_none_or(|own| own == shape)
    }
}
