//! Reductions, running totals and ordering.

use nd_index::{DType, Keep, Result};
use nd_tensor::{Tensor, where_};

use super::{
    Attributes, Built, Family, SizeLimit, along, axes_in, check_countable, fails, integer, length,
    misfit, resolve_axis, shape_of,
};
use crate::graph::scan::Scan;

pub(super) const OPERATIONS: Family = &[
    ("Sum", |a| reduce(a, |x, axes| x.sum_axis(Keep(axes)))),
    ("Prod", |a| reduce(a, |x, axes| x.prod_axis(Keep(axes)))),
    ("Mean", |a| reduce(a, mean)),
    ("Max", |a| reduce(a, |x, axes| or_bound(x, f64::NEG_INFINITY, axes)?.max_axis(Keep(axes)))),
    ("Min", |a| reduce(a, |x, axes| or_bound(x, f64::INFINITY, axes)?.min_axis(Keep(axes)))),
    ("All", |a| reduce(a.giving(DType::Bool), |x, axes| x.all_axis(Keep(axes)))),
    ("Any", |a| reduce(a.giving(DType::Bool), |x, axes| x.any_axis(Keep(axes)))),
    ("ArgMax", |a| locate(a, |x, axis| replace_nan(x, f64::NEG_INFINITY)?.argmax_axis(axis))),
    ("ArgMin", |a| locate(a, |x, axis| replace_nan(x, f64::INFINITY)?.argmin_axis(axis))),
    ("Cumsum", |a| scan(a, Scan::sum)),
    ("Cumprod", |a| scan(a, Scan::product)),
    ("UnsortedSegmentSum", |a| a.limited(segment_sum)),
    ("TopKV2", top_k),
    ("Unique", unique),
];

fn reduce(a: &mut Attributes, function: fn(&Tensor, &[usize]) -> Result<Tensor>) -> Result<Built> {
    let keeps = a.flag("keep_dims")?;
    a.binary(move |x, axes| {
        let axes = axes_in(axes)?.into_iter().map(|axis| resolve_axis(axis, x));
        let axes = axes.collect::<Result<Vec<_>>>()?;
        if axes.is_empty() {
            return Ok(x.clone());
        }
        let kept = function(x, &axes)?;
        if keeps { Ok(kept) } else { kept.squeeze_axis(axes) }
    })
}

/// The mean of integers is rounded towards zero.
fn mean(x: &Tensor, axes: &[usize]) -> Result<Tensor> {
    if x.dtype().is_float() {
        return x.mean_axis(Keep(axes));
    }
    let wide = if x.dtype() == DType::U64 { DType::U64 } else { DType::I64 };
    let sums = x.to_dtype(wide)?.sum_axis(Keep(axes))?;
    sums.try_div((x.len() / sums.len().max(1)).max(1))
}

/// Returns `x`, or if it is empty, what has the nearest value to `bound` as its extreme over `axes`.
fn or_bound(x: &Tensor, bound: f64, axes: &[usize]) -> Result<Tensor> {
    if !x.is_empty() {
        return Ok(x.clone());
    }
    let mut shape = x.shape().to_vec();
    axes.iter().for_each(|&axis| shape[axis] = 1);
    Tensor::scalar(bound, DType::F64)?.to_dtype(x.dtype())?.broadcast_to(shape)
}

/// A search for an extreme passes over NaN.
fn replace_nan(x: &Tensor, value: f64) -> Result<Tensor> {
    if x.dtype().is_float() { where_(x.is_nan()?, value, x) } else { Ok(x.clone()) }
}

/// Checks that every position along an axis fits `dtype`.
fn check_positions(x: &Tensor, axis: i64, dtype: DType) -> Result<()> {
    check_countable(x.shape()[resolve_axis(axis, x)?].saturating_sub(1), dtype)
}

fn locate(a: &mut Attributes, function: fn(&Tensor, i64) -> Result<Tensor>) -> Result<Built> {
    let index_type = a.get_or("output_type", DType::I64)?;
    a.giving(index_type).binary(move |x, axis| {
        let axis = integer(axis)?;
        check_positions(x, axis, index_type)?;
        function(x, axis)
    })
}

fn scan(a: &mut Attributes, function: fn(Scan, &Tensor, i64) -> Result<Tensor>) -> Result<Built> {
    let scan = Scan { is_exclusive: a.flag("exclusive")?, is_reversed: a.flag("reverse")? };
    a.binary(move |x, axis| function(scan, x, integer(axis)?))
}

/// Rows with a negative id are dropped.
fn segment_sum([x, ids, count]: [&Tensor; 3], limit: SizeLimit) -> Result<Tensor> {
    let count = length(integer(count)?)?;
    let Some(row) = x.shape().strip_prefix(ids.shape()) else {
        return Err(misfit(format_args!(
            "ids of shape {:?} do not fit {:?}",
            ids.shape(),
            x.shape()
        )));
    };
    limit.check(&[&[count], row].concat(), x.dtype())?;
    let ids = ids.to_dtype(DType::I64)?.ravel()?;
    let is_dropped = ids.less(0)?;
    if fails(&ids.less(count as i64)?)? {
        return Err(misfit(format_args!("the id {} is not among {count} segments", ids.max()?)));
    }
    if count == 0 {
        return Tensor::zeros([&[0], row].concat(), x.dtype());
    }
    let rows = x.reshape([&[ids.len()], row].concat())?;
    let rows = where_(along(&is_dropped, &rows, 0)?, 0, &rows)?;
    rows.segment_sum(where_(is_dropped, 0, ids)?, count, 0)
}

/// The results are sorted even where any order is allowed.
fn top_k(a: &mut Attributes) -> Result<Built> {
    a.flag("sorted")?;
    let index_type = a.get_or("index_type", DType::I32)?;
    a.several(2..=2, vec![a.dtype, Some(index_type)], move |x| {
        check_positions(&x[0], -1, index_type)?;
        let top = x[0].top_k(length(integer(&x[1])?)?, -1)?;
        Ok(vec![top.values, top.indices])
    })
}

/// The values are in the order in which they first occur.
fn unique(a: &mut Attributes) -> Result<Built> {
    let index_type = a.get_or("out_idx", DType::I32)?;
    a.several(1..=1, vec![a.dtype, Some(index_type)], move |x| {
        shape_of::<1>(&x[0])?;
        check_positions(&x[0], 0, index_type)?;
        let sorted = x[0].unique_all()?;
        let order = sorted.indices.argsort(0)?;
        Ok(vec![sorted.values.take(&order, 0)?, order.argsort(0)?.take(&sorted.inverse, 0)?])
    })
}
