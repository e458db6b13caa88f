//! Shares of a gradient that are put off, since several cost less together than each alone.
//!
//! A recurrent layer has both kinds: its gates and its steps are slices, and each step multiplies by the same weights.

use std::collections::BTreeMap;
use std::ops::Range;

use nd_index::{Dims, Layout, Order, Result, Selector};
use nd_tensor::trace::Site;
use nd_tensor::{Tensor, concat};

use super::totals::{added, added_in_place};
use crate::gradient::backward::zeros;

/// A product with so many steps along its inner axis runs at full speed.
const DEEP: usize = 512;

/// Shares that each have a range of one axis to themselves, and so can be joined.
pub(super) struct Slabs {
    site: Site,
    /// That of the whole gradient.
    shape: Dims,
    axis: usize,
    /// Each, by its start.
    slabs: BTreeMap<usize, Tensor>,
}

/// Returns the axis that `selectors` cut and the positions that they leave, if those are one range and all else is whole.
fn slab(shape: &[usize], selectors: &[Selector]) -> Option<(usize, Range<usize>)> {
    let axis = selectors.iter().position(|selector| *selector != Selector::ALL)?;
    let line = Layout::contiguous([*shape.get(axis)?], Order::C).ok()?;
    let (part, start) = line.slice_anyhow(&selectors[axis..=axis]).ok()?;
    let is_range = part.rank() <= 1 && part.contiguous_len(Order::C).is_some_and(|len| len > 0);
    let is_alone = selectors[axis + 1..].iter().all(|selector| *selector == Selector::ALL);
    (is_range && is_alone).then(|| (axis, start as usize..start as usize + part.len()))
}

impl Slabs {
    /// Keeps the `share` of a slice of `shape`, and tells whether it could.
    pub(super) fn keep(
        kept: &mut Option<Self>,
        shape: &[usize],
        selectors: &[Selector],
        share: &Tensor,
    ) -> Result<bool> {
        let Some((axis, range)) = slab(shape, selectors) else { return Ok(false) };
        let kept = kept.get_or_insert_with(|| Self {
            site: Site::current("grad"),
            shape: shape.into(),
            axis,
            slabs: BTreeMap::new(),
        });
        let last_before = kept.slabs.range(..range.end).next_back();
        if axis != kept.axis
            || last_before.is_some_and(|(start, slab)| start + slab.shape()[axis] > range.start)
        {
            return Ok(false);
        }
        let slab =
            if share.rank() < shape.len() { share.expand_dims(axis)? } else { share.clone() };
        kept.slabs.insert(range.start, slab);
        Ok(true)
    }

    /// Returns them added to any `sum`.
    pub(super) fn added_to(self, sum: Option<Tensor>) -> Result<Tensor> {
        let covered: usize = self.slabs.values().map(|slab| slab.shape()[self.axis]).sum();
        self.site.revisit(|| match sum {
            // A pass over the whole would make a loop that writes one row at a time quadratic.
            Some(sum) if covered < self.shape[self.axis] / 2 => {
                let mut selectors = vec![Selector::ALL; self.axis + 1];
                self.slabs.iter().try_fold(sum, |sum, (&start, slab)| {
                    selectors[self.axis] = (start..start + slab.shape()[self.axis]).into();
                    added_in_place(sum, &selectors, slab)
                })
            }
            sum => added(sum, self.into_whole()?),
        })
    }

    /// Returns them joined, with zeros between.
    fn into_whole(self) -> Result<Tensor> {
        let Self { shape, axis, slabs, .. } = self;
        let dtype = slabs.values().next().expect("it is made for a slab").dtype();
        let gap = |positions: Range<usize>| {
            let mut shape = shape.clone();
            shape[axis] = positions.len();
            (!positions.is_empty()).then(|| zeros(&shape, dtype)).transpose()
        };
        let mut parts = Vec::new();
        let mut end = 0;
        for (start, slab) in slabs {
            parts.extend(gap(end..start)?);
            end = start + slab.shape()[axis];
            parts.push(slab);
        }
        parts.extend(gap(end..shape[axis])?);
        joined(parts, axis)
    }
}

fn joined(mut parts: Vec<Tensor>, axis: usize) -> Result<Tensor> {
    if parts.len() == 1 { Ok(parts.remove(0)) } else { concat(parts, axis) }
}

/// The factors of shares that are each `left.t() @ right`. Their sum is one such product, of all their rows.
pub(super) struct Products {
    site: Site,
    lefts: Vec<Tensor>,
    rights: Vec<Tensor>,
    rows: usize,
}

impl Products {
    pub(super) fn new() -> Self {
        Self { site: Site::current("grad"), lefts: Vec::new(), rights: Vec::new(), rows: 0 }
    }

    /// Tells whether a share is worth putting off: its factors are matrices, and much smaller than it is.
    pub(super) fn suits(left: &[usize], right: &[usize]) -> bool {
        let (&[rows, m], &[_, n]) = (left, right) else { return false };
        rows < DEEP && rows.saturating_mul(m.saturating_add(n)) <= m.saturating_mul(n) / 2
    }

    pub(super) fn push(&mut self, left: &Tensor, right: &Tensor) {
        self.rows += left.shape()[0];
        self.lefts.push(left.clone());
        self.rights.push(right.clone());
    }

    /// Tells whether there are enough to multiply.
    pub(super) fn is_due(&self) -> bool {
        self.rows >= DEEP
    }

    /// Returns their sum, added to any `sum`.
    pub(super) fn added_to(self, sum: Option<Tensor>) -> Result<Tensor> {
        let Self { site, lefts, rights, .. } = self;
        site.revisit(|| added(sum, joined(lefts, 0)?.t().matmul(joined(rights, 0)?)?))
    }
}
