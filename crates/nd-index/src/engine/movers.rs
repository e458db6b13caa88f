//! Copying a rectangle of elements between strides. Only the size of an element matters.

use core::mem::MaybeUninit;
use core::ptr;

use super::transpose::transpose;
use crate::simd::{vectorized, vectorized_to_avx2};

/// Where a rectangle lies.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The address of the first element.
    pub start: *mut u8,
    /// The elements from one row to the next.
    pub row_stride: isize,
    /// The elements from one column to the next.
    pub col_stride: isize,
}

impl Grid {
    /// Returns the row-major rectangle whose rows start `cols` elements apart.
    #[inline(always)]
    pub fn by_rows(start: *mut u8, cols: usize) -> Self {
        Self { start, row_stride: cols as isize, col_stride: 1 }
    }

    /// Swaps the rows and the columns.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }

    /// Returns the part from an element on, where elements have `size` bytes.
    #[inline(always)]
    pub fn at(self, row: usize, col: usize, size: usize) -> Self {
        let down = (row as isize).wrapping_mul(self.row_stride);
        let offset = down.wrapping_add((col as isize).wrapping_mul(self.col_stride));
        Self { start: self.start.wrapping_offset(offset.wrapping_mul(size as isize)), ..self }
    }

    /// Tells whether going down a column takes smaller steps than going along a row.
    fn prefers_columns(self) -> bool {
        (1..self.col_stride.unsigned_abs()).contains(&self.row_stride.unsigned_abs())
    }

    /// Tells whether rows of `cols` lie end to end.
    fn is_packed(self, cols: usize) -> bool {
        (self.row_stride, self.col_stride) == (cols as isize, 1)
    }

    /// Tells whether they do, but each runs backwards.
    fn is_mirrored(self, cols: usize) -> bool {
        (self.row_stride, self.col_stride) == (cols as isize, -1)
    }

    /// Returns the start of a row of `T`s.
    #[inline(always)]
    pub fn row<T>(self, row: usize) -> *mut T {
        self.start.cast::<T>().wrapping_offset((row as isize).wrapping_mul(self.row_stride))
    }
}

/// An element of `N` bytes, which may be padding or parts of a pointer.
pub(super) type Bytes<const N: usize> = MaybeUninit<[u8; N]>;

/// A loop shorter than this costs more to start than to run.
const SHORT: usize = 8;

/// Copies `rows` by `cols` elements of `size` bytes.
///
/// # Safety
/// Both rectangles must be valid, the first for writing, and share no element.
pub unsafe fn move_block(size: usize, to: Grid, from: Grid, rows: usize, cols: usize) {
    let crosses =
        |to: Grid, from: Grid| to.col_stride == 1 && from.row_stride == 1 && from.col_stride != 0;
    // SAFETY: each call gets the caller's valid rectangles, or a part of them, perhaps transposed.
    unsafe {
        if rows.min(cols) >= SHORT && crosses(to, from) {
            let (height, width) = transpose(size, to, from, rows, cols);
            move_lines(size, to.at(0, width, size), from.at(0, width, size), height, cols - width);
            move_lines(size, to.at(height, 0, size), from.at(height, 0, size), rows - height, cols);
        } else if rows.min(cols) >= SHORT && crosses(to.transposed(), from.transposed()) {
            move_block(size, to.transposed(), from.transposed(), cols, rows);
        } else if (2..=4).contains(&cols)
            && to.is_packed(cols)
            && (crosses(to, from) || from.is_mirrored(cols))
        {
            match size {
                1 => interleave::<Bytes<1>>(to, from, rows, cols),
                2 => interleave::<Bytes<2>>(to, from, rows, cols),
                4 => interleave::<Bytes<4>>(to, from, rows, cols),
                8 => interleave::<Bytes<8>>(to, from, rows, cols),
                _ => move_lines(size, to, from, rows, cols),
            }
        } else {
            move_lines(size, to, from, rows, cols);
        }
    }
}

