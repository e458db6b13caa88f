//! Products with two to four rows and at most four columns on the right, as in geometry. Their loops unroll wholly.

use nd_index::Number;

/// The most rows and columns on the right.
pub(super) const SIDE: usize = 4;

/// Like [`products`](super::loops::products), if the matrices are so small. It tells whether they are.
#[inline]
pub(super) fn products<T: Number>(
    out: &mut [T],
    left: &[T],
    right: &[T],
    [m, k, n]: [usize; 3],
) -> bool {
    match (k, n) {
        (2, 1) => unrolled::<T, 2, 1>(out, left, right, m),
        (2, 2) => unrolled::<T, 2, 2>(out, left, right, m),
        (2, 3) => unrolled::<T, 2, 3>(out, left, right, m),
        (2, 4) => unrolled::<T, 2, 4>(out, left, right, m),
        (3, 1) => unrolled::<T, 3, 1>(out, left, right, m),
        (3, 2) => unrolled::<T, 3, 2>(out, left, right, m),
        (3, 3) => unrolled::<T, 3, 3>(out, left, right, m),
        (3, 4) => unrolled::<T, 3, 4>(out, left, right, m),
        (4, 1) => unrolled::<T, 4, 1>(out, left, right, m),
        (4, 2) => unrolled::<T, 4, 2>(out, left, right, m),
        (4, 3) => unrolled::<T, 4, 3>(out, left, right, m),
        (4, 4) => unrolled::<T, 4, 4>(out, left, right, m),
        _ => return false,
    }
    true
}

fn unrolled<T: Number, const K: usize, const N: usize>(
    out: &mut [T],
    left: &[T],
    right: &[T],
    rows: usize,
) {
    let outs = out.as_chunks_mut::<N>().0.chunks_mut(rows);
    let lefts = left.as_chunks::<K>().0.chunks(rows);
    let rights = right.as_chunks::<N>().0.as_chunks::<K>().0;
    for ((out, left), right) in outs.zip(lefts).zip(rights) {
        for (out, scales) in out.iter_mut().zip(left) {
            let mut sums = [T::ZERO; N];
            for (scale, factors) in scales.iter().zip(right) {
                for (sum, &factor) in sums.iter_mut().zip(factors) {
                    *sum = sum.plus(scale.times(factor));
                }
            }
            *out = sums;
        }
    }
}
