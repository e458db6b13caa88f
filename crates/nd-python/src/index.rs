//! NumPy's indexing.
//!
//! A key first becomes selectors, which give a view. Its arrays of positions then pick along some axes of that.

use nd_index::resolve::inverse_order;
use nd4rs::shape::{Dims, Selector, broadcast_shapes};
use nd4rs::tensor::op::Argument;
use nd4rs::{DType, Error, NewAxis, Order, Scatter, Tensor, s};
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyInt, PySlice, PyTuple};

use crate::access::{read, work_of};
use crate::array::Array;
use crate::dtype;
use crate::error::{Failure, Result};
use crate::operand::{Operand, stored};
use crate::values::{is_sequence, item, to_array};
use crate::write::{Kind, is_same_view, write};

enum Item {
    At(i64),
    Range(Selector),
    NewAxis,
    Ellipsis,
    /// Positions, or a mask.
    Array(Box<Array>),
}

/// A key that has met its array's shape.
struct Key {
    selectors: Vec<Selector>,
    /// Each array, with the first axis of the view that it indexes.
    arrays: Vec<(usize, Array)>,
    /// Whether no slice, ellipsis or new axis parts the arrays. Their shape then takes their place.
    are_adjacent: bool,
    /// Whether it names one element, which is copied as NumPy's scalars are.
    is_element: bool,
}

#[allow(unsafe_code)]
fn range(slice: &Bound<'_, PySlice>) -> PyResult<Selector> {
    let [mut start, mut stop, mut step] = [0; 3];
    // SAFETY: the slice is alive, and the three places may be written.
    if unsafe { ffi::PySlice_Unpack(slice.as_ptr(), &mut start, &mut stop, &mut step) } != 0 {
        return Err(PyErr::fetch(slice.py()));
    }
    // A bound that was left out is now beyond that end of any axis.
    Ok(Selector::stepped(start..stop, step))
}

impl Item {
    fn parse(object: &Bound<'_, PyAny>) -> Result<Self> {
        let py = object.py();
        if let Ok(slice) = object.cast_exact::<PySlice>() {
            return Ok(Self::Range(range(slice)?));
        }
        if object.is_none() {
            return Ok(Self::NewAxis);
        }
        if object.is_instance_of::<PyEllipsis>() {
            return Ok(Self::Ellipsis);
        }
        if object.is_exact_instance_of::<PyInt>()
            && let Ok(position) = object.extract()
        {
            return Ok(Self::At(position));
        }
        let is_empty_list = is_sequence(object) && object.is_empty()?;
        match to_array(object, is_empty_list.then_some(DType::I64)) {
            // A position that was computed gives a view, as one of NumPy's scalars does.
            Ok(array) if is_position(&array.tensor) => {
                Ok(Self::At(item(py, &array)?.extract().unwrap_or(i64::MAX)))
            }
            Ok(array) if array.tensor.dtype().is_integer() || is_mask(&array.tensor) => Ok(Self::Array(array.into())),
            Ok(array) => Err(PyIndexError::new_err(format!(
                "an index is of integers or of bool, not of {}; convert it with `astype`",
                dtype::name(array.tensor.dtype())
            ))
            .into()),
            Err(_) if object.hasattr("__index__")? => Ok(Self::At(object.extract()?)),
            _ => Err(PyIndexError::new_err(format!(
                "an index is an integer of 64 bits, a slice, `...`, None, or an array of integers or of bool; not this {}",
                object.get_type().name()?
            ))
            .into()),
        }
    }

    /// Returns how many axes of the array it indexes.
    fn width(&self) -> usize {
        match self {
            Self::NewAxis | Self::Ellipsis => 0,
            Self::Array(array) if is_mask(&array.tensor) => array.tensor.rank(),
            _ => 1,
        }
    }
}

fn is_position(tensor: &Tensor) -> bool {
    tensor.rank() == 0 && tensor.dtype().is_integer() && !tensor.is_recording()
}

fn is_mask(tensor: &Tensor) -> bool {
    tensor.dtype() == DType::Bool
}

