//! Selecting by masks of `bool`.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::mem::MaybeUninit;
use core::slice;

use nd_buffer::{DType, Element};
use nd_shape::plan::Offsets;
use nd_shape::{Dims, Error, Layout, Order, Result};

use super::selection::Selection;
use crate::elementwise::or_panic;
use crate::engine::{Access, Stream};
use crate::simd::vectorized;
use crate::threads;
use crate::{Array, ArrayRef, ArrayView, Operand, Zip};

/// How many flags are counted, and then compressed, as one task.
const CHUNK: usize = 1 << 14;

/// Returns `value` of the row-major position of each flag that is set. It may also be asked for
/// that of any other flag.
fn compress<T: Copy + Send>(
    operation: &'static str,
    mask: &ArrayRef<bool>,
    value: impl Fn(usize) -> T + Sync,
) -> Result<Array<T>> {
    let mask = mask.row_major_in(operation)?;
    let flags = mask.as_slice().expect("it is row-major");
    let starts = chunk_starts(flags);
    let (chunks, layout) =
        (starts.len() - 1, Layout::contiguous([starts[starts.len() - 1]], Order::C)?);

    let write = |chunk: usize, out: &mut [MaybeUninit<T>]| {
        let mut slots = out.iter_mut();
        let words = flags[chunk * CHUNK..flags.len().min((chunk + 1) * CHUNK)].chunks(64);
        for (first, flags) in (chunk * CHUNK..).step_by(64).zip(words) {
            let mut bits = packed(flags);
            while bits != 0 {
                let slot = slots.next().expect("each flag was counted");
                slot.write(value(first + bits.trailing_zeros() as usize));
                bits &= bits - 1;
            }
        }
    };
    // SAFETY: each chunk has a part of the result to itself, with a place for each flag that it has
    // set, and fills them all.
    unsafe {
        Array::build(operation, &layout, layout.len(), |ptr: *mut T| {
            let result = Stream::new(ptr, &layout, Access::Write);
            threads::split(chunks, flags.len().saturating_mul(4), &|chunks| {
                for chunk in chunks {
                    let part = result.at(starts[chunk] as isize).cast();
                    write(
                        chunk,
                        slice::from_raw_parts_mut(part, starts[chunk + 1] - starts[chunk]),
                    );
                }
            });
        })
    }
}

/// Returns up to 64 flags as bits, with the first lowest.
#[inline(always)]
fn packed(flags: &[bool]) -> u64 {
    /// This moves the low bit of each byte to its place in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let Some(all) = flags.first_chunk::<64>() else {
        return flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag));
    };
    let to_bits =
        |eight: &[bool; 8]| u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(GATHER) >> 56;
    all.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | to_bits(eight))
}

/// Returns how many flags are set before each chunk, and then in all.
fn chunk_starts(flags: &[bool]) -> Vec<usize> {
    let mut starts = alloc::vec![0; flags.len().div_ceil(CHUNK) + 1];
    threads::split_mut(&mut starts[1..], 1, flags.len() / 4, |chunks, counts| {
        for (count, chunk) in counts.iter_mut().zip(flags[chunks.start * CHUNK..].chunks(CHUNK)) {
            *count = vectorized(|| chunk.iter().map(|&flag| u16::from(flag)).sum::<u16>()).into();
        }
    });
    (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
    starts
}

/// Tells whether so many flags are set that copying a strided array costs less than a table of their places.
fn is_dense(flags: &[bool]) -> bool {
    /// One flag in this many must be set.
    const SHARE: usize = 32;
    chunk_starts(flags).pop().unwrap_or(0) >= flags.len() / SHARE
}

fn check_mask(operation: &'static str, shape: &[usize], mask: &[usize]) -> Result<()> {
    if shape.starts_with(mask) {
        return Ok(());
    }
    let message =
        format_args!("a mask of shape {mask:?} does not match the leading axes of {shape:?}");
    Err(Error::shapes(operation, shape, mask, message))
}

/// Selects where `mask` is set.
fn masked(operation: &'static str, layout: &Layout, mask: &ArrayRef<bool>) -> Result<Selection> {
    check_mask(operation, layout.shape(), mask.shape())?;
    let leading = layout.only_axes(0..mask.rank());
    let mut table = compress(operation, mask, |position| position as isize)?;
    if let Some(flat) = leading.restride(&[leading.len()], Order::C) {
        let stride = flat.strides()[0];
        if stride != 1 {
            table.map_inplace(move |position| position * stride);
        }
    } else {
        let offsets = Offsets::new(&leading);
        Zip::of(operation, &mut table)
            .with_cost(16)
            .seldom()
            .for_each(|entry| *entry = offsets.peek(*entry as usize));
    }
    Selection::replacing(operation, layout, 0..mask.rank(), table)
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy of what lies where `mask` is set, in row-major order: NumPy's `a[mask]`.
    ///
    /// The mask covers all axes, or the leading ones. They become one axis of the result.
    ///
    /// # Errors
    /// Fails when the mask's shape is not that of the leading axes.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let mut a = array![[1, -2], [-3, 4]];
    /// assert_eq!(a.mask_select(&a.less(0)?)?, array![-2, -3]);
    /// assert_eq!(a.mask_select(&array![false, true])?, array![[-3, 4]]);
    /// a.mask_assign(&a.less(0)?, 0)?;
    /// assert_eq!(a, array![[1, 0], [0, 4]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("getWhere", "masked_select", "extract", "compress"))]
    pub fn mask_select(&self, mask: &ArrayRef<bool>) -> Result<Array<T>> {
        check_mask("mask_select", self.shape(), mask.shape())?;
        let mask = &*mask.row_major_in("mask_select")?;
        let flags = mask.as_slice().expect("it is row-major");
        if self.shape() == mask.shape() && (self.as_slice().is_some() || is_dense(flags)) {
            let rows = self.row_major_in("mask_select")?;
            let elements = rows.as_slice().expect("it is row-major");
            return compress("mask_select", mask, |i| elements[i]);
        }
        // SAFETY: the selection was checked against this array.
        unsafe { masked("mask_select", self.layout(), mask)?.gather(self) }
    }

    /// Writes `values`, broadcast, where [`mask_select`](Self::mask_select) would read. To take
    /// them from the same places of another array, use [`where_`].
    ///
    /// # Errors
    /// Fails, and writes nothing, where `mask_select` would or when `values` does not broadcast.
    #[doc(alias("putWhere", "replaceWhere", "masked_fill", "place"))]
    pub fn mask_assign(&mut self, mask: &ArrayRef<bool>, values: impl Operand<T>) -> Result<()>
    where
        T: 'static,
    {
        values.with_array(|values| match values.as_slice() {
            Some(&[value]) if self.shape() == mask.shape() => {
                Zip::new((self, mask))?
                    .for_each(move |(x, flag)| *x = select_unpredictable(flag, value, *x));
                Ok(())
            }
            // SAFETY: the selection was checked against this array.
            _ => unsafe { masked("mask_assign", self.layout(), mask)?.assign(self, values) },
        })
    }
}

impl<T: Copy + Send + Sync + 'static> Array<T> {
    /// [`ArrayRef::mask_assign`], repeated here so that the arguments may read this array.
    #[allow(clippy::missing_errors_doc)]
    pub fn mask_assign(&mut self, mask: &ArrayRef<bool>, values: impl Operand<T>) -> Result<()> {
        (**self).mask_assign(mask, values)
    }
}

