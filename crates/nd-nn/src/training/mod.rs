//! Training: the rules of one step, and the loop over them.

mod learning;
mod schedule;
mod step;
mod trainer;
mod updater;

pub use self::learning::{Clipping, Learning, Penalty};
pub use self::schedule::Schedule;
pub use self::trainer::{History, Progress, Trainer};
pub use self::updater::{Updater, UpdaterState};
