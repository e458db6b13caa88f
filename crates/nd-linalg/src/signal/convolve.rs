//! The convolution of two vectors: direct, or by overlap-save.

use std::ops::{BitOr, Range};

use nd_index::kernel::{blank, is_nan};
use nd_index::simd::vectorized;
use nd_index::threads::{split_mut, try_split_mut};
use nd_index::{
    Array, ArrayRef, ArrayView, Complex64, During, Element, Error, ErrorKind, Number, Result, Zip,
    s, scratch,
};

use super::fourier::{FftOptions, fft, irfft, rfft};
use crate::ReduceExt;
use crate::wide::{conjugate, elements, elements_mut, is_finite, is_inexact, larger_part, packed};

/// Transforms cost about this many multiplications for each element.
const FFT_COST: usize = 160;
/// Setting them up costs about this many.
const FFT_START: usize = 100_000;
/// A segment is up to this many times as long as the kernel.
const SEGMENT: usize = 8;
/// A result by FFT is trusted if it is this share of the product of its operands' norms: 2^26 epsilons.
const TRUSTED: f64 = 1.0 / (1 << 26) as f64;
/// How many sums the direct loops keep in registers.
const LANES: usize = 32;

/// Which part of a convolution is returned, for vectors of lengths `n` and `m <= n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolveMode {
    /// All `n + m - 1` elements.
    Full,
    /// The middle `n`.
    Same,
    /// The `n - m + 1` where the vectors overlap wholly.
    Valid,
}

/// Returns the length of the convolution of vectors of these shapes.
///
/// # Errors
/// Fails unless both are vectors with an element.
pub fn convolved_len(
    operation: &'static str,
    left: &[usize],
    right: &[usize],
    mode: ConvolveMode,
) -> Result<usize> {
    let (&[n], &[m]) = (left, right) else {
        return Err(Error::rank(operation, if left.len() == 1 { right } else { left }, "a vector"));
    };
    if n.min(m) == 0 {
        return Err(Error::new(
            operation,
            ErrorKind::Empty,
            format_args!("needs an element in each vector, but the lengths are {n} and {m}"),
        ));
    }
    Ok(match mode {
        ConvolveMode::Full => n + m - 1,
        ConvolveMode::Same => n.max(m),
        ConvolveMode::Valid => n.abs_diff(m) + 1,
    })
}

pub(super) fn convolve<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    mode: ConvolveMode,
) -> Result<Array<T>> {
    let count = convolved_len("convolve", left.shape(), right.shape(), mode)?;
    let surplus = left.len() + right.len() - 1 - count;
    part(left, right, surplus / 2, count).during("convolve")
}

pub(super) fn correlate<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    mode: ConvolveMode,
) -> Result<Array<T>> {
    let count = convolved_len("correlate", left.shape(), right.shape(), mode)?;
    let surplus = left.len() + right.len() - 1 - count;
    // NumPy swaps the vectors if the second is the longer, which moves the middle.
    let first = if right.len() > left.len() { surplus.div_ceil(2) } else { surplus / 2 };
    let mirrored = Zip::of("correlate", right.flip(0)?).seldom().checked_map(conjugate)?;
    part(left, &mirrored, first, count).during("correlate")
}

/// Returns `count` elements of the full convolution, from `first` on.
fn part<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    first: usize,
    count: usize,
) -> Result<Array<T>> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut results = blank::<T::Total>("convolve", &[count])?;
    let signal = packed::<T, T::Total>("convolve", long)?;
    let reversed = short.flip(0)?;
    let reversed = packed("convolve", &reversed)?;
    let pair = Pair { signal: elements(&signal), reversed: elements(&reversed) };
    let work = count.saturating_mul(short.len());
    if const { is_inexact::<T>() }
        && work > (count + short.len()).saturating_mul(FFT_COST).saturating_add(FFT_START)
    {
        pair.by_fft(first, elements_mut(&mut results))?;
    } else {
        split_mut(elements_mut(&mut results), 1, work, |places, out| {
            pair.directly(first + places.start, out)
        });
    }
    results.try_into_cast()
}

/// A signal, and a kernel that is no longer.
struct Pair<'a, T> {
    signal: &'a [T],
    reversed: &'a [T],
}

