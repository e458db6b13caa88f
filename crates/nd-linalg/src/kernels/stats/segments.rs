//! Reductions by segment, as scatters.

use std::ops::BitOr;

use nd_index::During;
use nd_index::resolve::resolve_axis;
use nd_index::threads::try_split_mut;
use nd_index::{
    Array, ArrayRef, ArrayView, CowArray, Dims, Element, Error, ErrorKind, IndexArray, IndexInt,
    Position, Result, Scatter, Zip, scratch,
};

use super::tally::{self, COST, tally};
use crate::wide::{
    Double, HEADROOM, converted, elements, exact, is_finite, is_inexact, is_long_integer, share,
};

/// About how many elements are converted at a time.
const PIECE: usize = 1 << 15;

/// Gives a term for each element, in the name of an operation.
type Terms<T, A> = for<'a> fn(&'static str, &'a ArrayRef<T>) -> Result<CowArray<'a, A>>;

fn mapped<T: Element, A: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    f: impl Fn(T) -> A + Sync,
) -> Result<CowArray<'static, A>> {
    Zip::of(operation, array).seldom().checked_map(f).map(CowArray::from)
}

type Reduce<'a, T, U> = &'a dyn Fn(&ArrayRef<T>, usize) -> Result<Array<U>>;

/// An array, and the checked number of the segment of each position on one axis.
pub(super) struct Segments<'a, T, I> {
    operation: &'static str,
    array: &'a ArrayRef<T>,
    ids: ArrayView<'a, I>,
    count: usize,
    axis: usize,
}

/// Checks that there is an id below `count` for each position of `axis`.
#[inline(never)]
fn check_ids<I: IndexInt>(
    operation: &'static str,
    ids: &ArrayRef<I>,
    count: usize,
    shape: &[usize],
    axis: usize,
) -> Result<()> {
    if ids.shape() != [shape[axis]] {
        let message =
            format_args!("ids of shape {:?} do not match axis {axis} of {shape:?}", ids.shape());
        return Err(Error::shapes(operation, shape, ids.shape(), message));
    }
    let is_outside = move |id: I| id.saturated() as usize >= count;
    if Zip::of(operation, ids).up_to_avx2().reduce(false, is_outside, BitOr::bitor)
        && let Some(index) = ids.iter().find(|&&id| is_outside(id)).map(|id| id.exact())
    {
        let message = format_args!("id {index} is out of range for {count} segments");
        return Err(Error::new(operation, ErrorKind::index(index, axis, count), message));
    }
    Ok(())
}

#[inline(never)]
fn widened<I: IndexInt>(operation: &'static str, ids: &ArrayRef<I>) -> Result<Vec<i64>> {
    scratch::collect(operation, ids.iter().map(|id| id.exact() as i64))
}

impl<'a, T: Element, I: IndexInt> Segments<'a, T, I> {
    pub(super) fn new(
        operation: &'static str,
        array: &'a ArrayRef<T>,
        ids: &'a impl IndexArray<Int = I>,
        count: usize,
        axis: impl Position,
    ) -> Result<Self> {
        let axis = resolve_axis(operation, axis, array.rank())?;
        let ids = ids.positions();
        check_ids(operation, &ids, count, array.shape(), axis)?;
        Ok(Self { operation, array, ids, count, axis })
    }

    fn filled<A: Element>(&self, value: A) -> Result<Array<A>> {
        let mut shape = Dims::from(self.array.shape());
        shape[self.axis] = self.count;
        Array::try_full(shape, value).during(self.operation)
    }

    /// Combines the elements as they are, each segment starting from `identity`.
    pub(super) fn extremes(&self, how: Scatter, identity: T) -> Result<Array<T>> {
        self.combine(how, identity, |_, piece| Ok(piece.view().into()))
    }

