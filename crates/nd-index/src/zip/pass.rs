//! The part of a [`Zip`](super::Zip) that knows neither the operands' types nor the closure, and so
//! is not compiled again for each.

use nd_shape::During;
use nd_shape::plan::MAX_OPERANDS;
use nd_shape::resolve::AxisSet;
use nd_shape::{Dims, Error, Layout, Order, Result, broadcast_shapes};

use crate::Array;
use crate::elementwise::or_panic;
use crate::engine::merge::Merge;
use crate::engine::reduce::{reduce, reduce_run};
use crate::engine::{self, Access, Kernel, Run, Stream, Visit, widest};
use crate::threads;

/// What is known of a checked traversal, apart from its operands.
///
/// # Safety
/// The `unsafe` methods must be given the streams that were checked, still borrowed for their
/// access, and a kernel that suits them and may run on any thread.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pass {
    pub(super) operation: &'static str,
    /// The number of elements, if the operands have one layout and it is row-major.
    flat_len: Option<usize>,
    pub(super) cost: usize,
}

/// Returns the shape that `streams` broadcast to, which each written one must already have.
fn common_shape(operation: &'static str, streams: &[Stream<'_>]) -> Result<Dims> {
    let mut shapes = streams.iter().map(|stream| stream.layout.shape());
    let mut written = streams.iter().filter(|s| s.access != Access::Read).map(|s| s.layout.shape());
    let Some(target) = written.next() else {
        return shapes.try_fold(Dims::new(), |a, b| broadcast_shapes(&a, b)).during(operation);
    };
    if let Some(other) = written.find(|&shape| shape != target) {
        let message = format_args!("cannot write both {target:?} and {other:?} in one pass");
        return Err(Error::shapes(operation, target, other, message));
    }
    streams.iter().try_for_each(|stream| stream.layout.check_broadcast(operation, target))?;
    Ok(target.into())
}

