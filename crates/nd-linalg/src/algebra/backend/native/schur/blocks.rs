//! The blocks of order 1 and 2 on the diagonal of a Schur form, and their eigenvalues.

use std::ops::Range;

use nd_index::{Complex64, Element};

use super::bulge::Reflector;
use super::form::Form;
use super::square::Square;
use super::{Double, size};
use crate::kernels::reduce::norms::scale_for;

/// A block of order 2, by rows.
#[derive(Clone, Copy)]
pub(super) struct Block<T>(pub(super) [[T; 2]; 2]);

impl<T: Double> Block<T> {
    /// Returns how far each eigenvalue is from the last element. The farther comes first or, of two conjugates, the upper.
    fn offsets(self) -> [Complex64; 2] {
        let [[a, b], [c, d]] = self.0;
        let largest = size(a - d).max(size(b)).max(size(c));
        let scale = if largest > 1e-100 { 1.0 } else { scale_for(largest) };
        let [gap, b, c] = [(a - d) * 0.5.cast::<T>(), b, c].map(|x| x * scale.cast::<T>());
        let square = gap * gap + b * c;
        let root: Complex64 = match square.to_parts() {
            _ if T::DTYPE.is_complex() => square.cast::<Complex64>().sqrt(),
            (re @ 0.0.., _) => re.sqrt().into(),
            (re, _) => {
                let upper = Complex64::new(gap.to_parts().0, (-re).sqrt()) / scale;
                return [upper, upper.conj()];
            }
        };
        let gap = gap.cast::<Complex64>();
        let far = gap + if (gap.conj() * root).re < 0.0 { -root } else { root };
        let near = if far == Complex64::ZERO { T::ZERO } else { -(b * c).divided_by(far.cast()) };
        [far / scale, near.cast::<Complex64>() / scale]
    }

    pub(super) fn values(self) -> [Complex64; 2] {
        let [far, near] = self.offsets();
        let [a, d] = [0, 1].map(|i| self.0[i][i].cast::<Complex64>());
        // Each comes from the element that it is nearer to, unless they must be exact conjugates.
        let are_conjugates = !T::DTYPE.is_complex() && far.im != 0.0;
        [if are_conjugates { d + far } else { a - near }, d + near]
    }

    /// Returns an eigenvector for the first of the values.
    pub(super) fn vector(self) -> [Complex64; 2] {
        [self.offsets()[0], self.0[1][0].cast()]
    }
}

impl<T: Double> Square<T> {
    /// Returns the block of order 2 that starts at row `first`.
    pub(super) fn block(&self, first: usize) -> Block<T> {
        Block([first, first + 1].map(|row| [self[[row, first]], self[[row, first + 1]]]))
    }

    /// Returns the rows of the block that ends before row `end`.
    pub(super) fn block_before(&self, end: usize) -> Range<usize> {
        let is_pair = end > 1 && self[[end - 1, end - 2]] != T::ZERO;
        end - 1 - usize::from(is_pair)..end
    }

    /// Returns the eigenvalues of all the blocks.
    pub(super) fn eigenvalues(&self) -> Vec<Complex64> {
        let mut values = Vec::with_capacity(self.order());
        while values.len() < self.order() {
            let row = values.len();
            match self[[row + 1, row]] == T::ZERO {
                true => values.push(self[[row, row]].cast()),
                false => values.extend(self.block(row).values()),
            }
        }
        values
    }
}

impl<T: Double> Form<T> {
    /// Makes each block triangular, unless it holds a conjugate pair of a real matrix.
    pub(super) fn split_blocks(&mut self) {
        for first in 0..self.h.order() - 1 {
            if self.h[[first + 1, first]] == T::ZERO {
                continue;
            }
            let block = self.h.block(first);
            let values = block.values();
            if !T::DTYPE.is_complex() && values[0].im != 0.0 {
                continue;
            }
            let [x, y] = block.vector().map(Element::cast::<T>);
            self.reflect_block(Reflector::new([x, y, T::ZERO]).0, first, first..first + 2);
            // With this the change is LAPACK's rotation, so that a small matrix gets the signs that NumPy gives.
            let axis = first + usize::from(x.to_parts().0.is_sign_negative());
            self.reflect_block(Reflector::negation(), axis, first..first + 2);
            self.h[[first, first]] = values[0].cast();
            self.h[[first + 1, first]] = T::ZERO;
            self.h[[first + 1, first + 1]] = values[1].cast();
        }
    }
}
