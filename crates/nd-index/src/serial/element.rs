//! One element, in serde's data model.
//!
//! Compact formats get the element's own type, which keeps every bit. Serde has no 16-bit float, so
//! there a half is its two bytes, low first. A complex number is always a pair.

use core::any::Any;

use nd_buffer::{Complex, DType, Element, bf16, f16, match_dtype};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Scalar;

pub(super) struct Wire<T>(pub(super) T);

/// Renames a type that the caller has matched. Unlike a cast, it keeps a NaN's bits.
pub(super) fn same<T: Element, U: Element>(value: T) -> U {
    *(&value as &dyn Any).downcast_ref().expect("the dtype names the element type")
}

impl<T: Element> Serialize for Wire<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn pair<T: Element>(z: Complex<T>) -> (Wire<T>, Wire<T>) {
            (Wire(z.re), Wire(z.im))
        }
        let (x, is_text) = (self.0, serializer.is_human_readable());
        let wide: f64 = x.cast();
        match T::DTYPE {
            DType::Complex32 => pair::<f32>(same(x)).serialize(serializer),
            DType::Complex64 => pair::<f64>(same(x)).serialize(serializer),
            _ if is_text && wide.is_nan() => serializer.serialize_str("NaN"),
            _ if is_text && wide == f64::INFINITY => serializer.serialize_str("Infinity"),
            _ if is_text && wide == f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
            DType::F16 if !is_text => same::<T, f16>(x).to_le_bytes().serialize(serializer),
            DType::BF16 if !is_text => same::<T, bf16>(x).to_le_bytes().serialize(serializer),
            DType::F64 => serializer.serialize_f64(wide),
            dtype => match_dtype!(dtype, U: Bits => same::<T, U>(x).serialize(serializer),
                _ => serializer.serialize_f32(x.cast())),
        }
    }
}

impl<'de, T: Element> Deserialize<'de> for Wire<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn complex<T>((re, im): (T, T)) -> Complex<T> {
            Complex::new(re, im)
        }
        if deserializer.is_human_readable() {
            return Scalar::deserialize(deserializer)?.to_element().map(Self);
        }
        Ok(Self(match T::DTYPE {
            DType::F16 => same(f16::from_le_bytes(Deserialize::deserialize(deserializer)?)),
            DType::BF16 => same(bf16::from_le_bytes(Deserialize::deserialize(deserializer)?)),
            DType::F32 => same(f32::deserialize(deserializer)?),
            DType::Complex32 => same(complex::<f32>(Deserialize::deserialize(deserializer)?)),
            DType::Complex64 => same(complex::<f64>(Deserialize::deserialize(deserializer)?)),
            dtype => match_dtype!(dtype, U: Bits => same(U::deserialize(deserializer)?),
                _ => same(f64::deserialize(deserializer)?)),
        }))
    }
}
