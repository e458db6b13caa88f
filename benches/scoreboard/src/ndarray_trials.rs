//! Each operation that ndarray has, with static ranks, on one thread.

use nd4rs::{AnyArray, DType, Element, f16};
use ndarray::prelude::*;
use ndarray::{Zip, concatenate, linalg::general_mat_mul};

use crate::{Inputs, Trial};

pub(crate) type Vector<T = f32> = Array1<T>;
pub(crate) type Matrix<T = f32> = Array2<T>;

pub(crate) fn typed<T: Element, D: Dimension>(array: AnyArray) -> Array<T, D> {
    let array = array.into_array::<T>().expect("an input has the wrong dtype");
    // The copy puts it in memory from the plain allocator, as a user's would be.
    let view = ArrayView::from_shape(array.shape(), array.as_slice().expect("it is row-major"));
    view.and_then(ArrayView::into_dimensionality).expect("an input has the wrong rank").to_owned()
}

/// Returns the trial of `operation` in ndarray, if it has one.
pub fn ndarray(operation: &str, inputs: Inputs) -> Option<Trial> {
    macro_rules! trial {
        ($($rest:tt)*) => { crate::trial::trial!(inputs, typed, $($rest)*) };
    }
    match (operation, inputs.form()) {
        ("view", _) => trial!(|a: Array3<f32>| a.slice(s![1..5, ..;2, 3])),
        ("stencil", _) => trial!(|a: Matrix| stencil(a)),
        ("fold", _) => trial!(|a: Matrix| a.t().iter().fold(0.0, |state, x| 0.5 * state + x)),
        ("row_sums", _) => {
            trial!(|a: Matrix| a.rows().into_iter().map(|row| row.sum()).collect::<Vector>())
        }

        ("add", (DType::F16, ..)) => trial!(|a: Vector<f16>, b: Vector<f16>| &*a + &*b),
        ("add", (DType::F64, ..)) => trial!(|a: Vector<f64>, b: Vector<f64>| &*a + &*b),
        ("add", (_, 1, 1)) => trial!(|a: Vector, b: Vector| &*a + &*b),
        ("add", (_, 2, 1)) => trial!(|a: Matrix, b: Vector| &*a + &*b),
        ("add", (_, 2, 2)) => trial!(|a: Matrix, b: Matrix| &*a + &*b),
        ("add_assign", _) => trial!(|a: Vector<f64>, b: Vector<f64>| *a += &*b => |()| [a.view()]),
        ("add_transposed", _) => trial!(|a: Matrix, b: Matrix| &*a + &b.t()),
        ("strided", _) => trial!(|a: Vector| &a.slice(s![..;2]) * 2.0),
        ("exp", _) => trial!(|a: Vector| a.exp()),
        ("ln", _) => trial!(|a: Vector<f64>| a.ln()),
        ("tanh", _) => trial!(|a: Vector| a.tanh()),
        ("sin", _) => trial!(|a: Vector<f64>| a.sin()),
        ("to_f16", _) => trial!(|a: Vector| a.mapv(f16::from_f32)),
        ("to_f32", _) => trial!(|a: Vector<u8>| a.mapv(f32::from)),
        ("where", _) => trial!(|a: Vector, b: Vector| {
            Zip::from(&*a).and(&*b).map_collect(|&a, &b| if a > 0.0 { a } else { b })
        }),

        ("sum", _) => trial!(|a: Vector| a.sum()),
        ("sum_0", _) => trial!(|a: Matrix| a.sum_axis(Axis(0))),
        ("sum_1", _) => trial!(|a: Matrix| a.sum_axis(Axis(1))),
        ("var", _) => {
            trial!(|a: Array4<f64>| a.outer_iter().map(|x| x.var(0.0)).collect::<Vector<_>>())
        }
        ("max", _) => trial!(|a: Vector| a.fold(f32::NEG_INFINITY, |best, &x| best.max(x))),
        ("cumsum", _) => trial!(|a: Matrix<f64>| {
            let mut sums = a.clone();
            sums.accumulate_axis_inplace(Axis(1), |&before, x| *x += before);
            sums
        }),

        ("transpose", _) => trial!(|a: Matrix| a.t().as_standard_layout().into_owned()),
        ("to_nhwc", _) => trial!(|a: Array4<f32>| {
            a.view().permuted_axes([0, 2, 3, 1]).as_standard_layout().into_owned()
        }),
        ("concat", _) => {
            trial!(|a: Matrix,
                    b: Matrix,
                    c: Matrix,
                    d: Matrix,
                    e: Matrix,
                    f: Matrix,
                    g: Matrix,
                    h: Matrix| {
                concatenate![Axis(1), *a, *b, *c, *d, *e, *f, *g, *h]
            })
        }
        ("take", _) => trial!(|a: Matrix, rows: Vector<i64>| {
            a.select(Axis(0), &rows.iter().map(|&row| row as usize).collect::<Vec<_>>())
        }),

        ("matmul", (DType::F64, ..)) => trial!(|a: Matrix<f64>, b: Matrix<f64>| a.dot(b)),
        ("matmul", (_, 2, 2)) => trial!(|a: Matrix, b: Matrix| a.dot(b)),
        ("matmul", (_, 2, 1)) => trial!(|a: Matrix, b: Vector| a.dot(b)),
        ("gram", _) => trial!(|a: Matrix| a.t().dot(a)),

        ("adadelta", _) => trial!(|g: Vector, msg: Vector, msd: Vector, u: Vector| {
            Zip::from(&*g).and(&mut *msg).and(&mut *msd).and(&mut *u).for_each(adadelta)
        } => |()| [msg.view(), msd.view(), u.view()]),
        ("rnn", _) => trial!(|x: Array3<f32>, w: Matrix, r: Matrix, b: Vector| rnn(x, w, r, b)),
        ("kmeans", _) => trial!(|x: Matrix, centres: Matrix| kmeans(x, centres)),
        ("images", _) => {
            trial!(|x: Array4<u8>, scale: Array3<f32>, shift: Array3<f32>| images(x, scale, shift))
        }
        _ => None,
    }
}

