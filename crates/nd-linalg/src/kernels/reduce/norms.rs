//! Norms, and other sums that must be scaled to stay in range.

use std::ops::BitAnd;

use nd_index::kernel::{greater, or_panic, reduce_widened};
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Element, Float, Result, Zip};

use crate::kernels::elementwise::{fmax, magnitude};
use crate::kernels::math;
use crate::wide::{Wide, WideNorm, difference, larger_part, scaled_square, square};

#[inline(never)]
pub(super) fn l1<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    Zip::of("norm_l1", array)
        .up_to_avx2()
        .sum_axis(magnitude::<T, WideNorm<T>>, axes)?
        .try_into_cast()
}

#[inline(never)]
pub(super) fn max<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    Zip::of("norm_max", array)
        .up_to_avx2()
        .reduce_axis(WideNorm::<T>::ZERO, magnitude, greater, axes)?
        .try_into_cast()
}

/// Tells whether a plain sum of squares is right: finite, and far above any term that underflowed.
#[inline(always)]
pub(crate) fn is_sound<W: Float>(squares: W) -> bool {
    (squares >= W::MIN_POSITIVE / (W::EPSILON * W::EPSILON)) & (squares <= W::MAX)
}

/// Tells whether each of these sums [`is_sound`].
#[inline(never)]
pub(crate) fn are_sound<W: Float>(squares: &ArrayRef<W>) -> bool {
    Zip::of("norm", squares).up_to_avx2().reduce(true, is_sound, BitAnd::bitand)
}

/// Returns a power of two that brings `largest` near to 1, or 1 if there is none.
#[inline]
pub(crate) fn scale_for<W: Float>(largest: W) -> W {
    if largest == W::ZERO || !largest.is_finite() {
        return W::ONE;
    }
    let limit = -W::MIN_POSITIVE.to_f64().log2() as i32;
    W::from_f64(libm::scalbn(1.0, -libm::ilogb(largest.to_f64()).clamp(-limit, limit)))
}

/// Replaces each size with the [`scale_for`] it.
#[inline(never)]
fn to_scales<W: Float>(sizes: &mut ArrayRef<W>) {
    Zip::of("scale", sizes).seldom().for_each(|size| *size = scale_for(*size));
}

/// Returns the [`scale_for`] the largest part of any element over `axes`, which are kept.
#[inline(never)]
pub(crate) fn scales<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<WideNorm<T>>> {
    let mut scales = Zip::of("scale", array).up_to_avx2().reduce_axis(
        Element::ZERO,
        larger_part,
        fmax,
        axes.kept(),
    )?;
    to_scales(&mut scales);
    Ok(scales)
}

/// Returns the Euclidean norms of `a - b` over `axes`.
#[inline(never)]
pub(crate) fn euclidean<T: Element>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    let squares = Zip::new((a, b))?
        .up_to_avx2()
        .sum_axis(|(x, y)| square::<Wide<T>, WideNorm<T>>(difference(x, y)), axes)?;
    roots(squares).map_or_else(|| scaled_euclidean(a, b, axes), Ok)
}

/// Returns the roots of plain sums of squares, if all are sound.
#[inline(never)]
fn roots<W: Float>(mut squares: Array<W>) -> Option<Array<W>> {
    are_sound(&squares).then(|| {
        squares.map_inplace(Float::sqrt);
        squares
    })
}

/// The same as [`euclidean`], in two passes, for elements of any size.
#[inline(never)]
fn scaled_euclidean<T: Element>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    let size = |(x, y)| larger_part::<Wide<T>, WideNorm<T>>(difference(x, y));
    let mut scales =
        Zip::new((a, b))?.seldom().reduce_axis(Element::ZERO, size, greater, axes.kept())?;
    to_scales(&mut scales);
    let mut squares = Zip::new((a, b, &*scales))?
        .seldom()
        .sum_axis(|(x, y, scale)| scaled_square::<Wide<T>, _>(difference(x, y), scale), axes)?;
    let scales = scales.into_reshape(squares.shape())?;
    Zip::new((&mut squares, &scales))?
        .seldom()
        .for_each(|(squares, scale)| *squares = squares.sqrt() / scale);
    Ok(squares)
}

