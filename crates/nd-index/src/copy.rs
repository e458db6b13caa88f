//! Copying elements from one layout to another.

use alloc::vec::Vec;

use nd_shape::{Dims, Layout, Order, Result};

use crate::elementwise::or_panic;
use crate::engine::{self, Access, Stream};
use crate::{Array, ArrayRef, ArrayView, CowArray, Operand};

impl<T: Copy> ArrayRef<T> {
    /// Copies into `layout`, which is dense and has this shape.
    fn copy_into_layout(&self, operation: &'static str, layout: Layout) -> Result<Array<T>> {
        // SAFETY: the new buffer is apart from `self`, and the copy writes all of it.
        unsafe {
            Array::build(operation, &layout, layout.len(), |ptr| {
                engine::copy(Stream::new(ptr, &layout, Access::Write), Stream::read(self));
            })
        }
    }

    /// The fallible form of [`to_order`](Self::to_order).
    #[doc(hidden)]
    #[inline(never)]
    pub fn copy_in(&self, operation: &'static str, order: Order) -> Result<Array<T>> {
        self.copy_into_layout(operation, self.layout().to_order(order))
    }

    /// Returns the elements as a row-major array, which is a copy only if it must be.
    #[doc(hidden)]
    #[inline(never)]
    pub fn row_major_in(&self, operation: &'static str) -> Result<CowArray<'_, T>> {
        match self.is_contiguous(Order::C) {
            true => Ok(self.view().into()),
            false => self.copy_in(operation, Order::C).map(CowArray::from),
        }
    }

    /// Drops leading axes of length 1 until the rank is `rank`, as NumPy does to assigned values.
    pub(crate) fn without_extra_axes(&self, rank: usize) -> ArrayView<'_, T> {
        let extra =
            self.shape()[..self.rank().saturating_sub(rank)].iter().take_while(|&&len| len == 1);
        or_panic(self.squeeze_axis(&(0..extra.count()).collect::<Dims>()[..]))
    }

    /// Copies `source`, broadcast to this shape, over the elements.
    #[inline(never)]
    pub(crate) fn copy_from(&mut self, operation: &'static str, source: &Self) -> Result<()> {
        if source.rank() > self.rank() && source.shape()[0] == 1 {
            return self.copy_from(operation, &source.without_extra_axes(self.rank()));
        }
        source.layout().check_broadcast(operation, self.shape())?;
        let target = Stream::new(self.as_mut_ptr(), self.layout(), Access::Write);
        // SAFETY: the shapes broadcast, and the mutable borrow keeps `self` apart from `source`.
        unsafe { engine::copy(target, Stream::read(source)) };
        Ok(())
    }
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a row-major copy.
    #[doc(alias("copy", "dup"))]
    pub fn to_owned(&self) -> Array<T> {
        self.to_order(Order::C)
    }

    /// Returns a copy that lies in `order`.
    ///
    /// ```
    /// use nd_index::{Order, array};
    ///
    /// let a = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.to_order(Order::F).strides(), [1, 2]);
    /// assert_eq!(a.to_order(Order::F), a);
    /// ```
    pub fn to_order(&self, order: Order) -> Array<T> {
        or_panic(self.copy_in("copy", order))
    }

    /// Returns the elements in row-major order.
    #[doc(alias("flatten", "toDoubleVector"))]
    pub fn to_vec(&self) -> Vec<T> {
        self.to_owned().into_vec()
    }

    /// Overwrites the elements with a scalar, or an array that broadcasts to this shape once any
    /// extra leading axes of length 1 are dropped.
    ///
    /// # Errors
    /// Fails, and writes nothing, when `source` does not broadcast to this shape.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array, s};
    ///
    /// let mut a = Array::zeros([2, 3]);
    /// a.slice_mut(s![.., 1..])?.assign(array![7, 8])?;
    /// assert_eq!(a, array![[0, 7, 8], [0, 7, 8]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("copyto", "putRow", "putColumn"))]
    pub fn assign(&mut self, source: impl Operand<T>) -> Result<()> {
        source.with_array(|source| self.copy_from("assign", source))
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) {
        or_panic(self.copy_from("fill", &ArrayView::of_scalar(&value)));
    }
}

impl<T: Copy + Send + Sync> ArrayView<'_, T> {
    /// Returns a row-major copy. This hides `ToOwned`'s method, which would clone the view.
    pub fn to_owned(&self) -> Array<T> {
        (**self).to_owned()
    }
}

impl<T: Copy + Send + Sync> CowArray<'_, T> {
    /// Returns a row-major copy. This hides `ToOwned`'s method, which might clone a view.
    pub fn to_owned(&self) -> Array<T> {
        (**self).to_owned()
    }
}

impl<T: Copy + Send + Sync> Array<T> {
    /// Returns a row-major copy. [`Clone`] keeps the order of the axes instead.
    pub fn to_owned(&self) -> Self {
        (**self).to_owned()
    }
}

/// The clone keeps the order of the axes in memory.
impl<T: Copy> Clone for Array<T> {
    fn clone(&self) -> Self {
        let layout = match self.layout() {
            dense if dense.is_dense() => dense.clone(),
            sparse => or_panic(Layout::elementwise(&[sparse])),
        };
        or_panic(self.copy_into_layout("clone", layout))
    }
}
