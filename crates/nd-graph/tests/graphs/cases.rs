//! A function for each operation that has a gradient. Its arguments are drawn from 0.1 to 0.9.

use nd_index::{DType, Keep, NewAxis, Order, Pad, Result, Scatter, array, s};
use nd_linalg::ConvolveMode::{Full, Same, Valid};
use nd_linalg::Triangle::{Lower, Upper};
use nd_linalg::{Channels, ColorSpace, Ddof, Interpolation, MatrixNorm, Metric, Sliding, Ties};
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor, concat, einsum, random, stack, where_};

pub(crate) struct Case {
    pub(crate) text: &'static str,
    pub(crate) shapes: &'static [&'static [usize]],
    pub(crate) function: fn(&[Tensor]) -> Result<Tensor>,
}

macro_rules! cases {
    ($($arguments:tt: $shapes:tt { $($value:expr;)* })*) => {
        vec![$($(Case {
            text: stringify!($value),
            shapes: cases!(@shapes $shapes),
            function: |arguments| {
                let $arguments = arguments else { unreachable!() };
                $value
            },
        }),*),*]
    };
    (@shapes ($($shape:expr),*)) => { &[$(&$shape),*] };
}

fn flat<const N: usize>(tensors: [Tensor; N]) -> Result<Tensor> {
    concat(tensors.iter().map(Tensor::ravel).collect::<Result<Vec<_>>>()?, 0)
}

/// Puts NaN in a few places, and leaves each row and column some numbers.
fn gaps(x: &Tensor) -> Result<Tensor> {
    x.clone().put(s![0, 1], f64::NAN)?.put(s![2, 3], f64::NAN)
}

/// Makes square matrices well conditioned, and their lower triangles positive definite.
fn firm(a: &Tensor) -> Result<Tensor> {
    Ok(a + 3.0 * Tensor::eye(a.shape()[a.rank() - 1], a.dtype())?)
}

/// Spreads the elements about 0, so that the singular values lie apart.
fn wide(a: &Tensor) -> Tensor {
    4.0 * a - 2.0
}

fn key() -> Tensor {
    Rng::new(3).key()
}

const IDS: [i64; 5] = [2, 0, 2, 2, 0];

pub(crate) fn elementwise() -> Vec<Case> {
    cases! {
        [x]: ([2, 3]) {
            x.try_neg(); (x - 0.5).abs(); (x - 0.5).sign(); (x - 0.5).signum(); x.recip(); x.square(); x.sqrt();
            x.rsqrt(); (-x).cbrt(); x.pow(0); x.pow(1); x.pow(3); x.powi(0); x.powi(-2); x.exp(); x.exp2(); x.exp_m1();
            x.ln(); x.ln_1p(); x.log2(); x.log10(); x.sin(); x.cos(); x.tan(); x.asin(); x.acos(); x.atan(); x.sinh();
            x.cosh(); x.tanh(); x.asinh(); (x + 1.0).acosh(); x.atanh(); (x / 50.0).to_degrees(); x.to_radians(); x.erf();
            x.erfc(); x.gamma(); x.ln_gamma(); x.digamma(); (x + 1.0).polygamma(2); (x / 4.0 - 2.6).digamma(); x.erfinv();
            wide(x).floor(); wide(x).ceil(); wide(x).round(); wide(x).round_ties_even(); wide(x).trunc(); x.round_to(1);
            wide(x).fract(); wide(x).sigmoid(); wide(x).log_sigmoid(); wide(x).relu(); wide(x).leaky_relu(0.2);
            wide(x).elu(1.5); wide(x).gelu(); wide(x).gelu_tanh(); wide(x).softplus(); wide(x).softsign(); wide(x).swish();
            x.conj(); wide(x).arg(); Ok(x * x); Ok(x.real() + x.imag());
            Tensor::scalar(2.5, x.dtype())?.gammainc(x); Tensor::scalar(1, x.dtype())?.gammaincc(x);
            Tensor::scalar(2.5, x.dtype())?.betainc(1.5, x);
        }
        [x, y]: ([2, 1, 3], [2, 3]) {
            x.try_add(y); x.try_sub(y); x.try_mul(y); x.try_div(y); wide(x).try_rem(y); x.rsub(y); x.rdiv(y);
            wide(x).copysign(wide(y)); x.nextafter(y); x.hypot(y); x.powf(y); x.logaddexp(y); wide(x).atan2(wide(y));
            x.maximum(y); x.minimum(y); x.fmax(y); x.fmin(y); wide(x).floor_div(y); wide(x).floor_mod(y);
            wide(x).ieee_remainder(y); where_(x.less(y)?, x.sin()?, y);
        }
        [x, y, z]: ([3, 4], [], [4]) {
            wide(x).clamp(-y, z); wide(x).clamp_each(z, y); Ok(gaps(x)?.nan_to_num(y)? * z);
            Ok(gaps(x)?.fmax(z)? + gaps(x)?.fmin(y)?);
        }
    }
}

