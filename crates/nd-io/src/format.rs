//! The table of formats.

use std::fmt;
use std::path::Path;

use nd_index::internal::AnyView;
use nd_index::{Error, ErrorKind, Result};

use crate::Options;
use crate::collector::Collector;
use crate::input::Input;
use crate::output::{Named, WriteSeek};

/// How many leading bytes are enough to tell the formats apart.
pub(crate) const SIGNATURE: u64 = 1024;

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident $name:literal [$($extension:literal)*] $feature:literal $codec:path;)*) => {
        /// A file format. Each is there whether or not its feature is on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)*
        }

        impl Format {
            /// Every format. Content is tried against them in this order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns a short name, such as `"npy"`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns the extensions that [`save`](crate::save) writes this format for. A format
            /// that is only read has none.
            pub const fn extensions(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($extension),*],)*
                }
            }

            /// Returns the codec, or else the feature that it needs.
            fn built(self) -> Result<&'static Codec, &'static str> {
                match self {
                    $(
                        #[cfg(feature = $feature)]
                        Self::$variant => Ok(&$codec),
                        #[cfg(not(feature = $feature))]
                        Self::$variant => Err($feature),
                    )*
                }
            }
        }
    };
}

formats! {
    /// NumPy's array file: `.npy`.
    Npy "npy" ["npy"] "npy" crate::npy::CODEC;
    /// The zip of a DL4J model. It is only read.
    Dl4jModel "dl4j-model" [] "nd4j" crate::nd4j::model::CODEC;
    /// NumPy's archive, `.npz`, or any other zip of arrays.
    Npz "npz" ["npz"] "npz" crate::npz::CODEC;
    /// A PNG image: `.png`.
    Png "png" ["png"] "image" crate::image::PNG;
    /// A JPEG image: `.jpg` or `.jpeg`.
    Jpeg "jpeg" ["jpg" "jpeg"] "image" crate::image::JPEG;
    /// The statistics of an ND4J normalizer. They are only read.
    Normalizer "nd4j-normalizer" [] "nd4j" crate::nd4j::normalizer::CODEC;
    /// ND4J's `MultiDataSet.save`. It is only read.
    MultiDataSet "nd4j-multi-dataset" [] "nd4j" crate::nd4j::dataset::MULTI_CODEC;
    /// ND4J's `DataSet.save`: `.dataset`.
    DataSet "nd4j-dataset" ["dataset"] "nd4j" crate::nd4j::dataset::CODEC;
    /// ND4J's binary stream: `.bin`.
    Nd4j "nd4j" ["bin"] "nd4j" crate::nd4j::CODEC;
    /// Hugging Face's safetensors: `.safetensors`.
    Safetensors "safetensors" ["safetensors"] "safetensors" crate::safetensors::CODEC;
    /// An array's serde layout, stored by bincode: `.bincode`.
    Bincode "bincode" ["bincode"] "bincode" crate::bincode::CODEC;
    /// ND4J's `BinarySerde`: `.binaryserde`.
    BinarySerde "nd4j-binary-serde" ["binaryserde"] "nd4j" crate::nd4j::binary_serde::CODEC;
    /// ND4J's `writeTxt`: `.txt`. It is not what NumPy's `savetxt` writes, which is a [table](Self::Csv).
    Nd4jText "nd4j-text" ["txt"] "nd4j" crate::nd4j::text::CODEC;
    /// A text table: `.csv`, or `.tsv` for tabs.
    Csv "csv" ["csv" "tsv"] "csv" crate::csv::CODEC;
}

/// How a format is recognised, read and written.
pub(crate) struct Codec {
    /// Tells whether a file that starts with these bytes is in this format.
    pub(crate) recognises: fn(&[u8]) -> bool,
    pub(crate) read: fn(&mut Input<'_>, &mut Collector<'_>) -> Result<()>,
    pub(crate) write: Writer,
}

