//! The one traversal behind every element-wise operation, copy and reduction.
//!
//! Nothing here is generic over an operation. A caller describes its operands as [`Stream`]s, and
//! gives a kernel that handles a contiguous [`Run`] of each. The engine asks `nd-shape` for a plan,
//! copies awkward operands through a small buffer ([`stage`]), and shares the blocks among
//! [`threads`]. Only the kernel is compiled per operation and instruction set ([`simd`](crate::simd)).

pub(crate) mod halves;
pub(crate) mod indexed;
pub(crate) mod lookahead;
pub(crate) mod merge;
pub(crate) mod movers;
pub(crate) mod reduce;
mod stage;
mod transpose;
pub(crate) mod truncate;

use core::ops::Range;
use core::ptr;

use nd_buffer::DType;
use nd_shape::plan::{Grain, MAX_OPERANDS, POSITION, Plan, SLOTS, Style};
use nd_shape::{Layout, Order};

use self::lookahead::Lookahead;
use self::movers::{Grid, move_block};
use self::stage::{Arena, Stage};
use crate::{ArrayRef, threads};

/// A matrix with no longer sides than this is copied as one block, with no plan.
const SMALL_SIDE: usize = 64;
/// A row of up to this many bytes takes less time to copy than to start on.
const BRIEF_ROW: usize = 128;
/// How many bytes of one run are copied in a unit of [work](threads::work), and how many are filled.
const COPIED_BYTES: usize = 8;
const FILLED_BYTES: usize = 16;
/// A run this long repays a separate call for its first few elements.
const LONG_RUN: usize = 1 << 14;
/// Threads share one long run in multiples of this many elements.
const RUN_UNIT: usize = 1 << 12;

/// What a kernel does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads it.
    Read,
    /// Writes every element without reading it, so it may start uninitialised.
    Write,
    /// Reads it, and may write it.
    Update,
}

/// An operand with its element type erased.
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    pub(crate) ptr: *mut u8,
    pub(crate) layout: &'a Layout,
    pub(crate) element: core::alloc::Layout,
    pub(crate) access: Access,
}

// SAFETY: a stream is only an address. The functions that follow it are `unsafe`, and say what
// they need of threads.
unsafe impl Sync for Stream<'_> {}

impl<'a> Stream<'a> {
    /// Returns the stream of `dtype` with index zero at `ptr`.
    #[inline]
    pub fn erased(ptr: *mut u8, dtype: DType, layout: &'a Layout, access: Access) -> Self {
        Self { ptr, layout, element: dtype.element_layout(), access }
    }
    #[inline(always)]
    pub(crate) fn new<T>(ptr: *mut T, layout: &'a Layout, access: Access) -> Self {
        Self { ptr: ptr.cast(), layout, element: core::alloc::Layout::new::<T>(), access }
    }

    #[inline(always)]
    pub(crate) fn read<T>(array: &'a ArrayRef<T>) -> Self {
        Self::new(array.as_ptr().cast_mut(), array.layout(), Access::Read)
    }

    /// Returns the address of the element at `offset`.
    #[inline(always)]
    pub(crate) fn at(&self, offset: isize) -> *mut u8 {
        self.ptr.wrapping_offset(offset.wrapping_mul(self.element.size() as isize))
    }
}

/// What a kernel is called with: `len` neighbouring elements of each stream, or one of a
/// stream that is constant along rows.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// Where the elements of each stream start.
    pub ptrs: [*mut u8; MAX_OPERANDS],
    /// How many there are.
    pub len: usize,
    /// The row-major position of the first element, if the visit is [`Visit::RowMajor`].
    pub(crate) position: usize,
}

impl Run {
    /// Returns the run of `len` elements from each of `starts`.
    pub fn of(starts: &[*mut u8], len: usize) -> Self {
        let mut ptrs = [ptr::null_mut(); MAX_OPERANDS];
        ptrs[..starts.len()].copy_from_slice(starts);
        Self { ptrs, len, position: 0 }
    }
    /// Returns the run of all `len` elements of any `result` and `streams`, which lie alike.
    #[inline]
    pub(crate) fn whole(result: Option<*mut u8>, streams: &[Stream<'_>], len: usize) -> Self {
        let mut ptrs = [result.unwrap_or(ptr::null_mut()); MAX_OPERANDS];
        for (ptr, stream) in ptrs[usize::from(result.is_some())..].iter_mut().zip(streams) {
            *ptr = stream.ptr;
        }
        Self { ptrs, len, position: 0 }
    }
}

/// The rows of a block, of which a [`Run`] is the first.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// How many there are.
    pub count: usize,
    /// For each stream, the bytes from one row to the next.
    pub pitches: [isize; MAX_OPERANDS],
    /// Whether the last stream has just one element for each row.
    pub has_row_constant: bool,
}

