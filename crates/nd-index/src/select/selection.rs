//! Checked selections, and moving elements through them.

use nd_buffer::{DType, Element};
use nd_shape::During;
use nd_shape::resolve::check_shape;
use nd_shape::{Dims, Layout, Order, Result};

use crate::engine::indexed::{Lines, for_each_line};
use crate::engine::{Access, Stream};
use crate::simd::vectorized_to_avx2;
use crate::{Array, ArrayRef, CowArray, Zip, scratch};

/// Elements of an array, named by a table of offsets with strided axes on either side.
pub(super) struct Selection {
    operation: &'static str,
    /// The shape of what is selected: the axes before the table, the table's, and those after.
    shape: Dims,
    /// The strided axes, with one of length 1 between them where the table goes.
    around: Layout,
    axis: usize,
    table: Array<isize>,
}

impl Selection {
    /// `table` must be row-major.
    pub(super) fn new(
        operation: &'static str,
        before: &Layout,
        table: Array<isize>,
        after: &Layout,
    ) -> Result<Self> {
        let shape = Dims::joined(&[before.shape(), table.shape(), after.shape()]);
        check_shape(operation, &shape)?;
        // Without its short axes, the rank has room for the table's.
        let (before, after) = (before.squeeze(), after.squeeze());
        let lengths = Dims::joined(&[before.shape(), &[1], after.shape()]);
        let strides = Dims::joined(&[before.strides(), &[0], after.strides()]);
        let around = Layout::new(lengths, strides).during(operation)?;
        Ok(Self { operation, shape, around, axis: before.rank(), table })
    }

