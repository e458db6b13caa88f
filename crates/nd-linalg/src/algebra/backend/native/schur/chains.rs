//! A sweep with many shifts. Their bulges travel in chains, each in a window of its own, as Granat, Kågström and Kressner
//! have it in "A novel parallel QR algorithm for hybrid distributed memory HPC systems".
//!
//! Bulges are two rows apart. In a stage, each makes as many steps as take the chain from one end of its window to the other.

use std::ops::Range;

use nd_index::Result;
use nd_index::threads::try_split_mut;

use super::Double;
use super::bulge::{Bulge, Shifts};
use super::form::{Form, Window};

/// The order of a chain's window. A larger one makes the products more efficient, and the steps slower.
const WINDOW: usize = 48;
/// One step of a bulge takes about as long as so many additions.
const STEP: usize = 400;

/// Some bulges, during one stage.
struct Chain<'a, T> {
    bulges: &'a mut [Bulge<T>],
    /// The row at which the first bulge would take its next step, after this stage. It may lie past the block.
    goal: usize,
    window: Option<Window<T>>,
}

impl<T: Double> Chain<'_, T> {
    /// Has each bulge make up to `stride` steps, in a window of the `block`.
    fn advance(&mut self, form: &Form<T>, block: Range<usize>, stride: usize) -> Result<()> {
        // The last step of a bulge starts two rows before the end.
        let rows_before =
            |back: usize| self.goal.saturating_sub(back).clamp(block.start, block.end - 1);
        // A reflector comes from the column before its own, and has two more rows.
        let origin = rows_before(stride + 2 * (self.bulges.len() - 1) + 1);
        let end = block.end.min(self.goal + 2);
        if origin + 1 == end {
            return Ok(());
        }
        let mut window = form.window(origin..end)?;
        for (bulge, behind) in self.bulges.iter_mut().zip((0..).step_by(2)) {
            let steps = rows_before(behind + stride) - origin..rows_before(behind) - origin;
            // A step starts at the window's first row only if that is the block's.
            window.form.chase(bulge, steps, 0..end - origin);
        }
        self.window = Some(window);
        Ok(())
    }
}

impl<T: Double> Form<T> {
    /// Chases a bulge for each of `shifts` through a `block`. There is at least one.
    pub(super) fn sweep_in_chains(&mut self, block: Range<usize>, shifts: &[Shifts]) -> Result<()> {
        // The most steps are made in a window when the chain fills half of it.
        let count = shifts.len().div_ceil(WINDOW / 4);
        let length = shifts.len().div_ceil(count);
        let stride = WINDOW - 2 * length - 1;
        let mut bulges = Vec::from_iter(shifts.iter().copied().map(Bulge::new));
        let last_lag = (count - 1) * WINDOW + 2 * (length - 1);
        for front in (block.start..block.end - 1 + last_lag).step_by(stride) {
            let goals = (block.start + 1..=front + stride).rev().step_by(WINDOW);
            let chain = |(bulges, goal)| Chain { bulges, goal, window: None };
            let mut chains = Vec::from_iter(bulges.chunks_mut(length).zip(goals).map(chain));
            let work = chains.len() * length * stride * STEP;
            try_split_mut(&mut chains, 1, work, |_, chains| {
                chains.iter_mut().try_for_each(|chain| chain.advance(self, block.clone(), stride))
            })?;
            let windows = Vec::from_iter(chains.into_iter().filter_map(|chain| chain.window));
            self.absorb(&windows, block.clone())?;
        }
        Ok(())
    }
}
