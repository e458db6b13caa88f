//! What follows a convolution in most networks, done before its results leave the cache.

use nd_index::Float;
use nd_index::kernel::{greater, lesser};

/// A scale, a shift and then bounds, for one filter's results: a batch norm or a bias, and a rectifier.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Finish<T> {
    pub scale: T,
    pub shift: T,
    pub least: T,
    pub most: T,
}

/// It changes nothing, not even the sign of a zero.
impl<T: Float> Default for Finish<T> {
    fn default() -> Self {
        Self { scale: T::ONE, shift: -T::ZERO, least: T::NEG_INFINITY, most: T::INFINITY }
    }
}

impl<T: Float> Finish<T> {
    #[inline(always)]
    pub(super) fn apply(self, sum: T) -> T {
        lesser(greater(sum * self.scale + self.shift, self.least), self.most)
    }
}
