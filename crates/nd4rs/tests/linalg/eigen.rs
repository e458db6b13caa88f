//! General eigenproblems that are large enough for many shifts at once, or known to be hard.

use std::f64::consts::TAU;

use nd4rs::prelude::*;
use nd4rs::{Inexact, Result, Rng};

use crate::scale::residual;
use crate::suite;
use crate::support::*;

/// Returns a unitary matrix.
fn basis<T: Inexact>(n: usize) -> Result<Array<T>> {
    let parts = Rng::new(n as u64).normal([2, n, n], 0.0, 1.0)?;
    let a =
        Array::from_fn([n, n], |i| Complex64::new(parts[[0, i[0], i[1]]], parts[[1, i[0], i[1]]]));
    Ok(a.cast::<T>().qr()?.q)
}

/// Holds the vectors of `a` to LAPACK's criterion, and returns the values that came with them, and those that came alone.
fn decompose<T: Inexact>(a: &ArrayRef<T>) -> Result<[Array<Complex64>; 2]> {
    let eig = a.eig()?;
    let error = residual(a, &eig.values, &eig.vectors) / (a.shape()[0] as f64 * f64::EPSILON);
    assert!(error < 30.0, "{error}");
    Ok([eig.values.cast(), a.eigvals()?.cast()])
}

/// Checks that `a` has each of the `wanted` values, as often as it is listed.
fn check_values<T: Inexact>(a: &ArrayRef<T>, wanted: &[Complex64]) -> Result<()> {
    let bound = 30.0 * wanted.len() as f64 * f64::EPSILON;
    for found in decompose(a)? {
        let mut left = Vec::from_iter(found.iter().copied());
        for value in wanted {
            let place = left.iter().position(|z| (z - value).norm() < bound);
            left.swap_remove(place.unwrap_or_else(|| panic!("{value} is not in {found}")));
        }
    }
    Ok(())
}

/// Hides the `pairs` of conjugates and the `reals` in a full matrix, whose values are well conditioned.
fn check_hidden<T: Inexact>(pairs: &[Complex64], reals: &[f64]) -> Result<()> {
    let n = 2 * pairs.len() + reals.len();
    let _case = Case(format!("{} pairs in {n} of {}", pairs.len(), T::DTYPE));
    let mut wanted = Vec::from_iter(pairs.iter().flat_map(|z| [*z, z.conj()]));
    wanted.extend(reals.iter().map(Complex64::from));
    let blocks = Array::from_fn([n, n], |i| match i[0] == i[1] {
        true => wanted[i[0]].re,
        false if i[0] == i[1] ^ 1 => wanted[i[0]].im,
        false => 0.0,
    });
    let q = basis::<T>(n)?;
    let adjoint = q.t().map(|x| x.cast::<Complex64>().conj().cast::<T>());
    check_values(&q.matmul(&blocks.cast::<T>())?.matmul(&adjoint)?, &wanted)
}

fn check_known_spectra<T: Inexact>() -> Result<()> {
    let spiral = |count: usize| {
        Vec::from_iter(
            (1..=count)
                .map(|k| Complex64::from_polar((k as f64 / count as f64).sqrt(), 2.4 * k as f64)),
        )
    };
    let line = |count: usize| Vec::from_iter((0..count).map(|k| (k as f64).sin()));
    // These lie on both sides of the order from which there are many shifts, and of that from which they form two chains.
    for (pairs, reals) in [(30, 4), (31, 3), (0, 90), (50, 0), (61, 25), (140, 21)] {
        check_hidden::<T>(&spiral(pairs), &line(reals))?;
    }
    check_hidden::<T>(&[Complex64::I; 30], &[-1.0; 45])
}

