//! Python's names for the element-wise operations, and its rules where they are not Rust's.

use nd4rs::shape::broadcast_shapes;
use nd4rs::tensor::op::{Argument, Elementwise, Input, Value};
use nd4rs::{DType, Tensor};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::access::guarded;
use crate::add_functions;
use crate::array::Array;
use crate::dtype::promote_all;
use crate::error::{Failure, Result};
use crate::operand::{Operand, stored};

macro_rules! names {
    ($($op:ident $name:literal),*; without a name: $nameless:pat) => {
        fn named(name: &str) -> Option<Elementwise> {
            match name {
                $($name => Some(Elementwise::$op),)*
                _ => None,
            }
        }

        fn name(op: Elementwise) -> &'static str {
            use Elementwise::*;
            match op {
                $($op => $name,)*
                $nameless => op.name(),
            }
        }
    };
}

names! {
    Add "add", Sub "subtract", Mul "multiply", Div "divide", Rem "fmod", Neg "negative",
    FloorDiv "floor_divide", FloorMod "remainder", Powf "pow",
    Bitand "bitwise_and", Bitor "bitwise_or", Bitxor "bitwise_xor", Not "bitwise_invert",
    Shl "bitwise_left_shift", Shr "bitwise_right_shift",
    Equal "equal", NotEqual "not_equal", Less "less", LessEqual "less_equal", Greater "greater",
    GreaterEqual "greater_equal", Where "where",
    Abs "abs", Sign "sign", Copysign "copysign", Recip "reciprocal", Nextafter "nextafter",
    Square "square", Sqrt "sqrt", Cbrt "cbrt", Hypot "hypot",
    Exp "exp", Exp2 "exp2", ExpM1 "expm1", Ln "log", Ln1p "log1p", Log2 "log2", Log10 "log10",
    Logaddexp "logaddexp",
    Sin "sin", Cos "cos", Tan "tan", Asin "asin", Acos "acos", Atan "atan", Atan2 "atan2",
    Sinh "sinh", Cosh "cosh", Tanh "tanh", Asinh "asinh", Acosh "acosh", Atanh "atanh",
    ToDegrees "degrees", ToRadians "radians",
    Erf "erf", Erfc "erfc", Erfinv "erfinv", Gamma "gamma", LnGamma "gammaln", Digamma "digamma",
    Gammainc "gammainc", Gammaincc "gammaincc", Betainc "betainc",
    Floor "floor", Ceil "ceil", RoundTiesEven "rint", Trunc "trunc",
    ClampEach "clip", Maximum "maximum", Minimum "minimum", Fmax "fmax", Fmin "fmin",
    NanToNum "nan_to_num",
    Sigmoid "expit", LogSigmoid "log_expit", Relu "relu", Gelu "gelu", Softplus "softplus",
    Swish "silu",
    IsNan "isnan", IsInfinite "isinf", IsFinite "isfinite", IsSignNegative "signbit",
    Conj "conj", Arg "angle";
    without a name: Signum | Rsub | Rdiv | Pow(_) | PowEach | Powi(_) | Polygamma(_) | Round
        | RoundTo(_) | Fract | Clamp | IeeeRemainder | LeakyRelu(_) | Elu(_) | GeluTanh
        | Rsqrt | Softsign | CountOnes | RotateLeft(_) | RotateRight(_)
}

fn tensor<'a>(argument: &'a Argument<'_>) -> Option<&'a Tensor> {
    if let Argument::Tensor(tensor) = argument { Some(tensor) } else { None }
}

