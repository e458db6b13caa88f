//! Fourier transforms and windows.

use std::f64::consts::TAU;

use nd_index::{Complex64, DType, Result, Selector};
use nd_linalg::FftOptions;
use nd_tensor::{Tensor, stack, where_};

use super::operands::check_size;
use super::{Family, Kernel, Node, count_to, length, misfit, resolve_axis, shape_of, vector};
use crate::graph::operands::number;

pub(super) const OPERATORS: Family = &[
    ("BlackmanWindow", |n| window(n, [0.42, 0.5, 0.08])),
    ("DFT", transform),
    ("HammingWindow", hamming),
    ("HannWindow", |n| window(n, [0.5, 0.5, 0.0])),
    ("MelWeightMatrix", mel_weights),
    ("STFT", short_time),
];

/// Returns the numbers whose real parts, and any imaginary ones, are along the last axis. They have double
/// precision, so that a large term's rounding does not swamp a small one.
fn from_parts(x: &Tensor) -> Result<Tensor> {
    let x = x.to_dtype(DType::F64)?;
    match x.shape().last() {
        Some(1) => x.index_axis(0, -1),
        Some(2) => {
            let imaginary = x.index_axis(1, -1)?.try_mul(vector([Complex64::I]).squeeze())?;
            imaginary.try_add(x.index_axis(0, -1)?)
        }
        _ => Err(misfit(format_args!("shape {:?} does not end in 1 or 2 parts", x.shape()))),
    }
}

fn to_parts(z: &Tensor, dtype: DType) -> Result<Tensor> {
    stack([z.real(), z.imag()], -1)?.to_dtype(dtype)
}

fn spectrum(signal: &Tensor, len: usize, is_one_sided: bool, axis: usize) -> Result<Tensor> {
    let options = FftOptions::new().lengths(len);
    if is_one_sided { signal.rfft_with(options, axis) } else { signal.fft_with(options, axis) }
}

fn transform(n: &mut Node) -> Result<Kernel> {
    let has_operand = n.opset >= 20;
    let default_axis = if has_operand { -2 } else { n.axis(1)? };
    let is_inverse = n.or("inverse", false)?;
    let is_one_sided = n.or("onesided", false)?;
    n.one(1..=2 + usize::from(has_operand), move |x| {
        let signal = from_parts(&x[0])?;
        let axis = resolve_axis(x.optional_integer(2)?.unwrap_or(default_axis), &x[0])?;
        let own = signal.shape()[resolve_axis(axis as i64, &signal)?];
        let len = match x.optional_integer(1)? {
            Some(len) => length(len)?,
            None if is_inverse && is_one_sided => 2 * own.saturating_sub(1),
            None => own,
        };
        let mut shape = signal.shape().to_vec();
        shape[axis] = len;
        check_size(&shape, DType::Complex64, x.limits)?;
        let dtype = x[0].dtype();
        match (is_inverse, is_one_sided) {
            (false, _) => to_parts(&spectrum(&signal, len, is_one_sided, axis)?, dtype),
            (true, false) => {
                to_parts(&signal.ifft_with(FftOptions::new().lengths(len), axis)?, dtype)
            }
            (true, true) => signal.irfft(len, axis)?.expand_dims(-1)?.to_dtype(dtype),
        }
    })
}

fn short_time(n: &mut Node) -> Result<Kernel> {
    let is_one_sided = n.or("onesided", true)?;
    n.one(2..=4, move |x| {
        // PyTorch leaves out the axis of the parts.
        let signal = if x[0].rank() == 2 { x[0].to_dtype(DType::F64)? } else { from_parts(&x[0])? };
        let [_, samples] = shape_of(&signal)?;
        let hop = length(x[1].item()?)?;
        let len = match x.optional_integer(3)? {
            Some(len) => length(len)?,
            None => x.get(2).map_or(samples, Tensor::len),
        };
        let mut frames = signal.windows(len, 1)?.slice_axis(Selector::stepped(.., hop), 1)?;
        check_size(frames.shape(), DType::Complex64, x.limits)?;
        if let Some(window) = x.get(2) {
            frames = frames.try_mul(window.reshape([len])?)?;
        }
        to_parts(&spectrum(&frames, len, is_one_sided, 2)?, x[0].dtype())
    })
}

/// The window is `a - b cos(t) + c cos(2t)`.
fn window(n: &mut Node, [a, b, c]: [f64; 3]) -> Result<Kernel> {
    let dtype = n.dtype("output_datatype")?.unwrap_or(DType::F32);
    let is_periodic = n.or("periodic", true)?;
    n.one(1..=1, move |x| {
        let len = length(x[0].item()?)?;
        check_size(&[len], DType::F64, x.limits)?;
        let period = if is_periodic { len as f64 } else { len as f64 - 1.0 };
        let angles = count_to(len, DType::F64)?.try_mul(TAU / period)?;
        let overtone = angles.try_mul(2)?.cos()?.try_mul(c)?;
        angles.cos()?.try_mul(b)?.rsub(a)?.try_add(overtone)?.to_dtype(dtype)
    })
}

fn hamming(n: &mut Node) -> Result<Kernel> {
    if n.opset < 29 {
        return window(n, [25.0 / 46.0, 21.0 / 46.0, 0.0]);
    }
    let terms = [n.float("alpha", 0.54)?, n.float("beta", 0.46)?, 0.0];
    window(n, terms)
}

/// Each band is a triangle between whole bins, which are evenly spaced in mels.
fn mel_weights(n: &mut Node) -> Result<Kernel> {
    let dtype = n.dtype("output_datatype")?.unwrap_or(DType::F32);
    n.one(5..=5, move |x| {
        let bands = length(x[0].item()?)?;
        let len = length(x[1].item()?)?;
        check_size(&[len / 2 + 1, bands.saturating_add(2)], DType::F64, x.limits)?;
        let mels = |hertz: f64| 2595.0 * (1.0 + hertz / 700.0).log10();
        let low = mels(number(&x[3])?);
        let spacing = (mels(number(&x[4])?) - low) / (bands + 2) as f64;
        let edges = count_to(bands + 2, DType::F64)?.try_mul(spacing)?.try_add(low)?;
        let hertz = edges.try_mul(10_f64.ln() / 2595.0)?.exp_m1()?.try_mul(700)?;
        let edges = hertz.try_mul(len + 1)?.try_div(number(&x[2])?)?.floor()?;
        let edge = |k: usize| edges.slice_axis(k..k + bands, 0);
        let bins = count_to(len / 2 + 1, DType::F64)?.expand_dims(1)?;
        let slope = |foot: Tensor| bins.try_sub(&foot)?.try_div(edge(1)?.try_sub(&foot)?);
        let sides = where_(bins.less(edge(1)?)?, slope(edge(0)?)?, slope(edge(2)?)?)?;
        let is_inside = bins.greater(edge(0)?)?.try_bitand(bins.less(edge(2)?)?)?;
        where_(bins.equal(edge(1)?)?, 1, where_(is_inside, sides, 0)?)?.to_dtype(dtype)
    })
}
