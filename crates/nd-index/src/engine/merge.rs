//! The kernels of a reduction, which merge runs in an order that no instruction set changes.

use core::hint::black_box;
use core::slice;

use super::lookahead::{DISTANCE, helps_folds};
use crate::simd::{Level, prefetch, vectorized_to_avx2, vectorized_up_to};

/// The most bytes in a run.
pub(super) const RUN_BYTES: usize = 16 << 10;
/// A run this short is folded without a call.
const TINY_RUN: usize = 16;
/// A run this long is limited by its loads.
const LONG_RUN: usize = 1 << 10;

/// A way to merge values of type `A`, as vector kernels.
pub(crate) trait Merge<A>: Sync {
    fn identity(&self) -> A;
    /// Merges into each of `totals` a whole row of `values`, whose rows have `len`.
    fn fold(&self, totals: &mut [A], values: &[A], len: usize);
    /// Merges each of `values` into its partner in `totals`.
    fn absorb(&self, totals: &mut [A], values: &[A]);
    /// The same for four runs, which are merged with each other first.
    fn absorb_four(&self, totals: &mut [A], runs: [&[A]; 4]);
}

/// The kernels of one function. They are compiled once for it, whichever reductions use them.
pub(crate) struct Merger<A, M> {
    identity: A,
    merge: M,
}

impl<A, M> Merger<A, M> {
    #[inline]
    pub(crate) fn new(identity: A, merge: M) -> Self {
        const {
            assert!(
                size_of::<A>() <= 1024 && align_of::<A>() <= 64,
                "the accumulator is too large"
            );
        }
        Self { identity, merge }
    }
}

impl<A: Copy + Sync, M: Fn(A, A) -> A + Sync> Merge<A> for Merger<A, M> {
    fn identity(&self) -> A {
        self.identity
    }

    fn fold(&self, totals: &mut [A], values: &[A], len: usize) {
        fold_rows(self.identity, &self.merge, totals, values, len);
    }

    fn absorb(&self, totals: &mut [A], values: &[A]) {
        let merge = &self.merge;
        for_accumulator::<A>(Level::Avx512, || {
            totals.iter_mut().zip(values).for_each(|(total, &x)| *total = merge(*total, x));
        });
    }

    fn absorb_four(&self, totals: &mut [A], [a, b, c, d]: [&[A]; 4]) {
        let merge = &self.merge;
        for_accumulator::<A>(Level::Avx512, || {
            let fours = a.iter().zip(b).zip(c.iter().zip(d));
            for (total, ((&a, &b), (&c, &d))) in totals.iter_mut().zip(fours) {
                *total = merge(*total, merge(merge(a, b), merge(c, d)));
            }
        });
    }
}

/// Runs a loop at up to the `widest` level. One over compound values has no copy for AVX-512.
#[inline(always)]
fn for_accumulator<A>(widest: Level, body: impl FnOnce()) {
    if const { size_of::<A>() > 8 } {
        vectorized_to_avx2(body);
    } else {
        vectorized_up_to(widest, body);
    }
}

/// Returns the most values that a fold is given at once.
pub const fn max_run<A>() -> usize {
    1 << (RUN_BYTES / if size_of::<A>() < 4 { 4 } else { size_of::<A>() }).ilog2()
}

/// Merges a run. For pairwise accuracy it should be no longer than [`max_run`].
#[inline]
pub(crate) fn fold<A: Copy>(identity: A, merge: &impl Fn(A, A) -> A, values: &[A]) -> A {
    if values.len() <= TINY_RUN {
        fold_tiny(identity, merge, values)
    } else {
        fold_longer(identity, merge, values)
    }
}

#[inline(always)]
fn fold_tiny<A: Copy>(start: A, merge: &impl Fn(A, A) -> A, values: &[A]) -> A {
    let (quads, tail) = values.as_chunks::<4>();
    let quads = quads.iter().map(|&[a, b, c, d]| merge(merge(a, c), merge(b, d)));
    quads.chain(tail.iter().copied()).fold(start, merge)
}

#[inline(never)]
fn fold_longer<A: Copy>(identity: A, merge: &impl Fn(A, A) -> A, values: &[A]) -> A {
    let mut total = identity;
    fold_rows(identity, merge, slice::from_mut(&mut total), values, values.len());
    total
}

/// Merges into each of `totals` its row of `values`, of which each is a run of `len`.
#[inline]
pub fn fold_rows<A: Copy>(
    identity: A,
    merge: &impl Fn(A, A) -> A,
    totals: &mut [A],
    values: &[A],
    len: usize,
) {
    if const { size_of::<A>() <= 2 } {
        fold_by_length::<A, 16, 64>(identity, merge, totals, values, len);
    } else if const { size_of::<A>() <= 4 } {
        fold_by_length::<A, 8, 32>(identity, merge, totals, values, len);
    } else if const { size_of::<A>() <= 8 } {
        fold_by_length::<A, 4, 16>(identity, merge, totals, values, len);
    } else {
        fold_in_lanes::<A, 8>(identity, merge, totals, values, len);
    }
}

