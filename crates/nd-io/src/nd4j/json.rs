//! A serde adapter for the JSON of ND4J's `NDArrayTextSerializer`.
//!
//! ```
//! use nd_index::{Array, array};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Evaluation {
//!     #[serde(with = "nd_io::nd4j::json")]
//!     counts: Array<i64>,
//! }
//!
//! let json = r#"{"counts":{"dataType":"LONG","shape":[1,2],"data":[497,503]}}"#;
//! let evaluation: Evaluation = serde_json::from_str(json)?;
//! assert_eq!(evaluation.counts, array![[497, 503]]);
//! assert_eq!(serde_json::to_string(&evaluation)?, json);
//! # Ok::<(), serde_json::Error>(())
//! ```

use nd_index::erased::AnyView;
use nd_index::serial::Elements;
use nd_index::{DType, match_dtype};
use serde::ser::{Error, SerializeStruct};
use serde::{Serialize, Serializer};

use super::field::Field;
pub use super::field::deserialize;
use super::types::Type;

/// Tells whether ND4J can write and read `dtype` in this form.
pub(super) fn holds(dtype: DType) -> bool {
    !matches!(dtype, DType::BF16 | DType::U16 | DType::U32 | DType::U64)
}

/// Writes `{"dataType": .., "shape": .., "data": ..}`, with the data flat and row-major.
///
/// # Errors
/// Fails for complex numbers, and for `bf16`, `u16`, `u32` and `u64`, which ND4J cannot read in this
/// form. [`base64`](super::base64) holds those four.
pub fn serialize<S: Serializer>(field: &impl Field, serializer: S) -> Result<S::Ok, S::Error> {
    let Some(array) = field.array() else { return serializer.serialize_none() };
    let Type { dtype, name, .. } = Type::of("nd4j-json", array).map_err(S::Error::custom)?;
    if !holds(dtype) {
        return Err(S::Error::custom(format_args!(
            "ND4J cannot read {dtype} in this form; use the base64 one"
        )));
    }
    let mut fields = serializer.serialize_struct("INDArray", 3)?;
    fields.serialize_field("dataType", name)?;
    fields.serialize_field("shape", array.layout().shape())?;
    fields.serialize_field("data", &Data(array))?;
    fields.end()
}

struct Data<'a>(AnyView<'a>);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.dtype() {
            DType::Bool => {
                serializer.collect_seq(self.0.typed::<bool>().iter().map(|&x| u8::from(x)))
            }
            dtype => match_dtype!(dtype, T => Elements(&self.0.typed::<T>()).serialize(serializer)),
        }
    }
}
