//! How a window slides, and the shapes that follow from it.

use nd_index::{Array, ArrayRef, ArrayView, Dims, Error, Layout, Order, Result, Shape, scratch};

/// The name in errors, until the method that was called puts its own there.
pub(super) const NAME: &str = "conv";

/// Where a batch of images has its channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// On axis 1: NCHW.
    #[default]
    First,
    /// On the last axis: NHWC.
    Last,
}

/// How a window slides over images. A setting has a value for each spatial axis, or one for all.
///
/// ```
/// use nd_index::Array;
/// use nd_linalg::{Channels, Sliding, prelude::*};
///
/// let images = Array::<f32>::ones([2, 9, 9, 8]);
/// let depthwise = Sliding::new().groups(8).stride(2).same_padding().channels(Channels::Last);
/// assert_eq!(images.conv(Array::ones([8, 1, 3, 3]), &depthwise)?.shape(), [2, 5, 5, 8]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sliding {
    stride: Option<Dims>,
    dilation: Dims,
    /// The zeros before and after, unless they are to be worked out.
    padding: Option<[Dims; 2]>,
    output_padding: Option<Dims>,
    pub(super) groups: usize,
    pub(super) channels: Channels,
    rounds_up: bool,
    counts_padding: bool,
}

impl Default for Sliding {
    fn default() -> Self {
        Self::new()
    }
}

impl Sliding {
    /// Returns the defaults: channels first, one group, and no padding or dilation. The stride is 1 for a
    /// convolution, and else the window's length.
    pub fn new() -> Self {
        let all = |value: usize| Dims::from(&[value][..]);
        Self {
            stride: None,
            dilation: all(1),
            padding: Some([all(0), all(0)]),
            output_padding: None,
            groups: 1,
            channels: Channels::First,
            rounds_up: false,
            counts_padding: false,
        }
    }

    /// Sets the step from one window to the next.
    #[must_use]
    pub fn stride(self, stride: impl Shape) -> Self {
        Self { stride: Some(stride.lengths().into()), ..self }
    }

    /// Sets the step between the elements of a window.
    #[must_use]
    pub fn dilation(self, dilation: impl Shape) -> Self {
        Self { dilation: dilation.lengths().into(), ..self }
    }

    /// Pads both ends of each axis alike.
    #[must_use]
    pub fn padding(self, padding: impl Shape) -> Self {
        self.uneven_padding(padding.lengths(), padding.lengths())
    }

    /// Pads the start of each axis by `before`, and its end by `after`.
    #[must_use]
    pub fn uneven_padding(self, before: impl Shape, after: impl Shape) -> Self {
        Self { padding: Some([before.lengths().into(), after.lengths().into()]), ..self }
    }

    /// Pads so that a length is divided by the stride, rounding up, or multiplied by it if the
    /// convolution is transposed. An odd element goes at the end, as in TensorFlow and DL4J.
    #[must_use]
    pub fn same_padding(self) -> Self {
        Self { padding: None, ..self }
    }

    /// Lengthens the end of each axis of a transposed convolution.
    #[must_use]
    pub fn output_padding(self, padding: impl Shape) -> Self {
        Self { output_padding: Some(padding.lengths().into()), ..self }
    }

    /// Divides a convolution's channels into groups that do not meet. With one for each input channel,
    /// it is depthwise.
    #[must_use]
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Says where the input and the result have their channels.
    #[must_use]
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Lets a pool's last window hang over the padded end, if it starts before the padding does.
    #[must_use]
    pub fn ceil_mode(self, rounds_up: bool) -> Self {
        Self { rounds_up, ..self }
    }

    /// Has an average count the padding as zeros, as PyTorch does by default.
    #[doc(alias = "count_include_pad")]
    #[must_use]
    pub fn count_padding(self, counts_padding: bool) -> Self {
        Self { counts_padding, ..self }
    }

    /// Returns a view of `images` as `[n, channels, ...]`.
    pub(super) fn channels_first<'a, T>(
        &self,
        images: &'a ArrayRef<T>,
    ) -> Result<ArrayView<'a, T>> {
        images.move_axis(if self.channels == Channels::Last { -1 } else { 1 }, 1)
    }
}

/// An operation that slides a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Slide {
    Conv,
    ConvTranspose,
    MaxPool,
    AvgPool,
    Patches,
}

/// One spatial axis, with every setting checked. No position that follows from it overflows an `isize`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Extent {
    pub input: usize,
    pub output: usize,
    pub window: usize,
    pub stride: usize,
    pub dilation: usize,
    pub before: usize,
    pub after: usize,
    counts_padding: bool,
}

