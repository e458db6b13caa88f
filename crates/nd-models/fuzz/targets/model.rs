//! Any bytes, as a model.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| nd_models_fuzz::read(data));
