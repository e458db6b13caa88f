//! Distances between arrays, and between all pairs of rows.

use std::ops::BitOr;

use nd_index::During;
use nd_index::kernel::greater;
use nd_index::resolve::{AxisSet, broadcast_shapes};
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{
    Array, ArrayRef, Element, Error, Float, Operand, Order, Ordered, ReduceAxes, Result, Zip,
    scratch,
};

use crate::kernels::reduce::norms::{euclidean, is_sound, scales};
use crate::sealed::Sealed;
use crate::wide::{
    HEADROOM, WideNorm, converted, deviation, difference, exact, is_long_integer, share,
};
use crate::{ProductExt, ReduceExt};

/// A way to measure how far apart two arrays are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// `sqrt(sum((a - b)^2))`, with no overflow or underflow in between.
    #[doc(alias("distance2", "euclideanDistance"))]
    Euclidean,
    /// `sum((a - b)^2)`.
    #[doc(alias = "squaredDistance")]
    SquaredEuclidean,
    /// `sum(|a - b|)`.
    #[doc(alias("distance1", "cityblock"))]
    Manhattan,
    /// 1 less the cosine of the angle between them. It is NaN if either is all zeros.
    #[doc(alias("cosineDistance", "cosineSim"))]
    Cosine,
    /// The share of the elements that differ.
    Hamming,
    /// `1 - sum(min(a, b)) / sum(max(a, b))`, or 0 if the two are equal.
    Jaccard,
}

/// Distances by any [`Metric`].
///
/// ```
/// use nd_index::array;
/// use nd_linalg::{Metric, prelude::*};
///
/// let (points, centre) = (array![[0.0_f64, 0.0], [3.0, 4.0]], array![3.0, 0.0]);
/// assert_eq!(points.row(1)?.distance(&centre, Metric::Euclidean)?, 4.0);
/// assert_eq!(points.distance_axis(&centre, Metric::Manhattan, -1)?, array![3.0, 4.0]);
/// assert_eq!(points.cdist(&points, Metric::Euclidean)?, array![[0.0, 5.0], [5.0, 0.0]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub trait DistanceExt<T: Ordered>: Sealed {
    /// Returns the distance to `other`, with all elements as one vector.
    ///
    /// # Errors
    /// Fails when the shapes do not broadcast.
    fn distance(&self, other: impl Operand<T>, metric: Metric) -> Result<T::Norm> {
        self.distance_axis(other, metric, AxisSet::ALL).during("distance")?.item()
    }

    /// Like [`distance`](Self::distance), over `axes` of the broadcast shape only.
    ///
    /// # Errors
    /// Also fails when an axis does not exist or is named twice.
    fn distance_axis(
        &self,
        other: impl Operand<T>,
        metric: Metric,
        axes: impl ReduceAxes,
    ) -> Result<Array<T::Norm>>;

    /// Returns the distance from each row of this matrix to each row of `other`.
    ///
    /// # Errors
    /// Fails unless both are matrices with the same number of columns.
    #[doc(alias(
        "allEuclideanDistances",
        "allManhattanDistances",
        "allCosineDistances",
        "pairwise_distances"
    ))]
    fn cdist(&self, other: &ArrayRef<T>, metric: Metric) -> Result<Array<T::Norm>>;
}

impl<T: Ordered> DistanceExt<T> for ArrayRef<T> {
    fn distance_axis(
        &self,
        other: impl Operand<T>,
        metric: Metric,
        axes: impl ReduceAxes,
    ) -> Result<Array<T::Norm>> {
        let measured = other.with_array(|other| {
            let shape = broadcast_shapes(self.shape(), other.shape())?;
            let axes = axes.to_set("distance_axis", shape.len())?;
            distances(&self.broadcast_to(&shape)?, &other.broadcast_to(&shape)?, metric, axes)
        });
        measured.and_then(Array::try_into_cast).during("distance_axis")
    }

    fn cdist(&self, other: &Self, metric: Metric) -> Result<Array<T::Norm>> {
        match (self.shape(), other.shape()) {
            ([_, a], [_, b]) if a == b => {
                between_rows(self, other, metric).and_then(Array::try_into_cast).during("cdist")
            }
            (a, b) => {
                let message =
                    format_args!("{a:?} and {b:?} are not matrices with rows of one length");
                Err(Error::shapes("cdist", a, b, message))
            }
        }
    }
}

#[inline(always)]
fn gap<T: Ordered>(a: T, b: T) -> WideNorm<T> {
    difference::<T, WideNorm<T>>(a, b).abs()
}

#[inline(always)]
fn squared_gap<T: Ordered>(a: T, b: T) -> WideNorm<T> {
    gap(a, b) * gap(a, b)
}

#[inline(always)]
fn differs<T: Ordered>(a: T, b: T) -> WideNorm<T> {
    (a != b).cast()
}

#[inline(always)]
fn scaled_gap<T: Ordered>(a: T, b: T, scale: WideNorm<T>) -> WideNorm<T> {
    deviation(a, b, scale).abs()
}

