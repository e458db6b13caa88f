//! From a layer that was built here to the configuration of one of DL4J's.

use std::any::Any;

use nd_index::{INFER, Result};
use nd_nn::anatomy::{ConvKind, Margins, Padding, PoolKind, Window, each};
use nd_nn::*;
use serde_json::{Value, json};

use super::config::{merged, object};
use super::functions::write_activation;
use super::refuse;

fn lacks<T>(what: &str) -> Result<T> {
    Err(refuse(format_args!("DL4J has no {what}")))
}

/// Returns the configuration of a layer for examples of `input`, which ends in `activation`.
pub(super) fn layer(layer: &dyn Layer, input: &[usize], activation: Activation) -> Result<Value> {
    let any = layer as &dyn Any;
    let features = input.first().copied().unwrap_or(1);
    let rank = input.len().saturating_sub(1);
    let of_rank = |classes: [&'static str; 3]| {
        classes
            .get(rank.wrapping_sub(1))
            .copied()
            .map_or_else(|| lacks("such layer for this many axes"), Ok)
    };
    let mut activation = activation;
    let (class, fields) = if let Some(dense) = any.downcast_ref::<Dense>() {
        let inputs = if rank > 1 {
            input.iter().fold(1_usize, |len, &next| len.saturating_mul(next))
        } else {
            features
        };
        ("DenseLayer", json!({ "nin": inputs, "nout": dense.units, "hasBias": dense.bias }))
    } else if let Some(embedding) = any.downcast_ref::<Embedding>() {
        let class = if input.is_empty() { "EmbeddingLayer" } else { "EmbeddingSequenceLayer" };
        (
            class,
            json!({ "nin": embedding.count, "nout": embedding.units, "hasBias": embedding.bias, "inferInputLength": true }),
        )
    } else if let Some(conv) = any.downcast_ref::<Conv>() {
        let (class, filters) = match (conv.kind, rank) {
            (ConvKind::Plain { groups: 1 }, _) => (
                of_rank(["Convolution1DLayer", "ConvolutionLayer", "Convolution3D"])?,
                conv.filters,
            ),
            (ConvKind::Depthwise, 2) => {
                ("DepthwiseConvolution2D", features.saturating_mul(conv.filters))
            }
            (ConvKind::Transposed, 2) => ("Deconvolution2D", conv.filters),
            (ConvKind::Transposed, 3) => ("Deconvolution3D", conv.filters),
            _ => {
                return lacks(
                    "grouped convolution, and no depthwise or transposed one for this many axes",
                );
            }
        };
        let sizes = json!({ "nin": features, "nout": filters, "hasBias": conv.bias, "depthMultiplier": conv.filters });
        (class, merged(sizes, window(&conv.window, rank)?))
    } else if let Some(conv) = any.downcast_ref::<SeparableConv>().filter(|_| rank == 2) {
        let sizes = json!({ "nin": features, "nout": conv.filters, "hasBias": conv.bias, "depthMultiplier": conv.multiplier });
        ("SeparableConvolution2D", merged(sizes, window(&conv.window, rank)?))
    } else if let Some(pool) = any.downcast_ref::<Pool>() {
        if pool.window.padding == Padding::Causal
            || rank == 3 && matches!(pool.kind, PoolKind::Norm(_))
        {
            return lacks("such pooling");
        }
        let fields = merged(
            pool_kind(pool.kind)?,
            json!({ "avgPoolIncludePadInDivisor": false, "eps": 1e-8 }),
        );
        (
            of_rank(["Subsampling1DLayer", "SubsamplingLayer", "Subsampling3DLayer"])?,
            merged(fields, window(&pool.window, rank)?),
        )
    } else if let Some(GlobalPool(kind)) = any.downcast_ref() {
        ("GlobalPoolingLayer", merged(pool_kind(*kind)?, json!({ "collapseDimensions": true })))
    } else if let Some(ZeroPad(margins)) = any.downcast_ref() {
        (
            of_rank(["ZeroPadding1DLayer", "ZeroPaddingLayer", "ZeroPadding3DLayer"])?,
            json!({ "padding": both_sides(margins, rank)? }),
        )
    } else if let Some(Crop(margins)) = any.downcast_ref() {
        (
            of_rank(["Cropping1D", "Cropping2D", "Cropping3D"])?,
            json!({ "cropping": both_sides(margins, rank)? }),
        )
    } else if let Some(Upsample(factors)) = any.downcast_ref() {
        (
            of_rank(["Upsampling1D", "Upsampling2D", "Upsampling3D"])?,
            json!({ "size": at_least_two(each("factor", factors, rank)?, 1) }),
        )
    } else if let Some(norm) = any.downcast_ref::<BatchNorm>().filter(|_| rank < 3) {
        (
            "BatchNormalization",
            json!({ "nin": features, "nout": features, "decay": norm.decay, "eps": norm.epsilon, "useLogStd": false }),
        )
    } else if let Some(norm) = any.downcast_ref::<LocalResponseNorm>().filter(|_| rank == 2) {
        (
            "LocalResponseNormalization",
            json!({ "n": norm.size, "k": norm.k, "alpha": norm.alpha, "beta": norm.beta }),
        )
    } else if let Some(dropout) = any.downcast_ref::<Dropout>() {
        let class = if dropout.drops_channels && rank > 0 { "SpatialDropout" } else { "Dropout" };
        ("DropoutLayer", json!({ "idropout": object(class, json!({ "p": 1.0 - dropout.rate })) }))
    } else if any.is::<Activation>() {
        ("ActivationLayer", json!({}))
    } else if any.is::<PRelu>() {
        let shape = [&[features], &vec![1; rank][..]].concat();
        (
            "PReLULayer",
            json!({ "inputShape": shape, "sharedAxes": Vec::from_iter(2..rank + 2), "nin": features, "nout": features }),
        )
    } else if let Some(rnn) = any.downcast_ref::<SimpleRnn>() {
        activation = rnn.activation;
        ("SimpleRnn", json!({ "nin": features, "nout": rnn.units, "rnnDataFormat": "NCW" }))
    } else if let Some(lstm) = any.downcast_ref::<Lstm>() {
        activation = lstm.activation;
        let gates = write_activation(lstm.gate_activation)?;
        let fields = json!({ "nin": features, "nout": lstm.units, "gateActivationFn": gates, "rnnDataFormat": "NCW" });
        (if lstm.has_peepholes { "GravesLSTM" } else { "LSTM" }, fields)
    } else if let Some(both) = any.downcast_ref::<Bidirectional>() {
        return bidirectional(both, input);
    } else if let Some(attention) =
        any.downcast_ref::<Attention>().filter(|attention| !attention.causal)
    {
        let size = attention.units / attention.heads;
        let sizes = json!({ "nin": features, "nout": attention.units, "nheads": attention.heads, "headSize": size });
        (
            "SelfAttentionLayer",
            merged(sizes, json!({ "projectInput": true, "weightInit": "XAVIER" })),
        )
    } else if let Some(vae) = any.downcast_ref::<Vae>() {
        activation = vae.activation;
        ("VariationalAutoencoder", variational(vae, features)?)
    } else {
        return lacks("such layer");
    };
    let shared = json!({ "activationFn": write_activation(activation)?, "weightInitFn": object("WeightInitXavier", json!({})) });
    Ok(object(class, merged(shared, fields)))
}

