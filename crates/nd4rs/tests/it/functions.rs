//! The element-wise methods. The tables are from NumPy 2.4 and SciPy.

#![allow(clippy::approx_constant)]

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};

use crate::support::*;

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

#[track_caller]
fn check<T: Float>(name: &str, found: &ArrayRef<T>, wanted: [f64; 6]) {
    let (_case, tolerance) =
        (Case(format!("{name} of {}", T::DTYPE)), (4.0 * T::EPSILON.to_f64()).max(1e-13));
    Model { shape: vec![6], data: wanted.into() }.check_by(&found.cast::<f64>(), |a, b| {
        a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * b.abs().max(0.25)
    });
}

#[rustfmt::skip]
fn check_table<T: Float>() -> Result<()> {
    let x = array![-2.5, -0.75, 0.0, 0.5, 1.5, 3.0].cast::<T>();
    let y = array![2.0, -0.5, 3.0, -4.0, 1.5, 0.625].cast::<T>();
    macro_rules! table {
        ($try:tt $($name:ident $inplace:ident($($arg:expr),*) = $wanted:expr;)*) => {$(
            let mut z = x.clone();
            table!(@call $try z.$inplace($($arg),*));
            check(stringify!($name), &table!(@call $try x.$name($($arg),*)), $wanted);
            check(stringify!($inplace), &z, $wanted);
        )*};
        (@call plain $call:expr) => { $call };
        (@call fallible $call:expr) => { $call? };
    }
    table! { plain
        sign sign_inplace() = [-1.0, -1.0, 0.0, 1.0, 1.0, 1.0];
        signum signum_inplace() = [-1.0, -1.0, 1.0, 1.0, 1.0, 1.0];
        recip recip_inplace() = [-0.4, -1.3333333333333, INF, 2.0, 0.66666666666667, 0.33333333333333];
        square square_inplace() = [6.25, 0.5625, 0.0, 0.25, 2.25, 9.0];
        sqrt sqrt_inplace() = [NAN, NAN, 0.0, 0.70710678118655, 1.2247448713916, 1.7320508075689];
        rsqrt rsqrt_inplace() = [NAN, NAN, INF, 1.4142135623731, 0.81649658092773, 0.57735026918963];
        cbrt cbrt_inplace() = [-1.3572088082975, -0.90856029641607, 0.0, 0.7937005259841, 1.1447142425533, 1.4422495703074];
        pow pow_inplace(5) = [-97.65625, -0.2373046875, 0.0, 0.03125, 7.59375, 243.0];
        powi powi_inplace(-3) = [-0.064, -2.3703703703704, INF, 8.0, 0.2962962962963, 0.037037037037037];
        exp exp_inplace() = [0.082084998623899, 0.47236655274101, 1.0, 1.6487212707001, 4.4816890703381, 20.085536923188];
        exp2 exp2_inplace() = [0.17677669529664, 0.59460355750136, 1.0, 1.4142135623731, 2.8284271247462, 8.0];
        exp_m1 exp_m1_inplace() = [-0.9179150013761, -0.52763344725899, 0.0, 0.64872127070013, 3.4816890703381, 19.085536923188];
        ln ln_inplace() = [NAN, NAN, -INF, -0.69314718055995, 0.40546510810816, 1.0986122886681];
        ln_1p ln_1p_inplace() = [NAN, -1.3862943611199, 0.0, 0.40546510810816, 0.91629073187416, 1.3862943611199];
        log2 log2_inplace() = [NAN, NAN, -INF, -1.0, 0.58496250072116, 1.5849625007212];
        log10 log10_inplace() = [NAN, NAN, -INF, -0.30102999566398, 0.17609125905568, 0.47712125471966];
        sin sin_inplace() = [-0.59847214410396, -0.68163876002333, 0.0, 0.4794255386042, 0.99749498660405, 0.14112000805987];
        cos cos_inplace() = [-0.80114361554693, 0.73168886887382, 1.0, 0.87758256189037, 0.070737201667703, -0.98999249660045];
        tan tan_inplace() = [0.74702229723866, -0.93159645994407, 0.0, 0.54630248984379, 14.101419947172, -0.14254654307428];
        asin asin_inplace() = [NAN, -0.84806207898148, 0.0, 0.5235987755983, NAN, NAN];
        acos acos_inplace() = [NAN, 2.4188584057764, 1.5707963267949, 1.0471975511966, NAN, NAN];
        atan atan_inplace() = [-1.1902899496825, -0.64350110879328, 0.0, 0.46364760900081, 0.98279372324733, 1.2490457723983];
        sinh sinh_inplace() = [-6.0502044810398, -0.82231673193583, 0.0, 0.52109530549375, 2.1292794550948, 10.01787492741];
        cosh cosh_inplace() = [6.1322894796637, 1.2946832846768, 1.0, 1.1276259652064, 2.3524096152432, 10.067661995778];
        tanh tanh_inplace() = [-0.98661429815143, -0.63514895238729, 0.0, 0.46211715726001, 0.90514825364487, 0.99505475368673];
        asinh asinh_inplace() = [-1.6472311463711, -0.69314718055995, 0.0, 0.4812118250596, 1.1947632172871, 1.8184464592321];
        acosh acosh_inplace() = [NAN, NAN, NAN, NAN, 0.96242365011921, 1.7627471740391];
        atanh atanh_inplace() = [NAN, -0.97295507452766, 0.0, 0.54930614433405, NAN, NAN];
        to_degrees to_degrees_inplace() = [-143.23944878271, -42.971834634812, 0.0, 28.647889756541, 85.943669269623, 171.88733853925];
        to_radians to_radians_inplace() = [-0.043633231299858, -0.013089969389957, 0.0, 0.0087266462599716, 0.026179938779915, 0.05235987755983];
        erf erf_inplace() = [-0.99959304798255, -0.71115563365352, 0.0, 0.52049987781305, 0.96610514647531, 0.999977909503];
        erfc erfc_inplace() = [1.9995930479826, 1.7111556336535, 1.0, 0.47950012218695, 0.033894853524689, 2.2090496998585e-5];
        gamma gamma_inplace() = [-0.94530872048294, -4.8341465442959, INF, 1.7724538509055, 0.88622692545276, 2.0];
        ln_gamma ln_gamma_inplace() = [-0.056243716497674, 1.5757045971499, INF, 0.5723649429247, -0.12078223763525, 0.69314718055995];
        floor floor_inplace() = [-3.0, -1.0, 0.0, 0.0, 1.0, 3.0];
        ceil ceil_inplace() = [-2.0, -0.0, 0.0, 1.0, 2.0, 3.0];
        round round_inplace() = [-3.0, -1.0, 0.0, 1.0, 2.0, 3.0];
        round_ties_even round_ties_even_inplace() = [-2.0, -1.0, 0.0, 0.0, 2.0, 3.0];
        trunc trunc_inplace() = [-2.0, -0.0, 0.0, 0.0, 1.0, 3.0];
        fract fract_inplace() = [-0.5, -0.75, 0.0, 0.5, 0.5, 0.0];
        clamp clamp_inplace(-T::ONE, T::ONE) = [-1.0, -0.75, 0.0, 0.5, 1.0, 1.0];
        sigmoid sigmoid_inplace() = [0.075858180021244, 0.32082130082461, 0.5, 0.62245933120185, 0.81757447619364, 0.95257412682243];
        log_sigmoid log_sigmoid_inplace() = [-2.5788897342925, -1.1368710061149, -0.69314718055995, -0.47407698418011, -0.20141327798275, -0.048587351573742];
        relu relu_inplace() = [0.0, 0.0, 0.0, 0.5, 1.5, 3.0];
        leaky_relu leaky_relu_inplace(0.25) = [-0.625, -0.1875, 0.0, 0.5, 1.5, 3.0];
        elu elu_inplace(2.0) = [-1.8358300027522, -1.055266894518, 0.0, 0.5, 1.5, 3.0];
        gelu gelu_inplace() = [-0.01552416331444, -0.16997051428265, 0.0, 0.34573123063701, 1.3997891980967, 2.9959503059051];
        gelu_tanh gelu_tanh_inplace() = [-0.015084266089999, -0.17003944483438, 0.0, 0.34571400982514, 1.3995715769802, 2.9963626079182];
        softplus softplus_inplace() = [0.07888973429255, 0.3868710061149, 0.69314718055995, 0.97407698418011, 1.7014132779828, 3.0485873515737];
        softsign softsign_inplace() = [-0.71428571428571, -0.42857142857143, 0.0, 0.33333333333333, 0.6, 0.75];
        swish swish_inplace() = [-0.18964545005311, -0.24061597561846, 0.0, 0.31122966560093, 1.2263617142905, 2.8577223804673];
        conj conj_inplace() = [-2.5, -0.75, 0.0, 0.5, 1.5, 3.0];
    }
    table! { fallible
        copysign copysign_inplace(&y) = [2.5, -0.75, 0.0, -0.5, 1.5, 3.0];
        hypot hypot_inplace(&y) = [3.2015621187164, 0.901387818866, 3.0, 4.0311288741493, 2.1213203435596, 3.0644126680328];
        powf powf_inplace(&y) = [6.25, NAN, 0.0, 16.0, 1.8371173070874, 1.9870133464216];
        logaddexp logaddexp_inplace(&y) = [2.0110477448486, 0.075939419878844, 3.0485873515737, 0.51104774484859, 2.1931471805599, 3.0889394654749];
        atan2 atan2_inplace(&y) = [-0.89605538457134, -2.1587989303425, 0.0, 3.017237659043, 0.78539816339745, 1.3654009376051];
        maximum maximum_inplace(&y) = [2.0, -0.5, 3.0, 0.5, 1.5, 3.0];
        minimum minimum_inplace(&y) = [-2.5, -0.75, 0.0, -4.0, 1.5, 0.625];
        fmax fmax_inplace(&y) = [2.0, -0.5, 3.0, 0.5, 1.5, 3.0];
        fmin fmin_inplace(&y) = [-2.5, -0.75, 0.0, -4.0, 1.5, 0.625];
        floor_div floor_div_inplace(&y) = [-2.0, 1.0, 0.0, -1.0, 1.0, 4.0];
        floor_mod floor_mod_inplace(&y) = [1.5, -0.25, 0.0, -3.5, 0.0, 0.5];
        ieee_remainder ieee_remainder_inplace(&y) = [-0.5, 0.25, 0.0, 0.5, 0.0, -0.125];
    }
    Ok(())
}

