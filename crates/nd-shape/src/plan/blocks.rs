//! Cutting a traversal into blocks that suit the operands' strides.

use core::ops::Range;

use super::{Cursor, Loop, Nest, POSITION, SLOTS};
use crate::axes::AxisSet;
use crate::{Dims, Layout};

/// Rows shorter than this cost more to call a kernel on than to copy.
const SHORT_ROW: usize = 16;
/// Rows this long repay a call each, if that spares filling a copy with one value.
const STANDING_ROW: usize = 64;

/// What the sizes of the operands' elements allow.
#[derive(Clone, Copy, Debug)]
pub struct Grain {
    /// The most elements in a block that needs copying.
    pub capacity: usize,
    /// The bytes in the smallest element, which is at least 1.
    pub narrowest: usize,
    /// The bytes in the largest, likewise.
    pub widest: usize,
}

impl Grain {
    /// Returns the most elements in a block that is used where it lies. Threads share work by blocks.
    fn direct_block(self) -> usize {
        (16 << 10) / self.widest.min(4)
    }

    /// Returns the most elements in a block that is copied, so that the copies stay in the first-level cache.
    fn copied_block(self) -> usize {
        self.capacity.min((8 << 10) / self.widest.min(8))
    }

    /// Returns the length below which most of a row would be left to a vector loop's scalar end.
    fn vector_row(self) -> usize {
        SHORT_ROW.max(128 / self.narrowest)
    }
}

/// The kind of loop that a [`Plan`] chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Every operand steps by 1 along each row.
    Contiguous,
    /// Some operands stand still along each row, and the others step by 1.
    Broadcast,
    /// The last operand stands still along each row and is not copied. The others step by 1.
    RowConstant,
    /// Some operand takes other steps along each row.
    Strided,
    /// Operands disagree on which axis is fastest, so blocks are square.
    Tiled,
    /// Rows are short, so the rows of a block are joined into one run.
    ShortRows,
}

/// A rectangle of indices.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The offset of each operand's first element.
    pub offsets: [isize; SLOTS],
    /// The number of rows.
    pub rows: usize,
    /// The length of each row.
    pub cols: usize,
}

/// A traversal, cut into numbered [`Block`]s that hold every index once.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The loops over blocks. The last one runs over `cols`, and number `row_loop` over `rows`.
    grid: Dims<Loop<SLOTS>>,
    origin: [isize; SLOTS],
    row_loop: usize,
    rows: Loop<SLOTS>,
    cols: Loop<SLOTS>,
    block_rows: usize,
    block_cols: usize,
    style: Style,
}

/// Tells whether a block can be one run at no cost. Each operand's rows must follow each other, or
/// need copying anyway, or be all the same, so that one copy serves every block.
fn joins(rows: &Loop<SLOTS>, cols: &Loop<SLOTS>, operands: usize) -> bool {
    (0..operands).all(|i| cols.runs_into(rows, i) || cols.strides[i] != 1 || rows.strides[i] == 0)
}

impl Plan {
    /// Plans a visit to each index of `shape`, which has elements, in whatever order is fastest.
    ///
    /// The style is [`Style::RowConstant`] only if the caller `takes_row_constant`.
    pub fn unordered(
        shape: &[usize],
        operands: &[&Layout],
        grain: Grain,
        takes_row_constant: bool,
    ) -> Self {
        let capacity = grain.capacity;
        let mut nest = Nest::new(shape, operands, AxisSet::ALL);
        if let Some(lead) = nest.lead() {
            nest.follow(lead);
        }
        nest.merge();
        let [outer @ .., cols] = nest.loops() else { return Self::by_rows(nest, 0, grain) };
        if takes_row_constant
            && cols.len >= STANDING_ROW.max(grain.vector_row())
            && let [others @ .., 0] = &cols.strides[..operands.len()]
            && others.iter().all(|&step| step == 1)
        {
            let (row_loop, height) =
                (outer.len().saturating_sub(1), grain.direct_block() / cols.len);
            return Self::cut(
                nest,
                row_loop,
                height.max(1),
                grain.direct_block(),
                Style::RowConstant,
            );
        }

        // An operand that leaps along the rows is tiled with the loop where it steps least.
        let tightest = |operand: usize| {
            let step = |l: &Loop<SLOTS>| l.strides[operand].unsigned_abs();
            let tighter = (0..outer.len()).filter(|&i| (1..step(cols)).contains(&step(&outer[i])));
            tighter.min_by_key(|&i| step(&outer[i]))
        };
        let crossing = (0..operands.len()).find_map(tightest);
        if cols.len < SHORT_ROW {
            // Make the most of each block, even if that takes a loop from further out.
            let fills = |&i: &usize| outer[i].len * cols.len >= 4 * SHORT_ROW;
            let rows = crossing.filter(fills).or_else(|| (0..outer.len()).rfind(fills));
            if let Some(rows) = rows {
                return Self::joined(nest, rows, grain.copied_block());
            }
        } else if let Some(rows) = crossing {
            let side = (1 << (capacity.ilog2() / 2)).min(outer[rows].len);
            let width = (capacity / side).min(cols.len);
            if cols.len <= side && joins(&outer[rows], cols, operands.len()) {
                return Self::joined(nest, rows, capacity);
            }
            return Self::cut(nest, rows, capacity / width, width, Style::Tiled);
        }
        Self::by_rows(nest, operands.len(), grain)
    }