/// The layers of one spatial axis have settings for two.
fn at_least_two(mut values: Vec<usize>, fill: usize) -> Vec<usize> {
    values.resize(values.len().max(2), fill);
    values
}

fn window(window: &Window, rank: usize) -> Result<Value> {
    let (mode, padding) = match &window.padding {
        Padding::Even(padding) => ("Truncate", &padding[..]),
        Padding::Same => ("Same", &[0][..]),
        Padding::Causal if rank == 1 => ("Causal", &[0][..]),
        Padding::Causal => return lacks("causal padding for this many axes"),
    };
    let setting = |values: &[usize], fill| {
        each("setting", values, rank).map(|values| at_least_two(values, fill))
    };
    Ok(json!({
        "convolutionMode": mode,
        "kernelSize": setting(&window.size, 1)?,
        "stride": setting(&window.stride, 1)?,
        "dilation": setting(&window.dilation, 1)?,
        "padding": setting(padding, 0)?,
    }))
}

fn pool_kind(kind: PoolKind) -> Result<Value> {
    Ok(match kind {
        PoolKind::Max => json!({ "poolingType": "MAX" }),
        PoolKind::Average => json!({ "poolingType": "AVG" }),
        PoolKind::Sum => json!({ "poolingType": "SUM" }),
        PoolKind::Norm(p) if p >= 1.0 && p.fract() == 0.0 => {
            json!({ "poolingType": "PNORM", "pnorm": p as usize })
        }
        PoolKind::Norm(_) => return lacks("pooling by a norm that is not whole"),
    })
}

fn both_sides(Margins([before, after]): &Margins, rank: usize) -> Result<Vec<usize>> {
    Ok(each("margin", before, rank)?
        .into_iter()
        .zip(each("margin", after, rank)?)
        .flat_map(<[usize; 2]>::from)
        .collect())
}

