//! A real graph with some of its bytes changed.

#![no_main]

use std::fs;
use std::sync::LazyLock;

static GRAPHS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samediff/fixtures");
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    let graph = |path| {
        nd_io::load_entry(path, "graph").unwrap().view::<u8>().unwrap().iter().copied().collect()
    };
    paths.iter().map(graph).collect()
});

libfuzzer_sys::fuzz_target!(|changes: nd_models_fuzz::Changes| nd_models_fuzz::read_changed(
    &GRAPHS, changes
));
