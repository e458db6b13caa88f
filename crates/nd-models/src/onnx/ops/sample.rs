//! Sampling images between their pixels.

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, concat, stack, where_};

use super::operands::check_size;
use super::{
    Family, Kernel, Node, Operands, along, check_len, count_to, shape_of, spatial, widened,
};

pub(super) const OPERATORS: Family =
    &[("AffineGrid", affine_grid), ("GridSample", grid_sample), ("RoiAlign", align_regions)];

pub(super) fn linear_weight(distances: &Tensor) -> Result<Tensor> {
    distances.abs()?.rsub(1)?.maximum(0)
}

/// Keys' kernel, with the coefficient `a`.
pub(super) fn cubic_weight(distances: &Tensor, a: f64) -> Result<Tensor> {
    let d = distances.abs()?.minimum(2)?;
    let near = d.try_mul(a + 2.0)?.try_sub(a + 3.0)?.try_mul(d.square()?)?.try_add(1)?;
    let far = d.try_sub(2)?.square()?.try_mul(d.try_sub(1)?)?.try_mul(a)?;
    where_(d.less_equal(1)?, near, far)
}

/// Pixels along an axis, and their weights.
struct Tap {
    positions: Tensor,
    weights: Tensor,
}

#[derive(Clone, Copy)]
enum Mode {
    Nearest,
    Linear,
    Cubic,
}

#[derive(Clone, Copy)]
enum Beyond {
    Zeros,
    Border,
    Reflection,
}

struct Sampler {
    mode: Mode,
    beyond: Beyond,
    aligns_corners: bool,
}

impl Sampler {
    /// Returns the taps of coordinates that run from -1 to 1 over an axis of `len`.
    fn taps(&self, coordinates: &Tensor, len: usize) -> Result<Vec<Tap>> {
        let shifted = coordinates.try_add(1)?;
        let places = if self.aligns_corners {
            shifted.try_div(2)?.try_mul(len - 1)?
        } else {
            shifted.try_mul(len)?.try_sub(1)?.try_div(2)?
        };
        let (base, offsets) = match self.mode {
            Mode::Nearest => (places.round_ties_even()?, 0..1),
            Mode::Linear => (places.floor()?, 0..2),
            Mode::Cubic => (places.floor()?, -1..3),
        };
        let fractions = places.try_sub(&base)?;
        let tap = |offset: i64| {
            let weights = match self.mode {
                Mode::Nearest => Tensor::ones(places.shape(), places.dtype())?,
                Mode::Linear if offset == 0 => fractions.rsub(1)?,
                Mode::Linear => fractions.clone(),
                Mode::Cubic => cubic_weight(&fractions.try_sub(offset)?, -0.75)?,
            };
            let positions = base.to_dtype(DType::I32)?.to_dtype(DType::I64)?.try_add(offset)?;
            self.within(Tap { positions, weights }, len)
        };
        offsets.map(tap).collect()
    }

    fn within(&self, Tap { positions, weights }: Tap, len: usize) -> Result<Tap> {
        let clamped = positions.clamp(0, len - 1)?;
        Ok(match self.beyond {
            Beyond::Zeros => {
                Tap { weights: where_(clamped.equal(positions)?, weights, 0)?, positions: clamped }
            }
            Beyond::Reflection if len > 1 => {
                // The mirror is the last pixel's centre, or else its outer edge.
                let period = if self.aligns_corners { 2 * (len - 1) } else { 2 * len };
                let phases = positions.floor_mod(period)?;
                let mirrored = phases.rsub(period - usize::from(!self.aligns_corners))?;
                Tap { positions: phases.minimum(mirrored)?, weights }
            }
            _ => Tap { positions: clamped, weights },
        })
    }

