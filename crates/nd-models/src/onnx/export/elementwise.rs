//! Element-wise operations as ONNX's operators.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use nd_index::{DType, Result};
use nd_tensor::op::Elementwise;

use super::builder::{Builder, Operand, int};
use super::inexpressible;
use super::translate::names;

impl Builder<'_> {
    /// Applies `operator` to `x` and a number.
    pub(super) fn by(
        &mut self,
        operator: &str,
        x: &str,
        number: f64,
        dtype: DType,
    ) -> Result<String> {
        let number = self.number(number, dtype)?;
        Ok(self.node(operator, &[x, &number]))
    }

    fn chain(&mut self, x: &str, operators: &[&str]) -> String {
        operators.iter().fold(x.into(), |x, operator| self.node(operator, &[&x]))
    }

    pub(super) fn elementwise(&mut self, op: Elementwise, operands: &[Operand]) -> Result<String> {
        use Elementwise::*;
        let all = names(operands);
        let x = all[0];
        let dtype = operands[0].dtype;
        Ok(match op {
            Add | Sub | Mul | Div | Neg | Equal | Less | Greater | Where | Abs | Sign | Sqrt
            | Exp | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh
            | Atanh | Erf | Floor | Ceil | Sigmoid | Relu | Softplus | Softsign => {
                self.node(&format!("{op:?}"), &all)
            }
            Bitand if dtype == DType::Bool => self.node("And", &all),
            Bitor if dtype == DType::Bool => self.node("Or", &all),
            Bitxor if dtype == DType::Bool => self.node("Xor", &all),
            Not if dtype == DType::Bool => self.node("Not", &all),
            LessEqual => self.node("LessOrEqual", &all),
            GreaterEqual => self.node("GreaterOrEqual", &all),
            Recip => self.node("Reciprocal", &all),
            Ln => self.node("Log", &all),
            RoundTiesEven => self.node("Round", &all),
            Maximum => self.node("Max", &all),
            Minimum => self.node("Min", &all),
            IsNan => self.node("IsNaN", &all),
            Powf | PowEach => self.node("Pow", &all),
            Rem => self.with("Mod", &all, [int("fmod", 1)]),
            Rsub => self.node("Sub", &[all[1], x]),
            Rdiv => self.node("Div", &[all[1], x]),
            Square => self.node("Mul", &[x, x]),
            Pow(power) => self.by("Pow", x, power.into(), dtype)?,
            Powi(power) => self.by("Pow", x, power.into(), dtype)?,
            Rsqrt => self.chain(x, &["Sqrt", "Reciprocal"]),
            LogSigmoid => self.chain(x, &["Neg", "Softplus", "Neg"]),
            NotEqual => {
                let is_equal = self.node("Equal", &all);
                self.node("Not", &[&is_equal])
            }
            Clamp | ClampEach => {
                let raised = self.node("Max", &all[..2]);
                self.node("Min", &[&raised, all[2]])
            }
            Swish => {
                let share = self.node("Sigmoid", &all);
                self.node("Mul", &[x, &share])
            }
            // An attribute would hold the factor as an `f32`.
            LeakyRelu(factor) | Elu(factor) => {
                let curve = if matches!(op, Elu(_)) { self.node("Elu", &all) } else { x.into() };
                let below = self.by("Mul", &curve, factor, dtype)?;
                let is_below = self.by("Less", x, 0.0, dtype)?;
                self.node("Where", &[&is_below, &below, x])
            }
            Gelu | GeluTanh => {
                let step = if op == Gelu {
                    let scaled = self.by("Mul", x, FRAC_1_SQRT_2, dtype)?;
                    self.node("Erf", &[&scaled])
                } else {
                    let cube = self.by("Pow", x, 3.0, dtype)?;
                    let term = self.by("Mul", &cube, 0.044_715, dtype)?;
                    let sum = self.node("Add", &[x, &term]);
                    let scaled = self.by("Mul", &sum, FRAC_2_PI.sqrt(), dtype)?;
                    self.node("Tanh", &[&scaled])
                };
                let twice = self.by("Add", &step, 1.0, dtype)?;
                let share = self.by("Mul", &twice, 0.5, dtype)?;
                self.node("Mul", &[x, &share])
            }
            _ => return Err(inexpressible(format_args!("the operation {op:?}"))),
        })
    }
}
