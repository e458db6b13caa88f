//! The attributes that convolutions and pools share.

use nd_index::{Error, Result};
use nd_linalg::{Channels, Sliding};
use nd_tensor::Tensor;

use super::{Attributes, SizeLimit, lengths, misfit, refusal};

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    Valid,
    Same,
    Explicit,
}

/// Which settings a window has, beside its strides and the choice of `VALID` or `SAME`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extras {
    None,
    /// Explicit padding, which only two spatial axes can have.
    Margins,
    MarginsAndDilations,
}

/// Takes the data format.
pub(super) fn channels(a: &mut Attributes) -> Result<Channels> {
    let formats = [
        ("NHWC", Channels::Last),
        ("NDHWC", Channels::Last),
        ("NCHW", Channels::First),
        ("NCDHW", Channels::First),
    ];
    a.choice("data_format", &formats)
}

pub(super) fn channel_axis(channels: Channels) -> i64 {
    if channels == Channels::First { 1 } else { -1 }
}

/// Each list has a number for each spatial axis.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) rank: usize,
    pub(super) channels: Channels,
    pub(super) stride: Vec<usize>,
    dilation: Vec<usize>,
    padding: Padding,
    margins: Vec<(usize, usize)>,
}

/// How a window slides along one axis.
pub(super) struct Travel {
    pub(super) before: usize,
    after: usize,
    /// The distance from the window's first element to just past its last.
    span: usize,
    /// How many places it has.
    pub(super) places: usize,
}

impl Window {
    /// Takes all but the strides, for `rank` spatial axes.
    pub(super) fn without_strides(a: &mut Attributes, rank: usize, extras: Extras) -> Result<Self> {
        let modes =
            [("VALID", Padding::Valid), ("SAME", Padding::Same), ("EXPLICIT", Padding::Explicit)];
        let modes = if rank == 2 && extras != Extras::None { &modes[..] } else { &modes[..2] };
        let mut window = Self {
            rank,
            channels: channels(a)?,
            stride: vec![1; rank],
            dilation: vec![1; rank],
            padding: a.required_choice("padding", modes)?,
            margins: vec![(0, 0); rank],
        };
        if extras == Extras::MarginsAndDilations {
            window.dilation =
                window.steps("dilations", &a.get_or("dilations", vec![1; rank + 2])?)?;
        }
        let pads = lengths(&a.get_or("explicit_paddings", Vec::new())?)?;
        if window.padding == Padding::Explicit || !pads.is_empty() {
            let pairs =
                Vec::from_iter(pads.as_chunks().0.iter().map(|&[before, after]| (before, after)));
            let fits = window.padding == Padding::Explicit && pads.len().is_multiple_of(2);
            window.margins = window.spatial(&pairs, (0, 0)).filter(|_| fits).ok_or_else(|| {
                refusal(format_args!("the explicit_paddings {pads:?} are not understood"))
            })?;
        }
        Ok(window)
    }

    pub(super) fn read(a: &mut Attributes, rank: usize, extras: Extras) -> Result<Self> {
        let window = Self::without_strides(a, rank, extras)?;
        let stride = window.steps("strides", &a.required::<Vec<i64>>("strides")?)?;
        Ok(Self { stride, ..window })
    }

    pub(super) fn first_axis(&self) -> usize {
        if self.channels == Channels::First { 2 } else { 1 }
    }

    /// Returns the spatial part of a list for all axes, if the batch and the channels have the `neutral` value.
    fn spatial<T: Copy + PartialEq>(&self, list: &[T], neutral: T) -> Option<Vec<T>> {
        let part = match (self.channels, list) {
            (Channels::First, [batch, channel, part @ ..])
            | (Channels::Last, [batch, part @ .., channel])
                if *batch == neutral && *channel == neutral =>
            {
                part
            }
            _ => return None,
        };
        (part.len() == self.rank).then(|| part.to_vec())
    }

    /// Returns the spatial part of a list of strides, sizes or the like.
    pub(super) fn steps(&self, name: &str, list: &[i64]) -> Result<Vec<usize>> {
        let is_in_range = |step: &i64| (1..=i32::MAX.into()).contains(step);
        let part = self.spatial(list, 1).filter(|part| part.iter().all(is_in_range));
        lengths(&part.ok_or_else(|| {
            refusal(format_args!(
                "the {name} {list:?} are not supported: a window moves forwards along {} axes, and not across the batch \
                 or the channels",
                self.rank
            ))
        })?)
    }

    /// Returns the lengths of the spatial axes.
    pub(super) fn extent<'s>(&self, shape: &'s [usize]) -> Result<&'s [usize]> {
        if shape.len() != self.rank + 2 {
            return Err(Error::rank("run", shape, self.rank + 2));
        }
        Ok(&shape[self.first_axis()..][..self.rank])
    }

    /// Returns how a window of this `size` slides along each axis of an image's `extent`.
    pub(super) fn travels(&self, extent: &[usize], size: &[usize]) -> Result<Vec<Travel>> {
        if size.len() != self.rank || size.contains(&0) {
            return Err(misfit(format_args!("a window of {size:?} does not fit {extent:?}")));
        }
        let travel = |axis: usize| {
            let len = extent[axis];
            let stride = self.stride[axis];
            let span = (size[axis] - 1).saturating_mul(self.dilation[axis]).saturating_add(1);
            let (before, after) = if self.padding == Padding::Same && len > 0 {
                let last_start = (len - 1) / stride * stride;
                let total = last_start.saturating_add(span).saturating_sub(len);
                (total / 2, total - total / 2)
            } else {
                self.margins[axis]
            };
            let padded = len.saturating_add(before).saturating_add(after);
            let places = padded.checked_sub(span).map_or(0, |room| room / stride + 1);
            Travel { before, after, span, places }
        };
        Ok((0..self.rank).map(travel).collect())
    }

    /// Returns the settings without the padding.
    pub(super) fn unpadded(&self) -> Sliding {
        Sliding::new().stride(&self.stride).dilation(&self.dilation).channels(self.channels)
    }

    /// Returns how it slides over `x`, for a result of `depth` channels.
    pub(super) fn sliding(
        &self,
        x: &Tensor,
        size: &[usize],
        depth: usize,
        limit: SizeLimit,
    ) -> Result<Sliding> {
        let extent = self.extent(x.shape())?;
        let travels = self.travels(extent, size)?;
        if travels.iter().any(|travel| travel.places == 0) {
            return Err(misfit(format_args!(
                "a window of {size:?} is larger than the image of {extent:?}"
            )));
        }
        let each = |part: fn(&Travel) -> usize| Vec::from_iter(travels.iter().map(part));
        limit.check(&each(|travel| travel.span), x.dtype())?;
        limit.check(
            &[vec![x.shape()[0], depth], each(|travel| travel.places)].concat(),
            x.dtype(),
        )?;
        Ok(self
            .unpadded()
            .uneven_padding(each(|travel| travel.before), each(|travel| travel.after)))
    }
}

impl Travel {
    /// Returns the length that its windows cover, with steps of `stride`.
    pub(super) fn reach(&self, stride: usize) -> usize {
        self.places.saturating_sub(1).saturating_mul(stride).saturating_add(self.span)
    }
}
