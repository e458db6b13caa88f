//! An operation with its inputs, ready to be timed.

use std::time::{Duration, Instant};

use nd4rs::prelude::*;

/// Runs the operation some number of times, and adds its results to the list if there is one.
pub(crate) type Body = dyn FnMut(u64, Option<&mut Vec<AnyArray>>) -> nd4rs::Result<()>;

/// The longest that a library's idle workers spin is OpenMP's 200 ms.
const PAUSE: Duration = Duration::from_millis(250);
const PAUSED_CALLS: usize = 5;

/// An operation with its inputs.
pub struct Trial {
    body: Box<Body>,
    /// How many calls it takes to trace a compiled function.
    pub(crate) first_calls: u64,
    /// Runs a compiled function, and describes the time of each step.
    pub(crate) profile: Option<Box<dyn Fn() -> nd4rs::Result<String>>>,
}

impl std::fmt::Debug for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Trial")
    }
}

#[allow(clippy::missing_errors_doc)]
impl Trial {
    pub(crate) fn new(body: Box<Body>) -> Self {
        Self { body, first_calls: 0, profile: None }
    }

    /// Runs it once, and returns its results.
    pub fn results(&mut self) -> nd4rs::Result<Vec<AnyArray>> {
        let mut results = Vec::new();
        (self.body)(1, Some(&mut results)).map(|()| results)
    }

    /// Returns the time of `count` runs. Each result is dropped within it.
    pub fn time(&mut self, count: u64) -> nd4rs::Result<Duration> {
        let start = Instant::now();
        (self.body)(count, None).map(|()| start.elapsed())
    }

    /// Makes the calls that trace it, if it is compiled.
    pub fn prepare(&mut self) -> nd4rs::Result<()> {
        (self.body)(std::mem::take(&mut self.first_calls), None)
    }

    /// Describes the time of each step, if it is one compiled function.
    pub fn profile(&self) -> nd4rs::Result<Option<String>> {
        self.profile.as_ref().map(|profile| profile()).transpose()
    }

    /// Returns the median nanoseconds of a run, by the method that every library follows: warm up for
    /// 50 ms, in batches that grow to 1 ms, and then time at least three batches over 150 ms.
    pub fn measure(&mut self) -> nd4rs::Result<f64> {
        self.prepare()?;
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

    /// Returns the median nanoseconds of single runs, each after a pause that puts worker threads to sleep.
    pub fn measure_paused(&mut self) -> nd4rs::Result<f64> {
        self.measure()?;
        let mut samples = Vec::new();
        for _ in 0..PAUSED_CALLS {
            std::thread::sleep(PAUSE);
            samples.push(self.time(1)?);
        }
        samples.sort();
        Ok(samples[PAUSED_CALLS / 2].as_nanos() as f64)
    }
}

/// Makes the trial of an expression. Each named input is a `&mut` to what `convert` makes of it.
/// After `=>` come the results to be checked, which are made outside any timing.
macro_rules! trial {
    ($inputs:ident, $convert:ident, |$($name:ident: $type:ty),*| $body:expr => |$result:pat_param| [$($part:expr),*]) => {{
        #[allow(unused_mut, unused_variables)]
        let mut arrays = $inputs.arrays.into_iter();
        $(let mut $name: $type = $convert(arrays.next().expect("an input is missing"));)*
        Some($crate::Trial::new(Box::new(move |count, mut results| {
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
