//! Weights in other files.

use std::fs;
use std::path::Path;

use nd_index::Result;
use nd_models::Model;
use tempfile::TempDir;

use crate::write::{FLOAT, Message, assert_fails, floats, graph, header, new};

fn external(name: &str, len: i64, location: &str, offset: usize) -> Message {
    let entry = |key, value: &str| new().bytes(1, key).bytes(2, value);
    let entries = [entry("location", location), entry("offset", &offset.to_string())];
    header(name, FLOAT, &[len]).each(13, entries).number(14, 1)
}

/// Returns a folder with the numbers 0 to 3 in `outside.bin`, and in `model/data/inside.bin`.
fn folders() -> TempDir {
    let root = TempDir::new().unwrap();
    fs::create_dir_all(root.path().join("model/data")).unwrap();
    for path in ["outside.bin", "model/data/inside.bin"] {
        let bytes = [0_f32, 1.0, 2.0, 3.0].map(f32::to_le_bytes);
        fs::write(root.path().join(path), bytes.as_flattened()).unwrap();
    }
    root
}

fn load(root: &Path, tensors: impl IntoIterator<Item = Message>) -> Result<Model> {
    let path = root.join("model/model.onnx");
    fs::write(&path, graph("", [], "w").each(5, tensors).model(18)).unwrap();
    Model::load(path)
}

#[test]
fn weights_are_read_from_their_offsets() {
    let places = [("w", 3, 4), ("tied", 3, 4), ("first", 1, 0)];
    let tensors = places.map(|(name, len, offset)| external(name, len, "data/inside.bin", offset));
    let model = load(folders().path(), tensors).unwrap();
    assert_eq!(model.parameters()["w"], floats(&[1.0, 2.0, 3.0]));
    assert_eq!(model.parameters()["tied"], floats(&[1.0, 2.0, 3.0]));
    assert_eq!(model.parameters()["first"], floats(&[0.0]));
}

#[test]
fn no_path_leads_outside_the_folder() {
    let root = folders();
    let outside = root.path().join("outside.bin");
    let mut locations = vec!["../outside.bin", "data/../../outside.bin", outside.to_str().unwrap()];
    #[cfg(unix)]
    for (target, link, location) in
        [(&*outside, "link", "link"), (root.path(), "up", "up/outside.bin")]
    {
        std::os::unix::fs::symlink(target, root.path().join("model").join(link)).unwrap();
        locations.push(location);
    }
    for location in locations.drain(..) {
        assert_fails(
            load(root.path(), [external("w", 1, location, 0)]),
            "outside the model's folder",
        );
    }
}

#[test]
fn sizes_are_checked_against_the_file() {
    let root = folders();
    let inside = |name, len, offset| external(name, len, "data/inside.bin", offset);
    assert_fails(load(root.path(), [inside("w", 1 << 28, 0)]), "its 16 bytes lack");
    assert_fails(load(root.path(), [inside("w", 1, usize::MAX)]), "its 16 bytes lack");
    assert_fails(load(root.path(), [inside("w", 4, 0), inside("v", 3, 0)]), "overlap");
    assert_fails(load(root.path(), [external("w", 1, "data", 0)]), "no plain file");
    assert_fails(load(root.path(), [external("w", 1, "lost.bin", 0)]), "\"lost.bin\"");
}

#[test]
fn bytes_alone_have_no_folder() {
    let model = graph("", [], "w").bytes(5, external("w", 1, "Cargo.toml", 0)).model(18);
    assert_fails(model.load(), "loaded from a path");
}
