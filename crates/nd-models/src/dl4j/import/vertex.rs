//! The vertices that have no layer.

use nd_index::{DType, Error, INFER, Keep, Result, s};
use nd_nn::{Activation, Layer, Vertex};
use nd_tensor::{Tensor, concat, where_};

use super::part::shape_of;
use super::{Part, preprocessor};
use crate::dl4j::config::Config;
use crate::dl4j::refuse;

pub(super) fn read(config: Config<'_>) -> Result<Part> {
    let consulting =
        |part: Part, key| Part { consults: config.text(key).map(String::from), ..part };
    Ok(match config.class() {
        "MergeVertex" => {
            let axis = config.number_or("mergeAxis", 1.0) as isize;
            Part::new(move |_, cx| concat(cx.inputs(), axis)).core(Vertex::Concat)
        }
        "ElementWiseVertex" => element_wise(config)?,
        "SubsetVertex" => Part::of(Vertex::Subset(config.count("from")?..config.count("to")? + 1)),
        "ScaleVertex" => Part::of(Vertex::Scale(config.number("scaleFactor")?)),
        "ShiftVertex" => Part::of(Vertex::Shift(config.number("shiftFactor")?)),
        "L2Vertex" => Part::of(Vertex::Distance).ignoring_mask().ending_mask(),
        "L2NormalizeVertex" => l2_normalize(config)?,
        "StackVertex" => Part::of(Vertex::Stack),
        "UnstackVertex" => Part::of(Vertex::Unstack {
            index: config.count("from")?,
            count: config.count("stackSize")?,
        }),
        "ReshapeVertex" => reshape(config)?,
        "PoolHelperVertex" => Part::new(|x, _| x.slice(s![.., .., 1.., 1..])),
        "PreprocessorVertex" => {
            preprocessor::put_before(Part::of(Activation::Identity), config.part("preProcessor")?)?
        }
        "FrozenVertex" => read(config.part("underlying")?)?,
        "DuplicateToTimeSeriesVertex" => consulting(Part::of(Vertex::RepeatOverTime), "inputName"),
        "LastTimeStepVertex" => {
            let part = Part::new(|x, cx| {
                cx.inputs.truncate(1);
                cx.set_mask(cx.masks.get(1).cloned().flatten());
                Vertex::LastStep.forward(x, cx)
            });
            consulting(part.core(Vertex::LastStep), "maskArrayInputName")
        }
        "ReverseTimeSeriesVertex" => {
            let part = Part::new(|x, cx| {
                cx.set_mask(cx.masks[0].clone());
                reversed(x, cx.masks.get(1).and_then(Option::as_ref))
            });
            consulting(part.core(Vertex::Reverse), "maskArrayInputName")
        }
        _ => return Err(config.unknown("vertex")),
    })
}

/// Its inputs broadcast.
fn element_wise(config: Config<'_>) -> Result<Part> {
    let core = match config.text("op").unwrap_or("") {
        "Add" => Vertex::Add,
        "Subtract" => Vertex::Subtract,
        "Product" => Vertex::Multiply,
        "Average" => Vertex::Average,
        "Max" => Vertex::Max,
        other => return Err(refuse(format_args!("there is no op {other:?}"))),
    };
    Ok(Part::of(core).first(|x, cx| {
        let common = cx.inputs.iter().try_fold(x.shape().to_vec(), |shape, next| {
            nd_shape::broadcast_shapes(&shape, next.shape()).map(|shape| shape.to_vec())
        })?;
        cx.inputs =
            cx.inputs.iter().map(|input| input.broadcast_to(&common)).collect::<Result<_>>()?;
        Ok(cx.inputs[0].clone())
    }))
}

fn l2_normalize(config: Config<'_>) -> Result<Part> {
    let axes = config.counts("dimension", config.list("dimension").count())?;
    let least = config.number_or("eps", 1e-8);
    let part = Part::new(move |x, _| {
        let axes = if axes.is_empty() { (1..x.rank()).collect() } else { axes.clone() };
        x.try_div(x.norm_l2_axis(Keep(axes))?.maximum(least)?)
    });
    Ok(part.core(Vertex::L2Normalize))
}

fn reshape(config: Config<'_>) -> Result<Part> {
    let length = |len: Config<'_>| len.0.as_i64().map(|len| usize::try_from(len).unwrap_or(INFER));
    let shape: Option<Vec<_>> = config.list("newShape").map(length).collect();
    let shape = shape
        .filter(|shape| shape.len() > 1)
        .ok_or_else(|| refuse("\"newShape\" must be two or more lengths"))?;
    let core = Vertex::Reshape(shape[1..].into());
    let is_row_major = config.text("reshapeOrder") != Some("f");
    let part = Part::new(move |x, cx| {
        let y = if is_row_major {
            x.reshape(&shape)?
        } else {
            x.t().reshape(Vec::from_iter(shape.iter().rev().copied()))?.t()
        };
        if cx.mask().is_some() && cx.mask_for(&y).ok().flatten().is_none() {
            return Err(Error::invalid("layer", "it cannot reshape a mask"));
        }
        Ok(y)
    });
    Ok(part.core(core))
}

/// Reverses the steps that count among themselves, and sets the others to 0.
fn reversed(x: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
    shape_of::<3>(x)?;
    let Some(mask) = mask else { return x.flip(2) };
    let counts = mask.to_dtype(DType::I64)?;
    let counted_first = counts.try_neg()?.argsort(1)?;
    let from_end = counts.sum_axis(Keep(1))?.try_sub(counts.cumsum(1)?)?;
    let sources = counted_first.take_along_axis(where_(mask, from_end, 0)?, 1)?;
    where_(mask.expand_dims(1)?, x.take_along_axis(sources.expand_dims(1)?, 2)?, 0)
}
