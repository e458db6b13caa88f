//! Window functions.

use std::f64::consts::PI;

use nd_index::{Array, Error, Float, Result, scratch};
use spec_math::cephes64::i0e;

/// A taper for a stretch of signal.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::Window;
///
/// assert_eq!(Window::Bartlett.symmetric::<f32>(5)?, array![0.0, 0.5, 1.0, 0.5, 0.0]);
/// assert_eq!(Window::Bartlett.periodic::<f32>(4)?, array![0.0, 0.5, 1.0, 0.5]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// A raised cosine.
    #[doc(alias = "hanning")]
    Hann,
    /// A raised cosine that ends at 0.08.
    Hamming,
    /// A sum of three cosines.
    Blackman,
    /// A triangle.
    Bartlett,
    /// Kaiser's window with this beta. A greater one has lower side lobes.
    Kaiser(f64),
}

impl Window {
    /// Returns `len` samples with equal ends, as NumPy does. They suit the design of filters.
    ///
    /// # Errors
    /// Fails when a parameter is not finite, or `len` is too large for memory.
    pub fn symmetric<T: Float>(self, len: usize) -> Result<Array<T>> {
        self.sample(len, len.saturating_sub(1))
    }

    /// Returns `len` samples of one period, as SciPy's `get_window` does. They suit spectra.
    #[allow(clippy::missing_errors_doc)]
    pub fn periodic<T: Float>(self, len: usize) -> Result<Array<T>> {
        self.sample(len, len)
    }

    fn sample<T: Float>(self, len: usize, period: usize) -> Result<Array<T>> {
        if let Self::Kaiser(beta) = self
            && !beta.is_finite()
        {
            return Err(Error::invalid("window", format_args!("needs a finite beta, not {beta}")));
        }
        let period = period as f64;
        let place = |i: usize| if len == 1 { 0.0 } else { (2.0 * i as f64 - period) / period };
        scratch::collect("window", (0..len).map(|i| T::from_f64(self.at(place(i)))))
            .map(Array::from)
    }

    /// Returns the value at `x`, which is from -1 to 1.
    fn at(self, x: f64) -> f64 {
        let cosine = (PI * x).cos();
        match self {
            Self::Hann => 0.5 + 0.5 * cosine,
            Self::Hamming => 0.54 + 0.46 * cosine,
            // This is `0.42 + 0.5 cos(t) + 0.08 cos(2t)`, which rounding would make negative at the ends.
            Self::Blackman => (1.0 + cosine) * (0.34 + 0.16 * cosine),
            Self::Bartlett => 1.0 - x.abs(),
            Self::Kaiser(beta) => {
                let inner = beta.abs() * (1.0 - x * x).sqrt();
                i0e(inner) / i0e(beta) * (inner - beta.abs()).exp()
            }
        }
    }
}
