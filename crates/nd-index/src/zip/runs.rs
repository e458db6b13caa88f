//! Kernels that take a whole run at a time, and so are compiled apart from the traversal.

use core::slice;

use nd_buffer::{DType, Element, f16};
use nd_shape::Result;
use nd_shape::resolve::AxisSet;

use super::Zip;
use crate::build::chunks::Unwritten;
use crate::elementwise::{Op, or_panic};
use crate::engine::halves::{self, Arithmetic};
use crate::engine::merge::Merger;
use crate::engine::{Kernel, Stream, Visit, truncate};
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
        replace_pieces(elements, |_, copy, out| kernel(copy, out));
    });
}

/// Writes one element for each pair that it is given.
pub type PairKernel<T> = fn((&[T], &[T]), &mut Unwritten<'_, T>);

/// Returns what `kernel` makes of the runs of two arrays.
///
/// # Errors
/// Fails when the shapes do not broadcast.
pub fn map_pair_runs<T: Element>(
    op: Op,
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    kernel: PairKernel<T>,
) -> Result<Array<T>> {
    // SAFETY: the engine gives valid runs, of which the first lies apart and is checked to be written.
    unsafe {
        Zip::named(op.name, (left, right))?.with_cost(op.cost).collect(Visit::Fastest, &|run| {
            let [xs, ys] = [1, 2].map(|i| slice::from_raw_parts(run.ptrs[i].cast(), run.len));
            let slots = slice::from_raw_parts_mut(run.ptrs[0].cast(), run.len);
            Unwritten::complete(slots, |out| kernel((xs, ys), out));
        })
    }
}

/// The in-place form of [`map_pair_runs`].
///
/// # Errors
/// Fails when `right` does not broadcast to the shape of `left`.
pub fn update_pair_runs<T: Element>(
    op: Op,
    left: &mut ArrayRef<T>,
    right: &ArrayRef<T>,
    kernel: PairKernel<T>,
) -> Result<()> {
    Zip::named(op.name, (left, right))?.with_cost(op.cost).drive(Visit::Fastest, &|run| {
        // SAFETY: the engine gives valid runs that lie apart, and no other thread has the first.
        let (xs, ys) = unsafe {
            let xs = slice::from_raw_parts_mut(run.ptrs[0].cast(), run.len);
            (xs, slice::from_raw_parts(run.ptrs[1].cast(), run.len))
        };
        replace_pieces(xs, |first, copy, out| kernel((copy, &ys[first..][..copy.len()]), out));
    });
    Ok(())
}

/// Has `write` replace each piece of `elements`, given its first position and a copy.
fn replace_pieces<T: Element>(
    elements: &mut [T],
    write: impl Fn(usize, &[T], &mut Unwritten<'_, T>),
) {
    const PIECE: usize = 256;
    let mut copy = [T::ZERO; PIECE];
    for (number, piece) in elements.chunks_mut(PIECE).enumerate() {
        let copy = &mut copy[..piece.len()];
        copy.copy_from_slice(piece);
        Unwritten::replace(piece, |out| write(number * PIECE, copy, out));
    }
}

/// Returns the elements rounded to `f16`.
pub(crate) fn narrow<T: Element>(array: &ArrayRef<T>) -> Result<Array<f16>> {
    // SAFETY: the engine gives valid runs of the two types, and the kernel writes the first.
    unsafe { Zip::of("cast", array).collect(Visit::Fastest, &|run| halves::narrow::<T>(run)) }
}

/// Returns floats as `i64`.
pub(crate) fn truncate<T: Element>(array: &ArrayRef<T>) -> Result<Array<i64>> {
    // SAFETY: the engine gives valid runs of the two types that lie apart, and the kernel writes the first.
    unsafe { Zip::of("cast", array).collect(Visit::Fastest, &|run| truncate::truncate::<T>(run)) }
}

/// Returns the elements as `f32`.
pub(crate) fn widen(array: &ArrayRef<f16>) -> Result<Array<f32>> {
    // SAFETY: the engine gives valid runs of the two types, and the kernel writes the first.
    unsafe { Zip::of("cast", array).collect(Visit::Fastest, &|run| halves::widen(run)) }
}

/// Merges the elements over `axes`, as `A`s.
///
/// # Errors
/// Fails when the result is too large for memory.
pub fn reduce_widened<T: Element, A: Element>(
    array: &ArrayRef<T>,
    identity: A,
    merge: impl Fn(A, A) -> A + Sync,
    axes: AxisSet,
) -> Result<Array<A>> {
    let zip = Zip::of("reduce_axis", array);
    if const { T::DTYPE as u8 == A::DTYPE as u8 } {
        array.retype().reduce_axis(identity, merge, axes)
    } else if const { matches!((T::DTYPE, A::DTYPE), (DType::F16, DType::F32)) } {
        // SAFETY: this is the checked stream, and the kernel writes `A`s from its runs.
        unsafe {
            let widen: Kernel<'_> = &|run| halves::widen(run);
            zip.pass.reduce_some(
                &[Stream::read(array)],
                Some(widen),
                &Merger::new(identity, merge),
                axes,
            )
        }
    } else {
        zip.reduce_axis(identity, T::cast, merge, axes)
    }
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
