//! What a node says besides its operands. Attributes are taken in order, and one that is left over is an error.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Debug;
use std::ops::RangeBounds;

use nd_index::{DType, Result};
use nd_tensor::Tensor;

use super::{Kernel, length, listed};
use crate::samediff::refusal;

pub(in crate::samediff) struct Attributes {
    pub(in crate::samediff) operands: usize,
    pub(in crate::samediff) results: usize,
    /// That of the first result.
    pub(in crate::samediff) dtype: DType,
    pub(in crate::samediff) integers: VecDeque<i64>,
    pub(in crate::samediff) floats: VecDeque<f64>,
    pub(in crate::samediff) flags: VecDeque<bool>,
    pub(in crate::samediff) axes: Vec<i64>,
    pub(in crate::samediff) scalar: Option<Tensor>,
    /// The Boolean fields of the Java object. Most of them repeat what the other attributes say.
    pub(in crate::samediff) properties: BTreeMap<String, bool>,
}

impl Attributes {
    pub(super) fn integer(&mut self) -> Result<i64> {
        self.integers.pop_front().ok_or_else(|| refusal("an integer attribute is missing"))
    }

    pub(super) fn integer_or(&mut self, default: i64) -> i64 {
        self.integers.pop_front().unwrap_or(default)
    }

    pub(super) fn integers(&mut self, count: usize) -> Result<Vec<i64>> {
        (0..count).map(|_| self.integer()).collect()
    }

    pub(super) fn other_integers(&mut self) -> Vec<i64> {
        self.integers.drain(..).collect()
    }

    pub(super) fn length(&mut self) -> Result<usize> {
        length(self.integer()?)
    }

    /// Takes an integer that picks one of the `choices`, which is the first if there is none.
    pub(super) fn choice<T: Copy>(&mut self, what: &str, choices: &[T]) -> Result<T> {
        let code = self.integer_or(0);
        let choice = usize::try_from(code).ok().and_then(|code| choices.get(code));
        choice.copied().ok_or_else(|| refusal(format_args!("the {what} {code} is not understood")))
    }

    /// Takes an integer that stands for yes or no.
    pub(super) fn switch(&mut self) -> Result<bool> {
        self.choice("switch", &[false, true])
    }

    pub(super) fn float(&mut self) -> Result<f64> {
        self.floats.pop_front().ok_or_else(|| refusal("a float attribute is missing"))
    }

    pub(super) fn float_or(&mut self, default: f64) -> f64 {
        self.floats.pop_front().unwrap_or(default)
    }

    /// Takes the next floats for as long as they have these values, at which they change nothing.
    pub(super) fn skip_floats(&mut self, neutral: &[f64]) {
        let count =
            self.floats.iter().zip(neutral).take_while(|(float, neutral)| float == neutral).count();
        self.floats.drain(..count);
    }

    pub(super) fn flag_or(&mut self, default: bool) -> bool {
        self.flags.pop_front().unwrap_or(default)
    }

    pub(super) fn property(&self, name: &str) -> Option<bool> {
        self.properties.get(name).copied()
    }

    pub(super) fn scalar(&mut self) -> Result<Tensor> {
        let scalar = self
            .scalar
            .take()
            .ok_or_else(|| refusal("its scalar is missing"))?
            .reshape([0_usize; 0])?;
        // Some operations repeat it among their floats.
        self.floats.pop_front();
        Ok(scalar)
    }

    pub(super) fn finish(&self) -> Result<()> {
        let first: (&str, &dyn Debug) = if let Some(integer) = self.integers.front() {
            ("integer", integer)
        } else if let Some(float) = self.floats.front() {
            ("float", float)
        } else if let Some(flag) = self.flags.front() {
            ("Boolean", flag)
        } else if let Some(axis) = self.axes.first() {
            ("axis", axis)
        } else if let Some(scalar) = &self.scalar {
            ("scalar", &scalar.shape())
        } else {
            return Ok(());
        };
        Err(refusal(format_args!("the {} attribute {:?} is not understood", first.0, first.1)))
    }

    /// Makes a kernel with several results, whose count of operands is among the `counts`.
    pub(super) fn several(
        &self,
        counts: impl RangeBounds<usize>,
        function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        if !counts.contains(&self.operands) {
            return Err(refusal(format_args!(
                "its form with {} operands is not supported",
                self.operands
            )));
        }
        Ok(Kernel(Box::new(function)))
    }

    /// Makes a kernel with one result.
    pub(super) fn one(
        &self,
        counts: impl RangeBounds<usize>,
        function: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        if self.results != 1 {
            return Err(refusal(format_args!(
                "its form with {} results is not supported",
                self.results
            )));
        }
        self.several(counts, move |operands| Ok(vec![function(operands)?]))
    }

    pub(super) fn unary(
        &self,
        function: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.one(1..=1, move |x| function(&x[0]))
    }

    pub(super) fn binary(
        &self,
        function: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.one(2..=2, move |x| function(&x[0], &x[1]))
    }

    pub(super) fn ternary(
        &self,
        function: impl Fn(&Tensor, &Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        self.one(3..=3, move |x| function(&x[0], &x[1], &x[2]))
    }

    /// Makes a kernel of an operand and a list, which is the second operand or else the remaining integers.
    pub(super) fn with_list(
        &mut self,
        function: impl Fn(&Tensor, &[i64]) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        if self.operands == 2 {
            return self.binary(move |x, list| function(x, &listed(list)?));
        }
        let list = self.other_integers();
        self.unary(move |x| function(x, &list))
    }
}
