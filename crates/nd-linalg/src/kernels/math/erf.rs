//! The error function, its inverse, and the tail of the normal distribution.

use super::exp::{clamp, exp, reduce, scale_factors};
use super::log::{NATURAL, log};
use super::real::{Real, mul_add, polynomial};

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

/// Returns `1 - erf(x)`, computed as `f64`, by the form of Shepherd and Laframboise (1981).
#[inline(always)]
pub(super) fn erfc<T: Real, const FUSED: bool>(x: T) -> T {
    // Beyond these bounds the result is 0 or 2 anyway.
    let a = clamp(x.abs(), T::ZERO, T::of(10.2, 27.5)).to_f64();
    let share = a / (a + 4.0);
    // Chebyshev fits of ((1 + 2a) e^(a^2) erfc(a) - 1) / share.
    let excess = share
        * if const { size_of::<T>() == 4 } {
            polynomial::<_, FUSED, _>(
                2.0 * share - 1.0,
                [
                    0.4659902371306876,
                    -0.7452324885402598,
                    0.775991794618239,
                    -0.6397966978065334,
                    0.437719646163074,
                    -0.2502686958360207,
                    0.11757941249393784,
                    -0.04317518433328746,
                    0.011000428796955366,
                    -0.0009105530418641941,
                    -0.0010952522887410297,
                    8.655604602337003e-05,
                ],
            )
        } else {
            polynomial::<_, FUSED, _>(
                2.0 * share - 1.0,
                [
                    0.465990237251105,
                    -0.74523247093223,
                    0.7759917751374705,
                    -0.6397976666280882,
                    0.4377195345554078,
                    -0.250253864558612,
                    0.11759313293610571,
                    -0.04325810186234305,
                    0.010862633720027232,
                    -0.0007986937594986541,
                    -0.0007168526017637619,
                    0.0003183392460871822,
                    -1.7096975060527965e-05,
                    -3.170189684767801e-05,
                    9.26125746542506e-06,
                    2.1603495218373262e-06,
                    -1.5794905528025753e-06,
                    -7.702134787916669e-08,
                    2.3411809344034617e-07,
                    -5.3660128083927364e-09,
                    -3.4741907108126986e-08,
                    -6.418556153136966e-10,
                    4.213480000801671e-09,
                    8.331481276730683e-10,
                ],
            )
        };
    // The quotient of 1 + excess and 1 + 2a is corrected for the rounding of both.
    let reciprocal = 1.0 / (1.0 + 2.0 * a);
    let rough = (1.0 + excess) * reciprocal;
    let rest = mul_add::<_, FUSED>(rough, -2.0 * a, 1.0) - rough + excess;

    let square = a * a;
    let (m, n) = reduce::<_, FUSED>(-square);
    let correction =
        mul_add::<_, FUSED>(rest, reciprocal, -rough * lost_in_square::<_, FUSED>(a, square));
    let small = mul_add::<_, FUSED>(rough, m, mul_add::<_, FUSED>(correction, m, correction));
    let [first, second] = scale_factors::<f64>(n);
    let tail = (rough + small) * first * second;
    T::from_f64(if x < T::ZERO { 2.0 - tail } else { tail })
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

/// Returns the inverse of [`erf`], computed as `f64`. As Giles (2010) does, it takes `erfinv(y) / y` as
/// a function of `w = -ln(1 - y^2)`.
#[inline(always)]
pub(super) fn erfinv<T: Real, const FUSED: bool>(y: T) -> T {
    let y = y.to_f64();
    let w = -log::<_, FUSED, NATURAL>((1.0 - y) * (1.0 + y));
    let root = w.sqrt();
    // Chebyshev fits, good to 2^-30 for an `f32` and else to 2^-55. The first is in `w`, and the others in its root.
    let (centre, tail) = if const { size_of::<T>() == 4 } {
        let centre = polynomial::<_, FUSED, _>(
            w - 3.125,
            [
                1.6536545626831027,
                0.24015817844735166,
                -0.006033671032285515,
                -0.0007406910325430195,
                0.00018673466051691629,
                -1.389214124592301e-05,
                -1.3658217507589212e-06,
                4.2698513895053384e-07,
                -2.895896037948332e-08,
                -4.752745619151995e-09,
                1.0363882341451174e-09,
                5.688216479117087e-12,
                -1.2570814414523687e-11,
            ],
        );
        let tail = polynomial::<_, FUSED, _>(
            root - 3.25,
            [
                3.0838856104922208,
                1.005258971568844,
                0.005370917476428626,
                -0.003751348601612108,
                0.0024913388265205357,
                -0.0016868211634542168,
                0.0009543005893730655,
                -0.00036143798929837444,
                2.006417222692882e-05,
                8.157261329256633e-05,
                -4.084255567645907e-05,
            ],
        );
        (centre, tail)
    } else {
        let centre = polynomial::<_, FUSED, _>(
            w - 3.125,
            [
                1.6536545626831027,
                0.2401581824255883,
                -0.00603367087142785,
                -0.000740702534154477,
                0.00018673420802464837,
                -1.3882523394405316e-05,
                -1.3654691850603575e-06,
                4.234788173782339e-07,
                -2.9070382262927266e-08,
                -4.11266082002324e-09,
                1.0512181539804126e-09,
                -5.414287198084716e-11,
                -1.2976885526532075e-11,
                2.6304834740560442e-12,
                -8.118399443074353e-14,
                -4.001237735091896e-14,
                6.596407712420834e-15,
                -4.0282154327661744e-17,
                -1.3016928016796445e-16,
                1.557432024623325e-17,
                1.150022252066253e-18,
                -3.4996044354754177e-19,
                -1.113483769832702e-21,
                3.240704459379902e-21,
            ],
        );
        let near = polynomial::<_, FUSED, _>(
            root - 3.25,
            [
                3.0838856104922208,
                1.0052589676941652,
                0.00537091455357168,
                -0.003751208508215561,
                0.0024914420969817607,
                -0.0016882755357337071,
                0.0009532893637435638,
                -0.00035503780975963814,
                2.4031257015092525e-05,
                6.828708654753377e-05,
                -4.731898412011245e-05,
                1.2465167157087251e-05,
                2.9257291901789823e-06,
                -3.986084395214756e-06,
                1.4987130784186127e-06,
                -2.7004219280868947e-08,
                -2.713451105439456e-07,
                1.3104351499972014e-07,
                6.969241977629694e-10,
                -1.5102695423335065e-08,
            ],
        );
        let far = polynomial::<_, FUSED, _>(
            root - 5.0,
            [
                4.849906401408584,
                1.0103004648645453,
                -0.0001387193183793902,
                -0.00021503011982656274,
                7.599527807604776e-05,
                -1.9681770719043677e-05,
                4.526052743790951e-06,
                -9.9302927406069e-07,
                2.290516780486715e-07,
                -6.755650411430056e-08,
                2.9021987809100164e-08,
                -1.525464535688987e-08,
                7.815701028842222e-09,
                -3.471592786518304e-09,
                1.3217356090705064e-09,
                -4.3752073162016196e-10,
                6.646144734325846e-11,
                4.2883063927487056e-11,
                -1.968931701962243e-11,
            ],
        );
        (centre, if root < 4.0 { near } else { far })
    };
    let ratio = if w < 6.25 { centre } else { tail };
    T::from_f64(y * if w == f64::INFINITY { w } else { ratio })
}
