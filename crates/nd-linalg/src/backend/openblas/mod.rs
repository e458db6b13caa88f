//! The OpenBLAS back end, through CBLAS and LAPACKE.
//!
//! Each call takes its lengths from the arrays that it passes, by [`Packed`], and asserts that they
//! agree. So the `unsafe` blocks here rest on nothing outside this module.

mod gemm;
mod routines;

use cblas_sys::{CBLAS_DIAG, CBLAS_UPLO};
use lapacke::Layout::ColumnMajor;
use nd_index::{ArrayRef, Complex64, Element, Error, ErrorKind, Result};
// Naming the crate is what links the library.
use openblas_src as _;

use self::routines::Routines;
use super::{Driver, Engines, Kernels, NotConverged, elements, size};
use crate::Triangle;

pub(super) static ENGINES: Engines = Engines(&OpenBlas, &OpenBlas, &OpenBlas, &OpenBlas);

struct OpenBlas;

const LIMIT: usize = i32::MAX as usize;
/// OpenBLAS keeps to the calling thread for up to about this many multiplications.
const SERIAL_WORK: usize = 1 << 16;

/// A column-major matrix with no gaps, as LAPACK wants it.
struct Packed<'a, T> {
    data: &'a mut [T],
    rows: i32,
    cols: i32,
}

fn packed<T>(matrix: &mut ArrayRef<T>) -> Packed<'_, T> {
    let [rows, cols] =
        <[_; 2]>::from(size(matrix)).map(|len| i32::try_from(len).expect("the size was checked"));
    Packed { data: elements(matrix), rows, cols }
}

/// Passes on a positive status, which is about the matrix.
fn checked(status: i32) -> Result<(), usize> {
    assert!(status != -1010, "LAPACK could not allocate its workspace");
    assert!(status >= 0, "LAPACK refused its argument {}", -status);
    if status == 0 { Ok(()) } else { Err(status as usize) }
}

impl<T: Routines> Kernels<T> for OpenBlas {
    fn check_size(&self, operation: &'static str, rows: usize, cols: usize) -> Result<()> {
        // The largest workspace, of the complex `gesdd`, is within this.
        if rows
            .saturating_mul(cols)
            .saturating_add(rows.min(cols).saturating_pow(2).saturating_mul(5))
            <= LIMIT / 2
        {
            return Ok(());
        }
        let message = format_args!(
            "{rows} by {cols} is beyond LAPACK's 32-bit integers; faer has no such limit"
        );
        Err(Error::new(operation, ErrorKind::TooLarge, message))
    }

    fn has_own_threads(&self, work: usize) -> bool {
        work > SERIAL_WORK
    }

    fn gemm(
        &self,
        alpha: T,
        a: &ArrayRef<T>,
        b: &ArrayRef<T>,
        accumulates: bool,
        c: &mut ArrayRef<T>,
    ) {
        gemm::gemm(LIMIT, alpha, a, b, accumulates, c);
    }

    fn trsm(&self, a: &ArrayRef<T>, triangle: Triangle, unit: bool, b: &mut ArrayRef<T>) {
        let (n, triangle) = (
            size(b).0,
            if triangle == Triangle::Lower {
                CBLAS_UPLO::CblasLower
            } else {
                CBLAS_UPLO::CblasUpper
            },
        );
        let diagonal = if unit { CBLAS_DIAG::CblasUnit } else { CBLAS_DIAG::CblasNonUnit };
        assert!(a.shape() == [n, n] && a.t().as_slice().is_some());
        for mut part in b.chunks_mut(LIMIT / n, 1).expect("it is a matrix") {
            let b = packed(&mut part);
            // SAFETY: `a` is square and column-major, and as tall as `b`.
            unsafe { T::trsm(triangle, diagonal, b.rows, b.cols, a.as_ptr(), b.data.as_mut_ptr()) };
        }
    }

    fn getrf(&self, a: &mut ArrayRef<T>, swaps: &mut [usize]) {
        let a = packed(a);
        let mut pivots = vec![0; a.rows.min(a.cols) as usize];
        // SAFETY: there is room for the pivots. A zero pivot is left for the caller to find.
        let _ = checked(unsafe {
            (T::LAPACK.getrf)(ColumnMajor, a.rows, a.cols, a.data, a.rows, &mut pivots)
        });
        swaps.iter_mut().zip(pivots).for_each(|(swap, pivot)| *swap = pivot as usize - 1);
    }

