//! Counting elements by value.

use nd_index::During;
use nd_index::{Array, ArrayRef, Element, Error, Integer, Layout, Order, Ordered, Result, scratch};

use super::tally::{Locate, PIECE, tally, weigh};
use crate::kernels::order::{BATCH, places};
use crate::wide::{converted, elements, exact, is_long_integer, packed};
use crate::{ReduceExt, Side};

/// The bins of a [`histogram`](super::StatsExt::histogram).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bins {
    /// This many equal bins, from the least element to the greatest, NaN aside. The range is wider
    /// if it is one value, or integers too close for edges of `f64`. A plain number
    /// converts to it.
    Count(usize),
    /// Equal bins over a given range.
    Range {
        /// The number of bins.
        count: usize,
        /// The lower edge of the first.
        low: f64,
        /// The upper edge of the last.
        high: f64,
    },
    /// The bins between these edges. The outer ones may be infinite. A `Vec` converts to it.
    Edges(Vec<f64>),
}

impl Bins {
    /// Returns the number of bins.
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) | Self::Range { count, .. } => *count,
            Self::Edges(edges) => edges.len().saturating_sub(1),
        }
    }
}

impl From<usize> for Bins {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<Vec<f64>> for Bins {
    fn from(edges: Vec<f64>) -> Self {
        Self::Edges(edges)
    }
}

/// The result of [`histogram2d`](super::StatsExt::histogram2d).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Histogram2d<C: Element = i64> {
    /// The number of points in each bin, or their total weight. A row is a bin of `x`.
    pub counts: Array<C>,
    /// The edges of the bins of `x`.
    pub x_edges: Array<f64>,
    /// The edges of the bins of `y`.
    pub y_edges: Array<f64>,
}

/// The result of [`histogram`](super::StatsExt::histogram).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Histogram<C: Element = i64> {
    /// The number of elements in each bin, or their total weight.
    pub counts: Array<C>,
    /// The edges of the bins: one more than there are bins.
    pub edges: Array<f64>,
}

fn equal_edges(count: usize, low: f64, high: f64) -> Result<Vec<f64>> {
    if !(low.is_finite() && high.is_finite() && low <= high) {
        return Err(Error::invalid(
            "histogram",
            format_args!("cannot divide {low} to {high} into bins"),
        ));
    }
    // As in NumPy, a single value gets a range of width 1, if that has room for the edges.
    let room = 2.0 * count as f64 * f64::EPSILON * low.abs();
    let margin = if low == high { room.max(0.5) } else { 0.0 };
    let (low, high) = ((low - margin).max(f64::MIN), (high + margin).min(f64::MAX));
    let edges =
        Array::try_linspace(low, high, count.saturating_add(1)).during("histogram")?.into_vec();
    if !edges.is_sorted_by(|a, b| a < b) {
        let message =
            format_args!("{low} to {high} is too narrow for {count} bins with edges of f64");
        return Err(Error::invalid("histogram", message));
    }
    Ok(edges)
}

/// Returns a number that compares with the edges as `x` does. It is `x`, rounded down.
#[inline(always)]
fn floored<T: Ordered>(x: T) -> f64 {
    let nearest = x.cast::<f64>();
    if const { is_long_integer::<T>() } && nearest as i128 > exact(x) {
        nearest.next_down()
    } else {
        nearest
    }
}

/// Like [`floored`], but it is rounded up.
#[inline(always)]
fn ceiled<T: Ordered>(x: T) -> f64 {
    let below = floored(x);
    if const { is_long_integer::<T>() } && (below as i128) < exact(x) {
        below.next_up()
    } else {
        below
    }
}

/// Returns the edges of `count` equal bins that hold all the numbers in `array`.
fn spanning_edges<T: Ordered>(array: &ArrayRef<T>, count: usize) -> Result<Vec<f64>> {
    let (least, most) = if const { T::DTYPE.is_float() } {
        let floats = converted::<T, T::Norm>("histogram", array)?;
        let [least, most] =
            [floats.nanmin(), floats.nanmax()].map(|end| end.ok().map(Element::cast::<T>));
        (least, most)
    } else {
        (array.min().ok(), array.max().ok())
    };
    let low = least.map_or(f64::NAN, floored);
    let high = most.map_or(f64::NAN, ceiled);
    if low.is_nan() {
        return equal_edges(count, 0.0, 1.0);
    }
    // Long integers that are close together may lie between too few values of f64.
    match equal_edges(count, low, high) {
        Err(_) if is_long_integer::<T>() => {
            equal_edges(count, low.midpoint(high), low.midpoint(high))
        }
        edges => edges,
    }
}

