//! The BLAS and LAPACK routines of each element type, under one signature.

use cblas_sys::{CBLAS_DIAG, CBLAS_LAYOUT, CBLAS_SIDE, CBLAS_TRANSPOSE, CBLAS_UPLO};
use lapacke::Layout::{self, ColumnMajor};
use nd_index::{Complex32, Complex64, Element, Inexact};

use super::Packed;

/// A matrix for BLAS: its first element, and the distance between its columns.
pub(super) type Matrix<P> = (P, i32);

type Reals<T> = [<T as Element>::Norm];

/// The room that a routine works in.
pub(super) struct Workspace<'a, T: Element> {
    pub(super) work: &'a mut [T],
    /// The length of `work`, or -1 to ask for it.
    pub(super) len: i32,
    pub(super) reals: &'a mut Reals<T>,
    pub(super) integers: &'a mut [i32],
}

/// The complex types' routines have `he` and `un` in their names, for `sy` and `or`.
///
/// # Safety
/// The methods from `geqrf` on have the terms of LAPACKE's `_work` functions of the same names.
#[allow(clippy::missing_safety_doc, clippy::type_complexity)]
pub(super) trait Lapack: Inexact {
    const GETRF: unsafe fn(Layout, i32, i32, &mut [Self], i32, &mut [i32]) -> i32;
    const POTRF: unsafe fn(Layout, u8, i32, &mut [Self], i32) -> i32;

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
        transpose: CBLAS_TRANSPOSE,
        diagonal: CBLAS_DIAG,
        m: i32,
        n: i32,
        a: *const Self,
        b: *mut Self,
    );

    unsafe fn geqrf(
        a: &mut Packed<'_, Self>,
        scales: &mut [Self],
        room: Workspace<'_, Self>,
    ) -> i32;
    unsafe fn orgqr(q: &mut Packed<'_, Self>, scales: &[Self], room: Workspace<'_, Self>) -> i32;
    unsafe fn gesdd(
        job: u8,
        a: &mut Packed<'_, Self>,
        s: &mut Reals<Self>,
        u: &mut Packed<'_, Self>,
        vt: &mut Packed<'_, Self>,
        room: Workspace<'_, Self>,
    ) -> i32;
    unsafe fn gesvd(
        job: u8,
        a: &mut Packed<'_, Self>,
        s: &mut Reals<Self>,
        u: &mut Packed<'_, Self>,
        vt: &mut Packed<'_, Self>,
        room: Workspace<'_, Self>,
    ) -> i32;
    unsafe fn syev(
        job: u8,
        a: &mut Packed<'_, Self>,
        values: &mut Reals<Self>,
        room: Workspace<'_, Self>,
    ) -> i32;
    unsafe fn syevd(
        job: u8,
        a: &mut Packed<'_, Self>,
        values: &mut Reals<Self>,
        room: Workspace<'_, Self>,
    ) -> i32;
}

