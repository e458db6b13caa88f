//! Moving windows, by the method of van Herk. A lane is cut into blocks as long as the window, so that each
//! window is the end of one block and the start of the next. Only a short window is merged directly.

use std::array::from_fn;

use nd_index::kernel::build_by_writing;
use nd_index::resolve::resolve_axis;
use nd_index::simd::vectorized;
use nd_index::threads::{thread_count, try_split_mut};
use nd_index::{Array, ArrayRef, DType, Dims, Element, Error, Position, Result, scratch};

use crate::Ddof;
use crate::kernels::groups::lanes_along;
use crate::wide::{difference, elements, elements_mut};

/// How many lanes that lie side by side are merged together.
const ABREAST: usize = 8;
/// A window of up to this many elements is merged directly, in vectors, if so many results lie in a run.
const SHORT_WINDOW: usize = 12;
const LONG_RUN: usize = 64;

/// Returns how many whole windows an axis has.
///
/// # Errors
/// Fails when there is none.
pub fn rolled_len(
    operation: &'static str,
    shape: &[usize],
    window: usize,
    axis: usize,
) -> Result<usize> {
    let len = shape[axis];
    if window == 0 || window > len {
        return Err(Error::invalid(
            operation,
            format_args!("a window of {window} does not fit axis {axis} of length {len}"),
        ));
    }
    Ok(len - window + 1)
}

pub(super) struct Rolling<'a, T> {
    operation: &'static str,
    array: &'a ArrayRef<T>,
    window: usize,
    axis: usize,
    count: usize,
}

impl<'a, T: Element> Rolling<'a, T> {
    pub(super) fn new(
        operation: &'static str,
        array: &'a ArrayRef<T>,
        window: usize,
        axis: impl Position,
    ) -> Result<Self> {
        let axis = resolve_axis(operation, axis, array.rank())?;
        Ok(Self {
            operation,
            array,
            window,
            axis,
            count: rolled_len(operation, array.shape(), window, axis)?,
        })
    }

    /// Returns `finish` of the merged states of each window's elements.
    pub(super) fn merge<S: Copy + Send + Sync, U: Element>(
        &self,
        state: impl Fn(T) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
        finish: impl Fn(S) -> U + Copy + Sync,
    ) -> Result<Array<U>> {
        let &Self { operation, window, count, .. } = self;
        if const { matches!(T::DTYPE, DType::F32 | DType::F64) && size_of::<S>() <= size_of::<f64>() }
        {
            if window <= SHORT_WINDOW && count * self.pitch() >= LONG_RUN {
                return self.merge_shifted(state, merge, finish);
            }
            if self.goes_abreast() {
                return self.merge_abreast(state, merge, finish);
            }
        }
        let len = count + window - 1;
        let fill = |lane: &[T], results: &mut [U], ends: &mut [S]| {
            for (first, results) in (0..).step_by(window).zip(results.chunks_mut(window)) {
                let (block, next) = lane[first..].split_at(window);
                let ends = &mut ends[..results.len()];
                let (kept, beyond) = block.split_at(ends.len() - 1);
                let (&last, beyond) = beyond.split_last().expect("a block has an element");
                let mut end = beyond.iter().rev().fold(state(last), |end, &x| merge(state(x), end));
                ends[kept.len()] = end;
                for (slot, &x) in ends.iter_mut().zip(kept).rev() {
                    end = merge(state(x), end);
                    *slot = end;
                }
                results[0] = finish(end);
                if let ([_, result, results @ ..], [_, end, ends @ ..]) = (results, &*ends) {
                    let mut start = state(next[0]);
                    *result = finish(merge(*end, start));
                    for ((result, &end), &x) in results.iter_mut().zip(ends).zip(&next[1..]) {
                        start = merge(start, state(x));
                        *result = finish(merge(end, start));
                    }
                }
            }
        };
        let fill_lanes = |lanes: &[T], results: &mut [U], count: usize| {
            let mut ends = scratch::filled(operation, window.min(count), state(T::ZERO))?;
            let pairs = lanes.chunks(len).zip(results.chunks_exact_mut(count));
            pairs.for_each(|(lane, results)| fill(lane, results, &mut ends));
            Ok(())
        };
        self.by_lanes(&fill_lanes)
    }

