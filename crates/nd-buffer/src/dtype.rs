//! Element types as run-time values.

use core::fmt;

/// An element type, as a value.
#[doc(alias = "DataType")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    // Serialised arrays store these positions, so a new dtype goes last.
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// [`f16`](struct@crate::f16): IEEE half precision
    F16,
    /// [`bf16`](crate::bf16): the upper half of an `f32`
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// [`Complex32`](crate::Complex32): two `f32`, which NumPy calls `complex64`
    Complex32,
    /// [`Complex64`](crate::Complex64): two `f64`, which NumPy calls `complex128`
    Complex64,
}

/// Runs generic code on the type that a [`DType`] names.
///
/// The body is compiled once for each type, with `T` standing for it. To take only the types of
/// one [trait](crate), name it and add an arm for the rest.
///
/// ```
/// use nd_buffer::{DType, Float, match_dtype};
///
/// assert_eq!(match_dtype!(DType::I16, T => size_of::<T>()), 2);
///
/// fn epsilon(dtype: DType) -> Option<f64> {
///     match_dtype!(dtype, T: Float => Some(Float::to_f64(T::EPSILON)), _ => None)
/// }
/// assert_eq!(epsilon(DType::F16), Some(1.0 / 1024.0));
/// assert_eq!(epsilon(DType::U8), None);
/// ```
#[macro_export]
macro_rules! match_dtype {
    ($dtype:expr, $T:ident => $body:expr $(,)?) => {
        $crate::match_dtype!(@[y y y y] $dtype, $T, $body, ::core::unreachable!())
    };
    ($dtype:expr, $T:ident: Number => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[n y y y] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Number + Ordered => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[n y y n] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Ordered => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[y y y n] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Bits => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[y y n n] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Integer => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[n y n n] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Inexact => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[n n y y] $dtype, $T, $body, $rest)
    };
    ($dtype:expr, $T:ident: Float => $body:expr, _ => $rest:expr $(,)?) => {
        $crate::match_dtype!(@[n n y n] $dtype, $T, $body, $rest)
    };
    (@[$bool:tt $int:tt $float:tt $complex:tt] $dtype:expr, $T:ident, $body:expr, $rest:expr) => {
        $crate::match_dtype!(@arms $dtype, $T, $body, $rest;
            $bool Bool bool,
            $int I8 i8, $int I16 i16, $int I32 i32, $int I64 i64,
            $int U8 u8, $int U16 u16, $int U32 u32, $int U64 u64,
            $float F16 $crate::f16, $float BF16 $crate::bf16, $float F32 f32, $float F64 f64,
            $complex Complex32 $crate::Complex32, $complex Complex64 $crate::Complex64
        )
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $rest:expr; $($on:tt $variant:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => $crate::match_dtype!(@arm $on $T = $type, $body, $rest),)*
            #[allow(unreachable_patterns)]
            _ => $rest,
        }
    };
    (@arm y $T:ident = $type:ty, $body:expr, $rest:expr) => {{
        #[allow(dead_code)]
        type $T = $type;
        $body
    }};
    (@arm n $T:ident = $type:ty, $body:expr, $rest:expr) => {
        $rest
    };
}

impl DType {
    /// Every dtype, narrower kinds and sizes first.
    pub const ALL: &[Self] = {
        use DType::*;
        &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, Complex32, Complex64]
    };

    /// Returns the name of the Rust type, such as `"f32"`.
    pub const fn name(self) -> &'static str {
        match_dtype!(self, T => <T as crate::element::Sealed>::NAME)
    }

    /// Returns the dtype with this [`name`](Self::name).
    ///
    /// ```
    /// use nd_buffer::DType;
    ///
    /// assert_eq!((DType::from_name("bf16"), DType::from_name("f8")), (Some(DType::BF16), None));
    /// ```
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.name() == name)
    }

    /// Returns the size of one element in bytes.
    pub const fn size(self) -> usize {
        match_dtype!(self, T => size_of::<T>())
    }

    /// Returns the size and the alignment of one element.
    #[doc(hidden)]
    #[inline]
    pub const fn element_layout(self) -> core::alloc::Layout {
        match_dtype!(self, T => core::alloc::Layout::new::<T>())
    }

    /// Tells whether this is one of the eight integer types.
    pub const fn is_integer(self) -> bool {
        match_dtype!(self, T: Integer => true, _ => false)
    }

    /// Tells whether this is one of the four signed integer types.
    pub const fn is_signed_integer(self) -> bool {
        match_dtype!(self, T: Integer => T::MIN != 0, _ => false)
    }

    /// Tells whether this is one of the four real floats.
    pub const fn is_float(self) -> bool {
        match_dtype!(self, T: Float => true, _ => false)
    }

    /// Tells whether this is one of the two complex types.
    pub const fn is_complex(self) -> bool {
        match_dtype!(self, T: Ordered => false, _ => true)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
