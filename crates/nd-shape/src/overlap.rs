//! Whether two slices of one array share an element.

use crate::slice::{Pick, Span, resolve_selectors};
use crate::{Dims, Result, Selector};

/// Tells whether `first` and `second` select a common index of `shape`. The answer is exact for
/// selectors that make views; a list counts as its whole axis.
///
/// # Errors
/// Fails when the selectors do not fit the shape.
pub fn slices_meet(
    operation: &'static str,
    shape: &[usize],
    first: &[Selector],
    second: &[Selector],
) -> Result<bool> {
    let spans = |selectors| {
        let mut spans = Dims::new();
        resolve_selectors(operation, shape, selectors, |pick| {
            spans.extend(match pick {
                Pick::At(_, start) => Some(Span { start, len: 1, step: 1 }),
                Pick::Span(_, span) => Some(span),
                Pick::List(axis, _) => Some(Span { start: 0, len: shape[axis], step: 1 }),
                Pick::NewAxis => None,
            });
            Ok(())
        })
        .map(|()| spans)
    };
    Ok(spans(first)?.iter().zip(&spans(second)?).all(|(a, b)| spans_meet(*a, *b)))
}

/// Solves for a common term of two arithmetic progressions.
fn spans_meet(a: Span, b: Span) -> bool {
    if a.len == 0 || b.len == 0 {
        return false;
    }
    let [(a_low, a_high, a_step), (b_low, b_high, b_step)] = [a, b].map(|span| {
        let (first, step) = (span.start as i128, span.step as i128);
        let last = first + (span.len as i128 - 1) * step;
        (first.min(last), first.max(last), step.abs())
    });
    let (divisor, inverse) = gcd_with_coefficient(a_step, b_step);
    if (b_low - a_low) % divisor != 0 {
        return false;
    }
    let turns = ((b_low - a_low) / divisor * inverse).rem_euclid(b_step / divisor);
    let (common, period, low) =
        (a_low + turns * a_step, a_step / divisor * b_step, a_low.max(b_low));
    low + (common - low).rem_euclid(period) <= a_high.min(b_high)
}

/// Returns the greatest common divisor `g`, and an `x` with `a * x = g` modulo `b`.
fn gcd_with_coefficient(a: i128, b: i128) -> (i128, i128) {
    let (mut this, mut next) = ((a, 1), (b, 0));
    while next.0 != 0 {
        let quotient = this.0 / next.0;
        (this, next) = (next, (this.0 - quotient * next.0, this.1 - quotient * next.1));
    }
    this
}
