//! Numbers as text, in a format that stores no dtype.

use std::{fmt, io};

use nd_index::erased::AnyView;
use nd_index::{AnyArray, Array, DType, Element, Error, ErrorKind, Result, match_dtype};

/// Why some text cannot be an element. It completes a sentence about that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotANumber,
    DoesNotFit(DType),
    /// An integer that `f64` would round, when no dtype was asked for.
    Inexact,
    /// It is not whole, and an earlier integer would be rounded as `f64`.
    NotWhole,
    NoMemory,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotANumber => f.write_str("is not a number"),
            Self::DoesNotFit(dtype) => write!(f, "does not fit {dtype}"),
            Self::Inexact => {
                f.write_str("would be rounded as f64, and not all the others are integers")
            }
            Self::NotWhole => f.write_str("needs f64, which would round an earlier integer"),
            Self::NoMemory => f.write_str("finds no more memory"),
        }
    }
}

impl Fault {
    /// Returns the error with this `message` about it.
    pub(crate) fn refuse(self, format: &'static str, message: impl fmt::Display) -> Error {
        let kind = if self == Self::NoMemory { ErrorKind::TooLarge } else { ErrorKind::Format };
        Error::new(format, kind, message)
    }
}

/// Returns the value of a decimal number, NaN, an infinity, `true` or `false`.
#[inline]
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

/// Like [`parse`], but refuses a 64-bit integer that is not exactly some `f64`.
#[inline]
fn parse_exact(text: &str) -> Result<f64, Fault> {
    let value: f64 = parse(text)?;
    let is_at_risk = (2_f64.powi(53)..=2_f64.powi(64)).contains(&value.abs());
    let is_rounded = is_at_risk && text.parse().is_ok_and(|whole: i128| whole != value as i128);
    if is_rounded { Err(Fault::Inexact) } else { Ok(value) }
}

/// Adds to a list that may take most of the memory, and so grows by a quarter at a time.
#[inline]
pub(crate) fn append<T>(list: &mut Vec<T>, value: T) -> Result<(), Fault> {
    if list.len() == list.capacity() {
        list.try_reserve_exact(list.len() / 4 + 64).map_err(|_| Fault::NoMemory)?;
    }
    list.push(value);
    Ok(())
}

/// The elements of an array, as their texts are read.
pub(crate) trait Numbers {
    fn push(&mut self, text: &str) -> Result<(), Fault>;

    /// Turns every `step`th element from `first` into NaN.
    fn set_missing(&mut self, first: usize, step: usize) -> Result<(), Fault>;

    /// Returns the array of `shape`. With flags for the columns, those that are not `kept` go first.
    fn finish(self: Box<Self>, shape: &[usize], kept: Option<&[bool]>) -> Result<AnyArray>;
}

/// Returns an empty list of `dtype`. With none it is `f64`, or `i64` or `u64` if that is what keeps
/// every integer exact.
pub(crate) fn numbers(dtype: Option<DType>) -> Box<dyn Numbers> {
    match dtype {
        Some(dtype) => match_dtype!(dtype, T => Box::new(Vec::<T>::new())),
        None => Box::new(Exact::Floats(Vec::new())),
    }
}

impl<T: Element> Numbers for Vec<T> {
    fn push(&mut self, text: &str) -> Result<(), Fault> {
        append(self, parse(text)?)
    }

    fn set_missing(&mut self, first: usize, step: usize) -> Result<(), Fault> {
        self.iter_mut()
            .skip(first)
            .step_by(step)
            .try_for_each(|element| parse("NaN").map(|nan| *element = nan))
    }

    fn finish(mut self: Box<Self>, shape: &[usize], kept: Option<&[bool]>) -> Result<AnyArray> {
        if let Some(kept) = kept {
            let mut flags = kept.iter().cycle();
            self.retain(|_| flags.next() == Some(&true));
        }
        self.shrink_to_fit();
        Ok(Array::from_vec(shape, *self)?.into())
    }
}

/// Elements of the first type that holds all so far.
enum Exact {
    Floats(Vec<f64>),
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
}

/// Returns the elements as another type of their size, in the same memory, if all are `within` it.
fn retyped<T: Element, U: Element>(
    list: &mut Vec<T>,
    within: std::ops::Range<f64>,
) -> Option<Vec<U>> {
    let fits = |x: &T| x.cast::<f64>().fract() == 0.0 && within.contains(&x.cast());
    list.iter().all(fits).then(|| std::mem::take(list).into_iter().map(T::cast).collect())
}

impl Numbers for Exact {
    #[inline]
    fn push(&mut self, text: &str) -> Result<(), Fault> {
        let fault = match self {
            Self::Floats(list) => match parse_exact(text) {
                Err(Fault::Inexact) => Fault::Inexact,
                parsed => return append(list, parsed?),
            },
            Self::Signed(list) => match Numbers::push(list, text) {
                Err(Fault::DoesNotFit(_)) => Fault::NotWhole,
                pushed => return pushed,
            },
            Self::Unsigned(list) => {
                let explain =
                    |fault| if let Fault::DoesNotFit(_) = fault { Fault::NotWhole } else { fault };
                return Numbers::push(list, text).map_err(explain);
            }
        };
        let half = 2_f64.powi(63);
        let signed = match self {
            Self::Floats(list) if parse::<i64>(text).is_ok() => retyped(list, -half..half),
            _ => None,
        };
        let unsigned = |this: &mut Self| match this {
            Self::Floats(list) if parse::<u64>(text).is_ok() => retyped(list, 0.0..2.0 * half),
            Self::Signed(list) if parse::<u64>(text).is_ok() => retyped(list, 0.0..2.0 * half),
            _ => None,
        };
        *self =
            signed.map(Self::Signed).or_else(|| unsigned(self).map(Self::Unsigned)).ok_or(fault)?;
        self.push(text)
    }

    fn set_missing(&mut self, first: usize, step: usize) -> Result<(), Fault> {
        match self {
            Self::Floats(list) => list.set_missing(first, step),
            Self::Signed(_) | Self::Unsigned(_) => Err(Fault::NotWhole),
        }
    }

    fn finish(self: Box<Self>, shape: &[usize], kept: Option<&[bool]>) -> Result<AnyArray> {
        match *self {
            Self::Floats(list) => Box::new(list).finish(shape, kept),
            Self::Signed(list) => Box::new(list).finish(shape, kept),
            Self::Unsigned(list) => Box::new(list).finish(shape, kept),
        }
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
