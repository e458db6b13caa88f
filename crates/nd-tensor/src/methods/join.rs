//! Building tensors out of others.

use std::borrow::Borrow;

#[cfg(doc)]
use nd_index::ArrayRef;
use nd_index::resolve::{resolve_axis, saturate};
use nd_index::{Dims, Error, ErrorKind, Indexing, Order, Pad, Position, Result, Shape};

use super::named;
use crate::Tensor;
use crate::argument::{IntoArgument, Positions, TensorOperand, unified, unify};
use crate::op::{Arrange, Op};

/// Returns some tensors in the type that they meet in. There must be one.
pub(super) fn gathered(tensors: impl IntoIterator<Item: Borrow<Tensor>>) -> Result<Vec<Tensor>> {
    let tensors = unify(
        tensors.into_iter().map(|tensor| tensor.borrow().clone().into_argument()),
        |dtype| dtype,
    )?;
    if tensors.is_empty() {
        Err(Error::new("join", ErrorKind::Empty, "needs at least one tensor"))
    } else {
        Ok(tensors)
    }
}

/// Joins `tensors` along an axis, after `prepare` has given each the axes that it needs. `axis` gets their rank.
#[track_caller]
fn join(
    operation: &'static str,
    tensors: Result<Vec<Tensor>>,
    prepare: &dyn Fn(&Tensor) -> Result<Tensor>,
    axis: &dyn Fn(usize) -> Result<usize>,
) -> Result<Tensor> {
    named(operation, || {
        let tensors = tensors?.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        Op::Arrange(Arrange::Concat(axis(tensors[0].rank())?)).one(operation, tensors)
    })
}

fn at_least(tensor: &Tensor, rank: usize) -> Result<Tensor> {
    tensor.expand_dims(&[0, 1][..rank.saturating_sub(tensor.rank())])
}

/// As [`nd_index::concat()`].
#[doc(alias = "concatenate")]
#[track_caller]
pub fn concat(
    tensors: impl IntoIterator<Item: Borrow<Tensor>>,
    axis: impl Position,
) -> Result<Tensor> {
    join("concat", gathered(tensors), &|tensor| Ok(tensor.clone()), &|rank| {
        resolve_axis("concat", axis, rank)
    })
}

/// As [`nd_index::stack`].
#[track_caller]
pub fn stack(
    tensors: impl IntoIterator<Item: Borrow<Tensor>>,
    axis: impl Position,
) -> Result<Tensor> {
    named("stack", || {
        let new_axis = |rank| resolve_axis("stack", axis, rank);
        join(
            "stack",
            gathered(tensors),
            &|tensor| tensor.expand_dims(new_axis(tensor.rank() + 1)?),
            &new_axis,
        )
    })
}

/// As [`nd_index::vstack`].
#[track_caller]
pub fn vstack(tensors: impl IntoIterator<Item: Borrow<Tensor>>) -> Result<Tensor> {
    join("vstack", gathered(tensors), &|tensor| at_least(tensor, 2), &|_| Ok(0))
}

/// As [`nd_index::hstack`].
#[track_caller]
pub fn hstack(tensors: impl IntoIterator<Item: Borrow<Tensor>>) -> Result<Tensor> {
    join("hstack", gathered(tensors), &|tensor| at_least(tensor, 1), &|rank| {
        Ok(usize::from(rank > 1))
    })
}

/// As [`nd_index::meshgrid`]. Each result is a view of its vector, and keeps that one's dtype.
#[track_caller]
pub fn meshgrid(
    vectors: impl IntoIterator<Item: Borrow<Tensor>>,
    indexing: Indexing,
) -> Result<Vec<Tensor>> {
    named("meshgrid", || {
        let vectors = Vec::from_iter(vectors.into_iter().map(|vector| vector.borrow().clone()));
        if let Some(other) = vectors.iter().find(|vector| vector.rank() != 1) {
            return Err(Error::rank("meshgrid", other.shape(), "vectors"));
        }
        let rank = vectors.len();
        let axis_of =
            |i: usize| if indexing == Indexing::Xy && rank > 1 && i < 2 { 1 - i } else { i };
        let shape: Dims = (0..rank).map(|axis| vectors[axis_of(axis)].len()).collect();
        let spread = |i: usize| {
            vectors[i]
                .expand_dims(Vec::from_iter((0..rank).filter(|&axis| axis != axis_of(i))))?
                .broadcast_to(&shape)
        };
        (0..rank).map(spread).collect()
    })
}

