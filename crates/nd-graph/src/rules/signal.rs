//! Work on samples and polynomials.

use nd_index::Result;
use nd_linalg::ConvolveMode::Valid;
use nd_tensor::op::Signal;
use nd_tensor::{Tensor, concat, stack};

use super::step::{Backward, Shares};

pub(super) fn shares(op: &Signal, step: &Backward<'_>) -> Result<Shares> {
    let g = step.g();
    match *op {
        Signal::Convolve(_) | Signal::Correlate(_) => {
            let is_mirrored = matches!(op, Signal::Correlate(_));
            let [n, m] = [0, 1].map(|number| step.x(number).len());
            let surplus = n + m - 1 - g.len();
            let first = if is_mirrored && m > n { surplus.div_ceil(2) } else { surplus / 2 };
            let full = g.pad_with([(first, surplus - first)], 0)?;
            let mirrored = |x: Tensor| if is_mirrored { x.flip(0) } else { Ok(x) };
            step.each(|number| match number {
                0 => full.correlate(mirrored(step.x(1).clone())?, Valid),
                _ => mirrored(full.correlate(step.x(0), Valid)?),
            })
        }
        Signal::Gradient(axis) => step.by_definition(|x| {
            let samples = x[0].move_axis(axis, -1)?;
            let steps = steps(&x[1], samples.shape()[samples.rank() - 1])?;
            let slopes = samples.diff(1, -1)?.try_div(&steps)?;
            // Inside, each of two slopes is weighted by the other's step.
            let behind = slopes.slice_axis(..-1, -1)?.try_mul(steps.slice_axis(1.., 0)?)?;
            let ahead = slopes.slice_axis(1.., -1)?.try_mul(steps.slice_axis(..-1, 0)?)?;
            let inside = behind.try_add(ahead)?.try_div(pair_sums(&steps)?)?;
            concat([slopes.slice_axis(..1, -1)?, inside, slopes.slice_axis(-1.., -1)?], -1)?
                .move_axis(-1, axis)
        }),
        Signal::Trapezoid(axis) => step.by_definition(|x| {
            let steps = steps(&x[1], x[0].shape()[axis])?;
            pair_sums(&x[0].move_axis(axis, -1)?)?.try_mul(steps.try_mul(0.5)?)?.sum_axis(-1)
        }),
        Signal::Polyval => step.by_definition(|x| {
            let zeros = Tensor::zeros(x[1].shape(), g.dtype())?;
            x[0].unstack(0)?
                .iter()
                .try_fold(zeros, |value, coefficient| value.try_mul(&x[1])?.try_add(coefficient))
        }),
        Signal::Polyfit(degree) => step.by_definition(|x| {
            let powers =
                (0..=degree as u32).rev().map(|n| x[0].pow(n)).collect::<Result<Vec<_>>>()?;
            stack(powers, 1)?.qr()?.solve(&x[1])
        }),
        Signal::Fourier(..) | Signal::Roots => Err(step.no_rule("")),
    }
}

/// Returns the steps between `len` samples, from one step or from their coordinates.
fn steps(spacing: &Tensor, len: usize) -> Result<Tensor> {
    if spacing.rank() == 0 {
        spacing.broadcast_to([len.saturating_sub(1)])
    } else {
        spacing.diff(1, 0)
    }
}

/// Returns the sums of neighbours on the last axis.
fn pair_sums(x: &Tensor) -> Result<Tensor> {
    x.slice_axis(..-1, -1)?.try_add(x.slice_axis(1.., -1)?)
}