#[inline(never)]
pub(super) fn l2_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    let squares = Zip::of("norm_l2", array).sum_axis(square::<T, WideNorm<T>>, axes)?;
    roots(squares).map_or_else(|| scaled_l2(array, axes), Array::try_into_cast)
}

fn scaled_l2<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Norm>> {
    scaled_euclidean(array, &Array::scalar(T::ZERO), axes)?.try_into_cast()
}

pub(super) fn l2<T: Element>(array: &ArrayRef<T>) -> T::Norm {
    match Zip::of("norm_l2", array).sum(square::<T, WideNorm<T>>) {
        squares if is_sound(squares) => squares.sqrt().cast(),
        _ => or_panic(scaled_l2(array, AxisSet::ALL).and_then(|only| only.item())),
    }
}

/// Returns what to subtract from each element so that its exponential cannot overflow.
#[inline(never)]
pub(crate) fn peaks<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Wide>> {
    reduce_widened(array, T::Wide::NEG_INFINITY, greater, axes.kept())
}

/// Returns `ln(sum(exp(x - peak)))` over `axes`. The terms that are 1 are counted apart, since the
/// others may be too small to add to them.
#[inline(never)]
pub(crate) fn ln_sums<T: Float>(
    array: &ArrayRef<T>,
    peaks: &ArrayRef<T::Wide>,
    axes: AxisSet,
) -> Result<Array<T::Wide>> {
    let zero = T::Wide::ZERO;
    let term = move |(x, peak): (T, T::Wide)| {
        let gap = x.cast::<T::Wide>() - peak;
        let term = math::exp(gap);
        [if gap == zero { zero } else { term }, (gap == zero).cast()]
    };
    let add = |a: [T::Wide; 2], b: [T::Wide; 2]| [a[0] + b[0], a[1] + b[1]];
    let sums = Zip::new((array, peaks))?.with_cost(4).reduce_axis([zero; 2], term, add, axes)?;
    Zip::of("logsumexp", &sums)
        .checked_map(|[rest, ones]| math::ln_1p(rest + (ones - T::Wide::ONE)))
}

pub(super) fn logsumexp<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    let mut peaks = peaks(array, axes)?;
    peaks.map_inplace(|peak| if peak.is_finite() { peak } else { Element::ZERO });
    let logs = ln_sums(array, &peaks, axes)?;
    (peaks.into_reshape(logs.shape())? + logs).try_into_cast()
}

#[inline(never)]
pub(super) fn of_order<T: Element>(
    array: &ArrayRef<T>,
    p: f64,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    const NAME: &str = "vector_norm";
    let least = |axes: AxisSet| {
        Zip::of(NAME, array).seldom().reduce_axis(
            f64::INFINITY,
            magnitude::<T, f64>,
            nd_index::kernel::lesser,
            axes,
        )
    };
    match p {
        _ if p.is_nan() => Err(nd_index::Error::invalid(NAME, "the order p is NaN")),
        0.0 => super::sums::count_nonzero_axis(array, axes)?.try_into_cast(),
        1.0 => l1(array, axes),
        2.0 => l2_axis(array, axes),
        f64::INFINITY => max(array, axes),
        f64::NEG_INFINITY => least(axes)?.try_into_cast(),
        _ => {
            // The magnitudes are divided by the one with the greatest power.
            let peaks = if p > 0.0 {
                max(array, axes.kept())?.try_into_cast()
            } else {
                least(axes.kept())
            }?;
            // The error of a power grows with its logarithm, but then it is a small part of a sum of at least 1.
            let power =
                move |(x, peak): (T, f64)| math::exp(p * math::ln(magnitude::<T, f64>(x) / peak));
            let sums = Zip::named(NAME, (array, &peaks))?
                .with_cost(20)
                .up_to_avx2()
                .sum_axis(power, axes.kept())?;
            let norms =
                Zip::named(NAME, (&sums, &peaks))?.seldom().checked_map(|(sum, peak)| {
                    T::Norm::from_f64(if peak > 0.0 && peak.is_finite() {
                        let root = sum.powf(p.recip());
                        if root.is_normal() {
                            peak * root
                        } else {
                            (peak.ln() + sum.ln() / p).exp()
                        }
                    } else {
                        peak
                    })
                })?;
            norms.into_reshape(axes.reduce(array.shape()))
        }
    }
}
