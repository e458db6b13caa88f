//! Reductions over any axes.
//!
//! Values are merged in a tree whose form depends only on shapes and strides. So sums have pairwise
//! accuracy along every axis, and neither threads nor the instruction set change a bit.

use core::ops::Range;
use core::{ptr, slice};

use nd_shape::plan::{Block, Blocks, Direction, Reduction, SLOTS};
use nd_shape::resolve::AxisSet;

use super::merge::{Merge, RUN_BYTES, max_run};
use super::movers::{Grid, move_block};
use super::stage::{self, Arena, Stage};
use super::{Kernel, Run, Stream, layouts, widest};
use crate::Array;
use crate::threads;

/// The room for one block of accumulators.
type Scratch = Arena<RUN_BYTES>;
/// The most steps that merge blocks one after another, rather than as a tree.
const LEAF: usize = 8;
/// With fewer blocks of results than this, the reduced axes are cut up too, to give threads work.
const MIN_TASKS: usize = 32;
/// The least number of elements in such a part, if it has several results.
const MIN_PART: usize = 1 << 15;
/// A part with one result costs little, so it is this many times smaller, which evens out the threads.
const FINER: usize = 4;
/// A row of this many bytes repays a call where it lies. Shorter ones are joined.
const LONG_ROW: usize = 128;
/// The same, for a row that has a result of its own.
const SEPARATE_ROW: usize = 1 << 10;

/// One reduction, shared by its threads.
struct Job<'a, A> {
    plan: Reduction,
    result: Stream<'a>,
    inputs: &'a [Stream<'a>],
    map: Option<Kernel<'a>>,
    merger: &'a dyn Merge<A>,
}

