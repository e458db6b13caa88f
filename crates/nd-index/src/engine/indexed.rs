//! Traversals in which one axis follows a table of offsets: gathers and scatters.

use core::ptr;

use nd_shape::Layout;
use nd_shape::plan::{Cursor, Loop, Nest};
use nd_shape::resolve::AxisSet;

use super::movers::{Bytes, Grid, copy_by_ends, move_block};
use super::{Access, Stream};
use crate::simd::prefetch;
use crate::threads;

/// The most entries of the table that make one task.
const ENTRIES: usize = 1 << 10;
/// How many entries ahead a row is asked for, so that it is in cache by its turn.
const LOOKAHEAD: usize = 8;
/// A strided line of up to this many elements does not repay a call.
const SHORT_LINE: usize = 48;
/// A table of up to this many entries does not repay a call for each row.
const SHORT_TABLE: usize = 8;
/// So many rows stay in cache while each entry of such a table goes down them.
const STRETCH: usize = SHORT_LINE;
/// A line of this many bytes repays each thread's looking at its entry.
const LONG_LINE: usize = 128;
/// A table that reaches over fewer bytes than this finds its rows in cache.
const CACHED: usize = 256 << 10;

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
    /// Whether the lines lie too far apart to be in cache.
    is_spread: bool,
}