impl Key {
    fn parse(key: &Bound<'_, PyAny>, rank: usize) -> Result<Self> {
        let items = match key.cast::<PyTuple>() {
            Ok(items) => items.iter().map(|item| Item::parse(&item)).collect::<Result<_>>()?,
            Err(_) => vec![Item::parse(key)?],
        };
        let named: usize = items.iter().map(Item::width).sum();
        let ellipses = items.iter().filter(|item| matches!(item, Item::Ellipsis)).count();
        if named > rank || ellipses > 1 {
            return Err(PyIndexError::new_err(match ellipses {
                2.. => "an index has at most one ellipsis".into(),
                _ => {
                    format!("too many indices: the array has {rank} axes, and {named} were indexed")
                }
            })
            .into());
        }
        let has_arrays = items.iter().any(|item| matches!(item, Item::Array(_)));
        // Beside an array, an integer counts as one.
        let picks = |item: &Item| matches!(item, Item::Array(_) | Item::At(_));
        let runs = items.chunk_by(|a, b| picks(a) == picks(b)).filter(|run| picks(&run[0]));
        let mut key = Self {
            selectors: Vec::with_capacity(items.len()),
            arrays: Vec::new(),
            are_adjacent: has_arrays && runs.count() == 1,
            is_element: named == rank && items.iter().all(|item| matches!(item, Item::At(_))),
        };
        let mut axis = 0;
        for item in items {
            let width = item.width();
            let (selector, count) = match item {
                Item::At(position) => {
                    key.selectors.push(position.into());
                    continue;
                }
                Item::Range(range) => (range, 1),
                Item::NewAxis => (NewAxis.into(), 1),
                Item::Ellipsis => (Selector::ALL, rank - named),
                // A mask of rank 0 adds an axis, which it keeps or empties.
                Item::Array(array) if width == 0 => {
                    key.arrays.push((axis, array.alias(array.tensor.reshape([1])?)));
                    (NewAxis.into(), 1)
                }
                Item::Array(array) => {
                    key.arrays.push((axis, *array));
                    (Selector::ALL, width)
                }
            };
            key.selectors.resize(key.selectors.len() + count, selector);
            axis += count;
        }
        Ok(key)
    }

    /// Returns how the arrays pick from a view of `shape`.
    fn picking(&self, shape: &[usize], indices: Vec<Tensor>) -> Result<Picking> {
        let mut order = Vec::new();
        for (&(axis, _), index) in self.arrays.iter().zip(&indices) {
            let axes = axis..axis + if is_mask(index) { index.rank() } else { 1 };
            if is_mask(index) && index.shape() != &shape[axes.clone()] && !index.is_empty() {
                let message = format!(
                    "a mask of shape {:?} does not match the axes that it indexes, of {:?}",
                    index.shape(),
                    &shape[axes]
                );
                return Err(PyIndexError::new_err(message).into());
            }
            order.extend(axes);
        }
        let picked = order.len();
        let place = if self.are_adjacent { order[0] } else { 0 };
        let others = Vec::from_iter((0..shape.len()).filter(|axis| !order.contains(axis)));
        order.extend(others);

        let index = match &indices[..] {
            [mask] if is_mask(mask) && mask.shape() == &shape[order[0]..][..picked] => mask.clone(),
            _ => points(&indices)?,
        };
        Ok(Picking { order, picked, place, index })
    }
}

/// Returns the coordinates that `indices` name, on a last axis. They are a copy, so a kernel that checks them
/// and then follows them sees the same ones, whatever another library writes meanwhile.
fn points(indices: &[Tensor]) -> Result<Tensor> {
    let mut columns = Vec::new();
    for index in indices {
        match index.dtype() {
            DType::Bool => columns.extend(index.nonzero()?),
            DType::U64 => columns.push(index.minimum(i64::MAX)?.to_dtype(DType::I64)?),
            _ => columns.push(index.to_dtype(DType::I64)?),
        }
    }
    if let [only] = &columns[..] {
        return Ok(only.to_order(Order::C)?.expand_dims(-1)?);
    }
    let shape = columns.iter().try_fold(Dims::new(), |a, b| broadcast_shapes(&a, b.shape()));
    let shape = shape.map_err(|error| PyIndexError::new_err(error.during("index").to_string()))?;
    let columns = columns.iter().map(|column| column.broadcast_to(&shape));
    Ok(nd4rs::tensor::stack(columns.collect::<nd4rs::Result<Vec<_>>>()?, -1)?)
}