impl<T: Number> Pair<'_, T> {
    /// Returns the places where the vectors overlap wholly.
    fn valid(&self) -> Range<usize> {
        self.reversed.len() - 1..self.signal.len()
    }

    /// Returns one element of the full convolution.
    #[inline(always)]
    fn at(&self, place: usize) -> T {
        let reach = self.valid().start;
        let signal = &self.signal[place.saturating_sub(reach)..self.signal.len().min(place + 1)];
        let weights = &self.reversed[reach.saturating_sub(place)..][..signal.len()];
        let (xs, rest) = signal.as_chunks::<LANES>();
        let (ys, other_rest) = weights.as_chunks::<LANES>();
        let mut sums = [T::ZERO; LANES];
        for (xs, ys) in xs.iter().zip(ys) {
            (0..LANES).for_each(|i| sums[i] = sums[i].plus(xs[i].times(ys[i])));
        }
        let terms = rest.iter().zip(other_rest).map(|(x, y)| x.times(*y));
        terms.chain(sums).fold(T::ZERO, T::plus)
    }

    /// Sets `out` to the elements from `first` on.
    fn directly(&self, first: usize, out: &mut [T]) {
        let valid = self.valid();
        vectorized(|| {
            let mut done = 0;
            while done < out.len() {
                let place = first + done;
                if place < valid.start || place + LANES > valid.end || done + LANES > out.len() {
                    out[done] = self.at(place);
                    done += 1;
                    continue;
                }
                let mut sums = [T::ZERO; LANES];
                for (weight, xs) in
                    self.reversed.iter().zip(self.signal[place - valid.start..].windows(LANES))
                {
                    (0..LANES).for_each(|i| sums[i] = sums[i].plus(weight.times(xs[i])));
                }
                out[done..][..LANES].copy_from_slice(&sums);
                done += LANES;
            }
        });
    }

    /// Like [`directly`](Self::directly), by FFT wherever that keeps the digits.
    fn by_fft(&self, first: usize, out: &mut [T]) -> Result<()> {
        let reach = self.valid().start;
        let finite = |x: T| if is_finite(x) { x } else { T::ZERO };
        let sums = self.transformed(first, out.len(), finite)?;
        let nans = Places::of(self, is_nan)?;
        let infinities = Places::of(self, |x| !is_finite(x))?;
        let hop = sums.hop();
        let mut segments =
            scratch::collect("convolve", out.chunks_mut(hop).map(|out| (out, Vec::new())))?;
        let work = segments.len() * hop * 8;
        try_split_mut(&mut segments, 1, work, |numbers, segments| {
            for (segment, (out, doubtful)) in numbers.zip(segments) {
                let floor = sums.floors[[segment]];
                for (number, (out, &sum)) in
                    (segment * hop..).zip(out.iter_mut().zip(sums.segment(segment)))
                {
                    *out = sum;
                    if nans.reach(first + number) {
                        *out = Complex64::new(f64::NAN, f64::NAN).cast();
                    } else if infinities.reach(first + number)
                        || !is_finite(sum)
                        || larger_part::<T, f64>(sum) < floor
                    {
                        scratch::reserve("convolve", doubtful, 1)?;
                        doubtful.push((number, sum, floor));
                    }
                }
            }
            Ok(())
        })?;
        let mut doubtful =
            scratch::with_room("convolve", segments.iter().map(|(_, some)| some.len()).sum())?;
        doubtful.extend(segments.into_iter().flat_map(|(_, some)| some));

        if doubtful.len().saturating_mul(reach) > (out.len() + reach).saturating_mul(2 * FFT_COST) {
            // A sum with no terms is 0, and one whose terms cancel would gain little from being direct.
            let counts = self.transformed(first, out.len(), |x| f64::from(x != T::ZERO))?;
            let sizes = self.transformed(first, out.len(), |x| larger_part::<T, f64>(finite(x)))?;
            doubtful.retain(|&(number, sum, floor)| {
                let is_empty = counts.at(number) < 0.5;
                out[number] = if is_empty { T::ZERO } else { sum };
                infinities.reach(first + number)
                    || !(is_empty || (is_finite(sum) && sizes.at(number) >= floor))
            });
        }
        let work = doubtful.len().saturating_mul(reach);
        split_mut(&mut doubtful, 1, work, |_, doubtful| {
            vectorized(|| {
                doubtful.iter_mut().for_each(|(number, sum, _)| *sum = self.at(first + *number))
            });
        });
        doubtful.into_iter().for_each(|(number, sum, _)| out[number] = sum);
        Ok(())
    }

    /// Returns `count` elements from `first` on of the convolution of `f` of each vector, from circular
    /// convolutions of overlapping segments.
    fn transformed<U: Number>(
        &self,
        first: usize,
        count: usize,
        f: impl Fn(T) -> U + Sync,
    ) -> Result<Sums<U>> {
        let reach = self.valid().start;
        let least = (count + reach).min(SEGMENT * self.reversed.len());
        // Three times a power of two is transformed as well as one is.
        let len = least.next_power_of_two().min(3 * least.div_ceil(3).next_power_of_two());
        let hop = len - reach;
        let mut padded = blank::<U>("convolve", &[count.next_multiple_of(hop) + reach])?;
        let reached = &self.signal[first.saturating_sub(reach)..];
        let room = &mut elements_mut(&mut padded)[reach.saturating_sub(first)..];
        let filled = room.len().min(reached.len());
        split_mut(&mut room[..filled], 1, 2 * filled, |places, room| {
            room.iter_mut().zip(&reached[places]).for_each(|(slot, x)| *slot = f(*x));
        });

        let segments = padded.windows(len, 0)?.slice_anyhow(s![..;hop])?;
        let kernel =
            Array::from(scratch::collect("convolve", self.reversed.iter().rev().map(|&x| f(x)))?);
        let floors = segments.norm_l2_axis(1)?.try_into_cast::<f64>()?
            * (TRUSTED * kernel.norm_l2().cast::<f64>());
        Ok(Sums { circular: circular(&segments, &kernel)?, floors, reach })
    }
}

