//! Reductions.

use nd_index::resolve::AxisSet;
use nd_index::{ArrayRef, DType, Element, Float, Ordered, Result};
use nd_linalg::rules::check_not_empty;
use nd_linalg::{Ddof, Quantile, ReduceExt};

use super::rule::{Outcome, RULE, Signature};
use super::widen;
use crate::Tensor;
use crate::dtypes::{self, match_among, summed, widened};

/// A reduction of one operand. Each is as the method of [`ReduceExt`] of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    Prod,
    Mean,
    Var(Ddof),
    Std(Ddof),
    Min,
    Max,
    ArgMin,
    ArgMax,
    Any,
    All,
    CountNonzero,
    NormL1,
    NormL2,
    NormMax,
    VectorNorm(f64),
    Quantile(Quantile),
    LogSumExp,
    NanSum,
    NanProd,
    NanMean,
    NanVar(Ddof),
    NanStd(Ddof),
    NanMin,
    NanMax,
    NanArgMin,
    NanArgMax,
    NanQuantile(Quantile),
}

use Reduction as R;

impl Reduction {
    /// Returns the reduction that is the same where there is no NaN, if this passes over NaN.
    pub fn without_nan(self) -> Option<Self> {
        Some(match self {
            R::NanSum => R::Sum,
            R::NanProd => R::Prod,
            R::NanMean => R::Mean,
            R::NanVar(ddof) => R::Var(ddof),
            R::NanStd(ddof) => R::Std(ddof),
            R::NanMin => R::Min,
            R::NanMax => R::Max,
            R::NanArgMin => R::ArgMin,
            R::NanArgMax => R::ArgMax,
            R::NanQuantile(q) => R::Quantile(q),
            _ => return None,
        })
    }

    fn needs_floats(self) -> bool {
        self == R::LogSumExp || self.without_nan().is_some()
    }

    /// Tells whether it picks among the elements, so that it needs an order and an element.
    fn picks(self) -> bool {
        matches!(
            self.without_nan().unwrap_or(self),
            R::Min | R::Max | R::ArgMin | R::ArgMax | R::Quantile(_)
        )
    }

    /// Tells whether it is defined for `dtype`.
    pub(super) fn takes(self, dtype: DType) -> bool {
        dtype.is_float() || !(self.needs_floats() || dtype.is_complex() && self.picks())
    }

    pub(super) fn outcome(self, axes: AxisSet, operand: &Signature) -> Result<Outcome> {
        operand.require(|dtype| self.takes(dtype))?;
        if self.picks() {
            check_not_empty(RULE, &operand.shape, axes)?;
        }
        let dtype = match self.without_nan().unwrap_or(self) {
            R::Sum | R::Prod => dtypes::sum(operand.dtype),
            R::Mean => dtypes::mean(operand.dtype),
            R::Min | R::Max => operand.dtype,
            R::ArgMin | R::ArgMax | R::CountNonzero => DType::I64,
            R::Any | R::All => DType::Bool,
            _ => dtypes::norm(operand.dtype),
        };
        Ok(Outcome::new(dtype, &axes.reduce(&operand.shape)))
    }

    pub(super) fn run(self, axes: AxisSet, operand: &Tensor) -> Result<Tensor> {
        let dtype = operand.dtype();
        let is_whole = axes == AxisSet::ALL || axes.reduce(operand.shape()).is_empty();
        let axes = if is_whole { AxisSet::ALL } else { axes };
        // A mask has kernels of its own, since its flags need no test, and a vector holds more of them than of sums.
        match (dtype, self) {
            (DType::Bool, R::Sum) => return R::CountNonzero.run(axes, operand),
            (DType::Bool, R::Any) if !is_whole => {
                return Ok(operand.typed::<bool>().any_axis(axes)?.into());
            }
            (DType::Bool, R::All) if !is_whole => {
                return Ok(operand.typed::<bool>().all_axis(axes)?.into());
            }
            // Widening these would take several times as long as finding their peak.
            (DType::I8, R::Min | R::Max) => return self.extreme::<i8>(&operand.typed(), axes),
            (DType::U16, R::Min | R::Max) => return self.extreme::<u16>(&operand.typed(), axes),
            (DType::I16, R::Min | R::Max) => return self.extreme::<i16>(&operand.typed(), axes),
            _ => {}
        }
        let is_total = matches!(self, R::Sum | R::Mean);
        if dtype != if is_total { summed(dtype) } else { widened(dtype) } {
            return self.run(axes, &widen(operand.clone())?);
        }
        if is_total {
            match_among!(summed, dtype, T => self.total::<T>(&operand.typed(), axes))
        } else if self.needs_floats() {
            match_among!(widened, dtype, T: Float => self.of_floats::<T>(&operand.typed(), axes))
        } else if self.picks() {
            match_among!(widened, dtype, T: Ordered => self.of_ordered::<T>(&operand.typed(), axes))
        } else {
            match_among!(widened, dtype, T => self.of_any::<T>(&operand.typed(), axes))
        }
    }