    fn sample(&self, x: &Operands) -> Result<Tensor> {
        const MOST_AXES: usize = 3;
        let lengths = spatial(&x[0])?;
        if lengths.len() > MOST_AXES || x[0].is_empty() {
            return Err(Error::rank("run", x[0].shape(), "3 to 5, with some pixels"));
        }
        check_len("axes of the grid", x[1].shape(), x[0].rank())?;
        let batch = x[0].shape()[0];
        let channels = x[0].shape()[1];
        let grid_lengths = &x[1].shape()[1..=lengths.len()];
        let shape = [&[batch, channels], grid_lengths].concat();
        x.check(&shape)?;
        let points = grid_lengths.iter().product();
        let grid = widened(&x[1])?.reshape([batch, 1, points, lengths.len()])?;
        let positions = Tensor::scalar(0, DType::I64)?;
        let mut corners = vec![Tap { positions, weights: Tensor::scalar(1, grid.dtype())? }];
        // The grid lists the last axis first.
        for (&len, coordinates) in lengths.iter().zip(grid.unstack(-1)?.iter().rev()) {
            let taps = self.taps(coordinates, len)?;
            let pairs = corners.iter().flat_map(|outer| taps.iter().map(move |tap| (outer, tap)));
            let combine = |(outer, tap): (&Tap, &Tap)| {
                let positions = outer.positions.try_mul(len)?.try_add(&tap.positions)?;
                Ok(Tap { positions, weights: outer.weights.try_mul(&tap.weights)? })
            };
            corners = pairs.map(combine).collect::<Result<_>>()?;
        }
        let pixels = x[0].reshape([batch, channels, lengths.iter().product()])?;
        let add = |total: Tensor, Tap { positions, weights }| {
            total.try_add(pixels.take_along_axis(positions, 2)?.try_mul(weights)?)
        };
        let total = corners.into_iter().try_fold(Tensor::scalar(0, grid.dtype())?, add)?;
        total.reshape(shape)?.to_dtype(x[0].dtype())
    }
}

fn grid_sample(n: &mut Node) -> Result<Kernel> {
    let [linear, cubic] = if n.opset < 20 { ["bilinear", "bicubic"] } else { ["linear", "cubic"] };
    let modes = [(linear, Mode::Linear), ("nearest", Mode::Nearest), (cubic, Mode::Cubic)];
    let paddings =
        [("zeros", Beyond::Zeros), ("border", Beyond::Border), ("reflection", Beyond::Reflection)];
    let sampler = Sampler {
        mode: n.choice("mode", &modes)?,
        beyond: n.choice("padding_mode", &paddings)?,
        aligns_corners: n.or("align_corners", false)?,
    };
    n.one(2..=2, move |x| sampler.sample(x))
}

fn affine_grid(n: &mut Node) -> Result<Kernel> {
    let aligns_corners = n.or("align_corners", false)?;
    n.one(2..=2, move |x| {
        let [batch, rank, _] = shape_of(&x[0])?;
        let size = x.lengths(1)?;
        check_len("sizes", &size, rank + 2)?;
        let lengths = &size[2..];
        check_size(&[&[batch], lengths, &[rank + 1]].concat(), DType::F64, x.limits)?;
        let mut columns = vec![Tensor::ones(lengths, DType::F64)?];
        for (axis, &len) in lengths.iter().enumerate() {
            let edge = if aligns_corners { 1.0 } else { 1.0 - 1.0 / len.max(1) as f64 };
            let line = Tensor::linspace(-edge, edge, len, DType::F64)?;
            columns.push(along(&line, &columns[0], axis as i64)?.broadcast_to(lengths)?);
        }
        let points =
            stack(columns.iter().rev(), -1)?.reshape([lengths.iter().product(), rank + 1])?;
        let moved = points.matmul(x[0].swap_axes(1, 2)?)?;
        moved.reshape([&[batch], lengths, &[rank]].concat())?.to_dtype(x[0].dtype())
    })
}

struct Alignment {
    takes_maximum: bool,
    has_half_pixels: bool,
    bins: [usize; 2],
    /// Along each side of a bin. With 0, there is about one for each pixel.
    samples: usize,
    scale: f32,
}

