//! Traversals in which one axis follows a table of offsets: gathers and scatters.

use nd_shape::Layout;
use nd_shape::plan::{Cursor, Loop, Nest};
use nd_shape::resolve::AxisSet;

use super::{Access, Stream};
use crate::simd::{prefetch, vectorized};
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
    /// Calls `f` with the addresses of each pair of elements: the indexed array's, then the other's.
    ///
    /// # Safety
    /// Both arrays must be of `T`.
    #[inline]
    pub(crate) unsafe fn for_each<T>(&self, f: impl Fn(*mut T, *mut T)) {
        let (indexed, listed) = (self.indexed.cast::<T>(), self.listed.cast::<T>());
        let (table, entry_stride, Loop { len, strides }) =
            (self.table, self.entry_stride, self.line);
        // SAFETY: `for_each_line` was promised that every offset here is that of an element.
        vectorized(move || unsafe {
            let starts = (0..)
                .zip(table)
                .map(|(k, &at)| (indexed.offset(at), listed.offset(k * entry_stride)));
            match (len as isize, strides) {
                (1, _) => starts.for_each(|(a, b)| f(a, b)),
                (len, [1, 1]) => {
                    for (k, (a, b)) in starts.enumerate() {
                        if let Some(&ahead) = table.get(k + LOOKAHEAD) {
                            // The hardware follows on from the start of a row.
                            let bytes = (len as usize * size_of::<T>()).min(256);
                            prefetch(indexed.offset(ahead).cast(), bytes + 63);
                        }
                        (0..len).for_each(|i| f(a.offset(i), b.offset(i)));
                    }
                }
                (len, [a_step, b_step]) => {
                    starts.for_each(|(a, b)| {
                        (0..len).for_each(|i| f(a.offset(i * a_step), b.offset(i * b_step)))
                    });
                }
            }
        });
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
