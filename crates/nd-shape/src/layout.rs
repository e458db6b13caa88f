//! The map from an index to an offset.

use core::fmt;

use crate::dims::{Count, INLINE};
use crate::spill::Spill;
use crate::{Dims, Error, ErrorKind, Result, Shape};

/// The most axes that an array can have.
pub const MAX_RANK: usize = 64;

/// The order in which elements are stored or visited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row-major: the last index changes fastest.
    #[default]
    C,
    /// Column-major, as in Fortran: the first index changes fastest.
    F,
}

impl Order {
    /// Lists the axes of an array of this order, fastest first.
    #[inline]
    pub(crate) fn fastest_first(self, rank: usize) -> impl Iterator<Item = usize> + Clone {
        (0..rank).map(move |i| if self == Self::C { rank - 1 - i } else { i })
    }
}

/// A shape and its strides. The element at `index` lies `sum(index * strides)` elements from the
/// one at index zero.
///
/// Up to rank 6 a layout needs no heap.
///
/// # Invariants
/// Every constructor checks these, so `unsafe` code may rely on them:
///
/// 1. The rank is at most [`MAX_RANK`].
/// 2. The product of the non-zero lengths fits `isize`.
/// 3. The distance between any two elements fits `isize`, empty axes counting as length 1.
///
/// A method that derives a layout reaches only elements of the original. Where the new first
/// element differs, it also returns that element's offset, which is 0 if there are no elements.
pub struct Layout(Repr);

/// A layout is inline whenever it fits.
enum Repr {
    Inline { rank: Count, shape: [usize; INLINE], strides: [isize; INLINE] },
    Heap(Spill),
}

impl Layout {
    /// The layout of rank 0, which has one element.
    pub const SCALAR: Self =
        Self(Repr::Inline { rank: Count::C0, shape: [0; INLINE], strides: [0; INLINE] });

    /// Returns the layout with any strides, counted in elements.
    ///
    /// # Errors
    /// Fails when the lists differ in length, or an [invariant](Self#invariants) would not hold.
    pub fn new(shape: impl Shape, strides: impl AsRef<[isize]>) -> Result<Self> {
        Self::checked(shape.lengths(), strides.as_ref())
    }

    fn checked(shape: &[usize], strides: &[isize]) -> Result<Self> {
        if shape.len() != strides.len() {
            let message = format_args!("shape {shape:?} and strides {strides:?} differ in rank");
            return Err(Error::invalid("layout", message));
        }
        check_shape("layout", shape)?;
        let extent = shape.iter().zip(strides).try_fold(0_isize, |extent, (&len, stride)| {
            extent.checked_add(stride.checked_abs()?.checked_mul(len.saturating_sub(1) as isize)?)
        });
        if extent.is_none() {
            let message = format_args!("shape {shape:?} with strides {strides:?} is too large");
            return Err(Error::new("layout", ErrorKind::TooLarge, message));
        }
        Ok(Self::from_axes(shape.iter().copied().zip(strides.iter().copied())))
    }

    /// Returns the layout that stores `shape` in `order` with no gaps.
    ///
    /// # Errors
    /// Fails when the rank is over [`MAX_RANK`] or the number of elements does not fit `isize`.
    #[inline]
    pub fn contiguous(shape: impl Shape, order: Order) -> Result<Self> {
        #[inline(never)]
        fn of_lengths(shape: &[usize], order: Order) -> Result<Layout> {
            check_shape("layout", shape)?;
            Ok(Layout::ordered(shape, order))
        }
        of_lengths(shape.lengths(), order)
    }

    /// Returns the layout that stores this shape in `order` with no gaps.
    #[must_use]
    pub fn to_order(&self, order: Order) -> Self {
        Self::ordered(self.shape(), order)
    }

    /// Packs a checked shape in `order`. Loops of a fixed length keep a short one in registers.
    #[inline]
    pub(crate) fn ordered(lengths: &[usize], order: Order) -> Self {
        let Some(rank) = Count::new(lengths.len()) else {
            return Self::packed(lengths, order.fastest_first(lengths.len()));
        };
        let (mut shape, mut strides, mut stride) = ([0; INLINE], [0; INLINE], 1);
        let mut place = |axis: usize| {
            if let Some(&len) = lengths.get(axis) {
                (shape[axis], strides[axis]) = (len, stride);
                stride *= len.max(1) as isize;
            }
        };
        match order {
            Order::C => (0..INLINE).rev().for_each(&mut place),
            Order::F => (0..INLINE).for_each(&mut place),
        }
        Self(Repr::Inline { rank, shape, strides })
    }

