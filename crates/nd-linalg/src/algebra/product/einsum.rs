//! Einstein summation, as a chain of matrix products.

use std::collections::BTreeMap;

use nd_index::During;
use nd_index::{Array, ArrayRef, ArrayView, AsArray, CowArray, Dims, Error, Number, Order, Result};

use super::contract::contract;
use super::pairing::Pairing;
use super::subscripts::{Label, Subscripts};
use crate::ReduceExt;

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

/// An operand or a partial result, with a different label on each axis.
struct Term<'a, T> {
    array: CowArray<'a, T>,
    labels: Vec<Label>,
}

type Lengths = BTreeMap<Label, usize>;

fn evaluate<T: Number>(subscripts: &str, operands: &[&ArrayRef<T>]) -> Result<Array<T>> {
    if const { super::is_half::<T>() } {
        let wide = operands.iter().map(|halves| super::as_f32("einsum", halves));
        return einsum(subscripts, wide.collect::<Result<Vec<_>>>()?)?.try_into_cast();
    }
    let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect();
    let Subscripts { inputs, output } = Subscripts::parse(subscripts, &shapes)?;
    let lengths = lengths(&inputs, &shapes)?;
    let terms = operands
        .iter()
        .zip(inputs)
        .map(|(operand, labels)| Term::new(operand.view(), labels, &lengths));
    let mut terms = terms.map(|term| term.map(Some)).collect::<Result<Vec<_>>>()?;

    let labels = terms.iter().flatten().map(|term| term.labels.clone());
    let mut pairing = Pairing::new(labels, &output, &lengths);
    while let Some(pair) = pairing.pop() {
        let [left, right] = pair.map(|term| terms[term].take().expect("each term is used once"));
        let left = left.summed(|label| pairing.needs(label) || right.labels.contains(label))?;
        let right = right.summed(|label| pairing.needs(label) || left.labels.contains(label))?;
        let product = left.times(&right, |label| pairing.needs(label))?;
        pairing.push(product.labels.clone());
        terms.push(Some(product));
    }
    let last = terms.pop().flatten().expect("there is a term before any comma");
    let last = last.summed(|label| output.contains(label))?;
    let axes = last.axes(&output);
    match last.array.is_view() {
        true => last.array.permute(axes)?.copy_in("einsum", Order::C),
        false => {
            crate::kernels::groups::row_major("einsum", last.array.into_owned().into_permute(axes)?)
        }
    }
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

impl<'a, T: Number> Term<'a, T> {
    /// Takes the diagonals of repeated labels, and drops the axes that are broadcast.
    fn new(mut view: ArrayView<'a, T>, mut labels: Vec<Label>, lengths: &Lengths) -> Result<Self> {
        while let Some((i, j)) = (0..labels.len())
            .find_map(|j| Some((labels[..j].iter().position(|l| *l == labels[j])?, j)))
        {
            view = view.move_axis(j, -1)?.move_axis(i, -1)?.diagonal(0)?.move_axis(-1, i)?;
            labels.remove(j);
        }
        let broadcast: Vec<_> = (0..labels.len())
            .filter(|&axis| view.shape()[axis] != lengths[&labels[axis]])
            .collect();
        broadcast.iter().rev().for_each(|&axis| _ = labels.remove(axis));
        Ok(Self { array: view.squeeze_axis(broadcast)?.into(), labels })
    }

    fn axes(&self, labels: &[Label]) -> Vec<usize> {
        labels.iter().filter_map(|label| self.labels.iter().position(|own| own == label)).collect()
    }

    /// Sums over the labels that are not kept.
    fn summed(self, is_kept: impl Fn(&Label) -> bool) -> Result<Self> {
        let (labels, dropped): (Vec<_>, Vec<_>) =
            self.labels.iter().partition(|label| is_kept(label));
        if dropped.is_empty() {
            return Ok(self);
        }
        Ok(Self {
            array: self.array.sum_axis(self.axes(&dropped))?.try_into_cast::<T>()?.into(),
            labels,
        })
    }

    /// Multiplies, summing over the common labels that are not needed.
    fn times(&self, right: &Self, is_needed: impl Fn(&Label) -> bool) -> Result<Self> {
        let common = self.labels.iter().filter(|label| right.labels.contains(label));
        let (mut labels, summed): (Vec<_>, Vec<_>) = common.partition(|label| is_needed(label));
        let array = contract(
            [&*self.array, &*right.array],
            [&self.axes(&labels), &right.axes(&labels)],
            [&self.axes(&summed), &right.axes(&summed)],
        )?;
        labels.extend(
            self.labels
                .iter()
                .chain(&right.labels)
                .filter(|label| self.labels.contains(label) != right.labels.contains(label)),
        );
        Ok(Self { array: array.into(), labels })
    }
}
