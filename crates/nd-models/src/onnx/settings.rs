//! Telling weights from settings, such as the scales of a `Resize`. A setting decides a shape, so it must be known
//! while a model is traced.

use crate::graph::Operation;

/// Tells whether an operator reads the numbers of an operand.
pub(super) fn reads(operator: &str, position: usize) -> bool {
    match operator {
        "BlackmanWindow" | "ConstantOfShape" | "HammingWindow" | "HannWindow" => true,
        "MelWeightMatrix" | "NonMaxSuppression" | "NonZero" | "Range" | "Unique" => true,
        "If" => position == 0,
        "Loop" => position < 2,
        "MaxUnpool" | "SequenceInsert" => position == 2,
        "OneHot" | "RoiAlign" | "AffineGrid" => position == 1,
        "Pad" | "STFT" => position == 1 || position == 3,
        "CenterCropPad" | "Col2Im" | "Compress" | "CumProd" | "CumSum" | "DFT" | "Dropout"
        | "Expand" | "Reshape" | "Resize" | "SequenceAt" | "SequenceErase" | "Slice" | "Split"
        | "SplitToSequence" | "Squeeze" | "Tile" | "TopK" | "Trilu" | "Unsqueeze" | "Upsample" => {
            position > 0
        }
        _ => operator.starts_with("Reduce") && position > 0,
    }
}

/// Returns the operands whose elements reach an operation's results.
fn sources(operation: &Operation) -> &[usize] {
    match operation.kind.as_str() {
        "EyeLike" | "RandomNormalLike" | "RandomUniformLike" | "Shape" | "Size" => &[],
        "CastLike" => &operation.operands[..1],
        _ => &operation.operands,
    }
}

/// Marks the `starts`, and all that the `steps` lead to from them.
fn reach(steps: &[Vec<usize>], starts: &[usize]) -> Vec<bool> {
    let mut is_reached = vec![false; steps.len()];
    let mut waiting = starts.to_vec();
    while let Some(index) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[index], true) {
            waiting.extend(&steps[index]);
        }
    }
    is_reached
}

/// Marks, among `count` variables, those that the `read` ones are computed from. Whatever depends on the `inputs` is
/// not known beforehand in any case, so the weights that lead to it stay weights.
pub(super) fn find(
    count: usize,
    operations: &[Operation],
    inputs: &[usize],
    read: &[usize],
) -> Vec<bool> {
    // An operation stands between its operands and its results, numbered after the variables.
    let mut forwards = vec![Vec::new(); count + operations.len()];
    let mut backwards = forwards.clone();
    for (index, operation) in (count..).zip(operations) {
        let ins = sources(operation).iter().map(|&operand| (operand, index));
        let outs = operation.results.iter().map(|&result| (index, result));
        for (from, to) in ins.chain(outs) {
            forwards[from].push(to);
            backwards[to].push(from);
        }
    }
    let varies = reach(&forwards, inputs);
    reach(&backwards, &Vec::from_iter(read.iter().copied().filter(|&index| !varies[index])))
}
