//! Where the least and greatest elements are. Each extreme is found first, and then searched for.

use nd_index::kernel::{build_in_chunks, greater, is_nan, lesser, max_run, merge_rows};
use nd_index::resolve::AxisSet;
use nd_index::simd::vectorized;
use nd_index::{Array, ArrayRef, ArrayView, Dims, Error, ErrorKind, Float, Ordered, Result, Zip};

use super::extremes::check_not_empty;
use crate::kernels::elementwise::{fmax, fmin};
use crate::kernels::groups::{Group, Groups, reduce_groups};

/// How many elements are compared with the extreme at once.
const STRETCH: usize = 64;
/// The most rows whose extremes are found together.
const ROWS: usize = 64;
/// How many elements of a long group have their extreme found together.
const PIECE: usize = 1 << 13;
/// With this many groups, a table of the positions in one is smaller than the array.
const MANY: usize = 8;

/// Tells whether `x` is the extreme `best`. NaN is found only if it is not skipped.
#[inline(always)]
fn is_best<T: Ordered, const SKIPS_NAN: bool>(x: T, best: T) -> bool {
    (x == best) | (!SKIPS_NAN & is_nan(x))
}

/// Returns the first position in each group of what `pick` makes of it, or -1 if there is none.
#[inline(never)]
fn positions<T: Ordered, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    identity: T,
    pick: impl Fn(T, T) -> T + Copy + Sync,
    axes: AxisSet,
) -> Result<Array<i64>> {
    check_not_empty("argmax", array.shape(), axes)?;
    let len = axes.count(array.shape());
    if let Some(elements) = Groups::new(array, axes).packed().filter(|_| len <= max_run::<T>()) {
        let (shape, work) = (axes.reduce(array.shape()), elements.len().saturating_mul(2));
        return build_in_chunks("argmax", &shape, (1, work), &|groups, out: &mut [i64]| {
            let (mut room, height) = ([identity; ROWS], ROWS.min(max_run::<T>() / len));
            let batches = elements[groups.start * len..groups.end * len].chunks(height * len);
            for (rows, out) in batches.zip(out.chunks_mut(height)) {
                let bests = &mut room[..out.len()];
                bests.fill(identity);
                merge_rows(identity, &pick, bests, rows, len);
                search::<T, SKIPS_NAN>(rows, len, bests, out);
            }
        });
    }
    let is_long_run =
        |axis| axes.contains(axis) && array.strides()[axis] == 1 && array.shape()[axis] >= STRETCH;
    let are_many = array.len() / len >= MANY && array.len() > max_run::<T>();
    if are_many && !(0..array.rank()).any(is_long_run) && u32::try_from(len).is_ok() {
        let bests = array.reduce_axis(identity, pick, axes.kept())?;
        return search_together::<T, SKIPS_NAN>(array, &bests, axes);
    }
    reduce_groups(array, axes, 2, |(), group| {
        Ok(match group {
            Group::Slice(elements) => position::<T, SKIPS_NAN>(elements, identity, pick)?,
            Group::Strided(view) => strided_position::<T, SKIPS_NAN>(&view, identity, pick)?,
        })
    })
}

/// Returns the first position in `elements` of what `pick` makes of them, or -1 if there is none.
fn position<T: Ordered, const SKIPS_NAN: bool>(
    elements: &[T],
    identity: T,
    pick: impl Fn(T, T) -> T + Copy + Sync,
) -> Result<i64> {
    let best_of = |elements: &[T]| ArrayView::from(elements).reduce(identity, pick);
    let count = elements.len() / PIECE;
    if count < 2 {
        let mut found = [0];
        search::<T, SKIPS_NAN>(elements, elements.len(), &[best_of(elements)], &mut found);
        return Ok(found[0]);
    }
    // Threads find each piece's extreme, and only the piece with the best is read again.
    let (whole, rest) = elements.split_at(count * PIECE);
    let whole = ArrayView::from(whole);
    let pieces = whole.reshape([count, PIECE])?;
    let mut bests = pieces.reduce_axis(identity, pick, AxisSet::of(&[1]).kept())?.into_vec();
    bests.push(best_of(rest));
    let Ok(piece) = usize::try_from(position::<T, SKIPS_NAN>(&bests, identity, pick)?) else {
        return Ok(-1);
    };
    let start = piece * PIECE;
    let piece = &elements[start..elements.len().min(start + PIECE)];
    Ok(start as i64 + position::<T, SKIPS_NAN>(piece, identity, pick)?)
}