/// Returns the dtype that `arguments` meet in.
fn common_dtype(arguments: &[Argument<'_>]) -> DType {
    let of_arrays = promote_all(arguments.iter().filter_map(tensor).map(Tensor::dtype));
    let numbers = arguments.iter().flat_map(Argument::numbers);
    numbers.fold(of_arrays, |dtype, number| number.beside(dtype))
}

fn convert(arguments: &mut [Argument<'_>], dtype: DType) -> Result<()> {
    arguments.iter_mut().try_for_each(|argument| Ok(argument.convert(dtype)?))
}

/// Returns what `op` gives for `arguments` in NumPy.
pub(crate) fn apply(op: Elementwise, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
    by_pythons_rules(op, arguments).map_err(|failure| match failure {
        Failure::Ours(error) => error.during(name(op)).into(),
        other => other,
    })
}

fn compares(op: Elementwise) -> bool {
    use Elementwise::*;
    matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

fn by_pythons_rules(op: Elementwise, arguments: &mut [Argument<'_>]) -> Result<Tensor> {
    use Elementwise::*;
    let is_float = |argument: &Argument<'_>| tensor(argument).is_some_and(|x| x.dtype().is_float());
    if compares(op) || is_float(&arguments[0]) && !matches!(op, Powf | FloorDiv) {
        return Ok(op.of(arguments)?);
    }
    let values = &mut arguments[usize::from(op == Where)..];
    let dtype = common_dtype(values);
    let is_exact = dtype.is_integer() || dtype == DType::Bool;
    if op == Div && is_exact {
        // The divisor then follows, a piece at a time.
        convert(&mut values[..1], DType::F64)?;
    } else if is_exact {
        for &number in values.iter().flat_map(Argument::numbers) {
            stored(number, dtype)?;
        }
    } else if values.iter().all(|value| value.dtype().is_integer()) {
        convert(values, dtype)?;
    }
    let op = match op {
        Powf => return power(arguments, dtype),
        FloorDiv if dtype.is_float() => return floor_quotient(arguments, dtype),
        Add if dtype == DType::Bool => Bitor,
        Mul if dtype == DType::Bool => Bitand,
        _ => op,
    };
    Ok(op.of(arguments)?)
}

/// Where an operand is infinite, the standard has the plain quotient. Python's own floats give NaN or -1.
fn floor_quotient(arguments: &mut [Argument<'_>], dtype: DType) -> Result<Tensor> {
    convert(arguments, dtype)?;
    let [x, y] = [0, 1].map(|number| arguments[number].take());
    let floored = x.floor_div(&y)?;
    let is_finite = |operand: &Tensor| operand.is_finite()?.all()?.item::<bool>();
    if !floored.is_recording() && is_finite(&y)? && is_finite(&x)? {
        return Ok(floored);
    }
    let has_infinity = x.is_infinite()?.try_bitor(y.is_infinite()?)?;
    Ok(nd4rs::tensor::where_(has_infinity, x.try_div(y)?.detach(), floored)?)
}

fn power(arguments: &mut [Argument<'_>], dtype: DType) -> Result<Tensor> {
    let dtype = if dtype == DType::Bool { DType::I8 } else { dtype };
    // As in NumPy, the commonest powers have cheaper forms.
    let cheaper = match arguments[1] {
        Argument::Number(Value::Integer(2) | Value::Float(2.0)) => Some(Elementwise::Square),
        Argument::Number(Value::Integer(3)) => Some(Elementwise::Pow(3)),
        Argument::Number(Value::Float(0.5)) => Some(Elementwise::Sqrt),
        _ => None,
    };
    convert(arguments, dtype)?;
    if let Some(cheaper) = cheaper {
        return Ok(cheaper.of(&mut arguments[..1])?);
    }
    if !dtype.is_integer() {
        return Ok(Elementwise::Powf.of(arguments)?);
    }
    let exponents = tensor(&arguments[1]).expect("it has been converted");
    if !exponents.is_recording() && exponents.less(0)?.any()?.item()? {
        let message = "pow: an integer has no negative integer power; cast it to a float first";
        return Err(PyValueError::new_err(message).into());
    }
    Ok(Elementwise::PowEach.of(arguments)?)
}

/// Returns the work of `op` on `operands`, broadcast.
pub(crate) fn work<'a>(
    op: Elementwise,
    tensors: impl Iterator<Item = &'a Tensor> + Clone,
) -> usize {
    let mut shapes = tensors.map(Tensor::shape);
    let first = shapes.next().unwrap_or_default();
    let len = if shapes.clone().all(|shape| shape.is_empty() || shape == first) {
        first.iter().product()
    } else {
        let shape =
            shapes.try_fold(first.into(), |a: nd4rs::shape::Dims, b| broadcast_shapes(&a, b));
        shape.map_or(0, |shape| shape.iter().copied().fold(1, usize::saturating_mul))
    };
    len.saturating_mul(op.cost())
}

/// Returns a new array of `op` on `operands`.
pub(crate) fn compute<const N: usize>(
    py: Python<'_>,
    op: Elementwise,
    operands: [Operand; N],
) -> Result<Array> {
    let tensors = operands.iter().filter_map(Operand::tensor);
    if let Some(Operand::Huge(x)) =
        operands.iter().find(|operand| matches!(operand, Operand::Huge(_)))
        && !tensors.clone().any(|tensor| tensor.dtype().is_float() || tensor.dtype().is_complex())
        && !(compares(op) || op == Elementwise::Div)
    {
        return Err(PyOverflowError::new_err(format!(
            "{}: {x:e} does not fit an integer",
            name(op)
        ))
        .into());
    }
    let is_traced = operands.iter().any(Operand::is_recording);
    guarded(py, tensors.clone(), None, work(op, tensors), || {
        let mut arguments = [const { Argument::Number(Value::Bool(false)) }; N];
        for (argument, operand) in arguments.iter_mut().zip(&operands) {
            *argument = operand.argument(is_traced)?;
        }
        Ok(Array::distinct(apply(op, &mut arguments)?)?)
    })
}

/// Returns `op` on `target`, whose memory the result may take, and `operand`.
pub(crate) fn update(op: Elementwise, target: Tensor, operand: Argument<'_>) -> Result<Tensor> {
    apply(op, &mut [Argument::Tensor(Input::Owned(target)), operand])
}

fn lookup(name: &str, arity: usize) -> PyResult<Elementwise> {
    let op = named(name).filter(|op| op.arity() == arity);
    op.ok_or_else(|| PyTypeError::new_err(format!("there is no {name:?} of {arity} operands")))
}

#[pyfunction]
fn unary(py: Python<'_>, name: &str, x: Operand) -> Result<Array> {
    let x = match x {
        Operand::Number(number) => {
            let number = Argument::Number(number);
            let dtype = number.dtype();
            Operand::Array(Array::new(number.into_tensor(dtype)?))
        }
        Operand::Huge(x) => Operand::Array(Array::new(Tensor::scalar(x, DType::F64)?)),
        array => array,
    };
    compute(py, lookup(name, 1)?, [x])
}

#[pyfunction]
fn binary(py: Python<'_>, name: &str, x: Operand, y: Operand) -> Result<Array> {
    compute(py, lookup(name, 2)?, [x, y])
}

#[pyfunction]
fn ternary(py: Python<'_>, name: &str, x: Operand, y: Operand, z: Operand) -> Result<Array> {
    let op = lookup(name, 3)?;
    if op == Elementwise::Where && x.tensor().is_none_or(|mask| mask.dtype() != DType::Bool) {
        let mask = compute(py, Elementwise::NotEqual, [x, Operand::Number(Value::Bool(false))])?;
        return compute(py, op, [Operand::Array(mask), y, z]);
    }
    compute(py, op, [x, y, z])
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module, unary, binary, ternary)
}
