//! What an npy header says.

use nd_index::{DType, Order};

use super::literal::Literal;
use crate::endian::Endian;
use crate::input::excerpt;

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
    Err(format!("the array holds {what} (dtype {:?}), which cannot be read", excerpt(descr)))
}

impl Header {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let Some(Literal::Dict(entries)) = Literal::parse(text) else {
            return Err("the header is not a Python dictionary".into());
        };
        let get = |key: &str| {
            let entry = entries.iter().rfind(|(name, _)| *name == Literal::Text(key));
            entry.map(|(_, value)| value).ok_or_else(|| format!("the header has no '{key}'"))
        };
        let (dtype, endian) = match get("descr")? {
            Literal::Text(descr) => parse_descr(descr)?,
            _ => return Err("the array holds structured records, which cannot be read".into()),
        };
        let order = match get("fortran_order")? {
            Literal::Word("False") => Order::C,
            Literal::Word("True") => Order::F,
            _ => return Err("the header's 'fortran_order' is neither True nor False".into()),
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
        let shape = shape.ok_or("the header's 'shape' is not a tuple of lengths")?;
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
