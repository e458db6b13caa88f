//! Applying selectors to a layout.

use crate::dims::INLINE;
use crate::layout::check_rank;
use crate::position::{resolve_index, wrap};
use crate::selector::{Bounds, Kind};
use crate::{Error, ErrorKind, Layout, Result, Selector};

/// The positions `start`, `start + step`, ... of one axis, all in range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first position, or 0 if there are none.
    pub start: usize,
    /// The number of positions.
    pub len: usize,
    /// The distance between them, or 1 if there are fewer than two.
    pub step: isize,
}

impl Bounds {
    /// Clamps the range to an axis as NumPy does. The step is not 0.
    #[inline(always)]
    fn resolve(self, len: usize) -> Span {
        let len = len as isize;
        let place = |bound: isize| if bound < 0 { bound + len } else { bound };
        let past = if self.inclusive { self.step.signum() } else { 0 };
        let (start, end) = (self.start.map(place), self.end.map(|e| place(e).saturating_add(past)));
        let (start, distance) = if self.step > 0 {
            let start = start.map_or(0, |start| start.clamp(0, len));
            (start, end.map_or(len, |end| end.clamp(0, len)) - start)
        } else {
            let start = start.map_or(len - 1, |start| start.clamp(-1, len - 1));
            (start, start - end.map_or(-1, |end| end.clamp(-1, len - 1)))
        };
        let count = match (distance.max(0) as usize, self.step.unsigned_abs()) {
            // A 64-bit division can take as long as all the rest.
            (distance, step) if step.is_power_of_two() => {
                (distance + step - 1) >> step.trailing_zeros()
            }
            (distance, step) => distance.div_ceil(step),
        };
        Span {
            start: if count > 0 { start as usize } else { 0 },
            len: count,
            step: if count > 1 { self.step } else { 1 },
        }
    }
}

/// A selector that has met its axis, which is the first field.
#[derive(Clone, Copy, Debug)]
pub enum Pick<'a> {
    /// One checked position.
    At(usize, usize),
    /// A clamped range.
    Span(usize, Span),
    /// Positions that are yet to be checked.
    List(usize, &'a [i128]),
    /// An inserted axis.
    NewAxis,
}

/// Matches `selectors` to the axes of `shape`, and reports on every axis in turn.
///
/// # Errors
/// Fails on too many selectors, a second ellipsis, a zero step or a position out of range, and
/// when `visit` does.
#[inline(always)]
pub fn resolve_selectors<'a>(
    operation: &'static str,
    shape: &[usize],
    selectors: &'a [Selector],
    mut visit: impl FnMut(Pick<'a>) -> Result<()>,
) -> Result<()> {
    let named = selectors.iter().filter(|s| !matches!(s.0, Kind::NewAxis | Kind::Ellipsis)).count();
    let Some(unnamed) = shape.len().checked_sub(named) else {
        let message = format_args!("{named} selectors are too many for shape {shape:?}");
        return Err(Error::new(operation, ErrorKind::Rank { rank: shape.len() }, message));
    };
    let whole = |axis: usize| Pick::Span(axis, Span { start: 0, len: shape[axis], step: 1 });
    let (mut axis, mut expanded) = (0, false);
    for selector in selectors {
        let pick = match &selector.0 {
            Kind::At(at) => Pick::At(axis, resolve_index(operation, *at, axis, shape[axis])?),
            Kind::Range(Bounds { step: 0, .. }) => {
                return Err(Error::invalid(operation, format_args!("axis {axis} has a step of 0")));
            }
            Kind::Range(bounds) => Pick::Span(axis, bounds.resolve(shape[axis])),
            &Kind::Mask(len, _) if len != shape[axis] => {
                let message =
                    format_args!("a mask of length {len} does not fit axis {axis} of {shape:?}");
                return Err(Error::shapes(operation, shape, &[len], message));
            }
            Kind::List(positions) | Kind::Mask(_, positions) => Pick::List(axis, positions),
            Kind::Refused(refusal) => {
                let (kind, message) = &**refusal;
                return Err(Error::new(operation, kind.clone(), message));
            }
            &Kind::NotAList(rank) => {
                let message = format_args!(
                    "the list on axis {axis} has rank {rank}, not 1; use `take` or `mask_select`"
                );
                return Err(Error::new(operation, ErrorKind::Rank { rank }, message));
            }
            Kind::NewAxis => Pick::NewAxis,
            Kind::Ellipsis if expanded => {
                return Err(Error::invalid(operation, format_args!("`...` can appear only once")));
            }
            Kind::Ellipsis => {
                (axis..axis + unnamed).try_for_each(|axis| visit(whole(axis)))?;
                (axis, expanded) = (axis + unnamed, true);
                continue;
            }
        };
        axis += usize::from(!matches!(pick, Pick::NewAxis));
        visit(pick)?;
    }
    (axis..shape.len()).try_for_each(|axis| visit(whole(axis)))
}

