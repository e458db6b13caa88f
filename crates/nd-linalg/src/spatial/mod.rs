//! Data that lies in space: convolution and pooling, images, and the search for near points.

pub(crate) mod image;
pub(crate) mod kd_tree;
pub(crate) mod sliding;
