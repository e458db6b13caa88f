//! Means, variances and standard deviations.

use nd_index::internal::AxisSet;
use nd_index::{Array, ArrayRef, Complex64, Element, Float, Number, Result, Zip};

use super::Ddof;
use super::sums::{total, total_axis};

/// The type that a mean of `T` builds up in.
pub(super) type Wide<T> = <<T as Element>::Mean as Element>::Accumulator;
/// The type that a norm or a variance of `T` builds up in.
pub(super) type WideNorm<T> = <<T as Element>::Norm as Float>::Wide;

/// Divides by a count, which as an `f32` might be rounded.
#[inline(always)]
pub(super) fn share<A: Number>(total: A, count: f64) -> A {
    (total.cast::<Complex64>() / count).cast()
}

/// Returns `|x|^2`.
#[inline(always)]
pub(super) fn square<A: Number, W: Float>(x: A) -> W {
    let re = x.cast::<W>();
    if const { A::DTYPE.is_complex() } {
        let im = x.cast::<Complex64>().im.cast::<W>();
        re * re + im * im
    } else {
        re * re
    }
}

fn wide_mean<T: Element>(array: &ArrayRef<T>) -> Wide<T> {
    share(total(array), array.len() as f64)
}

fn wide_means<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<Wide<T>>> {
    let (mut totals, count) = (total_axis(array, axes)?, axes.count(array.shape()) as f64);
    totals.map_inplace(move |total| share(total, count));
    Ok(totals)
}

pub(super) fn mean<T: Element>(array: &ArrayRef<T>) -> T::Mean {
    wide_mean(array).cast()
}

pub(super) fn mean_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Mean>> {
    Ok(wide_means(array, axes)?.into_cast())
}

/// Turns a sum of `count` squared deviations into a variance, or its `root`.
#[inline(always)]
pub(super) fn finish<W: Float>(squares: W, count: usize, ddof: Ddof, root: bool) -> W {
    let variance = squares.to_f64() / count.saturating_sub(ddof.0) as f64;
    W::from_f64(if root { variance.sqrt() } else { variance })
}

pub(super) fn spread<T: Element>(array: &ArrayRef<T>, ddof: Ddof, root: bool) -> T::Norm {
    let mean = wide_mean(array);
    let deviation = move |x: T| square::<_, WideNorm<T>>(x.cast::<Wide<T>>().minus(mean));
    finish(Zip::of("var", array).sum(deviation), array.len(), ddof, root).cast()
}

pub(super) fn spread_axis<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    root: bool,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    let (means, count) = (wide_means(array, axes.kept())?, axes.count(array.shape()));
    let deviation =
        |(x, mean): (T, Wide<T>)| square::<_, WideNorm<T>>(x.cast::<Wide<T>>().minus(mean));
    let mut squares = Zip::new((array, &*means))?.sum_axis(deviation, axes)?;
    squares.map_inplace(move |squares| finish(squares, count, ddof, root));
    Ok(squares.into_cast())
}
