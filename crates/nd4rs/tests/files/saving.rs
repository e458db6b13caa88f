//! Saving loses nothing.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nd4rs::io::{self, Format, Options, nd4j, npy};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};

use crate::support::*;

#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.NPY");
    io::save(&path, array![1, 2])?;
    assert!(
        message(io::save(&path, Array::<bf16>::zeros([2])))
            .ends_with("NumPy has no bf16; cast the array to f32 first")
    );
    assert!(
        message(io::save(folder.path().join("a.xyz"), array![1]))
            .contains("the extension must be one of")
    );
    assert_eq!(
        failure(io::save(folder.path().join("none/a.npy"), array![1])).kind(),
        &ErrorKind::Io
    );
    assert_eq!(io::load(&path)?, array![1, 2].into());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target.npy"), folder.path().join("link.npy"));
    symlink("target.npy", &link).unwrap();
    io::save(&link, array![1])?;
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    io::save(&link, array![2])?;
    assert_eq!(io::load(&target)?, array![2].into());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    Ok(())
}

#[test]
fn a_buffered_writer_s_failure_is_reported() {
    let full = || std::io::BufWriter::new(std::io::Cursor::new([0; 8]));
    assert_eq!(failure(npy::write(full(), array![1])).kind(), &ErrorKind::Io);
    let (a, named) = (Array::<u8>::ones([9, 9]), [("features", array![1])]);
    for result in [
        nd4j::write(full(), &a),
        nd4j::binary_serde::write(full(), &a),
        nd4j::text::write(full(), &a),
        nd4j::dataset::write(full(), named.clone()),
        io::npz::write(full(), named.clone()),
        io::safetensors::write(full(), named),
        io::csv::write(full(), &a),
        io::bincode::write(full(), &a),
        io::image::write_png(full(), &a),
        io::image::write_jpeg(full(), &a),
    ] {
        assert_eq!(failure(result).kind(), &ErrorKind::Io);
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.npy");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || io::load(pipe)
    });
    io::save(&pipe, array![1, 2])?;
    assert!(!pipe.is_file());
    assert_eq!(reader.join().unwrap()?, array![1, 2].into());
    Ok(())
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let save_all = |file: &str, names: &[&str]| {
        message(io::save_all(folder.path().join(file), names.iter().map(|name| (name, array![1]))))
    };
    assert!(save_all("a.npy", &["x", "y"]).contains(r#"npy holds one array, not 2 ("x", "y")"#));
    assert!(save_all("a.npz", &["x", "x"]).contains(r#"two arrays are named "x""#));
    assert!(save_all("a.npz", &["../x"]).contains("is not a path within the archive"));
    assert!(save_all("a.safetensors", &["__metadata__"]).contains("is reserved"));
    assert!(save_all("a.dataset", &["x"]).contains(r#"but no "x""#));
    let save = |file: &str, shape: &[usize]| {
        message(io::save(folder.path().join(file), Array::<u8>::zeros(shape)))
    };
    assert!(save("a.csv", &[2, 2, 2]).contains("at most 2 axes"));
    assert!(save("a.csv", &[0, 2]).contains("would lose the shape [0, 2]"));
    assert!(save("a.bin", &[1; 33]).contains("at most 32 axes"));
    assert!(save("a.png", &[2, 2, 5]).contains("1 to 4 channels"));
    assert!(save("a.jpg", &[2, 2, 4]).contains("no alpha"));
    let normalizer =
        Options::new().format(Format::Normalizer).save(folder.path().join("a"), array![1]);
    assert!(message(normalizer).contains("only read"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn progress_counts_the_bytes_of_the_file() -> Result<()> {
    let (folder, total) = (tempfile::tempdir().unwrap(), Arc::new(AtomicU64::new(0)));
    let (path, counter) = (folder.path().join("a.npy"), total.clone());
    let options =
        Options::new().on_progress(move |bytes| _ = counter.fetch_add(bytes, Ordering::Relaxed));
    options.save(&path, Array::<f32>::zeros([3_000_000]))?;
    assert_eq!(total.swap(0, Ordering::Relaxed), 12_000_128);
    options.load(&path)?;
    assert_eq!(total.load(Ordering::Relaxed), 12_000_128);
    Ok(())
}

#[cfg(unix)]
#[test]
fn saving_keeps_the_owner_and_grants_no_privilege() -> Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    io::save(&path, array![1])?;
    // Only root can give a file away. Anyone else tries this on a file of their own.
    _ = chown(&path, Some(4321), Some(4321));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o6755)).unwrap();
    let old = fs::metadata(&path).unwrap();
    io::save(&path, array![2])?;
    let new = fs::metadata(&path).unwrap();
    assert_eq!((new.uid(), new.gid(), new.mode() & 0o7777), (old.uid(), old.gid(), 0o755));
    assert_eq!(io::load(&path)?, array![2].into());
    Ok(())
}

/// So nothing is left behind when the process is killed.
#[cfg(target_os = "linux")]
#[test]
fn an_unfinished_file_has_no_name() -> Result<()> {
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let sightings = Arc::new(std::sync::Mutex::new(Vec::new()));
    let (seen, watched) = (sightings.clone(), folder.path().to_owned());
    let look = move |_| seen.lock().unwrap().push(fs::read_dir(&watched).unwrap().count());
    Options::new()
        .on_progress(look)
        .save(folder.path().join("a.npy"), Array::<u8>::ones([99_000]))?;
    assert_eq!(sightings.lock().unwrap().iter().max(), Some(&0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}
