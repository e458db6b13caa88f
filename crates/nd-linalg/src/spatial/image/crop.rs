//! Cutting boxes out of images, at any scale.

use nd_index::kernel::build_in_chunks;
use nd_index::resolve::resolve_index;
use nd_index::{Array, ArrayRef, Dims, Element, Error, Float, IndexInt, Result, scratch};

use super::rounded;
use crate::wide::{elements, packed};

const NAME: &str = "crop_and_resize";

/// Returns the shape of the crops.
///
/// # Errors
/// Fails when the shapes do not fit.
pub fn cropped_shape(
    shape: &[usize],
    boxes: &[usize],
    images: &[usize],
    [height, width]: [usize; 2],
) -> Result<Dims> {
    let &[_, _, _, channels] = shape else {
        return Err(Error::rank(NAME, shape, "a batch of [n, height, width, channels]"));
    };
    match (boxes, images) {
        (&[count, 4], &[len]) if count == len => {
            Ok([count, height, width, channels].into_iter().collect())
        }
        _ => Err(Error::shapes(
            NAME,
            boxes,
            images,
            format_args!(
                "needs boxes of [count, 4] and an image for each, but the shapes are {boxes:?} and {images:?}"
            ),
        )),
    }
}

/// Returns the pixels on either side of sample `number` of `count`, and the weight of the second.
fn neighbours(
    [start, end]: [f64; 2],
    number: usize,
    count: usize,
    len: usize,
) -> Option<([usize; 2], f64)> {
    let last = len.checked_sub(1)? as f64;
    let share = if count == 1 { 0.5 } else { number as f64 / (count - 1) as f64 };
    // A sample must not fall off the edge by rounding.
    let place = if share == 1.0 { end } else { start + (end - start) * share } * last;
    (0.0..=last).contains(&place).then(|| ([place as usize, place.ceil() as usize], place.fract()))
}

#[inline(never)]
pub(super) fn crop_and_resize<T: Element, B: Float, I: IndexInt>(
    batch: &ArrayRef<T>,
    boxes: &ArrayRef<B>,
    images: &ArrayRef<I>,
    size: [usize; 2],
    fill: T,
) -> Result<Array<T>> {
    let shape = cropped_shape(batch.shape(), boxes.shape(), images.shape(), size)?;
    let [count, height, width, channels] = [0, 1, 2, 3].map(|axis| batch.shape()[axis]);
    let mut numbers = scratch::with_room(NAME, images.len())?;
    for image in images {
        numbers.push(resolve_index(NAME, image.exact(), 0, count)?);
    }
    let boxes = packed::<B, f64>(NAME, boxes)?;
    let boxes = elements(&boxes).as_chunks::<4>().0;
    let pixels = packed::<T, T>(NAME, batch)?;
    let pixels = elements(&pixels);
    let unit = size[1].saturating_mul(channels).max(1);
    let work = shape.iter().fold(16_usize, |work, &len| work.saturating_mul(len));
    build_in_chunks(NAME, &shape, (unit, work), &|rows, out: &mut [T]| {
        for (row, out) in rows.zip(out.chunks_exact_mut(unit)) {
            let [top, left, bottom, right] = boxes[row / size[0]];
            let image = numbers[row / size[0]];
            let down = neighbours([top, bottom], row % size[0], size[0], height);
            for (column, out) in out.chunks_exact_mut(channels).enumerate() {
                let Some(((ys, down), (xs, across))) =
                    down.zip(neighbours([left, right], column, size[1], width))
                else {
                    out.fill(fill);
                    continue;
                };
                let mix = |[a, b]: [f64; 2], weight: f64| {
                    if weight == 0.0 { a } else { a * (1.0 - weight) + b * weight }
                };
                for (channel, out) in out.iter_mut().enumerate() {
                    let at = |y: usize, x: usize| {
                        pixels[((image * height + y) * width + x) * channels + channel].cast()
                    };
                    *out = rounded(mix(ys.map(|y| mix(xs.map(|x| at(y, x)), across)), down));
                }
            }
        }
    })
}
