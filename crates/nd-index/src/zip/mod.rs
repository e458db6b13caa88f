//! Walking several arrays in step.

mod operands;
mod pairs;
mod pass;
mod reduce;
pub(crate) mod runs;

use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use nd_shape::{Dims, Indices, Order, Result};

use self::operands::Limited;
pub use self::operands::{ZipOperand, ZipOperands};
use self::pass::Pass;
use crate::Array;
use crate::elementwise::or_panic;
use crate::engine::{Kernel, Run, Visit};
use crate::simd::{Interleaver, Level, vectorized, vectorized_to_avx2};

/// One pass over up to six arrays, broadcast together, with no temporaries.
///
/// The closure gets a `T` from each operand that is read, and a `&mut T` from each that is written.
/// It runs as the built-in operations do: inlined into a loop for the CPU's best vector
/// instructions, on several threads if the arrays are large, and in no fixed order. To be
/// vectorised it must be plain arithmetic and `if`s; `nd4rs::math` has `exp` and its kin in that
/// form. [`fold`](Self::fold) is the serial, ordered form.
///
/// ```
/// use nd_index::{Array, Zip, array};
///
/// let (x, row) = (array![[1.0, 2.0], [3.0, 4.0]], array![10.0, 20.0]);
/// assert_eq!(Zip::new((&x, &row))?.map(|(x, r)| x * x + r), array![[11.0, 24.0], [19.0, 36.0]]);
///
/// let mut y = Array::ones([2, 2]);
/// Zip::new((&mut y, &x))?.for_each(|(y, x): (&mut f64, f64)| *y += 0.5 * x);
/// assert_eq!(y, array![[1.5, 2.0], [2.5, 3.0]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// If the closure panics, each written element has either its old value or a new one.
#[doc(alias("nditer", "azip"))]
#[derive(Debug)]
#[must_use = "a `Zip` does nothing until one of its methods runs it"]
pub struct Zip<P> {
    /// They are borrowed or owned for as long as `self` lives, and `pass` was checked against them.
    operands: P,
    pass: Pass,
}

/// Runs `f` over a run, with the result at the first pointer if `HAS_RESULT`.
///
/// # Safety
/// The pointers must be valid for the result and the operands. With no result, `R` must be `()`.
#[inline(always)]
unsafe fn apply<P: ZipOperands, R, const HAS_RESULT: bool>(
    run: &Run,
    mut f: impl FnMut(usize, P::Item<'_>) -> R,
) {
    let out: *mut MaybeUninit<R> = match HAS_RESULT {
        true => run.ptrs[0].cast(),
        false => NonNull::dangling().as_ptr(),
    };
    let mut interleaver = Interleaver::new(run.len);
    // SAFETY: the caller gave a valid run of the result, if there is one, and of each operand.
    unsafe {
        P::apply(
            run.ptrs.as_ptr().add(HAS_RESULT as usize),
            ptr::slice_from_raw_parts_mut(out, run.len),
            |i, item| {
                interleaver.step();
                f(i, item)
            },
        );
    }
    interleaver.finish();
}

/// Runs the loop over `P`, with the best instructions that it is compiled for.
#[inline(always)]
fn run_loop<P: ZipOperands>(body: impl FnOnce()) {
    if const { matches!(P::WIDEST, Level::Baseline) } {
        body();
    } else if const { matches!(P::WIDEST, Level::Avx2) } {
        vectorized_to_avx2(body);
    } else {
        vectorized(body);
    }
}

impl<P: ZipOperands> Zip<P> {
    /// Prepares to walk `operands`: an array, or a tuple of up to six.
    ///
    /// # Errors
    /// Fails when the shapes do not broadcast together, or a written operand would have to.
    #[inline]
    pub fn new(operands: P) -> Result<Self> {
        Self::named("zip", operands)
    }

    /// Like [`new`](Self::new), with errors in the name of `operation`.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn named(operation: &'static str, operands: P) -> Result<Self> {
        let pass = Pass::new(operation, operands.streams().as_ref())?;
        Ok(Self { operands, pass })
    }

    /// Says roughly how many additions the closure costs for each element, so that threads start
    /// at the right size. The default is 1, and an `exp` is about 4. Results do not change.
    #[inline]
    pub fn with_cost(mut self, cost: usize) -> Self {
        self.pass.cost = cost.max(1);
        self
    }

    /// Has the loop compiled once, and not for each instruction set. That suits one that seldom runs, or
    /// that calls a library for each element.
    #[doc(hidden)]
    #[inline]
    pub fn seldom(self) -> Zip<Limited<P, false>> {
        Zip { operands: Limited(self.operands), pass: self.pass }
    }

    /// Has the loop go without a copy for AVX-512, since it waits on memory or is a small part of its operation.
    #[doc(hidden)]
    #[inline]
    pub fn up_to_avx2(self) -> Zip<Limited<P, true>> {
        Zip { operands: Limited(self.operands), pass: self.pass }
    }

    /// Returns the shape that is walked.
    pub fn shape(&self) -> Dims {
        self.pass.shape(self.operands.streams().as_ref())
    }

    /// Calls `f` on every index in row-major order, on this thread, and returns the last state.
    ///
    /// ```
    /// use nd_index::{Zip, array};
    ///
    /// let (digits, shown) = (array![[1, 2], [3, 4]], array![true, false]);
    /// let step = |n, (digit, shown)| if shown { 10 * n + digit } else { n };
    /// assert_eq!(Zip::new((&digits, &shown))?.fold(0, step), 13);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn fold<B>(self, initial: B, mut f: impl FnMut(B, P::Item<'_>) -> B) -> B {
        let mut slot = Some(initial);
        let mut kernel = |run: &Run| {
            let mut state = slot.take();
            // SAFETY: the engine gives valid runs of the operands.
            unsafe {
                apply::<P, (), false>(run, |_, item| state = state.take().map(|s| f(s, item)))
            };
            slot = state;
        };
        // SAFETY: these are the checked streams, and the kernel stays on this thread.
        unsafe { self.pass.in_order(self.operands.streams().as_ref(), &mut kernel) };
        slot.expect("each step puts the state back")
    }
}

