//! Replacing a file all at once.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use nd_index::Result;

use crate::io_error;

/// Has `write` fill a temporary file beside `path`, and then renames it into place. If anything
/// fails, a file already at `path` is left whole.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failed = |cause| io_error("save", cause);
    // Through a symbolic link, it is the target that is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    // Renaming would ignore that the old file is read-only. Opening it for writing does not.
    let old = path.exists().then(|| File::options().append(true).open(&path)?.metadata());
    let old = old.transpose().map_err(failed)?;

    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create);
    let temporary = temporary.map_err(failed)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    let mut out = BufWriter::new(temporary.as_file());
    write(&mut out)?;
    out.flush().and_then(|()| out.get_ref().sync_all()).map_err(failed)?;
    drop(out);
    temporary.persist(&path).map_err(|error| failed(error.error))?;
    Ok(())
}