fn stencil(a: &Matrix) -> Matrix {
    let ((rows, cols), mut out) = (a.dim(), Array::zeros(a.dim()));
    for i in 1..rows - 1 {
        for j in 1..cols - 1 {
            out[[i, j]] =
                a[[i - 1, j]] + a[[i + 1, j]] + a[[i, j - 1]] + a[[i, j + 1]] - 4.0 * a[[i, j]];
        }
    }
    out
}

#[inline]
pub(crate) fn adadelta(&g: &f32, msg: &mut f32, msd: &mut f32, u: &mut f32) {
    *msg = 0.95 * *msg + 0.05 * g * g;
    *u = g * ((*msd + 1e-6) / (*msg + 1e-6)).sqrt();
    *msd = 0.95 * *msd + 0.05 * *u * *u;
}

fn rnn(x: &Array3<f32>, w: &Matrix, r: &Matrix, b: &Vector) -> Matrix {
    x.axis_iter(Axis(2)).fold(Array::zeros((x.dim().0, b.len())), |h, x| {
        let mut next = x.dot(w);
        general_mat_mul(1.0, &h, r, 1.0, &mut next);
        Zip::from(&mut next).and_broadcast(b).for_each(|z, b| *z = (*z + b).tanh());
        next
    })
}

fn kmeans(x: &Matrix, centres: &Matrix) -> Matrix {
    let scores = x.dot(&(centres * -2.0).t()) + (centres * centres).sum_axis(Axis(1));
    let (mut sums, mut counts) =
        (Array2::<f32>::zeros(centres.dim()), Array2::<f32>::zeros((centres.nrows(), 1)));
    Zip::from(scores.rows()).and(x.rows()).for_each(|scores, point| {
        let nearer =
            |best: (usize, f32), (i, &score)| if score < best.1 { (i, score) } else { best };
        let label = scores.iter().enumerate().fold((0, f32::INFINITY), nearer).0;
        sums.row_mut(label).scaled_add(1.0, &point);
        counts[[label, 0]] += 1.0;
    });
    sums / counts
}

fn images(x: &Array4<u8>, scale: &Array3<f32>, shift: &Array3<f32>) -> Array4<f32> {
    let x = x.view().permuted_axes([0, 3, 1, 2]);
    let mut out = Array::zeros(x.dim());
    Zip::from(&mut out)
        .and(x)
        .and_broadcast(scale)
        .and_broadcast(shift)
        .for_each(|out, &x, scale, shift| *out = f32::from(x) * scale + shift);
    out
}
