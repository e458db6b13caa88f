//! ND4J's lossy encodings of gradients.

use nd_index::{Array, ArrayRef, Error, ErrorKind, Float, Order, Result, scratch};

use crate::sealed::Sealed;

/// The last word of the header.
const THRESHOLD: i32 = 0;
const BITMAP: i32 = 1;
const HEADER: usize = 4;
/// How many elements share a word of a bitmap.
const PER_WORD: usize = 16;

/// ND4J's threshold and bitmap encodings, which send a gradient a step at a time.
///
/// Encoding moves each element of at least the threshold one step towards zero, and leaves the rest
/// for next time. Decoding adds those steps to its target. Positions are row-major.
///
/// ```
/// use nd_index::{Array, array};
/// use nd_linalg::prelude::*;
///
/// let (mut gradient, mut received) = (array![2.5_f32, 0.25, -1.0], Array::zeros([3]));
/// received.threshold_decode(&gradient.threshold_encode(1.0)?)?;
/// assert_eq!((received, gradient), (array![1.0, 0.0, -1.0], array![1.5, 0.25, 0.0]));
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Encoding fails unless the threshold is positive and finite, and there are fewer than 2^31
/// elements. Decoding fails when the code is damaged, of the other kind or for another length.
/// Neither then changes anything.
#[allow(clippy::missing_errors_doc)]
pub trait EncodeExt<T: Float>: Sealed {
    /// Returns a header, and the signed 1-based position of each element that reached `threshold`.
    #[doc(alias = "thresholdEncode")]
    fn threshold_encode(&mut self, threshold: f32) -> Result<Array<i32>> {
        self.threshold_encode_at_most(threshold, usize::MAX)
    }

    /// Like [`threshold_encode`](Self::threshold_encode), for the first `limit` such elements only.
    fn threshold_encode_at_most(&mut self, threshold: f32, limit: usize) -> Result<Array<i32>>;

    /// Adds the steps in a code from [`threshold_encode`](Self::threshold_encode).
    #[doc(alias = "thresholdDecode")]
    fn threshold_decode(&mut self, code: &ArrayRef<i32>) -> Result<()>;

    /// Returns a header, and two bits for each element. As in ND4J, a negative element of at least
    /// half the threshold takes a half step.
    #[doc(alias = "bitmapEncode")]
    fn bitmap_encode(&mut self, threshold: f32) -> Result<Array<i32>>;

    /// Adds the steps in a code from [`bitmap_encode`](Self::bitmap_encode).
    #[doc(alias = "bitmapDecode")]
    fn bitmap_decode(&mut self, code: &ArrayRef<i32>) -> Result<()>;
}

/// Returns the header for `len` elements, with `len` as its first word too.
fn header(operation: &'static str, len: usize, threshold: f32, kind: i32) -> Result<Vec<i32>> {
    if !(threshold > 0.0 && threshold.is_finite()) {
        return Err(Error::invalid(
            operation,
            format_args!("the threshold {threshold} is not positive and finite"),
        ));
    }
    let len = i32::try_from(len).map_err(|_| Error::too_large(operation, &[len]))?;
    Ok(vec![len, len, threshold.to_bits().cast_signed(), kind])
}

/// Checks a code's header. Returns its first word, the threshold, and the words after it.
fn open(
    operation: &'static str,
    code: &ArrayRef<i32>,
    len: usize,
    kind: i32,
) -> Result<(i32, f32, Vec<i32>)> {
    let mut words = code.copy_in(operation, Order::C)?.into_vec();
    let reason = match words[..] {
        [_, _, _, found, ..] if found != kind => format!("the code is of kind {found}, not {kind}"),
        [_, found, _, _, ..] if usize::try_from(found) != Ok(len) => {
            format!("the code is for {found} elements, not {len}")
        }
        [first, _, bits, _, ..] => {
            words.drain(..HEADER);
            return Ok((first, f32::from_bits(bits.cast_unsigned()), words));
        }
        _ => format!("{} words are too few for a header", words.len()),
    };
    Err(Error::new(operation, ErrorKind::Format, reason))
}

/// Moves `x` by `step`, in a type that holds both.
fn shift<T: Float>(x: &mut T, step: f32) {
    *x = T::from_f64(x.to_f64() + f64::from(step));
}

