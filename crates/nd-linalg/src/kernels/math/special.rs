//! Special functions from Cephes, with SciPy's values at the edges of their domains. Only the incomplete
//! beta function of large shapes is our own, since Cephes gives up on its continued fraction too soon.

use std::f64::consts::TAU;

use spec_math::cephes64::{igam, igamc, incbet, log1pmx, psi, zeta};

/// Cephes' incomplete beta function is accurate for shapes up to this.
const MODEST_SHAPE: f64 = 100.0;
/// With a shape below this, the continued fraction would converge too slowly.
const TINY_SHAPE: f64 = 0.01;
/// With both shapes above this, a beta distribution is as good as normal.
const HUGE_SHAPE: f64 = 1e18;

pub fn digamma(x: f64) -> f64 {
    psi(x)
}

pub fn polygamma(n: u32, x: f64) -> f64 {
    if n == 0 {
        return psi(x);
    }
    if n == 1 && x > 0.0 {
        return trigamma(x);
    }
    let power = f64::from(n) + 1.0;
    let sign = if n % 2 == 1 { 1.0 } else { -1.0 };
    let sum = if x < 0.0 && x != x.floor() {
        // The terms below 0 are those of a sum over all integers, less its tail. Cephes would add each.
        let fraction = x - x.floor();
        zeta(power, fraction) + sign * (zeta(power, x.ceil() - x) - zeta(power, 1.0 - x))
    } else {
        zeta(power, x)
    };
    let value = libm::tgamma(power) * sum;
    sign * if x > 0.0 && !(sum.is_normal() && value.is_finite()) {
        scaled_zeta(power, x)
    } else {
        value
    }
}

/// Returns `polygamma(1, x)` of a positive `x`, which is the gradient of `digamma`.
fn trigamma(mut x: f64) -> f64 {
    /// The Bernoulli numbers from B2 to B16.
    const BERNOULLI: [f64; 8] = [
        1.0 / 6.0,
        -1.0 / 30.0,
        1.0 / 42.0,
        -1.0 / 30.0,
        5.0 / 66.0,
        -691.0 / 2730.0,
        7.0 / 6.0,
        -3617.0 / 510.0,
    ];
    let mut head = 0.0;
    while x < 12.0 {
        head += (x * x).recip();
        x += 1.0;
    }
    let inverse = x.recip();
    let series = BERNOULLI.iter().rev().fold(0.0, |sum, number| sum * (inverse * inverse) + number);
    head + inverse * (1.0 + inverse * (0.5 + inverse * series))
}

/// Returns `gamma(power) * zeta(power, x)`, where a factor alone is out of range.
fn scaled_zeta(power: f64, x: f64) -> f64 {
    if x.is_infinite() {
        return 0.0;
    }
    // Each term is taken over the first. The tail is Euler and Maclaurin's.
    let mut sum = 0.0;
    let mut a = x;
    let mut term = 1.0;
    while a < 20.0 * power && term > 1e-20 {
        sum += term;
        a += 1.0;
        term = (x / a).powf(power);
    }
    if a >= 20.0 * power {
        let first = power / a;
        let third = first * (power + 1.0) / a * (power + 2.0) / a;
        let fifth = third * (power + 3.0) / a * (power + 4.0) / a;
        sum += term * (a / (power - 1.0) + 0.5 + first / 12.0 - third / 720.0 + fifth / 30_240.0);
    }
    (libm::lgamma(power) - power * x.ln() + sum.ln()).exp()
}

pub fn gammainc(a: f64, x: f64) -> f64 {
    if a >= 0.0 && x >= 0.0 { igam(a, x) } else { f64::NAN }
}

pub fn gammaincc(a: f64, x: f64) -> f64 {
    if a >= 0.0 && x >= 0.0 { igamc(a, x) } else { f64::NAN }
}

pub fn betainc(a: f64, b: f64, x: f64) -> f64 {
    let is_at_0 = a == 0.0 || b == f64::INFINITY;
    let is_at_1 = b == 0.0 || a == f64::INFINITY;
    if !(a >= 0.0 && b >= 0.0 && (0.0..=1.0).contains(&x)) || (is_at_0 && is_at_1) {
        return f64::NAN;
    }
    // This is how far `x` lies below the mean, times `a + b`.
    let gap = (-x).mul_add(a + b, a);
    match x {
        0.0 | 1.0 => x,
        _ if is_at_0 || is_at_1 => f64::from(is_at_0),
        _ if a.max(b) <= MODEST_SHAPE || a.min(b) < TINY_SHAPE => incbet(a, b, x),
        _ if gap >= 0.0 => lower_tail([a, b], [x, 1.0 - x], gap),
        _ => 1.0 - lower_tail([b, a], [1.0 - x, x], -gap),
    }
}

/// Returns `ln_gamma(z)`, less Stirling's approximation of it.
fn stirling_error(z: f64) -> f64 {
    if z < 20.0 {
        return libm::lgamma(z) - (z - 0.5) * z.ln() + z - TAU.ln() / 2.0;
    }
    [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0]
        .iter()
        .fold(0.0, |sum, term| sum / (z * z) + term)
        / z
}

/// Returns the incomplete beta function below the mean, by the continued fraction of DiDonato and Morris (1992).
fn lower_tail([a, b]: [f64; 2], [x, y]: [f64; 2], gap: f64) -> f64 {
    let term = |shape: f64, at: f64, excess: f64| {
        shape * if excess > -0.5 { log1pmx(excess) } else { (at * (a + b) / shape).ln() - excess }
    };
    let exponent = term(a, x, -gap / a) + term(b, y, gap / b);
    if a.min(b) > HUGE_SHAPE {
        return libm::erfc((-exponent).sqrt()) / 2.0;
    }
    // This is `x^a y^b / B(a, b)`, with no large terms that cancel.
    let front = (a / (a + b) * b / TAU).sqrt()
        * (exponent + stirling_error(a + b) - stirling_error(a) - stirling_error(b)).exp();
    let mut fraction = a / (a + 1.0) * (gap + 1.0);
    let mut upper = fraction;
    let mut lower = 0.0;
    // It needs about as many steps as the cube root of the lesser shape.
    for m in (1..1 << 24).map(f64::from).take_while(|_| front > 0.0) {
        let shared = m * ((b - m) * x) / (a + 2.0 * m - 1.0);
        let numerator = (a + m - 1.0) / (a + 2.0 * m - 1.0) * ((a + b + m - 1.0) * x) * shared;
        let denominator = m + shared + (a + m) / (a + 2.0 * m + 1.0) * (gap + 1.0 + m * (1.0 + y));
        upper = denominator + numerator / upper;
        lower = (denominator + numerator * lower).recip();
        fraction *= upper * lower;
        if (upper * lower - 1.0).abs() <= f64::EPSILON {
            break;
        }
    }
    front / fraction
}
