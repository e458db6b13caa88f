//! Evaluating predictions: ND4J's evaluation classes, with scikit-learn's values.
//!
//! | Type | Evaluates | In ND4J |
//! |---|---|---|
//! | [`Classification`] | one class for each example | `Evaluation` |
//! | [`MultiLabel`] | a yes or no for each output | `EvaluationBinary` |
//! | [`Regression`] | a number for each output | `RegressionEvaluation` |
//! | [`Roc`] | how well scores rank, at any threshold | `ROC`, `ROCBinary`, `ROCMultiClass` |
//! | [`Calibration`] | whether probabilities come true as often as they say | `EvaluationCalibration` |
//!
//! Each is made by `new` from one batch, or by `default` and its settings. It then takes batches by `add`
//! and `add_masked`, takes in another by `merge`, and prints as a report.
//!
//! ```
//! use nd_index::array;
//! use nd_metrics::{Average, Classification};
//!
//! let mut score = Classification::new(array![0, 1], array![[0.9, 0.1], [0.6, 0.4]])?;
//! score.add(array![1, 1], array![[0.2, 0.8], [0.3, 0.7]])?;
//! assert_eq!((score.accuracy(), score.precision(Average::Macro)), (0.75, 0.75));
//! assert_eq!(score.confusion()?, array![[1, 0], [1, 2]]);
//! println!("{score}");
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! # Shapes
//! Predictions have a class, or output, for each position of axis 1, unless `axis` names another. Every
//! other axis counts examples, so `[n, classes, time]` holds `n * time` of them. A vector is one output.
//! Labels have the predictions' shape. Except for [`Regression`], they are 0 or 1, or else they lack the
//! class axis and are class numbers.
//!
//! A mask holds 1 for what counts and 0 for what does not, which may then be anything, NaN included. It
//! has the predictions' shape, or lacks the class axis, or broadcasts at the predictions' rank, or has
//! one element for each position of axis 0. A batch that is refused changes nothing.

#![forbid(unsafe_code)]

mod calibration;
mod chart;
mod classification;
mod counts;
mod multi_label;
mod regression;
mod report;
mod roc;
mod rows;

pub use calibration::{Calibration, Reliability};
pub use classification::Classification;
pub use counts::{Average, Counts};
pub use multi_label::MultiLabel;
pub use regression::{Fit, Regression};
pub use roc::{PrecisionRecallCurve, Roc, RocCurve};
