//! Replacing a file all at once.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nd_index::Result;

use crate::io_error;

/// Has `write` fill a temporary file beside `path`, and then renames it into place. If anything
/// fails, a file already at `path` is left whole.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let failed = |cause| io_error("save", cause);
    // Renaming would ignore that the old file is read-only. Opening it for writing does not.
    let old = path
        .exists()
        .then(|| File::options().append(true).open(path))
        .transpose()
        .map_err(failed)?;
    let metadata = old.as_ref().map(File::metadata).transpose().map_err(failed)?;
    if let Some(stream) = old.filter(|_| metadata.as_ref().is_some_and(|old| !old.is_file())) {
        // A pipe or a device cannot be replaced, and has no old content to keep.
        return write(&stream);
    }
    let path = link_target(path).map_err(failed)?;

    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create);
    let temporary = temporary.map_err(failed)?;
    if let Some(old) = metadata {
        temporary.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    write(temporary.as_file())?;
    temporary.as_file().sync_all().map_err(failed)?;
    temporary.persist(&path).map_err(|error| failed(error.error))?;
    Ok(())
}

/// Follows symbolic links to where the file is, or would be.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    // This fails on a loop of links.
    path.try_exists()?;
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    Ok(path)
}
