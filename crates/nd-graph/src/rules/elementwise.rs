//! The element-wise operations.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

use nd_index::Result;
use nd_tensor::op::Elementwise;
use nd_tensor::{Tensor, where_};

use super::step::{Backward, Shares, ratio};

/// `sqrt(2 / pi)`.
const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The weight of the cube in `gelu_tanh`.
const GELU_CUBE: f64 = 0.044_715;

pub(super) fn shares(op: Elementwise, step: &Backward<'_>) -> Result<Shares> {
    // The gradient of a sum is one number, broadcast, and stays so for as long as it can.
    let whole = step.g();
    let g = whole.distinct().unwrap_or_else(|| whole.clone());
    let spread = |share: Tensor| match share.shape() == whole.shape() {
        true => Ok(share),
        false => share.broadcast_to(whole.shape()),
    };
    let of_operand = |number: usize| match step.wants(number) && !is_level(op, number) {
        true => share(op, number, &g, step).and_then(spread).map(Some),
        false => Ok(None),
    };
    (0..step.arity()).map(of_operand).collect()
}

/// Tells whether the result stands still as an operand moves, but for jumps.
fn is_level(op: Elementwise, number: usize) -> bool {
    use Elementwise::*;
    match op {
        Copysign | Nextafter => number == 1,
        Sign | Signum | Floor | Ceil | Round | RoundTiesEven | RoundTo(_) | Trunc | FloorDiv
        | Arg => true,
        _ => matches!(op, Pow(0) | Powi(0)),
    }
}

/// Returns `g` where `own` is greater, and half of it at a tie.
fn if_greater(g: &Tensor, own: &Tensor, other: &Tensor) -> Result<Tensor> {
    where_(own.greater(other)?, g, where_(own.equal(other)?, g.try_mul(0.5)?, 0)?)
}

/// Returns `1 - x^2`, without cancelling near 1.
fn one_less_square(x: &Tensor) -> Result<Tensor> {
    x.rsub(1)?.try_mul(x.try_add(1)?)
}

/// Returns `power * ln(base)`, which is 0 if both are.
fn log_power(base: &Tensor, power: &Tensor) -> Result<Tensor> {
    power.try_mul(where_(power.equal(0)?.try_bitand(base.equal(0)?)?, 1, base)?.ln()?)
}

