//! The named arrays of one file.

use indexmap::IndexMap;
use nd_index::{AnyArray, Error, ErrorKind, Result};

use crate::{Format, some_names};

/// The arrays of a file, by name, in the file's order.
///
/// An entry that is not numeric, such as an array of strings, does not block the others. It is
/// listed by [`refused`](Self::refused), and asking for it gives the reason. Arrays that their
/// format gives no name are `arr_0`, `arr_1` and so on.
///
/// ```
/// use nd_index::array;
/// use nd_io::safetensors;
///
/// let mut bytes = Vec::new();
/// safetensors::write(&mut bytes, [("weight", array![1.0_f32, 2.0]), ("bias", array![0.5])])?;
/// let mut archive = safetensors::read(bytes.as_slice())?;
/// assert_eq!(archive.names().collect::<Vec<_>>(), ["weight", "bias"]);
/// assert_eq!(archive.remove("bias")?.into_array::<f32>()?, array![0.5]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Debug)]
pub struct Archive {
    pub(crate) format: Format,
    pub(crate) arrays: IndexMap<String, AnyArray>,
    pub(crate) refused: IndexMap<String, Error>,
    pub(crate) column_names: Option<Vec<String>>,
    pub(crate) notes: Vec<String>,
}

/// Returns the name of the array in a zip's member.
pub(crate) fn stem(member: &str) -> &str {
    member.strip_suffix(".npy").or_else(|| member.strip_suffix(".bin")).unwrap_or(member)
}

pub(crate) fn no_entry<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let message = format_args!("no array is named {name:?}; there are {}", some_names(known));
    Error::new("get", ErrorKind::InvalidArgument, message)
}

impl Archive {
    /// Returns the format that the arrays were read from.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the number of arrays that were read.
    pub fn len(&self) -> usize {
        self.arrays.len()
    }

    /// Tells whether no array was read.
    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// Returns the names of the arrays that were read.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.arrays.keys().map(String::as_str)
    }

    /// Returns the arrays that were read, with their names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &AnyArray)> {
        self.arrays.iter().map(|(name, array)| (name.as_str(), array))
    }

    fn position(&self, name: &str) -> Result<usize> {
        for name in [name, stem(name)] {
            if let Some(position) = self.arrays.get_index_of(name) {
                return Ok(position);
            }
            if let Some(error) = self.refused.get(name) {
                return Err(error.repeat());
            }
        }
        Err(no_entry(name, self.names()))
    }

    /// Returns the array with this name. In a zip, the member's name serves too, such as `x.npy`.
    ///
    /// # Errors
    /// Fails when there is none, or it was refused.
    pub fn get(&self, name: &str) -> Result<&AnyArray> {
        Ok(&self.arrays[self.position(name)?])
    }

    /// Takes out the array with this name.
    ///
    /// # Errors
    /// Fails as [`get`](Self::get) does.
    pub fn remove(&mut self, name: &str) -> Result<AnyArray> {
        let entry = self.arrays.shift_remove_index(self.position(name)?);
        Ok(entry.expect("the position was just found").1)
    }

    /// Returns the entries that cannot be read as numeric arrays, each with the reason.
    pub fn refused(&self) -> impl ExactSizeIterator<Item = (&str, &Error)> {
        self.refused.iter().map(|(name, error)| (name.as_str(), error))
    }

    /// Returns the names in the header row, if the file was a table with one.
    pub fn column_names(&self) -> Option<&[String]> {
        self.column_names.as_deref()
    }

    /// Returns a sentence on each part of the file that was passed over, such as a table's title.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl IntoIterator for Archive {
    type Item = (String, AnyArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.arrays).into_iter()
    }
}

impl<'a> IntoIterator for &'a Archive {
    type Item = (&'a str, &'a AnyArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.iter()).into_iter()
    }
}
