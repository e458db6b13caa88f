//! Checking gradients against central differences.

use std::fmt;

use nd_index::{DType, Error, Order, Result};
use nd_random::Rng;
use nd_shape::unravel_index;
use nd_tensor::Tensor;

use super::{differentiable, grad};
use crate::tensors::{Tensors, fill, flatten};

const NAME: &str = "check_gradients";

/// Compares the gradient of `function` with central differences at each position, by the default
/// [`GradientCheck`].
///
/// # Errors
/// Fails as [`GradientCheck::run`] does.
#[doc(alias("GradCheckUtil", "checkGradients", "gradcheck"))]
pub fn check_gradients<A: Tensors>(
    arguments: &A,
    function: impl Fn(&A) -> Result<Tensor>,
) -> Result<GradientReport> {
    GradientCheck::new().run(arguments, function)
}

/// How gradients are compared with central differences. The arguments are taken as `f64`.
///
/// A position passes if `|a - b| / (|a| + |b|)` is within the relative tolerance, or `|a - b|` is within the
/// absolute one. The defaults are ND4J's.
///
/// ```
/// use nd_graph::GradientCheck;
/// use nd_index::Array;
/// use nd_tensor::Tensor;
///
/// let x = Tensor::from(Array::linspace(0.0_f32, 1.0, 1000));
/// let report = GradientCheck::new().subset(20, 7).run(&x, |x| x.sin()?.sum())?;
/// assert_eq!(report.checked, 20);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GradientCheck {
    step: f64,
    rtol: f64,
    atol: f64,
    /// The most positions of each tensor, and the seed that picks them.
    subset: Option<(usize, u64)>,
}

/// The position where a gradient and its central difference are furthest apart, for the tolerances.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GradientReport {
    /// How many positions were checked.
    pub checked: usize,
    /// How many of them failed.
    pub failed: usize,
    /// The number of the tensor among the arguments.
    pub argument: usize,
    /// The position in it.
    pub index: Vec<usize>,
    /// The gradient there.
    pub gradient: f64,
    /// The central difference there.
    pub difference: f64,
}

impl Default for GradientCheck {
    fn default() -> Self {
        Self::new()
    }
}

impl GradientCheck {
    /// Returns the defaults: each position, a step of 1e-5, and tolerances of 1e-5 and 1e-6.
    pub fn new() -> Self {
        Self { step: 1e-5, rtol: 1e-5, atol: 1e-6, subset: None }
    }

    /// Sets how far each element is moved, both ways.
    #[must_use]
    pub fn step(self, step: f64) -> Self {
        Self { step, ..self }
    }

    /// Sets the relative and the absolute tolerance.
    #[must_use]
    pub fn tolerances(self, rtol: f64, atol: f64) -> Self {
        Self { rtol, atol, ..self }
    }

    /// Checks at most `count` positions of each tensor, which `seed` picks.
    #[must_use]
    pub fn subset(self, count: usize, seed: u64) -> Self {
        Self { subset: Some((count, seed)), ..self }
    }

    /// Returns the report if each position passes.
    ///
    /// # Errors
    /// Fails with the report as its message if one does not, and as [`report`](Self::report) does.
    pub fn run<A: Tensors>(
        &self,
        arguments: &A,
        function: impl Fn(&A) -> Result<Tensor>,
    ) -> Result<GradientReport> {
        let report = self.report(arguments, function)?;
        if report.failed == 0 { Ok(report) } else { Err(Error::invalid(NAME, report)) }
    }

    /// Returns the report, whether or not the positions pass. One that gives NaN does not.
    ///
    /// # Errors
    /// Fails as [`grad`] does, and when the step or the subset's count is not above 0, or a tolerance is below.
    pub fn report<A: Tensors>(
        &self,
        arguments: &A,
        function: impl Fn(&A) -> Result<Tensor>,
    ) -> Result<GradientReport> {
        let tensors = differentiable(NAME, arguments)?;
        let tensors =
            tensors.iter().map(|tensor| tensor.to_dtype(DType::F64)).collect::<Result<Vec<_>>>()?;
        let (gradients, _) = flatten(&grad(&fill(arguments, tensors.clone())?, &function)?)?;
        self.compare(&tensors, &gradients, &|moved| function(&fill(arguments, moved)?)?.item())
    }

    fn compare(
        &self,
        tensors: &[Tensor],
        gradients: &[Tensor],
        loss: &dyn Fn(Vec<Tensor>) -> Result<f64>,
    ) -> Result<GradientReport> {
        let (most, seed) = self.subset.unwrap_or((usize::MAX, 0));
        if !(self.step > 0.0 && self.rtol >= 0.0 && self.atol >= 0.0 && most > 0) {
            return Err(Error::invalid(
                NAME,
                format_args!("the settings cannot check anything: {self:?}"),
            ));
        }
        let mut rng = Rng::new(seed);
        let mut report = GradientReport::default();
        let mut worst = f64::NEG_INFINITY;
        for (argument, (tensor, gradients)) in tensors.iter().zip(gradients).enumerate() {
            let flat = tensor.ravel()?;
            let gradients = gradients.ravel()?;
            for position in rng.distinct_positions(flat.len(), most.min(flat.len()))?.into_vec() {
                let loss_at = |value: f64| {
                    let mut moved = tensors.to_vec();
                    moved[argument] =
                        flat.clone().put(&[position.into()], value)?.reshape(tensor.shape())?;
                    loss(moved)
                };
                let middle = flat.index_axis(position, 0)?.item::<f64>()?;
                let low = middle - self.step;
                let high = middle + self.step;
                let difference = (loss_at(high)? - loss_at(low)?) / (high - low);
                let gradient = gradients.index_axis(position, 0)?.item::<f64>()?;
                let excess = self.excess(gradient, difference);
                report.checked += 1;
                report.failed += usize::from(excess > 1.0);
                if excess > worst {
                    worst = excess;
                    let index = unravel_index(position, tensor.shape(), Order::C)?.to_vec();
                    report = GradientReport { argument, index, gradient, difference, ..report };
                }
            }
        }
        Ok(report)
    }

    /// Returns how many times its tolerance a pair is apart.
    fn excess(&self, gradient: f64, difference: f64) -> f64 {
        let gap = (gradient - difference).abs();
        match gap {
            0.0 => 0.0,
            _ if gap.is_finite() => {
                gap / self.atol.max(self.rtol * (gradient.abs() + difference.abs()))
            }
            _ => f64::INFINITY,
        }
    }
}

impl fmt::Display for GradientReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checked, failed, argument, index, gradient, difference } = self;
        write!(
            f,
            "{failed} of {checked} positions fail; the worst is {index:?} of argument {argument}, "
        )?;
        write!(f, "where the gradient is {gradient:?} and the central difference {difference:?}")
    }
}
