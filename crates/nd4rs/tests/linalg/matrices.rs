//! Hard matrices, and LAPACK's test of a decomposition, in plain `Complex64` loops.

use nd4rs::Inexact;
use nd4rs::prelude::*;

use crate::products::naive_matmul;
use crate::support::*;

pub(crate) type Matrix = Model<Complex64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Random,
    /// Each column repeats one of the first two, or is zero.
    RankDeficient,
    /// A product through a diagonal that falls to the type's epsilon.
    IllConditioned,
    Huge,
    Tiny,
}

pub(crate) fn exact<T: Element>(array: &ArrayRef<T>) -> Matrix {
    Model::of(array).map(T::cast)
}

pub(crate) fn times(a: &Matrix, b: &Matrix) -> Matrix {
    naive_matmul(a, b)
}

pub(crate) fn adjoint(a: &Matrix) -> Matrix {
    Model::from_fn(&[a.shape[1], a.shape[0]], |i| a.at(&[i[1], i[0]]).conj())
}

/// Returns the matrix of `shape` with `values` on its diagonal.
pub(crate) fn diagonal(values: &[Complex64], shape: [usize; 2]) -> Matrix {
    Model::from_fn(&shape, |i| if i[0] == i[1] { values[i[0]] } else { Complex64::ZERO })
}

pub(crate) fn identity(n: usize) -> Matrix {
    diagonal(&vec![Complex64::ONE; n], [n, n])
}

/// Returns the largest sum of magnitudes down a column, or NaN.
pub(crate) fn norm(a: &Matrix) -> f64 {
    let sums = a.groups(&[0]).data.into_iter().map(|column| column.iter().map(|z| z.norm()).sum());
    sums.fold(0.0, |most, sum: f64| if sum > most || sum.is_nan() { sum } else { most })
}

/// One test matrix, in some layout.
pub(crate) struct Sample<T> {
    pub(crate) kind: Kind,
    pub(crate) laid: Laid<T>,
    pub(crate) a: Matrix,
    /// The larger of its lengths.
    n: usize,
}

impl<T: Inexact> Sample<T> {
    /// Asserts that `found` and `wanted` differ by under 30, in units of `n * epsilon * size`.
    #[track_caller]
    pub(crate) fn near(&self, found: &Matrix, wanted: &Matrix, size: f64) {
        assert_eq!(found.shape, wanted.shape);
        let distance = norm(&found.zip(wanted, |a, b| a - b));
        let ratio = distance / size / (self.n as f64 * T::Norm::EPSILON.to_f64());
        assert!(distance == 0.0 || ratio < 30.0, "the ratio is {ratio}");
    }

    #[track_caller]
    pub(crate) fn is(&self, found: &Matrix) {
        self.near(found, &self.a, norm(&self.a));
    }

    #[track_caller]
    pub(crate) fn orthonormal(&self, columns: &Matrix) {
        self.near(&times(&adjoint(columns), columns), &identity(columns.shape[1]), 1.0);
    }
}

pub(crate) const SQUARE: &[[usize; 2]] =
    &[[0, 0], [1, 1], [2, 2], [3, 3], [5, 5], [7, 7], [19, 19], [70, 70]];
pub(crate) const ANY: &[[usize; 2]] = &[
    [0, 0],
    [0, 3],
    [3, 0],
    [1, 1],
    [1, 5],
    [6, 1],
    [2, 4],
    [6, 5],
    [4, 4],
    [12, 9],
    [13, 2],
    [40, 7],
    [7, 40],
    [33, 30],
    [130, 55],
    [52, 60],
];

/// Calls `check` on each kind of matrix of each shape, after `prepare`. Small shapes come in every
/// layout family, and large ones take the families in turn.
pub(crate) fn samples<T: Inexact>(
    shapes: &[[usize; 2]],
    prepare: fn(Matrix) -> Matrix,
    check: impl Fn(&mut Rng, &Sample<T>),
) {
    let (mut rng, mut families) = (Rng::with_seed(60), FAMILIES.into_iter().cycle());
    let reach = T::Norm::MAX.to_f64().powf(0.85);
    for (&[m, n], kind) in shapes.iter().flat_map(|shape| {
        [Kind::Random, Kind::RankDeficient, Kind::IllConditioned, Kind::Huge, Kind::Tiny]
            .map(|kind| (shape, kind))
    }) {
        for family in families.by_ref().take(if m * n < 100 { FAMILIES.len() } else { 1 }) {
            let _case = Case(format!("{kind:?} {m} x {n} of {}, {family:?}", T::DTYPE));
            let mut random = |shape: [usize; 2]| {
                Model::from_fn(&shape, |_| fraction::<T>(&mut rng).cast::<Complex64>())
            };
            let (base, k) = (random([m, n]), m.min(n));
            let fall =
                |i: usize| Complex64::from(T::Norm::EPSILON.to_f64().powf(i as f64 / k as f64));
            let a = prepare(match kind {
                Kind::RankDeficient => Model::from_fn(&[m, n], |i| {
                    if i[1] % 3 == 2 { Complex64::ZERO } else { base.at(&[i[0], i[1] % 3]) }
                }),
                Kind::IllConditioned => times(
                    &times(
                        &random([m, k]),
                        &diagonal(&(0..k).map(fall).collect::<Vec<_>>(), [k, k]),
                    ),
                    &random([k, n]),
                ),
                _ => base,
            });
            let scale = match kind {
                Kind::Huge => reach,
                Kind::Tiny => reach.recip(),
                _ => 1.0,
            };
            let mut laid =
                Laid::new(&mut rng, &[m, n], family.writable(), |_| f64::NAN.cast::<T>());
            laid.places()
                .data
                .into_iter()
                .zip(&a.data)
                .for_each(|(place, z)| laid.memory[place] = (z * scale).cast());
            check(&mut rng, &Sample { kind, a: laid.model().map(T::cast), laid, n: m.max(n) });
        }
    }
}

/// Calls a generic check on the four types that LAPACK has.
macro_rules! each_type {
    ($check:ident) => {{
        $check::<f32>();
        $check::<f64>();
        $check::<Complex32>();
        $check::<Complex64>();
    }};
}

pub(crate) use each_type;
