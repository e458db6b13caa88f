//! What a rule is given.

use nd_index::{DType, Error, Result};
use nd_tensor::op::{Op, Statistic};
use nd_tensor::trace::Entry;
use nd_tensor::{Tensor, where_};

use super::totals::working;
use crate::gradient::backward::{Recorded, zeros};

/// The gradient of each of the first few operands, in any shape that it broadcasts to. `None` is zeros.
pub(super) type Shares = Vec<Option<Tensor>>;

/// One step, on the way back. Halves have become `f32`.
pub(super) struct Backward<'a> {
    operands: &'a [Entry],
    results: &'a [Entry],
    /// Those of the operands, and then of the results, as far as they were kept.
    values: Vec<Option<Tensor>>,
    cotangents: Shares,
}

impl<'a> Backward<'a> {
    pub(super) fn new(
        op: &Op,
        operands: &'a [Entry],
        results: &'a [Entry],
        cotangents: Shares,
    ) -> Result<Self> {
        let widened = |value: &Tensor| match working(value.dtype()) {
            dtype if dtype == value.dtype() => Ok(value.clone()),
            dtype => value.to_dtype(dtype),
        };
        let values = operands
            .iter()
            .chain(results)
            .map(|entry| entry.value.as_ref().map(widened).transpose());
        let mut values = values.collect::<Result<Vec<_>>>()?;
        // A slope that is read off a half would be as coarse as that is.
        let is_rounded = |result: &Entry| {
            result.value.as_ref().is_some_and(|value| working(value.dtype()) != value.dtype())
        };
        let reads_result = matches!(
            op,
            Op::Elementwise(_)
                | Op::Reduce(..)
                | Op::Along(..)
                | Op::Statistic(Statistic::Segment { .. })
        );
        if reads_result && is_rounded(&results[0]) {
            values.truncate(operands.len());
            values.extend(
                op.apply("grad", values.iter().flatten().cloned().collect())?.into_iter().map(Some),
            );
        }
        Ok(Self { operands, results, values, cotangents })
    }

    /// Returns the number of operands.
    pub(super) fn arity(&self) -> usize {
        self.operands.len()
    }

    /// Returns an operand.
    pub(super) fn x(&self, number: usize) -> &Tensor {
        self.values[number].as_ref().expect("`reads_floats` has kept what the rule reads")
    }

    /// Returns an operand's shape.
    pub(super) fn shape(&self, number: usize) -> &'a [usize] {
        &self.operands[number].signature.shape
    }

    /// Returns a result.
    pub(super) fn out(&self, number: usize) -> &Tensor {
        self.x(self.arity() + number)
    }

    /// Returns the dtype that the first result had, which may be a half.
    pub(super) fn stored_dtype(&self) -> DType {
        self.results[0].signature.dtype
    }

    /// Returns the gradient of the first result, which must have one.
    pub(super) fn g(&self) -> &Tensor {
        self.cotangent(0).expect("only the first result has a gradient")
    }

    /// Like [`g`](Self::g), for a rule that will write over it.
    pub(super) fn take_g(&mut self) -> Tensor {
        self.cotangents[0].take().expect("only the first result has a gradient")
    }

    /// Returns the gradient of a result, unless it has had no share.
    pub(super) fn cotangent(&self, number: usize) -> Option<&Tensor> {
        self.cotangents[number].as_ref()
    }

    /// Like [`cotangent`](Self::cotangent), with zeros for none.
    pub(super) fn cotangent_or_zeros(&self, number: usize) -> Result<Tensor> {
        let result = &self.results[number].signature;
        self.cotangent(number)
            .cloned()
            .map_or_else(|| zeros(&result.shape, working(result.dtype)), Ok)
    }

    /// Tells whether an operand needs a gradient.
    pub(super) fn wants(&self, number: usize) -> bool {
        self.operands[number].id.is_some()
    }

    /// Asks `share` for each operand that needs a gradient.
    pub(super) fn each(&self, mut share: impl FnMut(usize) -> Result<Tensor>) -> Result<Shares> {
        (0..self.arity())
            .map(|number| self.wants(number).then(|| share(number)).transpose())
            .collect()
    }

    /// Differentiates `definition`, which makes the same result out of simpler operations.
    pub(super) fn by_definition(
        &self,
        definition: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Result<Shares> {
        self.by_definitions(|operands| Ok(vec![definition(operands)?]))
    }

    /// Like [`by_definition`](Self::by_definition), for the first few results.
    pub(super) fn by_definitions(
        &self,
        definition: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
    ) -> Result<Shares> {
        let mut operands = Vec::from_iter((0..self.arity()).map(|number| self.x(number).clone()));
        let wanted = Vec::from_iter((0..self.arity()).filter(|&number| self.wants(number)));
        let arguments = Vec::from_iter(wanted.iter().map(|&number| operands[number].clone()));
        let recorded = Recorded::new(&arguments, |recording| {
            wanted.iter().zip(recording).for_each(|(&number, tensor)| operands[number] = tensor);
            definition(&operands)
        })?;
        let mut gradients = recorded.pull_back(self.cotangents.clone())?.into_iter();
        Ok((0..self.arity())
            .map(|number| self.wants(number).then(|| gradients.next()).flatten().flatten())
            .collect())
    }

    /// Returns the error of an operation that has no rule. `case` says when, unless it is always.
    #[cold]
    pub(super) fn no_rule(&self, case: &str) -> Error {
        let operands =
            Vec::from_iter(self.operands.iter().map(|operand| operand.signature.to_string()));
        let message = format!("it has no gradient rule {case}");
        let advice = "`detach` its operands, or give it a rule by `with_gradient`";
        Error::invalid(
            "grad",
            format_args!("{}, on {}; {advice}", message.trim_end(), operands.join(" and ")),
        )
    }
}

/// Gives `share` to the first operand.
pub(super) fn only(share: Tensor) -> Result<Shares> {
    Ok(vec![Some(share)])
}

/// Returns `top / bottom`, for a `top` that is 0 wherever `bottom` is. It is 0 there.
pub(super) fn ratio(top: &Tensor, bottom: &Tensor) -> Result<Tensor> {
    top.try_div(where_(bottom.equal(0)?, 1, bottom)?)
}

/// Returns the row-major position of each element of `shape`, counted from `first`.
pub(super) fn positions(shape: &[usize], first: usize) -> Result<Tensor> {
    let len: usize = shape.iter().product();
    Tensor::arange(first, first + len, 1, DType::I64)?.reshape(shape)
}

/// Returns margins for a tensor of `rank` axes, of which only `axis` has any.
pub(super) fn margins(
    rank: usize,
    axis: usize,
    before: usize,
    after: usize,
) -> Vec<(usize, usize)> {
    (0..rank).map(|other| if other == axis { (before, after) } else { (0, 0) }).collect()
}
