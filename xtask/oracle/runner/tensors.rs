//! The same operations through `Tensor`. In a debug build, each also checks its shape rule.

use nd4rs::prelude::*;
use nd4rs::{Indexing, Result, Side, Tensor, match_dtype, tensor};

use crate::call::Call;
use crate::computing::{METRICS, NORMS, TRIANGLES, bins, order, share};
use crate::moving::{ORDERS, SCATTERS, new_shape, pads};
use crate::settings::{COLORS, INTERPOLATIONS, MODES, TIES, edges, fft_options, shares, sliding};
use crate::table::Arrays;

/// What an operation on tensors returns.
trait Results {
    fn tensors(self) -> Result<Vec<Tensor>>;
}

impl Results for Tensor {
    fn tensors(self) -> Result<Vec<Tensor>> {
        Ok(vec![self])
    }
}

impl<R: Results> Results for Result<R> {
    fn tensors(self) -> Result<Vec<Tensor>> {
        self?.tensors()
    }
}

impl<R: Results> Results for Vec<R> {
    fn tensors(self) -> Result<Vec<Tensor>> {
        self.into_iter().map(R::tensors).collect::<Result<Vec<_>>>().map(|all| all.concat())
    }
}

impl Results for (Tensor, Tensor) {
    fn tensors(self) -> Result<Vec<Tensor>> {
        Ok(vec![self.0, self.1])
    }
}

/// Returns the outcome of the row that the call names. The rows are as in `operations!`.
macro_rules! rows {
    ($call:ident $x:ident:) => {};
    ($call:ident $x:ident: $($name:ident)|+ = $value:expr; $($rest:tt)*) => {
        if [$(stringify!($name)),+].contains(&&*$call.name) {
            return $value.tensors();
        }
        rows!($call $x: $($rest)*);
    };
    ($call:ident $x:ident: [$($name:ident)*] $arguments:tt; $($rest:tt)*) => {
        $(rows!($call $x: $name = $x(0).$name $arguments;);)*
        rows!($call $x: $($rest)*);
    };
    ($call:ident $x:ident: over [$($whole:ident $by_axis:ident),*] $arguments:tt; $($rest:tt)*) => {
        $(rows!(@reduce $call $x $whole $by_axis $arguments);)*
        rows!($call $x: $($rest)*);
    };
    (@reduce $call:ident $x:ident $whole:ident $by_axis:ident ($($argument:expr)?)) => {
        rows!($call $x: $whole = match ($call.get::<Option<Vec<i64>>>(0), $call.get(1)) {
            (None, _) => $x(0).$whole($($argument)?),
            (Some(axes), false) => $x(0).$by_axis($($argument,)? axes),
            (Some(axes), true) => $x(0).$by_axis($($argument,)? Keep(axes)),
        };);
    };
}

pub(crate) fn run(call: &Call) -> Arrays {
    results(call, &|number| call.tensor(number))?.into_iter().map(AnyArray::try_from).collect()
}