    /// Packs a checked shape, given its axes from fastest to slowest.
    #[inline]
    pub(crate) fn packed(shape: &[usize], axes: impl Iterator<Item = usize>) -> Self {
        let mut layout = Self::from_axes(shape.iter().map(|&len| (len, 0)));
        let strides = layout.parts_mut().1;
        let mut stride = 1;
        for axis in axes {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        layout
    }

    /// Collects `(length, stride)` pairs. The caller upholds the invariants.
    #[inline]
    pub(crate) fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut layout = Self::SCALAR;
        axes.into_iter().for_each(|(len, stride)| layout.push(len, stride));
        layout
    }

    /// Appends an axis. The caller upholds the invariants.
    #[inline]
    pub(crate) fn push(&mut self, len: usize, stride: isize) {
        if let Repr::Inline { rank, shape, strides } = &mut self.0
            && let Some(higher) = Count::new(*rank as usize + 1)
        {
            (shape[*rank as usize], strides[*rank as usize]) = (len, stride);
            *rank = higher;
        } else {
            self.push_to_heap(len, stride);
        }
    }

    #[cold]
    fn push_to_heap(&mut self, len: usize, stride: isize) {
        if let Repr::Inline { shape, strides, .. } = &self.0 {
            self.0 = Repr::Heap(Spill::new(shape, strides));
        }
        if let Repr::Heap(spill) = &mut self.0 {
            spill.push(len, stride);
        }
    }

    #[inline]
    pub(crate) fn parts(&self) -> (&[usize], &[isize]) {
        match &self.0 {
            Repr::Inline { rank, shape, strides } => {
                let rank = *rank as usize;
                (&shape[..rank], &strides[..rank])
            }
            Repr::Heap(spill) => spill.parts(),
        }
    }

    /// Returns the shape and strides if the rank is `N`. For a small `N` this never looks at the
    /// heap, which lets the compiler hoist the loads out of a loop over elements.
    #[inline(always)]
    pub(crate) fn parts_of_rank<const N: usize>(&self) -> Option<([usize; N], [isize; N])> {
        match &self.0 {
            Repr::Inline { rank, shape, strides } if *rank as usize == N => {
                Some((*shape.first_chunk()?, *strides.first_chunk()?))
            }
            Repr::Heap(spill) if N > INLINE && spill.parts().0.len() == N => {
                let (shape, strides) = spill.parts();
                Some((*shape.first_chunk()?, *strides.first_chunk()?))
            }
            _ => None,
        }
    }

    /// Returns the rank, and copies of the lists, if they need no heap.
    #[inline(always)]
    pub(crate) fn inline_parts(&self) -> Option<(usize, [usize; INLINE], [isize; INLINE])> {
        match self.0 {
            Repr::Inline { rank, ref shape, ref strides } => {
                Some((rank as usize, by_entry(shape), by_entry(strides)))
            }
            Repr::Heap(_) => None,
        }
    }

    /// The reverse of [`inline_parts`](Self::inline_parts). The caller upholds the invariants.
    #[inline(always)]
    pub(crate) fn from_inline(
        rank: usize,
        shape: [usize; INLINE],
        strides: [isize; INLINE],
    ) -> Option<Self> {
        Some(Self(Repr::Inline { rank: Count::new(rank)?, shape, strides }))
    }

    /// Returns the length, if this is a vector with no gaps. Unlike the general questions, it lets a
    /// local layout stay in registers.
    #[doc(hidden)]
    #[inline(always)]
    pub fn vector_len(&self) -> Option<usize> {
        match self.parts_of_rank() {
            Some(([len], [1])) => Some(len),
            _ => None,
        }
    }

    /// Opens the layout for editing. The caller upholds the invariants.
    #[inline]
    pub(crate) fn parts_mut(&mut self) -> (&mut [usize], &mut [isize]) {
        match &mut self.0 {
            Repr::Inline { rank, shape, strides } => {
                let rank = *rank as usize;
                (&mut shape[..rank], &mut strides[..rank])
            }
            Repr::Heap(spill) => spill.parts_mut(),
        }
    }

