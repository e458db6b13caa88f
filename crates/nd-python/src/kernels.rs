//! A function for each method of `Tensor` that the package's Python code builds on.

use nd_index::resolve::AxisSet;
use nd4rs::linalg::Triangle;
use nd4rs::tensor::{self, KeyExt, random};
use nd4rs::{DType, Ddof, Error, FftOptions, Order, Rng, Side, Tensor};
use pyo3::prelude::*;

use crate::access::{read, work_of};
use crate::add_functions;
use crate::array::Array;
use crate::dtype::Type;
use crate::error::Result;
use crate::operand::ArrayLike;
use crate::settings::{self, Axes, Binning, Slide, unknown};
use crate::values::unified;

/// What the kernels cost for each element, in additions. Only whether the GIL is released depends on it.
const CHEAP: usize = 1;
const COSTLY: usize = 32;

/// A kernel's tensors, which become distinct arrays.
trait Results {
    type Arrays: Send;

    fn into_arrays(self) -> Result<Self::Arrays>;
}

impl Results for Tensor {
    type Arrays = Array;

    fn into_arrays(self) -> Result<Array> {
        Ok(Array::distinct(self)?)
    }
}

impl Results for Vec<Tensor> {
    type Arrays = Vec<Array>;

    fn into_arrays(self) -> Result<Vec<Array>> {
        self.into_iter().map(Tensor::into_arrays).collect()
    }
}

/// Each row is `name[arrays](other arguments) -> result: work = body`. The work is `each COST` for the
/// elements of the arrays, or `of SHAPE` for those of the result. `[..list]` takes any number of arrays.
macro_rules! kernels {
    ($($name:ident $arrays:tt $arguments:tt -> $result:ty: $by:ident $work:expr => $body:expr;)*) => {
        $(kernels!(@function $name $arrays $arguments $result, $by $work, $body);)*

        pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            add_functions!(module, matmul, $($name),*)
        }
    };
    (@function $name:ident [..$list:ident] ($($argument:ident: $type:ty),*) $result:ty, $by:ident $work:expr, $body:expr) => {
        #[pyfunction]
        fn $name(py: Python<'_>, $list: Vec<ArrayLike> $(, $argument: $type)*) -> Result<<$result as Results>::Arrays> {
            let arrays = Vec::from_iter($list.iter().map(|array| &array.0));
            read(py, &arrays, kernels!(@$by $work, &arrays), |$list| <$result>::into_arrays($body))
        }
    };
    (@function $name:ident [$($array:ident),*] ($($argument:ident: $type:ty),*) $result:ty, $by:ident $work:expr, $body:expr) => {
        #[pyfunction]
        fn $name(py: Python<'_> $(, $array: ArrayLike)* $(, $argument: $type)*) -> Result<<$result as Results>::Arrays> {
            let arrays: &[&Array] = &[$(&$array.0),*];
            read(py, arrays, kernels!(@$by $work, arrays), |tensors| {
                let [$($array),*] = &tensors[..] else { unreachable!("each array has a tensor") };
                <$result>::into_arrays($body)
            })
        }
    };
    (@each $cost:expr, $arrays:expr) => { work_of($arrays, $cost) };
    (@of $shape:expr, $arrays:expr) => { $shape.iter().copied().fold(1_usize, usize::saturating_mul) };
}

