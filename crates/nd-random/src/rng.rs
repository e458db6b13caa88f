//! The generator, and how its blocks are dealt to the elements of an array.

use std::convert::Infallible;

use nd_index::kernel::build_in_chunks;
use nd_index::simd::vectorized;
use nd_index::{Array, Element, Result};

use crate::philox::philox;

/// A source of random arrays, on the counter-based generator Philox4x32-10.
///
/// Each element is a function of the seed, the draws before it and its row-major position. It is not
/// for cryptography.
///
/// # What stays the same
/// For one seed and one sequence of calls, these give the same values on every machine and in every
/// later release: [`uniform`](Self::uniform), [`integers`](Self::integers),
/// [`bernoulli`](Self::bernoulli), [`permutation`](Self::permutation), [`shuffle`](Self::shuffle),
/// [`choice`](Self::choice) and [`stream`](Self::stream). So do [`normal`](Self::normal),
/// [`log_normal`](Self::log_normal) and [`exponential`](Self::exponential), but for rounding if a
/// later release improves `math`. The other distributions may change in a later release, though
/// never what is drawn after them. None matches NumPy's or ND4J's values.
///
/// # Errors
/// Each method fails on parameters outside their range or a shape too large for memory. A call that
/// fails on its parameters draws nothing.
#[doc(alias("Random", "default_rng", "Generator"))]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng {
    key: [u32; 2],
    /// The third word of every counter. With the key it names the stream.
    lane: u32,
    /// The number of the next block: the first two words of its counter.
    next: u64,
}

/// The fourth word of a counter is 0 for a block, counts up for more bits, and is this for a stream.
const STREAM: u32 = u32::MAX;
/// How many blocks are made at a time.
const BATCH: usize = 128;

impl Rng {
    /// Returns the generator for `seed`.
    #[doc(alias("setSeed", "seed"))]
    pub fn new(seed: u64) -> Self {
        Self { key: [seed as u32, (seed >> 32) as u32], lane: 0, next: 0 }
    }

    /// Returns generator number `id` of those that branch from this one, such as one for each worker.
    /// They are independent of each other and of this one, and of what it has drawn.
    ///
    /// ```
    /// use nd_random::Rng;
    ///
    /// let rng = Rng::new(1);
    /// let [a, b] = [0, 1].map(|id| rng.stream(id).uniform([4], 0.0, 1.0).unwrap());
    /// assert_ne!(a, b);
    /// ```
    #[doc(alias("spawn", "split"))]
    #[must_use]
    pub fn stream(&self, id: u64) -> Self {
        let [a, b, lane, _] = self.bits(id, STREAM);
        Self { key: [a, b], lane, next: 0 }
    }

    /// Returns what names the stream, whatever has been drawn from it.
    #[doc(hidden)]
    pub fn to_key(&self) -> [u32; 3] {
        [self.key[0], self.key[1], self.lane]
    }

    /// Returns the generator at the start of the stream that `key` names.
    #[doc(hidden)]
    pub fn from_key([a, b, lane]: [u32; 3]) -> Self {
        Self { key: [a, b], lane, next: 0 }
    }

    /// Draws the key of a new stream.
    #[doc(hidden)]
    pub fn next_key(&mut self) -> [u32; 3] {
        let block = self.reserve(1).next;
        let [a, b, lane, _] = self.bits(block, 0);
        [a, b, lane]
    }

    #[inline(always)]
    fn bits(&self, block: u64, extra: u32) -> [u32; 4] {
        philox([block as u32, (block >> 32) as u32, self.lane, extra], self.key)
    }

    #[inline(never)]
    fn later_block(&self, extra: u32) -> [u32; 4] {
        self.bits(self.next, extra)
    }

    /// Returns a generator at the next block, and moves this one past `count` of them.
    fn reserve(&mut self, count: usize) -> Self {
        let start = self.clone();
        self.next = self.next.wrapping_add(count as u64);
        start
    }

