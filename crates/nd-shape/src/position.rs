//! Axes and positions as users write them: in any of four integer types, negative from the end.

use alloc::vec::Vec;

use crate::sealed::Sealed;
use crate::{Dims, Error, ErrorKind, Layout, Result};

/// An axis, or a position along one: `i32`, `i64`, `isize` or `usize`. Negative counts from the end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis or a position",
    note = "axes and positions are `i32`, `i64`, `isize` or `usize`"
)]
pub trait Position: Copy + Sealed {
    #[doc(hidden)]
    fn exactly(self) -> i128;
}

macro_rules! positions {
    ($($int:ty)*) => {$(
        impl Sealed for $int {}

        impl Position for $int {
            #[inline(always)]
            fn exactly(self) -> i128 {
                self as i128
            }
        }
    )*};
}

positions!(i32 i64 isize usize);

/// Returns the place in `0..len` that `position` names.
#[inline(always)]
pub(crate) fn wrap(position: i128, len: usize) -> Option<usize> {
    let place = if position < 0 { position + len as i128 } else { position };
    usize::try_from(place).ok().filter(|&place| place < len)
}

/// Returns the axis in `0..rank` that `axis` names.
///
/// # Errors
/// Fails when there is none.
#[inline]
pub fn resolve_axis(operation: &'static str, axis: impl Position, rank: usize) -> Result<usize> {
    #[cold]
    fn error(operation: &'static str, axis: i128, rank: usize) -> Error {
        let message = format_args!("axis {axis} is out of range for rank {rank}");
        Error::new(operation, ErrorKind::Axis { axis, rank }, message)
    }
    wrap(axis.exactly(), rank).ok_or_else(|| error(operation, axis.exactly(), rank))
}

/// Returns the place in `0..len` that `index` names on `axis`.
///
/// # Errors
/// Fails when there is none.
#[inline]
pub fn resolve_index(op: &'static str, index: i128, axis: usize, len: usize) -> Result<usize> {
    #[cold]
    fn error(operation: &'static str, index: i128, axis: usize, len: usize) -> Error {
        let message = format_args!("index {index} is out of range for axis {axis} of length {len}");
        Error::new(operation, ErrorKind::Index { index, axis, len }, message)
    }
    wrap(index, len).ok_or_else(|| error(op, index, axis, len))
}

/// The index of one element: an array, slice, `Vec` or [`Dims`] with a [`Position`] for each axis.
/// For a vector, the position alone will do.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the index of an element",
    note = "write one position for each axis, as in `a[[i, j]]`",
    note = "for ranges, use `a.slice(s![..])`; for a mask, `a.mask_select(&mask)`; for a list, `a.take(list, axis)`"
)]
pub trait ElementIndex: Sealed {
    #[doc(hidden)]
    fn positions(&self) -> &[impl Position];

    #[doc(hidden)]
    #[inline]
    fn offset_in(&self, layout: &Layout) -> Option<isize> {
        let (shape, strides) = layout.parts();
        let positions = self.positions();
        if positions.len() == shape.len() { offset(positions, shape, strides) } else { None }
    }

    #[doc(hidden)]
    #[inline]
    #[track_caller]
    fn offset_or_panic(&self, layout: &Layout) -> isize {
        match self.offset_in(layout) {
            Some(offset) => offset,
            None => index_panic(layout.shape(), self.positions()),
        }
    }
}

#[inline(always)]
fn offset(positions: &[impl Position], shape: &[usize], strides: &[isize]) -> Option<isize> {
    let mut offset = 0;
    for axis in 0..positions.len() {
        offset += wrap(positions[axis].exactly(), shape[axis])? as isize * strides[axis];
    }
    Some(offset)
}

macro_rules! vector_indices {
    ($($int:ty)*) => {$(
        impl ElementIndex for $int {
            fn positions(&self) -> &[impl Position] {
                core::slice::from_ref(self)
            }

            #[inline(always)]
            fn offset_in(&self, layout: &Layout) -> Option<isize> {
                [*self].offset_in(layout)
            }

            #[inline(always)]
            fn offset_or_panic(&self, layout: &Layout) -> isize {
                [*self].offset_or_panic(layout)
            }
        }
    )*};
}

vector_indices!(i32 i64 isize usize);

impl<P, const N: usize> Sealed for [P; N] {}
impl<P> Sealed for [P] {}
impl<P> Sealed for Vec<P> {}
impl Sealed for Dims {}
impl<S: Sealed + ?Sized> Sealed for &S {}

impl<P: Position, const N: usize> ElementIndex for [P; N] {
    fn positions(&self) -> &[impl Position] {
        self
    }

    #[inline(always)]
    fn offset_in(&self, layout: &Layout) -> Option<isize> {
        let (shape, strides) = layout.parts_of_rank::<N>()?;
        offset(self, &shape, &strides)
    }

    // The panics get copies. Were the layout's address to escape, a loop would load it again after
    // each write.
    #[inline(always)]
    fn offset_or_panic(&self, layout: &Layout) -> isize {
        let Some((shape, strides)) = layout.parts_of_rank::<N>() else {
            index_panic(layout.clone().shape(), &{ *self })
        };
        match offset(self, &shape, &strides) {
            Some(offset) => offset,
            None => index_panic(&{ shape }, &{ *self }),
        }
    }
}

impl<P: Position> ElementIndex for [P] {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl<P: Position> ElementIndex for Vec<P> {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl ElementIndex for Dims {
    fn positions(&self) -> &[impl Position] {
        self
    }
}

impl<I: ElementIndex + ?Sized> ElementIndex for &I {
    fn positions(&self) -> &[impl Position] {
        (**self).positions()
    }

    #[inline(always)]
    fn offset_in(&self, layout: &Layout) -> Option<isize> {
        (**self).offset_in(layout)
    }
}

impl Layout {
    /// Returns the offset of the element at `index`.
    ///
    /// # Errors
    /// Fails unless `index` has one position for each axis, and each is in range.
    #[inline(always)]
    pub fn offset(&self, index: impl ElementIndex) -> Result<isize> {
        match index.offset_in(self) {
            Some(offset) => Ok(offset),
            None => Err(index_error(self.shape(), index.positions())),
        }
    }
}

/// Explains why `index` names no element of `shape`.
#[cold]
#[inline(never)]
fn index_error(shape: &[usize], index: &[impl Position]) -> Error {
    let positions: Vec<i128> = index.iter().map(|p| p.exactly()).collect();
    let mut places = positions.iter().zip(shape).enumerate();
    let outside = places.find_map(|(axis, (&p, &len))| resolve_index("index", p, axis, len).err());
    outside.filter(|_| positions.len() == shape.len()).unwrap_or_else(|| {
        let message =
            format_args!("{positions:?} does not have one position for each axis of {shape:?}");
        Error::new("index", ErrorKind::Rank { rank: shape.len() }, message)
    })
}

#[cold]
#[inline(never)]
#[track_caller]
fn index_panic(shape: &[usize], index: &[impl Position]) -> ! {
    panic!("{}", index_error(shape, index))
}
