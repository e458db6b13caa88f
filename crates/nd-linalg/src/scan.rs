//! Operations that run along an axis and keep it: running totals, differences and softmax.

use nd_index::internal::{
    AxisSet, During, Unwritten, build_by_writing, greater, max_run, merge_run, prefetch,
    resolve_axis, split_mut, vectorized,
};
use nd_index::{Array, ArrayRef, Element, Float, Number, Order, Position, Result, Zip};

use crate::compiled::compiled_once;

use crate::math::{self, fusing};
use crate::reduce::norms::{ln_sums, peaks};
use crate::sealed::Sealed;

/// Operations that run along an axis and keep it. Results are row-major.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let a = array![[1_u8, 2, 4], [200, 100, 0]];
/// assert_eq!(a.cumsum(1)?, array![[1, 3, 7], [200, 300, 300]]);
/// assert_eq!(a.cast::<i32>().diff(1, -1)?, array![[1, 2], [-100, -100]]);
/// assert_eq!(array![1000.0, 1000.0].softmax(0)?, array![0.5, 0.5]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each fails when the axis does not exist.
#[allow(clippy::missing_errors_doc)]
pub trait ScanExt<T: Element>: Sealed {
    /// Returns the running sums, added in order. Types widen as for `sum`.
    fn cumsum(&self, axis: impl Position) -> Result<Array<T::Sum>>;

    /// Returns the running products. Types widen as for `sum`.
    fn cumprod(&self, axis: impl Position) -> Result<Array<T::Sum>>;

    /// Returns each element less the one before it, `n` times over. The axis gets `n` shorter, down
    /// to nothing.
    fn diff(&self, n: usize, axis: impl Position) -> Result<Array<T>>
    where
        T: Number;

    /// Returns `exp(x) / sum(exp(x))` without overflow. A lane is NaN if its greatest element is
    /// not finite.
    fn softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// The in-place form of [`softmax`](Self::softmax).
    fn softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float;

    /// Returns the logarithm of [`softmax`](Self::softmax), accurate where that would underflow.
    #[doc(alias = "logSoftmax")]
    fn log_softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// The in-place form of [`log_softmax`](Self::log_softmax).
    fn log_softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float;
}

impl<T: Element> ScanExt<T> for ArrayRef<T> {
    fn cumsum(&self, axis: impl Position) -> Result<Array<T::Sum>> {
        scan("cumsum", self, resolve_axis("cumsum", axis, self.rank())?, Number::plus)
    }

    fn cumprod(&self, axis: impl Position) -> Result<Array<T::Sum>> {
        scan("cumprod", self, resolve_axis("cumprod", axis, self.rank())?, Number::times)
    }

    fn diff(&self, n: usize, axis: impl Position) -> Result<Array<T>>
    where
        T: Number,
    {
        let axis = resolve_axis("diff", axis, self.rank())?;
        if n == 0 || n >= self.shape()[axis] || self.is_empty() {
            return self.slice_axis(n.., axis)?.copy_in("diff", Order::C);
        }
        let step = |array: &Self| {
            let pairs = (array.slice_axis(1.., axis)?, array.slice_axis(..-1, axis)?);
            Zip::named("diff", pairs)?.map_positions(|_, (next, this)| next.minus(this))
        };
        (1..n).try_fold(step(self)?, |differences, _| step(&differences))
    }

    fn softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        let axes = lanes("softmax", axis, self)?;
        compiled_once!(softmax(&self, axes: AxisSet))
    }

    fn softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float,
    {
        let axes = lanes("softmax_inplace", axis, self)?;
        compiled_once!(softmax_inplace(&mut self, axes: AxisSet))
    }

    fn log_softmax(&self, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        let (peaks, logs) =
            normalisers(self, lanes("log_softmax", axis, self)?).during("log_softmax")?;
        Zip::named("log_softmax", (self, &*peaks, &*logs))?
            .map_positions(|_, (x, peak, log)| log_share(x, peak, log))
    }

    fn log_softmax_inplace(&mut self, axis: impl Position) -> Result<()>
    where
        T: Float,
    {
        let (peaks, logs) = normalisers(self, lanes("log_softmax_inplace", axis, self)?)?;
        Zip::new((self, &*peaks, &*logs))?.for_each(|(x, peak, log)| *x = log_share(*x, peak, log));
        Ok(())
    }
}

fn lanes<T>(operation: &'static str, axis: impl Position, array: &ArrayRef<T>) -> Result<AxisSet> {
    resolve_axis(operation, axis, array.rank()).map(|axis| AxisSet::of(&[axis]).kept())
}

