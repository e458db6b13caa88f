//! Handing strided matrices to BLAS, whose sizes are 32-bit and whose strides must be positive.

use cblas_sys::CBLAS_TRANSPOSE::{CblasNoTrans, CblasTrans};
use nd_index::kernel::or_panic;
use nd_index::{ArrayRef, ArrayView, ArrayViewMut, CowArray, Order, s};

use super::routines::Lapack;
use super::stack;
use crate::algebra::backend::size;
use crate::algebra::product::pairwise::{by_halves, longest};

/// The most rows or columns of an operand that is copied at a time.
const COPIED: usize = 512;

/// Returns the distance between columns, if BLAS can take `matrix` as it lies.
fn leading_dimension<T>(matrix: &ArrayRef<T>) -> Option<i32> {
    let ((rows, cols), strides) = (size(matrix), matrix.strides());
    // The stride of an axis of length 1 is arbitrary, and BLAS would complain of it.
    let distance = if cols == 1 { rows as isize } else { strides[1] };
    i32::try_from(distance)
        .ok()
        .filter(|_| (rows == 1 || strides[0] == 1) && distance >= rows as isize)
}

/// Returns a matrix that BLAS can take, and whether it is the transpose. It is a copy only if
/// neither this nor its transpose will do.
fn prepare<T: Lapack>(matrix: ArrayView<'_, T>) -> (CowArray<'_, T>, bool) {
    match (leading_dimension(&matrix), leading_dimension(&matrix.t())) {
        (Some(_), _) => (matrix.into(), false),
        (None, Some(_)) => (matrix.t().into(), true),
        (None, None) => (matrix.to_order(Order::F).into(), false),
    }
}

/// Sets `c` to `alpha * a * b`, or adds that to it.
pub(super) fn multiply<T: Lapack>(
    alpha: T,
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    accumulates: bool,
    c: &mut ArrayRef<T>,
) {
    let fits = |matrix: &ArrayRef<T>| {
        leading_dimension(matrix).or(leading_dimension(&matrix.t())).is_some()
    };
    let limit = if fits(a) && fits(b) && fits(c) { super::LIMIT } else { COPIED };
    let (rows, cols) = size(c);
    let halves = by_halves(c.len(), size(a).1, longest(rows, cols), |part, steps| {
        let mut part = or_panic(ArrayViewMut::from_slice([rows, cols], part));
        let [a, b] = [a.slice(s![.., steps.clone()]), b.slice(s![steps])].map(or_panic);
        gemm(limit, alpha, &a, &b, false, &mut part);
    });
    match halves.as_ref().map(|sums| or_panic(ArrayView::from_slice([rows, cols], sums))) {
        Some(sums) if accumulates => *c += sums,
        Some(sums) => or_panic(c.assign(sums)),
        None => gemm(limit, alpha, a, b, accumulates, c),
    }
}

/// Multiplies, cutting any length that is over `limit` in two.
fn gemm<T: Lapack>(
    limit: usize,
    alpha: T,
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    accumulates: bool,
    c: &mut ArrayRef<T>,
) {
    let ((m, k), n) = (size(a), size(b).1);
    if k > limit {
        let ((a1, a2), (b1, b2)) = (or_panic(a.split_at(k / 2, 1)), or_panic(b.split_at(k / 2, 0)));
        gemm(limit, alpha, &a1, &b1, accumulates, c);
        return gemm(limit, alpha, &a2, &b2, true, c);
    }
    if m > limit {
        let ((a1, a2), (mut c1, mut c2)) =
            (or_panic(a.split_at(m / 2, 0)), or_panic(c.split_at_mut(m / 2, 0)));
        gemm(limit, alpha, &a1, b, accumulates, &mut c1);
        return gemm(limit, alpha, &a2, b, accumulates, &mut c2);
    }
    if n > limit || (leading_dimension(c).is_none() && leading_dimension(&c.t()).is_some()) {
        return gemm(limit, alpha, &b.t(), &a.t(), accumulates, &mut c.t_mut());
    }
    let Some(ldc) = leading_dimension(c) else {
        let mut copy = c.to_order(Order::F);
        gemm(limit, alpha, a, b, accumulates, &mut copy);
        return or_panic(c.assign(copy));
    };

    let operands = [a.view(), b.view()].map(prepare);
    let transposes = operands
        .each_ref()
        .map(|(_, transposed)| if *transposed { CblasTrans } else { CblasNoTrans });
    let [a, b] = operands
        .each_ref()
        .map(|(matrix, _)| (matrix.as_ptr(), leading_dimension(matrix).expect("it was prepared")));
    assert_eq!(
        (size(c), size(&operands[1].0)),
        ((m, n), if operands[1].1 { (n, k) } else { (k, n) })
    );
    let scalars = [alpha, if accumulates { T::ONE } else { T::ZERO }];
    // SAFETY: the shapes agree and fit `i32`, and each matrix has the strides that BLAS is told of.
    stack::for_blas([m, n, k], || unsafe {
        T::gemm(transposes, [m, n, k].map(|len| len as i32), scalars, a, b, (c.as_mut_ptr(), ldc))
    });
}

#[test]
fn lengths_over_the_limit_are_split() {
    let a = nd_index::Array::from_fn([7, 5], |i| (i[0] * 3 + i[1]) as f64);
    let mut c = nd_index::Array::full([7, 7], f64::NAN);
    gemm(2, 1.0, &a, &a.t(), false, &mut c);
    assert!(
        c.indexed_iter()
            .all(|(i, &x)| x == (0..5).map(|k| a[[i[0], k]] * a[[i[1], k]]).sum::<f64>())
    );
}
