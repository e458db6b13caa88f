//! Counting elements by value.

use nd_index::internal::During;
use nd_index::{Array, ArrayRef, Error, Integer, Ordered, Result};

use crate::ReduceExt;

/// The bins of a [`histogram`](super::StatsExt::histogram).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bins {
    /// This many equal bins, from the least element to the greatest. A plain number converts to it.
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
    // As in NumPy, a single value gets a range of width 1.
    let margin = if low == high { 0.5 } else { 0.0 };
    Array::try_linspace(low - margin, high + margin, count.saturating_add(1))
        .map(Array::into_vec)
        .during("histogram")
}

pub(super) fn histogram<T: Ordered>(array: &ArrayRef<T>, bins: Bins) -> Result<Histogram> {
    let edges = match bins {
        Bins::Count(count) if array.is_empty() => equal_edges(count, 0.0, 1.0)?,
        Bins::Count(count) => equal_edges(count, array.min()?.cast(), array.max()?.cast())?,
        Bins::Range { count, low, high } => equal_edges(count, low, high)?,
        Bins::Edges(edges) => edges,
    };
    let &[low, .., high] = &edges[..] else {
        return Err(Error::invalid("histogram", format_args!("needs at least one bin")));
    };
    if let Some(&[a, b]) = edges.windows(2).find(|pair| !pair.is_sorted()) {
        return Err(Error::invalid(
            "histogram",
            format_args!("the edges must ascend, but {b} follows {a}"),
        ));
    }

    let mut counts = vec![0; edges.len() - 1];
    let (last, density) = (counts.len() - 1, counts.len() as f64 / (high - low));
    array.iter().map(|x| x.cast::<f64>()).filter(|x| (low..=high).contains(x)).for_each(|x| {
        // The guess is right for equal bins, unless rounding puts it beside an edge.
        let guess = (((x - low) * density) as usize).min(last);
        let is_right = (edges[guess]..edges[guess + 1]).contains(&x);
        counts
            [if is_right { guess } else { edges[1..=last].partition_point(|&edge| edge <= x) }] +=
            1;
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
