//! Wrong gradients that other libraries have shipped. The right ones are JAX's, but for `abs`.

use nd_graph::{grad, vjp};
use nd_index::{DType, Result, Scatter};
use nd_linalg::Sliding;
use nd_tensor::{Tensor, concat};

use crate::support::{assert_close, vector};

fn single(values: &[f64]) -> Tensor {
    vector(values).to_dtype(DType::F32).unwrap()
}

/// Checks the gradients of the result, weighted by 1, 10, 100 and so on, eagerly and compiled.
#[track_caller]
fn check<const N: usize>(
    at: [&[f64]; N],
    wanted: [&[f64]; N],
    function: impl Fn(&[Tensor; N]) -> Result<Tensor>,
) {
    let gradient = |x: &[Tensor; N]| {
        grad(x, |x| {
            let y = function(x)?.ravel()?;
            y.matmul(&[1, 10, 100, 1000][..y.len()])
        })
    };
    let at = at.map(single);
    for found in [gradient(&at), nd_graph::compile(gradient).call(&at)] {
        found
            .unwrap()
            .iter()
            .zip(wanted)
            .for_each(|(found, wanted)| assert_close(found, &single(wanted), 1e-7, ""));
    }
}

#[test]
fn maths_at_awkward_points() {
    check([&[0.0, 0.0]], [&[0.25, -0.25]], |[x]| x.softmax(0)?.index_axis(0, 0));
    check([&[1.0, 5.0, 2.0], &[3.0, 4.0, 2.0]], [&[0.0, 1.0, 0.5], &[1.0, 0.0, 0.5]], |[a, b]| {
        a.maximum(b)?.sum()
    });
    check([&[3.0], &[4.0]], [&[0.16], &[-0.12]], |[y, x]| y.atan2(x));
    check([&[0.0]], [&[0.0]], |[x]| x.pow(2));
    check([&[0.0]], [&[0.0]], |[x]| x.powi(2));
    check([&[0.0]], [&[0.0]], |[x]| x.powf(2));
    check([&[0.0]], [&[0.5]], |[x]| x.swish());
    check([&[-100.0]], [&[0.0]], |[x]| x.sigmoid());
    check([&[0.0]], [&[0.0]], |[x]| x.abs());
}

#[test]
fn elements_that_move() {
    check([&[3.0, 1.0, 2.0]], [&[100.0, 1.0, 10.0]], |[x]| x.sorted(0));
    check([&[1.0, 2.0]], [&[10.0, 100.0]], |[x]| concat([&single(&[7.0]), x], 0));
    check([&[1.0, 2.0, 3.0]], [&[2.0, 2.0, 2.0]], |[b]| {
        (Tensor::ones([2, 3], DType::F32)? + b.reshape([1, 3])?).sum()
    });
    check([&[4.0, 5.0, 6.0]], [&[0.0, 100.0, -10.0]], |[b]| single(&[1.0, 0.0, 0.0]).cross(b));
    check([&[1.0, 2.0]], [&[100.0, 100.0]], |[v]| {
        Tensor::zeros([3], DType::F32)?.scatter(Scatter::Add, [2, 2], v, 0)
    });
}

#[test]
fn convolutions() -> Result<()> {
    let line = |x: &Tensor| x.expand_dims([0, 1]);
    let kernel: &[f64] = &[1.0, 2.0, 3.0];
    check(
        [&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], kernel],
        [&[1.0, 2.0, 3.0, 10.0, 20.0, 30.0, 0.0, 0.0], &[41.0, 52.0, 63.0]],
        |[x, k]| line(x)?.conv(line(k)?, &Sliding::new().stride(3)),
    );
    check(
        [&[1.0, 2.0, 3.0, 4.0], kernel],
        [&[1.0, 2.0, 13.0, 20.0], &[31.0, 42.0, 3.0]],
        |[x, k]| line(x)?.conv(line(k)?, &Sliding::new().stride(2).uneven_padding(0, 1)),
    );
    let spread = |[x, k]: &[Tensor; 2]| {
        line(x)?.conv_transpose(line(k)?, &Sliding::new().stride(2))?.ravel()
    };
    check([&[1.0, 2.0], &[3.0, 4.0]], [&[43.0, 4300.0], &[201.0, 2010.0]], spread);
    assert_eq!(
        vjp(&[single(&[1.0, 2.0]), single(&[3.0, 4.0])], spread)?.0,
        single(&[3.0, 4.0, 6.0, 8.0])
    );
    Ok(())
}
