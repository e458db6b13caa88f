//! Whether probabilities come true as often as they say.

use std::fmt;

use nd_index::{Array, Error, Result};

use crate::chart::svg;
use crate::report::{Table, fixed};
use crate::rows::{Batch, Columns, NAME, argmax, check_setting, column, evaluation, fit_width};

/// The most bins of either kind.
const MOST_BINS: usize = 10_000;

/// Evaluates predicted probabilities, for each class against the rest.
///
/// Bins are equal parts of 0 to 1. As in scikit-learn, each holds its upper edge, and the first 0 too.
///
/// ```
/// use nd_index::array;
/// use nd_metrics::Calibration;
///
/// let mut score = Calibration::default().bins(2);
/// score.add(array![0, 1, 1, 1], array![0.25, 0.25, 0.75, 1.0])?;
/// let diagram = score.reliability(0)?;
/// assert_eq!((diagram.predicted, diagram.observed), (array![0.25, 0.875], array![0.5, 1.0]));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("EvaluationCalibration", "calibration_curve"))]
#[derive(Clone, Debug)]
pub struct Calibration {
    columns: Columns,
    bins: usize,
    histogram_bins: usize,
    classes: Vec<Class>,
}

/// A reliability diagram, with a point for each bin that is not empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reliability {
    /// The mean prediction.
    pub predicted: Array<f64>,
    /// The share of cases that were true.
    pub observed: Array<f64>,
    /// The number of cases.
    pub counts: Array<i64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    count: i64,
    positives: i64,
    total: f64,
}

#[derive(Clone, Debug)]
struct Class {
    bins: Vec<Bin>,
    probabilities: Vec<i64>,
    residuals: Vec<i64>,
    chosen: i64,
    squared_errors: f64,
}

fn bin_of(x: f64, count: usize) -> usize {
    let nearest = (x * count as f64).round();
    // The edge is as NumPy's `linspace` has it.
    (nearest as usize)
        .saturating_sub(usize::from(x <= nearest * (1.0 / count as f64)))
        .min(count - 1)
}

impl Class {
    fn reliability(&self) -> Reliability {
        let bins = || self.bins.iter().filter(|bin| bin.count > 0);
        Reliability {
            predicted: bins().map(|bin| bin.total / bin.count as f64).collect(),
            observed: bins().map(|bin| bin.positives as f64 / bin.count as f64).collect(),
            counts: bins().map(|bin| bin.count).collect(),
        }
    }

    fn positives(&self) -> i64 {
        self.bins.iter().map(|bin| bin.positives).sum()
    }

    fn brier_score(&self) -> f64 {
        self.squared_errors / self.probabilities.iter().sum::<i64>() as f64
    }
}

impl Reliability {
    /// Returns the expected calibration error: the mean gap between predicted and observed, over all cases.
    pub fn expected_error(&self) -> f64 {
        let gaps = (0..self.counts.len())
            .map(|bin| (self.predicted[bin] - self.observed[bin]).abs() * self.counts[bin] as f64);
        gaps.sum::<f64>() / self.counts.iter().sum::<i64>() as f64
    }

    /// Returns a picture of it.
    pub fn to_svg(&self) -> String {
        svg(
            &format!("Reliability, expected error {:.4}", self.expected_error()),
            ["mean prediction", "share that was true"],
            &self.predicted,
            &self.observed,
        )
    }
}

evaluation!(Calibration);

impl Default for Calibration {
    fn default() -> Self {
        Self { columns: Columns::default(), bins: 10, histogram_bins: 50, classes: Vec::new() }
    }
}

