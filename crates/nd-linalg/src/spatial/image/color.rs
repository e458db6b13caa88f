//! Colour spaces. Each is converted to and from RGB.

use nd_index::kernel::{build_in_chunks, greater, lesser};
use nd_index::{Array, ArrayRef, Dims, Error, Float, Result};

use crate::kernels::groups::row_major;
use crate::wide::{elements, packed};

const NAME: &str = "convert_colors";

type Color = [f64; 3];

/// The weights of red, green and blue in brightness, from ITU-R BT.601.
const LUMA: Color = [0.299, 0.587, 0.114];
// These are the values that TensorFlow, ND4J and scikit-image share.
const YIQ: [Color; 3] = [
    LUMA,
    [0.595_900_59, -0.274_556_67, -0.321_343_92],
    [0.211_536_61, -0.522_736_17, 0.311_199_55],
];
const YUV: [Color; 3] = [
    LUMA,
    [-0.147_141_19, -0.288_869_16, 0.436_010_35],
    [0.614_975_38, -0.514_965_12, -0.100_010_26],
];

/// A way to give a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// Red, green and blue.
    Rgb,
    /// Brightness alone, by the weights of ITU-R BT.601.
    Gray,
    /// Hue and saturation, each from 0 to 1, and the greatest of red, green and blue.
    Hsv,
    /// The brightness and two colour differences of NTSC.
    Yiq,
    /// The brightness and two colour differences of PAL.
    Yuv,
}

fn dot(a: Color, b: Color) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

const fn inverse(m: [Color; 3]) -> [Color; 3] {
    const fn cofactor(m: &[Color; 3], i: usize, j: usize) -> f64 {
        m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3]
            - m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3]
    }
    let determinant =
        m[0][0] * cofactor(&m, 0, 0) + m[0][1] * cofactor(&m, 0, 1) + m[0][2] * cofactor(&m, 0, 2);
    let mut inverse = m;
    let mut place = 0;
    while place < 9 {
        inverse[place / 3][place % 3] = cofactor(&m, place % 3, place / 3) / determinant;
        place += 1;
    }
    inverse
}

impl ColorSpace {
    fn channels(self) -> usize {
        if self == Self::Gray { 1 } else { 3 }
    }

    #[inline]
    fn decode(self, color: Color) -> Color {
        match self {
            Self::Rgb => color,
            Self::Gray => [color[0]; 3],
            Self::Yiq => const { inverse(YIQ) }.map(|row| dot(row, color)),
            Self::Yuv => const { inverse(YUV) }.map(|row| dot(row, color)),
            Self::Hsv => {
                let [hue, saturation, value] = color;
                [5.0, 3.0, 1.0].map(|sixths| {
                    let turn = hue + sixths / 6.0;
                    let sector = 6.0 * (turn - turn.floor());
                    value - value * saturation * sector.min(4.0 - sector).clamp(0.0, 1.0)
                })
            }
        }
    }

    #[inline]
    fn encode(self, rgb: Color) -> Color {
        match self {
            Self::Rgb => rgb,
            Self::Gray => [dot(LUMA, rgb); 3],
            Self::Yiq => YIQ.map(|row| dot(row, rgb)),
            Self::Yuv => YUV.map(|row| dot(row, rgb)),
            Self::Hsv => {
                let [red, green, blue] = rgb;
                let value = greater(red, greater(green, blue));
                let range = value - lesser(red, lesser(green, blue));
                let sector = match value {
                    _ if range == 0.0 => return [0.0, 0.0, value],
                    _ if value == red => (green - blue) / range,
                    _ if value == green => 2.0 + (blue - red) / range,
                    _ => 4.0 + (red - green) / range,
                };
                let hue = sector / 6.0;
                [hue - hue.floor(), if value == 0.0 { 0.0 } else { range / value }, value]
            }
        }
    }
}

/// Returns the shape of the converted colours.
///
/// # Errors
/// Fails when the axis has the wrong length.
pub fn recolored_shape(
    shape: &[usize],
    from: ColorSpace,
    to: ColorSpace,
    axis: usize,
) -> Result<Dims> {
    let mut wanted = Dims::from(shape);
    wanted[axis] = from.channels();
    if wanted != *shape {
        let message = format_args!(
            "{from:?} needs a length of {} on axis {axis}, but the shape is {shape:?}",
            from.channels()
        );
        return Err(Error::shapes(NAME, shape, &wanted, message));
    }
    wanted[axis] = to.channels();
    Ok(wanted)
}

pub(super) fn convert<T: Float>(
    array: &ArrayRef<T>,
    from: ColorSpace,
    to: ColorSpace,
    axis: usize,
) -> Result<Array<T>> {
    recolored_shape(array.shape(), from, to, axis)?;
    let moved = array.move_axis(axis, -1)?;
    let shape = recolored_shape(moved.shape(), from, to, array.rank() - 1)?;
    let colors = packed::<T, T>(NAME, &moved)?;
    let colors = elements(&colors);
    let result = build_in_chunks(
        NAME,
        &shape,
        (to.channels(), colors.len().saturating_mul(8)),
        &|pixels, out: &mut [T]| {
            for (color, out) in colors[pixels.start * from.channels()..]
                .chunks_exact(from.channels())
                .zip(out.chunks_exact_mut(to.channels()))
            {
                let color = std::array::from_fn(|i| color.get(i).map_or(0.0, |x| x.to_f64()));
                let color = if from == to { color } else { to.encode(from.decode(color)) };
                out.iter_mut().zip(color).for_each(|(out, x)| *out = T::from_f64(x));
            }
        },
    )?;
    row_major(NAME, result.into_move_axis(-1, axis)?)
}
