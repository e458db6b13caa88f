//! Slicing and reshaping an array of any element type.

use nd_buffer::match_dtype;
use nd_shape::{Axes, Result, Selector, Shape};

use super::AnyArray;

impl AnyArray {
    /// Returns a copy of what `selectors` pick, which may include lists. For a view, name the type
    /// with [`view`](Self::view) first.
    ///
    /// # Errors
    /// Fails as [`ArrayRef::select`](crate::ArrayRef::select) does.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{AnyArray, array, s};
    ///
    /// let any = AnyArray::from(array![[1_u8, 2], [3, 4]]);
    /// let difference = &any.select(s![1])? - &array![0.5_f32].into();
    /// assert_eq!(difference, array![2.5_f32, 3.5].into());
    /// assert_eq!(any.into_permute([1, 0])?.into_reshape([4])?, array![1_u8, 3, 2, 4].into());
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "slice")]
    #[inline]
    pub fn select(&self, selectors: &[Selector]) -> Result<Self> {
        match_dtype!(self.dtype(), T => self.typed::<T>().select(selectors).map(Self::from))
    }
}

macro_rules! consuming {
    ($($name:ident($arg:ident: $type:ty);)*) => {
        #[allow(clippy::missing_errors_doc)]
        impl AnyArray {$(
            #[doc = concat!("As [`Array::", stringify!($name), "`](crate::Array::", stringify!($name), ").")]
            #[inline]
            pub fn $name(self, $arg: $type) -> Result<Self> {
                match_dtype!(self.dtype(), T => self.into_array::<T>()?.$name($arg).map(Self::from))
            }
        )*}
    };
}

consuming! {
    into_slice(selectors: &[Selector]);
    into_permute(axes: impl Axes);
    into_reshape(shape: impl Shape);
}
