//! Turning the table's rows into the enum `Elementwise`, its kernels, and the methods of `Tensor`.

use super::table::Operation;

const KERNELS: &str = "
use nd_index::kernel::{greater, lesser};
use nd_index::{Bits, DType, Element, Float, Inexact, Integer, Number, Ordered, match_dtype};
use nd_linalg::functions::*;
use nd_linalg::math;

use super::call::{Call, Written};
use super::cast::as_f32;
use super::loops::{DIVISION, SCALAR};
use super::{OnIntegers, Row};
use crate::dtypes::{self, is_half, match_among, signless};
";

const METHODS: &str = "
use nd_index::Result;

use crate::Tensor;
use crate::argument::{IntoArgument, TensorOperand};
use crate::op::Elementwise;
";

fn each<'a>(operations: &[Operation<'a>], write: impl Fn(&Operation<'a>) -> String) -> String {
    operations.iter().map(write).collect()
}

pub(super) fn kernels(operations: &[Operation<'_>]) -> String {
    format!(
        "{KERNELS}
        /// An element-wise operation. It holds the parameters that are not of the operands' type.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Elementwise {{ {} }}

        impl Elementwise {{
            pub(crate) fn row(self) -> &'static Row {{ match self {{ {} }} }}

            /// Computes one run, for operands of `dtype`.
            pub(super) fn kernel(self, dtype: DType, call: Call<'_>) -> Written {{ match self {{ {} }} }}
        }}

        {}",
        each(operations, |op| format!("/// It gives {}\n{}{},\n", op.plain_docs(), op.variant(), op.fields(|(_, kind)| kind))),
        each(operations, Operation::row),
        each(operations, Operation::dispatch),
        each(operations, Operation::kernel),
    )
}

pub(super) fn methods(operations: &[Operation<'_>]) -> String {
    format!("{METHODS}\nimpl Tensor {{ {} }}", each(operations, Operation::method))
}

fn camel_case(name: &str) -> String {
    name.split_terminator('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

impl<'a> Operation<'a> {
    fn variant(&self) -> String {
        camel_case(self.name)
    }

    fn plain_docs(&self) -> String {
        self.docs.replace("[`math::", "[`nd_linalg::math::")
    }

    /// Lists the parameters that the variant holds.
    fn settings(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.parameters.iter().copied().filter(|(_, kind)| !matches!(*kind, "" | "T"))
    }

    /// Lists the names of the operands after the first.
    fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.parameters.iter().filter(|(_, kind)| matches!(*kind, "" | "T")).map(|(name, _)| *name)
    }

    /// Returns a part of each setting in brackets, unless there are none.
    fn fields(&self, part: fn((&'a str, &'a str)) -> &'a str) -> String {
        let fields = Vec::from_iter(self.settings().map(part));
        if fields.is_empty() { String::new() } else { format!("({})", fields.join(", ")) }
    }

    /// Returns the settings' names, each after a comma.
    fn arguments(&self) -> String {
        self.settings().map(|(name, _)| format!(", {name}")).collect()
    }

    /// Returns `value` for the dtypes within the bound, and `otherwise` for the rest.
    fn for_bound(&self, value: &str, otherwise: &str) -> String {
        match self.bound {
            "Element" => format!("match_dtype!(dtype, T => {value})"),
            bound => format!("match_dtype!(dtype, T: {bound} => {value}, _ => {otherwise})"),
        }
    }

    fn row(&self) -> String {
        let Operation { name, cost, .. } = self;
        let arity = 1 + self.operands().count();
        let takes = match self.bound {
            "Element" => "|_| true".into(),
            _ => format!("|dtype| {}", self.for_bound("true", "false")),
        };
        let gives = match self.result {
            "T" => "|dtype| dtype".into(),
            "T::Real" => "dtypes::real".into(),
            "T::Norm" => "dtypes::norm".into(),
            fixed => format!("|_| {fixed}::DTYPE"),
        };
        let on_integers = match self.setting("whole") {
            Some("") => "Unchanged".into(),
            Some(other) => format!("Other(Self::{})", camel_case(other)),
            None if self.has("double") => "AsDoubles".into(),
            None if matches!(self.bound, "Float" | "Inexact") => "AsFloats".into(),
            None => "Kernel".into(),
        };
        let flags: String = ["divides", "selects", "compares"]
            .map(|flag| format!("{flag}: {}, ", self.has(flag)))
            .concat();
        format!(
            "Self::{}{} => &Row {{ name: {name:?}, arity: {arity}, takes: {takes}, gives: {gives}, cost: {cost}, {flags} on_integers: OnIntegers::{on_integers} }},\n",
            self.variant(),
            self.fields(|_| "_"),
        )
    }

    fn function(&self) -> String {
        format!("{}_kernel", self.name.trim_end_matches('_'))
    }

    fn dispatch(&self) -> String {
        let call = format!("{}::<T>(call{})", self.function(), self.arguments());
        let arm = match (self.has("signless"), self.bound) {
            (false, _) => self.for_bound(&call, "unreachable!()"),
            (true, "Element") => format!("match_among!(signless, signless(dtype), T => {call})"),
            (true, bound) => {
                format!("match_among!(signless, signless(dtype), T: {bound} => {call})")
            }
        };
        format!("Self::{}{} => {arm},\n", self.variant(), self.fields(|(name, _)| name))
    }

    fn kernel(&self) -> String {
        let Operation { bound, cost, result, value, .. } = self;
        let first = if self.has("selects") { "bool" } else { "T" };
        let others: String = self.operands().map(|name| format!(", {name}: T")).collect();
        let value = if self.has("narrow") { self.widened_value() } else { value.to_string() };
        let f = format!("#[inline(always)] move |x: {first}{others}| {value}");
        let mut body = match self.operands().count() {
            1 if self.has("runs") => format!("call.by_pair_runs::<T>(runs::{value})"),
            _ if self.has("runs") => {
                format!("call.by_runs::<T>(&|run, out| runs::{value}.write(run, out))")
            }
            _ if self.has("updates") => {
                format!("call.operator::<T, {}>({f})", self.has("commutes"))
            }
            0 => format!("call.unary::<T, {result}, {cost}>({f})"),
            1 => format!("call.binary::<T, {result}, {cost}>({f})"),
            _ => format!("call.ternary::<{first}, T, {cost}>({f})"),
        };
        if self.has("divides") && !self.has("runs") {
            // Other integers are divided as floats, in vectors.
            body = format!(
                "if const {{ nd_buffer::is_divided_singly(T::DTYPE) }} {{ call.binary::<T, T, SCALAR>({f}) }} \
                 else if const {{ T::DTYPE.is_integer() }} {{ call.binary::<T, T, DIVISION>({f}) }} else {{ {body} }}"
            );
        }
        let function = self.function();
        if !self.has("narrow") && !matches!(*bound, "Bits" | "Integer") {
            let single = match self.arguments() {
                none if none.is_empty() => format!("{function}::<f32>"),
                arguments => format!("|call| {function}::<f32>(call{arguments})"),
            };
            body = format!(
                "if const {{ is_half(T::DTYPE) }} {{ as_f32(call, &{single}) }} else {{ {body} }}"
            );
        }
        let settings: String =
            self.settings().map(|(name, kind)| format!(", {name}: {kind}")).collect();
        format!("fn {function}<T: {bound}>(call: Call<'_>{settings}) -> Written {{ {body} }}\n\n")
    }

    fn method(&self) -> String {
        if self.has("selects") {
            return String::new();
        }
        let has_symbol = self.has("operator") && !self.has("compares");
        let name = format!("{}{}", if has_symbol { "try_" } else { "" }, self.name);
        let shown = |name| if name == "y" { "other" } else { name };
        let parameter = |&(name, kind)| {
            format!(
                ", {}: {}",
                shown(name),
                if matches!(kind, "" | "T") { "impl TensorOperand" } else { kind }
            )
        };
        let parameters: String = self.parameters.iter().map(parameter).collect();
        let operands: String =
            self.operands().map(|name| format!(", {}.into_argument()", shown(name))).collect();
        let aliases: String =
            self.aliases.iter().map(|alias| format!("#[doc(alias = {alias:?})]\n")).collect();
        format!(
            "/// Returns {}\n{aliases}#[track_caller]\npub fn {name}(&self{parameters}) -> Result<Self> {{
                Elementwise::{}{}.of(&mut [self.into_argument(){operands}])
            }}\n\n",
            self.plain_docs(),
            self.variant(),
            self.fields(|(name, _)| name),
        )
    }
}
