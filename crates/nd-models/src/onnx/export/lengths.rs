//! Choosing lengths for the open axes.

use std::cmp::Ordering;

use nd_index::{ErrorKind, INFER, Result};

use super::program::{Program, Tracer};

/// The size of the batch in each trace.
const BATCHES: [usize; 4] = [2, 3, 5, 7];
/// An open length in each trace is one of these, plus a multiple of the last for each further axis. The first ones differ
/// in what they leave over 2, 3, 4 and 5, which keeps what is rounded apart from what is not. The others suit a network that
/// halves images and joins them again.
const LENGTHS: [([usize; 4], usize); 2] = [([241, 422, 603, 904], 60), ([256, 448, 704, 1088], 64)];
/// The longest axis that is looked for, where only some lengths fit.
const LONGEST: usize = 1 << 13;

/// Returns the shapes of the examples, with `length(input, axis)` for each open axis.
fn filled(tracer: &Tracer<'_>, length: impl Fn(usize, usize) -> usize) -> Vec<Vec<usize>> {
    let example = |(input, shape): (usize, &&[usize])| {
        shape
            .iter()
            .enumerate()
            .map(|(axis, &len)| if len == INFER { length(input, axis) } else { len })
            .collect()
    };
    tracer.shapes.iter().enumerate().map(example).collect()
}

fn trace_each(
    tracer: &Tracer<'_>,
    length: impl Fn(usize, usize, usize) -> usize,
) -> Result<Vec<Program>> {
    let trace = |(trial, batch)| {
        tracer.trace(batch, &filled(tracer, |input, axis| length(trial, input, axis)))
    };
    BATCHES.into_iter().enumerate().map(trace).collect()
}

/// Returns traces among which each open length changes in a way of its own.
pub(super) fn traces(tracer: &Tracer<'_>) -> Result<Vec<Program>> {
    let mut failures = Vec::new();
    // Inputs get the same lengths only if they need to.
    for per_input in [4, 0] {
        for (bases, stride) in LENGTHS {
            match trace_each(tracer, |trial, input, axis| {
                bases[trial] + stride * (per_input * input + axis) * (trial + 1)
            }) {
                Ok(programs) => return Ok(programs),
                Err(error) => failures.push(error),
            }
        }
    }
    let rank = tracer.shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
    let ranges = Vec::from_iter((0..rank).map(|axis| fitting(tracer, axis)));
    trace_each(tracer, |trial, _, axis| ranges[axis][usize::from(trial == axis % BATCHES.len())])
        .map_err(|_| match tracer.shapes.iter().any(|shape| shape.contains(&INFER)) {
            true => failures
                .swap_remove(0)
                .context("no lengths were found that suit the layers, so give an `input_shape`"),
            false => failures.swap_remove(0),
        })
}

/// Returns the least and the greatest length of `axis` for which a later layer gets the one length that it takes.
fn fitting(tracer: &Tracer<'_>, axis: usize) -> [usize; 2] {
    let compare = |len: usize| {
        let examples = filled(tracer, |_, own| if own == axis { len } else { LONGEST });
        let Err(error) = tracer.trace(BATCHES[0], &examples) else { return Ordering::Equal };
        match error.kind() {
            ErrorKind::Shape { left: wanted, right: found, .. }
                if found.len() == wanted.len() + 1 && error.operation() == "layer" =>
            {
                found.get(axis + 1).cmp(&wanted.get(axis))
            }
            // A window does not fit.
            _ => Ordering::Less,
        }
    };
    let lengths = Vec::from_iter(1..=LONGEST);
    [
        lengths.partition_point(|&len| compare(len).is_lt()) + 1,
        lengths.partition_point(|&len| compare(len).is_le()),
    ]
}