/// Keeps `MANY` running values for a row that repays merging them at its end, and else a `FEW`.
#[inline(always)]
fn fold_by_length<A: Copy, const FEW: usize, const MANY: usize>(
    identity: A,
    merge: &impl Fn(A, A) -> A,
    totals: &mut [A],
    values: &[A],
    len: usize,
) {
    if len < 4 * MANY {
        fold_in_one_vector::<A, FEW>(identity, merge, totals, values, len);
    } else {
        fold_in_lanes::<A, MANY>(identity, merge, totals, values, len);
    }
}

#[inline(never)]
fn fold_in_one_vector<A: Copy, const LANES: usize>(
    identity: A,
    merge: &impl Fn(A, A) -> A,
    totals: &mut [A],
    values: &[A],
    len: usize,
) {
    vectorized_to_avx2(move || {
        for (number, total) in totals.iter_mut().enumerate() {
            let (whole, mut tail) = values[number * len..][..len].as_chunks::<LANES>();
            let mut lanes = [identity; LANES];
            for chunk in whole {
                // As in `fold_in_lanes`, this keeps LLVM from vectorising across chunks.
                prefetch(values.as_ptr().cast(), 1);
                for i in 0..LANES {
                    lanes[i] = merge(lanes[i], chunk[i]);
                }
            }
            // Unless the lanes are stored, LLVM may keep the loop above in narrow vectors.
            let Aligned(lanes) = &mut { *black_box(&Aligned(lanes)) };
            halve::<A, 8>(merge, lanes, &mut tail);
            halve::<A, 4>(merge, lanes, &mut tail);
            halve::<A, 2>(merge, lanes, &mut tail);
            halve::<A, 1>(merge, lanes, &mut tail);
            *total = merge(*total, lanes[0]);
        }
    });
}

/// Running values may be stored at each step, which stalls if a vector straddles a cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

/// Keeps `LANES` running values for each row, however wide the vectors are.
#[inline(never)]
fn fold_in_lanes<A: Copy, const LANES: usize>(
    identity: A,
    merge: &impl Fn(A, A) -> A,
    totals: &mut [A],
    values: &[A],
    len: usize,
) {
    let looks_ahead = helps_folds();
    // The cores that fetch ahead best by themselves do so for 256-bit loads.
    let widest = if looks_ahead || len < LONG_RUN { Level::Avx512 } else { Level::Avx2 };
    for_accumulator::<A>(widest, move || {
        for (number, total) in totals.iter_mut().enumerate() {
            let (whole, mut tail) = values[number * len..][..len].as_chunks::<LANES>();
            let (groups, singles) = whole.as_chunks::<4>();
            let Aligned(lanes) = &mut Aligned([identity; LANES]);
            // With the test inside one loop, the lanes would not stay in registers.
            if looks_ahead {
                for group in groups {
                    let ahead = group.as_ptr().cast::<u8>().wrapping_add(DISTANCE);
                    prefetch(ahead, size_of_val(group));
                    merge_group(merge, lanes, group);
                }
            } else {
                for group in groups {
                    // This idle request keeps LLVM from vectorising across groups, with gathers.
                    // The benchmark's sum of `i64` watches it.
                    prefetch(values.as_ptr().cast(), 1);
                    merge_group(merge, lanes, group);
                }
            }
            for single in singles {
                for i in 0..LANES {
                    lanes[i] = merge(lanes[i], single[i]);
                }
            }
            // Unless the lanes are stored, LLVM may keep the loops above in narrow vectors.
            black_box(&mut *lanes);
            halve::<A, 32>(merge, lanes, &mut tail);
            halve::<A, 16>(merge, lanes, &mut tail);
            halve::<A, 8>(merge, lanes, &mut tail);
            halve::<A, 4>(merge, lanes, &mut tail);
            halve::<A, 2>(merge, lanes, &mut tail);
            halve::<A, 1>(merge, lanes, &mut tail);
            *total = merge(*total, lanes[0]);
        }
    });
}

#[inline(always)]
fn merge_group<A: Copy, const LANES: usize>(
    merge: &impl Fn(A, A) -> A,
    lanes: &mut [A; LANES],
    [a, b, c, d]: &[[A; LANES]; 4],
) {
    for i in 0..LANES {
        lanes[i] = merge(lanes[i], merge(merge(a[i], b[i]), merge(c[i], d[i])));
    }
}

/// Merges into the first `WIDTH` lanes the next `WIDTH`, and then as many from `tail` if it has them.
#[inline(always)]
fn halve<A: Copy, const WIDTH: usize>(
    merge: &impl Fn(A, A) -> A,
    lanes: &mut [A],
    tail: &mut &[A],
) {
    if WIDTH < lanes.len() {
        for i in 0..WIDTH {
            lanes[i] = merge(lanes[i], lanes[i + WIDTH]);
        }
        if let Some((head, rest)) = tail.split_first_chunk::<WIDTH>() {
            for i in 0..WIDTH {
                lanes[i] = merge(lanes[i], head[i]);
            }
            *tail = rest;
        }
    }
}
