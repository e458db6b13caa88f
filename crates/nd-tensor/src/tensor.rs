//! The tensor type, and the ownership of its memory.

use std::cell::UnsafeCell;
use std::mem::{self, MaybeUninit};
use std::ptr::NonNull;
use std::sync::Arc;

use nd_buffer::RawBuffer;
use nd_index::erased::{AnyView, AsAnyView};
use nd_index::{
    Array, ArrayView, ArrayViewMut, DType, Dims, Element, Error, Layout, Order, Result, Workspace,
};

use crate::memory::Memory;
use crate::op::Signature;
use crate::trace::Recording;

/// An immutable array whose element type is known only at run time.
///
/// Clones and views share the memory, and take constant time. An operator, or a writer such as
/// [`scatter`](Self::scatter), reuses the memory of a tensor that it is given by value and that nothing
/// else shares.
///
/// # Types
/// - Tensors of two dtypes meet in the one that [`DType::promote`] gives. So do a writer's tensor and its
///   values. [`equal`](Self::equal), [`less`](Self::less) and their kin round no integer.
/// - A Rust number, or a list of them, takes the tensor's dtype, and it is an error if an integer type cannot hold it. A
///   float beside integers gives `f64`. Numbers with no tensor beside them are `i64` or `f64`.
/// - Maths turns integers into the float that NumPy would: `f16` for 8 bits, `f32` for 16, and else
///   `f64`. Rounding leaves them as they are. `powf`, `powi` and decompositions take them as `f64`.
/// - Integer `/` truncates, as on typed arrays.
///
/// The values are those of the typed methods. For the halves and `Complex32` they may be rounded
/// otherwise, since some are computed in a wider type.
///
/// # Errors
/// A method fails where the typed one does. It also fails, naming the operation and the dtype, when it
/// is not defined for that dtype or its memory cannot be had. Operators panic with the same message.
///
/// ```
/// use nd_index::{DType, array, s};
/// use nd_tensor::Tensor;
///
/// let bytes = Tensor::from(array![1_u8, 4, 9]);
/// assert_eq!(bytes.sqrt()?.dtype(), DType::F16);
/// assert_eq!((&bytes * 0.5).slice(s![-1])?.item::<f64>()?, 4.5);
/// assert_eq!(bytes.try_add(300).unwrap_err().to_string(), "add: 300 does not fit u8");
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor(Arc<Inner>);

/// Two cache lines, aligned for any element.
type Room = [u64; 16];

/// All of a tensor lies behind one pointer. Were it held by value, each `Result` that it passed through
/// would copy it, and that would be most of a small operation's time.
struct Inner {
    // 1. `first` is aligned for `dtype`. At each of the layout's offsets from it lies a valid element of
    //    that type, within what `memory` keeps alive. That is unless it is recording: it then has no
    //    elements, and `first()` panics.
    // 2. Nothing writes those elements, but through a `&mut Tensor` that is the only holder of `memory`.
    //    The owner of foreign memory may, between reads.
    dtype: DType,
    first: NonNull<u8>,
    layout: Layout,
    memory: Memory,
    /// A small result lies here, and so takes one allocation and not two.
    room: UnsafeCell<MaybeUninit<Room>>,
}

// SAFETY: the elements are plain data that is never written while it is shared (invariant 2), the room is
// reached only as elements, and `Memory` is `Send` and `Sync`.
unsafe impl Send for Inner {}
// SAFETY: as above.
unsafe impl Sync for Inner {}

/// Takes over the array's memory, without copying.
impl<T: Element> From<Array<T>> for Tensor {
    #[inline(never)]
    fn from(array: Array<T>) -> Self {
        let (buffer, first, layout) = array.into_parts();
        // SAFETY: these are the parts of an array.
        unsafe { Self::new(T::DTYPE, Some(first.cast()), layout, Memory::Owned(buffer.into())) }
    }
}

/// What every other method stands on.
impl Tensor {
    /// Returns the tensor with index zero at `first`, or else at the start of its own room.
    ///
    /// # Safety
    /// The invariants of [`Inner`] must hold before anything reads the elements.
    #[inline(always)]
    unsafe fn new(
        dtype: DType,
        first: Option<NonNull<u8>>,
        layout: Layout,
        memory: Memory,
    ) -> Self {
        let inner = Arc::<Inner>::new_uninit();
        let place = Arc::as_ptr(&inner).cast::<Inner>().cast_mut();
        // SAFETY: nothing shares the new allocation, and the room needs no value. Moving a whole `Inner` in
        // would copy that too.
        unsafe {
            let room = NonNull::new_unchecked((&raw mut (*place).room).cast());
            (&raw mut (*place).dtype).write(dtype);
            (&raw mut (*place).first).write(first.unwrap_or(room));
            (&raw mut (*place).layout).write(layout);
            (&raw mut (*place).memory).write(memory);
            Self(inner.assume_init())
        }
    }

