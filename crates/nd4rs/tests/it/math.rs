//! The vectorised maths against higher precision.

use nd4rs::math;
use nd4rs::prelude::*;

use crate::support::*;

/// Returns how many units in the last place of a `T` lie between `found` and `wanted`.
fn ulps<T: Float>(found: T, wanted: f64) -> f64 {
    if !T::from_f64(wanted).is_finite() || !found.is_finite() {
        let same = found == T::from_f64(wanted) || (found.is_nan() && wanted.is_nan());
        return if same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(wanted.to_bits() & f64::INFINITY.to_bits());
    (found.to_f64() - wanted).abs() / binade.max(T::MIN_POSITIVE.to_f64()) / T::EPSILON.to_f64()
}

/// Checks a function against the system's `f64` one, whose own error is under 1 ULP.
macro_rules! check_bounds {
    ($singles:ident, $doubles:ident: $($name:ident $reference:expr),*) => {$({
        let (_case, reference) = (Case(stringify!($name).into()), $reference);
        let bound = f64::from(math::MAX_ULP.iter().find(|row| row.0 == stringify!($name)).unwrap().1);
        Model::of(&$singles).check_by(&$singles.$name(), |y, x| ulps(y, reference(f64::from(x))) <= bound);
        Model::of(&$doubles).check_by(&$doubles.$name(), |y, x| ulps(y, reference(x)) <= bound);
    })*};
}

#[test]
fn functions_keep_their_bounds() {
    let singles: Array<f32> = (0..=u32::MAX).step_by(49_999).map(f32::from_bits).collect();
    let mut rng = Rng::with_seed(40);
    let sample = |i| {
        if i % 4 == 0 {
            f64::from_bits(rng.u64(..))
        } else {
            760.0 * fraction::<f64>(&mut rng).powi(i % 4 * 4 - 3)
        }
    };
    let doubles: Array<f64> = (0..60_000).map(sample).collect();
    at_each_level(|| {
        check_bounds!(singles, doubles: exp f64::exp, exp_m1 f64::exp_m1, ln f64::ln, ln_1p f64::ln_1p, tanh f64::tanh,
            exp2 f64::exp2, log2 f64::log2, log10 f64::log10, sinh f64::sinh, cosh f64::cosh, tan f64::tan,
            asin f64::asin, acos f64::acos, atan f64::atan, asinh libm::asinh, atanh libm::atanh,
            acosh |x: f64| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
            sin f64::sin, cos f64::cos, erf libm::erf, erfc libm::erfc, cbrt libm::cbrt,
            sigmoid |x: f64| x.min(0.0).exp() / (1.0 + (-x.abs()).exp()));
    });
}

#[test]
fn a_cube_has_its_exact_root() {
    let doubles: Array<f64> = (-208_063..=208_063).step_by(7).map(f64::from).collect();
    let singles: Array<f32> = (-255..=255_i16).map(f32::from).collect();
    at_each_level(|| {
        assert_eq!((&doubles * &doubles * &doubles).cbrt(), doubles);
        assert_eq!((&singles * &singles * &singles).cbrt(), singles);
    });
}

#[test]
fn functions_of_two_keep_their_bounds() {
    fn check<T: Float>(rng: &mut Rng, any: fn(&mut Rng) -> T) {
        let ends = [
            T::ZERO,
            T::MIN_POSITIVE * T::EPSILON,
            T::MIN_POSITIVE,
            T::ONE,
            T::MAX,
            T::INFINITY,
            T::NAN,
        ];
        let ends = ends.into_iter().flat_map(|x| [x, -x]);
        let mut pairs: Vec<_> =
            ends.clone().flat_map(|x| ends.clone().map(move |y| (x, y))).collect();
        for _ in 0..50_000 {
            let x = any(rng);
            pairs.extend([(x, any(rng)), (x, x * T::from_f64(3.0 * fraction::<f64>(rng)))]);
        }
        let (x, y): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let (x, y) = (Array::from(x), Array::from(y));
        let (angles, lengths) = (y.atan2(&x).unwrap(), x.hypot(&y).unwrap());
        for (i, (x, y)) in pairs.into_iter().map(|(x, y)| (x.to_f64(), y.to_f64())).enumerate() {
            let angle = y.atan2(x);
            assert!(ulps(angles[i], angle) <= 2.0, "atan2({y:e}, {x:e})");
            assert!(angle.is_nan() || angles[i].is_sign_negative() == angle.is_sign_negative());
            assert!(ulps(lengths[i], x.hypot(y)) <= 2.0, "hypot({x:e}, {y:e})");
        }
    }
    at_each_level(|| {
        check(&mut Rng::with_seed(42), |rng| f32::from_bits(rng.u32(..)));
        check(&mut Rng::with_seed(43), |rng| f64::from_bits(rng.u64(..)));
    });
}

#[test]
fn whole_powers_and_their_logarithms_are_exact() {
    fn check<T: Float>(twos: std::ops::RangeInclusive<i32>, tens: std::ops::RangeInclusive<i32>) {
        let exponents =
            |range: &std::ops::RangeInclusive<i32>| range.clone().collect::<Array<_>>().cast::<T>();
        let powers: Array<T> = twos.clone().map(|n| libm::scalbn(1.0, n).cast()).collect();
        assert_eq!((exponents(&twos).exp2(), powers.log2()), (powers.clone(), exponents(&twos)));
        let powers: Array<T> =
            tens.clone().map(|n| format!("1e{n}").parse::<f64>().unwrap().cast()).collect();
        assert_eq!((powers.log10(), powers.map(math::log10)), (exponents(&tens), exponents(&tens)));
    }
    at_each_level(|| {
        check::<f32>(-149..=127, -37..=38);
        check::<f64>(-1074..=1023, -307..=308);
    });
}

#[test]
fn special_values_are_right_in_body_and_tail() {
    type Function = fn(&ArrayRef<f32>) -> Array<f32>;
    let (nan, inf, tiny) = (f32::NAN, f32::INFINITY, 1e-45);
    let table: [(Function, [f32; 6], [f32; 6]); 6] = [
        (|a| a.exp(), [nan, -inf, 95.0, -100.0, -0.0, inf], [nan, 0.0, inf, 3.8e-44, 1.0, inf]),
        (|a| a.ln(), [nan, 0.0, -3.0, inf, 1.0, tiny], [nan, -inf, nan, inf, 0.0, -103.27893]),
        (|a| a.tanh(), [200.0, -200.0, nan, -0.0, tiny, inf], [1.0, -1.0, nan, -0.0, tiny, 1.0]),
        (|a| a.sigmoid(), [120.0, -120.0, nan, 0.0, inf, -inf], [1.0, 0.0, nan, 0.5, 1.0, 0.0]),
        (|a| a.sin(), [nan, inf, -0.0, 0.0, -tiny, -inf], [nan, nan, -0.0, 0.0, -tiny, nan]),
        (|a| a.cos(), [nan, inf, -0.0, 0.0, -tiny, -inf], [nan, nan, 1.0, 1.0, 1.0, nan]),
    ];
    at_each_level(|| {
        for ((f, inputs, wanted), len) in
            table.into_iter().flat_map(|row| [6, 71, 200].map(|len| (row, len)))
        {
            let found = f(&inputs.into_iter().cycle().take(len).collect::<Array<_>>());
            Model::from_fn(&[len], |i| wanted[i[0] % 6])
                .check_by(&found, |a, b| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()));
        }
    });
}