#[test]
fn real_functions_match_numpy() -> Result<()> {
    check_table::<f64>().and(check_table::<f32>()).and(check_table::<f16>())
}

#[test]
fn complex_functions_match_numpy() -> Result<()> {
    let z = array![Complex64::new(-1.5, 0.75)];
    for (found, re, im) in [
        (z.sign(), -0.89442719099992, 0.44721359549996),
        (z.recip(), -0.53333333333333, -0.26666666666667),
        (z.square(), 1.6875, -2.25),
        (z.sqrt(), 0.29753233700292, 1.2603672050488),
        (z.pow(5), 9.017578125, 9.7294921875),
        (z.powi(-3), -0.037925925925926, -0.20859259259259),
        (z.exp(), 0.16326185449064, 0.15209416568738),
        (z.ln(), 0.51703688376527, 2.677945044589),
        (z.sin(), -1.2914400857052, 0.058168384501671),
        (z.cos(), 0.09158227260399, 0.82025681750662),
        (z.tan(), -0.1035806186878, 1.5628689818695),
        (z.sinh(), -1.5579700760146, 1.6034935732014),
        (z.cosh(), 1.7212319305052, -1.451399407514),
        (z.tanh(), -0.98811210057048, 0.098387819139671),
        (z.conj(), -1.5, -0.75),
        (z.powf(&z)?, -0.054590489006346, 0.028946153302028),
    ] {
        assert!(found.allclose(Complex64::new(re, im), 1e-13, 0.0), "{found} is not {re}, {im}");
    }
    let far = array![Complex32::new(-900.0, 1.0), Complex32::new(3e30, -4e30)];
    // In extended precision the angle is -0.927295242, and this `f32` is the nearest.
    assert_eq!((far.tanh()[0].re, far.abs()[1], far.arg()[1]), (-1.0, 5e30, -0.92729527));
    Ok(())
}

