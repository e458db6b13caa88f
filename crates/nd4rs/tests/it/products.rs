//! Products against the naive model.

use nd4rs::prelude::*;
use nd4rs::{Number, Result, match_dtype};

use crate::support::*;

/// Multiplies batches of matrices in exact arithmetic. The left batch has the result's shape.
pub(crate) fn naive_matmul(a: &Model<Complex64>, b: &Model<Complex64>) -> Model<Complex64> {
    let (rank, k) = (a.shape.len(), b.shape[b.shape.len() - 2]);
    let shape = [&a.shape[..rank - 1], &b.shape[b.shape.len() - 1..]].concat();
    Model::from_fn(&shape, |index| {
        let (mut left, mut right) = (index.to_vec(), index.to_vec());
        let term = |l| {
            (left[rank - 1], right[rank - 2]) = (l, l);
            a.at(&left) * b.at(&right)
        };
        (0..k).map(term).sum()
    })
}

fn check<T: Number>(rng: &mut Rng, batch: &[usize], [m, k, n]: [usize; 3], family: Family) {
    let _case = Case(format!("{} {batch:?} of {m} x {k} x {n}, {family:?}", T::DTYPE));
    let a = Laid::new(rng, &[batch, &[m, k]].concat(), family, whole::<T>);
    let right_shape = [&broadcastable(rng, batch)[..], &[k, n]].concat();
    let b = Laid::any(rng, &right_shape, whole::<T>);
    let exact = naive_matmul(&a.model().map(T::cast), &b.model().map(T::cast));
    let wrapped =
        |z: Complex64| if T::DTYPE.is_integer() { (z.re as i64).cast::<T>() } else { z.cast() };
    let product = a.view().matmul(&b.view()).unwrap();
    exact.map(wrapped).check(&product);
    assert!(product.is_contiguous(Order::C));
}

#[test]
fn matmul_matches_the_naive_loop() {
    let mut rng = Rng::with_seed(50);
    at_each_level(|| {
        for (&dtype, family) in
            DType::ALL.iter().flat_map(|dtype| FAMILIES.map(|family| (dtype, family)))
        {
            let batch: Vec<_> = (0..rng.usize(0..3)).map(|_| rng.usize(1..4)).collect();
            let lengths = [(); 3].map(|()| [0, 1, 1, 2, 3, 4, 9, 17, 35][rng.usize(..9)]);
            match_dtype!(dtype, T: Number => check::<T>(&mut rng, &batch, lengths, family), _ => ());
        }
    });
}

#[test]
fn large_products_use_threads_and_panels() {
    let mut rng = Rng::with_seed(51);
    let sizes = [
        (&[][..], [23, 140, 530]),
        (&[], [300, 900, 1]),
        (&[], [2, 3000, 3]),
        (&[500], [16, 9, 16]),
    ];
    for (i, family) in FAMILIES.into_iter().enumerate() {
        let (batch, lengths) = sizes[i % sizes.len()];
        check::<f32>(&mut rng, batch, lengths, family);
        check::<i32>(&mut rng, batch, lengths, family);
    }
}

#[test]
fn vectors_lose_their_axis() -> Result<()> {
    let (m, v) =
        (Array::arange(0.0, 12.0, 1.0)?.into_reshape([3, 4])?, array![1.0, 10.0, 100.0, 1000.0]);
    assert_eq!(m.matmul(&v.slice(s![..;-1])?)?, array![123.0, 4567.0, 9011.0]);
    assert_eq!(m.slice(s![..;-1, ..;-1])?.matmul(&v)?, array![9011.0, 4567.0, 123.0]);
    assert_eq!(m.matmul(&Array::scalar(2.0).broadcast_to([4])?)?, array![12.0, 44.0, 76.0]);
    assert_eq!(v.matmul(&m.t().broadcast_to([1, 4, 3])?)?, array![[3210.0, 7654.0, 12098.0]]);
    assert_eq!(v.matmul(&v)?, Array::scalar(1_010_101.0));
    Ok(())
}

#[test]
fn bad_shapes_name_the_rule() {
    let product =
        |a: &[usize], b: &[usize]| message(Array::<f32>::zeros(a).matmul(&Array::zeros(b)));
    assert_eq!(
        product(&[2, 3], &[4, 5]),
        "matmul: cannot multiply [2, 3] by [4, 5]: inner lengths 3 and 4 differ"
    );
    assert!(product(&[2, 1, 1], &[3, 1, 1]).ends_with("batches [2] and [3] do not broadcast"));
    assert!(product(&[], &[1]).ends_with("a scalar has no matrix product; use `*`"));
}
