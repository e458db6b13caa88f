//! Balancing a matrix before its eigenvalues are sought, as Parlett and Reinsch do.
//!
//! The error of an eigenvalue is relative to the matrix's norm. Reordering the variables and changing
//! their units leaves the eigenvalues as they are, and can lower the norm by any factor.

use std::ops::Range;

use nd_index::threads::split_mut;
use nd_index::{Complex64, Element, Inexact};

use crate::wide::larger_part;

/// No element is scaled beyond this.
const CEILING: f64 = 1e290;
/// The greatest exponent of one step.
const STEP: f64 = 500.0;
/// A sum of squares in this range has lost nothing that matters to overflow or underflow.
const SQUARES: Range<f64> = 1e-280..f64::INFINITY;
/// Changing the exponent of an element takes about as long as so many additions.
const SHIFT: usize = 16;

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
        balance.even_out_pairs(a, n, block.clone());
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            let squares = row_squares(a, n, block.clone());
            for i in block.clone() {
                // Reading a row alone is slow, and is needed only once the matrix has changed.
                let row = match !has_changed && SQUARES.contains(&squares[i]) {
                    true => squares[i].sqrt(),
                    false => length(block.clone().map(|j| a[j * n + i])),
                };
                let exponent = step(a, n, block.clone(), i, row);
                if exponent != 0 {
                    balance.scale(a, n, i, exponent);
                    has_changed = true;
                }
            }
        }
        balance.weaken_couplings(a, n, block);
        balance
    }

    /// Multiplies column `i` by a power of two, and divides row `i` by it.
    fn scale<W: Inexact>(&mut self, a: &mut [W], n: usize, i: usize, exponent: i32) {
        for j in (0..n).filter(|&j| j != i) {
            a[i * n + j] = shifted(a[i * n + j], exponent);
            a[j * n + i] = shifted(a[j * n + i], -exponent);
        }
        self.exponents[i] += exponent;
    }

    /// Makes opposite elements alike along a spanning tree of the `block`, if that halves its norm. In
    /// a long band each row is already like its column, so no single step would gain.
    fn even_out_pairs<W: Inexact>(&mut self, a: &mut [W], n: usize, block: Range<usize>) {
        let size = |row: usize, column: usize| larger_part::<W, f64>(a[column * n + row]);
        let mut levels = vec![0.0; n];
        let mut unseen = Vec::from_iter(block.clone());
        let mut frontier = Vec::new();
        while let Some(i) = frontier.pop().or_else(|| unseen.pop()) {
            for j in unseen.extract_if(.., |&mut j| size(i, j) > 0.0 && size(j, i) > 0.0) {
                levels[j] = levels[i] + (size(j, i).log2() - size(i, j).log2()) / 2.0;
                frontier.push(j);
            }
        }
        let exponents = Vec::from_iter(levels.iter().map(|level: &f64| level.round() as i32));
        // For each column, its size in the block as it is and evened out. The second is infinite if an element would not fit.
        let mut norms = vec![[0.0; 2]; n];
        split_mut(&mut norms, 1, SHIFT * a.len(), |columns, norms| {
            for (column, norms) in columns.zip(norms) {
                *norms = (0..n).fold([0.0; 2], |[before, after], row| {
                    let evened =
                        libm::scalbn(size(row, column), exponents[column] - exponents[row]);
                    match block.contains(&row) && block.contains(&column) {
                        _ if evened >= CEILING => [before, f64::INFINITY],
                        true => [before + size(row, column), after + evened],
                        false => [before, after],
                    }
                });
            }
        });
        let [before, after] = [0, 1].map(|i| norms.iter().map(|norms| norms[i]).sum::<f64>());
        if after < before / 2.0 {
            for (at, z) in a.iter_mut().enumerate() {
                *z = shifted(*z, exponents[at / n] - exponents[at % n]);
            }
            self.exponents = exponents;
        }
    }

    /// Scales down what ties the isolated variables to the others, where it dwarfs the `block`. It has
    /// no part in the eigenvalues, but would set the size of what counts as zero.
    fn weaken_couplings<W: Inexact>(&mut self, a: &mut [W], n: usize, block: Range<usize>) {
        let largest = |a: &[W], places: &mut dyn Iterator<Item = usize>| {
            places.fold(0.0, |largest: f64, at| largest.max(larger_part(a[at])))
        };
        if block.len() == n {
            return;
        }
        let within =
            largest(a, &mut block.clone().flat_map(|j| block.clone().map(move |i| j * n + i)));
        let excess = |size: f64| match within > 0.0 && size > within / f64::EPSILON {
            true => libm::ilogb(size) - libm::ilogb(within),
            false => 0,
        };
        for j in block.end..n {
            let exponent = excess(largest(a, &mut (block.start..j).map(|i| j * n + i)));
            self.scale(a, n, j, -exponent);
        }
        for i in (0..block.start).rev() {
            let exponent = excess(largest(a, &mut (i + 1..n).map(|j| j * n + i)));
            self.scale(a, n, i, exponent);
        }
    }

    /// Moves each variable whose eigenvalue stands on the diagonal to one of the ends, where the
    /// matrix is then triangular. Returns the positions of the others.
    fn isolate<W: Element>(&mut self, a: &mut [W], n: usize) -> Range<usize> {
        // For each position, how many other elements of its row and its column in the block are not 0.
        let mut in_rows = vec![0_usize; n];
        let mut in_columns = vec![0_usize; n];
        for (j, column) in a.chunks_exact(n.max(1)).enumerate() {
            in_rows
                .iter_mut()
                .zip(column)
                .for_each(|(count, &x)| *count += usize::from(x != W::ZERO));
            in_columns[j] = column.iter().filter(|&&x| x != W::ZERO).count();
        }
        let others = |i: usize| {
            [in_rows[i], in_columns[i]].map(|count| count - usize::from(a[i * n + i] != W::ZERO))
        };
        let mut links = Vec::from_iter((0..n).map(others));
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

    /// Turns a function of the balanced matrix into that of the original. Both lie as the matrix did.
    pub(super) fn undo_matrix<W: Inexact>(&self, balanced: &[W], out: &mut [W]) {
        let n = self.sources.len();
        for (place, x) in balanced.iter().enumerate() {
            let [row, column] = [place % n, place / n];
            let z = x.cast::<Complex64>();
            let [re, im] = [z.re, z.im]
                .map(|part| libm::scalbn(part, self.exponents[row] - self.exponents[column]));
            out[self.sources[column] * n + self.sources[row]] = Complex64::new(re, im).cast();
        }
    }

    /// Turns the eigenvectors of the balanced matrix, which lie end to end, into those of the original, with sizes near 1.
    pub(super) fn undo_vectors(&self, vectors: &mut [Complex64]) {
        let n = self.sources.len();
        split_mut(vectors, n, 3 * SHIFT * n * n, |_, vectors| {
            vectors.chunks_exact_mut(n).for_each(|vector| self.undo(vector));
        });
    }

    fn undo(&self, vector: &mut [Complex64]) {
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

/// Returns `z * 2^exponent`.
fn shifted<W: Inexact>(z: W, exponent: i32) -> W {
    let z = z.cast::<Complex64>();
    Complex64::new(libm::scalbn(z.re, exponent), libm::scalbn(z.im, exponent)).cast()
}

/// Returns the sum of the squared sizes in each row, over the columns of the `block`.
fn row_squares<W: Inexact>(a: &[W], n: usize, block: Range<usize>) -> Vec<f64> {
    let mut sums = vec![0.0; n];
    for j in block {
        sums.iter_mut()
            .zip(&a[j * n..])
            .for_each(|(sum, &x)| *sum += larger_part::<W, f64>(x).powi(2));
    }
    sums
}

/// Returns the Euclidean length of the sizes of some elements.
fn length<W: Inexact>(elements: impl Iterator<Item = W> + Clone) -> f64 {
    let sizes = elements.map(larger_part::<W, f64>);
    let squares: f64 = sizes.clone().map(|size| size * size).sum();
    if SQUARES.contains(&squares) { squares.sqrt() } else { sizes.fold(0.0, f64::hypot) }
}

/// Returns the power of two that makes column `i` of the `block` most like its row, whose length is `row`, or 0 if
/// that gains little.
///
/// As James, Langou and Lowery advise, the lengths are Euclidean, and the diagonal counts in both. Otherwise a nearly
/// triangular matrix is scaled so far that its eigenvectors lose their digits.
fn step<W: Inexact>(a: &[W], n: usize, block: Range<usize>, i: usize, row: f64) -> i32 {
    let in_column = |j: usize| larger_part::<W, f64>(a[i * n + j]);
    let in_row = |j: usize| larger_part::<W, f64>(a[j * n + i]);
    let column = length(a[i * n..][block].iter().copied());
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