impl Rows {
    const ONE: Self = Self { count: 1, pitches: [0; MAX_OPERANDS], has_row_constant: false };

    /// Calls `kernel` on each row from `run` on.
    #[inline(always)]
    fn for_each(&self, mut run: Run, mut kernel: impl FnMut(&Run)) {
        for _ in 0..self.count {
            kernel(&run);
            for (ptr, pitch) in run.ptrs.iter_mut().zip(self.pitches) {
                *ptr = ptr.wrapping_offset(pitch);
            }
            run.position += run.len;
        }
    }
}

pub(crate) type Kernel<'a> = &'a (dyn Fn(&Run) + Sync);

/// The order within each [`Run`].
#[derive(Clone, Copy)]
pub(crate) enum Visit<'a> {
    /// Whatever suits the strides.
    Fastest,
    /// The same, with a second kernel for long runs along which the last stream, which is only read,
    /// stands still. It gets just one element of that stream.
    FastestOrRowConstant(Kernel<'a>),
    /// Row-major, with positions.
    RowMajor,
}

/// Returns the streams' layouts, padded to a fixed length.
pub(crate) fn layouts<'a>(streams: &[Stream<'a>]) -> [&'a Layout; MAX_OPERANDS] {
    core::array::from_fn(|i| streams[i.min(streams.len() - 1)].layout)
}

