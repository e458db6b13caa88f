//! Tests of the public API.
mod tour {
    mod core;
}
