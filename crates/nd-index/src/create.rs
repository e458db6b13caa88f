//! Constructors.

use alloc::vec::Vec;

use nd_buffer::{Buffer, Element, Float, Number, Ordered};
use nd_shape::During;
use nd_shape::plan::Offsets;
use nd_shape::resolve::resolve_shape;
use nd_shape::{Error, ErrorKind, INFER, Layout, Order, Result, Shape};

use crate::array::out_of_memory;
use crate::build::chunks::build_by_writing;
use crate::elementwise::or_panic;
use crate::engine::{self, Access, Stream};
use crate::simd::vectorized_to_avx2;
use crate::{Array, ArrayView, scratch, threads};

/// Returns `position`, which is below 2^52, as a float. Unlike `as`, it is vectorised without AVX-512.
#[inline(always)]
fn float_of(position: usize) -> f64 {
    const WHOLE: f64 = (1_u64 << 52) as f64;
    f64::from_bits(WHOLE.to_bits() | position as u64) - WHOLE
}

/// Returns the contiguous layout of `shape`, which may hold `INFER`, over exactly `len` elements.
pub(crate) fn layout_for(
    operation: &'static str,
    shape: &[usize],
    len: usize,
    order: Order,
) -> Result<Layout> {
    Layout::contiguous(resolve_shape(operation, shape, len)?, order).during(operation)
}

impl<T: Copy> Array<T> {
    /// Takes over `elements`, in row-major order, as `shape`. One length may be [`INFER`].
    ///
    /// # Errors
    /// Fails unless the shape holds exactly that many elements.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::from_vec([2, 2], vec![1, 2, 3, 4])?, array![[1, 2], [3, 4]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("create", "createFromArray", "from_shape_vec"))]
    pub fn from_vec(shape: impl Shape, elements: Vec<T>) -> Result<Self> {
        Self::from_vec_with(shape, elements, Order::C)
    }

    /// Like [`from_vec`](Self::from_vec), for elements that are in `order`.
    ///
    /// # Errors
    /// Fails unless the shape holds exactly that many elements.
    pub fn from_vec_with(shape: impl Shape, elements: Vec<T>, order: Order) -> Result<Self> {
        let layout = layout_for("from_vec", shape.lengths(), elements.len(), order)?;
        Ok(Self::from_dense(layout, elements))
    }

    /// Returns the array of rank 0 that holds `value`.
    pub fn scalar(value: T) -> Self {
        Self::from_dense(Layout::SCALAR, alloc::vec![value])
    }
}

impl<T: Copy + Send + Sync> Array<T> {
    /// Returns a row-major array filled with `value`.
    ///
    /// # Panics
    /// Panics when the shape is too large for memory.
    #[doc(alias = "valueArrayOf")]
    #[inline(always)]
    #[track_caller]
    pub fn full(shape: impl Shape, value: T) -> Self {
        or_panic(Self::try_full(shape, value)).unseen()
    }

    /// Like [`full`](Self::full), but does not panic.
    ///
    /// # Errors
    /// Fails when the shape is too large for memory.
    pub fn try_full(shape: impl Shape, value: T) -> Result<Self> {
        Self::filled_with(shape.lengths(), value)
    }

    #[inline(never)]
    fn filled_with(shape: &[usize], value: T) -> Result<Self> {
        let layout = Layout::contiguous(shape, Order::C).during("full")?;
        let value = ArrayView::of_scalar(&value);
        // SAFETY: a scalar broadcasts to any shape, so the copy writes all of the new buffer.
        unsafe {
            Self::build("full", &layout, layout.len(), |ptr| {
                engine::copy(Stream::new(ptr, &layout, Access::Write), Stream::read(&value));
            })
        }
    }

    /// Returns the vector of `f(0)`, `f(1)`, and so on.
    fn tabulate(
        operation: &'static str,
        len: usize,
        f: impl Fn(usize) -> T + Copy + Sync,
    ) -> Result<Self> {
        let work = threads::work(len, 2, size_of::<T>());
        build_by_writing(operation, &[len], (1, work), &|positions, out| {
            vectorized_to_avx2(move || out.write_positions(positions, f));
        })
    }
}

