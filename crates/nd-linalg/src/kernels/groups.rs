//! Work on whole lanes or sub-arrays, for what is not a simple merge: sorting, medians, scans.

use std::ops::Range;
use std::sync::OnceLock;

use nd_index::During;
use nd_index::kernel::{build_in_chunks, or_panic};
use nd_index::resolve::AxisSet;
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{Array, ArrayRef, ArrayView, ArrayViewMut, Dims, Element, Order, Result};

/// Groups are copied through room for this many elements, on the stack.
const ROOM: usize = 1 << 12;
/// A group of fewer elements takes less time to copy than to make a view of.
const SHORT: usize = 64;
/// A group of this many elements can keep several threads busy.
const LONG: usize = 1 << 16;
/// A group of fewer elements does not repay choosing a vector loop.
const TINY: usize = 8;

/// The sub-arrays of an array that span some axes, in row-major order of the other axes.
pub(crate) struct Groups<'a, T> {
    array: &'a ArrayRef<T>,
    axes: Dims,
    /// The number of elements in each.
    len: usize,
    /// The array's elements, if the groups lie end to end in them.
    packed: Option<&'a [T]>,
}

/// The elements of one group, in row-major order.
pub(crate) enum Group<'a, T> {
    Slice(&'a [T]),
    Strided(ArrayView<'a, T>),
}

impl<T: Copy> Group<'_, T> {
    #[inline]
    pub(crate) fn fold<B>(&self, initial: B, mut f: impl FnMut(B, T) -> B) -> B {
        match self {
            Self::Slice(elements) => elements.iter().fold(initial, |state, &x| f(state, x)),
            Self::Strided(view) => view.iter().fold(initial, |state, &x| f(state, x)),
        }
    }

    /// Calls `f` with each element and its position.
    #[inline]
    pub(crate) fn for_each(&self, mut f: impl FnMut(usize, T)) {
        self.fold(0, |position, x| {
            f(position, x);
            position + 1
        });
    }
}

impl<T: Copy + Sync> Group<'_, T> {
    /// Sets `out`, which is as long, to `f` of each position and element.
    #[inline]
    pub(crate) fn map_into<U: Send>(&self, out: &mut [U], f: impl Fn(usize, T) -> U + Sync) {
        match self {
            Self::Slice(elements) if elements.len() >= TINY => {
                split_mut(out, 1, elements.len(), |places, out| {
                    let (first, elements) = (places.start, &elements[places]);
                    vectorized_to_avx2(|| {
                        (0..out.len().min(elements.len()))
                            .for_each(|i| out[i] = f(first + i, elements[i]))
                    });
                })
            }
            Self::Strided(view) if view.len() > ROOM => {
                let row = view.len() / view.shape()[0];
                split_mut(out, row, 4 * view.len(), |rows, out| {
                    let first = rows.start * row;
                    let part = Group::Strided(or_panic(view.slice_axis(rows, 0)));
                    part.for_each(|i, x| out[i] = f(first + i, x));
                });
            }
            other => other.for_each(|i, x| out[i] = f(i, x)),
        }
    }
}

impl<'a, T: Element> Groups<'a, T> {
    pub(crate) fn new(array: &'a ArrayRef<T>, set: AxisSet) -> Self {
        let (axes, len): (Dims, _) = (
            (0..array.rank()).filter(|&axis| set.contains(axis)).collect(),
            set.count(array.shape()),
        );
        let are_last = axes.first().is_none_or(|first| first + axes.len() == array.rank());
        Self { array, axes, len, packed: array.as_slice().filter(|_| are_last) }
    }