    /// Returns the elements from one place in a lane to the next, if the array is row-major.
    fn pitch(&self) -> usize {
        self.array.shape()[self.axis + 1..].iter().product()
    }

    /// Like [`merge`](Self::merge), as one pass for each place in the window, over a piece that stays in cache.
    fn merge_shifted<S: Copy + Send + Sync, U: Element>(
        &self,
        state: impl Fn(T) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
        finish: impl Fn(S) -> U + Copy + Sync,
    ) -> Result<Array<U>> {
        const PIECE: usize = 512;
        let &Self { operation, window, count, .. } = self;
        let pitch = self.pitch();
        let rows = self.array.row_major_in(operation)?;
        let run = count * pitch;
        let len = rows.len() / (count + window - 1) * count;
        let work = len.saturating_mul(2 * window);
        build_by_writing(operation, &self.shape(), (PIECE, work), &|pieces, out| {
            let mut room = [state(T::ZERO); PIECE];
            let mut first = pieces.start * PIECE;
            let end = len.min(pieces.end * PIECE);
            while first < end {
                let states = &mut room[..PIECE.min(end - first).min(run - first % run)];
                let starts = &elements(&rows)[first + first / run * (window - 1) * pitch..];
                first += states.len();
                vectorized(|| {
                    states.iter_mut().zip(starts).for_each(|(slot, &x)| *slot = state(x));
                    for place in 1..window {
                        let later = states.iter_mut().zip(&starts[place * pitch..]);
                        later.for_each(|(slot, &x)| *slot = merge(*slot, state(x)));
                    }
                    out.write(states, finish);
                });
            }
        })
    }

    /// Returns the result's shape.
    fn shape(&self) -> Dims {
        let mut shape = Dims::from(self.array.shape());
        shape[self.axis] = self.count;
        shape
    }

    /// Tells whether enough lanes lie side by side, and in enough parts to keep each thread at work. Either
    /// way gives the same bits.
    fn goes_abreast(&self) -> bool {
        let slabs: usize = self.array.shape()[..self.axis].iter().product();
        let parts = if slabs == 1 { self.count / self.window } else { slabs };
        self.array.as_slice().is_some() && self.pitch() >= ABREAST && parts >= thread_count()
    }

    /// Like [`merge`](Self::merge), for a row-major array with at least [`ABREAST`] lanes side by side.
    fn merge_abreast<S: Copy + Send + Sync, U: Element>(
        &self,
        state: impl Fn(T) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
        finish: impl Fn(S) -> U + Sync,
    ) -> Result<Array<U>> {
        type States<S> = [S; ABREAST];
        let &Self { operation, window, count, .. } = self;
        let pitch = self.pitch();
        let merge = |a: States<S>, b: States<S>| from_fn(|i| merge(a[i], b[i]));
        let fill_block = |rows: &[T], results: &mut [U], ends: &mut [States<S>]| {
            let ends = &mut ends[..results.len() / pitch];
            // The last lanes overlap those before them.
            for lane in (0..pitch).step_by(ABREAST).map(|lane| lane.min(pitch - ABREAST)) {
                let read = |row: usize| -> States<S> {
                    let elements = &rows[row * pitch + lane..][..ABREAST];
                    from_fn(|i| state(elements[i]))
                };
                let mut write = |row: usize, states: States<S>| {
                    let finished: [U; ABREAST] = from_fn(|i| finish(states[i]));
                    results[row * pitch + lane..][..ABREAST].copy_from_slice(&finished);
                };
                let mut end = read(window - 1);
                for row in (1..window).rev() {
                    if let Some(slot) = ends.get_mut(row) {
                        *slot = end;
                    }
                    end = merge(read(row - 1), end);
                }
                write(0, end);
                let mut start = None;
                for (row, &end) in ends.iter().enumerate().skip(1) {
                    let next = read(window + row - 1);
                    let longer = start.map_or(next, |start| merge(start, next));
                    write(row, merge(end, longer));
                    start = Some(longer);
                }
            }
        };
        let fill = |slabs: &[T], results: &mut [U], each: usize| {
            let blank = [state(T::ZERO); ABREAST];
            let mut ends = scratch::filled(operation, window.min(count), blank)?;
            let slabs = slabs.chunks((count + window - 1) * pitch);
            for (slab, results) in slabs.zip(results.chunks_exact_mut(each)) {
                for (block, results) in results.chunks_mut(window * pitch).enumerate() {
                    fill_block(&slab[block * window * pitch..], results, &mut ends);
                }
            }
            Ok(())
        };
        let mut results =
            Array::try_zeros(self.shape()).map_err(|error| error.during(operation))?;
        share(elements(self.array), elements_mut(&mut results), [window, count, pitch], &fill)?;
        Ok(results)
    }

