//! Derivatives and integrals of samples.

use nd_index::{Array, ArrayRef, Dims, Error, Float, Result, Zip};

use crate::ScanExt;

const NAME: &str = "gradient";

/// Checks that `axis` has `least` samples, and that `spacing` is one step or a coordinate for each.
///
/// # Errors
/// Fails when it is not so.
pub fn check_spacing(shape: &[usize], spacing: &[usize], axis: usize, least: usize) -> Result<()> {
    let len = shape[axis];
    if len < least {
        return Err(Error::invalid(
            NAME,
            format_args!("needs {least} samples, but axis {axis} has {len}"),
        ));
    }
    if !spacing.is_empty() && spacing != [len] {
        let message = format_args!(
            "the spacing must be one step or {len} coordinates, but its shape is {spacing:?}"
        );
        return Err(Error::shapes(NAME, shape, spacing, message));
    }
    Ok(())
}

/// Returns the steps between the samples, shaped to broadcast along `axis`.
fn steps<T: Float>(shape: &[usize], spacing: &ArrayRef<T>, axis: usize) -> Result<Array<f64>> {
    let spacing = spacing.try_cast::<f64>()?;
    if spacing.rank() == 0 {
        return Ok(spacing);
    }
    let steps = spacing.diff(1, 0)?;
    let lengths: Dims =
        (axis..shape.len()).map(|other| if other == axis { steps.len() } else { 1 }).collect();
    steps.into_reshape(lengths)
}

#[inline(never)]
pub(super) fn gradient<T: Float>(
    samples: &ArrayRef<T>,
    spacing: &ArrayRef<T>,
    axis: usize,
) -> Result<Array<T>> {
    check_spacing(samples.shape(), spacing.shape(), axis, 2)?;
    let len = samples.shape()[axis];
    let steps = steps(samples.shape(), spacing, axis)?;
    let some = |first: usize, count: usize| samples.slice_axis(first..first + count, axis);
    let some_steps = |first: usize, count: usize| {
        if steps.rank() == 0 { Ok(steps.view()) } else { steps.slice_axis(first..first + count, 0) }
    };
    let slope = |from: T, to: T, step: f64| {
        let rise = to.to_f64() - from.to_f64();
        if rise.is_finite() { rise / step } else { to.to_f64() / step - from.to_f64() / step }
    };

    let mut slopes = Array::<T>::try_zeros(samples.shape())?;
    for (place, first) in [(0, 0), (len - 1, len - 2)] {
        Zip::new((
            slopes.slice_axis_mut(place..=place, axis)?,
            some(first, 1)?,
            some(first + 1, 1)?,
            some_steps(first, 1)?,
        ))?
        .up_to_avx2()
        .for_each(|(out, from, to, step)| *out = T::from_f64(slope(from, to, step)));
    }
    let inner = len - 2;
    let out = slopes.slice_axis_mut(1..=inner, axis)?;
    if let Some(&step) = steps.iter().next().filter(|&first| steps.iter().all(|step| step == first))
    {
        Zip::new((out, some(0, inner)?, some(2, inner)?))?
            .up_to_avx2()
            .for_each(|(out, from, to)| *out = T::from_f64(slope(from, to, 2.0 * step)));
    } else {
        Zip::new((
            out,
            some(0, inner)?,
            some(1, inner)?,
            some(2, inner)?,
            some_steps(0, inner)?,
            some_steps(1, inner)?,
        ))?
        .up_to_avx2()
        .for_each(|(out, before, here, after, behind, ahead)| {
            *out = T::from_f64(
                (slope(before, here, behind) * ahead + slope(here, after, ahead) * behind)
                    / (behind + ahead),
            );
        });
    }
    Ok(slopes)
}

#[inline(never)]
pub(super) fn trapezoid<T: Float>(
    samples: &ArrayRef<T>,
    spacing: &ArrayRef<T>,
    axis: usize,
) -> Result<Array<T>> {
    check_spacing(samples.shape(), spacing.shape(), axis, 0)?;
    let len = samples.shape()[axis];
    if spacing.rank() == 0 && len >= 2 {
        // Each inner sample counts once, so it need be read only once.
        let step = spacing.item()?.to_f64();
        let inner = Zip::new(samples.slice_axis(1..len - 1, axis)?)?
            .sum_axis(move |x| x.to_f64() * step, axis)?;
        let parts = (inner, samples.index_axis(0, axis)?, samples.index_axis(-1, axis)?);
        let areas = Zip::new(parts)?.seldom().map_row_major(move |(inner, first, last)| {
            T::from_f64(inner + (0.5 * first.to_f64() + 0.5 * last.to_f64()) * step)
        })?;
        // A sample's share can overflow where those of its strips do not.
        if areas.iter().all(|area| area.is_finite()) {
            return Ok(areas);
        }
    }
    let strips = (
        samples.slice_axis(..-1, axis)?,
        samples.slice_axis(1.., axis)?,
        steps(samples.shape(), spacing, axis)?,
    );
    Zip::new(strips)?
        .up_to_avx2()
        .sum_axis(|(from, to, step)| (0.5 * from.to_f64() + 0.5 * to.to_f64()) * step, axis)?
        .try_into_cast()
}
