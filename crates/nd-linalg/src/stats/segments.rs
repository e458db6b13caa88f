//! Reductions by segment, as scatters.

use nd_index::internal::{During, resolve_axis};
use nd_index::{
    Array, ArrayRef, Dims, Element, Error, ErrorKind, IndexArray, IndexInt, Position, Result,
    Scatter,
};

/// Combines the positions of `axis` into `count` segments, each starting from `identity`.
pub(super) fn segments<T: Element, A: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    (how, identity): (Scatter, A),
    ids: impl IndexArray,
    count: usize,
    axis: impl Position,
) -> Result<Array<A>> {
    let (axis, ids) = (resolve_axis(operation, axis, array.rank())?, ids.positions());
    if ids.shape() != [array.shape()[axis]] {
        let (shape, ids) = (array.shape(), ids.shape());
        let message = format_args!("ids of shape {ids:?} do not match axis {axis} of {shape:?}");
        return Err(Error::shapes(operation, shape, ids, message));
    }
    if let Some(index) = ids.iter().map(|id| id.exact()).find(|id| !(0..count as i128).contains(id))
    {
        let message = format_args!("id {index} is out of range for {count} segments");
        return Err(Error::new(operation, ErrorKind::index(index, axis, count), message));
    }
    let mut shape = Dims::from(array.shape());
    shape[axis] = count;
    let mut results = Array::try_full(shape, identity).during(operation)?;
    let scattered = match const { T::DTYPE as u8 == A::DTYPE as u8 } {
        true => results.scatter(how, ids, array.retype::<A>(), axis),
        false => results.scatter(how, ids, array.cast::<A>(), axis),
    };
    scattered.during(operation).map(|()| results)
}

/// Returns how many of `ids` name each of `count` segments.
pub(super) fn counts_along(ids: impl IndexArray, count: usize) -> Result<Array<f64>> {
    let mut counts = Array::try_zeros([count])?;
    counts.scatter(Scatter::Add, ids, 1.0, 0).map(|()| counts)
}
