//! The plans of recent transforms. A planner of rustfft's would keep every plan for ever.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

/// How many plans are kept.
const KEPT: usize = 16;

/// A length, and whether the transform is an inverse one. The plan's type tells the rest.
type Key = (usize, bool);

/// The most recent is last.
type Plans = Vec<(Key, Box<dyn Any + Send>)>;

static PLANS: Mutex<Plans> = Mutex::new(Vec::new());

fn lock() -> MutexGuard<'static, Plans> {
    PLANS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the plan for `key`, if it is at hand.
pub(super) fn kept<P: Any + Clone>(key: Key) -> Option<P> {
    let mut plans = lock();
    let place = plans.iter().position(|(own, plan)| *own == key && plan.is::<P>())?;
    plans[place..].rotate_left(1);
    plans.last()?.1.downcast_ref().cloned()
}

/// Returns the plan for `key`, which `make` makes unless it is at hand.
pub(super) fn plan<P: Any + Send + Clone>(key: Key, make: impl FnOnce() -> P) -> P {
    if let Some(plan) = kept(key) {
        return plan;
    }
    // Planning is slow, and other threads need not wait for it.
    let plan = make();
    let mut plans = lock();
    if plans.len() == KEPT {
        plans.remove(0);
    }
    plans.push((key, Box::new(plan.clone())));
    plan
}

pub(super) fn complex_plan<R: FftNum>(len: usize, is_inverse: bool) -> Arc<dyn Fft<R>> {
    let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
    plan((len, is_inverse), || FftPlanner::new().plan_fft(len, direction))
}
