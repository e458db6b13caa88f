//! Choosing one notation for a list of floats, and lining up their decimal points.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use nd_buffer::{DType, Float};

/// The most decimals that are printed unless a precision is given.
const MAX_DECIMALS: usize = 8;

/// Returns the text of each number, given its real and imaginary parts.
pub(super) fn texts<T: Float>(
    parts: Vec<(T, T)>,
    is_complex: bool,
    is_scalar: bool,
    precision: Option<usize>,
) -> Vec<String> {
    let column = |part: fn(&(T, T)) -> T, signed| {
        let values: Vec<f64> = parts.iter().map(|z| part(z).to_f64()).collect();
        let style = Style { dtype: T::DTYPE, shortest: shortest::<T>, precision, signed };
        if is_scalar {
            alloc::vec![style.alone(values[0], is_complex)]
        } else {
            style.column(&values)
        }
    };
    let real = column(|z| z.0, false);
    if !is_complex {
        return real;
    }
    let join = |(re, im): (String, String)| match im.split_at(im.trim_end().len()) {
        (im, _) if is_scalar => format!("({re}{im}j)"),
        (im, padding) => format!("{re}{im}j{padding}"),
    };
    real.into_iter().zip(column(|z| z.1, true)).map(join).collect()
}

/// Returns the `f64` with the fewest digits that rounds to `x` as a `T`.
fn shortest<T: Float>(x: f64) -> f64 {
    let rounded = (0..9).filter_map(|decimals| format!("{x:.decimals$e}").parse().ok());
    rounded.into_iter().find(|&short| T::from_f64(short).to_f64() == x).unwrap_or(x)
}

struct Style {
    dtype: DType,
    shortest: fn(f64) -> f64,
    precision: Option<usize>,
    /// Whether positive numbers get a `+`.
    signed: bool,
}

impl Style {
    /// Returns the size from which a type's digits no longer reach the decimal point.
    fn too_large(&self, for_f64: f64) -> f64 {
        match self.dtype {
            DType::F64 => for_f64,
            DType::F32 => 1e6,
            _ => 1e3,
        }
    }

    fn sign(&self, x: f64) -> &'static str {
        match (x.is_sign_negative() && !x.is_nan(), self.signed) {
            (true, _) => "-",
            (false, true) => "+",
            (false, false) => "",
        }
    }

    fn non_finite(&self, x: f64) -> String {
        format!("{}{}", self.sign(x), if x.is_nan() { "nan" } else { "inf" })
    }

    /// Formats an array of rank 0, as Python does a number.
    fn alone(&self, x: f64, is_complex: bool) -> String {
        let (sign, size) = (self.sign(x), (self.shortest)(x.abs()));
        match self.precision {
            _ if !x.is_finite() => self.non_finite(x),
            Some(precision) => format!("{sign}{:.precision$}", x.abs()),
            None if size == 0.0 || (1e-4..self.too_large(1e16)).contains(&size) => {
                format!("{sign}{size}{}", if size % 1.0 == 0.0 && !is_complex { ".0" } else { "" })
            }
            None => {
                let digits = Digits::parse(&format!("{size:e}"));
                let point = if digits.fraction.is_empty() { "" } else { "." };
                format!("{sign}{}{point}{}e{:+03}", digits.whole, digits.fraction, digits.exponent)
            }
        }
    }

    /// Returns the digits of `x`: as few as identify it, or exactly `decimals` after the point.
    fn digits(&self, x: f64, scientific: bool, decimals: Option<usize>) -> Digits {
        let size = x.abs();
        let mut digits = Digits::parse(&match (scientific, decimals) {
            (true, Some(decimals)) => format!("{size:.decimals$e}"),
            (false, Some(decimals)) => format!("{size:.decimals$}"),
            (true, None) => format!("{:e}", (self.shortest)(size)),
            (false, None) => format!("{}", (self.shortest)(size)),
        });
        if decimals.is_none() && digits.fraction.len() > MAX_DECIMALS {
            digits = self.digits(x, scientific, Some(MAX_DECIMALS));
            digits.fraction.truncate(digits.fraction.trim_end_matches('0').len());
            return digits;
        }
        digits.whole.insert_str(0, self.sign(x));
        digits
    }

    /// Formats `values` to one width.
    fn column(&self, values: &[f64]) -> Vec<String> {
        let finite = || values.iter().copied().filter(|x| x.is_finite());
        let sizes = finite().map(f64::abs).filter(|&size| size != 0.0);
        let (least, most) =
            sizes.fold((f64::INFINITY, 0.0_f64), |(lo, hi), x| (lo.min(x), hi.max(x)));
        let scientific = match self.precision {
            Some(_) => most >= 1e16,
            None => {
                most >= self.too_large(1e8) || (self.shortest)(least) < 1e-4 || most / least > 1e3
            }
        };

        let all =
            |decimals| finite().map(|x| self.digits(x, scientific, decimals)).collect::<Vec<_>>();
        let mut digits = all(self.precision);
        let decimals = digits.iter().map(|d| d.fraction.len()).max().unwrap_or(0);
        let mut suffix = 0;
        if scientific {
            digits = all(Some(decimals));
            suffix = if digits.iter().any(|d| d.exponent.abs() >= 100) { 4 } else { 3 };
        }
        let point = if self.precision == Some(0) { "" } else { "." };
        let mut digits = digits.into_iter();
        let texts = values.iter().map(|&x| match x.is_finite().then(|| digits.next()).flatten() {
            None => self.non_finite(x),
            Some(Digits { whole, fraction, exponent }) if scientific => {
                format!("{whole}{point}{fraction}e{exponent:+0suffix$}")
            }
            Some(Digits { whole, fraction, .. }) => format!("{whole}{point}{fraction:decimals$}"),
        });
        let texts: Vec<String> = texts.collect();
        let width = texts.iter().map(String::len).max().unwrap_or(0);
        texts.iter().map(|text| " ".repeat(width - text.len()) + text).collect()
    }
}

/// A number's text, taken apart.
struct Digits {
    whole: String,
    fraction: String,
    exponent: i32,
}

impl Digits {
    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self {
            whole: whole.into(),
            fraction: fraction.into(),
            exponent: exponent.parse().unwrap_or(0),
        }
    }
}
