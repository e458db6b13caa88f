//! Every operation on tensors, as a value with a shape rule and a kernel.
//!
//! This module serves the other nd4rs crates, and may change in any release. Its enums are exhaustive,
//! so that a `match` elsewhere cannot miss an operation.
//!
//! An operation's operands have one dtype, apart from positions (`i32` or `i64`), masks, keys, weights and boxes, and
//! its axes have been resolved. The methods of [`Tensor`] see to that.

mod along;
mod arrange;
#[allow(unsafe_code)]
mod bands;
mod decompose;
mod draw;
mod elementwise;
mod finish;
mod index;
mod measure;
mod operands;
mod product;
mod reduce;
mod rule;
mod search;
mod signal;
mod spatial;
mod stats;
#[allow(unsafe_code)]
mod view;

use std::fmt;
use std::panic::Location;

use nd_index::resolve::AxisSet;
use nd_index::{DType, Element, Error, ErrorKind, Ordered, Result, match_dtype};

pub use self::along::{Along, Rolling};
pub use self::arrange::Arrange;
pub use self::bands::by_bands;
pub use self::decompose::Decomposition;
pub use self::draw::Draw;
pub use self::elementwise::{Elementwise, Input, Program};
pub(crate) use self::elementwise::{OnIntegers, cast};
pub use self::finish::Stage;
pub use self::index::Indexer;
pub use self::measure::Measure;
pub use self::product::Product;
pub use self::reduce::Reduction;
pub use self::rule::{Outcome, Signature};
pub use self::search::Search;
pub use self::signal::Signal;
pub use self::spatial::Spatial;
pub use self::stats::{Segment, Statistic};
pub use self::view::View;
pub use crate::argument::Argument;
pub use crate::scalar::Value;
use crate::trace::{Site, named, record};
use crate::{Tensor, dtypes};

/// An operation. Each family's own enum says what its operands are.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A row of the table of element-wise operations.
    Elementwise(Elementwise),
    /// The elements as another type.
    Cast(DType),
    /// The same elements, seen otherwise.
    View(View),
    /// A copy that puts elements in other places.
    Arrange(Arrange),
    /// A copy of some elements. Its operands are the tensor and any index.
    Gather(Indexer),
    /// The tensor, with values combined into some elements. Its operands are those two and any index.
    Scatter(Indexer, nd_index::Scatter),
    /// One value for each group of elements.
    Reduce(Reduction, AxisSet),
    /// Work on each lane of an axis.
    Along(Along, usize),
    /// Finding elements.
    Search(Search),
    /// A statistic that is more than a reduction.
    Statistic(Statistic),
    /// A Fourier transform, or other work on samples or polynomials.
    Signal(Signal),
    /// Convolution, pooling, or other work on images.
    Spatial(Spatial),
    /// How far apart two tensors are.
    Measure(Measure),
    /// A product.
    Product(Product),
    /// A decomposition, or what rests on one.
    Decompose(Decomposition),
    /// Random numbers of a shape and a dtype. The first operand is the key.
    Draw(Draw, nd_index::Dims, DType),
}

impl Op {
    /// Returns the dtype of each result, and its shape unless that depends on the values. It needs no
    /// data, and fails wherever the dtypes and shapes alone would make the operation fail.
    pub fn outcomes(&self, operands: &[Signature]) -> Result<Vec<Outcome>> {
        self.check_operands(operands)?;
        let outcomes = match self {
            Self::Elementwise(op) => vec![op.outcome(operands)?],
            Self::Cast(dtype) => vec![Outcome::new(*dtype, &operands[0].shape)],
            Self::View(view) => vec![view.outcome(&operands[0])?],
            Self::Arrange(op) => vec![op.outcome(operands)?],
            Self::Gather(indexer) => vec![indexer.gather_outcome(operands)?],
            Self::Scatter(indexer, how) => vec![indexer.scatter_outcome(*how, operands)?],
            Self::Reduce(op, axes) => vec![op.outcome(*axes, &operands[0])?],
            Self::Along(op, axis) => op.outcomes(*axis, &operands[0])?,
            Self::Search(op) => op.outcomes(operands)?,
            Self::Statistic(op) => op.outcomes(operands)?,
            Self::Signal(op) => vec![op.outcome(operands)?],
            Self::Spatial(op) => vec![op.outcome(operands)?],
            Self::Measure(op) => vec![op.outcome(operands)?],
            Self::Product(op) => vec![op.outcome(operands)?],
            Self::Decompose(op) => op.outcomes(operands)?,
            Self::Draw(op, shape, dtype) => vec![op.outcome(shape, *dtype, operands)?],
        };
        outcomes.iter().try_for_each(Outcome::check_size)?;
        Ok(outcomes)
    }

