//! Products of `f32` or `f64` matrices on one thread, a register tile at a time.
//!
//! A block of the right operand stays in the second-level cache while the rows of the left one pass
//! by. An operand is packed only where its strides would defeat the cache, so small products pay
//! nothing for it.

mod dots;
mod portable;
mod tile;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

use std::mem::MaybeUninit;

use nd_index::kernel::{Grid, RowSlices, move_block};
use nd_index::{Complex64, DType, Element};

use crate::wide::conjugate;

/// The most steps along the inner axis that a tile takes before it is stored.
pub(crate) const DEPTH: usize = 384;
/// Rows this many bytes apart, or fewer, stream as well as packed ones.
const NEAR: usize = 512;
/// With this many rows of the result or fewer, packing the right operand costs more than it saves.
const FEW_ROWS: usize = 24;
/// How many rows that lie further apart the hardware's prefetcher can follow at once.
const STREAMS: usize = 12;
/// An operand of up to this many bytes is likely to be in cache, and needs no prefetcher.
const CACHED: usize = 512 << 10;
/// Rows that lie a multiple of this many bytes apart would crowd into a few of the cache's sets.
const CROWDING: usize = 256;
/// How many rows are packed at a time: a whole number of any tile.
const BAND: usize = 72;

/// `out = alpha * left * right`, or `out +=` that.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub(crate) out: Grid,
    pub(crate) left: Grid,
    pub(crate) right: Grid,
    /// The rows, the inner length and the columns. None is 0.
    pub(crate) lengths: [usize; 3],
    pub(crate) alpha: f64,
    /// If not, `out` is never read.
    pub(crate) accumulates: bool,
    /// If it is set, an element is needed only if its column is at least its row plus this.
    pub(crate) diagonal: Option<isize>,
}

/// A row-major matrix at the start of a slice.
pub(crate) struct Rows<S> {
    pub(crate) elements: S,
    /// The elements from the start of one row to that of the next.
    pub(crate) pitch: usize,
}

/// The kernels for one element type and instruction set.
pub(crate) struct Tiler {
    /// The bytes in an element.
    size: usize,
    /// The most rows in a tile.
    rows: usize,
    /// The most columns in a tile.
    cols: usize,
    /// The elements in a vector.
    lanes: usize,
    /// The most bytes in a block of the right operand.
    block: usize,
    /// They are for tiles of one vector, two and so on, whose last is whole or not. The rows of
    /// `out` and `right` must be contiguous.
    kernels: &'static [[unsafe fn(&Task); 2]],
    /// It is for a result of one column, as [`dots::dots`] says.
    dots: unsafe fn(&Task),
    /// The same, for one row.
    dot: unsafe fn(&Task),
}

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

/// Returns the length of the fewest equal parts of `len` that are at most `most` long.
fn evenly(len: usize, most: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)) }
}

/// Lists the start and length of each part of `len`.
fn parts(len: usize, each: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    let starts = std::iter::successors(Some(0), move |start| Some(start + each));
    starts.map_while(move |start| (start < len).then(|| (start, each.min(len - start))))
}

