//! The transform of one long lane, by whichever method lets threads share it.

use std::sync::Arc;

use nd_index::{Complex, Element, Float, Result};
use rustfft::FftNum;

use super::chirp::Chirp;
use super::long::Long;

pub(super) enum Divided<R> {
    Long(Arc<Long<R>>),
    Chirp(Arc<Chirp<R>>),
}

impl<R: Float + FftNum> Divided<R>
where
    Complex<R>: Element,
{
    /// Returns the plan for `len`, unless that is too short to repay threads.
    pub(super) fn new(len: usize, is_inverse: bool) -> Result<Option<Self>> {
        match Long::new(len, is_inverse) {
            Some(long) => Ok(Some(Self::Long(long))),
            None => Ok(Chirp::new(len, is_inverse)?.map(Self::Chirp)),
        }
    }

    /// Sets `out` to the transform of `signal`, times `scale`.
    pub(super) fn run(
        &self,
        signal: &[Complex<R>],
        out: &mut [Complex<R>],
        scale: R,
    ) -> Result<()> {
        match self {
            Self::Long(long) => long.run(signal, out, scale),
            Self::Chirp(chirp) => chirp.run(signal, out, scale),
        }
    }
}