    /// Runs the kernel, whose results may be of a wider type than the rule gives.
    fn run(&self, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let result = match self {
            Self::Elementwise(op) => {
                let mut inputs = Vec::from_iter(operands.into_iter().map(Input::Owned));
                op.run(&mut Vec::from_iter(&mut inputs))
            }
            Self::Arrange(op) => op.run(&operands),
            Self::Scatter(indexer, how) => indexer.scatter(*how, operands),
            Self::Along(Along::TopK(k), axis) => return along::top_k(&operands[0], *k, *axis),
            Self::Cast(_)
            | Self::View(_)
            | Self::Gather(_)
            | Self::Reduce(..)
            | Self::Along(..) => self.run_borrowed(&operands[0], &operands[operands.len() - 1]),
            Self::Search(op) => return op.run(operands),
            Self::Statistic(op) => return op.run(operands),
            Self::Signal(op) => op.run(operands),
            Self::Spatial(op) => op.run(operands),
            Self::Measure(op) => op.run(operands),
            Self::Product(op) => op.run(operands),
            Self::Decompose(op) => return op.run(operands),
            Self::Draw(op, shape, dtype) => op.run(shape, *dtype, operands),
        };
        Ok(vec![result?])
    }

    /// Runs a kernel that has one result, and only reads its operands: `x`, and any `index`.
    #[inline(always)]
    fn run_borrowed(&self, x: &Tensor, index: &Tensor) -> Result<Tensor> {
        match self {
            Self::Cast(dtype) => cast(x, *dtype),
            Self::View(view) => view.run(x),
            Self::Arrange(op) => op.run(std::slice::from_ref(x)),
            Self::Gather(indexer) => indexer.gather(x, index),
            Self::Reduce(op, axes) => op.run(*axes, x),
            Self::Along(op, axis) => op.run(*axis, x),
            _ => unreachable!("{self:?} takes its operands"),
        }
    }

    /// Returns the results, with errors in the name of `operation`. If an operand is recording, so are they.
    #[track_caller]
    pub fn apply(&self, operation: &'static str, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        named(operation, || match operands.iter().any(Tensor::is_recording) {
            true => record(self, operation, operands),
            false => self.compute(operation, operands),
        })
    }

    fn compute(&self, operation: &'static str, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let signatures: &[Signature] = match &operands[..] {
            [x] => &[Signature::of(x)],
            [x, y] => &[Signature::of(x), Signature::of(y)],
            all => &Vec::from_iter(all.iter().map(Signature::of)),
        };
        let compute = || {
            let outcomes = self.outcomes(signatures)?;
            let mut results =
                self.run(operands).inspect_err(|error| self.check_refusal(&outcomes, error))?;
            assert_eq!(results.len(), outcomes.len(), "the rule of {self:?} is wrong");
            for (result, outcome) in results.iter_mut().zip(&outcomes) {
                self.conform(result, outcome)?;
            }
            Ok(results)
        };
        let dtype = match self {
            Self::Draw(.., dtype) | Self::Cast(dtype) => *dtype,
            _ => signatures.first().map_or(DType::Bool, |first| first.dtype),
        };
        compute().map_err(|error| attributed(error, operation, dtype))
    }

    /// Checks the shape of a kernel's result, and gives it the dtype that the rule does.
    fn conform(&self, result: &mut Tensor, outcome: &Outcome) -> Result<()> {
        assert!(outcome.admits(result.shape()), "the rule of {self:?} gives {outcome:?}");
        if result.dtype() != outcome.dtype {
            *result = cast(result, outcome.dtype)?;
        }
        Ok(())
    }

    /// In a debug build, checks against the rule a result that was computed without it. That is done where
    /// the rule would take as long as a small operation.
    #[inline]
    pub(crate) fn debug_check<'a>(
        &self,
        operands: impl IntoIterator<Item = &'a Tensor>,
        result: &Result<Tensor>,
    ) {
        if !cfg!(debug_assertions) {
            return;
        }
        match (self.outcomes(&Vec::from_iter(operands.into_iter().map(Signature::of))), result) {
            (Ok(outcomes), Ok(result)) => assert!(
                outcomes[0].dtype == result.dtype() && outcomes[0].admits(result.shape()),
                "the rule of {self:?} gives {outcomes:?}"
            ),
            (Ok(outcomes), Err(error)) => self.check_refusal(&outcomes, error),
            // A broadcast needs no memory, however large it is.
            (Err(error), Ok(_)) => assert_eq!(error.kind(), &ErrorKind::TooLarge, "{error}"),
            (Err(_), Err(_)) => {}
        }
    }

    /// Checks that a kernel has not refused what the rule should have.
    fn check_refusal(&self, outcomes: &[Outcome], error: &Error) {
        use ErrorKind::{Axis, DType, Length, Rank, Shape};
        let needs_values = outcomes.iter().any(|outcome| outcome.shape.is_none())
            || matches!(self, Self::Scatter(Indexer::Mask, _));
        let is_static = matches!(
            error.kind(),
            Shape { .. } | Rank { .. } | Axis { .. } | Length { .. } | DType
        );
        debug_assert!(needs_values || !is_static, "the rule of {self:?} missed this: {error}");
    }

    /// Tells whether the kernel, on a first operand of `dtype`, refuses all that the rule does and gives the
    /// rule's dtype. Only the cheap operations that just read their operands are listed.
    #[inline]
    fn stands_alone(&self, dtype: DType) -> bool {
        let is_common = dtypes::widened(dtype) == dtype;
        match self {
            Self::View(_) | Self::Cast(_) | Self::Gather(_) => true,
            Self::Arrange(Arrange::Copy(_)) => true,
            Self::Reduce(op, _) => is_common && op.takes(dtype),
            Self::Along(Along::Cumsum | Along::Cumprod, _) => is_common,
            _ => false,
        }
    }

    /// Like [`one`](Self::one). A kernel that [stands alone](Self::stands_alone) is called with no rule and no
    /// lists, which would take a good part of its time.
    #[inline]
    #[track_caller]
    pub(crate) fn of_borrowed<const N: usize>(
        &self,
        operation: &'static str,
        operands: [&Tensor; N],
    ) -> Result<Tensor> {
        let x = operands[0];
        if operands.iter().any(|operand| operand.is_recording()) || !self.stands_alone(x.dtype()) {
            return self.one(operation, operands.map(Tensor::clone));
        }
        let dtype = if let Self::Cast(dtype) = self { *dtype } else { x.dtype() };
        let result = self.run_borrowed(x, operands[N - 1]);
        self.debug_check(operands, &result);
        let site = Site { operation, location: Location::caller() };
        result.map_err(|error| site.blame(attributed(error, operation, dtype)))
    }

    /// Like [`apply`](Self::apply), for an operation with `N` results.
    #[track_caller]
    pub(crate) fn several<const N: usize>(
        &self,
        operation: &'static str,
        operands: impl Into<Vec<Tensor>>,
    ) -> Result<[Tensor; N]> {
        Ok(self
            .apply(operation, operands.into())?
            .try_into()
            .expect("the operation has this many results"))
    }

    /// Like [`apply`](Self::apply), for an operation with one result.
    #[track_caller]
    pub fn one(&self, operation: &'static str, operands: impl Into<Vec<Tensor>>) -> Result<Tensor> {
        self.several(operation, operands).map(|[result]| result)
    }
}

