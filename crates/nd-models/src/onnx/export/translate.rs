//! From our operations to ONNX's operators.

use std::mem::discriminant;

use nd_index::resolve::AxisSet;
use nd_index::{DType, Pad, Result};
use nd_tensor::op::{Along, Arrange, Indexer, Op, Product, Reduction, Rolling, View};

use super::builder::{Builder, Operand, fixed, int, ints, shape_of, subgraph, text};
use super::inexpressible;
use super::program::{Action, Program, Step};

pub(super) fn names(operands: &[Operand]) -> Vec<&str> {
    operands.iter().map(|operand| &*operand.name).collect()
}

pub(super) fn unsteady() -> nd_index::Error {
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
            self.operands.clear();
            let operand = |position: usize| {
                self.operand(&Vec::from_iter(steps.iter().map(|step| &step.operands[position])))
            };
            let operands = (0..steps[0].operands.len()).map(operand).collect::<Result<Vec<_>>>()?;
            self.operands = operands.clone();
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
}