pub(crate) fn moves() -> Vec<Case> {
    cases! {
        [x]: ([2, 3, 4]) {
            x.slice(s![1, NewAxis, ..;-2, 1..]); Ok(x.slice(s![.., 1..])? * x.slice(s![.., ..-1])?); x.permute([2, 0, 1]);
            x.reshape([4, 6]); x.t().ravel(); x.slice(s![.., ..1])?.broadcast_to([2, 2, 5, 4]); x.flip([0, 2]);
            x.diagonal(1); x.windows(2, 1); x.to_order(Order::F); x.triu(1); x.tril(-1); x.roll(1, 1); x.tile([2, 1]);
            x.clone().append(x.sin()?); x.repeat(2, 1); x.repeat_each([2, 0, 1], 1); x.pad([(0, 0), (4, 1), (0, 2)], Pad::Reflect);
            x.pad([(1, 0), (0, 0), (2, 2)], Pad::Edge); x.pad([(0, 3), (0, 0), (1, 0)], Pad::Wrap);
            x.select(s![[1, 1, 0], .., [3, -1]]); x.take(array![[2, -1], [0, 2]], 1); x.gather_nd(array![[1, 2], [1, 2], [0, -1]]);
            x.take_along_axis(array![[[3, 3, 0]], [[1, -1, 2]]], 2); x.mask_select(x.greater(0.5)?); x.slice(s![..0])?.exp();
            x.unique(); Ok(x.unique_all()?.values); Ok(x.unique_axis(1)?.values); x.ravel()?.slice(s![..3])?.diag(-1);
        }
        [x, y]: ([3, 4], [4]) {
            concat([x, &Tensor::ones([1, 4], x.dtype())?, &y.expand_dims(0)?, x], 0); stack([&x.row(1)?, y], 1);
            x.pad_with([(1, 0), (2, 1)], y.sum()?); Tensor::one_hot_values([2, 0], 3, x.mean()?, y.mean()?, 0);
            x.clone().put(s![1..], y); x.clone().put(s![[2, 0, 2]], y); x.clone().put(s![0], y.expand_dims([0, 1])?);
            x.clone().mask_assign(array![true, false, true], y); x.clone().put_along_axis(array![[1, 1, 0, 3]], y, 1);
            x.insert([1], y, 0); x.tile([9, 1])?.scatter(Scatter::Assign, [4, -1, 4], stack([y, &y.sin()?, &y.cos()?], 0)?, 0);
            x.tile([9, 1])?.put_along_axis(array![[1, 1, 0, 3]], y, 0); x.tile([9, 1])?.put(s![[2, 2], 1..], y.mean()?);
        }
        [x, y]: ([3, 2], [5, 2]) {
            x.clone().scatter(Scatter::Assign, IDS, y, 0); x.clone().scatter(Scatter::Add, IDS, y, 0);
            x.clone().scatter(Scatter::Sub, IDS, y.row(0)?, 0); x.clone().scatter(Scatter::Mul, IDS, y, 0);
            x.clone().scatter(Scatter::Div, IDS, y + 1.0, 0); x.clone().scatter(Scatter::Min, IDS, y, 0);
            x.clone().scatter(Scatter::Max, IDS, y, 0); x.clone().scatter_nd(Scatter::Mul, array![[0, 1], [0, 1]], y.row(1)?);
        }
    }
}

