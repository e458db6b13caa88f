//! Where to cut an axis.

use alloc::vec::Vec;

use crate::sealed::Sealed;
use crate::{Error, ErrorKind, Position, Result};

/// How `split` cuts an axis: a number of equal parts, or a list of the positions to cut before.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how to split an axis",
    note = "write a number of equal parts, as in `3`, or positions, as in `[2, 5]`"
)]
pub trait Sections: Sealed {
    /// Returns where each part ends, ascending up to `len`.
    #[doc(hidden)]
    fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>>;
}

/// Returns the place in `0..=len` that `position` names.
///
/// # Errors
/// Fails when there is none.
pub fn resolve_cut(
    op: &'static str,
    position: impl Position,
    axis: usize,
    len: usize,
) -> Result<usize> {
    let index = position.exactly();
    let place = if index < 0 { index + len as i128 } else { index };
    usize::try_from(place).ok().filter(|&place| place <= len).ok_or_else(|| {
        let message = format_args!("cannot cut at {index} on axis {axis} of length {len}");
        Error::new(op, ErrorKind::Index { index, axis, len }, message)
    })
}

macro_rules! counts {
    ($($int:ty)*) => {$(
        impl Sections for $int {
            fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>> {
                equal_ends(operation, self.exactly(), axis, len)
            }
        }
    )*};
}

counts!(i32 i64 isize usize);

fn equal_ends(operation: &'static str, count: i128, axis: usize, len: usize) -> Result<Vec<usize>> {
    let Some(count) = usize::try_from(count).ok().filter(|&n| n > 0 && len.is_multiple_of(n))
    else {
        let message =
            format_args!("axis {axis} of length {len} does not divide into {count} equal parts");
        return Err(Error::invalid(operation, message));
    };
    let mut ends = Vec::new();
    ends.try_reserve_exact(count).map_err(|_| Error::too_large(operation, &[count]))?;
    ends.extend((1..=count).map(|part| part * (len / count)));
    Ok(ends)
}

/// Returns where to cut `len` into `count` parts, of which the first few may be one longer.
///
/// # Errors
/// Fails when `count` is 0, or too large for memory.
pub fn even_cuts(operation: &'static str, count: usize, len: usize) -> Result<Vec<usize>> {
    if count == 0 {
        return Err(Error::invalid(operation, "cannot split an axis into 0 parts"));
    }
    let mut cuts = Vec::new();
    cuts.try_reserve_exact(count).map_err(|_| Error::too_large(operation, &[count]))?;
    cuts.extend((1..count).map(|part| part * (len / count) + part.min(len % count)));
    Ok(cuts)
}

impl<P: Position> Sections for [P] {
    fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>> {
        let cuts = self.iter().map(|&position| resolve_cut(operation, position, axis, len));
        let ends = cuts.chain([Ok(len)]).collect::<Result<Vec<_>>>()?;
        match ends.windows(2).find(|pair| pair[0] > pair[1]) {
            Some([first, second]) => {
                let message = format_args!("the cuts must ascend, but {second} follows {first}");
                Err(Error::invalid(operation, message))
            }
            _ => Ok(ends),
        }
    }
}

impl<P: Position, const N: usize> Sections for [P; N] {
    fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>> {
        self[..].ends(operation, axis, len)
    }
}

impl<P: Position> Sections for Vec<P> {
    fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>> {
        self[..].ends(operation, axis, len)
    }
}

impl<S: Sections + ?Sized> Sections for &S {
    fn ends(&self, operation: &'static str, axis: usize, len: usize) -> Result<Vec<usize>> {
        (**self).ends(operation, axis, len)
    }
}
