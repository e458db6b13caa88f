//! What the text formats share.

pub(crate) mod number;

use std::borrow::Cow;

/// Returns the text in `bytes`: UTF-8, or what a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