/// A convolution, as the ends of the circular ones of its segments.
struct Sums<T> {
    circular: Array<T>,
    /// For each segment, the size from which on an element is trusted.
    floors: Array<f64>,
    /// How many elements at the start of each have wrapped around.
    reach: usize,
}

impl<T: Copy> Sums<T> {
    /// Returns how many elements each segment gives.
    fn hop(&self) -> usize {
        self.circular.shape()[1] - self.reach
    }

    fn segment(&self, number: usize) -> &[T] {
        &elements(&self.circular)[number * self.circular.shape()[1] + self.reach..][..self.hop()]
    }

    fn at(&self, number: usize) -> T {
        self.segment(number / self.hop())[number % self.hop()]
    }
}

/// The places of a convolution that some of its operands' elements reach, as ascending ranges.
struct Places(Vec<Range<usize>>);

impl Places {
    fn of<T: Number>(pair: &Pair<'_, T>, is_chosen: impl Fn(T) -> bool + Sync) -> Result<Self> {
        let mut ranges = Vec::new();
        let has_one = |elements: &[T]| {
            Zip::of("convolve", ArrayView::from(elements)).seldom().reduce(
                false,
                &is_chosen,
                BitOr::bitor,
            )
        };
        if !has_one(pair.signal) && !has_one(pair.reversed) {
            return Ok(Self(ranges));
        }
        let chosen = |(_, x): &(usize, &T)| is_chosen(**x);
        let of_signal =
            pair.signal.iter().enumerate().filter(chosen).map(|(i, _)| i..i + pair.reversed.len());
        let of_kernel = pair
            .reversed
            .iter()
            .rev()
            .enumerate()
            .filter(chosen)
            .map(|(i, _)| i..i + pair.signal.len());
        for range in of_signal.chain(of_kernel) {
            scratch::reserve("convolve", &mut ranges, 1)?;
            ranges.push(range);
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let meets = next.start <= kept.end;
            if meets {
                kept.end = kept.end.max(next.end);
            }
            meets
        });
        Ok(Self(ranges))
    }

    #[inline]
    fn reach(&self, place: usize) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.end <= place))
            .is_some_and(|range| range.start <= place)
    }
}

/// Returns the circular convolution of each row of `segments` with `kernel`.
fn circular<T: Number>(segments: &ArrayRef<T>, kernel: &ArrayRef<T>) -> Result<Array<T>> {
    let options = FftOptions::new().lengths(segments.shape()[1]);
    if const { T::DTYPE.is_complex() } {
        let mut spectra = fft(segments, &options, &[1], false)?;
        spectra.try_mul_assign(fft(kernel, &options, &[0], false)?)?;
        fft(&spectra, &options, &[1], true)?.try_into_cast()
    } else {
        let mut spectra = rfft(segments, &options, &[1])?;
        spectra.try_mul_assign(rfft(kernel, &options, &[0])?)?;
        irfft(&spectra, &options, &[1])?.try_into_cast()
    }
}
