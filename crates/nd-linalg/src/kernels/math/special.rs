//! Special functions from Cephes, with SciPy's values at the edges of their domains.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use spec_math::cephes64::{igam, igamc, incbet, ndtri, psi};

pub fn digamma(x: f64) -> f64 {
    psi(x)
}

pub fn erfinv(y: f64) -> f64 {
    let size = y.abs();
    if size.is_nan() || size > 1.0 {
        return f64::NAN;
    }
    let x = -ndtri((1.0 - size) / 2.0) * FRAC_1_SQRT_2;
    // Below a half, `1 - size` is rounded. One step of Newton's method restores the digits.
    let x = match size {
        ..1e-9 => size / FRAC_2_SQRT_PI,
        ..0.5 => x - (libm::erf(x) - size) * (x * x).exp() / FRAC_2_SQRT_PI,
        _ => x,
    };
    x.copysign(y)
}

pub fn gammainc(a: f64, x: f64) -> f64 {
    if a >= 0.0 && x >= 0.0 { igam(a, x) } else { f64::NAN }
}

pub fn gammaincc(a: f64, x: f64) -> f64 {
    if a >= 0.0 && x >= 0.0 { igamc(a, x) } else { f64::NAN }
}

pub fn betainc(a: f64, b: f64, x: f64) -> f64 {
    if a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&x) { incbet(a, b, x) } else { f64::NAN }
}