pub(crate) fn reductions() -> Vec<Case> {
    cases! {
        [x]: ([2, 3, 4]) {
            x.sum(); x.sum_axis([0, 2]); x.prod_axis([2, 0]); x.prod_axis(Keep(1)); x.mean_axis(Keep(1)); x.var_axis(Ddof(1), [1, 2]);
            x.std(Ddof(0)); x.min_axis(1); x.max(); wide(x).norm_l1_axis(0); wide(x).norm_l2_axis(-1); wide(x).norm_max_axis(1);
            wide(x).vector_norm_axis(3.0, 1); x.vector_norm_axis(-1.5, 2); wide(x).vector_norm_axis(f64::NEG_INFINITY, 2);
            x.vector_norm(0.0); x.logsumexp_axis([0, 1]); x.median_axis(2); x.quantile_axis(0.3, Keep([0, 2]));
            x.quantiles_axis([0.0, 0.45, 1.0], 1); x.cumsum(1); x.cumprod(2); x.softmax(1); x.log_softmax(0); x.sorted(1);
            x.sorted_descending(2); x.partition(1, 2)?.index_axis(1, 2); Ok(x.top_k(2, 2)?.values); x.cummax(1); x.cummin(2);
            x.ranks(Ties::Average, 1); x.diff(2, 2); x.rolling_sum(2, 1); x.rolling_mean(3, 2); x.rolling_var(Ddof(1), 2, 2);
            x.rolling_std(Ddof(0), 3, 2); x.rolling_min(2, 1); x.ravel()?.rolling_var(Ddof(0), 11, 0); x.ravel()?.rolling_max(7, 0); x.rolling_max(3, 2); x.trace();
        }
        [x]: ([3, 5]) {
            gaps(x)?.nansum(); gaps(x)?.nanprod_axis(1); gaps(x)?.nanmean_axis(0); gaps(x)?.nanvar_axis(Ddof(1), 1);
            gaps(x)?.nanstd(Ddof(0)); gaps(x)?.nanmin_axis(1); gaps(x)?.nanmax_axis(0); gaps(x)?.nanmedian_axis(1);
            gaps(x)?.nanquantiles_axis([0.2, 0.9], 0); x.segment_sum(IDS, 4, 1); x.segment_prod(IDS, 4, 1);
            x.segment_mean(IDS, 3, 1)?.take([0, 2], 1); x.segment_min(IDS, 3, 1)?.take([0, 2], 1);
            x.segment_max([1, 0, 1], 2, 0); x.segment_var(Ddof(1), IDS, 3, 1)?.take([0, 2], 1);
            x.segment_std(Ddof(0), IDS, 3, 1)?.take([0, 2], 1); x.segment_median(IDS, 3, 1)?.take([0, 2], 1);
            gaps(x)?.segment_nansum(IDS, 3, 1); gaps(x)?.segment_nanmean([0, 0, 0], 1, 0);
            gaps(x)?.segment_nanvar(Ddof(1), [0, 0, 0], 1, 0); gaps(x)?.segment_nanstd(Ddof(0), [0, 0, 0], 1, 0);
            gaps(x)?.segment_nanmin([0, 0, 0], 1, 0); gaps(x)?.segment_nanmax([0, 0, 0], 1, 0);
            gaps(x)?.segment_nanmedian([0, 0, 0], 1, 0); x.cov(Ddof(1), 1); x.corrcoef(1);
        }
        [x, y]: ([3, 4], [2, 4]) {
            x.cdist(y, Metric::Euclidean); x.cdist(y, Metric::Cosine); x.cdist(y, Metric::Hamming);
            x.distance_axis(y.row(0)?, Metric::SquaredEuclidean, 1); x.distance(y.row(1)?, Metric::Manhattan);
            x.distance_axis(y.row(0)?, Metric::Jaccard, Keep(0)); x.distance_axis(y.row(0)?, Metric::Cosine, 0);
            (4.0 * x - 1.0).interp(&y.row(0)?.cumsum(0)?, &y.row(1)?); x.gradient(y.row(0)?.cumsum(0)?, 1);
            x.gradient(y.sum()?, 0); x.trapezoid(y.row(0)?, 1); x.trapezoid(y.mean()?, 0); y.row(0)?.polyval(x);
            y.row(0)?.cumsum(0)?.polyfit(x.t(), 2);
        }
        [x, y]: ([7], [4]) {
            x.convolve(y, Full); x.convolve(y, Same); y.convolve(x, Same); y.convolve(x, Valid);
            x.correlate(y, Full); x.correlate(y, Same); y.correlate(x, Same); x.correlate(y, Valid);
        }
        [x, y]: ([], []) {
            random::uniform(&key(), [4], -x, y, x.dtype()); random::normal(&key(), [4], x, y, x.dtype());
            random::log_normal(&key(), [4], x, y, x.dtype()); random::exponential(&key(), [4], x * y, x.dtype());
            random::gamma(&key(), [4], 2.0, x * y, x.dtype());
        }
    }
}

