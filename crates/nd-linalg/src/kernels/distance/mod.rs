//! Distances between arrays, and between all pairs of rows.

mod pairs;

use nd_index::During;
use nd_index::kernel::greater;
use nd_index::resolve::{AxisSet, broadcast_shapes};
use nd_index::{Array, ArrayRef, Element, Error, Float, Operand, Ordered, ReduceAxes, Result, Zip};

use crate::kernels::reduce::norms::{are_sound, euclidean, scales};
use crate::sealed::Sealed;
use crate::wide::{
    HEADROOM, WideNorm, deviation, difference, exact, is_long_integer, packed, share,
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
    Zip::new((&gaps, &unions))?.seldom().checked_map(|(gaps, union)| ratio(gaps, union))
}

/// Returns the Euclidean norms over `axes`, which are kept, unless one is out of range.
fn norms<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Option<Array<WideNorm<T>>>> {
    let norms = euclidean(array, &Array::scalar(T::ZERO), axes.kept())?;
    Ok(norms.iter().all(|norm| !norm.is_infinite()).then_some(norms))
}

/// Returns the vectors over `axes`, each divided by its length.
#[inline(never)]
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

/// Returns the cosines of the angles between the vectors over `axes`.
fn cosines<T: Ordered>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    let dots = |a: &ArrayRef<T>, b: &ArrayRef<T>| -> Result<Array<WideNorm<T>>> {
        Zip::new((a, b))?.sum_axis(|(x, y)| x.cast::<WideNorm<T>>() * y.cast::<WideNorm<T>>(), axes)
    };
    let left = dots(a, a)?;
    let right = dots(b, b)?;
    if !(are_sound(&left) && are_sound(&right)) {
        return scaled_cosines(a, b, axes);
    }
    // The squares bound the product, and dwarf any of its terms that underflow.
    Zip::new((&dots(a, b)?, &left, &right))?
        .up_to_avx2()
        .checked_map(|(dot, left, right)| dot / (left.sqrt() * right.sqrt()))
}

/// The same as [`cosines`], for elements of any size.
fn scaled_cosines<T: Ordered>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<WideNorm<T>>> {
    let term = |(x, y, p, q): (T, T, WideNorm<T>, WideNorm<T>)| {
        x.cast::<WideNorm<T>>() / p * (y.cast::<WideNorm<T>>() / q)
    };
    match norms(a, axes)?.zip(norms(b, axes)?) {
        Some((left, right)) => Zip::new((a, b, left, right))?.up_to_avx2().sum_axis(term, axes),
        None => (unit_vectors(a, axes)? * unit_vectors(b, axes)?).sum_axis(axes),
    }
}

/// The arrays have one shape.
#[inline(never)]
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
        Zip::new((a, b))?.up_to_avx2().sum_axis(|(x, y)| term(x, y), axes)
    }
    let count = axes.count(a.shape()) as f64;
    match metric {
        Metric::Euclidean => euclidean(a, b, axes),
        Metric::Cosine => cosines(a, b, axes).map(|cosines| updated(cosines, from_cosine)),
        Metric::SquaredEuclidean => sum(a, b, axes, squared_gap),
        Metric::Manhattan => sum(a, b, axes, gap),
        Metric::Hamming => {
            sum(a, b, axes, differs).map(|counts| updated(counts, |n| share(n, count)))
        }
        Metric::Jaccard => jaccard(|scale| {
            let gaps = sum(a, b, axes, move |x, y| scaled_gap::<T>(x, y, scale))?;
            Ok([gaps, sum(a, b, axes, move |x, y| scaled_union::<T>(x, y, scale))?])
        }),
    }
}

/// Returns the distance from each row of `a` to each row of `b`. Converting them first costs little.
#[inline(never)]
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
    let a = packed::<T, WideNorm<T>>("cdist", a)?;
    let b = packed::<T, WideNorm<T>>("cdist", b)?;
    all_pairs(&a, &b, metric)
}

/// Like [`between_rows`], for row-major floats.
#[inline(never)]
fn all_pairs<W: Float>(a: &ArrayRef<W>, b: &ArrayRef<W>, metric: Metric) -> Result<Array<W>> {
    let depth = a.shape()[1] as f64;
    let unit_rows = |rows: &ArrayRef<W>| unit_vectors(rows, AxisSet::of(&[1]));
    match metric {
        Metric::Euclidean => pairs::euclidean(a, b),
        Metric::SquaredEuclidean => pairs::squared_euclidean(a, b),
        Metric::Cosine => {
            updated(unit_rows(a)?.matmul(&unit_rows(b)?.t())?, from_cosine).try_into_cast()
        }
        Metric::Manhattan => pairs::sums(a, b, |x, y| (x - y).abs()),
        Metric::Hamming => pairs::sums(a, b, |x, y| (x != y).cast())
            .map(|counts| updated(counts, |n| share(n, depth))),
        Metric::Jaccard => jaccard(|scale: W| {
            let gaps = pairs::sums(a, b, move |x, y| (x * scale - y * scale).abs())?;
            Ok([gaps, pairs::sums(a, b, move |x, y| greater(x, y) * scale)?])
        }),
    }
}
