//! ND4J's "shape info": the words `rank, shape.., strides.., extras, element-wise stride, order`.

use nd_index::{AnyArray, DType, Layout, Order, Result};

use super::buffer::BufferHeader;
use super::types::{TYPES, Type};
use crate::endian::Endian;
use crate::input::Input;

pub(super) const MAX_RANK: usize = 32;
/// In the extras: the array has no elements.
const EMPTY: i64 = 0x8;
/// In the extras: the array is sparse.
const SPARSE: i64 = 0x2;
/// In the extras: the elements are strings.
const STRINGS: i64 = 0x10_0000;

pub(super) struct ShapeInfo {
    pub(super) layout: Layout,
    /// Where the first element lies in the data buffer.
    pub(super) start: usize,
    /// Releases since 1.0.0-beta4 repeat the dtype here.
    pub(super) dtype: Option<DType>,
    /// Whether it is from 1.0.0-beta4 or later.
    pub(super) is_current: bool,
    /// Whether this is `Nd4j.empty`: rank 0, yet with no element.
    pub(super) is_shapeless: bool,
}

impl ShapeInfo {
    /// Reads the buffer that `header` begins.
    pub(super) fn read(input: &mut Input<'_>, header: &BufferHeader) -> Result<Self> {
        let &BufferHeader::Plain { dtype, count } = header else {
            return Err(input.refuse("the shape is compressed"));
        };
        if !matches!(dtype, DType::I32 | DType::I64) || count > 2 * MAX_RANK + 4 {
            return Err(input.refuse(format_args!("{count} elements of {dtype} are not a shape")));
        }
        let words = read_words(input, dtype, count)?;
        Self::parse(input, &words, dtype == DType::I64)
    }

    /// Reads `count` elements as the array that this describes.
    pub(super) fn read_data(
        self,
        input: &mut Input<'_>,
        data: (DType, Endian, usize),
    ) -> Result<AnyArray> {
        match (self.dtype, data.0) {
            (Some(declared), dtype) if declared != dtype => {
                Err(input
                    .refuse(format_args!("the shape says {declared}, but the data says {dtype}")))
            }
            _ => input.array(data, self.layout, self.start),
        }
    }

    /// Interprets the words, which had 64 bits if `is_long`.
    pub(super) fn parse(input: &Input<'_>, words: &[i64], is_long: bool) -> Result<Self> {
        Self::from_words(words, is_long).map_err(|why| input.refuse(why))
    }

    fn from_words(words: &[i64], is_long: bool) -> Result<Self, String> {
        let (axes, extras) = match words {
            // Later releases pad the shape info of rank 0.
            [0, _, _, extras, _, _] => (&[][..], *extras),
            [rank, axes @ .., extras, _, _] if rank.checked_mul(2) == Some(axes.len() as i64) => {
                (axes, *extras)
            }
            _ => return Err(format!("the shape info {words:?} does not fit its rank")),
        };
        // While the words had 32 bits, the extras were an offset.
        let (start, extras) = if is_long { (0, extras) } else { (extras, 0) };
        let start =
            usize::try_from(start).map_err(|_| format!("the offset {start} is negative"))?;
        if extras & SPARSE != 0 {
            return Err("the array is sparse, which cannot be read".into());
        }
        let type_bits = TYPES.iter().fold(0, |bits, row| bits | row.bits) & extras;
        let dtype = TYPES.iter().find(|row| row.bits == type_bits).map(|row| row.dtype);
        let is_shapeless = axes.is_empty() && extras & EMPTY != 0;
        Ok(Self {
            layout: layout(if is_shapeless { &[0, 0] } else { axes })?,
            start,
            dtype,
            is_current: dtype.is_some() || extras & STRINGS != 0,
            is_shapeless,
        })
    }
}

pub(super) fn is_order_flag(word: i64) -> bool {
    matches!(u8::try_from(word), Ok(b'c' | b'f'))
}

/// Reads `count` words of `dtype`, which is `i32` or `i64`.
pub(super) fn read_words(input: &mut Input<'_>, dtype: DType, count: usize) -> Result<Vec<i64>> {
    let word = |_| match dtype {
        DType::I32 => input.field("the shape").map(i32::from_be_bytes).map(i64::from),
        _ => input.field("the shape").map(i64::from_be_bytes),
    };
    (0..count).map(word).collect()
}

/// Returns the layout whose shape and then strides are `axes`. The order flag plays no part: ND4J
/// writes a permuted array as it lies, whatever the flag says.
pub(super) fn layout(axes: &[i64]) -> Result<Layout, String> {
    let (shape, strides) = axes.split_at(axes.len() / 2);
    let lengths: Option<Vec<usize>> = shape.iter().map(|&len| len.try_into().ok()).collect();
    let steps: Option<Vec<isize>> = strides.iter().map(|&step| step.try_into().ok()).collect();
    let layout = lengths.zip(steps).and_then(|(lengths, steps)| Layout::new(lengths, steps).ok());
    layout.ok_or_else(|| format!("shape {shape:?} with strides {strides:?} is impossible"))
}

/// Returns the shape info that ND4J gives a new array of this shape in `order`.
pub(super) fn words(layout: &Layout, order: Order, element: Type) -> Vec<i64> {
    let (packed, shape) = (layout.to_order(order), layout.shape());
    let stride = |&stride: &isize| match shape {
        _ if layout.is_empty() => 0,
        [1, _] | [_, 1] => 1,
        _ => stride as i64,
    };
    let mut words = vec![shape.len() as i64];
    words.extend(shape.iter().map(|&len| len as i64));
    words.extend(packed.strides().iter().map(stride));
    let extras = element.bits | if layout.is_empty() { EMPTY } else { 0 };
    words.extend([
        extras,
        (!layout.is_empty()).into(),
        if order == Order::C { b'c' } else { b'f' }.into(),
    ]);
    words
}