/// Prints the variant within its family.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elementwise(op) => write!(f, "{op:?}"),
            Self::View(op) => write!(f, "{op:?}"),
            Self::Arrange(op) => write!(f, "{op:?}"),
            Self::Reduce(op, _) => write!(f, "{op:?}"),
            Self::Along(op, axis) => write!(f, "{op:?} along {axis}"),
            Self::Search(op) => write!(f, "{op:?}"),
            Self::Statistic(op) => write!(f, "{op:?}"),
            Self::Signal(op) => write!(f, "{op:?}"),
            Self::Spatial(op) => write!(f, "{op:?}"),
            Self::Measure(op) => write!(f, "{op:?}"),
            Self::Product(op) => write!(f, "{op:?}"),
            Self::Decompose(op) => write!(f, "{op:?}"),
            Self::Draw(op, ..) => write!(f, "{op:?}"),
            Self::Cast(_) | Self::Gather(_) | Self::Scatter(..) => write!(f, "{self:?}"),
        }
    }
}

/// Returns `error` in the name of `operation`. A lack of memory also names the dtype.
#[cold]
pub(crate) fn attributed(error: Error, operation: &'static str, dtype: DType) -> Error {
    let error = if error.kind() == &ErrorKind::TooLarge { error.context(dtype) } else { error };
    error.during(operation)
}

/// Returns `operands` as what `choose` makes of each one's type.
fn converted(operands: Vec<Tensor>, choose: fn(DType) -> DType) -> Result<Vec<Tensor>> {
    operands.into_iter().map(|operand| convert(operand, choose)).collect()
}

/// Returns `tensor` as the common type that holds its own.
fn widen(tensor: Tensor) -> Result<Tensor> {
    convert(tensor, dtypes::widened)
}

fn convert(tensor: Tensor, choose: fn(DType) -> DType) -> Result<Tensor> {
    let dtype = choose(tensor.dtype());
    if dtype == tensor.dtype() { Ok(tensor) } else { cast(&tensor, dtype) }
}

/// Returns `extremes`, which were found in a wider type, within the range of an integer `dtype`. An
/// extreme of no elements is then that of `dtype`.
fn saturated(extremes: Tensor, dtype: DType) -> Result<Tensor> {
    if dtype == extremes.dtype() || dtypes::is_inexact(dtype) {
        return Ok(extremes);
    }
    let [least, most] = match_dtype!(dtype, T: Ordered => [T::LOWEST, T::HIGHEST].map(Element::cast::<i64>),
        _ => unreachable!("the rule has checked the dtype"));
    extremes.clamp(least, most)
}

/// Returns the bits of `tensor` as the type that moves them.
fn carried(tensor: Tensor) -> Tensor {
    let dtype = dtypes::carrier(tensor.dtype());
    tensor.reinterpreted(dtype)
}

/// Evaluates `$body` with `$view` as the `i32` or `i64` positions in a tensor.
macro_rules! with_positions {
    ($tensor:expr, $view:ident => $body:expr) => {
        match $tensor.dtype() {
            nd_index::DType::I32 => {
                let $view = &*$tensor.typed::<i32>();
                $body
            }
            _ => {
                let $view = &*$tensor.typed::<i64>();
                $body
            }
        }
    };
}

use with_positions;