/// A row ends in `reals` if its routines take that workspace.
macro_rules! routines {
    ($($type:ty: $kind:ident $gemm:ident $trsm:ident $getrf:ident $potrf:ident
        $geqrf:ident $orgqr:ident $gesdd:ident $gesvd:ident $syev:ident $syevd:ident $(, $reals:ident)?;)*) => {$(
        impl Lapack for $type {
            const GETRF: unsafe fn(Layout, i32, i32, &mut [Self], i32, &mut [i32]) -> i32 = lapacke::$getrf;
            const POTRF: unsafe fn(Layout, u8, i32, &mut [Self], i32) -> i32 = lapacke::$potrf;

            unsafe fn gemm([ta, tb]: [CBLAS_TRANSPOSE; 2], [m, n, k]: [i32; 3], [alpha, beta]: [Self; 2], a: Matrix<*const Self>, b: Matrix<*const Self>, c: Matrix<*mut Self>) {
                let (alpha, beta) = (routines!(@scalar $kind alpha), routines!(@scalar $kind beta));
                // SAFETY: the caller's sizes fit its matrices. A `Complex` is laid out as its two parts.
                unsafe {
                    cblas_sys::$gemm(CBLAS_LAYOUT::CblasColMajor, ta, tb, m, n, k, alpha, a.0.cast(), a.1, b.0.cast(), b.1, beta, c.0.cast(), c.1);
                }
            }

            unsafe fn trsm(triangle: CBLAS_UPLO, transpose: CBLAS_TRANSPOSE, diagonal: CBLAS_DIAG, m: i32, n: i32, a: *const Self, b: *mut Self) {
                let (one, layout, side) = (<Self as Element>::ONE, CBLAS_LAYOUT::CblasColMajor, CBLAS_SIDE::CblasLeft);
                let alpha = routines!(@scalar $kind one);
                // SAFETY: the caller's sizes fit its matrices. A `Complex` is laid out as its two parts.
                unsafe {
                    cblas_sys::$trsm(layout, side, triangle, transpose, diagonal, m, n, alpha, a.cast(), m, b.cast(), m);
                }
            }

            unsafe fn geqrf(a: &mut Packed<'_, Self>, scales: &mut [Self], room: Workspace<'_, Self>) -> i32 {
                // SAFETY: the caller keeps the routine's terms.
                unsafe { lapacke::$geqrf(ColumnMajor, a.rows, a.cols, a.data, a.rows, scales, room.work, room.len) }
            }

            unsafe fn orgqr(q: &mut Packed<'_, Self>, scales: &[Self], room: Workspace<'_, Self>) -> i32 {
                let k = scales.len() as i32;
                // SAFETY: the caller keeps the routine's terms.
                unsafe { lapacke::$orgqr(ColumnMajor, q.rows, q.cols, k, q.data, q.rows, scales, room.work, room.len) }
            }

            unsafe fn gesdd(job: u8, a: &mut Packed<'_, Self>, s: &mut Reals<Self>, u: &mut Packed<'_, Self>, vt: &mut Packed<'_, Self>, room: Workspace<'_, Self>) -> i32 {
                // SAFETY: the caller keeps the routine's terms.
                unsafe {
                    lapacke::$gesdd(ColumnMajor, job, a.rows, a.cols, a.data, a.rows, s, u.data, a.rows, vt.data, vt.rows.max(1),
                        room.work, room.len, $(room.$reals,)? room.integers)
                }
            }

            unsafe fn gesvd(job: u8, a: &mut Packed<'_, Self>, s: &mut Reals<Self>, u: &mut Packed<'_, Self>, vt: &mut Packed<'_, Self>, room: Workspace<'_, Self>) -> i32 {
                // SAFETY: the caller keeps the routine's terms.
                unsafe {
                    lapacke::$gesvd(ColumnMajor, job, job, a.rows, a.cols, a.data, a.rows, s, u.data, a.rows, vt.data, vt.rows.max(1),
                        room.work, room.len, $(room.$reals)?)
                }
            }

            unsafe fn syev(job: u8, a: &mut Packed<'_, Self>, values: &mut Reals<Self>, room: Workspace<'_, Self>) -> i32 {
                // SAFETY: the caller keeps the routine's terms.
                unsafe { lapacke::$syev(ColumnMajor, job, b'L', a.rows, a.data, a.rows, values, room.work, room.len, $(room.$reals)?) }
            }

            unsafe fn syevd(job: u8, a: &mut Packed<'_, Self>, values: &mut Reals<Self>, room: Workspace<'_, Self>) -> i32 {
                let integers = room.integers.len() as i32;
                $(let $reals = room.$reals.len() as i32;)?
                // SAFETY: the caller keeps the routine's terms.
                unsafe {
                    lapacke::$syevd(ColumnMajor, job, b'L', a.rows, a.data, a.rows, values,
                        room.work, room.len, $(room.$reals, $reals,)? room.integers, integers)
                }
            }
        }
    )*};
    (@scalar real $x:ident) => { $x };
    (@scalar complex $x:ident) => { (&raw const $x).cast() };
}

routines! {
    f32: real cblas_sgemm cblas_strsm sgetrf_work spotrf_work
        sgeqrf_work sorgqr_work sgesdd_work sgesvd_work ssyev_work ssyevd_work;
    f64: real cblas_dgemm cblas_dtrsm dgetrf_work dpotrf_work
        dgeqrf_work dorgqr_work dgesdd_work dgesvd_work dsyev_work dsyevd_work;
    Complex32: complex cblas_cgemm cblas_ctrsm cgetrf_work cpotrf_work
        cgeqrf_work cungqr_work cgesdd_work cgesvd_work cheev_work cheevd_work, reals;
    Complex64: complex cblas_zgemm cblas_ztrsm zgetrf_work zpotrf_work
        zgeqrf_work zungqr_work zgesdd_work zgesvd_work zheev_work zheevd_work, reals;
}
