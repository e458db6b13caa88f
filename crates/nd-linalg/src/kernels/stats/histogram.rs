//! Counting elements by value.

use nd_index::During;
use nd_index::{Array, ArrayRef, Element, Error, Integer, Ordered, Result, Zip, scratch};

use crate::ReduceExt;
use crate::wide::{exact, is_long_integer};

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

/// The result of [`histogram`](super::StatsExt::histogram).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Histogram {
    /// The number of elements in each bin.
    pub counts: Array<i64>,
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

pub(super) fn histogram<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Histogram> {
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

    let mut counts = scratch::filled("histogram", edges.len() - 1, 0)?;
    let last = counts.len() - 1;
    let density = counts.len() as f64 / (high - low);
    array.iter().filter(|&&x| low <= floored(x) && ceiled(x) <= high).for_each(|&x| {
        // The guess is right for equal bins, unless rounding puts it beside an edge.
        let x = floored(x);
        let guess = (((x - low) * density) as usize).min(last);
        let is_right = (limits[guess]..limits[guess + 1]).contains(&x);
        let bin =
            if is_right { guess } else { limits[1..=last].partition_point(|&limit| limit <= x) };
        counts[bin] += 1;
    });
    Ok(Histogram { counts: counts.into(), edges: edges.into() })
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
    let mut counts = Array::try_zeros([needed.max(min_len)]).during("bincount")?.into_vec();
    array.iter().for_each(|x| counts[x.cast::<u64>() as usize] += 1);
    Ok(counts.into())
}
