//! How well scores rank the true cases above the false.

use std::borrow::Cow;
use std::fmt;

use nd_index::{Array, Error, Result, scratch};

use crate::chart::svg;
use crate::report::{Table, fixed};
use crate::rows::{Batch, Columns, NAME, check_setting, column, evaluation, fit_width};

/// The ROC and precision-recall curves of each output, or of each class against the rest.
///
/// Equal scores make one point. Of two classes, ND4J's `ROC` is output 1. Memory grows with the number
/// of distinct scores, unless [`steps`](Self::steps) limits that.
///
/// ```
/// use nd_index::array;
/// use nd_metrics::Roc;
///
/// let roc = Roc::new(array![0, 0, 1, 1], array![0.1, 0.4, 0.35, 0.8])?;
/// assert_eq!(roc.auc(), 0.75);
/// assert_eq!(roc.curve(0)?.true_positive_rate, array![0.0, 0.5, 0.5, 1.0, 1.0]);
/// assert!(roc.precision_recall(0)?.to_svg().starts_with("<svg"));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("ROCBinary", "ROCMultiClass", "roc_auc_score"))]
#[derive(Clone, Debug, Default)]
pub struct Roc {
    columns: Columns,
    steps: Option<usize>,
    /// Whether the steps were changed after a batch.
    is_mixed: bool,
    outputs: Vec<Tally>,
}

/// A ROC curve, from the highest threshold down. A score at or above a threshold says yes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RocCurve {
    /// The share of false cases that say yes. It is NaN if there are none.
    pub false_positive_rate: Array<f64>,
    /// The share of true cases that say yes. It is NaN if there are none.
    pub true_positive_rate: Array<f64>,
    /// Infinity, and then each distinct score.
    pub thresholds: Array<f64>,
}

/// A precision-recall curve, from the lowest threshold up. It ends at a precision of 1 and a recall of 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PrecisionRecallCurve {
    /// The share of yeses that are true.
    pub precision: Array<f64>,
    /// The share of true cases that say yes. It is 1 if there are none.
    pub recall: Array<f64>,
    /// Each distinct score. The last point has none.
    pub thresholds: Array<f64>,
}

/// A score, and how many false and true cases have it.
type Entry = (f64, [u64; 2]);

#[derive(Clone, Debug, Default)]
struct Tally {
    entries: Vec<Entry>,
    /// So many at the start are distinct and descend.
    settled: usize,
}

impl Tally {
    fn settle(&mut self) {
        self.entries.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        self.entries.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            if is_same {
                kept.1 = [kept.1[0] + next.1[0], kept.1[1] + next.1[1]];
            }
            is_same
        });
        self.settled = self.entries.len();
    }

    /// Settles each time that the entries have doubled, so that small batches cost no more than one large.
    fn tidy(&mut self) {
        if self.entries.len() > 2 * self.settled {
            self.settle();
        }
    }

    /// Returns each distinct score, descending, with the false and true cases at or above it.
    fn cumulative(&self) -> Vec<Entry> {
        let mut tally = Cow::Borrowed(self);
        if self.settled < self.entries.len() {
            tally.to_mut().settle();
        }
        let running = tally.entries.iter().scan([0, 0], |totals, (score, cases)| {
            *totals = [totals[0] + cases[0], totals[1] + cases[1]];
            Some((*score, *totals))
        });
        running.collect()
    }

    fn curve(&self) -> RocCurve {
        let entries = self.cumulative();
        let totals = entries.last().map_or([0, 0], |(_, totals)| *totals);
        let points = || [(f64::INFINITY, [0, 0])].into_iter().chain(entries.iter().copied());
        let rate = |label: usize| {
            points().map(|(_, cases)| cases[label] as f64 / totals[label] as f64).collect()
        };
        RocCurve {
            false_positive_rate: rate(0),
            true_positive_rate: rate(1),
            thresholds: points().map(|(score, _)| score).collect(),
        }
    }

    fn precision_recall(&self) -> PrecisionRecallCurve {
        let entries = self.cumulative();
        let positives = entries.last().map_or(0, |(_, totals)| totals[1]);
        let cases = || entries.iter().rev().map(|(_, cases)| cases.map(|count| count as f64));
        PrecisionRecallCurve {
            precision: cases().map(|[wrong, right]| right / (wrong + right)).chain([1.0]).collect(),
            recall: cases()
                .map(|[_, right]| if positives == 0 { 1.0 } else { right / positives as f64 })
                .chain([0.0])
                .collect(),
            thresholds: entries.iter().rev().map(|(score, _)| *score).collect(),
        }
    }
}

/// Returns the area under a curve, with `height` of each strip's two sides.
fn area(xs: &Array<f64>, ys: &Array<f64>, height: fn(f64, f64) -> f64) -> f64 {
    (1..xs.len())
        .map(|i| (xs[i] - xs[i - 1]).abs() * height(ys[i - 1], ys[i]))
        .fold(0.0, |total, strip| total + strip)
}

impl RocCurve {
    /// Returns the area under it, which is NaN unless there are both true and false cases.
    pub fn auc(&self) -> f64 {
        if self.thresholds.len() < 2 {
            f64::NAN
        } else {
            area(&self.false_positive_rate, &self.true_positive_rate, f64::midpoint)
        }
    }