impl Calibration {
    /// Sets the bins of the reliability diagrams, before any batch: from 1 to 10,000, and 10 by default.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins, ..self }
    }

    /// Like [`bins`](Self::bins), for the histograms, which have 50 by default.
    #[must_use]
    pub fn histogram_bins(self, histogram_bins: usize) -> Self {
        Self { histogram_bins, ..self }
    }

    /// Returns the bins of the batches so far, or else those that are set.
    fn bins_in_use(&self) -> [usize; 2] {
        self.classes.first().map_or([self.bins, self.histogram_bins], |class| {
            [class.bins.len(), class.residuals.len()]
        })
    }

    fn prepare(&mut self, width: usize) -> Result<()> {
        let counts = [self.bins, self.histogram_bins];
        if counts != self.bins_in_use()
            || !counts.iter().all(|count| (1..=MOST_BINS).contains(count))
        {
            return Err(Error::invalid(
                NAME,
                format_args!(
                    "the bins {counts:?} must be from 1 to {MOST_BINS}, and be set before any batch"
                ),
            ));
        }
        let histogram = vec![0; self.histogram_bins];
        let blank = Class {
            bins: vec![Bin::default(); self.bins],
            probabilities: histogram.clone(),
            residuals: histogram,
            chosen: 0,
            squared_errors: 0.0,
        };
        fit_width(&mut self.classes, width, blank)
    }

    fn take(&mut self, batch: Batch) -> Result<()> {
        let rows = batch.rows(&self.columns, true)?;
        rows.check_flags()?;
        rows.check("a probability must be from 0 to 1", |cell| {
            (!(0.0..=1.0).contains(&cell.prediction)).then_some(cell.prediction)
        })?;
        self.prepare(rows.width)?;
        for (class, cell) in rows.cells() {
            let class = &mut self.classes[class];
            let residual = (cell.label - cell.prediction).abs();
            let bin = &mut class.bins[bin_of(cell.prediction, self.bins)];
            bin.count += 1;
            bin.positives += cell.label as i64;
            bin.total += cell.prediction;
            class.probabilities[bin_of(cell.prediction, self.histogram_bins)] += 1;
            class.residuals[bin_of(residual, self.histogram_bins)] += 1;
            class.squared_errors += residual * residual;
        }
        for row in rows.iter().filter(|row| row.len() > 1 || row[0].prediction > 0.5) {
            self.classes[argmax(
                row.iter().map(|cell| if cell.is_kept { cell.prediction } else { -1.0 }),
            )]
            .chosen += 1;
        }
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        check_setting("bins", self.bins_in_use(), other.bins_in_use())?;
        self.prepare(other.classes.len())?;
        let add = |own: &mut [i64], other: &[i64]| {
            own.iter_mut().zip(other).for_each(|(own, other)| *own += other)
        };
        for (own, other) in self.classes.iter_mut().zip(&other.classes) {
            for (own, other) in own.bins.iter_mut().zip(&other.bins) {
                own.count += other.count;
                own.positives += other.positives;
                own.total += other.total;
            }
            add(&mut own.probabilities, &other.probabilities);
            add(&mut own.residuals, &other.residuals);
            own.chosen += other.chosen;
            own.squared_errors += other.squared_errors;
        }
        Ok(())
    }

    /// Returns how often each class was true.
    pub fn label_counts(&self) -> Array<i64> {
        self.classes.iter().map(Class::positives).collect()
    }

    /// Returns how often each class had the greatest probability or, if it is alone, one above 0.5.
    pub fn prediction_counts(&self) -> Array<i64> {
        self.classes.iter().map(|class| class.chosen).collect()
    }
}

/// Each fails when there is no such class.
#[allow(clippy::missing_errors_doc)]
impl Calibration {
    /// Returns the reliability diagram of one class.
    pub fn reliability(&self, class: usize) -> Result<Reliability> {
        column("reliability", &self.classes, class).map(Class::reliability)
    }

    /// Returns the mean squared difference between one class's labels and probabilities.
    pub fn brier_score(&self, class: usize) -> Result<f64> {
        column("brier_score", &self.classes, class).map(Class::brier_score)
    }

    /// Returns the histogram of one class's probabilities, over all examples.
    pub fn probability_histogram(&self, class: usize) -> Result<Array<i64>> {
        column("probability_histogram", &self.classes, class)
            .map(|class| class.probabilities.clone().into())
    }

    /// Returns the histogram of `|label - probability|` for one class, over all examples.
    pub fn residual_histogram(&self, class: usize) -> Result<Array<i64>> {
        column("residual_histogram", &self.classes, class)
            .map(|class| class.residuals.clone().into())
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["", "true", "chosen", "expected error", "Brier score"]);
        for (number, class) in self.classes.iter().enumerate() {
            let cells = [
                class.positives().to_string(),
                class.chosen.to_string(),
                fixed(class.reliability().expected_error()),
                fixed(class.brier_score()),
            ];
            table.row(self.columns.name(number), cells);
        }
        write!(f, "{table}")
    }
}
