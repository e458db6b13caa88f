//! The OpenBLAS back end, through CBLAS and LAPACKE.
//!
//! Each call takes its lengths from the arrays that it passes, by [`Packed`], and asserts that they
//! agree. So the `unsafe` blocks here rest on nothing outside this module.

mod gemm;
mod routines;
mod stack;

use cblas_sys::{CBLAS_DIAG, CBLAS_TRANSPOSE, CBLAS_UPLO};
use lapacke::Layout::ColumnMajor;
use nd_index::{ArrayRef, Complex64, Element, Error, ErrorKind, Float, Result, scratch};
// Naming the crate is what links the library.
use openblas_src as _;

use self::routines::{Lapack, Workspace};
use super::{Driver, Eigensolver, Failure, Library, Routines, elements, size};
use crate::Triangle;

pub(super) static LIBRARY: Library = Library {
    routines: (&OpenBlas, &OpenBlas, &OpenBlas, &OpenBlas),
    eigensolvers: (&OpenBlas, &OpenBlas),
};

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
    assert!(status >= 0, "LAPACK refused its argument {}", -status);
    if status == 0 { Ok(()) } else { Err(status as usize) }
}

/// The workspaces of a routine that are not of its element type. LAPACK's manual gives their lengths.
#[derive(Default)]
struct Extra {
    /// Only complex routines have this one.
    reals: usize,
    integers: usize,
}

/// Asks a `routine` for a matrix of `rows` by `cols` what workspace it wants, and calls it with that.
/// Returns whether it converged.
fn call<T: Lapack>(
    [rows, cols]: [i32; 2],
    extra: Extra,
    mut routine: impl FnMut(Workspace<'_, T>) -> i32,
) -> Result<bool> {
    let reals = if T::DTYPE.is_complex() { extra.reals } else { 0 };
    let reals = &mut scratch::filled("decompose", reals.max(1), Element::ZERO)?;
    let integers = &mut vec![0; extra.integers.max(1)];
    let mut wanted = [T::ZERO];
    _ = checked(routine(Workspace { work: &mut wanted, len: -1, reals, integers }));
    // The answer is a float, which may have been rounded down.
    let len = (wanted[0].cast::<f64>() * (1.0 + T::Norm::EPSILON.to_f64())) as i32;
    let work = &mut scratch::filled("decompose", len.max(1) as usize, T::ZERO)?;
    let room = Workspace { work, len: len.max(1), reals, integers };
    Ok(checked(stack::for_lapack(rows, cols, || routine(room))).is_ok())
}

fn converged(outcome: Result<bool>) -> Result<(), Failure> {
    if outcome? { Ok(()) } else { Err(Failure::NotConverged) }
}

impl<T: Lapack> Routines<T> for OpenBlas {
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
        gemm::multiply(alpha, a, b, accumulates, c);
    }

    fn trsm(&self, a: &ArrayRef<T>, triangle: Triangle, unit: bool, b: &mut ArrayRef<T>) {
        let n = size(b).0;
        // A row-major matrix is the transpose of a column-major one, which has the other triangle.
        let is_column_major = a.t().as_slice().is_some();
        let transpose = if is_column_major {
            CBLAS_TRANSPOSE::CblasNoTrans
        } else {
            CBLAS_TRANSPOSE::CblasTrans
        };
        let is_lower = (triangle == Triangle::Lower) == is_column_major;
        let triangle = if is_lower { CBLAS_UPLO::CblasLower } else { CBLAS_UPLO::CblasUpper };
        let diagonal = if unit { CBLAS_DIAG::CblasUnit } else { CBLAS_DIAG::CblasNonUnit };
        assert!(a.shape() == [n, n] && (is_column_major || a.as_slice().is_some()));
        for mut part in b.chunks_mut(LIMIT / n, 1).expect("it is a matrix") {
            let b = packed(&mut part);
            // SAFETY: `a` is square with no gaps, and as tall as `b`.
            stack::for_blas([n, n, b.cols as usize], || unsafe {
                T::trsm(
                    triangle,
                    transpose,
                    diagonal,
                    b.rows,
                    b.cols,
                    a.as_ptr(),
                    b.data.as_mut_ptr(),
                )
            });
        }
    }

    fn getrf(&self, a: &mut ArrayRef<T>, swaps: &mut [usize]) {
        let a = packed(a);
        let mut pivots = vec![0; a.rows.min(a.cols) as usize];
        // SAFETY: there is room for the pivots. A zero pivot is left for the caller to find.
        _ = checked(stack::for_lapack(a.rows, a.cols, || unsafe {
            T::GETRF(ColumnMajor, a.rows, a.cols, a.data, a.rows, &mut pivots)
        }));
        swaps.iter_mut().zip(pivots).for_each(|(swap, pivot)| *swap = pivot as usize - 1);
    }

    fn potrf(&self, a: &mut ArrayRef<T>) -> Result<(), usize> {
        let a = packed(a);
        assert_eq!(a.rows, a.cols);
        // SAFETY: the matrix is square.
        checked(stack::for_lapack(a.rows, a.cols, || unsafe {
            T::POTRF(ColumnMajor, b'L', a.rows, a.data, a.rows)
        }))
    }

    fn qr(&self, a: &mut ArrayRef<T>, q: &mut ArrayRef<T>) -> Result<()> {
        let mut a = packed(a);
        let mut q = packed(q);
        let k = a.rows.min(a.cols);
        let mut scales = vec![T::ZERO; k as usize];
        // SAFETY: there is a scale for each reflector. Neither routine has a positive status.
        call([a.rows, a.cols], Extra::default(), |room| unsafe {
            T::geqrf(&mut a, &mut scales, room)
        })?;
        if q.data.is_empty() {
            return Ok(());
        }
        assert!(q.rows == a.rows && (k..=q.rows).contains(&q.cols));
        let reflectors = ..k as usize * a.rows as usize;
        q.data[reflectors].copy_from_slice(&a.data[reflectors]);
        // SAFETY: `q` holds a reflector for each scale, and has no more columns than rows.
        call([q.rows, q.cols], Extra::default(), |room| unsafe { T::orgqr(&mut q, &scales, room) })
            .map(drop)
    }

    fn svd(
        &self,
        a: &mut ArrayRef<T>,
        s: &mut [T::Norm],
        factors: [&mut ArrayRef<T>; 2],
        driver: Driver,
    ) -> Result<(), Failure> {
        let mut a = packed(a);
        let [mut u, mut vt] = factors.map(packed);
        let (m, n, k) = (a.rows, a.cols, a.rows.min(a.cols));
        let job = match (u.rows, u.cols, vt.rows, vt.cols) {
            shapes if shapes == (m, k, k, n) => b'S',
            shapes if shapes == (m, m, n, n) => b'A',
            _ => b'N',
        };
        let [least, most] = [k, m.max(n)].map(|len| len as usize);
        assert_eq!(s.len(), least);
        let reals = match (driver, job) {
            (Driver::Qr, _) | (_, b'N') => 7 * least,
            _ => least * (5 * least + 7).max(2 * (most + least) + 1),
        };
        let routine = if driver == Driver::Qr { T::gesvd } else { T::gesdd };
        // SAFETY: the job asks only for what there is room for, and the workspaces are as documented.
        converged(call([m, n], Extra { reals, integers: 8 * least }, |room| unsafe {
            routine(job, &mut a, s, &mut u, &mut vt, room)
        }))
    }

    fn eigh(
        &self,
        a: &mut ArrayRef<T>,
        values: &mut [T::Norm],
        vectors: bool,
        driver: Driver,
    ) -> Result<(), Failure> {
        let mut a = packed(a);
        let n = values.len();
        assert!(a.rows == a.cols && n == a.rows as usize);
        let job = if vectors { b'V' } else { b'N' };
        let reals = 1 + 5 * n + if vectors && driver == Driver::Fastest { 2 * n * n } else { 0 };
        let routine = if driver == Driver::Qr { T::syev } else { T::syevd };
        // SAFETY: the matrix is square, there is room for the values, and the workspaces are as documented.
        converged(call([a.rows; 2], Extra { reals, integers: 3 + 5 * n }, |room| unsafe {
            routine(job, &mut a, values, room)
        }))
    }
}