    /// Combines the `terms` of the elements. Each part of the axis has results of its own, which are then combined in order.
    #[inline(never)]
    fn combine<A: Element>(
        &self,
        how: Scatter,
        identity: A,
        terms: Terms<T, A>,
    ) -> Result<Array<A>> {
        let len = self.ids.len();
        let width = self.array.len() / len.max(1);
        // A part of a long product easily leaves the range where the whole does not.
        let parts = match how {
            Scatter::Mul => 1,
            _ => tally::parts(self.array.len(), self.count.saturating_mul(width)),
        };
        let mut tables = (0..parts).map(|_| self.filled(identity)).collect::<Result<Vec<_>>>()?;
        let each = len.div_ceil(parts);
        try_split_mut(&mut tables, 1, self.array.len().saturating_mul(COST), |numbers, tables| {
            for (table, number) in tables.iter_mut().zip(numbers) {
                let end = len.min((number + 1) * each);
                // A piece at a time, the offsets stay in cache.
                let step = (PIECE / width.max(1)).max(1);
                for first in (number * each..end).step_by(step) {
                    let positions = first..end.min(first + step);
                    let piece = self.array.slice_axis(positions.clone(), self.axis)?;
                    let terms = terms(self.operation, &piece)?;
                    let ids = self.ids.slice_axis(positions, 0)?;
                    table.scatter(how, &*ids, &*terms, self.axis).during(self.operation)?;
                }
            }
            Ok(())
        })?;
        let mut results = tables.remove(0);
        for table in tables {
            // Seen as one row, the results take a whole table as one term each.
            let mut row = results.view_mut().into_reshape([1, table.len()])?;
            row.scatter(how, [0], table.reshape([table.len()])?, 0).during(self.operation)?;
        }
        Ok(results)
    }

    pub(super) fn totals(&self, how: Scatter, identity: T::Total) -> Result<Array<T::Sum>> {
        self.combine(how, identity, converted)?.try_into_cast().during(self.operation)
    }

    /// Returns what `reduce` makes of each segment's members, along the axis that it is given. An empty
    /// segment is `empty`.
    pub(super) fn reduce_each<U: Element>(
        &self,
        empty: U,
        reduce: impl Fn(&ArrayRef<T>, usize) -> Result<Array<U>>,
    ) -> Result<Array<U>> {
        self.reduce_each_by(empty, &reduce)
    }

    #[inline(never)]
    fn reduce_each_by<U: Element>(&self, empty: U, reduce: Reduce<'_, T, U>) -> Result<Array<U>> {
        let compute = || {
            let mut results = self.filled(empty)?;
            let ids = Array::from(widened(self.operation, &self.ids)?);
            let order = crate::SortExt::argsort(&*ids, 0)?.into_vec();
            for members in order.chunk_by(|&a, &b| ids[a] == ids[b]) {
                let result = reduce(&*self.array.take(members, self.axis)?, self.axis)?;
                results.index_axis_mut(ids[members[0]], self.axis)?.assign(result)?;
            }
            Ok(results)
        };
        compute().during(self.operation)
    }

    #[inline(never)]
    pub(super) fn means(&self) -> Result<Array<T::Mean>> {
        let mut lengths: Dims = std::iter::repeat_n(1, self.array.rank()).collect();
        lengths[self.axis] = self.count;
        let ids = self.ids.row_major_in(self.operation)?;
        let ids = elements(&ids);
        let counts = tally(self.operation, ids.len(), self.count, &|first, bins| {
            bins.iter_mut().zip(&ids[first..]).for_each(|(bin, id)| *bin = id.saturated() as usize);
        })?;
        let counts = Array::from_vec(lengths, counts)?.try_cast::<f64>().during(self.operation)?;

        if const { is_long_integer::<T>() } {
            // The sums of the upper and the lower halves are exact.
            let uppers = self.combine(Scatter::Add, 0, |name, piece| {
                mapped(name, piece, |x| (exact(x) >> 32) as i64)
            })?;
            let lowers = self.combine(Scatter::Add, 0, |name, piece| {
                mapped(name, piece, |x| i64::from(exact(x) as u32))
            })?;
            return Zip::named(self.operation, (&uppers, &lowers, &counts))?
                .seldom()
                .map_row_major(|(upper, lower, count)| {
                    (((exact(upper) << 32) + exact(lower)) as f64 / count).cast()
                });
        }
        let plain = self.combine(Scatter::Add, Element::ZERO, converted::<T, Double<T>>)?;
        let mut means = Zip::named(self.operation, (&plain, &counts))?
            .seldom()
            .map_row_major(|(sum, count)| share(sum, count).cast::<T::Mean>())?;
        if const { is_inexact::<T>() && size_of::<T::Norm>() == 8 }
            && !plain.iter().all(|&sum| is_finite(sum))
        {
            let sums = self.combine(Scatter::Add, Element::ZERO, |name, piece| {
                mapped(name, piece, |x| share(x.cast::<Double<T>>(), HEADROOM))
            })?;
            Zip::new((&mut means, sums, &counts))?.seldom().for_each(|(mean, sum, count)| {
                *mean = if is_finite(*mean) { *mean } else { share(sum, count / HEADROOM).cast() };
            });
        }
        Ok(means)
    }
}
