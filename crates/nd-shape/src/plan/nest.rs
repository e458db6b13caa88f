//! Nested loops over strided operands, and the cursor that steps through them.

use core::array;

use crate::axes::AxisSet;
use crate::{Dims, Layout};

/// One loop: how often it turns, and how far each of `N` operands moves on each turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop<const N: usize> {
    /// The number of turns.
    pub len: usize,
    /// Each operand's step, in elements.
    pub strides: [isize; N],
}

/// The loop that turns once.
impl<const N: usize> Default for Loop<N> {
    #[inline]
    fn default() -> Self {
        Self { len: 1, strides: [0; N] }
    }
}

impl<const N: usize> Loop<N> {
    /// Tells whether a turn of `outer` takes `operand` to where this loop would go next.
    #[inline]
    pub fn runs_into(&self, outer: &Self, operand: usize) -> bool {
        self.strides[operand].checked_mul(self.len as isize) == Some(outer.strides[operand])
    }
}

/// Nested loops, outermost first. None of them turns exactly once.
#[derive(Clone, Debug)]
pub struct Nest<const N: usize> {
    pub(super) loops: Dims<Loop<N>>,
    /// Each operand's offset at the first turn of every loop.
    pub(super) origin: [isize; N],
}

impl<const N: usize> Nest<N> {
    /// Returns the loops over `axes` of `shape`, in row-major order, for operands that broadcast
    /// to `shape`. Slots past the last operand stay at offset 0.
    #[inline]
    pub fn new(shape: &[usize], operands: &[&Layout], axes: AxisSet) -> Self {
        let mut loops = Dims::new();
        for (axis, &len) in shape.iter().enumerate() {
            if len != 1 && axes.contains(axis) {
                let mut strides = [0; N];
                for (stride, operand) in strides.iter_mut().zip(operands) {
                    *stride = operand.broadcast_stride(axis, shape.len());
                }
                loops.push(Loop { len, strides });
            }
        }
        Self { loops, origin: [0; N] }
    }

    /// Returns the loops.
    #[inline]
    pub fn loops(&self) -> &[Loop<N>] {
        &self.loops
    }

    /// Returns the number of indices visited.
    #[inline]
    pub fn count(&self) -> usize {
        self.loops.iter().map(|l| l.len).product()
    }

    /// Removes the innermost loop and returns it. An empty nest gives a loop that turns once.
    #[inline]
    pub fn pop(&mut self) -> Loop<N> {
        self.loops.pop().unwrap_or_default()
    }

    /// Returns the first operand that moves in every loop, if there is one.
    pub(super) fn lead(&self) -> Option<usize> {
        (0..N).find(|&operand| self.loops.iter().all(|l| l.strides[operand] != 0))
    }

    /// Turns and orders the loops so that `lead` steps forwards, and takes its smallest steps innermost.
    pub(super) fn follow(&mut self, lead: usize) {
        for backward in self.loops.iter_mut().filter(|l| l.strides[lead] < 0) {
            self.origin = moved(self.origin, backward, backward.len as isize - 1);
            backward.strides = backward.strides.map(isize::wrapping_neg);
        }
        self.loops.sort_by_key(|l| core::cmp::Reverse(l.strides[lead]));
    }

    /// Joins neighbouring loops wherever every operand runs from one into the other.
    #[inline]
    pub fn merge(&mut self) {
        let loops = &mut *self.loops;
        let mut last = 0;
        for next in 1..loops.len() {
            let inner = loops[next];
            if (0..N).all(|operand| inner.runs_into(&loops[last], operand)) {
                loops[last] = Loop { len: loops[last].len * inner.len, ..inner };
            } else {
                last += 1;
                loops[last] = inner;
            }
        }
        while self.loops.len() > last + 1 {
            self.loops.pop();
        }
    }
}

/// A place in some nested loops: the turn of each loop, and the offset of each operand.
///
/// Offsets use wrapping arithmetic, since a loop's end may lie outside `isize`. They are exact at
/// every real element.
#[derive(Clone, Debug)]
pub struct Cursor<const N: usize> {
    index: Dims,
    offsets: [isize; N],
}

impl<const N: usize> Cursor<N> {
    /// Returns the cursor that `position` calls of [`advance`](Self::advance) would give.
    #[inline]
    pub fn at(loops: &[Loop<N>], mut position: usize) -> Self {
        let mut cursor = Self { index: Dims::filled(0, loops.len()), offsets: [0; N] };
        for (turn, l) in cursor.index.iter_mut().zip(loops).rev() {
            if position == 0 {
                break;
            }
            (*turn, position) = (position % l.len, position / l.len);
            cursor.offsets = moved(cursor.offsets, l, *turn as isize);
        }
        cursor
    }

    /// Returns the cursor with `origin` added to its offsets.
    #[inline]
    pub(super) fn starting_from(self, origin: [isize; N]) -> Self {
        Self { offsets: moved(self.offsets, &Loop { len: 1, strides: origin }, 1), ..self }
    }

    /// Moves to the next index. From the last it returns to the first.
    #[inline]
    pub fn advance(&mut self, loops: &[Loop<N>]) {
        for (turn, l) in self.index.iter_mut().zip(loops).rev() {
            if *turn + 1 < l.len {
                *turn += 1;
                self.offsets = moved(self.offsets, l, 1);
                return;
            }
            self.offsets = moved(self.offsets, l, -(*turn as isize));
            *turn = 0;
        }
    }

    /// Returns the turn of each loop.
    #[inline]
    pub fn index(&self) -> &[usize] {
        &self.index
    }

    /// Returns the offset of each operand.
    #[inline]
    pub fn offsets(&self) -> [isize; N] {
        self.offsets
    }

    /// Returns how many indices come before this one.
    pub fn position(&self, loops: &[Loop<N>]) -> usize {
        self.index.iter().zip(loops).fold(0, |position, (turn, l)| position * l.len + turn)
    }
}

#[inline(always)]
fn moved<const N: usize>(offsets: [isize; N], along: &Loop<N>, turns: isize) -> [isize; N] {
    array::from_fn(|i| offsets[i].wrapping_add(along.strides[i].wrapping_mul(turns)))
}
