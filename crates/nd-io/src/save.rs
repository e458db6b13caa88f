//! Saving to a file, in the format that its extension names.

use std::io::{BufWriter, Write};
use std::path::Path;

use nd_index::internal::During;
use nd_index::{Error, ErrorKind, Result};

use crate::format::Writer;
use crate::output::{Named, Savable, with_named};
use crate::{Format, Options, atomic, io_error, some_names};

/// Writes an array to a file, in the [`Format`] that the extension names. In an archive, its name
/// is `arr_0`.
///
/// The file is written under another name and then renamed, so a failure leaves an old file whole.
/// A view is not copied first.
///
/// # Errors
/// Fails when the extension is unknown, the format cannot hold the array, or writing fails.
#[doc(alias("saveBinary", "writeAsNumpy", "savetxt", "imsave"))]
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
        saved.map_err(|error| error.about(format_args!("{path:?}"))).during("save")
    }

    fn save_named(&self, path: &Path, arrays: &[Named<'_>]) -> Result<()> {
        let refuse = |message| Err(Error::new("save", ErrorKind::Format, message));
        let Some(format) = self.format.or_else(|| Format::from_path(path)) else {
            return refuse(format!("the extension must be one of {}", extensions(|_| true)));
        };
        let options = self;
        #[cfg(feature = "csv")]
        let options = &options.clone().csv(self.csv.for_path(path));
        let writer = &format.codec()?.write;
        atomic::replace(path, |file| {
            let mut out = BufWriter::new(self.progress.watch(file));
            match (writer, arrays) {
                (Writer::Many(write), _) => write(&mut out, arrays, options)?,
                (Writer::One(write), [(_, array)]) => write(&mut out, *array, options)?,
                (Writer::One(_), _) => {
                    let (count, names) = (arrays.len(), some_names(arrays.iter().map(|a| a.0)));
                    let archives = extensions(Format::is_archive);
                    return refuse(format!(
                        "{format} holds one array, not {count} ({names}); choose one entry, or use {archives}"
                    ));
                }
                (Writer::None, _) => return refuse(format!("{format} is only read, not written")),
            }
            out.flush().map_err(|cause| io_error("save", cause))
        })
    }
}

/// Lists the extensions of the formats that are built and pass `test`.
fn extensions(test: fn(Format) -> bool) -> String {
    let formats = Format::ALL.iter().filter(|&&format| test(format) && format.codec().is_ok());
    let extensions = formats.flat_map(|format| format.extensions());
    extensions.map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(", ")
}
