//! Activations, normalisation and losses.

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Keep, Result};
use nd_linalg::Channels;
use nd_tensor::{Tensor, where_};

use super::index::from_start;
use super::window::{channel_axis, channels};
use super::{Attributes, Built, Family, along, misfit, resolve_axis, shape_of};
use crate::graph::images::LocalResponse;

pub(super) const OPERATIONS: Family = &[
    ("Relu", |a| a.unary(Tensor::relu)),
    ("Relu6", |a| a.unary(relu6)),
    ("LeakyRelu", leaky_relu),
    ("Elu", |a| a.unary(|x| x.elu(1.0))),
    ("Selu", |a| a.unary(|x| x.elu(1.673_263_242_354_377_2)?.try_mul(1.050_700_987_355_480_5))),
    ("Sigmoid", |a| a.unary(Tensor::sigmoid)),
    ("Softplus", |a| a.unary(Tensor::softplus)),
    ("Softsign", |a| a.unary(Tensor::softsign)),
    ("Softmax", |a| a.unary(|x| x.softmax(-1))),
    ("LogSoftmax", |a| a.unary(|x| x.log_softmax(-1))),
    ("BiasAdd", add_bias),
    ("FusedBatchNorm", |a| batch_norm(a, 5)),
    ("FusedBatchNormV2", |a| batch_norm(a, 5)),
    ("FusedBatchNormV3", |a| batch_norm(a, 6)),
    ("LRN", local_response),
    ("L2Loss", |a| a.unary(|x| x.square()?.sum()?.try_mul(0.5))),
    ("SoftmaxCrossEntropyWithLogits", cross_entropy),
    ("SparseSoftmaxCrossEntropyWithLogits", sparse_cross_entropy),
];

/// Its gradient is 0 at both bounds.
fn relu6(x: &Tensor) -> Result<Tensor> {
    if !x.is_recording() {
        return x.clamp(0, 6);
    }
    where_(x.less_equal(0)?, 0, where_(x.greater_equal(6)?, 6, x)?)
}

fn leaky_relu(a: &mut Attributes) -> Result<Built> {
    let slope = a.get_or("alpha", 0.2_f32.into())?;
    a.unary(move |x| x.leaky_relu(slope))
}

fn add_bias(a: &mut Attributes) -> Result<Built> {
    let axis = channel_axis(channels(a)?);
    a.binary(move |x, bias| {
        if x.rank() < 2 || bias.rank() != 1 {
            return Err(misfit(format_args!(
                "a bias of shape {:?} does not fit {:?}",
                bias.shape(),
                x.shape()
            )));
        }
        x.try_add(along(bias, x, axis)?)
    })
}

struct BatchNorm {
    channels: Channels,
    epsilon: f64,
    /// The batch's share in the running statistics.
    share: f64,
}

impl BatchNorm {
    fn normalize(&self, [x, scale, offset, mean, variance]: [&Tensor; 5]) -> Result<Tensor> {
        let spread = |vector: &Tensor| along(vector, x, channel_axis(self.channels));
        let factor = spread(&variance.try_add(self.epsilon)?.rsqrt()?)?.try_mul(spread(scale)?)?;
        x.try_sub(spread(mean)?)?.try_mul(factor)?.try_add(spread(offset)?)
    }

    /// The last two results are for the gradient in training, and so are zeros.
    fn infer(&self, operands: [&Tensor; 5]) -> Result<Vec<Tensor>> {
        let [.., mean, variance] = operands;
        let zeros = Tensor::zeros([], mean.dtype())?.broadcast_to(mean.shape())?;
        Ok([&self.normalize(operands)?, mean, variance, &zeros, &zeros].map(Tensor::clone).into())
    }

