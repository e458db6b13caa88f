//! Reductions. One of the whole tensor has rank 0, and a position or a count is an `i64`.

use nd_index::resolve::AxisSet;
use nd_index::{ReduceAxes, Result};
#[cfg(doc)]
use nd_linalg::ReduceExt;
use nd_linalg::{Ddof, Quantile};

use super::named;
use crate::Tensor;
use crate::dtypes::{inexact, is_inexact};
use crate::op::{Op, Reduction, Statistic};

impl Tensor {
    #[track_caller]
    fn reduce(&self, operation: &'static str, reduction: Reduction, axes: AxisSet) -> Result<Self> {
        if is_inexact(self.dtype()) {
            return Op::Reduce(reduction, axes).of_borrowed(operation, [self]);
        }
        if reduction == Reduction::LogSumExp {
            return named(operation, || {
                self.to_dtype(inexact(self.dtype()))?.reduce(operation, reduction, axes)
            });
        }
        Op::Reduce(reduction.without_nan().unwrap_or(reduction), axes)
            .of_borrowed(operation, [self])
    }
}

macro_rules! quantiles {
    ($($name:ident $axis_name:ident = $skips_nan:literal;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`ReduceExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self, shares: impl IntoIterator<Item: Into<Quantile>>) -> Result<Self> {
                named(stringify!($name), || self.$axis_name(shares, AxisSet::ALL))
            }

            #[doc = concat!("As [`ReduceExt::", stringify!($axis_name), "`].")]
            #[track_caller]
            pub fn $axis_name(&self, shares: impl IntoIterator<Item: Into<Quantile>>, axes: impl ReduceAxes) -> Result<Self> {
                named(stringify!($axis_name), || {
                    let op = Statistic::Quantiles {
                        shares: shares.into_iter().map(Into::into).collect(),
                        skips_nan: $skips_nan && self.dtype().is_float(),
                        axes: axes.to_set(stringify!($axis_name), self.rank())?,
                    };
                    Op::Statistic(op).one(stringify!($axis_name), [self.clone()])
                })
            }
        )*}
    };
}

quantiles! {
    quantiles quantiles_axis = false;
    nanquantiles nanquantiles_axis = true;
}

macro_rules! reductions {
    ($($name:ident $axis_name:ident($($arg:ident: $type:ty)?) = $reduction:expr;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`ReduceExt::", stringify!($name), "`], as a tensor of rank 0.")]
            #[track_caller]
            pub fn $name(&self $(, $arg: $type)?) -> Result<Self> {
                use Reduction::*;
                self.reduce(stringify!($name), $reduction, AxisSet::ALL)
            }

            #[doc = concat!("As [`ReduceExt::", stringify!($axis_name), "`].")]
            #[track_caller]
            pub fn $axis_name(&self $(, $arg: $type)?, axes: impl ReduceAxes) -> Result<Self> {
                named(stringify!($axis_name), || {
                    use Reduction::*;
                    self.reduce(stringify!($axis_name), $reduction, axes.to_set(stringify!($axis_name), self.rank())?)
                })
            }
        )*}
    };
}

reductions! {
    sum sum_axis() = Sum;
    prod prod_axis() = Prod;
    mean mean_axis() = Mean;
    var var_axis(ddof: Ddof) = Var(ddof);
    std std_axis(ddof: Ddof) = Std(ddof);
    min min_axis() = Min;
    max max_axis() = Max;
    argmin argmin_axis() = ArgMin;
    argmax argmax_axis() = ArgMax;
    any any_axis() = Any;
    all all_axis() = All;
    count_nonzero count_nonzero_axis() = CountNonzero;
    norm_l1 norm_l1_axis() = NormL1;
    norm_l2 norm_l2_axis() = NormL2;
    norm_max norm_max_axis() = NormMax;
    vector_norm vector_norm_axis(p: f64) = VectorNorm(p);
    logsumexp logsumexp_axis() = LogSumExp;
    median median_axis() = Quantile(0.5.into());
    quantile quantile_axis(q: impl Into<Quantile>) = Quantile(q.into());
    nansum nansum_axis() = NanSum;
    nanprod nanprod_axis() = NanProd;
    nanmean nanmean_axis() = NanMean;
    nanvar nanvar_axis(ddof: Ddof) = NanVar(ddof);
    nanstd nanstd_axis(ddof: Ddof) = NanStd(ddof);
    nanmin nanmin_axis() = NanMin;
    nanmax nanmax_axis() = NanMax;
    nanargmin nanargmin_axis() = NanArgMin;
    nanargmax nanargmax_axis() = NanArgMax;
    nanmedian nanmedian_axis() = NanQuantile(0.5.into());
    nanquantile nanquantile_axis(q: impl Into<Quantile>) = NanQuantile(q.into());
}
