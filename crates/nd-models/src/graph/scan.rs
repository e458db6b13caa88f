//! Running totals that may leave out the element itself, or start from the end.

use nd_index::Result;
use nd_tensor::{Tensor, concat};

#[derive(Clone, Copy)]
pub(crate) struct Scan {
    pub(crate) is_exclusive: bool,
    pub(crate) is_reversed: bool,
}

impl Scan {
    pub(crate) fn sum(self, x: &Tensor, axis: i64) -> Result<Tensor> {
        self.run(x, 0, |x| x.cumsum(axis), axis)
    }

    pub(crate) fn product(self, x: &Tensor, axis: i64) -> Result<Tensor> {
        self.run(x, 1, |x| x.cumprod(axis), axis)
    }

    /// An exclusive total starts from `identity`.
    fn run(
        self,
        x: &Tensor,
        identity: i64,
        function: impl Fn(&Tensor) -> Result<Tensor>,
        axis: i64,
    ) -> Result<Tensor> {
        let turn = |x: Tensor| if self.is_reversed { x.flip(axis) } else { Ok(x) };
        let mut totals = function(&turn(x.clone())?)?;
        if self.is_exclusive && !totals.is_empty() {
            let start =
                Tensor::full(totals.slice_axis(..1, axis)?.shape(), identity, totals.dtype())?;
            totals = concat([start, totals.slice_axis(..-1, axis)?], axis)?;
        }
        turn(totals)
    }
}
