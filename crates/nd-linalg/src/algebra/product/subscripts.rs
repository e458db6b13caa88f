//! Reading `einsum`'s subscripts.

use nd_index::{Error, Result};

/// The name of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// One of the axes under `...`, counted from their end: -1 is the last.
    Dots(isize),
    Letter(char),
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Dots(axis) => write!(f, "axis {axis} under `...`"),
            Self::Letter(letter) => write!(f, "`{letter}`"),
        }
    }
}

/// The labels of each operand's axes, and of the result's.
pub(super) struct Subscripts {
    pub(super) inputs: Vec<Vec<Label>>,
    pub(super) output: Vec<Label>,
}

fn refuse<T>(message: std::fmt::Arguments<'_>) -> Result<T> {
    Err(Error::invalid("einsum", message))
}

/// Returns the labels of one term. `dots` gives the number of axes under `...` from that of letters.
fn labels(term: &str, dots: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let (before, after) =
        term.split_once("...").map_or((term, None), |(before, after)| (before, Some(after)));
    let letters = || before.chars().chain(after.unwrap_or_default().chars());
    if let Some(other) = letters().find(|c| !c.is_alphabetic()) {
        return refuse(format_args!("{other:?} in {term:?} is not a letter, or part of one `...`"));
    }
    let (mut labels, at): (Vec<_>, _) =
        (letters().map(Label::Letter).collect(), before.chars().count());
    let count = after.map_or(0, |_| dots(labels.len())) as isize;
    labels.splice(at..at, (-count..0).map(Label::Dots));
    Ok(labels)
}

impl Subscripts {
    pub(super) fn parse(text: &str, shapes: &[&[usize]]) -> Result<Self> {
        let text: String = text.split_whitespace().collect();
        let (terms, output) =
            text.split_once("->").map_or((&*text, None), |(terms, output)| (terms, Some(output)));
        let terms: Vec<_> = terms.split(',').collect();
        if terms.len() != shapes.len() {
            return refuse(format_args!(
                "{text:?} has {} terms, but there are {} operands",
                terms.len(),
                shapes.len()
            ));
        }
        let input = |(term, shape): (&str, &&[usize])| match labels(term, |letters| {
            shape.len().saturating_sub(letters)
        })? {
            labels if labels.len() == shape.len() => Ok(labels),
            _ => refuse(format_args!("{term:?} does not name each axis of {shape:?}")),
        };
        let inputs = terms.into_iter().zip(shapes).map(input).collect::<Result<Vec<_>>>()?;

        let mut all = inputs.concat();
        all.sort_unstable();
        let dots =
            if let Some(&Label::Dots(first)) = all.first() { first.unsigned_abs() } else { 0 };
        let Some(output) = output else {
            let kept = all
                .chunk_by(PartialEq::eq)
                .filter(|run| run.len() == 1 || matches!(run[0], Label::Dots(_)));
            return Ok(Self { inputs, output: kept.map(|run| run[0]).collect() });
        };
        if dots > 0 && !output.contains("...") {
            return refuse(format_args!(
                "the output {output:?} needs `...`, since the operands have axes under it"
            ));
        }
        let output = labels(output, |_| dots)?;
        match output
            .iter()
            .enumerate()
            .find(|&(i, label)| !all.contains(label) || output[..i].contains(label))
        {
            Some((_, label)) => {
                refuse(format_args!("{label} must be in an operand, and only once in the output"))
            }
            None => Ok(Self { inputs, output }),
        }
    }
}
