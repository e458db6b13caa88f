//! Measures the error of the vectorised maths, prints the manual's table, and fails on a broken bound.
//!
//! `f32` results are compared with `f64` functions, and `f64` results with 256-bit arithmetic.

use std::process::ExitCode;

use astro_float::{BigFloat, Consts, RoundingMode};
use nd_index::kernel::greater;
use nd_index::simd::{Level, with_level};
use nd4rs::math::{self, MAX_ULP};
use nd4rs::prelude::*;

const BITS: usize = 256;
const ROUND: RoundingMode = RoundingMode::ToEven;

type Exact = fn(&BigFloat, &mut Consts) -> BigFloat;

struct Function {
    name: &'static str,
    /// The array method, which may fuse its steps, and the function of `math`, which does not.
    single: fn(&ArrayRef<f32>) -> [Array<f32>; 2],
    double: fn(&ArrayRef<f64>) -> [Array<f64>; 2],
    reference: fn(f64) -> f64,
    exact: Exact,
    /// Beyond this size, `reference` is as good as exact.
    limit: f64,
}

macro_rules! function {
    ($name:ident, $reference:expr, $limit:expr, $exact:expr) => {{
        fn both_ways<T: Float>(x: &ArrayRef<T>) -> [Array<T>; 2] {
            [x.$name(), x.map(math::$name)]
        }
        Function {
            name: stringify!($name),
            single: both_ways,
            double: both_ways,
            reference: $reference,
            exact: $exact,
            limit: $limit,
        }
    }};
}

fn big(x: f64) -> BigFloat {
    // Subnormals are scaled up, to go through the conversion as normal numbers.
    let boost = if x.is_subnormal() { 2_f64.powi(64) } else { 1.0 };
    BigFloat::from_f64(x * boost, BITS).div(&BigFloat::from_f64(boost, BITS), BITS, ROUND)
}

fn sigmoid(x: f64) -> f64 {
    if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
}

/// Sums the Taylor series, whose terms cancel by fewer than 60 bits below 6.5.
fn erf(x: &BigFloat, constants: &mut Consts) -> BigFloat {
    let (step, mut power, mut sum) = (x.mul(x, BITS, ROUND).neg(), x.clone(), x.clone());
    for n in (1..200).map(f64::from) {
        power = power.mul(&step, BITS, ROUND).div(&big(n), BITS, ROUND);
        sum = sum.add(&power.div(&big(2.0 * n + 1.0), BITS, ROUND), BITS, ROUND);
    }
    sum.add(&sum, BITS, ROUND).div(&constants.pi(BITS, ROUND).sqrt(BITS, ROUND), BITS, ROUND)
}

/// From 5 on, it takes Laplace's continued fraction.
fn erfc(x: &BigFloat, constants: &mut Consts) -> BigFloat {
    if x.abs() < big(5.0) {
        return big(1.0).sub(&erf(x, constants), BITS, ROUND);
    }
    let size = x.abs();
    let deeper = |below: BigFloat, n: i32| {
        size.add(&big(f64::from(n) / 2.0).div(&below, BITS, ROUND), BITS, ROUND)
    };
    let divisor = (1..200).rev().fold(size.clone(), deeper);
    let divisor = divisor.mul(&constants.pi(BITS, ROUND).sqrt(BITS, ROUND), BITS, ROUND);
    let tail = x.mul(x, BITS, ROUND).neg().exp(BITS, ROUND, constants).div(&divisor, BITS, ROUND);
    if x.is_negative() { big(2.0).sub(&tail, BITS, ROUND) } else { tail }
}