/// Like [`position`], for any strides. Only the first part that holds the extreme is walked.
fn strided_position<T: Ordered, const SKIPS_NAN: bool>(
    group: &ArrayRef<T>,
    identity: T,
    pick: impl Fn(T, T) -> T + Copy + Sync,
) -> Result<i64> {
    let best = group.reduce(identity, pick);
    let is_best = |x: T| is_best::<T, SKIPS_NAN>(x, best);
    let height = (PIECE / (group.len() / group.shape()[0])).max(1);
    let mut start = 0;
    for part in group.chunks(height, 0)? {
        if start + part.len() == group.len() || is_best(part.reduce(identity, pick)) {
            return Ok(part.iter().position(|&x| is_best(x)).map_or(-1, |at| (start + at) as i64));
        }
        start += part.len();
    }
    unreachable!("the last part is always walked")
}

/// Writes the first position of each of `bests` in its row of `len`, or -1.
#[inline(never)]
fn search<T: Ordered, const SKIPS_NAN: bool>(rows: &[T], len: usize, bests: &[T], out: &mut [i64]) {
    vectorized(|| {
        for (number, (&best, out)) in bests.iter().zip(out).enumerate() {
            let (row, misses) =
                (&rows[number * len..][..len], |x: T| !is_best::<T, SKIPS_NAN>(x, best));
            // Neither loop over a stretch may leave early, or it would not be vectorised.
            let is_empty =
                |stretch: &&[T; STRETCH]| stretch.iter().fold(true, |all, &x| all & misses(x));
            let start = STRETCH * row[..len - 1].as_chunks().0.iter().take_while(is_empty).count();
            let places = row[start..len.min(start + STRETCH)].iter().zip(0_u32..);
            let within =
                places.map(|(&x, i)| i | u32::from(misses(x)) << 31).fold(u32::MAX, u32::min);
            *out = if within >> 31 == 0 { (start + within as usize) as i64 } else { -1 };
        }
    });
}

/// Searches all the groups in one pass, in the order of memory. Their positions must fit a `u32`.
fn search_together<T: Ordered, const SKIPS_NAN: bool>(
    array: &ArrayRef<T>,
    bests: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<i64>> {
    let group: Dims = axes.complement().kept().reduce(array.shape());
    let places = Array::arange(0, axes.count(array.shape()) as u32, 1)?.into_reshape(group)?;
    let place = |(x, best, place)| if is_best::<T, SKIPS_NAN>(x, best) { place } else { u32::MAX };
    let firsts = Zip::new((array, bests, &*places))?.up_to_avx2().reduce_axis(
        u32::MAX,
        place,
        u32::min,
        axes,
    )?;
    signed(&firsts)
}

fn signed(places: &ArrayRef<u32>) -> Result<Array<i64>> {
    Zip::of("argmax", places)
        .up_to_avx2()
        .checked_map(|at| if at == u32::MAX { -1 } else { at.into() })
}

pub(super) fn argmin<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions::<T, false>(array, T::HIGHEST, lesser, axes)
}

pub(super) fn argmax<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions::<T, false>(array, T::LOWEST, greater, axes)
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
    all_found(positions::<T, true>(array, T::NAN, fmin, axes)?)
}

pub(super) fn nanargmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    all_found(positions::<T, true>(array, T::NAN, fmax, axes)?)
}
