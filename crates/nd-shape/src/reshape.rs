//! Giving the same elements another shape without moving them.

use alloc::format;
use alloc::string::ToString;

use crate::layout::check_shape;
use crate::{Dims, Error, ErrorKind, Layout, Order, Result, Shape};

/// Stands in a new shape for the one length that follows from the others: NumPy's `-1`.
pub const INFER: usize = usize::MAX;

/// Returns `shape` with any [`INFER`] filled in, checked to hold `len` elements.
///
/// # Errors
/// Fails when it cannot hold them, or the inferred length is ambiguous.
pub fn resolve_shape(operation: &'static str, shape: &[usize], len: usize) -> Result<Dims> {
    let mut resolved: Dims = shape.iter().map(|&n| if n == INFER { 1 } else { n }).collect();
    check_shape(operation, &resolved)?;
    let known: usize = resolved.iter().product();
    let mut inferred = (0..shape.len()).filter(|&axis| shape[axis] == INFER);
    let reason = match (inferred.next(), inferred.next()) {
        (None, _) if known == len => return Ok(resolved),
        (Some(axis), None) if known != 0 && len.is_multiple_of(known) => {
            resolved[axis] = len / known;
            return Ok(resolved);
        }
        (Some(_), Some(_)) => ": only one length can be inferred",
        (Some(_), None) if known == 0 => ": a length cannot be inferred beside a 0",
        _ => "",
    };
    let text = format!("{shape:?}").replace(&INFER.to_string(), "INFER");
    let kind = ErrorKind::Length { shape: shape.into(), len };
    Err(Error::new(
        operation,
        kind,
        format_args!("cannot arrange {len} elements as {text}{reason}"),
    ))
}

impl Layout {
    /// Returns the layout of `shape` whose elements, read in `order`, are this one's in `order`.
    /// One length may be [`INFER`].
    ///
    /// # Errors
    /// Fails when the numbers of elements differ, and with [`ErrorKind::NeedsCopy`] when no
    /// strides can express the result.
    pub fn reshape(&self, shape: impl Shape, order: Order) -> Result<Self> {
        let shape = resolve_shape("reshape", shape.lengths(), self.len())?;
        self.restride(&shape, order).ok_or_else(|| {
            let (from, strides) = self.parts();
            let message = format_args!(
                "shape {from:?} with strides {strides:?} cannot be viewed as {shape:?} \
                 in {order:?} order without a copy"
            );
            Error::new("reshape", ErrorKind::NeedsCopy, message)
        })
    }

    /// Like [`reshape`](Self::reshape), but returns `None` for any failure and takes no [`INFER`].
    #[doc(hidden)]
    pub fn restride(&self, shape: &[usize], order: Order) -> Option<Self> {
        let mut result = Self::contiguous(shape, order).ok().filter(|r| r.len() == self.len())?;
        if self.is_contiguous(order) {
            return Some(result);
        }

        // New axes are cut, fastest first, from a run of evenly spaced elements. A run that does
        // not divide evenly must be continued by the next old axis.
        let (old_shape, old_strides) = self.parts();
        let mut old_axes = order.fastest_first(self.rank()).filter(|&axis| old_shape[axis] != 1);
        let (mut run, mut step) = (1_usize, 1_isize);
        let strides = result.parts_mut().1;
        for axis in order.fastest_first(shape.len()) {
            while !run.is_multiple_of(shape[axis]) {
                let old = old_axes.next()?;
                if run == 1 {
                    step = old_strides[old];
                } else if step.checked_mul(run as isize) != Some(old_strides[old]) {
                    return None;
                }
                run *= old_shape[old];
            }
            strides[axis] = step;
            run /= shape[axis];
            if run > 1 {
                step *= shape[axis] as isize;
            }
        }
        Some(result)
    }
}