fn functions() -> [Function; MAX_ULP.len()] {
    [
        function!(exp, f64::exp, 750.0, |x, c| x.exp(BITS, ROUND, c)),
        function!(exp2, f64::exp2, 1100.0, |x, c| x
            .mul(&c.ln_2(BITS, ROUND), BITS, ROUND)
            .exp(BITS, ROUND, c)),
        function!(exp_m1, f64::exp_m1, 750.0, |x, c| x.exp(BITS, ROUND, c).sub(
            &big(1.0),
            BITS,
            ROUND
        )),
        function!(ln, f64::ln, f64::MAX, |x, c| x.ln(BITS, ROUND, c)),
        function!(log2, f64::log2, f64::MAX, |x, c| x.ln(BITS, ROUND, c).div(
            &c.ln_2(BITS, ROUND),
            BITS,
            ROUND
        )),
        function!(log10, f64::log10, f64::MAX, |x, c| x.ln(BITS, ROUND, c).div(
            &c.ln_10(BITS, ROUND),
            BITS,
            ROUND
        )),
        function!(ln_1p, f64::ln_1p, f64::MAX, |x, c| x
            .add(&big(1.0), BITS, ROUND)
            .ln(BITS, ROUND, c)),
        function!(tanh, f64::tanh, 40.0, |x, c| x.tanh(BITS, ROUND, c)),
        function!(sinh, f64::sinh, 750.0, |x, c| x.sinh(BITS, ROUND, c)),
        function!(cosh, f64::cosh, 750.0, |x, c| x.cosh(BITS, ROUND, c)),
        function!(asinh, libm::asinh, f64::MAX, |x, c| x.asinh(BITS, ROUND, c)),
        function!(acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, f64::MAX, |x, c| x
            .acosh(BITS, ROUND, c)),
        function!(atanh, libm::atanh, 1.0, |x, c| x.atanh(BITS, ROUND, c)),
        function!(sigmoid, sigmoid, 750.0, |x, c| x
            .neg()
            .exp(BITS, ROUND, c)
            .add(&big(1.0), BITS, ROUND)
            .reciprocal(BITS, ROUND)),
        function!(sin, f64::sin, f64::MAX, |x, c| x.sin(BITS, ROUND, c)),
        function!(cos, f64::cos, f64::MAX, |x, c| x.cos(BITS, ROUND, c)),
        function!(tan, f64::tan, f64::MAX, |x, c| x.tan(BITS, ROUND, c)),
        function!(asin, f64::asin, f64::MAX, |x, c| x.asin(BITS, ROUND, c)),
        function!(acos, f64::acos, f64::MAX, |x, c| x.acos(BITS, ROUND, c)),
        function!(atan, f64::atan, f64::MAX, |x, c| x.atan(BITS, ROUND, c)),
        function!(erf, libm::erf, 6.5, erf),
        function!(erfc, libm::erfc, 28.0, erfc),
        function!(cbrt, libm::cbrt, f64::MAX, |x, _| x.cbrt(BITS, ROUND)),
    ]
}

/// Returns the gap between neighbouring `T`s at `x`.
fn spacing<T: Float>(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & f64::INFINITY.to_bits()).max(T::MIN_POSITIVE.to_f64())
        * T::EPSILON.to_f64()
}

/// Returns the error of `found`. NaN, infinities and the signs of zeros must be exactly right.
fn error<T: Float>(found: T, wanted: f64) -> f64 {
    let rounded = T::from_f64(wanted);
    if found.is_finite() && rounded.is_finite() && wanted != 0.0 {
        return (found.to_f64() - wanted).abs() / spacing::<T>(wanted);
    }
    let is_same = found == rounded && found.is_sign_negative() == rounded.is_sign_negative();
    if is_same || (found.is_nan() && wanted.is_nan()) { 0.0 } else { f64::INFINITY }
}

/// Returns the worst error on every `step`-th `f32`.
fn worst_single(function: &Function, step: usize) -> f64 {
    let worst_from = |first: u64| {
        let x: Array<f32> = (first..1 << 32)
            .step_by(step)
            .take(1 << 20)
            .map(|bits| f32::from_bits(bits as u32))
            .collect();
        let [y, z] = (function.single)(&x);
        let worse = |(x, y, z): (f32, f32, f32)| {
            let wanted = (function.reference)(x.into());
            greater(error(y, wanted), error(z, wanted))
        };
        Zip::new((x, y, z)).expect("the shapes are equal").with_cost(50).reduce(0.0, worse, greater)
    };
    (0..1 << 32).step_by(step << 20).map(worst_from).fold(0.0, greater)
}