    /// Returns another view of this tensor's memory.
    ///
    /// # Safety
    /// From `first`, the layout must reach only valid elements of `dtype` within this tensor's own.
    #[inline]
    unsafe fn viewed(&self, dtype: DType, first: NonNull<u8>, layout: Layout) -> Self {
        let base = if let Memory::Viewed(base) = &self.0.memory { base } else { self };
        // SAFETY: the base keeps those elements alive, and is no longer their only holder.
        unsafe { Self::new(dtype, Some(first), layout, Memory::Viewed(base.clone())) }
    }

    /// Returns the memory, unless another tensor holds it too.
    fn unshared(&mut self) -> Option<&mut Memory> {
        match &mut Arc::get_mut(&mut self.0)?.memory {
            Memory::Viewed(base) => base.unshared(),
            own => Some(own),
        }
    }
}

impl Tensor {
    /// Returns a tensor over memory that `owner` holds, without copying. `view` picks the elements. The
    /// owner is dropped with the last tensor that shares it, and its memory is never written.
    ///
    /// ```
    /// use nd_index::ArrayView;
    /// use nd_tensor::Tensor;
    ///
    /// let samples: std::sync::Arc<[i16]> = [1, 2, 3, 4].into();
    /// let stereo = Tensor::from_owner(samples, |all| ArrayView::from_slice([2, 2], all))?;
    /// assert_eq!(stereo.column(1)?.sum()?.item::<i64>()?, 6);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn from_owner<O: Send + Sync + 'static, T: Element>(
        owner: O,
        view: impl FnOnce(&O) -> Result<ArrayView<'_, T>>,
    ) -> Result<Self> {
        let owner = Arc::new(owner);
        let view = view(&owner)?;
        let first = view.as_ptr().cast();
        let layout = view.layout().clone();
        // SAFETY: the view is valid while the owner is borrowed. That stays where it is, and is never
        // borrowed mutably, until the tensor's memory drops it.
        unsafe { Self::from_raw_parts(first, T::DTYPE, layout, owner) }
    }

    /// Returns a tensor over foreign memory, with index zero at `first`, without copying. `owner` is
    /// dropped with the last tensor that shares it.
    ///
    /// # Errors
    /// Fails when `first` is null or is not aligned for `dtype`.
    ///
    /// # Safety
    /// At each of the layout's offsets from `first` must lie a valid element of `dtype`, all in one
    /// allocation. Nothing may free those elements until `owner` is dropped, or write them while a tensor that
    /// shares them is read or a view of one lives.
    #[doc(hidden)]
    pub unsafe fn from_raw_parts(
        first: *const u8,
        dtype: DType,
        layout: Layout,
        owner: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        let is_aligned =
            |first: &NonNull<u8>| first.addr().get().is_multiple_of(dtype.element_layout().align());
        let Some(first) = NonNull::new(first.cast_mut()).filter(is_aligned) else {
            return Err(Error::invalid(
                "from_raw_parts",
                format_args!("{first:p} is no address of {dtype}"),
            ));
        };
        // SAFETY: `first` is aligned, and the caller vouches for the elements.
        Ok(unsafe { Self::new(dtype, Some(first), layout, Memory::Foreign { _owner: owner }) })
    }

    /// Returns the element type.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// Returns the length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.0.layout.shape()
    }

    /// Returns the step along each axis, in elements. That of an axis of length 0 or 1 is arbitrary, and so
    /// are those of a recording tensor.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.0.layout.strides()
    }

    /// Returns the number of axes.
    #[doc(alias = "ndim")]
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.layout.rank()
    }

    /// Returns the number of elements.
    #[doc(alias = "size")]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.layout.len()
    }

    /// Tells whether the elements lie in `order` with no gaps. A recording tensor's are not known to.
    pub fn is_contiguous(&self, order: Order) -> bool {
        !self.is_recording() && self.0.layout.is_contiguous(order)
    }

    /// Tells whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.0.layout.is_empty()
    }

    #[doc(hidden)]
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// Returns the address of the element at index zero.
    ///
    /// # Panics
    /// Panics if the tensor is recording.
    #[doc(hidden)]
    #[inline]
    pub fn first(&self) -> *mut u8 {
        assert!(!self.is_recording(), "a recording tensor has no elements");
        self.0.first.as_ptr()
    }

    /// Returns the elements, whose type the caller has matched.
    ///
    /// # Panics
    /// Panics unless they are `T`.
    #[inline(never)]
    pub(crate) fn typed<T: Element>(&self) -> ArrayView<'_, T> {
        self.elements().typed()
    }

    fn elements(&self) -> AnyView<'_> {
        // SAFETY: the elements are valid (invariant 1), and nothing writes them while `self` is
        // borrowed (invariant 2).
        unsafe { AnyView::from_raw_parts(self.first(), self.0.dtype, &self.0.layout) }
    }

    /// Allocates for `layout`, and has `write` put in the elements.
    ///
    /// # Safety
    /// `layout` must be dense, with `len` elements. Unless it panics, `write` must write that many
    /// valid elements of `dtype` at the pointer, or else the caller must before anything reads them.
    #[inline(always)]
    pub(crate) unsafe fn build(
        dtype: DType,
        layout: &Layout,
        len: usize,
        write: impl FnOnce(*mut u8),
    ) -> Result<Self> {
        let (first, memory) = if len.saturating_mul(dtype.size()) <= size_of::<Room>() {
            (None, Memory::Room)
        } else {
            let buffer = RawBuffer::uninit(dtype.element_layout(), len).map_err(|cause| {
                nd_index::kernel::out_of_memory("tensor", layout.shape(), cause)
            })?;
            (Some(buffer.start()), Memory::Owned(buffer))
        };
        // SAFETY: there is room for the elements, which the caller has written before they are read.
        let tensor = unsafe { Self::new(dtype, first, layout.clone(), memory) };
        write(tensor.0.first.as_ptr());
        Ok(tensor)
    }

    /// Returns the tensor of rank 0 that holds `element`.
    pub(crate) fn of<T: Element>(element: T) -> Self {
        const { assert!(size_of::<T>() <= size_of::<Room>() && align_of::<T>() <= align_of::<Room>()) };
        // SAFETY: the room is new, and as asserted it holds any element.
        unsafe {
            let tensor = Self::new(T::DTYPE, None, Layout::SCALAR, Memory::Room);
            tensor.0.first.cast().write(element);
            tensor
        }
    }

    /// Returns another view of the same elements.
    ///
    /// # Safety
    /// `layout`, from `offset`, must reach only elements of this tensor. With none, `offset` must be 0.
    #[inline]
    pub(crate) unsafe fn rearranged(&self, layout: Layout, offset: isize) -> Self {
        // SAFETY: the offset is 0 or that of an element, which is in the same allocation (invariant 1).
        unsafe {
            let first = self.first().offset(offset * self.dtype().size() as isize);
            self.viewed(self.dtype(), NonNull::new_unchecked(first), layout)
        }
    }

    /// Returns the view that `pick` makes of the elements, which must be `T`.
    pub(crate) fn projected<T: Element, U: Element>(
        &self,
        pick: for<'a> fn(&ArrayView<'a, T>) -> ArrayView<'a, U>,
    ) -> Self {
        let view = pick(&self.typed());
        let first =
            NonNull::new(view.as_ptr().cast_mut().cast()).expect("a view's pointer is not null");
        // SAFETY: for any lifetime, the view can only be of these elements, or of static ones.
        unsafe { self.viewed(U::DTYPE, first, view.layout().clone()) }
    }

    /// Returns the same bits as another type of the same size and alignment.
    ///
    /// # Panics
    /// Panics for any other, and for bits that would become `bool`, which does not take them all.
    #[inline]
    pub(crate) fn reinterpreted(mut self, dtype: DType) -> Self {
        if dtype == self.dtype() {
            return self;
        }
        self.check_bits(dtype);
        match Arc::get_mut(&mut self.0) {
            Some(inner) => {
                inner.dtype = dtype;
                self
            }
            // SAFETY: as checked, the same bits are valid elements of this type.
            None => unsafe { self.viewed(dtype, self.0.first, self.0.layout.clone()) },
        }
    }

    /// Like [`reinterpreted`](Self::reinterpreted), as a typed view.
    #[inline(never)]
    pub(crate) fn bits<T: Element>(&self) -> ArrayView<'_, T> {
        self.check_bits(T::DTYPE);
        // SAFETY: as in `elements`, and as checked the same bits are valid elements of this type.
        unsafe { AnyView::from_raw_parts(self.first(), T::DTYPE, self.layout()) }.typed()
    }

    fn check_bits(&self, dtype: DType) {
        let own = self.dtype();
        assert!(!self.is_recording(), "a recording tensor has no elements");
        assert!(
            dtype.element_layout() == own.element_layout()
                && (dtype != DType::Bool || own == dtype)
        );
    }

    /// Tells whether the memory is ours, and nothing else shares it. Until this borrow ends, the
    /// elements may then be written.
    #[doc(hidden)]
    pub fn is_sole_owner(&mut self) -> bool {
        self.unshared().is_some_and(|memory| memory.is_writable())
    }

    /// Tells whether a result would do well to lie as this does. Gaps would slow its later use, unless
    /// it is meant for another tensor's memory anyway.
    pub(crate) fn suits_result(&self) -> bool {
        self.layout().is_dense()
            || matches!(self.0.memory, Memory::Borrowed { .. })
                && self.layout().check_no_overlap().is_ok()
    }

    /// Returns the elements, which must be `T`, for writing. They are first copied unless this is their
    /// only owner, and reaches each once.
    #[inline(never)]
    pub(crate) fn typed_mut<T: Element>(&mut self) -> Result<ArrayViewMut<'_, T>> {
        assert_eq!(self.0.dtype, T::DTYPE);
        if !self.is_sole_owner() || self.0.layout.check_no_overlap().is_err() {
            *self = self.typed::<T>().copy_in("copy", Order::C)?.into();
        }
        // SAFETY: the layout reaches valid elements of `T` (invariant 1), and each once. Their only owner
        // is borrowed mutably (invariant 2).
        Ok(unsafe {
            ArrayViewMut::from_raw_parts(self.0.first.as_ptr().cast(), self.0.layout.clone())
        })
    }

    /// Returns the elements, which must be `T`, in an array of their own. They are copied unless this is
    /// their only owner, and reaches each once.
    #[inline(never)]
    pub(crate) fn into_typed<T: Element>(mut self) -> Result<Array<T>> {
        assert_eq!(self.0.dtype, T::DTYPE);
        let reaches_each_once = self.layout().check_no_overlap().is_ok();
        let fits = |memory: &&mut Memory| {
            reaches_each_once && memory.buffer().is_some_and(RawBuffer::holds::<T>)
        };
        let Some(buffer) = self.unshared().filter(fits).and_then(Memory::take_buffer) else {
            return self.typed::<T>().copy_in("into_array", Order::C);
        };
        // SAFETY: the layout reaches valid elements of `T` in the buffer (invariant 1), and each once.
        Ok(unsafe {
            Array::from_parts(buffer.into_typed(), self.0.first.cast(), self.layout().clone())
        })
    }
}

