//! Cutting a product into blocks that fit the cache, and those into tiles.
//!
//! A block of the right operand stays in the second-level cache while the rows of the left one pass
//! by. An operand is packed only where its strides would defeat the cache, so small products pay
//! nothing for it.

use std::mem::MaybeUninit;

use nd_index::kernel::{Grid, move_block};
use nd_index::simd::prefetch;

use super::tile::Ahead;
use super::{SHORT, Task, Tiler, parts};

/// The most steps along the inner axis that a tile takes before it is stored.
pub(crate) const DEPTH: usize = 384;
/// Rows this many bytes apart, or fewer, stream as well as packed ones.
const NEAR: usize = 512;
/// Columns of the left operand that lie this many bytes apart, or fewer, share their pages. Unless they crowd, packing
/// would leave them no denser in the cache.
const SAME_PAGE: usize = 2 << 10;
/// With this many rows of the result or fewer, packing the right operand costs more than it saves.
const FEW_ROWS: usize = 24;
/// How many rows that lie further apart the hardware's prefetcher can follow at once.
const STREAMS: usize = 12;
/// How many tiles ahead of their turn such rows are asked for.
const LEAD: usize = 6;
/// An operand of up to this many bytes is likely to be in cache, and needs no prefetcher.
const CACHED: usize = 512 << 10;
/// One of up to this many bytes stays in the first-level cache.
const FIRST_LEVEL: usize = 16 << 10;
/// Rows that lie a multiple of this many bytes apart would crowd into a few of the cache's sets.
const CROWDING: usize = 256;
/// How many rows are packed at a time: a whole number of any tile.
const BAND: usize = 72;

/// Room that starts on a cache line.
#[derive(Default)]
struct Packed(Vec<MaybeUninit<u8>>);

impl Packed {
    /// Returns where `bytes` bytes can be written. What was there is lost.
    fn room(&mut self, bytes: usize) -> *mut u8 {
        self.0.reserve(bytes + 63);
        let start = self.0.as_mut_ptr().cast::<u8>();
        start.wrapping_add(start.addr().wrapping_neg() % 64)
    }
}

/// What the tiles of a sweep ask for. A model's weights are each read once from memory, which the arithmetic would
/// otherwise wait for.
#[derive(Clone, Copy)]
enum Next {
    /// Nothing.
    Cached,
    /// The rows of the left operand after their own, one for each tile across.
    Rows,
    /// The next block of panels, of which the tiles down each column take `pace` bytes a step.
    Panels { start: *const u8, pace: usize },
    /// What lies [`LEAD`] tiles further along the rows of the right operand, where that is read as it lies.
    Beside,
}

/// Returns the length of the fewest equal parts of `len` that are at most `most` long.
fn evenly(len: usize, most: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)) }
}

