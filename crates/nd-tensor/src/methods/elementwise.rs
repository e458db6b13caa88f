//! From a method's arguments to an element-wise operation.

use std::panic::Location;

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Dims, Result};

use super::named;
use crate::Tensor;
use crate::argument::{Argument, IntoArgument, Mask, TensorOperand, common_dtype};
use crate::dtypes::{inexact, is_inexact};
use crate::op::{Elementwise, OnIntegers, Op, attributed};
use crate::scalar::Value;
use crate::trace::Site;

/// Returns `if_true` where `condition` is set and `if_false` elsewhere, all broadcast together.
#[doc(alias("where", "select"))]
#[track_caller]
pub fn where_(
    condition: impl Mask,
    if_true: impl TensorOperand,
    if_false: impl TensorOperand,
) -> Result<Tensor> {
    let condition = named("where_", || condition.into_mask())?;
    Elementwise::Where.of(&mut [
        condition.into_argument(),
        if_true.into_argument(),
        if_false.into_argument(),
    ])
}

impl Elementwise {
    /// Applies it to `arguments`, once they have one dtype.
    #[track_caller]
    pub fn of(self, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
        let row = self.row();
        let dtype = arguments[0].dtype();
        let mut is_ready = is_inexact(dtype) || matches!(row.on_integers, OnIntegers::Kernel);
        // A number that takes the dtype of a tensor before it needs none of the rules of promotion.
        let takes_numbers =
            matches!(arguments[0], Argument::Tensor(_)) && !row.selects && !row.compares;
        for argument in &*arguments {
            is_ready &= match argument {
                Argument::Tensor(tensor) => tensor.dtype() == dtype && !tensor.is_recording(),
                Argument::Number(number) => takes_numbers && number.beside(dtype) == dtype,
                Argument::List(_) => false,
            };
        }
        // The general way says why a number does not fit.
        for number in
            arguments.iter_mut().filter(|argument| matches!(argument, Argument::Number(_)))
        {
            is_ready = is_ready && number.convert(dtype).is_ok();
        }
        if is_ready {
            self.of_unified(dtype, arguments)
        } else {
            named(row.name, || self.of_mixed(arguments))
        }
    }

    fn of_mixed(self, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
        let row = self.row();
        let first = usize::from(row.selects);
        let ends_in_floats =
            row.compares || matches!(row.on_integers, OnIntegers::AsFloats | OnIntegers::AsDoubles);
        let mut dtype = match common_dtype(&arguments[first..]) {
            // No integer type holds both `u64` and a signed one.
            Err(_) if ends_in_floats => DType::F64,
            dtype => dtype?,
        };
        if row.compares && would_round(arguments, dtype) {
            return self.compare_exactly(arguments);
        }
        if !is_inexact(dtype)
            || matches!(row.on_integers, OnIntegers::Unchanged) && !is_inexact(arguments[0].dtype())
        {
            match row.on_integers {
                _ if matches!(self, Self::RoundTo(0..)) => {
                    return unchanged(arguments);
                }
                OnIntegers::Kernel => {}
                OnIntegers::AsFloats => dtype = inexact(dtype),
                OnIntegers::AsDoubles => dtype = DType::F64,
                OnIntegers::Unchanged => return unchanged(arguments),
                OnIntegers::Other(op) => return op.of(arguments),
            }
        }
        let deferred_len = deferred_len(arguments).filter(|_| self.converts_to(dtype));
        for argument in &mut arguments[first..] {
            let is_deferred = matches!(argument, Argument::Tensor(x) if Some(x.len()) == deferred_len && x.distinct().is_none());
            if !is_deferred {
                argument.convert(dtype)?;
            }
        }
        if arguments[first..].iter().any(|argument| argument.dtype() != dtype) {
            return self.run_converting(
                dtype,
                &mut Vec::from_iter(arguments.iter_mut().map(Argument::input)),
            );
        }
        if arguments.iter_mut().any(|argument| argument.input().is_recording()) {
            return Op::Elementwise(self)
                .one(row.name, Vec::from_iter(arguments.iter_mut().map(Argument::take)));
        }
        self.of_unified(dtype, arguments)
    }

