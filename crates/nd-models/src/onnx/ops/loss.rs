//! Losses.

use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::{Family, Kernel, Node, Operands, widened};

pub(super) const OPERATORS: Family =
    &[("NegativeLogLikelihoodLoss", likelihood), ("SoftmaxCrossEntropyLoss", cross_entropy)];

#[derive(Clone, Copy)]
enum Reduction {
    /// The sum, divided by that of the weights.
    Mean,
    Sum,
    None,
}

struct Loss {
    reduction: Reduction,
    ignored: Option<i64>,
}

impl Loss {
    fn read(n: &mut Node) -> Result<Self> {
        let choices =
            [("mean", Reduction::Mean), ("sum", Reduction::Sum), ("none", Reduction::None)];
        Ok(Self { reduction: n.choice("reduction", &choices)?, ignored: n.get("ignore_index")? })
    }

    /// The classes are the second operand, and their weights the third.
    fn of(&self, log_probabilities: &Tensor, x: &Operands) -> Result<Tensor> {
        let classes = x[1].to_dtype(DType::I64)?;
        let counts = match self.ignored {
            Some(ignored) => classes.not_equal(ignored)?,
            None => Tensor::ones(classes.shape(), DType::Bool)?,
        };
        let classes = where_(&counts, classes, 0)?;
        let picked =
            log_probabilities.take_along_axis(classes.expand_dims(1)?, 1)?.squeeze_axis(1)?;
        let weights = match x.get(2) {
            Some(weights) => where_(&counts, widened(weights)?.take(&classes, 0)?, 0)?,
            None => counts.to_dtype(picked.dtype())?,
        };
        let losses = where_(&counts, picked.try_neg()?, 0)?.try_mul(&weights)?;
        let reduced = match self.reduction {
            Reduction::Mean => losses.sum()?.try_div(weights.sum()?)?,
            Reduction::Sum => losses.sum()?,
            Reduction::None => losses,
        };
        reduced.to_dtype(x[0].dtype())
    }
}

fn likelihood(n: &mut Node) -> Result<Kernel> {
    let loss = Loss::read(n)?;
    n.one(2..=3, move |x| loss.of(&widened(&x[0])?, x))
}

fn cross_entropy(n: &mut Node) -> Result<Kernel> {
    let loss = Loss::read(n)?;
    n.many(2..=3, move |x| {
        let log_probabilities = widened(&x[0])?.log_softmax(1)?;
        Ok(vec![loss.of(&log_probabilities, x)?, log_probabilities.to_dtype(x[0].dtype())?])
    })
}
