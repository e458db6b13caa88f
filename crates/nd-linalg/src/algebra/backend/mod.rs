//! The libraries that do the arithmetic of products and decompositions, and the choice between them.

#[cfg(feature = "faer")]
mod native;
#[cfg(feature = "openblas")]
#[allow(unsafe_code)]
mod openblas;

use std::any::Any;
use std::cell::Cell;

use nd_index::scoped::scoped;
use nd_index::{ArrayRef, Complex32, Complex64, DType, Element, Error, Result};

use crate::Triangle;

/// A library that computes products and decompositions. Each is there if its feature is on.
///
/// They have the same API, conventions and errors. Results differ by rounding, and where the
/// mathematics leaves a choice, such as the sign of an eigenvector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The system's OpenBLAS and LAPACK. Its threads obey `OPENBLAS_NUM_THREADS`, not `with_threads`.
    #[cfg(feature = "openblas")]
    OpenBlas,
    /// Pure Rust, on our own threads. It takes complex products, triangular solves and small Cholesky
    /// factors from faer, and has its own routines for the rest.
    #[cfg(feature = "faer")]
    Faer,
}

thread_local! {
    static CURRENT: Cell<Backend> = const { Cell::new(Backend::ALL[0]) };
}

impl Backend {
    /// The back ends in this build. The first is the default: OpenBLAS if it is there.
    pub const ALL: &[Self] = &[
        #[cfg(feature = "openblas")]
        Self::OpenBlas,
        #[cfg(feature = "faer")]
        Self::Faer,
    ];

    /// Returns the back end that calls from this thread use.
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Calls `f` with this as the back end of the calling thread, and of the threads that help it.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::{Backend, prelude::*};
    ///
    /// for backend in Backend::ALL {
    ///     let s = backend.scope(|| array![[3.0_f64, 0.0], [0.0, -4.0]].svdvals())?;
    ///     assert!(s.allclose(array![4.0, 3.0], 1e-15, 0.0));
    /// }
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn scope<R>(self, f: impl FnOnce() -> R) -> R {
        scoped(&CURRENT, self, f)
    }
}

/// Which algorithm to use, where there is a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Driver {
    /// Any, which for LAPACK is `gesdd` or `syevd`.
    Fastest,
    /// `gesvd` or `syev`.
    Qr,
}

