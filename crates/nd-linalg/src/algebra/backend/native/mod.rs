//! The back end in pure Rust: our own routines, on faer's matrices and with some of its kernels.
//!
//! faer is never given threads. Its waiting workers take other tasks from rayon's pool, which hangs a
//! caller that holds a lock, and they are gone after a `fork`.

mod band;
mod cholesky;
mod lu;
mod product;
mod qr;
mod reduce;
mod schur;
mod svd;
#[allow(unsafe_code)]
mod views;

use faer::linalg::triangular_solve as triangular;
use faer::traits::ComplexField;
use faer::{Accum, Mat, MatRef, Par};
use nd_index::{ArrayRef, Error, ErrorKind, Inexact, Result};

use self::views::{mutable, shared};
use super::{Driver, Failure, Library, Routines, elements, size};
use crate::Triangle;

pub(super) static LIBRARY: Library =
    Library { routines: (&Native, &Native, &Native, &Native), eigensolvers: (&Native, &Native) };

struct Native;

/// One of the four types that faer and LAPACK share.
trait Field: Inexact + ComplexField {}

impl<T: Inexact + ComplexField> Field for T {}

#[cold]
fn no_memory(bytes: usize) -> Error {
    let message = format_args!("the working memory is too large: cannot allocate {bytes} bytes");
    Error::new("decompose", ErrorKind::TooLarge, message)
}

fn zeros<T: Field>(rows: usize, cols: usize) -> Result<Mat<T>> {
    let mut matrix = Mat::new();
    let bytes = rows.saturating_mul(cols).saturating_mul(size_of::<T>());
    matrix.try_reserve(rows, cols).map_err(|_| no_memory(bytes))?;
    views::grow_with_zeros(&mut matrix, rows, cols);
    Ok(matrix)
}

fn identity<T: Field>(n: usize) -> Result<Mat<T>> {
    let mut matrix = zeros(n, n)?;
    matrix.diagonal_mut().fill(T::ONE);
    Ok(matrix)
}

fn copy<T: Field>(source: MatRef<'_, T>) -> Result<Mat<T>> {
    let mut matrix = zeros(source.nrows(), source.ncols())?;
    product::copy_columns(matrix.as_mut(), source);
    Ok(matrix)
}

impl<T: Field> Routines<T> for Native {
    fn gemm(
        &self,
        alpha: T,
        a: &ArrayRef<T>,
        b: &ArrayRef<T>,
        accumulates: bool,
        c: &mut ArrayRef<T>,
    ) {
        let mode = if accumulates { Accum::Add } else { Accum::Replace };
        product::multiply(mutable(c), mode, shared(a), shared(b), alpha);
    }

    fn trsm(&self, a: &ArrayRef<T>, triangle: Triangle, unit: bool, b: &mut ArrayRef<T>) {
        let (a, par) = (shared(a), Par::Seq);
        product::for_columns(mutable(b), [a.nrows(); 2], |_, b| match (triangle, unit) {
            (Triangle::Lower, false) => triangular::solve_lower_triangular_in_place(a, b, par),
            (Triangle::Lower, true) => triangular::solve_unit_lower_triangular_in_place(a, b, par),
            (Triangle::Upper, false) => triangular::solve_upper_triangular_in_place(a, b, par),
            (Triangle::Upper, true) => triangular::solve_unit_upper_triangular_in_place(a, b, par),
        });
    }

    fn getrf(&self, a: &mut ArrayRef<T>, swaps: &mut [usize]) {
        let rows = size(a).0;
        lu::factor(elements(a), rows, 0, swaps);
    }

    fn potrf(&self, a: &mut ArrayRef<T>) -> Result<(), usize> {
        cholesky::factor(mutable(a))
    }

    fn qr(&self, a: &mut ArrayRef<T>, q: &mut ArrayRef<T>) -> Result<()> {
        let (reflectors, r) = qr::factor(mutable(a))?;
        if !q.is_empty() {
            mutable(q).diagonal_mut().fill(T::ONE);
            reflectors.apply(mutable(q), true)?;
        }
        product::copy_columns(mutable(a).subrows_mut(0, r.nrows()), r.as_ref());
        Ok(())
    }

    fn svd(
        &self,
        a: &mut ArrayRef<T>,
        s: &mut [T::Norm],
        [u, vt]: [&mut ArrayRef<T>; 2],
        _: Driver,
    ) -> Result<(), Failure> {
        if size(a).0 >= size(a).1 {
            return svd::tall(mutable(a), s, mutable(u), mutable(vt));
        }
        let mut transposed = copy(shared(a).transpose())?;
        svd::tall(transposed.as_mut(), s, mutable(vt).transpose_mut(), mutable(u).transpose_mut())
    }

    fn eigh(
        &self,
        a: &mut ArrayRef<T>,
        values: &mut [T::Norm],
        vectors: bool,
        _: Driver,
    ) -> Result<(), Failure> {
        band::eigh(mutable(a), values, vectors)
    }
}