fn share(op: Elementwise, number: usize, g: &Tensor, step: &Backward<'_>) -> Result<Tensor> {
    use Elementwise::*;
    let x = || step.x(0);
    let y = || step.x(1);
    let out = || step.out(0);
    let own = || step.x(number);
    let other = || step.x(1 - number);
    match (op, number) {
        (Add | Fract | Conj | Nextafter, _)
        | (Sub | Rem | FloorMod | IeeeRemainder, 0)
        | (Rsub, 1) => Ok(g.clone()),
        (Neg | Sub | Rsub, _) => g.try_neg(),
        (Mul, _) => g.try_mul(other()),
        (Div, 0) | (Rdiv, 1) => g.try_div(other()),
        (Div | Rdiv, _) => g.try_mul(out().try_div(own())?)?.try_neg(),
        (Rem | FloorMod | IeeeRemainder, _) => {
            g.try_mul(out().try_sub(x())?.try_div(y())?.round()?)
        }
        (Where, 1) => where_(x(), g, 0),
        (Where, _) => where_(x(), 0, g),

        (Abs, _) => g.try_mul(x().sign()?),
        (Copysign, _) => g.try_mul(x().sign()?.try_mul(y().signum()?)?),
        (Recip, _) => g.try_mul(out().square()?)?.try_neg(),
        (Square, _) => g.try_mul(2)?.try_mul(x()),
        (Sqrt, _) => g.try_mul(0.5)?.try_div(out()),
        (Rsqrt, _) => g.try_mul(-0.5)?.try_mul(out().try_div(x())?),
        (Cbrt, _) => g.try_div(3)?.try_div(out().square()?),
        (Hypot, _) => g.try_mul(ratio(own(), out())?),
        (Pow(n), _) => g.try_mul(n)?.try_mul(x().pow(n - 1)?),
        (Powi(i32::MIN), _) => g.try_mul(i32::MIN)?.try_mul(out().try_div(x())?),
        (Powi(n), _) => g.try_mul(n)?.try_mul(x().powi(n - 1)?),
        (Powf, 0) => {
            let base = where_(x().equal(0)?.try_bitand(y().equal(0)?)?, 1, x())?;
            g.try_mul(y())?.try_mul(base.powf(y().try_sub(1)?)?)
        }
        (Powf, _) => g.try_mul(out().try_mul(where_(x().equal(0)?, 1, x())?.ln()?)?),

        (Exp, _) => g.try_mul(out()),
        (Exp2, _) => g.try_mul(LN_2)?.try_mul(out()),
        (ExpM1, _) => g.try_mul(x().exp()?),
        (Ln, _) => g.try_div(x()),
        (Ln1p, _) => g.try_div(x().try_add(1)?),
        (Log2, _) => g.try_mul(LOG2_E)?.try_div(x()),
        (Log10, _) => g.try_mul(LOG10_E)?.try_div(x()),
        (Logaddexp, _) => {
            let are_one_infinity = x().equal(y())?.try_bitand(x().is_infinite()?)?;
            g.try_mul(where_(are_one_infinity, 0, own().try_sub(other())?)?.sigmoid()?)
        }

        (Sin, _) => g.try_mul(x().cos()?),
        (Cos, _) => g.try_neg()?.try_mul(x().sin()?),
        (Tan, _) => g.try_mul(out().square()?.try_add(1)?),
        (Asin, _) => g.try_mul(one_less_square(x())?.rsqrt()?),
        (Acos, _) => g.try_neg()?.try_mul(one_less_square(x())?.rsqrt()?),
        (Atan, _) => g.try_div(x().square()?.try_add(1)?),
        (Atan2, _) => {
            let radius = x().hypot(y())?;
            let sign = if number == 0 { 1 } else { -1 };
            g.try_mul(sign)?.try_mul(ratio(&ratio(other(), &radius)?, &radius)?)
        }
        (Sinh, _) => g.try_mul(x().cosh()?),
        (Cosh, _) => g.try_mul(x().sinh()?),
        (Tanh, _) => g.try_mul(one_less_square(out())?),
        (Asinh, _) => g.try_div(x().hypot(1)?),
        (Acosh, _) => g.try_mul(x().try_sub(1)?.rsqrt()?.try_mul(x().try_add(1)?.rsqrt()?)?),
        (Atanh, _) => g.try_div(one_less_square(x())?),
        (ToDegrees, _) => g.to_degrees(),
        (ToRadians, _) => g.to_radians(),

        (Erf | Erfc, _) => {
            let scale = if op == Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI };
            g.try_mul(scale)?.try_mul(x().square()?.try_neg()?.exp()?)
        }
        (Erfinv, _) => g.try_div(FRAC_2_SQRT_PI)?.try_mul(out().square()?.exp()?),
        (Gamma, _) => g.try_mul(out().try_mul(x().digamma()?)?),
        (LnGamma, _) => g.try_mul(x().digamma()?),
        (Digamma, _) => g.try_mul(x().polygamma(1)?),
        (Polygamma(n), _) => g.try_mul(x().polygamma(n.saturating_add(1))?),
        (Gammainc | Gammaincc, 1) => {
            let log_density =
                log_power(y(), &x().try_sub(1)?)?.try_sub(y())?.try_sub(x().ln_gamma()?)?;
            g.try_mul(if op == Gammainc { 1 } else { -1 })?.try_mul(log_density.exp()?)
        }
        (Betainc, 2) => {
            let log_beta =
                x().ln_gamma()?.try_add(y().ln_gamma()?)?.try_sub(x().try_add(y())?.ln_gamma()?)?;
            let powers = log_power(own(), &x().try_sub(1)?)?
                .try_add(log_power(&own().rsub(1)?, &y().try_sub(1)?)?)?;
            g.try_mul(powers.try_sub(log_beta)?.exp()?)
        }
        (Gammainc | Gammaincc | Betainc, _) => Err(step.no_rule("in its shape parameters")),

        (Maximum, _) => if_greater(g, own(), other()),
        (Minimum, _) => if_greater(g, other(), own()),
        (Fmax | Fmin, _) => {
            let ordered = share(if op == Fmax { Maximum } else { Minimum }, number, g, step)?;
            where_(other().is_nan()?.try_bitand(own().is_nan()?.try_not()?)?, g, ordered)
        }
        (Clamp | ClampEach, 2) => if_greater(g, &x().maximum(y())?, own()),
        (Clamp | ClampEach, _) => {
            if_greater(&if_greater(g, step.x(2), &x().maximum(y())?)?, own(), other())
        }
        (NanToNum, 0) => where_(x().is_finite()?, g, 0),
        (NanToNum, _) => where_(x().is_nan()?, g, 0),

        (Sigmoid, _) => g.try_mul(out().try_mul(out().rsub(1)?)?),
        (LogSigmoid, _) => g.try_mul(x().try_neg()?.sigmoid()?),
        (Relu, _) => where_(out().greater(0)?, g, 0),
        (LeakyRelu(slope), _) => where_(x().less(0)?, g.try_mul(slope)?, g),
        (Elu(alpha), _) => {
            let is_negative = x().less(0)?;
            let slope = where_(&is_negative, x(), 0)?.exp()?.try_mul(alpha)?;
            where_(is_negative, g.try_mul(slope)?, g)
        }
        (Gelu, _) => {
            let below = x().try_mul(FRAC_1_SQRT_2)?.erf()?.try_add(1)?;
            let density = x().square()?.try_mul(-0.5)?.exp()?.try_mul(SQRT_2_OVER_PI)?;
            g.try_mul(0.5)?.try_mul(below.try_add(x().try_mul(density)?)?)
        }
        (GeluTanh, _) => {
            // Beyond this the slope is 0 or 1, and the cube may overflow.
            let x = x().clamp(-30, 30)?;
            let square = x.square()?;
            let inner = square
                .try_mul(GELU_CUBE)?
                .try_add(1)?
                .try_mul(&x)?
                .try_mul(2.0 * SQRT_2_OVER_PI)?;
            let slope =
                square.try_mul(3.0 * GELU_CUBE)?.try_add(1)?.try_mul(2.0 * SQRT_2_OVER_PI)?;
            g.try_mul(gated_slope(&inner.sigmoid()?, &x.try_mul(slope)?)?)
        }
        (Softplus, _) => g.try_mul(x().sigmoid()?),
        (Softsign, _) => g.try_div(x().abs()?.try_add(1)?.square()?),
        (Swish, _) => g.try_mul(gated_slope(&x().sigmoid()?, x())?),

        (
            Sign | Signum | Floor | Ceil | Round | RoundTiesEven | RoundTo(_) | Trunc | FloorDiv
            | Arg,
            _,
        ) => {
            unreachable!("{op:?} is level")
        }
        (
            Bitand | Bitor | Bitxor | Not | Shl | Shr | Equal | NotEqual | Less | LessEqual
            | Greater | GreaterEqual | PowEach | CountOnes | RotateLeft(_) | RotateRight(_) | IsNan
            | IsInfinite | IsFinite | IsSignNegative,
            _,
        ) => unreachable!("{op:?} gives no float"),
    }
}

/// Returns the slope of `x * gate`, for a gate that is the sigmoid of `u`. `rate` is `x` times the slope of `u`.
fn gated_slope(gate: &Tensor, rate: &Tensor) -> Result<Tensor> {
    gate.try_mul(gate.rsub(1)?.try_mul(rate)?.try_add(1)?)
}
