//! The gradient of a function, and its kin.

pub(crate) mod backward;
mod check;
mod custom;

use std::fmt;

use nd_index::{During, Error, ErrorKind, Result};
use nd_tensor::{Tensor, stack};

use self::backward::{Recorded, zeros};
pub use self::check::{GradientCheck, GradientReport, check_gradients};
pub use self::custom::with_gradient;
use crate::tensors::{Structure, Tensors, fill, flatten};

fn check_real(operation: &'static str, role: impl fmt::Display, tensor: &Tensor) -> Result<()> {
    if tensor.dtype().is_float() {
        return Ok(());
    }
    let message = format_args!("{role} is of {}, but a gradient needs real floats", tensor.dtype());
    Err(Error::new(operation, ErrorKind::DType, message))
}

/// Returns the tensors of `arguments`, if they all have gradients.
fn differentiable(operation: &'static str, arguments: &impl Tensors) -> Result<Vec<Tensor>> {
    let (tensors, _) = flatten(arguments)?;
    for (number, tensor) in tensors.iter().enumerate() {
        check_real(operation, format_args!("argument {number}"), tensor)?;
    }
    Ok(tensors)
}

/// Returns what `function` does, and its recording.
fn record<A: Tensors, R: Tensors>(
    operation: &'static str,
    arguments: &A,
    function: impl FnOnce(&A) -> Result<R>,
) -> Result<(R, Recorded)> {
    let mut form = None;
    let recorded = Recorded::new(&differentiable(operation, arguments)?, |recording| {
        Ok(flatten(form.insert(function(&fill(arguments, recording)?)?))?.0)
    })?;
    Ok((fill(&form.expect("the function has returned"), recorded.results())?, recorded))
}

/// Returns the gradient of a loss in itself.
fn seed(loss: &Tensor) -> Result<Tensor> {
    check_real("grad", "the loss", loss)?;
    if loss.len() != 1 {
        return Err(Error::rank("grad", loss.shape(), "a loss of one element, such as a `sum`"));
    }
    Tensor::ones(loss.shape(), loss.dtype())
}

/// Returns the gradient of `function` at `arguments`, with their structure, shapes and dtypes.
///
/// What the function captures is constant. An argument that it does not use gets zeros. Calls nest, so
/// the gradient of a gradient is a second derivative.
///
/// # Errors
/// Fails when the function does, an argument is not of real floats, the loss is not one real float, or
/// the gradient passes through an operation that has no rule.
#[doc(alias("calculateGradients", "backward"))]
pub fn grad<A: Tensors>(arguments: &A, function: impl FnOnce(&A) -> Result<Tensor>) -> Result<A> {
    value_and_grad(arguments, function).map(|(_, gradient)| gradient)
}

/// Like [`grad`], with the loss first.
///
/// # Errors
/// Fails as that does.
pub fn value_and_grad<A: Tensors>(
    arguments: &A,
    function: impl FnOnce(&A) -> Result<Tensor>,
) -> Result<(Tensor, A)> {
    let ((loss, ()), gradient) =
        value_and_grad_aux(arguments, |recording| Ok((function(recording)?, ())))?;
    Ok((loss, gradient))
}

/// Like [`value_and_grad`], for a function that returns other tensors after its loss.
///
/// # Errors
/// Fails as [`grad`] does.
pub fn value_and_grad_aux<A: Tensors, X: Tensors>(
    arguments: &A,
    function: impl FnOnce(&A) -> Result<(Tensor, X)>,
) -> Result<((Tensor, X), A)> {
    let (results, recorded) = record("grad", arguments, function)?;
    let gradients = recorded.gradients(vec![Some(seed(&results.0)?)])?;
    Ok((results, fill(arguments, gradients)?))
}