#[test]
fn special_values_pass_through() -> Result<()> {
    let x = array![NAN, -INF, INF, -1e300, 1e300, -0.0];
    check("relu", &x.relu(), [NAN, 0.0, INF, 0.0, 1e300, 0.0]);
    check("gelu", &x.gelu(), [NAN, 0.0, INF, 0.0, 1e300, 0.0]);
    check("gelu_tanh", &x.gelu_tanh(), [NAN, 0.0, INF, 0.0, 1e300, 0.0]);
    check("swish", &x.swish(), [NAN, 0.0, INF, 0.0, 1e300, 0.0]);
    check("softplus", &x.softplus(), [NAN, 0.0, INF, 0.0, 1e300, 2_f64.ln()]);
    check("softsign", &x.softsign(), [NAN, -1.0, 1.0, -1.0, 1.0, 0.0]);
    check("sign", &x.sign(), [NAN, -1.0, 1.0, -1.0, 1.0, 0.0]);
    check("abs", &x.abs(), [NAN, INF, INF, 1e300, 1e300, 0.0]);
    check("clamp", &x.clamp(-1.0, 2.0), [NAN, -1.0, 2.0, -1.0, 2.0, 0.0]);
    check("nan_to_num", &x.nan_to_num(7.0), [7.0, f64::MIN, f64::MAX, -1e300, 1e300, 0.0]);
    check("maximum", &x.flip(0)?.maximum(&x)?, [NAN, 1e300, INF, INF, 1e300, NAN]);
    check("fmin", &x.fmin(1.0)?, [1.0, -INF, 1.0, -1e300, 1.0, 0.0]);
    check("logaddexp", &x.logaddexp(&x)?, [NAN, -INF, INF, -1e300, 1e300, 2_f64.ln()]);
    check(
        "floor_div",
        &array![1.0, -1.0, 0.0, 1.0, -1.0, 1.0].floor_div(array![0.0, 0.0, 0.0, INF, INF, 0.1])?,
        [INF, -INF, NAN, 0.0, -1.0, 9.0],
    );
    let flags = [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_sign_negative()]
        .map(|flags| flags.cast::<u8>().into_vec());
    assert_eq!(
        flags,
        [[1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0, 1, 0, 1, 0, 1]]
    );
    Ok(())
}

