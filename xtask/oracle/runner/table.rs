//! Declaring operations, and turning what they return into arrays.

use nd4rs::Result;
use nd4rs::prelude::*;

pub(crate) type Arrays = Result<Vec<AnyArray>>;

pub(crate) trait Outcome {
    fn arrays(self) -> Arrays;
}

impl Outcome for AnyArray {
    fn arrays(self) -> Arrays {
        Ok(vec![self])
    }
}

impl<O: Outcome> Outcome for Result<O> {
    fn arrays(self) -> Arrays {
        self?.arrays()
    }
}

impl<O: Outcome> Outcome for Vec<O> {
    fn arrays(self) -> Arrays {
        self.into_iter().map(O::arrays).collect::<Result<Vec<_>>>().map(|all| all.concat())
    }
}

impl<A: Outcome, B: Outcome> Outcome for (A, B) {
    fn arrays(self) -> Arrays {
        Ok([self.0.arrays()?, self.1.arrays()?].concat())
    }
}

macro_rules! outcomes {
    ($($type:ty),*) => {$(
        impl<T: Element> Outcome for $type {
            fn arrays(self) -> Arrays {
                AnyArray::from(self.to_owned()).arrays()
            }
        }
    )*};
}

outcomes!(Array<T>, ArrayView<'_, T>, CowArray<'_, T>);

/// Makes a `run` that does the named operation, if it is one of these. Each group is for the element
/// types `T` of one bound, and a row is one of:
///
/// - `name = expression;`
/// - `[method method ...] (arguments);`, for methods of the first array
/// - `mut [method method ...] (arguments);`, for those that change it
/// - `over [whole by_axis, ...] (arguments);`, for reductions
/// - `count [whole by_axis, ...];`, for those that give a `usize`
macro_rules! operations {
    (|$call:ident, $a:ident, $T:ident| $($group:ident: $($Bound:ident)&+ { $($rows:tt)* })*) => {
        pub(crate) fn run($call: &Call) -> Option<Arrays> {
            None$(.or_else(|| {
                fn $group<$T: $($Bound +)+>($call: &Call) -> Option<Arrays> {
                    #[allow(unused_variables)]
                    let $a = |number| $call.array::<$T>(number);
                    operations!(@rows $call $a $T $($rows)*);
                    None
                }
                operations!(@dispatch $call $group $($Bound)+)
            }))*
        }
    };
    (@dispatch $call:ident $f:ident Element) => { nd4rs::match_dtype!($call.dtype(), T => $f::<T>($call)) };
    (@dispatch $call:ident $f:ident Number Ordered) => {
        operations!(@dispatch $call $f Integer).or_else(|| operations!(@dispatch $call $f Float))
    };
    (@dispatch $call:ident $f:ident $Bound:ident) => {
        nd4rs::match_dtype!($call.dtype(), T: $Bound => $f::<T>($call), _ => None)
    };
    (@rows $call:ident $a:ident $T:ident) => {};
    (@rows $call:ident $a:ident $T:ident $name:ident = $value:expr; $($rest:tt)*) => {
        operations!(@one $call $name $value);
        operations!(@rows $call $a $T $($rest)*);
    };
    (@rows $call:ident $a:ident $T:ident [$($name:ident)*] $arguments:tt; $($rest:tt)*) => {
        $(operations!(@one $call $name $a(0).$name $arguments);)*
        operations!(@rows $call $a $T $($rest)*);
    };
    (@rows $call:ident $a:ident $T:ident mut [$($name:ident)*] $arguments:tt; $($rest:tt)*) => {
        $(operations!(@one $call $name $call.changed::<$T>(&|x| x.$name $arguments.outcome()));)*
        operations!(@rows $call $a $T $($rest)*);
    };
    (@rows $call:ident $a:ident $T:ident over [$($whole:ident $by_axis:ident),*] $arguments:tt; $($rest:tt)*) => {
        $(operations!(@reduce $call $a $whole $by_axis $arguments Array::scalar);)*
        operations!(@rows $call $a $T $($rest)*);
    };
    (@rows $call:ident $a:ident $T:ident count [$($whole:ident $by_axis:ident),*]; $($rest:tt)*) => {
        $(operations!(@reduce $call $a $whole $by_axis () |count| Array::scalar(count as i64));)*
        operations!(@rows $call $a $T $($rest)*);
    };
    (@reduce $call:ident $a:ident $whole:ident $by_axis:ident ($($argument:expr)?) $wrap:expr) => {
        operations!(@one $call $whole match ($call.get::<Option<Vec<i64>>>(0), $call.get(1)) {
            (None, _) => $a(0).$whole($($argument)?).outcome().map($wrap),
            (Some(axes), false) => $a(0).$by_axis($($argument,)? axes),
            (Some(axes), true) => $a(0).$by_axis($($argument,)? Keep(axes)),
        });
    };
    (@one $call:ident $name:ident $value:expr) => {
        if $call.name == stringify!($name) {
            return Some($value.arrays());
        }
    };
}

pub(crate) use operations;

/// With the next trait, makes a `Result` of a value that may be one already.
pub(crate) trait Infallible: Copy {
    fn outcome(self) -> Result<Self> {
        Ok(self)
    }
}

impl<T: Copy> Infallible for T {}

pub(crate) trait Fallible: Sized {
    fn outcome(self) -> Self {
        self
    }
}

impl<T> Fallible for Result<T> {}
