//! What changes the shape between two layers.

use nd_index::{Error, INFER, Result};
use nd_linalg::Channels;
use nd_nn::Context;
use nd_nn::anatomy::{inward, outward};
use nd_tensor::Tensor;

use super::Part;
use super::part::shape_of;
use crate::dl4j::config::Config;

/// Each composed preprocessor deepens the stack.
const MOST_STEPS: usize = 16;

/// Puts step `t` of example `b` in row `t * batch + b`, and its mask likewise.
pub(super) fn steps_to_rows(x: &Tensor, cx: &mut Context) -> Result<Tensor> {
    let [batch, features, time] = shape_of(x)?;
    let rows =
        |x: &Tensor, features: usize| x.permute([2, 0, 1])?.reshape([time * batch, features]);
    cx.set_mask(cx.mask_for(x)?.map(|mask| rows(&mask, 1)).transpose()?);
    rows(x, features)
}

/// Undoes [`steps_to_rows`].
pub(super) fn rows_to_steps(x: &Tensor, cx: &mut Context) -> Result<Tensor> {
    let batch = cx.batch();
    let steps = |x: &Tensor| x.reshape([INFER, batch, shape_of::<2>(x)?[1]])?.permute([1, 2, 0]);
    cx.set_mask(
        cx.mask().map(|mask| steps(&mask.reshape([INFER, 1])?)?.squeeze_axis(1)).transpose()?,
    );
    steps(x)
}

/// Returns the shape of one image or volume, as the data lies.
fn example(config: Config<'_>) -> Result<Vec<usize>> {
    let is_volume = config.class().contains("3D");
    let keys = ["numChannels", "inputDepth", "inputHeight", "inputWidth"]
        .into_iter()
        .filter(|&key| is_volume || key != "inputDepth");
    let mut shape = keys.map(|key| config.count(key)).collect::<Result<Vec<_>>>()?;
    if config.channels("format") == Channels::Last
        || !config.flag("ncdhw", config.flag("isNCDHW", true))
    {
        shape.rotate_left(1);
    }
    Ok(shape)
}

/// Flattens each example, which must have this shape unless that is all 0.
fn flattened(x: &Tensor, example: &[usize]) -> Result<Tensor> {
    if x.rank() != 2 && x.shape()[1..] != *example && example.iter().any(|&len| len > 0) {
        let message = format_args!(
            "its preprocessor needs examples of {example:?}, but the shape is {:?}",
            x.shape()
        );
        return Err(Error::shapes("layer", example, x.shape(), message));
    }
    x.reshape([x.shape()[0], x.shape()[1..].iter().product()])
}

fn unflattened(x: &Tensor, example: &[usize]) -> Result<Tensor> {
    if x.rank() == example.len() + 1 {
        Ok(x.clone())
    } else {
        x.reshape([&x.shape()[..1], example].concat())
    }
}

/// Returns `part` with the preprocessor `config` before it.
pub(super) fn put_before(part: Part, config: Config<'_>) -> Result<Part> {
    let channels = config.channels("rnnDataFormat");
    let sequence = |features: usize| {
        if channels == Channels::Last { vec![INFER, features] } else { vec![features, INFER] }
    };
    let volume =
        |example: &[usize]| example.iter().fold(1_usize, |len, &next| len.saturating_mul(next));
    let features =
        part.takes.first().and_then(|shape| shape.iter().copied().find(|&len| len != INFER));
    let (takes, part) = match config.class() {
        "CnnToFeedForwardPreProcessor" | "Cnn3DToFeedForwardPreProcessor" => {
            let example = example(config)?;
            let takes = if volume(&example) == 0 {
                Vec::new()
            } else {
                vec![example.clone(), vec![volume(&example)]]
            };
            (takes, part.first(move |x, _| flattened(x, &example)))
        }
        "FeedForwardToCnnPreProcessor" | "FeedForwardToCnn3DPreProcessor" => {
            let example = example(config)?;
            (
                vec![vec![volume(&example)], example.clone()],
                part.first(move |x, _| unflattened(x, &example)),
            )
        }
        "RnnToFeedForwardPreProcessor" => {
            let takes = features
                .into_iter()
                .flat_map(|features| [sequence(features), vec![features]])
                .collect();
            (
                takes,
                part.first(move |x, cx| {
                    if x.rank() == 2 {
                        Ok(x.clone())
                    } else {
                        steps_to_rows(&inward(x, channels)?, cx)
                    }
                }),
            )
        }
        "FeedForwardToRnnPreProcessor" => {
            let takes = features.into_iter().map(|features| vec![features]).collect();
            (takes, part.first(move |x, cx| outward(&rows_to_steps(x, cx)?, channels)))
        }
        "CnnToRnnPreProcessor" => {
            let example = example(config)?;
            (
                vec![example.clone()],
                part.first(move |x, cx| {
                    outward(&rows_to_steps(&flattened(x, &example)?, cx)?, channels)
                }),
            )
        }
        "RnnToCnnPreProcessor" => {
            let example = example(config)?;
            (
                vec![sequence(volume(&example))],
                part.first(move |x, cx| {
                    unflattened(&steps_to_rows(&inward(x, channels)?, cx)?, &example)
                }),
            )
        }
        // These three come from Keras.
        "KerasFlattenRnnPreprocessor" => (Vec::new(), part.first(|x, _| flattened(x, &[]))),
        "ReshapePreprocessor" => {
            let lengths = |key| {
                let skipped = usize::from(config.flag("hasMiniBatchDimension", false));
                config
                    .list(key)
                    .skip(skipped)
                    .map(|len| len.0.as_u64().map(|len| len as usize))
                    .collect::<Option<Vec<_>>>()
            };
            let example = lengths("targetShape")
                .ok_or_else(|| crate::dl4j::refuse("\"targetShape\" must be lengths"))?;
            (
                lengths("inputShape").into_iter().collect(),
                part.first(move |x, cx| x.reshape([&[cx.batch()], &example[..]].concat())),
            )
        }
        "PermutePreprocessor" => {
            let axes =
                config.counts("permutationIndices", config.list("permutationIndices").count())?;
            (
                Vec::new(),
                part.first(move |x, _| {
                    x.permute([&[0][..usize::from(axes.len() < x.rank())], &axes].concat())
                }),
            )
        }
        "ComposableInputPreProcessor" => {
            let steps = Vec::from_iter(config.list("inputPreProcessors"));
            if steps.len() > MOST_STEPS || steps.iter().any(|step| step.class() == config.class()) {
                return Err(crate::dl4j::refuse(format_args!(
                    "at most {MOST_STEPS} preprocessors can be composed, at one level"
                )));
            }
            return steps.into_iter().rev().try_fold(part, put_before);
        }
        _ => return Err(config.unknown("preprocessor")),
    };
    Ok(Part { takes, ..part })
}
