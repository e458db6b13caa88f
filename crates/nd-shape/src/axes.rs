//! Arguments that name several axes.

use alloc::vec::Vec;

use crate::position::resolve_axis;
use crate::sealed::Sealed;
use crate::{Dims, Error, Position, Result};

/// One axis or several: a [`Position`], or an array, slice or `Vec` of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name axes",
    note = "write one axis, as in `-1`, or a list, as in `[0, 2]`"
)]
pub trait Axes: Sealed {
    #[doc(hidden)]
    fn positions(&self) -> &[impl Position];

    /// Returns the axes in the order given, each checked and named once.
    #[doc(hidden)]
    fn resolve(&self, operation: &'static str, rank: usize) -> Result<Dims> {
        let mut axes = Dims::new();
        for &axis in self.positions() {
            let axis = resolve_axis(operation, axis, rank)?;
            if axes.contains(&axis) {
                return Err(Error::invalid(operation, format_args!("axis {axis} is named twice")));
            }
            axes.push(axis);
        }
        Ok(axes)
    }
}

macro_rules! single_axes {
    ($($int:ty)*) => {$(
        impl Axes for $int {
            fn positions(&self) -> &[impl Position] {
                core::slice::from_ref(self)
            }
        }
    )*};
}

single_axes!(i32 i64 isize usize);

impl<P: Position, const N: usize> Axes for [P; N] {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl<P: Position> Axes for [P] {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl<P: Position> Axes for Vec<P> {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl<A: Axes + ?Sized> Axes for &A {
    fn positions(&self) -> &[impl Position] {
        (**self).positions()
    }
}

/// Asks a reduction to keep its axes at length 1, so that the result broadcasts against the input.
#[doc(alias = "keepdims")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keep<A>(pub A);

/// The axes of a reduction: [`Axes`], which are dropped from the result, or [`Keep`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name the axes of a reduction",
    note = "write one axis, as in `-1`, a list, as in `[0, 2]`, or either inside `Keep(..)`"
)]
pub trait ReduceAxes: Sealed {
    #[doc(hidden)]
    fn to_set(&self, operation: &'static str, rank: usize) -> Result<AxisSet>;
}

impl<A: Axes> ReduceAxes for A {
    fn to_set(&self, operation: &'static str, rank: usize) -> Result<AxisSet> {
        Ok(AxisSet::of(&self.resolve(operation, rank)?))
    }
}

impl<A> Sealed for Keep<A> {}

impl<A: Axes> ReduceAxes for Keep<A> {
    fn to_set(&self, operation: &'static str, rank: usize) -> Result<AxisSet> {
        Ok(self.0.to_set(operation, rank)?.kept())
    }
}

/// Checked axes in no order, and whether a reduction keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxisSet {
    bits: u64,
    keep: bool,
}

impl AxisSet {
    /// Every axis, whatever the rank.
    pub const ALL: Self = Self { bits: u64::MAX, keep: false };

    /// Returns the set of `axes`, each below [`MAX_RANK`](crate::MAX_RANK).
    pub fn of(axes: &[usize]) -> Self {
        Self { bits: axes.iter().fold(0, |bits, axis| bits | 1 << axis), keep: false }
    }

    /// Returns the same axes, kept at length 1 by a reduction.
    #[must_use]
    pub fn kept(self) -> Self {
        Self { keep: true, ..self }
    }

    /// Returns the other axes.
    #[must_use]
    pub fn complement(self) -> Self {
        Self { bits: !self.bits, ..self }
    }

    /// Tells whether `axis` is in the set.
    #[inline]
    pub fn contains(self, axis: usize) -> bool {
        self.bits >> axis & 1 == 1
    }

    /// Returns how many elements of `shape` go into each result of a reduction.
    pub fn count(self, shape: &[usize]) -> usize {
        (0..shape.len()).filter(|&axis| self.contains(axis)).map(|axis| shape[axis]).product()
    }

    /// Returns the shape that reducing `shape` gives.
    pub fn reduce(self, shape: &[usize]) -> Dims {
        let reduced =
            |(axis, &len)| if self.contains(axis) { self.keep.then_some(1) } else { Some(len) };
        shape.iter().enumerate().filter_map(reduced).collect()
    }
}

impl Sealed for AxisSet {}

impl ReduceAxes for AxisSet {
    fn to_set(&self, _: &'static str, _: usize) -> Result<AxisSet> {
        Ok(*self)
    }
}
