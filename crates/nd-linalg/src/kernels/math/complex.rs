//! Complex functions, with the special values of C99's annex G. The textbook formulas would lose digits or
//! overflow. Those of the inverse functions are from Kahan's "Branch Cuts for Complex Elementary Functions".

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

use nd_index::Complex64;

/// From this size on, 1 is nothing beside a number's square, which might overflow.
const LARGE: f64 = 1e150;
/// From here on, `exp` overflows, though its product with a sine may not.
const EXP_LIMIT: f64 = 709.0;

const fn complex(re: f64, im: f64) -> Complex64 {
    Complex64::new(re, im)
}

fn size(z: Complex64) -> f64 {
    z.re.abs().max(z.im.abs())
}

/// Returns `-i f(i z)`, which makes a circular function of a hyperbolic one.
fn turned(f: fn(Complex64) -> Complex64, z: Complex64) -> Complex64 {
    let value = f(complex(-z.im, z.re));
    complex(value.im, -value.re)
}

pub fn sqrt(z: Complex64) -> Complex64 {
    const SCALE: f64 = (1_u64 << 53) as f64;
    let Complex64 { re: x, im: y } = z;
    let root = match size(z) {
        _ if y.is_infinite() => return complex(f64::INFINITY, y),
        _ if x.is_infinite() => x.abs(),
        _ if z == Complex64::ZERO => return complex(0.0, y),
        1e300.. => 2.0 * ((x.abs() / 4.0).midpoint((x / 4.0).hypot(y / 4.0))).sqrt(),
        ..1e-300 => {
            let [x, y] = [x, y].map(|part| part * SCALE * SCALE);
            x.abs().midpoint(x.hypot(y)).sqrt() / SCALE
        }
        _ => x.abs().midpoint(x.hypot(y)).sqrt(),
    };
    let other = y / (2.0 * root);
    if x >= 0.0 { complex(root, other) } else { complex(other.abs(), root.copysign(y)) }
}

/// Returns `e^x * factor`, with no overflow in between.
fn times_exp(x: f64, factor: f64) -> f64 {
    if x < EXP_LIMIT { x.exp() * factor } else { (x / 2.0).exp() * factor * (x / 2.0).exp() }
}

pub(super) fn exp(z: Complex64) -> Complex64 {
    match (z.re, z.im) {
        (x, 0.0) => complex(x.exp(), z.im),
        (f64::NEG_INFINITY, y) if !y.is_finite() => Complex64::ZERO,
        (f64::INFINITY, y) if !y.is_finite() => complex(z.re, f64::NAN),
        (x, y) => complex(times_exp(x, y.cos()), times_exp(x, y.sin())),
    }
}

pub(super) fn exp_m1(z: Complex64) -> Complex64 {
    let power = exp(z);
    let re = if z.re.abs() < 1.0 {
        z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2)
    } else {
        power.re - 1.0
    };
    complex(re, power.im)
}

/// Returns `ln |z|`. Near the unit circle, the logarithm of the rounded magnitude would keep few digits.
fn ln_magnitude(z: Complex64) -> f64 {
    let larger = size(z);
    let smaller = z.re.abs().min(z.im.abs());
    match z.norm_sqr() {
        0.5..2.0 => smaller.mul_add(smaller, (larger - 1.0) * (larger + 1.0)).ln_1p() / 2.0,
        _ if larger > LARGE => (z / 2.0).norm().ln() + LN_2,
        _ if larger < f64::MIN_POSITIVE => (z * LARGE).norm().ln() - LARGE.ln(),
        _ => z.norm().ln(),
    }
}

pub(crate) fn ln(z: Complex64) -> Complex64 {
    complex(ln_magnitude(z), z.arg())
}

pub(super) fn log2(z: Complex64) -> Complex64 {
    ln(z) * LOG2_E
}

pub(super) fn log10(z: Complex64) -> Complex64 {
    ln(z) * LOG10_E
}

pub(super) fn ln_1p(z: Complex64) -> Complex64 {
    let sum = complex(1.0 + z.re, z.im);
    if size(z) < 0.5 {
        complex(z.re.mul_add(2.0 + z.re, z.im * z.im).ln_1p() / 2.0, sum.arg())
    } else {
        ln(sum)
    }
}

/// Returns `[sinh(x) * a, cosh(x) * b]`, with no overflow in between.
fn hyperbolic(x: f64, a: f64, b: f64) -> [f64; 2] {
    if x.abs() < EXP_LIMIT {
        [x.sinh() * a, x.cosh() * b]
    } else {
        [x.signum() * a, b]
            .map(|factor| (x.abs() / 2.0).exp() / 2.0 * factor * (x.abs() / 2.0).exp())
    }
}