impl Tensor {
    /// Makes each axis `outer` copies of itself, in which each position comes `inner` times. `counts`
    /// gives that pair for each axis.
    fn multiplied(&self, counts: &dyn Fn(usize) -> (usize, usize)) -> Result<Self> {
        let [mut shape, mut own, mut wide] = [(); 3].map(|()| Dims::new());
        for (axis, &len) in self.shape().iter().enumerate() {
            let (outer, inner) = counts(axis);
            shape.push(outer.saturating_mul(len).saturating_mul(inner));
            // Leaving out the axes of length 1 keeps the rank within its limit.
            for (len, count) in
                [(1, outer), (len, len), (1, inner)].into_iter().filter(|&(_, count)| count != 1)
            {
                own.push(len);
                wide.push(count);
            }
        }
        if shape.contains(&0) {
            return Self::zeros(shape, self.dtype());
        }
        self.reshape(own)?.broadcast_to(wide)?.reshape(shape)
    }

    /// As [`ArrayRef::tile`].
    #[track_caller]
    pub fn tile(&self, counts: impl Shape) -> Result<Self> {
        named("tile", || {
            let counts = counts.lengths();
            let tensor =
                self.expand_dims(Vec::from_iter(0..counts.len().saturating_sub(self.rank())))?;
            let missing = tensor.rank() - counts.len();
            tensor.multiplied(&|axis| (axis.checked_sub(missing).map_or(1, |i| counts[i]), 1))
        })
    }

    /// As [`ArrayRef::repeat`].
    #[track_caller]
    pub fn repeat(&self, count: usize, axis: impl Position) -> Result<Self> {
        named("repeat", || {
            let axis = resolve_axis("repeat", axis, self.rank())?;
            self.multiplied(&|other| (1, if other == axis { count } else { 1 }))
        })
    }

    /// As [`ArrayRef::repeat_each`].
    #[track_caller]
    pub fn repeat_each(&self, counts: impl Positions, axis: impl Position) -> Result<Self> {
        named("repeat_each", || {
            let op = Arrange::RepeatEach(resolve_axis("repeat_each", axis, self.rank())?);
            Op::Arrange(op).one("repeat_each", [self.clone(), counts.into_positions()?])
        })
    }

    /// As [`ArrayRef::roll`].
    #[track_caller]
    pub fn roll(&self, shift: impl Position, axis: impl Position) -> Result<Self> {
        named("roll", || {
            let axis = resolve_axis("roll", axis, self.rank())?;
            let cut =
                (-shift.exactly()).checked_rem_euclid(self.shape()[axis] as i128).unwrap_or(0);
            let (front, back) = self.split_at(cut as usize, axis)?;
            Op::Arrange(Arrange::Concat(axis)).one("roll", [back, front])
        })
    }

    /// As [`ArrayRef::pad`]. A constant is taken as by [`scalar`](Self::scalar).
    #[track_caller]
    pub fn pad(&self, margins: impl AsRef<[(usize, usize)]>, fill: Pad<f64>) -> Result<Self> {
        named("pad", || match fill {
            Pad::Constant(value) => self.pad_with(margins, Self::scalar(value, self.dtype())?),
            _ => Op::Arrange(Arrange::Pad(margins.as_ref().into(), fill.map(drop)))
                .one("pad", [self.clone()]),
        })
    }

    /// Like [`pad`](Self::pad), with any number or a tensor of rank 0 as the constant.
    #[track_caller]
    pub fn pad_with(
        &self,
        margins: impl AsRef<[(usize, usize)]>,
        value: impl TensorOperand,
    ) -> Result<Self> {
        named("pad", || {
            let op = Op::Arrange(Arrange::Pad(margins.as_ref().into(), Pad::Constant(())));
            op.one("pad", unified!(self, value)?)
        })
    }

    /// As [`ArrayRef::diag`].
    #[track_caller]
    pub fn diag(&self, k: impl Position) -> Result<Self> {
        named("diag", || match self.rank() {
            2 => self.diagonal(k)?.to_order(Order::C),
            _ => Op::Arrange(Arrange::Diag(saturate(k.exactly()))).one("diag", [self.clone()]),
        })
    }

    /// As [`ArrayRef::triu`].
    #[track_caller]
    pub fn triu(&self, k: impl Position) -> Result<Self> {
        Op::Arrange(Arrange::Triu(saturate(k.exactly()))).one("triu", [self.clone()])
    }

    /// As [`ArrayRef::tril`].
    #[track_caller]
    pub fn tril(&self, k: impl Position) -> Result<Self> {
        Op::Arrange(Arrange::Tril(saturate(k.exactly()))).one("tril", [self.clone()])
    }
}