fn scan<T: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
    f: impl Fn(T::Accumulator, T::Accumulator) -> T::Accumulator + Sync,
) -> Result<Array<T::Sum>> {
    let (len, inner) = (array.shape()[axis], array.shape()[axis + 1..].iter().product::<usize>());
    if let (1, 1..) = (inner, len) {
        let copy = (!array.is_contiguous(Order::C))
            .then(|| array.copy_in(operation, Order::C))
            .transpose()?;
        let elements = copy.as_deref().unwrap_or(array).as_slice().expect("it is row-major");
        let work = elements.len().saturating_mul(4);
        return build_by_writing(operation, array.shape(), (len, work), &|lanes, out| {
            for lane in elements[lanes.start * len..lanes.end * len].chunks_exact(len) {
                let mut total = lane[0].cast::<T::Accumulator>();
                out.write(&[total], Element::cast);
                out.write(&lane[1..], |x| {
                    total = f(total, x.cast());
                    total.cast()
                });
            }
        });
    }
    // Across a later axis, whole rows are combined at once.
    let mut totals = Zip::of(operation, array).map_positions(|_, x| x.cast::<T::Accumulator>())?;
    split_mut(
        totals.as_mut_slice().expect("a new array is row-major"),
        len * inner,
        array.len(),
        |_, slabs| {
            vectorized(|| {
                for slab in slabs.chunks_exact_mut(len * inner) {
                    slab.chunks_exact_mut(inner).reduce(|above, row| {
                        row.iter_mut().zip(above).for_each(|(x, total)| *x = f(*total, *x));
                        row
                    });
                }
            });
        },
    );
    Ok(totals.into_cast())
}

fn normalise<W: Float>(terms: &mut ArrayRef<W>, axes: AxisSet) -> Result<()> {
    terms.try_div_assign(terms.reduce_axis(W::ZERO, W::plus, axes)?)
}

/// Returns the length of the lanes, if each is a slice that fills some vectors and stays in cache.
/// All the steps of a softmax are then taken lane by lane.
fn cached_lanes<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Option<usize> {
    let (last, len) = (array.rank() - 1, axes.count(array.shape()));
    let suits = T::DTYPE.size() >= 4 && len >= 32 && len <= max_run::<T>();
    (suits && axes.contains(last) && array.is_contiguous(Order::C)).then_some(len)
}

fn softmax_lane<T: Float>(lane: &[T], out: &mut Unwritten<'_, T>) {
    let peak = merge_run(T::NEG_INFINITY, &greater, lane);
    prefetch(lane.as_ptr_range().end.cast(), size_of_val(lane));
    let terms = fusing!(out.write(lane, move |x| math::exp_with::<_, FUSED>(x - peak)));
    let scale = merge_run(T::ZERO, &T::plus, terms).recip();
    vectorized(|| terms.iter_mut().for_each(move |x| *x *= scale));
}

fn softmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    if let Some((len, elements)) = cached_lanes(array, axes).zip(array.as_slice()) {
        let work = elements.len().saturating_mul(8);
        return build_by_writing("softmax", array.shape(), (len, work), &|lanes, out| {
            for lane in elements[lanes.start * len..lanes.end * len].chunks_exact(len) {
                softmax_lane(lane, out);
            }
        });
    }
    let shifted =
        Zip::named("softmax", (array, peaks(array, axes).during("softmax")?))?.with_cost(4);
    let mut terms = shifted.map_positions(|_, (x, peak)| math::exp(x.cast::<T::Wide>() - peak))?;
    normalise(&mut terms, axes)?;
    Ok(terms.into_cast())
}

fn softmax_inplace<T: Float>(array: &mut ArrayRef<T>, axes: AxisSet) -> Result<()> {
    if const { T::DTYPE.size() < 4 } {
        // The terms must not be rounded to halves before they are divided.
        return array.assign(softmax(array, axes)?);
    }
    if let Some((len, elements)) = cached_lanes(array, axes).zip(array.as_mut_slice()) {
        let work = elements.len().saturating_mul(8);
        split_mut(elements, len, work, |_, lanes| {
            let mut copy = vec![T::ZERO; len];
            for lane in lanes.chunks_exact_mut(len) {
                copy.copy_from_slice(lane);
                Unwritten::replace(lane, |out| softmax_lane(&copy, out));
            }
        });
        return Ok(());
    }
    let peaks = peaks(array, axes)?;
    Zip::new((&mut *array, peaks))?
        .with_cost(4)
        .for_each(|(x, peak)| *x = math::exp(*x - peak.cast()));
    normalise(array, axes)
}

type Normalisers<W> = (Array<W>, Array<W>);

/// Returns each lane's greatest element, and the logarithm of the sum of its terms beside that.
fn normalisers<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Normalisers<T::Wide>> {
    let peaks = peaks(array, axes)?;
    ln_sums(array, &peaks, axes).map(|logs| (peaks, logs))
}

#[inline(always)]
fn log_share<T: Float>(x: T, peak: T::Wide, log: T::Wide) -> T {
    (x.cast::<T::Wide>() - peak - log).cast()
}
