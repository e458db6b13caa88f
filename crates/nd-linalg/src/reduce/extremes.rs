//! Least and greatest elements, and where they are.

use nd_index::internal::{AxisSet, greater, lesser, prefetch, vectorized};
use nd_index::{Array, ArrayRef, Error, ErrorKind, Float, Ordered, Result};

use crate::groups::{Group, reduce_groups};
use crate::order::keys::{Word, is_wide, rank};

/// Checks that each result over `axes` has an element to come from.
pub(crate) fn check_not_empty(
    operation: &'static str,
    shape: &[usize],
    axes: AxisSet,
) -> Result<()> {
    match (0..shape.len()).find(|&axis| axes.contains(axis) && shape[axis] == 0) {
        None => Ok(()),
        Some(axis) => {
            let message = format_args!("needs an element, but axis {axis} of {shape:?} is empty");
            Err(Error::new(operation, ErrorKind::Empty, message))
        }
    }
}

pub(super) fn min<T: Ordered>(array: &ArrayRef<T>) -> Result<T> {
    check_not_empty("min", array.shape(), AxisSet::ALL)?;
    Ok(array.reduce(T::HIGHEST, lesser))
}

pub(super) fn max<T: Ordered>(array: &ArrayRef<T>) -> Result<T> {
    check_not_empty("max", array.shape(), AxisSet::ALL)?;
    Ok(array.reduce(T::LOWEST, greater))
}

pub(super) fn min_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("min_axis", array.shape(), axes)?;
    array.reduce_axis(T::HIGHEST, lesser, axes)
}

pub(super) fn max_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("max_axis", array.shape(), axes)?;
    array.reduce_axis(T::LOWEST, greater, axes)
}

pub(super) fn nanmin<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmin", array.shape(), axes)?;
    array.reduce_axis(T::NAN, T::min, axes)
}

pub(super) fn nanmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmax", array.shape(), axes)?;
    array.reduce_axis(T::NAN, T::max, axes)
}

/// Returns the first position, in each group, of the greatest element if `GREATEST` and else of the
/// least. NaN wins, unless `SKIPS_NAN`, and then a group of nothing else gives -1.
fn positions<T: Ordered, const GREATEST: bool, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<i64>> {
    #[inline(always)]
    fn score<T: Ordered, W: Word>(x: T, greatest: bool, skips_nan: bool) -> W {
        if const { !T::DTYPE.is_float() } {
            return if greatest { rank(x) } else { !rank::<T, W>(x) };
        }
        let key: W = match (greatest, is_wide::<T>()) {
            (true, _) => rank(x),
            (false, true) => rank(-x.cast::<f64>()),
            (false, false) => rank(-x.cast::<f32>()),
        };
        // Taking NaN's key, which is the greatest, from each key wraps all the others above it.
        let nan =
            if skips_nan { rank(nd_index::Element::cast::<T>(f32::NAN)) } else { W::default() };
        W::of(key.bits().wrapping_sub(nan.bits()))
    }
    check_not_empty("argmax", array.shape(), axes)?;
    reduce_groups(array, axes, 2, |(), group| {
        let (position, is_lowest) = if const { is_wide::<T>() } {
            first_best(group, |x| score::<T, u64>(x, GREATEST, SKIPS_NAN))
        } else {
            first_best(group, |x| score::<T, u32>(x, GREATEST, SKIPS_NAN))
        };
        if SKIPS_NAN && is_lowest { -1 } else { position as i64 }
    })
}

/// Returns the first position with the highest score, and whether that is 0.
fn first_best<T: Copy, W: Word>(group: Group<'_, T>, score: impl Fn(T) -> W) -> (usize, bool) {
    /// Each block of a slice is scored with vector instructions, and only the best one searched.
    const BLOCK: usize = 1 << 10;
    let (mut at, mut best) = (0, W::default());
    match group {
        Group::Slice(elements) if elements.len() >= 16 => vectorized(|| {
            let mut leader = (0, W::default());
            for (i, block) in elements.chunks(BLOCK).enumerate() {
                prefetch(block.as_ptr_range().end.cast(), size_of_val(block));
                let highest = block.iter().fold(W::default(), |highest, &x| highest.max(score(x)));
                leader = if highest > leader.1 { (i * BLOCK, highest) } else { leader };
            }
            let block = &elements[leader.0..elements.len().min(leader.0 + BLOCK)];
            let place = |(i, &x)| i as u32 + u32::from(score(x) != leader.1) * BLOCK as u32;
            let within = block.iter().enumerate().map(place).fold(u32::MAX, u32::min);
            (at, best) = (leader.0 + within as usize, leader.1);
        }),
        group => group.for_each(|position, x| {
            (at, best) = if score(x) > best { (position, score(x)) } else { (at, best) };
        }),
    }
    (at, best == W::default())
}

pub(super) fn argmin<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions::<T, false, false>(array, axes)
}

pub(super) fn argmax<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions::<T, true, false>(array, axes)
}

fn all_found(positions: Array<i64>) -> Result<Array<i64>> {
    match positions.iter().position(|&position| position < 0) {
        None => Ok(positions),
        Some(result) => {
            let message = format_args!("result {result} has nothing but NaN to come from");
            Err(Error::new("nanargmax", ErrorKind::Empty, message))
        }
    }
}

pub(super) fn nanargmin<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    all_found(positions::<T, false, true>(array, axes)?)
}

pub(super) fn nanargmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    all_found(positions::<T, true, true>(array, axes)?)
}