/// Returns what the call's operation makes of the tensors that `x` gives.
pub(crate) fn results(c: &Call, x: &dyn Fn(usize) -> Tensor) -> Result<Vec<Tensor>> {
    let all = || (0..c.count()).map(x);
    let dtype = c.dtype();
    // A typed writer takes only an operand that fits its target.
    let fitted = || x(1).broadcast_to(x(0).shape());
    let updated = |update: fn(&mut Tensor, Tensor)| -> Result<Tensor> {
        let mut target = x(0);
        update(&mut target, fitted()?);
        Ok(target)
    };
    rows! { c x:
        zeros = Tensor::zeros(c.shape(0), dtype);
        ones = Tensor::ones(c.shape(0), dtype);
        full = match_dtype!(dtype, T => Tensor::full(c.shape(0), c.scalar::<T>(0), dtype));
        eye = Tensor::eye(c.get(0), dtype);
        arange = match_dtype!(dtype, T => Tensor::arange(c.scalar::<T>(0), c.scalar::<T>(1), c.scalar::<T>(2), dtype));
        linspace = match_dtype!(dtype, T => Tensor::linspace(c.scalar::<T>(0), c.scalar::<T>(1), c.get(0), dtype));
        one_hot = Tensor::one_hot(x(0), c.get(0), c.int(1), dtype);
        meshgrid = tensor::meshgrid(all(), c.choice(0, &[Indexing::Ij, Indexing::Xy]));
        cast = x(0).to_dtype(DType::from_name(&c.get::<String>(0)).expect("it is a dtype"));
        flatten = x(0).ravel();
        [t squeeze flatnonzero argwhere nonzero] ();
        [slice select] (&c.selectors(0));
        [flip squeeze_axis expand_dims permute] (c.ints(0));
        [index_axis swap_axes move_axis roll] (c.int(0), c.int(1));
        [diagonal diag triu tril unstack] (c.int(0));
        [windows repeat] (c.get(0), c.int(1));
        [broadcast_to tile] (c.shape(0));
        [to_order ravel_with] (c.choice(0, ORDERS));
        [reshape_with] (new_shape(c), c.choice(1, ORDERS));
        [repeat_each] (c.shape(0), c.int(1));
        pad = match (c.get::<Vec<(usize, usize)>>(0), c.choice(1, &pads(0.0))) {
            (margins, Pad::Constant(_)) => x(0).pad_with(margins, x(1)),
            (margins, fill) => x(0).pad(margins, fill),
        };
        split = match c.get(0) {
            serde_json::Value::Array(_) => x(0).split(c.ints(0), c.int(1)),
            _ => x(0).split(c.int(0), c.int(1)),
        };
        concat = tensor::concat(all(), c.int(0));
        stack = tensor::stack(all(), c.int(0));
        vstack = tensor::vstack(all());
        hstack = tensor::hstack(all());
        where_ = tensor::where_(x(2), x(0), x(1));
        [mask_select gather_nd] (x(1));
        [take take_along_axis] (x(1), c.int(0));
        assign | fill = x(0).put(s![], x(1));
        [put] (&c.selectors(0), x(1));
        [mask_assign] (x(1), x(2));
        [put_along_axis] (x(1), x(2), c.int(0));
        [scatter] (c.choice(0, SCATTERS), x(1), x(2), c.int(1));
        [scatter_nd] (c.choice(0, SCATTERS), x(1), x(2));

        promoted_add = x(0).try_add(x(1));
        promoted_less = x(0).less(x(1));
        neg = (-x(0));
        not = (!x(0));
        [abs sign square relu count_ones recip sqrt rsqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10] ();
        [sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh to_degrees to_radians] ();
        [erf erfc gamma ln_gamma floor ceil round round_ties_even trunc fract signum] ();
        [sigmoid log_sigmoid gelu softplus swish is_sign_negative is_nan is_infinite is_finite conj arg] ();
        [try_add try_sub try_mul try_div try_rem try_bitand try_bitor try_bitxor try_shl try_shr] (x(1));
        [equal not_equal less less_equal greater greater_equal maximum minimum fmax fmin] (x(1));
        [floor_div floor_mod copysign hypot atan2 logaddexp powf nan_to_num isin] (x(1));
        [clamp clamp_each betainc] (x(1), x(2));
        [rsub rdiv nextafter pow_each gammainc gammaincc polyval union1d intersect1d setdiff1d setxor1d] (x(1));
        [digamma erfinv lexsort roots expm] ();
        [round_to polygamma] (c.get(0));
        [gelu_tanh softsign] ();
        [pow powi matrix_power bincount] (c.get(0));
        try_add_assign = updated(|target, right| *target += right);
        try_sub_assign = updated(|target, right| *target -= right);
        try_mul_assign = updated(|target, right| *target *= right);
        maximum_inplace = x(0).maximum(fitted()?);
        exp_inplace = x(0).exp();
        sqrt_inplace = x(0).sqrt();
        sin_inplace = x(0).sin();
        [isclose] (x(1), c.get(0), c.get(1));
        allclose = x(0).allclose(x(1), c.get(0), c.get(1)).map(|flag| Tensor::from(Array::scalar(flag)));

        over [sum sum_axis, prod prod_axis, mean mean_axis, any any_axis, all all_axis] ();
        over [count_nonzero count_nonzero_axis, argmin argmin_axis, argmax argmax_axis] ();
        over [norm_l1 norm_l1_axis, norm_l2 norm_l2_axis, norm_max norm_max_axis] ();
        over [min min_axis, max max_axis, median median_axis, logsumexp logsumexp_axis] ();
        over [nansum nansum_axis, nanprod nanprod_axis, nanmean nanmean_axis] ();
        over [nanmin nanmin_axis, nanmax nanmax_axis, nanmedian nanmedian_axis] ();
        over [nanargmin nanargmin_axis, nanargmax nanargmax_axis] ();
        over [var var_axis, std std_axis, nanvar nanvar_axis, nanstd nanstd_axis] (Ddof(c.get(2)));
        over [quantile quantile_axis, nanquantile nanquantile_axis] (share(c));
        [cumsum cumprod argsort corrcoef] (c.int(0));
        sorted | sort = x(0).sorted(c.int(0));
        softmax | softmax_inplace = x(0).softmax(c.int(0));
        log_softmax | log_softmax_inplace = x(0).log_softmax(c.int(0));
        [diff] (c.get(0), c.int(1));
        [cov] (Ddof(c.get(0)), c.int(1));
        [segment_sum segment_prod segment_mean segment_min segment_max] (x(1), c.get(0), c.int(1));
        [unique trace] ();
        unique_all = x(0).unique_all().map(|all| vec![all.values, all.indices, all.inverse, all.counts]);
        top_k = x(0).top_k(c.get(0), c.int(1)).map(|top| (top.values, top.indices));
        [searchsorted] (x(1), c.choice(0, &[Side::Left, Side::Right]));
        [interp] (&x(1), &x(2));
        histogram = x(0).histogram(bins(c)).map(|found| (found.counts, found.edges));
        [cdist] (&x(1), c.choice(0, METRICS));
        [distance_axis] (x(1), c.choice(0, METRICS), -1);

        over [vector_norm vector_norm_axis] (order(c));
        [quantiles_axis nanquantiles_axis] (shares(c), c.ints(1));
        [cummax cummin sorted_descending argsort_descending] (c.int(0));
        [partition argpartition] (c.int(0), c.int(1));
        [ranks] (c.choice(0, TIES), c.int(1));
        unique_axis = x(0).unique_axis(c.int(0)).map(|all| vec![all.values, all.indices, all.inverse, all.counts]);
        [segment_median segment_nansum segment_nanmean segment_nanmin segment_nanmax segment_nanmedian] (x(1), c.get(0), c.int(1));
        [segment_var segment_std segment_nanvar segment_nanstd] (Ddof(c.get(2)), x(1), c.get(0), c.int(1));
        [rolling_sum rolling_mean rolling_min rolling_max array_split] (c.get(0), c.int(1));
        [rolling_var rolling_std] (Ddof(c.get(2)), c.get(0), c.int(1));
        histogram_weighted = x(0).histogram_weighted(edges(c, 0), &x(1)).map(|found| found.counts);
        histogram2d = x(0).histogram2d(&x(1), edges(c, 0), edges(c, 1)).map(|found| found.counts);
        histogram2d_weighted = x(0).histogram2d_weighted(&x(1), edges(c, 0), edges(c, 1), &x(2)).map(|found| found.counts);
        [delete] (c.ints(0), c.int(1));
        [insert] (c.ints(0), x(1), c.int(1));

        [fft_with ifft_with rfft_with irfft_with] (fft_options(c), c.ints(0));
        [fftshift ifftshift] (c.ints(0));
        [convolve correlate] (x(1), c.choice(0, MODES));
        [gradient trapezoid] (x(1), c.int(0));
        [polyfit] (x(1), c.get(0));
        [conv conv_transpose] (x(1), &sliding(c));
        [max_pool avg_pool patches] (c.shape(1), &sliding(c));
        [upsample] (c.shape(0), c.ints(1));
        [resize] (c.shape(0), c.choice(1, INTERPOLATIONS), c.ints(2));
        [crop_and_resize] (&x(1), c.ints(0), c.get(1), x(2));
        [convert_colors] (c.choice(0, COLORS), c.choice(1, COLORS), c.int(2));
        non_max_suppression = tensor::non_max_suppression(&x(0), &x(1), c.get(0), c.get(1), x(2));

        [vecdot] (&x(1), c.int(0));
        [matmul] (x(1));
        [outer kron cross dot solve] (&x(1));
        [tensordot] (&x(1), c.ints(0), c.ints(1));
        gemm = match_dtype!(dtype, T => x(0).gemm(c.scalar::<T>(3), &x(1), &x(2), c.scalar::<T>(4)));
        einsum = tensor::einsum(&c.get::<String>(0), all());
        [svdvals eigvals inv pinv det matrix_rank cond] ();
        [solve_triangular] (&x(1), c.choice(0, TRIANGLES));
        [eigvalsh] (c.choice(0, TRIANGLES));
        [matrix_norm] (c.choice(0, NORMS));
        svd = x(0).svd().map(|svd| vec![svd.u, svd.s, svd.vt]);
        svd_full = x(0).svd_full().map(|svd| vec![svd.u, svd.s, svd.vt]);
        qr = x(0).qr().map(|qr| (qr.q, qr.r));
        qr_full = x(0).qr_full().map(|qr| (qr.q, qr.r));
        lu = x(0).lu().map(|lu| vec![lu.p(), lu.l(), lu.u()]);
        cholesky = x(0).cholesky().map(|cholesky| cholesky.l());
        eigh = x(0).eigh(c.choice(0, TRIANGLES)).map(|eigh| (eigh.values, eigh.vectors));
        eig = x(0).eig().map(|eig| (eig.values, eig.vectors));
        slogdet = x(0).slogdet().map(|det| (det.sign, det.ln_abs));
        lstsq = x(0).lstsq(&x(1)).map(|fit| (fit.x, fit.rank));
    }
    panic!("there is no operation {}", c.name)
}