/// What traces and plans need.
#[doc(hidden)]
impl Tensor {
    /// Tells whether it is a value in a trace.
    #[inline]
    pub fn is_recording(&self) -> bool {
        matches!(self.0.memory, Memory::Recording(_))
    }

    /// Returns what tells these elements from any others, for as long as they live.
    pub fn identity(&self) -> (usize, DType, Dims, Dims<isize>) {
        (self.first().addr(), self.0.dtype, self.shape().into(), self.strides().into())
    }

    /// Returns the bytes of the elements as they lie, if that is forwards and with no gaps.
    pub fn bytes(&self) -> Option<&[u8]> {
        let mut axes = self.shape().iter().zip(self.strides());
        let is_forwards = axes.all(|(&len, &stride)| len < 2 || stride > 0);
        let len =
            (self.is_empty() || is_forwards && self.0.layout.is_dense()).then_some(self.len())?;
        // SAFETY: so many elements lie from `first` on, none has padding, and nothing writes them
        // while `self` is borrowed (invariants 1 and 2).
        Some(unsafe { std::slice::from_raw_parts(self.first(), len * self.0.dtype.size()) })
    }

    /// Has the memory go to `home` when it is freed, if it is ours and nothing shares it.
    pub fn free_into(&mut self, home: &Arc<Workspace>) {
        if let Some(memory) = self.unshared() {
            memory.free_into(home);
        }
    }