impl Lines<'_> {
    /// Calls `f` with the start of each entry's line in the indexed and the listed array, whose
    /// elements have `size` bytes.
    #[inline(always)]
    fn for_each_start(&self, size: usize, f: impl Fn(*mut u8, *mut u8)) {
        let &Self { indexed, mut listed, table, entry_stride, line, is_spread } = self;
        let at = |offset: isize| indexed.wrapping_offset(offset.wrapping_mul(size as isize));
        // The hardware follows on from the start of a row.
        #[inline(never)]
        fn fetch_start(line: *mut u8, bytes: usize) {
            prefetch(line, bytes.min(256) + 63);
        }
        let bytes = line.len * size;
        for (entry, &offset) in table.iter().enumerate() {
            if bytes > 64
                && is_spread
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
        let Loop { len, strides: [indexed_step, listed_step] } = self.line;
        if len == 1 {
            return self.for_each_start(size_of::<T>(), |a, b| f(a.cast(), b.cast()));
        }
        // LLVM adds a vector loop for steps of 1.
        self.for_each_start(size_of::<T>(), |indexed, listed| {
            for i in 0..len as isize {
                // SAFETY: `for_each_line` was promised that every offset here is that of an element.
                unsafe {
                    let element = indexed.cast::<T>().offset(i * indexed_step);
                    f(element, listed.cast::<T>().offset(i * listed_step));
                }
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
        fn directed<T, const GATHERS: bool>(indexed: T, listed: T) -> (T, T) {
            if GATHERS { (indexed, listed) } else { (listed, indexed) }
        }
        macro_rules! by_lines {
            ($copy:expr, $bytes:expr) => {
                self.for_each_start(size, |indexed, listed| {
                    let (from, to) = directed::<_, GATHERS>(indexed, listed);
                    // SAFETY: both lines have so many bytes, and lie apart.
                    unsafe { $copy(from, to, $bytes) }
                })
            };
        }
        macro_rules! by_elements {
            ($size:literal) => {
                // SAFETY: the elements of both arrays have this size.
                unsafe {
                    self.for_each::<Bytes<$size>>(|indexed, listed| {
                        let (from, to) = directed::<_, GATHERS>(indexed, listed);
                        *to = *from;
                    })
                }
            };
        }
        if len > 1 && strides != [1, 1] {
            return match (size, len) {
                (1, ..=SHORT_LINE) => by_elements!(1),
                (2, ..=SHORT_LINE) => by_elements!(2),
                (4, ..=SHORT_LINE) => by_elements!(4),
                (8, ..=SHORT_LINE) => by_elements!(8),
                _ => self.for_each_start(size, |indexed, listed| {
                    let line = |start, col_stride| Grid { start, row_stride: 0, col_stride };
                    let [indexed, listed] = [line(indexed, strides[0]), line(listed, strides[1])];
                    let (from, to) = directed::<_, GATHERS>(indexed, listed);
                    // SAFETY: both lines are valid, and lie apart.
                    unsafe { move_block(size, to, from, 1, len) }
                }),
            };
        }
        match bytes {
            1 => by_lines!(ptr::copy_nonoverlapping, 1),
            2 | 3 => by_lines!(copy_by_ends::<2>, bytes),
            4 => by_lines!(ptr::copy_nonoverlapping, 4),
            5..8 => by_lines!(copy_by_ends::<4>, bytes),
            8 => by_lines!(ptr::copy_nonoverlapping, 8),
            9..=16 => by_lines!(copy_by_ends::<8>, bytes),
            17..=32 => by_lines!(copy_by_ends::<16>, bytes),
            33..=64 => by_lines!(copy_by_ends::<32>, bytes),
            65..=128 => by_lines!(copy_by_ends::<64>, bytes),
            129..=256 => by_lines!(copy_by_ends::<128>, bytes),
            _ => by_lines!(ptr::copy_nonoverlapping, bytes),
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
    // Lines run along the axes after the table. If there are none and it is short, they run down those before it, a
    // stretch at a time.
    let entry_stride = listed.layout.strides()[axis];
    let is_last = shape[axis + 1..].iter().all(|&len| len == 1);
    let goes_down = is_last
        && table.len() <= SHORT_TABLE
        && others.loops().last().is_some_and(|rows| rows.len > table.len());
    let line = if goes_down || !is_last { others.pop() } else { Loop::default() };

    let is_written = indexed.access != Access::Read;
    let entries = if is_written { table.len() } else { ENTRIES.div_ceil(line.len.div_ceil(64)) };
    let parts = if goes_down { line.len.div_ceil(STRETCH) } else { table.len().div_ceil(entries) };
    let sample = table.iter().step_by(table.len().div_ceil(LOOKAHEAD));
    let reach = sample.fold(0, |most, offset| most.max(offset.abs_diff(table[0])));
    let is_spread = reach.saturating_mul(listed.element.size()) >= CACHED;
    // A contiguous line moves at the speed of its bytes, however many elements they are.
    let per_line = 4 + match line.strides {
        [1, 1] => threads::work(line.len * listed.element.size() / 4, 1, 4),
        _ => threads::work(line.len, 1, listed.element.size()),
    };
    let work = (others.count() * table.len()).saturating_mul(per_line);

    if is_written
        && !goes_down
        && others.count() == 1
        && line.len * listed.element.size() >= LONG_LINE
        && threads::repay(work)
        && threads::thread_count() >= threads::FEWEST_SHARERS
    {
        return by_destination(
            table,
            work,
            &|entry| {
                let listed = listed.at(entry as isize * entry_stride);
                kernel(&Lines {
                    indexed: indexed.at(0),
                    listed,
                    table: &table[entry..=entry],
                    entry_stride,
                    line,
                    is_spread: false,
                });
            },
            &|entry| {
                let bytes = (line.len * listed.element.size()).min(256);
                prefetch(indexed.at(table[entry]), bytes);
                prefetch(listed.at(entry as isize * entry_stride), bytes);
            },
        );
    }
    threads::split(others.count() * parts, work, &|tasks| {
        let (mut cursor, mut part) =
            (Cursor::at(others.loops(), tasks.start / parts), tasks.start % parts);
        for _ in tasks {
            let [a, b] = cursor.offsets();
            let mut lines = Lines {
                indexed: indexed.at(a),
                listed: listed.at(b),
                table,
                entry_stride,
                line,
                is_spread,
            };
            if goes_down {
                let first = part * STRETCH;
                lines.indexed = indexed.at(a + first as isize * line.strides[0]);
                lines.listed = listed.at(b + first as isize * line.strides[1]);
                lines.line.len = STRETCH.min(line.len - first);
            } else {
                let first = part * entries;
                lines.listed = listed.at(b + first as isize * entry_stride);
                lines.table = &table[first..table.len().min(first + entries)];
            }
            kernel(&lines);
            part += 1;
            if part == parts {
                part = 0;
                cursor.advance(others.loops());
            }
        }
    });
}

/// Calls `visit` with the number of each entry of `table`, and `fetch` a little before. Each thread has a range of the
/// offsets, so equal entries are visited in order, on one thread.
fn by_destination(
    table: &[isize],
    work: usize,
    visit: &(dyn Fn(usize) + Sync),
    fetch: &(dyn Fn(usize) + Sync),
) {
    let (least, most) = table.iter().fold((isize::MAX, isize::MIN), |(least, most), &offset| {
        (least.min(offset), most.max(offset))
    });
    let count = threads::thread_count();
    let each = most.abs_diff(least) / count + 1;
    threads::split(count, work, &|ranges| {
        let own = ranges.start * each..ranges.end * each;
        let mut entries = [0; ENTRIES];
        for (first, offsets) in (0..).step_by(ENTRIES).zip(table.chunks(ENTRIES)) {
            // Whose an entry is cannot be predicted, so they are gathered with no branch.
            let mut found = 0;
            for (entry, offset) in (first..).zip(offsets) {
                entries[found] = entry;
                found += usize::from(offset.abs_diff(least).wrapping_sub(own.start) < own.len());
            }
            for (i, &entry) in entries[..found].iter().enumerate() {
                entries[..found].get(i + LOOKAHEAD).inspect(|&&ahead| fetch(ahead));
                visit(entry);
            }
        }
    });
}
