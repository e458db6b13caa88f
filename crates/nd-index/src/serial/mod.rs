//! `Serialize` and `Deserialize` for arrays: a struct of a version, the dtype, the shape and the
//! row-major data.

mod dtype;
mod element;
mod scalar;

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use nd_buffer::{DType, Element, match_dtype};
use nd_shape::{Layout, Order};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::dtype::{Name, Tag};
use self::element::Wire;
pub use self::scalar::{Scalar, from_scalars};
use crate::any::AnyView;
use crate::{AnyArray, Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

const VERSION: u32 = 1;
const FIELDS: &[&str] = &["version", "dtype", "shape", "data"];

/// The elements of an array, as a row-major sequence.
#[derive(Debug)]
pub struct Elements<'a, T>(pub &'a ArrayRef<T>);

impl<T: Element> Serialize for Elements<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|&element| Wire(element)))
    }
}

/// Writes a version, the dtype, the shape, and the elements in row-major order.
///
/// In a text format, NaN and the infinities are strings, since JSON has no such numbers.
///
/// ```
/// use nd_index::{Array, array};
///
/// let json = serde_json::to_string(&array![[1.5_f32], [f32::INFINITY]])?;
/// assert_eq!(json, r#"{"version":1,"dtype":"f32","shape":[2,1],"data":[1.5,"Infinity"]}"#);
/// assert_eq!(serde_json::from_str::<Array<f32>>(&json)?, array![[1.5], [f32::INFINITY]]);
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<T: Element> Serialize for ArrayRef<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Array", FIELDS.len())?;
        fields.serialize_field("version", &VERSION)?;
        fields.serialize_field("dtype", &Tag(T::DTYPE))?;
        fields.serialize_field("shape", self.shape())?;
        fields.serialize_field("data", &Elements(self))?;
        fields.end()
    }
}

macro_rules! forward {
    ($($type:ty),*) => {$(
        impl<T: Element> Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                (**self).serialize(serializer)
            }
        }
    )*};
}

forward!(Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);

impl Serialize for AnyView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match_dtype!(self.dtype(), T => self.typed::<T>().serialize(serializer))
    }
}

impl Serialize for AnyArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AnyView::from(self).serialize(serializer)
    }
}

/// Fails unless the version is known, each element fits the dtype, and the elements fill the shape.
/// Memory is taken only as elements arrive.
impl<'de> Deserialize<'de> for AnyArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Array", FIELDS, Fields)
    }
}

/// Fails as for [`AnyArray`], and unless the dtype is `T`.
impl<'de, T: Element> Deserialize<'de> for Array<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let any = AnyArray::deserialize(deserializer)?;
        let (found, wanted) = (any.dtype(), T::DTYPE);
        any.into_array()
            .map_err(|_| de::Error::custom(format_args!("the elements are {found}, not {wanted}")))
    }
}

fn check_version<E: de::Error>(version: u32) -> Result<(), E> {
    match version {
        VERSION => Ok(()),
        _ => Err(E::custom(format_args!("array version {version} is unknown; {VERSION} is known"))),
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = AnyArray;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array's version, dtype, shape and data")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<AnyArray, A::Error> {
        let missing = |field: usize| de::Error::missing_field(FIELDS[field]);
        check_version(seq.next_element()?.ok_or_else(|| missing(0))?)?;
        let Tag(dtype) = seq.next_element()?.ok_or_else(|| missing(1))?;
        let shape: Vec<usize> = seq.next_element()?.ok_or_else(|| missing(2))?;
        seq.next_element_seed(Data(dtype, &shape))?.ok_or_else(|| missing(3))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<AnyArray, A::Error> {
        let (mut dtype, mut shape) = (None, None::<Vec<usize>>);
        let (mut array, mut scalars, mut seen) = (None, Vec::new(), [false; FIELDS.len()]);
        while let Some(field) = map.next_key_seed(Name(FIELDS))? {
            if core::mem::replace(&mut seen[field], true) {
                return Err(de::Error::duplicate_field(FIELDS[field]));
            }
            match (FIELDS[field], dtype, &shape) {
                ("version", ..) => check_version(map.next_value()?)?,
                ("dtype", ..) => dtype = Some(map.next_value::<Tag>()?.0),
                ("shape", ..) => shape = Some(map.next_value()?),
                (_, Some(dtype), Some(shape)) => {
                    array = Some(map.next_value_seed(Data(dtype, shape))?);
                }
                // With sorted keys, the data comes before its type is known.
                _ => scalars = map.next_value()?,
            }
        }
        match (seen.iter().position(|seen| !seen), array, dtype.zip(shape)) {
            (None, Some(array), _) => Ok(array),
            (None, _, Some((dtype, shape))) => from_scalars(dtype, &shape, &scalars),
            (field, ..) => Err(de::Error::missing_field(FIELDS[field.unwrap_or_default()])),
        }
    }
}

/// Reads the data of an array with this dtype and shape.
struct Data<'a>(DType, &'a [usize]);

impl<'de> DeserializeSeed<'de> for Data<'_> {
    type Value = AnyArray;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<AnyArray, D::Error> {
        let Self(dtype, shape) = self;
        match_dtype!(dtype, T => deserializer.deserialize_seq(Typed::<T>(shape, PhantomData)))
    }
}

struct Typed<'a, T>(&'a [usize], PhantomData<T>);

impl<'de, T: Element> Visitor<'de> for Typed<'_, T> {
    type Value = AnyArray;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a sequence of {}", T::DTYPE)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<AnyArray, A::Error> {
        let len = len_of(self.0)?;
        let mut elements = Vec::<T>::new();
        while let Some(Wire(element)) = seq.next_element()? {
            let done = elements.len();
            if done == len {
                return Err(wrong_count(self.0, len, "more"));
            }
            if done == elements.capacity() {
                elements
                    .try_reserve_exact(done.max(64).min(len - done))
                    .map_err(de::Error::custom)?;
            }
            elements.push(element);
        }
        shaped(self.0, elements)
    }
}

fn len_of<E: de::Error>(shape: &[usize]) -> Result<usize, E> {
    Layout::contiguous(shape, Order::C).map(|layout| layout.len()).map_err(E::custom)
}

fn wrong_count<E: de::Error>(shape: &[usize], len: usize, found: impl fmt::Display) -> E {
    E::custom(format_args!("shape {shape:?} needs {len} elements, found {found}"))
}

fn shaped<T: Element, E: de::Error>(shape: &[usize], elements: Vec<T>) -> Result<AnyArray, E> {
    match len_of(shape)? {
        len if len != elements.len() => Err(wrong_count(shape, len, elements.len())),
        _ => Array::from_vec(shape, elements).map(AnyArray::from).map_err(E::custom),
    }
}