impl<T: Copy> Array<T> {
    /// Returns the matrix with these rows. With none, its shape is `[0, 0]`.
    ///
    /// # Errors
    /// Fails when the rows differ in length.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::from_rows(vec![vec![1, 2], vec![3, 4]])?, array![[1, 2], [3, 4]]);
    /// let ragged = Array::from_rows([&[1, 2][..], &[3]]).unwrap_err();
    /// assert_eq!(ragged.to_string(), "from_rows: row 1 has length 1, but those before it have 2");
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn from_rows(rows: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Self> {
        let (mut elements, mut count, mut width) = (Vec::new(), 0, 0);
        for row in rows {
            let (row, len) = (row.as_ref(), row.as_ref().len());
            if count > 0 && len != width {
                let message =
                    format_args!("row {count} has length {len}, but those before it have {width}");
                return Err(Error::shapes("from_rows", &[width], &[len], message));
            }
            scratch::reserve("from_rows", &mut elements, len)?;
            elements.extend_from_slice(row);
            (count, width) = (count + 1, len);
        }
        Self::from_vec([count, width], elements)
    }
}

impl<T: Element> Array<T> {
    /// Returns a row-major array of zeros. Large ones take memory only as they are written.
    ///
    /// # Panics
    /// Panics when the shape is too large for memory.
    #[inline(always)]
    #[track_caller]
    pub fn zeros(shape: impl Shape) -> Self {
        or_panic(Self::try_zeros(shape)).unseen()
    }

    /// Like [`zeros`](Self::zeros), but does not panic.
    ///
    /// # Errors
    /// Fails when the shape is too large for memory.
    pub fn try_zeros(shape: impl Shape) -> Result<Self> {
        Self::zeroed(shape.lengths())
    }

    #[inline(never)]
    fn zeroed(shape: &[usize]) -> Result<Self> {
        let layout = Layout::contiguous(shape, Order::C).during("zeros")?;
        let zeros = Buffer::zeroed_vec(layout.len());
        let zeros = zeros.map_err(|cause| out_of_memory("zeros", layout.shape(), cause))?;
        Ok(Self::from_dense(layout, zeros))
    }

    /// Returns a row-major array of ones.
    ///
    /// # Panics
    /// Panics when the shape is too large for memory.
    #[inline(always)]
    #[track_caller]
    pub fn ones(shape: impl Shape) -> Self {
        or_panic(Self::try_full(shape, T::ONE).during("ones")).unseen()
    }
}

impl<T: Number + Ordered> Array<T> {
    /// Returns `start`, `start + step`, and so on, up to but not including `stop`.
    ///
    /// Floats are computed in `f64` and rounded once, so errors do not build up. A last value that
    /// differs from `stop` only by the rounding of the arguments is left out: from 0.3 to 0.9 in
    /// steps of 0.1 there are six.
    ///
    /// # Errors
    /// Fails when `step` is zero, an argument is not finite, or the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::arange(10, 0, -4)?, array![10, 6, 2]);
    /// assert!(Array::arange(0.0, -1.0, 0.5)?.is_empty());
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "range")]
    #[inline(never)]
    pub fn arange(start: T, stop: T, step: T) -> Result<Self> {
        let [first, end, stride] = [start, stop, step].map(T::cast::<f64>);
        if step == T::ZERO || ![first, end, stride].iter().all(|x| x.is_finite()) {
            let message = format_args!("cannot count from {start} to {stop} in steps of {step}");
            return Err(Error::invalid("arange", message));
        }
        let too_long = || {
            let message = format_args!("{start} to {stop} in steps of {step} is too many elements");
            Error::new("arange", ErrorKind::TooLarge, message)
        };
        if const { T::DTYPE.is_float() } {
            // Halving keeps the distance finite, and changes nothing unless it would not be.
            let scale = if (end - first).is_finite() { 1.0 } else { 0.5 };
            let (first, end, stride) = (first * scale, end * scale, stride * scale);
            let ahead = end != first && (end > first) == (stride > 0.0);
            let len = if ahead { Float::ceil((end - first) / stride).max(1.0) as u128 } else { 0 };
            let len = isize::try_from(len).map_err(|_| too_long())? as usize;
            let undo = 1.0 / scale;
            let value = move |i: usize| ((first + float_of(i) * stride) * undo).cast::<T>();
            // An argument with a short binary fraction is taken as meant. Any other has been rounded,
            // and the arithmetic on it rounds as much again.
            let epsilon = T::Norm::EPSILON.to_f64();
            let error = |x: f64| {
                let has_spare_bits =
                    |parts: &f64| *parts == 1.0 || 64.0 * epsilon * x.abs() * parts <= 1.0;
                let mut fractions =
                    (0..=10).map(|bits| f64::from(1 << bits)).take_while(has_spare_bits);
                let is_meant = fractions.any(|parts| Float::fract(x * parts) == 0.0);
                if is_meant { 0.0 } else { x.abs() * epsilon }
            };
            // Rounding `stop` cannot take it past a value that is exact.
            let drift = error(first) + len as f64 * error(stride);
            let slack = if drift > 0.0 { drift + error(end) } else { 0.0 };
            let reaches = |i: usize| {
                let short = (end - value(i).cast::<f64>() * scale) * stride.signum();
                short <= if 4.0 * slack < stride.abs() { slack } else { 0.0 }
            };
            // Steps that are lost in rounding give many values equal to `stop`, and all are kept.
            let is_distinct = stride.abs() >= (end * epsilon).abs();
            let is_dropped = len > 1 && is_distinct && reaches(len - 1);
            Self::tabulate("arange", len - usize::from(is_dropped), value)
        } else {
            let exact =
                |x: T| if x < T::ZERO { x.cast::<i64>().into() } else { x.cast::<u64>().into() };
            let [first, end, stride]: [i128; 3] = [start, stop, step].map(exact);
            let distance = ((end - first) * stride.signum()).max(0).unsigned_abs();
            let len = distance.div_ceil(stride.unsigned_abs());
            let len = isize::try_from(len).map_err(|_| too_long())? as usize;
            Self::tabulate("arange", len, move |i| start.plus(step.times((i as u64).cast())))
        }
    }
}

