//! TensorFlow's frozen graphs.

mod agreement;
mod case;
mod damage;
mod forge;
mod invalid;
mod manual;
mod running;
