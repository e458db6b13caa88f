#![no_main]

use nd_index::DType;
use nd_io::csv::Options;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for options in [
        Options::new(),
        Options::new().header(true).keep_empty(true).missing(["NA"]).dtype(DType::F16),
        Options::new().header(false).columns([2, 0]).decimal(',').dtype(DType::I8),
        Options::new().named_columns(["a"]).delimiter(' ').skip_lines(1).comment(None),
    ] {
        if let Ok(table) = options.read(data) {
            assert!(table.names.is_none_or(|names| names.len() == table.array.shape()[1]));
            nd_io_fuzz::check(&table.array);
        }
    }
});
