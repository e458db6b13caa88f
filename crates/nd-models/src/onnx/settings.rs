//! Which operands are settings, such as the scales of a `Resize`.

use crate::graph::Operation;
use crate::graph::settings::Flow;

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

pub(super) fn flow(operation: &Operation) -> Flow<'_> {
    let sources: &[usize] = match operation.kind.as_str() {
        "EyeLike" | "RandomNormalLike" | "RandomUniformLike" | "Shape" | "Size" => &[],
        "CastLike" => &operation.operands[..1],
        _ => &operation.operands,
    };
    Flow { sources, results: &operation.results }
}
