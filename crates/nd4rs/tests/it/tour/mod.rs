//! The public API, by example.

mod core;