    #[inline(never)]
    fn total<T: Element>(self, array: &ArrayRef<T>, axes: AxisSet) -> Result<Tensor> {
        Ok(match (self, axes == AxisSet::ALL) {
            (R::Sum, true) => Tensor::of(array.sum()),
            (R::Mean, true) => Tensor::of(array.mean()),
            (R::Sum, _) => array.sum_axis(axes)?.into(),
            (R::Mean, _) => array.mean_axis(axes)?.into(),
            _ => unreachable!("{self:?} is no total"),
        })
    }

    #[inline(never)]
    fn of_any<T: Element>(self, array: &ArrayRef<T>, axes: AxisSet) -> Result<Tensor> {
        Ok(match (self, axes == AxisSet::ALL) {
            (R::Var(ddof), true) => Tensor::of(array.var(ddof)),
            (R::Std(ddof), true) => Tensor::of(array.std(ddof)),
            (R::Any, true) => Tensor::of(array.any()),
            (R::All, true) => Tensor::of(array.all()),
            (R::CountNonzero, true) => Tensor::of(array.count_nonzero() as i64),
            (R::NormL2, true) => Tensor::of(array.norm_l2()),
            (R::Prod, _) => array.prod_axis(axes)?.into(),
            (R::Var(ddof), _) => array.var_axis(ddof, axes)?.into(),
            (R::Std(ddof), _) => array.std_axis(ddof, axes)?.into(),
            (R::Any, _) => array.any_axis(axes)?.into(),
            (R::All, _) => array.all_axis(axes)?.into(),
            (R::CountNonzero, _) => array.count_nonzero_axis(axes)?.into(),
            (R::NormL1, _) => array.norm_l1_axis(axes)?.into(),
            (R::NormL2, _) => array.norm_l2_axis(axes)?.into(),
            (R::VectorNorm(p), _) => array.vector_norm_axis(p, axes)?.into(),
            (R::NormMax, _) => array.norm_max_axis(axes)?.into(),
            _ => unreachable!("{self:?} is for fewer types"),
        })
    }

    #[inline(never)]
    fn extreme<T: Ordered>(self, array: &ArrayRef<T>, axes: AxisSet) -> Result<Tensor> {
        Ok(match (self, axes == AxisSet::ALL) {
            (R::Min, true) => Tensor::of(array.min()?),
            (R::Max, true) => Tensor::of(array.max()?),
            (R::Min, _) => array.min_axis(axes)?.into(),
            (R::Max, _) => array.max_axis(axes)?.into(),
            _ => unreachable!("{self:?} is no extreme"),
        })
    }

    #[inline(never)]
    fn of_ordered<T: Ordered>(self, array: &ArrayRef<T>, axes: AxisSet) -> Result<Tensor> {
        Ok(match self {
            R::Min | R::Max => self.extreme(array, axes)?,
            R::ArgMin => array.argmin_axis(axes)?.into(),
            R::ArgMax => array.argmax_axis(axes)?.into(),
            R::Quantile(q) => array.quantile_axis(q, axes)?.into(),
            _ => unreachable!("{self:?} does not pick"),
        })
    }

    #[inline(never)]
    fn of_floats<T: Float>(self, array: &ArrayRef<T>, axes: AxisSet) -> Result<Tensor> {
        Ok(match self {
            R::LogSumExp => array.logsumexp_axis(axes)?.into(),
            R::NanSum => array.nansum_axis(axes)?.into(),
            R::NanProd => array.nanprod_axis(axes)?.into(),
            R::NanMean => array.nanmean_axis(axes)?.into(),
            R::NanVar(ddof) => array.nanvar_axis(ddof, axes)?.into(),
            R::NanStd(ddof) => array.nanstd_axis(ddof, axes)?.into(),
            R::NanMin => array.nanmin_axis(axes)?.into(),
            R::NanMax => array.nanmax_axis(axes)?.into(),
            R::NanArgMin => array.nanargmin_axis(axes)?.into(),
            R::NanArgMax => array.nanargmax_axis(axes)?.into(),
            R::NanQuantile(q) => array.nanquantile_axis(q, axes)?.into(),
            _ => unreachable!("{self:?} is for more types"),
        })
    }
}
