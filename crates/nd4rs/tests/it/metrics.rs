//! The evaluation of predictions: ranks, masks, batches and reports.

use nd4rs::metrics::{Average, Calibration, Classification, Fit, MultiLabel, Regression, Roc};
use nd4rs::prelude::*;
use nd4rs::{Result, Rng};

use crate::support::message;

/// Checks that every way to give an evaluation the same examples gives the same `$scores`.
macro_rules! check_forms {
    ($Type:ident, |$score:ident| $scores:expr) => {
        for examples in [&[6, 5][..], &[6, 3, 4]] {
            let mut rng = Rng::new(5);
            let classes = rng.integers(examples, 0..3_i64)?;
            let labels = Array::<f64>::one_hot(&classes, 3, 1)?;
            let predictions = rng.uniform(labels.shape(), 0.0, 1.0)?;
            let scores = |$score: &$Type| Array::from_iter($scores);
            for mask in [Array::ones(examples), rng.bernoulli(examples, 0.7)?] {
                let stacked = |array: &Array<f64>| {
                    let kept = mask.indexed_iter().filter(|(_, is_kept)| **is_kept);
                    Array::from_rows(kept.map(|(at, _)| {
                        [0, 1, 2].map(|class| array[&[&[at[0], class], &at[1..]].concat()])
                    }))
                };
                let expected = scores(&$Type::new(stacked(&labels)?, stacked(&predictions)?)?);

                let padded = nd4rs::where_(&mask.expand_dims(1)?, &predictions, f64::NAN)?;
                let mut whole = $Type::default();
                whole.add_masked(&labels, &padded, &mask)?;
                let mut last = $Type::default().axis(-1);
                last.add_masked(
                    labels.move_axis(1, -1)?,
                    padded.move_axis(1, -1)?,
                    mask.expand_dims(-1)?,
                )?;
                let mut merged = $Type::default();
                for part in [s![..1], s![1..4], s![4..]] {
                    let mut batch = $Type::default();
                    batch.add_masked(
                        labels.slice(part)?,
                        padded.slice(part)?,
                        mask.slice(part)?,
                    )?;
                    merged.merge(&batch)?;
                }
                for found in [whole, last, merged] {
                    assert!(scores(&found).allclose(&expected, 1e-13, 0.0), "{found}");
                }
            }
        }
    };
}

#[test]
fn ranks_masks_and_batches_equal_stacked_rows() -> Result<()> {
    check_forms!(Classification, |s| [
        s.accuracy(),
        s.matthews(),
        s.f1(Average::Weighted),
        s.top_k_accuracy(2)
    ]);
    check_forms!(MultiLabel, |s| [s.precision(Average::Macro), s.recall(Average::Micro)]);
    check_forms!(Regression, |s| [Fit::mse, Fit::mae, Fit::r2, Fit::pearson]
        .map(|score| s.mean(score)));
    check_forms!(Roc, |s| [s.auc(), s.average_precision()]);
    check_forms!(Calibration, |s| [
        s.reliability(1).unwrap().expected_error(),
        s.brier_score(2).unwrap()
    ]);
    Ok(())
}

#[test]
fn variances_keep_their_digits_beside_a_large_mean() -> Result<()> {
    // The labels' squared deviations add up to 5, and their products with the predictions' to 3.
    let labels = array![0.0, 1.0, 2.0, 3.0] + 1e9;
    let predictions = array![1.0, 0.0, 3.0, 2.0] + 1e9;
    let mut score = Regression::default();
    for _ in 0..1000 {
        score.merge(&Regression::new(&labels, &predictions)?)?;
    }
    assert!(array![score.mean(Fit::r2), score.mean(Fit::pearson)].allclose([0.2, 0.6], 1e-13, 0.0));
    Ok(())
}

/// ND4J gives other values for each of these.
#[test]
fn scores_are_scikit_learns() -> Result<()> {
    let score =
        Classification::new(array![0, 0, 0, 1, 1, 2, 2, 2], array![0, 0, 1, 1, 0, 0, 1, 1])?;
    assert!(
        array![score.precision(Average::Macro), score.f1(Average::Macro), score.matthews()]
            .allclose([0.25, 0.302, 0.109], 0.0, 5e-4)
    );
    assert_eq!(Roc::new(array![0, 0, 1, 1], Array::full(4, 0.5))?.auc(), 0.5);
    assert_eq!(Regression::new(array![2.0, 2.0], array![2.0, 3.0])?.mean(Fit::r2), 0.0);
    Ok(())
}

