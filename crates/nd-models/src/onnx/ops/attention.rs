//! Attention.

use nd_index::{DType, Keep, Result};
use nd_tensor::{Tensor, concat, stack, where_};

use super::activation::softmax;
use super::product::product;
use super::{Family, Kernel, Node, Operands};
use super::{constant, count_to, divided, misfit, refusal, resolve_axis, shape_of};

pub(super) const OPERATORS: Family = &[("Attention", attention), ("RotaryEmbedding", rotary)];

// The operands of `Attention`, after the queries, the keys and the values.
const MASK: usize = 3;
const PAST_KEYS: usize = 4;
const PAST_VALUES: usize = 5;
const KEY_COUNTS: usize = 6;

const HIDDEN: f64 = f64::NEG_INFINITY;

/// Returns `[batch, heads, steps, size]`, of that or of `[batch, steps, heads * size]`.
fn split_heads(x: &Tensor, heads: Option<usize>) -> Result<Tensor> {
    let Ok([batch, steps, width]) = shape_of(x) else {
        return shape_of::<4>(x).map(|_| x.clone());
    };
    let heads = heads.ok_or_else(|| misfit("an input of rank 3 needs the number of its heads"))?;
    x.reshape([batch, steps, heads, divided(width, heads)?])?.swap_axes(1, 2)
}

/// Undoes [`split_heads`], if it changed the `original`.
fn join_heads(y: Tensor, original: &Tensor) -> Result<Tensor> {
    let [batch, heads, steps, size] = shape_of(&y)?;
    if original.rank() == 4 {
        Ok(y)
    } else {
        y.swap_axes(1, 2)?.reshape([batch, steps, heads * size])
    }
}

struct Attention {
    query_heads: Option<usize>,
    key_heads: Option<usize>,
    scale: Option<f64>,
    softcap: f64,
    softmax_dtype: Option<DType>,
    /// Whether the keys beyond a short mask are hidden. Else the mask broadcasts.
    pads_mask: bool,
    /// How far a query sees before its own step, and after it.
    back: Option<i64>,
    ahead: Option<i64>,
    /// Which stage of the scores is the last result.
    reported: usize,
}

impl Attention {
    /// Returns what is added to the scores, if anything is.
    fn bias(&self, x: &Operands, queries: usize, keys: usize) -> Result<Option<Tensor>> {
        let dtype = x[0].dtype();
        let hiding =
            |is_seen: Tensor| where_(is_seen, constant(0.0, dtype)?, constant(HIDDEN, dtype)?);
        let mut terms = Vec::new();
        if let Some(mask) = x.get(MASK) {
            let mask =
                if mask.dtype() == DType::Bool { hiding(mask.clone())? } else { mask.clone() };
            let last = resolve_axis(-1, &mask)?;
            let mut margins = vec![(0, 0); mask.rank()];
            if self.pads_mask {
                margins[last].1 = keys.saturating_sub(mask.shape()[last]);
            }
            terms.push(mask.to_dtype(dtype)?.pad_with(margins, HIDDEN)?);
        }
        let key_steps = count_to(keys, DType::I64)?;
        let counts = x.get(KEY_COUNTS).map(|counts| counts.expand_dims([1, 2, 3])).transpose()?;
        if self.back.is_some() || self.ahead.is_some() {
            let first_query = match (x.get(PAST_KEYS), &counts) {
                (Some(past), _) => Tensor::scalar(shape_of::<4>(past)?[2], DType::I64)?,
                (None, Some(counts)) => counts.try_sub(queries)?,
                (None, None) => Tensor::scalar(0, DType::I64)?,
            };
            let query_steps =
                count_to(queries, DType::I64)?.expand_dims(1)?.try_add(first_query)?;
            let leads = key_steps.try_sub(query_steps)?;
            let seen =
                leads.clamp(-self.back.unwrap_or(i64::MAX), self.ahead.unwrap_or(i64::MAX))?;
            terms.push(hiding(seen.equal(leads)?)?);
        }
        if let Some(counts) = counts {
            terms.push(hiding(key_steps.less(counts)?)?);
        }
        let first = terms.pop();
        first
            .map(|first| terms.into_iter().try_fold(first, |sum, term| sum.try_add(term)))
            .transpose()
    }

    /// A query that sees no key gives zeros.
    fn weights(&self, scores: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let scores = scores.to_dtype(self.softmax_dtype.unwrap_or(scores.dtype()))?;
        let Some(bias) = bias else { return softmax(&scores, -1) };
        let is_blind = bias.equal(HIDDEN)?.all_axis(Keep(-1))?;
        where_(&is_blind, 0, softmax(&where_(&is_blind, 0, scores)?, -1)?)
    }

