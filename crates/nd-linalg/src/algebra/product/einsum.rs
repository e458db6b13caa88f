//! Einstein summation, as a chain of matrix products.

use std::collections::BTreeMap;

use nd_index::During;
use nd_index::{Array, ArrayRef, AsArray, CowArray, Dims, Error, Number, Order, Result};

use super::contract::contract;
use super::pairing::Pairing;
use super::subscripts::{Label, Subscripts};
use crate::ReduceExt;
use crate::kernels::groups::row_major;

/// Multiplies `operands` and sums over the indices that the output lacks, as NumPy's `einsum` does.
///
/// A letter repeated in one term takes a diagonal, `...` stands for broadcast axes, and without `->`
/// the output has the letters that occur once, in alphabetical order. Operands are contracted in
/// pairs, through `matmul`, with the pair that shrinks the problem most going first.
///
/// # Errors
/// Fails when the subscripts are malformed or do not fit the operands.
///
/// # Examples
/// ```
/// use nd_index::array;
/// use nd_linalg::einsum;
///
/// let (a, v) = (array![[1, 2], [3, 4]], array![10, 1]);
/// assert_eq!(einsum("ii->i", [&a])?, array![1, 4]);
/// assert_eq!(einsum("i,ij,j", [&v, &a, &v])?.item()?, 154);
/// assert_eq!(einsum("...j,j->j...", [&a, &v])?, array![[10, 30], [2, 4]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub fn einsum<T: Number>(
    subscripts: &str,
    operands: impl IntoIterator<Item: AsArray<Elem = T>>,
) -> Result<Array<T>> {
    let operands: Vec<_> = operands.into_iter().collect();
    evaluate(subscripts, &operands.iter().map(AsArray::as_array).collect::<Vec<_>>())
        .during("einsum")
}

/// An operand or a partial result.
struct Term {
    /// Its number among the operands and then the results of the steps.
    number: usize,
    /// A different label for each axis.
    labels: Vec<Label>,
}

/// A step of the work. It uses up the terms that it names, and its result is the next term.
enum Step {
    /// The diagonal of these two axes takes the place of the first.
    Diagonal(usize, [usize; 2]),
    Squeeze(usize, Vec<usize>),
    Sum(usize, Vec<usize>),
    /// As [`contract`].
    Contract {
        terms: [usize; 2],
        batch: [Vec<usize>; 2],
        summed: [Vec<usize>; 2],
    },
}

/// The steps, which depend on the shapes alone.
struct Program {
    steps: Vec<Step>,
    /// The number of terms so far.
    count: usize,
}

type Lengths = BTreeMap<Label, usize>;

#[inline(never)]
fn evaluate<T: Number>(subscripts: &str, operands: &[&ArrayRef<T>]) -> Result<Array<T>> {
    if const { super::is_half::<T>() } {
        let wide = operands.iter().map(|halves| super::as_f32("einsum", halves));
        return einsum(subscripts, wide.collect::<Result<Vec<_>>>()?)?.try_into_cast();
    }
    let (steps, order) =
        plan(subscripts, &Vec::from_iter(operands.iter().map(|operand| operand.shape())))?;
    // Only operands are viewed otherwise, and those steps come first.
    let mut views = Vec::from_iter(operands.iter().map(|operand| operand.view()));
    let mut results = Vec::new();
    for step in steps {
        let mut take = |number: usize| match number.checked_sub(views.len()) {
            None => CowArray::from(views[number].clone()),
            Some(later) => Option::take(&mut results[later]).expect("each term is used once"),
        };
        let result = match step {
            Step::Diagonal(term, [i, j]) => {
                views.push(
                    views[term]
                        .move_axis(j, -1)?
                        .move_axis(i, -1)?
                        .diagonal(0)?
                        .move_axis(-1, i)?,
                );
                continue;
            }
            Step::Squeeze(term, axes) => {
                views.push(views[term].squeeze_axis(&axes[..])?);
                continue;
            }
            Step::Sum(term, axes) => take(term).sum_axis(&axes[..])?.try_into_cast()?,
            Step::Contract { terms: [left, right], batch, summed } => contract(
                [&take(left), &take(right)],
                [&batch[0], &batch[1]],
                [&summed[0], &summed[1]],
            )?,
        };
        results.push(Some(CowArray::from(result)));
    }
    match results.pop().flatten() {
        Some(last) => row_major("einsum", last.into_owned().into_permute(&order[..])?),
        None => views[views.len() - 1].permute(&order[..])?.copy_in("einsum", Order::C),
    }
}

/// Returns the steps, and the order in which the output has the axes of the last term.
fn plan(subscripts: &str, shapes: &[&[usize]]) -> Result<(Vec<Step>, Vec<usize>)> {
    let Subscripts { inputs, output } = Subscripts::parse(subscripts, shapes)?;
    let lengths = lengths(&inputs, shapes)?;
    let mut program = Program { steps: Vec::new(), count: shapes.len() };
    let mut terms = Vec::new();
    for (number, labels) in inputs.into_iter().enumerate() {
        terms.push(Some(program.simplified(
            Term { number, labels },
            shapes[number].to_vec(),
            &lengths,
        )));
    }

    let labels = terms.iter().flatten().map(|term| term.labels.clone());
    let mut pairing = Pairing::new(labels, &output, &lengths);
    while let Some(pair) = pairing.pop() {
        let [left, right] = pair.map(|term| terms[term].take().expect("each term is used once"));
        let left =
            program.summed(left, |label| pairing.needs(label) || right.labels.contains(label));
        let right =
            program.summed(right, |label| pairing.needs(label) || left.labels.contains(label));
        let product = program.multiplied([left, right], |label| pairing.needs(label));
        pairing.push(product.labels.clone());
        terms.push(Some(product));
    }
    let last = terms.pop().flatten().expect("there is a term before any comma");
    let last = program.summed(last, |label| output.contains(label));
    Ok((program.steps, last.axes(&output)))
}