/// Returns the step of a bitmap's value and sign bits.
fn bitmap_step(value: bool, sign: bool, threshold: f32) -> Option<f32> {
    match (value, sign) {
        (true, false) => Some(threshold),
        (true, true) => Some(-threshold),
        (false, true) => Some(-threshold / 2.0),
        (false, false) => None,
    }
}

impl<T: Float> EncodeExt<T> for ArrayRef<T> {
    fn threshold_encode_at_most(&mut self, threshold: f32, limit: usize) -> Result<Array<i32>> {
        let mut code = header("threshold_encode", self.len(), threshold, THRESHOLD)?;
        let reaches = |x: &T| x.to_f64().abs() >= threshold.into();
        let count = self.iter().filter(|x| reaches(x)).count().min(limit);
        scratch::reserve("threshold_encode", &mut code, count)?;
        let reached = self.iter_mut().zip(1..=i32::MAX).filter(|(x, _)| reaches(x));
        code.extend(reached.take(limit).map(|(x, position)| {
            let sign = if *x > T::ZERO { 1 } else { -1 };
            shift(x, -threshold * sign as f32);
            sign * position
        }));
        code[0] = (code.len() - HEADER) as i32;
        Ok(code.into())
    }

    fn threshold_decode(&mut self, code: &ArrayRef<i32>) -> Result<()> {
        let (len, refuse) =
            (self.len(), |why| Err(Error::new("threshold_decode", ErrorKind::Format, why)));
        let (count, threshold, mut entries) = open("threshold_decode", code, len, THRESHOLD)?;
        if usize::try_from(count) != Ok(entries.len()) {
            return refuse(format!("the code declares {count} entries, but has {}", entries.len()));
        }
        if let Some(entry) =
            entries.iter().find(|entry| !(1..=len).contains(&(entry.unsigned_abs() as usize)))
        {
            return refuse(format!("the entry {entry} is out of range for {len} elements"));
        }
        // ND4J's threads write the entries in any order.
        entries.sort_unstable_by_key(|entry| entry.unsigned_abs());
        let (mut elements, mut passed) = (self.iter_mut(), 0);
        for run in entries.chunk_by(|a, b| a.unsigned_abs() == b.unsigned_abs()) {
            let position = run[0].unsigned_abs() as usize;
            let x = elements.nth(position - passed - 1).expect("the entries were checked");
            run.iter().for_each(|entry| shift(x, threshold * entry.signum() as f32));
            passed = position;
        }
        Ok(())
    }

    fn bitmap_encode(&mut self, threshold: f32) -> Result<Array<i32>> {
        let mut code = header("bitmap_encode", self.len(), threshold, BITMAP)?;
        scratch::reserve("bitmap_encode", &mut code, self.len() / PER_WORD + 1)?;
        code.resize(HEADER + self.len() / PER_WORD + 1, 0);
        self.iter_mut().enumerate().for_each(|(i, x)| {
            let (value, sign) =
                (x.to_f64().abs() >= threshold.into(), x.to_f64() <= f64::from(-threshold / 2.0));
            code[HEADER + i / PER_WORD] |=
                (i32::from(value) | i32::from(sign) << PER_WORD) << (i % PER_WORD);
            bitmap_step(value, sign, threshold).into_iter().for_each(|step| shift(x, -step));
        });
        Ok(code.into())
    }

    fn bitmap_decode(&mut self, code: &ArrayRef<i32>) -> Result<()> {
        let (_, threshold, words) = open("bitmap_decode", code, self.len(), BITMAP)?;
        if words.len() != self.len() / PER_WORD + 1 {
            let message =
                format_args!("{} words are not a bitmap of {} elements", words.len(), self.len());
            return Err(Error::new("bitmap_decode", ErrorKind::Format, message));
        }
        self.iter_mut().enumerate().for_each(|(i, x)| {
            let bits = words[i / PER_WORD] >> (i % PER_WORD);
            bitmap_step(bits & 1 == 1, bits >> PER_WORD & 1 == 1, threshold)
                .into_iter()
                .for_each(|step| shift(x, step));
        });
        Ok(())
    }
}
