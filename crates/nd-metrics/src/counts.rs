//! The four outcomes of a yes or no, and the scores that follow from them.

/// How often one class or output was predicted, rightly and wrongly. A score of 0 / 0 is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// It was predicted, and true.
    pub true_positives: u64,
    /// It was predicted, but false.
    pub false_positives: u64,
    /// It was true, but not predicted.
    pub false_negatives: u64,
    /// It was neither.
    pub true_negatives: u64,
}

/// How the scores of several classes become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Average {
    /// Their mean.
    Macro,
    /// The score of their summed counts.
    Micro,
    /// Their mean, weighted by how often each is true.
    Weighted,
    /// The score of this class alone, which is NaN if there is no such class.
    Class(usize),
}

pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

fn share(part: u64, rest: u64) -> f64 {
    ratio(part as f64, (part + rest) as f64)
}

impl Counts {
    /// Returns how often it was true.
    pub fn support(self) -> u64 {
        self.true_positives + self.false_negatives
    }

    /// Returns how often it was predicted.
    pub fn predicted(self) -> u64 {
        self.true_positives + self.false_positives
    }

    /// Returns the share of right answers.
    pub fn accuracy(self) -> f64 {
        share(
            self.true_positives + self.true_negatives,
            self.false_positives + self.false_negatives,
        )
    }

    /// Returns the share of its predictions that were true.
    pub fn precision(self) -> f64 {
        share(self.true_positives, self.false_positives)
    }

    /// Returns the share of its true cases that were predicted.
    pub fn recall(self) -> f64 {
        share(self.true_positives, self.false_negatives)
    }

    /// Returns the harmonic mean of precision and recall.
    pub fn f1(self) -> f64 {
        self.f_beta(1.0)
    }

    /// Like [`f1`](Self::f1), with recall `beta` times as important.
    pub fn f_beta(self, beta: f64) -> f64 {
        let weight = beta * beta;
        ratio(
            (1.0 + weight) * self.true_positives as f64,
            weight * self.support() as f64 + self.predicted() as f64,
        )
    }

    /// Returns the geometric mean of precision and recall.
    pub fn g_measure(self) -> f64 {
        (self.precision() * self.recall()).sqrt()
    }

    /// Returns the share of its false cases that were predicted.
    pub fn false_positive_rate(self) -> f64 {
        share(self.false_positives, self.true_negatives)
    }

    /// Returns the share of its true cases that were missed.
    pub fn false_negative_rate(self) -> f64 {
        share(self.false_negatives, self.true_positives)
    }

    /// Returns the mean of the false positive and false negative rates.
    pub fn false_alarm_rate(self) -> f64 {
        self.false_positive_rate().midpoint(self.false_negative_rate())
    }

    /// Returns Matthews' correlation between the labels and the predictions.
    pub fn matthews(self) -> f64 {
        let product = |a: u64, b: u64| i128::from(a) * i128::from(b);
        let margins = [
            self.support(),
            self.predicted(),
            self.true_negatives + self.false_positives,
            self.true_negatives + self.false_negatives,
        ];
        let covariance = product(self.true_positives, self.true_negatives)
            - product(self.false_positives, self.false_negatives);
        ratio(
            covariance as f64,
            margins.iter().map(|&margin| margin as f64).product::<f64>().sqrt(),
        )
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            true_positives: self.true_positives + other.true_positives,
            false_positives: self.false_positives + other.false_positives,
            false_negatives: self.false_negatives + other.false_negatives,
            true_negatives: self.true_negatives + other.true_negatives,
        }
    }
}

impl Average {
    /// Returns the average of `score` over the `classes` that `takes_part` picks.
    pub(crate) fn of(
        self,
        classes: &[Counts],
        takes_part: fn(&Counts) -> bool,
        score: impl Fn(Counts) -> f64,
    ) -> f64 {
        let taken = || classes.iter().copied().filter(takes_part);
        let mean = |weight: fn(Counts) -> f64| {
            ratio(
                taken().map(|counts| weight(counts) * score(counts)).sum(),
                taken().map(weight).sum(),
            )
        };
        match self {
            Self::Macro => mean(|_| 1.0),
            Self::Weighted => mean(|counts| counts.support() as f64),
            Self::Micro => score(taken().fold(Counts::default(), Counts::plus)),
            Self::Class(class) => classes.get(class).copied().map_or(f64::NAN, score),
        }
    }
}

/// Gives an evaluation that has a method `score` the usual three.
macro_rules! usual_scores {
    ($Type:ident) => {
        usual_scores!($Type: precision recall f1);
    };
    ($Type:ident: $($name:ident)*) => {
        impl $Type {$(
            #[doc = concat!("Returns the [`score`](Self::score) of [`Counts::", stringify!($name), "`].")]
            pub fn $name(&self, average: Average) -> f64 {
                self.score(average, Counts::$name)
            }
        )*}
    };
}

pub(crate) use usual_scores;