#[inline(always)]
fn scaled_union<T: Ordered>(a: T, b: T, scale: WideNorm<T>) -> WideNorm<T> {
    greater(a, b).cast::<WideNorm<T>>() * scale
}

/// Finishes the distances that are one sum of terms, or two. `$sum` adds up a function of pairs.
macro_rules! by_sums {
    ($metric:ident, $len:expr, $sum:ident($($args:expr),*), cosine: $cosine:expr, euclidean: $euclidean:expr) => {
        match $metric {
            Metric::Euclidean => $euclidean,
            Metric::Cosine => $cosine.map(|cosines| updated(cosines, from_cosine)),
            Metric::SquaredEuclidean => $sum($($args,)* squared_gap),
            Metric::Manhattan => $sum($($args,)* gap),
            Metric::Hamming => $sum($($args,)* differs).map(|counts| updated(counts, |n| share(n, $len as f64))),
            Metric::Jaccard => jaccard(|scale| {
                let gaps = $sum($($args,)* move |a, b| scaled_gap::<T>(a, b, scale))?;
                Ok([gaps, $sum($($args,)* move |a, b| scaled_union::<T>(a, b, scale))?])
            }),
        }
    };
}

fn updated<W: Float>(mut array: Array<W>, f: impl Fn(W) -> W + Sync) -> Array<W> {
    array.map_inplace(f);
    array
}

#[inline(always)]
fn from_cosine<W: Float>(cosine: W) -> W {
    // Rounding may take a cosine just past 1.
    if cosine.abs() > W::ONE { W::ONE - cosine.signum() } else { W::ONE - cosine }
}

/// Divides the sums of the gaps by those of the unions. `sums` multiplies each term by its argument.
fn jaccard<W: Float>(sums: impl Fn(W) -> Result<[Array<W>; 2]>) -> Result<Array<W>> {
    let ratio = |gaps: W, union: W| if gaps == W::ZERO { gaps } else { gaps / union };
    let [mut gaps, mut unions] = sums(W::ONE)?;
    if gaps.iter().chain(&unions).any(|sum| sum.is_infinite()) {
        let [small_gaps, small_unions] = sums(W::from_f64(HEADROOM.recip()))?;
        Zip::new((&mut gaps, &mut unions, &small_gaps, &small_unions))?.seldom().for_each(
            |(gaps, union, small_gaps, small_union)| {
                if gaps.is_infinite() || union.is_infinite() {
                    *gaps = small_gaps;
                    *union = small_union;
                }
            },
        );
    }
    Zip::new((&gaps, &unions))?.checked_map(|(gaps, union)| ratio(gaps, union))
}

/// Returns the Euclidean norms over `axes`, which are kept, unless one is out of range.
fn norms<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Option<Array<WideNorm<T>>>> {
    let norms = euclidean(array, &Array::scalar(T::ZERO), axes.kept())?;
    Ok(norms.iter().all(|norm| !norm.is_infinite()).then_some(norms))
}

/// Returns the vectors over `axes`, each divided by its length.
fn unit_vectors<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<WideNorm<T>>> {
    let scaled = |factors: &ArrayRef<WideNorm<T>>, divides: bool| {
        Zip::new((array, factors))?.seldom().checked_map(move |(x, factor)| {
            if divides {
                x.cast::<WideNorm<T>>() / factor
            } else {
                x.cast::<WideNorm<T>>() * factor
            }
        })
    };
    if let Some(norms) = norms(array, axes)? {
        return scaled(&norms, true);
    }
    let mut vectors = scaled(&scales(array, axes)?, false)?;
    vectors /= vectors.norm_l2_axis(axes.kept())?;
    Ok(vectors)
}

/// The arrays have one shape.
fn distances<T: Ordered>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    metric: Metric,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    fn sum<T: Ordered, W: Float>(
        a: &ArrayRef<T>,
        b: &ArrayRef<T>,
        axes: AxisSet,
        term: impl Fn(T, T) -> W + Sync,
    ) -> Result<Array<W>> {
        Zip::new((a, b))?.sum_axis(|(x, y)| term(x, y), axes)
    }
    let cosines = || {
        let term = |(x, y, p, q): (T, T, WideNorm<T>, WideNorm<T>)| {
            x.cast::<WideNorm<T>>() / p * (y.cast::<WideNorm<T>>() / q)
        };
        match norms(a, axes)?.zip(norms(b, axes)?) {
            Some((left, right)) => Zip::new((a, b, left, right))?.sum_axis(term, axes),
            None => (unit_vectors(a, axes)? * unit_vectors(b, axes)?).sum_axis(axes),
        }
    };
    by_sums!(metric, axes.count(a.shape()), sum(a, b, axes), cosine: cosines(), euclidean: euclidean(a, b, axes))
}

