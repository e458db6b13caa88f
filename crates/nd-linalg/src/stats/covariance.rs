//! Covariance and correlation matrices.

use nd_index::internal::{During, greater, lesser};
use nd_index::{
    Array, ArrayRef, Complex64, Element, Error, Float, Keep, Ordered, Position, Result, Zip,
};

use crate::wide::{Wide, share};
use crate::{Ddof, ProductExt, ReduceExt};

pub(super) fn cov<T: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    ddof: Ddof,
    axis: impl Position,
) -> Result<Array<Wide<T>>> {
    if array.rank() != 2 {
        return Err(Error::rank(operation, array.shape(), "a matrix"));
    }
    let samples = array.move_axis(axis, 0).during(operation)?;
    let mut centred = Zip::of(operation, samples).checked_map(T::cast::<Wide<T>>)?;
    centred -= centred.mean_axis(Keep(0))?.into_cast::<Wide<T>>();
    let products = match T::DTYPE.is_complex() {
        true => centred.t().matmul(&centred.map(|z| z.cast::<Complex64>().conj().cast())),
        false => centred.t().matmul(&centred),
    };
    let (mut products, count) =
        (products.during(operation)?, centred.shape()[0].saturating_sub(ddof.0));
    products.map_inplace(move |product| share(product, count as f64));
    Ok(products)
}

pub(super) fn corrcoef<T: Ordered>(
    array: &ArrayRef<T>,
    axis: impl Position,
) -> Result<Array<T::Norm>> {
    let covariances = cov("corrcoef", array, Ddof(0), axis)?;
    let deviations = covariances.diagonal(0)?.map(|variance| variance.cast::<f64>().sqrt());
    Zip::new((&covariances, &deviations, deviations.expand_dims(1)?))?.checked_map(
        |(covariance, a, b)| {
            T::Norm::from_f64(lesser(greater(covariance.cast::<f64>() / (a * b), -1.0), 1.0))
        },
    )
}