#[test]
fn acosh_has_no_value_below_1() {
    assert!(array![0.5_f64, -1.0, -65504.0, -3e6, -1e300].acosh().is_nan().all());
}

#[test]
fn complex_logarithms_keep_their_digits_near_the_unit_circle() {
    // The real part is `ln(1 + y^2) / 2`, of which one term of the series is exact here.
    let ln = array![Complex64::new(1.0, 1e-10)].ln();
    assert!(ln.real().allclose(5e-21, 1e-15, 0.0) && ln.imag().allclose(1e-10, 1e-15, 0.0));
}

#[test]
fn an_awkward_element_does_not_change_its_neighbours() {
    let plain = Array::linspace(0.01_f64, 900.0, 1500);
    at_each_level(|| {
        for (f, awkward) in [(MathExt::sin as fn(&ArrayRef<f64>) -> _, 1e22), (MathExt::ln, 5e-324)]
        {
            let (mut mixed, mut wanted) = (plain.clone(), f(&plain));
            (mixed[700], wanted[700]) = (awkward, f(&array![awkward])[0]);
            assert_eq!(f(&mixed), wanted);
        }
    });
}

#[test]
fn the_roundings_of_a_reduced_angle_do_not_add_up_in_its_tangent() {
    // From NumPy's extended precision.
    let (x, wanted) = (1.4616136611970773e240_f64, -0.9940198637093788);
    at_each_level(|| assert!(ulps(array![x].tan()[0], wanted) <= 3.0));
    assert!(ulps(math::tan(x), wanted) <= 3.0);
}

#[test]
fn exp_is_the_same_on_every_layout() {
    cases(41, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, fraction::<f32>);
        laid.model().check_by(&laid.view().exp(), |y, x| {
            ulps(y, f64::from(x).exp()) <= 2.0 && y == array![x].exp()[[0]]
        });
    });
}