struct Picking {
    /// The axes of the view, with those that are picked along first.
    order: Vec<usize>,
    /// How many those are.
    picked: usize,
    /// Where in the result the shape of the index goes.
    place: usize,
    /// A mask, or coordinates.
    index: Tensor,
}

impl Picking {
    /// Returns the order of the result's axes, given that of what is gathered, where the index's come first.
    fn result_order(&self) -> Vec<usize> {
        let own = if is_mask(&self.index) { 1 } else { self.index.rank() - 1 };
        let rank = own + self.order.len() - self.picked;
        (own..own + self.place).chain(0..own).chain(own + self.place..rank).collect()
    }

    fn gather(&self, view: &Tensor) -> nd4rs::Result<Tensor> {
        if self.picked == 1 && self.place == self.order[0] && !is_mask(&self.index) {
            return view.take(self.index.squeeze_axis(-1)?, self.place);
        }
        let view = view.permute(&self.order)?;
        let gathered = match is_mask(&self.index) {
            true => view.mask_select(&self.index)?,
            false => view.gather_nd(&self.index)?,
        };
        gathered.permute(self.result_order())
    }

    fn scatter(&self, view: Tensor, values: &Tensor) -> nd4rs::Result<Tensor> {
        let result_order = self.result_order();
        let values =
            with_rank(values, result_order.len())?.permute(&inverse_order(&result_order)[..])?;
        let permuted = view.permute(&self.order)?;
        // Its only owner is written in place.
        drop(view);
        let written = match is_mask(&self.index) {
            true => permuted.mask_assign(&self.index, values)?,
            false => permuted.scatter_nd(Scatter::Assign, &self.index, values)?,
        };
        written.permute(&inverse_order(&self.order)[..])
    }
}

/// Returns `values` with `rank` axes, by adding or dropping leading ones of length 1.
fn with_rank(values: &Tensor, rank: usize) -> nd4rs::Result<Tensor> {
    let shape = values.shape();
    let (extra, kept) = shape.split_at(shape.len().saturating_sub(rank));
    if extra.iter().any(|&len| len != 1) {
        return Err(Error::rank(
            "index",
            shape,
            format_args!("values that broadcast to {rank} axes"),
        ));
    }
    values.reshape([&vec![1; rank - kept.len()], kept].concat())
}

fn in_the_name_of_indexing(failure: Failure) -> Failure {
    match failure {
        Failure::Ours(error) => error.during("index").into(),
        other => other,
    }
}

/// Returns the view that a few slices and integers pick, if the key is only those and leaves an axis. Most keys
/// are, and they need no lists.
fn plain_view(tensor: &Tensor, key: &Bound<'_, PyAny>) -> Result<Option<Tensor>> {
    let mut selectors = [Selector::ALL; 4];
    let items = key.cast_exact::<PyTuple>().ok();
    let count = items.map_or(1, |items| items.len());
    if count > selectors.len().min(tensor.rank()) {
        return Ok(None);
    }
    let mut axes_left = tensor.rank();
    for (number, selector) in selectors[..count].iter_mut().enumerate() {
        let item = items.map_or(Ok(key.as_borrowed()), |items| items.get_borrowed_item(number))?;
        *selector = if let Ok(slice) = item.cast_exact::<PySlice>() {
            range(&slice)?
        } else if item.is_exact_instance_of::<PyInt>()
            && let Ok(position) = item.extract::<i64>()
        {
            axes_left -= 1;
            position.into()
        } else {
            return Ok(None);
        };
    }
    let view = (axes_left > 0).then(|| tensor.slice(&selectors[..count]));
    Ok(view.transpose().map_err(|error| error.during("index"))?)
}

