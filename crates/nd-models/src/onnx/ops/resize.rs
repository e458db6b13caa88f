//! Resizing.
//!
//! Each axis is resized in turn, as a weighted sum of a few gathers. Places are rounded as ONNX Runtime rounds
//! them, since that decides which pixel is the nearest.

use nd_index::{DType, Keep, Result};
use nd_tensor::{Tensor, where_};

use super::operands::check_size;
use super::sample::{cubic_weight, linear_weight};
use super::{Family, Kernel, Node, Operands};
use super::{along, axes_from, check_len, constant, count_to, misfit, resolve_axes, widened};

pub(super) const OPERATORS: Family = &[("Resize", resize), ("Upsample", upsample)];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Nearest,
    Linear,
    Cubic,
}

#[derive(Clone, Copy, PartialEq)]
enum Transform {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    HalfPixelForNearest,
    AlignCorners,
    Asymmetric,
    Crop,
}

#[derive(Clone, Copy)]
enum Rounding {
    HalfDown,
    HalfUp,
    Floor,
    Ceil,
    /// Before opset 11: down when enlarging, and up when shrinking.
    Legacy,
}

/// Picks one scale of two, where the aspect ratio is kept.
type Policy = Option<fn(f32, f32) -> f32>;

struct Method {
    mode: Mode,
    transform: Transform,
    rounding: Rounding,
    cubic_coefficient: f64,
    antialiases: bool,
    excludes_outside: bool,
    /// The value beyond the image, in a crop.
    outside: f64,
}

/// What is done to one axis.
struct Change {
    axis: usize,
    from: usize,
    to: usize,
    scale: f32,
    /// The length before it is rounded to `to`.
    exact: f32,
    /// The part of the axis that a crop takes, from 0 to 1.
    region: [f32; 2],
}

impl Change {
    fn by_scale(x: &Tensor, axis: usize, scale: f32) -> Result<Self> {
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(misfit(format_args!("{scale} is no scale")));
        }
        let from = x.shape()[axis];
        let exact = scale * from as f32;
        let to = if scale == 1.0 { from } else { exact as usize };
        Ok(Self { axis, from, to, scale, exact, region: [0.0, 1.0] })
    }

    fn to_size(x: &Tensor, axis: usize, to: usize) -> Self {
        let from = x.shape()[axis];
        let exact = to as f32;
        Self { axis, from, to, scale: exact / from as f32, exact, region: [0.0, 1.0] }
    }
}

impl Method {
    fn legacy(n: &mut Node) -> Result<Self> {
        Ok(Self {
            mode: n.choice("mode", &[("nearest", Mode::Nearest), ("linear", Mode::Linear)])?,
            transform: Transform::Asymmetric,
            rounding: Rounding::Legacy,
            cubic_coefficient: 0.0,
            antialiases: false,
            excludes_outside: false,
            outside: 0.0,
        })
    }

    fn read(n: &mut Node) -> Result<Self> {
        let modes = [("nearest", Mode::Nearest), ("linear", Mode::Linear), ("cubic", Mode::Cubic)];
        let transforms = [
            ("half_pixel", Transform::HalfPixel),
            ("half_pixel_symmetric", Transform::HalfPixelSymmetric),
            ("pytorch_half_pixel", Transform::PytorchHalfPixel),
            ("tf_half_pixel_for_nn", Transform::HalfPixelForNearest),
            ("align_corners", Transform::AlignCorners),
            ("asymmetric", Transform::Asymmetric),
            ("tf_crop_and_resize", Transform::Crop),
        ];
        let roundings = [
            ("round_prefer_floor", Rounding::HalfDown),
            ("round_prefer_ceil", Rounding::HalfUp),
            ("floor", Rounding::Floor),
            ("ceil", Rounding::Ceil),
        ];
        Ok(Self {
            mode: n.choice("mode", &modes)?,
            transform: n.choice("coordinate_transformation_mode", &transforms)?,
            rounding: n.choice("nearest_mode", &roundings)?,
            cubic_coefficient: n.float("cubic_coeff_a", -0.75)?,
            antialiases: n.or("antialias", false)?,
            excludes_outside: n.or("exclude_outside", false)?,
            outside: n.float("extrapolation_value", 0.0)?,
        })
    }

