//! Views, which share their tensor's memory. Each is as the [`ArrayRef`] method of its name.

#[cfg(doc)]
use nd_index::ArrayRef;
use nd_index::kernel::or_panic;
use nd_index::resolve::{Indices, resolve_axis, resolve_cut, resolve_shape, saturate};
use nd_index::{
    Axes, Dims, ElementIndex, Error, Layout, Order, Position, Result, Sections, Selector, Shape,
    scratch,
};

use super::named;
use crate::Tensor;
use crate::op::{Arrange, Op, View};

impl Tensor {
    #[track_caller]
    fn seen(&self, operation: &'static str, view: View) -> Result<Self> {
        Op::View(view).of_borrowed(operation, [self])
    }

    /// Returns the view with the shape of `layout`, which differs only in axes of length 1.
    #[track_caller]
    fn reshaped(&self, operation: &'static str, layout: &Layout) -> Result<Self> {
        self.seen(operation, View::Reshape(layout.shape().into()))
    }

    /// Returns the view that `selector` picks on a resolved axis.
    #[track_caller]
    pub(crate) fn picked(
        &self,
        operation: &'static str,
        selector: impl Into<Selector>,
        axis: usize,
    ) -> Result<Self> {
        let mut selectors = vec![Selector::ALL; axis];
        selectors.push(selector.into());
        self.seen(operation, View::Slice(selectors))
    }

    /// As [`ArrayRef::slice`].
    #[track_caller]
    pub fn slice(&self, selectors: &[Selector]) -> Result<Self> {
        let view = || View::Slice(selectors.into());
        if self.is_recording() {
            return self.seen("slice", view());
        }
        // Listing the selectors would take as long as the rest.
        let sliced = named("slice", || self.sliced(selectors));
        if cfg!(debug_assertions) {
            Op::View(view()).debug_check([self], &sliced);
        }
        sliced
    }

    /// As [`ArrayRef::slice_axis`].
    #[track_caller]
    pub fn slice_axis(&self, selector: impl Into<Selector>, axis: impl Position) -> Result<Self> {
        named("slice_axis", || {
            self.picked("slice_axis", selector, resolve_axis("slice_axis", axis, self.rank())?)
        })
    }

    /// As [`ArrayRef::index_axis`].
    #[track_caller]
    pub fn index_axis(&self, index: impl Position, axis: impl Position) -> Result<Self> {
        named("index_axis", || {
            self.picked("index_axis", index, resolve_axis("index_axis", axis, self.rank())?)
        })
    }

    /// Returns the element at `index`, which has a position for each axis, as a tensor of rank 0.
    #[doc(alias("getDouble", "getScalar"))]
    #[track_caller]
    pub fn get(&self, index: impl ElementIndex) -> Result<Self> {
        named("get", || {
            let selectors = Vec::from_iter(index.positions().iter().map(|&at| Selector::from(at)));
            if selectors.len() != self.rank() {
                return Err(Error::rank(
                    "get",
                    self.shape(),
                    format_args!("{} axes", selectors.len()),
                ));
            }
            self.seen("get", View::Slice(selectors))
        })
    }

    /// As [`ArrayRef::row`].
    #[track_caller]
    pub fn row(&self, index: impl Position) -> Result<Self> {
        named("row", || self.layout().row(index).and_then(|_| self.picked("row", index, 0)))
    }

    /// As [`ArrayRef::column`].
    #[track_caller]
    pub fn column(&self, index: impl Position) -> Result<Self> {
        named("column", || {
            self.layout().column(index).and_then(|_| self.picked("column", index, 1))
        })
    }

    /// As [`ArrayRef::flip`].
    #[track_caller]
    pub fn flip(&self, axes: impl Axes) -> Result<Self> {
        named("flip", || self.seen("flip", View::Flip(axes.resolve("flip", self.rank())?)))
    }

    /// As [`ArrayRef::diagonal`].
    #[track_caller]
    pub fn diagonal(&self, k: impl Position) -> Result<Self> {
        self.seen("diagonal", View::Diagonal(saturate(k.exactly())))
    }

    /// As [`ArrayRef::windows`].
    #[track_caller]
    pub fn windows(&self, size: usize, axis: impl Position) -> Result<Self> {
        named("windows", || {
            self.seen(
                "windows",
                View::Windows { size, axis: resolve_axis("windows", axis, self.rank())? },
            )
        })
    }

