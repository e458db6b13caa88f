//! Repeating and rotating elements.

use alloc::vec::Vec;

use nd_shape::During;
use nd_shape::resolve::resolve_axis;
use nd_shape::{Dims, Error, Layout, Order, Position, Result, Shape};

use crate::{Array, ArrayRef, IndexArray, IndexInt, concat, scratch};

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Copies the array, making each axis `outer` copies of itself, in which each position comes
    /// `inner` times. `counts` gives that pair for each axis.
    fn multiply(
        &self,
        operation: &'static str,
        counts: impl Fn(usize) -> (usize, usize),
    ) -> Result<Array<T>> {
        let (mut shape, mut own, mut wide) = (Dims::new(), Dims::new(), Dims::new());
        for (axis, &len) in self.shape().iter().enumerate() {
            let (outer, inner) = counts(axis);
            shape.push(outer.saturating_mul(len).saturating_mul(inner));
            // Leaving out the axes of length 1 keeps the rank within its limit.
            for (len, count) in
                [(1, outer), (len, len), (1, inner)].into_iter().filter(|&(_, count)| count != 1)
            {
                own.push(len);
                wide.push(count);
            }
        }
        let layout = Layout::contiguous(&shape, Order::C).during(operation)?;
        if layout.is_empty() {
            return Array::from_vec(shape, Vec::new());
        }
        self.reshape_view(own, Order::C)?
            .broadcast_to(wide)?
            .copy_in(operation, Order::C)?
            .into_reshape(shape)
    }

    /// Returns the whole array repeated `counts[i]` times along each axis, as NumPy's `tile` does.
    /// Whichever of the shape and `counts` is shorter gets 1s in front.
    ///
    /// # Errors
    /// Fails when the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![1, 2];
    /// assert_eq!(a.tile([2, 2])?, array![[1, 2, 1, 2], [1, 2, 1, 2]]);
    /// assert_eq!(a.repeat(2, 0)?, array![1, 1, 2, 2]);
    /// assert_eq!(a.repeat_each([0, 3], 0)?, array![2, 2, 2]);
    /// assert_eq!(array![1, 2, 3].roll(1, 0)?, array![3, 1, 2]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "repmat")]
    pub fn tile(&self, counts: impl Shape) -> Result<Array<T>> {
        let counts = counts.lengths();
        let new_axes: Dims = (0..counts.len().saturating_sub(self.rank())).collect();
        let view = self.expand_dims(&new_axes[..]).during("tile")?;
        let missing = view.rank() - counts.len();
        view.multiply("tile", |axis| (axis.checked_sub(missing).map_or(1, |i| counts[i]), 1))
    }

    /// Returns a copy with each position of `axis` repeated `count` times.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or the result is too large.
    #[doc(alias = "repeat_interleave")]
    pub fn repeat(&self, count: usize, axis: impl Position) -> Result<Array<T>> {
        let axis = resolve_axis("repeat", axis, self.rank())?;
        self.multiply("repeat", |i| (1, if i == axis { count } else { 1 }))
    }

    /// Like [`repeat`](Self::repeat), with a count for each position.
    ///
    /// # Errors
    /// Also fails unless there are as many counts as positions, and none is negative.
    pub fn repeat_each(&self, counts: impl IndexArray, axis: impl Position) -> Result<Array<T>> {
        let (axis, counts) = (resolve_axis("repeat_each", axis, self.rank())?, counts.positions());
        let (shape, given) = (self.shape(), counts.len());
        if counts.rank() != 1 {
            return Err(Error::rank("repeat_each", counts.shape(), "a vector of counts"));
        }
        if given != shape[axis] {
            let message = format_args!("{given} counts do not match axis {axis} of {shape:?}");
            return Err(Error::shapes("repeat_each", shape, &[given], message));
        }
        let counts = counts.row_major_in("repeat_each")?;
        let counts = counts.as_slice().expect("it is row-major");
        if counts.iter().any(|count| count.exact() < 0) {
            return Err(Error::invalid("repeat_each", format_args!("a count is negative")));
        }
        self.take(repeated_positions(counts).during("repeat_each")?, axis).during("repeat_each")
    }

    /// Returns a copy with `axis` rotated `shift` places towards its end.
    ///
    /// # Errors
    /// Fails when the axis does not exist.
    pub fn roll(&self, shift: impl Position, axis: impl Position) -> Result<Array<T>> {
        let axis = resolve_axis("roll", axis, self.rank())?;
        let cut = (-shift.exactly()).checked_rem_euclid(self.shape()[axis] as i128).unwrap_or(0);
        let (front, back) = self.split_at(cut as usize, axis)?;
        concat([back, front], axis).during("roll")
    }
}

/// Returns each position as many times as its one of `counts` says. None is negative.
#[inline(never)]
fn repeated_positions<I: IndexInt>(counts: &[I]) -> Result<Array<usize>> {
    /// So many copies are always written, and any too many are written over. A small count then takes no branch.
    const FEW: usize = 8;
    let counts = counts.iter().map(|count| count.saturated() as usize);
    let total = counts.clone().fold(0, usize::saturating_add);
    let mut positions = scratch::filled("repeat_each", total.saturating_add(FEW), 0)?;
    let mut start = 0;
    for (position, count) in counts.enumerate() {
        positions[start..][..FEW].fill(position);
        if count > FEW {
            positions[start..][..count].fill(position);
        }
        start += count;
    }
    positions.truncate(total);
    Ok(positions.into())
}