/// Reduces `axes` of `shape`. If it has no elements, nothing is written.
///
/// `map` turns a run of the inputs into a run of `A` at its first pointer. Without it there is one
/// input, of `A`.
///
/// # Safety
/// The result must be of `A`, and have `shape` but for length 1 on `axes`. All else is as for
/// [`for_each`](super::for_each).
#[inline(never)]
pub(crate) unsafe fn reduce<A: Copy + Send + Sync>(
    shape: &[usize],
    result: Stream<'_>,
    inputs: &[Stream<'_>],
    axes: AxisSet,
    cost: usize,
    map: Option<Kernel<'_>>,
    merger: &dyn Merge<A>,
) {
    if shape.contains(&0) {
        return;
    }

    // In the plan the result comes last, so that the inputs lead, and keep their numbers.
    let mut layouts = layouts(inputs);
    layouts[inputs.len()] = result.layout;
    let capacity = stage::capacity(inputs).min(max_run::<A>());
    let least_row = map.is_none().then(|| LONG_ROW.div_ceil(size_of::<A>().clamp(1, 8)));
    let plan = Reduction::new(shape, &layouts[..=inputs.len()], axes, capacity, least_row);
    let job = Job { plan, result, inputs, map, merger };

    let (kept, reduced) = (job.plan.kept.block_count(), job.plan.reduced.block_count());
    let len: usize = shape.iter().product();
    let parts = match len / kept / MIN_PART {
        0 | 1 => 1,
        parts if job.plan.direction == Direction::Along => FINER * parts,
        parts => parts,
    };
    let part = reduced.div_ceil(parts.min(MIN_TASKS.div_ceil(kept))).next_power_of_two();
    let work = threads::work(len, cost, widest(inputs).max(size_of::<A>()));
    // SAFETY: the job is planned for the streams that the caller vouched for.
    unsafe {
        match part >= reduced {
            true => job.run_whole(work),
            false => job.run_in_parts(work, part),
        }
    }
}

/// Reduces `len` neighbouring elements of each input with no plan, unless they are over a leaf of blocks. The
/// result has the bits that [`reduce`] gives.
///
/// # Safety
/// Each input must be valid for `len` elements, and `map` must be as for [`reduce`].
pub(crate) unsafe fn reduce_run<A: Copy>(
    len: usize,
    inputs: &[Stream<'_>],
    map: Option<Kernel<'_>>,
    merger: &dyn Merge<A>,
) -> Option<A> {
    let block = stage::capacity(inputs).min(max_run::<A>());
    if len > LEAF * block {
        return None;
    }
    let mut mapped = Scratch::UNINIT;
    let mut total = merger.identity();
    for first in (0..len).step_by(block) {
        let mut run = Run::whole(map.map(|_| mapped.start()), inputs, block.min(len - first));
        for (ptr, input) in run.ptrs[usize::from(map.is_some())..].iter_mut().zip(inputs) {
            *ptr = input.at(first as isize);
        }
        map.inspect(|map| map(&run));
        // SAFETY: these are elements of the only input, or values that `map` has written to scratch that suits them.
        let values = unsafe { slice::from_raw_parts(run.ptrs[0].cast(), run.len) };
        merger.fold(slice::from_mut(&mut total), values, run.len);
    }
    Some(total)
}

impl<A: Copy + Send + Sync> Job<'_, A> {
    /// Gives each block of results to one thread.
    ///
    /// # Safety
    /// As for [`reduce`].
    unsafe fn run_whole(&self, work: usize) {
        let all = 0..self.plan.reduced.block_count();
        threads::split(self.plan.kept.block_count(), work, &|blocks| {
            let mut arena = Arena::UNINIT;
            let mut mapped = Scratch::UNINIT;
            let mut scratch = Scratch::UNINIT;
            let mut source = self.source(&mut arena, &mut mapped);
            for kept in self.plan.kept.blocks(blocks) {
                // SAFETY: the block is of this job, and no other thread has it.
                unsafe {
                    self.write(&kept, self.total(&mut source, &kept, all.clone(), &mut scratch))
                };
            }
        });
    }

    /// Reduces each `part` blocks on their own, and then merges those partial results.
    ///
    /// # Safety
    /// As for [`reduce`].
    unsafe fn run_in_parts(&self, work: usize, part: usize) {
        let (kept, reduced) = (self.plan.kept.block_count(), self.plan.reduced.block_count());
        let (parts, (rows, cols)) = (reduced.div_ceil(part), self.plan.kept.block_shape());
        let width = rows * cols;
        let mut partials = Array::full([kept * parts * width], self.merger.identity());
        let partials = partials.as_mut_slice().expect("a new array is row-major");
        let shared = Stream::new(partials.as_mut_ptr(), self.result.layout, self.result.access);
        threads::split(kept * parts, work, &|tasks| {
            let mut arena = Arena::UNINIT;
            let mut mapped = Scratch::UNINIT;
            let mut scratch = Scratch::UNINIT;
            let mut source = self.source(&mut arena, &mut mapped);
            for task in tasks {
                let (number, first) = (task / parts, task % parts * part);
                for block in self.plan.kept.blocks(number..number + 1) {
                    let range = first..reduced.min(first + part);
                    // SAFETY: the blocks are of this job, and no other thread has this pair of
                    // them. The task has `width` partial results to itself.
                    unsafe {
                        let total = self.total(&mut source, &block, range, &mut scratch);
                        let slot = shared.at((task * width) as isize).cast();
                        ptr::copy_nonoverlapping(total.as_ptr(), slot, total.len());
                    }
                }
            }
        });
        for (block, partials) in
            self.plan.kept.blocks(0..kept).zip(partials.chunks_mut(parts * width))
        {
            // SAFETY: the block is of this job, and the threads are done.
            unsafe { self.write(&block, self.collapse(partials, width)) };
        }
    }

    fn source<'s>(&'s self, arena: &'s mut Arena, mapped: &'s mut Scratch) -> Source<'s> {
        let Reduction { kept, reduced, direction } = &self.plan;
        let (strides, shape) = match direction {
            Direction::Along => {
                ((reduced.row_strides(), reduced.col_strides()), reduced.block_shape())
            }
            Direction::Rows => {
                let shape = (kept.block_shape().1, reduced.block_shape().1);
                ((kept.col_strides(), reduced.col_strides()), shape)
            }
            Direction::Across | Direction::InPlace => {
                ((kept.row_strides(), kept.col_strides()), kept.block_shape())
            }
            Direction::Stacked => {
                let shape = (reduced.block_shape().1, kept.block_shape().1);
                ((reduced.col_strides(), kept.col_strides()), shape)
            }
        };
        let (row_strides, col_strides) = strides;
        let has_gaps =
            |i: usize| col_strides[i] == 1 && ![0, shape.1 as isize].contains(&row_strides[i]);
        let by_rows = *direction == Direction::Rows
            && shape.1 * widest(self.inputs) >= SEPARATE_ROW
            && (0..self.inputs.len()).any(has_gaps);
        let stage = Stage::new(arena, self.inputs, strides, shape, !by_rows);
        Source { stage, mapped, map: self.map, direction: *direction, by_rows }
    }

    /// Returns the results of `kept` over the reduced blocks in `range`.
    ///
    /// # Safety
    /// The blocks must be of this job, with no other thread at them.
    unsafe fn total<'s>(
        &self,
        source: &mut Source<'_>,
        kept: &Block,
        range: Range<usize>,
        scratch: &'s mut Scratch,
    ) -> &'s [A] {
        let results = kept.rows * kept.cols;
        let stack = match self.plan.direction {
            Direction::Stacked => self.plan.reduced.block_shape().1,
            Direction::Along | Direction::Rows | Direction::Across | Direction::InPlace => 1,
        };
        let (count, mut blocks) = (range.len(), self.plan.reduced.blocks(range));
        let totals = self.identities(scratch, stack * results);
        // SAFETY: the source is this job's, and the blocks are of its plan.
        unsafe { self.accumulate(source, kept, &mut blocks, count, totals) };
        self.collapse(totals, results)
    }

    /// Merges the next `count` reduced blocks into `totals`, which start as identities.
    ///
    /// # Safety
    /// As for [`total`](Self::total).
    unsafe fn accumulate(
        &self,
        source: &mut Source<'_>,
        kept: &Block,
        blocks: &mut Blocks<'_>,
        count: usize,
        totals: &mut [A],
    ) {
        if count > self.leaf() {
            // SAFETY: the source and the blocks are passed on as they were given.
            return unsafe { self.accumulate_halves(source, kept, blocks, count, totals) };
        }
        for (i, reduced) in blocks.take(count).enumerate() {
            if self.plan.direction == Direction::InPlace {
                // SAFETY: the blocks are of this job's plan.
                unsafe { self.absorb_in_place(kept, &reduced, totals) };
                continue;
            }
            let merge = |row: usize, start: *const u8, len: usize| {
                // SAFETY: `reduce` was promised values of `A`.
                let values = unsafe { slice::from_raw_parts(start.cast::<A>(), len) };
                match (self.plan.direction, i) {
                    (Direction::Along, _) => self.merger.fold(totals, values, len),
                    (Direction::Rows, _) => {
                        let count = if len == reduced.cols { 1 } else { kept.cols };
                        self.merger.fold(&mut totals[row..][..count], values, reduced.cols);
                    }
                    (_, 0) => totals[..len].copy_from_slice(values),
                    _ => self.merger.absorb(totals, values),
                }
            };
            // SAFETY: the blocks are of the source's job, and no other thread is at them.
            unsafe { source.visit(kept, &reduced, merge) };
        }
    }

    /// Merges into `totals` the rows where two blocks meet, four at a time.
    ///
    /// # Safety
    /// The blocks must be of this job, whose direction must be [`Direction::InPlace`].
    #[inline(always)]
    unsafe fn absorb_in_place(&self, kept: &Block, reduced: &Block, totals: &mut [A]) {
        let first = kept.offsets[0] + reduced.offsets[0];
        let pitch = self.plan.reduced.col_strides()[0];
        // SAFETY: with no map there is one input, of `A`. In this direction it steps by 1 along a kept block.
        let row = |number: usize| unsafe {
            let start = self.inputs[0].at(first + number as isize * pitch);
            slice::from_raw_parts(start.cast::<A>().cast_const(), kept.cols)
        };
        let fours = reduced.cols / 4;
        for i in (0..fours).map(|four| 4 * four) {
            self.merger.absorb_four(totals, [row(i), row(i + 1), row(i + 2), row(i + 3)]);
        }
        (4 * fours..reduced.cols).for_each(|i| self.merger.absorb(totals, row(i)));
    }

    /// Returns the most blocks that are not merged as a tree.
    fn leaf(&self) -> usize {
        let rows = self.plan.reduced.block_shape().1;
        match self.plan.direction {
            Direction::InPlace => (LEAF / (rows / 4 + rows % 4)).max(1),
            _ => LEAF,
        }
    }

    /// # Safety
    /// As for [`total`](Self::total).
    #[inline(never)]
    unsafe fn accumulate_halves(
        &self,
        source: &mut Source<'_>,
        kept: &Block,
        blocks: &mut Blocks<'_>,
        count: usize,
        totals: &mut [A],
    ) {
        // Each step adds as many blocks as there have been, which makes a balanced tree.
        let mut scratch = Scratch::UNINIT;
        let mut done = self.leaf();
        // SAFETY: these are the first of the blocks that the caller vouched for.
        unsafe { self.accumulate(source, kept, blocks, done, totals) };
        while done < count {
            let (more, next) =
                (self.identities(&mut scratch, totals.len()), done.min(count - done));
            // SAFETY: these are the next of those blocks.
            unsafe { self.accumulate(source, kept, blocks, next, more) };
            self.merger.absorb(totals, more);
            done += next;
        }
    }

    fn identities<'s>(&self, scratch: &'s mut Scratch, len: usize) -> &'s mut [A] {
        assert!(len <= max_run::<A>());
        let start = scratch.start().cast::<A>();
        let identity = self.merger.identity();
        // SAFETY: the scratch is aligned for `A`, as `Merger::new` checked, and has room for `len`.
        unsafe {
            (0..len).for_each(|i| start.add(i).write(identity));
            slice::from_raw_parts_mut(start, len)
        }
    }

    /// Merges the rows of `values`, each of `width`, pairwise into the first.
    fn collapse<'v>(&self, mut values: &'v mut [A], width: usize) -> &'v [A] {
        while values.len() > width {
            let (low, high) = values.split_at_mut((values.len() / width).div_ceil(2) * width);
            self.merger.absorb(low, high);
            values = low;
        }
        values
    }

    /// # Safety
    /// `kept` must be of this job, with no other thread at it, and `values` at least as many.
    unsafe fn write(&self, kept: &Block, values: &[A]) {
        let (plan, slot) = (&self.plan.kept, self.inputs.len());
        let start = self.result.at(kept.offsets[slot]);
        let to = Grid {
            start,
            row_stride: plan.row_strides()[slot],
            col_stride: plan.col_strides()[slot],
        };
        let start = values.as_ptr().cast_mut().cast();
        let from = Grid { start, row_stride: kept.cols as isize, col_stride: 1 };
        // SAFETY: the caller gave room for these results, which no other thread writes.
        unsafe {
            match values {
                [only] => to.start.cast::<A>().write(*only),
                _ => move_block(size_of::<A>(), to, from, kept.rows, kept.cols),
            }
        }
    }
}

