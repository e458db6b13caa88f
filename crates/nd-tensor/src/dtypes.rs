//! The dtypes of results, and those that kernels are compiled for.

use nd_index::{DType, Element, Inexact, match_dtype};

macro_rules! associated {
    ($($(#[$doc:meta])* $name:ident = $type:ty;)*) => {$(
        $(#[$doc])*
        pub(crate) fn $name(dtype: DType) -> DType {
            match_dtype!(dtype, T => <$type>::DTYPE)
        }
    )*};
}

associated! {
    /// As [`Element::Sum`].
    sum = <T as Element>::Sum;
    /// As [`Element::Mean`].
    mean = <T as Element>::Mean;
    /// As [`Element::Real`].
    real = <T as Element>::Real;
    /// As [`Element::Norm`].
    norm = <T as Element>::Norm;
    /// The complex type that holds a mean.
    complex = <<T as Element>::Mean as Inexact>::Complex;
}

pub(crate) const fn is_inexact(dtype: DType) -> bool {
    dtype.is_float() || dtype.is_complex()
}

pub(crate) const fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16)
}

/// Returns the float that NumPy's maths turns an integer or `bool` into. Any other type stays.
pub(crate) fn inexact(dtype: DType) -> DType {
    if is_inexact(dtype) {
        dtype
    } else {
        dtype.promote(DType::F16).expect("a float promotes with anything")
    }
}

/// Returns `f32` for the halves. Any other type stays.
pub(crate) const fn at_least_single(dtype: DType) -> DType {
    if is_half(dtype) { DType::F32 } else { dtype }
}

/// Returns the common type that holds each value of a rare one. Any other type stays.
pub(crate) const fn widened(dtype: DType) -> DType {
    match dtype {
        DType::Bool => DType::U8,
        DType::I8 | DType::I16 | DType::U16 => DType::I32,
        DType::U32 => DType::I64,
        DType::F16 | DType::BF16 => DType::F32,
        DType::Complex32 => DType::Complex64,
        _ => dtype,
    }
}

/// Like [`widened`], for a result that must be rounded to a half just once.
pub(crate) const fn widened_but_halves(dtype: DType) -> DType {
    if is_half(dtype) { dtype } else { widened(dtype) }
}

/// Like [`widened`], for a sum or a mean. Those are so cheap that a copy would be most of their time.
pub(crate) const fn summed(dtype: DType) -> DType {
    if matches!(dtype, DType::Complex32) { dtype } else { widened(dtype) }
}

/// Returns the commoner integer of the same width, whose loop serves both where the sign changes no bit.
pub(crate) const fn signless(dtype: DType) -> DType {
    match dtype {
        DType::I8 => DType::U8,
        DType::U16 => DType::I16,
        DType::U32 => DType::I32,
        DType::U64 => DType::I64,
        _ => dtype,
    }
}

/// Returns the type whose kernels move elements of `dtype`: one of its size and alignment.
pub(crate) const fn carrier(dtype: DType) -> DType {
    match dtype {
        DType::I8 => DType::U8,
        DType::I16 | DType::F16 | DType::BF16 => DType::U16,
        DType::I32 | DType::F32 => DType::U32,
        DType::I64 | DType::F64 => DType::U64,
        _ => dtype,
    }
}

/// Like `match_dtype!`, for only the types that a function such as [`widened`] gives. A shape rule has
/// refused the others.
macro_rules! match_among {
    ($among:ident, $dtype:expr, $T:ident $(: $Bound:ident $(+ $More:ident)?)? => $body:expr) => {
        $crate::dtypes::match_among!(@bound $dtype, $T $(: $Bound $(+ $More)?)? => {
            if const { $among(<$T as nd_index::Element>::DTYPE) as u8 == <$T as nd_index::Element>::DTYPE as u8 } {
                $body
            } else {
                unreachable!("the operands have been converted")
            }
        })
    };
    (@bound $dtype:expr, $T:ident => $body:expr) => { nd_index::match_dtype!($dtype, $T => $body) };
    (@bound $dtype:expr, $T:ident: $Bound:ident $(+ $More:ident)? => $body:expr) => {
        nd_index::match_dtype!($dtype, $T: $Bound $(+ $More)? => $body, _ => unreachable!("the rule has checked the dtype"))
    };
}

pub(crate) use match_among;
