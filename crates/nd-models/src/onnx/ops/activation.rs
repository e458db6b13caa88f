//! Activations, and dropout.

use nd_index::{DType, Keep, Result, f16};
use nd_tensor::{Tensor, where_};

use super::shape::flattened;
use super::{Family, Kernel, Node, along, count_to, misfit, resolve_axis, widened};

pub(super) const OPERATORS: Family = &[
    ("Celu", celu),
    ("Dropout", dropout),
    ("Elu", |n| with_alpha(n, 1.0, Tensor::elu)),
    ("GeGLU", gated_gelu),
    ("Gelu", |n| gelu(n).and_then(|function| n.unary(function))),
    ("HardSigmoid", hard_sigmoid),
    ("HardSwish", |n| formula(n, |x| x.try_mul(ramp(x, 1.0 / 6.0, 0.5)?))),
    ("Hardmax", |n| along_axis(n, hardmax)),
    ("LeakyRelu", |n| with_alpha(n, 0.01, Tensor::leaky_relu)),
    ("LogSoftmax", |n| along_axis(n, |x, axis| x.log_softmax(axis))),
    ("Mish", |n| formula(n, |x| x.try_mul(x.softplus()?.tanh()?))),
    ("PRelu", |n| n.binary(|x, slope| where_(x.less(0)?, x.try_mul(slope)?, x))),
    ("Relu", |n| n.unary(|x| if x.dtype().is_float() { x.relu() } else { x.maximum(0) })),
    ("Selu", selu),
    ("Shrink", shrink),
    ("Sigmoid", |n| n.unary(Tensor::sigmoid)),
    ("Softmax", |n| along_axis(n, softmax)),
    ("Softplus", |n| n.unary(Tensor::softplus)),
    ("Softsign", |n| n.unary(Tensor::softsign)),
    ("SwiGLU", gated_swish),
    ("Swish", |n| with_alpha(n, 1.0, swish)),
    ("Tanh", |n| n.unary(Tensor::tanh)),
    ("ThresholdedRelu", |n| with_alpha(n, 1.0, thresholded)),
];

fn formula(
    n: &Node,
    function: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Kernel> {
    n.unary(move |x| function(&widened(x)?)?.to_dtype(x.dtype()))
}

fn with_alpha(
    n: &mut Node,
    default: f32,
    function: fn(&Tensor, f64) -> Result<Tensor>,
) -> Result<Kernel> {
    let alpha = n.float("alpha", default)?;
    formula(n, move |x| function(x, alpha))
}

/// Returns a line, kept between 0 and 1.
pub(super) fn ramp(x: &Tensor, slope: f64, offset: f64) -> Result<Tensor> {
    x.try_mul(slope)?.try_add(offset)?.clamp(0, 1)
}

pub(super) fn thresholded(x: &Tensor, threshold: f64) -> Result<Tensor> {
    where_(x.greater(threshold)?, x, 0)
}

fn swish(x: &Tensor, alpha: f64) -> Result<Tensor> {
    if alpha == 1.0 { x.swish() } else { x.try_mul(x.try_mul(alpha)?.sigmoid()?) }
}

fn hard_sigmoid(n: &mut Node) -> Result<Kernel> {
    let alpha = n.float("alpha", 0.2)?;
    let beta = n.float("beta", 0.5)?;
    formula(n, move |x| ramp(x, alpha, beta))
}

fn celu(n: &mut Node) -> Result<Kernel> {
    with_alpha(n, 1.0, |x, alpha| {
        where_(x.greater(0)?, x, x.minimum(0)?.try_div(alpha)?.exp_m1()?.try_mul(alpha)?)
    })
}

fn selu(n: &mut Node) -> Result<Kernel> {
    let alpha = n.float("alpha", 1.673_263_2)?;
    let gamma = n.float("gamma", 1.050_701)?;
    formula(n, move |x| x.elu(alpha)?.try_mul(gamma))
}

fn shrink(n: &mut Node) -> Result<Kernel> {
    let bias = n.float("bias", 0.0)?;
    let reach = n.float("lambd", 0.5)?;
    formula(n, move |x| {
        let upper = where_(x.greater(reach)?, x.try_sub(bias)?, 0)?;
        where_(x.less(-reach)?, x.try_add(bias)?, upper)
    })
}

fn gelu(n: &mut Node) -> Result<fn(&Tensor) -> Result<Tensor>> {
    let is_approximate = n.choice("approximate", &[("none", false), ("tanh", true)])?;
    Ok(if is_approximate { Tensor::gelu_tanh } else { Tensor::gelu })
}

fn gated_gelu(n: &mut Node) -> Result<Kernel> {
    let function = gelu(n)?;
    n.binary(move |gate, x| function(&widened(gate)?)?.try_mul(x)?.to_dtype(x.dtype()))
}

fn gated_swish(n: &mut Node) -> Result<Kernel> {
    let alpha = n.float("alpha", 1.0)?;
    n.binary(move |gate, x| swish(&widened(gate)?, alpha)?.try_mul(x)?.to_dtype(x.dtype()))
}

/// Before opset 13, the axis and all after it count as one.
fn along_axis(n: &mut Node, function: fn(&Tensor, i64) -> Result<Tensor>) -> Result<Kernel> {
    let flattens = n.opset < 13;
    let axis = n.axis(if flattens { 1 } else { -1 })?;
    n.unary(move |x| {
        let first = resolve_axis(axis, x)?;
        if x.is_empty() {
            Ok(x.clone())
        } else if flattens && first + 1 < x.rank() {
            function(&flattened(x, first)?, 1)?.reshape(x.shape())
        } else {
            function(x, axis)
        }
    })
}

/// In `f16` it rounds at each step of ONNX's definition, unless the sum could overflow.
pub(super) fn softmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    let len = x.shape()[resolve_axis(axis, x)?];
    if x.dtype() != DType::F16 || x.is_empty() || len as f64 > f16::MAX.to_f64() {
        return x.softmax(axis);
    }
    let terms = x.try_sub(x.max_axis(Keep(axis))?)?.exp()?;
    terms.try_div(terms.sum_axis(Keep(axis))?.to_dtype(DType::F16)?)
}

fn hardmax(x: &Tensor, axis: i64) -> Result<Tensor> {
    let positions = count_to(x.shape()[resolve_axis(axis, x)?], DType::I64)?;
    x.argmax_axis(Keep(axis))?.equal(along(&positions, x, axis)?)?.to_dtype(x.dtype())
}

/// It drops nothing: a fixed key would drop the same elements at every step of training.
fn dropout(n: &mut Node) -> Result<Kernel> {
    let has_operands = n.opset >= 12;
    if has_operands {
        n.get::<i64>("seed")?;
    } else {
        n.get::<f64>("ratio")?;
    }
    let has_typed_mask = n.opset < 10;
    n.many(1..=if has_operands { 3 } else { 1 }, move |x| {
        let trains = x.optional_number(2)?.is_some_and(|mode| mode != 0.0);
        if trains && x.optional_number(1)? != Some(0.0) {
            return Err(misfit("training_mode is not supported"));
        }
        let dtype = if has_typed_mask { x[0].dtype() } else { DType::Bool };
        Ok(vec![x[0].clone(), Tensor::ones([0_usize; 0], dtype)?.broadcast_to(x[0].shape())?])
    })
}
