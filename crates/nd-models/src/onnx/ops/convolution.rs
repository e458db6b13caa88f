//! Convolutions.

use nd_index::{DType, Pad, Result, Scatter};
use nd_linalg::Sliding;
use nd_tensor::{Tensor, concat};

use super::operands::check_size;
use super::window::{Extent, Window, image_shape, sliding};
use super::{Family, Kernel, Node, Operands};
use super::{along, check_len, count_to, divided, misfit, shape_of, spatial, widened};

pub(super) const OPERATORS: Family = &[
    ("CausalConvWithState", causal),
    ("Col2Im", fold),
    ("Conv", plain),
    ("ConvTranspose", transposed),
];

pub(super) struct Convolution {
    window: Window,
    groups: usize,
}

impl Convolution {
    pub(super) fn read(n: &mut Node) -> Result<Self> {
        Ok(Self { window: Window::read(n)?, groups: n.or("group", 1)? })
    }

    pub(super) fn apply(&self, x: &Operands, images: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let extents = self.window.over(spatial(images)?, spatial(weights)?)?;
        x.check(&image_shape(images.shape()[0], images.shape()[1], &extents, Extent::padded_len))?;
        x.check(&image_shape(images.shape()[0], weights.shape()[0], &extents, Extent::count))?;
        images.conv(weights, &sliding(&extents).groups(self.groups))
    }
}

pub(super) fn add_bias(y: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let Some(bias) = bias else { return Ok(y) };
    y.try_add(along(bias, &y, 1)?)
}

fn plain(n: &mut Node) -> Result<Kernel> {
    let convolution = Convolution::read(n)?;
    n.one(2..=3, move |x| add_bias(convolution.apply(x, &x[0], &x[1])?, x.get(2)))
}

/// The padding is cropped from all that the windows reach, and a result that is longer than that ends in zeros.
fn transposed(n: &mut Node) -> Result<Kernel> {
    let Convolution { window, groups } = Convolution::read(n)?;
    let extras: Option<Vec<usize>> = n.get("output_padding")?;
    let wanted: Option<Vec<usize>> = n.get("output_shape")?;
    n.one(2..=3, move |x| {
        let mut extents = window.as_given(spatial(&x[0])?, spatial(&x[1])?)?;
        let rank = extents.len();
        let extras = extras.clone().unwrap_or_else(|| vec![0; rank]);
        check_len("output paddings", &extras, rank)?;
        // Some files list the batch and the channels too.
        let wanted = wanted.as_ref().map(|all| &all[if all.len() == rank + 2 { 2 } else { 0 }..]);
        wanted.iter().try_for_each(|wanted| check_len("output lengths", wanted, rank))?;
        let mut largest = vec![x[0].shape()[0], x[1].shape()[1].saturating_mul(groups)];
        let mut zeros = vec![(0, 0); 2];
        for (k, extent) in extents.iter_mut().enumerate() {
            let reach = extent.reach(extent.len);
            let full = reach.saturating_add(extras[k]);
            let same = window.is_same().then(|| extent.len.saturating_mul(extent.stride));
            let len = match wanted.map(|wanted| wanted[k]).or(same) {
                Some(len) => {
                    extent.before = window.share_before(full.saturating_sub(len));
                    len
                }
                None => full.saturating_sub(extent.before + extent.after),
            };
            let end = extent.before.saturating_add(len);
            extent.after = reach.saturating_sub(end);
            zeros.push((0, end.saturating_sub(reach)));
            largest.push(end.max(reach));
        }
        x.check(&largest)?;
        let extra = Vec::from_iter(zeros[2..].iter().map(|margin| margin.1));
        let sliding = sliding(&extents).groups(groups).output_padding(extra);
        add_bias(x[0].conv_transpose(&x[1], &sliding)?, x.get(2))
    })
}

/// A depthwise convolution over the state and then the input. The end of those is the next state.
fn causal(n: &mut Node) -> Result<Kernel> {
    let activates = n.choice("activation", &[("none", false), ("silu", true), ("swish", true)])?;
    let dilation: usize = n.or("dilation", 1)?;
    n.many(2..=4, move |x| {
        let [batch, channels, steps] = shape_of(&x[0])?;
        let [.., taps] = shape_of::<3>(&x[1])?;
        let remembered = taps.saturating_sub(1).saturating_mul(dilation);
        x.check(&[batch, channels, remembered])?;
        let history = match x.get(3) {
            Some(state) => concat([&state.reshape([batch, channels, remembered])?, &x[0]], 2)?,
            None => x[0].pad([(0, 0), (0, 0), (remembered, 0)], Pad::Constant(0.0))?,
        };
        let state = history.slice_axis(steps.., 2)?;
        if steps == 0 {
            return Ok(vec![x[0].clone(), state]);
        }
        let sliding = Sliding::new().groups(channels).dilation(dilation);
        let y = add_bias(widened(&history)?.conv(&x[1], &sliding)?, x.get(2))?;
        let y = y.to_dtype(x[0].dtype())?;
        Ok(vec![if activates { y.swish()? } else { y }, state])
    })
}

/// Returns, for each tap and each window, the position that it covers in a flattened image. They count from 1, and
/// padding is 0.
pub(super) fn covered(lengths: &[usize], size: &[usize], sliding: &Sliding) -> Result<Tensor> {
    let numbers = count_to(lengths.iter().product(), DType::I64)?.try_add(1)?;
    numbers.reshape([&[1, 1], lengths].concat())?.patches(size, sliding)
}

/// Adds each column back into the block of the image that it came from.
fn fold(n: &mut Node) -> Result<Kernel> {
    let window = Window::read(n)?;
    n.one(3..=3, move |x| {
        let [batch, rows, columns] = shape_of(&x[0])?;
        let lengths = x.lengths(1)?;
        let size = x.lengths(2)?;
        let extents = window.over(&lengths, &size)?;
        let taps = size.iter().fold(1_usize, |taps, &len| taps.saturating_mul(len));
        let channels = divided(rows, taps)?;
        let shape = [&[batch, channels], &lengths[..]].concat();
        check_size(&shape, DType::I64, x.limits)?;
        check_size(&image_shape(1, taps, &extents, Extent::count), DType::I64, x.limits)?;
        let places = covered(&lengths, &size, &sliding(&extents))?.ravel()?;
        if places.len() / taps != columns {
            return Err(misfit(format_args!("{columns} columns do not fill {lengths:?}")));
        }
        let area: usize = lengths.iter().product();
        let values = x[0].reshape([batch, channels, places.len()])?;
        let zeros = Tensor::zeros([batch, channels, 1 + area], x[0].dtype())?;
        zeros.scatter(Scatter::Add, places, values, 2)?.slice_axis(1.., 2)?.reshape(shape)
    })
}