    /// Returns the array's elements, if the groups lie end to end in them.
    pub(crate) fn packed(&self) -> Option<&'a [T]> {
        self.packed
    }

    /// Has `f` fill `width` elements of `out` from each group. It gets scratch space of its own on
    /// each thread, and should cost about `cost` additions for each element.
    pub(crate) fn fill<U: Send, S: Default>(
        &self,
        out: &mut [U],
        width: usize,
        cost: usize,
        f: impl Fn(&mut S, Group<'_, T>, &mut [U]) + Sync,
    ) {
        split_mut(out, width, self.array.len().saturating_mul(cost), self.filler(width, f));
    }

    /// Like [`fill`](Self::fill), into a new array of `shape`. It stops at an error.
    pub(crate) fn build<U: Element, S: Default>(
        &self,
        (operation, shape): (&'static str, &[usize]),
        width: usize,
        cost: usize,
        f: impl Fn(&mut S, Group<'_, T>, &mut [U]) -> Result<()> + Sync,
    ) -> Result<Array<U>> {
        let work = self.array.len().saturating_mul(cost);
        let failure = OnceLock::new();
        let filler = self.filler(width, |scratch, group, out| {
            if failure.get().is_none() {
                _ = f(scratch, group, out).map_err(|error| failure.set(error));
            }
        });
        let results = build_in_chunks(operation, shape, (width, work), &filler);
        drop(filler);
        failure.into_inner().map_or(results, Err).during(operation)
    }

    /// Returns the function that fills the results of some groups, given their numbers.
    fn filler<U, S: Default>(
        &self,
        width: usize,
        f: impl Fn(&mut S, Group<'_, T>, &mut [U]) + Sync,
    ) -> impl Fn(Range<usize>, &mut [U]) + Sync {
        move |numbers, out| {
            let (mut scratch, mut parts) = (S::default(), out.chunks_exact_mut(width));
            self.visit(numbers, &mut |group| {
                f(&mut scratch, group, parts.next().expect("each group has a part"))
            });
        }
    }

    /// Returns the groups as the rows of a matrix, if they can be, and copying a few at a time is faster than walking each.
    fn awkward_rows(&self) -> Option<ArrayView<'a, T>> {
        if self.len > ROOM || self.array.len() < ROOM {
            return None;
        }
        let others = (0..self.array.rank()).filter(|axis| !self.axes.contains(axis));
        let order: Dims = others.chain(self.axes.iter().copied()).collect();
        let shape = [self.array.len() / self.len, self.len];
        let rows = self.array.permute(&order[..]).ok()?.reshape_view(shape, Order::C).ok()?;
        (rows.strides()[1] != 1 || self.len < SHORT).then_some(rows)
    }

    #[inline(never)]
    fn visit(&self, numbers: Range<usize>, f: &mut dyn FnMut(Group<'_, T>)) {
        if let Some(elements) = self.packed {
            return numbers.for_each(|i| f(Group::Slice(&elements[i * self.len..][..self.len])));
        }

        if let Some(rows) = self.awkward_rows() {
            return visit_copies(&or_panic(rows.slice_axis(numbers, 0)), f);
        }
        let views = self.array.tensors_along(&self.axes[..]).expect("the axes were checked");
        for view in views.skip(numbers.start).take(numbers.len()) {
            f(view.as_slice().map_or(Group::Strided(view), Group::Slice));
        }
    }
}

/// Calls `f` with a copy of each of `rows`, which fit the [`ROOM`].
#[inline(never)]
fn visit_copies<T: Element>(rows: &ArrayRef<T>, f: &mut dyn FnMut(Group<'_, T>)) {
    let Some(&first) = rows.get([0, 0]) else { return };
    let len = rows.shape()[1];
    let mut room = [first; ROOM];
    for some in or_panic(rows.chunks(ROOM / len, 0)) {
        let copy = &mut room[..some.len()];
        or_panic(
            ArrayViewMut::from_slice(some.shape(), copy).and_then(|mut copy| copy.assign(&some)),
        );
        copy.chunks_exact(len).for_each(|group| f(Group::Slice(group)));
    }
}

/// Tells whether groups of `len` are so few and long that threads do better within each, if less evenly, than among them.
pub(crate) fn are_few_and_long<T>(array: &ArrayRef<T>, len: usize) -> bool {
    len >= LONG && !array.is_empty() && (array.len() / len).saturating_pow(2) < thread_count()
}

/// Returns `f` of each group over `axes`.
pub(crate) fn reduce_groups<T: Element, U: Element, S: Default>(
    array: &ArrayRef<T>,
    axes: AxisSet,
    cost: usize,
    f: impl Fn(&mut S, Group<'_, T>) -> Result<U> + Sync,
) -> Result<Array<U>> {
    let result = ("reduce", &*axes.reduce(array.shape()));
    Groups::new(array, axes)
        .build(result, 1, cost, |scratch, group, out| f(scratch, group).map(|value| out[0] = value))
}

/// Returns the row-major array whose lanes along `axis`, each of `width`, `f` makes from `array`'s.
pub(crate) fn map_lanes<T: Element, U: Element, S: Default>(
    operation: &'static str,
    array: &ArrayRef<T>,
    (axis, width): (usize, usize),
    cost: usize,
    f: impl Fn(&mut S, Group<'_, T>, &mut [U]) -> Result<()> + Sync,
) -> Result<Array<U>> {
    let lanes = AxisSet::of(&[axis]);
    let mut shape = lanes.reduce(array.shape());
    shape.push(width);
    let results = Groups::new(array, lanes).build((operation, &shape), width, cost, f)?;
    lanes_along(operation, results, axis)
}

/// Returns the row-major array whose lanes along `axis` are the rows of `results`.
#[inline(never)]
pub(crate) fn lanes_along<U: Copy>(
    operation: &'static str,
    results: Array<U>,
    axis: usize,
) -> Result<Array<U>> {
    if axis + 1 == results.rank() {
        return Ok(results);
    }
    row_major(operation, results.into_move_axis(-1, axis)?)
}

/// Returns `array`, copied if it is not row-major.
#[inline(never)]
pub(crate) fn row_major<T: Copy>(operation: &'static str, array: Array<T>) -> Result<Array<T>> {
    if array.as_slice().is_some() { Ok(array) } else { array.copy_in(operation, Order::C) }
}
