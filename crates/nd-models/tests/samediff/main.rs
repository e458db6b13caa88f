//! SameDiff files. Those in `fixtures` were written by ND4J 1.0.0-M2.1, through `SameDiffs.java` in `xtask/interop`.

mod agreement;
mod case;
mod damage;
mod forge;
mod running;
