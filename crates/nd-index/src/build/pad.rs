//! Adding margins.

use core::ops::Range;
use core::ptr;

use nd_shape::During;
use nd_shape::{Dims, Error, ErrorKind, Layout, Order, Result};

use crate::elementwise::or_panic;
use crate::engine::{self, Access, Stream};
use crate::{Array, ArrayRef};

/// What [`pad`](ArrayRef::pad) fills its margins with. The examples add two on each side of `1 2 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pad<T> {
    /// One value: `0 0 1 2 3 0 0`.
    Constant(T),
    /// The nearest element: `1 1 1 2 3 3 3`.
    Edge,
    /// The mirror image about the edge element: `3 2 1 2 3 2 1`.
    Reflect,
    /// The mirror image about the edge itself: `2 1 1 2 3 3 2`.
    Symmetric,
    /// The other end: `2 3 1 2 3 1 2`.
    Wrap,
}

impl<T> Pad<T> {
    /// Returns the same way to fill, with `f` of any constant.
    #[doc(hidden)]
    pub fn map<U>(self, f: impl FnOnce(T) -> U) -> Pad<U> {
        match self {
            Self::Constant(value) => Pad::Constant(f(value)),
            Self::Edge => Pad::Edge,
            Self::Reflect => Pad::Reflect,
            Self::Symmetric => Pad::Symmetric,
            Self::Wrap => Pad::Wrap,
        }
    }
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy with a margin `(before, after)` on each axis. Margins may be wider than their
    /// axis.
    ///
    /// # Errors
    /// Fails unless there is one pair for each axis, when an empty axis has nothing to fill its
    /// margin from, or when the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Pad, array};
    ///
    /// let a = array![[1, 2, 3]];
    /// assert_eq!(a.pad([(0, 1), (1, 0)], Pad::Constant(0))?, array![[0, 1, 2, 3], [0, 0, 0, 0]]);
    /// assert_eq!(a.pad([(0, 0), (2, 1)], Pad::Reflect)?, array![[3, 2, 1, 2, 3, 2]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn pad(&self, margins: impl AsRef<[(usize, usize)]>, fill: Pad<T>) -> Result<Array<T>> {
        pad(self, margins.as_ref(), fill).during("pad")
    }
}

#[inline(never)]
fn pad<T: Copy + Send + Sync>(
    array: &ArrayRef<T>,
    margins: &[(usize, usize)],
    fill: Pad<T>,
) -> Result<Array<T>> {
    let layout =
        Layout::contiguous(padded_shape("pad", array.shape(), margins, fill.map(drop))?, Order::C)?;
    let fill = match &fill {
        Pad::Constant(value) => Pad::Constant(ptr::from_ref(value).cast_mut().cast()),
        other => other.map(|_| ptr::null_mut()),
    };
    // SAFETY: the new buffer has the padded shape, and any constant is a `T`.
    unsafe {
        Array::build("pad", &layout, layout.len(), |ptr: *mut T| {
            write(Stream::new(ptr, &layout, Access::Write), Stream::read(array), margins, fill);
        })
    }
}

/// Returns `shape` with its margins.
///
/// # Errors
/// Fails when the margins are not one pair for each axis, or there is nothing to fill one with.
pub fn padded_shape(
    operation: &'static str,
    shape: &[usize],
    margins: &[(usize, usize)],
    fill: Pad<()>,
) -> Result<Dims> {
    if margins.len() != shape.len() {
        let count = margins.len();
        let wanted = format_args!("one axis for each of the {count} pairs of margins");
        return Err(Error::rank(operation, shape, wanted));
    }
    let pad = |(len, (before, after)): (&usize, &(usize, usize))| {
        len.saturating_add(*before).saturating_add(*after)
    };
    let padded: Dims = shape.iter().zip(margins).map(pad).collect();
    match (0..shape.len()).find(|&axis| shape[axis] == 0 && padded[axis] > 0) {
        Some(axis) if fill != Pad::Constant(()) => {
            let message =
                format_args!("axis {axis} of {shape:?} has no element to fill its margin with");
            Err(Error::new(operation, ErrorKind::Empty, message))
        }
        _ => Ok(padded),
    }
}