/// Where one thread gets its values.
struct Source<'a> {
    stage: Stage<'a>,
    mapped: &'a mut Scratch,
    map: Option<Kernel<'a>>,
    direction: Direction,
    /// Whether each row of a block is taken where it lies. Else they are joined.
    by_rows: bool,
}

impl Source<'_> {
    /// Calls `f` on the values where two blocks meet, all at once or a row at a time. It gets the first row's number,
    /// their address and their count.
    ///
    /// # Safety
    /// The blocks must be of the job that made this source, with no other thread at them.
    #[inline(always)]
    unsafe fn visit(
        &mut self,
        kept: &Block,
        reduced: &Block,
        mut f: impl FnMut(usize, *const u8, usize),
    ) {
        let (rows, cols) = match self.direction {
            Direction::Along => (reduced.rows, reduced.cols),
            Direction::Rows => (kept.cols, reduced.cols),
            Direction::Across | Direction::InPlace => (kept.rows, kept.cols),
            Direction::Stacked => (reduced.cols, kept.cols),
        };
        let offsets: [_; SLOTS] = core::array::from_fn(|i| kept.offsets[i] + reduced.offsets[i]);
        let block = Block { offsets, rows, cols };
        // SAFETY: the stage was made for blocks like this.
        let mut run = unsafe { self.stage.load(&block) };
        for row in 0..if self.by_rows { rows } else { 1 } {
            if row > 0 {
                for (ptr, pitch) in run.ptrs.iter_mut().zip(self.stage.pitches()) {
                    *ptr = ptr.wrapping_offset(pitch);
                }
            }
            let Some(map) = self.map else {
                f(row, run.ptrs[0], run.len);
                continue;
            };
            let mapped = self.mapped.start();
            let ptrs =
                core::array::from_fn(|i| i.checked_sub(1).map_or(mapped, |input| run.ptrs[input]));
            map(&Run { ptrs, ..run });
            f(row, mapped, run.len);
        }
        if self.map.is_some() {
            // SAFETY: it is the block just loaded.
            unsafe { self.stage.store(&block) };
        }
    }
}
