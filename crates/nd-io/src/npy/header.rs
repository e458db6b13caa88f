//! What an npy header says.

use nd_index::{DType, Order, Result};

use super::literal::Literal;
use crate::endian::Endian;
use crate::excerpt;
use crate::input::Input;

pub(super) struct Header {
    pub(super) dtype: DType,
    pub(super) endian: Endian,
    pub(super) order: Order,
    pub(super) shape: Vec<usize>,
}

/// Returns NumPy's code for `dtype`, such as `f4`.
fn code(dtype: DType) -> Option<String> {
    let kind = match dtype {
        DType::BF16 => return None,
        DType::Bool => 'b',
        _ if dtype.is_signed_integer() => 'i',
        _ if dtype.is_integer() => 'u',
        _ if dtype.is_float() => 'f',
        _ => 'c',
    };
    Some(format!("{kind}{}", dtype.size()))
}

/// NumPy's other spellings of each dtype. Those of C's `long` are as on a 64-bit Unix.
const SPELLINGS: [(DType, &[&str]); 14] = [
    (DType::Bool, &["?", "bool", "bool_"]),
    (DType::I8, &["b", "int8", "byte"]),
    (DType::I16, &["h", "int16", "short"]),
    (DType::I32, &["i", "int32", "intc"]),
    (DType::I64, &["l", "q", "n", "p", "int64", "int", "int_", "intp", "long", "longlong"]),
    (DType::U8, &["B", "uint8", "ubyte"]),
    (DType::U16, &["H", "uint16", "ushort"]),
    (DType::U32, &["I", "uint32", "uintc"]),
    (DType::U64, &["L", "Q", "N", "P", "uint64", "uint", "uintp", "ulong", "ulonglong"]),
    (DType::F16, &["e", "float16", "half"]),
    (DType::F32, &["f", "float32", "single"]),
    (DType::F64, &["d", "float64", "float", "double"]),
    (DType::Complex32, &["F", "complex64", "csingle"]),
    (DType::Complex64, &["D", "complex128", "complex", "cdouble"]),
];

/// Returns the dtype and byte order, or else what the array holds.
fn parse_descr(descr: &str) -> Result<(DType, Endian), String> {
    let (endian, wanted) = match descr.split_at_checked(1) {
        Some(("<", code)) => (Endian::Little, code),
        Some((">", code)) => (Endian::Big, code),
        Some(("|" | "=", code)) => (Endian::NATIVE, code),
        _ => (Endian::NATIVE, descr),
    };
    let is_it = |(dtype, others): &&(DType, &[&str])| {
        code(*dtype).as_deref() == Some(wanted) || others.contains(&wanted)
    };
    if let Some(&(dtype, _)) = SPELLINGS.iter().find(is_it) {
        return Ok((dtype, endian));
    }
    let what = match wanted.chars().next() {
        Some('O') => "pickled Python objects",
        Some('S' | 'U' | 'a') => "strings",
        Some('M' | 'm') => "dates or durations",
        Some('V') => "raw bytes",
        Some('f' | 'c' | 'g' | 'G') => "floats of an unsupported width",
        _ => "an unknown type",
    };
    Err(format!("{what} (dtype {:?})", excerpt(descr)))
}

impl Header {
    pub(super) fn parse(input: &Input<'_>, text: &str) -> Result<Self> {
        let Some(Literal::Dict(entries)) = Literal::parse(text) else {
            return Err(input.refuse("the header is not a Python dictionary"));
        };
        let get = |key: &str| {
            let entry = entries.iter().rfind(|(name, _)| *name == Literal::Text(key));
            entry
                .map(|(_, value)| value)
                .ok_or_else(|| input.refuse(format_args!("the header has no '{key}'")))
        };
        let (dtype, endian) = match get("descr")? {
            Literal::Text(descr) => {
                parse_descr(descr).map_err(|what| input.refuse_elements(what))?
            }
            _ => return Err(input.refuse_elements("structured records")),
        };
        let order = match get("fortran_order")? {
            Literal::Word("False") => Order::C,
            Literal::Word("True") => Order::F,
            _ => return Err(input.refuse("the header's 'fortran_order' is neither True nor False")),
        };
        let length = |item: &Literal<'_>| match item {
            // Python 2 wrote `3L`.
            Literal::Word(word) => word.strip_suffix('L').unwrap_or(word).parse().ok(),
            _ => None,
        };
        let shape = match get("shape")? {
            Literal::List(items) => items.iter().map(length).collect(),
            _ => None,
        };
        let shape =
            shape.ok_or_else(|| input.refuse("the header's 'shape' is not a tuple of lengths"))?;
        Ok(Self { dtype, endian, order, shape })
    }

    /// Returns the dictionary as NumPy writes it, unless NumPy lacks the dtype.
    pub(super) fn to_text(&self) -> Option<String> {
        let endian = match self.endian {
            _ if self.dtype.size() == 1 => '|',
            Endian::Little => '<',
            Endian::Big => '>',
        };
        let fortran = if self.order == Order::F { "True" } else { "False" };
        let lengths = self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let comma = if self.shape.len() == 1 { "," } else { "" };
        let code = code(self.dtype)?;
        Some(format!(
            "{{'descr': '{endian}{code}', 'fortran_order': {fortran}, 'shape': ({lengths}{comma}), }}"
        ))
    }
}
