//! The header of an ND4J buffer: an allocation mode, a count and a type.

use nd_index::{DType, Result};

use super::types::Type;
use crate::excerpt;
use crate::input::Input;

const CURRENT_MODE: &str = "MIXED_DATA_TYPES";

/// The allocation modes, and whether each is followed by a 64-bit count.
const MODES: [(&str, bool); 5] = [
    (CURRENT_MODE, true),
    ("LONG_SHAPE", true),
    ("JAVACPP", false),
    ("HEAP", false),
    ("DIRECT", false),
];

/// Tells whether `start` is the start of a buffer.
pub(super) fn recognises(start: &[u8]) -> bool {
    MODES.iter().any(|(mode, _)| start.starts_with(&java_text(mode)))
}

/// Returns `text` as Java's `DataOutput.writeUTF` writes it.
pub(super) fn java_text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

/// Returns the header of a buffer of `count` elements.
pub(super) fn header(element: Type, count: usize) -> Vec<u8> {
    [java_text(CURRENT_MODE), (count as i64).to_be_bytes().into(), java_text(element.name)].concat()
}

pub(super) enum BufferHeader {
    Plain {
        dtype: DType,
        count: usize,
    },
    /// `is_current` tells whether it is from 1.0.0-beta4 or later.
    Compressed {
        is_current: bool,
    },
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
        match (Type::named(&name), name.as_str()) {
            (_, "LONG") if !is_long => {
                Err(input.refuse("releases before 1.0.0-beta2 wrote LONG buffers wrongly"))
            }
            (Some(row), _) => Ok(Self::Plain { dtype: row.dtype, count }),
            (None, "COMPRESSED") => Ok(Self::Compressed { is_current: mode == CURRENT_MODE }),
            (None, "UTF8") => Err(input.refuse_elements("strings")),
            (None, _) => {
                Err(input.refuse(format_args!("{:?} is not an element type", excerpt(&name))))
            }
        }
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
