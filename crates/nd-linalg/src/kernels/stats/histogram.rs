//! Counting elements by value.

use nd_index::During;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{Array, ArrayRef, Element, Error, Integer, Number, Ordered, Result, Zip, scratch};

use crate::ReduceExt;
use crate::wide::{elements, exact, is_long_integer};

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
    let zip = || Zip::of("histogram", array);
    let low = zip().reduce(f64::INFINITY, floored, crate::kernels::elementwise::fmin);
    let high = zip().reduce(f64::NEG_INFINITY, ceiled, crate::kernels::elementwise::fmax);
    if low > high {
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

/// Returns the edges as elements of `T` meet them, so that `0.3_f32` lies on an edge of 0.3. An edge
/// stays as it is where rounding would take a good part of a bin.
fn limits<T: Ordered>(edges: &[f64]) -> Result<Vec<f64>> {
    let limit = |i: usize| {
        let edge = edges[i];
        let rounded = if T::DTYPE.is_float() { edge.cast::<T>().cast() } else { edge };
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
    /// The bins in a unit, if they are equal.
    density: f64,
}

impl Binner {
    fn count(&self) -> usize {
        self.limits.len() - 1
    }

    #[inline(always)]
    fn bin<T: Ordered>(&self, x: T) -> Option<usize> {
        let limits = &self.limits;
        let last = self.count() - 1;
        (limits[0] <= floored(x) && ceiled(x) <= limits[last + 1]).then(|| {
            // The guess is right for equal bins, unless rounding puts it beside an edge.
            let x = floored(x);
            let guess = (((x - limits[0]) * self.density) as u32 as usize).min(last);
            let is_right = (limits[guess]..limits[guess + 1]).contains(&x);
            if is_right { guess } else { limits[1..=last].partition_point(|&limit| limit <= x) }
        })
    }

    fn new<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Self> {
        let edges = match bins {
            Bins::Count(count) => spanning_edges(array, count)?,
            Bins::Range { count, low, high } => equal_edges(count, low, high)?,
            Bins::Edges(edges) => edges,
        };
        if let Some(&[a, b]) = edges.windows(2).find(|pair| !pair.is_sorted()) {
            return Err(Error::invalid(
                "histogram",
                format_args!("the edges must ascend, but {b} follows {a}"),
            ));
        }
        let limits = limits::<T>(&edges)?;
        let &[low, .., high] = &limits[..] else {
            return Err(Error::invalid("histogram", format_args!("needs at least one bin")));
        };

        Ok(Self { density: (edges.len() - 1) as f64 / (high - low), edges, limits })
    }
}

/// Checks that `other`, which is the `role` of `array`'s elements, has its shape.
fn check_paired<T, U>(array: &ArrayRef<T>, other: &ArrayRef<U>, role: &str) -> Result<()> {
    if array.shape() == other.shape() {
        return Ok(());
    }
    let message =
        format_args!("the shape is {:?}, but that of {role} is {:?}", array.shape(), other.shape());
    Err(Error::shapes("histogram", array.shape(), other.shape(), message))
}

/// Counts the elements in each of so many bins. Where those are few, each thread has counts of its own.
fn tally<T: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    bins: usize,
    bin: impl Fn(T) -> Option<usize> + Sync,
) -> Result<Vec<i64>> {
    /// The least elements for each bin that repay a thread's counts.
    const FULLEST: usize = 4;
    /// What an element costs, in additions.
    const COST: usize = 8;
    let listed = array.row_major_in(operation)?;
    let listed = elements(&listed);
    let threads = (listed.len() / FULLEST / bins.max(1)).clamp(1, thread_count());
    let share = listed.len().div_ceil(threads);
    let zeros = |_| Array::try_zeros([bins]).map(Array::into_vec).during(operation);
    let mut tallies = (0..threads).map(zeros).collect::<Result<Vec<Vec<i64>>>>()?;
    split_mut(&mut tallies, 1, listed.len().saturating_mul(COST), |numbers, tallies| {
        for (counts, part) in
            tallies.iter_mut().zip(listed.chunks(share.max(1)).skip(numbers.start))
        {
            let counts = &mut counts[..];
            part.iter().filter_map(|&x| bin(x)).for_each(|bin| counts[bin] += 1);
        }
    });
    Ok(added(tallies))
}

fn added(tallies: Vec<Vec<i64>>) -> Vec<i64> {
    let add = |mut totals: Vec<i64>, counts: Vec<i64>| {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        totals
    };
    tallies.into_iter().reduce(add).unwrap_or_default()
}

pub(super) fn histogram<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Histogram> {
    let binner = Binner::new(array, bins)?;
    let counts = tally("histogram", array, binner.count(), |x| binner.bin(x))?;
    Ok(Histogram { counts: counts.into(), edges: binner.edges.into() })
}

pub(super) fn weighted<T: Ordered, W: Ordered>(
    array: &ArrayRef<T>,
    bins: Bins,
    weights: &ArrayRef<W>,
) -> Result<Histogram<f64>> {
    check_paired(array, weights, "the weights")?;
    let binner = Binner::new(array, bins)?;
    let mut totals = scratch::filled("histogram", binner.count(), 0.0)?;
    for (&x, weight) in array.iter().zip(weights) {
        if let Some(bin) = binner.bin(x) {
            totals[bin] += weight.cast::<f64>();
        }
    }
    Ok(Histogram { counts: totals.into(), edges: binner.edges.into() })
}

pub(super) fn planar<T: Ordered, W: Element, C: Number>(
    x: &ArrayRef<T>,
    y: &ArrayRef<T>,
    [x_bins, y_bins]: [Bins; 2],
    weights: &ArrayRef<W>,
) -> Result<Histogram2d<C>> {
    check_paired(x, y, "y")?;
    check_paired(x, weights, "the weights")?;
    let rows = Binner::new(x, x_bins)?;
    let columns = Binner::new(y, y_bins)?;
    let mut counts = Array::<C>::try_zeros([rows.count(), columns.count()])?;
    let totals = crate::wide::elements_mut(&mut counts);
    for ((&x, &y), weight) in x.iter().zip(y).zip(weights) {
        if let Some((row, column)) = rows.bin(x).zip(columns.bin(y)) {
            let total = &mut totals[row * columns.count() + column];
            *total = total.plus(weight.cast());
        }
    }
    Ok(Histogram2d { counts, x_edges: rows.edges.into(), y_edges: columns.edges.into() })
}

pub(super) fn bincount<T: Integer>(array: &ArrayRef<T>, min_len: usize) -> Result<Array<i64>> {
    if let Some(least) = array.min().ok().filter(|&least| least < T::ZERO) {
        return Err(Error::invalid(
            "bincount",
            format_args!("cannot count the negative value {least}"),
        ));
    }
    let needed =
        array.max().map_or(0, |most| usize::try_from(most.into() + 1).unwrap_or(usize::MAX));
    tally("bincount", array, needed.max(min_len), |x| Some(x.cast::<u64>() as usize))
        .map(Array::from)
}
