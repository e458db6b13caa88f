//! What can be passed where a tensor is expected, and bringing several such to one dtype.

use nd_index::{
    AnyArray, Array, ArrayRef, ArrayView, DType, Element, Error, ErrorKind, IndexArray, IndexInt,
    Order, Result, Selector, Zip,
};

use crate::Tensor;
use crate::dtypes::is_inexact;
use crate::op::Input;
use crate::scalar::{Scalar, Value, to_vector};

/// A tensor, a Rust number or a list of them that has been passed to a method.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Argument<'a> {
    Tensor(Input<'a>),
    Number(Value),
    List(Box<[Value]>),
}

/// A tensor, by value or by reference, an owned array, a Rust number, or a list such as `[1.0, 2.0]`.
///
/// One that is passed by value may lend its memory to the result.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor, a number or a list of numbers",
    note = "an array is passed by value, or through `Tensor::from`; a `Result` needs `?`"
)]
pub trait TensorOperand: IntoArgument {}

impl<A: IntoArgument> TensorOperand for A {}

pub trait IntoArgument {
    #[doc(hidden)]
    fn into_argument<'a>(self) -> Argument<'a>
    where
        Self: 'a;
}

macro_rules! operands {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $argument:expr;)*) => {$(
        impl<$($generics)*> IntoArgument for $type {
            #[inline]
            fn into_argument<'a>(self) -> Argument<'a>
            where
                Self: 'a,
            {
                let $this = self;
                $argument
            }
        }
    )*};
}

operands! {
    [] Tensor => |tensor| Argument::Tensor(Input::Owned(tensor));
    [] &Tensor => |tensor| Argument::Tensor(Input::Borrowed(tensor));
    [] AnyArray => |array| Tensor::from(array).into_argument();
    [T: Element] Array<T> => |array| Tensor::from(array).into_argument();
    [S: Scalar] S => |number| Argument::Number(number.value());
    [S: Scalar] &[S] => |list| Argument::list(list);
    [S: Scalar] Vec<S> => |list| Argument::list(&list);
    [S: Scalar] &Vec<S> => |list| Argument::list(list);
    [S: Scalar, const N: usize] [S; N] => |list| Argument::list(&list);
    [S: Scalar, const N: usize] &[S; N] => |list| Argument::list(list);
}

/// Positions along an axis: a tensor of integers, or any [`IndexArray`], which is copied.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold positions",
    note = "pass a tensor, an array, a slice or a `Vec` of integers"
)]
pub trait Positions: IntoPositions {}

impl<P: IntoPositions> Positions for P {}

pub trait IntoPositions {
    /// Returns them as `i32` or `i64`.
    #[doc(hidden)]
    fn into_positions(self) -> Result<Tensor>;
}

impl IntoPositions for Tensor {
    fn into_positions(self) -> Result<Tensor> {
        match self.dtype() {
            DType::I32 | DType::I64 => Ok(self),
            // What would wrap is out of range for every axis.
            DType::U64 => self.minimum(i64::MAX)?.into_dtype(DType::I64),
            dtype if dtype.is_integer() => self.into_dtype(DType::I64),
            dtype => Err(Error::new(
                "index",
                ErrorKind::DType,
                format_args!("positions are integers, not {dtype}"),
            )),
        }
    }
}

impl IntoPositions for &Tensor {
    fn into_positions(self) -> Result<Tensor> {
        self.clone().into_positions()
    }
}

impl<A: IndexArray> IntoPositions for A {
    fn into_positions(self) -> Result<Tensor> {
        Zip::of("index", self.positions())
            .checked_map(|position| position.saturated() as i64)
            .map(Tensor::from)
    }
}

/// A mask: a tensor of `bool`, or an array of them, which is copied if it is borrowed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tensor or an array of `bool`")]
pub trait Mask: IntoMask {}

impl<M: IntoMask> Mask for M {}

pub trait IntoMask {
    #[doc(hidden)]
    fn into_mask(self) -> Result<Tensor>;
}

macro_rules! masks {
    ($($($type:ty),* => |$this:ident| $tensor:expr;)*) => {$($(
        impl IntoMask for $type {
            fn into_mask(self) -> Result<Tensor> {
                let $this = self;
                $tensor
            }
        }
    )*)*};
}

masks! {
    Tensor => |mask| match mask.dtype() {
        DType::Bool => Ok(mask),
        dtype => Err(Error::new("mask", ErrorKind::DType, format_args!("a mask is of bool, not {dtype}"))),
    };
    &Tensor => |mask| mask.clone().into_mask();
    Array<bool> => |mask| Ok(mask.into());
    &Array<bool>, &ArrayRef<bool>, ArrayView<'_, bool>, &ArrayView<'_, bool> => |mask| mask.copy_in("mask", Order::C).map(Tensor::from);
}

/// In [`s!`](nd_index::s), an integer of rank 0 is a position, a vector of them is a list, and a vector of
/// `bool` is a mask.
impl From<&Tensor> for Selector {
    fn from(tensor: &Tensor) -> Self {
        let selector = match tensor.dtype() {
            DType::Bool => tensor.view::<bool>().map(Self::from),
            _ if tensor.rank() == 0 => {
                tensor.into_positions().and_then(|position| position.item::<i64>()).map(Self::from)
            }
            _ => tensor.into_positions().and_then(|list| list.cast::<i64>()).map(Self::from),
        };
        selector.unwrap_or_else(|error| Self::refused(&error))
    }
}