pub(super) fn sinh(z: Complex64) -> Complex64 {
    match (z.re, z.im) {
        (x, 0.0) => complex(x.sinh(), z.im),
        (x, y) if !y.is_finite() && (x == 0.0 || x.is_infinite()) => complex(x, f64::NAN),
        (x, y) => {
            let [re, im] = hyperbolic(x, y.cos(), y.sin());
            complex(re, im)
        }
    }
}

pub(super) fn cosh(z: Complex64) -> Complex64 {
    match (z.re, z.im) {
        (x, 0.0) => complex(x.cosh(), z.im * 1_f64.copysign(x)),
        (0.0, y) if !y.is_finite() => complex(f64::NAN, 0.0),
        (x, y) if !y.is_finite() && x.is_infinite() => complex(f64::INFINITY, f64::NAN),
        (x, y) => {
            let [im, re] = hyperbolic(x, y.sin(), y.cos());
            complex(re, im)
        }
    }
}

pub(super) fn tanh(z: Complex64) -> Complex64 {
    match (z.re, z.im) {
        (x, 0.0) => complex(x.tanh(), z.im),
        (0.0, y) if !y.is_finite() => complex(z.re, f64::NAN),
        (x, y) if !y.is_finite() && x.is_infinite() => complex(x.signum(), 0_f64.copysign(y)),
        (x, y) if y.is_finite() && x.abs() > 22.0 => {
            complex(x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp())
        }
        (x, y) => {
            let tan = y.tan();
            let sinh = x.sinh();
            let secant_squared = 1.0 + tan * tan;
            complex(secant_squared * x.cosh() * sinh, tan) / (1.0 + secant_squared * sinh * sinh)
        }
    }
}

pub(super) fn sin(z: Complex64) -> Complex64 {
    turned(sinh, z)
}

pub(super) fn cos(z: Complex64) -> Complex64 {
    cosh(complex(-z.im, z.re))
}

pub(super) fn tan(z: Complex64) -> Complex64 {
    turned(tanh, z)
}

pub(super) fn asinh(z: Complex64) -> Complex64 {
    let Complex64 { re: x, im: y } = z;
    if y == 0.0 {
        return complex(libm::asinh(x), y);
    }
    if size(z) > LARGE {
        return complex((ln_magnitude(z) + LN_2).copysign(x), y.atan2(x.abs()));
    }
    let a = sqrt(complex(1.0 + y, -x));
    let b = sqrt(complex(1.0 - y, x));
    complex(libm::asinh(a.re * b.im - b.re * a.im), y.atan2(a.re * b.re - a.im * b.im))
}

pub(super) fn acos(z: Complex64) -> Complex64 {
    let Complex64 { re: x, im: y } = z;
    if x == 0.0 {
        return complex(FRAC_PI_2, -libm::asinh(y));
    }
    if size(z) > LARGE {
        return complex(y.abs().atan2(x), -(ln_magnitude(z) + LN_2).copysign(y));
    }
    let a = sqrt(complex(1.0 - x, -y));
    let b = sqrt(complex(1.0 + x, y));
    complex(2.0 * a.re.atan2(b.re), libm::asinh(b.re * a.im - b.im * a.re))
}

pub(super) fn acosh(z: Complex64) -> Complex64 {
    let angle = acos(z);
    complex(angle.im.abs(), angle.re.copysign(z.im))
}

pub(super) fn atanh(z: Complex64) -> Complex64 {
    let x = z.re.abs();
    let y = z.im.abs();
    let (re, im) = match (x, y) {
        (0.0, _) => (0.0, y.atan()),
        _ if z.re.is_infinite() || z.im.is_infinite() => {
            (0.0, if y.is_nan() { y } else { FRAC_PI_2 })
        }
        _ if z.is_nan() => (f64::NAN, f64::NAN),
        _ if size(z) > LARGE => (x / 4.0 / (z / 2.0).norm() / (z / 2.0).norm(), FRAC_PI_2),
        (1.0, 0.0) => (f64::INFINITY, 0.0),
        (1.0, _) if y < 1.0 / LARGE => ((LN_2 - y.ln()) / 2.0, FRAC_PI_2 / 2.0),
        _ => (
            (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0,
            (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0,
        ),
    };
    complex(re.copysign(z.re), im.copysign(z.im))
}

pub(super) fn asin(z: Complex64) -> Complex64 {
    turned(asinh, z)
}

pub(super) fn atan(z: Complex64) -> Complex64 {
    turned(atanh, z)
}
