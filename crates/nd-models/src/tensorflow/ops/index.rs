//! Slicing, gathering and scattering.

use nd_index::{DType, Result, Scatter};
use nd_tensor::{Tensor, where_};

use super::{
    Attributes, Built, Family, SizeLimit, along, axes_in, fails, integer, length, misfit,
    resolve_axis, shape_in, shape_of,
};
use crate::graph::indexing::{Masks, slice};

pub(super) const OPERATIONS: Family = &[
    ("Slice", |a| with_lists(a, slice)),
    ("StridedSlice", strided_slice),
    ("Gather", |a| {
        a.skip(&["validate_indices"])
            .limited(|[x, positions], limit| gather(x, positions, 0, 0, limit))
    }),
    ("GatherV2", gather_batches),
    ("GatherNd", |a| strict(a)?.limited(gather_points)),
    ("ScatterNd", |a| strict(a)?.limited(scatter_on_zeros)),
    ("TensorScatterUpdate", |a| scatter(a, Scatter::Assign)),
    ("TensorScatterAdd", |a| scatter(a, Scatter::Add)),
    ("Where", |a| a.giving(DType::I64).limited(locate_nonzero)),
    ("InvertPermutation", |a| a.giving(a.dtype.unwrap_or(DType::I32)).unary(invert_permutation)),
    ("ReverseSequence", reverse_sequence),
];