/// Returns the edges after `round` has brought them to the elements' precision, so that `0.3_f32` lies on an
/// edge of 0.3. An edge stays as it is where rounding would take a good part of a bin.
fn limits(edges: &[f64], round: fn(f64) -> f64) -> Result<Vec<f64>> {
    let limit = |i: usize| {
        let edge = edges[i];
        let rounded = round(edge);
        let neighbours = [i.checked_sub(1), Some(i + 1)].into_iter().filter_map(|j| edges.get(j?));
        let room = neighbours.fold(f64::INFINITY, |room, other| room.min((other - edge).abs()));
        if (rounded - edge).abs() < room / 8.0 { rounded } else { edge }
    };
    scratch::collect("histogram", (0..edges.len()).map(limit))
}

/// Checked bins for the elements of one array.
struct Binner {
    edges: Vec<f64>,
    /// The edges as the elements meet them. There are at least two.
    limits: Vec<f64>,
    /// The bins in a unit, if they are about equal.
    density: Option<f64>,
}

impl Binner {
    fn count(&self) -> usize {
        self.limits.len() - 1
    }

    /// Writes the bin of each element, or the number of bins for one that is outside them all.
    #[inline(never)]
    fn locate<T: Ordered>(&self, elements: &[T], bins: &mut [usize]) {
        let limits = &self.limits[..];
        let last = self.count() - 1;
        let inner = &limits[1..=last];
        let is_inside = |x: T| (limits[0] <= floored(x)) & (ceiled(x) <= limits[last + 1]);
        let Some(density) = self.density else {
            let mut batch = [0.0; BATCH];
            for (bins, elements) in bins.chunks_mut(BATCH).zip(elements.chunks(BATCH)) {
                batch.iter_mut().zip(elements).for_each(|(slot, &x)| *slot = floored(x));
                let found = elements.iter().zip(places(inner, &batch, Side::Right));
                for (bin, (&x, place)) in bins.iter_mut().zip(found) {
                    *bin = if is_inside(x) { place } else { last + 1 };
                }
            }
            return;
        };
        for (bin, &x) in bins.iter_mut().zip(elements) {
            *bin = if is_inside(x) {
                // The guess is right, unless the element lies beside an edge.
                let x = floored(x);
                let guess = (((x - limits[0]) * density) as u32 as usize).min(last);
                let is_right = (limits[guess]..limits[guess + 1]).contains(&x);
                if is_right { guess } else { inner.partition_point(|&limit| limit <= x) }
            } else {
                last + 1
            };
        }
    }

    #[inline(never)]
    fn new<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Self> {
        let edges = match bins {
            Bins::Count(count) => spanning_edges(array, count)?,
            Bins::Range { count, low, high } => equal_edges(count, low, high)?,
            Bins::Edges(edges) => edges,
        };
        Self::between(
            edges,
            |edge| if T::DTYPE.is_float() { edge.cast::<T>().cast() } else { edge },
        )
    }

    fn between(edges: Vec<f64>, round: fn(f64) -> f64) -> Result<Self> {
        if let Some(&[a, b]) = edges.windows(2).find(|pair| !pair.is_sorted()) {
            return Err(Error::invalid(
                "histogram",
                format_args!("the edges must ascend, but {b} follows {a}"),
            ));
        }
        let limits = limits(&edges, round)?;
        let &[low, .., high] = &limits[..] else {
            return Err(Error::invalid("histogram", format_args!("needs at least one bin")));
        };
        let density = (edges.len() - 1) as f64 / (high - low);
        let is_in_step =
            |(i, limit): (usize, &f64)| ((limit - low) * density - i as f64).abs() < 0.125;
        let are_equal = limits.iter().enumerate().all(is_in_step);
        Ok(Self { density: are_equal.then_some(density), edges, limits })
    }
}

/// Checks that the `other` shape, which is that of `role`, is the same as `shape`.
fn check_paired(shape: &[usize], other: &[usize], role: &str) -> Result<()> {
    if shape == other {
        return Ok(());
    }
    let message = format_args!("the shape is {shape:?}, but that of {role} is {other:?}");
    Err(Error::shapes("histogram", shape, other, message))
}