/// Returns the distance from each row of `a` to each row of `b`. Converting them first costs little.
fn between_rows<T: Ordered>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    metric: Metric,
) -> Result<Array<WideNorm<T>>> {
    let would_round = |x: &T| exact(*x).unsigned_abs() > 1 << 52;
    if const { is_long_integer::<T>() } && a.iter().chain(b).any(would_round) {
        let shape = [a.shape()[0], b.shape()[0], a.shape()[1]];
        let a = a.expand_dims(1)?.broadcast_to(shape)?;
        return distances(&a, &b.broadcast_to(shape)?, metric, AxisSet::of(&[2]));
    }
    let a = converted::<T, WideNorm<T>>("cdist", a)?;
    let b = converted::<T, WideNorm<T>>("cdist", b)?;
    all_pairs(&a, &b, metric)?.try_into_cast()
}

fn all_pairs<T: Ordered>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    metric: Metric,
) -> Result<Array<WideNorm<T>>> {
    let unit_rows = |rows: &ArrayRef<T>| unit_vectors(rows, AxisSet::of(&[1]));
    by_sums!(metric, a.shape()[1], pair_sums(a, b), cosine: unit_rows(a)?.matmul(&unit_rows(b)?.t()), euclidean: euclidean_pairs(a, b))
}

/// Adds up `term` over the columns, for each pair of rows. Expanding a squared difference into a
/// matrix product would be faster still, but would cancel for points that are close.
fn pair_sums<T: Ordered, W: Float>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    term: impl Fn(T, T) -> W + Sync,
) -> Result<Array<W>> {
    /// How many results are built up in registers at a time.
    const STRIP: usize = 32;
    /// How many columns are added in order. The sums of such stretches are added as `f64`.
    const STRETCH: usize = 128;
    let ((rows, depth), others) = ((a.shape()[0], a.shape()[1]), b.shape()[0]);
    let mut sums = Array::try_zeros([rows, others])?;
    if sums.is_empty() || depth == 0 {
        return Ok(sums);
    }
    // Each strip of `b` is transposed, so that one column's values lie side by side.
    let padded =
        b.pad([(0, others.next_multiple_of(STRIP) - others), (0, 0)], nd_index::Pad::Edge)?;
    let strips = padded
        .into_reshape([nd_index::INFER, STRIP, depth])?
        .swap_axes(1, 2)?
        .copy_in("cdist", Order::C)?
        .into_vec();
    let work = sums.len().saturating_mul(depth) / 4;
    let a = a.row_major_in("cdist")?;
    let a = a.as_slice().expect("it is contiguous");
    split_mut(
        sums.as_mut_slice().expect("a new array is row-major"),
        others,
        work,
        |numbers, out| {
            vectorized(|| {
                for (out, row) in
                    out.chunks_exact_mut(others).zip(a[numbers.start * depth..].chunks_exact(depth))
                {
                    for (out, strip) in
                        out.chunks_mut(STRIP).zip(strips.chunks_exact(STRIP * depth))
                    {
                        let strip = strip.as_chunks::<STRIP>().0;
                        if depth <= STRETCH {
                            out.copy_from_slice(&strip_sums(row, strip, &term)[..out.len()]);
                            continue;
                        }
                        let mut totals = [0.0; STRIP];
                        for (row, strip) in row.chunks(STRETCH).zip(strip.chunks(STRETCH)) {
                            let sums = strip_sums(row, strip, &term);
                            (0..STRIP).for_each(|i| totals[i] += sums[i].to_f64());
                        }
                        out.iter_mut()
                            .zip(totals)
                            .for_each(|(out, total)| *out = W::from_f64(total));
                    }
                }
            });
        },
    );
    Ok(sums)
}

/// Adds up `term` of `row` and each of the `N` rows whose columns are `strip`.
#[inline(always)]
fn strip_sums<T: Copy, W: Float, const N: usize>(
    row: &[T],
    strip: &[[T; N]],
    term: &impl Fn(T, T) -> W,
) -> [W; N] {
    let mut totals = [W::ZERO; N];
    for (&x, column) in row.iter().zip(strip) {
        (0..N).for_each(|i| totals[i] += term(x, column[i]));
    }
    totals
}

fn euclidean_pairs<T: Ordered>(a: &ArrayRef<T>, b: &ArrayRef<T>) -> Result<Array<WideNorm<T>>> {
    let mut distances = pair_sums(a, b, squared_gap)?;
    let is_doubtful = |squares: WideNorm<T>| !is_sound(squares) & !squares.is_nan();
    let doubtful = Zip::of("cdist", &distances).reduce_axis(false, is_doubtful, BitOr::bitor, 1)?;
    let mut redone = Vec::new();
    for i in (0..doubtful.len()).filter(|&i| doubtful[[i]]) {
        let row = a.row(i)?;
        for (j, &squares) in distances.row(i)?.iter().enumerate() {
            if is_doubtful(squares) && row != b.row(j)? {
                scratch::reserve("cdist", &mut redone, 1)?;
                redone.push(([i, j], euclidean(&row, &b.row(j)?, AxisSet::ALL)?.item()?));
            }
        }
    }
    distances.map_inplace(Float::sqrt);
    redone.into_iter().for_each(|(pair, distance)| distances[pair] = distance);
    Ok(distances)
}