/// Returns the job and the order for `geev`, having checked that there is room for what it asks for.
fn geev_job<T>(a: &Packed<'_, T>, vectors: &Packed<'_, T>) -> (u8, i32) {
    assert_eq!(a.rows, a.cols);
    (if vectors.data.len() == a.data.len() { b'V' } else { b'N' }, a.rows)
}

impl Eigensolver<f64> for OpenBlas {
    fn eig(
        &self,
        a: &mut ArrayRef<f64>,
        vectors: &mut ArrayRef<f64>,
    ) -> Result<Vec<Complex64>, Failure> {
        let [a, v] = [a, vectors].map(packed);
        let (job, n) = geev_job(&a, &v);
        let [mut re, mut im] = [(); 2].map(|()| vec![0.0; n as usize]);
        // SAFETY: `geev_job` checked the matrices, and there is room for the values.
        converged(call([n; 2], Extra::default(), |Workspace { work, len, .. }| unsafe {
            lapacke::dgeev_work(
                ColumnMajor,
                b'N',
                job,
                n,
                a.data,
                n,
                &mut re,
                &mut im,
                &mut [],
                1,
                v.data,
                n,
                work,
                len,
            )
        }))?;
        Ok(re.into_iter().zip(im).map(|(re, im)| Complex64::new(re, im)).collect())
    }
}

impl Eigensolver<Complex64> for OpenBlas {
    fn eig(
        &self,
        a: &mut ArrayRef<Complex64>,
        vectors: &mut ArrayRef<Complex64>,
    ) -> Result<Vec<Complex64>, Failure> {
        let [a, v] = [a, vectors].map(packed);
        let (job, n) = geev_job(&a, &v);
        let mut values = vec![Complex64::ZERO; n as usize];
        let extra = Extra { reals: 2 * values.len(), integers: 0 };
        // SAFETY: `geev_job` checked the matrices, there is room for the values, and the workspaces are as
        // documented.
        converged(call([n; 2], extra, |Workspace { work, len, reals, .. }| unsafe {
            lapacke::zgeev_work(
                ColumnMajor,
                b'N',
                job,
                n,
                a.data,
                n,
                &mut values,
                &mut [],
                1,
                v.data,
                n,
                work,
                len,
                reals,
            )
        }))?;
        Ok(values)
    }
}
