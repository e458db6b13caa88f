//! Any bytes, as a model.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    drop(nd_models::Options::new().read(data).map(|model| model.to_string()));
});
