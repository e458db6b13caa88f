//! Saving to a file, in the format that its extension names.

mod draft;
mod replace;
mod target;

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use nd_index::During;
use nd_index::{Error, ErrorKind, Result};

pub use self::draft::remove_unfinished;
use self::target::Target;
use crate::codec::Writer;
use crate::output::{Named, Savable, buffered, with_named};
use crate::{Format, Options, io_error, some_names};

/// Writes an array to a file, in the [`Format`] that the extension names. In an archive, its name
/// is `arr_0`.
///
/// The file takes its place only once it is written, so a failure leaves an old file whole. That
/// file's owner, permissions and attributes stay. A pipe, a device or `/dev/stdout` is written to
/// as it stands. A view is not copied first.
///
/// # Errors
/// Fails when the extension is unknown, the format cannot hold the array, or writing fails.
#[doc(alias("saveBinary", "writeAsNumpy", "imsave"))]
pub fn save(path: impl AsRef<Path>, array: impl Savable) -> Result<()> {
    Options::new().save(path, array)
}

/// Writes named arrays to one file, as [`save`] does. To mix element types, pass `&dyn Savable`.
///
/// ```
/// use nd_index::array;
/// use nd_io::Savable;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("data.npz");
/// let (x, y) = (array![[0.5_f32, 1.5]], array![7_u8]);
/// nd_io::save_all(&path, [("x", &x as &dyn Savable), ("y", &y)])?;
/// assert_eq!(nd_io::load_entry(&path, "y")?, y.into());
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Fails as [`save`] does, and when a name is repeated, or the format holds one array and there is
/// not exactly one.
#[doc(alias("savez", "save_file"))]
pub fn save_all(
    path: impl AsRef<Path>,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<()> {
    Options::new().save_all(path, arrays)
}

impl Options {
    /// As [`save`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn save(&self, path: impl AsRef<Path>, array: impl Savable) -> Result<()> {
        self.save_all(path, [("arr_0", array)])
    }

    /// As [`save_all`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn save_all(
        &self,
        path: impl AsRef<Path>,
        arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
    ) -> Result<()> {
        let path = path.as_ref();
        let saved = with_named("save", arrays, |arrays| self.save_named(path, arrays));
        saved.map_err(|error| error.context(format_args!("{path:?}"))).during("save")
    }

    /// As [`save_all`], to a stream, in the [`format`](Self::format) that is set. It flushes.
    ///
    /// # Errors
    /// Fails as that does, and when no format is set.
    pub fn write_all(
        &self,
        mut writer: impl Write,
        arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
    ) -> Result<()> {
        let format = self.format.ok_or_else(|| refuse("a stream has no extension; set `format`"));
        with_named("write", arrays, |arrays| self.write_stream(format?, &mut writer, arrays))
            .during("write")
    }

    fn save_named(&self, path: &Path, arrays: &[Named<'_>]) -> Result<()> {
        let Some(format) = self.format.or_else(|| Format::from_path(path)) else {
            return Err(refuse(format_args!(
                "the extension must be one of {}",
                extensions(|_| true)
            )));
        };
        let options = self;
        #[cfg(feature = "csv")]
        let options = &options.clone().csv(self.csv.for_path(path));
        match Target::open(path).map_err(failed)? {
            Target::Stream(mut stream) => options.write_stream(format, &mut stream, arrays),
            Target::File(place, old) => {
                replace::replace(&place, old, |file| options.write_file(format, file, arrays))
            }
        }
    }

    fn write_file(
        &self,
        format: Format,
        mut file: &std::fs::File,
        arrays: &[Named<'_>],
    ) -> Result<()> {
        match format.codec()?.write {
            Writer::Seeking(write) => {
                buffered("save", self.progress.watch(file), |out| write(out, arrays, self))
            }
            _ => self.write_stream(format, &mut file, arrays),
        }
    }

    fn write_stream(
        &self,
        format: Format,
        stream: &mut dyn Write,
        arrays: &[Named<'_>],
    ) -> Result<()> {
        if let Writer::Seeking(_) = format.codec()?.write {
            let mut spool = tempfile::tempfile().map_err(failed)?;
            self.write_file(format, &spool, arrays)?;
            let copied = spool.rewind().and_then(|()| io::copy(&mut spool, stream));
            return copied.and_then(|_| stream.flush()).map_err(failed);
        }
        let mut out = BufWriter::new(self.progress.watch(stream));
        match (&format.codec()?.write, arrays) {
            (Writer::Many(write), _) => write(&mut out, arrays, self)?,
            (Writer::One(write), [(_, array)]) => write(&mut out, *array, self)?,
            (Writer::One(_), _) => {
                let (count, names) = (arrays.len(), some_names(arrays.iter().map(|a| a.0)));
                let archives = extensions(Format::is_archive);
                return Err(refuse(format_args!(
                    "{format} holds one array, not {count} ({names}); choose one entry, or use {archives}"
                )));
            }
            _ => return Err(refuse(format_args!("{format} is only read, not written"))),
        }
        out.flush().map_err(failed)
    }
}

/// Writes `bytes` to a file, as safely as [`save`] does.
#[doc(hidden)]
pub fn save_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    match Target::open(path).map_err(failed)? {
        Target::Stream(mut stream) => {
            stream.write_all(bytes).and_then(|()| stream.flush()).map_err(failed)
        }
        Target::File(place, old) => {
            replace::replace(&place, old, |mut file| file.write_all(bytes).map_err(failed))
        }
    }
}

fn refuse(message: impl std::fmt::Display) -> Error {
    Error::new("save", ErrorKind::Format, message)
}

fn failed(cause: io::Error) -> Error {
    io_error("save", cause)
}

/// Lists the extensions of the formats that are built and pass `test`.
fn extensions(test: fn(Format) -> bool) -> String {
    let formats = Format::ALL.iter().filter(|&&format| test(format) && format.codec().is_ok());
    let extensions = formats.flat_map(|format| format.extensions());
    extensions.map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(", ")
}