    /// Lists the `(length, stride)` of each axis.
    #[inline]
    pub(crate) fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        let (shape, strides) = self.parts();
        shape.iter().copied().zip(strides.iter().copied())
    }

    /// Returns the length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.parts().0
    }

    /// Returns the step along each axis, in elements. That of an axis of length 0 or 1 is arbitrary.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.parts().1
    }

    /// Returns the number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// Returns the number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        // Inlined, the loop would be unrolled in each of its many callers.
        #[inline(never)]
        fn product(lengths: &[usize]) -> usize {
            lengths.iter().product()
        }
        match *self.shape() {
            [len] => len,
            [rows, cols] => rows * cols,
            ref lengths => product(lengths),
        }
    }

    /// Tells whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Tells whether the elements lie in `order` with no gaps. An empty layout is in both orders.
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.contiguous_len(order).is_some()
    }

    /// Returns the number of elements, if they lie in `order` with no gaps.
    #[doc(hidden)]
    #[inline]
    pub fn contiguous_len(&self, order: Order) -> Option<usize> {
        self.vector_len().or_else(|| self.packed_len(order))
    }

    #[inline(never)]
    fn packed_len(&self, order: Order) -> Option<usize> {
        let step = |(count, packed): (usize, bool), (len, stride): (usize, isize)| {
            (count * len, packed & (len == 1 || stride == count as isize))
        };
        let (count, packed) = match order {
            Order::C => self.axes().rev().fold((1, true), step),
            Order::F => self.axes().fold((1, true), step),
        };
        (packed || count == 0).then_some(count)
    }

    /// Tells whether the elements fill the offsets `0..len` in some order of the axes.
    pub fn is_dense(&self) -> bool {
        self.gapless_start() == Some(0)
    }

    /// Returns the least offset, if the elements lie without gaps in some order and direction of the axes.
    #[doc(hidden)]
    pub fn gapless_start(&self) -> Option<isize> {
        if self.is_contiguous(Order::C) {
            return Some(0);
        }
        let mut count = 1;
        let mut start = 0;
        for &(len, stride) in &self.axes_by_stride() {
            if stride.unsigned_abs() != count {
                return None;
            }
            count *= len;
            start += stride.min(0) * (len as isize - 1);
        }
        Some(start)
    }

    /// Lists the axes longer than 1, smallest step first.
    pub(crate) fn axes_by_stride(&self) -> Dims<(usize, isize)> {
        let mut axes: Dims<_> = self.axes().filter(|&(len, _)| len > 1).collect();
        axes.sort_unstable_by_key(|&(_, stride)| stride.unsigned_abs());
        axes
    }
}

/// Checks invariants 1 and 2.
///
/// # Errors
/// Fails when the rank or the number of elements is too large.
#[inline]
pub fn check_shape(operation: &'static str, shape: &[usize]) -> Result<()> {
    check_rank(operation, shape.len())?;
    let count = shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len.max(1)));
    match count {
        Some(count) if isize::try_from(count).is_ok() => Ok(()),
        _ => Err(Error::too_large(operation, shape)),
    }
}

/// Checks invariant 1.
#[inline]
pub(crate) fn check_rank(operation: &'static str, rank: usize) -> Result<()> {
    if rank <= MAX_RANK {
        return Ok(());
    }
    let message = format_args!("rank {rank} is over the limit of {MAX_RANK}");
    Err(Error::new(operation, ErrorKind::Rank { rank }, message))
}

/// Copies a list entry by entry, so that each can stay in a register. A block copy goes through the
/// stack, and stalls where it reads what narrower writes have just put there.
#[inline(always)]
fn by_entry<T: Copy>(&[a, b, c, d, e, f]: &[T; INLINE]) -> [T; INLINE] {
    [a, b, c, d, e, f]
}

impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self.0 {
            Repr::Inline { rank, ref shape, ref strides } => {
                Self(Repr::Inline { rank, shape: by_entry(shape), strides: by_entry(strides) })
            }
            Repr::Heap(ref spill) => Self(Repr::Heap(spill.clone())),
        }
    }
}

impl PartialEq for Layout {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        fn general(a: &Layout, b: &Layout) -> bool {
            a.rank() == b.rank() && a.axes().zip(b.axes()).all(|(a, b)| a == b)
        }
        match (self.parts_of_rank::<1>(), other.parts_of_rank()) {
            (Some(a), Some(b)) => a == b,
            _ => general(self, other),
        }
    }
}

impl Eq for Layout {}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, strides) = self.parts();
        f.debug_struct("Layout").field("shape", &shape).field("strides", &strides).finish()
    }
}
