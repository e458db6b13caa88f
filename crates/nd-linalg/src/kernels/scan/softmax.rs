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
    let is_worth = len >= 16 || (1..=BATCH * BATCH).contains(&array.len());
    let suits = !is_half::<T>() && is_worth && len <= max_run::<T>();
    (suits && axes.contains(last) && array.is_contiguous(Order::C)).then_some(len)
}

/// The most short lanes whose exponentials are taken as one run.
const BATCH: usize = 16;

/// Returns how many elements [`softmax_lanes`] takes at a time, from lanes of `len`.
fn batch_len(len: usize) -> usize {
    if len < 128 { BATCH * len } else { len }
}

fn softmax_lanes<T: Float>(lanes: &[T], len: usize, out: &mut Unwritten<'_, T>) {
    let (mut peaks, mut sums, count) =
        ([T::NEG_INFINITY; BATCH], [T::ZERO; BATCH], lanes.len() / len);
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
    update_lanes(terms, len, &sums.map(T::recip), |x, scale| x * scale);
}

/// Replaces each element with `f` of it and its lane's one of `values`.
#[inline(always)]
fn update_lanes<T: Copy>(lanes: &mut [T], len: usize, values: &[T], f: impl Fn(T, T) -> T) {
    vectorized(|| {
        for (lane, &value) in lanes.chunks_mut(len).zip(values) {
            lane.iter_mut().for_each(|x| *x = f(*x, value));
        }
    });
}

pub(super) fn softmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    if let Some((len, elements)) = cached_lanes(array, axes).zip(array.as_slice()) {
        let work = elements.len().saturating_mul(8);
        return build_by_writing("softmax", array.shape(), (len, work), &|lanes, out| {
            for batch in elements[lanes.start * len..lanes.end * len].chunks(batch_len(len)) {
                softmax_lanes(batch, len, out);
            }
        });
    }
    let shifted =
        Zip::named("softmax", (array, peaks(array, axes).during("softmax")?))?.with_cost(4);
    let mut terms = shifted.map_positions(|_, (x, peak)| math::exp(x.cast::<T::Wide>() - peak))?;
    normalise(&mut terms, axes)?;
    terms.try_into_cast().during("softmax")
}

pub(super) fn softmax_inplace<T: Float>(array: &mut ArrayRef<T>, axes: AxisSet) -> Result<()> {
    if const { is_half::<T>() } {
        // The terms must not be rounded to halves before they are divided.
        return array.assign(softmax(array, axes)?);
    }
    if let Some((len, elements)) = cached_lanes(array, axes).zip(array.as_mut_slice()) {
        let work = elements.len().saturating_mul(8);
        split_mut(elements, len, work, |_, lanes| {
            let mut copy = Vec::new();
            for batch in lanes.chunks_mut(batch_len(len)) {
                batch.clone_into(&mut copy);
                Unwritten::replace(batch, |out| softmax_lanes(&copy, len, out));
            }
        });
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
pub(super) fn normalisers<T: Float>(
    array: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Normalisers<T::Wide>> {
    let peaks = peaks(array, axes)?;
    ln_sums(array, &peaks, axes).map(|logs| (peaks, logs))
}

#[inline(always)]
pub(super) fn log_share<T: Float>(x: T, peak: T::Wide, log: T::Wide) -> T {
    (x.cast::<T::Wide>() - peak - log).cast()
}