impl<T: Float> Array<T> {
    /// Returns `count` evenly spaced values. The first is exactly `start`, and the last exactly
    /// `stop` unless it is also the first.
    ///
    /// # Panics
    /// Panics when `count` is too large for memory.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// assert_eq!(Array::linspace(0.0, 1.0, 5), array![0.0, 0.25, 0.5, 0.75, 1.0]);
    /// ```
    #[track_caller]
    pub fn linspace(start: T, stop: T, count: usize) -> Self {
        or_panic(Self::try_linspace(start, stop, count))
    }

    /// Like [`linspace`](Self::linspace), but does not panic.
    ///
    /// # Errors
    /// Fails when `count` is too large for memory.
    pub fn try_linspace(start: T, stop: T, count: usize) -> Result<Self> {
        let (first, end, last) = (start.to_f64(), stop.to_f64(), count.saturating_sub(1));
        let scale = if (end - first).is_finite() { 1.0 } else { 0.5 };
        let step = (end * scale - first * scale) / last as f64;
        let undo = 1.0 / scale;
        let value = move |i: usize| T::from_f64((first * scale + float_of(i) * step) * undo);
        let mut values = Self::tabulate("linspace", count, value)?;
        if count > 0 {
            values[last] = stop;
            values[0] = start;
        }
        Ok(values)
    }
}

/// Takes over a `Vec` as a vector.
///
/// # Panics
/// Panics on more than `isize::MAX` elements, which only a zero-sized type allows.
impl<T: Copy> From<Vec<T>> for Array<T> {
    fn from(elements: Vec<T>) -> Self {
        or_panic(Self::from_vec([INFER], elements))
    }
}

/// Collects a vector.
impl<T: Copy> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        // An iterator as large as ours does not stay in registers, and is faster running its own loop.
        // `extend` vectorises small ones, such as a slice's.
        let elements = elements.into_iter();
        let mut all = Vec::with_capacity(elements.size_hint().0);
        if size_of::<I::IntoIter>() >= size_of::<Offsets>() {
            elements.for_each(|x| all.push(x));
        } else {
            all.extend(elements);
        }
        all.into()
    }
}

/// The empty vector.
impl<T: Copy> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}
