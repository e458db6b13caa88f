//! Means, variances and standard deviations.
//!
//! Each is first taken plainly. Where that may have overflowed, underflowed or lost the spread in
//! the rounding of the mean, it is taken again with care.

use std::ops::{BitAnd, BitOr};

use nd_index::kernel::{is_nan, or_panic};
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, ArrayView, Element, Float, Number, Result, Zip};

use super::Ddof;
use super::norms::{is_sound, scales};
use super::sums::{total, total_axis};
use crate::wide::{
    Double, HEADROOM, Wide, WideNorm, deviation, exact, is_finite, is_inexact, is_long_integer,
    share, square,
};

/// Returns `term`, unless `x` is to be passed over.
#[inline(always)]
fn counted<T: Element, A: Element, const SKIPS_NAN: bool>(x: T, term: A) -> A {
    if SKIPS_NAN && is_nan(x) { A::ZERO } else { term }
}

/// How many elements each result comes from.
enum Counts {
    Same([f64; 1]),
    Each(Array<f64>),
}

impl Counts {
    fn new<T: Element, const SKIPS_NAN: bool>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Self> {
        if SKIPS_NAN {
            Zip::of("nanmean", array).sum_axis(|x| !is_nan(x), axes)?.try_cast().map(Self::Each)
        } else {
            Ok(Self::Same([axes.count(array.shape()) as f64]))
        }
    }

    /// Returns them in a shape that broadcasts to that of the results.
    fn view(&self) -> ArrayView<'_, f64> {
        match self {
            Self::Same(count) => or_panic(ArrayView::from_slice([0_usize; 0], count)),
            Self::Each(counts) => counts.view(),
        }
    }
}

/// Turns totals into means.
#[inline(never)]
fn divide<A: Number>(totals: &mut ArrayRef<A>, counts: &ArrayRef<f64>) -> Result<()> {
    Zip::new((totals, counts))?
        .up_to_avx2()
        .for_each(|(total, count)| *total = share(*total, count));
    Ok(())
}

#[inline(never)]
fn are_finite<A: Element>(means: &ArrayRef<A>) -> bool {
    Zip::of("mean", means).up_to_avx2().reduce(true, is_finite, BitAnd::bitand)
}

#[inline(never)]
fn means<T: Element, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    counts: &ArrayRef<f64>,
    axes: AxisSet,
) -> Result<Array<Wide<T>>> {
    if const { is_long_integer::<T>() } {
        let totals =
            Zip::of("mean", array).up_to_avx2().reduce_axis(0, exact, i128::wrapping_add, axes)?;
        return Zip::new((&totals, counts))?
            .seldom()
            .checked_map(|(total, count)| (total as f64 / count).cast());
    }
    let mut means: Array<Wide<T>> = if SKIPS_NAN {
        let term = |x: T| counted::<T, Wide<T>, SKIPS_NAN>(x, x.cast());
        Zip::of("nanmean", array).reduce_axis(Element::ZERO, term, Number::plus, axes)?
    } else {
        total_axis(array, axes)?
    };
    divide(&mut means, counts)?;
    if const { is_inexact::<T>() } && !are_finite(&means) {
        let term = |x: T| counted::<T, _, SKIPS_NAN>(x, share(x.cast::<Double<T>>(), HEADROOM));
        let totals = Zip::of("mean", array).seldom().sum_axis(term, axes)?;
        Zip::new((&mut means, &totals, counts))?.seldom().for_each(|(mean, total, count)| {
            *mean = if is_finite(*mean) { *mean } else { share(total, count / HEADROOM).cast() };
        });
    }
    Ok(means)
}

#[inline(never)]
fn wide_mean<T: Element>(array: &ArrayRef<T>) -> Wide<T> {
    let count = array.len() as f64;
    if const { !is_long_integer::<T>() }
        && let mean = share(total::<T, Wide<T>>(array), count)
        && is_finite(mean)
    {
        return mean;
    }
    or_panic(
        means::<T, false>(array, &Array::scalar(count), AxisSet::ALL).and_then(|only| only.item()),
    )
}

pub(super) fn mean<T: Element>(array: &ArrayRef<T>) -> T::Mean {
    wide_mean(array).cast()
}

pub(super) fn mean_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Mean>> {
    means::<T, false>(array, &Counts::new::<T, false>(array, axes)?.view(), axes)?.try_into_cast()
}

pub(super) fn nanmean<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    means::<T, true>(array, &Counts::new::<T, true>(array, axes)?.view(), axes)?.try_into_cast()
}

/// A variance, or its root.
#[derive(Clone, Copy)]
struct Spread {
    ddof: Ddof,
    is_root: bool,
}

impl Spread {
    /// Returns it from the `squares` of `count` deviations, each of which was multiplied by `scale`.
    #[inline(always)]
    fn of<const SKIPS_NAN: bool>(self, squares: f64, count: f64, scale: f64) -> f64 {
        let freedom = (count - self.ddof.0 as f64).max(0.0);
        let variance = if SKIPS_NAN && freedom == 0.0 { f64::NAN } else { squares / freedom };
        if self.is_root { variance.sqrt() / scale } else { variance / scale / scale }
    }

    fn of_each<W: Float, N: Element, const SKIPS_NAN: bool>(
        self,
        squares: &ArrayRef<W>,
        counts: &ArrayRef<f64>,
    ) -> Result<Array<N>> {
        Zip::new((squares, counts))?.up_to_avx2().map_row_major(|(squares, count)| {
            self.of::<SKIPS_NAN>(squares.to_f64(), count, 1.0).cast()
        })
    }
}