/// Returns what `total` makes of the number of bins, and of where the elements lie.
#[inline(never)]
fn linear<T: Ordered, C: Element>(
    array: &ArrayRef<T>,
    bins: Bins,
    total: Total<'_, C>,
) -> Result<Histogram<C>> {
    let binner = Binner::new(array, bins)?;
    let listed = array.row_major_in("histogram")?;
    let listed = elements(&listed);
    let counts = total(binner.count(), &|first, bins| binner.locate(&listed[first..], bins))?;
    Ok(Histogram { counts: counts.into(), edges: binner.edges.into() })
}

/// Gives a count or a weight for each of so many bins.
type Total<'a, C> = &'a dyn Fn(usize, Locate<'_>) -> Result<Vec<C>>;

/// Like [`linear`], for pairs of elements.
#[inline(never)]
fn planar<T: Ordered, C: Element>(
    [x, y]: [&ArrayRef<T>; 2],
    [x_bins, y_bins]: [Bins; 2],
    total: Total<'_, C>,
) -> Result<Histogram2d<C>> {
    let rows = Binner::new(x, x_bins)?;
    let columns = Binner::new(y, y_bins)?;
    let xs = x.row_major_in("histogram")?;
    let ys = y.row_major_in("histogram")?;
    let [xs, ys] = [elements(&xs), elements(&ys)];
    let shape @ [_, width] = [rows.count(), columns.count()];
    let counts = total(Layout::contiguous(shape, Order::C)?.len(), &|first, bins| {
        let across = &mut [0; PIECE][..bins.len()];
        rows.locate(&xs[first..], bins);
        columns.locate(&ys[first..], across);
        for (bin, &mut column) in bins.iter_mut().zip(across) {
            *bin = if column < width { *bin * width + column } else { usize::MAX };
        }
    })?;
    let counts = Array::from_vec(shape, counts)?;
    Ok(Histogram2d { counts, x_edges: rows.edges.into(), y_edges: columns.edges.into() })
}

pub(super) fn histogram<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Histogram> {
    linear(array, bins, &|count, locate| tally("histogram", array.len(), count, locate))
}

pub(super) fn weighted<T: Ordered, W: Ordered>(
    array: &ArrayRef<T>,
    bins: Bins,
    weights: &ArrayRef<W>,
) -> Result<Histogram<f64>> {
    check_paired(array.shape(), weights.shape(), "the weights")?;
    let weights = packed("histogram", weights)?;
    linear(array, bins, &|count, locate| weigh(elements(&weights), count, locate))
}

pub(super) fn histogram2d<T: Ordered>(
    pair @ [x, y]: [&ArrayRef<T>; 2],
    bins: [Bins; 2],
) -> Result<Histogram2d> {
    check_paired(x.shape(), y.shape(), "y")?;
    planar(pair, bins, &|count, locate| tally("histogram", x.len(), count, locate))
}

pub(super) fn weighted2d<T: Ordered, W: Ordered>(
    pair @ [x, y]: [&ArrayRef<T>; 2],
    bins: [Bins; 2],
    weights: &ArrayRef<W>,
) -> Result<Histogram2d<f64>> {
    check_paired(x.shape(), y.shape(), "y")?;
    check_paired(x.shape(), weights.shape(), "the weights")?;
    let weights = packed("histogram", weights)?;
    planar(pair, bins, &|count, locate| weigh(elements(&weights), count, locate))
}

#[inline(never)]
pub(super) fn bincount<T: Integer>(array: &ArrayRef<T>, min_len: usize) -> Result<Array<i64>> {
    if let Some(least) = array.min().ok().filter(|&least| least < T::ZERO) {
        return Err(Error::invalid(
            "bincount",
            format_args!("cannot count the negative value {least}"),
        ));
    }
    let needed =
        array.max().map_or(0, |most| usize::try_from(most.into() + 1).unwrap_or(usize::MAX));
    let listed = array.row_major_in("bincount")?;
    let listed = elements(&listed);
    let locate = |first: usize, bins: &mut [usize]| {
        bins.iter_mut().zip(&listed[first..]).for_each(|(bin, x)| *bin = x.cast::<u64>() as usize);
    };
    tally("bincount", listed.len(), needed.max(min_len), &locate).map(Array::from)
}
