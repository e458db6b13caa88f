//! Kernels that take a whole run at a time, and so are compiled apart from the traversal.

use core::slice;

use nd_buffer::{Element, f16};
use nd_shape::Result;

use super::Zip;
use crate::build::chunks::Unwritten;
use crate::elementwise::{Op, or_panic};
use crate::engine::Visit;
use crate::engine::halves::{self, Arithmetic};
use crate::{Array, ArrayRef};

/// Writes one element for each that it is given.
type RunKernel<'a, T> = &'a (dyn Fn(&[T], &mut Unwritten<'_, T>) + Sync);

/// Returns what `kernel` makes of the runs of `array`.
///
/// # Panics
/// Panics when the result is too large for memory.
#[track_caller]
pub fn map_runs<T: Element>(op: Op, array: &ArrayRef<T>, kernel: RunKernel<'_, T>) -> Array<T> {
    // SAFETY: the engine gives valid runs that lie apart, and the first is checked to be written.
    or_panic(unsafe {
        Zip::of(op.name, array).with_cost(op.cost).collect(Visit::Fastest, &|run| {
            let from = slice::from_raw_parts(run.ptrs[1].cast(), run.len);
            let slots = slice::from_raw_parts_mut(run.ptrs[0].cast(), run.len);
            Unwritten::complete(slots, |out| kernel(from, out));
        })
    })
}

/// The in-place form of [`map_runs`].
pub fn update_runs<T: Element>(op: Op, array: &mut ArrayRef<T>, kernel: RunKernel<'_, T>) {
    Zip::of(op.name, array).with_cost(op.cost).drive(Visit::Fastest, &|run| {
        // SAFETY: the engine gives a valid run, which no other thread has.
        let elements = unsafe { slice::from_raw_parts_mut(run.ptrs[0].cast(), run.len) };
        let mut copy = [T::ZERO; 256];
        for piece in elements.chunks_mut(copy.len()) {
            let copy = &mut copy[..piece.len()];
            copy.copy_from_slice(piece);
            Unwritten::replace(piece, |out| kernel(copy, out));
        }
    });
}

/// Returns the elements rounded to `f16`.
pub(crate) fn narrow(array: &ArrayRef<f32>) -> Result<Array<f16>> {
    // SAFETY: the engine gives valid runs of the two types, and the kernel writes the first.
    unsafe { Zip::of("cast", array).collect(Visit::Fastest, &|run| halves::narrow(run)) }
}

/// Returns `arithmetic` of each pair of elements.
pub(crate) fn combine_halves(
    name: &'static str,
    arithmetic: Arithmetic,
    pair: (&ArrayRef<f16>, &ArrayRef<f16>),
) -> Result<Array<f16>> {
    // SAFETY: the engine gives valid runs of the result and the pair, and the kernel writes the first.
    unsafe {
        Zip::named(name, pair)?.collect(Visit::Fastest, &|run| {
            arithmetic.apply([0, 1, 2].map(|i| run.ptrs[i].cast()), run.len);
        })
    }
}

/// The in-place form of [`combine_halves`].
pub(crate) fn update_halves(
    name: &'static str,
    arithmetic: Arithmetic,
    pair: (&mut ArrayRef<f16>, &ArrayRef<f16>),
) -> Result<()> {
    // SAFETY: the engine gives valid runs of the pair, of which the first may be written.
    Zip::named(name, pair)?.drive(Visit::Fastest, &|run| unsafe {
        arithmetic.apply([0, 0, 1].map(|i| run.ptrs[i].cast()), run.len);
    });
    Ok(())
}
