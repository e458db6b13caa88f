//! A yes or no for each output.

use std::fmt;

use nd_index::{Error, Result};

use crate::counts::{Average, Counts, usual_scores};
use crate::report::Table;
use crate::rows::{Batch, Columns, NAME, check_setting, evaluation, fit_width};

/// Evaluates outputs that each say yes, where the prediction is above a threshold, or no.
///
/// ```
/// use nd_index::array;
/// use nd_metrics::{Average, MultiLabel};
///
/// let score = MultiLabel::new(array![[1, 1], [0, 1]], array![[0.9, 0.2], [0.1, 0.7]])?;
/// assert_eq!((score.recall(Average::Macro), score.counts()[1].false_negatives), (0.75, 1));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias = "EvaluationBinary")]
#[derive(Clone, Debug, Default)]
pub struct MultiLabel {
    columns: Columns,
    thresholds: Option<Vec<f64>>,
    outputs: Vec<Counts>,
}

evaluation!(MultiLabel);
usual_scores!(MultiLabel);

impl MultiLabel {
    /// Returns one with no example yet, and one threshold for all outputs or one for each. Without them, predictions
    /// must be probabilities, and the threshold is 0.5.
    pub fn with_thresholds(thresholds: impl IntoIterator<Item = f64>) -> Self {
        Self { thresholds: Some(thresholds.into_iter().collect()), ..Self::default() }
    }

    fn take(&mut self, batch: Batch) -> Result<()> {
        let thresholds = Vec::from_iter(
            self.thresholds.as_deref().unwrap_or(&[0.5]).iter().copied().map(batch.round),
        );
        let rows = batch.rows(&self.columns, true)?;
        if self.thresholds.is_none() {
            rows.check("a prediction must be a probability, unless thresholds are set", |cell| {
                (!(0.0..=1.0).contains(&cell.prediction)).then_some(cell.prediction)
            })?;
        }
        if ![1, rows.width].contains(&thresholds.len())
            || thresholds.iter().any(|threshold| threshold.is_nan())
        {
            return Err(Error::invalid(
                NAME,
                format_args!(
                    "the thresholds {thresholds:?} must be one number, or one for each of {} outputs",
                    rows.width
                ),
            ));
        }
        rows.check_flags()?;
        rows.check_predictions()?;
        fit_width(&mut self.outputs, rows.width, Counts::default())?;
        for (output, cell) in rows.cells() {
            let counts = &mut self.outputs[output];
            *match (
                cell.label == 1.0,
                cell.prediction > thresholds[output.min(thresholds.len() - 1)],
            ) {
                (true, true) => &mut counts.true_positives,
                (false, true) => &mut counts.false_positives,
                (true, false) => &mut counts.false_negatives,
                (false, false) => &mut counts.true_negatives,
            } += 1;
        }
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        check_setting("thresholds", &self.thresholds, &other.thresholds)?;
        fit_width(&mut self.outputs, other.outputs.len(), Counts::default())?;
        self.outputs
            .iter_mut()
            .zip(&other.outputs)
            .for_each(|(own, other)| *own = own.plus(*other));
        Ok(())
    }

    /// Returns the counts of each output.
    pub fn counts(&self) -> &[Counts] {
        &self.outputs
    }

    /// Returns the `average` of any score of [`Counts`], over all outputs.
    pub fn score(&self, average: Average, score: impl Fn(Counts) -> f64) -> f64 {
        average.of(&self.outputs, |_| true, score)
    }
}

impl fmt::Display for MultiLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", Table::of_counts(&self.columns, &self.outputs, |_| true))?;
        let mut table = Table::new(["", "true yes", "false yes", "false no", "true no"]);
        for (output, counts) in self.outputs.iter().enumerate() {
            let cells = [
                counts.true_positives,
                counts.false_positives,
                counts.false_negatives,
                counts.true_negatives,
            ];
            table.row(self.columns.name(output), cells.map(|count| count.to_string()));
        }
        write!(f, "{table}")
    }
}
