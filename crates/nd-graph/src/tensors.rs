//! Arguments and results: tensors, alone or in any structure.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};

use nd_index::{Error, Result};
use nd_tensor::Tensor;

/// A tensor, or an array, `Vec`, `Option`, tuple or map of such, or a struct of your own.
///
/// ```
/// use nd_graph::{Tensors, Visitor, grad};
/// use nd_index::{Result, array};
/// use nd_tensor::Tensor;
///
/// struct Power {
///     base: Tensor,
///     exponent: i32,
/// }
///
/// impl Tensors for Power {
///     fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
///         Ok(Self { base: self.base.map_tensors(visitor)?, exponent: visitor.setting(&self.exponent) })
///     }
/// }
///
/// let cube = Power { base: array![2.0].into(), exponent: 3 };
/// assert_eq!(grad(&cube, |it| it.base.powi(it.exponent)?.sum())?.base.item::<f64>()?, 12.0);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor, or a structure of them",
    note = "make a tensor by `Tensor::from`; a struct of your own implements `Tensors`"
)]
pub trait Tensors: Sized {
    /// Returns the same structure, with what `visitor` makes of each tensor.
    ///
    /// Call `map_tensors` on each field that holds tensors, always in one order. Pass each other field
    /// through [`Visitor::setting`], so that a compiled function is traced anew when it changes.
    ///
    /// # Errors
    /// Passes on those of the fields.
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self>;
}

/// What [`Tensors::map_tensors`] hands its fields to.
pub struct Visitor<'a> {
    replace: &'a mut dyn FnMut(&Tensor) -> Result<Tensor>,
    structure: Structure,
}

/// All of a value but its elements: its lengths, names and settings, and its tensors' dtypes and shapes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Structure(Vec<u8>);

/// It keeps the bytes themselves, so two structures never collide.
impl Hasher for Structure {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.0);
        hasher.finish()
    }
}

impl Visitor<'_> {
    /// Returns a clone of `value`, and makes it part of what tells one plan from another. Pass a float
    /// as its bits or, if it often changes, as a tensor.
    pub fn setting<T: Hash + Clone>(&mut self, value: &T) -> T {
        value.hash(&mut self.structure);
        value.clone()
    }
}

impl fmt::Debug for Visitor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visitor").finish_non_exhaustive()
    }
}

/// Returns the tensors of `value` in order, and its structure.
pub(crate) fn flatten(value: &impl Tensors) -> Result<(Vec<Tensor>, Structure)> {
    let mut tensors = Vec::new();
    let mut keep = |tensor: &Tensor| {
        tensors.push(tensor.clone());
        Ok(tensor.clone())
    };
    let mut visitor = Visitor { replace: &mut keep, structure: Structure::default() };
    value.map_tensors(&mut visitor)?;
    let structure = visitor.structure;
    Ok((tensors, structure))
}

/// Returns `form` with `tensors` in the places of its own.
pub(crate) fn fill<A: Tensors>(form: &A, tensors: impl IntoIterator<Item = Tensor>) -> Result<A> {
    let mut tensors = tensors.into_iter();
    let mut next = |_: &Tensor| {
        tensors.next().ok_or_else(|| {
            Error::invalid("map_tensors", "it must visit the same tensors each time")
        })
    };
    form.map_tensors(&mut Visitor { replace: &mut next, structure: Structure::default() })
}

impl Tensors for Tensor {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        (self.dtype(), self.shape()).hash(&mut visitor.structure);
        (visitor.replace)(self)
    }
}

impl<A: Tensors> Tensors for Vec<A> {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        visitor.setting(&self.len());
        self.iter().map(|item| item.map_tensors(visitor)).collect()
    }
}

impl<A: Tensors, const N: usize> Tensors for [A; N] {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        let items =
            self.iter().map(|item| item.map_tensors(visitor)).collect::<Result<Vec<_>>>()?;
        Ok(items.try_into().ok().expect("there is one for each"))
    }
}

impl<A: Tensors> Tensors for Option<A> {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        visitor.setting(&self.is_some());
        self.as_ref().map(|item| item.map_tensors(visitor)).transpose()
    }
}

fn map_entries<'a, K: Hash + Clone + 'a, A: Tensors + 'a, M: FromIterator<(K, A)>>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a A)>,
    visitor: &mut Visitor<'_>,
) -> Result<M> {
    visitor.setting(&entries.len());
    entries.map(|(name, item)| Ok((visitor.setting(name), item.map_tensors(visitor)?))).collect()
}

impl<K: Ord + Hash + Clone, A: Tensors> Tensors for BTreeMap<K, A> {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        map_entries(self.iter(), visitor)
    }
}

/// The entries are visited in the order of their names.
impl<K: Ord + Hash + Clone, A: Tensors, S: BuildHasher + Default> Tensors for HashMap<K, A, S> {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        map_entries(BTreeMap::from_iter(self).into_iter(), visitor)
    }
}

impl Tensors for () {
    fn map_tensors(&self, _: &mut Visitor<'_>) -> Result<Self> {
        Ok(())
    }
}

macro_rules! tuples {
    ($(($($A:ident $place:tt),*))*) => {$(
        impl<$($A: Tensors),*> Tensors for ($($A,)*) {
            fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
                Ok(($(self.$place.map_tensors(visitor)?,)*))
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
