//! Each operation in nd4rs.

use nd4rs::prelude::*;
use nd4rs::{KdTree, Result, Rng, Sliding, concat, io, math, where_};

use crate::{Inputs, Trial};

type F16 = Array<f16>;
type F32 = Array<f32>;
type F64 = Array<f64>;
type I64 = Array<i64>;

fn typed<T: Element>(array: AnyArray) -> Array<T> {
    array.into_array().expect("an input has the wrong dtype")
}

/// Returns the trial of `operation` in nd4rs, unless it needs a back end and there is none.
///
/// # Errors
/// Fails when what the operation works on, such as a model, cannot be set up.
pub fn nd4rs(operation: &str, inputs: Inputs) -> Result<Option<Trial>> {
    macro_rules! trial {
        ($($rest:tt)*) => { crate::trial::trial!(inputs, typed, $($rest)*) };
    }
    let (dtype, file) = (inputs.form().0, inputs.file);
    Ok(match (operation, dtype) {
        ("view", _) => trial!(|a: F32| a.slice(s![1..5, ..;2, 3])? => |view| [view.to_owned()]),
        ("stencil", _) => trial!(|a: F32| stencil(a)),
        ("fold", _) => trial!(|a: F32| a.t().iter().fold(0.0, |state, x| 0.5 * state + x)),
        ("row_sums", _) => trial!(|a: F32| a.rows()?.map(|row| row.sum()).collect::<F32>()),

        ("add", DType::F16) => trial!(|a: F16, b: F16| &*a + &*b),
        ("add", DType::F32) => trial!(|a: F32, b: F32| &*a + &*b),
        ("add", _) => trial!(|a: F64, b: F64| &*a + &*b),
        ("add_assign", _) => trial!(|a: F64, b: F64| *a += &*b => |()| [a.clone()]),
        ("add_transposed", _) => trial!(|a: F32, b: F32| &*a + b.t()),
        ("strided", _) => trial!(|a: F32| a.slice(s![..;2])? * 2.0),
        ("exp", _) => trial!(|a: F32| a.exp()),
        ("ln", _) => trial!(|a: F64| a.ln()),
        ("tanh", _) => trial!(|a: F32| a.tanh()),
        ("sin", _) => trial!(|a: F64| a.sin()),
        ("to_f16", _) => trial!(|a: F32| a.cast::<f16>()),
        ("to_f32", _) => trial!(|a: Array<u8>| a.cast::<f32>()),
        ("where", _) => trial!(|a: F32, b: F32| where_(&a.greater(0.0)?, &*a, &*b)?),

        ("fft", _) => trial!(|a: Array<Complex64>| a.fft(-1)?),
        ("rfft", _) => trial!(|a: F32| a.rfft(-1)?),
        ("nearest", _) => {
            let tree = KdTree::from_points(inputs.arrays[0].view::<f64>()?)?;
            trial!(|_points: F64, queries: F64| tree.nearest(queries, 10)?.distances)
        }
        ("conv_1", _) => trial!(|x: F32, w: F32| conv(x, w, 1)?),
        ("conv_2", _) => trial!(|x: F32, w: F32| conv(x, w, 2)?),

        ("sum", DType::I64) => trial!(|a: I64| a.sum() => |sum| [Array::scalar(sum)]),
        ("sum", _) => trial!(|a: F32| a.sum()),
        ("sum_0", _) => trial!(|a: F32| a.sum_axis(0)?),
        ("sum_1", _) => trial!(|a: F32| a.sum_axis(1)?),
        ("var", _) => trial!(|a: F64| a.var_axis(Ddof(0), [1, 2, 3])?),
        ("max", _) => trial!(|a: F32| a.max()?),
        ("argmax", _) => trial!(|a: F32| a.argmax_axis(1)?),
        ("softmax", _) => trial!(|a: F32| a.softmax(1)?),
        ("cumsum", _) => trial!(|a: F64| a.cumsum(1)?),
        ("top_10", _) => trial!(|a: F32| a.top_k(10, 1)? => |top| [top.values]),
        ("sort", _) => trial!(|a: F32| a.sorted(0)?),
        ("argsort", _) => trial!(|a: F32| a.argsort(0)?),

        ("transpose", _) => trial!(|a: F32| a.t().to_owned()),
        ("to_nhwc", _) => trial!(|a: F32| a.permute([0, 2, 3, 1])?.to_owned()),
        ("concat", _) => {
            trial!(|a: F32, b: F32, c: F32, d: F32, e: F32, f: F32, g: F32, h: F32| {
                concat([&*a, b, c, d, e, f, g, h], 1)?
            })
        }
        ("take", _) => trial!(|a: F32, rows: I64| a.take(&*rows, 0)?),
        ("scatter_add", _) => trial!(|a: F32, rows: I64, b: F32| {
            a.scatter(Scatter::Add, &*rows, &*b, 0)?
        } => |()| [a.clone()]),
        ("mask", _) => trial!(|a: F32, mask: Array<bool>| a.mask_select(mask)?),
        ("uniform", _) => trial!(|n: I64| Rng::new(0).uniform([n[0] as usize], 0.0_f32, 1.0)?),
        ("normal", _) => trial!(|n: I64| Rng::new(0).normal([n[0] as usize], 0.0_f32, 1.0)?),
        ("read_npy" | "read_nd4j", _) => trial!(io::load(&file)?),

        ("matmul", DType::F32) => trial!(|a: F32, b: F32| a.matmul(b)?),
        ("matmul", _) => trial!(|a: F64, b: F64| a.matmul(b)?),
        ("gram", _) => trial!(|a: F32| a.t().matmul(a)?),
        #[cfg(feature = "faer")]
        ("solve", _) => trial!(|a: F64, b: F64| a.solve(b)?),
        #[cfg(feature = "faer")]
        ("lu", _) => trial!(|a: F64| a.lu()? => |lu| [lu.l().tril(-1)? + lu.u()]),
        #[cfg(feature = "faer")]
        ("cholesky", _) => trial!(|a: F64| a.cholesky()? => |factor| [factor.l()]),
        #[cfg(feature = "faer")]
        ("qr", _) => trial!(|a: F64| a.qr()? => |qr| [qr.q, qr.r]),
        #[cfg(feature = "faer")]
        ("eigh", _) => {
            trial!(|a: F64| a.eigh(nd4rs::linalg::Triangle::Lower)? => |e| [e.values, e.vectors])
        }
        #[cfg(feature = "faer")]
        ("eig", _) => trial!(|a: F64| a.eig()? => |e| [e.values, e.vectors]),
        #[cfg(feature = "faer")]
        ("svd", _) => trial!(|a: F64| a.svd()? => |svd| [svd.u, svd.s, svd.vt]),
        #[cfg(feature = "faer")]
        ("pca", _) => trial!(|x: F64| pca(x)?),

        ("adadelta", _) => trial!(|g: F32, msg: F32, msd: F32, u: F32| {
            adadelta(g, msg, msd, u)?
        } => |()| [msg.clone(), msd.clone(), u.clone()]),
        ("rnn", _) => trial!(|x: F32, w: F32, r: F32, b: F32| rnn(x, w, r, b)?),
        ("kmeans", _) => trial!(|x: F32, centres: F32| kmeans(x, centres)?),
        ("images", _) => trial!(|x: Array<u8>, scale: F32, shift: F32| images(x, scale, shift)?),

        #[cfg(feature = "faer")]
        ("formula" | "norm_gelu" | "adam" | "logistic", _) => {
            Some(crate::fused::trial(operation, inputs.arrays))
        }
        #[cfg(feature = "faer")]
        ("infer", _) => Some(crate::inference::loaded(&file, inputs.arrays)?),
        #[cfg(feature = "faer")]
        ("load_and_infer", _) => Some(crate::inference::loading(file, inputs.arrays)?),
        #[cfg(feature = "faer")]
        ("train_dense" | "train_lenet" | "train_lstm" | "train_block", _) => {
            Some(crate::training::trial(operation, &file, inputs.arrays)?)
        }
        ("formula_zip", _) => {
            trial!(|a: F32, b: F32| Zip::new((&*a, &*b))?.map(|(a, b)| a * b + math::exp(a)))
        }

        ("six_exps", _) => trial!(|a: F32| six_exps(a)),
        ("memcpy", _) => trial!(|a: F32, b: F32| memcpy(a, b) => |()| [a.clone()]),
        _ => None,
    })
}

