//! Reshaping, with a copy where the strides demand one.

use nd_shape::During;
use nd_shape::resolve::resolve_shape;
use nd_shape::{Order, Result, Shape};

use crate::elementwise::or_panic;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns the same elements, in row-major order, as `shape`: a view where the strides allow
    /// it, else a copy. One length may be [`INFER`](crate::INFER).
    ///
    /// # Errors
    /// Fails when `shape` does not hold this many elements.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{INFER, array};
    ///
    /// let a = array![[0, 1, 2], [3, 4, 5]];
    /// assert_eq!(a.t().reshape([2, INFER])?, array![[0, 3, 1], [4, 2, 5]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn reshape(&self, shape: impl Shape) -> Result<CowArray<'_, T>> {
        self.view().reshape(shape)
    }

    /// Like [`reshape`](Self::reshape), but the elements are read and placed in `order`.
    ///
    /// # Errors
    /// Fails when `shape` does not hold this many elements.
    pub fn reshape_with(&self, shape: impl Shape, order: Order) -> Result<CowArray<'_, T>> {
        self.view().reshape_with(shape, order)
    }

    /// Returns the elements as a vector, in row-major order: a view if the strides allow it.
    #[doc(alias = "toFlattened")]
    pub fn ravel(&self) -> CowArray<'_, T> {
        self.view().ravel()
    }

    /// Like [`ravel`](Self::ravel), but always a copy.
    pub fn flatten(&self) -> Array<T> {
        self.ravel().into_owned()
    }

    /// Like [`ravel`](Self::ravel), but the elements are read in `order`.
    pub fn ravel_with(&self, order: Order) -> CowArray<'_, T> {
        self.view().ravel_with(order)
    }

    /// Returns an array that lies in `order` with no gaps: a view if this one does, else a copy.
    ///
    /// With [`as_ptr`](Self::as_ptr), this is the way to hand an array to C or Fortran.
    ///
    /// ```
    /// use nd_index::{Order, array};
    ///
    /// let a = array![[1, 2], [3, 4]];
    /// assert!(a.t().to_contiguous(Order::F).is_view());
    /// assert_eq!(a.t().to_contiguous(Order::C).as_slice(), Some(&[1, 3, 2, 4][..]));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("ascontiguousarray", "asfortranarray", "toOffsetZero"))]
    pub fn to_contiguous(&self, order: Order) -> CowArray<'_, T> {
        self.view().to_contiguous(order)
    }
}

#[allow(clippy::missing_errors_doc)]
impl<'a, T: Copy + Send + Sync> ArrayView<'a, T> {
    /// Like [`ArrayRef::reshape`], but the result may outlive this view.
    pub fn reshape(&self, shape: impl Shape) -> Result<CowArray<'a, T>> {
        self.reshape_with(shape, Order::C)
    }

    /// Like [`ArrayRef::reshape_with`], but the result may outlive this view.
    pub fn reshape_with(&self, shape: impl Shape, order: Order) -> Result<CowArray<'a, T>> {
        self.reshape_to(shape.lengths(), order)
    }

    #[inline(never)]
    fn reshape_to(&self, shape: &[usize], order: Order) -> Result<CowArray<'a, T>> {
        let shape = resolve_shape("reshape", shape, self.len())?;
        Ok(match self.layout().restride(&shape, order) {
            Some(_) => self.reshape_view(shape, order)?.into(),
            None => self.copy_in("reshape", order)?.into_reshape_view(shape, order)?.into(),
        })
    }

    /// Like [`ArrayRef::ravel`], but the result may outlive this view.
    pub fn ravel(&self) -> CowArray<'a, T> {
        self.ravel_with(Order::C)
    }

    /// Like [`ArrayRef::ravel_with`], but the result may outlive this view.
    pub fn ravel_with(&self, order: Order) -> CowArray<'a, T> {
        or_panic(self.reshape_with([self.len()], order))
    }

    /// Like [`ArrayRef::to_contiguous`], but the result may outlive this view.
    pub fn to_contiguous(&self, order: Order) -> CowArray<'a, T> {
        if self.is_contiguous(order) { self.clone().into() } else { self.to_order(order).into() }
    }
}

#[allow(clippy::missing_errors_doc)]
impl<T: Copy + Send + Sync> Array<T> {
    /// The consuming form of [`ArrayRef::reshape`]. It copies only if the strides demand it.
    pub fn into_reshape(self, shape: impl Shape) -> Result<Self> {
        self.into_reshape_with(shape, Order::C)
    }

    /// The consuming form of [`ArrayRef::reshape_with`]. It copies only if the strides demand it.
    pub fn into_reshape_with(self, shape: impl Shape, order: Order) -> Result<Self> {
        self.into_reshape_to(shape.lengths(), order)
    }

    #[inline(never)]
    fn into_reshape_to(self, shape: &[usize], order: Order) -> Result<Self> {
        let shape = resolve_shape("reshape", shape, self.len())?;
        match self.layout().restride(&shape, order) {
            Some(_) => self.into_reshape_view(shape, order),
            None => self.copy_in("reshape", order)?.into_reshape_view(shape, order),
        }
    }
}

impl<T> ArrayRef<T> {
    /// The mutable form of [`reshape`](Self::reshape).
    ///
    /// # Errors
    /// Also fails where that would copy, since a write to the copy would be lost.
    pub fn reshape_mut(&mut self, shape: impl Shape) -> Result<ArrayViewMut<'_, T>> {
        self.reshape_view_mut(shape, Order::C)
    }

    /// The mutable form of [`ravel`](Self::ravel).
    ///
    /// # Errors
    /// Fails where that would copy.
    pub fn ravel_mut(&mut self) -> Result<ArrayViewMut<'_, T>> {
        self.reshape_mut([self.len()]).during("ravel_mut")
    }
}

#[allow(clippy::missing_errors_doc)]
impl<T> ArrayViewMut<'_, T> {
    /// The consuming form of [`ArrayRef::reshape`]. It fails where that would copy.
    pub fn into_reshape(self, shape: impl Shape) -> Result<Self> {
        self.into_reshape_view(shape, Order::C)
    }

    /// The consuming form of [`ArrayRef::reshape_with`]. It fails where that would copy.
    pub fn into_reshape_with(self, shape: impl Shape, order: Order) -> Result<Self> {
        self.into_reshape_view(shape, order)
    }
}
