//! Joining, cutting and padding.

use nd_index::{Pad, Result, Selector};
use nd_tensor::{Tensor, concat};

use super::operands::check_size;
use super::{ANY, Family, Kernel, Node, Operands};
use super::{axes_from, check_len, constant, divided, misfit, refusal, resolve_axes, resolve_axis};
use crate::options::Limits;

pub(super) const OPERATORS: Family = &[
    ("CenterCropPad", centre),
    ("Concat", join),
    ("Pad", pad),
    ("Slice", slice),
    ("Split", split),
    ("Tile", tile),
    ("Trilu", triangle),
];

/// Refuses tensors that are over the limit together.
pub(super) fn check_total<'t>(
    parts: impl IntoIterator<Item = &'t Tensor>,
    limits: Limits,
) -> Result<()> {
    let mut total = 0_usize;
    parts.into_iter().try_for_each(|part| {
        total = total.saturating_add(part.len());
        check_size(&[total], part.dtype(), limits)
    })
}

fn join(n: &mut Node) -> Result<Kernel> {
    let axis: i64 = n.need("axis")?;
    n.one(1..=ANY, move |x| {
        check_total(x.iter(), x.limits)?;
        concat(x.iter(), axis)
    })
}

/// Returns the parts of these sizes, which must fill the axis.
pub(super) fn parts(x: &Tensor, sizes: &[usize], axis: usize) -> Result<Vec<Tensor>> {
    let len = x.shape()[axis];
    if sizes.iter().try_fold(0_usize, |total, &size| total.checked_add(size)) != Some(len) {
        return Err(misfit(format_args!("the sizes {sizes:?} do not add up to {len}")));
    }
    let mut end = 0;
    let next = |&size: &usize| {
        end += size;
        x.slice_axis(end - size..end, axis)
    };
    sizes.iter().map(next).collect()
}

fn split(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    let has_operand = n.opset >= 13;
    let fixed: Option<Vec<usize>> = if has_operand { None } else { n.get("split")? };
    let count = n.results;
    let declared: Option<usize> = n.get("num_outputs")?;
    if let Some(declared) = declared.filter(|&declared| declared != count) {
        return Err(refusal(format_args!("num_outputs is {declared}, and it has {count}")));
    }
    n.many(1..=1 + usize::from(has_operand), move |x| {
        let axis = resolve_axis(axis, &x[0])?;
        let len = x[0].shape()[axis];
        let sizes = match (x.get(1), &fixed) {
            (Some(_), _) => x.lengths(1)?,
            (None, Some(sizes)) => sizes.clone(),
            (None, None) if declared.is_some() => {
                let size = len.div_ceil(count);
                (0..count).map(|k| size.min(len.saturating_sub(k * size))).collect()
            }
            (None, None) => vec![divided(len, count)?; count],
        };
        parts(&x[0], &sizes, axis)
    })
}

/// Bounds count from the end when they are negative, and are then brought within the axis.
fn sliced(x: &Tensor, start: i64, end: i64, step: i64, axis: usize) -> Result<Tensor> {
    let len = x.shape()[axis] as i64;
    let place = |at: i64| if at < 0 { at + len } else { at };
    let (first, beyond) = match step {
        0 => return Err(misfit("the step of a slice cannot be 0")),
        1.. => (place(start), place(end)),
        _ => (len - 1 - place(start).clamp(0, len), len - 1 - place(end).clamp(-1, len)),
    };
    let first = first.clamp(0, len);
    let stride = step.saturating_abs().min(len.max(1));
    let forwards = if step < 0 { x.flip(axis)? } else { x.clone() };
    forwards.slice_axis(Selector::stepped(first..beyond.clamp(first, len), stride), axis)
}

fn slice_all(
    x: &Tensor,
    starts: &[i64],
    ends: &[i64],
    axes: Option<Vec<i64>>,
    steps: Option<Vec<i64>>,
) -> Result<Tensor> {
    let axes = resolve_axes(&axes.unwrap_or_else(|| (0..).take(starts.len()).collect()), x)?;
    let steps = steps.unwrap_or_else(|| vec![1; starts.len()]);
    check_len("ends", ends, starts.len())?;
    check_len("axes", &axes, starts.len())?;
    check_len("steps", &steps, starts.len())?;
    (0..starts.len()).try_fold(x.clone(), |y, k| sliced(&y, starts[k], ends[k], steps[k], axes[k]))
}

fn slice(n: &mut Node) -> Result<Kernel> {
    if n.opset >= 10 {
        return n.one(3..=5, |x| {
            slice_all(&x[0], &x.list(1)?, &x.list(2)?, x.optional_list(3)?, x.optional_list(4)?)
        });
    }
    let starts: Vec<i64> = n.need("starts")?;
    let ends: Vec<i64> = n.need("ends")?;
    let axes: Option<Vec<i64>> = n.get("axes")?;
    n.unary(move |x| slice_all(x, &starts, &ends, axes.clone(), None))
}

