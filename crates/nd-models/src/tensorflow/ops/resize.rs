//! Resizing.

use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::{Attributes, Built, Family, SizeLimit, along, misfit, refusal, shape_in, shape_of};

pub(super) const OPERATIONS: Family = &[
    ("ResizeNearestNeighbor", |a| resize(a, nearest)),
    ("ResizeBilinear", |a| resize(a.giving(DType::F32), linear)),
    ("ResizeBicubic", |a| resize(a.giving(DType::F32), cubic)),
];

/// How the new pixels lie over the old.
#[derive(Clone, Copy, PartialEq)]
enum Alignment {
    /// The first pixels have one centre.
    Start,
    /// So do the last.
    Corners,
    /// The images have the same edges.
    Edges,
}

/// One axis of a resizing.
struct Grid {
    axis: i64,
    old_len: usize,
    new_len: usize,
    alignment: Alignment,
    /// Whether both axes keep their lengths.
    keeps_size: bool,
    limit: SizeLimit,
}

impl Grid {
    /// Returns where the new pixels are in the old image. TensorFlow finds that in `f32`, which decides ties.
    fn places(&self) -> Result<Tensor> {
        let ends = usize::from(self.alignment == Alignment::Corners && self.new_len > 1);
        let scale = (self.old_len - ends) as f32 / (self.new_len - ends) as f32;
        let offset = if self.alignment == Alignment::Edges { 0.5 } else { 0.0 };
        self.limit.check(&[self.new_len], DType::I64)?;
        let steps = Tensor::arange(0, self.new_len, 1, DType::I64)?.to_dtype(DType::F32)?;
        steps.try_add(offset)?.try_mul(scale)
    }

    /// As [`places`](Self::places), with the old pixels' centres at whole numbers.
    fn centres(&self) -> Result<Tensor> {
        self.places()?.try_sub(if self.alignment == Alignment::Edges { 0.5 } else { 0.0 })
    }

    /// Takes the pixels at whole `places`, or the nearest that there are.
    fn pixels(&self, x: &Tensor, places: &Tensor) -> Result<Tensor> {
        x.take(places.to_dtype(DType::I64)?.clamp(0, self.old_len - 1)?, self.axis)
    }
}

fn resize(a: &mut Attributes, function: fn(&Tensor, &Grid) -> Result<Tensor>) -> Result<Built> {
    let alignment = match (a.flag("align_corners")?, a.flag("half_pixel_centers")?) {
        (false, false) => Alignment::Start,
        (true, false) => Alignment::Corners,
        (false, true) => Alignment::Edges,
        (true, true) => return Err(refusal("align_corners rules out half_pixel_centers")),
    };
    let dtype = a.dtype;
    a.limited(move |[x, size], limit| {
        let [batch, old_height, old_width, depth] = shape_of(x)?;
        let size = shape_in(size)?;
        let (&[height @ (1..), width @ (1..)], 1.., 1..) = (&size[..], old_height, old_width)
        else {
            return Err(misfit(format_args!("{:?} cannot be resized to {size:?}", x.shape())));
        };
        let x = x.to_dtype(dtype.unwrap_or(x.dtype()))?;
        limit.check(&[batch, height.max(old_height), width, depth], x.dtype())?;
        let keeps_size = size == [old_height, old_width];
        let grid =
            |axis, old_len, new_len| Grid { axis, old_len, new_len, alignment, keeps_size, limit };
        let wide = function(&x, &grid(2, old_width, width))?;
        function(&wide, &grid(1, old_height, height))
    })
}

fn nearest(x: &Tensor, grid: &Grid) -> Result<Tensor> {
    let places = grid.places()?;
    let whole =
        if grid.alignment == Alignment::Corners { places.round()? } else { places.floor()? };
    grid.pixels(x, &whole)
}

/// An image that keeps its size keeps its infinities too.
fn linear(x: &Tensor, grid: &Grid) -> Result<Tensor> {
    if grid.keeps_size {
        return Ok(x.clone());
    }
    let centres = grid.centres()?;
    let lower = grid.pixels(x, &centres.floor()?)?;
    let upper = grid.pixels(x, &centres.ceil()?)?;
    let share = along(&centres.try_sub(centres.floor()?)?, &lower, grid.axis)?;
    upper.try_sub(&lower)?.try_mul(share)?.try_add(lower)
}

/// Keys' kernel, at distances of up to 2.
fn keys(distance: &Tensor, a: f64) -> Result<Tensor> {
    let near =
        distance.try_mul(a + 2.0)?.try_sub(a + 3.0)?.try_mul(distance.square()?)?.try_add(1)?;
    let far = distance.try_sub(5)?.try_mul(distance)?.try_add(8)?.try_mul(distance)?.try_sub(4)?;
    where_(distance.less_equal(1)?, near, far.try_mul(a)?)
}

/// With the edges aligned, pixels outside the image have no weight. Otherwise the edge stands for them.
fn cubic(x: &Tensor, grid: &Grid) -> Result<Tensor> {
    /// TensorFlow takes its weights from a table of this many steps a pixel.
    const STEPS: i32 = 1024;
    grid.limit.check(&[4, grid.new_len], DType::F32)?;
    let centres = grid.centres()?;
    let whole = centres.floor()?;
    let fraction = centres.try_sub(&whole)?.try_mul(STEPS)?.round_ties_even()?.try_div(STEPS)?;
    let offsets = Tensor::arange(-1, 3, 1, DType::F32)?.expand_dims(1)?;
    let places = whole.try_add(&offsets)?;
    let distances = fraction.try_sub(&offsets)?.abs()?;
    let weights = if grid.alignment == Alignment::Edges {
        let is_inside = places.greater_equal(0)?.try_bitand(places.less(grid.old_len as f64)?)?;
        let kept = where_(is_inside, keys(&distances, -0.5)?, 0)?;
        kept.try_div(kept.sum_axis(0)?)?
    } else {
        keys(&distances, -0.75)?
    };
    let term = |tap: usize| {
        let pixels = grid.pixels(x, &places.row(tap)?)?;
        pixels.try_mul(along(&weights.row(tap)?, &pixels, grid.axis)?)
    };
    (1..4).try_fold(term(0)?, |sum, tap| sum.try_add(term(tap)?))
}
