//! From our operations to ONNX's operators.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};
use std::mem::discriminant;

use nd_index::resolve::AxisSet;
use nd_index::{DType, Layout, NewAxis, Order, Pad, Result, Selector};
use nd_tensor::op::{Along, Arrange, Elementwise, Indexer, Op, Product, Reduction, Rolling, View};

use super::builder::{Builder, Length, Operand, fixed, int, ints, shape_of, subgraph, text};
use super::inexpressible;
use super::program::{Action, Program, Step};

fn names(operands: &[Operand]) -> Vec<&str> {
    operands.iter().map(|operand| &*operand.name).collect()
}

fn unsteady() -> nd_index::Error {
    inexpressible("steps that depend on an open length")
}

/// Tells whether two traces took the same step, but for the lengths.
fn are_alike(a: &Step, b: &Step) -> bool {
    let is_alike = match (&a.action, &b.action) {
        (
            Action::Op(Op::View(a @ (View::Slice(_) | View::Reshape(_) | View::Broadcast(_)))),
            Action::Op(Op::View(b)),
        ) => discriminant(a) == discriminant(b),
        (Action::Op(a), Action::Op(b)) => a == b,
        (a, b) => discriminant(a) == discriminant(b),
    };
    is_alike
        && a.operands
            .iter()
            .map(|operand| operand.id)
            .eq(b.operands.iter().map(|operand| operand.id))
}

impl<'a> Builder<'a> {
    /// Adds the nodes for each step, and returns the results.
    pub(super) fn translate(&mut self) -> Result<Vec<Operand>> {
        let count = fixed(&self.each(|program| program.steps.len())).ok_or_else(unsteady)?;
        for index in 0..count {
            let steps = self.each(|program| &program.steps[index]);
            if !steps.iter().all(|step| are_alike(step, steps[0])) {
                return Err(unsteady());
            }
            let operand = |position: usize| {
                self.operand(&Vec::from_iter(steps.iter().map(|step| &step.operands[position])))
            };
            let operands = (0..steps[0].operands.len()).map(operand).collect::<Result<Vec<_>>>()?;
            let results = Vec::from_iter(steps.iter().map(|step| &step.result));
            let result = Operand {
                name: String::new(),
                dtype: results[0].signature.dtype,
                shape: shape_of(&results),
            };
            let name = match &steps[0].action {
                Action::Op(op) => self.operation(op, &steps, &operands, &result)?,
                &Action::Scan { states, sequences, .. } => {
                    self.scan(&steps, &operands, states, sequences)?
                }
            };
            self.bind(&results, name);
        }
        (0..self.programs[0].results.len())
            .map(|index| self.operand(&self.each(|program| &program.results[index])))
            .collect()
    }

