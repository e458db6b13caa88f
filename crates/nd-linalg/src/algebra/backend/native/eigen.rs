//! General eigenproblems.

use faer::dyn_stack::MemStack;
use faer::linalg::evd::hessenberg::{hessenberg_in_place, hessenberg_in_place_scratch};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_right_in_place_scratch as apply_scratch,
    apply_block_householder_sequence_on_the_right_in_place_with_conj as apply,
};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{Accum, ColMut, Conj, MatMut, MatRef, Par};
use nd_index::{ArrayRef, Complex64, Result, scratch};

use super::product::multiply;
use super::views::{mutable, shared};
use super::{Field, Native, repair, schur, workspace, zeros};
use crate::algebra::backend::{Eigensolver, Failure, elements, size};

/// Overwrites `a` with the upper Hessenberg H of `a = Q H Q^H`, and `q`, which is zeros or empty, with Q.
pub(super) fn hessenberg<T: Field>(mut a: MatMut<'_, T>, mut q: MatMut<'_, T>) -> Result<()> {
    let n = a.nrows();
    q.as_mut().diagonal_mut().fill(T::ONE);
    if n < 3 {
        return Ok(());
    }
    let block = recommended_block_size::<T>(n - 1, n - 1);
    let mut factors = zeros(block, n - 1)?;
    let request = hessenberg_in_place_scratch::<T>(n, block, Par::Seq, Default::default());
    let mut room = workspace(request.or(apply_scratch::<T>(n - 1, block, n - 1)))?;
    let stack = MemStack::new(&mut room);
    hessenberg_in_place(a.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
    if q.nrows() > 0 {
        let reflectors = a.as_ref().get(1.., ..n - 1);
        apply(reflectors, factors.as_ref(), Conj::No, q.get_mut(1.., 1..), Par::Seq, stack);
    }
    (0..n - 2).for_each(|j| a.as_mut().get_mut(j + 2.., j).fill(T::ZERO));
    Ok(())
}

/// Tells whether the sums of `values` and of their squares are the traces of `a` and of its square.
/// faer does not say when its iteration gives up.
fn fit_traces(a: MatRef<'_, f64>, values: &[Complex64]) -> bool {
    let n = a.nrows();
    let norm = a.norm_l2();
    let tolerance = 100.0 * n as f64 * f64::EPSILON * norm;
    let square_trace: f64 =
        (0..n).map(|i| (0..n).map(|j| a[(i, j)] * a[(j, i)]).sum::<f64>()).sum();
    let first = values.iter().sum::<Complex64>() - a.diagonal().column_vector().sum();
    let second = values.iter().map(|z| z * z).sum::<Complex64>() - square_trace;
    first.norm() <= tolerance && second.norm() <= tolerance * norm
}

impl Eigensolver<f64> for Native {
    fn eig(
        &self,
        a: &mut ArrayRef<f64>,
        vectors: &mut ArrayRef<f64>,
    ) -> Result<Vec<Complex64>, Failure> {
        let n = size(a).0;
        let is_wanted = !vectors.is_empty();
        let right = if is_wanted { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let request = evd::evd_scratch::<f64>(
            n,
            ComputeEigenvectors::No,
            right,
            Par::Seq,
            Default::default(),
        );
        let mut room = workspace(request)?;
        let [mut re, mut im] = [vec![0.0; n], vec![0.0; n]];
        let [s_re, s_im] =
            [&mut re, &mut im].map(|part| ColMut::from_slice_mut(part).as_diagonal_mut());
        let right = is_wanted.then(|| mutable(vectors));
        let stack = MemStack::new(&mut room);
        evd::evd_real(shared(a), s_re, s_im, None, right, Par::Seq, stack, Default::default())
            .map_err(|_| Failure::NotConverged)?;
        drop(room);

        let values: Vec<_> =
            re.into_iter().zip(im).map(|(re, im)| Complex64::new(re, im)).collect();
        if !fit_traces(shared(a), &values) {
            return Err(Failure::NotConverged);
        }
        if is_wanted && n > 1 {
            repair::check(shared(a), &values, mutable(vectors))?;
        }
        Ok(values)
    }
}

impl Eigensolver<Complex64> for Native {
    fn eig(
        &self,
        a: &mut ArrayRef<Complex64>,
        vectors: &mut ArrayRef<Complex64>,
    ) -> Result<Vec<Complex64>, Failure> {
        let n = size(a).0;
        let side = size(vectors).0;
        let mut q = scratch::filled("eig", side * side, Complex64::ZERO)?;
        hessenberg(mutable(a), MatMut::from_column_major_slice_mut(&mut q, side, side))?;
        schur::triangularise(elements(a), &mut q, n)?;
        let values = (0..n).map(|i| a[[i, i]]).collect();
        if side > 0 {
            schur::into_eigenvectors(elements(a), n);
            let q = MatRef::from_column_major_slice(&q, n, n);
            multiply(mutable(vectors), Accum::Replace, q, shared(a), Complex64::ONE);
        }
        Ok(values)
    }
}
