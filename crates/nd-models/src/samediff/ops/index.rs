//! Slicing, gathering and scattering.

use nd_index::{DType, Result, Scatter};
use nd_tensor::Tensor;

use super::{Attributes, Family, Kernel, listed, misfit};
use crate::graph::indexing::{self, Masks, slice};
use crate::samediff::array::MAX_RANK;
use crate::samediff::refusal;

pub(super) const OPERATIONS: Family = &[
    ("slice", |a| with_lists(a, slice)),
    ("strided_slice", strided_slice),
    ("gather", gather),
    ("gather_nd", |a| a.binary(|x, points| x.gather_nd(points))),
    ("embedding_lookup", embedding),
    ("onehot", one_hot),
    ("sequence_mask", sequence_mask),
    ("scatter_add", |a| scatter(a, Scatter::Add)),
    ("scatter_sub", |a| scatter(a, Scatter::Sub)),
    ("scatter_mul", |a| scatter(a, Scatter::Mul)),
    ("scatter_div", |a| scatter(a, Scatter::Div)),
    ("scatter_max", |a| scatter(a, Scatter::Max)),
    ("scatter_min", |a| scatter(a, Scatter::Min)),
];

/// Makes a kernel of an operand and `N` lists of one length, which are operands or else the remaining integers.
fn with_lists<const N: usize>(
    a: &mut Attributes,
    function: impl Fn(&Tensor, [&[i64]; N]) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Kernel> {
    let call = move |x: &Tensor, joined: &[i64]| {
        let len = joined.len() / N;
        if len > MAX_RANK {
            return Err(misfit(format_args!(
                "it selects on {len} axes, and the limit is {MAX_RANK}"
            )));
        }
        function(x, std::array::from_fn(|k| &joined[k * len..][..len]))
    };
    if a.operands == 1 {
        let joined = a.other_integers();
        if !joined.len().is_multiple_of(N) {
            return Err(refusal(format_args!(
                "{} bounds do not make {N} equal lists",
                joined.len()
            )));
        }
        return a.unary(move |x| call(x, &joined));
    }
    a.one(N + 1..=N + 1, move |x| {
        if x[1..].iter().any(|list| list.len() != x[1].len()) {
            return Err(misfit("its lists of bounds differ in length"));
        }
        call(&x[0], &x[1..].iter().map(listed).collect::<Result<Vec<_>>>()?.concat())
    })
}

fn strided_slice(a: &mut Attributes) -> Result<Kernel> {
    let masks = Masks {
        open_starts: a.integer()?,
        ellipses: a.integer()?,
        open_ends: a.integer()?,
        new_axes: a.integer()?,
        points: a.integer()?,
    };
    with_lists(a, move |x, bounds| masks.slice(x, bounds))
}

fn gather(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer_or(0);
    // Positions that were given as numbers are here, and in the second operand too.
    a.integers.clear();
    a.binary(move |x, positions| x.take(positions, axis))
}

/// The mode tells how rows are shared among several tables, and so means nothing for one.
fn embedding(a: &mut Attributes) -> Result<Kernel> {
    a.switch()?;
    a.binary(|table, rows| table.take(rows, 0))
}

fn one_hot(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer()?;
    let depth = a.length()?;
    let on = Tensor::scalar(a.float_or(1.0), DType::F64)?.to_dtype(a.dtype)?;
    let off = Tensor::scalar(a.float_or(0.0), DType::F64)?.to_dtype(a.dtype)?;
    a.unary(move |classes| indexing::one_hot(classes, depth, &on, &off, axis))
}

/// SameDiff widens the mask to hold the longest sequence. A trace cannot tell that, and keeps the declared width.
fn sequence_mask(a: &mut Attributes) -> Result<Kernel> {
    let declared = a.integer()?;
    a.unary(move |lengths| {
        let lengths = lengths.to_dtype(DType::I64)?;
        let longest =
            if lengths.is_recording() || lengths.is_empty() { 0 } else { lengths.max()?.item()? };
        lengths.expand_dims(-1)?.greater(Tensor::arange(0, declared.max(longest), 1, DType::I64)?)
    })
}

fn scatter(a: &mut Attributes, how: Scatter) -> Result<Kernel> {
    a.ternary(move |x, rows, values| x.clone().scatter(how, rows, values, 0))
}
