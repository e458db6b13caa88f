//! Measures the error of the vectorised maths, prints the manual's table, and fails on a broken bound.
//!
//! `f32` results are compared with `f64` functions, and `f64` results with 256-bit arithmetic.

use std::process::ExitCode;

use astro_float::{BigFloat, Consts, RoundingMode};
use nd_index::internal::{Level, greater, with_level};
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
    /// `None` where the `f64` function is libm's.
    exact: Option<Exact>,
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

fn functions() -> [Function; 9] {
    [
        function!(exp, f64::exp, 750.0, Some(|x, c| x.exp(BITS, ROUND, c))),
        function!(
            exp_m1,
            f64::exp_m1,
            750.0,
            Some(|x, c| x.exp(BITS, ROUND, c).sub(&big(1.0), BITS, ROUND))
        ),
        function!(ln, f64::ln, f64::MAX, Some(|x, c| x.ln(BITS, ROUND, c))),
        function!(
            ln_1p,
            f64::ln_1p,
            f64::MAX,
            Some(|x, c| x.add(&big(1.0), BITS, ROUND).ln(BITS, ROUND, c))
        ),
        function!(tanh, f64::tanh, 40.0, Some(|x, c| x.tanh(BITS, ROUND, c))),
        function!(
            sigmoid,
            sigmoid,
            750.0,
            Some(|x, c| x
                .neg()
                .exp(BITS, ROUND, c)
                .add(&big(1.0), BITS, ROUND)
                .reciprocal(BITS, ROUND))
        ),
        function!(sin, f64::sin, f64::MAX, Some(|x, c| x.sin(BITS, ROUND, c))),
        function!(cos, f64::cos, f64::MAX, Some(|x, c| x.cos(BITS, ROUND, c))),
        function!(erf, libm::erf, f64::MAX, None),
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

fn worst_double(function: &Function, exact: Exact, x: &ArrayRef<f64>) -> f64 {
    let mut constants = Consts::new().expect("there is memory for the constants");
    let [y, z] = (function.double)(x);
    Zip::new((x, y, z)).expect("the shapes are equal").fold(0.0, |worst, (x, y, z)| {
        let wanted = (function.reference)(x);
        // For tiny arguments, the first term of each series is exact but `ln`'s.
        let is_plain = x.abs() > function.limit || (x.abs() < 1e-40 && function.name != "ln");
        if is_plain || ![y, z, wanted].iter().all(|v| v.is_finite()) || wanted == 0.0 {
            return greater(worst, greater(error(y, wanted), error(z, wanted)));
        }
        let (exact, unit) = (exact(&big(x), &mut constants), big(spacing::<f64>(wanted)));
        let ulps = |found: f64| {
            let ulps = big(found).sub(&exact, BITS, ROUND).div(&unit, 64, ROUND);
            ulps.abs().to_string().parse().unwrap_or(f64::NAN)
        };
        greater(worst, greater(ulps(y), ulps(z)))
    })
}

/// Prints the table, and tells whether every bound holds.
fn report(step: usize, samples: usize) -> bool {
    println!("| Function | Bound | Worst `f32` | Worst `f64` |\n|---|---|---|---|");
    let (inputs, mut holds) = (doubles(samples), true);
    for (function, &(name, bound)) in functions().iter().zip(MAX_ULP) {
        assert_eq!(function.name, name);
        let (single, double) = (
            worst_single(function, step),
            function.exact.map(|exact| worst_double(function, exact, &inputs)),
        );
        println!(
            "| `{name}` | {bound} | {single:.2} | {} |",
            double.map_or("libm's".into(), |ulps| format!("{ulps:.2}"))
        );
        holds &= greater(single, double.unwrap_or(0.0)) <= bound.into();
    }
    holds
}

fn main() -> ExitCode {
    let quick = |level| {
        println!("\n{level:?}\n");
        with_level(level, || report(4099, 1500))
    };
    let holds = match std::env::args().any(|argument| argument == "--quick") {
        true => Level::supported().all(quick),
        false => report(1, 100_000),
    };
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
