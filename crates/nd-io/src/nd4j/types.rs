//! ND4J's element types.

use nd_index::erased::AnyView;
use nd_index::{DType, Error, Result};

use super::shape_info::MAX_RANK;
use crate::output::lacks;

/// One of ND4J's element types.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub(super) dtype: DType,
    pub(super) name: &'static str,
    /// Its bits in the shape info's "extras" word.
    pub(super) bits: i64,
    /// Its place in Java's `DataType` since 1.0.0-beta4.
    pub(super) ordinal: i32,
}

const fn row(dtype: DType, name: &'static str, bits: i64, ordinal: i32) -> Type {
    Type { dtype, name, bits, ordinal }
}

pub(super) const LONG: Type = row(DType::I64, "LONG", 0x4_0000, 3);

pub(super) const TYPES: [Type; 13] = [
    row(DType::F64, "DOUBLE", 0x4000, 0),
    row(DType::F32, "FLOAT", 0x2000, 1),
    row(DType::F16, "HALF", 0x1000, 2),
    row(DType::BF16, "BFLOAT16", 0x800, 11),
    LONG,
    row(DType::I32, "INT", 0x2_0000, 4),
    row(DType::I16, "SHORT", 0x1_0000, 5),
    row(DType::I8, "BYTE", 0x8000, 7),
    row(DType::U64, "UINT64", 0x84_0000, 14),
    row(DType::U32, "UINT32", 0x82_0000, 13),
    row(DType::U16, "UINT16", 0x81_0000, 12),
    row(DType::U8, "UBYTE", 0x80_8000, 6),
    row(DType::Bool, "BOOL", 0x8_0000, 8),
];

impl Type {
    pub(super) fn named(name: &str) -> Option<Self> {
        TYPES.into_iter().find(|row| row.name == name)
    }

    pub(super) fn at(ordinal: i32) -> Option<Self> {
        TYPES.into_iter().find(|row| row.ordinal == ordinal)
    }

    /// Returns the type of `array`, if ND4J can hold the array.
    pub(super) fn of(format: &'static str, array: AnyView<'_>) -> Result<Self> {
        let (dtype, shape) = (array.dtype(), array.layout().shape());
        if shape.len() > MAX_RANK {
            return Err(Error::rank(format, shape, format_args!("at most {MAX_RANK} axes")));
        }
        TYPES.into_iter().find(|row| row.dtype == dtype).ok_or_else(|| lacks(format, "ND4J", dtype))
    }
}
