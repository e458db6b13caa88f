//! Distances against naive loops.

use nd4rs::prelude::*;
use nd4rs::{Metric, Result};

use crate::reductions::close;
use crate::support::*;

const METRICS: [Metric; 6] = [
    Metric::Euclidean,
    Metric::SquaredEuclidean,
    Metric::Manhattan,
    Metric::Cosine,
    Metric::Hamming,
    Metric::Jaccard,
];

fn naive(metric: Metric, pairs: &[(f32, f32)]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| {
        pairs.iter().map(|&(a, b)| term(a.into(), b.into())).sum::<f64>()
    };
    match metric {
        Metric::Euclidean => naive(Metric::SquaredEuclidean, pairs).sqrt(),
        Metric::SquaredEuclidean => sum(|a, b| (a - b).powi(2)),
        Metric::Manhattan => sum(|a, b| (a - b).abs()),
        Metric::Cosine if pairs.is_empty() => 1.0,
        Metric::Cosine => 1.0 - sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        Metric::Hamming => sum(|a, b| f64::from(a != b)) / pairs.len() as f64,
        _ if sum(f64::max) == 0.0 => 0.0,
        _ => 1.0 - sum(f64::min) / sum(f64::max),
    }
}

fn count(rng: &mut Rng) -> f32 {
    rng.u8(0..4).into()
}

#[test]
fn distances_over_any_axes() {
    small_cases(240, |rng, shape, family| {
        let (other, axes) = (broadcastable(rng, shape), some_axes(rng, shape.len()));
        let (a, b) = (Laid::new(rng, shape, family, count), Laid::any(rng, &other, count));
        let pairs = a.model().zip(&b.model(), |x, y| (x, y));
        for metric in METRICS {
            let _case = Case(format!("{metric:?} over {axes:?}"));
            let found = a.view().distance_axis(b.view(), metric, &axes).unwrap();
            pairs
                .groups(&axes)
                .map(|g| naive(metric, &g))
                .check_by(&found, |x, y| close(x.into(), y, 1e-6));
            assert!(close(
                a.view().distance(b.view(), metric).unwrap().into(),
                naive(metric, &pairs.data),
                1e-6
            ));
        }
    });
}

#[test]
fn distances_between_all_pairs() {
    let mut rng = Rng::with_seed(241);
    at_each_level(|| {
        for (family, [n, m, d]) in FAMILIES.into_iter().zip(
            [[0, 2, 3], [2, 0, 3], [2, 3, 0], [1, 1, 1], [5, 33, 7], [300, 70, 40]]
                .into_iter()
                .cycle(),
        ) {
            let (a, b) =
                (Laid::new(&mut rng, &[n, d], family, count), Laid::any(&mut rng, &[m, d], count));
            let (left, right) = (a.model(), b.model());
            let rows = Model::from_fn(&[n, m], |i| {
                (0..d).map(|k| (left.at(&[i[0], k]), right.at(&[i[1], k]))).collect::<Vec<_>>()
            });
            for metric in METRICS {
                rows.map(|pairs| naive(metric, &pairs))
                    .check_by(&a.view().cdist(&b.view(), metric).unwrap(), |x, y| {
                        close(x.into(), y, 1e-6)
                    });
            }
        }
    });
}

#[test]
fn distances_survive_extreme_scales() -> Result<()> {
    for scale in [2_f32.powi(100), 2_f32.powi(-100)] {
        let points = array![[0.0, 4.0], [3.0, 0.0]] * scale;
        assert_eq!(
            points.cdist(&points, Metric::Euclidean)?,
            array![[0.0, 5.0], [5.0, 0.0]] * scale
        );
        assert_eq!(points.cdist(&points, Metric::Cosine)?, array![[0.0, 1.0], [1.0, 0.0]]);
    }
    let near = array![[1e4_f32, 1e4], [1e4, 1e4 + 0.125]];
    assert_eq!(near.cdist(&near, Metric::Euclidean)?[[0, 1]], 0.125);
    assert_eq!(
        message(near.cdist(&array![[1.0]], Metric::Hamming)),
        "cdist: [2, 2] and [1, 1] are not matrices with rows of one length"
    );
    Ok(())
}
