//! Loading and saving by path.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use nd_index::internal::During;
use nd_index::{AnyArray, Error, ErrorKind, Result};

use crate::input::Input;
use crate::output::{Savable, Stored};
use crate::{atomic, io_error};

/// How many leading bytes are enough to tell the formats apart.
const SIGNATURE: u64 = 32;

/// A file format.
pub(crate) struct Format {
    pub(crate) name: &'static str,
    pub(crate) extension: &'static str,
    /// Tells whether a file that starts with these bytes is in this format.
    pub(crate) recognises: fn(&[u8]) -> bool,
    pub(crate) read: fn(&mut Input<'_>) -> Result<AnyArray>,
    pub(crate) write: fn(&mut dyn Write, &dyn Stored) -> Result<()>,
}

const FORMATS: &[Format] = &[
    #[cfg(feature = "npy")]
    crate::npy::FORMAT,
    #[cfg(feature = "nd4j")]
    crate::nd4j::FORMAT,
];

fn list(describe: fn(&Format) -> &str) -> String {
    FORMATS.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Reads the array in a file, whose format, dtype and byte order are told from its content.
///
/// The elements stay in the order that they were stored in, so a column-major file gives a
/// column-major array.
///
/// # Errors
/// Fails when the file cannot be read, is in no known format, is damaged, or holds more than one
/// array. Declared sizes are checked against the file's length before memory is taken.
#[doc(alias("readBinary", "readNpy", "createFromNpyFile"))]
pub fn load(path: impl AsRef<Path>) -> Result<AnyArray> {
    let path = path.as_ref();
    load_file(path).map_err(|error| error.about(format_args!("{path:?}"))).during("load")
}

fn load_file(path: &Path) -> Result<AnyArray> {
    let failed = |cause| io_error("load", cause);
    let file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    let (mut reader, mut start) = (BufReader::new(file), Vec::new());
    reader.by_ref().take(SIGNATURE).read_to_end(&mut start).map_err(failed)?;
    let Some(format) = FORMATS.iter().find(|format| (format.recognises)(&start)) else {
        let message = match start.as_slice() {
            [] => "the file is empty".into(),
            [0xac, 0xed, ..] => "this is a serialised Java object, not an array file".into(),
            _ => format!("the content is in none of the known formats ({})", list(|f| f.name)),
        };
        return Err(Error::new("load", ErrorKind::Format, message));
    };

    let mut reader = start.as_slice().chain(reader);
    let mut input =
        Input::new(format.name, &mut reader, metadata.is_file().then_some(metadata.len()));
    let array = (format.read)(&mut input)?;
    if input.fill(&mut [0])? > 0 {
        let name = format.name;
        return Err(input.refuse(format_args!(
            "more data follows the first array; call `{name}::read` once for each"
        )));
    }
    Ok(array)
}

/// Writes an array to a file, in the format that the extension names.
///
/// The file is written under another name and then renamed, so a failure leaves an old file whole.
/// A view is not copied first.
///
/// # Errors
/// Fails when the extension is unknown, the format cannot hold the array, or writing fails.
#[doc(alias("saveBinary", "writeAsNumpy"))]
pub fn save(path: impl AsRef<Path>, array: impl Savable) -> Result<()> {
    let path = path.as_ref();
    save_file(path, &array).map_err(|error| error.about(format_args!("{path:?}"))).during("save")
}

fn save_file(path: &Path, array: &dyn Stored) -> Result<()> {
    let extension = path.extension().unwrap_or_default();
    let Some(format) = FORMATS.iter().find(|f| extension.eq_ignore_ascii_case(f.extension)) else {
        let message = format!("the extension must be one of {}", list(|f| f.extension));
        return Err(Error::new("save", ErrorKind::Format, message));
    };
    atomic::replace(path, |out| (format.write)(out, array))
}
