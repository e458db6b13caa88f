//! Our matrices as faer's.

use faer::{MatMut, MatRef};
use nd_index::ArrayRef;

fn dimensions<T>(matrix: &ArrayRef<T>) -> (usize, usize, isize, isize) {
    let (&[rows, cols], &[down, across]) = (matrix.shape(), matrix.strides()) else {
        unreachable!("the back end is given matrices")
    };
    // The stride of a short axis is arbitrary, and faer is fastest when one stride is 1.
    (rows, cols, if rows > 1 { down } else { 1 }, if cols > 1 { across } else { 1 })
}

pub(super) fn shared<T>(matrix: &ArrayRef<T>) -> MatRef<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, which is borrowed for as long.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, cols, down, across) }
}

pub(super) fn mutable<T>(matrix: &mut ArrayRef<T>) -> MatMut<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, each reached once, and it is borrowed mutably.
    unsafe { MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, cols, down, across) }
}
