//! The operations that compute.

use nd4rs::linalg::{MatrixNorm, Triangle};
use nd4rs::prelude::*;
use nd4rs::{Bins, Bits, Inexact, Integer, Metric, Number, Ordered, Quantile, Side};

use crate::call::Call;
use crate::settings::{COLORS, INTERPOLATIONS, MODES, TIES, edges, fft_options, shares, sliding};
use crate::table::{Arrays, Fallible, Infallible, Outcome, operations};

pub(crate) const TRIANGLES: &[Triangle] = &[Triangle::Lower, Triangle::Upper];
pub(crate) const METRICS: &[Metric] = {
    use Metric::*;
    &[Euclidean, SquaredEuclidean, Manhattan, Cosine, Hamming]
};
pub(crate) const NORMS: &[MatrixNorm] = {
    use MatrixNorm::*;
    &[Frobenius, One, Infinity, Spectral, Nuclear]
};

pub(crate) fn share(call: &Call) -> Quantile {
    call.choice(3, &[Quantile::Linear(call.get(2)), Quantile::Weibull(call.get(2))])
}

/// JSON has no infinity, so the order of a norm comes as text.
pub(crate) fn order(call: &Call) -> f64 {
    call.get::<String>(2).parse().expect("it is a number")
}

pub(crate) fn bins(call: &Call) -> Bins {
    match call.get::<Vec<f64>>(1)[..] {
        [] => Bins::Count(call.get(0)),
        [low, high] => Bins::Range { count: call.get(0), low, high },
        ref edges => Bins::Edges(edges.into()),
    }
}

