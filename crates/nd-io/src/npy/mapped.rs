//! Viewing a file in place.

#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;
use nd_index::During;
use nd_index::{ArrayView, DType, Element, Error, ErrorKind, Layout, Result};

use super::{NAME, read_header};
use crate::endian::Endian;
use crate::input::{Input, Source};
use crate::io_error;

/// An npy file that is mapped into memory. The system reads each page when it is first used, so the
/// file may be larger than memory. See [`map`].
#[derive(Debug)]
pub struct Mapped {
    file: Mmap,
    /// Where the elements start.
    offset: usize,
    dtype: DType,
    layout: Layout,
}

/// Maps an npy file for reading, as `numpy.load(path, mmap_mode="r")` does.
///
/// ```
/// use nd_index::{array, s};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("a.npy");
/// nd_io::save(&path, array![[1.0_f32, 2.0], [3.0, 4.0]])?;
/// // SAFETY: nothing else writes to the file.
/// let mapped = unsafe { nd_io::npy::map(&path)? };
/// assert_eq!(mapped.view::<f32>()?.slice(s![1])?, array![3.0, 4.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Safety
/// No process may change or shorten the file while the result lives. Replacing it is safe, and
/// [`save`](crate::save) does that if it may write to the folder and give the file its owner.
///
/// # Errors
/// Fails as [`read`](super::read) does, and when the byte order is not this machine's.
#[doc(alias("memmap", "mmap"))]
pub unsafe fn map(path: impl AsRef<Path>) -> Result<Mapped> {
    let path = path.as_ref();
    // SAFETY: the caller promises that the file does not change.
    let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    let mapped = file.map_err(|cause| io_error(NAME, cause)).and_then(Mapped::new);
    mapped.map_err(|error| error.context(format_args!("{path:?}"))).during("map")
}

impl Mapped {
    fn new(file: Mmap) -> Result<Self> {
        let mut data = &file[..];
        let (dtype, endian, layout) = Input::scope(NAME, Source::Stream(&mut data), read_header)?;
        let (needed, found) = (layout.len() as u128 * dtype.size() as u128, data.len());
        let message = if (found as u128) < needed {
            format!(
                "shape {:?} of {dtype} needs {needed} bytes of data, found {found}",
                layout.shape()
            )
        } else if endian != Endian::NATIVE && dtype.size() > 1 {
            "the byte order is not this machine's; `load` converts it".into()
        } else {
            return Ok(Self { offset: file.len() - found, file, dtype, layout });
        };
        Err(Error::new(NAME, ErrorKind::Format, message))
    }

    /// Returns the element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Returns the length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// Returns a view of the elements. For `bool`, it first reads the whole file to check them.
    ///
    /// # Errors
    /// Fails unless the elements are `T`, are aligned in the file and, for `bool`, are 0 or 1.
    pub fn view<T: Element>(&self) -> Result<ArrayView<'_, T>> {
        let (found, wanted) = (self.dtype, T::DTYPE);
        if found != wanted {
            let message = format_args!("the elements are {found}, not {wanted}");
            return Err(Error::new("view", ErrorKind::DType, message));
        }
        let bytes = &self.file[self.offset..][..self.layout.len() * size_of::<T>()];
        let Some(elements) = T::from_native_bytes(bytes) else {
            let why = if found == DType::Bool { "is neither 0 nor 1" } else { "is not aligned" };
            let message = format_args!("an element in the file {why}; `load` can read it");
            return Err(Error::new("view", ErrorKind::Format, message));
        };
        ArrayView::from_layout(self.layout.clone(), 0, elements)
    }
}
