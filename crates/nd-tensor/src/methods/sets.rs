//! Tensors as sets.

use nd_index::Result;
#[cfg(doc)]
use nd_linalg::SortExt;

use super::named;
use crate::argument::{TensorOperand, unified};
use crate::{Tensor, concat};

/// Returns the distinct elements of `left` that are in `right`, or else those that are not.
fn filtered(left: &Tensor, right: &Tensor, keeps_shared: bool) -> Result<Tensor> {
    let distinct = left.unique()?;
    distinct.mask_select(distinct.isin(right)?.equal(keeps_shared)?)
}

macro_rules! sets {
    ($($name:ident = |$left:ident, $right:ident| $result:expr;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`SortExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self, other: impl TensorOperand) -> Result<Self> {
                named(stringify!($name), || {
                    let pair = unified!(self, other)?;
                    let [$left, $right] = [&pair[0], &pair[1]];
                    $result
                })
            }
        )*}
    };
}

sets! {
    union1d = |left, right| concat([left.ravel()?, right.ravel()?], 0)?.unique();
    intersect1d = |left, right| filtered(left, right, true);
    setdiff1d = |left, right| filtered(left, right, false);
    setxor1d = |left, right| concat([filtered(left, right, false)?, filtered(right, left, false)?], 0)?.sorted(0);
}