    #[inline(always)]
    #[track_caller]
    fn of_unified(&self, dtype: DType, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
        let operands: &mut [_] = match arguments {
            [x] => &mut [x.input()],
            [x, y] => &mut [x.input(), y.input()],
            [x, y, z] => &mut [x.input(), y.input(), z.input()],
            _ => unreachable!("a row has one to three operands"),
        };
        let result = self.run(operands);
        if cfg!(debug_assertions) {
            Op::Elementwise(*self).debug_check(operands.iter().map(|operand| &***operand), &result);
        }
        let location = Location::caller();
        result.map_err(|error| {
            Site { operation: self.name(), location }.blame(attributed(error, self.name(), dtype))
        })
    }

    /// Compares the difference of two operands with 0. Where an integer would be rounded, its low bits
    /// are taken off first and added to the difference, whose sign is then exact.
    #[cold]
    fn compare_exactly(self, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
        /// Without the remainder of this, a 64-bit integer is exact as an `f64`.
        const LOW: i64 = 1 << 11;

        let mut parts = Vec::new();
        for argument in arguments {
            argument.convert(argument.dtype())?;
            let whole = Tensor::clone(argument.input());
            parts.push(match whole.dtype() {
                DType::I64 | DType::U64 => {
                    let low = whole.try_rem(LOW)?;
                    [whole.try_sub(&low)?.into_dtype(DType::F64)?, low.into_dtype(DType::F64)?]
                }
                dtype => {
                    let wide = if dtype.is_complex() { DType::Complex64 } else { DType::F64 };
                    [whole.into_dtype(wide)?, Tensor::scalar(0.0, DType::F64)?]
                }
            });
        }
        let difference =
            parts[0][0].try_sub(&parts[1][0])?.try_add(parts[0][1].try_sub(&parts[1][1])?)?;
        self.of(&mut [difference.into_argument(), 0.into_argument()])
    }
}

/// Returns the length of the tensors that are best converted a piece at a time, as they are used: those that are large,
/// and are not broadcast. A trace needs each cast as a step.
fn deferred_len(arguments: &[Argument<'_>]) -> Option<usize> {
    /// A copy of fewer elements stays in cache.
    const LARGE: usize = 1 << 13;
    let mut shape = Dims::new();
    for argument in arguments {
        match argument {
            Argument::Tensor(tensor) if tensor.is_recording() => return None,
            Argument::Tensor(tensor) => shape = broadcast_shapes(&shape, tensor.shape()).ok()?,
            Argument::Number(_) | Argument::List(_) => {}
        }
    }
    Some(shape.iter().copied().fold(1, usize::saturating_mul)).filter(|&len| len >= LARGE)
}

/// Returns the first of `arguments`, which is a tensor, broadcast with the others.
fn unchanged(arguments: &mut [Argument<'_>]) -> Result<Tensor> {
    let mut shape = Dims::new();
    for argument in &*arguments {
        shape = match argument {
            Argument::Tensor(tensor) => broadcast_shapes(&shape, tensor.shape())?,
            Argument::List(numbers) => broadcast_shapes(&shape, &[numbers.len()])?,
            Argument::Number(_) => shape,
        };
    }
    arguments[0].input().broadcast_to(shape)
}

/// Tells whether an integer among `arguments` would be rounded, or not fit, as `dtype`.
#[inline]
fn would_round(arguments: &[Argument<'_>], dtype: DType) -> bool {
    arguments.iter().any(|argument| match argument {
        Argument::Tensor(tensor) => {
            matches!(tensor.dtype(), DType::I64 | DType::U64) && !dtype.is_integer()
        }
        _ => argument
            .numbers()
            .iter()
            .any(|number| matches!(number, Value::Integer(_)) && !number.is_exact_as(dtype)),
    })
}
