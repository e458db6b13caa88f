//! An element from a self-describing format, before it is given a type.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use nd_buffer::{Complex64, DType, Element, bf16, f16, match_dtype};
use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::element::same;
use crate::AnyArray;

/// Whatever may stand for an element.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Pair(f64, f64),
}

/// Returns the row-major array that `scalars` spell.
///
/// # Errors
/// Fails unless each fits the dtype, and they fill the shape.
pub fn from_scalars<E: de::Error>(
    dtype: DType,
    shape: &[usize],
    scalars: &[Scalar],
) -> Result<AnyArray, E> {
    match_dtype!(dtype, T => {
        let elements: Result<Vec<T>, E> = scalars.iter().map(|x| x.to_element()).collect();
        super::shaped(shape, elements?)
    })
}

/// Rounds an `f64` that was parsed from text to the `f32` that the text itself rounds to.
fn to_single(x: f64) -> f32 {
    let is_halfway = x.to_bits() & 0x1fff_ffff == 0x1000_0000;
    is_halfway.then(|| x.to_string().parse().ok()).flatten().unwrap_or(x as f32)
}

/// Returns `x` as a `T`, unless it overflows.
fn to_float<T: Element>(x: f64) -> Option<T> {
    let value: T = if size_of::<T::Real>() == 4 { to_single(x).cast() } else { x.cast() };
    (value.cast::<f64>().is_finite() == x.is_finite()).then_some(value)
}

fn to_complex<T: Element>(re: f64, im: f64) -> Option<T> {
    let part = |x| to_float::<T::Real>(x).map(Element::cast);
    Some(Complex64::new(part(re)?, part(im)?).cast())
}

impl Scalar {
    pub(super) fn to_element<T: Element, E: de::Error>(self) -> Result<T, E> {
        let dtype = T::DTYPE;
        let is_inexact = dtype.is_float() || dtype.is_complex();
        let element = match (self, dtype) {
            (Self::Bool(x), DType::Bool) => Some(x.cast()),
            (Self::Integer(x @ (0 | 1)), DType::Bool) => Some((x == 1).cast()),
            (Self::Integer(x), _) if is_inexact => to_float(x as f64),
            (Self::Integer(x), _) => {
                match_dtype!(dtype, U: Integer => U::try_from(x).ok().map(same), _ => None)
            }
            (Self::Float(x), _) if is_inexact => to_float(x),
            (Self::Pair(re, im), _) if dtype.is_complex() => to_complex(re, im),
            (Self::Pair(low, high), DType::F16 | DType::BF16) => {
                let bytes = [low as u8, high as u8];
                (bytes.map(f64::from) == [low, high]).then(|| match dtype {
                    DType::F16 => same(f16::from_le_bytes(bytes)),
                    _ => same(bf16::from_le_bytes(bytes)),
                })
            }
            _ => None,
        };
        element.ok_or_else(|| E::custom(format_args!("{self} does not fit {dtype}")))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(x) => write!(f, "{x}"),
            Self::Integer(x) => write!(f, "{x}"),
            Self::Float(x) => write!(f, "{x:?}"),
            Self::Pair(re, im) => write!(f, "[{re:?}, {im:?}]"),
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any)
    }
}

struct Any;

impl<'de> Visitor<'de> for Any {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array's element")
    }

    fn visit_bool<E>(self, x: bool) -> Result<Scalar, E> {
        Ok(Scalar::Bool(x))
    }

    fn visit_i64<E>(self, x: i64) -> Result<Scalar, E> {
        Ok(Scalar::Integer(x.into()))
    }

    fn visit_u64<E>(self, x: u64) -> Result<Scalar, E> {
        Ok(Scalar::Integer(x.into()))
    }

    fn visit_f64<E>(self, x: f64) -> Result<Scalar, E> {
        Ok(Scalar::Float(x))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Scalar, E> {
        match text {
            "NaN" => Ok(Scalar::Float(f64::NAN)),
            "Infinity" => Ok(Scalar::Float(f64::INFINITY)),
            "-Infinity" => Ok(Scalar::Float(f64::NEG_INFINITY)),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Scalar, A::Error> {
        let mut part = |count| match seq.next_element::<Scalar>()? {
            Some(part) => part.to_element(),
            None => Err(de::Error::invalid_length(count, &"a pair")),
        };
        Ok(Scalar::Pair(part(0)?, part(1)?))
    }
}
