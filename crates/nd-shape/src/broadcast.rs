//! NumPy's broadcasting, and the layout of an element-wise result.

use core::cmp::Reverse;

use crate::layout::check_shape;
use crate::{Dims, Error, Layout, Order, Result, Shape};

/// Returns the shape that `left` and `right` broadcast to.
///
/// Shapes are aligned at their last axes. Two lengths must be equal, or one of them must be 1.
///
/// # Errors
/// Fails when they do not broadcast, or the result is too large.
///
/// # Examples
/// ```
/// assert_eq!(nd_shape::broadcast_shapes(&[2, 1], &[4])?, [2, 4]);
/// assert!(nd_shape::broadcast_shapes(&[2, 3], &[2]).is_err());
/// # Ok::<(), nd_shape::Error>(())
/// ```
pub fn broadcast_shapes(left: &[usize], right: &[usize]) -> Result<Dims> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = Dims::from(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            let message = format_args!("cannot broadcast {left:?} with {right:?}");
            return Err(Error::shapes("broadcast", left, right, message));
        }
    }
    check_shape("broadcast", &shape)?;
    Ok(shape)
}

impl Layout {
    /// Returns the layout that repeats the elements to fill `shape`, by strides of 0.
    ///
    /// # Errors
    /// Fails when this shape does not broadcast to `shape`, or `shape` is too large.
    pub fn broadcast_to(&self, shape: impl Shape) -> Result<Self> {
        let shape = shape.lengths();
        check_shape("broadcast_to", shape)?;
        self.check_broadcast("broadcast_to", shape)?;
        let stride = |axis| self.broadcast_stride(axis, shape.len());
        Ok(Self::from_axes(shape.iter().enumerate().map(|(axis, &len)| (len, stride(axis)))))
    }

    /// Tells whether this shape broadcasts to `target`.
    #[inline]
    pub fn broadcasts_to(&self, target: &[usize]) -> bool {
        let mut pairs = self.shape().iter().rev().zip(target.iter().rev());
        self.rank() <= target.len() && pairs.all(|(&len, &to)| len == to || len == 1)
    }

    /// Checks that this shape broadcasts to `target`.
    #[doc(hidden)]
    #[inline]
    pub fn check_broadcast(&self, operation: &'static str, target: &[usize]) -> Result<()> {
        if self.broadcasts_to(target) {
            return Ok(());
        }
        let shape = self.shape();
        let message = format_args!("cannot broadcast {shape:?} to {target:?}");
        Err(Error::shapes(operation, target, shape, message))
    }

    /// Returns the stride along `axis` of a shape of `rank` axes that this layout broadcasts to.
    #[inline]
    #[doc(hidden)]
    pub fn broadcast_stride(&self, axis: usize, rank: usize) -> isize {
        let (shape, strides) = self.parts();
        match (axis + shape.len()).checked_sub(rank) {
            Some(own) if shape[own] != 1 => strides[own],
            _ => 0,
        }
    }

    /// Returns the dense layout for an element-wise result of `operands`: their broadcast shape,
    /// with the axes in the order that they share, or else row-major.
    #[doc(hidden)]
    pub fn elementwise(operands: &[&Self]) -> Result<Self> {
        let shape =
            operands.iter().try_fold(Dims::new(), |s, o| broadcast_shapes(&s, o.shape()))?;
        let rank = shape.len();
        let step = |operand: &Self, axis| operand.broadcast_stride(axis, rank).unsigned_abs();
        let long_axes = || (0..rank).filter(|&axis| shape[axis] > 1);
        let follows = |operand: &Self, axes: &[usize]| {
            let steps = axes.iter().map(|&axis| step(operand, axis));
            steps.filter(|&step| step != 0).is_sorted_by_key(Reverse)
        };

        // Only an operand that spans every axis can propose an order.
        let lead = operands.iter().find(|o| long_axes().all(|axis| step(o, axis) != 0));
        let mut axes: Dims = long_axes().collect();
        if let Some(lead) = lead.filter(|lead| !follows(lead, &axes)) {
            axes.sort_unstable_by_key(|&axis| (Reverse(step(lead, axis)), axis));
            if operands.iter().all(|operand| follows(operand, &axes)) {
                let short_axes = (0..rank).filter(|&axis| shape[axis] <= 1);
                return Ok(Self::packed(&shape, axes.iter().rev().copied().chain(short_axes)));
            }
        }
        Ok(Self::ordered(&shape, Order::C))
    }
}
