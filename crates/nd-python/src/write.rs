//! The one way in which an array's elements are written.

use nd4rs::shape::Selector;
use nd4rs::tensor::op::Argument;
use nd4rs::{DType, Tensor, s};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::access::{guarded, may_overlap};
use crate::array::Array;
use crate::error::Result;
use crate::operand::Operand;

/// Makes the new elements of a part from its old ones and the operands. The result must have the part's shape and
/// dtype. It may be written over the old elements, but only once nothing can fail.
pub(crate) trait Change: FnOnce(Tensor, Vec<Argument<'_>>) -> Result<Tensor> + Send {}

impl<F: FnOnce(Tensor, Vec<Argument<'_>>) -> Result<Tensor> + Send> Change for F {}

/// Whether a change computes with the old elements, or only overwrites some.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Update,
    /// A part of `bool` comes as `u8`, since a foreign one can hold any byte.
    Overwrite,
}

fn refusal(reason: &str) -> PyErr {
    PyValueError::new_err(format!("cannot write the array: {reason}"))
}

/// Has `change` replace the part of `target` that `selectors` pick.
pub(crate) fn write(
    target: &Bound<'_, Array>,
    selectors: &[Selector],
    operands: &[Operand],
    kind: Kind,
    work: usize,
    change: impl Change,
) -> Result<()> {
    let py = target.py();
    let array = target.borrow();
    if !array.is_writable {
        return Err(refusal("it is read-only").into());
    }
    if array.tensor.is_recording() || operands.iter().any(Operand::is_recording) {
        drop(array);
        return rebind(target, selectors, operands, work, change);
    }
    let part = array.alias(array.tensor.slice(selectors)?);
    drop(array);
    if part.tensor.layout().check_no_overlap().is_err() {
        return Err(refusal("its strides may reach an element twice").into());
    }
    let reads = operands.iter().filter_map(Operand::tensor);
    guarded(py, reads, Some(&part.tensor), work, || {
        let overlaps = |tensor: &Tensor| may_overlap(tensor, &part.tensor);
        let arguments =
            operands.iter().map(|operand| operand.argument(operand.tensor().is_some_and(overlaps)));
        let arguments = arguments.collect::<nd4rs::Result<_>>()?;

        let dtype = part.tensor.dtype();
        let bits = part.tensor.to_dtype(if dtype == DType::Bool { DType::U8 } else { dtype })?;
        // SAFETY: the array is writable, and the guard keeps our other readers and writers out. Each operand
        // that overlaps has been copied, and traces and plans hold only copies. One loan lives at a time.
        let borrow = |tensor: &Tensor| unsafe { tensor.borrow_for_writing() };
        let old = match kind {
            Kind::Overwrite => borrow(&bits),
            // A cast of `bool` to a byte keeps its memory, and a result there could then be refused.
            Kind::Update if dtype == DType::Bool => part.elements()?,
            Kind::Update => borrow(&part.tensor),
        };
        let new = change(old, arguments)?;
        if !is_same_view(&new, &bits) {
            borrow(&bits).put(s![], new.to_dtype(bits.dtype())?)?;
        }
        Ok(())
    })
}

/// Tells whether two tensors have their elements at the same addresses.
pub(crate) fn is_same_view(a: &Tensor, b: &Tensor) -> bool {
    let strides = || a.layout().strides().iter().zip(b.layout().strides());
    !a.is_recording()
        && !b.is_recording()
        && a.first() == b.first()
        && a.shape() == b.shape()
        && a.shape().iter().zip(strides()).all(|(&len, (a, b))| len < 2 || a == b)
}

/// A recording tensor has no memory to write, so the array comes to hold a new one.
fn rebind(
    target: &Bound<'_, Array>,
    selectors: &[Selector],
    operands: &[Operand],
    work: usize,
    change: impl Change,
) -> Result<()> {
    let array = {
        let array = target.borrow();
        // An operand that is the array itself, or a view of it, is one more holder during this call.
        let held = operands.iter().filter_map(Operand::array).filter(|other| other.is_kin(&array));
        if array.alias_count() > held.count() || array.is_exposed() {
            let reason = "under `grad` or `compile`, the write would not show in its views or in the \
                          caller's array; write to a copy, or use `where`";
            return Err(refusal(reason).into());
        }
        array.clone()
    };
    let reads = operands.iter().filter_map(Operand::tensor).chain([&array.tensor]);
    let tensor = guarded(target.py(), reads, None, work, || {
        let arguments = operands.iter().map(|operand| operand.argument(true));
        let whole = array.snapshot()?;
        let new = change(whole.slice(selectors)?, arguments.collect::<nd4rs::Result<_>>()?)?;
        Ok(if selectors.is_empty() { new } else { whole.put(selectors, new)? })
    })?;
    target.try_borrow_mut().map_err(PyErr::from)?.tensor = Array::distinct(tensor)?.tensor;
    Ok(())
}
