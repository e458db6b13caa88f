//! Our own loops for small matrices, where a library's set-up costs more than the arithmetic.
//!
//! They allocate nothing for each matrix. Each gives `None` for what it cannot do, and leaves it to the
//! back end's path, which also explains what is wrong.

mod eliminate;
mod factors;
mod householder;
mod jacobi;

pub(super) use self::eliminate::{cholesky, det, inv, solve};
pub(super) use self::householder::qr;
pub(super) use self::jacobi::{eigh, svd};

/// The most rows, columns or right-hand sides of a small matrix.
const MAX_ORDER: usize = 12;
/// The most rows or columns for Jacobi's method. Beyond this, it loses to the back ends'.
const MAX_JACOBI_ORDER: usize = 6;