fn bidirectional(both: &Bidirectional, input: &[usize]) -> Result<Value> {
    let inner = &*both.layer as &dyn Any;
    if !inner.is::<Lstm>() && !inner.is::<SimpleRnn>() {
        return lacks("bidirectional form of this layer");
    }
    let mut one = layer(&*both.layer, input, Activation::Identity)?;
    if both.last_step {
        one = object("LastTimeStep", json!({ "underlying": one }));
    }
    let mode = match both.directions {
        Directions::Add => "ADD",
        Directions::Multiply => "MUL",
        Directions::Average => "AVERAGE",
        _ => "CONCAT",
    };
    Ok(object("Bidirectional", json!({ "fwd": one, "bwd": one, "mode": mode })))
}

fn variational(vae: &Vae, features: usize) -> Result<Value> {
    if vae.encoder.is_empty() || vae.decoder.is_empty() {
        return lacks("variational autoencoder without hidden layers");
    }
    let (class, activation) = match vae.reconstruction {
        Reconstruction::Bernoulli => ("BernoulliReconstructionDistribution", Activation::Sigmoid),
        _ => ("GaussianReconstructionDistribution", Activation::Identity),
    };
    Ok(json!({
        "nin": features,
        "nout": vae.code,
        "encoderLayerSizes": vae.encoder,
        "decoderLayerSizes": vae.decoder,
        "outputDistribution": object(class, json!({ "activationFn": write_activation(activation)? })),
        "pzxActivationFn": write_activation(Activation::Identity)?,
        "numSamples": 1,
    }))
}

/// Returns what flattens examples of `input` for a dense layer, if they need it.
pub(super) fn flattening(input: &[usize]) -> Result<Value> {
    Ok(match *input {
        [_] | [_, _] => Value::Null,
        [channels, height, width] => object(
            "CnnToFeedForwardPreProcessor",
            json!({ "numChannels": channels, "inputHeight": height, "inputWidth": width, "format": "NCHW" }),
        ),
        [channels, depth, height, width] => object(
            "Cnn3DToFeedForwardPreProcessor",
            json!({ "numChannels": channels, "inputDepth": depth, "inputHeight": height, "inputWidth": width, "isNCDHW": true }),
        ),
        _ => return lacks("dense layer for this many axes"),
    })
}

/// Returns the configuration of a vertex that gives examples of `result`. `sequence` is the network's input whose
/// steps it goes by.
pub(super) fn vertex(vertex: &Vertex, result: &[usize], sequence: Option<&str>) -> Result<Value> {
    let element_wise = |op: &str| ("ElementWiseVertex", json!({ "op": op }));
    let (class, fields) = match *vertex {
        Vertex::Concat => ("MergeVertex", json!({ "mergeAxis": 1 })),
        Vertex::Add => element_wise("Add"),
        Vertex::Subtract => element_wise("Subtract"),
        Vertex::Multiply => element_wise("Product"),
        Vertex::Average => element_wise("Average"),
        Vertex::Max => element_wise("Max"),
        Vertex::Distance => ("L2Vertex", json!({ "eps": 1e-8 })),
        Vertex::Stack => ("StackVertex", json!({})),
        Vertex::Unstack { index, count } => {
            ("UnstackVertex", json!({ "from": index, "stackSize": count }))
        }
        Vertex::Subset(ref features) => {
            ("SubsetVertex", json!({ "from": features.start, "to": features.end - 1 }))
        }
        Vertex::Scale(factor) => ("ScaleVertex", json!({ "scaleFactor": factor })),
        Vertex::Shift(term) => ("ShiftVertex", json!({ "shiftFactor": term })),
        Vertex::L2Normalize => ("L2NormalizeVertex", json!({ "eps": 1e-8 })),
        Vertex::Flatten | Vertex::Reshape(_) if !result.contains(&INFER) => {
            let shape =
                Vec::from_iter([-1].into_iter().chain(result.iter().map(|&len| len as i64)));
            ("ReshapeVertex", json!({ "reshapeOrder": "c", "newShape": shape }))
        }
        Vertex::LastStep => ("LastTimeStepVertex", json!({ "maskArrayInputName": sequence })),
        Vertex::Reverse => ("ReverseTimeSeriesVertex", json!({})),
        Vertex::RepeatOverTime if sequence.is_some() => {
            ("DuplicateToTimeSeriesVertex", json!({ "inputName": sequence }))
        }
        _ => {
            return lacks(
                "such vertex for a length that is open, or for the steps of another layer",
            );
        }
    };
    Ok(object(class, fields))
}
