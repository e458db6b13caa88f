//! From a vertex's configuration to a layer that does what DL4J did.

mod dense;
mod part;
mod preprocessor;
mod sequence;
mod spatial;
mod vertex;

use std::fmt;

use nd_index::Result;
use nd_linalg::Channels;
use nd_nn::anatomy::{inward, outward};
use nd_nn::{Activation, Context, Layer};
use nd_tensor::Tensor;
use serde_json::Value;

pub(super) use self::part::Part;
use super::Options;
use super::config::Config;
use super::layout::Slot;

/// Where a layer stands.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) options: &'a Options,
    /// Whether it is an output that no other vertex takes. Its activation is then left to the network, for the loss.
    pub(super) is_last: bool,
    /// Whether a wrapper hands it the mask, which an LSTM otherwise ignores.
    pub(super) is_handed_mask: bool,
}

/// Returns what the vertex `config` does, with its preprocessor.
pub(super) fn vertex(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    if config.class() != "LayerVertex" {
        return vertex::read(config);
    }
    let mut part = layer(config.part("layerConf")?.part("layer")?, site)?;
    let channels = part.channels;
    if channels == Channels::Last {
        part.takes
            .iter_mut()
            .filter(|shape| shape.len() > 1)
            .for_each(|shape| shape.rotate_left(1));
        part = part.first(move |x, _| inward(x, channels));
        if !site.is_last {
            part =
                Part { channels: Channels::First, ..part.then(move |y, _| outward(&y, channels)) };
        }
    }
    config.get("preProcessor").into_iter().try_fold(part, preprocessor::put_before)
}

fn layer(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    let full_name = config.text("@class").unwrap_or("");
    let mut names = [full_name].into_iter().chain(full_name.rsplit(['.', '$']).next());
    if let Some(make) = names.find_map(|name| site.options.layers.get(name)) {
        let own = make(config)?;
        let inputs = Vec::from_iter(config.count("nin").ok());
        let slots = own.parameters(&inputs)?.into_iter().map(Slot::column_major).collect();
        return Ok(Part::shared(own).slots(slots));
    }
    let part = match config.class() {
        "DenseLayer" => dense::dense(config, site),
        "OutputLayer" | "CenterLossOutputLayer" => dense::output(config, site),
        "RnnOutputLayer" => dense::rnn_output(config),
        "LossLayer" | "RnnLossLayer" | "CnnLossLayer" | "Cnn3DLossLayer" => dense::loss(config),
        "AutoEncoder" => dense::auto_encoder(config, site),
        "VariationalAutoencoder" => dense::variational(config),
        "EmbeddingLayer" | "EmbeddingSequenceLayer" => return dense::embedding(config),
        "ElementWiseMultiplicationLayer" => dense::element_wise(config),
        "ActivationLayer" => return Ok(Part::of(config.activation("activationFn")?)),
        "PReLULayer" => return dense::prelu(config),
        "DropoutLayer" => Ok(dense::dropout_layer(config)),

        "ConvolutionLayer"
        | "Convolution2D"
        | "Convolution1DLayer"
        | "Convolution1D"
        | "Convolution3D"
        | "Deconvolution2D"
        | "Deconvolution3D"
        | "DepthwiseConvolution2D" => spatial::convolution(config, site),
        "SeparableConvolution2D" => spatial::separable(config),
        "SubsamplingLayer" | "Pooling2D" | "Subsampling1DLayer" | "Pooling1D"
        | "Subsampling3DLayer" => spatial::pool(config),
        "GlobalPoolingLayer" => return spatial::global_pool(config),
        "BatchNormalization" => return spatial::batch_norm(config),
        "LocalResponseNormalization" => return spatial::local_response_norm(config),
        "ZeroPaddingLayer" | "ZeroPadding1DLayer" | "ZeroPadding3DLayer" | "Cropping1D"
        | "Cropping2D" | "Cropping3D" | "Upsampling1D" | "Upsampling2D" | "Upsampling3D" => {
            return spatial::resize(config);
        }
        "Yolo2OutputLayer" => return spatial::yolo(config),
        "SpaceToDepthLayer" => return spatial::space_to_depth(config),

        "SimpleRnn" => sequence::simple_rnn(config),
        "LSTM" | "GravesLSTM" => sequence::lstm(config, site),
        "GravesBidirectionalLSTM" => sequence::graves_bidirectional(config),
        "RepeatVector" => sequence::repeat(config),
        "SelfAttentionLayer" => return sequence::attention(config),
        "MaskLayer" => return Ok(Part::of(Activation::Identity).zeroing_masked()),
        "Bidirectional" => return sequence::bidirectional(config, site),
        "LastTimeStep" => return sequence::last_step(config, site),
        "TimeDistributed" => return sequence::time_distributed(config, site),
        "MaskZeroLayer" => return sequence::mask_zero(config, site),
        "FrozenLayer" | "FrozenLayerWithBackprop" => return wrapped(config, site),
        _ => return Err(config.unknown("layer")),
    }?;
    // The layers that have not returned by now are those that drop some of their input.
    Ok(match dense::dropout(config) {
        Some(dropout) => part.first(move |x, cx| dropout.forward(x, cx)),
        None => part,
    })
}

/// Returns what the layer within `config` does.
fn wrapped(config: Config<'_>, site: Site<'_>) -> Result<Part> {
    layer(config.wrapped().map_or_else(|| config.part("underlying"), Ok)?, site)
}

/// A layer or a vertex that was made in DL4J.
pub(super) struct Imported {
    /// That of its vertex.
    pub(super) config: Value,
    pub(super) part: Part,
}

/// It is the name of its class, which a network's summary and errors show.
impl fmt::Debug for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let vertex = Config(&self.config);
        let shown = vertex
            .layer()
            .and_then(|layer| layer.nest().find(|layer| !layer.class().starts_with("Frozen")));
        f.write_str(shown.unwrap_or(vertex).class().rsplit('.').next().unwrap_or(""))
    }
}

impl Layer for Imported {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        self.part.forward(x, cx)
    }

    fn final_activation(&self) -> Activation {
        self.part.activation
    }

    fn takes_positions(&self) -> bool {
        self.part.takes_positions()
    }

    fn core(&self) -> Option<&dyn Layer> {
        self.part.core.as_deref()
    }
}