    fn apply(&self, x: &Operands) -> Result<Vec<Tensor>> {
        let after_past = |new: &Tensor, past: usize| {
            let new = split_heads(new, self.key_heads)?;
            x.get(past).map_or_else(|| Ok(new.clone()), |past| concat([past, &new], 2))
        };
        let queries = split_heads(&x[0], self.query_heads)?;
        let keys = after_past(&x[1], PAST_KEYS)?;
        let values = after_past(&x[2], PAST_VALUES)?;
        let [_, heads, steps, size] = shape_of(&queries)?;
        let [_, key_heads, key_steps, _] = shape_of(&keys)?;
        let sharing = divided(heads, key_heads)?;
        let for_each_head = |shared: &Tensor| {
            x.check(&[shared.shape(), &[sharing]].concat())?;
            if sharing == 1 { Ok(shared.clone()) } else { shared.repeat(sharing, 1) }
        };
        // Each side takes the root of the scale, so that halves do not overflow.
        let scale = self.scale.unwrap_or((size as f64).sqrt().recip());
        let root = scale.abs().sqrt();
        let scaled_keys = for_each_head(&keys.try_mul(root)?)?.swap_axes(2, 3)?;
        let raw = product(x, &queries.try_mul(root.copysign(scale))?, &scaled_keys)?;
        let mut capped = raw.clone();
        if self.softcap > 0.0 {
            capped = capped.try_div(self.softcap)?.tanh()?.try_mul(self.softcap)?;
        }
        let bias = self.bias(x, steps, key_steps)?;
        let mut biased = capped.clone();
        if let Some(bias) = &bias {
            biased = biased.try_add(bias.broadcast_to(raw.shape())?)?;
        }
        let weights = self.weights(&biased, bias.as_ref())?.to_dtype(x[0].dtype())?;
        let y = product(x, &weights, &for_each_head(&values)?)?.to_dtype(x[0].dtype())?;
        let reported = [raw, capped, biased, weights][self.reported].clone();
        Ok(vec![join_heads(y, &x[0])?, keys, values, reported])
    }
}

fn attention(n: &mut Node) -> Result<Kernel> {
    let mut window = |name| n.get::<i64>(name).map(|size| size.filter(|&size| size >= 0));
    let back = window("left_window_size")?;
    let ahead = window("right_window_size")?;
    let attention = Attention {
        query_heads: n.get("q_num_heads")?,
        key_heads: n.get("kv_num_heads")?,
        scale: n.get("scale")?,
        softcap: n.float("softcap", 0.0)?,
        softmax_dtype: n.dtype("softmax_precision")?,
        pads_mask: n.opset >= 24,
        back,
        ahead: if n.or("is_causal", false)? { Some(0) } else { ahead },
        reported: n.or("qk_matmul_output_mode", 0)?,
    };
    if attention.reported > 3 {
        return Err(refusal("qk_matmul_output_mode must be from 0 to 3"));
    }
    n.many(3..=7, move |x| attention.apply(x))
}

/// Turns pairs of features: neighbours if they are interleaved, and else one from each half.
fn rotary(n: &mut Node) -> Result<Kernel> {
    let is_interleaved = n.or("interleaved", false)?;
    let heads: Option<usize> = n.get("num_heads")?;
    let width = n.get::<usize>("rotary_embedding_dim")?.filter(|&width| width > 0);
    n.one(3..=4, move |x| {
        let features = split_heads(&x[0], heads)?;
        let [batch, heads, steps, size] = shape_of(&features)?;
        let (turned, kept) = features.split_at(width.unwrap_or(size), 3)?;
        let pairs = divided(width.unwrap_or(size), 2)?;
        let angles = |cache: &Tensor| {
            let rows = x.get(3).map_or_else(|| Ok(cache.clone()), |steps| cache.take(steps, 0))?;
            rows.expand_dims(-3)?.broadcast_to([batch, heads, steps, pairs])
        };
        let cos = angles(&x[1])?;
        let sin = angles(&x[2])?;
        let (paired, axis) = if is_interleaved { ([pairs, 2], 4) } else { ([2, pairs], 3) };
        let paired = turned.reshape([&[batch, heads, steps], &paired[..]].concat())?;
        let a = paired.index_axis(0, axis)?;
        let b = paired.index_axis(1, axis)?;
        let first = cos.try_mul(&a)?.try_sub(sin.try_mul(&b)?)?;
        let second = sin.try_mul(&a)?.try_add(cos.try_mul(&b)?)?;
        let turned = stack([first, second], axis)?.reshape(turned.shape())?;
        join_heads(concat([turned, kept], 3)?, &x[0])
    })
}
