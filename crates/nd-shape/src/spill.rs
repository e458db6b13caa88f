//! The shape and strides of a layout whose rank needs the heap.
//!
//! No call here is given the address of a [`Spill`]. If one were, even only while unwinding, every
//! local array and view would have to live in memory, and be loaded again after each write.

use alloc::boxed::Box;
use alloc::vec::Vec;

#[derive(Clone, Default)]
struct Lists {
    shape: Vec<usize>,
    strides: Vec<isize>,
}

/// It is `None` only while it is dropped.
pub(crate) struct Spill(Option<Box<Lists>>);

impl Spill {
    #[inline(always)]
    pub(crate) fn new(shape: &[usize], strides: &[isize]) -> Self {
        #[cold]
        fn boxed(shape: &[usize], strides: &[isize]) -> Box<Lists> {
            Box::new(Lists { shape: shape.into(), strides: strides.into() })
        }
        Self(Some(boxed(shape, strides)))
    }

    pub(crate) fn push(&mut self, len: usize, stride: isize) {
        let lists = self.0.get_or_insert_default();
        lists.shape.push(len);
        lists.strides.push(stride);
    }

    #[inline(always)]
    pub(crate) fn parts(&self) -> (&[usize], &[isize]) {
        self.0.as_deref().map_or((&[], &[]), |lists| (&lists.shape, &lists.strides))
    }

    #[inline(always)]
    pub(crate) fn parts_mut(&mut self) -> (&mut [usize], &mut [isize]) {
        self.0
            .as_deref_mut()
            .map_or((&mut [], &mut []), |lists| (&mut lists.shape, &mut lists.strides))
    }
}

impl Clone for Spill {
    #[inline(always)]
    fn clone(&self) -> Self {
        let (shape, strides) = self.parts();
        Self::new(shape, strides)
    }
}

impl Drop for Spill {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn free(_: Option<Box<Lists>>) {}
        free(self.0.take());
    }
}
