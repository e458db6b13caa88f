//! A new file that takes its place only once it is whole, and leaves nothing behind otherwise.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// The drafts that have names.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Holds up [`remove_unfinished`] until the result is dropped.
pub(super) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files of all saves that are under way, and holds up any more of them until
/// the result is dropped. It is for a program that is about to exit.
pub fn remove_unfinished() -> impl Sized {
    let drafts = unfinished();
    drafts.iter().for_each(|path| _ = fs::remove_file(path));
    drafts
}

pub(super) struct Draft {
    pub(super) file: File,
    /// On Linux, it has none until it is whole, so that even a killed process leaves nothing.
    name: Option<Name>,
}

/// A temporary name, which is removed when this is dropped.
struct Name(TempPath);

impl Name {
    /// Has `make` put a file under an unused name in `folder`.
    fn new<R>(folder: &Path, make: impl FnMut(&Path) -> io::Result<R>) -> io::Result<(R, Self)> {
        let mut drafts = unfinished();
        let (made, path) = tempfile::Builder::new().make_in(folder, make)?.into_parts();
        drafts.push(path.to_path_buf());
        Ok((made, Self(path)))
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != *self.0);
    }
}

impl Draft {
    /// Makes an empty file in `folder`. If it `is_private`, only its owner can open it.
    pub(super) fn new(folder: &Path, is_private: bool) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true);
        if is_private {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        #[cfg(target_os = "linux")]
        {
            use std::os::unix::fs::OpenOptionsExt;
            let flag = rustix::fs::OFlags::TMPFILE.bits().cast_signed();
            if let Ok(file) = options.clone().custom_flags(flag).open(folder)
                && handle(&file).exists()
            {
                return Ok(Self { file, name: None });
            }
        }
        let (file, name) = Name::new(folder, |path| options.create_new(true).open(path))?;
        Ok(Self { file, name: Some(name) })
    }

    /// Puts the file on the disk, and then at `path`, which is in its folder.
    pub(super) fn publish(&mut self, path: &Path) -> io::Result<()> {
        sync(&self.file)?;
        #[cfg(target_os = "linux")]
        if self.name.is_none() {
            use rustix::fs::{AtFlags, CWD, linkat};
            let link = |name: &Path| {
                Ok(linkat(CWD, handle(&self.file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
            };
            self.name = Some(Name::new(path.parent().unwrap_or(path), link)?.1);
        }
        let name = self.name.as_mut().expect("a draft has a name by now");
        fs::rename(&name.0, path)?;
        name.0.disable_cleanup(true);
        Ok(())
    }
}

/// Returns a path to an open file that may have no name.
#[cfg(target_os = "linux")]
fn handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

/// Waits until `file` is on its disk, as far as its file system can say.
pub(super) fn sync(file: &File) -> io::Result<()> {
    // On macOS `sync_all` asks for a flush of the drive itself, which a network share refuses.
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        let is_lacking =
            |errno| [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL].contains(&errno);
        match file.sync_all() {
            Err(cause) if Errno::from_io_error(&cause).is_some_and(is_lacking) => {
                rustix::fs::fsync(file)
                    .or_else(|errno| if is_lacking(errno) { Ok(()) } else { Err(errno.into()) })
            }
            outcome => outcome,
        }
    }
    #[cfg(not(unix))]
    file.sync_all()
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_be_synced_is_no_error() {
    let device = File::options().write(true).open("/dev/null").unwrap();
    assert!(device.sync_all().is_err() && sync(&device).is_ok());
}

#[test]
fn a_named_draft_is_removed_before_an_exit() {
    let folder = tempfile::tempdir().unwrap();
    let (_, name) = Name::new(folder.path(), |path| File::create_new(path)).unwrap();
    assert!(name.0.exists());
    drop(remove_unfinished());
    assert!(!name.0.exists());
}
