//! What each operation's operands stand for.

use nd_index::{DType, Result};

use self::Operand::{Any, Condition, Data, Deciding, Positions, Setting, Statistic};
use super::{Attributes, Built, Kernel, misfit};
use crate::graph::Value;

#[derive(Clone, Copy)]
pub(in crate::tensorflow) enum Operand {
    /// Elements of the node's `T`.
    Data,
    /// Elements of the node's `T` that decide a shape.
    Deciding,
    Condition,
    /// Integers that may be traced.
    Positions,
    /// Integers that stand for a shape, axes or the like.
    Setting,
    /// Floats of any width.
    Statistic,
    Any,
}

impl Operand {
    /// Tells whether its values must be known while a model is traced.
    pub(in crate::tensorflow) fn is_read(self) -> bool {
        matches!(self, Deciding | Setting)
    }
}

/// Returns what each of an operation's `count` operands stands for.
pub(in crate::tensorflow) fn operands(kind: &str, count: usize) -> Vec<Operand> {
    // The last stands for any more.
    let listed: &[Operand] = match kind {
        "ConcatV2" => return (1..count).map(|_| Data).chain([Setting]).collect(),
        "ArgMax"
        | "ArgMin"
        | "BatchToSpaceND"
        | "BroadcastTo"
        | "Cumprod"
        | "Cumsum"
        | "ExpandDims"
        | "MatrixBandPart"
        | "Max"
        | "MaxPoolV2"
        | "Mean"
        | "Min"
        | "MirrorPad"
        | "Pad"
        | "Prod"
        | "Reshape"
        | "ResizeBicubic"
        | "ResizeBilinear"
        | "ResizeNearestNeighbor"
        | "ReverseV2"
        | "Slice"
        | "SpaceToBatchND"
        | "SplitV"
        | "StridedSlice"
        | "Sum"
        | "Tile"
        | "TopKV2"
        | "Transpose" => &[Data, Setting],
        "Concat" | "Conv2DBackpropInput" | "Conv3DBackpropInputV2" | "Fill" | "Split" => {
            &[Setting, Data]
        }
        "Gather"
        | "GatherNd"
        | "GatherV2"
        | "ReverseSequence"
        | "SparseSoftmaxCrossEntropyWithLogits"
        | "UnsortedSegmentSum" => &[Data, Positions, Setting],
        "TensorScatterAdd" | "TensorScatterUpdate" => &[Data, Positions, Data],
        "ScatterNd" => &[Positions, Data, Setting],
        "OneHot" => &[Positions, Setting, Data],
        "InvertPermutation" => &[Positions],
        "PadV2" => &[Data, Setting, Data],
        "LinSpace" => &[Deciding, Deciding, Setting],
        "Range" | "Unique" | "Where" => &[Deciding],
        "All" | "Any" => &[Condition, Setting],
        "LogicalAnd" | "LogicalNot" | "LogicalOr" => &[Condition],
        "Select" | "SelectV2" => &[Condition, Data],
        "Assert" => &[Condition, Any],
        "FusedBatchNorm" | "FusedBatchNormV2" | "FusedBatchNormV3" => &[Data, Statistic],
        "IdentityN" => &[Any],
        _ => &[Data],
    };
    (0..count).map(|position| listed[position.min(listed.len() - 1)]).collect()
}

/// Tells whether an operation's results depend on its operands' elements.
pub(in crate::tensorflow) fn passes_elements(kind: &str) -> bool {
    !matches!(kind, "OnesLike" | "Rank" | "Shape" | "ShapeN" | "Size" | "ZerosLike")
}

/// If the node has no `T`, the first operand of that type tells it.
fn check_dtypes(values: &[Value], kinds: &[Operand], mut common: Option<DType>) -> Result<()> {
    for (position, (value, kind)) in values.iter().zip(kinds).enumerate() {
        let Value::Tensor(x) = value else { continue };
        let dtype = x.dtype();
        let wanted = match kind {
            Data | Deciding => match *common.get_or_insert(dtype) {
                common if common == dtype => continue,
                common => common.to_string(),
            },
            Condition if dtype != DType::Bool => DType::Bool.to_string(),
            Positions | Setting if !dtype.is_integer() => "an integer".into(),
            Statistic if !dtype.is_float() => "a float".into(),
            _ => continue,
        };
        return Err(misfit(format_args!("operand {position} is {dtype}, not {wanted}")));
    }
    Ok(())
}

impl Built {
    /// Makes it refuse operands of the wrong dtypes, which tensors would promote.
    pub(in crate::tensorflow) fn with_checked_dtypes(self, kind: &str, a: &Attributes) -> Self {
        let kinds = operands(kind, a.operands);
        let common = a.operand_dtype;
        let unchecked = self.kernel;
        let kernel = Kernel::new(move |values| {
            check_dtypes(&values, &kinds, common)?;
            unchecked.run(values)
        });
        Self { kernel, ..self }
    }
}