pub(crate) fn products() -> Vec<Case> {
    cases! {
        [x, y]: ([2, 3, 4], [4, 3]) {
            x.matmul(y); y.matmul(x); x.matmul(y.column(0)?); y.row(0)?.matmul(x); y.matmul(x.slice(s![0, .., 0])?);
            x.slice(s![0, 0])?.matmul(y); x.matmul(y.expand_dims(0)?); x.slice(s![0, 0])?.matmul(y.column(1)?); x.expand_dims(1)?.matmul(stack([y, &y.sin()?], 0)?);
            x.slice(s![0, 0])?.dot(&y.column(0)?); x.swap_axes(1, 2)?.cross(y); x.tensordot(y, [2, 1], [0, 1]);
            x.tensordot(y, 1, 1); x.outer(y); x.kron(y); x.vecdot(&y.t(), -1); einsum("bij,jk->kb", [x, y]);
            einsum("...j,jk,bki", [x, y, x]); einsum("bii,ji->j", [&x.slice(s![..., ..3])?, y]);
            einsum("bij,ji->i", [x, &y.slice(s![..1])?]); einsum("bij,ij", [x, &y.t()]);
            x.slice(s![0, .., ..3])?.gemm(y.mean()?, &x.index_axis(1, 0)?, y, x.mean()?);
        }
        [a]: ([2, 3, 3]) {
            a.matrix_power(0); a.matrix_power(5); firm(a)?.matrix_power(-2); firm(a)?.inv(); wide(a).det();
            Ok(wide(a).slogdet()?.ln_abs); Ok(wide(a).slogdet()?.sign); firm(a)?.cholesky()?.l(); a.expm();
            wide(a).eigvalsh(Upper); wide(a).eigh(Lower).and_then(|eigh| flat([eigh.values, eigh.vectors.square()?]));
            wide(a).eigh(Upper).and_then(|eigh| eigh.vectors.matmul(eigh.vectors.swap_axes(1, 2)? * eigh.values.exp()?.expand_dims(2)?));
            firm(a)?.cond(); wide(a).qr_full().and_then(|qr| flat([qr.q, qr.r]));
        }
        [a, b]: ([2, 3, 3], [3, 2]) {
            firm(a)?.solve(b); firm(a)?.solve(&b.column(0)?); firm(a)?.solve_triangular(b, Lower);
            firm(a)?.solve_triangular(&b.column(1)?, Upper); firm(a)?.flip(1)?.lu()?.solve(b); firm(a)?.cholesky()?.solve(b);
            firm(a)?.qr()?.solve(b); wide(b).lstsq(&a.index_axis(0, 0)?).and_then(|fit| flat([fit.x, fit.residuals]));
            Ok((b * [1.0, 0.1]).lstsq_rtol(&a.slice(s![0, 0])?, 1e-3)?.x);
            Ok(wide(b).t().lstsq(&a.slice(s![.., 0, 0])?)?.x);
        }
        [a]: ([2, 4, 3]) {
            factors(&wide(a)); factors(&wide(a).swap_axes(1, 2)?); factors(&wide(a).slice(s![.., 1..])?);
            (a * [1.0, 2.0, 0.1]).pinv_rtol(0.1); a.swap_axes(1, 2)?.pinv_rtol(0.6); wide(a).svdvals(); Ok(wide(a).svd_full()?.s); wide(a).slice(s![.., 1..])?.svd_full()?.vt.square();
            wide(a).matrix_norm(MatrixNorm::Frobenius); wide(a).matrix_norm(MatrixNorm::One);
            wide(a).matrix_norm(MatrixNorm::Infinity); wide(a).matrix_norm(MatrixNorm::Spectral);
            wide(a).matrix_norm(MatrixNorm::Nuclear);
        }
    }
}

/// Returns each factorisation that takes any matrix, in forms that the signs of vectors do not change.
fn factors(a: &Tensor) -> Result<Tensor> {
    let lu = a.lu()?;
    let qr = a.qr()?;
    let svd = a.svd()?;
    flat([
        lu.l()?,
        lu.u()?,
        qr.q,
        qr.r,
        svd.u.matmul(&svd.vt)?,
        svd.u.square()?,
        svd.s,
        svd.vt.square()?,
        a.pinv()?,
    ])
}

