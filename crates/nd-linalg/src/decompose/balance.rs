//! Balancing a matrix before its eigenvalues are sought, as Parlett and Reinsch do.
//!
//! The error of an eigenvalue is relative to the matrix's norm. Reordering the variables and changing
//! their units leaves the eigenvalues as they are, and can lower the norm by any factor.

use std::ops::Range;

use nd_index::{Complex64, Element, Inexact};

use super::batch::scaled;
use crate::wide::larger_part;

/// No element is scaled beyond this.
const CEILING: f64 = 1e290;
/// The greatest exponent of one step.
const STEP: f64 = 500.0;

/// How a matrix was changed.
pub(super) struct Balance {
    /// The variable that each position came from.
    sources: Vec<usize>,
    /// The power of two that the column at each position was multiplied by, and its row divided by.
    exponents: Vec<i32>,
}

impl Balance {
    /// Balances a column-major matrix of order `n` and of double precision. Nothing is rounded.
    pub(super) fn apply<W: Inexact>(a: &mut [W], n: usize) -> Self {
        let mut balance = Self { sources: (0..n).collect(), exponents: vec![0; n] };
        let block = balance.isolate(a, n);
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for i in block.clone() {
                let exponent = step(a, n, block.clone(), i);
                if exponent != 0 {
                    let factor = libm::scalbn(1.0, exponent);
                    for j in (0..n).filter(|&j| j != i) {
                        a[i * n + j] = scaled(a[i * n + j], factor.cast());
                        a[j * n + i] = scaled(a[j * n + i], factor.recip().cast());
                    }
                    balance.exponents[i] += exponent;
                    has_changed = true;
                }
            }
        }
        balance
    }

    /// Moves each variable whose eigenvalue stands on the diagonal to one of the ends, where the
    /// matrix is then triangular. Returns the positions of the others.
    fn isolate<W: Element>(&mut self, a: &mut [W], n: usize) -> Range<usize> {
        // For each position, how many other elements of its row and its column in the block are not 0.
        let mut links = vec![[0_usize; 2]; n];
        for (j, column) in a.chunks_exact(n.max(1)).enumerate() {
            for i in (0..n).filter(|&i| i != j && column[i] != W::ZERO) {
                links[i][0] += 1;
                links[j][1] += 1;
            }
        }
        let mut block = 0..n;
        while let Some(found) = block.clone().find(|&i| links[i].contains(&0)) {
            let end = if links[found][1] == 0 { block.next() } else { block.next_back() };
            let end = end.expect("the block holds what was found");
            (0..n).for_each(|i| a.swap(found * n + i, end * n + i));
            (0..n).for_each(|j| a.swap(j * n + found, j * n + end));
            links.swap(found, end);
            self.sources.swap(found, end);
            for i in block.clone() {
                links[i][0] -= usize::from(a[end * n + i] != W::ZERO);
                links[i][1] -= usize::from(a[i * n + end] != W::ZERO);
            }
        }
        block
    }

    /// Turns an eigenvector of the balanced matrix into one of the original, with a size near 1.
    pub(super) fn undo(&self, vector: &mut [Complex64]) {
        let balanced = vector.to_vec();
        let parts = || balanced.iter().zip(&self.exponents);
        let sizes = parts().filter(|(z, _)| **z != Complex64::ZERO);
        let top =
            sizes.map(|(&z, exponent)| libm::ilogb(larger_part(z)).saturating_add(*exponent)).max();
        for ((z, exponent), &source) in parts().zip(&self.sources) {
            let [re, im] = [z.re, z.im]
                .map(|part| libm::scalbn(part, exponent.saturating_sub(top.unwrap_or(0))));
            vector[source] = Complex64::new(re, im);
        }
    }
}

/// Returns the power of two that makes column and row `i` of the `block` most alike in size, or 0 if
/// that gains little. The diagonal counts in both, which keeps a nearly triangular matrix as it is.
fn step<W: Inexact>(a: &[W], n: usize, block: Range<usize>, i: usize) -> i32 {
    let in_column = |j: usize| larger_part::<W, f64>(a[i * n + j]);
    let in_row = |j: usize| larger_part::<W, f64>(a[j * n + i]);
    let column: f64 = block.clone().map(in_column).sum();
    let row: f64 = block.map(in_row).sum();
    let exponent = ((row.log2() - column.log2()) / 2.0).round().clamp(-STEP, STEP);
    let factor = exponent.exp2();
    let gains = column > 0.0 && row > 0.0 && column * factor + row / factor < 0.95 * (column + row);
    let fits = || {
        (0..n).all(|j| {
            let grown = if factor > 1.0 { in_column(j) * factor } else { in_row(j) / factor };
            j == i || grown < CEILING
        })
    };
    if gains && fits() { exponent as i32 } else { 0 }
}
