//! Reductions, distances and running totals.

use std::f64::consts::LN_2;

use nd_index::{Keep, Result};
use nd_linalg::Ddof;
use nd_tensor::Tensor;

use super::{Attributes, Family, Kernel, axes_or_all, listed};
use crate::graph::scan::Scan;
use crate::samediff::refusal;

pub(super) const OPERATIONS: Family = &[
    ("reduce_sum", |a| reduce(a, |x, axes| x.sum_axis(axes))),
    ("reduce_mean", |a| reduce(a, |x, axes| x.mean_axis(axes))),
    ("reduce_prod", |a| reduce(a, |x, axes| x.prod_axis(axes))),
    ("reduce_max", |a| reduce(a, |x, axes| x.max_axis(axes))),
    ("reduce_min", |a| reduce(a, |x, axes| x.min_axis(axes))),
    ("reduce_norm1", |a| reduce(a, |x, axes| x.norm_l1_axis(axes))),
    ("reduce_norm2", |a| reduce(a, |x, axes| x.norm_l2_axis(axes))),
    ("reduce_normmax", |a| reduce(a, |x, axes| x.norm_max_axis(axes))),
    ("reduce_sqnorm", |a| reduce(a, |x, axes| x.square()?.sum_axis(axes))),
    ("asum", |a| reduce(a, |x, axes| x.abs()?.sum_axis(axes))),
    ("amax", |a| reduce(a, |x, axes| x.abs()?.max_axis(axes))),
    ("amin", |a| reduce(a, |x, axes| x.abs()?.min_axis(axes))),
    ("amean", |a| reduce(a, |x, axes| x.abs()?.mean_axis(axes))),
    ("countZero", |a| reduce(a, |x, axes| x.equal(0)?.count_nonzero_axis(axes))),
    ("countNonZero", |a| reduce(a, |x, axes| x.count_nonzero_axis(axes))),
    ("all", |a| reduce(a, |x, axes| x.all_axis(axes))),
    ("any", |a| reduce(a, |x, axes| x.any_axis(axes))),
    ("entropy", |a| reduce(a, entropy)),
    ("logentropy", |a| reduce(a, |x, axes| entropy(x, axes)?.ln())),
    ("shannonentropy", |a| reduce(a, |x, axes| entropy(x, axes)?.try_div(LN_2))),
    ("argmax", |a| locate(a, |x, axes| x.argmax_axis(axes))),
    ("argmin", |a| locate(a, |x, axes| x.argmin_axis(axes))),
    ("var", |a| spread(a, |x, ddof, axes| x.var_axis(ddof, axes))),
    ("std", |a| spread(a, |x, ddof, axes| x.std_axis(ddof, axes))),
    ("reduce_logsumexp", logsumexp),
    ("moments", moments),
    ("zero_fraction", |a| a.unary(|x| x.equal(0)?.mean())),
    ("clipbynorm", clip_by_norm),
    ("dot", |a| compare(a, |x, y, axes| x.try_mul(y)?.sum_axis(axes))),
    ("euclidean", |a| compare(a, |x, y, axes| x.try_sub(y)?.norm_l2_axis(axes))),
    ("manhattan", |a| compare(a, |x, y, axes| x.try_sub(y)?.norm_l1_axis(axes))),
    ("cosinesimilarity", |a| compare(a, cosine)),
    ("cosinedistance", |a| compare(a, |x, y, axes| cosine(x, y, axes)?.rsub(1))),
    ("hammingdistance", |a| compare(a, |x, y, axes| x.not_equal(y)?.mean_axis(axes))),
    ("jaccarddistance", |a| compare(a, jaccard)),
    ("cumsum", |a| scan(a, Scan::sum)),
    ("cumprod", |a| scan(a, Scan::product)),
];

type Kept<'a> = Keep<&'a [i64]>;

/// The axes of a reduction, and whether they stay.
struct Over {
    axes: Vec<i64>,
    keeps: bool,
}

impl Over {
    /// Older operations have a field for their axes, and newer ones use their integers.
    fn read(a: &mut Attributes) -> Result<Self> {
        if a.property("isEmptyReduce") == Some(true) {
            return Err(refusal("a reduction over no axes is not supported"));
        }
        let axes = if a.axes.is_empty() { a.other_integers() } else { std::mem::take(&mut a.axes) };
        let keeps = a.flag_or(a.property("keepDims").unwrap_or(false));
        // A second flag marks the format in which a whole array reduces to rank 0.
        if !a.flag_or(true) {
            return Err(refusal("reductions in the old format are not supported"));
        }
        Ok(Self { axes, keeps })
    }

