//! The error function, and the tail of the normal distribution.

use super::exp::{clamp, exp, reduce};
use super::real::{Real, mul_add};

#[inline(always)]
pub(super) fn erf<T: Real, const FUSED: bool>(x: T) -> T {
    // Minimax fits, of erf(x) / x - 1 below 1 and of ln(erfc(x)) above. They give 2^-28 and 2^-54.
    let series = (x * x).polynomial::<FUSED, _, _>(
        [
            1.2837917e-1,
            -3.7612626e-1,
            1.12836e-1,
            -2.6854444e-2,
            5.189535e-3,
            -8.020842e-4,
            7.889122e-5,
        ],
        [
            1.2837916709551256e-1,
            -3.761263890318355e-1,
            1.1283791670945252e-1,
            -2.6866170643276045e-2,
            5.22397760742236e-3,
            -8.548325989655975e-4,
            1.2055295319581227e-4,
            -1.4924744650741032e-5,
            1.6447517574069753e-6,
            -1.6209175452722962e-7,
            1.3722975521887196e-8,
            -7.801189474217473e-10,
        ],
    );
    let exponent = (clamp(x.abs(), T::ONE, T::of(4.0, 6.0)) - T::ONE).polynomial::<FUSED, _, _>(
        [
            -1.8496056,
            -2.6389658,
            -8.43131e-1,
            -4.1449364e-2,
            9.80386e-3,
            -1.7626528e-3,
            1.6923218e-4,
        ],
        [
            -1.8496055099332485,
            -2.6389675142347255,
            -8.431072563621662e-1,
            -4.1561097967075654e-2,
            1.0033824554184305e-2,
            -1.977897241217497e-3,
            2.373001977387696e-4,
            2.6341291361283903e-5,
            -2.7286421159920418e-5,
            9.793577634885134e-6,
            -2.2562674547784404e-6,
            2.9734697481024735e-7,
            7.820605514844038e-9,
            -1.3831453091079309e-8,
            3.1985806747817655e-9,
            -3.626149206436334e-10,
            1.7403118048320282e-11,
        ],
    );
    let (m, n) = reduce::<_, FUSED>(exponent);
    let far = T::ONE - (T::ONE + m) * T::power_of_two(n);
    if x.abs() < T::ONE { mul_add::<_, FUSED>(x, series, x) } else { far.copysign(x) }
}

/// Returns |x| times the chance that a standard normal value exceeds |x|, with a small relative error.
#[inline(always)]
pub(super) fn weighted_tail<T: Real, const FUSED: bool>(x: T) -> T {
    // Beyond these bounds the result is 0 anyway.
    let a = clamp(x.abs(), T::ZERO, T::of(15.0, 39.0));
    let four = T::from_f64(4.0);
    let reciprocal = T::ONE / (a + four);
    // Chebyshev fits of the chance times (a + 4) e^(a^2 / 2), in (a - 4) / (a + 4).
    let scaled = ((a - four) * reciprocal).polynomial::<FUSED, _, _>(
        [
            7.5528514e-1,
            -6.0789657e-1,
            3.871367e-1,
            -1.865233e-1,
            6.0406186e-2,
            -7.5254026e-3,
            -3.5209728e-3,
            1.5668817e-3,
            1.8899652e-4,
            -1.2555839e-4,
        ],
        [
            7.552851304157515e-1,
            -6.078966419718917e-1,
            3.8713740074221886e-1,
            -1.8652185795969417e-1,
            6.039657489069947e-2,
            -7.540188965593059e-3,
            -3.4796923622425332e-3,
            1.6308184418903596e-3,
            1.3334425401904912e-4,
            -2.310948183193762e-4,
            -1.9078665316613576e-6,
            3.5144181157760973e-5,
            7.150055959216099e-7,
            -5.918892731763236e-6,
            -6.25132104047868e-7,
            1.0198048518135172e-6,
            2.6368248576407624e-7,
            -1.5426320536771075e-7,
            -7.63808205349045e-8,
            1.457859334703646e-8,
            1.392402399350171e-8,
            7.26954547902669e-11,
            -9.653425420228504e-10,
        ],
    );
    // The exponential would magnify the rounding of the square, so that is taken out again.
    let square = a * a;
    let half = T::from_f64(-0.5);
    let factor = a * reciprocal * scaled;
    let factor = mul_add::<_, FUSED>(half * lost_in_square::<_, FUSED>(a, square), factor, factor);
    factor * exp::<_, FUSED>(half * square)
}

/// Returns `a^2 - square`, where `square` is `a * a` as it was rounded.
#[inline(always)]
fn lost_in_square<T: Real, const FUSED: bool>(a: T, square: T) -> T {
    if FUSED {
        return a.mul_add(a, -square);
    }
    // Dekker's split leaves `high` short enough to square exactly.
    let spread = a * T::of(4097.0, 134_217_729.0);
    let high = spread - (spread - a);
    (high * high - square) + (a - high) * (a + high)
}
