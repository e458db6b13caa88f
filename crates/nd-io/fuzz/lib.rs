//! What the targets share.

use nd_index::AnyArray;
use nd_io::{Format, Options, bincode};

/// Checks that every element can be reached, by a round trip.
pub fn check(array: &AnyArray) {
    let mut bytes = Vec::new();
    bincode::write(&mut bytes, array).unwrap();
    assert_eq!(bincode::read(bytes.as_slice()).unwrap().shape(), array.shape());
}

/// Reads `data` as each of `formats`, and as whatever it looks like.
pub fn read(data: &[u8], formats: &[Format]) {
    let forced = formats.iter().map(|&format| Options::new().format(format));
    for options in forced.chain([Options::new()]) {
        let archive = options.read_all(data);
        archive.iter().flatten().for_each(|(_, array)| check(array));
    }
}
