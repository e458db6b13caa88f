//! A dtype as an enum: its name in text formats, and its position in compact ones.

use core::fmt;

use nd_buffer::DType;
use serde::de::{self, DeserializeSeed, EnumAccess, Unexpected, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Each dtype's name, at the position of its variant.
const NAMES: [&str; DType::ALL.len()] = {
    let (mut names, mut next) = ([""; DType::ALL.len()], 0);
    while next < names.len() {
        names[DType::ALL[next] as usize] = DType::ALL[next].name();
        next += 1;
    }
    names
};

pub(super) struct Tag(pub(super) DType);

impl Serialize for Tag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit_variant("DType", self.0 as u32, self.0.name())
    }
}

impl<'de> Deserialize<'de> for Tag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Variant;

        impl<'de> Visitor<'de> for Variant {
            type Value = Tag;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a dtype")
            }

            fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Tag, A::Error> {
                let (position, variant) = access.variant_seed(Name(&NAMES))?;
                variant.unit_variant()?;
                Ok(Tag(DType::from_name(NAMES[position]).expect("each name is a dtype's")))
            }
        }

        deserializer.deserialize_enum("DType", &NAMES, Variant)
    }
}

/// Reads a field's or a variant's identifier, as a position among these names.
pub(super) struct Name(pub(super) &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Name {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Name {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one of {}", self.0.join(", "))
    }

    fn visit_u64<E: de::Error>(self, position: u64) -> Result<usize, E> {
        let known = usize::try_from(position).ok().filter(|&position| position < self.0.len());
        known.ok_or_else(|| E::invalid_value(Unexpected::Unsigned(position), &self))
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<usize, E> {
        let position = self.0.iter().position(|&known| known == name);
        position.ok_or_else(|| E::invalid_value(Unexpected::Str(name), &self))
    }
}
