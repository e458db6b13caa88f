//! Choosing among boxes that overlap.

use nd_index::{Array, ArrayRef, During, Error, Float, Result, scratch};

use crate::SortExt;
use crate::wide::{elements, packed};

const NAME: &str = "non_max_suppression";

/// The least and greatest coordinate on each axis.
type Bounds = [[f64; 2]; 2];

/// Returns the area that two boxes share, over the area that they cover.
fn overlap(a: &Bounds, b: &Bounds) -> f64 {
    let area =
        |[[top, bottom], [left, right]]: &Bounds| (bottom - top).max(0.0) * (right - left).max(0.0);
    let shared = area(&[0, 1].map(|axis| [a[axis][0].max(b[axis][0]), a[axis][1].min(b[axis][1])]));
    if shared > 0.0 { shared / (area(a) + area(b) - shared) } else { 0.0 }
}

/// Returns the positions of up to `most` boxes, best first, none of which overlaps a better one by more
/// than `max_overlap`. Overlap is intersection over union, and only scores above `min_score` count.
///
/// A row of `boxes` is two opposite corners, `[y, x, y, x]` or `[x, y, x, y]`.
///
/// # Errors
/// Fails unless `boxes` is a finite `[n, 4]`, `scores` is `[n]`, `max_overlap` is from 0 to 1, and
/// `min_score` is a number.
///
/// # Examples
/// ```
/// use nd_index::array;
///
/// let boxes = array![[0.0, 0.0, 2.0, 2.0], [0.0, 0.0, 2.0, 1.8], [5.0, 5.0, 6.0, 6.0]];
/// let kept = nd_linalg::non_max_suppression(&boxes, &array![0.7, 0.9, 0.8], 10, 0.5, 0.0)?;
/// assert_eq!(kept, array![1, 2]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("nms", "nonMaxSuppression"))]
pub fn non_max_suppression<T: Float>(
    boxes: &ArrayRef<T>,
    scores: &ArrayRef<T>,
    most: usize,
    max_overlap: f64,
    min_score: T,
) -> Result<Array<i64>> {
    if !matches!((boxes.shape(), scores.shape()), ([count, 4], [len]) if count == len) {
        let message = format_args!(
            "needs boxes of [n, 4] and scores of [n], but the shapes are {:?} and {:?}",
            boxes.shape(),
            scores.shape()
        );
        return Err(Error::shapes(NAME, boxes.shape(), scores.shape(), message));
    }
    if !(0.0..=1.0).contains(&max_overlap) || min_score.is_nan() {
        return Err(Error::invalid(
            NAME,
            format_args!(
                "needs a max_overlap from 0 to 1 and a min_score that is a number, not {max_overlap} and {min_score}"
            ),
        ));
    }
    let corners = packed::<T, f64>(NAME, boxes)?;
    let corners = elements(&corners).as_chunks::<4>().0;
    if let Some(number) = corners.iter().position(|corners| corners.iter().any(|x| !x.is_finite()))
    {
        return Err(Error::invalid(NAME, format_args!("box {number} is not finite")));
    }
    let order = scores.argsort_descending(0).during(NAME)?;
    let mut kept = scratch::with_room(NAME, most.min(order.len()))?;
    let mut taken = scratch::with_room::<Bounds>(NAME, most.min(order.len()))?;
    for &number in order.iter().filter(|&&number| scores[number] > min_score) {
        if kept.len() == most {
            break;
        }
        let [a, b, c, d] = corners[number as usize];
        let bounds = [[a.min(c), a.max(c)], [b.min(d), b.max(d)]];
        if taken.iter().all(|other| overlap(other, &bounds) <= max_overlap) {
            kept.push(number);
            taken.push(bounds);
        }
    }
    Ok(kept.into())
}