/// The checked sizes of an operation.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Sizes {
    pub batch: usize,
    pub channels: usize,
    pub out_channels: usize,
    pub groups: usize,
    pub has_channels_last: bool,
    pub extents: Vec<Extent>,
}

impl Extent {
    /// Returns where an element of the first window lies in the image.
    pub(super) fn offset(&self, tap: usize) -> isize {
        (tap * self.dilation) as isize - self.before as isize
    }

    /// Returns how many taps an average counts at each position.
    ///
    /// # Errors
    /// Fails when memory runs out.
    pub fn counts(&self) -> Result<Array<f64>> {
        let end = self.before + self.input;
        let counted = if self.counts_padding { 0..end + self.after } else { self.before..end };
        let count = |position: usize| {
            let taps_before = |place: usize| {
                place
                    .saturating_sub(position * self.stride)
                    .div_ceil(self.dilation)
                    .min(self.window)
            };
            (taps_before(counted.end) - taps_before(counted.start)) as f64
        };
        scratch::collect(NAME, (0..self.output).map(count)).map(Array::from)
    }
}

/// Returns a setting's value for each of `rank` axes.
fn each(name: &str, values: &[usize], rank: usize, least: usize) -> Result<Dims> {
    if (values.len() != 1 && values.len() != rank) || values.iter().any(|&value| value < least) {
        let message = format_args!(
            "the {name} {values:?} must be {least} or more, and be one value or one for each of {rank} spatial axes"
        );
        return Err(Error::invalid(NAME, message));
    }
    Ok(values.iter().copied().cycle().take(rank).collect())
}

impl Sizes {
    /// Returns the extents with their ends swapped: for a transposed convolution, those of the one that it transposes.
    pub fn transposed_extents(&self) -> Vec<Extent> {
        let swapped =
            |extent: &Extent| Extent { input: extent.output, output: extent.input, ..*extent };
        self.extents.iter().map(swapped).collect()
    }

    /// `window` is the shape of the weights, if there are any.
    ///
    /// # Errors
    /// Fails where the operation would.
    pub fn new(slide: Slide, shape: &[usize], window: &[usize], sliding: &Sliding) -> Result<Self> {
        let is_conv = matches!(slide, Slide::Conv | Slide::ConvTranspose);
        let is_pool = matches!(slide, Slide::MaxPool | Slide::AvgPool);
        let strays = [
            ("groups", sliding.groups != 1 && !is_conv),
            ("ceil_mode", sliding.rounds_up && !is_pool),
            ("count_padding", sliding.counts_padding && slide != Slide::AvgPool),
            ("output_padding", sliding.output_padding.is_some() && slide != Slide::ConvTranspose),
        ];
        if let Some((name, _)) = strays.iter().find(|(_, is_stray)| *is_stray) {
            return Err(Error::invalid(NAME, format_args!("it does not take `{name}`")));
        }
        let (batch, channels, lengths) = match (sliding.channels, shape) {
            (Channels::First, [batch, channels, lengths @ ..])
            | (Channels::Last, [batch, lengths @ .., channels])
                if (1..=3).contains(&lengths.len()) =>
            {
                (*batch, *channels, lengths)
            }
            _ => {
                return Err(Error::rank(
                    NAME,
                    shape,
                    "a batch axis, a channel axis and 1 to 3 spatial axes",
                ));
            }
        };
        let rank = lengths.len();
        let (mut out_channels, window) = match is_conv {
            true => (out_channels(slide, shape, channels, window, sliding.groups)?, &window[2..]),
            false => (channels, window),
        };
        let window = each("window", window, rank, 1)?;
        if slide == Slide::Patches {
            out_channels = window.iter().fold(channels, |count, &len| count.saturating_mul(len));
        }
        let default_stride = if is_conv { &[1][..] } else { &window };
        let stride = each("stride", sliding.stride.as_deref().unwrap_or(default_stride), rank, 1)?;
        let dilation = each("dilation", &sliding.dilation, rank, 1)?;
        let extra =
            each("output padding", sliding.output_padding.as_deref().unwrap_or(&[0]), rank, 0)?;
        let padding = match &sliding.padding {
            Some([before, after]) => {
                Some([each("padding", before, rank, 0)?, each("padding", after, rank, 0)?])
            }
            None => None,
        };

        let extent = |axis: usize| {
            let given = padding.as_ref().map(|[before, after]| [before[axis], after[axis]]);
            let [before, after] = given.unwrap_or_default();
            let mut extent = Extent {
                input: lengths[axis],
                output: 0,
                window: window[axis],
                stride: stride[axis],
                dilation: dilation[axis],
                before,
                after,
                counts_padding: sliding.counts_padding,
            };
            let parts = [
                extent.input.saturating_mul(extent.stride),
                extent.window.saturating_mul(extent.dilation),
                extent.stride,
                before,
                after,
                extra[axis],
            ];
            if parts.iter().any(|&part| part > isize::MAX as usize / 8) {
                return Err(Error::invalid(
                    NAME,
                    format_args!(
                        "the window, stride, dilation or padding of spatial axis {axis} is too large"
                    ),
                ));
            }
            let fits = match slide {
                Slide::ConvTranspose => extent.spread(given.is_none(), extra[axis]),
                _ => extent.gather(given.is_none(), sliding.rounds_up),
            };
            if fits {
                return Ok(extent);
            }
            let message = format_args!(
                "a window of {window:?} with dilation {dilation:?} does not fit spatial axis {axis} of {shape:?} with padding {before} and {after}"
            );
            Err(Error::shapes(NAME, shape, &window, message))
        };
        let sizes = Self {
            batch,
            channels,
            out_channels,
            groups: sliding.groups,
            has_channels_last: sliding.channels == Channels::Last,
            extents: (0..rank).map(extent).collect::<Result<_>>()?,
        };
        Layout::contiguous(sizes.shape(sliding.channels), Order::C)?;
        Ok(sizes)
    }