#[test]
fn settings_change_the_choice() -> Result<()> {
    let chosen = |mut score: Classification| {
        score.add(array![0, 1], array![[0.8, 0.2], [0.6, 0.4]]).and_then(|()| score.confusion())
    };
    assert_eq!(chosen(Classification::default())?, array![[1, 0], [1, 0]]);
    assert_eq!(chosen(Classification::with_threshold(0.3))?, array![[1, 0], [0, 1]]);
    assert_eq!(chosen(Classification::with_costs([1.0, 5.0]))?, array![[0, 1], [0, 1]]);
    assert_eq!(Classification::new(array![0, 1], array![0.5, 0.6])?.accuracy(), 1.0);

    let mut coarse = Roc::default().steps(10);
    coarse.add(array![0, 1, 1], array![0.39, 0.3, 1.0])?;
    assert_eq!(
        (coarse.curve(0)?.thresholds, coarse.auc()),
        (array![f64::INFINITY, 1.0, 0.3], 0.75)
    );

    let mut calibration = Calibration::default().histogram_bins(2);
    calibration.add(array![0, 1, 1], array![[0.9, 0.1], [0.7, 0.3], [0.5, 0.5]])?;
    assert_eq!(
        [calibration.label_counts(), calibration.prediction_counts()],
        [array![1, 2], array![3, 0]]
    );
    assert_eq!(
        [calibration.probability_histogram(0)?, calibration.residual_histogram(0)?],
        [array![1, 2], array![2, 1]]
    );
    Ok(())
}

#[test]
fn thresholds_meet_predictions_in_their_own_type() -> Result<()> {
    let mut roc = Roc::default().steps(10);
    roc.add(array![0, 1], array![0.69_f32, 0.7])?;
    let mut flags = MultiLabel::with_thresholds([0.3]);
    flags.add(array![0], array![0.3_f32])?;
    let mut logits = Classification::with_threshold(0.0);
    logits.add(array![0, 1, 1], array![-1.0, 0.2, 0.3])?;
    assert_eq!(
        (roc.auc(), flags.counts()[0].true_negatives, logits.top_k_accuracy(1)),
        (1.0, 1, 1.0)
    );
    Ok(())
}

#[test]
fn what_would_be_misread_is_refused() {
    let tags = array![[1, 0, 1], [0, 1, 1]];
    let logits = array![[0.3, -2.0, 0.1], [-1.0, 0.4, 0.2]];
    assert!(message(Classification::new(&tags, &tags)).contains("`flatten`"));
    assert!(message(Classification::new(&tags, &logits)).contains("`MultiLabel`"));
    assert!(message(MultiLabel::new(&tags, &logits)).contains("must be a probability"));
    assert!(
        message(Classification::with_costs([1.0; 3]).add(array![0, 1], &logits))
            .contains("must not be negative")
    );
    assert!(
        message(Roc::default().names(["a", "b"]).merge(&Roc::default().names(["b", "a"])))
            .contains("names")
    );
}

#[test]
fn the_report_has_the_confusion_matrix() -> Result<()> {
    let score =
        Classification::new(array![0, 0, 1, 1], array![0, 1, 1, 1])?.names(["cat", "d\x1bg"]);
    let expected = r"4 examples, accuracy 0.7500, Matthews correlation 0.5774

          precision  recall      F1  support
cat          1.0000  0.5000  0.6667        2
d\u{1b}g     0.6667  1.0000  0.8000        2
macro        0.8333  0.7500  0.7333        4
weighted     0.8333  0.7500  0.7333        4

true \ chosen  cat  d\u{1b}g
cat              1         1
d\u{1b}g         0         2
";
    assert_eq!(score.to_string(), expected);
    let picture = Roc::new(array![0, 1], array![0.2, 0.7])?.curve(0)?.to_svg();
    assert!(picture.contains(r#"points="0,400 0,0 400,0""#), "{picture}");
    Ok(())
}

#[test]
fn a_refused_batch_is_named_and_changes_nothing() -> Result<()> {
    let predictions = array![[0.9, 0.1], [0.6, 0.4]];
    let mut score = Classification::new(array![0, 1], &predictions)?;
    assert!(
        message(score.add(array![0, 2], &predictions))
            .ends_with("a label must be the number of a class, but example 1 has 2")
    );
    assert_eq!(
        message(score.add(array![0], &predictions)),
        "Classification: labels of shape [1] cannot go with predictions of [2, 2]"
    );
    assert!(message(score.add(array![0], array![[0.1, f64::NAN]])).ends_with("example 0 has NaN"));
    assert!(message(score.add(array![0], array![[0.1, 0.2, 0.7]])).ends_with("cannot take 3"));
    assert!(
        message(score.add_masked(array![0, 1], &predictions, array![1.0, 0.5]))
            .ends_with("not 0.5")
    );
    assert!(message(score.merge(&Classification::with_threshold(0.2))).contains("threshold"));
    assert_eq!(score.confusion()?, array![[1, 0], [1, 0]]);
    Ok(())
}

#[test]
fn lists_are_evaluated_as_vectors_are() -> Result<()> {
    let scores = vec![0.1, 0.4, 0.35, 0.8];
    let mut listed = Roc::new([0, 0, 1, 1], &scores)?;
    let mut arrays = Roc::new(array![0, 0, 1, 1], Array::from(scores.clone()))?;
    listed.add_masked([1, 0], &scores[..2], [false, true])?;
    arrays.add(array![0], array![0.4])?;
    assert_eq!(listed.to_string(), arrays.to_string());
    Ok(())
}
