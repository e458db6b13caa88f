//! One class for each example.

use std::collections::HashMap;
use std::fmt;

use nd_index::{Array, Error, Result};

use crate::counts::{Average, Counts, ratio, usual_scores};
use crate::report::Table;
use crate::rows::{
    Batch, Cell, Columns, NAME, Rows, argmax, check_setting, check_width, evaluation, is_below,
};

/// Class numbers must be below this, so that a stray one cannot exhaust the memory.
const MOST_CLASSES: usize = 1 << 24;
/// A report has the confusion matrix of up to this many classes.
const MOST_SHOWN: usize = 30;

/// Evaluates the choice of one class for each example.
///
/// The greatest prediction is the choice, and of equal ones the first. The same goes for labels that are
/// not class numbers, so they may be soft, but only one may be 1. One output of floats is the probability of class 1 of two, and
/// a vector of integers holds the chosen classes, which are below 2^24.
#[doc(alias("Evaluation", "classification_report"))]
#[derive(Clone, Debug, Default)]
pub struct Classification {
    columns: Columns,
    threshold: Option<f64>,
    costs: Vec<f64>,
    /// The number of classes that predictions have had scores for, or 0.
    width: usize,
    /// How often each true class was taken for each class.
    pairs: HashMap<[usize; 2], u64>,
    /// How often the true class had each rank among the scores.
    ranks: Vec<u64>,
}

evaluation!(Classification);
usual_scores!(Classification);

/// Tells whether a class has been true or predicted. As in scikit-learn, an average leaves out the others.
fn occurs(counts: &Counts) -> bool {
    counts.support() + counts.predicted() > 0
}

impl Classification {
    /// Returns one with no example yet that, of two classes, chooses class 1 where its prediction is above `threshold`.
    pub fn with_threshold(threshold: f64) -> Self {
        Self { threshold: Some(threshold), ..Self::default() }
    }

    /// Returns one with no example yet that multiplies each class's prediction by its cost, before one is chosen.
    pub fn with_costs(costs: impl IntoIterator<Item = f64>) -> Self {
        Self { costs: costs.into_iter().collect(), ..Self::default() }
    }

    fn take(&mut self, batch: Batch) -> Result<()> {
        let are_choices = batch.is_discrete && batch.rank() == 1;
        let is_discrete = batch.is_discrete;
        let threshold = self.threshold.map(batch.round);
        let rows = batch.rows(&self.columns, true)?;
        let is_one_hot = |row: &[Cell]| {
            row.iter().filter(|cell| cell.prediction != 0.0).map(|cell| cell.prediction).eq([1.0])
        };
        if is_discrete && rows.width > 1 && !rows.iter().all(is_one_hot) {
            return Err(Error::invalid(
                NAME,
                "integer predictions must be one-hot, or a vector of classes; `flatten` classes, or cast scores to floats",
            ));
        }
        let width = if are_choices { 0 } else { rows.width.max(2) };
        self.check(&rows, width)?;
        self.width = self.width.max(width);
        self.ranks.resize(self.width, 0);
        for row in rows.iter() {
            let pair = match *row {
                [only] if are_choices => [only.label as usize, only.prediction as usize],
                [only] => {
                    let pair = [only.label > 0.5, only.prediction > threshold.unwrap_or(0.5)]
                        .map(usize::from);
                    self.ranks[usize::from(pair[0] != pair[1])] += 1;
                    pair
                }
                _ => self.judge(row, threshold),
            };
            *self.pairs.entry(pair).or_default() += 1;
        }
        Ok(())
    }

