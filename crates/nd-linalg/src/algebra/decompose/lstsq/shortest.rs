//! The shortest of many solutions, in the caller's own units.
//!
//! Two large columns that are equal seem, by rounding, to differ by a multiple of a small one. In those
//! units that would be the cheapest way to make the small one. So the equations are first brought to
//! echelon form, largest column first, with exact zeros where a column depends on those before it.

use nd_index::{Array, ArrayRef, Complex64, Element, Inexact, Result, Zip, concat};

use super::unscaled;
use crate::SortExt;
use crate::algebra::backend::{elements, size};
use crate::algebra::decompose::Triangle;
use crate::algebra::decompose::batch::{Batch, column_major, conj};

/// Returns the `x` with `equations * x = target` for which `scales * x` is shortest. The equations are
/// independent, and their elements are in doubt by `rounding`.
pub(super) fn solve<W: Inexact>(
    batch: &Batch<W>,
    equations: &ArrayRef<W>,
    target: &ArrayRef<W>,
    scales: &ArrayRef<f64>,
    rounding: f64,
) -> Result<Array<W>> {
    let (rank, unknowns) = size(equations);
    let largest_first = scales.argsort(0)?;
    let system = concat([equations.take(&largest_first, 1)?.view(), target.view()], 1)?;
    let triangular = batch.qr_of(column_major(&system, |z| z)?, rank)?.r;
    // Each equation is a column from here on.
    let mut system = column_major(&triangular.t(), conj)?;
    let pivots = echelon(&mut system, unknowns, rounding);

    // The solution lies in the span of the equations. Householder QR is accurate on rows of very
    // different sizes if each reflector starts at a pivot.
    let others = (0..unknowns).filter(|i| pivots.binary_search(i).is_err());
    let rows = Vec::from_iter(pivots.iter().copied().chain(others));
    let order = largest_first.take(&rows, 0)?;
    let scales = scales.take(&order, 0)?;
    let least = scales.iter().copied().fold(f64::INFINITY, f64::min);
    let in_units = |rows: &ArrayRef<W>| {
        Zip::new((rows, scales.expand_dims(1)?))?
            .seldom()
            .checked_map(|(z, scale)| unscaled(z, least, scale))
    };
    let system = system.slice_axis(..pivots.len(), 1)?;
    let span = column_major(&*in_units(&system.take(&rows, 0)?)?, |z| z)?;
    let qr = batch.qr_of(span, pivots.len())?;
    let mut weights = column_major(&system.slice_axis(unknowns.., 0)?.t(), conj)?;
    batch.routines.trsm(&*column_major(&qr.r.t(), conj)?, Triangle::Lower, false, &mut weights);
    in_units(&batch.product(&qr.q, &weights)?)?.take(order.argsort(0)?, 0)
}

/// Rotates the columns of a lower trapezoidal `system` until each starts below the one before, within
/// the first `unknowns` rows, and returns where they start. What is within `rounding` becomes 0.
fn echelon<W: Inexact>(system: &mut ArrayRef<W>, unknowns: usize, rounding: f64) -> Vec<usize> {
    let (height, count) = size(system);
    let system = elements(system);
    let mut pivots = Vec::new();
    for row in 0..unknowns {
        let free = pivots.len()..count.min(row + 1);
        if free.is_empty() {
            break;
        }
        let entry = |column: usize| system[column * height + row].cast::<Complex64>();
        let length =
            free.clone().fold(0.0, |length: f64, column| length.hypot(entry(column).norm()));
        // The first unknown is a pivot whatever its size, so that there is one.
        if length <= rounding && !pivots.is_empty() {
            free.for_each(|column| system[column * height + row] = W::ZERO);
            continue;
        }
        let (pivot, later) = system[free.start * height..free.end * height].split_at_mut(height);
        later
            .chunks_exact_mut(height)
            .for_each(|other| rotate(&mut pivot[row..], &mut other[row..]));
        pivots.push(row);
    }
    pivots
}

/// Applies the Givens rotation that moves the first element of `other` into that of `pivot`.
fn rotate<W: Inexact>(pivot: &mut [W], other: &mut [W]) {
    let [a, b] = [pivot[0], other[0]].map(Element::cast::<Complex64>);
    if b == Complex64::ZERO {
        return;
    }
    let length = a.norm().hypot(b.norm());
    let [cosine, sine]: [W; 2] = [a, b].map(|z| (z / length).cast());
    for (x, y) in pivot.iter_mut().zip(&mut *other) {
        (*x, *y) = (conj(cosine) * *x + conj(sine) * *y, cosine * *y - sine * *x);
    }
    other[0] = W::ZERO;
}
