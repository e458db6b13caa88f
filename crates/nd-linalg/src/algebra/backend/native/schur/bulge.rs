//! Francis's implicit step with two shifts, which chases a bulge down the diagonal by reflectors of three elements.

use std::ops::Range;

use nd_index::{Complex64, Element};

use super::form::Form;
use super::square::Square;
use super::{Double, TINY, size};
use crate::algebra::backend::native::reduce::{LANES, mul_add};
use crate::algebra::decompose::conj;
use crate::kernels::math::fusing;
use crate::kernels::reduce::norms::scale_for;

/// For a real matrix, they are two conjugates or two reals.
pub(super) type Shifts = [Complex64; 2];

/// `I - tau v v^H`, where `v` starts with 1.
#[derive(Clone, Copy)]
pub(super) struct Reflector<T> {
    /// The rest of `v`.
    tail: [T; 2],
    /// `tau v^H`.
    weights: [T; 3],
}

impl<T: Double> Reflector<T> {
    const IDENTITY: Self = Self { tail: [T::ZERO; 2], weights: [T::ZERO; 3] };

    /// Returns the reflector that turns round one axis.
    pub(super) fn negation() -> Self {
        Self { weights: [2.0_f64.cast(), T::ZERO, T::ZERO], ..Self::IDENTITY }
    }

    /// Returns the reflector whose adjoint takes `x` to the first axis, and where on that axis.
    #[inline(always)]
    pub(super) fn new(x: [T; 3]) -> (Self, T) {
        if x[1] == T::ZERO && x[2] == T::ZERO {
            return (Self::IDENTITY, x[0]);
        }
        let square = |x: T| (conj(x) * x).to_parts().0;
        let squares = square(x[0]) + square(x[1]) + square(x[2]);
        if !(1e-280..1e280).contains(&squares) && x.iter().all(|&x| size(x).is_finite()) {
            return Self::rescaled(x);
        }
        let image = -squares.sqrt().copysign(x[0].to_parts().0);
        let gap = x[0] - image.cast::<T>();
        let over = |x: T, by: f64| T::from_parts(x.to_parts().0 / by, x.to_parts().1 / by);
        let inverse = match T::DTYPE.is_complex() {
            true => over(conj(gap), square(gap)),
            false => T::ONE / gap,
        };
        let tail = [x[1] * inverse, x[2] * inverse];
        let tau = over(gap, -image);
        (Self { tail, weights: [tau, tau * conj(tail[0]), tau * conj(tail[1])] }, image.cast())
    }

    #[cold]
    #[inline(never)]
    fn rescaled(x: [T; 3]) -> (Self, T) {
        let scale = scale_for(x.map(size).into_iter().fold(0.0, f64::max));
        let (reflector, image) = Self::new(x.map(|x| x * scale.cast::<T>()));
        (reflector, image * scale.recip().cast::<T>())
    }

    /// Returns the reflector that does to a row what this one's adjoint does to a column.
    #[inline(always)]
    fn for_columns(self) -> Self {
        let ([a, b], [c, d, e]) = (self.tail, self.weights);
        Self { tail: [conj(a), conj(b)], weights: [conj(c), conj(d), conj(e)] }
    }

    /// Returns `row` times the reflector.
    #[inline(always)]
    fn times<const FUSED: bool>(self, row: [T; 3]) -> [T; 3] {
        let step = mul_add::<T, FUSED>;
        let minus = -step(row[2], self.tail[1], step(row[1], self.tail[0], row[0]));
        let [a, b, c] = self.weights;
        [step(minus, a, row[0]), step(minus, b, row[1]), step(minus, c, row[2])]
    }

    /// Multiplies the three columns from `first` on, in some `rows`.
    #[inline(always)]
    fn turn_columns<const FUSED: bool>(
        self,
        matrix: &mut Square<T>,
        first: usize,
        rows: Range<usize>,
    ) {
        let [left, middle, right] = matrix.three_columns(first, rows);
        self.turn_slices::<FUSED>(left, middle, right);
    }

    /// As parameters, the slices are known not to overlap.
    #[inline(always)]
    fn turn_slices<const FUSED: bool>(self, left: &mut [T], middle: &mut [T], right: &mut [T]) {
        let mut done = 0;
        // LLVM does not vectorise a plain loop over complex numbers.
        if T::DTYPE.is_complex() {
            let [a, b, c] =
                [&mut *left, &mut *middle, &mut *right].map(|x| x.as_chunks_mut::<4>().0);
            done = 4 * a.len();
            for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
                let step = mul_add_four::<T, FUSED>;
                let overlap = step(*c, self.tail[1], step(*b, self.tail[0], *a));
                *a = step(overlap, -self.weights[0], *a);
                *b = step(overlap, -self.weights[1], *b);
                *c = step(overlap, -self.weights[2], *c);
            }
        }
        for ((a, b), c) in left[done..].iter_mut().zip(&mut middle[done..]).zip(&mut right[done..])
        {
            [*a, *b, *c] = self.times::<FUSED>([*a, *b, *c]);
        }
    }
}