/// An inline layout whose first `kept` axes have been sliced.
struct Cut {
    shape: [usize; INLINE],
    strides: [isize; INLINE],
    kept: usize,
    offset: isize,
}

impl Cut {
    /// Slices the next axis, unless the selector is wrong or of another kind.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply(&mut self, selector: Option<&Selector>) -> Option<&mut Self> {
        let Some(Selector(kind)) = selector else { return Some(self) };
        let (axis, len, stride) = (self.kept, *self.shape.get(self.kept)?, self.strides[self.kept]);
        match *kind {
            Kind::At(at) => {
                self.offset += wrap(at, len)? as isize * stride;
                for i in 0..INLINE - 1 {
                    if i >= axis {
                        (self.shape[i], self.strides[i]) = (self.shape[i + 1], self.strides[i + 1]);
                    }
                }
            }
            Kind::Range(bounds) if bounds.step != 0 => {
                let span = bounds.resolve(len);
                self.offset += span.start as isize * stride;
                (self.shape[axis], self.strides[axis]) = (span.len, span.step * stride);
                self.kept += 1;
            }
            _ => return None,
        }
        Some(self)
    }
}

impl Layout {
    /// Returns the layout of what `selectors` pick, and the offset of its first element.
    ///
    /// # Errors
    /// Fails on too many selectors, a position out of range, a zero step, a second ellipsis, or a
    /// list of positions, which no strides can express.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slice(&self, selectors: &[Selector]) -> Result<(Self, isize)> {
        if let Some(sliced) = self.slice_in_registers(selectors) {
            return Ok(sliced);
        }
        // Unpacking keeps the call from taking the address of the other branch's result.
        let (layout, offset) = self.slice_anyhow(selectors)?;
        Ok((layout, offset))
    }

    /// Slices by valid positions and ranges alone. Where they are written out in the call, this folds
    /// to a few instructions for each.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slice_in_registers(&self, selectors: &[Selector]) -> Option<(Self, isize)> {
        let (rank, shape, strides) = self.inline_parts()?;
        let unnamed = rank.checked_sub(selectors.len())?;
        let mut cut = Cut { shape, strides, kept: 0, offset: 0 };
        // LLVM would not unroll a loop.
        const { assert!(INLINE == 6) };
        cut.apply(selectors.first())?.apply(selectors.get(1))?.apply(selectors.get(2))?;
        cut.apply(selectors.get(3))?.apply(selectors.get(4))?.apply(selectors.get(5))?;
        let (rank, mut is_empty) = (cut.kept + unnamed, false);
        for axis in 0..INLINE {
            is_empty |= (axis < rank) & (cut.shape[axis] == 0);
        }
        Some((
            Self::from_inline(rank, cut.shape, cut.strides)?,
            if is_empty { 0 } else { cut.offset },
        ))
    }

    /// Like [`slice`](Self::slice), but compiled once. Inlined, that takes some kilobytes at each call whose
    /// selectors are not written out.
    #[doc(hidden)]
    pub fn slice_anyhow(&self, selectors: &[Selector]) -> Result<(Self, isize)> {
        let (shape, strides) = self.parts();
        let (mut layout, mut offset) = (Self::SCALAR, 0);
        resolve_selectors(
            "slice",
            shape,
            selectors,
            #[inline(always)]
            |pick| {
                match pick {
                    Pick::At(axis, index) => offset += index as isize * strides[axis],
                    Pick::Span(axis, span) => {
                        offset += span.start as isize * strides[axis];
                        layout.push(span.len, span.step * strides[axis]);
                    }
                    Pick::NewAxis => layout.push(1, 0),
                    Pick::List(axis, _) => return Err(list_error(axis)),
                }
                Ok(())
            },
        )?;
        check_rank("slice", layout.rank())?;
        Ok(layout.starting_at(offset))
    }

    /// Pairs a derived layout with its offset, which must be 0 if there is no element to point at.
    #[inline]
    pub(crate) fn starting_at(self, offset: isize) -> (Self, isize) {
        let offset = if self.is_empty() { 0 } else { offset };
        (self, offset)
    }
}

#[cold]
fn list_error(axis: usize) -> Error {
    let message = format_args!("the list on axis {axis} cannot be a view; use `select` or `put`");
    Error::new("slice", ErrorKind::NeedsCopy, message)
}
