//! Keeping the `f32` and `f64` kernels out of users' compile times.

use std::any::Any;

/// Returns `value` under another name for the same type.
#[inline(always)]
pub(crate) fn same<A: Any, B: Any>(value: A) -> B {
    let slot: &mut dyn Any = &mut Some(value);
    slot.downcast_mut().and_then(Option::take).expect("the types are the same")
}

/// Calls a function that is generic over the element type `T` of its first argument, which is
/// `&array` or `&mut array`. For `f32` and `f64` it calls a copy that is compiled here, once.
macro_rules! compiled_once {
    ($f:ident(&mut $array:ident $(, $arg:ident: $type:ty)*)) => {
        compiled_once!(@[&mut] retype_mut $f $array $(, $arg: $type)*)
    };
    ($f:ident(&$array:ident $(, $arg:ident: $type:ty)*)) => {
        compiled_once!(@[&] retype $f $array $(, $arg: $type)*)
    };
    (@[$($borrow:tt)*] $retype:ident $f:ident $array:ident $(, $arg:ident: $type:ty)*) => {{
        use nd_index::{ArrayRef, DType};

        #[inline(never)]
        fn single(array: $($borrow)* ArrayRef<f32> $(, $arg: $type)*) -> impl Sized + use<> {
            $f(array $(, $arg)*)
        }

        #[inline(never)]
        fn double(array: $($borrow)* ArrayRef<f64> $(, $arg: $type)*) -> impl Sized + use<> {
            $f(array $(, $arg)*)
        }

        if const { matches!(T::DTYPE, DType::F32) } {
            $crate::compiled::same(single($array.$retype() $(, $arg)*))
        } else if const { matches!(T::DTYPE, DType::F64) } {
            $crate::compiled::same(double($array.$retype() $(, $arg)*))
        } else {
            $f($array $(, $arg)*)
        }
    }};
}

pub(crate) use compiled_once;
