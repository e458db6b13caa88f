//! The eigenvectors of a Schur form, by back substitution.

use std::ops::Range;

use faer::{Accum, Mat, MatMut};
use nd_index::threads::try_split_mut;
use nd_index::{Complex64, Element, Number, Result};

use super::form::Form;
use super::square::Square;
use super::{Double, TINY};
use crate::algebra::backend::native::product::multiply;
use crate::algebra::backend::native::reduce::mul_add;
use crate::algebra::backend::native::zeros;
use crate::kernels::math::fusing;

/// About how many vectors are found together, so that they share each column that is read.
const PANEL: usize = 24;
/// A vector is scaled down once an element is larger than this, so that dividing by [`TINY`] cannot overflow.
const LARGE: f64 = 1024.0;

/// Writes the eigenvectors of the matrix that `form` started as. A conjugate pair gets the two parts of its first.
pub(super) fn write<T: Double>(
    form: &Form<T>,
    values: &[Complex64],
    mut out: MatMut<'_, T>,
) -> Result<()> {
    let n = values.len();
    // The last panels take longest, so they come first.
    let mut panels = Vec::new();
    while let end @ 1.. = out.ncols() {
        let start = form.h.block_before(end.saturating_sub(PANEL) + 1).start;
        let (rest, panel) = out.split_at_col_mut(start);
        panels.push((start..end, panel));
        out = rest;
    }
    try_split_mut(&mut panels, 1, (n * n / 2).saturating_mul(n), |_, panels| {
        for (columns, panel) in panels {
            let x = substitute(&form.h, values, columns.clone())?;
            multiply(
                panel.as_mut(),
                Accum::Replace,
                form.z.view().subcols(0, columns.end),
                x.as_ref(),
                T::ONE,
            );
        }
        Ok(())
    })
}

/// One eigenvector, which is one column of `x`, or two real ones for the parts of a complex vector.
struct Vector<'a, T> {
    x: &'a mut Mat<T>,
    parts: Range<usize>,
}

impl<T: Double> Vector<'_, T> {
    fn get(&self, row: usize) -> Complex64 {
        let first = self.x[(row, self.parts.start)];
        match self.parts.len() {
            1 => first.cast(),
            _ => Complex64::new(first.cast(), self.x[(row, self.parts.start + 1)].cast()),
        }
    }

    /// Sets the elements in the `rows` of a block, and takes their share from each row above.
    fn settle(&mut self, t: &Square<T>, rows: Range<usize>, mut elements: [Complex64; 2]) {
        let largest = elements[0].l1_norm().max(elements[1].l1_norm());
        if largest > LARGE {
            elements = elements.map(|z| z / largest);
            for part in self.parts.clone() {
                self.x
                    .col_as_slice_mut(part)
                    .iter_mut()
                    .for_each(|x| *x *= largest.recip().cast::<T>());
            }
        }
        for part in self.parts.clone() {
            let (above, own) = self.x.col_as_slice_mut(part).split_at_mut(rows.start);
            for ((row, own), z) in rows.clone().zip(own).zip(elements) {
                *own = if part == self.parts.start { z.cast() } else { z.im.cast() };
                let minus = -*own;
                let column = t.column(row);
                fusing!(
                    above
                        .iter_mut()
                        .zip(column)
                        .for_each(|(x, &t)| *x = mul_add::<T, FUSED>(t, minus, *x))
                );
            }
        }
    }
}

/// Returns the eigenvectors of `t` for some `columns`, down to their last row that is not zero.
fn substitute<T: Double>(
    t: &Square<T>,
    values: &[Complex64],
    columns: Range<usize>,
) -> Result<Mat<T>> {
    let mut x = zeros(columns.end, columns.len())?;
    let mut begun: Vec<Range<usize>> = Vec::new();
    let mut end = columns.end;
    while end > 0 {
        let rows = t.block_before(end);
        let block = t.block(rows.start);
        for parts in &begun {
            let mut vector = Vector { x: &mut x, parts: parts.clone() };
            let value = values[columns.start + parts.start];
            // As in LAPACK, a repeated value is moved by as much as rounding might have.
            let least = TINY.max(f64::EPSILON * value.l1_norm());
            let [[a, b], [c, d]] = block.0.map(|row| row.map(Element::cast::<Complex64>));
            let first = vector.get(rows.start);
            let elements = match rows.len() {
                1 => [first.divided_by(at_least(a - value, least)), Complex64::ZERO],
                _ => solve([[a - value, b], [c, d - value]], [first, vector.get(end - 1)], least),
            };
            vector.settle(t, rows.clone(), elements);
        }
        if rows.start >= columns.start {
            let parts = rows.start - columns.start..end - columns.start;
            let own =
                if rows.len() == 1 { [Complex64::ONE, Complex64::ZERO] } else { block.vector() };
            let largest = own[0].l1_norm().max(own[1].l1_norm());
            Vector { x: &mut x, parts: parts.clone() }.settle(
                t,
                rows.clone(),
                own.map(|z| z / largest),
            );
            begun.push(parts);
        }
        end = rows.start;
    }
    Ok(x)
}

fn at_least(pivot: Complex64, least: f64) -> Complex64 {
    if pivot.l1_norm() < least { least.into() } else { pivot }
}

/// Solves two equations by complete pivoting. No pivot is under `least`.
fn solve(a: [[Complex64; 2]; 2], b: [Complex64; 2], least: f64) -> [Complex64; 2] {
    let sizes = a.map(|row| row.map(|z| z.l1_norm()));
    let i = usize::from(sizes[1][0].max(sizes[1][1]) > sizes[0][0].max(sizes[0][1]));
    let j = usize::from(sizes[i][1] > sizes[i][0]);
    let inverse = Complex64::ONE.divided_by(at_least(a[i][j], least));
    let multiple = a[1 - i][j] * inverse;
    let pivot = at_least(a[1 - i][1 - j] - multiple * a[i][1 - j], least);
    let other = (b[1 - i] - multiple * b[i]).divided_by(pivot);
    let mut x = [other; 2];
    x[j] = b[i] * inverse - a[i][1 - j] * inverse * other;
    x
}
