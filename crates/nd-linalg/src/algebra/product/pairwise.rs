//! Keeping the error of a product from growing with its inner length.

use std::ops::Range;

use nd_index::{Number, scratch};

/// Returns the longest inner axis that a product of `rows` by `cols` takes in one go. Kernels for
/// a vector add each step in order, those for a few rows each dozen, and the others some hundreds.
pub(crate) fn longest(rows: usize, cols: usize) -> usize {
    match rows.min(cols) {
        0..=1 => 512,
        2..=24 => 4096,
        _ => 32_768,
    }
}

/// Returns the `len` elements of a product with `steps` along its inner axis, as a pairwise sum of parts
/// of at most `longest`. `write` puts the product over some steps on zeros.
///
/// It gives `None` if the product is to be done in one go: it is short, or exact, or there is no memory.
#[inline]
pub(crate) fn by_halves<T: Number>(
    len: usize,
    steps: usize,
    longest: usize,
    write: impl Fn(&mut [T], Range<usize>),
) -> Option<Vec<T>> {
    if const { T::DTYPE.is_integer() } || steps <= longest {
        return None;
    }
    let levels = steps.div_ceil(longest).next_power_of_two().ilog2() as usize;
    let mut sums = scratch::filled("matmul", len.checked_mul(levels + 1)?, T::ZERO).ok()?;
    sum(&mut sums, len, 0..steps, longest, &write);
    sums.truncate(len);
    Some(sums)
}

/// Leaves the sum in the first `len` of `sums`, which start as zeros. The rest is room for deeper levels.
fn sum<T: Number>(
    sums: &mut [T],
    len: usize,
    steps: Range<usize>,
    longest: usize,
    write: &dyn Fn(&mut [T], Range<usize>),
) {
    if steps.len() <= longest {
        return write(&mut sums[..len], steps);
    }
    let middle = steps.start + steps.len().div_ceil(longest).div_ceil(2) * longest;
    sum(sums, len, steps.start..middle, longest, write);
    let (first, rest) = sums.split_at_mut(len);
    rest[..len].fill(T::ZERO);
    sum(rest, len, middle..steps.end, longest, write);
    first.iter_mut().zip(rest).for_each(|(total, part)| *total = total.plus(*part));
}
