//! Which operands each operation takes.

use nd_index::resolve::resolve_axis;
use nd_index::{DType, Error, ErrorKind, Pad, Result, Scatter};

use super::rule::{RULE, Signature};
use super::{
    Arrange, Decomposition, Draw, Indexer, Op, Product, Search, Signal, Spatial, Stage, Statistic,
};

/// An operand that has no part in the operation's dtype.
#[derive(Clone, Copy)]
enum Extra {
    None,
    MaskFirst,
    KeyFirst,
    MaskLast,
    PositionsLast,
    /// They are `f64`.
    WeightsLast,
    /// Boxes of `f64`, and then positions.
    BoxesLast,
}

impl Op {
    /// Returns how many operands have the operation's dtype, unless any number may, and what other there is.
    fn operands(&self) -> (Option<usize>, Extra) {
        let index = |indexer: &Indexer| match indexer {
            Indexer::Select(_) => Extra::None,
            Indexer::Mask => Extra::MaskLast,
            Indexer::Take(_) | Indexer::Points | Indexer::Along(_) => Extra::PositionsLast,
        };
        let (count, extra) = match self {
            Self::Arrange(Arrange::Concat(_)) | Self::Product(Product::Einsum(_)) => {
                return (None, Extra::None);
            }
            Self::Elementwise(op) if op.row().selects => (op.row().arity - 1, Extra::MaskFirst),
            Self::Elementwise(op) => (op.row().arity, Extra::None),
            Self::Arrange(Arrange::OneHot { .. }) => (2, Extra::PositionsLast),
            Self::Arrange(Arrange::RepeatEach(_)) | Self::Statistic(Statistic::Segment { .. }) => {
                (1, Extra::PositionsLast)
            }
            Self::Gather(indexer) => (1, index(indexer)),
            Self::Scatter(indexer, _) => (2, index(indexer)),
            Self::Search(Search::Interp) | Self::Spatial(Spatial::Suppress { .. }) => {
                (3, Extra::None)
            }
            Self::Statistic(Statistic::WeightedHistogram(_)) => (1, Extra::WeightsLast),
            Self::Statistic(Statistic::Histogram2d { is_weighted: true, .. }) => {
                (2, Extra::WeightsLast)
            }
            Self::Spatial(Spatial::CropAndResize(_)) => (2, Extra::BoxesLast),
            Self::Spatial(Spatial::FinishedConv(_, stages)) => {
                (2 + stages.iter().filter(|&&stage| stage != Stage::Relu).count(), Extra::None)
            }
            Self::Signal(Signal::Fourier(..) | Signal::Roots) => (1, Extra::None),
            Self::Product(Product::Gemm) => (5, Extra::None),
            Self::Product(Product::MatrixPower(_) | Product::Panels { .. }) => (1, Extra::None),
            Self::Arrange(Arrange::Pad(_, Pad::Constant(())))
            | Self::Search(Search::SearchSorted(_) | Search::IsIn)
            | Self::Decompose(
                Decomposition::Solve
                | Decomposition::SolveTriangular(_)
                | Decomposition::Lstsq { .. },
            )
            | Self::Statistic(Statistic::Histogram2d { .. })
            | Self::Spatial(
                Spatial::Conv(_)
                | Spatial::ConvTranspose(_)
                | Spatial::ConvWeights(..)
                | Spatial::Unpool(..),
            )
            | Self::Signal(_)
            | Self::Measure(_)
            | Self::Product(_) => (2, Extra::None),
            Self::Draw(Draw::Integers { .. } | Draw::Permutation | Draw::Distinct { .. }, ..) => {
                (0, Extra::KeyFirst)
            }
            Self::Draw(
                Draw::Uniform
                | Draw::Normal
                | Draw::LogNormal
                | Draw::Gamma
                | Draw::Beta
                | Draw::MultivariateNormal,
                ..,
            ) => (2, Extra::KeyFirst),
            Self::Draw(Draw::TruncatedNormal, ..) => (4, Extra::KeyFirst),
            Self::Draw(..) => (1, Extra::KeyFirst),
            _ => (1, Extra::None),
        };
        (Some(count), extra)
    }

    /// Returns the axis of its first operand that it works along, if there is one.
    fn axis(&self) -> Option<usize> {
        match *self {
            Self::Along(_, axis)
            | Self::Search(Search::UniqueAxis(axis))
            | Self::Signal(Signal::Gradient(axis) | Signal::Trapezoid(axis))
            | Self::Spatial(Spatial::ConvertColors(_, _, axis))
            | Self::Arrange(Arrange::Concat(axis) | Arrange::RepeatEach(axis))
            | Self::Gather(Indexer::Take(axis) | Indexer::Along(axis))
            | Self::Scatter(Indexer::Take(axis) | Indexer::Along(axis), _)
            | Self::Statistic(
                Statistic::Cov { axis, .. }
                | Statistic::Corrcoef { axis }
                | Statistic::Segment { axis, .. },
            ) => Some(axis),
            _ => None,
        }
    }

    /// Checks the number of `operands`, their dtypes, and the axis.
    pub(super) fn check_operands(&self, operands: &[Signature]) -> Result<()> {
        let (count, extra) = self.operands();
        let values = match (extra, operands) {
            (Extra::None, [_, ..]) => Some(operands),
            (Extra::KeyFirst, [_, values @ ..]) => Some(values),
            (Extra::MaskFirst, [mask, values @ ..]) | (Extra::MaskLast, [values @ .., mask]) => {
                (mask.dtype == DType::Bool).then_some(values)
            }
            (Extra::PositionsLast, [values @ .., positions]) => {
                matches!(positions.dtype, DType::I32 | DType::I64).then_some(values)
            }
            (Extra::WeightsLast, [values @ .., weights]) => {
                (weights.dtype == DType::F64).then_some(values)
            }
            (Extra::BoxesLast, [values @ .., boxes, positions]) => (boxes.dtype == DType::F64
                && matches!(positions.dtype, DType::I32 | DType::I64))
            .then_some(values),
            _ => None,
        };
        let fit = |values: &[Signature]| {
            count.is_none_or(|count| count == values.len())
                && values.iter().all(|value| value.dtype == values[0].dtype)
        };
        let combines = matches!(self, Self::Scatter(Indexer::Select(_) | Indexer::Along(_) | Indexer::Mask, how) if *how != Scatter::Assign);
        if combines || !values.is_some_and(fit) {
            let dtypes = Vec::from_iter(operands.iter().map(|operand| operand.dtype.name()));
            return Err(Error::new(
                RULE,
                ErrorKind::DType,
                format_args!("{self:?} does not take operands of {dtypes:?}"),
            ));
        }
        self.axis()
            .map_or(Ok(()), |axis| resolve_axis(RULE, axis, operands[0].shape.len()).map(drop))
    }
}