/// Returns what one array of positions, or one mask that fits, picks along the first axes.
fn picked_rows(array: &Array, key: &Bound<'_, PyAny>) -> Result<Option<Array>> {
    let Ok(index) = key.cast_exact::<Array>().map(|index| index.borrow().clone()) else {
        return Ok(None);
    };
    let is_flags = is_mask(&index.tensor) && array.tensor.shape().starts_with(index.tensor.shape());
    if index.tensor.rank() == 0
        || array.tensor.rank() == 0
        || !(is_flags || index.tensor.dtype().is_integer())
    {
        return Ok(None);
    }
    let picked = if is_flags { index.tensor.rank() } else { 1 };
    let row: usize = array.tensor.shape()[picked..].iter().product();
    read(key.py(), &[array, &index], index.tensor.len().saturating_mul(row), |x| {
        let picked = if is_flags { x[0].mask_select(&x[1]) } else { x[0].take(&x[1], 0) };
        Ok(Some(Array::distinct(picked?)?))
    })
}

/// Returns `array[key]`.
pub(crate) fn get(array: &Array, key: &Bound<'_, PyAny>) -> Result<Array> {
    let py = key.py();
    if let Some(view) = plain_view(&array.tensor, key)? {
        return Ok(array.alias(view));
    }
    if let Some(rows) = picked_rows(array, key).map_err(in_the_name_of_indexing)? {
        return Ok(rows);
    }
    let key = Key::parse(key, array.tensor.rank())?;
    let view = array.tensor.slice(&key.selectors).map_err(|error| error.during("index"))?;
    let view = array.alias(view);
    if key.is_element {
        return read(py, &[&view], 1, |view| Ok(Array::new(view[0].to_order(Order::C)?)));
    }
    if key.arrays.is_empty() {
        return Ok(view);
    }
    let arrays = Vec::from_iter(key.arrays.iter().map(|(_, array)| array).chain([&view]));
    let gathered = read(py, &arrays, work_of(&arrays, 1), |mut tensors| {
        let view = tensors.pop().expect("the view is last");
        Ok(Array::distinct(key.picking(view.shape(), tensors)?.gather(&view)?)?)
    });
    gathered.map_err(in_the_name_of_indexing)
}

/// Does `target[key] = values`.
pub(crate) fn set(
    target: &Bound<'_, Array>,
    key: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
) -> Result<()> {
    let (dtype, rank) = {
        let tensor = &target.borrow().tensor;
        (tensor.dtype(), tensor.rank())
    };
    let key = Key::parse(key, rank)?;
    let values = match crate::operand::number(values)? {
        Some(number) => Array::new(Argument::Number(stored(number, dtype)?).into_tensor(dtype)?),
        None => to_array(values, Some(dtype))?,
    };
    if values.tensor.dtype().is_complex() && !dtype.is_complex() {
        let message = "writing complex values to a real array would drop a part; take `real` first";
        return Err(PyTypeError::new_err(message).into());
    }
    let part =
        target.borrow().tensor.slice(&key.selectors).map_err(|error| error.during("index"))?;
    // `a[1:] += b` has already written the view that it now assigns.
    let is_done = key.arrays.is_empty()
        && target.borrow().is_writable
        && values.tensor.dtype() == dtype
        && is_same_view(&part, &values.tensor);
    if is_done {
        return Ok(());
    }
    let indices = key.arrays.iter().map(|(_, array)| array.clone());
    let operands = Vec::from_iter(indices.chain([values]).map(Operand::Array));
    let written =
        write(target, &key.selectors, &operands, Kind::Overwrite, part.len(), |old, arguments| {
            let mut tensors =
                Vec::from_iter(arguments.into_iter().map(|mut argument| argument.take()));
            let values = tensors.pop().expect("the values are last");
            let values = values.to_dtype(dtype)?.to_dtype(old.dtype())?;
            Ok(match tensors.is_empty() {
                true => old.put(s![], values)?,
                false => key.picking(old.shape(), tensors)?.scatter(old, &values)?,
            })
        });
    written.map_err(in_the_name_of_indexing)
}