    /// `width` is the number of classes that `rows` has scores for, or 0.
    fn check(&self, rows: &Rows, width: usize) -> Result<()> {
        self.check_classes(width)?;
        if let Some(threshold) = self.threshold.filter(|threshold| width != 2 || threshold.is_nan())
        {
            return Err(Error::invalid(
                NAME,
                format_args!(
                    "the threshold {threshold} must be a number, and needs the scores of two classes"
                ),
            ));
        }
        if !self.costs.is_empty()
            && (self.costs.len() != width
                || rows.width == 1
                || !self.costs.iter().all(|cost| (0.0..f64::INFINITY).contains(cost)))
        {
            return Err(Error::invalid(
                NAME,
                format_args!(
                    "the costs {:?} must be finite, not negative, and one for each of {} scores",
                    self.costs, rows.width
                ),
            ));
        }
        if rows.iter().any(|row| row.iter().any(|cell| !cell.is_kept)) {
            return Err(Error::invalid(
                NAME,
                "a mask must keep all of an example's classes, or none",
            ));
        }
        rows.check_predictions()?;
        if !self.costs.is_empty() {
            rows.check("with costs, a prediction must not be negative", |cell| {
                (cell.prediction < 0.0).then_some(cell.prediction)
            })?;
        }
        if rows.iter().any(|row| row.iter().filter(|cell| cell.label == 1.0).count() > 1) {
            return Err(Error::invalid(
                NAME,
                "an example has several labels; use `MultiLabel`, or `flatten` class numbers",
            ));
        }
        if width == 0 {
            let count = if self.width == 0 { MOST_CLASSES } else { self.width };
            return rows.check(&format!("a class must be a whole number below {count}"), |cell| {
                [cell.label, cell.prediction].into_iter().find(|&x| !is_below(x, count))
            });
        }
        if rows.width == 1 {
            let is_chosen = self.threshold.is_some();
            rows.check("one output must be a probability, unless a threshold is set or it is cast to integers", |cell| {
                (!is_chosen && !(0.0..=1.0).contains(&cell.prediction)).then_some(cell.prediction)
            })?;
        } else if rows.iter().any(|row| row.iter().all(|cell| cell.label == 0.0)) {
            return Err(Error::invalid(NAME, "an example has no label; mask it if it is padding"));
        }
        rows.check("a label must be from 0 to 1", |cell| {
            (!(0.0..=1.0).contains(&cell.label)).then_some(cell.label)
        })
    }

    /// Checks that scores for `width` classes, unless that is 0, go with the batches so far.
    fn check_classes(&self, width: usize) -> Result<()> {
        check_width(
            if self.width == 0 && width > 0 { self.classes().max(width) } else { self.width },
            width,
        )
    }

    /// Notes the true class's rank, and returns that class and the chosen one.
    fn judge(&mut self, row: &[Cell], threshold: Option<f64>) -> [usize; 2] {
        let actual = argmax(row.iter().map(|cell| cell.label));
        let own = row[actual].prediction;
        let beats = |(class, cell): &(usize, &Cell)| {
            cell.prediction > own || (cell.prediction == own && *class > actual)
        };
        self.ranks[row.iter().enumerate().filter(beats).count()] += 1;
        let chosen = match threshold {
            Some(threshold) => usize::from(row[1].prediction > threshold),
            None if self.costs.is_empty() => argmax(row.iter().map(|cell| cell.prediction)),
            None => argmax(row.iter().zip(&self.costs).map(|(cell, cost)| cell.prediction * cost)),
        };
        [actual, chosen]
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        check_setting("threshold", self.threshold, other.threshold)?;
        check_setting("costs", &self.costs, &other.costs)?;
        self.check_classes(other.width)?;
        other.check_classes(self.width)?;
        self.width = self.width.max(other.width);
        self.ranks.resize(self.width, 0);
        self.ranks.iter_mut().zip(&other.ranks).for_each(|(own, count)| *own += count);
        other.pairs.iter().for_each(|(pair, count)| *self.pairs.entry(*pair).or_default() += count);
        Ok(())
    }

    /// Returns the number of examples.
    pub fn examples(&self) -> u64 {
        self.pairs.values().sum()
    }

    /// Returns the number of classes.
    pub fn classes(&self) -> usize {
        self.pairs.keys().flatten().fold(self.width, |count, class| count.max(class + 1))
    }

