//! A batch of any rank, as a table with a row for each example.

use nd_index::resolve::resolve_axis;
use nd_index::{Array, ArrayRef, Dims, Element, Error, Operand, Order, Result, Zip};

/// The name in errors, until the evaluation puts its own there.
pub(crate) const NAME: &str = "metrics";

/// Where the classes lie, and what they are called.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    pub(crate) axis: Option<isize>,
    pub(crate) names: Vec<String>,
}

/// One output of one example.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) label: f64,
    pub(crate) prediction: f64,
    pub(crate) is_kept: bool,
}

/// What an evaluation is given.
pub(crate) struct Batch {
    labels: Array<f64>,
    predictions: Array<f64>,
    mask: Array<f64>,
    /// Whether the predictions came as integers or `bool`.
    pub(crate) is_discrete: bool,
    /// Rounds a threshold as the predictions were, so that `0.3_f32` lies on one of 0.3.
    pub(crate) round: fn(f64) -> f64,
}

pub(crate) struct Rows {
    cells: Vec<Cell>,
    pub(crate) width: usize,
}

impl Batch {
    pub(crate) fn new<L: Element, P: Element, M: Element>(
        labels: impl Operand<L>,
        predictions: impl Operand<P>,
        mask: impl Operand<M>,
    ) -> Result<Self> {
        Ok(Self {
            labels: labels.with_array(ArrayRef::try_cast)?,
            predictions: predictions.with_array(ArrayRef::try_cast)?,
            mask: mask.with_array(ArrayRef::try_cast)?,
            is_discrete: !P::DTYPE.is_float(),
            round: |x| if P::DTYPE.is_float() { x.cast::<P>().cast() } else { x },
        })
    }

    pub(crate) fn rank(&self) -> usize {
        self.predictions.rank()
    }

    /// Returns the table. If `takes_numbers`, labels that lack the class axis are class numbers.
    pub(crate) fn rows(self, columns: &Columns, takes_numbers: bool) -> Result<Rows> {
        let Self { labels, predictions, mask, .. } = self;
        let given = Dims::from(predictions.shape());
        let misfit = |role: &str, shape: &[usize]| {
            Error::shapes(
                NAME,
                shape,
                &given,
                format_args!("{role} of shape {shape:?} cannot go with predictions of {given:?}"),
            )
        };
        let (predictions, axis) = match given.len() {
            0 => return Err(Error::rank(NAME, &given, "predictions with an axis of examples")),
            1 => (predictions.expand_dims(1)?, 1),
            rank => (predictions.view(), resolve_axis(NAME, columns.axis.unwrap_or(1), rank)?),
        };
        let shape = predictions.shape();
        let width = shape[axis];
        if width == 0 {
            return Err(Error::invalid(
                NAME,
                format_args!("predictions of {given:?} have no class on axis {axis}"),
            ));
        }
        let examples: Dims =
            (0..shape.len()).filter(|&other| other != axis).map(|other| shape[other]).collect();

        let is_column = labels.rank() == shape.len() && labels.shape()[axis] == 1;
        let labels =
            if is_column && takes_numbers { labels.squeeze_axis(axis)? } else { labels.view() };
        let are_numbers = takes_numbers && width > 1 && examples == *labels.shape();
        let labels = match labels.shape() {
            own if own == shape => labels.view(),
            own if examples == *own && (are_numbers || width == 1) => labels.expand_dims(axis)?,
            own => return Err(misfit("labels", own)),
        };
        if let Some(bad) = mask.iter().find(|&&flag| flag != 0.0 && flag != 1.0) {
            return Err(Error::invalid(NAME, format_args!("a mask holds only 0 and 1, not {bad}")));
        }
        let flags = match mask.shape() {
            own if own.is_empty() || own.len() == shape.len() => mask.view(),
            own if examples == *own => mask.expand_dims(axis)?,
            [len] if axis > 0 && *len == shape[0] => {
                mask.expand_dims(Vec::from_iter(1..shape.len()))?
            }
            own => return Err(misfit("a mask", own)),
        };
        let flags = flags.broadcast_to(shape).map_err(|_| misfit("a mask", mask.shape()))?;

        let cells = Zip::named(NAME, (labels, &predictions, flags))?.checked_map(
            |(label, prediction, flag)| Cell { label, prediction, is_kept: flag == 1.0 },
        )?;
        let cells = cells.into_move_axis(axis, -1)?;
        let mut rows = Rows {
            cells: if cells.as_slice().is_some() {
                cells
            } else {
                cells.copy_in(NAME, Order::C)?
            }
            .into_vec(),
            width,
        };
        if are_numbers {
            rows.spread_numbers()?;
        }
        Ok(rows)
    }
}

impl Rows {
    /// Turns a class number in each cell into whether that is the cell's class.
    fn spread_numbers(&mut self) -> Result<()> {
        let width = self.width;
        self.check("a label must be the number of a class", |cell| {
            (!is_below(cell.label, width)).then_some(cell.label)
        })
        .map_err(|error| error.context(format_args!("with {width} classes")))?;
        for row in self.cells.chunks_exact_mut(width) {
            row.iter_mut()
                .enumerate()
                .for_each(|(class, cell)| cell.label = f64::from(cell.label == class as f64));
        }
        Ok(())
    }