/// Packs two to four columns into rows. They are contiguous, as the planes of an image are, or else the rows are
/// [mirrored](Grid::is_mirrored), as pixels are between RGB and BGR.
///
/// # Safety
/// As for [`move_block`], and `to` has no gaps.
unsafe fn interleave<T: Copy>(to: Grid, from: Grid, rows: usize, cols: usize) {
    #[inline(always)]
    unsafe fn pack<T: Copy, const N: usize>(to: &mut [T], from: Grid) {
        let rows = to.as_chunks_mut::<N>().0;
        if from.is_mirrored(N) {
            let first = from.row::<T>(0).wrapping_sub(N - 1);
            for (i, row) in rows.iter_mut().enumerate() {
                // SAFETY: these elements are a row of the source.
                *row = core::array::from_fn(|col| unsafe { *first.add(i * N + N - 1 - col) });
            }
            return;
        }
        let columns: [*mut T; N] = core::array::from_fn(|col| from.transposed().row(col));
        for (i, row) in rows.iter_mut().enumerate() {
            for col in 0..N {
                // SAFETY: the element is within the source.
                row[col] = unsafe { *columns[col].add(i) };
            }
        }
    }
    // SAFETY: the caller gave valid grids that lie apart, and the target's rows lie end to end.
    vectorized(move || unsafe {
        let to = core::slice::from_raw_parts_mut(to.start.cast(), rows * cols);
        match cols {
            2 => pack::<T, 2>(to, from),
            3 => pack::<T, 3>(to, from),
            _ => pack::<T, 4>(to, from),
        }
    });
}

/// Copies by rows or by columns, whichever is better.
///
/// # Safety
/// As for [`move_block`].
unsafe fn move_lines(size: usize, to: Grid, from: Grid, rows: usize, cols: usize) {
    if rows == 0 || cols == 0 {
        return;
    }
    if to.col_stride == 1 && from.col_stride == 1 && cols > 1 && (2..=256).contains(&(cols * size))
    {
        let bytes = cols * size;
        // SAFETY: the caller's grids are valid, and each width is from half of a row to all of it.
        return unsafe {
            match bytes {
                129.. => move_short_rows::<128>(size, to, from, rows, bytes),
                65.. => move_short_rows::<64>(size, to, from, rows, bytes),
                33.. => move_short_rows::<32>(size, to, from, rows, bytes),
                17.. => move_short_rows::<16>(size, to, from, rows, bytes),
                9.. => move_short_rows::<8>(size, to, from, rows, bytes),
                5.. => move_short_rows::<4>(size, to, from, rows, bytes),
                _ => move_short_rows::<2>(size, to, from, rows, bytes),
            }
        };
    }
    let by_columns = if rows.min(cols) < SHORT {
        rows > cols
    } else {
        to.prefers_columns() || from.prefers_columns()
    };
    let (to, from, rows, cols) = match by_columns {
        true => (to.transposed(), from.transposed(), cols, rows),
        false => (to, from, rows, cols),
    };
    // SAFETY: these are the caller's valid rectangles, perhaps transposed.
    unsafe {
        match size {
            1 => move_rows::<Bytes<1>>(to, from, rows, cols),
            2 => move_rows::<Bytes<2>>(to, from, rows, cols),
            4 => move_rows::<Bytes<4>>(to, from, rows, cols),
            8 => move_rows::<Bytes<8>>(to, from, rows, cols),
            16 => move_rows::<Bytes<16>>(to, from, rows, cols),
            _ => move_any_size(size, to, from, rows, cols),
        }
    }
}

/// Copies contiguous rows of `bytes`, each by its ends.
///
/// # Safety
/// As for [`move_block`], and `WIDTH` is from half of `bytes` to all.
unsafe fn move_short_rows<const WIDTH: usize>(
    size: usize,
    to: Grid,
    from: Grid,
    rows: usize,
    bytes: usize,
) {
    let copy = move || {
        for row in 0..rows {
            let (target, source) = (to.at(row, 0, size).start, from.at(row, 0, size).start);
            // SAFETY: these are a row of each rectangle.
            unsafe { copy_by_ends::<WIDTH>(source, target, bytes) };
        }
    };
    if const { WIDTH >= 32 } { vectorized_to_avx2(copy) } else { copy() }
}

/// Copies `bytes` as the first and the last `WIDTH` of them, which needs no loop and no call.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`], and `WIDTH` is from half of `bytes` to all.
#[inline(always)]
pub(super) unsafe fn copy_by_ends<const WIDTH: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    for start in [0, bytes - WIDTH] {
        // SAFETY: these are among the caller's bytes.
        unsafe { ptr::copy_nonoverlapping(from.add(start), to.add(start), WIDTH) };
    }
}

