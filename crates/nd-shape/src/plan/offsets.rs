//! The offsets of one layout's elements, in row-major order.

use super::{Cursor, Loop, Nest};
use crate::Layout;
use crate::axes::AxisSet;

/// An iterator over the offsets of a layout's elements, in row-major order.
#[derive(Clone, Debug)]
pub struct Offsets {
    rows: Nest<1>,
    row: Loop<1>,
    /// The start of the row that `next` lies in.
    cursor: Cursor<1>,
    next: isize,
    left_in_row: usize,
    /// The positions of the elements that are left.
    front: usize,
    back: usize,
}

impl Offsets {
    /// Starts at the first element of `layout`.
    #[inline]
    pub fn new(layout: &Layout) -> Self {
        let mut rows = Nest::new(layout.shape(), &[layout], AxisSet::ALL);
        rows.merge();
        let row = rows.pop();
        let cursor = Cursor::at(rows.loops(), 0);
        Self { rows, row, cursor, next: 0, left_in_row: row.len, front: 0, back: layout.len() }
    }

    /// Returns the offset of the element `n` places ahead, which must exist.
    #[inline]
    pub fn peek(&self, n: usize) -> isize {
        let position = self.front + n;
        let (row, column) = (position / self.row.len, position % self.row.len);
        Cursor::at(self.rows.loops(), row).offsets()[0] + column as isize * self.row.strides[0]
    }

    /// Splits off the next `count` offsets, or as many as there are.
    pub fn split_front(&mut self, count: usize) -> Self {
        let front = Self { back: self.front + count.min(self.len()), ..self.clone() };
        self.skip_ahead(count);
        front
    }

    fn skip_ahead(&mut self, count: usize) {
        self.front += count.min(self.len());
        if count > 0 && self.front < self.back {
            self.cursor = Cursor::at(self.rows.loops(), self.front / self.row.len);
            self.left_in_row = self.row.len - self.front % self.row.len;
            self.next = self.peek(0);
        }
    }

    /// Takes the rest of the current row, as its first offset, its step and its length.
    #[inline]
    pub fn next_run(&mut self) -> Option<(isize, isize, usize)> {
        let first = self.next()?;
        let more = self.left_in_row.min(self.back - self.front);
        self.front += more;
        self.left_in_row -= more;
        Some((first, self.row.strides[0], more + 1))
    }
}

impl Iterator for Offsets {
    type Item = isize;

    #[inline]
    fn next(&mut self) -> Option<isize> {
        if self.front == self.back {
            return None;
        }
        if self.left_in_row == 0 {
            self.cursor.advance(self.rows.loops());
            (self.next, self.left_in_row) = (self.cursor.offsets()[0], self.row.len);
        }
        let offset = self.next;
        self.next = offset.wrapping_add(self.row.strides[0]);
        self.left_in_row -= 1;
        self.front += 1;
        Some(offset)
    }

    fn nth(&mut self, n: usize) -> Option<isize> {
        self.skip_ahead(n);
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.back - self.front, Some(self.back - self.front))
    }

    #[inline]
    fn fold<B, F: FnMut(B, isize) -> B>(mut self, mut state: B, mut f: F) -> B {
        while let Some((first, step, len)) = self.next_run() {
            let turns = 0..len as isize;
            // With a known step, the caller's loop can be vectorised.
            state = match step {
                1 => turns.fold(state, |state, i| f(state, first + i)),
                _ => turns.fold(state, |state, i| f(state, first + i * step)),
            };
        }
        state
    }
}

impl DoubleEndedIterator for Offsets {
    fn next_back(&mut self) -> Option<isize> {
        let offset = self.peek(self.len().checked_sub(1)?);
        self.back -= 1;
        Some(offset)
    }
}

impl ExactSizeIterator for Offsets {}
