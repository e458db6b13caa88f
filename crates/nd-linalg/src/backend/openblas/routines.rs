//! The BLAS and LAPACK routines of each element type, under one signature.

use cblas_sys::{CBLAS_DIAG, CBLAS_LAYOUT, CBLAS_SIDE, CBLAS_TRANSPOSE, CBLAS_UPLO};
use lapacke::Layout;
use nd_index::{Complex32, Complex64, Element, Inexact};

/// A matrix for BLAS: its first element, and the distance between its columns.
pub(super) type Matrix<P> = (P, i32);

type Reals<T> = [<T as Element>::Norm];
type Eigh<T> = unsafe fn(Layout, u8, u8, i32, &mut [T], i32, &mut Reals<T>) -> i32;

/// LAPACKE's functions. The complex types' have `he` and `un` in their names, for `sy` and `or`.
#[allow(clippy::type_complexity)]
pub(super) struct Lapack<T: Element> {
    pub(super) getrf: unsafe fn(Layout, i32, i32, &mut [T], i32, &mut [i32]) -> i32,
    pub(super) potrf: unsafe fn(Layout, u8, i32, &mut [T], i32) -> i32,
    pub(super) geqrf: unsafe fn(Layout, i32, i32, &mut [T], i32, &mut [T]) -> i32,
    pub(super) orgqr: unsafe fn(Layout, i32, i32, i32, &mut [T], i32, &[T]) -> i32,
    pub(super) gesdd: unsafe fn(
        Layout,
        u8,
        i32,
        i32,
        &mut [T],
        i32,
        &mut Reals<T>,
        &mut [T],
        i32,
        &mut [T],
        i32,
    ) -> i32,
    pub(super) gesvd: unsafe fn(
        Layout,
        u8,
        u8,
        i32,
        i32,
        &mut [T],
        i32,
        &mut Reals<T>,
        &mut [T],
        i32,
        &mut [T],
        i32,
        &mut Reals<T>,
    ) -> i32,
    pub(super) syev: Eigh<T>,
    pub(super) syevd: Eigh<T>,
}

pub(super) trait Routines: Inexact {
    const LAPACK: Lapack<Self>;

    /// # Safety
    /// As for column-major `cblas_?gemm`, with the lengths `[m, n, k]` and the scalars alpha and beta.
    unsafe fn gemm(
        transposes: [CBLAS_TRANSPOSE; 2],
        lengths: [i32; 3],
        scalars: [Self; 2],
        a: Matrix<*const Self>,
        b: Matrix<*const Self>,
        c: Matrix<*mut Self>,
    );

    /// # Safety
    /// As for column-major `cblas_?trsm` from the left, of `m` by `n` with no gaps.
    unsafe fn trsm(
        triangle: CBLAS_UPLO,
        diagonal: CBLAS_DIAG,
        m: i32,
        n: i32,
        a: *const Self,
        b: *mut Self,
    );

    /// Returns the status and the eigenvalues.
    ///
    /// # Safety
    /// As for column-major `LAPACKE_?geev` of the right vectors, of order `n` with no gaps.
    unsafe fn geev(job: u8, n: i32, a: &mut [Self], vectors: &mut [Self]) -> (i32, Vec<Complex64>);
}

macro_rules! routines {
    ($($type:ty: $kind:ident $gemm:ident $trsm:ident $geev:ident, $($name:ident $routine:ident),*;)*) => {$(
        impl Routines for $type {
            const LAPACK: Lapack<Self> = Lapack { $($name: lapacke::$routine),* };

            unsafe fn gemm([ta, tb]: [CBLAS_TRANSPOSE; 2], [m, n, k]: [i32; 3], [alpha, beta]: [Self; 2], a: Matrix<*const Self>, b: Matrix<*const Self>, c: Matrix<*mut Self>) {
                let (alpha, beta) = (routines!(@scalar $kind alpha), routines!(@scalar $kind beta));
                // SAFETY: the caller's promise. A `Complex` is laid out as its two parts.
                unsafe {
                    cblas_sys::$gemm(CBLAS_LAYOUT::CblasColMajor, ta, tb, m, n, k, alpha, a.0.cast(), a.1, b.0.cast(), b.1, beta, c.0.cast(), c.1);
                }
            }

            unsafe fn trsm(triangle: CBLAS_UPLO, diagonal: CBLAS_DIAG, m: i32, n: i32, a: *const Self, b: *mut Self) {
                let (one, layout, side) = (<Self as Element>::ONE, CBLAS_LAYOUT::CblasColMajor, CBLAS_SIDE::CblasLeft);
                let alpha = routines!(@scalar $kind one);
                // SAFETY: the caller's promise. A `Complex` is laid out as its two parts.
                unsafe {
                    cblas_sys::$trsm(layout, side, triangle, CBLAS_TRANSPOSE::CblasNoTrans, diagonal, m, n, alpha, a.cast(), m, b.cast(), m);
                }
            }

            unsafe fn geev(job: u8, n: i32, a: &mut [Self], vectors: &mut [Self]) -> (i32, Vec<Complex64>) {
                routines!(@geev $kind $geev job n a vectors)
            }
        }
    )*};
    (@scalar real $x:ident) => { $x };
    (@scalar complex $x:ident) => { (&raw const $x).cast() };
    (@geev real $geev:ident $job:ident $n:ident $a:ident $vectors:ident) => {{
        let (mut re, mut im) = (vec![0.0; $n as usize], vec![0.0; $n as usize]);
        // SAFETY: the caller's promise, and there is room for the values.
        let status = unsafe { lapacke::$geev(Layout::ColumnMajor, b'N', $job, $n, $a, $n, &mut re, &mut im, &mut [], 1, $vectors, $n) };
        (status, re.into_iter().zip(im).map(|(re, im)| Complex64::new(re.cast(), im.cast())).collect())
    }};
    (@geev complex $geev:ident $job:ident $n:ident $a:ident $vectors:ident) => {{
        let mut values = vec![<Self as Element>::ZERO; $n as usize];
        // SAFETY: the caller's promise, and there is room for the values.
        let status = unsafe { lapacke::$geev(Layout::ColumnMajor, b'N', $job, $n, $a, $n, &mut values, &mut [], 1, $vectors, $n) };
        (status, values.into_iter().map(Element::cast).collect())
    }};
}

routines! {
    f32: real cblas_sgemm cblas_strsm sgeev,
        getrf sgetrf, potrf spotrf, geqrf sgeqrf, orgqr sorgqr, gesdd sgesdd, gesvd sgesvd, syev ssyev, syevd ssyevd;
    f64: real cblas_dgemm cblas_dtrsm dgeev,
        getrf dgetrf, potrf dpotrf, geqrf dgeqrf, orgqr dorgqr, gesdd dgesdd, gesvd dgesvd, syev dsyev, syevd dsyevd;
    Complex32: complex cblas_cgemm cblas_ctrsm cgeev,
        getrf cgetrf, potrf cpotrf, geqrf cgeqrf, orgqr cungqr, gesdd cgesdd, gesvd cgesvd, syev cheev, syevd cheevd;
    Complex64: complex cblas_zgemm cblas_ztrsm zgeev,
        getrf zgetrf, potrf zpotrf, geqrf zgeqrf, orgqr zungqr, gesdd zgesdd, gesvd zgesvd, syev zheev, syevd zheevd;
}
