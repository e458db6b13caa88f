//! The tensors in a file.

use nd_index::{Array, DType, Element, Result, bf16, f16};
use nd_tensor::{Tensor, concat};

use super::ops::{MAX_RANK, SizeLimit};
use super::proto;
use crate::graph::operands::lengths;
use crate::graph::refusal;

/// A tensor as it is stored. If it has too few values, the last stands for all the rest.
pub(super) struct Stored {
    /// A vector, which is empty only if the shape is.
    values: Tensor,
    shape: Vec<usize>,
}

impl Stored {
    pub(super) fn read(mut stored: proto::Tensor, limit: SizeLimit) -> Result<Self> {
        let dtype = proto::dtype(stored.dtype)?;
        let declared = stored.tensor_shape.take().unwrap_or_default();
        if declared.unknown_rank || declared.dim.len() > MAX_RANK {
            return Err(refusal(format_args!("its rank is unknown, or above {MAX_RANK}")));
        }
        let shape = lengths(&Vec::from_iter(declared.dim.iter().map(|dim| dim.size)))?;
        let len = shape.iter().copied().fold(1, usize::saturating_mul);
        let content = &stored.tensor_content;
        if !content.is_empty() {
            if content.len() != len.saturating_mul(dtype.size()) {
                let found = content.len();
                return Err(refusal(format_args!(
                    "shape {shape:?} of {dtype} does not fit its {found} bytes"
                )));
            }
            return Ok(Self { values: from_bytes(content, dtype)?, shape });
        }
        let mut values = from_lists(stored, dtype)?;
        if values.len() > len {
            let found = values.len();
            return Err(refusal(format_args!("shape {shape:?} cannot hold its {found} values")));
        }
        if values.len() < len || len == 0 {
            limit.check(&shape, dtype)?;
        }
        if values.is_empty() && len > 0 {
            values = Tensor::zeros([1], dtype)?;
        }
        Ok(Self { values, shape })
    }

    pub(super) fn dtype(&self) -> DType {
        self.values.dtype()
    }

    fn omitted(&self) -> usize {
        self.shape.iter().product::<usize>() - self.values.len()
    }

    /// Returns the bytes that [`expand`](Self::expand) adds.
    pub(super) fn growth(&self) -> usize {
        if self.values.len() == 1 { 0 } else { self.omitted() * self.dtype().size() }
    }

    pub(super) fn expand(&self) -> Result<Tensor> {
        if self.omitted() == 0 {
            return self.values.reshape(&self.shape);
        }
        let last = self.values.index_axis(-1, 0)?;
        if self.values.len() == 1 {
            return last.broadcast_to(&self.shape);
        }
        concat([&self.values, &last.broadcast_to([self.omitted()])?], 0)?.reshape(&self.shape)
    }
}

fn vector<T: Element>(mut values: Vec<T>) -> Result<Tensor> {
    values.shrink_to_fit();
    Ok(Array::from_vec(values.len(), values)?.into())
}

fn from_bytes(bytes: &[u8], dtype: DType) -> Result<Tensor> {
    fn decode<T: Element, const N: usize>(
        bytes: &[u8],
        element: impl Fn([u8; N]) -> T,
    ) -> Result<Tensor> {
        vector(bytes.as_chunks().0.iter().copied().map(element).collect())
    }
    match dtype {
        DType::Bool => decode(bytes, |[byte]| byte != 0),
        DType::I8 => decode(bytes, i8::from_le_bytes),
        DType::I16 => decode(bytes, i16::from_le_bytes),
        DType::I32 => decode(bytes, i32::from_le_bytes),
        DType::I64 => decode(bytes, i64::from_le_bytes),
        DType::U8 => decode(bytes, u8::from_le_bytes),
        DType::U16 => decode(bytes, u16::from_le_bytes),
        DType::U32 => decode(bytes, u32::from_le_bytes),
        DType::U64 => decode(bytes, u64::from_le_bytes),
        DType::F16 => decode(bytes, f16::from_le_bytes),
        DType::BF16 => decode(bytes, bf16::from_le_bytes),
        DType::F32 => decode(bytes, f32::from_le_bytes),
        DType::F64 => decode(bytes, f64::from_le_bytes),
        other => Err(refusal(format_args!("{other} is not supported"))),
    }
}

fn from_lists(stored: proto::Tensor, dtype: DType) -> Result<Tensor> {
    let bits = stored.half_val.iter().map(|&bits| bits as u16);
    match dtype {
        DType::Bool => vector(stored.bool_val),
        DType::I64 => vector(stored.int64_val),
        DType::U32 => vector(stored.uint32_val),
        DType::U64 => vector(stored.uint64_val),
        DType::F16 => vector(bits.map(f16::from_bits).collect()),
        DType::BF16 => vector(bits.map(bf16::from_bits).collect()),
        DType::F32 => vector(stored.float_val),
        DType::F64 => vector(stored.double_val),
        _ => vector(stored.int_val)?.to_dtype(dtype),
    }
}
