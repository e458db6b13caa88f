//! Complex functions whose textbook formulas lose digits or overflow.

use nd_index::Complex64;

/// Near the unit circle, the logarithm of the rounded magnitude would keep few digits.
pub(crate) fn complex_ln(z: Complex64) -> Complex64 {
    let (a, b) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
    match z.norm_sqr() {
        0.5..2.0 => Complex64::new(b.mul_add(b, (a - 1.0) * (a + 1.0)).ln_1p() / 2.0, z.arg()),
        _ => z.ln(),
    }
}

/// Kahan's formula, which unlike `sinh / cosh` neither overflows nor cancels.
pub(super) fn complex_tanh(z: Complex64) -> Complex64 {
    if z.re.abs() > 22.0 {
        let im = 2.0 * (2.0 * z.im).sin() * (-2.0 * z.re.abs()).exp();
        return Complex64::new(z.re.signum(), im);
    }
    let (tan, sinh) = (z.im.tan(), z.re.sinh());
    let secant_squared = 1.0 + tan * tan;
    Complex64::new(secant_squared * z.re.cosh() * sinh, tan) / (1.0 + secant_squared * sinh * sinh)
}

pub(super) fn complex_tan(z: Complex64) -> Complex64 {
    let turned = complex_tanh(Complex64::new(-z.im, z.re));
    Complex64::new(turned.im, -turned.re)
}
