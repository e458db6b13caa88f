//! Elements as unsigned integers that are in the same order. Integers need no care over NaN, so
//! their comparisons vectorise, and they can be sorted by their digits.

use std::sync::{Mutex, PoisonError};

use nd_index::simd::vectorized;
use nd_index::threads::{repay, split};
use nd_index::{Element, Ordered};

/// An unsigned integer that holds a key, and perhaps a position below it.
pub(crate) trait Word:
    Copy + Ord + Default + Send + Sync + std::ops::Not<Output = Self>
{
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const BITS: u32;

    /// Keeps the low bits.
    fn of(bits: u128) -> Self;
    fn bits(self) -> u128;
    /// Returns the low bits of `(self - base) >> shift`.
    fn digits(self, base: Self, shift: u32) -> usize;
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn of(bits: u128) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn bits(self) -> u128 {
                self.into()
            }

            #[inline(always)]
            fn digits(self, base: Self, shift: u32) -> usize {
                (self.wrapping_sub(base) >> shift) as usize
            }
        }
    )*};
}

words!(u32 u64);

/// Returns the least and the greatest `key` of `words`, of which there is at least one.
#[inline]
pub(super) fn bounds<W: Word>(words: &[W], key: impl Fn(W) -> W + Sync) -> (W, W) {
    let first = (key(words[0]), key(words[0]));
    let widen = |(least, most): (W, W), key: W| (least.min(key), most.max(key));
    let of = |words: &[W]| vectorized(|| words.iter().map(|&word| key(word)).fold(first, widen));
    if !repay(words.len()) {
        return of(words);
    }
    let total = Mutex::new(first);
    split(words.len(), words.len(), &|part| {
        let (least, most) = of(&words[part]);
        let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
        *total = widen(widen(*total, least), most);
    });
    total.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Tells whether the keys of `T` need 64 bits. The others have 32.
pub(crate) const fn is_wide<T: Element>() -> bool {
    T::DTYPE.size() > 4
}

/// Makes the two conversions for one width. A float's key is its bits, with the negative ones
/// reversed, and then turned so that the negative NaNs wrap around to the end.
macro_rules! conversions {
    ($encode:ident, $decode:ident: $float:ty, $signed:ty, $word:ty) => {
        #[inline(always)]
        fn $encode<T: Ordered>(x: T) -> $word {
            let (sign, nans) = (!(<$word>::MAX >> 1), (1 << (<$float>::MANTISSA_DIGITS - 1)) - 1);
            if const { T::DTYPE.is_float() } {
                let bits = x.cast::<$float>().to_bits();
                let flip = (bits.cast_signed() >> (<$word>::BITS - 1)).cast_unsigned();
                (bits ^ (flip | sign)).wrapping_sub(nans)
            } else if const { T::DTYPE.is_signed_integer() } {
                x.cast::<$signed>().cast_unsigned() ^ sign
            } else {
                x.cast()
            }
        }

        #[inline(always)]
        fn $decode<T: Ordered>(key: $word) -> T {
            let (sign, nans) = (!(<$word>::MAX >> 1), (1 << (<$float>::MANTISSA_DIGITS - 1)) - 1);
            if const { T::DTYPE.is_float() } {
                let bits = key.wrapping_add(nans);
                let flip = (!bits.cast_signed() >> (<$word>::BITS - 1)).cast_unsigned();
                <$float>::from_bits(bits ^ (flip | sign)).cast()
            } else if const { T::DTYPE.is_signed_integer() } {
                (key ^ sign).cast_signed().cast()
            } else {
                key.cast()
            }
        }
    };
}

conversions!(encode_narrow, decode_narrow: f32, i32, u32);
conversions!(encode_wide, decode_wide: f64, i64, u64);

/// Returns a key that [`decode`] turns back into `x`, but for the signalling NaN of a half.
/// -0 comes just before 0, and NaNs last.
#[inline(always)]
pub(super) fn encode<T: Ordered, W: Word>(x: T) -> W {
    W::of(if const { is_wide::<T>() } { encode_wide(x).into() } else { encode_narrow(x).into() })
}

#[inline(always)]
pub(super) fn decode<T: Ordered, W: Word>(key: W) -> T {
    if const { is_wide::<T>() } {
        decode_wide(key.bits() as u64)
    } else {
        decode_narrow(key.bits() as u32)
    }
}

/// Returns a key that is the same for the two zeros, and the same for all NaNs. It has no `if`, which
/// would keep a search for the greatest from being vectorised.
#[inline(always)]
pub(crate) fn rank<T: Ordered, W: Word>(x: T) -> W {
    match const { (T::DTYPE.is_float(), is_wide::<T>()) } {
        (false, _) => encode(x),
        (true, true) => {
            W::of(encode_wide(x.cast::<f64>() + 0.0).min(encode_wide(f64::INFINITY) + 1).into())
        }
        (true, false) => {
            W::of(encode_narrow(x.cast::<f32>() + 0.0).min(encode_narrow(f32::INFINITY) + 1).into())
        }
    }
}