pub(crate) fn images() -> Vec<Case> {
    fn last() -> Sliding {
        Sliding::new().channels(Channels::Last)
    }
    cases! {
        [x, w]: ([2, 4, 5, 4], [2, 2, 2, 3]) {
            x.conv(w, &Sliding::new().groups(2).stride([2, 1]).uneven_padding([0, 3], [1, 0]));
            x.conv(w, &last().groups(2).dilation([2, 1]).stride(2).same_padding());
            x.slice(s![.., ..2])?.conv_transpose(w, &Sliding::new().stride([2, 3]).padding([1, 0]).output_padding([1, 2]));
            x.slice(s![..., ..2])?.conv_transpose(w, &last().groups(2).stride([3, 2]).dilation([1, 2]).same_padding());
            x.slice(s![.., ..2, 0])?.conv(w.slice(s![.., ..1, 0])?, &Sliding::new().groups(2).stride(3).padding(4));
            x.expand_dims(1)?.conv(w.expand_dims(1)?, &Sliding::new().stride(2));
        }
        [x]: ([2, 3, 5, 4]) {
            x.max_pool([2, 3], &Sliding::new().stride(2).padding(1).ceil_mode(true)); x.max_pool(2, &last().stride(1).dilation([1, 2]));
            x.avg_pool([2, 3], &Sliding::new().stride(2).padding(1).ceil_mode(true)); x.avg_pool(2, &last());
            x.avg_pool(3, &Sliding::new().stride(2).same_padding().count_padding(true)); x.patches(2, &last().padding(1).stride(1));
            x.upsample([2, 3], [2, 3]); x.resize([3, 7], Interpolation::Nearest, [2, 3]); x.resize([8, 3], Interpolation::Linear, [2, 3]);
            x.resize([7, 2], Interpolation::Cubic, [3, 2]); x.resize([2, 4], Interpolation::Area, [2, 3]);
            x.convert_colors(ColorSpace::Rgb, ColorSpace::Gray, 1); x.convert_colors(ColorSpace::Yuv, ColorSpace::Yiq, 1);
        }
        [x, boxes, fill]: ([2, 4, 3, 2], [3, 4], []) {
            x.crop_and_resize(&(boxes * [1.0, 1.0, 1.6, 1.0]), [1, 0, -1], [3, 1], fill);
        }
    }
}

/// Those whose gradient is an error, with the operation that it names.
pub(crate) fn refused() -> Vec<(&'static str, Case)> {
    let names = "eig eigvals fft roots qr_full svd_full gammainc betainc convert_colors histogram histogram_weighted \
                 histogram2d relative_error beta chi_squared student_t dirichlet multivariate_normal truncated_normal to_dtype";
    let cases = cases! {
        [x]: ([3, 3]) {
            x.eig()?.vectors.abs(); Ok(x.eigvals()?.real()); x.rfft(0)?.irfft(3, 0); Ok(x.row(0)?.roots()?.imag());
            Ok(x.slice(s![.., 1..])?.qr_full()?.q); Ok(x.slice(s![1..])?.svd_full()?.vt); x.gammainc(0.5); x.betainc(1.0, 0.5);
            x.convert_colors(ColorSpace::Rgb, ColorSpace::Hsv, 0); Ok(x.histogram(2)?.edges);
            Ok(x.detach().histogram_weighted(2, x)?.counts); Ok(x.histogram2d(x, 2, 2)?.x_edges); x.relative_error(&x.t(), 0.0);
            random::beta(&key(), [2], x.sum()?, 1, x.dtype()); random::chi_squared(&key(), [2], x.sum()?, x.dtype());
            random::student_t(&key(), [2], x.sum()?, x.dtype()); random::dirichlet(&key(), [2], &x.row(0)?, x.dtype());
            random::multivariate_normal(&key(), [2], &x.row(0)?, &Tensor::eye(3, x.dtype())?, x.dtype());
            random::truncated_normal(&key(), [2], x.mean()?, 1, 0, 1, x.dtype()); x.to_dtype(DType::Complex64)?.abs();
        }
    };
    assert_eq!(names.split_whitespace().count(), cases.len());
    names.split_whitespace().zip(cases).collect()
}