#[test]
fn integer_functions_wrap_and_never_trap() -> Result<()> {
    let (mut a, b) = (array![-128_i8, -9, 9], array![-1, 4, -4]);
    assert_eq!((a.floor_div(&b)?, a.floor_mod(&b)?), (array![-128, -3, -3], array![0, 3, -3]));
    assert_eq!(failure(a.floor_div_inplace(array![1, 1, 0])).kind(), &ErrorKind::DivisionByZero);
    assert_eq!(
        (a.abs(), a.sign(), a.pow(3), a.pow(0)),
        (array![-128, 9, 9], array![-1, -1, 1], array![0, 39, -39], array![1, 1, 1])
    );
    assert_eq!(
        (a.count_ones(), a.rotate_left(9), a.rotate_right(1)),
        (array![1, 7, 2], array![1, -17, 18], array![64, -5, -124])
    );
    assert_eq!(
        (array![u64::MAX].abs(), array![1_u64].rotate_right(1)),
        (array![u64::MAX], array![1 << 63])
    );

    let mut pixels = array![0.0_f32, 127.5, 255.0];
    pixels /= 255.0;
    pixels -= 0.5;
    pixels *= 2.0;
    assert_eq!(
        (pixels, Array::<f32>::zeros([10, 10]) + 2.0),
        (array![-1.0, 0.0, 1.0], Array::full([10, 10], 2.0))
    );
    Ok(())
}