    /// Reduces `x`. An operand may give the axes.
    fn apply(
        &self,
        x: &Tensor,
        axes: Option<&Tensor>,
        function: impl Fn(Kept<'_>) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let given = axes.map(listed).transpose()?;
        let axes = axes_or_all(given.as_ref().unwrap_or(&self.axes), x);
        let kept = function(Keep(&axes))?;
        if self.keeps { Ok(kept) } else { kept.squeeze_axis(axes) }
    }

    fn kernel(
        self,
        a: &Attributes,
        function: impl Fn(&Tensor, Kept<'_>) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        a.one(1..=2, move |x| self.apply(&x[0], x.get(1), |axes| function(&x[0], axes)))
    }
}

fn reduce(a: &mut Attributes, function: fn(&Tensor, Kept<'_>) -> Result<Tensor>) -> Result<Kernel> {
    Over::read(a)?.kernel(a, function)
}

/// A position in the whole array is a scalar, even if the axes were to stay.
fn locate(a: &mut Attributes, function: fn(&Tensor, Kept<'_>) -> Result<Tensor>) -> Result<Kernel> {
    let mut over = Over::read(a)?;
    over.keeps &= a.operands == 2 || !over.axes.is_empty();
    over.kernel(a, function)
}

fn spread(
    a: &mut Attributes,
    function: fn(&Tensor, Ddof, Kept<'_>) -> Result<Tensor>,
) -> Result<Kernel> {
    let over = Over::read(a)?;
    let is_corrected = a
        .property("biasCorrected")
        .ok_or_else(|| refusal("it does not say if it corrects for bias"))?;
    let ddof = Ddof(is_corrected.into());
    over.kernel(a, move |x, axes| function(x, ddof, axes))
}

/// The floats of a distance are scratch space.
fn compare(
    a: &mut Attributes,
    function: fn(&Tensor, &Tensor, Kept<'_>) -> Result<Tensor>,
) -> Result<Kernel> {
    a.skip_floats(&[0.0, 0.0]);
    let over = Over::read(a)?;
    a.binary(move |x, y| over.apply(x, None, |axes| function(x, y, axes)))
}

fn logsumexp(a: &mut Attributes) -> Result<Kernel> {
    let over = Over { axes: a.other_integers(), keeps: a.float_or(0.0) != 0.0 };
    over.kernel(a, |x, axes| x.logsumexp_axis(axes))
}

fn moments(a: &mut Attributes) -> Result<Kernel> {
    let over = Over::read(a)?;
    a.several(1..=2, move |x| {
        let mean = over.apply(&x[0], x.get(1), |axes| x[0].mean_axis(axes))?;
        let variance = over.apply(&x[0], x.get(1), |axes| x[0].var_axis(Ddof(0), axes))?;
        Ok(vec![mean, variance])
    })
}

fn entropy(x: &Tensor, axes: Kept<'_>) -> Result<Tensor> {
    x.ln()?.try_mul(x)?.sum_axis(axes)?.try_neg()
}

fn cosine(x: &Tensor, y: &Tensor, Keep(axes): Kept<'_>) -> Result<Tensor> {
    let norms = x.norm_l2_axis(Keep(axes))?.try_mul(y.norm_l2_axis(Keep(axes))?)?;
    x.try_mul(y)?.sum_axis(Keep(axes))?.try_div(norms)
}

fn jaccard(x: &Tensor, y: &Tensor, Keep(axes): Kept<'_>) -> Result<Tensor> {
    let union = x.maximum(y)?.sum_axis(Keep(axes))?;
    x.minimum(y)?.sum_axis(Keep(axes))?.try_div(union)?.rsub(1)
}

fn clip_by_norm(a: &mut Attributes) -> Result<Kernel> {
    let limit = a.float()?;
    let axes = a.other_integers();
    a.unary(move |x| {
        let norms = x.norm_l2_axis(Keep(axes_or_all(&axes, x)))?;
        x.try_mul(norms.maximum(limit)?.rdiv(limit)?)
    })
}

fn scan(a: &mut Attributes, function: fn(Scan, &Tensor, i64) -> Result<Tensor>) -> Result<Kernel> {
    let scan = Scan { is_exclusive: a.switch()?, is_reversed: a.switch()? };
    let axis = a.integer()?;
    a.unary(move |x| function(scan, x, axis))
}
