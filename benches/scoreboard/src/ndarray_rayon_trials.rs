//! The parallel form of each operation that ndarray has. Its products obey `MATMUL_NUM_THREADS`.

use nd4rs::{DType, f16};
use ndarray::linalg::general_mat_mul;
use ndarray::parallel::prelude::*;
use ndarray::prelude::*;
use ndarray::{Slice, Zip};

use crate::ndarray_trials::{Matrix, Vector, adadelta, typed};
use crate::{Inputs, Trial};

/// The elements that one task of a reduction takes, so that ndarray's unrolled loops do the work.
const CHUNK: usize = 1 << 15;

/// Returns the trial of `operation` in ndarray with its `rayon` feature, if it has a parallel form.
pub fn ndarray_rayon(operation: &str, inputs: Inputs) -> Option<Trial> {
    macro_rules! trial {
        ($($rest:tt)*) => { crate::trial::trial!(inputs, typed, $($rest)*) };
    }
    match (operation, inputs.form()) {
        ("add", (DType::F16, ..)) => trial!(|a: Vector<f16>, b: Vector<f16>| add(a, b)),
        ("add", (_, 1, 1)) => trial!(|a: Vector, b: Vector| add(a, b)),
        ("add", (_, 2, 1)) => trial!(|a: Matrix, b: Vector| add(a, b)),
        ("add", (_, 2, 2)) => trial!(|a: Matrix, b: Matrix| add(a, b)),
        ("add_assign", _) => trial!(|a: Vector<f64>, b: Vector<f64>| {
            Zip::from(&mut *a).and(&*b).par_for_each(|a, &b| *a += b)
        } => |()| [a.view()]),
        ("add_transposed", _) => trial!(|a: Matrix, b: Matrix| add(a, &b.t())),
        ("strided", _) => trial!(|a: Vector| map(&a.slice(s![..;2]), |x| x * 2.0)),
        ("exp", _) => trial!(|a: Vector| map(a, f32::exp)),
        ("ln", _) => trial!(|a: Vector<f64>| map(a, f64::ln)),
        ("tanh", _) => trial!(|a: Vector| map(a, f32::tanh)),
        ("sin", _) => trial!(|a: Vector<f64>| map(a, f64::sin)),
        ("to_f16", _) => trial!(|a: Vector| map(a, f16::from_f32)),
        ("to_f32", _) => trial!(|a: Vector<u8>| map(a, f32::from)),
        ("where", _) => trial!(|a: Vector, b: Vector| {
            Zip::from(&*a).and(&*b).par_map_collect(|&a, &b| if a > 0.0 { a } else { b })
        }),

        ("sum", _) => trial!(|a: Vector| chunks(a, CHUNK).map(|chunk| chunk.sum()).sum::<f32>()),
        ("sum_0", _) => trial!(|a: Matrix| {
            let sums = chunks(a, (CHUNK / a.ncols()).max(64)).map(|rows| rows.sum_axis(Axis(0)));
            sums.reduce_with(|a, b| a + b).expect("it has rows")
        }),
        ("sum_1", _) => trial!(|a: Matrix| Zip::from(a.rows()).par_map_collect(|row| row.sum())),
        ("var", _) => {
            trial!(|a: Array4<f64>| Zip::from(a.outer_iter()).par_map_collect(|x| x.var(0.0)))
        }
        ("max", _) => trial!(|a: Vector| {
            let greatest =
                chunks(a, CHUNK).map(|x| x.fold(f32::NEG_INFINITY, |best, &x| best.max(x)));
            greatest.reduce(|| f32::NEG_INFINITY, f32::max)
        }),
        ("cumsum", _) => trial!(|a: Matrix<f64>| cumsum(a)),

        ("transpose", _) => trial!(|a: Matrix| row_major(&a.t())),
        ("to_nhwc", _) => trial!(|a: Array4<f32>| row_major(&a.view().permuted_axes([0, 2, 3, 1]))),
        ("concat", _) => {
            let parts: Vec<Matrix> = inputs.arrays.iter().cloned().map(typed).collect();
            trial!(concat(&parts))
        }
        ("take", _) => trial!(|a: Matrix, rows: Vector<i64>| take(a, rows)),

        ("matmul" | "gram", _) => crate::ndarray(operation, inputs),

        ("adadelta", _) => trial!(|g: Vector, msg: Vector, msd: Vector, u: Vector| {
            Zip::from(&*g).and(&mut *msg).and(&mut *msd).and(&mut *u).par_for_each(adadelta)
        } => |()| [msg.view(), msd.view(), u.view()]),
        ("rnn", _) => trial!(|x: Array3<f32>, w: Matrix, r: Matrix, b: Vector| rnn(x, w, r, b)),
        ("kmeans", _) => trial!(|x: Matrix, centres: Matrix| kmeans(x, centres)),
        ("images", _) => {
            trial!(|x: Array4<u8>, scale: Array3<f32>, shift: Array3<f32>| images(x, scale, shift))
        }
        _ => None,
    }
}

