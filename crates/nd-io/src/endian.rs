//! Byte order.

use nd_index::DType;
use nd_index::simd::vectorized;

/// The order of an element's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Endian {
    Little,
    Big,
}

impl Endian {
    pub(crate) const NATIVE: Self =
        if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Converts elements of `dtype` between this order and the native one.
    pub(crate) fn convert(self, dtype: DType, bytes: &mut [u8]) {
        fn reverse<const N: usize>(bytes: &mut [u8], swap: impl Fn([u8; N]) -> [u8; N]) {
            let words = bytes.as_chunks_mut().0;
            vectorized(|| words.iter_mut().for_each(|word| *word = swap(*word)));
        }
        match dtype.size() / if dtype.is_complex() { 2 } else { 1 } {
            _ if self == Self::NATIVE => {}
            2 => reverse(bytes, |word| u16::from_be_bytes(word).to_le_bytes()),
            4 => reverse(bytes, |word| u32::from_be_bytes(word).to_le_bytes()),
            8 => reverse(bytes, |word| u64::from_be_bytes(word).to_le_bytes()),
            _ => {}
        }
    }
}
