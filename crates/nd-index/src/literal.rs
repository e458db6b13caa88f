//! The `array!` macro.

use crate::Array;
use crate::elementwise::or_panic;

/// Writes an [`Array`] as nested lists, of any rank from 1 up.
///
/// ```
/// let a = nd_index::array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!((a.shape(), a[[1, 0]]), (&[2, 3][..], 4));
/// ```
///
/// Rows of different lengths do not compile:
///
/// ```compile_fail,E0308
/// let a = nd_index::array![[1, 2, 3], [4, 5]];
/// ```
#[macro_export]
macro_rules! array {
    // Each level of brackets around the first element adds a length and a flattening.
    (@[[$($first:tt)*] $($others:tt)*] $rows:expr, $($len:expr,)*) => {
        match $rows {
            rows => {
                let (len, rows) = $crate::literal::flatten(rows);
                $crate::array!(@[$($first)*] rows, $($len,)* len,)
            }
        }
    };
    (@[$($innermost:tt)*] $elements:expr, $($len:expr,)*) => {
        $crate::literal::from_flat(&[$($len),*], $elements)
    };
    ($($items:tt)*) => {
        match [$($items)*] {
            items => $crate::array!(@[$($items)*] items.as_slice(), items.len(),),
        }
    };
}

/// Returns the length of the rows, and their elements end to end.
pub fn flatten<T, const N: usize>(rows: &[[T; N]]) -> (usize, &[T]) {
    (N, rows.as_flattened())
}

/// Copies the elements of a literal, whose shape the compiler has checked.
pub fn from_flat<T: Copy>(shape: &[usize], elements: &[T]) -> Array<T> {
    or_panic(Array::from_vec(shape, elements.to_vec()))
}
