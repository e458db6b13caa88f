//! Selections that copy, and the writers that mirror them.
//!
//! A writer consumes its tensor and returns the changed one, in the type that it and the values meet
//! in. It writes in place if nothing shares the memory.

#[cfg(doc)]
use nd_index::ArrayRef;
use nd_index::resolve::resolve_axis;
use nd_index::{DType, Position, Result, Scatter, Selector};

use super::named;
use crate::Tensor;
use crate::argument::{Argument, IntoArgument, Mask, Positions, TensorOperand, unify};
use crate::op::{Indexer, Op, Search};

impl Tensor {
    #[track_caller]
    fn gather(&self, operation: &'static str, indexer: Indexer, index: &Self) -> Result<Self> {
        Op::Gather(indexer).of_borrowed(operation, [self, index])
    }

    #[track_caller]
    fn write(
        self,
        operation: &'static str,
        op: Op,
        values: Argument<'_>,
        index: Option<Result<Self>>,
    ) -> Result<Self> {
        named(operation, || {
            let mut operands = unify([self.into_argument(), values], |dtype| dtype)?;
            operands.extend(index.transpose()?);
            op.one(operation, operands)
        })
    }

    /// As [`ArrayRef::select`].
    #[track_caller]
    pub fn select(&self, selectors: &[Selector]) -> Result<Self> {
        Op::Gather(Indexer::Select(selectors.into())).one("select", [self.clone()])
    }

    /// As [`ArrayRef::take`].
    #[track_caller]
    pub fn take(&self, positions: impl Positions, axis: impl Position) -> Result<Self> {
        named("take", || {
            let indexer = Indexer::Take(resolve_axis("take", axis, self.rank())?);
            self.gather("take", indexer, &positions.into_positions()?)
        })
    }

    /// As [`ArrayRef::gather_nd`].
    #[track_caller]
    pub fn gather_nd(&self, points: impl Positions) -> Result<Self> {
        named("gather_nd", || self.gather("gather_nd", Indexer::Points, &points.into_positions()?))
    }

    /// As [`ArrayRef::take_along_axis`].
    #[track_caller]
    pub fn take_along_axis(&self, positions: impl Positions, axis: impl Position) -> Result<Self> {
        named("take_along_axis", || {
            let indexer = Indexer::Along(resolve_axis("take_along_axis", axis, self.rank())?);
            self.gather("take_along_axis", indexer, &positions.into_positions()?)
        })
    }

    /// As [`ArrayRef::mask_select`].
    #[track_caller]
    pub fn mask_select(&self, mask: impl Mask) -> Result<Self> {
        named("mask_select", || self.gather("mask_select", Indexer::Mask, &mask.into_mask()?))
    }

    /// Returns the tensor as [`ArrayRef::put`] would leave it. With `s![]`, it overwrites all.
    #[doc(alias("assign", "fill"))]
    #[track_caller]
    pub fn put(self, selectors: &[Selector], values: impl TensorOperand) -> Result<Self> {
        self.write(
            "put",
            Op::Scatter(Indexer::Select(selectors.into()), Scatter::Assign),
            values.into_argument(),
            None,
        )
    }

    /// Returns the tensor as [`ArrayRef::put_along_axis`] would leave it.
    #[track_caller]
    pub fn put_along_axis(
        self,
        positions: impl Positions,
        values: impl TensorOperand,
        axis: impl Position,
    ) -> Result<Self> {
        named("put_along_axis", || {
            let op = Op::Scatter(
                Indexer::Along(resolve_axis("put_along_axis", axis, self.rank())?),
                Scatter::Assign,
            );
            self.write(
                "put_along_axis",
                op,
                values.into_argument(),
                Some(positions.into_positions()),
            )
        })
    }

    /// Returns the tensor as [`ArrayRef::mask_assign`] would leave it.
    #[track_caller]
    pub fn mask_assign(self, mask: impl Mask, values: impl TensorOperand) -> Result<Self> {
        self.write(
            "mask_assign",
            Op::Scatter(Indexer::Mask, Scatter::Assign),
            values.into_argument(),
            Some(mask.into_mask()),
        )
    }

    /// Returns the tensor as [`ArrayRef::scatter`] would leave it.
    ///
    /// ```
    /// use nd_index::{DType, Scatter, array};
    /// use nd_tensor::Tensor;
    ///
    /// let counts = Tensor::zeros([3], DType::I32)?.scatter(Scatter::Add, [2, 0, 2], 1, 0)?;
    /// assert_eq!(counts.into_array::<i32>()?, array![1, 0, 2]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter(
        self,
        how: Scatter,
        positions: impl Positions,
        values: impl TensorOperand,
        axis: impl Position,
    ) -> Result<Self> {
        named("scatter", || {
            let op = Op::Scatter(Indexer::Take(resolve_axis("scatter", axis, self.rank())?), how);
            self.write("scatter", op, values.into_argument(), Some(positions.into_positions()))
        })
    }

    /// Returns the tensor as [`ArrayRef::scatter_nd`] would leave it.
    #[track_caller]
    pub fn scatter_nd(
        self,
        how: Scatter,
        points: impl Positions,
        values: impl TensorOperand,
    ) -> Result<Self> {
        self.write(
            "scatter_nd",
            Op::Scatter(Indexer::Points, how),
            values.into_argument(),
            Some(points.into_positions()),
        )
    }

    /// As [`ArrayRef::flatnonzero`].
    #[track_caller]
    pub fn flatnonzero(&self) -> Result<Self> {
        named("flatnonzero", || {
            Op::Search(Search::FlatNonzero).one("flatnonzero", [self.to_dtype(DType::Bool)?])
        })
    }

    /// As [`ArrayRef::nonzero`].
    #[track_caller]
    pub fn nonzero(&self) -> Result<Vec<Self>> {
        named("nonzero", || {
            let mut rest = self.flatnonzero()?;
            let mut coordinates = Vec::new();
            for &len in self.shape().iter().skip(1).rev() {
                let outer = rest.floor_div(len)?;
                coordinates.push(rest.floor_mod(len)?);
                rest = outer;
            }
            coordinates.extend((self.rank() > 0).then_some(rest));
            coordinates.reverse();
            Ok(coordinates)
        })
    }

    /// As [`ArrayRef::argwhere`].
    #[track_caller]
    pub fn argwhere(&self) -> Result<Self> {
        named("argwhere", || match self.rank() {
            0 => Self::zeros([self.flatnonzero()?.len(), 0], DType::I64),
            _ => crate::stack(self.nonzero()?, 1),
        })
    }
}
