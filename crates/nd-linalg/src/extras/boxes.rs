//! Drawing outlines on images.

use nd_index::{Array, ArrayRef, Element, Error, Order, Result, array, s};

/// Returns a copy of `images` with a one-pixel outline for each of their `boxes`, as ND4J does.
///
/// `images` is `[batch, height, width, channels]`. `boxes` is `[batch, n, 4]`, each being top, left,
/// bottom and right as fractions of the image. A box that is inverted or not finite is skipped, and
/// an edge outside the image is not drawn.
///
/// Box `j` takes row `j % k` of `colors`, which is `[k, at least channels]`. Without them it takes
/// one of ten RGBA colours from 0 to 1, or 1 if there is one channel.
///
/// # Errors
/// Fails when a shape is not as above.
///
/// # Examples
/// ```
/// use nd_index::{Array, array};
///
/// let image = Array::<u8>::zeros([1, 3, 4, 1]);
/// let drawn = nd_linalg::draw_bounding_boxes(&image, &array![[[0.0, 0.0, 1.0, 0.7]]], Some(&array![[9]]))?;
/// assert_eq!(drawn.squeeze(), array![[9, 9, 9, 0], [9, 0, 9, 0], [9, 9, 9, 0]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias = "DrawBoundingBoxes")]
pub fn draw_bounding_boxes<T: Element>(
    images: &ArrayRef<T>,
    boxes: &ArrayRef<f32>,
    colors: Option<&ArrayRef<T>>,
) -> Result<Array<T>> {
    const NAME: &str = "draw_bounding_boxes";
    let &[batch, height, width, channels] = images.shape() else {
        return Err(Error::rank(
            NAME,
            images.shape(),
            "images as [batch, height, width, channels]",
        ));
    };
    let misfit = |what: &str, shape: &[usize], wanted: String| {
        Err(Error::shapes(
            NAME,
            images.shape(),
            shape,
            format_args!("the {what} are {shape:?}, not {wanted}"),
        ))
    };
    if !matches!(*boxes.shape(), [count, _, 4] if count == batch) {
        return misfit("boxes", boxes.shape(), format!("[{batch}, n, 4]"));
    }
    let defaults = default_colors(channels);
    let colors = colors.unwrap_or(&defaults);
    if !matches!(*colors.shape(), [count, len] if count > 0 && len >= channels) {
        return misfit("colors", colors.shape(), format!("[1 or more, {channels} or more]"));
    }

    let mut drawn = images.copy_in(NAME, Order::C)?;
    for (mut image, boxes) in drawn.axis_iter_mut(0)?.zip(boxes.axis_iter(0)?) {
        for (corners, color) in boxes.rows()?.zip(colors.slice(s![.., ..channels])?.rows()?.cycle())
        {
            let pixel = |i: usize, len: usize| (corners[[i]] * (len as f32 - 1.0)) as i64;
            let (top, left, bottom, right) =
                (pixel(0, height), pixel(1, width), pixel(2, height), pixel(3, width));
            if top > bottom
                || left > right
                || bottom < 0
                || right < 0
                || corners.iter().any(|x| !x.is_finite())
            {
                continue;
            }
            // Ranges are clamped at the far edges.
            let (rows, columns) = (top.max(0)..=bottom, left.max(0)..=right);
            for row in [top, bottom].into_iter().filter(|&row| row >= 0) {
                image.put(s![row..=row, columns.clone()], &color)?;
            }
            for column in [left, right].into_iter().filter(|&column| column >= 0) {
                image.put(s![rows.clone(), column..=column], &color)?;
            }
        }
    }
    Ok(drawn)
}

fn default_colors<T: Element>(channels: usize) -> Array<T> {
    if channels == 1 {
        return Array::ones([1, 1]);
    }
    // Yellow, blue, red, lime, purple, olive, maroon, navy, aqua, fuchsia.
    let colors: Array<f32> = array![
        [1.0, 1.0, 0.0, 1.0],
        [0.0, 0.0, 1.0, 1.0],
        [1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.5, 0.0, 0.5, 1.0],
        [0.5, 0.5, 0.0, 1.0],
        [0.5, 0.0, 0.0, 1.0],
        [0.0, 0.0, 0.5, 1.0],
        [0.0, 1.0, 1.0, 1.0],
        [1.0, 0.0, 1.0, 1.0],
    ];
    colors.cast()
}
