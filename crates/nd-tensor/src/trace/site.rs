//! Which of the user's calls is under way, so that a step or an error can point at it.

use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::Location;

use nd_index::{Error, Result};

/// A call of the user's.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The method that was called.
    pub operation: &'static str,
    /// Where it was called.
    pub location: &'static Location<'static>,
}

thread_local! {
    /// The outermost call under way. The others are those that it is made of.
    static CURRENT: Cell<Option<Site>> = const { Cell::new(None) };
    /// How many [`Pointing`]s there are.
    static POINTING: Cell<usize> = const { Cell::new(0) };
}

/// Keeps a site current while it lives, unless one already was.
struct Visit {
    is_outermost: bool,
}

impl Drop for Visit {
    #[inline(never)]
    fn drop(&mut self) {
        if self.is_outermost {
            CURRENT.set(None);
        }
    }
}

impl Site {
    /// Returns the outermost call under way, or else the caller's.
    #[track_caller]
    pub fn current(operation: &'static str) -> Self {
        CURRENT.get().unwrap_or(Self { operation, location: Location::caller() })
    }

    #[inline(never)]
    fn visit(self) -> Visit {
        let is_outermost = CURRENT.get().is_none();
        if is_outermost {
            CURRENT.set(Some(self));
        }
        Visit { is_outermost }
    }

    /// Calls `body` on behalf of this call, which has returned. Its steps and errors point here.
    pub fn revisit<R>(self, body: impl FnOnce() -> Result<R>) -> Result<R> {
        let _pointing = Pointing::start();
        let _visit = self.visit();
        body().map_err(|error| self.blame(error))
    }

    /// Calls the user's `body`, whose errors point at its own lines, or else here.
    pub fn call_back<R>(self, body: impl FnOnce() -> Result<R>) -> Result<R> {
        let _pointing = Pointing::start();
        body().map_err(|error| error.at(self.location))
    }

    /// Returns `error` in this call's name. In a trace, it also gets the place of the outermost call.
    #[cold]
    pub(crate) fn blame(self, error: Error) -> Error {
        let error = error.during(self.operation);
        if POINTING.get() == 0 { error } else { error.at(CURRENT.get().unwrap_or(self).location) }
    }
}

/// Has the errors of this thread say where they arose, while it lives. Those of a traced function come
/// out of `grad` or `compile`, far from their cause.
#[derive(Debug)]
pub(super) struct Pointing(PhantomData<*const ()>);

impl Pointing {
    pub(super) fn start() -> Self {
        POINTING.set(POINTING.get() + 1);
        Self(PhantomData)
    }
}

impl Drop for Pointing {
    fn drop(&mut self) {
        POINTING.set(POINTING.get() - 1);
    }
}

/// Returns what `body` does, as the caller's one call of `operation`.
#[track_caller]
pub(crate) fn named<R>(operation: &'static str, body: impl FnOnce() -> Result<R>) -> Result<R> {
    let site = Site { operation, location: Location::caller() };
    let _visit = site.visit();
    body().map_err(|error| site.blame(error))
}
