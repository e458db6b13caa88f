//! The one place that picks how a product is computed.

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Layout, Order};

use super::{loops, tiny};

/// Up to this many multiplications for each matrix, our own loops are faster than a library's.
const SMALL_WORK: usize = 1 << 13;
/// Up to this many multiplications, copying a strided operand costs less than the general checks.
const COPIED_WORK: usize = 1 << 9;
/// A batch is copied only if its inner length is at most this many times a side, so that the copies are about
/// as large as the result.
const COPIED_DEPTH: usize = 4;
/// Up to this many multiplications, calling a back end costs more than they do.
const TRIVIAL_WORK: usize = 64;
/// Fewer rows than this are a small matrix.
const MANY_POINTS: usize = 16;
/// Rows of this many elements can be divided among threads, and still stream well.
pub(super) const WIDE_ROW: usize = 256;
/// Rows of this many elements fill some vectors.
const LONG_ROW: usize = 16;
/// A matrix of narrower rows than [`WIDE_ROW`] and more elements than this is divided along the inner axis.
const LARGE_MATRIX: usize = 1 << 19;

/// How a product is computed. Operands that do not fit take one of the last two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Route {
    /// Many contiguous rows of a few floats, times a tiny matrix or vector.
    Points,
    /// A vector times a matrix of contiguous rows, as a sum of those.
    RowSum,
    /// A matrix of contiguous columns times a vector, as a sum of those.
    ColumnSum,
    /// A matrix of contiguous rows times a vector, as dot products.
    RowDots,
    /// A vector times a matrix of contiguous columns, as dot products.
    ColumnDots,
    /// A matrix with neither contiguous rows nor columns, times a vector, as one reduction.
    StridedRowDots,
    /// A vector times such a matrix, likewise.
    StridedColumnDots,
    /// Two vectors.
    Dot,
    /// Batches of rows and of columns, as one reduction.
    Dots,
    /// Small row-major matrices, in batches of one shape.
    Small,
    /// Strided or broadcast matrices that are so small that they are copied, to go by [`Small`](Self::Small).
    CopiedSmall,
    /// The back end's `gemm`.
    BackEnd,
    /// Our own loops: for integers, for dot products, and where there is no back end.
    Loops,
}

impl Route {
    /// Picks the route to a new array. Halves have been widened before.
    #[inline]
    pub(super) fn to_new_array(dtype: DType, left: &Layout, right: &Layout) -> Self {
        if let (
            &[MANY_POINTS..=usize::MAX, k @ 2..=tiny::SIDE],
            &[depth] | &[depth, 1..=tiny::SIDE],
        ) = (left.shape(), right.shape())
            && depth == k
            && dtype.is_float()
            && left.contiguous_len(Order::C).is_some()
        {
            return Self::Points;
        }
        Self::direct(left, right).unwrap_or_else(|| Self::general(dtype, left, right))
    }

    /// Picks one of the routes that can also write into any array.
    pub(super) fn general(dtype: DType, left: &Layout, right: &Layout) -> Self {
        let rows = left.shape().iter().rev().nth(1).copied().unwrap_or(1);
        let depth = left.shape().last().copied().unwrap_or(1);
        let cols = if let [.., _, cols] = *right.shape() { cols } else { 1 };
        let work = rows.saturating_mul(depth).saturating_mul(cols);
        let is_dot_product = work == depth;
        let has_routines = cfg!(backend) && !dtype.is_integer();
        let is_empty = left.is_empty() || right.is_empty();
        if has_routines && work > TRIVIAL_WORK && !is_dot_product && !is_empty {
            Self::BackEnd
        } else {
            Self::Loops
        }
    }

    #[inline]
    fn direct(left: &Layout, right: &Layout) -> Option<Self> {
        let is_filled =
            |layout: &Layout, order| layout.contiguous_len(order).is_some_and(|len| len > 0);
        let are_row_major = || is_filled(left, Order::C) && is_filled(right, Order::C);
        let sums_well = |len: usize, depth: usize| {
            depth > 1 && (len >= 2 * WIDE_ROW || len >= LONG_ROW && len * depth <= LARGE_MATRIX)
        };
        let dots_well = |len: usize, depth: usize| depth > 1 && len >= loops::ROWS;
        let is_along = |matrix: &Layout, axis: usize| matrix.strides()[axis] == 1;
        let is_strided =
            |matrix: &Layout| matrix.len() > SMALL_WORK && !matrix.strides().contains(&1);
        match (left.shape(), right.shape()) {
            (&[m, k], &[depth] | &[depth, 1])
                if depth == k && is_along(left, 1) && dots_well(m, k) =>
            {
                Some(Self::RowDots)
            }
            (&[m, k], &[depth] | &[depth, 1])
                if depth == k && is_along(left, 0) && sums_well(m, k) =>
            {
                Some(Self::ColumnSum)
            }
            (&[depth] | &[1, depth], &[k, n])
                if depth == k && is_along(right, 1) && sums_well(n, k) =>
            {
                Some(Self::RowSum)
            }
            (&[depth] | &[1, depth], &[k, n])
                if depth == k && is_along(right, 0) && dots_well(n, k) =>
            {
                Some(Self::ColumnDots)
            }
            (&[ref batch @ .., 1, k], &[ref others @ .., depth, 1])
                if depth == k && k > 0 && !batch.is_empty() && others.iter().eq(batch) =>
            {
                Some(Self::Dots)
            }
            (&[_, k], &[depth]) if depth == k && is_strided(left) => Some(Self::StridedRowDots),
            (&[depth], &[k, _]) if depth == k && is_strided(right) => Some(Self::StridedColumnDots),
            (&[k], &[depth]) if depth == k => Some(Self::Dot),
            (&[ref batch @ .., m, k], &[ref others @ .., depth, n]) if depth == k => {
                let is_batched = !batch.is_empty() || !others.is_empty();
                let copies_well = || {
                    k <= COPIED_DEPTH.saturating_mul(m.min(n))
                        && broadcast_shapes(batch, others).is_ok_and(|all| !all.contains(&0))
                };
                match m.saturating_mul(k).saturating_mul(n) {
                    ..=SMALL_WORK if are_row_major() && others.iter().eq(batch) => {
                        Some(Self::Small)
                    }
                    1..=COPIED_WORK if !is_batched => Some(Self::CopiedSmall),
                    1..=SMALL_WORK if is_batched && copies_well() => Some(Self::CopiedSmall),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