/// # Safety
/// As for [`move_block`].
unsafe fn move_rows<T: Copy>(to: Grid, from: Grid, rows: usize, cols: usize) {
    vectorized(move || {
        if to.col_stride == 1 && (SHORT..16 * SHORT).contains(&cols) {
            // SAFETY: these are the caller's valid grids, with their sizes.
            unsafe {
                match from.col_stride {
                    0 => return fill_short_rows::<T>(to, from, rows, cols),
                    -1 => return reverse_short_rows::<T>(to, from, rows, cols),
                    _ => {}
                }
            }
        }
        for row in 0..rows {
            let (target, source) = (to.row::<T>(row), from.row::<T>(row));
            // SAFETY: these are the starts of a row in each rectangle. The arms differ only in
            // telling the compiler the steps, so that it can shuffle whole vectors.
            unsafe {
                match (to.col_stride, from.col_stride) {
                    (1, 1) => ptr::copy_nonoverlapping(source, target, cols),
                    (1, 0) => core::slice::from_raw_parts_mut(target, cols).fill(*source),
                    // Where the rows follow each other, reading each from its far end keeps to the order of memory.
                    (1, -1) if (1..=2 * cols as isize).contains(&from.row_stride) => {
                        move_line(target.add(cols - 1), -1, source.sub(cols - 1), 1, cols)
                    }
                    (1, -1) => move_line(target, 1, source, -1, cols),
                    (1, 2) => move_line(target, 1, source, 2, cols),
                    (1, 3) => move_line(target, 1, source, 3, cols),
                    (1, 4) => move_line(target, 1, source, 4, cols),
                    (to_step, from_step) => move_line(target, to_step, source, from_step, cols),
                }
            }
        }
    });
}

/// Fills each short row with its one source, a vector at a time. The last overlaps the one before.
///
/// # Safety
/// As for [`move_block`], and `to` has contiguous rows of at least [`SHORT`].
#[inline(always)]
unsafe fn fill_short_rows<T: Copy>(to: Grid, from: Grid, rows: usize, cols: usize) {
    for col in (0..cols).step_by(SHORT).map(|col| col.min(cols - SHORT)) {
        for row in 0..rows {
            // SAFETY: the source, and these elements of the row, are within the rectangles.
            unsafe { *to.row::<T>(row).add(col).cast() = [*from.row::<T>(row); SHORT] };
        }
    }
}

/// Copies short rows that run backwards, a vector at a time. The last overlaps the one before.
///
/// # Safety
/// As for [`fill_short_rows`], and `from` steps by -1 along its rows.
#[inline(always)]
unsafe fn reverse_short_rows<T: Copy>(to: Grid, from: Grid, rows: usize, cols: usize) {
    for row in 0..rows {
        let mut col = 0;
        while col < cols {
            let start = col.min(cols - SHORT);
            // SAFETY: these elements of the row are within both rectangles.
            unsafe {
                let backwards: [T; SHORT] = *from.row::<T>(row).sub(start + SHORT - 1).cast();
                let forwards: [T; SHORT] = core::array::from_fn(|i| backwards[SHORT - 1 - i]);
                *to.row::<T>(row).add(start).cast() = forwards;
            }
            col += SHORT;
        }
    }
}

/// # Safety
/// Both lines must be valid for `len` steps.
#[inline(always)]
unsafe fn move_line<T: Copy>(
    to: *mut T,
    to_step: isize,
    from: *const T,
    from_step: isize,
    len: usize,
) {
    for i in 0..len as isize {
        // SAFETY: the caller gave valid runs of this length and these steps.
        unsafe { *to.offset(i * to_step) = *from.offset(i * from_step) };
    }
}

/// # Safety
/// As for [`move_block`].
unsafe fn move_any_size(size: usize, to: Grid, from: Grid, rows: usize, cols: usize) {
    let at = |grid: Grid, row: usize, col: usize| grid.at(row, col, size).start;
    for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
        // SAFETY: the index is within both rectangles.
        unsafe { ptr::copy_nonoverlapping(at(from, row, col), at(to, row, col), size) };
    }
}
