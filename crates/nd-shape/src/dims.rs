//! A short list with one entry per axis.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::{Deref, DerefMut};

/// The highest rank that needs no heap.
pub(crate) const INLINE: usize = 6;

/// A count from 0 to [`INLINE`]. Its range spares bounds checks and an enum's tag. It fills a word
/// because copying a struct just after writing one of its bytes stalls the CPU.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Count {
    C0,
    C1,
    C2,
    C3,
    C4,
    C5,
    C6,
}

impl Count {
    #[inline(always)]
    pub(crate) fn new(count: usize) -> Option<Self> {
        use Count::*;
        Some(match count {
            0 => C0,
            1 => C1,
            2 => C2,
            3 => C3,
            4 => C4,
            5 => C5,
            INLINE => C6,
            _ => return None,
        })
    }
}

/// A shape or an index: a list that needs no heap up to six entries. It derefs to a slice.
#[derive(Clone)]
pub struct Dims<T = usize>(Repr<T>);

#[derive(Clone)]
enum Repr<T> {
    Inline { len: Count, items: [T; INLINE] },
    Heap(Vec<T>),
}

impl<T: Copy + Default> Dims<T> {
    /// Returns an empty list.
    #[inline]
    pub fn new() -> Self {
        Self::filled(T::default(), 0)
    }

    /// Returns a list of `len` copies of `value`.
    #[inline]
    pub fn filled(value: T, len: usize) -> Self {
        match Count::new(len) {
            Some(len) => Self(Repr::Inline { len, items: [value; INLINE] }),
            None => Self(Repr::Heap(alloc::vec![value; len])),
        }
    }

    /// Returns the entries of all `parts`, end to end.
    #[doc(hidden)]
    pub fn joined(parts: &[&[T]]) -> Self {
        let mut dims = Self::new();
        parts.iter().for_each(|part| dims.extend(part.iter().copied()));
        dims
    }

    /// Appends an entry.
    #[inline]
    pub fn push(&mut self, value: T) {
        if let Repr::Inline { len, items } = &mut self.0
            && let Some(longer) = Count::new(*len as usize + 1)
        {
            items[*len as usize] = value;
            *len = longer;
        } else {
            self.push_to_heap(value);
        }
    }

    #[cold]
    fn push_to_heap(&mut self, value: T) {
        match &mut self.0 {
            Repr::Inline { items, .. } => self.0 = Repr::Heap([&items[..], &[value]].concat()),
            Repr::Heap(items) => items.push(value),
        }
    }

    /// Removes the last entry and returns it.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        match &mut self.0 {
            Repr::Inline { len, items } => {
                *len = Count::new((*len as usize).checked_sub(1)?)?;
                Some(items[*len as usize])
            }
            Repr::Heap(items) => items.pop(),
        }
    }
}

impl<T> Deref for Dims<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Repr::Inline { len, items } => &items[..*len as usize],
            Repr::Heap(items) => items,
        }
    }
}

impl<T> DerefMut for Dims<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Repr::Inline { len, items } => &mut items[..*len as usize],
            Repr::Heap(items) => items,
        }
    }
}

impl<T> AsRef<[T]> for Dims<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Copy + Default> Default for Dims<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy + Default> Extend<T> for Dims<T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Copy + Default> FromIterator<T> for Dims<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut dims = Self::new();
        dims.extend(items);
        dims
    }
}

impl<T: Copy + Default> From<&[T]> for Dims<T> {
    #[inline(never)]
    fn from(items: &[T]) -> Self {
        let item = |i: usize| items.get(i).copied().unwrap_or_default();
        match Count::new(items.len()) {
            Some(len) => Self(Repr::Inline { len, items: core::array::from_fn(item) }),
            None => Self(Repr::Heap(items.into())),
        }
    }
}

impl<'a, T> IntoIterator for &'a Dims<T> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: PartialEq, R: AsRef<[T]> + ?Sized> PartialEq<R> for Dims<T> {
    fn eq(&self, other: &R) -> bool {
        **self == *other.as_ref()
    }
}

impl<T: Eq> Eq for Dims<T> {}

impl<T: Hash> Hash for Dims<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Dims<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