fn stencil(a: &F32) -> F32 {
    let (rows, cols, mut out) = (a.shape()[0], a.shape()[1], Array::zeros(a.shape()));
    for i in 1..rows - 1 {
        for j in 1..cols - 1 {
            out[[i, j]] =
                a[[i - 1, j]] + a[[i + 1, j]] + a[[i, j - 1]] + a[[i, j + 1]] - 4.0 * a[[i, j]];
        }
    }
    out
}

fn adadelta(g: &F32, msg: &mut F32, msd: &mut F32, u: &mut F32) -> Result<()> {
    Zip::new((g, msg, msd, u))?.for_each(|(g, msg, msd, u)| {
        *msg = 0.95 * *msg + 0.05 * g * g;
        *u = g * ((*msd + 1e-6) / (*msg + 1e-6)).sqrt();
        *msd = 0.95 * *msd + 0.05 * *u * *u;
    });
    Ok(())
}

fn rnn(x: &F32, w: &F32, r: &F32, b: &F32) -> Result<F32> {
    let mut h = Array::zeros([x.shape()[0], b.len()]);
    for t in 0..x.shape()[2] {
        let mut next = x.slice(s![.., .., t])?.matmul(w)?;
        next.gemm(1.0, &h, r, 1.0)?;
        Zip::new((&mut next, b))?.with_cost(6).for_each(|(z, b)| *z = math::tanh(*z + b));
        h = next;
    }
    Ok(h)
}

