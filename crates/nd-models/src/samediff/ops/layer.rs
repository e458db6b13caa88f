//! Softmax, normalisation, dropout and attention.

use nd_index::{Keep, Result};
use nd_tensor::{Tensor, where_};

use super::{Attributes, Family, Kernel, along, axes_or_all, misfit, resolve_axis, shape_of};
use crate::samediff::refusal;

pub(super) const OPERATIONS: Family = &[
    ("softmax", |a| on_axis(a, |x, axis| x.softmax(axis))),
    ("log_softmax", |a| on_axis(a, |x, axis| x.log_softmax(axis))),
    ("biasadd", add_bias),
    ("prelu", prelu),
    ("standardize", |a| a.with_list(standardize)),
    ("layer_norm", layer_norm),
    ("batchnorm", batch_norm),
    // SameDiff draws a mask even in inference. These give the mean of its draws, so that a model is a function.
    ("dropout", |a| retained(a).and_then(|share| a.unary(move |x| x.try_mul(share)))),
    ("dropout_inverted", |a| retained(a).and_then(|_| a.unary(|x| Ok(x.clone())))),
    ("dot_product_attention", attention),
    ("multi_head_dot_product_attention", multi_head_attention),
];

fn on_axis(a: &mut Attributes, function: fn(&Tensor, i64) -> Result<Tensor>) -> Result<Kernel> {
    let axis = a.integer_or(-1);
    a.unary(move |x| function(x, axis))
}

/// Takes the flag that tells whether the channels come first, and returns their axis.
fn flagged_axis(a: &mut Attributes, default: bool) -> i64 {
    if a.flag_or(default) { 1 } else { -1 }
}

fn add_bias(a: &mut Attributes) -> Result<Kernel> {
    let axis = flagged_axis(a, false);
    a.binary(move |x, bias| x.try_add(along(bias, x, axis)?))
}

/// The slopes have the shape of an example, without the axes that share them.
fn prelu(a: &mut Attributes) -> Result<Kernel> {
    let shared = a.other_integers();
    a.binary(move |x, slopes| {
        let mut shape = x.shape().to_vec();
        for &axis in shared.iter().chain(&[0]) {
            shape[resolve_axis(axis, x)?] = 1;
        }
        where_(x.less(0)?, x.try_mul(slopes.reshape(shape)?)?, x)
    })
}

/// There is no epsilon: values that are all alike give zeros.
fn standardize(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    let axes = axes_or_all(axes, x);
    let centred = x.try_sub(x.mean_axis(Keep(&axes))?)?;
    let variance = centred.square()?.mean_axis(Keep(&axes))?;
    centred.try_div(where_(variance.equal(0)?, 1, &variance)?.sqrt()?)
}

fn layer_norm(a: &mut Attributes) -> Result<Kernel> {
    let axes = a.other_integers();
    let channels = flagged_axis(a, true);
    a.one(2..=3, move |operands| {
        let x = &operands[0];
        let scaled = standardize(x, &axes)?.try_mul(along(&operands[1], x, channels)?)?;
        operands[2..].iter().try_fold(scaled, |y, bias| y.try_add(along(bias, x, channels)?))
    })
}

fn batch_norm(a: &mut Attributes) -> Result<Kernel> {
    let scales = a.switch()?;
    let shifts = a.switch()?;
    let axis = a.integer_or(-1);
    let epsilon = a.float()?;
    let count = 3 + usize::from(scales) + usize::from(shifts);
    a.one(count..=count, move |operands| {
        let x = &operands[0];
        let operand = |index: usize| along(&operands[index], x, axis);
        let mut factor = operand(2)?.try_add(epsilon)?.rsqrt()?;
        if scales {
            factor = factor.try_mul(operand(3)?)?;
        }
        let y = x.try_sub(operand(1)?)?.try_mul(factor)?;
        if shifts { y.try_add(operand(count - 1)?) } else { Ok(y) }
    })
}

/// Takes the share of elements that dropout keeps.
fn retained(a: &mut Attributes) -> Result<f64> {
    let share = a.float()?;
    if (0.0..=1.0).contains(&share) {
        Ok(share)
    } else {
        Err(refusal(format_args!("{share} is no probability")))
    }
}

/// Takes whether scores are scaled.
fn is_scaled(a: &mut Attributes) -> Result<bool> {
    let is_scaled = a.switch()?;
    if a.switch()? {
        return Err(refusal("attention's weights as a result are not supported"));
    }
    Ok(is_scaled)
}

/// Each of the three is `[batch, features, steps]`, with heads after the batch if any. A mask is `[batch, steps]`.
fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    mask: Option<&Tensor>,
    is_scaled: bool,
) -> Result<Tensor> {
    let (&[_, features, _] | &[_, _, features, _]) = keys.shape() else {
        return Err(misfit(format_args!(
            "keys of shape {:?} have neither rank 3 nor 4",
            keys.shape()
        )));
    };
    let mut scores = keys.swap_axes(-1, -2)?.matmul(queries)?;
    if is_scaled {
        scores = scores.try_div((features as f64).sqrt())?;
    }
    if let Some(mask) = mask {
        let [batch, steps] = shape_of(mask)?;
        let shape = if keys.rank() == 4 { vec![batch, 1, steps, 1] } else { vec![batch, steps, 1] };
        let penalty = mask.to_dtype(scores.dtype())?.reshape(shape)?.try_sub(1)?.try_mul(1e9)?;
        scores = scores.try_add(penalty)?;
    }
    values.matmul(scores.softmax(-2)?)
}

fn attention(a: &mut Attributes) -> Result<Kernel> {
    let is_scaled = is_scaled(a)?;
    a.one(3..=4, move |x| attend(&x[0], &x[1], &x[2], x.get(3), is_scaled))
}

/// The operands are queries, keys and values, a projection for each, one for the result, and perhaps a mask.
fn multi_head_attention(a: &mut Attributes) -> Result<Kernel> {
    let is_scaled = is_scaled(a)?;
    a.one(7..=8, move |x| {
        let project = |index: usize| x[index + 3].matmul(x[index].expand_dims(1)?);
        let attended = attend(&project(0)?, &project(1)?, &project(2)?, x.get(7), is_scaled)?;
        let [batch, heads, features, steps] = shape_of(&attended)?;
        x[6].t().matmul(attended.reshape([batch, heads * features, steps])?)
    })
}
