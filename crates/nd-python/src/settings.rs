//! The settings of kernels, from the words and numbers that Python passes.

use nd_index::ReduceAxes;
use nd_index::resolve::AxisSet;
use nd4rs::linalg::Triangle;
use nd4rs::shape::Dims;
use nd4rs::{
    Bins, ConvolveMode, Error, FftNorm, Interpolation, Metric, Pad, Result, Sliding, Tensor, Ties,
};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::values::is_sequence;

pub(crate) fn unknown(what: &'static str, name: &str) -> Error {
    Error::invalid(what, format_args!("there is none named {name:?}"))
}

/// Each row is a function from a name to a setting, and what an error calls that setting.
macro_rules! named {
    ($($function:ident($what:literal) -> $type:ty { $($name:literal => $variant:ident),* })*) => {$(
        pub(crate) fn $function(name: &str) -> Result<$type> {
            match name {
                $($name => Ok(<$type>::$variant),)*
                _ => Err(unknown($what, name)),
            }
        }
    )*};
}

named! {
    pad_mode("mode") -> Pad<f64> { "edge" => Edge, "reflect" => Reflect, "symmetric" => Symmetric, "wrap" => Wrap }
    fft_norm("norm") -> FftNorm { "backward" => Backward, "ortho" => Ortho, "forward" => Forward }
    convolve_mode("mode") -> ConvolveMode { "full" => Full, "same" => Same, "valid" => Valid }
    ties("method") -> Ties {
        "average" => Average, "min" => Min, "max" => Max, "dense" => Dense, "ordinal" => Ordinal
    }
    metric("metric") -> Metric {
        "euclidean" => Euclidean, "sqeuclidean" => SquaredEuclidean, "cityblock" => Manhattan,
        "cosine" => Cosine, "hamming" => Hamming
    }
    interpolation("mode") -> Interpolation { "nearest-exact" => Nearest, "linear" => Linear }
}

pub(crate) fn triangle(is_lower: bool) -> Triangle {
    if is_lower { Triangle::Lower } else { Triangle::Upper }
}

/// A histogram's bins: a count, a tuple of a count and its range, or a list of edges.
#[derive(FromPyObject)]
pub(crate) enum Binning {
    Count(usize),
    Range(usize, f64, f64),
    Edges(Vec<f64>),
}

impl From<Binning> for Bins {
    fn from(binning: Binning) -> Self {
        match binning {
            Binning::Count(count) => Self::Count(count),
            Binning::Range(count, low, high) => Self::Range { count, low, high },
            Binning::Edges(edges) => Self::Edges(edges),
        }
    }
}

/// How a window slides, from the attributes of an object. Each list has a value for each axis, or one for all.
#[derive(FromPyObject)]
pub(crate) struct Slide {
    stride: Vec<usize>,
    padding: Vec<usize>,
    dilation: Vec<usize>,
    groups: usize,
}

impl Slide {
    pub(crate) fn sliding(&self) -> Sliding {
        Sliding::new()
            .stride(&self.stride)
            .padding(&self.padding)
            .dilation(&self.dilation)
            .groups(self.groups)
    }
}

/// The axes of a reduction: `None` for them all, an integer, or several.
pub(crate) enum Axes {
    All,
    Some(Dims<isize>),
}

impl<'py> FromPyObject<'_, 'py> for Axes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_none() {
            return Ok(Self::All);
        }
        let is_one =
            object.is_instance_of::<PyInt>() || !is_sequence(&object) && object.len().is_err();
        if is_one {
            return Ok(Self::Some(Dims::filled(object.extract()?, 1)));
        }
        object.try_iter()?.map(|axis| axis?.extract()).collect::<PyResult<_>>().map(Self::Some)
    }
}

impl Axes {
    /// Returns those of `x`, which stay at length 1 if `keepdims` is true.
    pub(crate) fn of(
        &self,
        operation: &'static str,
        x: &Tensor,
        keepdims: bool,
    ) -> Result<AxisSet> {
        let axes = match self {
            Self::All => AxisSet::ALL,
            Self::Some(axes) => (&axes[..]).to_set(operation, x.rank())?,
        };
        Ok(if keepdims { axes.kept() } else { axes })
    }
}
