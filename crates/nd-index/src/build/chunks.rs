//! Making an array a piece at a time, with no pass over memory to zero it first.

use core::mem::{self, MaybeUninit};
use core::ops::Range;
use core::{ptr, slice};

use nd_buffer::Element;
use nd_shape::During;
use nd_shape::{Layout, Order, Result};

use crate::Array;
use crate::engine::movers::{Grid, move_block};
use crate::engine::{Access, Stream};
use crate::simd::Interleaver;
use crate::threads;

/// A piece of this many bytes is still in cache after it has been zeroed.
const PIECE: usize = 32 << 10;

/// The elements that one task has yet to write.
#[derive(Debug)]
pub struct Unwritten<'a, T> {
    slots: &'a mut [MaybeUninit<T>],
    /// Unlike the length of `slots`, this stays right if a write panics.
    left: usize,
}

impl<'a, T> Unwritten<'a, T> {
    /// Has `body` write all of `slots`, and panics if it does not.
    #[inline]
    pub fn complete(slots: &mut [MaybeUninit<T>], body: impl FnOnce(&mut Unwritten<'_, T>)) {
        let mut unwritten = Unwritten { left: slots.len(), slots };
        body(&mut unwritten);
        assert_eq!(unwritten.left, 0, "elements were left unwritten");
    }

    /// Has `body` write over all of `elements`.
    ///
    /// # Panics
    /// Panics if it leaves one unwritten.
    #[inline]
    pub fn replace(elements: &mut [T], body: impl FnOnce(&mut Unwritten<'_, T>))
    where
        T: Copy,
    {
        // SAFETY: only valid elements are ever written to the slots.
        Self::complete(unsafe { &mut *(ptr::from_mut(elements) as *mut [MaybeUninit<T>]) }, body);
    }

    /// Writes the next elements, one for each of `sources`, and returns them.
    #[inline(always)]
    pub fn write<S: Copy>(&mut self, sources: &[S], mut f: impl FnMut(S) -> T) -> &'a mut [T] {
        #[inline(always)]
        fn fill<S: Copy, T>(
            slots: &mut [MaybeUninit<T>],
            sources: &[S],
            f: &mut impl FnMut(S) -> T,
        ) {
            let mut interleaver = Interleaver::new(sources.len());
            for (slot, &source) in slots.iter_mut().zip(sources) {
                interleaver.step();
                slot.write(f(source));
            }
            interleaver.finish();
        }
        let (slots, rest) = mem::take(&mut self.slots).split_at_mut(sources.len());
        fill(slots, sources, &mut f);
        (self.slots, self.left) = (rest, self.left - sources.len());
        // SAFETY: each slot has been written.
        unsafe { &mut *(ptr::from_mut(slots) as *mut [T]) }
    }
}

// Each loop is a function of its slices, which tells the compiler that they lie apart.
impl<'a, T: Copy> Unwritten<'a, T> {
    /// Has `fill` write all of the next `count` elements, and returns them.
    #[inline(always)]
    fn advance(&mut self, count: usize, fill: impl FnOnce(&mut [MaybeUninit<T>])) -> &'a mut [T] {
        let (slots, rest) = mem::take(&mut self.slots).split_at_mut(count);
        fill(slots);
        self.slots = rest;
        self.left -= count;
        // SAFETY: each caller's loop writes every slot.
        unsafe { &mut *(ptr::from_mut(slots) as *mut [T]) }
    }

    /// Writes the next elements as copies of `sources`.
    #[inline]
    pub fn copy(&mut self, sources: &[T]) {
        // SAFETY: there are as many slots as sources, and a mutable borrow keeps them apart.
        self.advance(sources.len(), |slots| unsafe {
            slots.as_mut_ptr().copy_from_nonoverlapping(sources.as_ptr().cast(), slots.len());
        });
    }

    /// Writes the next elements as copies of `rows` runs of `cols`, which start `pitch` apart in `sources`.
    ///
    /// # Panics
    /// Panics unless there is a run, and `sources` has them all.
    #[inline]
    pub fn copy_rows(&mut self, sources: &[T], pitch: usize, [rows, cols]: [usize; 2]) {
        assert!(
            rows > 0
                && cols <= pitch
                && (rows - 1).saturating_mul(pitch).saturating_add(cols) <= sources.len()
        );
        let from = Grid::by_rows(sources.as_ptr().cast_mut().cast(), pitch);
        // SAFETY: the runs are within `sources` and fill the slots, and a mutable borrow keeps them apart.
        self.advance(rows * cols, |slots| unsafe {
            move_block(
                size_of::<T>(),
                Grid::by_rows(slots.as_mut_ptr().cast(), cols),
                from,
                rows,
                cols,
            );
        });
    }

    /// Writes the next elements, one for each of `positions`.
    #[inline(always)]
    pub fn write_positions(&mut self, positions: Range<usize>, mut f: impl FnMut(usize) -> T) {
        self.advance(
            positions.len(),
            #[inline(always)]
            |slots| {
                for (i, slot) in slots.iter_mut().enumerate() {
                    slot.write(f(positions.start + i));
                }
            },
        );
    }

    /// Like [`write`](Self::write), for two runs of one length.
    #[inline(always)]
    pub fn write_pairs<S: Copy>(
        &mut self,
        (xs, ys): (&[S], &[S]),
        f: impl FnMut(S, S) -> T,
    ) -> &'a mut [T] {
        #[inline(always)]
        fn fill<S: Copy, T>(
            slots: &mut [MaybeUninit<T>],
            xs: &[S],
            ys: &[S],
            mut f: impl FnMut(S, S) -> T,
        ) {
            let (xs, ys) = (&xs[..slots.len()], &ys[..slots.len()]);
            interleaved(slots.len(), |i| _ = slots[i].write(f(xs[i], ys[i])));
        }
        self.advance(
            xs.len(),
            #[inline(always)]
            |slots| fill(slots, xs, ys, f),
        )
    }