    /// Returns an array in which `f` makes each `N` elements from one block, with vector instructions.
    pub(crate) fn by_blocks<T: Element, const N: usize>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        f: impl Fn([u32; 4]) -> [T; N] + Sync,
    ) -> Result<Array<T>> {
        self.by_batches(operation, shape, [N, 8], |_, words, elements| {
            let groups = &mut [[T::ZERO; N]; BATCH][..elements.len().div_ceil(N)];
            vectorized(|| convert(words, groups, &f));
            elements.copy_from_slice(&groups.as_flattened()[..elements.len()]);
        })
    }

    /// Returns an array in which one block serves `each` elements, and an element takes `cost` additions. `f` gets the
    /// number of a batch's first block, the batch, and the elements to write.
    pub(crate) fn by_batches<T: Element>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        [each, cost]: [usize; 2],
        f: impl Fn(usize, &[[u32; BATCH]; 4], &mut [T]) + Sync,
    ) -> Result<Array<T>> {
        let work = shape.iter().fold(cost, |work, &len| work.saturating_mul(len));
        let array =
            build_in_chunks(operation, shape, (each, work), &|blocks, elements: &mut [T]| {
                let mut words = [[0; BATCH]; 4];
                for (first, elements) in
                    blocks.step_by(BATCH).zip(elements.chunks_mut(each * BATCH))
                {
                    self.batch(first, elements.len().div_ceil(each), &mut words);
                    f(first, &words, elements);
                }
            })?;
        self.reserve(array.len().div_ceil(each));
        Ok(array)
    }

    /// Writes `count` blocks from `first` ahead, with each of their four words in a list of its own.
    /// In one loop with what is made of them, neither would be vectorised well.
    fn batch(&self, first: usize, count: usize, words: &mut [[u32; BATCH]; 4]) {
        let (rng, first, [a, b, c, d]) =
            (self.clone(), self.next.wrapping_add(first as u64), words);
        vectorized(move || {
            for i in 0..count.min(BATCH) {
                [a[i], b[i], c[i], d[i]] = rng.bits(first.wrapping_add(i as u64), 0);
            }
        });
    }

    /// Returns an array in which `f` makes each element from as many bits as it needs.
    pub(crate) fn by_elements<T: Element>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        f: impl Fn(&mut Draws) -> T + Sync,
    ) -> Result<Array<T>> {
        self.by_positions(operation, shape, |_, draws| f(draws))
    }

    /// Like [`by_elements`](Self::by_elements), and `f` also gets the row-major position.
    pub(crate) fn by_positions<T: Element>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        f: impl Fn(usize, &mut Draws) -> T + Sync,
    ) -> Result<Array<T>> {
        let start = self.clone();
        // Most elements need only their first block, and those are made together.
        self.by_batches(operation, shape, [1, 64], |first, [a, b, c, d], elements| {
            for (i, element) in (0..BATCH).zip(elements) {
                let rng = Self { next: start.next.wrapping_add((first + i) as u64), ..start };
                let ready = [Some(join(a[i], b[i])), Some(join(c[i], d[i]))];
                *element = f(first + i, &mut Draws { rng, extra: 1, ready });
            }
        })
    }
}

/// As a function, this tells the compiler that writing `groups` changes nothing that `f` reads.
#[inline(always)]
fn convert<G>([a, b, c, d]: &[[u32; BATCH]; 4], groups: &mut [G], f: &impl Fn([u32; 4]) -> G) {
    for i in 0..groups.len().min(BATCH) {
        groups[i] = f([a[i], b[i], c[i], d[i]]);
    }
}

#[inline(always)]
pub(crate) fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Returns the multiple of 2^-53 in `0.0..1.0` that the top bits name.
#[inline(always)]
pub(crate) fn unit(bits: u64) -> f64 {
    (bits >> 11) as i64 as f64 / (1_u64 << 53) as f64
}

/// The bits that belong to one element.
pub(crate) struct Draws {
    rng: Rng,
    extra: u32,
    /// What is left of the last block.
    ready: [Option<u64>; 2],
}

impl Draws {
    #[inline]
    pub(crate) fn next(&mut self) -> u64 {
        let [first, second] = self.ready;
        self.ready = [second, None];
        first.unwrap_or_else(|| {
            let [a, b, c, d] = self.rng.later_block(self.extra);
            self.extra = self.extra.wrapping_add(1);
            self.ready[0] = Some(join(c, d));
            join(a, b)
        })
    }

    /// Returns one of `0..bound`, each exactly as likely, by Lemire's method. A bound of 0 is 2^64.
    #[inline]
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        loop {
            let bits = self.next();
            let product = u128::from(bits) * u128::from(bound);
            if bound == 0 {
                return bits;
            } else if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }
}

impl rand_core::TryRng for Draws {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next() as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.next())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| self.next() as u8);
        Ok(())
    }
}