    /// Lists the rows that are not wholly masked.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunks_exact(self.width).filter(|row| row.iter().any(|cell| cell.is_kept))
    }

    /// Lists the cells that count, each with its column.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (usize, Cell)> {
        self.cells
            .chunks_exact(self.width)
            .flat_map(|row| row.iter().copied().enumerate())
            .filter(|(_, cell)| cell.is_kept)
    }

    /// Refuses the first value that `breach` finds in a cell that counts.
    pub(crate) fn check(&self, rule: &str, breach: impl Fn(&Cell) -> Option<f64>) -> Result<()> {
        match self
            .cells
            .iter()
            .enumerate()
            .find_map(|(place, cell)| Some((place, breach(cell).filter(|_| cell.is_kept)?)))
        {
            Some((place, value)) => Err(Error::invalid(
                NAME,
                format_args!("{rule}, but example {} has {value}", place / self.width),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn check_predictions(&self) -> Result<()> {
        self.check("a prediction must be a number", |cell| {
            cell.prediction.is_nan().then_some(cell.prediction)
        })
    }

    pub(crate) fn check_flags(&self) -> Result<()> {
        self.check("a label must be 0 or 1", |cell| {
            (cell.label != 0.0 && cell.label != 1.0).then_some(cell.label)
        })
    }
}

/// Tells whether `x` is a whole number in `0..count`.
pub(crate) fn is_below(x: f64, count: usize) -> bool {
    x >= 0.0 && x < count as f64 && x as usize as f64 == x
}

/// Returns the position of the first of the greatest `values`.
pub(crate) fn argmax(values: impl Iterator<Item = f64>) -> usize {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map_or(0, |(position, _)| position)
}

/// Makes `columns` as long as `width`, if it is still empty, and checks that it is.
pub(crate) fn fit_width<C: Clone>(columns: &mut Vec<C>, width: usize, blank: C) -> Result<()> {
    if columns.is_empty() {
        nd_index::scratch::reserve(NAME, columns, width)?;
        columns.resize(width, blank);
    }
    check_width(columns.len(), width)
}

/// Checks that two numbers of outputs agree. 0 stands for one that is not known.
pub(crate) fn check_width(own: usize, other: usize) -> Result<()> {
    if own == other || own.min(other) == 0 {
        return Ok(());
    }
    Err(Error::shapes(
        NAME,
        &[own],
        &[other],
        format_args!("it has {own} classes or outputs, and cannot take {other}"),
    ))
}

/// Returns one of `columns`, or an error in the name of `operation`.
pub(crate) fn column<'a, C>(
    operation: &'static str,
    columns: &'a [C],
    number: usize,
) -> Result<&'a C> {
    nd_index::resolve::resolve_index(operation, number as i128, 1, columns.len())
        .map(|number| &columns[number])
}

/// Gives an evaluation its common methods. It has `columns`, and the methods `take` and `absorb`.
macro_rules! evaluation {
    ($Type:ident) => {
        impl $Type {
            /// Evaluates one batch, with the default settings. The [crate's docs](crate#shapes) give the shapes.
            ///
            /// # Errors
            /// Fails as [`add`](Self::add) does.
            pub fn new<L: nd_index::Ordered, P: nd_index::Ordered>(
                labels: impl nd_index::Operand<L>,
                predictions: impl nd_index::Operand<P>,
            ) -> nd_index::Result<Self> {
                let mut evaluation = Self::default();
                evaluation.add(labels, predictions).map(|()| evaluation)
            }

            /// Sets the axis of the classes or outputs, for the batches to come. The default is 1.
            #[must_use]
            pub fn axis(mut self, axis: isize) -> Self {
                self.columns.axis = Some(axis);
                self
            }

            /// Names the classes or outputs in the report.
            #[must_use]
            pub fn names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
                self.columns.names = names.into_iter().map(Into::into).collect();
                self
            }

            /// Adds a batch.
            ///
            /// # Errors
            /// Fails, and changes nothing, when a shape does not fit the others or the earlier batches, or a
            /// value or a setting is not one that can be evaluated.
            #[doc(alias = "eval")]
            pub fn add<L: nd_index::Ordered, P: nd_index::Ordered>(
                &mut self,
                labels: impl nd_index::Operand<L>,
                predictions: impl nd_index::Operand<P>,
            ) -> nd_index::Result<()> {
                self.add_masked(labels, predictions, true)
            }

            /// Adds the part of a batch where `mask` is 1.
            ///
            /// # Errors
            /// Fails as [`add`](Self::add) does.
            pub fn add_masked<L: nd_index::Ordered, P: nd_index::Ordered, M: nd_index::Ordered>(
                &mut self,
                labels: impl nd_index::Operand<L>,
                predictions: impl nd_index::Operand<P>,
                mask: impl nd_index::Operand<M>,
            ) -> nd_index::Result<()> {
                let batch = $crate::rows::Batch::new(labels, predictions, mask);
                batch
                    .and_then(|batch| self.take(batch))
                    .map_err(|error| error.during(stringify!($Type)))
            }

            /// Adds all that `other` has been given.
            ///
            /// # Errors
            /// Fails, and changes nothing, when the two differ in their outputs or their settings.
            pub fn merge(&mut self, other: &Self) -> nd_index::Result<()> {
                let names = [&self.columns.names, &other.columns.names];
                if names.iter().all(|names| !names.is_empty()) {
                    $crate::rows::check_setting("names", names[0], names[1])
                        .map_err(|error| error.during(stringify!($Type)))?;
                }
                self.absorb(other).map_err(|error| error.during(stringify!($Type)))?;
                if self.columns.names.is_empty() {
                    self.columns.names.clone_from(&other.columns.names);
                }
                Ok(())
            }
        }
    };
}

pub(crate) use evaluation;

/// Checks that two evaluations agree on a `setting`.
pub(crate) fn check_setting<S: PartialEq + std::fmt::Debug>(
    setting: &str,
    own: S,
    other: S,
) -> Result<()> {
    if own == other {
        Ok(())
    } else {
        Err(Error::invalid(NAME, format_args!("cannot merge the {setting} {own:?} with {other:?}")))
    }
}