/// Some elements of the result.
struct Region {
    layout: Layout,
    offset: isize,
}

impl Region {
    fn narrow(&self, range: Range<usize>, axis: usize) -> Self {
        let (layout, offset) = self.layout.narrow(range, axis);
        Self { layout, offset: self.offset + offset }
    }

    fn flip(&self, axis: usize) -> Self {
        let (layout, offset) = or_panic(self.layout.flip(axis));
        Self { layout, offset: self.offset + offset }
    }

    fn within(&self, whole: Stream<'_>, access: Access) -> Stream<'_> {
        Stream { ptr: whole.at(self.offset), layout: &self.layout, element: whole.element, access }
    }
}

/// Writes every element of `result`, each once.
///
/// # Safety
/// `result` must be new room for the [`padded_shape`] of `source`, and a constant the address of one more element.
unsafe fn write(
    result: Stream<'_>,
    source: Stream<'_>,
    margins: &[(usize, usize)],
    fill: Pad<*mut u8>,
) {
    let inside = |axis: usize| margins[axis].0..margins[axis].0 + source.layout.shape()[axis];
    // This has the margins of the first `count` axes, and so their corners.
    let padded_on = |count: usize| {
        let whole = Region { layout: result.layout.clone(), offset: 0 };
        (count..margins.len()).fold(whole, |region, axis| region.narrow(inside(axis), axis))
    };
    // SAFETY: the centre has the shape of the source.
    unsafe { engine::copy(padded_on(0).within(result, Access::Write), source) };
    for (axis, &(_, after)) in margins.iter().enumerate() {
        let region = padded_on(axis + 1);
        let len = inside(axis).len();
        for (side, start) in [(&region, inside(axis).start), (&region.flip(axis), after)] {
            let side = side.narrow(start..side.layout.shape()[axis], axis);
            // SAFETY: the side starts with what has been written of the region.
            unsafe { extend(result, &side, axis, len, fill) };
        }
    }
}

/// Fills what follows the first `len` positions of `axis` in a region.
///
/// # Safety
/// As for [`write`], and those positions must have been written.
unsafe fn extend(result: Stream<'_>, region: &Region, axis: usize, len: usize, fill: Pad<*mut u8>) {
    let end = region.layout.shape()[axis];
    if end == len || region.layout.is_empty() {
        return;
    }
    let part = |range: Range<usize>| region.narrow(range, axis);
    // SAFETY: each source is the constant, or has been written and lies before `places`. It has their
    // shape, or one position.
    let copy = |places: Range<usize>, source: Stream<'_>| unsafe {
        engine::copy(part(places).within(result, Access::Write), source);
    };
    // The margin repeats some positions backwards, and then some forwards.
    let (backwards, forwards) = match fill {
        Pad::Constant(ptr) => {
            return copy(
                len..end,
                Stream { ptr, layout: &Layout::SCALAR, access: Access::Read, ..result },
            );
        }
        Pad::Reflect if len > 1 => (0..len - 1, 1..len),
        Pad::Symmetric => (0..len, 0..len),
        Pad::Wrap => (0..0, 0..len),
        Pad::Edge | Pad::Reflect => {
            return copy(len..end, part(len - 1..len).within(result, Access::Read));
        }
    };
    let mut done = len;
    let mut append = |source: Region| {
        let more = source.layout.shape()[axis].min(end - done);
        copy(done..done + more, source.narrow(0..more, axis).within(result, Access::Read));
        done += more;
        done
    };
    append(part(backwards).flip(axis));
    let mut reached = append(part(forwards));
    while reached < end {
        reached = append(part(len..reached));
    }
}
