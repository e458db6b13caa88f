//! Networks and their training.

mod building;
mod gradients;
mod normalizers;
mod sequences;
mod support;
mod training;
mod updaters;
mod values;
