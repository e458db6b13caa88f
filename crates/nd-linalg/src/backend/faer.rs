//! The faer back end.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use nd_index::{ArrayRef, Complex32, Complex64, DType, Element};

/// The fewest multiplications for which threads make a product faster.
const PARALLEL_PRODUCT: usize = 1 << 20;
/// The same for a decomposition, counted as `m * n * min(m, n)`.
const PARALLEL_DECOMPOSITION: usize = 1 << 24;

/// The routines of one element type. Being in a `static`, they are compiled here, once.
struct Routines<T> {
    add_product: fn(&mut ArrayRef<T>, &ArrayRef<T>, &ArrayRef<T>),
    svd: fn(&ArrayRef<T>, [&mut ArrayRef<T>; 3]) -> bool,
}

impl<T: Element + ComplexField> Routines<T> {
    const NEW: Self = Self { add_product: add_product_in::<T>, svd: svd_in::<T> };
}

fn routines<T: Element>() -> &'static Routines<T> {
    static F32: Routines<f32> = Routines::NEW;
    static F64: Routines<f64> = Routines::NEW;
    static C32: Routines<Complex32> = Routines::NEW;
    static C64: Routines<Complex64> = Routines::NEW;
    let routines: &dyn std::any::Any = match T::DTYPE {
        DType::F32 => &F32,
        DType::F64 => &F64,
        DType::Complex32 => &C32,
        _ => &C64,
    };
    routines.downcast_ref().expect("other element types are converted first")
}

/// Adds the product of two matrices to `out`.
pub(crate) fn add_product<T: Element>(
    out: &mut ArrayRef<T>,
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) {
    (routines().add_product)(out, left, right);
}

/// Writes the thin SVD of a finite matrix as `[u, s, v]`, with `s` a one-column matrix. Tells
/// whether it converged.
pub(crate) fn svd<T: Element>(matrix: &ArrayRef<T>, factors: [&mut ArrayRef<T>; 3]) -> bool {
    (routines().svd)(matrix, factors)
}

fn parallelism(is_large: bool) -> Par {
    match nd_index::internal::thread_count() {
        #[cfg(feature = "rayon")]
        threads @ 2.. if is_large => Par::rayon(threads),
        _ => {
            let _ = is_large;
            Par::Seq
        }
    }
}

fn dimensions<T>(matrix: &ArrayRef<T>) -> (usize, usize, isize, isize) {
    let (&[rows, cols], &[down, across]) = (matrix.shape(), matrix.strides()) else {
        unreachable!("the back end is given matrices")
    };
    // The stride of a short axis is arbitrary, and faer is fastest when one stride is 1.
    (rows, cols, if rows > 1 { down } else { 1 }, if cols > 1 { across } else { 1 })
}

fn as_faer<T>(matrix: &ArrayRef<T>) -> MatRef<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, which is borrowed for as long.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, cols, down, across) }
}

fn as_faer_mut<T>(matrix: &mut ArrayRef<T>) -> MatMut<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, each reached once, and it is borrowed mutably.
    unsafe { MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, cols, down, across) }
}

fn add_product_in<T: Element + ComplexField>(
    out: &mut ArrayRef<T>,
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) {
    let par = parallelism(out.len().saturating_mul(left.shape()[1]) >= PARALLEL_PRODUCT);
    faer::linalg::matmul::matmul(
        as_faer_mut(out),
        Accum::Add,
        as_faer(left),
        as_faer(right),
        T::ONE,
        par,
    );
}

fn svd_in<T: Element + ComplexField>(matrix: &ArrayRef<T>, factors: [&mut ArrayRef<T>; 3]) -> bool {
    let (matrix, [u, s, v]) = (as_faer(matrix), factors.map(as_faer_mut));
    let ((rows, cols), thin) = (matrix.shape(), ComputeSvdVectors::Thin);
    let par = parallelism((rows * cols).saturating_mul(s.nrows()) >= PARALLEL_DECOMPOSITION);
    let mut scratch =
        MemBuffer::new(svd::svd_scratch::<T>(rows, cols, thin, thin, par, Default::default()));
    let (s, stack) = (s.col_mut(0).as_diagonal_mut(), MemStack::new(&mut scratch));
    svd::svd(matrix, s, Some(u), Some(v), par, stack, Default::default()).is_ok()
}
