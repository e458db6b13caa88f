//! The one error type of nd4rs.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::panic::Location;

/// The result of any nd4rs call that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

type Source = Box<dyn core::error::Error + Send + Sync>;

/// What went wrong, in one pointer.
///
/// The message names the operation and the values. [`kind`](Self::kind) is for matching, and
/// [`source`](core::error::Error::source) gives a layer's own error, such as `std::io::Error`.
///
/// ```
/// use nd_shape::{ErrorKind, Layout, Order, s};
///
/// let error = Layout::contiguous([2, 3], Order::C)?.slice(s![0, 7]).unwrap_err();
/// assert_eq!(error.to_string(), "slice: index 7 is out of range for axis 1 of length 3");
/// assert!(matches!(error.kind(), ErrorKind::Index { index: 7, .. }));
/// # Ok::<(), nd_shape::Error>(())
/// ```
pub struct Error(Box<Inner>);

struct Inner {
    operation: &'static str,
    kind: ErrorKind,
    message: String,
    source: Option<Source>,
    /// The user's call, where the error comes out elsewhere.
    location: Option<&'static Location<'static>>,
}

/// The kinds of [`Error`], with the numbers that a program may act on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Two shapes do not fit together: they do not broadcast, multiply or join.
    #[non_exhaustive]
    Shape {
        /// The first operand's shape.
        left: Vec<usize>,
        /// The second operand's shape, or the shape asked for.
        right: Vec<usize>,
    },
    /// A shape does not hold the given number of elements.
    #[non_exhaustive]
    Length {
        /// The shape asked for.
        shape: Vec<usize>,
        /// The number of elements at hand.
        len: usize,
    },
    /// An array has too many or too few axes for the operation.
    #[non_exhaustive]
    Rank {
        /// Its number of axes.
        rank: usize,
    },
    /// There is no such axis.
    #[non_exhaustive]
    Axis {
        /// The axis, as it was given.
        axis: i128,
        /// The number of axes.
        rank: usize,
    },
    /// A position lies outside its axis.
    #[non_exhaustive]
    Index {
        /// The position, as it was given.
        index: i128,
        /// The axis that it indexes.
        axis: usize,
        /// The length of that axis.
        len: usize,
    },
    /// A size cannot be represented, or its memory cannot be had.
    TooLarge,
    /// The result cannot be a view of the same memory.
    NeedsCopy,
    /// A layout reaches outside its memory.
    OutOfBounds,
    /// A mutable view might reach an element twice.
    Overlap,
    /// The operation needs at least one element.
    Empty,
    /// An integer divisor is zero.
    DivisionByZero,
    /// The element type is not one that the operation takes.
    DType,
    /// An argument is outside its domain, such as a zero step or a repeated axis.
    InvalidArgument,
    /// A matrix holds NaN or an infinity.
    #[non_exhaustive]
    NotFinite {
        /// Its row-major position in the batch.
        matrix: usize,
    },
    /// A matrix has no inverse.
    #[non_exhaustive]
    Singular {
        /// Its row-major position in the batch.
        matrix: usize,
        /// The first pivot that is zero, counted from 0.
        pivot: usize,
    },
    /// A matrix is not positive definite.
    #[non_exhaustive]
    NotPositiveDefinite {
        /// Its row-major position in the batch.
        matrix: usize,
        /// The order of the first leading minor that is not.
        minor: usize,
    },
    /// An iterative decomposition gave up.
    #[non_exhaustive]
    NotConverged {
        /// The matrix's row-major position in the batch.
        matrix: usize,
    },
    /// Reading or writing failed. The source is the `std::io::Error`.
    Io,
    /// Stored data is damaged, or in a form that cannot be read or written.
    Format,
}

