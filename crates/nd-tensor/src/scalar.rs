//! Rust's numbers, which have no dtype until they meet a tensor.

use std::fmt;

use nd_index::{
    Array, Complex32, Complex64, DType, Element, Error, ErrorKind, Result, bf16, f16, match_dtype,
    scratch,
};

use crate::Tensor;

/// A Rust number: one of the 15 element types, `usize` or `isize`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number that a tensor takes")]
pub trait Scalar: Copy + Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn value(self) -> Value;
}

/// Any number, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Complex(Complex64),
}

macro_rules! scalars {
    ($($type:ty: $as:ty),*) => {$(
        impl Scalar for $type {}

        impl Sealed for $type {
            #[inline]
            fn value(self) -> Value {
                Value::of(self as $as)
            }
        }
    )*};
}

scalars! {
    bool: Self, i8: Self, i16: Self, i32: Self, i64: Self, u8: Self, u16: Self, u32: Self, u64: Self,
    f16: Self, bf16: Self, f32: Self, f64: Self, Complex32: Self, Complex64: Self, isize: i64, usize: u64
}

impl Value {
    #[inline]
    pub(crate) fn of<T: Element>(x: T) -> Self {
        match T::DTYPE {
            DType::Bool => Self::Bool(x.cast()),
            DType::U64 => Self::Integer(x.cast::<u64>().into()),
            dtype if dtype.is_integer() => Self::Integer(x.cast::<i64>().into()),
            dtype if dtype.is_float() => Self::Float(x.cast()),
            _ => Self::Complex(x.cast()),
        }
    }

    /// Returns the type that it and elements of `dtype` meet in.
    #[inline]
    pub fn beside(self, dtype: DType) -> DType {
        match self {
            Self::Integer(_) if dtype == DType::Bool => DType::I64,
            Self::Float(_) if !crate::dtypes::is_inexact(dtype) => DType::F64,
            Self::Complex(_) if dtype.is_float() => crate::dtypes::complex(dtype),
            Self::Complex(_) if !dtype.is_complex() => DType::Complex64,
            _ => dtype,
        }
    }

    /// Returns it as a `T`, which may round it only if it is a float.
    pub(crate) fn to_element<T: Element>(self) -> Result<T> {
        let element: T = match self {
            Self::Bool(x) => x.cast(),
            Self::Integer(x) => i64::try_from(x).map_or_else(|_| (x as u64).cast(), Element::cast),
            Self::Float(x) => x.cast(),
            Self::Complex(z) => z.cast(),
        };
        let fits = match (self, Self::of(element)) {
            (_, Self::Complex(_)) => true,
            (Self::Complex(z), _) if z.im != 0.0 => false,
            (_, Self::Float(_)) => true,
            (_, held) => held.whole() == self.whole(),
        };
        if fits { Ok(element) } else { Err(self.misfit(T::DTYPE)) }
    }

    /// Returns it, unless it is finite and `dtype` would make it infinite.
    pub(crate) fn within(self, dtype: DType) -> Result<Self> {
        let wide = self.to_element::<Complex64>()?;
        let rounded = match_dtype!(dtype, T: Inexact => wide.cast::<T>().cast(), _ => wide);
        if wide.is_finite() && !rounded.is_finite() { Err(self.misfit(dtype)) } else { Ok(self) }
    }

    /// Tells whether `dtype` holds this integer as it is.
    pub fn is_exact_as(self, dtype: DType) -> bool {
        match_dtype!(dtype, T => self.to_element::<T>().is_ok_and(|element| Self::of(element).whole() == self.whole()))
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Bool(x) => Some(x.into()),
            Self::Integer(x) => Some(x),
            Self::Float(x) | Self::Complex(Complex64 { re: x, .. }) => {
                (x.fract() == 0.0).then_some(x as i128)
            }
        }
    }

    #[cold]
    fn misfit(self, dtype: DType) -> Error {
        Error::new(
            "scalar",
            ErrorKind::InvalidArgument,
            format_args!("{self} does not fit {dtype}"),
        )
    }

    /// Returns it as a tensor of rank 0.
    pub(crate) fn to_tensor(self, dtype: DType) -> Result<Tensor> {
        match_dtype!(dtype, T => self.to_element::<T>().map(Tensor::of))
    }
}

/// Returns `numbers` as a vector of `dtype`.
pub(crate) fn to_vector(numbers: &[Value], dtype: DType) -> Result<Tensor> {
    match_dtype!(dtype, T => {
        let mut elements = scratch::with_room::<T>("list", numbers.len())?;
        for number in numbers {
            elements.push(number.to_element()?);
        }
        Ok(Array::from(elements).into())
    })
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(x) => x.fmt(f),
            Self::Integer(x) => x.fmt(f),
            Self::Float(x) => write!(f, "{x:?}"),
            Self::Complex(z) => z.fmt(f),
        }
    }
}
