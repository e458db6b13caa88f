//! Reading any of ND4J's JSON forms into a struct's field.

use std::fmt;

use nd_index::erased::AnyView;
use nd_index::serial::{Scalar, from_scalars};
use nd_index::{AnyArray, Array, DType, Element, Layout};
use serde::Deserializer;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::base64;
use super::types::Type;
use crate::excerpt;

/// What the serde adapters take: an [`AnyArray`], an [`Array`], or an `Option` of one for a field
/// that may be `null`.
pub trait Field: Sealed {}

impl<F: Sealed> Field for F {}

pub trait Sealed: Sized {
    #[doc(hidden)]
    fn array(&self) -> Option<AnyView<'_>>;

    /// The dtype to read the forms that store none as.
    #[doc(hidden)]
    const DTYPE: DType;

    #[doc(hidden)]
    fn from_array(array: Option<AnyArray>) -> Result<Self, String>;
}

impl Sealed for AnyArray {
    const DTYPE: DType = DType::F64;

    fn array(&self) -> Option<AnyView<'_>> {
        Some(self.into())
    }

    fn from_array(array: Option<AnyArray>) -> Result<Self, String> {
        array.ok_or_else(|| "the array is null; make the field an `Option`".into())
    }
}

impl<T: Element> Sealed for Array<T> {
    const DTYPE: DType = T::DTYPE;

    fn array(&self) -> Option<AnyView<'_>> {
        Some((&**self).into())
    }

    fn from_array(array: Option<AnyArray>) -> Result<Self, String> {
        let any = AnyArray::from_array(array)?;
        let found = any.dtype();
        any.into_array().map_err(|_| format!("the elements are {found}, not {}", T::DTYPE))
    }
}

impl<F: Sealed> Sealed for Option<F> {
    const DTYPE: DType = F::DTYPE;

    fn array(&self) -> Option<AnyView<'_>> {
        self.as_ref().and_then(F::array)
    }

    fn from_array(array: Option<AnyArray>) -> Result<Self, String> {
        array.map(|array| F::from_array(Some(array))).transpose()
    }
}

/// Reads any of ND4J's JSON forms of an array.
///
/// Those that store no dtype, which are a bare list and the `dataBuffer` form of old releases, are
/// read as the field's, or as `f64` for an [`AnyArray`].
///
/// # Errors
/// Fails when the value is in none of the forms, is damaged, or has another dtype than the field.
pub fn deserialize<'de, F: Field, D: Deserializer<'de>>(deserializer: D) -> Result<F, D::Error> {
    F::from_array(deserializer.deserialize_any(Forms(F::DTYPE))?).map_err(de::Error::custom)
}

struct Forms(DType);

impl<'de> Visitor<'de> for Forms {
    type Value = Option<AnyArray>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array in one of ND4J's JSON forms")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        base64::decode(text).map(Some).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let scalars = std::iter::from_fn(|| seq.next_element().transpose());
        let scalars: Vec<Scalar> = scalars.collect::<Result<_, _>>()?;
        from_scalars(self.0, &[scalars.len()], &scalars).map(Some)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut encoded, mut name, mut shape, mut strides) =
            (None::<String>, None::<String>, None, None);
        let (mut data, mut start) = (None::<Vec<Scalar>>, 0);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "array" => encoded = Some(map.next_value()?),
                "dataType" => name = Some(map.next_value()?),
                "shape" | "shapeField" => shape = Some(map.next_value::<Vec<usize>>()?),
                "strideField" => strides = Some(map.next_value::<Vec<isize>>()?),
                "offsetField" => start = map.next_value()?,
                "data" | "dataBuffer" => data = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if let Some(text) = encoded {
            return self.visit_str(&text);
        }
        let shape = shape.ok_or_else(|| de::Error::missing_field("shape"))?;
        let data = data.ok_or_else(|| de::Error::missing_field("data"))?;
        match (name, strides) {
            (Some(name), _) => read_typed(&name, &shape, &data),
            (None, Some(strides)) => {
                let buffer = from_scalars::<A::Error>(self.0, &[data.len()], &data)?;
                lay_out(buffer, &shape, &strides, start).map_err(de::Error::custom)
            }
            (None, None) => Err(de::Error::missing_field("dataType")),
        }
        .map(Some)
    }
}

fn read_typed<E: de::Error>(name: &str, shape: &[usize], data: &[Scalar]) -> Result<AnyArray, E> {
    let Some(Type { dtype, .. }) = Type::named(name) else {
        return Err(E::custom(format_args!("{:?} is not a numeric type of ND4J's", excerpt(name))));
    };
    if data.is_empty() && !shape.contains(&0) && !super::json::holds(dtype) {
        return Err(E::custom(format_args!(
            "the data is missing: ND4J writes none for {name} in this form"
        )));
    }
    from_scalars(dtype, shape, data)
}

fn lay_out(
    buffer: AnyArray,
    shape: &[usize],
    strides: &[isize],
    start: usize,
) -> nd_index::Result<AnyArray> {
    let layout = Layout::new(shape, strides)?;
    nd_index::match_dtype!(buffer.dtype(), T => {
        Ok(Array::from_layout(layout, start, buffer.into_array::<T>()?.into_vec())?.into())
    })
}
