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

/// Returns the dtype and byte order, or else what the array holds.
fn parse_descr(descr: &str) -> Result<(DType, Endian), String> {
    let (endian, wanted) = match descr.split_at_checked(1) {
        Some(("<", code)) => (Endian::Little, code),
        Some((">", code)) => (Endian::Big, code),
        Some(("|" | "=", code)) => (Endian::NATIVE, code),
        _ => (Endian::NATIVE, descr),
    };
    if let Some(&dtype) = DType::ALL.iter().find(|&&dtype| code(dtype).as_deref() == Some(wanted)) {
        return Ok((dtype, endian));
    }
    let what = match wanted.chars().next() {
        Some('O') => "pickled Python objects",
        Some('S' | 'U' | 'a') => "strings",
        Some('M' | 'm') => "dates or durations",
        Some('V') => "raw bytes",
        Some('f' | 'c') => "floats of an unsupported width",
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
