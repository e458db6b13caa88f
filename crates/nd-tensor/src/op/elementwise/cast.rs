//! Casts. A rare type first becomes the common one that holds it, which changes no rounding, so that
//! few of the 210 pairs need a loop.

use nd_index::{DType, Element, Result, match_dtype};

use super::Input;
use super::call::{Call, Written};
use super::loops::{SCALAR, is_common};
use super::traverse::traverse;
use crate::Tensor;
use crate::dtypes::{is_half, is_inexact, signless, widened};
use crate::op::View;

/// Returns the elements as `dtype`. Where their bits stay the same, so does their memory.
pub(crate) fn cast(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    let from = tensor.dtype();
    let is_whole = from.is_integer() || from == DType::Bool;
    if from == dtype || is_whole && dtype.is_integer() && from.size() == dtype.size() {
        return Ok(tensor.clone().reinterpreted(dtype));
    }
    // The low bits are the same whatever the sign.
    if is_whole && dtype.is_integer() && dtype.size() < from.size() && signless(from) != from {
        return cast(&tensor.clone().reinterpreted(signless(from)), dtype);
    }
    // A broadcast is cast once, and stays one.
    if let Some(distinct) = tensor.distinct() {
        return View::Broadcast(tensor.shape().into()).run(&cast(&distinct, dtype)?);
    }
    traverse(dtype, 1, &mut [&mut Input::Borrowed(tensor)], &convert)
}

/// Returns the type that a cast from `dtype` starts its last step from.
const fn source(dtype: DType) -> DType {
    if matches!(dtype, DType::Bool | DType::I16) { dtype } else { widened(dtype) }
}

/// Returns the type whose loop gives the bits of a cast. A whole number wraps alike, whatever the new sign.
const fn target(from: DType, to: DType) -> DType {
    if is_inexact(from) || signless(to) as u8 == from as u8 { to } else { signless(to) }
}

/// Tells whether a cast has a loop of its own.
const fn is_direct(from: DType, to: DType) -> bool {
    let is_last_step = source(from) as u8 == from as u8 && target(from, to) as u8 == to as u8;
    (is_last_step || source(from) as u8 == to as u8) && from as u8 != to as u8
}

pub(super) fn convert(call: Call<'_>) -> Written {
    match call.dtypes() {
        (DType::F16, DType::F32) => call.widen_f16(),
        (from, to) if ![from, to].contains(&source(from)) => {
            call.through(source(from), to, convert, &convert_wide)
        }
        _ => convert_wide(call),
    }
}

fn convert_wide(call: Call<'_>) -> Written {
    let (from, to) = call.dtypes();
    match_dtype!(from, S => match_dtype!(target(from, to), T => {
        if const { !is_direct(S::DTYPE, T::DTYPE) } {
            unreachable!("{from} is widened before it becomes {to}")
        } else if const { matches!(T::DTYPE, DType::F16) } {
            call.narrow_to_f16::<S>()
        } else if const { matches!((S::DTYPE, T::DTYPE), (DType::F32 | DType::F64, DType::I64)) } {
            call.truncate_to_i64::<S>()
        } else if const { is_common(T::DTYPE) || matches!(T::DTYPE, DType::I16) } {
            call.unary::<S, T, 1>(S::cast)
        } else {
            call.unary::<S, T, SCALAR>(S::cast)
        }
    }))
}

/// Calls the `f32` form of a kernel on halves, and rounds a result that is one.
pub(super) fn as_f32(call: Call<'_>, kernel: &dyn Fn(Call<'_>) -> Written) -> Written {
    let (_, result) = call.dtypes();
    call.through(DType::F32, if is_half(result) { DType::F32 } else { result }, convert, kernel)
}
