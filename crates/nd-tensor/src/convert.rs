//! Between tensors and arrays, numbers and text.

use std::fmt;

use nd_index::{AnyArray, Array, ArrayView, DType, Element, Error, ErrorKind, Result, match_dtype};

use crate::Tensor;
use crate::op::{Op, attributed};
use crate::scalar::Value;
use crate::trace::named;

impl Tensor {
    /// Checks that the elements can be handed out as `T`.
    fn check<T: Element>(&self) -> Result<()> {
        self.check_readable()?;
        if self.dtype() == T::DTYPE {
            return Ok(());
        }
        let message = format_args!(
            "the elements are {}, not {}; `cast` converts them",
            self.dtype(),
            T::DTYPE
        );
        Err(Error::new("view", ErrorKind::DType, message))
    }

    /// Returns a view of the elements as the type that they have.
    #[track_caller]
    pub fn view<T: Element>(&self) -> Result<ArrayView<'_, T>> {
        named("view", || self.check::<T>()).map(|()| self.typed())
    }

    /// Returns the elements as an array of the type that they have. They are copied only if the memory
    /// is shared or foreign, the tensor repeats them, or they are a result of at most 128 bytes.
    #[track_caller]
    pub fn into_array<T: Element>(self) -> Result<Array<T>> {
        named("into_array", || self.check::<T>())?;
        self.into_typed().map_err(|error| attributed(error, "into_array", T::DTYPE))
    }

    /// Returns a copy as an array of `T`. [`Element::cast`] has the rules.
    #[track_caller]
    pub fn cast<T: Element>(&self) -> Result<Array<T>> {
        named("cast", || {
            self.check_readable()?;
            self.to_dtype(T::DTYPE)?.into_array()
        })
    }

    /// Returns the elements as `dtype`, which is no copy if they have it. [`Element::cast`] has the rules.
    #[doc(alias("astype", "castTo"))]
    #[track_caller]
    pub fn to_dtype(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype {
            return Ok(self.clone());
        }
        Op::Cast(dtype).of_borrowed("to_dtype", [self])
    }

    pub(crate) fn into_dtype(self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self) } else { Op::Cast(dtype).of_borrowed("cast", [&self]) }
    }

    /// Returns the only element as a `T`, whatever the rank and the dtype. It works under `grad`, so that
    /// a function can branch on a value, but no gradient flows through the number.
    ///
    /// # Errors
    /// Fails unless there is one element, and when `T` cannot hold it. A float may round it.
    #[track_caller]
    pub fn item<T: Element>(&self) -> Result<T> {
        named("item", || self.number()?.within(T::DTYPE)?.to_element())
    }

    /// Returns the only element, as it is.
    #[doc(hidden)]
    pub fn number(&self) -> Result<Value> {
        let known = self.known()?;
        match_dtype!(known.dtype(), T => known.typed::<T>().item().map(Value::of))
    }
}

/// Shares the tensor's memory, so that what takes `impl Into<Tensor>` takes a reference too.
impl From<&Tensor> for Tensor {
    fn from(tensor: &Tensor) -> Self {
        tensor.clone()
    }
}

/// Takes over the array's memory, without copying.
impl From<AnyArray> for Tensor {
    fn from(array: AnyArray) -> Self {
        match_dtype!(array.dtype(), T => array.into_array::<T>().expect("it has this dtype").into())
    }
}

/// It copies where [`Tensor::into_array`] does, and fails only if there is no memory for that.
impl TryFrom<Tensor> for AnyArray {
    type Error = Error;

    fn try_from(tensor: Tensor) -> Result<Self> {
        match_dtype!(tensor.dtype(), T => tensor.into_array::<T>().map(Self::from))
    }
}

/// Keeps the file mapped, and copies nothing. It fails where the file's `view` does.
#[cfg(feature = "npy")]
impl TryFrom<nd_io::npy::Mapped> for Tensor {
    type Error = Error;

    fn try_from(file: nd_io::npy::Mapped) -> Result<Self> {
        match_dtype!(file.dtype(), T => Self::from_owner(file, |file| file.view::<T>()))
    }
}

/// Tensors are equal when their dtypes, shapes and elements are.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let [Some(left), Some(right)] = [self, other]
            .map(|tensor| tensor.known().map_err(|error| tensor.spoil(error.during("=="))).ok())
        else {
            return false;
        };
        left.dtype() == right.dtype()
            && match_dtype!(left.dtype(), T => left.typed::<T>() == right.typed::<T>())
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(known) = self.known() else { return f.write_str("<unknown>") };
        match_dtype!(known.dtype(), T => fmt::Display::fmt(&known.typed::<T>(), f))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)?;
        write!(f, ", shape={:?}, dtype={}", self.shape(), self.dtype())
    }
}
