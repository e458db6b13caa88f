//! The faer back end.

mod lu;
mod product;
mod qr;
mod real;
mod repair;
mod svd;
#[allow(unsafe_code)]
mod views;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::linalg::triangular_solve as triangular;
use faer::traits::{ComplexField, RealField};
use faer::{Accum, ColMut, MatMut, MatRef, Par};
use nd_index::{Array, ArrayRef, Complex, Complex64, Element, Float, Inexact};

use self::views::{mutable, shared};
use super::{Driver, Engines, Kernels, NotConverged, elements, size};
use crate::Triangle;

pub(super) static ENGINES: Engines = Engines(&Faer, &Faer, &Faer, &Faer);

struct Faer;

/// The least work for which threads make one of faer's decompositions faster, counted as `m * n * min(m, n)`.
const PARALLEL_DECOMPOSITION: usize = 1 << 25;

fn parallelism(lengths: [usize; 3], threshold: usize) -> Par {
    let is_large = lengths.into_iter().fold(1, usize::saturating_mul) >= threshold;
    match if is_large { nd_index::internal::thread_count() } else { 1 } {
        #[cfg(feature = "rayon")]
        threads @ 2.. => Par::rayon(threads),
        _ => Par::Seq,
    }
}

/// One of the four types that faer and LAPACK share.
trait Field: Inexact + ComplexField {
    /// Our own routines, for the types that have them.
    const OWN: Option<real::Routines<Self>> = None;

    fn eig(
        a: MatRef<'_, Self>,
        vectors: Option<MatMut<'_, Self>>,
        par: Par,
        stack: &mut MemStack,
    ) -> Result<Vec<Complex64>, EvdError>;
}

fn eig_real<T: Float + RealField>(
    a: MatRef<'_, T>,
    vectors: Option<MatMut<'_, T>>,
    par: Par,
    stack: &mut MemStack,
) -> Result<Vec<Complex64>, EvdError> {
    let (mut re, mut im) = (vec![T::ZERO; a.nrows()], vec![T::ZERO; a.nrows()]);
    let [s_re, s_im] =
        [&mut re, &mut im].map(|part| ColMut::from_slice_mut(part).as_diagonal_mut());
    evd::evd_real(a, s_re, s_im, None, vectors, par, stack, Default::default())?;
    Ok(re.into_iter().zip(im).map(|(re, im)| Complex64::new(re.cast(), im.cast())).collect())
}

macro_rules! fields {
    ($($real:ty)*) => {$(
        impl Field for $real {
            const OWN: Option<real::Routines<Self>> = Some(real::Routines::NEW);

            fn eig(a: MatRef<'_, Self>, vectors: Option<MatMut<'_, Self>>, par: Par, stack: &mut MemStack) -> Result<Vec<Complex64>, EvdError> {
                eig_real(a, vectors, par, stack)
            }
        }

        impl Field for Complex<$real> {
            fn eig(a: MatRef<'_, Self>, vectors: Option<MatMut<'_, Self>>, par: Par, stack: &mut MemStack) -> Result<Vec<Complex64>, EvdError> {
                let mut values = vec![<Self as Element>::ZERO; a.nrows()];
                let s = ColMut::from_slice_mut(&mut values).as_diagonal_mut();
                evd::evd_cplx(a, s, None, vectors, par, stack, Default::default())?;
                Ok(values.into_iter().map(Element::cast).collect())
            }
        }
    )*};
}

fields!(f32 f64);

fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// Has `compute` write values that faer holds as `T`, and keeps their real parts.
fn real_values<T: Field, E>(
    values: &mut [T::Norm],
    compute: impl FnOnce(faer::diag::DiagMut<'_, T>) -> Result<(), E>,
) -> Result<(), NotConverged> {
    let mut found = vec![T::ZERO; values.len()];
    compute(ColMut::from_slice_mut(&mut found).as_diagonal_mut()).map_err(|_| NotConverged)?;
    values.iter_mut().zip(found).for_each(|(value, found)| *value = found.to_parts().0);
    Ok(())
}

impl<T: Field> Kernels<T> for Faer {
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
        let (n, par) = (size(a).0, parallelism([size(a).0; 3], PARALLEL_DECOMPOSITION));
        let mut scratch =
            MemBuffer::new(llt::cholesky_in_place_scratch::<T>(n, par, Default::default()));
        match llt::cholesky_in_place(
            mutable(a),
            Default::default(),
            par,
            MemStack::new(&mut scratch),
            Default::default(),
        ) {
            Ok(_) => Ok(()),
            Err(llt::LltError::NonPositivePivot { index }) => Err(index + 1),
        }
    }

    fn qr(&self, a: &mut ArrayRef<T>, q: &mut ArrayRef<T>) {
        let (mut q, (reflectors, r)) = (mutable(q), qr::factor(mutable(a)));
        q.as_mut().diagonal_mut().fill(T::ONE);
        reflectors.apply(q, true);
        mutable(a).subrows_mut(0, r.nrows()).copy_from(r);
    }

    fn svd(
        &self,
        a: &mut ArrayRef<T>,
        s: &mut [T::Norm],
        [u, vt]: [&mut ArrayRef<T>; 2],
        _: Driver,
    ) -> Result<(), NotConverged> {
        if size(a).0 >= size(a).1 {
            return svd::tall(mutable(a), s, mutable(u), mutable(vt));
        }
        svd::tall(
            mutable(&mut a.to_owned().into_t()),
            s,
            mutable(vt).transpose_mut(),
            mutable(u).transpose_mut(),
        )
    }

    fn eigh(
        &self,
        a: &mut ArrayRef<T>,
        values: &mut [T::Norm],
        vectors: bool,
        _: Driver,
    ) -> Result<(), NotConverged> {
        if let Some(own) = T::OWN.filter(|_| real::suit(values.len(), vectors)) {
            (own.eigh)(mutable(a), values, vectors);
            return Ok(());
        }
        let (n, par) = (size(a).0, parallelism([size(a).0; 3], PARALLEL_DECOMPOSITION));
        let mut scratch = MemBuffer::new(evd::self_adjoint_evd_scratch::<T>(
            n,
            wanted(vectors),
            par,
            Default::default(),
        ));
        let (input, stack): (Array<T>, _) =
            (a.t().to_owned().into_t(), MemStack::new(&mut scratch));
        real_values(values, |s| {
            evd::self_adjoint_evd(
                shared(&input),
                s,
                vectors.then(|| mutable(a)),
                par,
                stack,
                Default::default(),
            )
        })
    }

    fn eig(
        &self,
        a: &mut ArrayRef<T>,
        vectors: &mut ArrayRef<T>,
    ) -> Result<Vec<Complex64>, NotConverged> {
        let (n, par, is_wanted) =
            (size(a).0, parallelism([size(a).0; 3], PARALLEL_DECOMPOSITION), !vectors.is_empty());
        let mut scratch = MemBuffer::new(evd::evd_scratch::<T>(
            n,
            wanted(false),
            wanted(is_wanted),
            par,
            Default::default(),
        ));
        let values = T::eig(
            shared(a),
            is_wanted.then(|| mutable(vectors)),
            par,
            MemStack::new(&mut scratch),
        );
        let values = values.map_err(|_| NotConverged)?;
        if is_wanted && n > 1 {
            repair::check(shared(a), &values, mutable(vectors));
        }
        Ok(values)
    }
}
