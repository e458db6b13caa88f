//! Trials of compiled functions.

use std::cell::RefCell;
use std::rc::Rc;

use nd4rs::graph::{Tensors, compile};
use nd4rs::{AnyArray, Result, Tensor};

use crate::Trial;

/// Returns the trial of `function` on the same arguments each time.
pub(crate) fn pure<A: Tensors + 'static, R: Tensors + IntoIterator<Item = Tensor> + 'static>(
    function: impl Fn(&A) -> Result<R> + 'static,
    arguments: A,
) -> Trial {
    trial(function, arguments, |_, _| (), |_, results| results.into_iter().collect())
}

/// Returns the trial of `function`. After each call `advance` moves what it likes of the results into the
/// arguments, and `checked` picks the tensors to compare from both.
pub(crate) fn trial<A: Tensors + 'static, R: Tensors + 'static>(
    function: impl Fn(&A) -> Result<R> + 'static,
    arguments: A,
    advance: fn(&mut A, &mut R),
    checked: fn(&A, R) -> Vec<Tensor>,
) -> Trial {
    let shared = Rc::new((compile(function), RefCell::new(arguments)));
    let profiled = Rc::clone(&shared);
    let mut trial = Trial::new(Box::new(move |count, mut kept| {
        let (compiled, arguments) = &*shared;
        let arguments = &mut *arguments.borrow_mut();
        for _ in 0..count {
            let mut results = std::hint::black_box(compiled.call(arguments)?);
            advance(arguments, &mut results);
            if let Some(kept) = &mut kept {
                keep(kept, checked(arguments, results))?;
            }
        }
        Ok(())
    }));
    trial.first_calls = 1;
    trial.profile = Some(Box::new(move || {
        let (compiled, arguments) = &*profiled;
        Ok(compiled.profile(&arguments.borrow())?.to_string())
    }));
    trial
}

/// Adds `tensors` to the results that are to be checked.
pub(crate) fn keep(kept: &mut Vec<AnyArray>, tensors: Vec<Tensor>) -> Result<()> {
    tensors
        .into_iter()
        .try_for_each(|tensor| AnyArray::try_from(tensor).map(|array| kept.push(array)))
}
