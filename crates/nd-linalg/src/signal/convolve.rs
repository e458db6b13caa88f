//! The convolution of two vectors: direct, or by overlap-save.

use std::ops::Range;

use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{
    Array, ArrayRef, ArrayView, During, Element, Error, ErrorKind, Number, Result, Zip, s,
};

use super::fourier::{FftOptions, fft, irfft, rfft};
use crate::ReduceExt;
use crate::kernels::elementwise::magnitude;
use crate::wide::{conjugate, elements, elements_mut, is_finite, is_inexact, packed};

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
    let mirrored = Zip::of("correlate", right.flip(0)?).checked_map(conjugate)?;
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
    let mut results = Array::<T::Total>::try_zeros([count])?;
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

    /// Like [`directly`](Self::directly), from circular convolutions of overlapping segments.
    fn by_fft(&self, first: usize, out: &mut [T]) -> Result<()> {
        let reach = self.valid().start;
        let len = (out.len() + reach).min(SEGMENT * self.reversed.len()).next_power_of_two();
        let hop = len - reach;
        let mut padded = Array::<T>::try_zeros([out.len().next_multiple_of(hop) + reach])?;
        let reached = &self.signal[first.saturating_sub(reach)..];
        let room = &mut elements_mut(&mut padded)[reach.saturating_sub(first)..];
        room.iter_mut().zip(reached).for_each(|(slot, x)| *slot = *x);

        let segments = padded.windows(len, 0)?.slice(s![..;hop])?;
        let kernel = ArrayView::from(self.reversed).flip(0)?;
        let circular = circular(&segments, &kernel)?;
        let norms = segments.norm_l2_axis(1)?;
        let floor = TRUSTED * kernel.norm_l2().cast::<f64>();
        for (number, out) in out.chunks_mut(hop).enumerate() {
            let floor = floor * norms[number].cast::<f64>();
            let is_trusted = |x: T| is_finite(x) && magnitude::<T, f64>(x) >= floor;
            out.copy_from_slice(&elements(&circular)[number * len + reach..][..out.len()]);
            let work = out.iter().filter(|&&x| !is_trusted(x)).count().saturating_mul(reach);
            let first = first + number * hop;
            if work > 0 {
                split_mut(out, 1, work, |places, out| {
                    let doubtful = places.zip(out).filter(|(_, x)| !is_trusted(**x));
                    vectorized(|| doubtful.for_each(|(place, x)| *x = self.at(first + place)));
                });
            }
        }
        Ok(())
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
