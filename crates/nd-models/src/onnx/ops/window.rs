//! The attributes that convolutions and pools share.

use nd_index::Result;
use nd_linalg::Sliding;

use super::{Node, check_len, misfit, refusal};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Padding {
    AsGiven,
    Valid,
    /// The length is divided by the stride, and an odd element is added at the end.
    SameUpper,
    SameLower,
}

pub(super) struct Window {
    /// A convolution may leave this to its weights.
    pub(super) size: Option<Vec<usize>>,
    strides: Option<Vec<usize>>,
    dilations: Option<Vec<usize>>,
    pads: Option<Vec<usize>>,
    pub(super) padding: Padding,
}

/// How a window goes along one spatial axis.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) len: usize,
    pub(super) stride: usize,
    pub(super) dilation: usize,
    /// The distance that the dilated window covers.
    pub(super) span: usize,
    pub(super) before: usize,
    pub(super) after: usize,
}

impl Window {
    pub(super) fn read(n: &mut Node) -> Result<Self> {
        let paddings = [
            ("NOTSET", Padding::AsGiven),
            ("", Padding::AsGiven),
            ("VALID", Padding::Valid),
            ("SAME_UPPER", Padding::SameUpper),
            ("SAME_LOWER", Padding::SameLower),
        ];
        let window = Self {
            size: n.get("kernel_shape")?,
            strides: n.get("strides")?,
            dilations: n.get("dilations")?,
            pads: n.get("pads")?,
            padding: n.choice("auto_pad", &paddings)?,
        };
        let steps = [&window.size, &window.strides, &window.dilations];
        if steps.into_iter().flatten().any(|list| list.contains(&0)) {
            return Err(refusal("kernel_shape, strides and dilations must be positive"));
        }
        if window.padding != Padding::AsGiven && window.pads.iter().flatten().any(|&pad| pad > 0) {
            return Err(refusal("it has both pads and auto_pad"));
        }
        Ok(window)
    }

    /// Returns the axes of a window of `size` over `lengths`, with only the padding that is listed.
    pub(super) fn as_given(&self, lengths: &[usize], size: &[usize]) -> Result<Vec<Extent>> {
        let rank = lengths.len();
        check_len("axes of the window", size, rank)?;
        if size.contains(&0) || self.size.as_ref().is_some_and(|declared| declared != size) {
            return Err(misfit(format_args!("a window of {size:?} does not fit kernel_shape")));
        }
        let each = |name, list: &Option<Vec<usize>>, default, count| {
            let list = list.clone().unwrap_or_else(|| vec![default; count]);
            check_len(name, &list, count).map(|()| list)
        };
        let strides = each("strides", &self.strides, 1, rank)?;
        let dilations = each("dilations", &self.dilations, 1, rank)?;
        let pads = each("pads", &self.pads, 0, 2 * rank)?;
        let extent = |k: usize| Extent {
            len: lengths[k],
            stride: strides[k],
            dilation: dilations[k],
            span: (size[k] - 1).saturating_mul(dilations[k]).saturating_add(1),
            before: pads[k],
            after: pads[rank + k],
        };
        Ok((0..rank).map(extent).collect())
    }

    /// As [`as_given`](Self::as_given), with the padding worked out.
    pub(super) fn over(&self, lengths: &[usize], size: &[usize]) -> Result<Vec<Extent>> {
        let mut extents = self.as_given(lengths, size)?;
        if self.is_same() {
            for extent in &mut extents {
                let total =
                    extent.reach(extent.len.div_ceil(extent.stride)).saturating_sub(extent.len);
                extent.before = self.share_before(total);
                extent.after = total - extent.before;
            }
        }
        Ok(extents)
    }

    pub(super) fn is_same(&self) -> bool {
        matches!(self.padding, Padding::SameUpper | Padding::SameLower)
    }

    /// Returns how much of the padding that is worked out goes before.
    pub(super) fn share_before(&self, total: usize) -> usize {
        if self.padding == Padding::SameUpper { total / 2 } else { total.div_ceil(2) }
    }
}

impl Extent {
    /// Returns the distance that `count` windows cover.
    pub(super) fn reach(&self, count: usize) -> usize {
        count.saturating_sub(1).saturating_mul(self.stride).saturating_add(self.span)
    }

    pub(super) fn padded_len(&self) -> usize {
        self.len.saturating_add(self.before).saturating_add(self.after)
    }

    /// Returns how many whole windows there are, or 1 if none fits.
    pub(super) fn count(&self) -> usize {
        (self.padded_len().saturating_sub(self.span) / self.stride).saturating_add(1)
    }
}

/// Returns a batch and channels, and then a length for each axis.
pub(super) fn image_shape(
    batch: usize,
    channels: usize,
    extents: &[Extent],
    len: impl Fn(&Extent) -> usize,
) -> Vec<usize> {
    [batch, channels].into_iter().chain(extents.iter().map(len)).collect()
}

pub(super) fn sliding(extents: &[Extent]) -> Sliding {
    let each = |field: fn(&Extent) -> usize| Vec::from_iter(extents.iter().map(field));
    Sliding::new()
        .stride(each(|extent| extent.stride))
        .dilation(each(|extent| extent.dilation))
        .uneven_padding(each(|extent| extent.before), each(|extent| extent.after))
}