pub(crate) enum Writer {
    None,
    One(fn(&mut dyn std::io::Write, AnyView<'_>, &Options) -> Result<()>),
    Many(fn(&mut dyn std::io::Write, &[Named<'_>], &Options) -> Result<()>),
    /// It takes many arrays, and goes back over what it has written.
    Seeking(fn(&mut dyn WriteSeek, &[Named<'_>], &Options) -> Result<()>),
}

const JSON: &str = "JSON; the serde adapters read the arrays within such a document";

/// The signatures of files that are brought by mistake, or whose feature may be off.
const OTHERS: &[(&[u8], &str)] = &[
    (b"\xac\xed", "a serialised Java object, not an array file"),
    (b"\x1f\x8b", "a gzip file; unpack it first"),
    (b"\x89HDF", "an HDF5 file, which cannot be read"),
    (b"MATLAB 5.0 MAT", "a MATLAB file, which cannot be read"),
    (b"MATLAB 7.3 MAT", "a MATLAB file, which cannot be read"),
    (b"\xd0\xcf\x11\xe0", "an Excel or other Office file; export the table as CSV"),
    (b"{\"", JSON),
    (b"{\n", JSON),
    (b"{\r", JSON),
    (b"\x80\x02", "a Python pickle, which cannot be read"),
    (b"\x80\x03", "a Python pickle, which cannot be read"),
    (b"\x80\x04", "a Python pickle, which cannot be read"),
    (b"\x80\x05", "a Python pickle, which cannot be read"),
    (b"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file"),
    (b"\x93NUMPY", "a NumPy array, which needs the `npy` feature"),
    (b"PK\x03\x04", "a zip, which needs the `npz` feature"),
    (b"\x89PNG", "a PNG image, which needs the `image` feature"),
    (b"\xff\xd8\xff", "a JPEG image, which needs the `image` feature"),
];

impl Format {
    /// Returns the format with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// Returns the format that [`save`](crate::save) writes to `path`.
    ///
    /// ```
    /// use nd_io::Format;
    ///
    /// assert_eq!(Format::from_path("weights.NPZ"), Some(Format::Npz));
    /// assert_eq!(Format::from_path("weights"), None);
    /// ```
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        let is_it = |known: &&str| extension.eq_ignore_ascii_case(known);
        Self::ALL.iter().copied().find(|format| format.extensions().iter().any(is_it))
    }

    /// Tells whether the format holds several named arrays.
    pub const fn is_archive(self) -> bool {
        use Format::*;
        matches!(self, Dl4jModel | Npz | Normalizer | MultiDataSet | DataSet | Safetensors)
    }

    pub(crate) fn codec(self) -> Result<&'static Codec> {
        self.built().map_err(|feature| {
            Error::new(
                self.name(),
                ErrorKind::Format,
                format_args!("{self} needs the `{feature}` feature"),
            )
        })
    }

    pub(crate) fn recognises(self, start: &[u8]) -> bool {
        self.built().is_ok_and(|codec| (codec.recognises)(start))
    }

    /// Returns the format of a file that starts with `start`.
    pub(crate) fn detect(start: &[u8]) -> Result<Self> {
        let other = OTHERS.iter().find(|(signature, _)| start.starts_with(signature));
        let message = match (Self::ALL.iter().find(|format| format.recognises(start)), other) {
            _ if start.is_empty() => "the file is empty".into(),
            // A table has no signature, so anything that has one goes before it.
            (None | Some(Self::Csv), Some((_, what))) => format!("this is {what}"),
            (Some(&format), _) => return Ok(format),
            (None, None) => {
                let built = Self::ALL.iter().filter(|format| format.built().is_ok());
                let names: Vec<_> = built.map(|format| format.name()).collect();
                format!("the content is in none of the known formats ({})", names.join(", "))
            }
        };
        Err(Error::new("load", ErrorKind::Format, message))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
