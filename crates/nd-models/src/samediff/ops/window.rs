//! The attributes that convolutions and pools share.

use nd_index::Result;
use nd_linalg::{Channels, Sliding};

use super::{Attributes, lengths, misfit};

#[derive(Clone, Copy)]
enum Padding {
    AsGiven,
    Same,
    Causal,
}

/// Each list has a number for each spatial axis.
pub(super) struct Window {
    /// A convolution may leave these to its weights, by a number below 1.
    pub(super) size: Vec<i64>,
    stride: Vec<usize>,
    margins: Vec<usize>,
    dilation: Vec<usize>,
    padding: Padding,
}

impl Window {
    pub(super) fn read(a: &mut Attributes, rank: usize) -> Result<Self> {
        let modes = [Padding::AsGiven, Padding::Same, Padding::Causal];
        Ok(Self {
            size: a.integers(rank)?,
            stride: lengths(&a.integers(rank)?)?,
            margins: lengths(&a.integers(rank)?)?,
            dilation: lengths(&a.integers(rank)?)?,
            padding: a.choice("padding mode", if rank == 1 { &modes } else { &modes[..2] })?,
        })
    }

    /// Returns how it slides, given its real `size`.
    pub(super) fn sliding(&self, size: &[usize], channels: Channels) -> Result<Sliding> {
        let agree =
            |(&declared, &len): (&i64, &usize)| declared < 1 || declared.try_into() == Ok(len);
        if size.len() != self.size.len() || !self.size.iter().zip(size).all(agree) {
            return Err(misfit(format_args!(
                "its window is {:?}, but that of its weights is {size:?}",
                self.size
            )));
        }
        let sliding =
            Sliding::new().stride(&self.stride).dilation(&self.dilation).channels(channels);
        Ok(match self.padding {
            Padding::AsGiven => sliding.padding(&self.margins),
            Padding::Same => sliding.same_padding(),
            Padding::Causal => sliding
                .uneven_padding(size[0].saturating_sub(1).saturating_mul(self.dilation[0]), 0),
        })
    }
}

/// Takes the integer that tells where the channels are.
pub(super) fn channels(a: &mut Attributes) -> Result<Channels> {
    a.choice("data format", &[Channels::First, Channels::Last])
}

pub(super) fn channel_axis(channels: Channels) -> i64 {
    if channels == Channels::First { 1 } else { -1 }
}