    /// As [`ArrayRef::squeeze`].
    #[track_caller]
    pub fn squeeze(&self) -> Self {
        or_panic(self.reshaped("squeeze", &self.layout().squeeze()))
    }

    /// As [`ArrayRef::squeeze_axis`].
    #[track_caller]
    pub fn squeeze_axis(&self, axes: impl Axes) -> Result<Self> {
        named("squeeze_axis", || self.reshaped("squeeze_axis", &self.layout().squeeze_axis(axes)?))
    }

    /// As [`ArrayRef::expand_dims`].
    #[track_caller]
    pub fn expand_dims(&self, axes: impl Axes) -> Result<Self> {
        named("expand_dims", || self.reshaped("expand_dims", &self.layout().expand_dims(axes)?))
    }

    /// As [`ArrayRef::permute`].
    #[track_caller]
    pub fn permute(&self, axes: impl Axes) -> Result<Self> {
        named("permute", || {
            self.seen("permute", View::Permute(axes.resolve("permute", self.rank())?))
        })
    }

    /// As [`ArrayRef::t`].
    #[doc(alias = "transpose")]
    #[track_caller]
    pub fn t(&self) -> Self {
        let view = || View::Permute((0..self.rank()).rev().collect());
        if self.is_recording() {
            return or_panic(self.seen("t", view()));
        }
        // Checking the axes would take as long as the rest.
        let transposed = Ok(self.transposed());
        if cfg!(debug_assertions) {
            Op::View(view()).debug_check([self], &transposed);
        }
        or_panic(transposed)
    }

    /// As [`ArrayRef::swap_axes`].
    #[track_caller]
    pub fn swap_axes(&self, first: impl Position, second: impl Position) -> Result<Self> {
        named("swap_axes", || {
            let mut axes: Dims = (0..self.rank()).collect();
            axes.swap(
                resolve_axis("swap_axes", first, self.rank())?,
                resolve_axis("swap_axes", second, self.rank())?,
            );
            self.seen("swap_axes", View::Permute(axes))
        })
    }

    /// As [`ArrayRef::move_axis`].
    #[track_caller]
    pub fn move_axis(&self, from: impl Position, to: impl Position) -> Result<Self> {
        named("move_axis", || {
            let mut axes = Vec::from_iter(0..self.rank());
            let moved = axes.remove(resolve_axis("move_axis", from, self.rank())?);
            axes.insert(resolve_axis("move_axis", to, self.rank())?, moved);
            self.seen("move_axis", View::Permute(axes[..].into()))
        })
    }