fn map<T: Copy + Sync, U: Send>(a: &ArrayRef1<T>, f: impl Fn(T) -> U + Send + Sync) -> Vector<U> {
    Zip::from(a).par_map_collect(|&x| f(x))
}

fn add<T, D: Dimension, E: Dimension>(a: &ArrayRef<T, D>, b: &ArrayRef<T, E>) -> Array<T, D>
where
    T: Copy + Send + Sync + std::ops::Add<Output = T>,
{
    Zip::from(a).and_broadcast(b).par_map_collect(|&a, &b| a + b)
}

fn chunks<D: Dimension>(
    a: &Array<f32, D>,
    len: usize,
) -> impl ParallelIterator<Item = ArrayView<'_, f32, D>> {
    a.axis_chunks_iter(Axis(0), len).into_par_iter()
}

fn cumsum(a: &Matrix<f64>) -> Matrix<f64> {
    let mut sums = Array::zeros(a.dim());
    Zip::from(sums.rows_mut()).and(a.rows()).par_for_each(|mut sums, row| {
        let mut total = 0.0;
        sums.zip_mut_with(&row, |sum, x| {
            total += x;
            *sum = total;
        });
    });
    sums
}

fn row_major<D: Dimension>(a: &ArrayRef<f32, D>) -> Array<f32, D> {
    let mut out = Array::zeros(a.raw_dim());
    Zip::from(&mut out).and(a).par_for_each(|out, &x| *out = x);
    out
}

/// Joins parts of one width.
fn concat(parts: &[Matrix]) -> Matrix {
    let (rows, width) = parts[0].dim();
    let mut out = Array::zeros((rows, width * parts.len()));
    Zip::indexed(out.rows_mut()).par_for_each(|i, mut row| {
        for (start, part) in (0..).step_by(width).zip(parts) {
            row.slice_axis_mut(Axis(0), Slice::from(start..start + width)).assign(&part.row(i));
        }
    });
    out
}

fn take(a: &Matrix, rows: &Vector<i64>) -> Matrix {
    let mut out = Array::zeros((rows.len(), a.ncols()));
    Zip::from(out.rows_mut())
        .and(rows)
        .par_for_each(|mut out, &row| out.assign(&a.row(row as usize)));
    out
}

fn rnn(x: &Array3<f32>, w: &Matrix, r: &Matrix, b: &Vector) -> Matrix {
    x.axis_iter(Axis(2)).fold(Array::zeros((x.dim().0, b.len())), |h, x| {
        let mut next = x.dot(w);
        general_mat_mul(1.0, &h, r, 1.0, &mut next);
        Zip::from(&mut next).and_broadcast(b).par_for_each(|z, b| *z = (*z + b).tanh());
        next
    })
}

fn kmeans(x: &Matrix, centres: &Matrix) -> Matrix {
    let scores = x.dot(&(centres * -2.0).t());
    let squares = (centres * centres).sum_axis(Axis(1));
    let (sums, counts) = Zip::from(scores.rows()).and(x.rows()).par_fold(
        || (Matrix::<f32>::zeros(centres.dim()), Matrix::<f32>::zeros((centres.nrows(), 1))),
        |(mut sums, mut counts), scores, point| {
            let nearer =
                |best: (usize, f32), (i, score)| if score < best.1 { (i, score) } else { best };
            let distances = scores.iter().zip(&squares).map(|(score, square)| score + square);
            let label = distances.enumerate().fold((0, f32::INFINITY), nearer).0;
            sums.row_mut(label).scaled_add(1.0, &point);
            counts[[label, 0]] += 1.0;
            (sums, counts)
        },
        |a, b| (a.0 + b.0, a.1 + b.1),
    );
    sums / counts
}

fn images(x: &Array4<u8>, scale: &Array3<f32>, shift: &Array3<f32>) -> Array4<f32> {
    let x = x.view().permuted_axes([0, 3, 1, 2]);
    let mut out = Array::zeros(x.dim());
    Zip::from(&mut out)
        .and(x)
        .and_broadcast(scale)
        .and_broadcast(shift)
        .par_for_each(|out, &x, scale, shift| *out = f32::from(x) * scale + shift);
    out
}