/// Returns the shape of [`einsum`] of operands of `shapes`.
///
/// # Errors
/// Fails as that does.
pub fn einsum_shape(subscripts: &str, shapes: &[&[usize]]) -> Result<Dims> {
    let Subscripts { inputs, output } = Subscripts::parse(subscripts, shapes)?;
    let lengths = lengths(&inputs, shapes)?;
    Ok(output.iter().map(|label| lengths[label]).collect())
}

/// Returns a number for the label of each axis: a list for each operand, and last for the result.
///
/// # Errors
/// Fails when the subscripts do not fit the operands' ranks.
pub fn einsum_labels(subscripts: &str, shapes: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
    let Subscripts { inputs, output } = Subscripts::parse(subscripts, shapes)?;
    let mut all = inputs.concat();
    all.sort_unstable();
    all.dedup();
    let number = |label: &Label| all.partition_point(|other| other < label);
    Ok(inputs.iter().chain([&output]).map(|term| term.iter().map(number).collect()).collect())
}

/// Returns the length of each label. A length of 1 is broadcast, but not within one operand.
fn lengths(inputs: &[Vec<Label>], shapes: &[&[usize]]) -> Result<Lengths> {
    let mut lengths = Lengths::new();
    for (labels, shape) in inputs.iter().zip(shapes) {
        for (&label, &len) in labels.iter().zip(*shape) {
            let first = shape[labels.iter().position(|&other| other == label).unwrap_or(0)];
            match lengths.entry(label).or_insert(len) {
                _ if first != len => return Err(mismatch(label, first, len)),
                known @ 1 => *known = len,
                &mut known if len != 1 && len != known => return Err(mismatch(label, known, len)),
                _ => {}
            }
        }
    }
    Ok(lengths)
}

fn mismatch(label: Label, first: usize, second: usize) -> Error {
    Error::shapes(
        "einsum",
        &[first],
        &[second],
        format_args!("{label} has the lengths {first} and {second}"),
    )
}

impl Term {
    fn axes(&self, labels: &[Label]) -> Vec<usize> {
        labels.iter().filter_map(|label| self.labels.iter().position(|own| own == label)).collect()
    }
}

impl Program {
    fn push(&mut self, step: Step, labels: Vec<Label>) -> Term {
        self.steps.push(step);
        self.count += 1;
        Term { number: self.count - 1, labels }
    }

    /// Takes the diagonals of an operand's repeated labels, and drops the axes that are broadcast.
    fn simplified(&mut self, mut term: Term, mut shape: Vec<usize>, lengths: &Lengths) -> Term {
        let repeat = |labels: &[Label]| {
            (0..labels.len())
                .find_map(|j| Some([labels[..j].iter().position(|l| *l == labels[j])?, j]))
        };
        while let Some(axes @ [_, second]) = repeat(&term.labels) {
            shape.remove(second);
            term.labels.remove(second);
            term = self.push(Step::Diagonal(term.number, axes), term.labels);
        }
        let Term { number, mut labels } = term;
        let broadcast =
            Vec::from_iter((0..shape.len()).filter(|&axis| shape[axis] != lengths[&labels[axis]]));
        if broadcast.is_empty() {
            return Term { number, labels };
        }
        broadcast.iter().rev().for_each(|&axis| _ = labels.remove(axis));
        self.push(Step::Squeeze(number, broadcast), labels)
    }

    /// Sums over the labels that are not kept.
    fn summed(&mut self, term: Term, is_kept: impl Fn(&Label) -> bool) -> Term {
        let (labels, dropped): (Vec<_>, Vec<_>) =
            term.labels.iter().partition(|label| is_kept(label));
        if dropped.is_empty() {
            return term;
        }
        self.push(Step::Sum(term.number, term.axes(&dropped)), labels)
    }

    /// Multiplies, summing over the common labels that are not needed.
    fn multiplied(&mut self, [left, right]: [Term; 2], is_needed: impl Fn(&Label) -> bool) -> Term {
        let common = left.labels.iter().filter(|label| right.labels.contains(label));
        let (mut labels, summed): (Vec<_>, Vec<_>) = common.partition(|label| is_needed(label));
        let step = Step::Contract {
            terms: [left.number, right.number],
            batch: [left.axes(&labels), right.axes(&labels)],
            summed: [left.axes(&summed), right.axes(&summed)],
        };
        let is_free = |label: &&Label| left.labels.contains(label) != right.labels.contains(label);
        labels.extend(left.labels.iter().chain(&right.labels).filter(is_free));
        self.push(step, labels)
    }
}
