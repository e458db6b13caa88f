//! Running a loop with the best vector instructions that the CPU has.

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What the target always has: SSE2 on x86-64, NEON on 64-bit Arm.
    Baseline,
    /// AVX2, FMA and the rest of x86-64-v3.
    Avx2,
    /// The AVX-512 of x86-64-v4.
    Avx512,
}

impl Level {
    /// Lists the levels that this CPU can run.
    pub fn supported() -> impl Iterator<Item = Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|&l| l <= dispatch::detect())
    }

    /// Returns the level that kernels on this thread run at.
    #[inline]
    pub fn current() -> Self {
        dispatch::current()
    }
}

pub(crate) use dispatch::vectorized_up_to;
pub use dispatch::{fused, vectorized, vectorized_to_avx2, with_level};

#[cfg(all(feature = "std", target_arch = "x86_64", target_feature = "sse2"))]
mod dispatch {
    use std::cell::Cell;
    use std::sync::atomic::AtomicU8;
    use std::sync::atomic::Ordering::Relaxed;

    use super::Level;
    use crate::scoped::scoped;

    thread_local! {
        /// Never above what [`detect`] gives.
        static LEVEL: Cell<Option<Level>> = const { Cell::new(None) };
    }

    /// The detected level of every thread, or [`UNKNOWN`] or [`VARIES`]. A short row asks for it each time, and in a
    /// shared library a thread's own variable costs a call.
    static COMMON: AtomicU8 = AtomicU8::new(UNKNOWN);
    const UNKNOWN: u8 = u8::MAX;
    /// Some thread has been held to a lower level.
    const VARIES: u8 = u8::MAX - 1;