#[test]
fn integer_quotients_and_powers_are_exact() {
    macro_rules! check {
        ($($type:ty)*) => {$(
            let mut rng = Rng::with_seed(201);
            let mut draw = || match rng.u32(0..8) {
                0 => [<$type>::MIN, <$type>::MAX, !0, 1][rng.usize(0..4)],
                _ => rng.u64(..) as $type >> rng.u32(0..<$type>::BITS),
            };
            let a: Array<$type> = (0..30_000).map(|_| draw()).collect();
            let b: Array<$type> = (0..30_000).map(|_| draw()).map(|y| if y == 0 { 3 } else { y }).collect();
            let (x, y) = (Model::of(&a), Model::of(&b));
            at_each_level(|| {
                x.zip(&y, <$type>::wrapping_div).check(&(&a / &b));
                x.zip(&y, <$type>::wrapping_rem).check(&(&a % &b));
                [0, 1, 2, 3, 6, 13, u32::MAX].into_iter().for_each(|n| x.map(|x| x.wrapping_pow(n)).check(&a.pow(n)));
            });
            assert_eq!((nd4rs::Number::divided_by(a[0], 0), nd4rs::Number::remainder(a[0] | 1, 0)), (0, 0));
        )*};
    }
    check!(i8 u8 i16 u16 i32 u32 i64);
}

#[test]
fn functions_work_on_every_layout() {
    cases(200, |rng, shape, family| {
        let a = Laid::new(rng, shape, family.writable(), fraction::<f64>);
        let other = broadcastable(rng, shape);
        let b = Laid::new(rng, &other, family, fraction::<f64>);
        a.model().check_by(&a.view().sin(), |y, x| (y - x.sin()).abs() < 1e-15);
        a.check_write(&a.model().map(f64::floor), |mut view| view.floor_inplace());
        a.check_write(&a.model().zip(&b.model(), f64::max), |mut view| {
            view.maximum_inplace(b.view()).unwrap()
        });
        a.model()
            .zip(&b.model(), |x, y| (x - y).abs() <= 0.25 + 0.5 * y.abs())
            .check(&a.view().isclose(b.view(), 0.5, 0.25).unwrap());
    });
}

#[test]
fn closeness_reports_the_worst_pair() -> Result<()> {
    let a = array![[1.0, 2.0], [INF, 4.0]].to_order(Order::F);
    assert_eq!(a.worst_mismatch(&a, 0.0, 0.0)?, None);
    let worst = a.worst_mismatch(array![[1.0, 2.5], [INF, 4.25]], 0.0, 0.1)?.unwrap();
    assert_eq!(
        (worst.index.to_vec(), worst.left, worst.right, worst.count),
        (vec![0, 1], 2.0, 2.5, 2)
    );
    assert_eq!(a.worst_mismatch(array![NAN, 9.0], 0.0, 0.1)?.unwrap().index, [0, 0]);
    assert!(
        !a.allclose(array![[1.0, 2.0], [-INF, 4.0]], 1.0, 1.0)
            && !a.allclose(array![1.0, 2.0, 3.0], 1.0, INF)
    );
    assert!(!array![i64::MAX].allclose(i64::MAX - 1, 0.0, 0.5));

    let errors =
        array![0.0, 1e-9, 1.0, -3.0].relative_error(&array![0.0, -1e-9, 3.0, -3.0], 1e-8)?;
    assert_eq!(errors, array![0.0, 0.0, 0.5, 0.0]);
    assert_eq!(
        message(a.relative_error(&array![1.0, 2.0], 0.0)),
        "relative_error: shapes [2, 2] and [2] differ"
    );
    Ok(())
}