#[inline(always)]
fn mul_add_four<T: Double, const FUSED: bool>(x: [T; 4], by: T, sum: [T; 4]) -> [T; 4] {
    let step = mul_add::<T, FUSED>;
    [step(x[0], by, sum[0]), step(x[1], by, sum[1]), step(x[2], by, sum[2]), step(x[3], by, sum[3])]
}

/// A bulge on its way down the diagonal.
#[derive(Clone, Copy)]
pub(super) struct Bulge<T> {
    shifts: Shifts,
    /// The last reflector, which has yet to reach the row below its own. That lets the next bulge follow only two rows behind.
    last: Reflector<T>,
}

impl<T: Double> Bulge<T> {
    pub(super) fn new(shifts: Shifts) -> Self {
        Self { shifts, last: Reflector::IDENTITY }
    }

    /// Returns a multiple of the first column of the product of both shifted matrices, in the block that starts at `k`.
    fn first_column(&self, h: &Square<T>, k: usize) -> [T; 3] {
        let at = |row: usize, column: usize| h[[k + row, k + column]].cast::<Complex64>();
        let [first, second] = self.shifts;
        let gap = at(0, 0) - second;
        let scale = (gap.l1_norm() + at(1, 0).l1_norm()).max(TINY);
        let below = at(1, 0) / scale;
        [
            (at(0, 0) - first) * (gap / scale) + below * at(0, 1),
            below * (at(0, 0) - first + (at(1, 1) - second)),
            below * at(2, 1),
        ]
        .map(Element::cast)
    }
}

impl<T: Double> Form<T> {
    /// Changes the basis by a reflector of the three axes from `first` on, in some `rows` and `columns` of `h`.
    #[inline(always)]
    fn reflect<const FUSED: bool>(
        &mut self,
        reflector: Reflector<T>,
        first: usize,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        reflector.turn_columns::<FUSED>(&mut self.h, first, rows);
        let adjoint = reflector.for_columns();
        for column in self.h.three_rows(first, columns) {
            *column = adjoint.times::<FUSED>(*column);
        }
        if let rows @ 1.. = self.z.order() {
            reflector.turn_columns::<FUSED>(&mut self.z, first, 0..rows.next_multiple_of(LANES));
        }
    }

    /// Changes the basis by a reflector that starts at `first`, and lies within a `block` of the Schur form.
    #[inline(never)]
    pub(super) fn reflect_block(
        &mut self,
        reflector: Reflector<T>,
        first: usize,
        block: Range<usize>,
    ) {
        let reach = self.reach(block.clone());
        fusing!(self.reflect::<FUSED>(
            reflector,
            first,
            reach.start..block.end,
            block.start..reach.end
        ));
    }

    /// Moves a `bulge` by the reflectors that start at each of `steps`. It enters at the start of the `block`.
    #[inline(never)]
    pub(super) fn chase(&mut self, bulge: &mut Bulge<T>, steps: Range<usize>, block: Range<usize>) {
        let reach = self.reach(block.clone());
        fusing!(for k in steps.clone() {
            let h = &mut self.h;
            let reflector = if k == block.start {
                Reflector::new(bulge.first_column(h, k)).0
            } else {
                let [lowest, left, right] =
                    bulge.last.times::<FUSED>([T::ZERO, T::ZERO, h[[k + 2, k + 1]]]);
                let (reflector, image) = Reflector::new([h[[k, k - 1]], h[[k + 1, k - 1]], lowest]);
                h[[k, k - 1]] = image;
                h[[k + 1, k - 1]] = T::ZERO;
                h[[k + 2, k]] = left;
                h[[k + 2, k + 1]] = right;
                reflector
            };
            self.reflect::<FUSED>(reflector, k, reach.start..k + 3, k..reach.end);
            bulge.last = reflector;
        });
    }

    /// Chases one bulge through a `block` of at least three rows.
    pub(super) fn sweep(&mut self, block: Range<usize>, shifts: Shifts) {
        self.chase(&mut Bulge::new(shifts), block.start..block.end - 1, block);
    }
}
