//! A real graph with some of its bytes changed.

#![no_main]

use std::sync::LazyLock;

static GRAPHS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/tensorflow/fixtures/graphs.npz");
    let all = Vec::from_iter(
        nd_io::load_entry(path, "graphs").unwrap().view::<u8>().unwrap().iter().copied(),
    );
    let ends = nd_io::load_entry(path, "ends").unwrap().into_array::<i64>().unwrap();
    let mut start = 0;
    ends.iter()
        .map(|&end| all[std::mem::replace(&mut start, end as usize)..end as usize].to_vec())
        .collect()
});

libfuzzer_sys::fuzz_target!(|changes: nd_models_fuzz::Changes| nd_models_fuzz::read_changed(
    &GRAPHS, changes
));