/// Takes the `margins` off each axis.
fn cropped(x: &Tensor, margins: &[(usize, usize)]) -> Result<Tensor> {
    let crop = |kept: Tensor, (axis, &(before, after)): (usize, &(usize, usize))| {
        let end = x.shape()[axis].checked_sub(after).filter(|&end| before <= end);
        let too_much = || misfit(format_args!("{margins:?} crops more than {:?}", x.shape()));
        kept.slice_axis(before..end.ok_or_else(too_much)?, axis)
    };
    margins.iter().enumerate().try_fold(x.clone(), crop)
}

/// `pads` has the amounts before each of the `axes`, and then those after. A negative one crops.
fn padded(x: &Operands, pads: &[i64], axes: &[usize], fill: Pad<Tensor>) -> Result<Tensor> {
    check_len("pads", pads, 2 * axes.len())?;
    let (befores, afters) = pads.split_at(axes.len());
    let mut gains = vec![(0, 0); x[0].rank()];
    let mut losses = gains.clone();
    let mut shape = x[0].shape().to_vec();
    let positive = |amount: i64| usize::try_from(amount.max(0)).unwrap_or(usize::MAX);
    for ((&axis, &before), &after) in axes.iter().zip(befores).zip(afters) {
        gains[axis] = (positive(before), positive(after));
        losses[axis] = (positive(before.saturating_neg()), positive(after.saturating_neg()));
        shape[axis] = shape[axis].saturating_add(positive(before)).saturating_add(positive(after));
    }
    x.check(&shape)?;
    match fill {
        Pad::Constant(value) => cropped(&x[0].pad_with(gains, value)?, &losses),
        other => cropped(&x[0], &losses)?.pad(gains, other.map(|_| 0.0)),
    }
}

fn pad(n: &mut Node) -> Result<Kernel> {
    let modes = [
        ("constant", Pad::Constant(())),
        ("reflect", Pad::Reflect),
        ("edge", Pad::Edge),
        ("wrap", Pad::Wrap),
    ];
    let mode = n.choice("mode", &modes)?;
    if n.opset < 11 {
        let pads: Vec<i64> = n.need("pads")?;
        let value = n.float("value", 0.0)?;
        return n.one(1..=1, move |x| {
            let value = constant(value, x[0].dtype())?;
            padded(x, &pads, &axes_from(0, &x[0]), mode.map(|()| value))
        });
    }
    n.one(2..=4, move |x| {
        let value = match x.get(2).filter(|value| !value.is_empty()) {
            Some(value) => value.squeeze(),
            None => constant(0.0, x[0].dtype())?,
        };
        let axes = match x.optional_list(3)? {
            Some(axes) => resolve_axes(&axes, &x[0])?,
            None => axes_from(0, &x[0]),
        };
        padded(x, &x.list(1)?, &axes, mode.map(|()| value))
    })
}

/// An odd element is cropped from the end, or added there.
fn centre(n: &mut Node) -> Result<Kernel> {
    let axes: Option<Vec<i64>> = n.get("axes")?;
    n.one(2..=2, move |x| {
        let axes = match &axes {
            Some(axes) => resolve_axes(axes, &x[0])?,
            None => axes_from(0, &x[0]),
        };
        let wanted = x.lengths(1)?;
        check_len("lengths", &wanted, axes.len())?;
        let gains =
            axes.iter().zip(wanted).map(|(&axis, len)| len as i64 - x[0].shape()[axis] as i64);
        let befores = gains.clone().map(|gain| gain / 2);
        let pads = Vec::from_iter(befores.chain(gains.map(|gain| gain - gain / 2)));
        padded(x, &pads, &axes, Pad::Constant(constant(0.0, x[0].dtype())?))
    })
}

fn tile(n: &mut Node) -> Result<Kernel> {
    n.one(2..=2, |x| {
        let counts = x.lengths(1)?;
        check_len("repeats", &counts, x[0].rank())?;
        let grown = x[0].shape().iter().zip(&counts).map(|(len, &count)| len.saturating_mul(count));
        x.check(&Vec::from_iter(grown))?;
        x[0].tile(counts)
    })
}

fn triangle(n: &mut Node) -> Result<Kernel> {
    let is_upper = n.or("upper", true)?;
    n.one(1..=2, move |x| {
        let diagonal = x.optional_integer(1)?.unwrap_or(0);
        if is_upper { x[0].triu(diagonal) } else { x[0].tril(diagonal) }
    })
}
