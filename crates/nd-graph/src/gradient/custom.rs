//! A user's own rule for a function.

use std::sync::{Arc, OnceLock};

use nd_index::Result;
use nd_tensor::Tensor;
use nd_tensor::trace::{Rule, Site, with_rule};

use super::misfit;
use crate::tensors::{Tensors, fill, flatten};

const NAME: &str = "with_gradient";

/// Returns what `function` makes of `arguments`, with its gradient taken by `rule`.
///
/// The rule gets the arguments, the results and the results' gradients, and returns the arguments'
/// gradients. It is differentiated in turn for higher derivatives. Under `grad` alone, the function gets
/// tensors that are not recording, so it may compute on typed views.
///
/// ```
/// use nd_graph::{grad, with_gradient};
/// use nd_index::array;
/// use nd_tensor::Tensor;
///
/// // The straight-through estimator: round on the way there, and not on the way back.
/// let rounded = |x: &Tensor| with_gradient(x, |x| x.round(), |_, _, slope| Ok(slope.clone()));
/// let slope = grad(&Tensor::from(array![1.4]), |x| rounded(x)?.square()?.sum())?;
/// assert_eq!(slope.item::<f64>()?, 2.0);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Fails when the function does, or uses a recording tensor that is not among its arguments. Taking the
/// gradient fails when the rule does, or gives other shapes or dtypes than the arguments'.
#[doc(alias = "custom_vjp")]
#[track_caller]
pub fn with_gradient<A, R>(
    arguments: &A,
    function: impl FnOnce(&A) -> Result<R>,
    rule: impl Fn(&A, &R, &R) -> Result<A> + Send + Sync + 'static,
) -> Result<R>
where
    A: Tensors + Send + Sync + 'static,
    R: Tensors + Send + Sync + 'static,
{
    // The forms go on the tape, so they must not hold a tensor that holds the tape.
    let forms = Arc::new(OnceLock::<(A, R)>::new());
    let flat_rule: Rule = Arc::new({
        let forms = Arc::clone(&forms);
        move |[operands, results, cotangents]| {
            let (argument_form, result_form) = forms.get().expect("the function has been called");
            let arguments = fill(argument_form, operands.to_vec())?;
            let results = fill(result_form, results.to_vec())?;
            let cotangents = fill(result_form, cotangents.to_vec())?;
            let (gradients, structure) = flatten(&rule(&arguments, &results, &cotangents)?)?;
            if structure != flatten(&arguments)?.1 {
                return Err(misfit(NAME, "the rule's gradients", &gradients, operands));
            }
            Ok(gradients)
        }
    });
    let mut function = Some(function);
    let mut forward = |operands: Vec<Tensor>| {
        let arguments = fill(arguments, operands)?;
        let results = function.take().expect("it is called once")(&arguments)?;
        let (tensors, _) = flatten(&results)?;
        _ = forms.set((arguments, results));
        Ok(tensors)
    };
    let results = with_rule(Site::current(NAME), flatten(arguments)?.0, &mut forward, &flat_rule)?;
    fill(&forms.get().expect("the function has been called").1, results)
}