kernels! {
    zeros[](shape: Vec<usize>, dtype: Type) -> Tensor: of shape => Tensor::zeros(&shape, dtype.0)?;
    integer_range[](len: usize, dtype: Type) -> Tensor: of [len] => Tensor::arange(0, len, 1, dtype.0)?;
    linspace[](start: f64, stop: f64, count: usize) -> Tensor: of [count] => Tensor::linspace(start, stop, count, DType::F64)?;
    copy[x](is_column_major: bool) -> Tensor: each CHEAP =>
        x.to_order(if is_column_major { Order::F } else { Order::C })?;
    astype[x](dtype: Type) -> Tensor: each CHEAP => x.to_dtype(dtype.0)?;
    detach[x]() -> Tensor: each CHEAP => x.detach();
    round[x](decimals: i32) -> Tensor: each CHEAP => x.round_to(decimals)?;
    isclose[x, y](rtol: f64, atol: f64) -> Tensor: each COSTLY => x.isclose(y, rtol, atol)?;
    mapped[x](name: &str, parameter: f64) -> Tensor: each COSTLY => each_mapped(x, name, parameter)?;
    polygamma[x](n: u32) -> Tensor: each COSTLY => x.polygamma(n)?;

    concat[..arrays](axis: isize) -> Tensor: each CHEAP => tensor::concat(unified(arrays)?, axis)?;
    stack[..arrays](axis: isize) -> Tensor: each CHEAP => tensor::stack(unified(arrays)?, axis)?;
    tile[x](counts: Vec<usize>) -> Tensor: each COSTLY => x.tile(&counts)?;
    repeat[x](count: usize, axis: isize) -> Tensor: each count => x.repeat(count, axis)?;
    repeat_each[x, counts](axis: isize) -> Tensor: each COSTLY => x.repeat_each(settled(counts)?, axis)?;
    roll[x](shift: isize, axis: isize) -> Tensor: each CHEAP => x.roll(shift, axis)?;
    tril[x](k: isize) -> Tensor: each CHEAP => x.tril(k)?;
    diag[x](k: isize) -> Tensor: of [x.0.tensor.len() + k.unsigned_abs(); 2] => x.diag(k)?;
    triu[x](k: isize) -> Tensor: each CHEAP => x.triu(k)?;
    pad[x, value](margins: Vec<(usize, usize)>, mode: &str) -> Tensor: each CHEAP => match mode {
        "constant" => x.pad_with(&margins, value)?,
        _ => x.pad(&margins, settings::pad_mode(mode)?)?,
    };
    take[x, positions](axis: isize) -> Tensor: each CHEAP => x.take(positions, axis)?;
    take_along_axis[x, positions](axis: isize) -> Tensor: each CHEAP =>
        x.take_along_axis(positions, axis)?;
    nonzero[x]() -> Vec<Tensor>: each CHEAP => x.nonzero()?;
    one_hot[classes](depth: usize, dtype: Type) -> Tensor: each depth =>
        Tensor::one_hot(settled(classes)?, depth, -1, dtype.0)?;

    reduce[x](name: &str, axes: Axes, keepdims: bool) -> Tensor: each CHEAP =>
        reduced(x, name, axes.of("reduce", x, keepdims)?)?;
    variance[x](skips_nan: bool, ddof: usize, axes: Axes, keepdims: bool) -> Tensor: each CHEAP => {
        let axes = axes.of("var", x, keepdims)?;
        if skips_nan { x.nanvar_axis(Ddof(ddof), axes) } else { x.var_axis(Ddof(ddof), axes) }?
    };
    deviation[x](skips_nan: bool, ddof: usize, axes: Axes, keepdims: bool) -> Tensor: each CHEAP => {
        let axes = axes.of("std", x, keepdims)?;
        if skips_nan { x.nanstd_axis(Ddof(ddof), axes) } else { x.std_axis(Ddof(ddof), axes) }?
    };
    vector_norm[x](p: f64, axes: Axes, keepdims: bool) -> Tensor: each CHEAP =>
        x.vector_norm_axis(p, axes.of("vector_norm", x, keepdims)?)?;
    quantiles[x](shares: Vec<f64>, axes: Vec<isize>) -> Tensor: each COSTLY => x.quantiles_axis(shares, &axes)?;
    nanquantiles[x](shares: Vec<f64>, axes: Vec<isize>) -> Tensor: each COSTLY => x.nanquantiles_axis(shares, &axes)?;
    along[x](name: &str, axis: isize) -> Tensor: each COSTLY => by_lanes(x, name, axis)?;
    partition[x](k: isize, axis: isize) -> Tensor: each COSTLY => x.partition(k, axis)?;
    argpartition[x](k: isize, axis: isize) -> Tensor: each COSTLY => x.argpartition(k, axis)?;
    top_k[x](k: usize, axis: isize) -> Vec<Tensor>: each COSTLY =>
        x.top_k(k, axis).map(|top| vec![top.values, top.indices])?;
    ranks[x](method: &str, axis: isize) -> Tensor: each COSTLY => x.ranks(settings::ties(method)?, axis)?;
    unique_along[x](axis: isize) -> Vec<Tensor>: each COSTLY =>
        x.unique_axis(axis).map(|found| vec![found.values, found.indices, found.inverse, found.counts])?;
    searchsorted[x, values](is_right: bool) -> Tensor: each COSTLY =>
        x.searchsorted(values, if is_right { Side::Right } else { Side::Left })?;
    isin[x, values]() -> Tensor: each COSTLY => x.isin(values)?;
    segments[x, ids](name: &str, count: usize) -> Tensor: each CHEAP => by_segments(x, name, settled(ids)?, count)?;
    bincount[x](min_len: usize) -> Tensor: each CHEAP => settled(x)?.bincount(min_len)?;
    histogram[x](bins: Binning) -> Vec<Tensor>: each COSTLY =>
        x.histogram(bins).map(|found| vec![found.counts, found.edges])?;
    weighted_histogram[x, weights](bins: Binning) -> Vec<Tensor>: each COSTLY =>
        x.histogram_weighted(bins, weights).map(|found| vec![found.counts, found.edges])?;
    histogram2d[..arrays](x_bins: Binning, y_bins: Binning) -> Vec<Tensor>: each COSTLY => {
        let found = match &arrays[..] {
            [x, y] => x.histogram2d(y, x_bins, y_bins)?,
            [x, y, weights] => x.histogram2d_weighted(y, x_bins, y_bins, weights)?,
            _ => return Err(Error::invalid("histogram2d", "needs x, y and any weights").into()),
        };
        vec![found.counts, found.x_edges, found.y_edges]
    };
    distance[x, y](metric: &str, axis: isize) -> Tensor: each CHEAP =>
        x.distance_axis(y, settings::metric(metric)?, axis)?;
    cdist[x, y](metric: &str) -> Tensor: each COSTLY => x.cdist(y, settings::metric(metric)?)?;

    convolve[x, y](mode: &str) -> Tensor: each COSTLY => x.convolve(y, settings::convolve_mode(mode)?)?;
    correlate[x, y](mode: &str) -> Tensor: each COSTLY => x.correlate(y, settings::convolve_mode(mode)?)?;
    rolling[x](name: &str, window: usize, ddof: usize, axis: isize) -> Tensor: each COSTLY =>
        by_windows(x, name, window, Ddof(ddof), axis)?;
    gradient[x, spacing](axis: isize) -> Tensor: each CHEAP => x.gradient(spacing, axis)?;
    trapezoid[x, spacing](axis: isize) -> Tensor: each CHEAP => x.trapezoid(spacing, axis)?;
    interp[x, known, values]() -> Tensor: each COSTLY => x.interp(known, values)?;
    polyval[coefficients, x]() -> Tensor: each COSTLY => coefficients.polyval(x)?;
    polyfit[x, y](degree: usize) -> Tensor: each COSTLY => x.polyfit(y, degree)?;
    roots[coefficients]() -> Tensor: each COSTLY => coefficients.roots()?;

    conv[x, weights](slide: Slide) -> Tensor: each COSTLY => x.conv(weights, &slide.sliding())?;
    conv_transpose[x, weights](slide: Slide) -> Tensor: each COSTLY => x.conv_transpose(weights, &slide.sliding())?;
    max_pool[x](window: Vec<usize>, slide: Slide) -> Tensor: each COSTLY => x.max_pool(&window, &slide.sliding())?;
    avg_pool[x](window: Vec<usize>, slide: Slide) -> Tensor: each COSTLY =>
        x.avg_pool(&window, &slide.sliding().count_padding(true))?;
    resize[x](lengths: Vec<usize>, mode: &str, axes: Vec<isize>) -> Tensor: each COSTLY =>
        x.resize(&lengths, settings::interpolation(mode)?, axes)?;

    tensordot[x, y](axes: Vec<isize>, y_axes: Vec<isize>) -> Tensor: each COSTLY => x.tensordot(y, axes, y_axes)?;
    vecdot[x, y](axis: isize) -> Tensor: each CHEAP => x.vecdot(y, axis)?;
    cross[x, y]() -> Tensor: each CHEAP => x.cross(y)?;
    kron[x, y]() -> Tensor: each COSTLY => x.kron(y)?;
    einsum[..arrays](subscripts: &str) -> Tensor: each COSTLY => tensor::einsum(subscripts, unified(arrays)?)?;
    matrix_power[x](n: i32) -> Tensor: each COSTLY => x.matrix_power(n)?;
    decompose[x](name: &str) -> Vec<Tensor>: each COSTLY => decomposed(x, name)?;
    solve[a, b]() -> Tensor: each COSTLY => a.solve(b)?;
    solve_triangular[a, b](is_lower: bool) -> Tensor: each COSTLY => a.solve_triangular(b, settings::triangle(is_lower))?;
    lstsq[a, b](rtol: Option<f64>) -> Vec<Tensor>: each COSTLY => {
        let fit = rtol.map_or_else(|| a.lstsq(b), |rtol| a.lstsq_rtol(b, rtol))?;
        vec![fit.x, fit.residuals, fit.rank]
    };
    fourier[x](name: &str, lengths: Vec<usize>, axes: Vec<isize>, norm: &str) -> Tensor: each COSTLY =>
        transformed(x, name, FftOptions::new().lengths(&lengths).norm(settings::fft_norm(norm)?), &axes)?;

    key[](seed: u64, draw: u64) -> Tensor: each CHEAP => Rng::new(seed).stream(draw).key();
    continuous[key, a, b](name: &str, shape: Vec<usize>, dtype: Type) -> Tensor: of shape =>
        drawn(key, name, &shape, [a, b], dtype.0)?;
    integers[key](low: i64, high: i64, shape: Vec<usize>, dtype: Type) -> Tensor: of shape =>
        random::integers(key, &shape, low..=high, dtype.0)?;
    truncated_normal[key](mean: f64, std: f64, low: f64, high: f64, shape: Vec<usize>) -> Tensor: of shape =>
        random::truncated_normal(key, &shape, mean, std, low, high, DType::F64)?;
    binomial[key](trials: u64, p: f64, shape: Vec<usize>) -> Tensor: of shape => random::binomial(key, &shape, trials, p)?;
    poisson[key](mean: f64, shape: Vec<usize>) -> Tensor: of shape => random::poisson(key, &shape, mean)?;
    permutation[key](len: usize) -> Tensor: of [len] => random::permutation(key, len)?;
    distinct_choice[key, x](count: usize) -> Tensor: of [count] => random::choice_distinct(key, x, count, 0)?;
    weighted_choice[key, x, weights](count: usize) -> Tensor: of [count] =>
        random::choice_weighted(key, x, weights, count, 0)?;
}