impl<T: Element> ArrayRef<T> {
    /// Returns the row-major positions of the elements that are not zero.
    pub fn flatnonzero(&self) -> Array<i64> {
        or_panic(self.try_flatnonzero())
    }

    /// The fallible form of [`flatnonzero`](Self::flatnonzero).
    #[doc(hidden)]
    pub fn try_flatnonzero(&self) -> Result<Array<i64>> {
        let positions =
            |mask: &ArrayRef<bool>| compress("nonzero", mask, |position| position as i64);
        if const { matches!(T::DTYPE, DType::Bool) } {
            positions(self.retype())
        } else {
            positions(&self.try_cast()?)
        }
    }

    /// Returns the index of each element that is not zero as a row, ready for
    /// [`gather_nd`](Self::gather_nd).
    ///
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[0, 7], [8, 9]];
    /// assert_eq!(a.argwhere(), array![[0, 1], [1, 0], [1, 1]]);
    /// assert_eq!(a.nonzero(), [array![0, 1, 1], array![1, 0, 1]]);
    /// assert_eq!(a.flatnonzero(), array![1, 2, 3]);
    /// ```
    pub fn argwhere(&self) -> Array<i64> {
        let positions = self.flatnonzero();
        let mut points = Array::zeros([positions.len(), self.rank()]);
        for (mut column, coordinates) in
            or_panic(points.columns_mut()).zip(unravel(positions, self.shape()))
        {
            or_panic(column.assign(coordinates));
        }
        points
    }

    /// Returns, for each axis, the positions along it of the elements that are not zero.
    pub fn nonzero(&self) -> Vec<Array<i64>> {
        unravel(self.flatnonzero(), self.shape()).collect()
    }
}

/// Turns row-major positions into their coordinates along each axis.
fn unravel(positions: Array<i64>, shape: &[usize]) -> impl Iterator<Item = Array<i64>> {
    let strides = Dims::from(or_panic(Layout::contiguous(shape, Order::C)).strides());
    (0..shape.len()).map(move |axis| {
        let (stride, len) = (strides[axis] as i64, shape[axis] as i64);
        match (axis, stride) {
            (0, 1) => positions.clone(),
            (0, _) => positions.map(move |position| position / stride),
            (_, 1) => positions.map(move |position| position % len),
            _ => positions.map(move |position| position / stride % len),
        }
    })
}

/// Returns `if_true` where `condition` is set and `if_false` elsewhere, all broadcast together.
///
/// # Errors
/// Fails when the shapes do not broadcast.
///
/// # Examples
/// ```
/// use nd_index::{array, where_};
///
/// let a = array![-1.5, 2.0];
/// assert_eq!(where_(&a.greater(0.0)?, &a, 0.0)?, array![0.0, 2.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("where", "assignIf"))]
pub fn where_<T: Copy + Send + Sync>(
    condition: &ArrayRef<bool>,
    if_true: impl Operand<T>,
    if_false: impl Operand<T>,
) -> Result<Array<T>> {
    fn choose<T: Copy + Send + Sync>(
        flags: &ArrayRef<bool>,
        a: &ArrayRef<T>,
        b: &ArrayRef<T>,
    ) -> Result<Array<T>> {
        // LLVM loads a `bool` by a route that takes five times as long, beside other bytes.
        // SAFETY: a `bool` is a valid `u8`, and the flags stay borrowed.
        let bytes = unsafe {
            ArrayView::<u8>::from_raw_parts(flags.as_ptr().cast(), flags.layout().clone())
        };
        Zip::named("where_", (&*bytes, a, b))?
            .checked_map(|(byte, a, b)| select_unpredictable(byte != 0, a, b))
    }
    if_true.with_array(|a| if_false.with_array(|b| choose(condition, a, b)))
}