    /// Returns where each new position lies along the old axis.
    fn places(&self, change: &Change) -> Result<Tensor> {
        let &Change { from, to, scale, exact, region: [start, end], .. } = change;
        let new = count_to(to, DType::F32)?;
        let last = from as f32 - 1.0;
        let centres = new.try_add(0.5)?.try_div(scale)?;
        match self.transform {
            Transform::PytorchHalfPixel | Transform::AlignCorners if to == 1 => Ok(new),
            Transform::HalfPixel | Transform::PytorchHalfPixel => centres.try_sub(0.5),
            Transform::HalfPixelSymmetric => {
                let offset = from as f32 / 2.0 * (1.0 - to as f32 / exact);
                let centres = count_to(to, DType::F64)?.try_add(0.5)?.try_div(scale)?;
                centres.try_add(offset)?.try_sub(0.5)?.to_dtype(DType::F32)
            }
            Transform::HalfPixelForNearest => Ok(centres),
            Transform::AlignCorners => new.try_mul(last)?.try_div(to as f32 - 1.0),
            Transform::Asymmetric => new.try_div(scale),
            Transform::Crop if to == 1 => new.try_add(0.5 * (start + end) * last),
            Transform::Crop => {
                let offsets = new.try_mul(end - start)?.try_mul(last)?.try_div(to as f32 - 1.0)?;
                offsets.try_add(start * last)
            }
        }
    }

    fn nearest(&self, x: &Tensor, places: &Tensor, change: &Change) -> Result<Tensor> {
        // ONNX Runtime takes a place this near to a half as a tie.
        const TIE: f64 = 1e-6;
        let places = places.to_dtype(DType::F64)?;
        let rounded = match self.rounding {
            Rounding::HalfDown => places.try_sub(0.5 + TIE)?.ceil()?,
            Rounding::HalfUp => places.try_add(0.5 + TIE)?.floor()?,
            Rounding::Ceil => places.ceil()?,
            Rounding::Legacy if change.scale < 1.0 => places.ceil()?,
            Rounding::Floor | Rounding::Legacy => places.floor()?,
        };
        x.take(rounded.to_dtype(DType::I64)?.clamp(0, change.from - 1)?, change.axis)
    }

    /// Antialiasing stretches the filter by as much as the axis shrinks.
    fn filtered(&self, x: &Tensor, places: &Tensor, change: &Change) -> Result<Tensor> {
        let squeeze = if self.antialiases { change.scale.min(1.0) } else { 1.0 };
        let radius = if self.mode == Mode::Cubic { 2.0 } else { 1.0 };
        let reach = (radius / squeeze).ceil() as usize;
        let offsets = count_to(2 * reach, DType::F64)?.try_sub(reach - 1)?.expand_dims(1)?;
        let taps = places.floor()?.try_add(offsets)?;
        let distances = taps.try_sub(places)?.try_mul(squeeze)?;
        let mut weights = match self.mode {
            Mode::Cubic => cubic_weight(&distances, self.cubic_coefficient)?,
            _ => linear_weight(&distances)?,
        };
        let inside = taps.clamp(0, change.from - 1)?;
        if self.excludes_outside {
            weights = where_(inside.equal(&taps)?, weights, 0)?;
        }
        if self.excludes_outside || self.antialiases {
            let totals = weights.sum_axis(Keep(0))?;
            weights = weights.try_div(where_(totals.equal(0)?, 1, &totals)?)?;
        }
        let term = |tap: usize| {
            let picked = x.take(inside.row(tap)?.to_dtype(DType::I64)?, change.axis)?;
            let weights = weights.row(tap)?.to_dtype(x.dtype())?;
            picked.try_mul(along(&weights, &picked, change.axis as i64)?)
        };
        (1..2 * reach).try_fold(term(0)?, |total, tap| total.try_add(term(tap)?))
    }