/// Why a decomposition was not made.
#[derive(Debug)]
pub(crate) enum Failure {
    /// An iteration gave up.
    NotConverged,
    /// There was no memory to work in.
    Refused(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// What a back end does, for `f32`, `f64` and their complex types.
///
/// Arguments are matrices whose shapes have been checked. No input is empty, and those to be
/// decomposed are finite. Except in `gemm`, they are column-major with no gaps. An output with no
/// elements is not wanted.
pub(crate) trait Routines<T: Element>: Sync {
    /// Refuses to decompose a matrix that, with its workspace, is beyond this back end's integers.
    fn check_size(&self, _operation: &'static str, _rows: usize, _cols: usize) -> Result<()> {
        Ok(())
    }

    /// Tells whether work of this many multiplications would start threads that we cannot limit.
    fn has_own_threads(&self, _work: usize) -> bool {
        false
    }

    /// Sets `c` to `alpha * a * b`, or adds that to it.
    fn gemm(
        &self,
        alpha: T,
        a: &ArrayRef<T>,
        b: &ArrayRef<T>,
        accumulates: bool,
        c: &mut ArrayRef<T>,
    );

    /// Overwrites `b` with the solution for one triangle of `a`, taking the diagonal as ones if `unit`.
    /// `a` may also be row-major.
    fn trsm(&self, a: &ArrayRef<T>, triangle: Triangle, unit: bool, b: &mut ArrayRef<T>);

    /// Overwrites `a` with L and U, going on past zero pivots. Step `i` swapped rows `i` and `swaps[i]`.
    fn getrf(&self, a: &mut ArrayRef<T>, swaps: &mut [usize]);

    /// Overwrites the lower triangle with its Cholesky factor, or gives the order of the first minor
    /// that is not positive definite.
    fn potrf(&self, a: &mut ArrayRef<T>) -> Result<(), usize>;

    /// Overwrites the upper triangle of `a` with R, and `q`, which is zeros, with the first columns of Q.
    fn qr(&self, a: &mut ArrayRef<T>, q: &mut ArrayRef<T>) -> Result<()>;

    /// Destroys `a` and writes its SVD, thin or full as the shapes of `u` and `vt` say. They are zeros.
    fn svd(
        &self,
        a: &mut ArrayRef<T>,
        s: &mut [T::Norm],
        factors: [&mut ArrayRef<T>; 2],
        driver: Driver,
    ) -> Result<(), Failure>;

    /// Writes the ascending eigenvalues of the lower triangle, and overwrites it with any `vectors`.
    fn eigh(
        &self,
        a: &mut ArrayRef<T>,
        values: &mut [T::Norm],
        vectors: bool,
        driver: Driver,
    ) -> Result<(), Failure>;
}

/// What a back end does for general eigenproblems, which are solved in double precision. The terms
/// are those of [`Routines`].
pub(crate) trait Eigensolver<T: Element>: Sync {
    /// Destroys `a` and returns its eigenvalues. For a real type, a conjugate pair has the value above the real
    /// axis first, and its two vectors are written as the real and imaginary parts of the first.
    fn eig(
        &self,
        a: &mut ArrayRef<T>,
        vectors: &mut ArrayRef<T>,
    ) -> Result<Vec<Complex64>, Failure>;
}

pub(crate) type AnyRoutines<T> = &'static dyn Routines<T>;

/// A back end's routines for each type. Being in a `static`, they are compiled here, once.
struct Library {
    routines: (AnyRoutines<f32>, AnyRoutines<f64>, AnyRoutines<Complex32>, AnyRoutines<Complex64>),
    eigensolvers: (&'static dyn Eigensolver<f64>, &'static dyn Eigensolver<Complex64>),
}

fn library() -> &'static Library {
    match Backend::current() {
        #[cfg(feature = "openblas")]
        Backend::OpenBlas => &openblas::LIBRARY,
        #[cfg(feature = "faer")]
        Backend::Faer => &native::LIBRARY,
    }
}

/// Returns the current back end's routines. An operation calls this once, and passes them on.
pub(crate) fn routines<T: Element>() -> AnyRoutines<T> {
    let all = &library().routines;
    let routines: &dyn Any = match T::DTYPE {
        DType::F32 => &all.0,
        DType::F64 => &all.1,
        DType::Complex32 => &all.2,
        _ => &all.3,
    };
    *routines.downcast_ref().expect("other element types are converted first")
}

/// Like [`routines`], for `f64` or `Complex64`.
pub(crate) fn eigensolver<T: Element>() -> &'static dyn Eigensolver<T> {
    let (real, complex) = &library().eigensolvers;
    let solver: &dyn Any = if T::DTYPE.is_complex() { complex } else { real };
    *solver.downcast_ref().expect("other element types are converted first")
}

/// Returns the rows and columns of a matrix.
pub(crate) fn size<T>(matrix: &ArrayRef<T>) -> (usize, usize) {
    (matrix.shape()[0], matrix.shape()[1])
}

/// Returns the elements of a column-major matrix.
pub(crate) fn elements<T>(matrix: &mut ArrayRef<T>) -> &mut [T] {
    matrix.t_mut().into_mut_slice().expect("the matrix is column-major")
}

#[cfg(all(test, feature = "faer", feature = "openblas"))]
#[test]
fn the_chosen_back_end_runs_in_batches_and_under_a_thread_limit() {
    use nd_index::{Array, Order, with_threads};

    use crate::prelude::*;

    let a = Array::from_fn([30, 30], |i| {
        f64::sin((i[0] * i[0] + 7 * i[1] * i[1] + i[0] * i[1]) as f64 + 1.0)
    });
    let direct = [&openblas::LIBRARY, &native::LIBRARY].map(|library| {
        let (mut s, none) = (vec![0.0; 30], &mut Array::zeros([0, 0]));
        library
            .routines
            .1
            .svd(&mut a.to_order(Order::F), &mut s, [&mut none.clone(), none], Driver::Fastest)
            .unwrap();
        Array::from(s)
    });
    assert_ne!(direct[0], direct[1], "their rounding must tell them apart");
    let batch = a.broadcast_to([64, 30, 30]).unwrap();
    for (backend, expected) in [Backend::OpenBlas, Backend::Faer].into_iter().zip(&direct) {
        for threads in [1, 2] {
            let inside = backend.scope(|| with_threads(threads, || batch.svdvals())).unwrap();
            let outside = with_threads(threads, || backend.scope(|| batch.svdvals())).unwrap();
            assert!(
                inside.rows().unwrap().chain(outside.rows().unwrap()).all(|row| row == *expected)
            );
        }
    }
    assert_eq!(a.svdvals().unwrap(), direct[0]);
}
