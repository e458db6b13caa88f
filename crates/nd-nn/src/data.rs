//! What goes into a network.

use nd_graph::{Tensors, Visitor};
use nd_index::{AnyArray, Array, Element, Error, Result};
use nd_tensor::Tensor;

/// A tensor, by value or by reference, or an owned array. None is copied.
pub trait Data: sealed::IntoTensor {}

impl<D: sealed::IntoTensor> Data for D {}

mod sealed {
    pub trait IntoTensor {
        #[doc(hidden)]
        fn into_tensor(self) -> nd_tensor::Tensor;
    }
}

macro_rules! data {
    ($([$($generics:tt)*] $type:ty => $convert:expr;)*) => {$(
        impl<$($generics)*> sealed::IntoTensor for $type {
            fn into_tensor(self) -> Tensor {
                $convert(self)
            }
        }
    )*};
}

data! {
    [] Tensor => Tensor::from;
    [] &Tensor => Tensor::clone;
    [] AnyArray => Tensor::from;
    [T: Element] Array<T> => Tensor::from;
}

/// A batch for each input of a network, or each output, with any masks. One tensor converts to it.
///
/// ```
/// use nd_index::{Array, array};
/// use nd_nn::Inputs;
///
/// let sequences = Inputs::new(Array::<f32>::zeros([2, 5, 3])).mask(array![[1, 1, 0], [1, 1, 1]]);
/// let with_a_second_input = sequences.and(array![[0.5], [0.7]]);
/// ```
#[derive(Clone, Debug)]
pub struct Inputs(#[doc(hidden)] pub Vec<(Tensor, Option<Tensor>)>);

impl Inputs {
    /// Starts with the first input.
    pub fn new(first: impl Data) -> Self {
        Self(Vec::new()).and(first)
    }

    /// Adds the next input.
    #[must_use]
    pub fn and(mut self, next: impl Data) -> Self {
        self.0.push((next.into_tensor(), None));
        self
    }

    /// Gives the input that was added last a mask, which is 0 or `false` where it does not count.
    #[must_use]
    pub fn mask(mut self, mask: impl Data) -> Self {
        self.0.last_mut().expect("there is an input").1 = Some(mask.into_tensor());
        self
    }

    /// Returns the batch of this number, counted from 0.
    pub fn get(&self, number: usize) -> Option<&Tensor> {
        self.0.get(number).map(|(tensor, _)| tensor)
    }

    /// Returns the mask of that batch, if it has one.
    pub fn mask_of(&self, number: usize) -> Option<&Tensor> {
        self.0.get(number)?.1.as_ref()
    }

    fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        self.0.iter().flat_map(|(tensor, mask)| [tensor].into_iter().chain(mask))
    }

    /// `change` is told whether it has a mask.
    fn map(&self, change: &impl Fn(&Tensor, bool) -> Result<Tensor>) -> Result<Self> {
        let pair = |(tensor, mask): &(Tensor, Option<Tensor>)| {
            Ok((change(tensor, false)?, mask.as_ref().map(|mask| change(mask, true)).transpose()?))
        };
        self.0.iter().map(pair).collect::<Result<_>>().map(Self)
    }
}

impl<D: Data> From<D> for Inputs {
    fn from(only: D) -> Self {
        Self::new(only)
    }
}

impl From<&Self> for Inputs {
    fn from(inputs: &Self) -> Self {
        inputs.clone()
    }
}

impl Tensors for Inputs {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        self.0.map_tensors(visitor).map(Self)
    }
}

/// Examples with their labels, along axis 0.
///
/// A label has the shape of the network's output. For the cross-entropies it may also be the number of a class,
/// with no axis of classes. A mask of labels broadcasts to the output, or lacks that axis. Its numbers weigh the loss.
#[derive(Clone, Debug)]
#[doc(alias("DataSet", "MultiDataSet"))]
pub struct Dataset {
    pub(crate) inputs: Inputs,
    pub(crate) labels: Inputs,
}

impl Dataset {
    /// Pairs `inputs` with `labels`. Their lengths are checked when it is used.
    pub fn new(inputs: impl Into<Inputs>, labels: impl Into<Inputs>) -> Self {
        Self { inputs: inputs.into(), labels: labels.into() }
    }

    /// Returns one for [`Loss::Unsupervised`](crate::Loss::Unsupervised).
    pub fn unlabelled(inputs: impl Into<Inputs>) -> Self {
        Self { inputs: inputs.into(), labels: Inputs(Vec::new()) }
    }

    /// Returns the inputs.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Returns the labels.
    pub fn labels(&self) -> &Inputs {
        &self.labels
    }

    /// Returns the number of examples.
    ///
    /// # Errors
    /// Fails unless each tensor has as many, and there are some.
    pub fn count(&self) -> Result<usize> {
        let shapes =
            Vec::from_iter(self.inputs.tensors().chain(self.labels.tensors()).map(Tensor::shape));
        match shapes[0].first() {
            Some(&count @ 1..) if shapes.iter().all(|shape| shape.first() == Some(&count)) => {
                Ok(count)
            }
            _ => Err(Error::invalid(
                "dataset",
                format_args!(
                    "each tensor needs the same number of examples, above 0, on axis 0, but the shapes are {shapes:?}"
                ),
            )),
        }
    }

    /// Lists its batches, of which the last may be short. With a generator, the examples are shuffled.
    ///
    /// # Errors
    /// Fails as [`count`](Self::count) does, and when `size` is 0.
    pub fn batches(
        &self,
        size: usize,
        shuffle: Option<&mut nd_random::Rng>,
    ) -> Result<impl ExactSizeIterator<Item = Result<Self>> + use<'_>> {
        let count = self.count()?;
        if size == 0 {
            return Err(Error::invalid("batches", "the size of a batch must not be 0"));
        }
        let order = shuffle.map(|rng| rng.permutation(count).map(Tensor::from)).transpose()?;
        Ok((0..count).step_by(size).map(move |start| {
            let rows = || start..start.saturating_add(size);
            self.map(|tensor, _| match &order {
                Some(order) => tensor.take(order.slice_axis(rows(), 0)?, 0),
                None => tensor.slice_axis(rows(), 0),
            })
        }))
    }

    pub(crate) fn map(&self, change: impl Fn(&Tensor, bool) -> Result<Tensor>) -> Result<Self> {
        Ok(Self { inputs: self.inputs.map(&change)?, labels: self.labels.map(&change)? })
    }
}

impl Tensors for Dataset {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        Ok(Self {
            inputs: self.inputs.map_tensors(visitor)?,
            labels: self.labels.map_tensors(visitor)?,
        })
    }
}
