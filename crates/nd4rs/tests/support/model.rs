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
        Model::from_fn(&self.shape, |index| f(self.at(index), other.at(index)))
    }

    /// Gathers the elements that go into each result of a reduction, in row-major order.
    pub(crate) fn groups(&self, axes: &[usize]) -> Model<Vec<T>> {
        let rank = self.shape.len();
        let kept: Vec<_> =
            (0..rank).map(|a| if axes.contains(&a) { 1 } else { self.shape[a] }).collect();
        let mut groups = Model::from_fn(&kept, |_| Vec::new());
        indices(&self.shape, |index| {
            let position = groups.position(index);
            groups.data[position].push(self.at(index));
        });
        let shape = (0..rank).filter(|a| !axes.contains(a)).map(|a| self.shape[a]).collect();
        Model { shape, data: groups.data }
    }
}

impl<T: Copy + Debug> Model<T> {
    /// Reads an array one element at a time.
    pub(crate) fn of(array: &ArrayRef<T>) -> Self {
        Self::from_fn(array.shape(), |index| array[index])
    }

    /// Asserts that `array` has this shape, and elements that `agree` with these.
    #[track_caller]
    pub(crate) fn check_by<U: Copy + Debug>(
        &self,
        array: &ArrayRef<U>,
        agree: impl Fn(U, T) -> bool,
    ) {
        assert_eq!(array.shape(), self.shape);
        let mut pairs =
            Model::of(array).data.into_iter().zip(self.data.iter().copied()).enumerate();
        if let Some((position, (found, wanted))) = pairs.find(|(_, (a, b))| !agree(*a, *b)) {
            panic!("element {position} of {:?} is {found:?}, not {wanted:?}", self.shape);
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
