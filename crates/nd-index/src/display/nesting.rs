//! Brackets, line breaks and elision.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Formatter};

use nd_shape::{Dims, Indices, Order};

/// An array of more elements than this has its middle left out.
const THRESHOLD: usize = 1000;
/// How many positions are kept at each end of an axis.
const EDGE: usize = 3;
const LINE_WIDTH: usize = 75;

/// Which elements of a shape are printed, and what goes between them.
pub(super) struct Nesting<'a> {
    shape: &'a [usize],
    /// How many positions of each axis are printed.
    shown: Dims,
    separator: &'a str,
}

impl<'a> Nesting<'a> {
    pub(super) fn new(shape: &'a [usize], separator: &'a str, everything: bool) -> Self {
        let elide = !everything && shape.iter().product::<usize>() > THRESHOLD;
        let shown = shape.iter().map(|&len| if elide { len.min(2 * EDGE) } else { len }).collect();
        Self { shape, shown, separator }
    }

    /// Lists the indices that are printed, in row-major order.
    pub(super) fn indices(&self) -> impl Iterator<Item = Dims> {
        Indices::new(&self.shown, Order::C).map(|mut index| {
            for (axis, position) in index.iter_mut().enumerate().filter(|(_, at)| **at >= EDGE) {
                *position += self.shape[axis] - self.shown[axis];
            }
            index
        })
    }

    /// Writes `texts`, one for each of the [`indices`](Self::indices), right-aligned.
    pub(super) fn write(&self, texts: Vec<String>, f: &mut Formatter<'_>) -> fmt::Result {
        let widest = texts.iter().map(|text| text.chars().count()).max();
        let Some(width) = widest.map(|widest| widest.max(f.width().unwrap_or(0))) else {
            return f.write_str("[]");
        };
        let pad = |text: String| " ".repeat(width - text.chars().count()) + &text;
        self.write_axis(0, &mut texts.into_iter().map(pad), f)
    }

    fn write_axis(
        &self,
        axis: usize,
        texts: &mut dyn Iterator<Item = String>,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let rank = self.shape.len();
        if axis == rank {
            return f.write_str(&texts.next().unwrap_or_default());
        }
        let gap = (self.shown[axis] < self.shape[axis]).then_some(EDGE);
        let items = 0..self.shown[axis] + usize::from(gap.is_some());
        let indent = " ".repeat(axis + 1);
        f.write_str("[")?;
        if axis + 1 == rank {
            let word =
                |i| if gap == Some(i) { "...".into() } else { texts.next().unwrap_or_default() };
            self.write_wrapped(items.map(word), &indent, f)?;
        } else {
            let between =
                format!("{}{}{indent}", self.separator.trim_end(), "\n".repeat(rank - axis - 1));
            for i in items {
                f.write_str(if i > 0 { &between } else { "" })?;
                if gap == Some(i) {
                    f.write_str("...")?
                } else {
                    self.write_axis(axis + 1, texts, f)?
                }
            }
        }
        f.write_str("]")
    }

    /// Writes the innermost axis, leaving room on each line for all the closing brackets.
    fn write_wrapped(
        &self,
        words: impl Iterator<Item = String>,
        indent: &str,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let room = LINE_WIDTH.saturating_sub(2 * indent.len());
        let mut line = String::new();
        for (i, word) in words.enumerate() {
            if i > 0 {
                line += self.separator;
                if line.chars().count() + word.chars().count() > room {
                    write!(f, "{}\n{indent}", line.trim_end())?;
                    line.clear();
                }
            }
            line += &word;
        }
        f.write_str(&line)
    }
}
