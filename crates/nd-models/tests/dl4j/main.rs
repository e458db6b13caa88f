//! DL4J's zips.

mod built;
mod case;
mod damage;
mod eras;
mod exchange;
mod loading;
mod samples;
mod support;
