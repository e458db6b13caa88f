//! TensorFlow's frozen graphs.

mod agreement;
mod case;
mod damage;
mod forge;
mod manual;
mod running;