    /// Returns a picture of it.
    pub fn to_svg(&self) -> String {
        svg(
            &format!("ROC curve, AUC {:.4}", self.auc()),
            ["false positive rate", "true positive rate"],
            &self.false_positive_rate,
            &self.true_positive_rate,
        )
    }
}

impl PrecisionRecallCurve {
    /// Returns the precision, averaged over the steps in recall: scikit-learn's `average_precision_score`.
    pub fn average_precision(&self) -> f64 {
        area(&self.recall, &self.precision, |precision, _| precision)
    }

    /// Returns the area under straight lines between the points: ND4J's `calculateAUCPR`.
    pub fn auc(&self) -> f64 {
        area(&self.recall, &self.precision, f64::midpoint)
    }

    /// Returns a picture of it.
    pub fn to_svg(&self) -> String {
        svg(
            &format!("Precision and recall, average precision {:.4}", self.average_precision()),
            ["recall", "precision"],
            &self.recall,
            &self.precision,
        )
    }
}

evaluation!(Roc);

impl Roc {
    /// Has only the thresholds `i / steps`, so that memory is bounded. Scores must then be from 0 to 1.
    /// It must be set before any batch.
    #[must_use]
    pub fn steps(self, steps: usize) -> Self {
        let is_mixed = self.is_mixed || (!self.outputs.is_empty() && self.steps != Some(steps));
        Self { steps: Some(steps), is_mixed, ..self }
    }

    fn take(&mut self, batch: Batch) -> Result<()> {
        let round = batch.round;
        let rows = batch.rows(&self.columns, true)?;
        rows.check_flags()?;
        rows.check_predictions()?;
        match self.steps {
            _ if self.is_mixed => {
                return Err(Error::invalid(NAME, "the steps must be set before any batch"));
            }
            Some(0) => {
                return Err(Error::invalid(
                    NAME,
                    "needs at least one step; leave `steps` out for exact curves",
                ));
            }
            Some(_) => rows.check("with steps, a score must be from 0 to 1", |cell| {
                (!(0.0..=1.0).contains(&cell.prediction)).then_some(cell.prediction)
            })?,
            None => {}
        }
        fit_width(&mut self.outputs, rows.width, Tally::default())?;
        let count = rows.iter().count();
        self.outputs
            .iter_mut()
            .try_for_each(|tally| scratch::reserve(NAME, &mut tally.entries, count))?;
        for (output, cell) in rows.cells() {
            let score = self.steps.map_or(cell.prediction, |steps| {
                threshold_below(cell.prediction, steps as f64, round)
            });
            self.outputs[output]
                .entries
                .push((score + 0.0, if cell.label == 1.0 { [0, 1] } else { [1, 0] }));
        }
        self.outputs.iter_mut().for_each(Tally::tidy);
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        check_setting("steps", self.steps, other.steps)?;
        fit_width(&mut self.outputs, other.outputs.len(), Tally::default())?;
        self.outputs.iter_mut().zip(&other.outputs).try_for_each(|(own, other)| {
            scratch::reserve(NAME, &mut own.entries, other.entries.len())
        })?;
        for (own, other) in self.outputs.iter_mut().zip(&other.outputs) {
            own.entries.extend(&other.entries);
            own.tidy();
        }
        Ok(())
    }

    /// Returns the number of outputs or classes.
    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    /// Returns the ROC curve of one output.
    ///
    /// # Errors
    /// Fails when there is no such output.
    #[doc(alias = "roc_curve")]
    pub fn curve(&self, output: usize) -> Result<RocCurve> {
        column("curve", &self.outputs, output).map(Tally::curve)
    }

    /// Returns the precision-recall curve of one output.
    ///
    /// # Errors
    /// Fails when there is no such output.
    pub fn precision_recall(&self, output: usize) -> Result<PrecisionRecallCurve> {
        column("precision_recall", &self.outputs, output).map(Tally::precision_recall)
    }

    /// Returns the mean over the outputs of [`RocCurve::auc`].
    pub fn auc(&self) -> f64 {
        self.outputs.iter().map(|tally| tally.curve().auc()).sum::<f64>() / self.outputs() as f64
    }

    /// Returns the mean over the outputs of [`PrecisionRecallCurve::average_precision`].
    pub fn average_precision(&self) -> f64 {
        self.outputs.iter().map(|tally| tally.precision_recall().average_precision()).sum::<f64>()
            / self.outputs() as f64
    }
}

/// Returns the greatest of the thresholds `i / steps` that `score` reaches.
fn threshold_below(score: f64, steps: f64, round: fn(f64) -> f64) -> f64 {
    let nearest = (score * steps).round();
    (if round(nearest / steps) <= score { nearest } else { nearest - 1.0 }) / steps
}

impl fmt::Display for Roc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["", "AUC", "average precision"]);
        for (output, tally) in self.outputs.iter().enumerate() {
            table.row(
                self.columns.name(output),
                [tally.curve().auc(), tally.precision_recall().average_precision()].map(fixed),
            );
        }
        if self.outputs() > 1 {
            table.row("mean", [self.auc(), self.average_precision()].map(fixed));
        }
        write!(f, "{table}")
    }
}
