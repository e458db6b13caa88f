//! Slices whose bounds may follow an open length.

use nd_index::{Layout, NewAxis, Order, Result, Selector};
use nd_tensor::op::{Op, View};

use super::builder::{Builder, Length, Operand, fixed};
use super::program::{Action, Step};
use super::translate::unsteady;

/// It is beyond any likely bound, and a multiple of every step up to 16.
const FAR: usize = 720_720 << 10;

impl Builder<'_> {
    pub(super) fn range(
        &mut self,
        x: &str,
        axis: usize,
        [start, end, step]: [i64; 3],
    ) -> Result<String> {
        let [start, end, axis, step] =
            [start, end, axis as i64, step].map(|value| self.list([value]));
        Ok(self.node("Slice", &[x, &start?, &end?, &axis?, &step?]))
    }

    /// Each axis is cut alone, and the result then gets its shape, which drops and adds axes.
    pub(super) fn slice(
        &mut self,
        steps: &[&Step],
        x: &Operand,
        result: &Operand,
    ) -> Result<String> {
        let selectors = |step: &&Step| match &step.action {
            Action::Op(Op::View(View::Slice(all))) => Vec::from_iter(
                all.iter().filter(|selector| **selector != Selector::from(NewAxis)).cloned(),
            ),
            _ => Vec::new(),
        };
        let selectors = Vec::from_iter(steps.iter().map(selectors));
        let count = fixed(&Vec::from_iter(selectors.iter().map(Vec::len))).ok_or_else(unsteady)?;
        let ellipsis = selectors[0]
            .iter()
            .position(|selector| *selector == Selector::ELLIPSIS)
            .unwrap_or(count);
        let mut cut = x.name.clone();
        for position in (0..count).filter(|&position| position != ellipsis) {
            let axis =
                if position < ellipsis { position } else { x.shape.len() + position - count };
            let picked = Vec::from_iter(selectors.iter().map(|all| &all[position]));
            if let Some(bounds) = bounds(&picked, &x.shape[axis])? {
                cut = self.range(&cut, axis, bounds)?;
            }
        }
        let drops = result.shape.len() != x.shape.len();
        let adds =
            matches!(&steps[0].action, Action::Op(Op::View(View::Slice(all))) if all.len() > count);
        if !drops && !adds {
            return Ok(cut);
        }
        let shape = self.shape(&result.shape, true)?;
        Ok(self.node("Reshape", &[&cut, &shape]))
    }
}

/// Returns the start, the end and the step that pick what each trace's selector does, unless that is all.
fn bounds(selectors: &[&Selector], length: &Length) -> Result<Option<[i64; 3]>> {
    let mut trials = Vec::from_iter(selectors.iter().copied().zip(length.iter().copied()));
    // A bound that no trace reached would otherwise be lost.
    if fixed(length).is_none() && selectors.iter().all(|&selector| selector == selectors[0]) {
        trials.push((selectors[0], length[0] + FAR));
    }
    let mut spans = [const { Vec::new() }; 3];
    for &(selector, len) in &trials {
        let (picked, start) =
            Layout::contiguous([len], Order::C)?.slice(std::slice::from_ref(selector))?;
        let count = picked.len() as i64;
        let step = picked.strides().first().filter(|_| count > 1).map_or(1, |&step| step as i64);
        let start = start as i64;
        let end = if count == 0 { start } else { start + (count - 1) * step + step.signum() };
        spans.iter_mut().zip([start, end, step]).for_each(|(all, own)| all.push(own));
    }
    let [starts, ends, steps] = spans;
    let step = fixed(&steps).ok_or_else(unsteady)?;
    let from_end = |places: &[i64]| {
        Vec::from_iter(places.iter().zip(&trials).map(|(place, &(_, len))| place - len as i64))
    };
    let place = |places: &[i64]| fixed(places).or(fixed(&from_end(places))).ok_or_else(unsteady);
    let end = match step {
        1.. if from_end(&ends).iter().all(|&short| short > -step) => i64::MAX,
        ..=0 if ends.iter().all(|&end| end < -step - 1) => i64::MIN,
        _ => place(&ends)?,
    };
    Ok(Some([place(&starts)?, end, step]).filter(|&bounds| bounds != [0, i64::MAX, 1]))
}