    #[inline(never)]
    fn by_lanes<U: Element>(&self, fill: Fill<'_, T, U>) -> Result<Array<U>> {
        let &Self { operation, window, count, .. } = self;
        let moved = self.array.move_axis(self.axis, -1)?;
        let lanes = moved.row_major_in(operation)?;
        let mut shape = Dims::from(moved.shape());
        shape[moved.rank() - 1] = count;
        let mut results = Array::try_zeros(shape).map_err(|error| error.during(operation))?;
        share(elements(&lanes), elements_mut(&mut results), [window, count, 1], fill)?;
        lanes_along(operation, results, self.axis)
    }
}

type Fill<'a, T, U> = &'a (dyn Fn(&[T], &mut [U], usize) -> Result<()> + Sync);

/// Has threads call `fill` on some lanes and their results, of which it gets the number for each. One long lane is
/// cut between its blocks. Lanes that lie `pitch` abreast count as one.
#[inline(never)]
fn share<T: Sync, U: Send>(
    lanes: &[T],
    results: &mut [U],
    [window, count, pitch]: [usize; 3],
    fill: Fill<'_, T, U>,
) -> Result<()> {
    let each = count * pitch;
    let is_one_lane = results.len() == each;
    let unit = if is_one_lane { window * pitch } else { each };
    let step = pitch * if is_one_lane { window } else { count + window - 1 };
    let (whole, rest) = results.split_at_mut(results.len() - results.len() % unit);
    try_split_mut(whole, unit, lanes.len().saturating_mul(16), |numbers, results| {
        fill(&lanes[numbers.start * step..], results, each.min(results.len()))
    })?;
    if rest.is_empty() { Ok(()) } else { fill(&lanes[whole.len()..], rest, rest.len()) }
}

/// The spread of some elements. Their mean is kept as its distance from one of them, so that a large
/// offset costs no digits.
#[derive(Clone, Copy)]
pub(super) struct Moments<T> {
    pivot: T,
    mean: f64,
    squares: f64,
    count: f64,
}

impl<T: Element> Moments<T> {
    #[inline(always)]
    pub(super) fn of(x: T) -> Self {
        // An infinity has no variance.
        Self { pivot: x, mean: 0.0, squares: difference(x, x), count: 1.0 }
    }

    #[inline(always)]
    pub(super) fn merge(self, other: Self) -> Self {
        self.merge_by(other, |gap, weight| self.squares + other.squares + gap * gap * weight)
    }

    /// Like [`merge`](Self::merge), where `squares` holds its own root, which cannot overflow or underflow.
    pub(super) fn merge_roots(self, other: Self) -> Self {
        self.merge_by(other, |gap, weight| {
            let parts = [self.squares, other.squares, gap * weight.sqrt()];
            if parts.iter().any(|part| part.is_nan()) {
                f64::NAN
            } else {
                parts[0].hypot(parts[1]).hypot(parts[2])
            }
        })
    }

    #[inline(always)]
    fn merge_by(self, other: Self, squares: impl Fn(f64, f64) -> f64) -> Self {
        let count = self.count + other.count;
        let share = other.count / count;
        let gap = difference::<T, f64>(other.pivot, self.pivot) + (other.mean - self.mean);
        Self {
            pivot: self.pivot,
            mean: self.mean + gap * share,
            squares: squares(gap, self.count * share),
            count,
        }
    }

    /// Returns the standard deviation, after [`merge_roots`](Self::merge_roots).
    pub(super) fn deviation(self, ddof: Ddof) -> f64 {
        self.squares * Self { squares: 1.0, ..self }.variance(ddof).sqrt()
    }

    #[inline(always)]
    pub(super) fn variance(self, Ddof(ddof): Ddof) -> f64 {
        if self.count > ddof as f64 { self.squares / (self.count - ddof as f64) } else { f64::NAN }
    }
}
