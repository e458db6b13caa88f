//! The binary stream in base64, as ND4J's `Nd4jBase64` has it, and a serde adapter for the JSON of
//! its `NDArraySerializer`.
//!
//! ```
//! use nd_index::{AnyArray, array};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Layer {
//!     #[serde(with = "nd_io::nd4j::base64")]
//!     bias: AnyArray,
//! }
//!
//! let json = serde_json::to_string(&Layer { bias: array![0.5_f32].into() })?;
//! assert!(json.starts_with(r#"{"bias":{"array":"ABBNSVhFRF9EQVRB"#));
//! assert_eq!(serde_json::from_str::<Layer>(&json)?.bias, array![0.5_f32].into());
//! # Ok::<(), serde_json::Error>(())
//! ```

use ::base64::Engine;
use ::base64::prelude::BASE64_STANDARD;
use ::base64::write::EncoderStringWriter;
use nd_index::erased::AnyView;
use nd_index::{AnyArray, Error, ErrorKind, Result};
use serde::Serializer;
use serde::ser::SerializeStruct;

use super::field::Field;
pub use super::field::deserialize;
use super::stream;
use crate::{Format, Options, Savable};

/// Returns the text of one array.
///
/// # Errors
/// Fails as [`nd4j::write`](super::write()) does.
#[doc(alias = "base64String")]
pub fn encode(array: impl Savable) -> Result<String> {
    encode_view(array.any_view()?)
}

fn encode_view(array: AnyView<'_>) -> Result<String> {
    let mut text = EncoderStringWriter::new(&BASE64_STANDARD);
    stream::write_view(&mut text, array).map(|()| text.into_inner())
}

/// Returns the one array in `text`. White space is ignored.
///
/// # Errors
/// Fails when the text is not base64, or as [`nd4j::read`](super::read) does.
#[doc(alias = "fromBase64")]
pub fn decode(text: &str) -> Result<AnyArray> {
    let bytes = BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
    let bytes = bytes.map_err(|cause| Error::new("base64", ErrorKind::Format, cause))?;
    Options::new().format(Format::Nd4j).read(bytes.as_slice())
}

/// Writes `{"array": ..}`, with the array's base64.
///
/// # Errors
/// Fails as [`encode`] does.
pub fn serialize<S: Serializer>(field: &impl Field, serializer: S) -> Result<S::Ok, S::Error> {
    let Some(array) = field.array() else { return serializer.serialize_none() };
    let text = encode_view(array).map_err(serde::ser::Error::custom)?;
    let mut fields = serializer.serialize_struct("INDArray", 1)?;
    fields.serialize_field("array", &text)?;
    fields.end()
}
