//! Casts. A rare type first becomes the common one that holds it, which changes no rounding, so that
//! few of the 210 pairs need a loop.

use nd_index::{DType, Element, Result, match_dtype};

use super::Input;
use super::call::{Call, Written};
use super::traverse::traverse;
use crate::Tensor;
use crate::dtypes::{is_half, widened};
use crate::op::View;

/// Returns the elements as `dtype`. Where their bits stay the same, so does their memory.
pub(crate) fn cast(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    let from = tensor.dtype();
    let is_whole = from.is_integer() || from == DType::Bool;
    if from == dtype || is_whole && dtype.is_integer() && from.size() == dtype.size() {
        return Ok(tensor.clone().reinterpreted(dtype));
    }
    // A broadcast is cast once, and stays one.
    if let Some(distinct) = tensor.distinct() {
        return View::Broadcast(tensor.shape().into()).run(&cast(&distinct, dtype)?);
    }
    traverse(dtype, 1, &mut [&mut Input::Borrowed(tensor)], &convert)
}

/// Tells whether a cast has a loop of its own.
const fn is_direct(from: DType, to: DType) -> bool {
    let is_source = matches!(from, DType::Bool | DType::I16) || widened(from) as u8 == from as u8;
    (is_source || widened(from) as u8 == to as u8) && from as u8 != to as u8
}

pub(super) fn convert(call: Call<'_>) -> Written {
    match call.dtypes() {
        (DType::F16, DType::F32) | (DType::F32, DType::F16) => call.convert_f16(),
        (from, to)
            if !matches!(from, DType::Bool | DType::I16)
                && ![from, to].contains(&widened(from)) =>
        {
            call.through(widened(from), to, convert, &convert_wide)
        }
        _ => convert_wide(call),
    }
}

fn convert_wide(call: Call<'_>) -> Written {
    let (from, to) = call.dtypes();
    if (from, to) == (DType::F32, DType::F16) {
        return call.convert_f16();
    }
    match_dtype!(from, S => match_dtype!(to, T => {
        if const { is_direct(S::DTYPE, T::DTYPE) } {
            call.unary::<S, T, 1>(S::cast)
        } else {
            unreachable!("{from} is widened before it becomes {to}")
        }
    }))
}

/// Calls the `f32` form of a kernel on halves, and rounds a result that is one.
pub(super) fn as_f32(call: Call<'_>, kernel: &dyn Fn(Call<'_>) -> Written) -> Written {
    let (_, result) = call.dtypes();
    call.through(DType::F32, if is_half(result) { DType::F32 } else { result }, convert, kernel)
}