    /// Plans a visit in row-major order. Slot [`POSITION`] counts the indices visited so far.
    pub fn row_major(shape: &[usize], operands: &[&Layout], grain: Grain) -> Self {
        let mut nest = Nest::new(shape, operands, AxisSet::ALL);
        let mut count = 1;
        for l in nest.loops.iter_mut().rev() {
            l.strides[POSITION] = count;
            count *= l.len as isize;
        }
        nest.merge();
        Self::by_rows(nest, operands.len(), grain)
    }

    /// Cuts blocks from the two innermost loops, keeping the nest's order.
    fn by_rows(nest: Nest<SLOTS>, operands: usize, grain: Grain) -> Self {
        let capacity = grain.copied_block();
        let row_loop = nest.loops().len().saturating_sub(2);
        let cols = nest.loops().last().copied().unwrap_or_default();
        if let [.., rows, _] = nest.loops()
            && (cols.len < grain.vector_row()
                || (cols.len <= capacity / 2 && joins(rows, &cols, operands)))
        {
            return Self::joined(nest, row_loop, capacity);
        }
        let steps = &cols.strides[..operands];
        let (style, size) = if steps.iter().all(|&step| step == 1) {
            (Style::Contiguous, grain.direct_block())
        } else if steps.iter().all(|&step| step == 0 || step == 1) {
            (Style::Broadcast, capacity)
        } else {
            (Style::Strided, capacity)
        };
        Self::cut(nest, row_loop, (size / cols.len).max(1), size, style)
    }

    /// Cuts blocks of at most `capacity` elements, each to be taken as one run.
    pub(super) fn joined(nest: Nest<SLOTS>, row_loop: usize, capacity: usize) -> Self {
        let width = nest.loops().last().map_or(1, |cols| cols.len);
        // With a power of two, runs end on a whole vector and partial sums stay exact for longer.
        let height = 1 << (capacity / width).max(1).ilog2();
        Self::cut(nest, row_loop, height, capacity, Style::ShortRows)
    }

    /// Cuts blocks of at most `height` by `width` from loop `row_loop` and the innermost one.
    pub(super) fn cut(
        nest: Nest<SLOTS>,
        row_loop: usize,
        height: usize,
        width: usize,
        style: Style,
    ) -> Self {
        let Nest { loops: mut grid, origin } = nest;
        while grid.len() < 2 {
            grid.push(Loop::default());
            grid.rotate_right(1);
        }
        let col_loop = grid.len() - 1;
        let (rows, cols) = (grid[row_loop], grid[col_loop]);
        let (block_rows, block_cols) = (height.min(rows.len), width.min(cols.len));
        for (i, size) in [(row_loop, block_rows), (col_loop, block_cols)] {
            let strides = grid[i].strides.map(|stride| stride.wrapping_mul(size as isize));
            grid[i] = Loop { len: grid[i].len.div_ceil(size), strides };
        }
        Self { grid, origin, row_loop, rows, cols, block_rows, block_cols, style }
    }

    /// Returns the kind of loop.
    #[inline]
    pub fn style(&self) -> Style {
        self.style
    }

    /// Returns the offset at which each operand starts, if all of each is one run.
    pub fn one_run(&self) -> Option<&[isize; SLOTS]> {
        let is_one = self.style == Style::Contiguous && self.grid.len() == 2 && self.rows.len == 1;
        is_one.then_some(&self.origin)
    }

    /// Returns each operand's step from one row of a block to the next.
    #[inline]
    pub fn row_strides(&self) -> &[isize; SLOTS] {
        &self.rows.strides
    }

    /// Returns each operand's step along a row.
    #[inline]
    pub fn col_strides(&self) -> &[isize; SLOTS] {
        &self.cols.strides
    }

    /// Returns the rows and columns of the largest block.
    #[inline]
    pub fn block_shape(&self) -> (usize, usize) {
        (self.block_rows, self.block_cols)
    }

    /// Returns the number of blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.grid.iter().map(|l| l.len).product()
    }

    /// Lists the blocks with the given numbers.
    #[inline]
    pub fn blocks(&self, numbers: Range<usize>) -> Blocks<'_> {
        let cursor = Cursor::at(&self.grid, numbers.start).starting_from(self.origin);
        Blocks { plan: self, cursor, left: numbers.len() }
    }
}

/// An iterator over consecutive blocks of a [`Plan`].
#[derive(Clone, Debug)]
pub struct Blocks<'a> {
    plan: &'a Plan,
    cursor: Cursor<SLOTS>,
    left: usize,
}

impl Iterator for Blocks<'_> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        self.left = self.left.checked_sub(1)?;
        let (plan, index) = (self.plan, self.cursor.index());
        let block = Block {
            offsets: self.cursor.offsets(),
            rows: plan.block_rows.min(plan.rows.len - index[plan.row_loop] * plan.block_rows),
            cols: plan.block_cols.min(plan.cols.len - index[index.len() - 1] * plan.block_cols),
        };
        if self.left > 0 {
            self.cursor.advance(&plan.grid);
        }
        Some(block)
    }
}
