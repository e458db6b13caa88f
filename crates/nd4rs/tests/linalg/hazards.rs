//! What could crash or hang a decomposition: a small stack, a held lock, a `fork`, no memory.

use std::sync::Mutex;

use nd4rs::linalg::{Backend, Triangle};
use nd4rs::prelude::*;
use rayon::prelude::*;

use crate::allocator::survives;
use crate::suite;
use crate::support::*;

/// Returns a symmetric, positive definite matrix.
fn definite(n: usize) -> Array<f64> {
    Array::from_fn([n, n], |i| {
        if i[0] == i[1] { n as f64 } else { ((i[0] * i[1] + i[0] + i[1]) as f64).sin() }
    })
}

suite! {
    fn a_small_stack_is_enough() {
        let backend = Backend::current();
        let work = move || backend.scope(|| {
            for n in [100, 300, 700] {
                let a = definite(n);
                assert!(a.matmul(&a.inv()?)?.allclose(Array::eye(n), 0.0, 1e-12));
                assert!(a.cholesky()?.solve(&a)?.allclose(Array::eye(n), 0.0, 1e-12));
            }
            Ok::<_, nd4rs::Error>(())
        });
        std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap()?;
    }

    fn a_lock_may_be_held_inside_a_parallel_iterator() {
        let backend = Backend::current();
        let ones = Array::<Complex32>::ones([512, 512]);
        let total = Mutex::new(Complex32::ZERO);
        in_pool(4, || (0..8).into_par_iter().for_each(|_| {
            let mut total = total.lock().unwrap();
            *total += backend.scope(|| ones.matmul(&ones)).unwrap()[[7, 7]];
        }));
        assert_eq!(total.into_inner().unwrap().re, 8.0 * 512.0);
    }

    fn each_failed_allocation_is_an_error() {
        let a = definite(370);
        let b = Array::<f64>::ones([370, 370]);
        let tall = a.reshape([INFER, 10])?.cast::<f32>();
        survives("eigh", || a.eigh(Triangle::Lower));
        survives("svd", || a.svd());
        survives("qr", || a.qr()?.solve(&b));
        survives("solve", || a.solve(&b));
        survives("cholesky", || a.cholesky()?.solve(&b));
        survives("eig", || a.eig());
        survives("pinv", || tall.pinv());
        survives("lstsq", || tall.lstsq(&tall));
        survives("matrix_power", || a.matrix_power(-3));
    }
}

/// A child has none of its parent's threads. OpenBLAS sees to its own.
#[cfg(all(target_os = "linux", feature = "faer"))]
#[test]
fn a_forked_child_decomposes_alone() {
    let a = definite(400);
    let factor = || Backend::Faer.scope(|| a.cholesky().map(|factor| factor.l()));
    let wanted = factor().unwrap();
    // A helper that was running at the fork could hold a lock for ever.
    std::thread::sleep(std::time::Duration::from_millis(100));
    // SAFETY: the child only computes, and then exits without unwinding into the test harness.
    let status = unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            libc::_exit(i32::from(!factor().is_ok_and(|l| l.allclose(&wanted, 0.0, 1e-12))));
        }
        let mut status = -1;
        libc::waitpid(child, &raw mut status, 0);
        status
    };
    assert_eq!(status, 0);
}

/// LAPACK gives the size of its workspace as an `f32`, which is rounded down for this order.
#[cfg(feature = "openblas")]
#[test]
fn a_workspace_beyond_a_single_s_integers() {
    let values = Array::from_fn([2895], |i| i[0] as f32);
    let eigh = Backend::OpenBlas.scope(|| values.diag(0)?.eigh(Triangle::Lower)).unwrap();
    assert!(eigh.values.allclose(&values, 1e-6, 0.0));
}