    /// It normalises by the biased variance, and gives the unbiased one for the running statistics.
    fn train(
        &self,
        [x, scale, offset, old_mean, old_variance]: [&Tensor; 5],
    ) -> Result<Vec<Tensor>> {
        let x = x.to_dtype(scale.dtype())?;
        let channel = resolve_axis(channel_axis(self.channels), &x)?;
        let others = Vec::from_iter((0..x.rank()).filter(|&axis| axis != channel));
        let mean = x.mean_axis(Keep(&others))?;
        let variance = x.try_sub(&mean)?.square()?.mean_axis(&others)?;
        let mean = mean.ravel()?;
        let count = (x.len() / mean.len().max(1)) as f64;
        let unbiased = variance.try_mul(count / (count - 1.0).max(1.0))?;
        Ok(vec![
            self.normalize([&x, scale, offset, &mean, &variance])?,
            self.blend(old_mean, &mean)?,
            self.blend(old_variance, &unbiased)?,
            mean,
            variance,
        ])
    }

    /// The old statistics may be empty if they have no share.
    fn blend(&self, old: &Tensor, new: &Tensor) -> Result<Tensor> {
        if self.share == 1.0 {
            return Ok(new.clone());
        }
        old.reshape(new.shape())?.try_mul(1.0 - self.share)?.try_add(new.try_mul(self.share)?)
    }
}

/// A sixth result is scratch space for the gradient, and is a zero.
fn batch_norm(a: &mut Attributes, results: usize) -> Result<Built> {
    let is_training = a.get_or("is_training", true)?;
    let norm = BatchNorm {
        channels: channels(a)?,
        epsilon: a.get_or("epsilon", 1e-4_f32.into())?,
        share: a.get_or("exponential_avg_factor", 1.0)?,
    };
    let mut dtypes = vec![Some(a.get_or("U", DType::F32)?); results];
    dtypes[0] = a.dtype;
    let built = a.several(5..=5, dtypes, move |x| {
        let operands = std::array::from_fn(|k| &x[k]);
        x[1..].iter().try_for_each(|vector| shape_of::<1>(vector).map(drop))?;
        let mut results = if is_training { norm.train(operands) } else { norm.infer(operands) }?;
        results.push(Tensor::zeros([], DType::F32)?);
        Ok(results)
    })?;
    Ok(Built { shown: 1, ..built })
}

fn local_response(a: &mut Attributes) -> Result<Built> {
    let response = LocalResponse {
        reach: a.get_or("depth_radius", 5)?,
        bias: a.get_or("bias", 1.0)?,
        alpha: a.get_or("alpha", 1.0)?,
        beta: a.get_or("beta", 0.5)?,
    };
    a.unary(move |x| response.apply(x))
}

/// The second result of either cross entropy is its gradient in the logits.
fn cross_entropy(a: &mut Attributes) -> Result<Built> {
    let limit = a.limit;
    a.several(2..=2, vec![a.dtype; 2], move |x| {
        limit.check_broadcast(x)?;
        let logits = x[0].broadcast_to(&broadcast_shapes(x[0].shape(), x[1].shape())?[..])?;
        shape_of::<2>(&logits)?;
        let logs = logits.log_softmax(-1)?;
        let losses = logs.try_neg()?.try_mul(&x[1])?.sum_axis(-1)?;
        Ok(vec![losses, logs.exp()?.try_sub(&x[1])?])
    })
}

fn sparse_cross_entropy(a: &mut Attributes) -> Result<Built> {
    a.several(2..=2, vec![a.dtype; 2], |x| {
        let [batch, classes] = shape_of(&x[0])?;
        if x[1].shape() != [batch] {
            let shape = x[1].shape();
            return Err(misfit(format_args!(
                "labels of shape {shape:?} do not fit {batch} examples"
            )));
        }
        let labels = from_start(&x[1])?;
        let logs = x[0].log_softmax(-1)?;
        let losses = logs.take_along_axis(labels.expand_dims(1)?, 1)?.ravel()?.try_neg()?;
        let wanted = Tensor::one_hot(labels, classes, 1, logs.dtype())?;
        Ok(vec![losses, logs.exp()?.try_sub(wanted)?])
    })
}
