//! Numbers as text, in a format that stores no dtype.

use std::{fmt, io};

use nd_index::internal::AnyView;
use nd_index::{AnyArray, Array, DType, Element, Error, ErrorKind, Result, match_dtype};

/// Why some text cannot be an element. It completes a sentence about that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotANumber,
    DoesNotFit(DType),
    /// An integer that `f64` would round, when no dtype was asked for.
    Inexact,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotANumber => f.write_str("is not a number"),
            Self::DoesNotFit(dtype) => write!(f, "does not fit {dtype}"),
            Self::Inexact => {
                f.write_str("would be rounded as f64, and not all the others are integers")
            }
        }
    }
}

/// Takes the text of one element.
pub(crate) type Push<'a> = dyn FnMut(&str) -> Result<(), Fault> + 'a;

/// Returns the value of a decimal number, NaN, an infinity, `true` or `false`.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| match text {
        "∞" | "+∞" => Some(f64::INFINITY),
        "-∞" => Some(f64::NEG_INFINITY),
        _ if text.eq_ignore_ascii_case("true") => Some(1.0),
        _ if text.eq_ignore_ascii_case("false") => Some(0.0),
        _ => None,
    })
}

fn parse<T: Element>(text: &str) -> Result<T, Fault> {
    let wide = parse_float(text).ok_or(Fault::NotANumber)?;
    let value = if T::DTYPE.is_float() || T::DTYPE.is_complex() {
        // Going through `f64` would round twice.
        let single = (size_of::<T::Real>() == 4).then(|| text.parse::<f32>().ok()).flatten();
        let value: T = single.map_or(wide.cast(), Element::cast);
        let is_spelt_out = || !text.bytes().any(|byte| byte.is_ascii_digit());
        (value.cast::<f64>().is_finite() || is_spelt_out()).then_some(value)
    } else {
        let is_exact = wide.fract() == 0.0 && wide.abs() < 2_f64.powi(53);
        let whole = text.parse::<i128>().ok().or(is_exact.then_some(wide as i128));
        match_dtype!(T::DTYPE, U: Integer => whole.and_then(|x| U::try_from(x).ok()).map(Element::cast),
            _ => whole.filter(|x| matches!(x, 0 | 1)).map(|x| (x == 1).cast()))
    };
    value.ok_or(Fault::DoesNotFit(T::DTYPE))
}

/// Like [`parse`], but refuses a 64-bit integer that is not some `f64`, exactly or as printed.
fn parse_exact(text: &str) -> Result<f64, Fault> {
    let value: f64 = parse(text)?;
    let is_rounded = |whole: i128| whole != value as i128 && value.to_string().parse() != Ok(whole);
    let is_at_risk = (2_f64.powi(53)..=2_f64.powi(64)).contains(&value.abs());
    if is_at_risk && text.parse().is_ok_and(is_rounded) { Err(Fault::Inexact) } else { Ok(value) }
}

/// Returns the array whose row-major elements `feed` pushes. They must fill `shape`.
///
/// With no `dtype` it is `f64`, or `i64` or `u64` if that is what keeps every integer exact.
pub(crate) fn read_numbers(
    format: &'static str,
    dtype: Option<DType>,
    shape: &[usize],
    feed: &dyn Fn(&mut Push<'_>) -> Result<()>,
) -> Result<AnyArray> {
    fn gather<T: Element>(
        format: &'static str,
        shape: &[usize],
        feed: &dyn Fn(&mut Push<'_>) -> Result<()>,
        mut parse: impl FnMut(&str) -> Result<T, Fault>,
    ) -> Result<AnyArray> {
        let mut elements = Vec::new();
        let reserved = elements.try_reserve_exact(shape.iter().product());
        reserved.map_err(|cause| Error::new(format, ErrorKind::TooLarge, cause))?;
        feed(&mut |text| parse(text).map(|value| elements.push(value)))?;
        Ok(Array::from_vec(shape, elements)?.into())
    }
    let read_as = |dtype| match_dtype!(dtype, T => gather(format, shape, feed, parse::<T>));
    if let Some(dtype) = dtype {
        return read_as(dtype);
    }
    let mut is_inexact = false;
    let parse =
        |text: &str| parse_exact(text).inspect_err(|&why| is_inexact = why == Fault::Inexact);
    match gather(format, shape, feed, parse) {
        Err(error) if is_inexact => {
            read_as(DType::I64).or_else(|_| read_as(DType::U64)).or(Err(error))
        }
        result => result,
    }
}

/// An element on its way to text. A float of any width is exactly an `f64`, and `bool` is 0 or 1.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    Integer(i128),
    Float(f64),
}

/// Calls `visit` with each element in row-major order. The array must not be complex.
pub(crate) fn each_value(
    array: AnyView<'_>,
    visit: &mut dyn FnMut(Value) -> io::Result<()>,
) -> io::Result<()> {
    fn value<T: Element>(x: T) -> Value {
        match T::DTYPE {
            dtype if dtype.is_float() => Value::Float(x.cast()),
            DType::U64 => Value::Integer(x.cast::<u64>().into()),
            _ => Value::Integer(x.cast::<i64>().into()),
        }
    }
    match_dtype!(array.dtype(), T: Ordered => array.typed::<T>().iter().try_for_each(|&x| visit(value(x))),
        _ => unreachable!("the writers refuse complex numbers first"))
}
