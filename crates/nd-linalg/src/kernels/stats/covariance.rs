//! Covariance and correlation matrices.

use nd_index::During;
use nd_index::kernel::{greater, lesser};
use nd_index::resolve::AxisSet;
use nd_index::{
    Array, ArrayRef, Complex64, Element, Error, Float, Keep, Ordered, Position, Result, Zip,
};

use crate::kernels::reduce::norms::scales;
use crate::wide::{Wide, WideNorm, deviation};
use crate::{Ddof, ProductExt, ReduceExt};

/// The sums of products of the centred variables, each of which was scaled to near 1.
struct Products<T: Element> {
    sums: Array<Wide<T>>,
    /// What each variable was multiplied by.
    scales: Array<WideNorm<T>>,
    samples: usize,
}

impl<T: Element> Products<T> {
    fn new(array: &ArrayRef<T>, axis: impl Position) -> Result<Self> {
        if array.rank() != 2 {
            return Err(Error::rank("cov", array.shape(), "a matrix"));
        }
        Self::of_rows(&array.move_axis(axis, 0)?)
    }

    #[inline(never)]
    fn of_rows(samples: &ArrayRef<T>) -> Result<Self> {
        let scales = scales(samples, AxisSet::of(&[0]))?;
        // Deviations from one sample are exact where they are small, and all zero for a constant.
        let mut centred =
            Zip::new((samples, samples.slice_axis(..1, 0)?, &scales))?
                .up_to_avx2()
                .checked_map(|(x, first, scale)| deviation::<T, Wide<T>>(x, first, scale.cast()))?;
        centred -= centred.mean_axis(Keep(0))?.try_into_cast::<Wide<T>>()?;
        let sums = if const { T::DTYPE.is_complex() } {
            let conjugate = |z: Wide<T>| z.cast::<Complex64>().conj().cast();
            centred.t().matmul(&*Zip::of("cov", &centred).up_to_avx2().checked_map(conjugate)?)
        } else {
            centred.t().matmul(&centred)
        };
        Ok(Self { sums: sums?, scales, samples: samples.shape()[0] })
    }
}

pub(super) fn cov<T: Element>(
    array: &ArrayRef<T>,
    ddof: Ddof,
    axis: impl Position,
) -> Result<Array<T::Mean>> {
    let Products { sums, scales, samples } = Products::new(array, axis).during("cov")?;
    let freedom = samples.saturating_sub(ddof.0) as f64;
    Zip::named("cov", (&sums, &scales, scales.t()))?.seldom().map_row_major(|(sum, a, b)| {
        // With the scales on either side of 1, their product is in range, and else each quotient.
        let [a, b] = [a, b].map(Float::to_f64);
        let mean = sum.cast::<Complex64>() / freedom;
        (if (a < 1.0) == (b < 1.0) { mean / a / b } else { mean / (a * b) }).cast()
    })
}

pub(super) fn corrcoef<T: Ordered>(
    array: &ArrayRef<T>,
    axis: impl Position,
) -> Result<Array<T::Norm>> {
    let sums = Products::new(array, axis).during("corrcoef")?.sums;
    let lengths = Zip::of("corrcoef", sums.diagonal(0)?)
        .seldom()
        .checked_map(|squares| squares.cast::<f64>().sqrt())?;
    Zip::named("corrcoef", (&sums, &lengths, lengths.expand_dims(1)?))?.seldom().checked_map(
        |(sum, a, b)| T::Norm::from_f64(lesser(greater(sum.cast::<f64>() / (a * b), -1.0), 1.0)),
    )
}
