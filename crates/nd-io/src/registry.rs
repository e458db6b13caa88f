//! The codec of each format, and telling a format from a file's first bytes. No codec uses this.

use nd_index::{Error, ErrorKind, Result};

use crate::Format;
use crate::codec::Codec;

macro_rules! codecs {
    ($($variant:ident $feature:literal $codec:path;)*) => {
        impl Format {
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

codecs! {
    Npy "npy" crate::npy::CODEC;
    Dl4jModel "nd4j" crate::nd4j::model::CODEC;
    Npz "npz" crate::npz::CODEC;
    Png "image" crate::image::PNG;
    Jpeg "image" crate::image::JPEG;
    Normalizer "nd4j" crate::nd4j::normalizer::CODEC;
    MultiDataSet "nd4j" crate::nd4j::dataset::MULTI_CODEC;
    DataSet "nd4j" crate::nd4j::dataset::CODEC;
    Nd4j "nd4j" crate::nd4j::CODEC;
    Safetensors "safetensors" crate::safetensors::CODEC;
    Bincode "bincode" crate::bincode::CODEC;
    BinarySerde "nd4j" crate::nd4j::binary_serde::CODEC;
    Nd4jText "nd4j" crate::nd4j::text::CODEC;
    Csv "csv" crate::csv::CODEC;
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
    pub(crate) fn codec(self) -> Result<&'static Codec> {
        self.built().map_err(|feature| {
            Error::new(
                self.name(),
                ErrorKind::Format,
                format_args!("{self} needs the `{feature}` feature"),
            )
        })
    }

    fn recognises(self, start: &[u8]) -> bool {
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