#[cfg(feature = "faer")]
fn pca(x: &F64) -> Result<F64> {
    let (mean, std) = (x.mean_axis(0)?, x.std_axis(Ddof(0), 0)?);
    let z = Zip::new((x, &mean, 1.0 / std))?.map(|(x, mean, scale)| (x - mean) * scale);
    let axes = z.t().matmul(&z)?.eigh(nd4rs::linalg::Triangle::Lower)?.vectors;
    z.matmul(&axes.slice(s![.., -10..])?)
}

fn kmeans(x: &F32, centres: &F32) -> Result<F32> {
    let mut scores = x.matmul(&(centres * -2.0).t())?;
    scores += (centres * centres).sum_axis(1)?;
    let (labels, mut sums) = (scores.argmin_axis(1)?, Array::zeros(centres.shape()));
    sums.scatter(Scatter::Add, &labels, x, 0)?;
    Ok(sums / labels.bincount(centres.shape()[0])?.cast::<f32>().expand_dims(1)?)
}

fn images(x: &Array<u8>, scale: &F32, shift: &F32) -> Result<F32> {
    let x = x.permute([0, 3, 1, 2])?;
    let mut out = Array::zeros(x.shape());
    Zip::new((&mut out, &x, scale, shift))?
        .for_each(|(out, x, scale, shift)| *out = f32::from(x) * scale + shift);
    Ok(out)
}

fn conv(x: &F32, w: &F32, stride: usize) -> Result<F32> {
    x.conv(w, &Sliding::new().stride(stride).padding(w.shape()[2] / 2))
}

/// A closure too large for ordinary inlining. It should take about six times as long as one `exp`.
fn six_exps(a: &F32) -> F32 {
    let e = math::exp::<f32>;
    a.map(|x| e(x) + e(-x) + e(2.0 * x) + e(x * x) + e(x - 1.0) + e(0.5 * x))
}

/// The copy that memory-bound cases are measured against.
fn memcpy(to: &mut F32, from: &F32) {
    let (to, from) = to.as_mut_slice().zip(from.as_slice()).expect("inputs are row-major");
    let share = to.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        for (to, from) in to.chunks_mut(share).zip(from.chunks(share)) {
            scope.spawn(|| to.copy_from_slice(from));
        }
    });
}
