//! An array too simple to be wrong, to compare the real ones with.

use std::fmt::Debug;

use nd4rs::prelude::*;

/// Calls `visit` with every index of `shape`, in row-major order.
pub(crate) fn indices(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for _ in 0..shape.iter().product() {
        visit(&index);
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < shape[axis] {
                break;
            }
            index[axis] = 0;
        }
    }
}

/// Returns the offset of every index of `shape`, in row-major order.
pub(crate) fn offsets(shape: &[usize], strides: &[isize]) -> Vec<isize> {
    let mut offsets = vec![0];
    for (&len, &stride) in shape.iter().zip(strides) {
        let mut longer = Vec::with_capacity(offsets.len() * len);
        for start in offsets {
            longer.extend((0..len as isize).map(|i| start + i * stride));
        }
        offsets = longer;
    }
    offsets
}

/// Returns, for every index of `shape`, its row-major position in `own`, which broadcasts to that.
fn positions(shape: &[usize], own: &[usize]) -> Vec<isize> {
    let mut strides = vec![0; shape.len()];
    let mut step = 1;
    for (stride, &len) in strides.iter_mut().rev().zip(own.iter().rev()) {
        *stride = if len == 1 { 0 } else { step };
        step *= len as isize;
    }
    offsets(shape, &strides)
}

/// A shape, and the elements in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Model<T> {
    pub(crate) shape: Vec<usize>,
    pub(crate) data: Vec<T>,
}

impl<T: Clone> Model<T> {
    pub(crate) fn from_fn(shape: &[usize], mut f: impl FnMut(&[usize]) -> T) -> Self {
        let mut data = Vec::new();
        indices(shape, |index| data.push(f(index)));
        Self { shape: shape.to_vec(), data }
    }

    /// Returns the position of `index`, which may be of any shape that this one broadcasts to.
    pub(crate) fn position(&self, index: &[usize]) -> usize {
        let own = index[index.len() - self.shape.len()..].iter().zip(&self.shape);
        own.fold(0, |position, (&i, &len)| position * len + if len == 1 { 0 } else { i })
    }

    pub(crate) fn at(&self, index: &[usize]) -> T {
        self.data[self.position(index)].clone()
    }

    pub(crate) fn map<U>(&self, f: impl FnMut(T) -> U) -> Model<U> {
        Model { shape: self.shape.clone(), data: self.data.iter().cloned().map(f).collect() }
    }

    /// Pairs each element with its partner in `other`, which broadcasts to this shape.
    pub(crate) fn zip<U: Clone, V: Clone>(
        &self,
        other: &Model<U>,
        f: impl Fn(T, U) -> V,
    ) -> Model<V> {
        let pairs = self.data.iter().zip(positions(&self.shape, &other.shape));
        let data = pairs.map(|(x, at)| f(x.clone(), other.data[at as usize].clone())).collect();
        Model { shape: self.shape.clone(), data }
    }

    /// Gathers the elements that go into each result of a reduction, in row-major order.
    pub(crate) fn groups(&self, axes: &[usize]) -> Model<Vec<T>> {
        let rank = self.shape.len();
        let kept: Vec<_> =
            (0..rank).map(|a| if axes.contains(&a) { 1 } else { self.shape[a] }).collect();
        let mut data = vec![Vec::new(); kept.iter().product()];
        for (x, at) in self.data.iter().zip(positions(&self.shape, &kept)) {
            data[at as usize].push(x.clone());
        }
        let shape = (0..rank).filter(|a| !axes.contains(a)).map(|a| self.shape[a]).collect();
        Model { shape, data }
    }
}

impl<T: Copy + Debug> Model<T> {
    /// Reads an array one element at a time, by its strides.
    pub(crate) fn of(array: &ArrayRef<T>) -> Self {
        let first = array.as_ptr();
        // SAFETY: each is the offset of an element of `array`, which is borrowed.
        let read = |&offset: &isize| unsafe { *first.offset(offset) };
        Self {
            shape: array.shape().to_vec(),
            data: offsets(array.shape(), array.strides()).iter().map(read).collect(),
        }
    }

    /// Asserts that `array` has this shape, and elements that `agree` with these.
    #[track_caller]
    pub(crate) fn check_by<U: Copy + Debug>(
        &self,
        array: &ArrayRef<U>,
        agree: impl Fn(U, T) -> bool,
    ) {
        assert_eq!(array.shape(), self.shape);
        let found = Model::of(array).data;
        if let Some(at) = (0..found.len()).find(|&at| !agree(found[at], self.data[at])) {
            panic!("element {at} of {:?} is {:?}, not {:?}", self.shape, found[at], self.data[at]);
        }
    }

    /// Asserts that `array` is exactly this, with NaN equal to NaN.
    #[track_caller]
    pub(crate) fn check(&self, array: &ArrayRef<T>)
    where
        T: PartialEq,
    {
        #[allow(clippy::eq_op)]
        self.check_by(array, |a, b| a == b || (a != a && b != b));
    }
}
