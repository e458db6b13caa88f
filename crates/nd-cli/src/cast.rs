//! `--dtype`: casting without losing values by surprise.

use anyhow::{Result, bail};
use nd4rs::prelude::*;
use nd4rs::{Integer, match_dtype};

use crate::terminal::tell;

/// What a cast does to one value, beyond rounding it to a float.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    None,
    Fraction,
    Range,
    Nan,
    ImaginaryPart,
}

/// The values that a type holds.
#[derive(Clone, Copy)]
enum Reach {
    Flags,
    Integers {
        least: i128,
        most: i128,
    },
    /// From this size on, a value rounds to an infinity.
    Floats {
        limit: f64,
        is_complex: bool,
    },
}

impl Reach {
    fn of(dtype: DType) -> Self {
        fn integers<T: Integer>() -> Reach {
            Reach::Integers { least: T::LOWEST.into(), most: T::HIGHEST.into() }
        }
        fn limit<T: Float>() -> f64 {
            // The greatest value is just under a power of two, and this lies half way to that.
            let most = T::MAX.to_f64();
            most + most.log2().floor().exp2() * T::EPSILON.to_f64() / 2.0
        }
        match_dtype!(dtype, T: Integer => integers::<T>(), _ => match_dtype!(dtype, T: Inexact => {
            Self::Floats { limit: limit::<<T as Element>::Norm>(), is_complex: dtype.is_complex() }
        }, _ => Self::Flags))
    }

    fn loss<T: Element>(self, x: T) -> Loss {
        let z = x.cast::<Complex64>();
        let whole = match T::DTYPE {
            DType::I64 => x.cast::<i64>().into(),
            DType::U64 => x.cast::<u64>().into(),
            _ => z.re as i128,
        };
        match self {
            Self::Floats { is_complex: false, .. } | Self::Integers { .. } if z.im != 0.0 => {
                Loss::ImaginaryPart
            }
            Self::Flags | Self::Integers { .. } if z.is_nan() => Loss::Nan,
            Self::Integers { least, most } if !(least..=most).contains(&whole) => Loss::Range,
            Self::Integers { .. } if z.re.fract() != 0.0 => Loss::Fraction,
            Self::Floats { limit, .. }
                if [z.re, z.im].iter().any(|x| x.is_finite() && x.abs() >= limit) =>
            {
                Loss::Range
            }
            _ => Loss::None,
        }
    }
}

/// Returns `array` as `dtype`. Unless `is_lossy`, it fails if a value would be lost. `subject` names it.
pub(crate) fn cast(
    array: AnyArray,
    dtype: DType,
    is_lossy: bool,
    subject: &str,
) -> Result<AnyArray> {
    if dtype == array.dtype() {
        return Ok(array);
    }
    let reach = Reach::of(dtype);
    let worst = match_dtype!(array.dtype(), T => {
        let values = array.view::<T>()?;
        let losses = values.iter().map(|&x| (reach.loss(x), x)).filter(|_| !is_lossy);
        losses.max_by_key(|&(loss, _)| loss).map(|(loss, x)| (loss, format!("{x:?}")))
    });
    let fault = match worst {
        None | Some((Loss::None, _)) => None,
        Some((Loss::Fraction, value)) => {
            tell(
                "note",
                format_args!("{subject}: {dtype} drops the fractions of values such as {value}"),
            );
            None
        }
        Some((Loss::Range, value)) => Some(format!("{value} is out of the range of {dtype}")),
        Some((Loss::Nan, _)) => Some(format!("{dtype} has no NaN")),
        Some((Loss::ImaginaryPart, _)) => Some(format!("{dtype} has no imaginary part")),
    };
    match fault {
        Some(fault) => bail!("{subject}: {fault}; `--lossy` casts all the same"),
        None => Ok(array.try_to_dtype(dtype)?),
    }
}
