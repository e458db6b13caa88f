//! Tensors whose elements are in other files.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use nd_index::{DType, Error, ErrorKind, Result};
use nd_tensor::Tensor;

use super::{proto, tensor};
use crate::graph::refusal;

#[derive(PartialEq, Eq, Hash)]
struct Place {
    path: PathBuf,
    offset: u64,
    size: usize,
    dtype: DType,
}

/// The files in a model's folder.
#[derive(Default)]
pub(super) struct Files {
    folder: Option<PathBuf>,
    /// Tied weights have one place, and share their memory.
    known: HashMap<Place, Tensor>,
    opened: HashSet<PathBuf>,
    /// The bytes of the opened files that no tensor has taken.
    unread: u64,
}

fn unreadable(cause: io::Error) -> Error {
    Error::new("load", ErrorKind::Io, &cause).with_source(cause)
}

impl Files {
    pub(super) fn beside(model: Option<&Path>) -> Self {
        let folder = model.and_then(Path::parent).map(|folder| Path::new(".").join(folder));
        Self { folder, ..Self::default() }
    }

    /// Returns a vector of the `size` bytes that `entries` point to.
    pub(super) fn read(
        &mut self,
        entries: &[proto::Entry],
        dtype: DType,
        size: usize,
    ) -> Result<Tensor> {
        let mut location = "";
        let mut offset = 0;
        for proto::Entry { key, value } in entries {
            let wrong = || refusal(format_args!("external data cannot have {key:?} of {value:?}"));
            match key.as_str() {
                "location" => location = value,
                "offset" => offset = value.parse().map_err(|_| wrong())?,
                "length" if value.parse() == Ok(size) => {}
                "checksum" | "basepath" => {}
                _ => return Err(wrong()),
            }
        }
        self.locate(location)
            .and_then(|path| self.read_at(Place { path, offset, size, dtype }))
            .map_err(|error| error.context(format_args!("external data {location:?}")))
    }

    /// Returns the real path of a plain file within the folder.
    fn locate(&self, location: &str) -> Result<PathBuf> {
        let Some(folder) = &self.folder else {
            return Err(refusal("it is read only for a model that is loaded from a path"));
        };
        let outside = || refusal("it leads outside the model's folder");
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(location).components().all(stays) {
            return Err(outside());
        }
        let folder = folder.canonicalize().map_err(unreadable)?;
        let path = folder.join(location).canonicalize().map_err(unreadable)?;
        if !path.starts_with(&folder) {
            return Err(outside());
        }
        if !path.is_file() {
            return Err(refusal("it is no plain file"));
        }
        Ok(path)
    }

    fn read_at(&mut self, place: Place) -> Result<Tensor> {
        if let Some(known) = self.known.get(&place) {
            return Ok(known.clone());
        }
        let Place { ref path, offset, size, dtype } = place;
        let mut file = File::open(path).map_err(unreadable)?;
        let len = file.metadata().map_err(unreadable)?.len();
        if offset.saturating_add(size as u64) > len {
            return Err(refusal(format_args!("its {len} bytes lack {size} from offset {offset}")));
        }
        if self.opened.insert(path.clone()) {
            self.unread = self.unread.saturating_add(len);
        }
        let unread = self.unread.checked_sub(size as u64);
        self.unread = unread.ok_or_else(|| refusal("its tensors overlap"))?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| Error::too_large("load", &[size]))?;
        file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
        file.take(size as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        let value = tensor::from_bytes(&bytes, dtype)?;
        self.known.insert(place, value.clone());
        Ok(value)
    }
}
