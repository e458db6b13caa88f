#![no_main]

use nd_io::Format;

libfuzzer_sys::fuzz_target!(|data: &[u8]| nd_io_fuzz::read(data, &[Format::BinarySerde]));
