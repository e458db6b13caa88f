//! The tensors in a file.

use nd_index::{Array, Complex, DType, Element, Result, bf16, f16};
use nd_tensor::Tensor;

use super::external::Files;
use super::proto::{self, DTYPES};
use crate::graph::refusal;

/// The value of `data_location` for elements that are in another file.
const EXTERNAL: i32 = 1;

/// Returns the dtype that ONNX numbers so.
pub(super) fn dtype(code: i64) -> Result<DType> {
    if let Some(&(_, dtype)) = DTYPES.iter().find(|row| i64::from(row.0) == code) {
        return Ok(dtype);
    }
    let name = match code {
        8 => "string",
        17 => "float8e4m3fn",
        18 => "float8e4m3fnuz",
        19 => "float8e5m2",
        20 => "float8e5m2fnuz",
        21 => "uint4",
        22 => "int4",
        23 => "float4e2m1",
        24 => "float8e8m0",
        25 => "uint2",
        26 => "int2",
        27 => "float6e2m3",
        28 => "float6e3m2",
        _ => &code.to_string(),
    };
    Err(refusal(format_args!("the element type {name} is not supported")))
}

/// Reads a tensor whose `raw_data` is `raw`.
pub(super) fn read(tensor: &proto::Tensor, raw: &[u8], files: &mut Files) -> Result<Tensor> {
    elements(tensor, raw, files)
        .map_err(|error| error.context(format_args!("tensor {:?}", tensor.name)))
}

fn elements(tensor: &proto::Tensor, raw: &[u8], files: &mut Files) -> Result<Tensor> {
    let dtype = dtype(tensor.data_type.into())?;
    let shape: Option<Vec<usize>> = tensor.dims.iter().map(|&len| len.try_into().ok()).collect();
    let size =
        |shape: &[usize]| shape.iter().try_fold(dtype.size(), |size, &len| size.checked_mul(len));
    let Some((size, shape)) = shape.as_deref().and_then(size).zip(shape) else {
        return Err(refusal(format_args!("{:?} is no shape", tensor.dims)));
    };
    let wrong_size = |found: usize| {
        refusal(format_args!("shape {shape:?} of {dtype} needs {size} bytes, and has {found}"))
    };
    let flat = match tensor.data_location {
        EXTERNAL => files.read(&tensor.external_data, dtype, size)?,
        0 if raw.is_empty() => from_numbers(tensor, dtype)?,
        0 if raw.len() == size => from_bytes(raw, dtype)?,
        0 => return Err(wrong_size(raw.len())),
        other => return Err(refusal(format_args!("there is no data location {other}"))),
    };
    if flat.len() * dtype.size() != size {
        return Err(wrong_size(flat.len() * dtype.size()));
    }
    flat.reshape(&shape)
}

fn vector<S: Copy, T: Element>(stored: &[S], convert: impl Fn(S) -> T) -> Tensor {
    Array::from(Vec::from_iter(stored.iter().copied().map(convert))).into()
}

fn from_numbers(tensor: &proto::Tensor, dtype: DType) -> Result<Tensor> {
    let stored = match dtype {
        DType::F32 => vector(&tensor.float_data, f32::from),
        DType::F64 => vector(&tensor.double_data, f64::from),
        DType::F16 => vector(&tensor.int32_data, |bits| f16::from_bits(bits as u16)),
        DType::BF16 => vector(&tensor.int32_data, |bits| bf16::from_bits(bits as u16)),
        DType::I64 => vector(&tensor.int64_data, i64::from),
        DType::U32 | DType::U64 => vector(&tensor.uint64_data, u64::from),
        DType::Complex32 => vector(tensor.float_data.as_chunks().0, |[a, b]| Complex::new(a, b)),
        DType::Complex64 => vector(tensor.double_data.as_chunks().0, |[a, b]| Complex::new(a, b)),
        _ => vector(&tensor.int32_data, i32::from),
    };
    stored.to_dtype(dtype)
}

/// Returns a vector of the little-endian elements in `bytes`.
pub(super) fn from_bytes(bytes: &[u8], dtype: DType) -> Result<Tensor> {
    Ok(match dtype {
        DType::Bool => vector(bytes, |byte| byte != 0),
        DType::U8 => vector(bytes, u8::from),
        DType::I8 => vector(bytes, u8::cast_signed),
        DType::U16 => vector(bytes.as_chunks().0, u16::from_le_bytes),
        DType::I16 => vector(bytes.as_chunks().0, i16::from_le_bytes),
        DType::U32 => vector(bytes.as_chunks().0, u32::from_le_bytes),
        DType::I32 => vector(bytes.as_chunks().0, i32::from_le_bytes),
        DType::U64 => vector(bytes.as_chunks().0, u64::from_le_bytes),
        DType::I64 => vector(bytes.as_chunks().0, i64::from_le_bytes),
        DType::F16 => vector(bytes.as_chunks().0, f16::from_le_bytes),
        DType::BF16 => vector(bytes.as_chunks().0, bf16::from_le_bytes),
        DType::F32 => vector(bytes.as_chunks().0, f32::from_le_bytes),
        DType::F64 => vector(bytes.as_chunks().0, f64::from_le_bytes),
        DType::Complex32 => vector(bytes.as_chunks().0.as_chunks().0, |[a, b]| {
            Complex::new(f32::from_le_bytes(a), f32::from_le_bytes(b))
        }),
        DType::Complex64 => vector(bytes.as_chunks().0.as_chunks().0, |[a, b]| {
            Complex::new(f64::from_le_bytes(a), f64::from_le_bytes(b))
        }),
        other => return Err(refusal(format_args!("ONNX has no tensors of {other}"))),
    })
}
