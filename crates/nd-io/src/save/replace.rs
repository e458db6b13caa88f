//! Replacing a file's content, and nothing else about it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use nd_index::Result;

use super::draft::{Draft, sync, unfinished};
use crate::io_error;

/// Has `write` fill a new file, which then takes the place of any `old` one at `path`. If `write`
/// fails, the old file is left whole.
pub(super) fn replace(
    path: &Path,
    old: Option<File>,
    write: impl FnOnce(&File) -> Result<()>,
) -> Result<()> {
    let failed = |cause| io_error("save", cause);
    let folder = path.parent().unwrap_or(path);
    let Some(old) = old else {
        let mut draft = Draft::new(folder, false).map_err(failed)?;
        write(&draft.file)?;
        return draft.publish(path).map_err(failed);
    };
    // We may write to the old file, but perhaps not make its like: the folder may be closed to us, the
    // file another user's, or a mount point. Then it is overwritten from a finished copy.
    let is_barred = |cause: &io::Error| {
        matches!(
            cause.kind(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy
        )
    };
    let mut draft = match Draft::new(folder, true) {
        Err(cause) if is_barred(&cause) => {
            let copy = tempfile::tempfile().map_err(failed)?;
            write(&copy)?;
            return overwrite(&old, &copy).map_err(failed);
        }
        draft => draft.map_err(failed)?,
    };
    write(&draft.file)?;
    match copy_identity(&old, &draft.file).map(|()| draft.publish(path)) {
        Ok(Err(cause)) if !is_barred(&cause) => Err(failed(cause)),
        Ok(Ok(())) => Ok(()),
        _ => overwrite(&old, &draft.file).map_err(failed),
    }
}

/// Gives `new` the owner, group, attributes and permissions of `old`. As when a file is written to, it
/// loses the bits that would run it with privileges.
#[cfg(unix)]
fn copy_identity(old: &File, new: &File) -> io::Result<()> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    use xattr::FileExt;

    let wanted = old.metadata()?;
    let found = new.metadata()?;
    if (found.uid(), found.gid()) != (wanted.uid(), wanted.gid()) {
        fchown(new, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    // Access lists are among the attributes, and a new file may have taken one from its folder.
    let names = [old, new].into_iter().filter_map(|file| file.list_xattr().ok()).flatten();
    for name in names.filter(|name| name != "security.capability") {
        match (old.get_xattr(&name)?, new.get_xattr(&name)?) {
            (Some(wanted), found) if found.as_ref() != Some(&wanted) => {
                new.set_xattr(&name, &wanted)?
            }
            (None, Some(_)) if name == "system.posix_acl_access" => new.remove_xattr(&name)?,
            _ => {}
        }
    }
    let mode = wanted.mode() & 0o777;
    if new.metadata()?.mode() & 0o777 != mode {
        new.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn copy_identity(old: &File, new: &File) -> io::Result<()> {
    new.set_permissions(old.metadata()?.permissions())
}

/// Copies `new` over `old`. What lies past the old end goes first, so a full disk leaves `old` whole.
fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    // An exit half way would leave a mixture.
    let _uninterrupted = unfinished();
    let old_len = old.metadata()?.len();
    let new_len = new.metadata()?.len();
    let mut copy = |start: u64, end: u64| {
        old.seek(SeekFrom::Start(start))?;
        new.seek(SeekFrom::Start(start))?;
        io::copy(&mut new.take(end.saturating_sub(start)), &mut old)
    };
    if let Err(cause) = copy(old_len, new_len) {
        return old.set_len(old_len).and(Err(cause));
    }
    copy(0, old_len.min(new_len))?;
    old.set_len(new_len)?;
    sync(old)
}

#[test]
fn overwriting_leaves_exactly_the_new_content() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
    for content in ["ab", "abcdefgh"] {
        std::fs::write(&old, "12345").and_then(|()| std::fs::write(&new, content)).unwrap();
        overwrite(&File::options().write(true).open(&old).unwrap(), &File::open(&new).unwrap())
            .unwrap();
        assert_eq!(std::fs::read_to_string(&old).unwrap(), content);
    }
}