/// As for a reference.
impl From<Tensor> for Selector {
    fn from(tensor: Tensor) -> Self {
        Self::from(&tensor)
    }
}

/// Returns the type that two tensors' types meet in.
#[inline]
pub(crate) fn promote(left: DType, right: DType) -> Result<DType> {
    if left == right {
        return Ok(left);
    }
    left.promote(right).ok_or_else(|| {
        let message = format_args!("no integer type holds both {left} and {right}; cast one first");
        Error::new("promote", ErrorKind::DType, message)
    })
}

/// Returns the type that `arguments` meet in.
#[inline]
pub(crate) fn common_dtype(arguments: &[Argument<'_>]) -> Result<DType> {
    let mut common = None;
    // Floats go first, or two integer types could meet in one that is wider than the float needs.
    for wants_inexact in [true, false] {
        for argument in arguments {
            if let Argument::Tensor(tensor) = argument
                && is_inexact(tensor.dtype()) == wants_inexact
            {
                common = Some(promote(common.unwrap_or(tensor.dtype()), tensor.dtype())?);
            }
        }
    }
    let alone = || {
        if arguments.iter().any(|number| number.dtype() == DType::U64) {
            DType::U64
        } else {
            DType::Bool
        }
    };
    let numbers = arguments.iter().flat_map(Argument::numbers);
    Ok(numbers.fold(common.unwrap_or_else(alone), |dtype, number| number.beside(dtype)))
}

impl<'a> Argument<'a> {
    fn list(numbers: &[impl Scalar]) -> Self {
        Self::List(numbers.iter().map(|number| number.value()).collect())
    }

    /// Returns its Rust numbers, of which a tensor has none.
    #[inline]
    pub fn numbers(&self) -> &[Value] {
        match self {
            Self::Tensor(_) => &[],
            Self::Number(number) => std::slice::from_ref(number),
            Self::List(numbers) => numbers,
        }
    }

    /// Returns the type that it has when it meets no other.
    #[inline]
    pub fn dtype(&self) -> DType {
        let needs_u64 =
            |number: &Value| matches!(number, Value::Integer(x) if *x > i64::MAX.into());
        match self {
            Self::Tensor(tensor) => tensor.dtype(),
            _ if self.numbers().iter().any(needs_u64) => DType::U64,
            _ => self.numbers().first().map_or(DType::F64, |number| number.beside(DType::Bool)),
        }
    }

    /// Returns the tensor, which a number has been converted to.
    #[inline]
    pub(crate) fn input(&mut self) -> &mut Input<'a> {
        match self {
            Self::Tensor(input) => input,
            _ => unreachable!("the numbers have been converted"),
        }
    }

    /// Returns that tensor, and keeps no hold on one that it owned.
    pub fn take(&mut self) -> Tensor {
        match std::mem::replace(self, Self::Number(Value::Bool(false))) {
            Self::Tensor(input) => input.into_owned(),
            _ => unreachable!("the numbers have been converted"),
        }
    }

    /// Makes it a tensor of `dtype`.
    #[inline]
    pub fn convert(&mut self, dtype: DType) -> Result<()> {
        let tensor = match self {
            Self::Tensor(tensor) if tensor.dtype() == dtype => return Ok(()),
            Self::Tensor(tensor) => tensor.to_dtype(dtype)?,
            Self::Number(number) => number.to_tensor(dtype)?,
            Self::List(numbers) => to_vector(numbers, dtype)?,
        };
        *self = Self::Tensor(Input::Owned(tensor));
        Ok(())
    }

    /// Returns it as a tensor of `dtype`.
    pub fn into_tensor(self, dtype: DType) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => tensor.into_owned().into_dtype(dtype),
            Self::Number(number) => number.to_tensor(dtype),
            Self::List(numbers) => to_vector(&numbers, dtype),
        }
    }
}

/// Returns `arguments` as tensors of what `adjust` makes of the type that they meet in.
pub(crate) fn unify<'a>(
    arguments: impl IntoIterator<Item = Argument<'a>>,
    adjust: fn(DType) -> DType,
) -> Result<Vec<Tensor>> {
    fn inner(arguments: Vec<Argument<'_>>, adjust: fn(DType) -> DType) -> Result<Vec<Tensor>> {
        let dtype = adjust(common_dtype(&arguments)?);
        arguments.into_iter().map(|argument| argument.into_tensor(dtype)).collect()
    }
    inner(arguments.into_iter().collect(), adjust)
}

/// Returns the operands as tensors of the type that they meet in, or of what a function makes of that.
macro_rules! unified {
    ($($operand:expr),*) => { $crate::argument::unified!($($operand),*; std::convert::identity) };
    ($($operand:expr),*; $adjust:expr) => {
        $crate::argument::unify([$($crate::argument::IntoArgument::into_argument($operand)),*], $adjust)
    };
}

pub(crate) use unified;
