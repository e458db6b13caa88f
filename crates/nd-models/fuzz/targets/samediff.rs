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

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u32, u8)>)| {
    let (choice, changes) = input;
    let mut bytes = GRAPHS[usize::from(choice) % GRAPHS.len()].clone();
    let len = bytes.len();
    changes.into_iter().for_each(|(position, byte)| bytes[position as usize % len] = byte);
    drop(nd_models::Options::new().read(&bytes).map(|model| model.to_string()));
});
