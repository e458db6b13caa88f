//! The names and extensions of the formats.

use std::fmt;
use std::path::Path;

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident $name:literal [$($extension:literal)*];)*) => {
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
        }
    };
}

formats! {
    /// NumPy's array file: `.npy`.
    Npy "npy" ["npy"];
    /// The zip of a DL4J model. It is only read.
    Dl4jModel "dl4j-model" [];
    /// NumPy's archive, `.npz`, or any other zip of arrays.
    Npz "npz" ["npz"];
    /// A PNG image: `.png`.
    Png "png" ["png"];
    /// A JPEG image: `.jpg` or `.jpeg`.
    Jpeg "jpeg" ["jpg" "jpeg"];
    /// The statistics of an ND4J normalizer. They are only read.
    Normalizer "nd4j-normalizer" [];
    /// ND4J's `MultiDataSet.save`. It is only read.
    MultiDataSet "nd4j-multi-dataset" [];
    /// ND4J's `DataSet.save`: `.dataset`.
    DataSet "nd4j-dataset" ["dataset"];
    /// ND4J's binary stream: `.bin`.
    Nd4j "nd4j" ["bin"];
    /// Hugging Face's safetensors: `.safetensors`.
    Safetensors "safetensors" ["safetensors"];
    /// An array's serde layout, stored by bincode: `.bincode`.
    Bincode "bincode" ["bincode"];
    /// ND4J's `BinarySerde`: `.binaryserde`.
    BinarySerde "nd4j-binary-serde" ["binaryserde"];
    /// ND4J's `writeTxt`: `.txt`. It is not what NumPy's `savetxt` writes, which is a [table](Self::Csv).
    Nd4jText "nd4j-text" ["txt"];
    /// A text table: `.csv`, or `.tsv` for tabs.
    Csv "csv" ["csv" "tsv"];
}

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
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