pub(crate) fn product(py: Python<'_>, left: &Array, right: &Array) -> Result<Array> {
    let depth = left.tensor.shape().last().map_or(1, |&len| len.max(1));
    let work = left.tensor.len().saturating_mul(right.tensor.len() / depth);
    read(py, &[left, right], work, |tensors| {
        let tensors = unified(tensors)?;
        if tensors[0].dtype() != DType::Bool {
            return tensors[0].matmul(&tensors[1])?.into_arrays();
        }
        let counts = tensors[0].to_dtype(DType::F32)?.matmul(&tensors[1])?;
        counts.to_dtype(DType::Bool)?.into_arrays()
    })
}

#[pyfunction]
fn matmul(py: Python<'_>, left: ArrayLike, right: ArrayLike) -> Result<Array> {
    product(py, &left.0, &right.0)
}

/// Returns a copy of positions or counts. Some kernels read those twice, and another library could write them between.
fn settled(positions: &Tensor) -> nd4rs::Result<Tensor> {
    positions.to_order(Order::C)
}

/// Only some of these functions have a `parameter`.
fn each_mapped(x: &Tensor, name: &str, parameter: f64) -> nd4rs::Result<Tensor> {
    match name {
        "rsqrt" => x.rsqrt(),
        "bitwise_count" => x.count_ones(),
        "softsign" => x.softsign(),
        "gelu_tanh" => x.gelu_tanh(),
        "leaky_relu" => x.leaky_relu(parameter),
        "elu" => x.elu(parameter),
        _ => Err(unknown("function", name)),
    }
}