/// Returns special values, and then `count` inputs: of every size, of moderate size, near 1, and
/// near multiples of pi/2.
fn doubles(count: usize) -> Array<f64> {
    let mut rng = fastrand::Rng::with_seed(1);
    // The last of these is the closest that any `f64` comes to a multiple of pi/2.
    let special = [
        0.0,
        5e-324,
        f64::MIN_POSITIVE,
        1.0,
        709.78,
        745.1,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
        6381956970095103.0 * 2_f64.powi(797),
    ];
    let sample = |i: usize| match (i % 5, 2.0 * rng.f64() - 1.0) {
        (0, _) => f64::from_bits(rng.u64(..)),
        (1, share) => share * 2_f64.powi(rng.i32(-30..11)),
        (2, share) => share * 4.0,
        (3, share) => 1.0 + share * 2_f64.powi(-rng.i32(0..52)),
        (_, share) => (share * 2_f64.powi(rng.i32(0..24))).round() * std::f64::consts::FRAC_PI_2,
    };
    special.into_iter().flat_map(|x| [x, -x]).chain((0..count).map(sample)).collect()
}

fn worst_double(function: &Function, x: &ArrayRef<f64>) -> f64 {
    let mut constants = Consts::new().expect("there is memory for the constants");
    let [y, z] = (function.double)(x);
    Zip::new((x, y, z)).expect("the shapes are equal").fold(0.0, |worst, (x, y, z)| {
        let wanted = (function.reference)(x);
        // For a tiny argument, a series is exact in its first term. A logarithm has none.
        let is_plain = x.abs() > function.limit || (x.abs() < 1e-40 && wanted.abs() < 2.0);
        if is_plain || ![y, z, wanted].iter().all(|v| v.is_finite()) || wanted == 0.0 {
            return greater(worst, greater(error(y, wanted), error(z, wanted)));
        }
        let (exact, unit) =
            ((function.exact)(&big(x), &mut constants), big(spacing::<f64>(wanted)));
        let ulps = |found: f64| {
            let ulps = big(found).sub(&exact, BITS, ROUND).div(&unit, 64, ROUND);
            ulps.abs().to_string().parse().unwrap_or(f64::NAN)
        };
        greater(worst, greater(ulps(y), ulps(z)))
    })
}

/// Prints the rows of `names`, or else all, and tells whether their bounds hold.
fn report(names: &[String], step: usize, samples: usize) -> bool {
    println!("| Function | Bound | Worst `f32` | Worst `f64` |\n|---|---|---|---|");
    let (inputs, mut holds) = (doubles(samples), true);
    for (function, &(name, bound)) in functions().iter().zip(MAX_ULP) {
        assert_eq!(function.name, name);
        if !names.is_empty() && !names.iter().any(|wanted| wanted == name) {
            continue;
        }
        let (single, double) = (worst_single(function, step), worst_double(function, &inputs));
        println!("| `{name}` | {bound} | {single:.2} | {double:.2} |");
        holds &= greater(single, double) <= bound.into();
    }
    holds
}

fn main() -> ExitCode {
    let (flags, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument == "--quick");
    if let Some(name) = names.iter().find(|name| MAX_ULP.iter().all(|row| row.0 != *name)) {
        eprintln!("`math` has no function {name:?} of one argument");
        return ExitCode::FAILURE;
    }
    let quick = |level| {
        println!("\n{level:?}\n");
        with_level(level, || report(&names, 4099, 1500))
    };
    let holds = match flags.is_empty() {
        false => Level::supported().all(quick),
        true => report(&names, 1, 100_000),
    };
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