impl Alignment {
    /// Returns the two taps of the samples along one side of a region, as `[bins, samples]`.
    fn taps(&self, x: &Operands, ends: [f32; 2], bins: usize, len: usize) -> Result<[Tap; 2]> {
        let shift = if self.has_half_pixels { 0.5 } else { 0.0 };
        let [start, end] = ends.map(|at| at * self.scale - shift);
        let side = if self.has_half_pixels { end - start } else { (end - start).max(1.0) };
        let bin = side / bins as f32;
        let samples = if self.samples > 0 { self.samples } else { bin.ceil() as usize };
        check_size(&[bins, samples], DType::I64, x.limits)?;
        let steps = count_to(bins * samples, DType::F32)?.reshape([bins, samples])?;
        let places = steps.try_add(0.5)?.try_mul(bin / samples.max(1) as f32)?.try_add(start)?;
        let is_near = places.clamp(-1, len)?.equal(&places)?;
        let places = places.clamp(0, len.saturating_sub(1))?;
        let lower = places.to_dtype(DType::I64)?;
        let upper = lower.try_add(1)?.minimum(len.saturating_sub(1))?;
        Ok([
            Tap { positions: lower, weights: where_(&is_near, places.fract()?.rsub(1)?, 0)? },
            Tap { positions: upper, weights: where_(&is_near, places.fract()?, 0)? },
        ])
    }

    /// A maximum is over the weighted neighbours of the samples, as ONNX has it.
    fn region(&self, x: &Operands, image: &Tensor, corners: &Tensor) -> Result<Tensor> {
        let [channels, height, width] = shape_of(image)?;
        let corner = |k: usize| corners.index_axis(k, 0)?.item::<f32>();
        let rows = self.taps(x, [corner(1)?, corner(3)?], self.bins[0], height)?;
        let columns = self.taps(x, [corner(0)?, corner(2)?], self.bins[1], width)?;
        let row_count = rows[0].positions.len();
        let column_count = columns[0].positions.len();
        x.check(&[4, channels, row_count, column_count.max(width)])?;
        if row_count == 0 || column_count == 0 {
            return Tensor::zeros([1, channels, self.bins[0], self.bins[1]], x[0].dtype());
        }
        let mut terms = Vec::new();
        for row in &rows {
            let lines = image.take(&row.positions, 1)?.try_mul(row.weights.expand_dims(-1)?)?;
            for column in &columns {
                terms.push(lines.take(&column.positions, 3)?.try_mul(&column.weights)?);
            }
        }
        let terms = stack(terms, 0)?;
        let pooled = if self.takes_maximum {
            terms.max_axis([0, 3, 5])?
        } else {
            terms.sum_axis(0)?.mean_axis([2, 4])?
        };
        pooled.expand_dims(0)?.to_dtype(x[0].dtype())
    }
}

fn align_regions(n: &mut Node) -> Result<Kernel> {
    let transforms = [("half_pixel", true), ("output_half_pixel", false)];
    let alignment = Alignment {
        takes_maximum: n.choice("mode", &[("avg", false), ("max", true)])?,
        has_half_pixels: n.opset >= 16
            && n.choice("coordinate_transformation_mode", &transforms)?,
        bins: [n.or("output_height", 1)?, n.or("output_width", 1)?],
        samples: n.or("sampling_ratio", 0)?,
        scale: n.float("spatial_scale", 1.0)? as f32,
    };
    n.one(3..=3, move |x| {
        let [_, channels, ..] = shape_of::<4>(&x[0])?;
        let [count] = shape_of(&x[2])?;
        let [rows, columns] = alignment.bins;
        x.check(&[count, channels, rows, columns])?;
        let corners = x[1].reshape([count, 4])?;
        let mut regions = vec![Tensor::zeros([0, channels, rows, columns], x[0].dtype())?];
        for k in 0..count {
            let image = x[0].index_axis(x[2].index_axis(k, 0)?.item::<i64>()?, 0)?;
            regions.push(alignment.region(x, &image, &corners.row(k)?)?);
        }
        concat(regions, 0)
    })
}