fn reduced(x: &Tensor, name: &str, axes: AxisSet) -> nd4rs::Result<Tensor> {
    match name {
        "sum" => x.sum_axis(axes),
        "prod" => x.prod_axis(axes),
        "mean" => x.mean_axis(axes),
        "min" => x.min_axis(axes),
        "max" => x.max_axis(axes),
        "argmin" => x.argmin_axis(axes),
        "argmax" => x.argmax_axis(axes),
        "any" => x.any_axis(axes),
        "all" => x.all_axis(axes),
        "count_nonzero" => x.count_nonzero_axis(axes),
        "median" => x.median_axis(axes),
        "logsumexp" => x.logsumexp_axis(axes),
        "nansum" => x.nansum_axis(axes),
        "nanprod" => x.nanprod_axis(axes),
        "nanmean" => x.nanmean_axis(axes),
        "nanmin" => x.nanmin_axis(axes),
        "nanmax" => x.nanmax_axis(axes),
        "nanmedian" => x.nanmedian_axis(axes),
        "nanargmin" => x.nanargmin_axis(axes),
        "nanargmax" => x.nanargmax_axis(axes),
        _ => Err(unknown("reduction", name)),
    }
}

fn by_lanes(x: &Tensor, name: &str, axis: isize) -> nd4rs::Result<Tensor> {
    match name {
        "cumsum" => x.cumsum(axis),
        "cumprod" => x.cumprod(axis),
        "cummax" => x.cummax(axis),
        "cummin" => x.cummin(axis),
        "softmax" => x.softmax(axis),
        "log_softmax" => x.log_softmax(axis),
        "sort" => x.sorted(axis),
        "argsort" => x.argsort(axis),
        "argsort_descending" => x.argsort_descending(axis),
        _ => Err(unknown("scan", name)),
    }
}