    /// Returns a tensor of the same elements that acts as their only owner, so that a writer works in place.
    ///
    /// # Safety
    /// The memory must be writable. While the result or any that shares it lives, nothing else may read
    /// or write these elements, and no trace or plan may hold them.
    pub unsafe fn borrow_for_writing(&self) -> Self {
        let first = NonNull::new(self.first());
        let memory = Memory::Borrowed { _lender: self.clone() };
        // SAFETY: the lender keeps the elements alive, and the caller vouches that nothing else uses them.
        unsafe { Self::new(self.dtype(), first, self.layout().clone(), memory) }
    }

    pub(crate) fn recorded(signature: &Signature, recording: Recording) -> Result<Self> {
        let layout = Layout::contiguous(&signature.shape, Order::C)?;
        // SAFETY: a recording tensor has no elements.
        Ok(unsafe {
            Self::new(signature.dtype, None, layout, Memory::Recording(Box::new(recording)))
        })
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        if let Memory::Recording(recording) = &self.0.memory { Some(recording) } else { None }
    }

    /// Returns the recording, which it must be. The only holder of that gives up its value.
    pub(crate) fn into_recording(mut self) -> Recording {
        match self.unshared().map(|memory| mem::replace(memory, Memory::Room)) {
            Some(Memory::Recording(recording)) => *recording,
            Some(_) => unreachable!("the tensor is recording"),
            None => self.recording().expect("the tensor is recording").clone(),
        }
    }
}

impl AsAnyView for Tensor {
    fn any_view(&self) -> Result<AnyView<'_>> {
        self.check_readable().map_err(|error| error.during("save")).map(|()| self.elements())
    }
}