impl Tiler {
    /// Does `task`.
    ///
    /// # Safety
    /// The matrices must be valid for its lengths, and of this tiler's type. `out` must be writable,
    /// have contiguous rows, and share no element with itself or the others.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, task: &Task) {
        let [m, k, n] = task.lengths;
        let is_small = k <= DEPTH && n * self.size <= NEAR && m <= BAND;
        // SAFETY: the caller gave a valid task of this tiler's type, and a sweep gets contiguous rows.
        unsafe {
            if is_small && task.right.col_stride == 1 {
                self.sweep(task, self.cols * self.size, self.next_rows(task));
            } else if self.suits_transposed(task) {
                self.run_transposed(task);
            } else {
                self.run_in_blocks(*task, None);
            }
        }
    }

    /// Tells whether a few rows meet a large operand that lies by columns, as a layer's weights often do. Packing that would
    /// transpose all of it, where the result is far smaller.
    #[inline(always)]
    fn suits_transposed(&self, task: &Task) -> bool {
        let [m, k, n] = task.lengths;
        let lies_by_columns = task.right.row_stride == 1 && task.right.col_stride != 1;
        let has_few_rows = (self.lanes..=BAND).contains(&m) && m <= (k / 8).min(n / 2);
        lies_by_columns && has_few_rows && n > FEW_ROWS && task.diagonal.is_none()
    }

    /// Does `task` as the product of the transposes.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and all of the result must be needed.
    unsafe fn run_transposed(&self, task: &Task) {
        let [m, k, n] = task.lengths;
        let mut sums = Packed::default();
        let out = Grid::by_rows(sums.room(n * m * self.size), m);
        let left = task.right.transposed();
        let right = task.left.transposed();
        // SAFETY: the room holds the transposed result, and is written before it is read. The operands are the task's.
        unsafe {
            if task.accumulates {
                move_block(self.size, out.transposed(), task.out, m, n);
            }
            self.run_in_blocks(Task { out, left, right, lengths: [n, k, m], ..*task }, None);
            move_block(self.size, task.out, out.transposed(), m, n);
        }
    }

    /// # Safety
    /// As for [`run`](Self::run). With `packed`, `right` is the first of row-major panels, each as wide
    /// as a tile, that start so many bytes apart.
    pub(super) unsafe fn run_in_blocks(&self, task: Task, packed: Option<usize>) {
        let (&Self { size, .. }, [m, k, n]) = (self, task.lengths);
        let is_far = self.is_far(task.right);
        let col_bytes = task.left.col_stride.unsigned_abs().saturating_mul(size);
        let is_left_awkward =
            col_bytes > SAME_PAGE || col_bytes > NEAR && col_bytes.is_multiple_of(CROWDING);
        let packs_left = is_left_awkward && n > self.cols;
        let row_bytes = task.right.row_stride.unsigned_abs().saturating_mul(size);
        let crowds = row_bytes.is_multiple_of(CROWDING);
        let is_reread = m > BAND && k.saturating_mul(n * size) > FIRST_LEVEL;
        let packs_right =
            task.right.col_stride != 1 || (is_far && m > FEW_ROWS) || (crowds && is_reread);
        let stays_cached = k.saturating_mul(row_bytes) <= CACHED && !crowds;
        let streams = is_far && !packs_right && !stays_cached;
        let most = if streams { STREAMS } else { DEPTH };
        let (depth, panel) = (evenly(k, most), self.cols);
        let width = evenly(n.div_ceil(panel), self.block / (most * panel * size)) * panel;
        let [mut lefts, mut rights, mut sums] = std::array::from_fn(|_| Packed::default());
        // Each step stores the result anew, and the next columns may be another thread's, on the same cache lines.
        let sums_apart = streams && k > DEPTH && task.diagonal.is_none();

        // Where the result is small, a few steps are taken for all of its columns, so that the operands are read once.
        let is_deep = packed.is_none() && !streams && (m * n).saturating_mul(size) <= self.block;
        let spans = parts(k, if is_deep { depth } else { k });
        for ((first, span), (col, cols)) in
            spans.flat_map(|span| parts(n, width).map(move |cols| (span, cols)))
        {
            // No row below the diagonal's end is needed.
            let m = task
                .diagonal
                .map_or(m, |diagonal| m.min((col + cols).saturating_add_signed(-diagonal)));
            let home = task.out.at(0, col, size);
            let mut out = home;
            if sums_apart {
                let pitch = width + 64 / size;
                out = Grid::by_rows(sums.room(m * pitch * size), pitch);
                if task.accumulates {
                    // SAFETY: these columns are within the result, and fit the room.
                    unsafe { move_block(size, out, home, m, cols) };
                }
            }
            for (step, steps) in parts(span, depth).map(|(step, steps)| (first + step, steps)) {
                let mut right = task.right.at(step, col, size);
                let mut pitch = panel * size;
                let mut next_block = None;
                if let Some(packed) = packed {
                    let block = |step: usize, col: usize| {
                        task.right.at(step, 0, size).start.wrapping_add(col / panel * packed)
                    };
                    right.start = block(step, col);
                    pitch = packed;
                    next_block = match step + steps < k {
                        true => Some(block(step + steps, col)),
                        false => (col + cols < n).then(|| block(0, col + cols)),
                    };
                } else if packs_right {
                    let room = rights.room(depth * width * size);
                    // SAFETY: the block is within the operand, and its panels fit the room.
                    right = unsafe { self.pack(room, right, steps, cols) };
                    pitch *= steps;
                }
                for (row, rows) in parts(m, BAND) {
                    let mut left = task.left.at(row, step, size);
                    if packs_left {
                        // An odd number of cache lines spreads the columns over the cache's sets.
                        let line = 64 / size;
                        let height = (BAND.div_ceil(line) | 1) * line;
                        let to = Grid::by_rows(lefts.room(depth * height * size), height);
                        // SAFETY: the band is within the operand, and fits the room.
                        unsafe { move_block(size, to.transposed(), left, rows, steps) };
                        left = to.transposed();
                    }
                    let (out, lengths) = (out.at(row, 0, size), [rows, steps, cols]);
                    let accumulates = task.accumulates || step > 0;
                    let next = match next_block.filter(|_| row + rows == m) {
                        Some(start) => Next::Panels {
                            start,
                            pace: (panel * size).div_ceil(rows.div_ceil(self.rows)).min(64),
                        },
                        None if streams => Next::Beside,
                        None => self.next_rows(&task),
                    };
                    let diagonal =
                        task.diagonal.map(|diagonal| diagonal + row as isize - col as isize);
                    // SAFETY: these are parts of the task's matrices, or copies of them.
                    unsafe {
                        self.sweep(
                            &Task { out, left, right, lengths, accumulates, diagonal, ..task },
                            pitch,
                            next,
                        )
                    };
                }
            }
            if sums_apart {
                // SAFETY: the room holds the sums of these columns.
                unsafe { move_block(size, home, out, m, cols) };
            }
        }
    }

    /// Tells whether the rows of `matrix` are not [`NEAR`].
    fn is_far(&self, matrix: Grid) -> bool {
        matrix.row_stride.unsigned_abs() > NEAR / self.size
    }

    /// Copies a block to `room` as row-major panels, each as wide as a tile, and returns the first.
    ///
    /// # Safety
    /// The block must be valid, and `room` must hold it once `cols` is rounded up to whole panels.
    unsafe fn pack(&self, room: *mut u8, from: Grid, rows: usize, cols: usize) -> Grid {
        let (size, panel) = (self.size, self.cols);
        let to = Grid::by_rows(room, panel);

        // The source is read along whichever axis it lies.
        let lies_by_rows = from.col_stride == 1;
        let is_far = self.is_far(from);
        for (row, height) in parts(rows, if lies_by_rows { 16 } else { rows }) {
            for (number, (col, width)) in parts(cols, panel).enumerate() {
                let (to, from) = (to.at(number * rows + row, 0, size), from.at(row, col, size));
                if lies_by_rows && is_far {
                    (height..2 * height)
                        .for_each(|next| prefetch(from.at(next, 0, size).start, width * size));
                }
                // SAFETY: this part lies within the caller's block, and its panel within the room.
                unsafe { move_block(size, to, from, height, width) };
            }
        }
        to
    }

    /// Does `task` tile by tile. Its `right` is the first of panels that start `pitch` bytes apart.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and the rows of each panel must be contiguous.
    #[inline(always)]
    unsafe fn sweep(&self, task: &Task, pitch: usize, next: Next) {
        let &Self { size, lanes, .. } = self;
        let [m, k, n] = task.lengths;
        let mut tile = *task;
        let mut row = 0;
        while row < m {
            let rows = self.height(m - row);
            let kernels = self.kernels[usize::from(rows <= SHORT)];
            tile.left = task.left.at(row, 0, size);
            tile.right = task.right;
            for (number, (col, cols)) in parts(n, self.cols).enumerate() {
                let ahead = match next {
                    Next::Cached => None,
                    Next::Rows => (number < self.rows).then(|| Ahead {
                        start: tile.left.at(rows + number, 0, size).start,
                        pace: size,
                    }),
                    Next::Beside => (row == 0).then(|| Ahead {
                        start: tile.right.at(0, LEAD * self.cols, size).start,
                        pace: (task.right.row_stride as usize).wrapping_mul(size),
                    }),
                    Next::Panels { start, pace } => {
                        let share = row.div_ceil(self.rows) * k * pace;
                        Some(Ahead { start: start.wrapping_add(number * pitch + share), pace })
                    }
                };
                tile.out = task.out.at(row, col, size);
                tile.lengths = [rows, k, cols];
                let last = (cols - 1) >> lanes.trailing_zeros();
                if task
                    .diagonal
                    .is_none_or(|diagonal| (col + cols) as isize > row as isize + diagonal)
                {
                    // SAFETY: the tile is within the task, and a tiler is had only if the CPU can run it.
                    unsafe { kernels[last][usize::from(cols != (last + 1) * lanes)](&tile, ahead) };
                }
                tile.right.start = tile.right.start.wrapping_add(pitch);
            }
            row += rows;
        }
    }

    /// Has the tiles ask for the left operand's rows if those are long, and few tiles across use each.
    #[inline(always)]
    fn next_rows(&self, task: &Task) -> Next {
        let [_, k, n] = task.lengths;
        let is_hungry = task.left.col_stride == 1 && k * self.size >= NEAR && n * self.size < NEAR;
        if is_hungry { Next::Rows } else { Next::Cached }
    }

    /// Returns the rows in the next tile, when so many are `left`. Two short ones beat a whole one and a sliver.
    #[inline(always)]
    fn height(&self, left: usize) -> usize {
        if left > self.rows && left <= 2 * SHORT { SHORT } else { left.min(self.rows) }
    }
}
