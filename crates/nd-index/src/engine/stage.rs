//! Making a block of any layout look contiguous, by copying it through a buffer on the stack.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr;

use nd_shape::plan::{Block, MAX_OPERANDS, SLOTS};

use super::movers::{Grid, move_block};
use super::{Access, Run, Stream};

const ARENA_BYTES: usize = 64 << 10;
const ALIGN: usize = 64;
/// The most elements in a staged block: a tile of 64 by 64.
const MAX_BLOCK: usize = 1 << 12;

/// Aligned, uninitialised room on the stack.
#[repr(C, align(64))]
pub(super) struct Arena<const BYTES: usize = ARENA_BYTES>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Arena<BYTES> {
    /// A constant, since an unoptimised build would copy a function's result.
    pub(super) const UNINIT: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub(super) fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// Returns how many elements of every stream an arena can hold at once: a power of two. It is 1 for
/// types too large or too strictly aligned, since a block of one element is never copied.
pub(super) fn capacity(streams: &[Stream<'_>]) -> usize {
    if streams.iter().any(|stream| stream.element.align() > ALIGN) {
        return 1;
    }
    let bytes = streams.iter().fold(0_usize, |sum, s| sum.saturating_add(s.element.size()));
    1 << ((ARENA_BYTES - MAX_OPERANDS * ALIGN) / bytes.max(1)).clamp(1, MAX_BLOCK).ilog2()
}

/// How one stream reaches the kernel.
#[derive(Clone, Copy)]
struct Lane {
    /// Its part of the arena, or null if the kernel can use it where it lies.
    buffer: *mut u8,
    row_stride: isize,
    col_stride: isize,
    /// The bytes from one row to the next, as the kernel sees them.
    row_bytes: isize,
    /// The address, rows and columns of the block in the buffer.
    holds: (*mut u8, usize, usize),
}

/// Feeds the blocks of one plan to a kernel.
pub(super) struct Stage<'a> {
    streams: &'a [Stream<'a>],
    lanes: [Lane; MAX_OPERANDS],
    joined: bool,
    arena: PhantomData<&'a mut Arena>,
}

impl<'a> Stage<'a> {
    /// Prepares for blocks of up to `rows` by `cols`, with the given steps between rows and along
    /// them. If `joined`, each block is one run, and one with several rows has all `cols` columns.
    pub(super) fn new(
        arena: &'a mut Arena,
        streams: &'a [Stream<'a>],
        (row_strides, col_strides): (&[isize; SLOTS], &[isize; SLOTS]),
        (rows, cols): (usize, usize),
        joined: bool,
    ) -> Self {
        let (start, mut used) = (arena.start(), 0);
        let lanes = core::array::from_fn(|i| {
            let size = streams.get(i).map_or(0, |stream| stream.element.size());
            let (row_stride, col_stride) = (row_strides[i], col_strides[i]);
            let rows_follow = !joined || rows == 1 || row_stride == cols as isize;
            let mut buffer = ptr::null_mut();
            if size != 0 && !((cols == 1 || col_stride == 1) && rows_follow) {
                buffer = start.wrapping_add(used);
                used += (rows * cols * size).next_multiple_of(ALIGN);
                assert!(used <= ARENA_BYTES && streams[i].element.align() <= ALIGN);
            }
            let row_bytes = row_stride.wrapping_mul(size as isize);
            Lane { buffer, row_stride, col_stride, row_bytes, holds: (ptr::null_mut(), 0, 0) }
        });
        Self { streams, lanes, joined, arena: PhantomData }
    }

    /// Returns the first run of `block`, having copied in what the kernel cannot read in place.
    ///
    /// # Safety
    /// The block must be one that [`new`](Self::new) was told of, within valid streams.
    #[inline]
    pub(super) unsafe fn load(&mut self, block: &Block) -> Run {
        let &Block { rows, cols, .. } = block;
        let len = if self.joined { rows * cols } else { cols };
        let mut run = Run { ptrs: [ptr::null_mut(); MAX_OPERANDS], len, position: 0 };
        for (i, (stream, lane)) in self.streams.iter().zip(&mut self.lanes).enumerate() {
            let (home, size) = (stream.at(block.offsets[i]), stream.element.size());
            if lane.buffer.is_null() {
                run.ptrs[i] = home;
                continue;
            }
            run.ptrs[i] = lane.buffer;
            lane.row_bytes = (cols * size) as isize;
            // A broadcast operand often offers the same elements again.
            let (held, held_rows, held_cols) = lane.holds;
            let is_held = held == home
                && ((cols == held_cols && rows <= held_rows) || (rows == 1 && cols <= held_cols));
            if stream.access == Access::Update || (stream.access == Access::Read && !is_held) {
                // SAFETY: the block is readable, and the lane's buffer has room for it.
                unsafe { move_block(size, lane.packed(cols), lane.at(home), rows, cols) };
                lane.holds = (home, rows, cols);
            }
        }
        run
    }

    /// Returns the bytes from one row of the last block to the next, for each stream.
    #[inline]
    pub(super) fn pitches(&self) -> [isize; MAX_OPERANDS] {
        self.lanes.map(|lane| lane.row_bytes)
    }

    /// Copies back what the kernel wrote to the buffers.
    ///
    /// # Safety
    /// `block` must be the one last loaded.
    #[inline]
    pub(super) unsafe fn store(&self, block: &Block) {
        for (i, (stream, lane)) in self.streams.iter().zip(&self.lanes).enumerate() {
            if stream.access != Access::Read && !lane.buffer.is_null() {
                let (home, packed) =
                    (lane.at(stream.at(block.offsets[i])), lane.packed(block.cols));
                // SAFETY: the block is writable, and the lane's buffer holds it.
                unsafe { move_block(stream.element.size(), home, packed, block.rows, block.cols) };
            }
        }
    }
}

impl Lane {
    fn at(&self, start: *mut u8) -> Grid {
        Grid { start, row_stride: self.row_stride, col_stride: self.col_stride }
    }

    fn packed(&self, cols: usize) -> Grid {
        Grid::by_rows(self.buffer, cols)
    }
}
