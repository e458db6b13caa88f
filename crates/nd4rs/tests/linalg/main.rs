//! Products and decompositions, on every back end in the build. They are a binary of their own, so
//! that trying another back end does not rebuild the other tests.

#[cfg(any(feature = "faer", feature = "openblas"))]
#[allow(dead_code)]
#[path = "../support/allocator.rs"]
mod allocator;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod decompositions;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod eigen;
mod einsum;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod hazards;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod matrices;
mod products;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod scale;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod solves;
#[allow(dead_code, unused_imports)]
#[path = "../support/mod.rs"]
mod support;
#[cfg(any(feature = "faer", feature = "openblas"))]
mod tour;

/// Calls `check` on each back end, or once if there is none.
fn on_each_back_end(mut check: impl FnMut()) {
    #[cfg(any(feature = "faer", feature = "openblas"))]
    for backend in nd4rs::linalg::Backend::ALL {
        let _case = support::Case(format!("{backend:?}"));
        backend.scope(&mut check);
    }
    #[cfg(not(any(feature = "faer", feature = "openblas")))]
    check();
}

/// Defines tests that run on each back end, and may use `?`.
macro_rules! suite {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            let run = || -> nd4rs::Result<()> {
                $body
                Ok(())
            };
            crate::on_each_back_end(|| run().unwrap());
        }
    )*};
}

use suite;
