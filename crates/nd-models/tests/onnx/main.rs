//! ONNX models.

mod agreement;
mod control;
mod damage;
mod errors;
mod external;
mod limits;
mod pitfalls;
mod table;
mod training;
mod write;
