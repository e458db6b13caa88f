//! Softmax, and its logarithm.

use nd_index::During;
use nd_index::kernel::{Unwritten, build_by_writing, greater, max_run, merge_rows};
use nd_index::resolve::AxisSet;
use nd_index::simd::{prefetch, vectorized};
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, Element, Float, Order, Result, Zip};

use crate::kernels::math::{self, fusing};
use crate::kernels::reduce::norms::{ln_sums, peaks};
use crate::wide::is_half;

fn normalise<W: Float>(terms: &mut ArrayRef<W>, axes: AxisSet) -> Result<()> {
    terms.try_div_assign(terms.reduce_axis(W::ZERO, W::plus, axes)?)
}

/// Returns the length of the lanes, if each is a slice that stays in cache. All the steps of a softmax
/// are then taken on a few lanes at a time.
fn cached_lanes<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Option<usize> {
    let (last, len) = (array.rank() - 1, axes.count(array.shape()));
    // Many short lanes go faster a column at a time.
    let is_worth = len >= 8 || (1..=BATCH * BATCH).contains(&array.len());
    let suits = !is_half::<T>() && is_worth && len <= max_run::<T>();
    (suits && axes.contains(last) && array.is_contiguous(Order::C)).then_some(len)
}

/// The most short lanes whose exponentials are taken as one run.
const BATCH: usize = 16;
/// A lane of fewer elements than this is short: a loop over it spends much of its time at the ends.
const SHORT_LANE: usize = 128;

/// Returns how many elements [`softmax_lanes`] takes at a time, from lanes of `len`.
fn batch_len(len: usize) -> usize {
    if len < SHORT_LANE { BATCH * len } else { len }
}

/// Writes `exp(x - peak)` of some lanes. It returns those terms, and each lane's peak and sum.
#[inline(never)]
fn exponentials<'a, T: Float>(
    lanes: &[T],
    len: usize,
    out: &mut Unwritten<'a, T>,
) -> (&'a mut [T], [T; BATCH], [T; BATCH]) {
    let count = lanes.len() / len;
    let mut peaks = [T::NEG_INFINITY; BATCH];
    let mut sums = [T::ZERO; BATCH];
    merge_rows(T::NEG_INFINITY, &greater, &mut peaks[..count], lanes, len);
    prefetch(lanes.as_ptr_range().end.cast(), size_of_val(lanes));
    let terms = if count == 1 {
        let peak = peaks[0];
        fusing!(out.write(lanes, move |x| math::exp_with::<_, FUSED>(x - peak)))
    } else {
        let terms = out.write(lanes, |x| x);
        update_lanes(terms, len, &peaks, |x, peak| x - peak);
        fusing!(terms.iter_mut().for_each(|x| *x = math::exp_with::<_, FUSED>(*x)));
        terms
    };
    merge_rows(T::ZERO, &T::plus, &mut sums[..count], terms, len);
    (terms, peaks, sums)
}

fn softmax_lanes<T: Float>(lanes: &[T], len: usize, out: &mut Unwritten<'_, T>) {
    let (terms, _, sums) = exponentials(lanes, len, out);
    update_lanes(terms, len, &sums.map(T::recip), |x, scale| x * scale);
}

/// Like [`softmax_lanes`], with the steps of [`ln_sums`].
fn log_softmax_lanes<T: Float>(lanes: &[T], len: usize, out: &mut Unwritten<'_, T>) {
    let count = lanes.len() / len;
    let (terms, peaks, sums) = exponentials(lanes, len, out);
    vectorized(|| terms.iter_mut().for_each(|x| *x = if *x == T::ONE { T::ZERO } else { *x }));
    let mut logs = [T::ZERO; BATCH];
    merge_rows(T::ZERO, &T::plus, &mut logs[..count], terms, len);
    vectorized(|| {
        for (rest, sum) in logs.iter_mut().zip(sums) {
            let ones = (sum - *rest + T::from_f64(0.5)).floor();
            *rest = math::ln_1p(*rest + (ones - T::ONE));
        }
    });
    terms.copy_from_slice(lanes);
    let shifts: [_; BATCH] = std::array::from_fn(|i| (peaks[i], logs[i]));
    update_lanes(terms, len, &shifts, |x, (peak, log)| x - peak - log);
}

