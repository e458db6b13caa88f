//! Means, variances and standard deviations.

use nd_index::internal::AxisSet;
use nd_index::{Array, ArrayRef, Element, Float, Number, Result, Zip};

use super::Ddof;
use super::sums::{total, total_axis};
use crate::wide::{Wide, WideNorm, share, square};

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

#[inline(always)]
fn squared_deviation<T: Element>(x: T, mean: Wide<T>) -> WideNorm<T> {
    square(x.cast::<Wide<T>>().minus(mean))
}

fn wide_var<T: Element>(array: &ArrayRef<T>, ddof: Ddof) -> WideNorm<T> {
    let mean = wide_mean(array);
    let squares = Zip::of("var", array).sum(move |x| squared_deviation(x, mean));
    share(squares, array.len().saturating_sub(ddof.0) as f64)
}

fn wide_vars<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    let (means, count) =
        (wide_means(array, axes.kept())?, axes.count(array.shape()).saturating_sub(ddof.0));
    let mut squares =
        Zip::new((array, &*means))?.sum_axis(|(x, mean)| squared_deviation(x, mean), axes)?;
    squares.map_inplace(move |squares| share(squares, count as f64));
    Ok(squares)
}

fn roots<W: Float, R: Element>(mut variances: Array<W>) -> Array<R> {
    variances.map_inplace(W::sqrt);
    variances.into_cast()
}

pub(super) fn var<T: Element>(array: &ArrayRef<T>, ddof: Ddof) -> T::Norm {
    wide_var(array, ddof).cast()
}

pub(super) fn std<T: Element>(array: &ArrayRef<T>, ddof: Ddof) -> T::Norm {
    wide_var(array, ddof).sqrt().cast()
}

pub(super) fn var_axis<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    wide_vars(array, ddof, axes).map(Array::into_cast)
}

pub(super) fn std_axis<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    wide_vars(array, ddof, axes).map(roots)
}

/// Divides each of `totals` by how many numbers went into it, less `ddof`.
fn share_among_numbers<T: Float>(
    mut totals: Array<T::Wide>,
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Wide>> {
    let counts = Zip::of("nanmean", array).sum_axis(|x| !x.is_nan(), axes)?;
    Zip::new((&mut totals, &counts))?.for_each(|(total, count)| {
        *total = match (count as usize).saturating_sub(ddof.0) {
            0 => Float::NAN,
            count => share(*total, count as f64),
        }
    });
    Ok(totals)
}

fn wide_nanmeans<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Wide>> {
    let number = |x: T| if x.is_nan() { T::Wide::ZERO } else { x.cast() };
    share_among_numbers(Zip::of("nanmean", array).sum_axis(number, axes)?, array, Ddof(0), axes)
}

fn wide_nanvars<T: Float>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Wide>> {
    let deviation = |(x, mean): (T, T::Wide)| {
        if x.is_nan() { T::Wide::ZERO } else { square(x.cast::<T::Wide>() - mean) }
    };
    let squares =
        Zip::new((array, wide_nanmeans(array, axes.kept())?))?.sum_axis(deviation, axes)?;
    share_among_numbers(squares, array, ddof, axes)
}

pub(super) fn nanmean<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    wide_nanmeans(array, axes).map(Array::into_cast)
}

pub(super) fn nanvar<T: Float>(array: &ArrayRef<T>, ddof: Ddof, axes: AxisSet) -> Result<Array<T>> {
    wide_nanvars(array, ddof, axes).map(Array::into_cast)
}

pub(super) fn nanstd<T: Float>(array: &ArrayRef<T>, ddof: Ddof, axes: AxisSet) -> Result<Array<T>> {
    wide_nanvars(array, ddof, axes).map(roots)
}
