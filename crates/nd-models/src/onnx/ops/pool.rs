//! Pools.

use nd_index::{DType, Keep, Result, Scatter};
use nd_linalg::Sliding;
use nd_tensor::Tensor;

use super::convolution::covered;
use super::operands::check_size;
use super::window::{Extent, Window, image_shape, sliding};
use super::{
    Family, Kernel, Node, Operands, along, axes_from, count_to, refusal, spatial, widened,
};

pub(super) const OPERATORS: Family = &[
    ("AveragePool", average),
    ("GlobalAveragePool", |n| n.unary(|x| x.mean_axis(Keep(axes_from(2, x))))),
    ("GlobalLpPool", global_norm),
    ("GlobalMaxPool", |n| n.unary(|x| x.max_axis(Keep(axes_from(2, x))))),
    ("LpPool", norm),
    ("MaxPool", maximum),
    ("MaxUnpool", unpool),
];

struct Pool {
    window: Window,
    size: Vec<usize>,
    rounds_up: bool,
}

impl Pool {
    fn read(n: &mut Node) -> Result<Self> {
        let window = Window::read(n)?;
        let size = window.size.clone();
        let size = size.ok_or_else(|| refusal("attribute \"kernel_shape\" is missing"))?;
        Ok(Self { window, size, rounds_up: n.or("ceil_mode", false)? })
    }

    fn extents(&self, x: &Operands) -> Result<Vec<Extent>> {
        let extents = self.window.over(spatial(&x[0])?, &self.size)?;
        x.check(&image_shape(x[0].shape()[0], x[0].shape()[1], &extents, Extent::padded_len))?;
        Ok(extents)
    }

    fn sliding(&self, extents: &[Extent]) -> Sliding {
        sliding(extents).ceil_mode(self.rounds_up)
    }

    /// Lengthens the padding to hold a last window that `ceil_mode` lets hang over it.
    fn without_overhang(&self, mut extents: Vec<Extent>) -> Vec<Extent> {
        for extent in extents.iter_mut().filter(|_| self.rounds_up) {
            let slack = extent.padded_len().saturating_sub(extent.span);
            let starts_inside = (extent.before + extent.len).div_ceil(extent.stride);
            let count = (slack.div_ceil(extent.stride) + 1).min(starts_inside);
            extent.after = extent.reach(count).saturating_sub(extent.before + extent.len);
        }
        extents
    }
}

fn average(n: &mut Node) -> Result<Kernel> {
    let pool = Pool::read(n)?;
    let counts_padding = n.or("count_include_pad", false)?;
    n.one(1..=1, move |x| {
        x[0].avg_pool(&pool.size, &pool.sliding(&pool.extents(x)?).count_padding(counts_padding))
    })
}

fn norm(n: &mut Node) -> Result<Kernel> {
    let pool = Pool::read(n)?;
    let p = n.or::<usize>("p", 2)? as f64;
    let taps: f64 = pool.size.iter().map(|&len| len as f64).product();
    n.one(1..=1, move |x| {
        let sliding = sliding(&pool.without_overhang(pool.extents(x)?)).count_padding(true);
        let means = widened(&x[0])?.abs()?.powf(p)?.avg_pool(&pool.size, &sliding)?;
        means.try_mul(taps)?.powf(p.recip())?.to_dtype(x[0].dtype())
    })
}

fn global_norm(n: &mut Node) -> Result<Kernel> {
    let p = n.or::<usize>("p", 2)? as f64;
    n.unary(move |x| x.vector_norm_axis(p, Keep(axes_from(2, x))))
}

/// The second result has the position of each maximum in the flattened input.
fn maximum(n: &mut Node) -> Result<Kernel> {
    let pool = Pool::read(n)?;
    let is_column_major = n.or("storage_order", false)?;
    let wants_positions = n.results > 1;
    n.many(1..=1, move |x| {
        let extents = pool.extents(x)?;
        let y = x[0].max_pool(&pool.size, &pool.sliding(&extents))?;
        if !wants_positions {
            return Ok(vec![y]);
        }
        check_size(&[y.shape(), &pool.size].concat(), DType::I64, x.limits)?;
        let lengths = spatial(&x[0])?;
        let planes = x[0].shape()[0] * x[0].shape()[1];
        let area: usize = lengths.iter().product();
        let as_planes = |x: &Tensor| x.reshape([&[planes, 1], &x.shape()[2..]].concat());
        let sliding = sliding(&pool.without_overhang(extents));
        let places = covered(lengths, &pool.size, &sliding)?;
        let candidates = as_planes(&x[0])?.patches(&pool.size, &sliding)?;
        let is_nan = candidates.not_equal(&candidates)?;
        let is_best = candidates.equal(as_planes(&y)?)?.try_bitor(is_nan)?;
        let best =
            is_best.try_bitand(places.greater(0)?)?.to_dtype(DType::U8)?.argmax_axis(Keep(1))?;
        let mut found = places.take_along_axis(best, 1)?.try_sub(1)?;
        if is_column_major {
            let reversed = Vec::from_iter(lengths.iter().rev().copied());
            let order = Vec::from_iter((0..lengths.len()).rev());
            let renumbered = count_to(area, DType::I64)?.reshape(reversed)?.permute(order)?;
            found = renumbered.ravel()?.take(found, 0)?;
        }
        let starts = count_to(planes, DType::I64)?.try_mul(area)?;
        let found = found.try_add(along(&starts, &found, 0)?)?.reshape(y.shape())?;
        Ok(vec![y, found])
    })
}

/// The positions are in the flattened result.
fn unpool(n: &mut Node) -> Result<Kernel> {
    let pool = Pool::read(n)?;
    n.one(2..=3, move |x| {
        let extents = pool.window.as_given(spatial(&x[0])?, &pool.size)?;
        let len =
            |extent: &Extent| extent.reach(extent.len).saturating_sub(extent.before + extent.after);
        let implied = image_shape(x[0].shape()[0], x[0].shape()[1], &extents, len);
        let shape = if x.get(2).is_some() { x.lengths(2)? } else { implied };
        x.check(&shape)?;
        let zeros = Tensor::zeros(&shape, x[0].dtype())?.ravel()?;
        zeros.scatter(Scatter::Assign, x[1].ravel()?, x[0].ravel()?, 0)?.reshape(shape)
    })
}
