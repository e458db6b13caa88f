//! Shuffling and choosing.

use std::collections::HashMap;

use nd_index::During;
use nd_index::resolve::resolve_axis;
use nd_index::{Array, ArrayRef, Error, Float, Position, Result, scratch};

use crate::rng::unit;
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
    /// Returns the position, from `i` up to `len`, that a Fisher-Yates shuffle swaps with `i`.
    fn partner(&mut self, i: usize, len: usize) -> usize {
        i + self.draws().below((len - i) as u64) as usize
    }

    /// Returns the numbers below `len` in a random order.
    pub fn permutation(&mut self, len: usize) -> Result<Array<i64>> {
        let end = i64::try_from(len).map_err(|_| Error::too_large("permutation", &[len]))?;
        let mut order = Array::arange(0, end, 1).during("permutation")?.into_vec();
        (0..len).for_each(|i| order.swap(i, self.partner(i, len)));
        Ok(order.into())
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
        let mut chosen = Array::try_zeros([count]).during("choice_distinct")?;
        let mut moved = HashMap::new();
        moved.try_reserve(count).map_err(|_| Error::too_large("choice_distinct", &[count]))?;
        // This is the start of a shuffle, recording only the positions that it has disturbed.
        for (i, slot) in chosen.iter_mut().enumerate() {
            let partner = self.partner(i, len);
            let displaced = moved.get(&i).copied().unwrap_or(i);
            *slot = moved.insert(partner, displaced).unwrap_or(partner) as i64;
        }
        Ok(chosen)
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
