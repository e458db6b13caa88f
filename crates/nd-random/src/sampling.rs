//! Shuffling and choosing.

use std::collections::HashMap;

use nd_index::During;
use nd_index::resolve::resolve_axis;
use nd_index::{Array, ArrayRef, Error, Float, Position, Result, scratch};

use crate::rng::{Draws, unit};
use crate::{Rng, require};

/// Returns the axis and its length, which must be at least `needed`.
fn population<T>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: impl Position,
    needed: usize,
) -> Result<(usize, usize)> {
    let axis = resolve_axis(operation, axis, array.rank())?;
    let len = array.shape()[axis];
    require(
        operation,
        len >= needed,
        format_args!("at least {needed} to choose from, but axis {axis} has {len}"),
    )?;
    Ok((axis, len))
}

#[allow(clippy::missing_errors_doc)]
impl Rng {
    /// Returns the position, from `i` up to `len`, that a Fisher-Yates shuffle swaps with each `i` below `count`.
    fn partners(&mut self, operation: &'static str, len: usize, count: usize) -> Result<Vec<i64>> {
        let partner = |i: usize, draws: &mut Draws| i as i64 + draws.below((len - i) as u64) as i64;
        self.by_positions(operation, &[count], partner).map(Array::into_vec)
    }

    /// Returns `0..len` after the first `count` swaps of a shuffle.
    fn shuffled(&mut self, operation: &'static str, len: usize, count: usize) -> Result<Vec<i64>> {
        let end = i64::try_from(len).map_err(|_| Error::too_large(operation, &[len]))?;
        let mut order = Array::arange(0, end, 1).during(operation)?.into_vec();
        for (i, partner) in self.partners(operation, len, count)?.into_iter().enumerate() {
            order.swap(i, partner as usize);
        }
        Ok(order)
    }

    /// Returns the numbers below `len` in a random order.
    pub fn permutation(&mut self, len: usize) -> Result<Array<i64>> {
        self.shuffled("permutation", len, len).map(Array::from)
    }

    /// Puts the positions of `axis` in the order that [`permutation`](Self::permutation) would give.
    ///
    /// ```
    /// use nd_index::array;
    ///
    /// let mut rng = nd_random::Rng::new(0);
    /// let mut pairs = array![[1, 10], [2, 20], [3, 30]];
    /// rng.shuffle(&mut pairs, 0)?;
    /// assert_eq!(pairs.column(0)? * 10, pairs.column(1)?);
    /// assert_eq!(rng.choice(&pairs, 5, 0)?.shape(), [5, 2]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn shuffle<T: Copy + Send + Sync>(
        &mut self,
        array: &mut ArrayRef<T>,
        axis: impl Position,
    ) -> Result<()> {
        let (axis, len) = population("shuffle", array, axis, 0)?;
        array.assign(
            self.permutation(len).and_then(|order| array.take(order, axis)).during("shuffle")?,
        )
    }

    /// Returns `count` positions of `axis`, chosen with replacement.
    pub fn choice<T: Copy + Send + Sync>(
        &mut self,
        array: &ArrayRef<T>,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>> {
        let (axis, len) = population("choice", array, axis, count.min(1))?;
        array
            .take(self.by_elements("choice", &[count], |draws| draws.below(len as u64))?, axis)
            .during("choice")
    }

    /// Like [`choice`](Self::choice), without replacement. The cost grows with `count` only.
    #[doc(alias = "sample")]
    pub fn choice_distinct<T: Copy + Send + Sync>(
        &mut self,
        array: &ArrayRef<T>,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>> {
        let (axis, len) = population("choice_distinct", array, axis, count)?;
        array.take(self.distinct_positions(len, count)?, axis).during("choice_distinct")
    }

    /// Returns `count` of the positions below `len`, which must be no fewer.
    #[doc(hidden)]
    pub fn distinct_positions(&mut self, len: usize, count: usize) -> Result<Array<i64>> {
        const NAME: &str = "choice_distinct";
        /// Up to this many positions for each that is chosen, a list of them all is cheaper than a map.
        const DENSE: usize = 16;
        if len / DENSE <= count {
            let order = self.shuffled(NAME, len, count)?;
            return scratch::collect(NAME, order[..count].iter().copied()).map(Array::from);
        }
        let mut moved = HashMap::new();
        moved.try_reserve(count).map_err(|_| Error::too_large(NAME, &[count]))?;
        // This is the start of a shuffle, recording only the positions that it has disturbed.
        let mut chosen = self.partners(NAME, len, count)?;
        for (i, partner) in (0..).zip(&mut chosen) {
            let displaced = moved.get(&i).copied().unwrap_or(i);
            *partner = moved.insert(*partner, displaced).unwrap_or(*partner);
        }
        Ok(chosen.into())
    }

    /// Like [`choice`](Self::choice), in proportion to a vector of `weights`. They must be finite and
    /// not negative, and not all 0.
    #[doc(alias("categorical", "multinomial"))]
    pub fn choice_weighted<T: Copy + Send + Sync, W: Float>(
        &mut self,
        array: &ArrayRef<T>,
        weights: &ArrayRef<W>,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>> {
        const NAME: &str = "choice_weighted";
        let (axis, len) = population(NAME, array, axis, 1)?;
        if weights.shape() != [len] {
            let message = format_args!(
                "weights of shape {:?} do not match an axis of length {len}",
                weights.shape()
            );
            return Err(Error::shapes(NAME, array.shape(), weights.shape(), message));
        }
        array.take(self.weighted_positions(weights, count)?, axis).during(NAME)
    }

    /// Returns `count` positions of a vector of `weights`, in proportion to those.
    #[doc(hidden)]
    pub fn weighted_positions<W: Float>(
        &mut self,
        weights: &ArrayRef<W>,
        count: usize,
    ) -> Result<Array<i64>> {
        const NAME: &str = "choice_weighted";
        let mut total = 0.0;
        let mut ends = scratch::with_room(NAME, weights.len())?;
        for &weight in weights {
            require(NAME, weight >= W::ZERO, format_args!("weights of 0 or more, not {weight}"))?;
            total += weight.to_f64();
            ends.push(total);
        }
        require(
            NAME,
            total > 0.0 && total.is_finite(),
            format_args!("a positive, finite total weight, not {total}"),
        )?;
        let pick = |share: f64| ends.partition_point(|&end| end / total <= share) as i64;
        self.by_elements(NAME, &[count], |draws| pick(unit(draws.next())))
    }
}
