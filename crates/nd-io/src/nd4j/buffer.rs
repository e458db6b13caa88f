//! The header of an ND4J buffer: an allocation mode, a count and a type.

use nd_index::{DType, Result};

use crate::input::{Input, excerpt};

const CURRENT_MODE: &str = "MIXED_DATA_TYPES";

/// The allocation modes, and whether each is followed by a 64-bit count.
pub(super) const MODES: [(&str, bool); 5] = [
    (CURRENT_MODE, true),
    ("LONG_SHAPE", true),
    ("JAVACPP", false),
    ("HEAP", false),
    ("DIRECT", false),
];

/// One of ND4J's element types.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub(super) dtype: DType,
    name: &'static str,
    /// Its bits in the shape info's "extras" word.
    pub(super) bits: i64,
}

pub(super) const TYPES: [Type; 13] = {
    const fn row(dtype: DType, name: &'static str, bits: i64) -> Type {
        Type { dtype, name, bits }
    }
    [
        row(DType::F64, "DOUBLE", 0x4000),
        row(DType::F32, "FLOAT", 0x2000),
        row(DType::F16, "HALF", 0x1000),
        row(DType::BF16, "BFLOAT16", 0x800),
        row(DType::I64, "LONG", 0x4_0000),
        row(DType::I32, "INT", 0x2_0000),
        row(DType::I16, "SHORT", 0x1_0000),
        row(DType::I8, "BYTE", 0x8000),
        row(DType::U64, "UINT64", 0x84_0000),
        row(DType::U32, "UINT32", 0x82_0000),
        row(DType::U16, "UINT16", 0x81_0000),
        row(DType::U8, "UBYTE", 0x80_8000),
        row(DType::Bool, "BOOL", 0x8_0000),
    ]
};

impl Type {
    pub(super) fn of(dtype: DType) -> Option<Self> {
        TYPES.into_iter().find(|row| row.dtype == dtype)
    }

    /// Returns the header of a buffer of `count` such elements.
    pub(super) fn header(self, count: usize) -> Vec<u8> {
        let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
        [text(CURRENT_MODE), (count as i64).to_be_bytes().into(), text(self.name)].concat()
    }
}

pub(super) struct BufferHeader {
    pub(super) dtype: DType,
    pub(super) count: usize,
}

impl BufferHeader {
    /// Reads a header whose first two bytes, the length of the mode, the caller has taken.
    pub(super) fn read(input: &mut Input<'_>, mode_len: [u8; 2]) -> Result<Self> {
        let mode = read_text_of(input, mode_len)?;
        let Some(&(_, is_long)) = MODES.iter().find(|(name, _)| *name == mode) else {
            return Err(
                input.refuse(format_args!("{:?} is not an allocation mode", excerpt(&mode)))
            );
        };
        let count = match is_long {
            true => i64::from_be_bytes(input.field("a buffer's count")?),
            false => i32::from_be_bytes(input.field("a buffer's count")?).into(),
        };
        let count = usize::try_from(count)
            .map_err(|_| input.refuse(format_args!("a buffer cannot have {count} elements")))?;
        let name = read_text(input)?;
        let why = match (TYPES.iter().find(|row| row.name == name), name.as_str()) {
            (_, "LONG") if !is_long => {
                "releases before 1.0.0-beta2 wrote LONG buffers wrongly".into()
            }
            (Some(row), _) => return Ok(Self { dtype: row.dtype, count }),
            (None, "UTF8") => "the array holds strings, which cannot be read".into(),
            (None, "COMPRESSED") => "the array is compressed, which cannot be read".into(),
            (None, _) => format!("{:?} is not an element type", excerpt(&name)),
        };
        Err(input.refuse(why))
    }
}

/// Reads a string as Java's `DataOutput.writeUTF` wrote it.
pub(super) fn read_text(input: &mut Input<'_>) -> Result<String> {
    let len = input.field("a name")?;
    read_text_of(input, len)
}

fn read_text_of(input: &mut Input<'_>, len: [u8; 2]) -> Result<String> {
    let bytes = input.bytes(u16::from_be_bytes(len).into(), "a name")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
