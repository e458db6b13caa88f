//! A number for each output.

use std::fmt;

use nd_index::Result;

use crate::report::{Table, fixed};
use crate::rows::{Batch, Cell, Columns, evaluation, fit_width};

/// Evaluates predicted numbers. Labels and predictions must be finite.
///
/// ```
/// use nd_index::array;
/// use nd_metrics::{Fit, Regression};
///
/// let score = Regression::new(array![1.0, 2.0, 3.0], array![1.0, 2.0, 4.0])?;
/// assert_eq!((score.mean(Fit::r2), score.fits()[0].mae()), (0.5, 1.0 / 3.0));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias = "RegressionEvaluation")]
#[derive(Clone, Debug, Default)]
pub struct Regression {
    columns: Columns,
    fits: Vec<Fit>,
}

/// How well one output is predicted. With no example, each score is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    count: u64,
    /// The first label and prediction. Means are kept as distances from them, so an offset costs no digits.
    origins: [f64; 2],
    means: [f64; 2],
    /// The sums of squared deviations from the means.
    squares: [f64; 2],
    /// The sum of the deviations' products.
    products: f64,
    squared_errors: f64,
    absolute_errors: f64,
}

evaluation!(Regression);

impl Fit {
    fn of(cell: Cell) -> Self {
        let error = cell.prediction - cell.label;
        Self {
            count: 1,
            origins: [cell.label, cell.prediction],
            squared_errors: error * error,
            absolute_errors: error.abs(),
            ..Self::default()
        }
    }

    /// Merges by the formulas of Chan, Golub and LeVeque.
    fn plus(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        let count = self.count + other.count;
        let share = other.count as f64 / count as f64;
        let weight = self.count as f64 * share;
        let gaps =
            [0, 1].map(|i| (other.origins[i] - self.origins[i]) + (other.means[i] - self.means[i]));
        Self {
            count,
            origins: self.origins,
            means: [0, 1].map(|i| self.means[i] + gaps[i] * share),
            squares: [0, 1]
                .map(|i| self.squares[i] + other.squares[i] + gaps[i] * gaps[i] * weight),
            products: self.products + other.products + gaps[0] * gaps[1] * weight,
            squared_errors: self.squared_errors + other.squared_errors,
            absolute_errors: self.absolute_errors + other.absolute_errors,
        }
    }

    /// Returns the number of examples.
    pub fn examples(self) -> u64 {
        self.count
    }

    /// Returns the mean squared error.
    pub fn mse(self) -> f64 {
        self.squared_errors / self.count as f64
    }

    /// Returns the square root of [`mse`](Self::mse).
    pub fn rmse(self) -> f64 {
        self.mse().sqrt()
    }

    /// Returns the mean absolute error.
    pub fn mae(self) -> f64 {
        self.absolute_errors / self.count as f64
    }

    /// Returns the squared error as a share of the labels' variance, which is `1 - r2`.
    pub fn relative_squared_error(self) -> f64 {
        match self.squares[0] {
            _ if self.count < 2 => f64::NAN,
            0.0 => f64::from(self.squared_errors != 0.0),
            spread => self.squared_errors / spread,
        }
    }

    /// Returns the coefficient of determination, which needs two examples. For constant labels it is 1 if
    /// there is no error, and else 0.
    #[doc(alias("rSquared", "r2_score"))]
    pub fn r2(self) -> f64 {
        1.0 - self.relative_squared_error()
    }

    /// Returns Pearson's correlation, which is NaN if the labels or the predictions are constant.
    #[doc(alias = "correlationR2")]
    pub fn pearson(self) -> f64 {
        (self.products / self.squares[0].sqrt() / self.squares[1].sqrt()).clamp(-1.0, 1.0)
    }
}

impl Regression {
    fn take(&mut self, batch: Batch) -> Result<()> {
        let rows = batch.rows(&self.columns, false)?;
        rows.check("labels and predictions must be finite", |cell| {
            [cell.label, cell.prediction].into_iter().find(|x| !x.is_finite())
        })?;
        fit_width(&mut self.fits, rows.width, Fit::default())?;
        rows.cells()
            .for_each(|(output, cell)| self.fits[output] = self.fits[output].plus(Fit::of(cell)));
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        fit_width(&mut self.fits, other.fits.len(), Fit::default())?;
        self.fits.iter_mut().zip(&other.fits).for_each(|(own, other)| *own = own.plus(*other));
        Ok(())
    }

    /// Returns the fit of each output.
    pub fn fits(&self) -> &[Fit] {
        &self.fits
    }

    /// Returns the mean over the outputs of any score of [`Fit`].
    pub fn mean(&self, score: impl Fn(Fit) -> f64) -> f64 {
        self.fits.iter().copied().map(score).sum::<f64>() / self.fits.len() as f64
    }
}

impl fmt::Display for Regression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |value: &dyn Fn(fn(Fit) -> f64) -> f64| {
            let errors =
                [Fit::mse, Fit::rmse, Fit::mae].map(|score| format!("{:.4e}", value(score)));
            errors.into_iter().chain([Fit::r2, Fit::pearson].map(|score| fixed(value(score))))
        };
        let mut table = Table::new(["", "MSE", "RMSE", "MAE", "R2", "Pearson"]);
        for (output, fit) in self.fits.iter().enumerate() {
            table.row(self.columns.name(output), cells(&|score| score(*fit)));
        }
        if self.fits.len() > 1 {
            table.row("mean", cells(&|score| self.mean(score)));
        }
        write!(f, "{table}")
    }
}
