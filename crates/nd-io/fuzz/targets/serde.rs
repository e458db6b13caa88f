#![no_main]

use nd_index::AnyArray;
use nd_io::{Format, nd4j};
use serde_json::Deserializer;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    nd_io_fuzz::read(data, &[Format::Bincode]);
    let ours = serde_json::from_slice::<AnyArray>(data);
    let theirs = nd4j::json::deserialize::<AnyArray, _>(&mut Deserializer::from_slice(data));
    ours.iter().chain(&theirs).for_each(nd_io_fuzz::check);
});
