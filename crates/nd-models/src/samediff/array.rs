//! The arrays in a file.

use nd_index::{Array, DType, Element, Order, Result, bf16, f16};
use nd_tensor::Tensor;

use super::flat::Table;
use super::refusal;

// The slots of a `FlatArray`.
const SHAPE_INFO: usize = 0;
const BUFFER: usize = 1;
const DTYPE: usize = 2;
const BYTE_ORDER: usize = 3;

/// ND4J's own limit.
pub(super) const MAX_RANK: usize = 32;

/// Returns the dtype that ND4J numbers so.
pub(super) fn dtype(code: i64) -> Result<DType> {
    Ok(match code {
        1 => DType::Bool,
        3 => DType::F16,
        5 => DType::F32,
        6 => DType::F64,
        7 => DType::I8,
        8 => DType::I16,
        9 => DType::I32,
        10 => DType::I64,
        11 => DType::U8,
        12 => DType::U16,
        13 => DType::U32,
        14 => DType::U64,
        17 => DType::BF16,
        50..=52 => return Err(refusal("strings are not supported")),
        _ => return Err(refusal(format_args!("there is no dtype {code}"))),
    })
}

/// Reads a `FlatArray`.
pub(super) fn read(table: &Table<'_, '_>) -> Result<Tensor> {
    let dtype = dtype(table.byte(DTYPE)?.into())?;
    let bytes = table.bytes(BUFFER)?;
    let info = table.numbers(SHAPE_INFO, i64::from_le_bytes)?;
    let Some((mut shape, order)) = layout(&info) else {
        return Err(refusal("an array's shape is damaged, or its strides leave gaps"));
    };
    // ND4J has an empty array of rank 0.
    if shape.is_empty() && !table.has(BUFFER) {
        shape.push(0);
    }
    let size = shape.iter().try_fold(dtype.size(), |size, &len| size.checked_mul(len));
    let Some(bytes) = size.and_then(|size| bytes.get(..size)) else {
        return Err(refusal(format_args!(
            "shape {shape:?} of {dtype} needs more than its {} bytes",
            bytes.len()
        )));
    };
    let is_big_endian = match table.byte(BYTE_ORDER)? {
        0 => false,
        1 => true,
        other => return Err(refusal(format_args!("there is no byte order {other}"))),
    };
    let stored = Stored { bytes, shape, order, is_big_endian };
    match dtype {
        DType::Bool => stored.decode(|[byte]| byte != 0),
        DType::I8 => stored.decode(i8::from_le_bytes),
        DType::I16 => stored.decode(i16::from_le_bytes),
        DType::I32 => stored.decode(i32::from_le_bytes),
        DType::I64 => stored.decode(i64::from_le_bytes),
        DType::U8 => stored.decode(u8::from_le_bytes),
        DType::U16 => stored.decode(u16::from_le_bytes),
        DType::U32 => stored.decode(u32::from_le_bytes),
        DType::U64 => stored.decode(u64::from_le_bytes),
        DType::F16 => stored.decode(f16::from_le_bytes),
        DType::BF16 => stored.decode(bf16::from_le_bytes),
        DType::F32 => stored.decode(f32::from_le_bytes),
        DType::F64 => stored.decode(f64::from_le_bytes),
        other => Err(refusal(format_args!("ND4J has no arrays of {other}"))),
    }
}

/// Reads a shape info: the rank, the lengths, the strides, and three more numbers.
fn layout(info: &[i64]) -> Option<(Vec<usize>, Order)> {
    let (&rank, rest) = info.split_first()?;
    let rank = usize::try_from(rank).ok().filter(|&rank| rank <= MAX_RANK)?;
    let (lengths, strides) = rest.get(..2 * rank)?.split_at(rank);
    let shape: Vec<usize> =
        lengths.iter().map(|&len| len.try_into().ok()).collect::<Option<_>>()?;
    let axes = || lengths.iter().zip(strides).filter(|&(&len, _)| len != 1);
    let next_stride = |wanted: i64, (&len, &stride): (&i64, &i64)| {
        wanted.checked_mul(len).filter(|_| stride == wanted)
    };
    if shape.contains(&0) || axes().rev().try_fold(1, next_stride).is_some() {
        return Some((shape, Order::C));
    }
    axes().try_fold(1, next_stride).map(|_| (shape, Order::F))
}

struct Stored<'b> {
    bytes: &'b [u8],
    shape: Vec<usize>,
    order: Order,
    is_big_endian: bool,
}

impl Stored<'_> {
    fn decode<T: Element, const N: usize>(
        &self,
        from_le_bytes: impl Fn([u8; N]) -> T,
    ) -> Result<Tensor> {
        let element = |mut bytes: [u8; N]| {
            if self.is_big_endian {
                bytes.reverse();
            }
            from_le_bytes(bytes)
        };
        let elements = self.bytes.as_chunks().0.iter().copied().map(element).collect();
        Ok(Array::from_vec_with(&self.shape, elements, self.order)?.into())
    }
}