    fn apply(&self, x: &Operands, mut changes: Vec<Change>) -> Result<Tensor> {
        let dtype = x[0].dtype();
        let crops = self.transform == Transform::Crop;
        changes.retain(|change| change.scale != 1.0 || change.region != [0.0, 1.0]);
        changes.sort_by(|a, b| a.scale.total_cmp(&b.scale));
        let mut shape = x[0].shape().to_vec();
        for change in &changes {
            check_size(&[change.to, 4], DType::F64, x.limits)?;
            shape[change.axis] = change.to;
        }
        x.check(&shape)?;
        if shape.contains(&0) {
            return Tensor::zeros(shape, dtype);
        }
        if x[0].is_empty() {
            return Err(misfit(format_args!("{:?} cannot grow to {shape:?}", x[0].shape())));
        }
        let is_rounded = self.mode != Mode::Nearest && !dtype.is_float();
        let mut y = if is_rounded { x[0].to_dtype(DType::F64)? } else { widened(&x[0])? };
        let mut is_outside = Tensor::scalar(false, DType::Bool)?;
        for change in &changes {
            let places = self.places(change)?;
            y = match self.mode {
                Mode::Nearest => self.nearest(&y, &places, change)?,
                _ => self.filtered(&y, &places, change)?,
            };
            if crops {
                let is_beyond = places.clamp(0, change.from - 1)?.not_equal(&places)?;
                is_outside = is_outside.try_bitor(along(&is_beyond, &y, change.axis as i64)?)?;
            }
        }
        if crops {
            y = where_(is_outside, constant(self.outside, y.dtype())?, y)?;
        }
        if is_rounded { y.round_ties_even()?.to_dtype(dtype) } else { y.to_dtype(dtype) }
    }
}

/// Returns the numbers of an operand, unless it is left out or empty.
fn floats(x: &Operands, position: usize, count: usize) -> Result<Option<Vec<f32>>> {
    let Some(operand) = x.get(position).filter(|operand| !operand.is_empty()) else {
        return Ok(None);
    };
    Ok(Some(operand.detach().reshape([count])?.cast::<f32>()?.iter().copied().collect()))
}

fn by_scales(x: &Tensor, axes: &[usize], scales: &[f32]) -> Result<Vec<Change>> {
    check_len("scales", scales, axes.len())?;
    axes.iter().zip(scales).map(|(&axis, &scale)| Change::by_scale(x, axis, scale)).collect()
}

fn to_sizes(x: &Tensor, axes: &[usize], sizes: &[usize], policy: Policy) -> Result<Vec<Change>> {
    check_len("sizes", sizes, axes.len())?;
    let changes = axes.iter().zip(sizes).map(|(&axis, &size)| Change::to_size(x, axis, size));
    let common = policy.and_then(|pick| changes.clone().map(|change| change.scale).reduce(pick));
    let Some(scale) = common else { return Ok(changes.collect()) };
    let rounded = |&axis: &usize| {
        let change = Change::by_scale(x, axis, scale)?;
        Ok(Change { to: change.exact.round() as usize, ..change })
    };
    axes.iter().map(rounded).collect()
}

fn upsample(n: &mut Node) -> Result<Kernel> {
    let method = Method::legacy(n)?;
    let fixed: Option<Vec<f32>> = if n.opset < 9 { Some(n.need("scales")?) } else { None };
    n.one(if fixed.is_some() { 1..=1 } else { 2..=2 }, move |x| {
        let scales = floats(x, 1, x[0].rank())?.or_else(|| fixed.clone()).unwrap_or_default();
        method.apply(x, by_scales(&x[0], &axes_from(0, &x[0]), &scales)?)
    })
}

fn resize(n: &mut Node) -> Result<Kernel> {
    if n.opset < 11 {
        return upsample(n);
    }
    let method = Method::read(n)?;
    let axes: Option<Vec<i64>> = n.get("axes")?;
    let policies: [(&str, Policy); 3] =
        [("stretch", None), ("not_larger", Some(f32::min)), ("not_smaller", Some(f32::max))];
    let policy = n.choice("keep_aspect_ratio_policy", &policies)?;
    n.one(1..=4, move |x| {
        let axes = match &axes {
            Some(axes) => resolve_axes(axes, &x[0])?,
            None => axes_from(0, &x[0]),
        };
        let has_sizes = x.get(3).is_some_and(|sizes| !sizes.is_empty());
        let mut changes = match floats(x, 2, axes.len())? {
            Some(scales) if !has_sizes => by_scales(&x[0], &axes, &scales)?,
            None if has_sizes => to_sizes(&x[0], &axes, &x.lengths(3)?, policy)?,
            _ => return Err(misfit("it needs either scales or sizes")),
        };
        if method.transform == Transform::Crop {
            let region = floats(x, 1, 2 * axes.len())?.ok_or_else(|| misfit("it needs a roi"))?;
            for (k, change) in changes.iter_mut().enumerate() {
                change.region = [region[k], region[axes.len() + k]];
            }
        }
        method.apply(x, changes)
    })
}
