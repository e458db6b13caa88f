//! Any bytes, starting from the models of ONNX's node tests.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| nd_models_fuzz::read(data));
