//! An array whose element type is known only at run time.
//!
//! Methods that need a kernel for every dtype are `#[inline]`, so that only the programs that call
//! them compile them.

mod borrowed;
mod mixed;
mod views;

use alloc::boxed::Box;
use core::any::Any;
use core::fmt;

use nd_buffer::{DType, Element, match_dtype};
use nd_shape::{Error, ErrorKind, Layout, Result};

pub use self::borrowed::{AnyView, AsAnyView};
use crate::elementwise::or_panic;
use crate::{Array, ArrayView, ArrayViewMut};

/// An owned array whose element type is known only at run time, such as one read from a file.
///
/// ```
/// use nd_index::{AnyArray, DType, array};
///
/// let any = AnyArray::from(array![1_u8, 2]);
/// assert_eq!(any.dtype(), DType::U8);
/// assert_eq!(any.cast::<f64>(), array![1.0, 2.0]);
/// assert!(any.view::<f64>().is_err());
/// ```
///
/// To run generic code on it, name its type with [`match_dtype!`]:
///
/// ```
/// use nd_index::{AnyArray, Element, array, match_dtype};
///
/// let any = AnyArray::from(array![0.0_f32, 2.0]);
/// let zeros = match_dtype!(any.dtype(), T => {
///     any.view::<T>()?.iter().filter(|&&x| x == T::ZERO).count()
/// });
/// assert_eq!(zeros, 1);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub struct AnyArray {
    dtype: DType,
    /// An `Array` of that type.
    array: Box<dyn Any + Send + Sync>,
}

impl AnyArray {
    /// Borrows the array, whose element type the caller has matched.
    #[doc(hidden)]
    pub fn typed<T: Element>(&self) -> &Array<T> {
        self.array.downcast_ref().expect("the dtype names the element type")
    }

    fn check<T: Element>(&self, operation: &'static str) -> Result<()> {
        let (found, wanted) = (self.dtype, T::DTYPE);
        if found == wanted {
            return Ok(());
        }
        let message = format_args!("the elements are {found}, not {wanted}; `cast` converts them");
        Err(Error::new(operation, ErrorKind::DType, message))
    }

    /// Returns the element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Returns the shape and strides.
    pub fn layout(&self) -> &Layout {
        match_dtype!(self.dtype, T => self.typed::<T>().layout())
    }

    /// Returns the length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// Returns the number of axes.
    pub fn rank(&self) -> usize {
        self.layout().rank()
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.layout().len()
    }

    /// Tells whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.layout().is_empty()
    }

    /// Returns a view of the elements as the type that they have.
    ///
    /// # Errors
    /// Fails unless they are `T`.
    pub fn view<T: Element>(&self) -> Result<ArrayView<'_, T>> {
        self.check::<T>("view")?;
        Ok(self.typed::<T>().view())
    }

    /// The mutable form of [`view`](Self::view).
    ///
    /// # Errors
    /// Fails unless the elements are `T`.
    pub fn view_mut<T: Element>(&mut self) -> Result<ArrayViewMut<'_, T>> {
        self.check::<T>("view_mut")?;
        Ok(self.array.downcast_mut::<Array<T>>().expect("the dtype was checked").view_mut())
    }

    /// Returns the typed array, without copying.
    ///
    /// # Errors
    /// Fails unless the elements are `T`.
    pub fn into_array<T: Element>(self) -> Result<Array<T>> {
        self.check::<T>("into_array")?;
        Ok(*self.array.downcast().expect("the dtype was checked"))
    }

    /// Returns a copy with elements of type `T`. [`Element::cast`] has the rules.
    #[doc(alias = "astype")]
    pub fn cast<T: Element>(&self) -> Array<T> {
        or_panic(self.try_cast())
    }

    fn try_cast<T: Element>(&self) -> Result<Array<T>> {
        match_dtype!(self.dtype, S => self.typed::<S>().try_cast())
    }

    /// Like [`cast`](Self::cast), for a type that is chosen at run time.
    #[doc(alias = "castTo")]
    #[inline]
    pub fn to_dtype(&self, dtype: DType) -> Self {
        or_panic(self.try_to_dtype(dtype))
    }

    /// The fallible form of [`to_dtype`](Self::to_dtype).
    #[doc(hidden)]
    #[inline]
    pub fn try_to_dtype(&self, dtype: DType) -> Result<Self> {
        match_dtype!(dtype, T => self.try_cast::<T>().map(Self::from))
    }
}

impl<T: Element> From<Array<T>> for AnyArray {
    fn from(array: Array<T>) -> Self {
        Self { dtype: T::DTYPE, array: Box::new(array) }
    }
}

impl Clone for AnyArray {
    fn clone(&self) -> Self {
        match_dtype!(self.dtype, T => self.typed::<T>().clone().into())
    }
}

/// Arrays are equal when their dtypes, shapes and elements are.
impl PartialEq for AnyArray {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype
            && match_dtype!(self.dtype, T => self.typed::<T>() == other.typed::<T>())
    }
}

impl fmt::Display for AnyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match_dtype!(self.dtype, T => fmt::Display::fmt(self.typed::<T>(), f))
    }
}

impl fmt::Debug for AnyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match_dtype!(self.dtype, T => fmt::Debug::fmt(self.typed::<T>(), f))?;
        write!(f, ", dtype={}", self.dtype)
    }
}