    fn potrf(&self, a: &mut ArrayRef<T>) -> Result<(), usize> {
        let a = packed(a);
        assert_eq!(a.rows, a.cols);
        // SAFETY: the matrix is square.
        checked(unsafe { (T::LAPACK.potrf)(ColumnMajor, b'L', a.rows, a.data, a.rows) })
    }

    fn qr(&self, a: &mut ArrayRef<T>, q: &mut ArrayRef<T>) {
        let (a, q) = (packed(a), packed(q));
        let k = a.rows.min(a.cols);
        assert!(q.rows == a.rows && (k..=q.rows).contains(&q.cols));
        let (mut scales, reflectors) = (vec![T::ZERO; k as usize], ..k as usize * a.rows as usize);
        // SAFETY: there is a scale for each reflector, and `q` has room for them. Neither routine
        // has a positive status.
        unsafe {
            let _ = checked((T::LAPACK.geqrf)(
                ColumnMajor,
                a.rows,
                a.cols,
                a.data,
                a.rows,
                &mut scales,
            ));
            q.data[reflectors].copy_from_slice(&a.data[reflectors]);
            let _ =
                checked((T::LAPACK.orgqr)(ColumnMajor, q.rows, q.cols, k, q.data, q.rows, &scales));
        }
    }

    fn svd(
        &self,
        a: &mut ArrayRef<T>,
        s: &mut [T::Norm],
        factors: [&mut ArrayRef<T>; 2],
        driver: Driver,
    ) -> Result<(), NotConverged> {
        let (a, [u, vt]) = (packed(a), factors.map(packed));
        let (m, n, k) = (a.rows, a.cols, a.rows.min(a.cols));
        let job = match (u.rows, u.cols, vt.rows, vt.cols) {
            shapes if shapes == (m, k, k, n) => b'S',
            shapes if shapes == (m, m, n, n) => b'A',
            _ => b'N',
        };
        assert_eq!(s.len(), k as usize);
        let (ldvt, spare) = (vt.rows.max(1), &mut vec![T::Norm::ZERO; s.len()]);
        // SAFETY: the job asks only for what there is room for.
        let status = unsafe {
            match driver {
                Driver::Fastest => (T::LAPACK.gesdd)(
                    ColumnMajor,
                    job,
                    m,
                    n,
                    a.data,
                    m,
                    s,
                    u.data,
                    m,
                    vt.data,
                    ldvt,
                ),
                Driver::Qr => (T::LAPACK.gesvd)(
                    ColumnMajor,
                    job,
                    job,
                    m,
                    n,
                    a.data,
                    m,
                    s,
                    u.data,
                    m,
                    vt.data,
                    ldvt,
                    spare,
                ),
            }
        };
        checked(status).map_err(|_| NotConverged)
    }

    fn eigh(
        &self,
        a: &mut ArrayRef<T>,
        values: &mut [T::Norm],
        vectors: bool,
        driver: Driver,
    ) -> Result<(), NotConverged> {
        let (a, routine) =
            (packed(a), if driver == Driver::Qr { T::LAPACK.syev } else { T::LAPACK.syevd });
        assert!(a.rows == a.cols && values.len() == a.rows as usize);
        // SAFETY: the matrix is square, and there is room for the values.
        checked(unsafe {
            routine(
                ColumnMajor,
                if vectors { b'V' } else { b'N' },
                b'L',
                a.rows,
                a.data,
                a.rows,
                values,
            )
        })
        .map_err(|_| NotConverged)
    }

    fn eig(
        &self,
        a: &mut ArrayRef<T>,
        vectors: &mut ArrayRef<T>,
    ) -> Result<Vec<Complex64>, NotConverged> {
        let (a, vectors) = (packed(a), packed(vectors));
        assert_eq!(a.rows, a.cols);
        let job = if vectors.data.len() == a.data.len() { b'V' } else { b'N' };
        // SAFETY: the matrix is square, and the job asks only for what there is room for.
        let (status, values) = unsafe { T::geev(job, a.rows, a.data, vectors.data) };
        checked(status).map(|()| values).map_err(|_| NotConverged)
    }
}
