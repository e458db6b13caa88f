//! Training: the rules of one step, and the loop over them.

pub(crate) mod learning;
pub(crate) mod schedule;
pub(crate) mod step;
mod trainer;
pub(crate) mod updater;

pub use self::learning::{Clipping, Learning, Penalty, clip_norm};
pub use self::schedule::Schedule;
pub use self::trainer::{History, Progress, Trainer};
pub use self::updater::{Updater, UpdaterState};
