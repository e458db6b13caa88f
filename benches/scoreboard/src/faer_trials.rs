//! Each operation that faer has, on its own column-major matrices.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatRef, Par, Side};
use nd4rs::{AnyArray, Array, DType, Element};

use crate::trial::Checked;
use crate::{Inputs, Trial};

/// A vector becomes one column.
fn typed<T: Element>(array: AnyArray) -> Mat<T> {
    let array = array.into_array::<T>().expect("an input has the wrong dtype");
    let elements = array.as_slice().expect("it is row-major");
    let rows = array.shape()[0];
    let cols = elements.len() / rows;
    Mat::from_fn(rows, cols, |i, j| elements[i * cols + j])
}

/// Returns the trial of `operation` in faer, if it has one. It uses all cores or one, from now on.
pub fn faer(operation: &str, inputs: Inputs, is_parallel: bool) -> Option<Trial> {
    macro_rules! trial {
        ($($rest:tt)*) => { crate::trial::trial!(inputs, typed, $($rest)*) };
    }
    faer::set_global_parallelism(if is_parallel { Par::rayon(0) } else { Par::Seq });
    match (operation, inputs.form()) {
        // It has no batches.
        (_, (_, 3.., _)) => None,
        ("matmul", (DType::F64, ..)) => trial!(|a: Mat<f64>, b: Mat<f64>| &*a * &*b),
        ("matmul", _) => trial!(|a: Mat<f32>, b: Mat<f32>| &*a * &*b),
        ("gram", _) => trial!(|a: Mat<f32>| gram(a.as_ref())),
        ("lu", _) => trial!(|a: Mat<f64>| a.partial_piv_lu() => |lu| [
            lu.L() + lu.U() - Mat::<f64>::identity(a.nrows(), a.ncols())
        ]),
        ("cholesky", _) => trial!(|a: Mat<f64>| {
            a.llt(Side::Lower).expect("it is definite")
        } => |factor| [factor.L()]),
        ("qr", _) => trial!(|a: Mat<f64>| {
            let qr = a.qr();
            (qr.compute_thin_Q(), qr)
        } => |(q, qr)| [q, qr.thin_R()]),
        ("eigh", _) => trial!(|a: Mat<f64>| {
            a.self_adjoint_eigen(Side::Lower).expect("it converges")
        } => |e| [e.S().column_vector().as_mat(), e.U()]),
        ("svd", _) => trial!(|a: Mat<f64>| {
            a.thin_svd().expect("it converges")
        } => |svd| [svd.U(), svd.S().column_vector().as_mat(), svd.V().transpose()]),
        _ => None,
    }
}

/// Computes one triangle and mirrors it, as NumPy does.
fn gram(a: MatRef<'_, f32>) -> Mat<f32> {
    let mut lower = Mat::zeros(a.ncols(), a.ncols());
    let whole = BlockStructure::Rectangular;
    let threads = faer::get_global_parallelism();
    triangular::matmul(
        &mut lower,
        BlockStructure::TriangularLower,
        Accum::Replace,
        a.transpose(),
        whole,
        a,
        whole,
        1.0,
        threads,
    );
    Mat::from_fn(a.ncols(), a.ncols(), |i, j| lower[(i.max(j), i.min(j))])
}

impl<T: Element> Checked for MatRef<'_, T> {
    fn checked(self) -> AnyArray {
        let elements = self.row_iter().flat_map(|row| row.iter().copied()).collect();
        Array::from_vec([self.nrows(), self.ncols()], elements).expect("one shape").into()
    }
}

impl<T: Element> Checked for Mat<T> {
    fn checked(self) -> AnyArray {
        self.as_ref().checked()
    }
}