    /// As [`ArrayRef::broadcast_to`].
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl Shape) -> Result<Self> {
        self.seen("broadcast_to", View::Broadcast(shape.lengths().into()))
    }

    /// As [`ArrayRef::reshape`]: a view where the strides allow it, else a copy.
    #[track_caller]
    pub fn reshape(&self, shape: impl Shape) -> Result<Self> {
        named("reshape", || {
            self.seen(
                "reshape",
                View::Reshape(resolve_shape("reshape", shape.lengths(), self.len())?),
            )
        })
    }

    /// As [`ArrayRef::reshape_with`].
    #[track_caller]
    pub fn reshape_with(&self, shape: impl Shape, order: Order) -> Result<Self> {
        named("reshape", || {
            let mut shape = resolve_shape("reshape", shape.lengths(), self.len())?;
            if order == Order::C {
                return self.reshape(shape);
            }
            shape.reverse();
            Ok(self.t().reshape(shape)?.t())
        })
    }

    /// As [`ArrayRef::ravel`].
    #[doc(alias = "flatten")]
    #[track_caller]
    pub fn ravel(&self) -> Result<Self> {
        self.ravel_with(Order::C)
    }

    /// As [`ArrayRef::ravel_with`].
    #[track_caller]
    pub fn ravel_with(&self, order: Order) -> Result<Self> {
        named("ravel", || self.reshape_with([self.len()], order))
    }

    /// As [`ArrayRef::to_order`]. The copy keeps no other memory alive.
    #[doc(alias("copy", "to_owned", "dup"))]
    #[track_caller]
    pub fn to_order(&self, order: Order) -> Result<Self> {
        Op::Arrange(Arrange::Copy(order)).of_borrowed("to_order", [self])
    }

    /// As [`ArrayRef::to_contiguous`].
    #[track_caller]
    pub fn to_contiguous(&self, order: Order) -> Result<Self> {
        if self.is_contiguous(order) {
            Ok(self.clone())
        } else {
            named("to_contiguous", || self.to_order(order))
        }
    }

    /// Returns a view of the real parts. A tensor that is not complex is its own.
    #[track_caller]
    pub fn real(&self) -> Self {
        if self.dtype().is_complex() {
            or_panic(self.seen("real", View::Real))
        } else {
            self.clone()
        }
    }

    /// Returns a view of the imaginary parts, which are 0 if the tensor is not complex.
    #[track_caller]
    pub fn imag(&self) -> Self {
        or_panic(match self.dtype().is_complex() {
            true => self.seen("imag", View::Imag),
            false => Self::scalar(0, self.dtype()).and_then(|zero| zero.broadcast_to(self.shape())),
        })
    }

    /// As [`ArrayRef::split_at`].
    #[track_caller]
    pub fn split_at(&self, position: impl Position, axis: impl Position) -> Result<(Self, Self)> {
        named("split_at", || {
            let axis = resolve_axis("split_at", axis, self.rank())?;
            let cut = resolve_cut("split_at", position, axis, self.shape()[axis])?;
            Ok((self.picked("split_at", ..cut, axis)?, self.picked("split_at", cut.., axis)?))
        })
    }

    /// As [`ArrayRef::split`].
    #[track_caller]
    pub fn split(&self, sections: impl Sections, axis: impl Position) -> Result<Vec<Self>> {
        named("split", || {
            let axis = resolve_axis("split", axis, self.rank())?;
            let ends = sections.ends("split", axis, self.shape()[axis])?;
            let mut parts = scratch::with_room("split", ends.len())?;
            for (start, end) in [0].iter().chain(&ends).zip(&ends) {
                parts.push(self.picked("split", *start..*end, axis)?);
            }
            Ok(parts)
        })
    }

    /// Returns the views that [`ArrayRef::chunks`] gives.
    #[track_caller]
    pub fn chunks(&self, size: usize, axis: impl Position) -> Result<Vec<Self>> {
        named("chunks", || {
            let axis = resolve_axis("chunks", axis, self.rank())?;
            if size == 0 {
                return Err(Error::invalid("chunks", "the size must not be 0"));
            }
            let starts = (0..self.shape()[axis]).step_by(size);
            let mut parts = scratch::with_room("chunks", starts.len())?;
            for start in starts {
                parts.push(self.picked("chunks", start..start.saturating_add(size), axis)?);
            }
            Ok(parts)
        })
    }

    /// Returns the views that [`ArrayRef::tensors_along`] gives.
    #[doc(alias("tensorsAlongDimension", "TAD"))]
    #[track_caller]
    pub fn tensors_along(&self, axes: impl Axes) -> Result<Vec<Self>> {
        named("tensors_along", || {
            let spanned = axes.resolve("tensors_along", self.rank())?;
            let others = Vec::from_iter((0..self.rank()).filter(|axis| !spanned.contains(axis)));
            let lengths = Dims::from_iter(others.iter().map(|&axis| self.shape()[axis]));
            let mut parts = scratch::with_room("tensors_along", lengths.iter().product())?;
            for index in Indices::new(lengths, Order::C) {
                let mut selectors = vec![Selector::ALL; self.rank()];
                for (&axis, &position) in others.iter().zip(&index) {
                    selectors[axis] = position.into();
                }
                parts.push(self.seen("tensors_along", View::Slice(selectors))?);
            }
            Ok(parts)
        })
    }

    /// As [`ArrayRef::unstack`].
    #[doc(alias("rows", "columns", "axis_iter"))]
    #[track_caller]
    pub fn unstack(&self, axis: impl Position) -> Result<Vec<Self>> {
        named("unstack", || {
            let axis = resolve_axis("unstack", axis, self.rank())?;
            let mut parts = scratch::with_room("unstack", self.shape()[axis])?;
            for index in 0..self.shape()[axis] {
                parts.push(self.picked("unstack", index, axis)?);
            }
            Ok(parts)
        })
    }
}