#[test]
fn powers_keep_their_bound() {
    let mut rng = Rng::with_seed(41);
    let odd = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let mut pairs: Vec<(f64, f64)> = odd.iter().flat_map(|&x| odd.map(|y| (x, y))).collect();
    for _ in 0..20_000 {
        let reach = [1e-3, 1.0, 30.0][rng.usize(..3)];
        let logarithm = reach * (2.0 * rng.f64() - 1.0);
        let ln_result = [80.0, 740.0][rng.usize(..2)] * (2.0 * rng.f64() - 1.0);
        pairs.push((logarithm.exp(), ln_result / logarithm));
    }
    let bases: Array<f64> = pairs.iter().map(|pair| pair.0).collect();
    let powers: Array<f64> = pairs.iter().map(|pair| pair.1).collect();
    at_each_level(|| {
        let doubles = bases.powf(&powers).unwrap();
        let singles = bases.cast::<f32>().powf(powers.cast::<f32>()).unwrap();
        for (i, &(x, y)) in pairs.iter().enumerate() {
            assert!(ulps(doubles[i], x.powf(y)) <= 1.0, "{x}^{y}");
            assert!(
                ulps(singles[i], f64::from(x as f32).powf(f64::from(y as f32))) <= 1.0,
                "{x}^{y}"
            );
        }
    });
}

#[test]
fn whole_powers_that_fit_are_exact() {
    let bases: Array<i64> = (-40..=40).collect();
    for power in 0..=9_u32 {
        let found = bases.cast::<f64>().powf(f64::from(power)).unwrap();
        Model::of(&bases).map(|x| x.pow(power) as f64).check(&found);
    }
}

#[test]
fn floored_division_agrees_with_integer_arithmetic() {
    let mut rng = Rng::with_seed(42);
    let tops: Array<i64> = (0..5000).map(|_| rng.i64(-1 << 53..1 << 53) >> rng.u32(..53)).collect();
    for divisor in [1_i64, 3, 7, 1000, 123_456_789] {
        // Both operands are eighths, which leaves the quotient as it is.
        let (x, y) = (tops.map(|top| top as f64 / 8.0), divisor as f64 / 8.0);
        let remainders = Model::of(&tops).map(|top| top.rem_euclid(divisor));
        remainders.map(|rest| rest as f64 / 8.0).check(&x.floor_mod(y).unwrap());
        remainders.check(&tops.floor_mod(divisor).unwrap());
        let halved = tops.map(|top| top / 4);
        let quotients = Model::of(&halved).map(|top| top.div_euclid(divisor));
        quotients.check(&halved.floor_div(divisor).unwrap());
        let floats = halved.cast::<f64>().floor_div(divisor as f64).unwrap();
        quotients.check(&floats.cast::<i64>());
    }
}

#[test]
fn erfinv_keeps_its_bound_in_each_range() {
    // These are mpmath's values.
    let table: [(f64, f64); _] = [
        (1e-300, 8.86226925452758e-301),
        (1e-09, 8.86226925452758e-10),
        (0.25, 0.2253120550121781),
        (0.5, 0.4769362762044699),
        (0.875, 1.0847870400692832),
        (0.99903, 2.332806469869509),
        (0.99904, 2.334862604315215),
        (0.9999997615814209, 3.6533224239902435),
        (0.9999999403953552, 3.832506856900711),
        (0.9999999999990905, 5.05125408524939),
        (0.9999999999999999, 5.8635847487551676),
    ];
    at_each_level(|| {
        for (y, wanted) in table {
            assert!(ulps(array![-y].erfinv()[0], -wanted) <= 4.0, "{y}");
            if f64::from(y as f32) == y {
                assert!(ulps(array![y as f32].erfinv()[0], wanted) <= 1.0, "{y}");
            }
        }
        let edges = array![1.0, -1.0, 1.5, f64::NAN, -0.0].erfinv();
        assert_eq!([edges[0], edges[1]], [f64::INFINITY, f64::NEG_INFINITY]);
        assert!(edges[2].is_nan() && edges[3].is_nan() && edges[4].is_sign_negative());
    });
}

#[test]
fn trigamma_sums_inverse_squares() {
    let mut wanted = std::f64::consts::PI.powi(2) / 6.0;
    for n in 1..40 {
        let found = array![f64::from(n)].polygamma(1);
        assert!((found[0] - wanted).abs() < 2e-15, "{n}");
        wanted -= 1.0 / f64::from(n * n);
    }
}

#[test]
fn the_sign_of_a_huge_or_tiny_complex_number_has_length_one() {
    let extremes = [f64::MAX, 5e-324].map(|part| nd4rs::Complex64::new(part, -part));
    for sign in &Array::from(extremes.to_vec()).sign() {
        assert!(
            ulps(sign.re, std::f64::consts::FRAC_1_SQRT_2) <= 2.0 && sign.im == -sign.re,
            "{sign}"
        );
    }
}
