//! The named arrays of one file.

use std::collections::{BTreeMap, HashMap};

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
    /// Each is under the number that it came with, so that taking one out moves no other.
    arrays: BTreeMap<usize, (String, AnyArray)>,
    numbers: HashMap<String, usize>,
    pub(crate) refused: IndexMap<String, Error>,
    pub(crate) column_names: Option<Vec<String>>,
    #[cfg(feature = "csv")]
    pub(crate) labels: Vec<crate::csv::Labels>,
    pub(crate) metadata: BTreeMap<String, String>,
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
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            arrays: BTreeMap::new(),
            numbers: HashMap::new(),
            refused: IndexMap::new(),
            column_names: None,
            #[cfg(feature = "csv")]
            labels: Vec::new(),
            metadata: BTreeMap::new(),
            notes: Vec::new(),
        }
    }

    /// Adds an array under a new name.
    pub(crate) fn push(&mut self, name: &str, array: AnyArray) {
        let number = self.arrays.last_key_value().map_or(0, |(last, _)| last + 1);
        self.numbers.insert(name.into(), number);
        self.arrays.insert(number, (name.into(), array));
    }

    /// Drops every entry but the one with this name.
    pub(crate) fn keep_only(&mut self, name: &str) {
        self.arrays.retain(|_, (other, _)| other == name);
        self.numbers.retain(|other, _| other == name);
        self.refused.retain(|other, _| other == name);
    }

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
        self.iter().map(|(name, _)| name)
    }

    /// Returns the arrays that were read, with their names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &AnyArray)> {
        self.arrays.values().map(|(name, array)| (name.as_str(), array))
    }

    fn position(&self, name: &str) -> Result<usize> {
        for name in [name, stem(name)] {
            if let Some(&position) = self.numbers.get(name) {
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
        Ok(&self.arrays[&self.position(name)?].1)
    }

    /// Takes out the array with this name.
    ///
    /// # Errors
    /// Fails as [`get`](Self::get) does.
    pub fn remove(&mut self, name: &str) -> Result<AnyArray> {
        let (name, array) =
            self.arrays.remove(&self.position(name)?).expect("the position was just found");
        self.numbers.remove(&name);
        Ok(array)
    }

    /// Returns the entries that cannot be read as numeric arrays, each with the reason.
    pub fn refused(&self) -> impl ExactSizeIterator<Item = (&str, &Error)> {
        self.refused.iter().map(|(name, error)| (name.as_str(), error))
    }

    /// Returns the names in the header row, if the file was a table with one.
    pub fn column_names(&self) -> Option<&[String]> {
        self.column_names.as_deref()
    }

    /// Returns the columns of text, if the file was a table. They are not in its array.
    #[cfg(feature = "csv")]
    pub fn labels(&self) -> &[crate::csv::Labels] {
        &self.labels
    }

    /// Takes out the [`labels`](Self::labels).
    #[cfg(feature = "csv")]
    #[doc(hidden)]
    pub fn take_labels(&mut self) -> Vec<crate::csv::Labels> {
        std::mem::take(&mut self.labels)
    }

    /// Returns the texts that a safetensors file keeps beside its arrays, in the order of their keys.
    pub fn metadata(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.metadata.iter().map(|(key, value)| (key.as_str(), value.as_str()))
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
        Vec::from_iter(self.arrays.into_values()).into_iter()
    }
}

impl<'a> IntoIterator for &'a Archive {
    type Item = (&'a str, &'a AnyArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.iter()).into_iter()
    }
}
