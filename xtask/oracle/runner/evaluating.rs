//! The calls that have no form on tensors: metrics, the KD-tree, and some small tables. All take `f64`.

use nd4rs::metrics::{
    Average, Calibration, Classification, Counts, Fit, MultiLabel, Regression, Roc,
};
use nd4rs::prelude::*;
use nd4rs::{KdTree, Result, Window};

use crate::call::Call;
use crate::table::{Arrays, Outcome};

/// Returns some scores, under each average.
fn averages(score: impl Fn(Average, fn(Counts) -> f64) -> f64) -> Array<f64> {
    let scores =
        [Counts::precision, Counts::recall, Counts::f1, |counts: Counts| counts.f_beta(2.0)];
    [Average::Macro, Average::Micro, Average::Weighted]
        .into_iter()
        .flat_map(|average| scores.map(|each| score(average, each)))
        .collect()
}

pub(crate) fn run(c: &Call) -> Option<Arrays> {
    let a = |number| c.array::<f64>(number);
    let pair = |found: nd4rs::linalg::Neighbors| (found.indices, found.distances);
    Some(match &*c.name {
        "classification" => Classification::new(a(0), a(1))
            .map(|score| {
                let whole = array![score.accuracy(), score.matthews(), score.top_k_accuracy(2)];
                (score.confusion(), (whole, averages(|average, each| score.score(average, each))))
            })
            .arrays(),
        "multi_label" => MultiLabel::new(a(0), a(1))
            .map(|score| {
                (
                    Array::from_iter(score.counts().iter().map(|counts| counts.matthews())),
                    averages(|average, each| score.score(average, each)),
                )
            })
            .arrays(),
        "regression" => Regression::new(a(0), a(1))
            .map(|score| {
                Array::from_iter(
                    [Fit::mse, Fit::rmse, Fit::mae, Fit::r2, Fit::pearson]
                        .map(|each| score.mean(each)),
                )
            })
            .arrays(),
        "roc" => Roc::new(a(0), a(1))
            .and_then(|roc| {
                let curve = roc.curve(0)?;
                let precision = roc.precision_recall(0)?;
                Ok(vec![
                    array![roc.auc(), roc.average_precision(), precision.auc()],
                    curve.false_positive_rate,
                    curve.true_positive_rate,
                    precision.precision,
                    precision.recall,
                    precision.thresholds,
                ])
            })
            .arrays(),
        "calibration" => {
            let mut score = Calibration::default().bins(c.get(0));
            let mut find = || -> Result<_> {
                score.add(a(0), a(1))?;
                let diagram = score.reliability(0)?;
                Ok(vec![diagram.observed, diagram.predicted, Array::scalar(score.brier_score(0)?)])
            };
            find().arrays()
        }
        "nearest" => KdTree::from_points(a(0))
            .and_then(|tree| tree.nearest(a(1), c.get(0)))
            .map(pair)
            .arrays(),
        "within" => KdTree::from_points(a(0))
            .and_then(|tree| tree.within_each(a(1), c.get(0)))
            .map(|each| Vec::from_iter(each.into_iter().map(pair)))
            .arrays(),
        "window" => {
            let window = c.choice(
                0,
                &[
                    Window::Hann,
                    Window::Hamming,
                    Window::Blackman,
                    Window::Bartlett,
                    Window::Kaiser(c.get(2)),
                ],
            );
            (window.symmetric::<f64>(c.get(1)), window.periodic::<f64>(c.get(1))).arrays()
        }
        "fftfreq" => nd4rs::fftfreq::<f64>(c.get(0), c.get(1)).arrays(),
        "rfftfreq" => nd4rs::rfftfreq::<f64>(c.get(0), c.get(1)).arrays(),
        "triu_indices" => nd4rs::triu_indices(c.get(0), c.int(1)).arrays(),
        "tril_indices" => nd4rs::tril_indices(c.get(0), c.int(1)).arrays(),
        _ => return None,
    })
}
