//! Networks and their training.

mod building;
mod gradients;
mod joint_losses;
mod normalizers;
mod own_layers;
mod sequences;
mod support;
mod training;
mod updaters;
mod values;
