//! The element-wise operations: a row of the table for each, and a kernel on slices for each dtype.

#[allow(unsafe_code)]
mod call;
mod cast;
mod generated;
mod input;
#[allow(unsafe_code)]
mod loops;
#[allow(unsafe_code)]
mod program;
#[allow(unsafe_code)]
mod traverse;

use nd_index::erased::Arithmetic;
use nd_index::kernel::check_divisor;
use nd_index::resolve::broadcast_shapes;
use nd_index::simd::Level;
use nd_index::{DType, Dims, Error, Result};

pub(crate) use self::cast::cast;
pub use self::generated::Elementwise;
pub use self::input::Input;
pub use self::program::Program;
use self::traverse::traverse;
use super::rule::{Outcome, RULE, Signature};
use crate::Tensor;
use crate::dtypes::{carrier, match_among};

/// What the table says of an operation, apart from its function.
pub(crate) struct Row {
    pub(crate) name: &'static str,
    /// The number of operands.
    pub(crate) arity: usize,
    /// Tells whether there is a kernel for a dtype.
    pub(crate) takes: fn(DType) -> bool,
    /// Gives the result's dtype from the operands'.
    pub(crate) gives: fn(DType) -> DType,
    /// Its cost for each element, in additions.
    pub(crate) cost: usize,
    /// Whether its second operand is a divisor, which as an integer must not be 0.
    pub(crate) divides: bool,
    /// Whether its first operand is a mask, which has no part in the dtype.
    pub(crate) selects: bool,
    /// Whether it compares its operands, so that neither may be rounded.
    pub(crate) compares: bool,
    pub(crate) on_integers: OnIntegers,
}

/// What a method does with integers and `bool`.
#[derive(Clone, Copy)]
pub(crate) enum OnIntegers {
    /// It hands them to the kernel.
    Kernel,
    /// It turns them into floats first.
    AsFloats,
    /// It turns them into `f64`, since its results outgrow a narrower float.
    AsDoubles,
    /// It returns them as they are.
    Unchanged,
    /// It applies this operation instead.
    Other(Elementwise),
}

impl Elementwise {
    /// Returns the name of its method, or of its operator's.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Returns the number of its operands.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// Returns its cost for each element, in additions.
    pub fn cost(self) -> usize {
        self.row().cost
    }

    /// Returns the same, as what the CPU can do to `f16` as it converts them.
    fn arithmetic(self) -> Option<Arithmetic> {
        match self {
            Self::Add => Some(Arithmetic::Add),
            Self::Sub => Some(Arithmetic::Sub),
            Self::Mul => Some(Arithmetic::Mul),
            Self::Div => Some(Arithmetic::Div),
            _ => None,
        }
    }

    pub(crate) fn outcome(self, operands: &[Signature]) -> Result<Outcome> {
        let values = &operands[usize::from(self.row().selects)];
        values.require(self.row().takes)?;
        let shape = operands
            .iter()
            .try_fold(Dims::new(), |shape, operand| broadcast_shapes(&shape, &operand.shape))?;
        Ok(Outcome::new((self.row().gives)(values.dtype), &shape))
    }

    /// Returns the result, perhaps in the memory of an operand that can spare it. That is written only
    /// once nothing can fail.
    pub(crate) fn run(&self, operands: &mut [&mut Input<'_>]) -> Result<Tensor> {
        let row = self.row();
        let dtype = operands[usize::from(row.selects)].dtype();
        if !(row.takes)(dtype) {
            return Err(Error::dtype(RULE, dtype));
        }
        if row.divides && dtype.is_integer() {
            refuse_zero(operands[0], operands[1])?;
        }
        let op = *self;
        let converts_itself = dtype == DType::F16 && Level::current() >= Level::Avx2;
        let on_halves = converts_itself.then(|| op.arithmetic()).flatten();
        traverse((row.gives)(dtype), row.cost, operands, &move |call| match on_halves {
            Some(arithmetic) => call.combine_f16(arithmetic),
            None => op.kernel(dtype, call),
        })
    }

    /// Tells whether [`run_converting`](Self::run_converting) can work in `dtype`.
    pub(crate) fn converts_to(self, dtype: DType) -> bool {
        let row = self.row();
        (row.takes)(dtype) && !row.selects && !(row.divides && dtype.is_integer())
    }

    /// Like [`run`](Self::run), with the operands converted to `dtype` a piece at a time, so that no copy reaches memory.
    pub(crate) fn run_converting(
        self,
        dtype: DType,
        operands: &mut [&mut Input<'_>],
    ) -> Result<Tensor> {
        let row = self.row();
        let result = (row.gives)(dtype);
        traverse(result, row.cost + 1, operands, &move |call| {
            call.through(dtype, result, cast::convert, &|call| self.kernel(dtype, call))
        })
    }
}

fn refuse_zero(dividend: &Tensor, divisor: &Tensor) -> Result<()> {
    match_among!(carrier, carrier(divisor.dtype()), T: Integer => check_divisor::<T>(RULE, &&*dividend.bits::<T>(), &&*divisor.bits::<T>()))
}
