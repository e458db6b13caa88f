//! Which values are black and white.

use nd_index::{ArrayView, DType, Element, Error, Result};

use super::NAME;

/// A picture whose values are all under this looks black.
const DARK: f64 = 16.0;
/// Greys this close look alike.
const SHADE: f64 = 8.0;
/// A value this far outside 0 to 255 is more than an overshoot.
const FAR: f64 = 64.0;

/// Returns the values of black and white, for a picture that is `is_lossless` or not.
///
/// Unless the caller has set them, values that would come out nearly all black or white are refused.
pub(super) fn of<T: Element>(
    values: &ArrayView<'_, T>,
    range: Option<[f64; 2]>,
    is_lossless: bool,
) -> Result<[f64; 2]> {
    let white = match (range, T::DTYPE) {
        (Some([black, white]), _) if black == white || !(white - black).is_finite() => {
            return Err(Error::invalid(NAME, format_args!("{black} to {white} is no range")));
        }
        (Some(range), _) => return Ok(range),
        (_, DType::Bool) => return Ok([0.0, 1.0]),
        (_, DType::U8) => return Ok([0.0, 255.0]),
        (_, DType::U16) => 65_535.0,
        _ => 255.0,
    };
    let mut tally = Tally::default();
    values.iter().for_each(|x| tally.add(x.cast::<f64>() * (255.0 / white)));
    // Small integers, such as the classes of a mask, are kept exactly.
    let is_exact = is_lossless && T::DTYPE.is_integer() && tally.clamped == 0;
    let is_dark = tally.lit <= tally.nonzero / 500
        || tally.faint > tally.nonzero - tally.nonzero / 50 && tally.nonzero > 50;
    let is_clamped = tally.far > tally.finite / 10
        || tally.beyond > tally.finite / 2
        || tally.clamped > tally.finite - tally.finite.div_ceil(10);
    if is_exact || tally.nonzero == 0 || !is_dark && !is_clamped {
        return Ok([0.0, white]);
    }
    let finite = || values.iter().map(|x| x.cast::<f64>()).filter(|x| x.is_finite());
    let low = finite().fold(f64::INFINITY, f64::min);
    let high = finite().fold(f64::NEG_INFINITY, f64::max);
    let fate = if is_dark { "nearly all black" } else { "largely black or white" };
    Err(Error::invalid(
        NAME,
        format_args!(
            "values from {low:?} to {high:?} would come out {fate}, since 0 is black and {white} is white; set `range`"
        ),
    ))
}

/// How many values of each kind there are, on a scale of 0 to 255.
#[derive(Default)]
struct Tally {
    finite: usize,
    nonzero: usize,
    /// Not 0, but no more than a fraction of 1 would be.
    faint: usize,
    lit: usize,
    clamped: usize,
    /// Clamped by more than a shade.
    beyond: usize,
    far: usize,
}

impl Tally {
    fn add(&mut self, x: f64) {
        if x.is_finite() {
            self.finite += 1;
            self.nonzero += usize::from(x != 0.0);
            self.faint += usize::from(x != 0.0 && x < 1.5);
            self.lit += usize::from(x >= DARK);
            self.clamped += usize::from(!(-0.5..255.5).contains(&x));
            self.beyond += usize::from(!(-SHADE..255.0 + SHADE).contains(&x));
            self.far += usize::from(!(-FAR..255.0 + FAR).contains(&x));
        }
    }
}