fn by_segments(x: &Tensor, name: &str, ids: Tensor, count: usize) -> nd4rs::Result<Tensor> {
    match name {
        "sum" => x.segment_sum(ids, count, 0),
        "prod" => x.segment_prod(ids, count, 0),
        "mean" => x.segment_mean(ids, count, 0),
        "nanmean" => x.segment_nanmean(ids, count, 0),
        "min" => x.segment_min(ids, count, 0),
        "max" => x.segment_max(ids, count, 0),
        _ => Err(unknown("reduction", name)),
    }
}

fn by_windows(
    x: &Tensor,
    name: &str,
    window: usize,
    ddof: Ddof,
    axis: isize,
) -> nd4rs::Result<Tensor> {
    match name {
        "sum" => x.rolling_sum(window, axis),
        "mean" => x.rolling_mean(window, axis),
        "var" => x.rolling_var(ddof, window, axis),
        "std" => x.rolling_std(ddof, window, axis),
        "min" => x.rolling_min(window, axis),
        "max" => x.rolling_max(window, axis),
        _ => Err(unknown("reduction", name)),
    }
}

fn decomposed(x: &Tensor, name: &str) -> nd4rs::Result<Vec<Tensor>> {
    Ok(match name {
        "svd" => x.svd().map(|svd| vec![svd.u, svd.s, svd.vt])?,
        "svd_full" => x.svd_full().map(|svd| vec![svd.u, svd.s, svd.vt])?,
        "qr" => x.qr().map(|qr| vec![qr.q, qr.r])?,
        "qr_full" => x.qr_full().map(|qr| vec![qr.q, qr.r])?,
        "eigh" => x.eigh(Triangle::Lower).map(|eigh| vec![eigh.values, eigh.vectors])?,
        "eig" => x.eig().map(|eig| vec![eig.values, eig.vectors])?,
        "slogdet" => x.slogdet().map(|det| vec![det.sign, det.ln_abs])?,
        "svdvals" => vec![x.svdvals()?],
        "eigvalsh" => vec![x.eigvalsh(Triangle::Lower)?],
        "eigvals" => vec![x.eigvals()?],
        "cholesky" => vec![x.cholesky()?.l()?],
        "inv" => vec![x.inv()?],
        "det" => vec![x.det()?],
        "lu" => x.lu().and_then(|lu| Ok(vec![lu.p()?, lu.l()?, lu.u()?]))?,
        "expm" => vec![x.expm()?],
        "cond" => vec![x.cond()?],
        _ => return Err(unknown("decomposition", name)),
    })
}

fn transformed(
    x: &Tensor,
    name: &str,
    options: FftOptions,
    axes: &[isize],
) -> nd4rs::Result<Tensor> {
    match name {
        "fft" => x.fft_with(options, axes),
        "ifft" => x.ifft_with(options, axes),
        "rfft" => x.rfft_with(options, axes),
        "irfft" => x.irfft_with(options, axes),
        _ => Err(unknown("transform", name)),
    }
}

fn drawn(
    key: &Tensor,
    name: &str,
    shape: &[usize],
    [a, b]: [&Tensor; 2],
    dtype: DType,
) -> nd4rs::Result<Tensor> {
    match name {
        "uniform" => random::uniform(key, shape, a, b, dtype),
        "normal" => random::normal(key, shape, a, b, dtype),
        "gamma" => random::gamma(key, shape, a, b, dtype),
        "beta" => random::beta(key, shape, a, b, dtype),
        "lognormal" => random::log_normal(key, shape, a, b, dtype),
        "chisquare" => random::chi_squared(key, shape, a, dtype),
        "standard_t" => random::student_t(key, shape, a, dtype),
        "dirichlet" => random::dirichlet(key, shape, a, dtype),
        "multivariate_normal" => random::multivariate_normal(key, shape, a, b, dtype),
        _ => Err(unknown("distribution", name)),
    }
}
