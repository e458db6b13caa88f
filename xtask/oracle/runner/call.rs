//! One call: its operation, arrays and other arguments.

use std::io::BufRead;

use anyhow::Context;
use nd4rs::prelude::*;
use nd4rs::shape::{Layout, Selector};
use nd4rs::{Tensor, match_dtype};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) threads: usize,
    pub(crate) level: usize,
    /// Whether it goes through `Tensor`.
    pub(crate) is_tensor: bool,
    /// Whether it asks for the gradient, and not the result.
    pub(crate) is_gradient: bool,
    dtype: String,
    arrays: Vec<Laid>,
    arguments: Vec<serde_json::Value>,
    /// The vector that each of `arrays` lies in.
    #[serde(skip)]
    memory: Vec<AnyArray>,
}

#[derive(Deserialize)]
struct Laid {
    dtype: String,
    len: usize,
    start: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Laid {
    fn layout(&self) -> Layout {
        Layout::new(&self.shape, &self.strides).expect("NumPy made this layout")
    }
}

impl Call {
    pub(crate) fn read(input: &mut impl BufRead) -> anyhow::Result<Self> {
        let mut call: Self = serde_json::from_str(&input.lines().next().context("no call")??)?;
        for laid in &call.arrays {
            let dtype = DType::from_name(&laid.dtype).context("no such dtype")?;
            let mut bytes = vec![0; laid.len * dtype.size()];
            input.read_exact(&mut bytes)?;
            let elements = bytes.chunks(dtype.size());
            call.memory.push(match_dtype!(dtype, T => {
                Array::from_iter(elements.map(bytemuck::checked::pod_read_unaligned::<T>)).into()
            }));
        }
        Ok(call)
    }

    /// Returns the element type that the operation is called for.
    pub(crate) fn dtype(&self) -> DType {
        DType::from_name(&self.dtype).expect("it is a dtype")
    }

    pub(crate) fn array<T: Element>(&self, number: usize) -> ArrayView<'_, T> {
        let (laid, memory) = (&self.arrays[number], self.memory[number].view::<T>());
        let memory = memory.expect("it has this dtype").as_slice().expect("it is a vector");
        ArrayView::from_layout(laid.layout(), laid.start, memory).expect("it is within its memory")
    }

    pub(crate) fn all<T: Element>(&self) -> Vec<ArrayView<'_, T>> {
        (0..self.arrays.len()).map(|number| self.array(number)).collect()
    }

    pub(crate) fn any(&self, number: usize) -> AnyArray {
        match_dtype!(self.memory[number].dtype(), T => self.array::<T>(number).to_owned().into())
    }

    /// Returns how many arrays there are.
    pub(crate) fn count(&self) -> usize {
        self.arrays.len()
    }

    /// Returns an array in its own layout, as a tensor that owns its memory if it can.
    pub(crate) fn tensor(&self, number: usize) -> Tensor {
        let laid = &self.arrays[number];
        match_dtype!(self.memory[number].dtype(), T => {
            let memory = || self.memory[number].view::<T>().expect("it has this dtype").to_vec();
            let foreign = || Tensor::from_owner(memory(), |all| ArrayView::from_layout(laid.layout(), laid.start, all));
            Array::from_layout(laid.layout(), laid.start, memory()).map_or_else(|_| foreign(), |array| Ok(array.into()))
        })
        .expect("it is within its memory")
    }

    pub(crate) fn scalar<T: Element>(&self, number: usize) -> T {
        self.array(number).item().expect("it has one element")
    }

    /// Returns the first array, in its own layout, as `change` leaves it.
    pub(crate) fn changed<T: Element>(
        &self,
        change: &dyn Fn(&mut ArrayRef<T>) -> nd4rs::Result<()>,
    ) -> nd4rs::Result<Array<T>> {
        let (laid, memory) = (&self.arrays[0], self.memory[0].view::<T>()?.to_vec());
        let mut array =
            Array::from_layout(laid.layout(), laid.start, memory).expect("it is writable");
        change(&mut array).map(|()| array)
    }

    pub(crate) fn get<A: DeserializeOwned>(&self, number: usize) -> A {
        A::deserialize(&self.arguments[number]).expect("the argument has this type")
    }

    pub(crate) fn int(&self, number: usize) -> i64 {
        self.get(number)
    }

    pub(crate) fn ints(&self, number: usize) -> Vec<i64> {
        self.get(number)
    }

    pub(crate) fn shape(&self, number: usize) -> Vec<usize> {
        self.get(number)
    }

    pub(crate) fn selectors(&self, number: usize) -> Vec<Selector> {
        Selector::parse_list(&self.get::<String>(number)).expect("they are selectors")
    }

    /// Returns the one of `choices` whose debug form starts with the argument.
    pub(crate) fn choice<C: Copy + std::fmt::Debug>(&self, number: usize, choices: &[C]) -> C {
        let name: String = self.get(number);
        *choices
            .iter()
            .find(|choice| format!("{choice:?}").starts_with(&name))
            .expect("it is a choice")
    }
}