    /// Selects along `axes` of `layout`, which the table stands in for.
    pub(super) fn replacing(
        operation: &'static str,
        layout: &Layout,
        axes: core::ops::Range<usize>,
        table: Array<isize>,
    ) -> Result<Self> {
        Self::new(
            operation,
            &layout.only_axes(0..axes.start),
            table,
            &layout.only_axes(axes.end..layout.rank()),
        )
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Tells whether the table might hold some offset more than `most` times. It counts them by a
    /// hash, so it can err only towards `true`.
    pub(super) fn may_repeat(&self, most: u8) -> Result<bool> {
        let table = self.offsets();
        if table.len() <= most.into() {
            return Ok(false);
        }
        let bits = table.len().ilog2() + 1;
        let mut counts = scratch::filled(self.operation, 1 << bits, 0_u8)?;
        Ok(table.iter().any(|&offset| {
            let hash = (offset as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - bits);
            counts[hash as usize] += 1;
            counts[hash as usize] > most
        }))
    }

    /// Returns the selection of the same elements with none repeated, and the one that is like this
    /// for the array that the first gathers.
    pub(super) fn without_repeats(&self) -> Result<[Self; 2]> {
        let operation = self.operation;
        let mut distinct = scratch::collect(operation, self.offsets().iter().copied())?;
        distinct.sort_unstable();
        distinct.dedup();

        let mut shape = Dims::from(self.around.shape());
        shape[self.axis] = distinct.len();
        let gathered = Layout::contiguous(&shape, Order::C)?;
        let stride = gathered.strides()[self.axis];
        let table = Zip::of(operation, &self.table).with_cost(16).map_row_major(|offset| {
            distinct.partition_point(|&other| other < offset) as isize * stride
        })?;
        let within = Self::replacing(operation, &gathered, self.axis..self.axis + 1, table)?;
        Ok([
            Self { shape, around: self.around.clone(), table: distinct.into(), ..*self },
            Self { shape: self.shape.clone(), ..within },
        ])
    }

    fn offsets(&self) -> &[isize] {
        self.table.as_slice().expect("the table is row-major")
    }

    /// Returns the shape of what is selected, with the table as one axis.
    fn listed_shape(&self) -> Dims {
        let mut shape = Dims::from(self.around.shape());
        shape[self.axis] = self.table.len();
        shape
    }

    /// Returns `values`, broadcast to what is selected, with the table as one axis.
    #[inline(never)]
    fn listed<'a, T: Copy + Send + Sync>(
        &self,
        values: &'a ArrayRef<T>,
    ) -> Result<CowArray<'a, T>> {
        let values = values.without_extra_axes(self.shape.len()).broadcast_to(&self.shape);
        values.and_then(|values| values.reshape(self.listed_shape())).during(self.operation)
    }

    /// Copies the selected elements at `indexed` to `listed` if they are only read, and else the other way.
    ///
    /// # Safety
    /// The selection must have been checked against `indexed`, whose elements are like those of `listed`.
    unsafe fn copy(&self, indexed: *mut u8, access: Access, listed: Stream<'_>) {
        let size = listed.element.size();
        let streams = [Stream { ptr: indexed, layout: &self.around, access, ..listed }, listed];
        // SAFETY: the caller checked the table against `indexed`, and both streams have this size.
        unsafe {
            for_each_line(streams, self.offsets(), self.axis, &|lines| lines.copy(size, access));
        }
    }

    /// Copies out the selected elements.
    ///
    /// # Safety
    /// Each entry of the table, plus each offset of the axes around it, must be that of an element
    /// of `array`.
    #[inline(never)]
    pub(super) unsafe fn gather<T: Copy + Send + Sync>(
        &self,
        array: &ArrayRef<T>,
    ) -> Result<Array<T>> {
        let layout = Layout::contiguous(&self.shape, Order::C)?;
        let listed = Layout::contiguous(self.listed_shape(), Order::C)?;
        // SAFETY: the caller checked the selection. The two layouts have the same offsets, and each is written.
        unsafe {
            Array::build(self.operation, &layout, layout.len(), |ptr: *mut T| {
                let result = Stream::new(ptr, &listed, Access::Write);
                self.copy(array.as_ptr().cast_mut().cast(), Access::Read, result);
            })
        }
    }

    /// Replaces each selected element with `f` of it and its partner in `values`, in order.
    ///
    /// # Safety
    /// As for [`gather`](Self::gather). Also, the table and the axes around it must stand for
    /// different axes of `array`.
    pub(super) unsafe fn scatter<T: Element, const IS_COMMON: bool>(
        &self,
        array: &mut ArrayRef<T>,
        values: &ArrayRef<T>,
        f: impl Fn(T, T) -> T + Sync,
    ) -> Result<()> {
        let kernel = |lines: &Lines<'_>| {
            // SAFETY: both streams hold `T`s.
            let combine = || unsafe { lines.for_each::<T>(|to, from| *to = f(*to, *from)) };
            if const { IS_COMMON && matches!(T::DTYPE, DType::F32 | DType::F64) } {
                vectorized_to_avx2(combine);
            } else {
                combine();
            }
        };
        let target = Stream::new(array.as_mut_ptr(), &self.around, Access::Update);
        // SAFETY: the caller checked the selection, and the mutable borrow keeps `array` apart from `values`.
        unsafe { self.update(target, values, &kernel) }
    }

    /// Calls `kernel` on the selected lines of `target`, and those of `values`.
    ///
    /// # Safety
    /// As for [`for_each_line`], where `target` has the layout around the table.
    #[inline(never)]
    unsafe fn update<T: Copy + Send + Sync>(
        &self,
        target: Stream<'_>,
        values: &ArrayRef<T>,
        kernel: &(dyn Fn(&Lines<'_>) + Sync),
    ) -> Result<()> {
        let values = self.listed(values)?;
        // SAFETY: the values have the shape of what is selected, and the caller vouches for the rest.
        unsafe {
            for_each_line([target, Stream::read(&values)], self.offsets(), self.axis, kernel)
        };
        Ok(())
    }

    /// Overwrites the selected elements with `values`, in order.
    ///
    /// # Safety
    /// As for [`scatter`](Self::scatter).
    pub(super) unsafe fn assign<T: Copy + Send + Sync>(
        &self,
        array: &mut ArrayRef<T>,
        values: &ArrayRef<T>,
    ) -> Result<()> {
        let values = self.listed(values)?;
        // SAFETY: the caller checked the selection, and the mutable borrow keeps `array` apart from `values`.
        unsafe { self.copy(array.as_mut_ptr().cast(), Access::Update, Stream::read(&values)) };
        Ok(())
    }
}
