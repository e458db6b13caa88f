//! Turning the table's rows into the methods of `MathExt`.

use super::table::Operation;

const HEAD: &str = r"

use nd_index::kernel::{Op, binary, check_divisor, greater, lesser, map_pair_runs, map_runs, update, update_pair_runs, update_runs};
use nd_index::{Array, ArrayRef, Element, Float, Inexact, Integer, Number, Operand, Ordered, Result, Zip};

use super::scalar::*;
use crate::compiled::compiled_once;
use crate::kernels::math;
use crate::sealed::Sealed;

/// Element-wise maths on arrays. Results keep their operands' memory order.
///
/// Where Rust's `f64` has the function, the name and meaning are Rust's, and otherwise NumPy's. The
/// methods that name a function of [`math`] are vectorised and have its error bound.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let mut a = array![-7.0, 0.0, 2.5];
/// assert_eq!(a.abs().round(), array![7.0, 0.0, 3.0]);
/// assert_eq!(a.floor_mod(2.0)?, array![1.0, 0.0, 0.5]);
/// assert_eq!(a.ln().is_nan(), array![true, false, false]);
/// a.relu_inplace();
/// assert_eq!(a.maximum(array![1.0, -1.0, 1.0])?, array![1.0, 0.0, 2.5]);
///
/// let angles = array![0.0_f64, 30.0, 90.0].to_radians();
/// assert!(angles.sin().allclose(array![0.0, 0.5, 1.0], 1e-15, 0.0));
/// assert!(angles.sin().atan2(angles.cos())?.allclose(&angles, 1e-15, 0.0));
/// assert!(array![4.0_f64, 5.0].gamma().allclose(array![6.0, 24.0], 1e-15, 0.0));
/// assert_eq!(array![0b1000_0001_u8].rotate_left(1), array![0b11]);
/// # Ok::<(), nd_index::Error>(())
/// ```
";

pub(super) fn file(operations: &[Operation<'_>]) -> String {
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for operation in operations.iter().filter(|operation| !operation.has("operator")) {
        for in_place in [false, true] {
            if !in_place || (operation.result == "T" && operation.ternary().is_none()) {
                let method = Method { operation, in_place };
                declarations += &format!("{}{};\n\n", method.docs(), method.signature());
                definitions += &format!("{} {{ {} }}\n\n", method.signature(), method.body());
            }
        }
    }
    format!(
        "{HEAD}pub trait MathExt<T: Element>: Sealed {{\n{declarations}}}\n\n\
         impl<T: Element> MathExt<T> for ArrayRef<T> {{\n{definitions}}}\n"
    )
}

struct Method<'a> {
    operation: &'a Operation<'a>,
    in_place: bool,
}

impl Method<'_> {
    fn name(&self) -> String {
        format!("{}{}", self.operation.name, if self.in_place { "_inplace" } else { "" })
    }

    fn borrow(&self) -> &str {
        if self.in_place { "&mut " } else { "&" }
    }

    fn parameters(&self) -> String {
        let parameter = |&(name, kind): &(&str, &str)| {
            format!(", {name}: {}", if kind.is_empty() { "impl Operand<T>" } else { kind })
        };
        self.operation.parameters.iter().map(parameter).collect()
    }

    fn broadcasts(&self) -> bool {
        self.operation.is_binary() || self.operation.ternary().is_some()
    }

    fn returns(&self) -> String {
        match (self.broadcasts(), self.in_place) {
            (false, false) => format!("-> Array<{}>", self.operation.result),
            (false, true) => String::new(),
            (true, false) => "-> Result<Array<T>>".into(),
            (true, true) => "-> Result<()>".into(),
        }
    }

    fn docs(&self) -> String {
        let Operation { name, docs, aliases, .. } = self.operation;
        let mut text = match self.in_place {
            true => format!("/// The in-place form of [`{name}`](Self::{name}).\n"),
            false => format!("/// Returns {docs}\n"),
        };
        if self.broadcasts() {
            let (outcome, fault) = match self.in_place {
                true => (", and writes nothing,", "`other` does not broadcast to this shape"),
                false => ("", "the shapes do not broadcast"),
            };
            let zero =
                if self.operation.has("divides") { ", or an integer divisor is zero" } else { "" };
            text += &format!("///\n/// # Errors\n/// Fails{outcome} when {fault}{zero}.\n");
        }
        for alias in aliases.iter().filter(|_| !self.in_place) {
            text += &format!("#[doc(alias = {alias:?})]\n");
        }
        text
    }

    fn signature(&self) -> String {
        let bound = &self.operation.bound;
        let others = if self.operation.is_binary() {
            ", other: impl Operand<T>".into()
        } else {
            self.parameters()
        };
        let clause = if *bound == "Element" { String::new() } else { format!("where T: {bound}") };
        format!("fn {}({}self{others}) {} {clause}", self.name(), self.borrow(), self.returns())
    }

    /// Returns the closure that computes one element.
    fn kernel(&self) -> String {
        let others = if self.operation.is_binary() { ", y: T" } else { "" };
        format!("move |x: T{others}| {}", self.operation.widened_value())
    }

    fn body(&self) -> String {
        let Operation { bound, cost, value, .. } = self.operation;
        let (name, kernel) = (self.name(), self.kernel());
        if self.operation.is_binary() {
            let check = if self.operation.has("divides") {
                format!("check_divisor({name:?}, &self, &other)?;")
            } else {
                String::new()
            };
            if self.operation.has("runs") {
                let function = if self.in_place { "update_pair_runs" } else { "map_pair_runs" };
                return format!(
                    "{check} other.with_array(|other| {function}(Op::new({name:?}, {cost}), self, other, math::runs::{value}))"
                );
            }
            let (function, other) =
                if self.in_place { ("update", "&other") } else { ("binary", "other") };
            return format!(
                "{check} {function}(Op::new({name:?}, {cost}), self, {other}, {kernel})"
            );
        }
        if let Some([second, third]) = self.operation.ternary() {
            let value = self.operation.widened_value();
            return format!(
                "{second}.with_array(|{second}| {third}.with_array(|{third}| {{
                    Zip::named({name:?}, (self, {second}, {third}))?.with_cost({cost}).checked_map(|(x, {second}, {third})| {value})
                }}))"
            );
        }
        let run = |array: &str| {
            let zip = format!("Zip::of({name:?}, {array}).with_cost({cost})");
            match self.in_place {
                true => format!("let f = {kernel}; {zip}.for_each(move |x| *x = f(*x))"),
                false => format!("{zip}.map({kernel})"),
            }
        };
        if self.operation.has("runs") {
            let function = if self.in_place { "update_runs" } else { "map_runs" };
            let kernel = format!("&|run, out| math::runs::{value}.write(run, out)");
            return format!("{function}(Op::new({name:?}, {cost}), self, {kernel})");
        }
        if !self.operation.has("once") {
            return run("self");
        }
        let inner = run("array");
        let (borrow, parameters, returns) = (self.borrow(), self.parameters(), self.returns());
        format!(
            "fn run<T: {bound}>(array: {borrow}ArrayRef<T>{parameters}) {returns} {{ {inner} }}\n\
             compiled_once!(run({borrow}self{parameters}))"
        )
    }
}