    /// Returns the counts of each class against the rest.
    pub fn counts(&self) -> Vec<Counts> {
        let mut classes = vec![Counts::default(); self.classes()];
        for (&[actual, chosen], count) in &self.pairs {
            if actual == chosen {
                classes[actual].true_positives += count;
            } else {
                classes[actual].false_negatives += count;
                classes[chosen].false_positives += count;
            }
        }
        let examples = self.examples();
        classes.iter_mut().for_each(|counts| {
            counts.true_negatives = examples - counts.support() - counts.false_positives
        });
        classes
    }

    /// Returns the confusion matrix, with a row for each true class and a column for each chosen one.
    ///
    /// # Errors
    /// Fails when it is too large for memory.
    #[doc(alias = "confusion_matrix")]
    pub fn confusion(&self) -> Result<Array<i64>> {
        let mut matrix =
            Array::try_zeros([self.classes(); 2]).map_err(|error| error.during("confusion"))?;
        self.pairs.iter().for_each(|(&pair, &count)| matrix[pair] = count as i64);
        Ok(matrix)
    }

    /// Returns the share of examples whose class was chosen, which is NaN if there are none.
    pub fn accuracy(&self) -> f64 {
        self.pairs
            .iter()
            .filter(|([actual, chosen], _)| actual == chosen)
            .map(|(_, count)| count)
            .sum::<u64>() as f64
            / self.examples() as f64
    }

    /// Returns the share of examples whose class has one of the `k` greatest predictions, or NaN if some
    /// had no scores. As in scikit-learn, the later of equal predictions ranks higher.
    #[doc(alias("topNAccuracy", "top_k_accuracy_score"))]
    pub fn top_k_accuracy(&self, k: usize) -> f64 {
        let examples = self.examples();
        if self.ranks.iter().sum::<u64>() < examples {
            return f64::NAN;
        }
        self.ranks.iter().take(k).sum::<u64>() as f64 / examples as f64
    }

    /// Returns the `average` of any score of [`Counts`], over the classes that have been true or chosen.
    pub fn score(&self, average: Average, score: impl Fn(Counts) -> f64) -> f64 {
        average.of(&self.counts(), occurs, score)
    }

    /// Returns Matthews' correlation for all classes together, by Gorodkin's formula.
    pub fn matthews(&self) -> f64 {
        let classes = self.counts();
        let examples = i128::from(self.examples());
        let products = |a: fn(Counts) -> u64, b: fn(Counts) -> u64| {
            classes
                .iter()
                .map(|&counts| i128::from(a(counts)) * i128::from(b(counts)))
                .sum::<i128>()
        };
        let spread =
            |margin: fn(Counts) -> u64| (examples * examples - products(margin, margin)) as f64;
        let covariance = products(|counts| counts.true_positives, |_| 1) * examples
            - products(Counts::support, Counts::predicted);
        ratio(covariance as f64, (spread(Counts::support) * spread(Counts::predicted)).sqrt())
    }
}

impl fmt::Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes = self.counts();
        writeln!(
            f,
            "{} examples, accuracy {:.4}, Matthews correlation {:.4}\n",
            self.examples(),
            self.accuracy(),
            self.matthews()
        )?;
        write!(f, "{}", Table::of_counts(&self.columns, &classes, occurs))?;
        let shown = Vec::from_iter((0..classes.len()).filter(|&class| occurs(&classes[class])));
        if shown.len() > MOST_SHOWN {
            return writeln!(
                f,
                "\nThe confusion matrix of over {MOST_SHOWN} classes is not shown."
            );
        }
        let mut table = Table::new(
            ["true \\ chosen".into()]
                .into_iter()
                .chain(shown.iter().map(|&class| self.columns.name(class))),
        );
        for &actual in &shown {
            table.row(
                self.columns.name(actual),
                shown
                    .iter()
                    .map(|&chosen| self.pairs.get(&[actual, chosen]).unwrap_or(&0).to_string()),
            );
        }
        write!(f, "\n{table}")
    }
}
