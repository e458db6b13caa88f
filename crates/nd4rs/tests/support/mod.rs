//! What the property tests share: a naive array, every family of layout, and seeded cases.

mod layouts;
mod model;

pub(crate) use fastrand::Rng;
use nd_index::simd::{Level, with_level};
use nd4rs::prelude::*;
use nd4rs::{Error, Result};

pub(crate) use self::layouts::{FAMILIES, Family, Laid};
pub(crate) use self::model::{Model, indices};

/// Shapes that reach the vector, tiled, short-row and threaded paths, with ragged edges.
const LARGE: &[&[usize]] = &[
    &[4099],
    &[150_001],
    &[67, 131],
    &[389, 401],
    &[50_003, 3],
    &[3, 50_003],
    &[2_500, 64],
    &[9, 2, 35, 3],
    &[5, 130, 2, 113],
    &[18_000, 2, 2, 2],
];

/// Returns a shape of rank 0 to 8 with few elements, often with axes of length 0 or 1.
pub(crate) fn small_shape(rng: &mut Rng) -> Vec<usize> {
    let rank = rng.usize(0..=8);
    let longest = [1, 140, 36, 10, 6, 4, 3, 3, 3][rank];
    let len = |_| match rng.u32(0..40) {
        0 => 0,
        1..=6 => 1,
        _ => rng.usize(1..=longest),
    };
    (0..rank).map(len).collect()
}

/// Calls `check` on many small shapes in each family, at each instruction level in turn.
pub(crate) fn small_cases(seed: u64, mut check: impl FnMut(&mut Rng, &[usize], Family)) {
    run_small(seed, &mut check);
}

/// As a trait object, a check is compiled once, and these loops are too.
type Check<'a> = &'a mut dyn FnMut(&mut Rng, &[usize], Family);

fn run_small(seed: u64, check: Check<'_>) {
    let mut rng = Rng::with_seed(seed);
    for level in Level::supported() {
        for family in FAMILIES.into_iter().cycle().take(20 * FAMILIES.len()) {
            let shape = small_shape(&mut rng);
            let _case = Case(format!("{shape:?}, {family:?}, {level:?}"));
            with_level(level, || check(&mut rng, &shape, family));
        }
    }
}

/// Like [`small_cases`], and then on each large shape in each family.
pub(crate) fn cases(seed: u64, mut check: impl FnMut(&mut Rng, &[usize], Family)) {
    run_small(seed, &mut check);
    run_large(seed, &mut check);
}

fn run_large(seed: u64, check: Check<'_>) {
    let (mut rng, levels) = (Rng::with_seed(seed), Level::supported().collect::<Vec<_>>());
    for (i, shape) in LARGE.iter().enumerate() {
        for (j, family) in FAMILIES.into_iter().enumerate() {
            let level = levels[(i + j) % levels.len()];
            let _case = Case(format!("{shape:?}, {family:?}, {level:?}"));
            with_level(level, || check(&mut rng, shape, family));
        }
    }
}

/// Calls `check` at each instruction level that the CPU has.
pub(crate) fn at_each_level(mut check: impl FnMut()) {
    for level in Level::supported() {
        let _case = Case(format!("{level:?}"));
        with_level(level, &mut check);
    }
}

/// Names the case that a panic came from.
pub(crate) struct Case(pub(crate) String);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in the case of {}", self.0);
        }
    }
}

/// Returns a shape that broadcasts to `shape`.
pub(crate) fn broadcastable(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    if rng.bool() {
        return shape.to_vec();
    }
    let kept = &shape[rng.usize(0..=shape.len())..];
    kept.iter().map(|&len| if rng.u32(0..3) == 0 { 1 } else { len }).collect()
}

/// Returns some of the axes below `rank`, in any order.
pub(crate) fn some_axes(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..rank).filter(|_| rng.bool()).collect();
    rng.shuffle(&mut axes);
    axes
}

/// Returns a whole number, small enough that every type holds it and most sums are exact.
pub(crate) fn whole<T: Element>(rng: &mut Rng) -> T {
    let signed = !T::DTYPE.is_integer() || T::DTYPE.is_signed_integer();
    let mut part = || f64::from(rng.i8(if signed { -9 } else { 0 }..=9));
    if T::DTYPE == DType::Bool {
        (part() > 0.0).cast()
    } else {
        Complex64::new(part(), part()).cast()
    }
}

/// Returns a number whose parts are in -1 to 1.
pub(crate) fn fraction<T: Element>(rng: &mut Rng) -> T {
    Complex64::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0).cast()
}

/// Returns the message of the error that `result` must be.
#[track_caller]
pub(crate) fn message<T>(result: Result<T>) -> String {
    failure(result).to_string()
}

/// Returns the error that `result` must be.
#[track_caller]
pub(crate) fn failure<T>(result: Result<T>) -> Error {
    match result {
        Ok(_) => panic!("the call did not fail"),
        Err(error) => error,
    }
}

/// Returns the message that `f` must panic with.
#[track_caller]
pub(crate) fn panic_message<T>(f: impl FnOnce() -> T) -> String {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(f));
    *outcome.err().expect("the call did not panic").downcast().expect("the message is formatted")
}

/// Calls `f` in a pool of exactly `threads` threads, however many cores there are.
pub(crate) fn in_pool<R: Send>(threads: usize, f: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(f)
}