/// The usual shifts are all zero for these, and make no progress.
fn check_cycles<T: Inexact>() -> Result<()> {
    for n in [3, 4, 10, 65, 150] {
        let _case = Case(format!("{n} of {}", T::DTYPE));
        let roots = Vec::from_iter((0..n).map(|k| Complex64::cis(TAU * k as f64 / n as f64)));
        check_values(&Array::from_fn([n, n], |i| (i[0] == (i[1] + 1) % n).cast::<T>()), &roots)?;
    }
    Ok(())
}

suite! {
    fn known_spectra_are_found() {
        check_known_spectra::<f64>()?;
        check_known_spectra::<Complex64>()?;
    }

    fn known_spectra_are_found_on_many_threads() {
        let backend = nd4rs::linalg::Backend::current();
        in_pool(8, || backend.scope(check_known_spectra::<f64>))?;
    }

    fn cycles_converge() {
        check_cycles::<f64>()?;
        check_cycles::<Complex64>()?;
    }

    fn matrices_far_from_normal_keep_their_vectors() {
        let n = 120;
        let frank = Array::from_fn([n, n], |i| (n - i[0].max(i[1])) as f64).triu(-1)?;
        let grcar = Array::<f64>::ones([n, n]).triu(0)?.tril(3)? - Array::ones([n - 1]).diag(-1)?;
        let q = basis::<f64>(n)?;
        let jordan = q.matmul(&Array::ones([n - 1]).diag(1)?)?.matmul(&q.t())?;
        for a in [frank.view(), frank.t(), grcar.view(), jordan.view()] {
            decompose(&a)?;
            decompose(&(a.cast::<Complex64>() * Complex64::new(0.6, 0.8)))?;
        }
    }

    fn a_tiny_block_has_its_own_values() {
        let mut a = Array::<f64>::zeros([4, 4]);
        a[[0, 0]] = 1e200;
        a.put(s![1.., 1..], array![[4.0, 1.0, 2.0], [1.0, 3.0, 1.0], [2.0, 1.0, 4.0]])?;
        let root = 17_f64.sqrt();
        let wanted = array![2.0, (9.0 - root) / 2.0, (9.0 + root) / 2.0, 1e200];
        for values in [a.eigvals()?, a.cast::<Complex64>().eigvals()?] {
            assert!(values.abs().sorted(0)?.allclose(&wanted, 1e-13, 0.0), "{values}");
        }
    }

    fn a_slow_block_is_not_judged_by_a_huge_one() {
        let link = 1e-3_f64;
        let mut a = Array::<f64>::zeros([5, 5]);
        a[[0, 0]] = 1e20;
        a.put(s![1.., 1..], array![[0.0, 1.0, 0.0, 0.0], [-1.0, 0.0, 1.0, 0.0], [0.0, 1.0, 0.0, link], [0.0, 0.0, -link, 0.0]])?;
        // The block's polynomial is `x^4 + link^2 x^2 + link^2`.
        let size = link.sqrt();
        assert!(a.eigvals()?.abs().sorted(0)?.allclose(array![size, size, size, size, 1e20], 1e-9, 0.0));
    }

    fn a_small_matrix_has_the_order_and_signs_of_numpy() {
        let eig = array![[1.0_f64, 2.0], [3.0, 4.0]].eig()?;
        assert!(eig.values.real().allclose(array![-0.3722813232690143, 5.372281323269014], 1e-14, 0.0));
        assert!(eig.vectors.real().allclose(array![[-0.82456484, -0.41597356], [0.56576746, -0.90937671]], 0.0, 1e-8));
    }
}

#[cfg(feature = "faer")]
#[test]
fn a_graded_pair_keeps_its_small_value() -> Result<()> {
    let a = array![[1e-20, 1e-15], [1e-15, 1.0_f64]];
    for a in [a.view(), a.slice(s![..;-1, ..;-1])?] {
        let values = nd4rs::linalg::Backend::Faer.scope(|| a.eigvals())?;
        assert!(
            values.abs().sorted(0)?.allclose(array![1e-20 - 1e-30, 1.0], 1e-15, 0.0),
            "{values}"
        );
    }
    Ok(())
}