#[inline(always)]
fn squared_deviation<T: Element>(x: T, mean: Wide<T>) -> WideNorm<T> {
    square(x.cast::<Wide<T>>().minus(mean))
}

/// Tells whether the plain sum of the `squares` of `count` deviations from `mean` may be wrong.
#[inline(always)]
fn is_doubtful<T: Element>(squares: WideNorm<T>, mean: Wide<T>, count: f64) -> bool {
    // A mean that is `d` off adds `d^2` to the variance, and `d` is up to 4 units in its last place.
    let offset = square::<_, f64>(mean);
    let is_blurred = squares.to_f64() < 16.0 * WideNorm::<T>::EPSILON.to_f64() * offset * count;
    let is_rounded = is_long_integer::<T>() && offset + squares.to_f64() > (1_u128 << 104) as f64;
    let is_out_of_range = is_inexact::<T>() & !is_sound(squares);
    is_finite(mean) & (is_blurred | is_rounded | is_out_of_range)
}

#[inline(never)]
fn spreads<T: Element, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    spread: Spread,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    let kept = axes.kept();
    let counts = Counts::new::<T, SKIPS_NAN>(array, kept)?;
    let counts = counts.view();
    let means = means::<T, SKIPS_NAN>(array, &counts, kept)?;
    let term = |(x, mean)| counted::<T, _, SKIPS_NAN>(x, squared_deviation(x, mean));
    let squares = Zip::new((array, &*means))?.sum_axis(term, kept)?;
    let doubts = |(squares, mean, count)| is_doubtful::<T>(squares, mean, count);
    let spreads = if Zip::new((&squares, &means, &counts))?.up_to_avx2().reduce(
        false,
        doubts,
        BitOr::bitor,
    ) {
        careful_spreads::<T, SKIPS_NAN>(array, &*means.try_cast()?, &counts, spread, kept)
    } else {
        spread.of_each::<_, _, SKIPS_NAN>(&squares, &counts)
    };
    spreads?.into_reshape(axes.reduce(array.shape()))
}

/// Works in double precision, on scaled deviations from `pivots`, which are near the means. Those are
/// exact where it matters, so a constant has a spread of exactly 0.
#[inline(never)]
fn careful_spreads<T: Element, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    pivots: &ArrayRef<T>,
    counts: &ArrayRef<f64>,
    spread: Spread,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    let scales: Array<f64> = if const { is_inexact::<T>() && size_of::<T::Norm>() == 8 } {
        scales(array, axes)?.try_into_cast()?
    } else {
        Array::scalar(1.0)
    };
    let from_pivot = |x, pivot, scale: f64| deviation::<T, Double<T>>(x, pivot, scale.cast());
    let term = |(x, pivot, scale)| counted::<T, _, SKIPS_NAN>(x, from_pivot(x, pivot, scale));
    let mut shifts = Zip::new((array, pivots, &*scales))?.seldom().sum_axis(term, axes)?;
    divide(&mut shifts, counts)?;
    let term = |(x, pivot, scale, shift)| {
        counted::<T, f64, SKIPS_NAN>(x, square(from_pivot(x, pivot, scale) - shift))
    };
    let squares = Zip::new((array, pivots, &*scales, &*shifts))?.seldom().sum_axis(term, axes)?;
    Zip::new((&squares, counts, &scales))?.seldom().map_row_major(|(squares, count, scale)| {
        spread.of::<SKIPS_NAN>(squares, count, scale).cast()
    })
}

#[inline(never)]
fn whole_spread<T: Element>(array: &ArrayRef<T>, spread: Spread) -> T::Norm {
    let count = array.len() as f64;
    let mean = wide_mean(array);
    let squares = Zip::of("var", array).sum(move |x| squared_deviation(x, mean));
    if !is_doubtful::<T>(squares, mean, count) {
        return spread.of::<false>(squares.to_f64(), count, 1.0).cast();
    }
    let pivot = Array::scalar(mean.cast());
    let careful = careful_spreads::<T, false>(
        array,
        &pivot,
        &Array::scalar(count),
        spread,
        AxisSet::ALL.kept(),
    );
    or_panic(careful.and_then(|only| only.item()))
}

pub(super) fn var<T: Element>(array: &ArrayRef<T>, ddof: Ddof) -> T::Norm {
    whole_spread(array, Spread { ddof, is_root: false })
}

pub(super) fn std<T: Element>(array: &ArrayRef<T>, ddof: Ddof) -> T::Norm {
    whole_spread(array, Spread { ddof, is_root: true })
}

pub(super) fn var_axis<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    spreads::<T, false>(array, Spread { ddof, is_root: false }, axes)
}

pub(super) fn std_axis<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axes: AxisSet,
) -> Result<Array<T::Norm>> {
    spreads::<T, false>(array, Spread { ddof, is_root: true }, axes)
}

pub(super) fn nanvar<T: Float>(array: &ArrayRef<T>, ddof: Ddof, axes: AxisSet) -> Result<Array<T>> {
    spreads::<T, true>(array, Spread { ddof, is_root: false }, axes)
}

pub(super) fn nanstd<T: Float>(array: &ArrayRef<T>, ddof: Ddof, axes: AxisSet) -> Result<Array<T>> {
    spreads::<T, true>(array, Spread { ddof, is_root: true }, axes)
}