    /// Like [`write`](Self::write), for three runs of one length.
    #[inline(always)]
    pub fn write_triples<S: Copy>(
        &mut self,
        (xs, ys, zs): (&[S], &[T], &[T]),
        f: impl Fn(S, T, T) -> T,
    ) {
        #[inline(always)]
        fn fill<S: Copy, T: Copy>(
            slots: &mut [MaybeUninit<T>],
            xs: &[S],
            ys: &[T],
            zs: &[T],
            f: impl Fn(S, T, T) -> T,
        ) {
            let (xs, ys, zs) = (&xs[..slots.len()], &ys[..slots.len()], &zs[..slots.len()]);
            interleaved(slots.len(), |i| _ = slots[i].write(f(xs[i], ys[i], zs[i])));
        }
        self.advance(
            xs.len(),
            #[inline(always)]
            |slots| fill(slots, xs, ys, zs, f),
        );
    }
}

/// Calls `step` with each position below `len`, in a loop that works on several vectors at once.
#[inline(always)]
pub fn interleaved(len: usize, mut step: impl FnMut(usize)) {
    let mut interleaver = Interleaver::new(len);
    for i in 0..len {
        interleaver.step();
        step(i);
    }
    interleaver.finish();
}

impl<'a, T: Element> Unwritten<'a, T> {
    /// Zeroes the next `count` elements, or as many as there are, and returns them.
    pub fn zeros(&mut self, count: usize) -> &'a mut [T] {
        let slots = mem::take(&mut self.slots);
        let count = count.min(slots.len());
        let (slots, rest) = slots.split_at_mut(count);
        let work = threads::fill_work(slots);
        threads::split_mut(slots, 1, work, |_, part| part.fill(MaybeUninit::zeroed()));
        (self.slots, self.left) = (rest, self.left - slots.len());
        // SAFETY: zero bytes are a valid `Element`.
        unsafe { &mut *(ptr::from_mut(slots) as *mut [T]) }
    }
}

/// Returns a row-major array that `body` writes in chunks of `unit`, of which the last may be short.
/// As with [`split`](threads::split), it gets the numbers of some chunks.
///
/// # Errors
/// Fails when the shape is too large.
///
/// # Panics
/// Panics if `body` leaves an element unwritten.
#[inline(never)]
pub fn build_by_writing<T: Copy + Send>(
    operation: &'static str,
    shape: &[usize],
    (unit, work): (usize, usize),
    body: &(dyn Fn(Range<usize>, &mut Unwritten<'_, T>) + Sync),
) -> Result<Array<T>> {
    let layout = Layout::contiguous(shape, Order::C).during(operation)?;
    let (len, unit) = (layout.len(), unit.max(1));
    // SAFETY: the ranges cover the buffer once, and each is checked to have been written.
    unsafe {
        Array::build(operation, &layout, len, |ptr: *mut T| {
            let whole = Stream::new(ptr, &layout, Access::Write);
            threads::split(len.div_ceil(unit), work, &|chunks| {
                let (first, end) = (chunks.start * unit, len.min(chunks.end * unit));
                let slots = slice::from_raw_parts_mut(whole.at(first as isize).cast(), end - first);
                Unwritten::complete(slots, |unwritten| body(chunks, unwritten));
            });
        })
    }
}

/// Returns a row-major array whose elements `write` puts at a pointer, in any order.
///
/// # Errors
/// Fails when the shape is too large, or `write` does.
///
/// # Safety
/// Unless it fails or panics, `write` must initialise every element.
pub unsafe fn build_at_pointer<T: Copy>(
    operation: &'static str,
    shape: &[usize],
    write: impl FnOnce(*mut T) -> Result<()>,
) -> Result<Array<T>> {
    let layout = Layout::contiguous(shape, Order::C).during(operation)?;
    let mut outcome = Ok(());
    // SAFETY: the caller writes every element, or else the array is dropped unread.
    let array =
        unsafe { Array::build(operation, &layout, layout.len(), |ptr| outcome = write(ptr)) };
    outcome.and(array)
}

/// Returns zeros that are about to be written all over. The allocator would clear reused memory on one thread.
///
/// # Errors
/// Fails when the shape is too large.
pub fn blank<T: Element>(operation: &'static str, shape: &[usize]) -> Result<Array<T>> {
    /// From this many bytes on, allocators map fresh pages, which need no clearing.
    const MAPPED: usize = 32 << 20;
    let len = shape.iter().fold(1, |len, &each| each.saturating_mul(len));
    if len >= MAPPED / size_of::<T>() {
        return Array::try_zeros(shape).during(operation);
    }
    let work = threads::work(len, 1, size_of::<T>()) / 2;
    build_by_writing(operation, shape, (1, work), &|part, out| _ = out.zeros(part.len()))
}

/// Like [`build_by_writing`], but `body` gets a few chunks of zeros at a time.
///
/// # Errors
/// Fails when the shape is too large.
#[inline(never)]
pub fn build_in_chunks<T: Element>(
    operation: &'static str,
    shape: &[usize],
    (unit, work): (usize, usize),
    body: &(dyn Fn(Range<usize>, &mut [T]) + Sync),
) -> Result<Array<T>> {
    build_by_writing(operation, shape, (unit, work), &|chunks, unwritten| {
        let step = (PIECE / size_of::<T>() / unit).max(1);
        let mut first = chunks.start;
        while first < chunks.end {
            let end = chunks.end.min(first + step);
            body(first..end, unwritten.zeros((end - first) * unit));
            first = end;
        }
    })
}