impl<A: ZipOperand> Zip<A> {
    /// Prepares to walk one operand, which cannot fail.
    #[doc(hidden)]
    #[inline]
    pub fn of(operation: &'static str, operand: A) -> Self {
        Self { pass: Pass::over(operation, operand.as_array().layout()), operands: operand }
    }
}

// `Send + Sync` operands have elements that may be read, or written, from any thread.
impl<P: ZipOperands + Send + Sync> Zip<P> {
    /// Calls `f` on every index.
    #[inline]
    pub fn for_each(self, f: impl Fn(P::Item<'_>) + Sync) {
        self.for_each_by(Visit::Fastest, f);
    }

    /// Like [`for_each`](Self::for_each), in the manner of `visit`.
    #[inline]
    fn for_each_by(self, visit: Visit<'_>, f: impl Fn(P::Item<'_>) + Sync) {
        // SAFETY: the engine gives valid runs of the operands.
        let kernel =
            |run: &Run| run_loop::<P>(|| unsafe { apply::<P, (), false>(run, |_, x| f(x)) });
        self.drive(visit, &kernel);
    }

    /// Like [`for_each`](Self::for_each), and `f` also gets the index.
    ///
    /// ```
    /// use nd_index::{Array, Zip, array};
    ///
    /// let mut a = Array::<i64>::zeros([2, 3]);
    /// Zip::new(&mut a)?.for_each_indexed(|i, x| *x = (10 * i[0] + i[1]) as i64);
    /// assert_eq!(a, array![[0, 1, 2], [10, 11, 12]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn for_each_indexed(self, f: impl Fn(&[usize], P::Item<'_>) + Sync) {
        let indices = Indices::new(self.shape(), Order::C);
        self.drive(Visit::RowMajor, &|run| {
            let mut indices = indices.starting_at(run.position);
            // SAFETY: the engine gives valid runs of the operands.
            unsafe { apply::<P, (), false>(run, |_, item| indices.lend(|index| f(index, item))) };
        });
    }

    /// Calls `kernel` on runs of the operands.
    fn drive(self, visit: Visit<'_>, kernel: Kernel<'_>) {
        // SAFETY: these are the checked streams.
        unsafe { self.pass.for_each(self.operands.streams().as_ref(), visit, kernel) }
    }

    /// Returns `f` of every index. The result keeps the operands' memory order, if they share one.
    ///
    /// # Panics
    /// Panics when the result is too large for memory.
    #[inline]
    #[track_caller]
    pub fn map<R: Copy + Send>(self, f: impl Fn(P::Item<'_>) -> R + Sync) -> Array<R> {
        or_panic(self.inline_map(f))
    }

    /// Like [`map`](Self::map), but a result too large for memory is an error.
    #[doc(hidden)]
    #[inline]
    pub fn checked_map<R: Copy + Send>(
        self,
        f: impl Fn(P::Item<'_>) -> R + Sync,
    ) -> Result<Array<R>> {
        // SAFETY: the kernel writes each run of the result.
        unsafe { self.collect(Visit::Fastest, &Self::mapper(f)) }
    }

    /// Like [`checked_map`](Self::checked_map), in more code, which spares a tiny array some calls.
    #[inline]
    pub(crate) fn inline_map<R: Copy + Send>(
        self,
        f: impl Fn(P::Item<'_>) -> R + Sync,
    ) -> Result<Array<R>> {
        // SAFETY: this visit has no kernel.
        unsafe { self.map_by(Visit::Fastest, f) }
    }

    /// Returns the kernel that writes `f` of a run at the run's first pointer.
    #[inline(always)]
    fn mapper<R>(f: impl Fn(P::Item<'_>) -> R + Sync) -> impl Fn(&Run) + Sync {
        // SAFETY: the engine gives room for the values, and valid runs of the operands.
        move |run| run_loop::<P>(|| unsafe { apply::<P, R, true>(run, |_, item| f(item)) })
    }

    /// Like [`inline_map`](Self::inline_map), in the manner of `visit`.
    ///
    /// # Safety
    /// A kernel in `visit` must initialise the run at its first pointer with `R`s.
    #[inline]
    unsafe fn map_by<R: Copy + Send>(
        self,
        visit: Visit<'_>,
        f: impl Fn(P::Item<'_>) -> R + Sync,
    ) -> Result<Array<R>> {
        // SAFETY: these are the checked streams. The caller's kernel writes its runs, and so does this one.
        unsafe { self.pass.collect(self.operands.streams().as_ref(), visit, &Self::mapper(f)) }
    }

    /// Like [`map`](Self::map), and `f` also gets the index. The result is row-major.
    ///
    /// # Panics
    /// Panics when the result is too large for memory.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Zip, array};
    ///
    /// let (a, b) = (array![[1, 2], [3, 4]], array![10, 20]);
    /// let mixed = Zip::new((&a, &b))?.map_indexed(|i, (a, b)| if i[0] == i[1] { b } else { a });
    /// assert_eq!(mixed, array![[10, 2], [3, 20]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[track_caller]
    pub fn map_indexed<R: Copy + Send>(
        self,
        f: impl Fn(&[usize], P::Item<'_>) -> R + Sync,
    ) -> Array<R> {
        let indices = Indices::new(self.shape(), Order::C);
        let kernel = |run: &Run| {
            let mut indices = indices.starting_at(run.position);
            // SAFETY: the engine gives valid runs of the result and the operands.
            unsafe { apply::<P, R, true>(run, |_, item| indices.lend(|index| f(index, item))) };
        };
        // SAFETY: the kernel writes each run of the result.
        or_panic(unsafe { self.collect(Visit::RowMajor, &kernel) })
    }

    /// Like [`checked_map`](Self::checked_map), but the result is row-major.
    #[doc(hidden)]
    #[inline]
    pub fn map_row_major<R: Copy + Send>(
        self,
        f: impl Fn(P::Item<'_>) -> R + Sync,
    ) -> Result<Array<R>> {
        // SAFETY: the kernel writes each run of the result.
        unsafe { self.collect(Visit::RowMajor, &Self::mapper(f)) }
    }

    /// Calls `kernel` on runs of a new array and the operands.
    ///
    /// # Safety
    /// The kernel must initialise the run at its first pointer with `R`s.
    #[inline]
    unsafe fn collect<R: Copy + Send>(
        self,
        visit: Visit<'_>,
        kernel: Kernel<'_>,
    ) -> Result<Array<R>> {
        // SAFETY: the caller's kernel writes its runs, and these are the checked streams.
        unsafe { self.pass.collect_apart(self.operands.streams().as_ref(), visit, kernel) }
    }
}
