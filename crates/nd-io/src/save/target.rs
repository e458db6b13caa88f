//! Finding what a path names: a file to be replaced, or a stream to be written to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(super) enum Target {
    /// A pipe, a device or an open descriptor. What it holds already is not ours to replace.
    Stream(File),
    /// The place of a file, at the end of any symbolic links, and the file if there is one.
    File(PathBuf, Option<File>),
}

impl Target {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        // This fails on a loop of links.
        let exists = path.try_exists()?;
        let mut place = std::path::absolute(path)?;
        loop {
            if let Some(stream) = descriptor(&place) {
                return stream.map(Self::Stream);
            }
            let Ok(next) = fs::read_link(&place) else { break };
            place.pop();
            place.push(next);
        }
        if !exists {
            return Ok(Self::File(place, None));
        }
        // Renaming would ignore that the old file is read-only. Opening it for writing does not.
        let old = File::options().write(true).open(path)?;
        Ok(if old.metadata()?.is_file() { Self::File(place, Some(old)) } else { Self::Stream(old) })
    }
}

/// Opens `path` if it stands for an open descriptor, as `/dev/stdout` does.
#[cfg(unix)]
fn descriptor(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;

    let folder = fs::canonicalize(path.parent()?).ok()?;
    if folder != Path::new("/dev/fd") && !(folder.starts_with("/proc") && folder.ends_with("fd")) {
        return None;
    }
    // A copy of the descriptor shares its position with whatever else writes there.
    let is_ours = fs::canonicalize("/dev/fd").is_ok_and(|ours| ours == folder);
    Some(match path.file_name()?.to_str().filter(|_| is_ours) {
        Some("1") => {
            let mut stdout = io::stdout();
            io::Write::flush(&mut stdout)
                .and_then(|()| stdout.as_fd().try_clone_to_owned())
                .map(File::from)
        }
        Some("2") => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(path),
    })
}

#[cfg(not(unix))]
fn descriptor(_: &Path) -> Option<io::Result<File>> {
    None
}