    /// Returns the result's shape.
    pub(super) fn shape(&self, channels: Channels) -> Dims {
        let lengths = self.extents.iter().map(|extent| extent.output);
        match channels {
            Channels::First => [self.batch, self.out_channels].into_iter().chain(lengths).collect(),
            Channels::Last => {
                [self.batch].into_iter().chain(lengths).chain([self.out_channels]).collect()
            }
        }
    }
}

impl Extent {
    /// Returns the distance from a window's first element to just past its last.
    pub fn span(&self) -> usize {
        (self.window - 1) * self.dilation + 1
    }

    /// Works out the number of windows, and tells whether there is one.
    fn gather(&mut self, pads_to_same: bool, rounds_up: bool) -> bool {
        if pads_to_same && self.input > 0 {
            let total = ((self.input - 1) / self.stride * self.stride + self.span())
                .saturating_sub(self.input);
            self.before = total / 2;
            self.after = total - self.before;
        }
        let padded = self.before + self.input + self.after;
        let Some(slack) = padded.checked_sub(self.span()) else {
            // The first window may hang over, as the last may.
            self.output = 1;
            return rounds_up && self.input > 0 && self.span() - padded < self.stride;
        };
        self.output = slack / self.stride + 1;
        if rounds_up
            && slack % self.stride != 0
            && self.output * self.stride < self.before + self.input
        {
            self.output += 1;
        }
        true
    }

    /// Works out the length of a transposed convolution, and tells whether it is above 0.
    fn spread(&mut self, pads_to_same: bool, extra: usize) -> bool {
        let Some(steps) = self.input.checked_sub(1) else { return false };
        if pads_to_same {
            self.before = self.span().saturating_sub(self.stride) / 2;
            self.output = self.input * self.stride + extra;
        } else {
            self.output = (steps * self.stride + self.span() + extra)
                .saturating_sub(self.before + self.after);
        }
        self.output > 0
    }
}

/// Checks the shape of `weights`, and returns the number of channels that they give.
fn out_channels(
    slide: Slide,
    shape: &[usize],
    channels: usize,
    weights: &[usize],
    groups: usize,
) -> Result<usize> {
    if groups == 0 || !channels.is_multiple_of(groups) {
        return Err(Error::invalid(
            NAME,
            format_args!("{channels} channels do not divide into {groups} groups"),
        ));
    }
    let count = match (slide, weights) {
        _ if weights.len() != shape.len() => None,
        (Slide::Conv, &[count, each, ..]) => {
            (each == channels / groups && count.is_multiple_of(groups)).then_some(count)
        }
        (_, &[count, each, ..]) => (count == channels).then_some(each.saturating_mul(groups)),
        _ => None,
    };
    count.ok_or_else(|| {
        let wanted = match slide {
            Slide::Conv => format!("[a multiple of {groups}, {}, ...]", channels / groups),
            _ => format!("[{channels}, any, ...]"),
        };
        let message = format_args!("an input of {shape:?} with {channels} channels in {groups} groups needs weights of rank {} and shape {wanted}, not {weights:?}", shape.len());
        Error::shapes(NAME, shape, weights, message)
    })
}

/// Returns the shape of an operation's result. `window` is the shape of the weights, if there are any.
///
/// # Errors
/// Fails where the operation would.
pub fn slid_shape(
    slide: Slide,
    shape: &[usize],
    window: &[usize],
    sliding: &Sliding,
) -> Result<Dims> {
    Sizes::new(slide, shape, window, sliding).map(|sizes| sizes.shape(sliding.channels))
}
