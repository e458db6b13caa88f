//! Traversals in which one axis follows a table of offsets: gathers and scatters.

use core::ptr;

use nd_shape::Layout;
use nd_shape::plan::{Cursor, Loop, Nest};
use nd_shape::resolve::AxisSet;

use super::movers::{Grid, move_block};
use super::{Access, Stream};
use crate::simd::prefetch;
use crate::threads;

/// The most entries of the table that make one task.
const ENTRIES: usize = 1 << 10;
/// How many entries ahead a row is asked for, so that it is in cache by its turn.
const LOOKAHEAD: usize = 8;

/// What a kernel is called with: for each entry of `table`, a line of each array.
pub(crate) struct Lines<'a> {
    /// The address that the table's offsets count from.
    indexed: *mut u8,
    /// The address of the first entry's line in the other array.
    listed: *mut u8,
    table: &'a [isize],
    /// The other array's step from one entry to the next.
    entry_stride: isize,
    line: Loop<2>,
}

impl Lines<'_> {
    /// Calls `f` with the start of each entry's line in the indexed and the listed array, whose
    /// elements have `size` bytes.
    #[inline(always)]
    fn for_each_start(&self, size: usize, f: impl Fn(*mut u8, *mut u8)) {
        let &Self { indexed, mut listed, table, entry_stride, line } = self;
        let at = |offset: isize| indexed.wrapping_offset(offset.wrapping_mul(size as isize));
        // The hardware follows on from the start of a row.
        #[inline(never)]
        fn fetch_start(line: *mut u8, bytes: usize) {
            prefetch(line, bytes.min(256) + 63);
        }
        let bytes = line.len * size;
        for (entry, &offset) in table.iter().enumerate() {
            if bytes > 64
                && let Some(&ahead) = table.get(entry + LOOKAHEAD)
            {
                fetch_start(at(ahead), bytes);
            }
            f(at(offset), listed);
            listed = listed.wrapping_offset(entry_stride.wrapping_mul(size as isize));
        }
    }

    /// Calls `f` with each element of the indexed array, and its partner in the listed one.
    ///
    /// # Safety
    /// Both arrays must hold `T`s.
    #[inline(always)]
    pub(crate) unsafe fn for_each<T>(&self, f: impl Fn(*mut T, *mut T)) {
        let Loop { len, strides } = self.line;
        // SAFETY: `for_each_line` was promised that every offset here is that of an element.
        let at = |start: *mut u8, offset: isize| unsafe { start.cast::<T>().offset(offset) };
        if len == 1 {
            return self.for_each_start(size_of::<T>(), |a, b| f(a.cast(), b.cast()));
        }
        self.for_each_start(size_of::<T>(), |a, b| match strides {
            [1, 1] => (0..len as isize).for_each(|i| f(at(a, i), at(b, i))),
            [a_step, b_step] => {
                (0..len as isize).for_each(|i| f(at(a, i * a_step), at(b, i * b_step)));
            }
        });
    }

    /// Copies the lines out of the indexed array if it is only read, and else into it.
    ///
    /// # Safety
    /// The elements of both arrays must have `size` bytes.
    pub(crate) unsafe fn copy(&self, size: usize, access: Access) {
        // SAFETY: the caller gave the size.
        unsafe {
            match access {
                Access::Read => self.copy_one_way::<true>(size),
                Access::Write | Access::Update => self.copy_one_way::<false>(size),
            }
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy).
    unsafe fn copy_one_way<const GATHERS: bool>(&self, size: usize) {
        let Loop { len, strides } = self.line;
        let bytes = len * size;
        // A short line is its first and its last `$width` bytes, which may be the same.
        macro_rules! by_ends {
            ($($width:expr),*; $($start:expr),*) => {
                self.for_each_start(size, |indexed, listed| {
                    let (from, to) = if GATHERS { (indexed, listed) } else { (listed, indexed) };
                    // SAFETY: these bytes are within both lines, which lie apart.
                    unsafe { $(ptr::copy_nonoverlapping(from.add($start), to.add($start), $width);)* }
                })
            };
        }
        if len > 1 && strides != [1, 1] {
            return self.for_each_start(size, |indexed, listed| {
                let line = |start, col_stride| Grid { start, row_stride: 0, col_stride };
                let [indexed, listed] = [line(indexed, strides[0]), line(listed, strides[1])];
                let (from, to) = if GATHERS { (indexed, listed) } else { (listed, indexed) };
                // SAFETY: both lines are valid, and lie apart.
                unsafe { move_block(size, to, from, 1, len) }
            });
        }
        match bytes {
            1 => by_ends!(1; 0),
            2 | 3 => by_ends!(2, 2; 0, bytes - 2),
            4 => by_ends!(4; 0),
            5..8 => by_ends!(4, 4; 0, bytes - 4),
            8 => by_ends!(8; 0),
            9..16 => by_ends!(8, 8; 0, bytes - 8),
            16..32 => by_ends!(16, 16; 0, bytes - 16),
            32..=64 => by_ends!(32, 32; 0, bytes - 32),
            _ => by_ends!(bytes; 0),
        }
    }
}

/// Pairs each element of `listed` with one of `indexed`, whose layout has the same shape but for
/// length 1 on `axis`. Position `k` of that axis adds `table[k]` to its offset.
///
/// If `indexed` is written, the entries that reach one element do so in order, on one thread.
///
/// # Safety
/// Each such offset must be that of an element, valid for the stream's access. The streams must
/// share no element, and a written one must reach none twice except by equal entries of the table.
/// It must be sound to call the kernel from any thread.
pub(crate) unsafe fn for_each_line(
    [indexed, listed]: [Stream<'_>; 2],
    table: &[isize],
    axis: usize,
    kernel: &(dyn Fn(&Lines<'_>) + Sync),
) {
    let (shape, layouts): (_, [&Layout; 2]) =
        (listed.layout.shape(), [indexed.layout, listed.layout]);
    if listed.layout.is_empty() {
        return;
    }
    let mut others = Nest::<2>::new(shape, &layouts, AxisSet::of(&[axis]).complement());
    others.merge();
    // Lines run along the axes after the table, if there are any.
    let entry_stride = listed.layout.strides()[axis];
    let line =
        if shape[axis + 1..].iter().any(|&len| len > 1) { others.pop() } else { Loop::default() };

    let entries = if indexed.access == Access::Read {
        ENTRIES.div_ceil(line.len.div_ceil(64))
    } else {
        table.len()
    };
    let parts = table.len().div_ceil(entries);
    let work = listed.layout.len().saturating_mul(if line.len == 1 { 4 } else { 1 });
    threads::split(others.count() * parts, work, &|tasks| {
        let (mut cursor, mut part) =
            (Cursor::at(others.loops(), tasks.start / parts), tasks.start % parts);
        for _ in tasks {
            let ([a, b], first) = (cursor.offsets(), part * entries);
            let table = &table[first..table.len().min(first + entries)];
            let listed = listed.at(b + first as isize * entry_stride);
            kernel(&Lines { indexed: indexed.at(a), listed, table, entry_stride, line });
            part += 1;
            if part == parts {
                part = 0;
                cursor.advance(others.loops());
            }
        }
    });
}