impl Tiler {
    /// Returns the kernels for `T`, if there are any that are tuned for this CPU.
    #[inline]
    pub(crate) fn of<T: Element>() -> Option<&'static Self> {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        return x86::tiler(T::DTYPE);
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        None
    }

    /// Sets `out` to the product of each `m` by `k` matrix of `left` and `k` by `n` matrix of `right`,
    /// and tells whether it could. All are row-major, and lie end to end. No length is 0.
    #[inline]
    pub(super) fn products<T: Element>(
        out: &mut [T],
        left: &[T],
        right: &[T],
        [m, k, n]: [usize; 3],
    ) -> bool {
        let Some(tiler) = Self::of::<T>() else { return false };
        let grid = |start: *const T, cols: usize| Grid::by_rows(start.cast_mut().cast(), cols);
        for (number, (first, len)) in parts(out.len(), m * n).enumerate() {
            assert!(len == m * n && k > 0);
            let task = Task {
                out: grid(out[first..].as_mut_ptr(), n),
                left: grid(left[number * m * k..][..m * k].as_ptr(), k),
                right: grid(right[number * k * n..][..k * n].as_ptr(), n),
                lengths: [m, k, n],
                alpha: 1.0,
                accumulates: false,
                diagonal: None,
            };
            // SAFETY: each slice holds its matrix, and the tiler is for `T`.
            unsafe { tiler.run(&task) };
        }
        true
    }

    /// Sets the `m` by `n` matrix `out` to the product of `left` and `right`, or adds that to it. No length
    /// is 0, and `T` is `f32` or `f64`. It runs on any CPU.
    pub(crate) fn multiply<T: Element>(
        out: Rows<&mut [T]>,
        left: Rows<&[T]>,
        right: Rows<&[T]>,
        lengths: [usize; 3],
        accumulates: bool,
    ) {
        let [m, k, n] = lengths;
        let holds = |len: usize, pitch: usize, rows: usize, cols: usize| {
            rows > 0
                && (1..=pitch).contains(&cols)
                && (rows - 1).saturating_mul(pitch).saturating_add(cols) <= len
        };
        assert!(holds(out.elements.len(), out.pitch, m, n));
        assert!(holds(left.elements.len(), left.pitch, m, k));
        assert!(holds(right.elements.len(), right.pitch, k, n));
        let grid = |matrix: Rows<&[T]>| {
            Grid::by_rows(matrix.elements.as_ptr().cast_mut().cast(), matrix.pitch)
        };
        let task = Task {
            out: Grid::by_rows(out.elements.as_mut_ptr().cast(), out.pitch),
            left: grid(left),
            right: grid(right),
            lengths,
            alpha: 1.0,
            accumulates,
            diagonal: None,
        };
        // SAFETY: each slice holds its matrix, the rows of `out` lie apart, and the tiler is for `T`.
        unsafe { Self::best::<T>().run(&task) };
    }

    /// Sets `out` to the rows of `matrix` from `first` on, each times `vector` from column `step` on. No
    /// length is 0, and `T` is `f32`, `f64` or a complex type. It runs on any CPU.
    pub(super) fn dots<T: Element>(
        out: &mut [T],
        matrix: RowSlices<'_, T>,
        [first, step]: [usize; 2],
        vector: &[T],
    ) {
        /// How many complex rows are taken for one part of the results, and then for the other.
        const CACHED_ROWS: usize = 16;
        let [rows, cols] = matrix.shape();
        assert!(matches!(T::DTYPE, DType::F32 | DType::F64 | DType::Complex32 | DType::Complex64));
        assert!(first + out.len() <= rows && step + vector.len() <= cols);
        assert!(!out.is_empty() && !vector.is_empty());
        let tiler = Self::best::<T::Norm>();
        // The whole matrix decides, so that a row's bits do not depend on which thread has it.
        let kernel = if rows == 1 { tiler.dot } else { tiler.dots };
        let reals = size_of::<T>() / tiler.size;
        let (start, pitch) = matrix.raw_parts();
        let left = Grid {
            start: start.cast_mut().cast(),
            row_stride: pitch * reals as isize,
            col_stride: 1,
        };
        let results = Grid::by_rows(out.as_mut_ptr().cast(), reals);
        let write = |part: usize, factors: &[T], (row, count): (usize, usize)| {
            let task = Task {
                out: results.at(row, part, tiler.size),
                left: left.at(first + row, step * reals, tiler.size),
                right: Grid::by_rows(factors.as_ptr().cast_mut().cast(), 1),
                lengths: [count, factors.len() * reals, 1],
                alpha: 1.0,
                accumulates: false,
                diagonal: None,
            };
            // SAFETY: each element is one or two of the tiler's floats. As asserted, these rows and
            // columns are within `matrix`, and there is a result for each row.
            unsafe { kernel(&task) };
        };
        if const { !T::DTYPE.is_complex() } {
            return write(0, vector, (0, out.len()));
        }
        // Each part of a complex product is a real dot product with the row's own parts.
        let conjugates = Vec::from_iter(vector.iter().map(|&z| conjugate(z)));
        let swap = |z: Complex64| Complex64::new(z.im, z.re).cast::<T>();
        let swapped = Vec::from_iter(vector.iter().map(|z| swap(z.cast())));
        for some_rows in parts(out.len(), CACHED_ROWS) {
            write(0, &conjugates, some_rows);
            write(1, &swapped, some_rows);
        }
    }

    /// Returns the best kernels that this CPU can run for `f32` or `f64`.
    #[inline]
    fn best<T: Element>() -> &'static Self {
        Self::of::<T>().or_else(|| portable::tiler(T::DTYPE)).expect("the type is f32 or f64")
    }

    /// Returns the columns in a panel.
    #[cfg(feature = "faer")]
    pub(super) fn width(&self) -> usize {
        self.cols
    }

    /// Sets the matrix `out` to `left` times the block of `panels` that starts at a row and a column, or
    /// adds that to it. No length is 0.
    #[cfg(feature = "faer")]
    pub(super) fn multiply_packed<T: nd_index::Float>(
        &self,
        out: &mut nd_index::ArrayRef<T>,
        accumulates: bool,
        left: &nd_index::ArrayRef<T>,
        panels: &nd_index::ArrayRef<T>,
        [step, col]: [usize; 2],
    ) {
        let (&[m, n], &[rows, k]) = (out.shape(), left.shape()) else {
            panic!("they are matrices")
        };
        if n > 1 && out.strides()[1] != 1 {
            // A thread's share of a deep product is column-major.
            let mut copy = out.to_order(nd_index::Order::C);
            self.multiply_packed(&mut copy, accumulates, left, panels, [step, col]);
            return out.assign(copy).expect("the copy has its shape");
        }
        let &[count, depth, width] = panels.shape() else { panic!("they are panels") };
        assert!(rows == m && m.min(k).min(n) > 0 && step + k <= depth && col + n <= count * width);
        assert!(width == self.cols && size_of::<T>() == self.size);
        let elements = panels.as_slice().expect("the panels are row-major");
        let grid = |start: *const T, strides: &[isize]| Grid {
            start: start.cast_mut().cast(),
            row_stride: strides[0],
            col_stride: strides[1],
        };
        let out = grid(out.as_mut_ptr(), &[out.strides()[0], 1]);
        // What is left of the panel that the block starts in goes alone.
        let head = n.min(col.next_multiple_of(width) - col);
        for (first, cols) in [(0, head), (head, n - head)].into_iter().filter(|&(_, cols)| cols > 0)
        {
            let start = ((col + first) / width * depth + step) * width + (col + first) % width;
            let task = Task {
                out: out.at(0, first, self.size),
                left: grid(left.as_ptr(), left.strides()),
                right: grid(elements[start..].as_ptr(), &[width as isize, 1]),
                lengths: [m, k, cols],
                alpha: 1.0,
                accumulates,
                diagonal: None,
            };
            // SAFETY: the assertions keep the block within the panels, which are floats of this tiler's
            // size and width. `out` is borrowed mutably, and its rows are contiguous.
            unsafe { self.run_in_blocks(task, Some(depth * width * self.size)) };
        }
    }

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
                self.sweep(task, self.cols * self.size);
            } else {
                self.run_in_blocks(*task, None);
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run). With `packed`, `right` is the first of row-major panels, each as wide
    /// as a tile, that start so many bytes apart.
    unsafe fn run_in_blocks(&self, task: Task, packed: Option<usize>) {
        let (&Self { size, .. }, [m, k, n]) = (self, task.lengths);
        let is_near = |stride: isize| stride.unsigned_abs() <= NEAR / size;
        let is_far = !is_near(task.right.row_stride);
        let packs_left = !is_near(task.left.col_stride) && n > self.cols;
        let packs_right = task.right.col_stride != 1 || (is_far && m > FEW_ROWS);
        let row_bytes = task.right.row_stride.unsigned_abs().saturating_mul(size);
        let stays_cached =
            k.saturating_mul(row_bytes) <= CACHED && !row_bytes.is_multiple_of(CROWDING);
        let streams = is_far && !packs_right && !stays_cached;
        let most = if streams { STREAMS } else { DEPTH };
        let (depth, panel) = (evenly(k, most), self.cols);
        let width = evenly(n.div_ceil(panel), self.block / (most * panel * size)) * panel;
        let [mut lefts, mut rights, mut sums] = std::array::from_fn(|_| Packed::default());
        // Each step stores the result anew, and the next columns may be another thread's, on the same cache lines.
        let sums_apart = streams && k > DEPTH && task.diagonal.is_none();

        for (col, cols) in parts(n, width) {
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
            for (step, steps) in parts(k, depth) {
                let (mut right, mut pitch) = (task.right.at(step, col, size), panel * size);
                if let Some(packed) = packed {
                    right = task.right.at(step, 0, size);
                    right.start = right.start.wrapping_add(col / panel * packed);
                    pitch = packed;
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
                    let diagonal =
                        task.diagonal.map(|diagonal| diagonal + row as isize - col as isize);
                    // SAFETY: these are parts of the task's matrices, or copies of them.
                    unsafe {
                        self.sweep(
                            &Task { out, left, right, lengths, accumulates, diagonal, ..task },
                            pitch,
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

    /// Copies a block to `room` as row-major panels, each as wide as a tile, and returns the first.
    ///
    /// # Safety
    /// The block must be valid, and `room` must hold it once `cols` is rounded up to whole panels.
    unsafe fn pack(&self, room: *mut u8, from: Grid, rows: usize, cols: usize) -> Grid {
        let (size, panel) = (self.size, self.cols);
        let to = Grid::by_rows(room, panel);
        // The source is read along whichever axis it lies.
        for (row, height) in parts(rows, if from.col_stride == 1 { 16 } else { rows }) {
            for (number, (col, width)) in parts(cols, panel).enumerate() {
                let (to, from) = (to.at(number * rows + row, 0, size), from.at(row, col, size));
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
    unsafe fn sweep(&self, task: &Task, pitch: usize) {
        let (&Self { size, lanes, .. }, [m, k, n]) = (self, task.lengths);
        let mut tile = *task;
        for (row, rows) in parts(m, self.rows) {
            (tile.left, tile.right) = (task.left.at(row, 0, size), task.right);
            for (col, cols) in parts(n, self.cols) {
                (tile.out, tile.lengths) = (task.out.at(row, col, size), [rows, k, cols]);
                let last = (cols - 1) >> lanes.trailing_zeros();
                if task
                    .diagonal
                    .is_none_or(|diagonal| (col + cols) as isize > row as isize + diagonal)
                {
                    // SAFETY: the tile is within the task, and a tiler is had only if the CPU can run it.
                    unsafe { self.kernels[last][usize::from(cols != (last + 1) * lanes)](&tile) };
                }
                tile.right.start = tile.right.start.wrapping_add(pitch);
            }
        }
    }
}
