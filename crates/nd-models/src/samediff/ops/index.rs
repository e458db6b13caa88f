//! Slicing, gathering and scattering.

use nd_index::{DType, NewAxis, Result, Scatter, Selector};
use nd_tensor::{Tensor, where_};

use super::{Attributes, Family, Kernel, length, listed, misfit};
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

/// A size of -1 reaches the end.
fn slice(x: &Tensor, [starts, sizes]: [&[i64]; 2]) -> Result<Tensor> {
    let outside =
        || misfit(format_args!("sizes {sizes:?} from {starts:?} do not fit {:?}", x.shape()));
    if starts.len() != x.rank() {
        return Err(outside());
    }
    let mut selectors = Vec::new();
    for ((&start, &size), &len) in starts.iter().zip(sizes).zip(x.shape()) {
        let start = length(start)?;
        let end = if size == -1 { len } else { start.saturating_add(length(size)?) };
        if start > end || end > len {
            return Err(outside());
        }
        selectors.push(Selector::from(start..end));
    }
    x.slice(&selectors)
}

/// Each mask has a bit for each selector.
fn strided_slice(a: &mut Attributes) -> Result<Kernel> {
    let open_starts = a.integer()?;
    let ellipses = a.integer()?;
    let open_ends = a.integer()?;
    let new_axes = a.integer()?;
    let points = a.integer()?;
    with_lists(a, move |x, [starts, ends, steps]| {
        let selector = |k: usize| {
            let is_in = |mask: i64| mask >> k & 1 == 1;
            match (is_in(open_starts), is_in(open_ends)) {
                _ if is_in(ellipses) => Selector::ELLIPSIS,
                _ if is_in(new_axes) => NewAxis.into(),
                _ if is_in(points) => starts[k].into(),
                (true, true) => Selector::stepped(.., steps[k]),
                (true, false) => Selector::stepped(..ends[k], steps[k]),
                (false, true) => Selector::stepped(starts[k].., steps[k]),
                (false, false) => Selector::stepped(starts[k]..ends[k], steps[k]),
            }
        };
        x.slice(&Vec::from_iter((0..starts.len()).map(selector)))
    })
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

/// A class that is out of range is off everywhere.
fn one_hot(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer()?;
    let depth = a.length()?;
    let on = Tensor::scalar(a.float_or(1.0), DType::F64)?.to_dtype(a.dtype)?;
    let off = Tensor::scalar(a.float_or(0.0), DType::F64)?.to_dtype(a.dtype)?;
    a.unary(move |classes| {
        let all = Tensor::arange(0, depth, 1, DType::I64)?;
        let is_on = classes.to_dtype(DType::I64)?.expand_dims(-1)?.equal(all)?;
        where_(is_on, &on, &off)?.move_axis(-1, axis)
    })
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
