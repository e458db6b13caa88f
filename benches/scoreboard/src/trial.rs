//! An operation with its inputs, ready to be timed.

use std::time::{Duration, Instant};

use nd4rs::prelude::*;

/// Runs the operation some number of times, and adds its results to the list if there is one.
pub(crate) type Body = dyn FnMut(u64, Option<&mut Vec<AnyArray>>) -> nd4rs::Result<()>;

/// An operation with its inputs.
pub struct Trial(pub(crate) Box<Body>);

impl std::fmt::Debug for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Trial")
    }
}

#[allow(clippy::missing_errors_doc)]
impl Trial {
    /// Runs it once, and returns its results.
    pub fn results(&mut self) -> nd4rs::Result<Vec<AnyArray>> {
        let mut results = Vec::new();
        (self.0)(1, Some(&mut results)).map(|()| results)
    }

    /// Returns the time of `count` runs. Each result is dropped within it.
    pub fn time(&mut self, count: u64) -> nd4rs::Result<Duration> {
        let start = Instant::now();
        (self.0)(count, None).map(|()| start.elapsed())
    }

    /// Returns the median nanoseconds of a run, by the method that every library follows: warm up for
    /// 50 ms, in batches that grow to 1 ms, and then time at least three batches over 150 ms.
    pub fn measure(&mut self) -> nd4rs::Result<f64> {
        let (start, mut count) = (Instant::now(), 1);
        while start.elapsed() < Duration::from_millis(50) {
            count *= if self.time(count)? < Duration::from_millis(1) { 2 } else { 1 };
        }
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < 3 || start.elapsed() < Duration::from_millis(150) {
            samples.push(self.time(count)?);
        }
        samples.sort();
        Ok(samples[samples.len() / 2].as_nanos() as f64 / count as f64)
    }
}

/// Makes the trial of an expression. Each named input is a `&mut` to what `convert` makes of it.
/// After `=>` come the results to be checked, which are made outside any timing.
macro_rules! trial {
    ($inputs:ident, $convert:ident, |$($name:ident: $type:ty),*| $body:expr => |$result:pat_param| [$($part:expr),*]) => {{
        #[allow(unused_mut, unused_variables)]
        let mut arrays = $inputs.arrays.into_iter();
        $(let mut $name: $type = $convert(arrays.next().expect("an input is missing"));)*
        Some($crate::Trial(Box::new(move |count, mut results| {
            for _ in 0..count {
                $(let $name = std::hint::black_box(&mut $name);)*
                let result = $body;
                std::hint::black_box(&result);
                if let Some(results) = &mut results {
                    let $result = result;
                    results.extend([$($crate::trial::Checked::checked($part)),*]);
                }
            }
            Ok(())
        })))
    }};
    ($inputs:ident, $convert:ident, |$($name:ident: $type:ty),*| $body:expr) => {
        $crate::trial::trial!($inputs, $convert, |$($name: $type),*| $body => |result| [result])
    };
    ($inputs:ident, $convert:ident, $body:expr) => {
        $crate::trial::trial!($inputs, $convert, | | $body => |result| [result])
    };
}

pub(crate) use trial;

/// A result that can be saved for checking.
pub(crate) trait Checked {
    fn checked(self) -> AnyArray;
}

impl Checked for AnyArray {
    fn checked(self) -> AnyArray {
        self
    }
}

impl Checked for f32 {
    fn checked(self) -> AnyArray {
        Array::scalar(self).into()
    }
}

impl<T: Element> Checked for Array<T> {
    fn checked(self) -> AnyArray {
        self.into()
    }
}

impl<T: Element, S: ndarray::Data<Elem = T>, D: ndarray::Dimension> Checked
    for ndarray::ArrayBase<S, D>
{
    fn checked(self) -> AnyArray {
        Array::from_vec(self.shape(), self.iter().copied().collect()).expect("one shape").into()
    }
}
