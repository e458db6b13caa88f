//! The operations that change only a layout.

use nd_index::resolve::resolve_shape;
use nd_index::{Complex32, Complex64, DType, Dims, Layout, Order, Result, Selector};

use super::Arrange;
use super::rule::{Outcome, RULE, Signature};
use crate::{Tensor, dtypes};

/// Another way to see the elements of one operand. Each is as the [`Layout`] method of its name.
#[derive(Clone, Debug, PartialEq)]
pub enum View {
    /// What the selectors pick. None is a list.
    Slice(Vec<Selector>),
    /// The axes in this order.
    Permute(Dims),
    /// This shape, in row-major order. It is a copy where the strides demand one.
    Reshape(Dims),
    /// The elements repeated to fill this shape.
    Broadcast(Dims),
    /// These axes reversed.
    Flip(Dims),
    /// This diagonal of the last two axes.
    Diagonal(isize),
    /// Every run of `size` positions along `axis`.
    #[allow(missing_docs)]
    Windows { size: usize, axis: usize },
    /// The real parts of complex numbers.
    Real,
    /// Their imaginary parts.
    Imag,
}

impl View {
    /// Returns the layout of the view, and the offset of its first element.
    fn derive(&self, layout: &Layout) -> Result<(Layout, isize)> {
        let derived = match self {
            Self::Slice(selectors) => return layout.slice(selectors),
            Self::Flip(axes) => return layout.flip(&axes[..]),
            Self::Diagonal(k) => return layout.diagonal(*k),
            Self::Permute(axes) => layout.permute(&axes[..]),
            Self::Reshape(shape) => layout.reshape(shape, Order::C),
            Self::Broadcast(shape) => layout.broadcast_to(shape),
            Self::Windows { size, axis } => layout.windows(*size, *axis),
            Self::Real | Self::Imag => Ok(layout.clone()),
        };
        Ok((derived?, 0))
    }

    pub(super) fn outcome(&self, operand: &Signature) -> Result<Outcome> {
        let is_part = matches!(self, Self::Real | Self::Imag);
        operand.require(|dtype| !is_part || dtype.is_complex())?;
        let dtype = if is_part { dtypes::real(operand.dtype) } else { operand.dtype };
        Ok(Outcome::new(dtype, self.derive(&operand.layout()?)?.0.shape()))
    }

    pub(super) fn run(&self, tensor: &Tensor) -> Result<Tensor> {
        match (self, tensor.dtype()) {
            (Self::Real, DType::Complex32) => {
                return Ok(tensor.projected::<Complex32, _>(|z| z.real()));
            }
            (Self::Imag, DType::Complex32) => {
                return Ok(tensor.projected::<Complex32, _>(|z| z.imag()));
            }
            (Self::Real, _) => return Ok(tensor.projected::<Complex64, _>(|z| z.real())),
            (Self::Imag, _) => return Ok(tensor.projected::<Complex64, _>(|z| z.imag())),
            (Self::Reshape(shape), _) => {
                let shape = resolve_shape(RULE, shape, tensor.len())?;
                return match tensor.layout().restride(&shape, Order::C) {
                    // SAFETY: the layout reaches the same elements.
                    Some(layout) => Ok(unsafe { tensor.rearranged(layout, 0) }),
                    None => self.run(&Arrange::Copy(Order::C).run(std::slice::from_ref(tensor))?),
                };
            }
            _ => {}
        }
        let (layout, offset) = self.derive(tensor.layout())?;
        // SAFETY: a `Layout` method reaches only elements of the original, and gives 0 for none.
        Ok(unsafe { tensor.rearranged(layout, offset) })
    }
}

impl Tensor {
    /// Does [`View::Slice`].
    #[inline]
    pub(crate) fn sliced(&self, selectors: &[Selector]) -> Result<Self> {
        let (layout, offset) = self.layout().slice(selectors)?;
        // SAFETY: a slice reaches only elements of the original, and gives 0 for none.
        Ok(unsafe { self.rearranged(layout, offset) })
    }

    /// Does the [`View::Permute`] that reverses the axes.
    #[inline]
    pub(crate) fn transposed(&self) -> Self {
        // SAFETY: the layout reaches the same elements.
        unsafe { self.rearranged(self.layout().transpose(), 0) }
    }

    /// Returns the view that this is a broadcast of, with the same rank, if it is one.
    #[doc(hidden)]
    pub fn distinct(&self) -> Option<Self> {
        let axes = || self.shape().iter().zip(self.layout().strides());
        if self.is_empty() || !axes().any(|(&len, &stride)| len > 1 && stride == 0) {
            return None;
        }
        let selectors = axes()
            .map(|(_, &stride)| if stride == 0 { Selector::from(..1) } else { Selector::ALL });
        View::Slice(selectors.collect()).run(self).ok()
    }
}
