//! Arrays as sets.

use nd_index::{Array, ArrayRef, Ordered, Result, concat};

use super::sort::sorted;
use super::{compare, unique};
use crate::wide::elements;

pub(super) fn union<T: Ordered>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    unique(&*concat([left.reshape([left.len()])?, right.reshape([right.len()])?], 0)?)
}

/// Returns the distinct elements of `left` that are in `right`, or else those that are not.
pub(super) fn filtered<T: Ordered>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    keeps_shared: bool,
) -> Result<Array<T>> {
    let mut kept = unique(left)?.into_vec();
    let others = unique(right)?;
    let mut others = elements(&others).iter().peekable();
    kept.retain(|x| {
        while others.next_if(|other| compare(*other, x).is_lt()).is_some() {}
        (others.peek() == Some(&x)) == keeps_shared
    });
    Ok(kept.into())
}

pub(super) fn exclusive<T: Ordered>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    sorted(
        "setxor1d",
        &*concat([filtered(left, right, false)?, filtered(right, left, false)?], 0)?,
        0,
    )
}