    fn scan(
        &mut self,
        steps: &[&'a Step],
        operands: &[Operand],
        states: usize,
        sequences: usize,
    ) -> Result<String> {
        let body = |step: &&'a Step| -> Option<&'a Program> {
            let Action::Scan { body, .. } = &step.action else { return None };
            Some(body)
        };
        let own = states + sequences;
        let mut arguments = Vec::from_iter((0..own).map(|_| self.fresh()));
        arguments.extend(operands[own..].iter().map(|captured| captured.name.clone()));
        let mut inner =
            Builder::new(steps.iter().filter_map(body).collect(), self.fresh() + "_", &arguments);
        let mut results = inner.translate()?;
        results.push(results[0].clone());
        let graph = inner.finish(own, results.into_iter().map(|result| (result, self.fresh())))?;
        let mut outputs = Vec::from_iter((0..=states).map(|_| self.fresh()));
        self.push(
            "Scan",
            &names(&operands[..own]),
            &outputs,
            vec![subgraph("body", graph), int("num_scan_inputs", sequences)],
        );
        Ok(outputs.remove(states))
    }

    fn operation(
        &mut self,
        op: &Op,
        steps: &[&Step],
        operands: &[Operand],
        result: &Operand,
    ) -> Result<String> {
        let all = names(operands);
        let x = &operands[0];
        Ok(match op {
            &Op::Elementwise(op) => self.elementwise(op, operands)?,
            &Op::Cast(dtype) => self.cast(&x.name, dtype),
            &Op::Reduce(op, axes) => self.reduce(op, axes, x, result)?,
            Op::Spatial(op) => self.spatial(op, operands)?,

            Op::View(View::Slice(_)) => self.slice(steps, x, result)?,
            Op::View(View::Permute(axes)) => {
                self.with("Transpose", &all, [ints("perm", axes.iter().copied())])
            }
            Op::View(view @ (View::Reshape(_) | View::Broadcast(_))) => {
                let is_reshape = matches!(view, View::Reshape(_));
                let shape = self.shape(&result.shape, is_reshape)?;
                self.node(if is_reshape { "Reshape" } else { "Expand" }, &[&x.name, &shape])
            }
            Op::View(View::Flip(axes)) => axes
                .iter()
                .try_fold(x.name.clone(), |x, &axis| self.range(&x, axis, [-1, i64::MIN, -1]))?,

            Op::Arrange(Arrange::Copy(_)) => x.name.clone(),
            &Op::Arrange(Arrange::Concat(axis)) => self.with("Concat", &all, [int("axis", axis)]),
            Op::Arrange(Arrange::Pad(
                margins,
                how @ (Pad::Constant(()) | Pad::Edge | Pad::Reflect),
            )) => {
                let mode = match how {
                    Pad::Edge => "edge",
                    Pad::Reflect => "reflect",
                    _ => "constant",
                };
                let sides = margins
                    .iter()
                    .map(|margin| margin.0)
                    .chain(margins.iter().map(|margin| margin.1));
                let pads = self.list(sides.map(|len| len as i64))?;
                self.with("Pad", &[&[all[0], &pads], &all[1..]].concat(), [text("mode", mode)])
            }
            Op::Arrange(op @ (Arrange::Triu(diagonal) | Arrange::Tril(diagonal))) => {
                let diagonal = self.number(*diagonal as f64, DType::I64)?;
                self.with(
                    "Trilu",
                    &[&x.name, &diagonal],
                    [int("upper", matches!(op, Arrange::Triu(_)))],
                )
            }

            &Op::Gather(Indexer::Take(axis)) => self.with("Gather", &all, [int("axis", axis)]),
            &Op::Gather(Indexer::Along(axis)) => {
                let shape = self.shape(&result.shape, false)?;
                let positions = self.node("Expand", &[all[1], &shape]);
                self.with("GatherElements", &[all[0], &positions], [int("axis", axis)])
            }

            &Op::Along(Along::Softmax, axis) => self.with("Softmax", &all, [int("axis", axis)]),
            &Op::Along(Along::LogSoftmax, axis) => {
                self.with("LogSoftmax", &all, [int("axis", axis)])
            }
            &Op::Along(Along::Cumsum, axis) => {
                let axis = self.number(axis as f64, DType::I64)?;
                let x = self.widened(x, result.dtype);
                self.node("CumSum", &[&x, &axis])
            }
            &Op::Along(ref op @ (Along::Sort | Along::Argsort), axis) => {
                let count = self.length_of(&x.name, axis);
                let mut outputs = vec![self.fresh(), self.fresh()];
                self.push(
                    "TopK",
                    &[&x.name, &count],
                    &outputs,
                    vec![int("axis", axis), int("largest", 0)],
                );
                outputs.remove(usize::from(*op == Along::Argsort))
            }
            &Op::Along(Along::Rolling(Rolling::Sum, size), axis) => {
                let shifted = |start: i64| {
                    self.range(
                        &x.name,
                        axis,
                        [
                            start,
                            if start + 1 == size as i64 {
                                i64::MAX
                            } else {
                                start + 1 - size as i64
                            },
                            1,
                        ],
                    )
                };
                let terms = (0..size as i64).map(shifted).collect::<Result<Vec<_>>>()?;
                self.node("Sum", &Vec::from_iter(terms.iter().map(String::as_str)))
            }

            Op::Product(Product::Matmul) => self.node("MatMul", &all),
            Op::Product(Product::Einsum(equation)) => {
                self.with("Einsum", &all, [text("equation", equation)])
            }
            _ => return Err(inexpressible(format_args!("the operation {op}"))),
        })
    }

    fn widened(&mut self, x: &Operand, dtype: DType) -> String {
        if x.dtype == dtype { x.name.clone() } else { self.cast(&x.name, dtype) }
    }

    /// Applies `operator` to `x` and a number.
    fn by(&mut self, operator: &str, x: &str, number: f64, dtype: DType) -> Result<String> {
        let number = self.number(number, dtype)?;
        Ok(self.node(operator, &[x, &number]))
    }

    fn chain(&mut self, x: &str, operators: &[&str]) -> String {
        operators.iter().fold(x.into(), |x, operator| self.node(operator, &[&x]))
    }

    fn elementwise(&mut self, op: Elementwise, operands: &[Operand]) -> Result<String> {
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

    fn reduce(
        &mut self,
        op: Reduction,
        axes: AxisSet,
        x: &Operand,
        result: &Operand,
    ) -> Result<String> {
        let listed = Vec::from_iter(
            (0..x.shape.len()).filter(|&axis| axes.contains(axis)).map(|axis| axis as i64),
        );
        let keeps = int("keepdims", result.shape.len() == x.shape.len());
        let axes = self.list(listed.clone())?;
        let attributes = [keeps.clone(), int("noop_with_empty_axes", 1)];
        let operator = match op {
            Reduction::Sum => "ReduceSum",
            Reduction::Prod => "ReduceProd",
            Reduction::Mean => "ReduceMean",
            Reduction::Min | Reduction::All => "ReduceMin",
            Reduction::Max | Reduction::Any => "ReduceMax",
            Reduction::NormL1 => "ReduceL1",
            Reduction::NormL2 => "ReduceL2",
            Reduction::LogSumExp => "ReduceLogSumExp",
            Reduction::ArgMin | Reduction::ArgMax if listed.len() == 1 => {
                return Ok(self.with(
                    &format!("{op:?}"),
                    &[&x.name],
                    [keeps, int("axis", listed[0])],
                ));
            }
            Reduction::VectorNorm(p) if p > 0.0 && p.is_finite() => {
                let sizes = self.node("Abs", &[&x.name]);
                let powers = self.by("Pow", &sizes, p, x.dtype)?;
                let sums = self.with("ReduceSum", &[&powers, &axes], attributes);
                return self.by("Pow", &sums, p.recip(), x.dtype);
            }
            _ => return Err(inexpressible(format_args!("the reduction {op:?}"))),
        };
        let x = self.widened(x, result.dtype);
        Ok(self.in_floats(&x, result.dtype, |builder, x| {
            builder.with(operator, &[x, &axes], attributes)
        }))
    }

    /// Has `apply` work on flags as floats.
    pub(super) fn in_floats(
        &mut self,
        x: &str,
        dtype: DType,
        apply: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        if dtype != DType::Bool {
            return apply(self, x);
        }
        let floats = self.cast(x, DType::F32);
        let result = apply(self, &floats);
        self.cast(&result, dtype)
    }

    fn range(&mut self, x: &str, axis: usize, [start, end, step]: [i64; 3]) -> Result<String> {
        let [start, end, axis, step] =
            [start, end, axis as i64, step].map(|value| self.list([value]));
        Ok(self.node("Slice", &[x, &start?, &end?, &axis?, &step?]))
    }

    /// Each axis is cut alone, and the result then gets its shape, which drops and adds axes.
    fn slice(&mut self, steps: &[&Step], x: &Operand, result: &Operand) -> Result<String> {
        let selectors = |step: &&Step| match &step.action {
            Action::Op(Op::View(View::Slice(all))) => Vec::from_iter(
                all.iter().filter(|selector| **selector != Selector::from(NewAxis)).cloned(),
            ),
            _ => Vec::new(),
        };
        let selectors = Vec::from_iter(steps.iter().map(selectors));
        let count = fixed(&Vec::from_iter(selectors.iter().map(Vec::len))).ok_or_else(unsteady)?;
        let ellipsis = selectors[0]
            .iter()
            .position(|selector| *selector == Selector::ELLIPSIS)
            .unwrap_or(count);
        let mut cut = x.name.clone();
        for position in (0..count).filter(|&position| position != ellipsis) {
            let axis =
                if position < ellipsis { position } else { x.shape.len() + position - count };
            let picked = Vec::from_iter(selectors.iter().map(|all| &all[position]));
            if let Some(bounds) = bounds(&picked, &x.shape[axis])? {
                cut = self.range(&cut, axis, bounds)?;
            }
        }
        let drops = result.shape.len() != x.shape.len();
        let adds =
            matches!(&steps[0].action, Action::Op(Op::View(View::Slice(all))) if all.len() > count);
        if !drops && !adds {
            return Ok(cut);
        }
        let shape = self.shape(&result.shape, true)?;
        Ok(self.node("Reshape", &[&cut, &shape]))
    }
}

/// Returns the start, the end and the step that pick what each trace's selector does, unless that is all.
fn bounds(selectors: &[&Selector], length: &Length) -> Result<Option<[i64; 3]>> {
    let mut spans = [const { Vec::new() }; 3];
    for (&selector, &len) in selectors.iter().zip(length) {
        let (picked, start) =
            Layout::contiguous([len], Order::C)?.slice(std::slice::from_ref(selector))?;
        let count = picked.len() as i64;
        let step = picked.strides().first().filter(|_| count > 1).map_or(1, |&step| step as i64);
        let start = start as i64;
        let end = if count == 0 { start } else { start + (count - 1) * step + step.signum() };
        spans.iter_mut().zip([start, end, step]).for_each(|(all, own)| all.push(own));
    }
    let [starts, ends, steps] = spans;
    let step = fixed(&steps).ok_or_else(unsteady)?;
    let from_end = |places: &[i64]| {
        Vec::from_iter(places.iter().zip(length).map(|(place, &len)| place - len as i64))
    };
    let place = |places: &[i64]| fixed(places).or(fixed(&from_end(places))).ok_or_else(unsteady);
    let end = match step {
        1.. if from_end(&ends).iter().all(|&short| short > -step) => i64::MAX,
        ..0 if ends.iter().all(|&end| end < -step - 1) => i64::MIN,
        _ => place(&ends)?,
    };
    Ok(Some([place(&starts)?, end, step]).filter(|&bounds| bounds != [0, i64::MAX, 1]))
}
