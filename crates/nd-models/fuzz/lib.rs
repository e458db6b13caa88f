//! What the targets share.

/// Which graph is taken, and the bytes that are put at some of its positions.
pub type Changes = (u16, Vec<(u32, u8)>);

pub fn read(bytes: &[u8]) {
    drop(nd_models::Options::new().read(bytes).map(|model| model.to_string()));
}

/// Reads one of `graphs`, with some of its bytes changed.
pub fn read_changed(graphs: &[Vec<u8>], (choice, changes): Changes) {
    let mut bytes = graphs[usize::from(choice) % graphs.len()].clone();
    let len = bytes.len();
    changes.into_iter().for_each(|(position, byte)| bytes[position as usize % len] = byte);
    read(&bytes);
}
