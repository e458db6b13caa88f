//! What a tensor does beyond the typed operations: its types, its memory and its errors. The oracle
//! compares each operation's values with NumPy's.

mod elementwise;
mod errors;
mod ownership;
mod random;
mod rules;
mod solves;
mod types;
mod views;