fn grain(streams: &[Stream<'_>]) -> Grain {
    let sizes = streams.iter().map(|stream| stream.element.size()).filter(|&size| size > 0);
    let narrowest = sizes.min().unwrap_or(1);
    Grain { capacity: stage::capacity(streams), narrowest, widest: widest(streams) }
}

/// Returns the bytes in the largest element, or 1.
#[inline(always)]
pub(crate) fn widest(streams: &[Stream<'_>]) -> usize {
    streams.iter().fold(1, |size, stream| size.max(stream.element.size()))
}

/// Plans a visit to `shape`, unless it is empty.
fn plan(shape: &[usize], streams: &[Stream<'_>], visit: Visit<'_>) -> Option<Plan> {
    let layouts = &layouts(streams)[..streams.len()];
    let grain = grain(streams);
    (!shape.contains(&0)).then(|| match visit {
        Visit::Fastest => Plan::unordered(shape, layouts, grain, false),
        Visit::FastestOrRowConstant(_) => Plan::unordered(shape, layouts, grain, true),
        Visit::RowMajor => Plan::row_major(shape, layouts, grain),
    })
}

/// Calls `kernel`, or the visit's own, on runs that cover each index of `shape` once. It uses threads
/// if the number of elements times `cost` repays them.
///
/// # Safety
/// - Each stream must broadcast to `shape`, and be valid for its [`Access`] throughout the call.
/// - A stream that is written must have exactly that shape, reach no element twice, and share no
///   element with another stream.
/// - It must be sound to call either kernel on those elements from any thread.
pub(crate) unsafe fn for_each(
    shape: &[usize],
    streams: &[Stream<'_>],
    visit: Visit<'_>,
    cost: usize,
    kernel: Kernel<'_>,
) {
    let Some(plan) = plan(shape, streams, visit) else { return };
    let kernel = match (visit, plan.style()) {
        (Visit::FastestOrRowConstant(kernel), Style::RowConstant) => kernel,
        _ => kernel,
    };
    let by_rows = |run: &Run, rows: &Rows| {
        if rows.count == 1 { kernel(run) } else { rows.for_each(*run, kernel) }
    };
    // SAFETY: the plan is for the caller's valid streams, and its kernel gets each row of a block.
    unsafe { run_plan(&plan, shape.iter().product(), streams, cost, by_rows) }
}

/// Like `for_each`, in the fastest order, for a kernel that is costly to call and so takes several rows.
///
/// # Safety
/// Each stream must broadcast to `shape`, and be valid for its [`Access`]. One that is written must have
/// that shape, reach no element twice, and lie apart from the others. Any thread may run the kernel.
pub unsafe fn for_each_block(
    shape: &[usize],
    streams: &[Stream<'_>],
    takes_row_constant: bool,
    cost: usize,
    kernel: &(dyn Fn(&Run, &Rows) + Sync),
) {
    if !shape.contains(&0) {
        let plan = Plan::unordered(
            shape,
            &layouts(streams)[..streams.len()],
            grain(streams),
            takes_row_constant,
        );
        // SAFETY: the plan is for the caller's valid streams.
        unsafe { run_plan(&plan, shape.iter().product(), streams, cost, kernel) }
    }
}

/// # Safety
/// `plan` must be for the `len` indices of `streams`, which are as [`for_each`] requires.
unsafe fn run_plan(
    plan: &Plan,
    len: usize,
    streams: &[Stream<'_>],
    cost: usize,
    kernel: impl Fn(&Run, &Rows) + Sync,
) {
    let has_row_constant = plan.style() == Style::RowConstant;
    let lookahead =
        Lookahead::new(plan, &streams[..streams.len() - usize::from(has_row_constant)], len, cost);
    let work = threads::work(len, cost, widest(streams));
    let one_row = |run: &Run| kernel(run, &Rows { has_row_constant, ..Rows::ONE });
    if let Some(starts) = plan.one_run() {
        return split_run(streams[0].at(starts[0]), streams[0].element.size(), len, work, |part| {
            let mut run = Run { position: part.start, ..Run::whole(None, streams, part.len()) };
            for ((ptr, stream), start) in run.ptrs.iter_mut().zip(streams).zip(starts) {
                *ptr = stream.at(start + part.start as isize);
            }
            match &lookahead {
                Some(lookahead) => lookahead.feed(run, &one_row),
                None => one_row(&run),
            }
        });
    }
    threads::split(plan.block_count(), work, &|blocks| {
        let mut feed = |run: &Run, rows: &Rows| match &lookahead {
            Some(lookahead) => rows.for_each(*run, |run| lookahead.feed(*run, &one_row)),
            None => kernel(run, rows),
        };
        // SAFETY: the caller's streams are valid, and no two calls get the same block.
        unsafe { run_blocks(plan, streams, blocks, &mut feed) }
    });
}

/// Calls `call` on parts of one run of `len` elements of `size` bytes, from `start`. A task's part is one call.
#[inline]
pub fn split_run(
    start: *const u8,
    size: usize,
    len: usize,
    work: usize,
    call: impl Fn(Range<usize>) + Sync,
) {
    // Stores that start on a cache line are a tenth faster, so what lies before the first goes alone.
    let gap = start.addr().wrapping_neg() % 64;
    let head = if len >= LONG_RUN && gap > 0 && gap.is_multiple_of(size) { gap / size } else { 0 };
    if head > 0 {
        call(0..head);
    }
    threads::split((len - head).div_ceil(RUN_UNIT), work, &move |units| {
        call(head + units.start * RUN_UNIT..len.min(head + units.end * RUN_UNIT))
    });
}

/// Like [`for_each`], but on this thread and in row-major order.
///
/// # Safety
/// As for [`for_each`], apart from threads.
pub(crate) unsafe fn for_each_in_order(
    shape: &[usize],
    streams: &[Stream<'_>],
    kernel: &mut dyn FnMut(&Run),
) {
    if let Some(plan) = plan(shape, streams, Visit::RowMajor) {
        // SAFETY: the plan is for the caller's valid streams, and only this thread runs it.
        unsafe {
            run_blocks(&plan, streams, 0..plan.block_count(), &mut |run, rows| {
                rows.for_each(*run, &mut *kernel)
            })
        }
    }
}

/// # Safety
/// `plan` must be for `streams`, which are as [`for_each`] requires. No other thread may be at
/// these blocks.
unsafe fn run_blocks(
    plan: &Plan,
    streams: &[Stream<'_>],
    blocks: Range<usize>,
    kernel: &mut dyn FnMut(&Run, &Rows),
) {
    let joined = plan.style() == Style::ShortRows;
    // A row constant is used where it lies, as a contiguous one is.
    let steps = if plan.style() == Style::RowConstant { &[1; SLOTS] } else { plan.col_strides() };
    let strides = (plan.row_strides(), steps);
    let mut arena = Arena::UNINIT;
    let mut stage = Stage::new(&mut arena, streams, strides, plan.block_shape(), joined);
    for block in plan.blocks(blocks) {
        // SAFETY: the block is of the plan that the stage was made for.
        let mut run = unsafe { stage.load(&block) };
        run.position = block.offsets[POSITION] as usize;
        let count = if joined { 1 } else { block.rows };
        kernel(
            &run,
            &Rows {
                count,
                pitches: stage.pitches(),
                has_row_constant: plan.style() == Style::RowConstant,
            },
        );
        // SAFETY: as above, and the kernel has written what it had to.
        unsafe { stage.store(&block) };
    }
}

/// Copies `source`, broadcast, over `target`. Only bytes move, so threads may be used whatever the
/// element type.
///
/// # Safety
/// As for [`for_each`]. The two must have one element type.
pub(crate) unsafe fn copy(target: Stream<'_>, source: Stream<'_>) {
    let (size, streams) = (target.element.size(), [target, source]);
    // SAFETY: each pointer is valid for a run, and the streams share no element.
    let kernel =
        |run: &Run| unsafe { ptr::copy_nonoverlapping(run.ptrs[1], run.ptrs[0], run.len * size) };
    match (target.layout.contiguous_len(Order::C), target.layout.shape()) {
        (Some(len), _)
            if !threads::repay(len * size / COPIED_BYTES)
                && source.layout.contiguous_len(Order::C) == Some(len) =>
        {
            kernel(&Run::whole(None, &streams, len));
        }
        (Some(len), _)
            if !threads::repay(len * size / FILLED_BYTES) && is_single(source.layout) =>
        {
            let from = Grid { start: source.ptr, row_stride: 0, col_stride: 0 };
            // SAFETY: the target is one row of `len`, apart from the source's only element.
            unsafe { move_block(size, Grid::by_rows(target.ptr, len), from, 1, len) }
        }
        (_, &[rows @ 1..=SMALL_SIDE, cols @ 1..=SMALL_SIDE]) => {
            let [to, from] = streams.map(|Stream { ptr: start, layout, .. }| {
                let [row_stride, col_stride] = [0, 1].map(|axis| layout.broadcast_stride(axis, 2));
                Grid { start, row_stride, col_stride }
            });
            // SAFETY: the grids are the caller's valid streams, which lie apart.
            unsafe { move_block(size, to, from, rows, cols) }
        }
        (_, shape) => {
            let Some(plan) = plan(shape, &streams, Visit::Fastest) else { return };
            let len = target.layout.len();
            let by_rows = |run: &Run, rows: &Rows| rows.for_each(*run, kernel);
            let is_row_brief =
                plan.block_shape().1 * size <= BRIEF_ROW || plan.col_strides()[1] != 1;
            // A tile goes faster through the stage, and so does a block of brief rows that are all the same.
            let is_staged = matches!(plan.style(), Style::Contiguous | Style::Tiled)
                || plan.row_strides()[1] == 0 && plan.style() == Style::ShortRows && is_row_brief;
            // SAFETY: the plan is for the caller's valid streams, which lie apart, and only bytes move.
            unsafe {
                if is_staged {
                    run_plan(&plan, len, &streams, 1, by_rows)
                } else {
                    move_blocks(&plan, len, streams)
                }
            }
        }
    }
}

/// Tells whether every index reaches the same element.
fn is_single(layout: &Layout) -> bool {
    layout.offset_range() == Some(0..=0)
}

/// Copies each block straight from the second stream to the first.
///
/// # Safety
/// `plan` must be for the `len` indices of `streams`, which are as [`copy`] requires.
unsafe fn move_blocks(plan: &Plan, len: usize, streams: [Stream<'_>; 2]) {
    // A fill loads nothing.
    let cost = if is_single(streams[1].layout) { 1 } else { 2 };
    threads::split(plan.block_count(), threads::work(len, cost, widest(&streams)), &|blocks| {
        for block in plan.blocks(blocks) {
            let grid = |i: usize| Grid {
                start: streams[i].at(block.offsets[i]),
                row_stride: plan.row_strides()[i],
                col_stride: plan.col_strides()[i],
            };
            // SAFETY: the block is within both streams, and no other thread has it.
            unsafe {
                move_block(streams[0].element.size(), grid(0), grid(1), block.rows, block.cols)
            };
        }
    });
}