    macro_rules! levels {
        ($($(#[$hint:meta])* $name:ident $detected:ident: [$($feature:tt)*];)*) => {$(
            #[inline]
            $(#[$hint])*
            $(#[target_feature(enable = $feature)])*
            fn $name<R, F: FnOnce() -> R>(f: F) -> R {
                let function: fn(F) -> R = enter;
                call_late(&function, f)
            }

            fn $detected() -> bool {
                $(is_x86_feature_detected!($feature))&&*
            }
        )*};
    }

    levels! {
        // This keeps the loop from being copied into each of its callers.
        #[cold]
        baseline has_baseline: ["sse2"];
        avx2 has_avx2: ["avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"];
        avx512 has_avx512: ["avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"
            "bmi1" "bmi2" "lzcnt" "popcnt"];
    }

    // A closure is vectorised only if it is inlined into the functions above. LLVM inlines a large
    // function only into its sole caller, so `enter` is made that caller. Reaching `enter` through
    // a pointer in memory delays its own forced inlining until it has taken in the closure. Were
    // this to stop working, results would be the same but slow: the `six_exps` benchmark watches it.
    #[inline(always)]
    fn enter<R, F: FnOnce() -> R>(f: F) -> R {
        f()
    }

    #[inline(always)]
    fn call_late<R, F>(function: &fn(F) -> R, argument: F) -> R {
        function(argument)
    }

    #[cold]
    pub(super) fn detect() -> Level {
        match (has_baseline() && has_avx2(), has_avx512()) {
            (true, true) => Level::Avx512,
            (true, false) => Level::Avx2,
            (false, _) => Level::Baseline,
        }
    }

    #[inline(never)]
    pub(super) fn current() -> Level {
        let levels = [Level::Baseline, Level::Avx2, Level::Avx512];
        levels.get(usize::from(COMMON.load(Relaxed))).copied().unwrap_or_else(of_this_thread)
    }

    #[cold]
    fn of_this_thread() -> Level {
        if COMMON.load(Relaxed) == UNKNOWN {
            _ = COMMON.compare_exchange(UNKNOWN, detect() as u8, Relaxed, Relaxed);
        }
        LEVEL.get().unwrap_or_else(detect)
    }

    /// Calls `f`, compiled for the current [`Level`].
    #[inline(always)]
    pub fn vectorized<R>(f: impl FnOnce() -> R) -> R {
        vectorized_up_to(Level::Avx512, f)
    }

    /// Like [`vectorized`], for a loop that would gain too little from AVX-512 to repay a copy for it.
    #[inline(always)]
    pub fn vectorized_to_avx2<R>(f: impl FnOnce() -> R) -> R {
        if const { !cfg!(vectorises) } {
            return f();
        }
        // SAFETY: the current level is never above the one detected.
        unsafe { if current() >= Level::Avx2 { avx2(f) } else { baseline(f) } }
    }

    /// Calls `f`, compiled for the lesser of `widest` and the current [`Level`].
    #[inline(always)]
    pub(crate) fn vectorized_up_to<R>(widest: Level, f: impl FnOnce() -> R) -> R {
        // Where no loop is vectorised, more copies would only take longer to compile.
        if const { !cfg!(vectorises) } {
            return f();
        }
        // SAFETY: the current level is never above the one detected.
        unsafe {
            match current().min(widest) {
                Level::Avx512 => avx512(f),
                Level::Avx2 => avx2(f),
                Level::Baseline => baseline(f),
            }
        }
    }

    /// Like [`vectorized`], if `mul_add` is one instruction at the current [`Level`].
    #[inline(always)]
    pub fn fused<R>(f: impl FnOnce() -> R) -> Option<R> {
        // SAFETY: the current level is never above the one detected.
        unsafe {
            match current() {
                Level::Avx512 if const { cfg!(vectorises) } => Some(avx512(f)),
                Level::Avx512 | Level::Avx2 => Some(avx2(f)),
                Level::Baseline => None,
            }
        }
    }

    /// Calls `f` with kernels held to at most `level`, so that tests can reach each one.
    pub fn with_level<R>(level: Level, f: impl FnOnce() -> R) -> R {
        let best = detect();
        if level < best {
            COMMON.store(VARIES, Relaxed);
        }
        scoped(&LEVEL, Some(level.min(best)), f)
    }
}

#[cfg(not(all(feature = "std", target_arch = "x86_64", target_feature = "sse2")))]
mod dispatch {
    use super::Level;

    pub(super) use current as detect;

    #[inline]
    pub(super) fn current() -> Level {
        Level::Baseline
    }

    pub use vectorized as vectorized_to_avx2;

    /// Calls `f`. This target has one [`Level`].
    #[inline(always)]
    pub fn vectorized<R>(f: impl FnOnce() -> R) -> R {
        f()
    }

    /// Calls `f`. This target has one [`Level`].
    #[inline(always)]
    pub(crate) fn vectorized_up_to<R>(_widest: Level, f: impl FnOnce() -> R) -> R {
        f()
    }

    /// Calls `f`, if `mul_add` is one instruction on this target.
    #[inline(always)]
    pub fn fused<R>(f: impl FnOnce() -> R) -> Option<R> {
        cfg!(target_arch = "aarch64").then(f)
    }

    /// Calls `f`. This target has one [`Level`].
    pub fn with_level<R>(_level: Level, f: impl FnOnce() -> R) -> R {
        f()
    }
}

/// Asks for some bytes to be brought into the second-level cache. Any address is allowed.
#[inline(always)]
pub fn prefetch(start: *const u8, bytes: usize) {
    for line in 0..bytes.div_ceil(64) {
        let address = start.wrapping_add(64 * line);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse", not(miri)))]
        // SAFETY: the target has SSE, and a prefetch never faults.
        unsafe {
            core::arch::x86_64::_mm_prefetch(address.cast(), core::arch::x86_64::_MM_HINT_T1);
        }
        let _ = address;
    }
}

/// Has a vectorised loop work on several vectors at once, if it calls [`step`](Self::step) each turn.
///
/// A long chain of dependent steps, such as a polynomial, leaves a core half idle. LLVM interleaves
/// several turns of a large loop only if the loop has a reduction, so this is the cheapest one.
#[derive(Debug)]
pub(crate) struct Interleaver {
    tally: u8,
    step: u8,
}

impl Interleaver {
    /// Starts a loop of `len` turns.
    #[inline(always)]
    pub(crate) fn new(len: usize) -> Self {
        Self { tally: 0, step: len as u8 }
    }

    /// Counts one turn.
    #[inline(always)]
    pub(crate) fn step(&mut self) {
        self.tally ^= self.step;
    }

    /// Ends the loop.
    #[inline(always)]
    pub(crate) fn finish(self) {
        core::hint::black_box(self.tally);
    }
}
