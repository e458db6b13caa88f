//! Neural networks and their training.
//!
//! ```
//! use nd_index::array;
//! use nd_nn::{Activation, Dataset, Dense, Loss, Network, Trainer, Updater};
//! use nd_random::Rng;
//! use nd_tensor::Tensor;
//!
//! let points = Tensor::from(array![[0, 0], [0, 1], [1, 0], [1, 1]]);
//! let mut net = Network::sequential([2])
//!     .layer(Dense::new(8).activation(Activation::Tanh))
//!     .layer(Dense::new(2))
//!     .build(&mut Rng::new(1))?;
//! let training = Dataset::new(&points, array![0, 1, 1, 0]);
//! Trainer::new(Loss::SoftmaxCrossEntropy, Updater::adam(0.05)).epochs(100).fit(&mut net, &training)?;
//! assert_eq!(net.output(&points)?.argmax_axis(1)?.view::<i64>()?, array![0, 1, 1, 0]);
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! # Shapes
//! Axis 0 is the batch, and axis 1 the features or channels: images are `[batch, channels, height, width]`, and
//! sequences `[batch, features, time]`, as in DL4J. A mask is `[batch, time]`, and is 0 at the steps to skip.
//! [`Sequential::channels`] puts the features last.

#![forbid(unsafe_code)]

mod activation;
mod context;
mod data;
mod init;
mod layer;
mod layers;
mod loss;
mod network;
mod normalizer;
mod training;

pub use activation::Activation;
pub use context::{Context, Mode};
pub use data::{Data, Dataset, Inputs};
pub use init::Init;
pub use layer::{Layer, Parameter, Parameters};
pub use layers::{
    Attention, BatchNorm, Bidirectional, Conv, Crop, Dense, Directions, Dropout, Embedding,
    GlobalPool, Gru, LayerNorm, LocalResponseNorm, Lstm, PRelu, Pool, Reconstruction,
    SeparableConv, SimpleRnn, Upsample, Vae, Vertex, ZeroPad,
};
pub use loss::Loss;
pub use network::{Applied, Graph, Network, Sequential, Stream};
pub use normalizer::Normalizer;
pub use training::{
    Clipping, History, Learning, Penalty, Progress, Schedule, Trainer, Updater, UpdaterState,
    clip_norm,
};

/// What `nd-models` reads and writes networks by. It is no part of the API.
#[doc(hidden)]
pub mod anatomy {
    pub use crate::context::{Advance, Scan};
    pub use crate::layer::Role;
    pub use crate::layers::conv::ConvKind;
    pub use crate::layers::per_feature;
    pub use crate::layers::pool::PoolKind;
    pub use crate::layers::resize::Margins;
    pub use crate::layers::window::{Padding, Window, each};
    pub use crate::network::pass::{inward, outward};
    pub use crate::network::{Input, Node, Output};
    pub use crate::training::schedule::Curve;
    pub use crate::training::step::{Descent, Order};
    pub use crate::training::updater::{Moments, Rule};
}
