//! Running steps a band at a time, with the bands shared among threads.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use nd_index::resolve::{AxisSet, inverse_order};
use nd_index::threads::{sharers, thread_count};
use nd_index::{DType, Dims, Result};
use nd_linalg::Backend;
use nd_tensor::Tensor;
use nd_tensor::op::{Op, Reduction, Signature, by_bands};

use super::BAND;
use super::division::Cuts;
use crate::compile::schedule::Schedule;

/// The band of a transposed operand is slow to read, unless it lies in runs of this many bytes.
const LONG_RUN: usize = 2 << 10;

/// A thread takes a multiple of this many rows, which fills a product's tiles.
const TILE: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Banded {
    pub(super) rows: usize,
    pub(super) heights: Heights,
    pub(super) cuts: Cuts,
    /// Each result, and how its parts are merged, unless they are stacked.
    pub(super) results: Vec<(Signature, Option<Reduction>)>,
    pub(super) of_all_rows: Schedule,
}

#[derive(Clone, Debug)]
pub(super) enum Heights {
    /// Each band but the last has so many rows.
    Fixed { height: usize, of_band: Schedule, of_last_band: Schedule },
    /// Each thread has one band, and the steps suit any number of rows. `work` is the cost of them all.
    Shared { work: usize },
}

/// So many rows, in bands of which all but the last have one height.
#[derive(Clone, Copy)]
struct Bands {
    rows: usize,
    height: usize,
}

impl Bands {
    fn count(self) -> usize {
        self.rows.div_ceil(self.height)
    }

    fn band(self, number: usize) -> Range<usize> {
        number * self.height..self.rows.min((number + 1) * self.height)
    }

    /// Tells whether a band of `operand` is many short runs.
    fn scatters(self, operand: &Tensor, axis: usize) -> bool {
        let steps = operand.layout().strides().iter().map(|stride| stride.unsigned_abs());
        let own = operand.layout().strides()[axis].unsigned_abs();
        let has_outer_axis = steps.zip(operand.shape()).any(|(step, &len)| len > 1 && step > own);
        has_outer_axis && (1..LONG_RUN).contains(&(self.height * own * operand.dtype().size()))
    }

    /// Returns the stack of a result's bands, with its axes in `order`, and the rows that each band has in it.
    fn stacked(
        self,
        (signature, merge): &(Signature, Option<Reduction>),
        order: &[usize],
    ) -> (Signature, usize) {
        let lengths = order.iter().map(|&axis| signature.shape[axis]);
        let shape = merge.map(|_| self.count()).into_iter().chain(lengths).collect();
        (Signature { dtype: signature.dtype, shape }, if merge.is_some() { 1 } else { self.height })
    }

    fn merged(self, stack: Tensor, merge: Option<Reduction>) -> Result<Tensor> {
        match merge {
            None => Ok(stack),
            Some(Reduction::Mean) => {
                // The weights have a mean of 1, so that no term is far from its part.
                let weight =
                    |number| (self.band(number).len() * self.count()) as f64 / self.rows as f64;
                let weights = Vec::from_iter((0..self.count()).map(weight));
                let parts = stack.to_dtype(DType::F64)?.move_axis(0, -1)?;
                parts.try_mul(weights)?.mean_axis(-1)?.to_dtype(stack.dtype())
            }
            Some(merge) => Op::Reduce(merge, AxisSet::of(&[0])).one("compile", [stack]),
        }
    }
}

impl Banded {
    /// Returns the bytes that its threads hold at once.
    pub(crate) fn buffer_bytes(&self) -> usize {
        match &self.heights {
            Heights::Fixed { of_band, .. } => of_band.buffer_bytes() * thread_count(),
            Heights::Shared { .. } => self.of_all_rows.buffer_bytes(),
        }
    }

    pub(crate) fn run(&self, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let rows = self.rows;
        let (height, work) = match self.heights {
            Heights::Fixed { height, .. } => (height, rows.div_ceil(height) * BAND),
            Heights::Shared { work } => (rows.div_ceil(sharers(work)).next_multiple_of(TILE), work),
        };
        let bands = Bands { rows, height };
        let count = bands.count();
        let is_scattered = |(operand, cut): (&Tensor, &Option<usize>)| {
            cut.is_some_and(|axis| bands.scatters(operand, axis))
        };
        if count == 1 || operands.iter().zip(&self.cuts).any(is_scattered) {
            return self.of_all_rows.run(operands, &mut || {});
        }
        let orders =
            Vec::from_iter(self.results.iter().map(|result| self.order(result, &operands)));
        let stacked = Vec::from_iter(
            self.results.iter().zip(&orders).map(|(result, order)| bands.stacked(result, order)),
        );
        let backend = Backend::current();
        let stacks = by_bands(count, &stacked, work, &|number| {
            backend.scope(|| self.run_band(bands, number, &operands, &orders))
        })?;
        let mut results = Vec::new();
        for ((stack, (_, merge)), order) in stacks.into_iter().zip(&self.results).zip(&orders) {
            results.push(if order.is_sorted() {
                bands.merged(stack, *merge)
            } else {
                stack.permute(&inverse_order(order)[..])
            }?);
        }
        Ok(results)
    }

    /// Returns the results of one band, with their axes in `orders`.
    fn run_band(
        &self,
        bands: Bands,
        number: usize,
        operands: &[Tensor],
        orders: &[Dims],
    ) -> Result<Vec<Tensor>> {
        let cut = |(operand, cut): (&Tensor, &Option<usize>)| match *cut {
            Some(axis) => operand.slice_axis(bands.band(number), axis),
            None => Ok(operand.clone()),
        };
        let inputs = operands.iter().zip(&self.cuts).map(cut).collect::<Result<_>>()?;
        let schedule = match &self.heights {
            Heights::Fixed { of_last_band, .. } if number + 1 == bands.count() => of_last_band,
            Heights::Fixed { of_band, .. } => of_band,
            Heights::Shared { .. } => &self.of_all_rows,
        };
        let ordered = |(band, order): (Tensor, &Dims)| {
            if order.is_sorted() { Ok(band) } else { band.permute(&order[..]) }
        };
        schedule.run(inputs, &mut || {})?.into_iter().zip(orders).map(ordered).collect()
    }

    /// Returns the axes of a result as they will lie in memory, outermost first. Within a row, a stacked one follows an
    /// operand of its shape, as it would without bands. A transposition and its undoing then both stay views.
    fn order(
        &self,
        (signature, merge): &(Signature, Option<Reduction>),
        operands: &[Tensor],
    ) -> Dims {
        let mut order: Dims = (0..signature.shape.len()).collect();
        let is_model = |operand: &&Tensor| {
            operand.shape() == &signature.shape[..] && operand.layout().is_dense()
        };
        if let Some(model) = operands.iter().find(is_model).filter(|_| merge.is_none()) {
            order[1..].sort_by_key(|&axis| Reverse(model.layout().strides()[axis].unsigned_abs()));
        }
        order
    }
}

impl fmt::Display for Banded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schedule = match &self.heights {
            Heights::Fixed { height, of_band, .. } => {
                write!(f, "Bands of {height} rows").map(|()| of_band)?
            }
            Heights::Shared { .. } => {
                write!(f, "A band for each thread").map(|()| &self.of_all_rows)?
            }
        };
        let steps = Vec::from_iter(schedule.steps().map(|step| step.work.to_string()));
        write!(f, "[{}]", steps.join("; "))
    }
}
