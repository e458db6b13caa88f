//! The eigenvalues and vectors of a diagonal matrix plus `z z^T`, by the roots of its secular equation.
//!
//! A root is found by Li's rational steps (LAPACK Working Note 89), and kept as an offset from its
//! nearer pole. Then `z` is recomputed from the roots, as Gu and Eisenstat do, so that the vectors are
//! orthogonal however close the roots are.

use nd_index::simd::vectorized;
use nd_index::threads::split_mut;

const LANES: usize = 8;
/// After this many rational steps, a root is finished by bisection.
const STEPS: usize = 30;

/// What the diagonal holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Poles {
    /// The values themselves.
    Plain,
    /// Their squares.
    Squared,
}

impl Poles {
    /// Returns the pole of `a` less that of `b`, with no cancellation of rounded terms.
    #[inline(always)]
    pub(super) fn gap(self, a: f64, b: f64) -> f64 {
        (a - b) * if self == Self::Squared { a + b } else { 1.0 }
    }
}

/// The pole of `origin`, plus `offset`.
#[derive(Clone, Copy, Default)]
pub(super) struct Root {
    origin: f64,
    offset: f64,
}

impl Root {
    /// Returns the pole of `value`, less this root.
    #[inline(always)]
    pub(super) fn below(self, poles: Poles, value: f64) -> f64 {
        poles.gap(value, self.origin) - self.offset
    }

    pub(super) fn value(self, poles: Poles) -> f64 {
        match poles {
            Poles::Plain => self.origin + self.offset,
            Poles::Squared => (self.origin * self.origin + self.offset).sqrt(),
        }
    }
}

/// `1 + sum of z[j]^2 / (pole[j] - x) = 0`. The values rise strictly, and no `z` is 0.
#[derive(Clone, Copy)]
struct Equation<'a> {
    poles: Poles,
    values: &'a [f64],
    z: &'a [f64],
}

impl Equation<'_> {
    /// Returns the sum of some terms at `x`, and its slope.
    #[inline(always)]
    fn terms(self, range: std::ops::Range<usize>, x: Root) -> [f64; 2] {
        let term = |value: f64, z: f64| {
            let ratio = z / x.below(self.poles, value);
            [z * ratio, ratio * ratio]
        };
        let ((values, rest), (z, last)) =
            (self.values[range.clone()].as_chunks::<LANES>(), self.z[range].as_chunks::<LANES>());
        let mut sums = [[0.0; LANES]; 2];
        for (values, z) in values.iter().zip(z) {
            for i in 0..LANES {
                let [term, slope] = term(values[i], z[i]);
                (sums[0][i], sums[1][i]) = (sums[0][i] + term, sums[1][i] + slope);
            }
        }
        let totals = std::hint::black_box(sums).map(|lanes| lanes.into_iter().sum());
        let others = rest.iter().zip(last).map(|(&value, &z)| term(value, z));
        others.fold(totals, |sums: [f64; 2], term| [sums[0] + term[0], sums[1] + term[1]])
    }

    /// Returns the root above pole `i`.
    #[inline(always)]
    fn root(self, i: usize) -> Root {
        let (Self { poles, values, z }, is_last) = (self, i + 1 == self.z.len());
        // The terms before `split` are modelled by one pole, and the others by the next.
        let split = if is_last { i } else { i + 1 };
        let reach = match is_last {
            true => z.iter().map(|z| z * z).sum(),
            false => poles.gap(values[split], values[i]),
        };
        if split == 0 {
            return Root { origin: values[0], offset: reach };
        }
        let (mut near, mut x) = (i, Root { origin: values[i], offset: reach / 2.0 });
        let (mut bounds, mut fixes_weight, mut before) = ([0.0, reach], true, 0.0_f64);
        for step in 0.. {
            let (low, high) = (self.terms(0..split, x), self.terms(split..z.len(), x));
            let (f, slope) = (1.0 + low[0] + high[0], low[1] + high[1]);
            if step == 0 && f < 0.0 && !is_last {
                (near, x) = (split, Root { origin: values[split], offset: -x.offset });
                bounds = [-reach, 0.0];
            }
            let noise = 2.0 * (1.0 + low[0].abs() + high[0].abs()) + x.offset.abs() * slope / 2.0;
            if f.abs() <= f64::EPSILON * noise && noise.is_finite() {
                break;
            }
            bounds[usize::from(f > 0.0)] = x.offset;
            fixes_weight ^= f * before > 0.0 && f.abs() > before.abs() / 10.0;
            before = f;

            // The model is `c - a / x + b / (gap - x)`.
            let (far, own) = if near == split { (split - 1, high[1]) } else { (split, low[1]) };
            let own = if fixes_weight { (z[near] / x.offset).powi(2) } else { own };
            let gap = poles.gap(values[far], x.origin);
            let (other, away) = ((slope - own).max(0.0), gap - x.offset);
            let (a, b, c) =
                (own * x.offset.powi(2), other * away * away, f + own * x.offset - other * away);
            let linear = c * gap + a + b;
            let surd = (linear * linear - 4.0 * c * a * gap).abs().sqrt();
            let surd = if is_last { -surd } else { surd };
            let guess = match linear * surd > 0.0 {
                true => 2.0 * a * gap / (linear + surd),
                false => (linear - surd) / (2.0 * c),
            };
            if guess == x.offset {
                break;
            }
            let is_inside = |x: f64| bounds[0] < x && x < bounds[1];
            let [least, most] = bounds.map(|x| x.abs().to_bits());
            let next = match step < STEPS {
                true if is_inside(guess) => guess,
                true => bounds[0].midpoint(bounds[1]),
                false => f64::from_bits(least.midpoint(most)).copysign(x.offset),
            };
            if !is_inside(next) {
                break;
            }
            x.offset = next;
        }
        x
    }
}

/// Returns the roots in rising order, and replaces `z` with the one for which they are exact.
pub(super) fn solve(poles: Poles, values: &[f64], z: &mut [f64]) -> Vec<Root> {
    let (mut roots, equation) = (vec![Root::default(); z.len()], Equation { poles, values, z });
    split_mut(&mut roots, 1, 32 * z.len() * z.len(), |numbers, roots| {
        vectorized(|| roots.iter_mut().zip(numbers).for_each(|(root, i)| *root = equation.root(i)));
    });
    split_mut(z, 1, 8 * values.len() * values.len(), |numbers, z| {
        let (own, mut squares) = (&values[numbers], vec![1.0; z.len()]);
        vectorized(|| {
            for (root, &pole) in roots.iter().zip(values) {
                for (square, &value) in squares.iter_mut().zip(own) {
                    let gap = if value == pole { -1.0 } else { poles.gap(value, pole) };
                    *square *= root.below(poles, value) / gap;
                }
            }
        });
        z.iter_mut().zip(squares).for_each(|(z, square)| *z = square.abs().sqrt().copysign(*z));
    });
    roots
}
