//! The common reductions, for arrays whose element type is known only at run time.

use nd_index::During;
use nd_index::resolve::AxisSet;
use nd_index::{AnyArray, Error, ErrorKind, ReduceAxes, Result, match_dtype};

use super::{Ddof, ReduceExt};
use crate::sealed::Sealed;

macro_rules! reductions {
    ($($name:ident $axis_name:ident($($arg:ident: $type:ty)?) $($Bound:ident)?;)*) => {
        /// The common methods of [`ReduceExt`] for an [`AnyArray`]. A whole-array result has rank 0.
        ///
        /// ```
        /// use nd_index::{AnyArray, DType, array};
        /// use nd_linalg::prelude::*;
        ///
        /// let any = AnyArray::from(array![[1_u8, 2], [3, 250]]);
        /// assert_eq!(any.sum_axis(0)?, AnyArray::from(array![4_u64, 252]));
        /// assert_eq!(any.mean()?.cast::<f64>().item()?, 64.0);
        /// # Ok::<(), nd_index::Error>(())
        /// ```
        ///
        /// # Errors
        /// Each fails where the typed method would, and those that need an order fail on complex
        /// numbers.
        #[allow(clippy::missing_errors_doc)]
        pub trait AnyReduceExt: Sealed {
            $(
                #[doc = concat!("As [`ReduceExt::", stringify!($name), "`].")]
                fn $name(&self $(, $arg: $type)?) -> Result<AnyArray> {
                    self.$axis_name($($arg,)? AxisSet::ALL).during(stringify!($name))
                }

                #[doc = concat!("As [`ReduceExt::", stringify!($axis_name), "`].")]
                fn $axis_name(&self $(, $arg: $type)?, axes: impl ReduceAxes) -> Result<AnyArray>;
            )*
        }

        impl AnyReduceExt for AnyArray {
            $(fn $axis_name(&self $(, $arg: $type)?, axes: impl ReduceAxes) -> Result<AnyArray> {
                let axes = axes.to_set(stringify!($axis_name), self.rank())?;
                reductions!(@run self $axis_name [$($arg,)? axes] $($Bound)?)
            })*
        }
    };
    (@run $array:ident $method:ident [$($args:tt)*]) => {
        match_dtype!($array.dtype(), T => $array.typed::<T>().$method($($args)*).map(Into::into))
    };
    (@run $array:ident $method:ident [$($args:tt)*] Ordered) => {
        match_dtype!($array.dtype(), T: Ordered => $array.typed::<T>().$method($($args)*).map(Into::into),
            _ => Err(Error::new(stringify!($method), ErrorKind::DType, "complex numbers have no order")))
    };
}

reductions! {
    sum sum_axis();
    prod prod_axis();
    mean mean_axis();
    var var_axis(ddof: Ddof);
    std std_axis(ddof: Ddof);
    min min_axis() Ordered;
    max max_axis() Ordered;
    argmin argmin_axis() Ordered;
    argmax argmax_axis() Ordered;
    any any_axis();
    all all_axis();
    count_nonzero count_nonzero_axis();
}