/// Replaces each element with `f` of it and its lane's one of `values`.
#[inline(always)]
fn update_lanes<T: Copy, V: Copy>(
    lanes: &mut [T],
    len: usize,
    values: &[V],
    f: impl Fn(T, V) -> T,
) {
    /// A short lane is taken so many elements at a time, and the last of those overlap the ones before.
    const CHUNK: usize = 8;
    vectorized(|| {
        let idle = lanes.as_ptr().cast();
        for (lane, &value) in lanes.chunks_mut(len).zip(values) {
            let update = |chunk: &mut [T]| chunk.iter_mut().for_each(|x| *x = f(*x, value));
            let Some(mut last) = lane.last_chunk::<CHUNK>().copied().filter(|_| len < SHORT_LANE)
            else {
                update(lane);
                continue;
            };
            update(&mut last);
            for chunk in lane.as_chunks_mut::<CHUNK>().0 {
                // This idle request keeps LLVM from vectorising across chunks.
                prefetch(idle, 1);
                update(chunk);
            }
            lane[len - CHUNK..].copy_from_slice(&last);
        }
    });
}

type LanesKernel<T> = fn(&[T], usize, &mut Unwritten<'_, T>);

/// Returns what `kernel` makes of a few lanes at a time, if they are [`cached_lanes`].
fn by_lanes<T: Float>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axes: AxisSet,
    kernel: LanesKernel<T>,
) -> Option<Result<Array<T>>> {
    let (len, elements) = cached_lanes(array, axes).zip(array.as_slice())?;
    let work = elements.len().saturating_mul(8);
    Some(build_by_writing(operation, array.shape(), (len, work), &|lanes, out| {
        for batch in elements[lanes.start * len..lanes.end * len].chunks(batch_len(len)) {
            kernel(batch, len, out);
        }
    }))
}

/// The in-place form of [`by_lanes`]. It tells whether it has done the work.
fn by_lanes_inplace<T: Float>(
    array: &mut ArrayRef<T>,
    axes: AxisSet,
    kernel: LanesKernel<T>,
) -> bool {
    let Some((len, elements)) = cached_lanes(array, axes).zip(array.as_mut_slice()) else {
        return false;
    };
    let work = elements.len().saturating_mul(8);
    split_mut(elements, len, work, |_, lanes| {
        let mut copy = Vec::new();
        for batch in lanes.chunks_mut(batch_len(len)) {
            batch.clone_into(&mut copy);
            Unwritten::replace(batch, |out| kernel(&copy, len, out));
        }
    });
    true
}

pub(super) fn log_softmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    by_lanes("log_softmax", array, axes, log_softmax_lanes).unwrap_or_else(|| {
        let (peaks, logs) = normalisers(array, axes).during("log_softmax")?;
        Zip::named("log_softmax", (array, &*peaks, &*logs))?
            .map_row_major(|(x, peak, log)| log_share(x, peak, log))
    })
}

pub(super) fn log_softmax_inplace<T: Float>(array: &mut ArrayRef<T>, axes: AxisSet) -> Result<()> {
    if !by_lanes_inplace(array, axes, log_softmax_lanes) {
        let (peaks, logs) = normalisers(array, axes)?;
        Zip::new((array, &*peaks, &*logs))?
            .for_each(|(x, peak, log)| *x = log_share(*x, peak, log));
    }
    Ok(())
}

pub(super) fn softmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    if let Some(shares) = by_lanes("softmax", array, axes, softmax_lanes) {
        return shares;
    }
    let shifted =
        Zip::named("softmax", (array, peaks(array, axes).during("softmax")?))?.with_cost(4);
    let mut terms = shifted.map_row_major(|(x, peak)| math::exp(x.cast::<T::Wide>() - peak))?;
    normalise(&mut terms, axes)?;
    terms.try_into_cast().during("softmax")
}

pub(super) fn softmax_inplace<T: Float>(array: &mut ArrayRef<T>, axes: AxisSet) -> Result<()> {
    if const { is_half::<T>() } {
        // The terms must not be rounded to halves before they are divided.
        return array.assign(softmax(array, axes)?);
    }
    if by_lanes_inplace(array, axes, softmax_lanes) {
        return Ok(());
    }
    let peaks = peaks(array, axes)?;
    Zip::new((&mut *array, peaks))?
        .with_cost(4)
        .for_each(|(x, peak)| *x = math::exp(*x - peak.cast()));
    normalise(array, axes)
}

type Normalisers<W> = (Array<W>, Array<W>);

/// Returns each lane's greatest element, and the logarithm of the sum of its terms beside that.
fn normalisers<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Normalisers<T::Wide>> {
    let peaks = peaks(array, axes)?;
    ln_sums(array, &peaks, axes).map(|logs| (peaks, logs))
}

#[inline(always)]
fn log_share<T: Float>(x: T, peak: T::Wide, log: T::Wide) -> T {
    (x.cast::<T::Wide>() - peak - log).cast()
}
