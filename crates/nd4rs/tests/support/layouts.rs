//! Arrays of any shape in every family of layout. The strides are worked out here, by hand.

use std::fmt::Debug;

use nd4rs::prelude::*;
use nd4rs::shape::Layout;

use super::model::offsets;
use super::{Model, Rng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    C,
    F,
    /// Dense, with the axes in any order.
    Permuted,
    /// Cut from the middle of a larger array.
    Windowed,
    /// Every second, third or fifth position of some axes.
    Stepped,
    /// Some axes run backwards.
    Reversed,
    /// Some axes have stride 0.
    Broadcast,
    /// Row-major, but for wild strides on the axes of length 1.
    OddUnitAxes,
    /// Permuted, windowed, stepped and reversed at once.
    Mixed,
}

pub(crate) const FAMILIES: [Family; 9] = {
    use Family::*;
    [C, F, Permuted, Windowed, Stepped, Reversed, Broadcast, OddUnitAxes, Mixed]
};

impl Family {
    pub(crate) fn any(rng: &mut Rng) -> Self {
        FAMILIES[rng.usize(..FAMILIES.len())]
    }

    /// Returns the nearest family whose arrays can be written.
    pub(crate) fn writable(self) -> Self {
        if self == Self::Broadcast { Self::Mixed } else { self }
    }
}

/// Memory with an array laid out in it. The rest of the memory is filled too, as a guard.
#[derive(Clone, Debug)]
pub(crate) struct Laid<T> {
    pub(crate) memory: Vec<T>,
    pub(crate) shape: Vec<usize>,
    pub(crate) strides: Vec<isize>,
    pub(crate) start: usize,
}

/// Returns the strides of `shape` in `family`, the place of its first element, and how much memory
/// it has around it.
fn arrange(rng: &mut Rng, shape: &[usize], family: Family) -> (Vec<isize>, usize, usize) {
    const GUARD: usize = 3;
    let is = |wanted| family == wanted || (family == Family::Mixed && wanted != Family::Broadcast);
    let mut fastest_first: Vec<usize> = (0..shape.len()).rev().collect();
    if family == Family::F {
        fastest_first.reverse();
    } else if is(Family::Permuted) {
        rng.shuffle(&mut fastest_first);
    }

    let (mut strides, mut start, mut size) = (vec![0; shape.len()], GUARD, 1);
    // Gaps multiply, so only a few axes get them.
    let mut gaps = 0..3;
    for axis in fastest_first {
        let len = shape[axis].max(1);
        if is(Family::Broadcast) && rng.bool() {
            continue;
        }
        let has_gaps = (is(Family::Stepped) || is(Family::Windowed))
            && rng.u32(0..4) > 0
            && gaps.next().is_some();
        let step =
            if has_gaps && is(Family::Stepped) { [2, 2, 3, 4, 5][rng.usize(..5)] } else { 1 };
        let margin = if has_gaps && is(Family::Windowed) { rng.usize(1..3) } else { 0 };
        start += margin * size;
        strides[axis] = (step * size) as isize;
        if is(Family::Reversed) && rng.u32(0..3) > 0 {
            start += (len - 1) * step * size;
            strides[axis] = -strides[axis];
        }
        if is(Family::OddUnitAxes) && len == 1 {
            strides[axis] = rng.isize(-1000..1000);
        }
        size *= (len - 1) * step + 1 + 2 * margin;
    }
    (strides, start, size + 2 * GUARD)
}

impl<T: Copy + Debug> Laid<T> {
    pub(crate) fn new(
        rng: &mut Rng,
        shape: &[usize],
        family: Family,
        mut value: impl FnMut(&mut Rng) -> T,
    ) -> Self {
        let (strides, start, size) = arrange(rng, shape, family);
        let memory = (0..size).map(|_| value(rng)).collect();
        Self { memory, shape: shape.to_vec(), strides, start }
    }

    /// Like [`new`](Self::new), in a family chosen at random.
    pub(crate) fn any(rng: &mut Rng, shape: &[usize], value: impl FnMut(&mut Rng) -> T) -> Self {
        let family = Family::any(rng);
        Self::new(rng, shape, family, value)
    }

    fn layout(&self) -> Layout {
        Layout::new(&self.shape, &self.strides).unwrap()
    }

    pub(crate) fn view(&self) -> ArrayView<'_, T> {
        ArrayView::from_layout(self.layout(), self.start, &self.memory).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut::from_layout(self.layout(), self.start, &mut self.memory).unwrap()
    }

    /// Returns an owned array that lies in the same way.
    pub(crate) fn owned(&self) -> Array<T> {
        Array::from_layout(self.layout(), self.start, self.memory.clone()).unwrap()
    }

    /// Returns where in the memory each element lies.
    pub(crate) fn places(&self) -> Model<usize> {
        let place = |offset: isize| self.start.checked_add_signed(offset).unwrap();
        let data = offsets(&self.shape, &self.strides).into_iter().map(place).collect();
        Model { shape: self.shape.clone(), data }
    }

    pub(crate) fn model(&self) -> Model<T> {
        self.places().map(|place| self.memory[place])
    }

    fn memory_holding(&self, model: &Model<T>) -> Vec<T> {
        let mut memory = self.memory.clone();
        self.places().data.iter().zip(&model.data).for_each(|(&place, &x)| memory[place] = x);
        memory
    }

    /// Asserts that `write` turns the array into `expected`, and changes no other memory.
    #[track_caller]
    pub(crate) fn check_write(&self, expected: &Model<T>, write: impl FnOnce(ArrayViewMut<'_, T>))
    where
        T: PartialEq,
    {
        let mut written = self.clone();
        write(written.view_mut());
        expected.check(&written.view());
        let memory = Model { shape: vec![self.memory.len()], data: self.memory_holding(expected) };
        memory.check(&ArrayView::from(&written.memory[..]));
    }
}