/// Makes a kernel of an operand and `N` lists of one length.
fn with_lists<const N: usize>(
    a: &Attributes,
    function: impl Fn(&Tensor, [&[i64]; N]) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Built> {
    a.one(N + 1..=N + 1, move |x| {
        let lists = x[1..].iter().map(axes_in).collect::<Result<Vec<_>>>()?;
        if lists.iter().any(|list| list.len() != lists[0].len()) {
            return Err(misfit(format_args!("its bounds {lists:?} differ in length")));
        }
        function(&x[0], std::array::from_fn(|k| &lists[k][..]))
    })
}

fn strided_slice(a: &mut Attributes) -> Result<Built> {
    let masks = Masks {
        open_starts: a.get_or("begin_mask", 0)?,
        open_ends: a.get_or("end_mask", 0)?,
        ellipses: a.get_or("ellipsis_mask", 0)?,
        new_axes: a.get_or("new_axis_mask", 0)?,
        points: a.get_or("shrink_axis_mask", 0)?,
    };
    with_lists(a, move |x, bounds| masks.slice(x, bounds))
}

/// Takes the policy for positions that are out of range, which must be to fail.
fn strict(a: &mut Attributes) -> Result<&mut Attributes> {
    a.choice("bad_indices_policy", &[("", ()), ("DEFAULT", ()), ("ERROR", ())])?;
    Ok(a)
}

/// No position counts from the end. In a trace, a negative one is moved out of range, to fail when it is run.
pub(super) fn from_start(positions: &Tensor) -> Result<Tensor> {
    let positions = positions.to_dtype(DType::I64)?;
    let is_negative = positions.less(0)?;
    if positions.is_recording() {
        return where_(is_negative, i64::MIN, &positions);
    }
    if is_negative.any()?.item()? {
        return Err(misfit(format_args!("the position {} is negative", positions.min()?)));
    }
    Ok(positions)
}

fn gather_batches(a: &mut Attributes) -> Result<Built> {
    let batch_rank: i64 = a.get_or("batch_dims", 0)?;
    a.limited(move |[x, positions, axis], limit| {
        let from_end = if batch_rank < 0 { positions.rank() as i64 } else { 0 };
        gather(x, positions, integer(axis)?, length(batch_rank + from_end)?, limit)
    })
}

/// The operands have their first `batch_rank` axes in common.
fn gather(
    x: &Tensor,
    positions: &Tensor,
    axis: i64,
    batch_rank: usize,
    limit: SizeLimit,
) -> Result<Tensor> {
    let axis = resolve_axis(axis, x)?;
    let before = &x.shape()[..axis];
    let after = &x.shape()[axis + 1..];
    let Some(picks) =
        before.get(..batch_rank).and_then(|batch| positions.shape().strip_prefix(batch))
    else {
        return Err(misfit(format_args!(
            "{:?} and {:?} do not share {batch_rank} axes before axis {axis}",
            x.shape(),
            positions.shape()
        )));
    };
    let shape = [before, picks, after].concat();
    limit.check(&shape, x.dtype())?;
    let positions = from_start(positions)?;
    if batch_rank == 0 {
        return x.take(positions, axis);
    }
    let mut lined_up = vec![1; x.rank()];
    lined_up[..batch_rank].copy_from_slice(&before[..batch_rank]);
    lined_up[axis] = picks.iter().product();
    let spread = [before, &[lined_up[axis]], after].concat();
    x.take_along_axis(positions.reshape(lined_up)?.broadcast_to(spread)?, axis)?.reshape(shape)
}

fn gather_points([x, points]: [&Tensor; 2], limit: SizeLimit) -> Result<Tensor> {
    if let Some((&depth, outer)) = points.shape().split_last() {
        limit.check(&[outer, x.shape().get(depth..).unwrap_or_default()].concat(), x.dtype())?;
    }
    x.gather_nd(from_start(points)?)
}

fn scatter_on_zeros([points, values, shape]: [&Tensor; 3], limit: SizeLimit) -> Result<Tensor> {
    let shape = shape_in(shape)?;
    limit.check(&shape, values.dtype())?;
    scatter_exactly(Tensor::zeros(shape, values.dtype())?, Scatter::Add, points, values)
}

fn scatter(a: &mut Attributes, how: Scatter) -> Result<Built> {
    strict(a)?.one(3..=3, move |x| scatter_exactly(x[0].clone(), how, &x[1], &x[2]))
}

/// The values do not broadcast.
fn scatter_exactly(x: Tensor, how: Scatter, points: &Tensor, values: &Tensor) -> Result<Tensor> {
    let wanted = points
        .shape()
        .split_last()
        .and_then(|(&depth, outer)| Some([outer, x.shape().get(depth..)?].concat()));
    if wanted.as_deref() != Some(values.shape()) {
        return Err(misfit(format_args!(
            "updates of shape {:?} do not fit positions of shape {:?} in {:?}",
            values.shape(),
            points.shape(),
            x.shape()
        )));
    }
    x.scatter_nd(how, from_start(points)?, values)
}

fn locate_nonzero([x]: [&Tensor; 1], limit: SizeLimit) -> Result<Tensor> {
    let check = |count: usize| limit.check(&[count, x.rank()], DType::I64);
    // Counting takes a pass, which is spared if all the elements would fit.
    if check(x.len()).is_err() {
        check(length(integer(&x.count_nonzero()?)?)?)?;
    }
    x.argwhere()
}

fn invert_permutation(x: &Tensor) -> Result<Tensor> {
    let [len] = shape_of(x)?;
    let inverse = x.argsort(0)?;
    let sorted = x.take(&inverse, 0)?.to_dtype(DType::I64)?;
    if fails(&sorted.equal(Tensor::arange(0, len, 1, DType::I64)?)?)? {
        return Err(misfit(format_args!("its operand is no permutation of 0..{len}")));
    }
    Ok(inverse)
}

/// Reverses the start of each example, up to its own length.
fn reverse_sequence(a: &mut Attributes) -> Result<Built> {
    let time_axis = a.required("seq_dim")?;
    let batch_axis = a.get_or("batch_dim", 0)?;
    a.binary(move |x, lengths| {
        let count = x.shape()[resolve_axis(time_axis, x)?];
        let steps = along(&Tensor::arange(0, count, 1, DType::I64)?, x, time_axis)?;
        let lengths = along(&from_start(lengths)?, x, batch_axis)?;
        let mirrored = lengths.try_sub(1)?.try_sub(&steps)?;
        let sources = where_(steps.less(&lengths)?, mirrored, &steps)?;
        x.take_along_axis(sources.broadcast_to(x.shape())?, time_axis)
    })
}