impl Error {
    /// Makes an error that prints as `operation: message`.
    #[cold]
    pub fn new(operation: &'static str, kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Inner {
            operation,
            kind,
            message: message.to_string(),
            source: None,
            location: None,
        }))
    }

    /// Makes an error of [`InvalidArgument`](ErrorKind::InvalidArgument).
    #[cold]
    pub fn invalid(operation: &'static str, message: impl fmt::Display) -> Self {
        Self::new(operation, ErrorKind::InvalidArgument, message)
    }

    /// Makes an error of [`Shape`](ErrorKind::Shape), for two shapes that do not fit together.
    #[cold]
    pub fn shapes(
        operation: &'static str,
        left: &[usize],
        right: &[usize],
        message: impl fmt::Display,
    ) -> Self {
        Self::new(operation, ErrorKind::Shape { left: left.into(), right: right.into() }, message)
    }

    /// Makes an error of [`Rank`](ErrorKind::Rank). `wanted` says what the operation needs.
    ///
    /// ```
    /// let error = nd_shape::Error::rank("attention", &[8], "a matrix").context("layer 2");
    /// assert_eq!(error.to_string(), "attention: layer 2: needs a matrix, but the shape is [8]");
    /// ```
    #[cold]
    pub fn rank(operation: &'static str, shape: &[usize], wanted: impl fmt::Display) -> Self {
        let kind = ErrorKind::Rank { rank: shape.len() };
        Self::new(operation, kind, format_args!("needs {wanted}, but the shape is {shape:?}"))
    }

    /// Makes an error of [`DType`](ErrorKind::DType), for an operation that is not defined for `dtype`.
    #[cold]
    pub fn dtype(operation: &'static str, dtype: impl fmt::Display) -> Self {
        Self::new(operation, ErrorKind::DType, format_args!("it is not defined for {dtype}"))
    }

    /// Puts `subject`, such as a file or a layer, in front of the message. The kind stays.
    #[cold]
    #[must_use]
    pub fn context(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = alloc::format!("{subject}: {}", self.0.message);
        self
    }

    /// Returns the same error in the name of `operation`, such as the one that the user called.
    #[must_use]
    pub fn during(mut self, operation: &'static str) -> Self {
        self.0.operation = operation;
        self
    }

    /// Attaches the error that caused this one.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Source>) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Returns what kind of thing went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Returns the name of the operation that failed.
    pub fn operation(&self) -> &'static str {
        self.0.operation
    }
}

/// Shorthands for the other nd4rs crates.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn too_large(operation: &'static str, shape: &[usize]) -> Self {
        Self::new(operation, ErrorKind::TooLarge, format_args!("shape {shape:?} is too large"))
    }

    /// Has the message end with `location`, unless it has one.
    #[must_use]
    pub fn at(mut self, location: &'static Location<'static>) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the same error, without its source.
    #[cold]
    #[must_use]
    pub fn repeat(&self) -> Self {
        Self::new(self.0.operation, self.0.kind.clone(), &self.0.message)
    }
}

/// The other nd4rs crates make the variants that have fields through these.
macro_rules! constructors {
    ($($name:ident: $Variant:ident { $($field:ident: $type:ty),* })*) => {
        #[doc(hidden)]
        impl ErrorKind {$(
            pub fn $name($($field: $type),*) -> Self {
                Self::$Variant { $($field),* }
            }
        )*}
    };
}

constructors! {
    length: Length { shape: Vec<usize>, len: usize }
    index: Index { index: i128, axis: usize, len: usize }
    not_finite: NotFinite { matrix: usize }
    singular: Singular { matrix: usize, pivot: usize }
    not_positive_definite: NotPositiveDefinite { matrix: usize, minor: usize }
    not_converged: NotConverged { matrix: usize }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new("io", ErrorKind::Io, &cause).with_source(cause)
    }
}

/// Renames a helper's failure after the operation that the user called.
pub trait During {
    /// Returns `self`, with any error attributed to `operation`.
    #[must_use]
    fn during(self, operation: &'static str) -> Self;
}

impl<T> During for Result<T> {
    #[inline(always)]
    fn during(mut self, operation: &'static str) -> Self {
        if let Err(error) = &mut self {
            error.0.operation = operation;
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.operation, self.0.message)?;
        self.0.location.map_or(Ok(()), |location| write!(f, " (at {location})"))
    }
}

/// Prints the message, since `unwrap` and `main` show errors through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