operations! {
    |c, a, T|
    any: Element {
        promoted_add = c.any(0).try_add(&c.any(1));
        promoted_less = c.any(0).less(&c.any(1));
        [abs] ();
        [equal not_equal] (a(1));
        [isclose] (a(1), c.get(0), c.get(1));
        allclose = Array::scalar(a(0).allclose(a(1), c.get(0), c.get(1)));
        over [sum sum_axis, prod prod_axis, mean mean_axis, any any_axis, all all_axis] ();
        count [count_nonzero count_nonzero_axis];
        over [norm_l1 norm_l1_axis, norm_l2 norm_l2_axis, norm_max norm_max_axis] ();
        over [var var_axis, std std_axis] (Ddof(c.get(2)));
        [cumsum cumprod] (c.int(0));
        [cov] (Ddof(c.get(0)), c.int(1));
        [segment_sum segment_prod segment_mean] (c.array::<i64>(1), c.get(0), c.int(1));
    [segment_var segment_std] (Ddof(c.get(2)), c.array::<i64>(1), c.get(0), c.int(1));
        over [vector_norm vector_norm_axis] (order(c));
        [fft_with ifft_with irfft_with] (fft_options(c), c.ints(0));
        [fftshift ifftshift] (c.ints(0));
        [patches] (c.shape(1), &sliding(c));
        [upsample] (c.shape(0), c.ints(1));
        [array_split] (c.get(0), c.int(1));
        [delete] (c.ints(0), c.int(1));
        [insert] (c.ints(0), a(1), c.int(1));
    }
    ordered: Ordered {
        [clamp_each] (a(1), a(2));
        [cummax cummin sorted_descending argsort_descending] (c.int(0));
        [partition argpartition] (c.int(0), c.int(1));
        [ranks] (c.choice(0, TIES), c.int(1));
        [lexsort] ();
        [union1d intersect1d setdiff1d setxor1d] (a(1));
        unique_axis = a(0).unique_axis(c.int(0)).map(|all| (all.values, vec![all.indices, all.inverse, all.counts]));
        [quantiles_axis] (shares(c), c.ints(1));
        [segment_median] (c.array::<i64>(1), c.get(0), c.int(1));
        [rolling_sum rolling_mean rolling_min rolling_max] (c.get(0), c.int(1));
        [rolling_var rolling_std] (Ddof(c.get(2)), c.get(0), c.int(1));
        histogram_weighted = a(0).histogram_weighted(edges(c, 0), c.array::<f64>(1)).map(|found| found.counts);
        histogram2d = a(0).histogram2d(a(1), edges(c, 0), edges(c, 1)).map(|found| found.counts);
        histogram2d_weighted = a(0).histogram2d_weighted(a(1), edges(c, 0), edges(c, 1), c.array::<f64>(2)).map(|found| found.counts);
        [rfft_with] (fft_options(c), c.ints(0));
        [max_pool] (c.shape(1), &sliding(c));
        [less less_equal greater greater_equal maximum minimum] (a(1));
        [clamp] (c.scalar(1), c.scalar(2));
        mut [maximum_inplace] (a(1));
        over [min min_axis, max max_axis, median median_axis] ();
        count [argmin argmin_axis, argmax argmax_axis];
        over [quantile quantile_axis] (share(c));
        [sorted argsort corrcoef] (c.int(0));
        mut [sort] (c.int(0));
        [unique] ();
        unique_all = {
            let all = a(0).unique_all();
            (all.values, vec![all.indices, all.inverse, all.counts])
        };
        top_k = a(0).top_k(c.get(0), c.int(1)).map(|top| (top.values, top.indices));
        [searchsorted] (a(1), c.choice(0, &[Side::Left, Side::Right]));
        [isin] (a(1));
        histogram = a(0).histogram(bins(c)).map(|found| (found.counts, found.edges));
        [segment_min segment_max] (c.array::<i64>(1), c.get(0), c.int(1));
        [cdist] (&a(1), c.choice(0, METRICS));
        [distance_axis] (a(1), c.choice(0, METRICS), -1);
    }
    number: Number {
        neg = (-a(0));
        [sign square trace] ();
        [try_add try_sub try_mul] (a(1));
        mut [try_add_assign try_sub_assign try_mul_assign] (a(1));
        [try_div rsub polyval] (a(1));
        [vecdot] (a(1), c.int(0));
        [convolve correlate] (a(1), c.choice(0, MODES));
        [pow matrix_power] (c.get(0));
        [diff] (c.get(0), c.int(1));
        [matmul outer kron cross] (&a(1));
        dot = a(0).dot(&a(1)).map(Array::scalar);
        [tensordot] (&a(1), c.ints(0), c.ints(1));
        mut [gemm] (c.scalar(3), &a(1), &a(2), c.scalar(4));
        einsum = nd4rs::einsum(&c.get::<String>(0), c.all::<T>());
    }
    real: Number & Ordered {
        [relu] ();
        [resize] (c.shape(0), c.choice(1, INTERPOLATIONS), c.ints(2));
        [crop_and_resize] (c.array::<f64>(1), c.ints(0), c.get(1), c.scalar(2));
        [try_rem floor_div floor_mod] (a(1));
    }
    bits: Bits {
        not = (!a(0));
        [try_bitand try_bitor try_bitxor] (a(1));
    }
    integer: Integer {
        [count_ones] ();
        [try_shl try_shr pow_each] (a(1));
        [bincount] (c.get(0));
    }
    float: Float {
        [rsqrt cbrt exp2 to_degrees to_radians digamma erfinv] ();
        [nextafter gammainc gammaincc] (a(1));
        [polygamma] (c.get(0));
        [betainc] (a(1), a(2));
        [round_to] (c.get(0));
        [gradient trapezoid] (a(1), c.int(0));
        [nanquantiles_axis] (shares(c), c.ints(1));
        [segment_nansum segment_nanmean segment_nanmin segment_nanmax segment_nanmedian] (c.array::<i64>(1), c.get(0), c.int(1));
        [segment_nanvar segment_nanstd] (Ddof(c.get(2)), c.array::<i64>(1), c.get(0), c.int(1));
        [conv conv_transpose] (a(1), &sliding(c));
        [avg_pool] (c.shape(1), &sliding(c));
        [convert_colors] (c.choice(0, COLORS), c.choice(1, COLORS), c.int(2));
        non_max_suppression = nd4rs::linalg::non_max_suppression(&a(0), &a(1), c.get(0), c.get(1), c.scalar(2));
        [erf erfc gamma ln_gamma floor ceil round round_ties_even trunc fract signum is_sign_negative] ();
        [sigmoid log_sigmoid gelu softplus swish] ();
        [copysign hypot atan2 logaddexp fmax fmin] (a(1));
        [nan_to_num] (c.scalar(1));
        [interp] (&a(1), &a(2));
        over [logsumexp logsumexp_axis, nansum nansum_axis, nanprod nanprod_axis, nanmean nanmean_axis] ();
        over [nanmin nanmin_axis, nanmax nanmax_axis, nanmedian nanmedian_axis] ();
        count [nanargmin nanargmin_axis, nanargmax nanargmax_axis];
        over [nanvar nanvar_axis, nanstd nanstd_axis] (Ddof(c.get(2)));
        over [nanquantile nanquantile_axis] (share(c));
        [softmax log_softmax] (c.int(0));
        mut [softmax_inplace log_softmax_inplace] (c.int(0));
    }
    inexact: Inexact {
        [recip sqrt exp ln sin cos tan sinh cosh tanh is_nan is_infinite is_finite conj arg] ();
        mut [exp_inplace sqrt_inplace sin_inplace] ();
        [exp_m1 ln_1p log2 log10 asin acos atan asinh acosh atanh roots expm] ();
        [polyfit] (a(1), c.get(0));
        [powf rdiv] (a(1));
        [powi] (c.get(0));

        [svdvals eigvals inv pinv det matrix_rank cond] ();
        [solve] (&a(1));
        [solve_triangular] (&a(1), c.choice(0, TRIANGLES));
        [eigvalsh] (c.choice(0, TRIANGLES));
        [matrix_norm] (c.choice(0, NORMS));
        svd = a(0).svd().map(|svd| (svd.u, (svd.s, svd.vt)));
        svd_full = a(0).svd_full().map(|svd| (svd.u, (svd.s, svd.vt)));
        qr = a(0).qr().map(|qr| (qr.q, qr.r));
        qr_full = a(0).qr_full().map(|qr| (qr.q, qr.r));
        lu = a(0).lu().map(|lu| vec![lu.p(), lu.l(), lu.u()]);
        cholesky = a(0).cholesky().map(|cholesky| cholesky.l());
        eigh = a(0).eigh(c.choice(0, TRIANGLES)).map(|eigh| (eigh.values, eigh.vectors));
        eig = a(0).eig().map(|eig| (eig.values, eig.vectors));
        slogdet = a(0).slogdet().map(|det| (det.sign, det.ln_abs));
        lstsq = a(0).lstsq(&a(1)).map(|fit| (fit.x, Array::scalar(fit.rank as i64)));
    }
}