/// Returns what `function` does, and a [`Pullback`] that multiplies vectors by its Jacobian.
///
/// ```
/// use nd_graph::vjp;
/// use nd_index::array;
/// use nd_tensor::Tensor;
///
/// let (squares, pullback) = vjp(&Tensor::from(array![1.0, 2.0]), |x| x.square())?;
/// assert_eq!(squares.view::<f64>()?, array![1.0, 4.0]);
/// assert_eq!(pullback.apply(&array![1.0, 10.0].into())?.view::<f64>()?, array![2.0, 40.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Fails when the function does, or an argument is not of real floats.
pub fn vjp<A: Tensors, R: Tensors>(
    arguments: &A,
    function: impl FnOnce(&A) -> Result<R>,
) -> Result<(R, Pullback<A, R>)> {
    let (results, recorded) = record("vjp", arguments, function)?;
    let pullback = Pullback {
        form: fill(arguments, flatten(arguments)?.0)?,
        results: flatten(&results)?.1,
        recorded,
        takes: std::marker::PhantomData,
    };
    Ok((results, pullback))
}

/// Takes gradients of a function's results to gradients of its arguments. [`vjp`] makes one.
pub struct Pullback<A, R> {
    form: A,
    results: Structure,
    recorded: Recorded,
    takes: std::marker::PhantomData<fn(&R)>,
}

impl<A: Tensors, R: Tensors> Pullback<A, R> {
    /// Returns the gradient of the sum of the results, each element weighted by that of `cotangents`.
    /// Those of integers and masks count for nothing.
    ///
    /// # Errors
    /// Fails unless `cotangents` has the results' structure, shapes and dtypes, and as [`grad`] does.
    pub fn apply(&self, cotangents: &R) -> Result<A> {
        let (cotangents, structure) = flatten(cotangents)?;
        if structure != self.results {
            return Err(misfit(
                "vjp",
                "the cotangents",
                &cotangents,
                &Vec::from_iter(self.recorded.results()),
            ));
        }
        fill(
            &self.form,
            self.recorded.clone().gradients(cotangents.into_iter().map(Some).collect())?,
        )
    }
}

impl<A, R> fmt::Debug for Pullback<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pullback").finish_non_exhaustive()
    }
}

#[cold]
fn misfit(operation: &'static str, role: &str, found: &[Tensor], wanted: &[Tensor]) -> Error {
    let [found, wanted] = [found, wanted].map(|tensors| {
        let each = tensors.iter().map(|tensor| nd_tensor::op::Signature::of(tensor).to_string());
        Vec::from_iter(each).join(", ")
    });
    let message = format_args!("{role} are ({found}), but must be ({wanted}), with the same names");
    Error::invalid(operation, message)
}

/// Returns the derivative of each element of the result in each element of each argument, with the
/// result's axes first. It walks back once for each element of the result.
///
/// ```
/// use nd_graph::{grad, jacobian};
/// use nd_index::array;
/// use nd_tensor::Tensor;
///
/// let hessian = jacobian(&Tensor::from(array![2.0, 3.0]), |x| grad(x, |x| x.prod()))?;
/// assert_eq!(hessian.view::<f64>()?, array![[0.0, 1.0], [1.0, 0.0]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Fails as [`grad`] does, but that the result may have any shape.
#[doc(alias("jacrev", "hessian"))]
pub fn jacobian<A: Tensors>(
    arguments: &A,
    function: impl FnOnce(&A) -> Result<Tensor>,
) -> Result<A> {
    let (result, recorded) = record("jacobian", arguments, function)?;
    check_real("jacobian", "the result", &result)?;
    let row = |position: usize| {
        let unit = Tensor::one_hot([position], result.len(), 1, result.dtype())?;
        recorded.clone().gradients(vec![Some(unit.reshape(result.shape())?)])
    };
    let rows = (0..result.len()).map(row).collect::<Result<Vec<_>>>()?;
    let block = |(number, argument): (usize, &Tensor)| {
        let shape = [result.shape(), argument.shape()].concat();
        if rows.is_empty() {
            return zeros(&shape, argument.dtype());
        }
        stack(rows.iter().map(|row| &row[number]), 0)?.reshape(shape)
    };
    let blocks = flatten(arguments)?.0.iter().enumerate().map(block).collect::<Result<Vec<_>>>();
    fill(arguments, blocks.during("jacobian")?)
}