impl Pass {
    /// Checks that `streams` broadcast together, and that no written one has to.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(operation: &'static str, streams: &[Stream<'_>]) -> Result<Self> {
        fn check(operation: &'static str, streams: &[Stream<'_>]) -> Result<()> {
            common_shape(operation, streams).map(drop)
        }
        let mut are_alike = true;
        for other in &streams[1..] {
            are_alike &= *other.layout == *streams[0].layout;
        }
        if are_alike {
            return Ok(Self::over(operation, streams[0].layout));
        }
        check(operation, streams)?;
        Ok(Self { operation, flat_len: None, cost: 1 })
    }

    /// Returns the pass over operands that all have `layout`.
    #[inline]
    pub(super) fn over(operation: &'static str, layout: &Layout) -> Self {
        Self { operation, flat_len: layout.contiguous_len(Order::C), cost: 1 }
    }

    pub(super) fn shape(&self, streams: &[Stream<'_>]) -> Dims {
        or_panic(common_shape(self.operation, streams))
    }

    /// Returns the rank of the shape that `streams` broadcast to.
    pub(super) fn rank(streams: &[Stream<'_>]) -> usize {
        streams.iter().fold(0, |rank, stream| rank.max(stream.layout.rank()))
    }

    /// Returns the number of elements, if one call of the kernel is the best way to do them all.
    #[inline]
    fn single_run(&self, widest: usize) -> Option<usize> {
        self.flat_len.filter(|&len| !threads::repay(threads::work(len, self.cost, widest)))
    }

    /// Calls `kernel` on runs of `streams`.
    #[cfg_attr(not(debug_assertions), inline)]
    pub(super) unsafe fn for_each(
        &self,
        streams: &[Stream<'_>],
        visit: Visit<'_>,
        kernel: Kernel<'_>,
    ) {
        match self.single_run(widest(streams)) {
            Some(len) => kernel(&Run::whole(None, streams, len)),
            // SAFETY: the terms are the same.
            None => unsafe { self.for_each_by_plan(streams, visit, kernel) },
        }
    }

    /// The general case of [`for_each`](Self::for_each), which need not be inlined.
    unsafe fn for_each_by_plan(
        &self,
        streams: &[Stream<'_>],
        visit: Visit<'_>,
        kernel: Kernel<'_>,
    ) {
        // SAFETY: the streams are still borrowed, and `new` checked the shapes.
        unsafe { engine::for_each(&self.shape(streams), streams, visit, self.cost, kernel) }
    }

    /// Calls `kernel` on runs of `streams`, on this thread and in row-major order.
    pub(super) unsafe fn in_order(&self, streams: &[Stream<'_>], kernel: &mut dyn FnMut(&Run)) {
        match self.flat_len {
            Some(len) => kernel(&Run::whole(None, streams, len)),
            // SAFETY: the streams are still borrowed, and `new` checked the shapes.
            None => unsafe { engine::for_each_in_order(&self.shape(streams), streams, kernel) },
        }
    }

    /// Calls `kernel` on runs of a new array and `streams`. It must initialise the first with `R`s.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn collect<R: Copy>(
        &self,
        streams: &[Stream<'_>],
        visit: Visit<'_>,
        kernel: Kernel<'_>,
    ) -> Result<Array<R>> {
        let planned;
        let (layout, len) = match self.flat_len {
            Some(len) => (streams[0].layout, len),
            None => {
                planned = result_layout(streams, visit);
                (&planned, planned.len())
            }
        };
        // SAFETY: the streams are still borrowed, and `new` checked the shapes. The new buffer is apart from
        // the streams, and the runs cover it.
        unsafe {
            Array::build(self.operation, layout, len, |ptr: *mut R| {
                match self.single_run(widest(streams).max(size_of::<R>())) {
                    Some(len) => kernel(&Run::whole(Some(ptr.cast()), streams, len)),
                    None => fill(
                        Stream::new(ptr, layout, Access::Write),
                        streams,
                        visit,
                        self.cost,
                        kernel,
                    ),
                }
            })
        }
    }

    /// Like [`collect`](Self::collect), compiled once for each `R`. A tiny array would notice the call.
    #[inline(never)]
    pub(super) unsafe fn collect_apart<R: Copy>(
        &self,
        streams: &[Stream<'_>],
        visit: Visit<'_>,
        kernel: Kernel<'_>,
    ) -> Result<Array<R>> {
        // SAFETY: the terms are the same.
        unsafe { self.collect(streams, visit, kernel) }
    }

    /// Merges everything. `map` must write `A`s; without it there must be one stream, of `A`.
    #[inline(never)]
    pub(super) unsafe fn reduce_all<A: Copy + Send + Sync>(
        &self,
        streams: &[Stream<'_>],
        map: Option<Kernel<'_>>,
        merger: &dyn Merge<A>,
    ) -> A {
        if let Some(len) = self.single_run(widest(streams).max(size_of::<A>()))
            // SAFETY: the streams are still borrowed, and each stream is one run of this length.
            && let Some(total) = unsafe { reduce_run(len, streams, map, merger) }
        {
            return total;
        }
        let (mut total, scalar) = (merger.identity(), Layout::SCALAR);
        let result = Stream::new(&raw mut total, &scalar, Access::Write);
        // SAFETY: the streams are still borrowed, and `new` checked the shapes. The result is one `A`.
        unsafe {
            reduce(&self.shape(streams), result, streams, AxisSet::ALL, self.cost, map, merger)
        };
        total
    }

    /// Like [`reduce_all`](Self::reduce_all), over `axes` only.
    #[inline(never)]
    pub(super) unsafe fn reduce_some<A: Copy + Send + Sync>(
        &self,
        streams: &[Stream<'_>],
        map: Option<Kernel<'_>>,
        merger: &dyn Merge<A>,
        axes: AxisSet,
    ) -> Result<Array<A>> {
        let shape = self.shape(streams);
        if shape.contains(&0) {
            return Array::try_full(axes.reduce(&shape), merger.identity()).during(self.operation);
        }
        let layout = Layout::contiguous(axes.reduce(&shape), Order::C)?;
        let kept = Layout::contiguous(axes.kept().reduce(&shape), Order::C)?;
        // SAFETY: the streams are still borrowed, and `new` checked the shapes. The two layouts have the same
        // offsets, and the reduction writes them all.
        unsafe {
            Array::build(self.operation, &layout, layout.len(), |ptr: *mut A| {
                let result = Stream::new(ptr, &kept, Access::Write);
                reduce(&shape, result, streams, axes, self.cost, map, merger);
            })
        }
    }
}

fn result_layout(streams: &[Stream<'_>], visit: Visit<'_>) -> Layout {
    let layout = or_panic(Layout::elementwise(&engine::layouts(streams)[..streams.len()]));
    if matches!(visit, Visit::RowMajor) { layout.to_order(Order::C) } else { layout }
}

/// Calls `kernel` on runs of `result` and then `streams`.
///
/// # Safety
/// As for [`engine::for_each`].
unsafe fn fill(
    result: Stream<'_>,
    streams: &[Stream<'_>],
    visit: Visit<'_>,
    cost: usize,
    kernel: Kernel<'_>,
) {
    let mut all = [result; MAX_OPERANDS];
    all[1..=streams.len()].copy_from_slice(streams);
    // SAFETY: these are the caller's valid streams, behind a result of their common shape.
    unsafe { engine::for_each(result.layout.shape(), &all[..=streams.len()], visit, cost, kernel) }
}
