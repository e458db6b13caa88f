//! Sorting and searching.

use nd_index::{DType, Keep, Result};
use nd_tensor::{Tensor, concat, non_max_suppression, stack};

use super::{Family, Kernel, Node, check_len, length, misfit, resolve_axis, shape_of, vector};

pub(super) const OPERATORS: Family = &[
    ("ArgMax", |n| position_of(n, |x, axis| x.argmax_axis(axis))),
    ("ArgMin", |n| position_of(n, |x, axis| x.argmin_axis(axis))),
    ("NonMaxSuppression", suppress),
    ("NonZero", |n| n.unary(|x| Ok(x.detach().argwhere()?.t()))),
    ("TopK", top),
    ("Unique", unique),
];

fn position_of(
    n: &mut Node,
    function: fn(&Tensor, Keep<usize>) -> Result<Tensor>,
) -> Result<Kernel> {
    let axis = n.axis(0)?;
    let keeps = n.or("keepdims", true)?;
    let prefers_last = n.or("select_last_index", false)?;
    n.unary(move |x| {
        let axis = resolve_axis(axis, x)?;
        let kept = if prefers_last {
            function(&x.flip(axis)?, Keep(axis))?.rsub(x.shape()[axis].saturating_sub(1))?
        } else {
            function(x, Keep(axis))?
        };
        if keeps { Ok(kept) } else { kept.squeeze_axis(axis) }
    })
}

/// The results are always sorted, and of equal elements the earlier comes first.
fn top(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-1)?;
    let wants_largest = n.or("largest", true)?;
    n.get::<bool>("sorted")?;
    let fixed: Option<usize> = if n.opset < 10 { Some(n.need("k")?) } else { None };
    n.many(if fixed.is_some() { 1..=1 } else { 2..=2 }, move |x| {
        let count = fixed.map_or_else(|| length(x[1].item()?), Ok)?;
        if wants_largest {
            let top = x[0].top_k(count, axis)?;
            return Ok(vec![top.values, top.indices]);
        }
        let turned = if x[0].dtype().is_float() { x[0].try_neg()? } else { x[0].try_not()? };
        let positions = turned.top_k(count, axis)?.indices;
        Ok(vec![x[0].take_along_axis(&positions, axis)?, positions])
    })
}

fn unique(n: &mut Node) -> Result<Kernel> {
    let axis: Option<i64> = n.get("axis")?;
    let is_sorted = n.or("sorted", true)?;
    n.many(1..=1, move |x| {
        let data = if axis.is_some() { x[0].clone() } else { x[0].ravel()? };
        let axis = axis.unwrap_or(0);
        let found = data.detach().unique_axis(axis)?;
        let mut firsts = found.indices;
        let mut inverse = found.inverse.ravel()?;
        let mut counts = found.counts;
        if !is_sorted {
            let order = firsts.argsort(0)?;
            firsts = firsts.take(&order, 0)?;
            inverse = order.argsort(0)?.take(&inverse, 0)?;
            counts = counts.take(&order, 0)?;
        }
        Ok(vec![data.take(&firsts, axis)?, firsts, inverse, counts])
    })
}

/// Returns boxes of a centre and a size as two corners.
fn corners(boxes: &Tensor) -> Result<Tensor> {
    let (centres, sizes) = boxes.split_at(2, -1)?;
    let halves = sizes.try_mul(0.5)?;
    concat([centres.try_sub(&halves)?, centres.try_add(&halves)?], -1)
}

/// Each row of the result is an image, a class and a box.
fn suppress(n: &mut Node) -> Result<Kernel> {
    let has_centres = n.or("center_point_box", false)?;
    n.one(2..=5, move |x| {
        let boxes = if has_centres { corners(&x[0].detach())? } else { x[0].detach() };
        let scores = x[1].detach();
        let [images, classes, _] = shape_of(&scores)?;
        check_len("axes of boxes", boxes.shape(), 3)?;
        let most = x.optional_integer(2)?.unwrap_or(0).max(0).try_into().unwrap_or(usize::MAX);
        let max_overlap = x.optional_number(3)?.unwrap_or(0.0);
        let min_score = x.optional_number(4)?.unwrap_or(f64::NEG_INFINITY);
        let mut rows = vec![Tensor::zeros([0, 3], DType::I64)?];
        let lanes = if scores.is_empty() { 0 } else { images * classes };
        if lanes as u64 > x.limits.iterations {
            return Err(misfit(format_args!("{lanes} classes are over the limit of iterations")));
        }
        for lane in 0..lanes {
            let image = lane / classes;
            let class = lane % classes;
            let boxes = boxes.index_axis(image, 0)?;
            let scores = scores.index_axis(image, 0)?.index_axis(class, 0)?;
            let kept = non_max_suppression(&boxes, &scores, most, max_overlap, min_score)?;
            let column = |value: usize| vector([value as i64]).broadcast_to(kept.shape());
            rows.push(stack([column(image)?, column(class)?, kept.to_dtype(DType::I64)?], 1)?);
        }
        concat(rows, 0)
    })
}
