//! Reusing buffers.

use nd4rs::prelude::*;
use nd4rs::{Result, Rng, Workspace};

use crate::allocator::taken;
use crate::support::*;

#[test]
fn a_warm_loop_allocates_no_buffers() {
    let (x, workspace) = (Array::<f32>::ones([400, 300]), Workspace::new());
    let step = || -> Result<f32> {
        let noisy = &x + Rng::new(1).normal(x.shape(), 0.0, 1.0)?;
        let shares = (&noisy - noisy.mean_axis(Keep(0))?).tanh().softmax(-1)?;
        Ok((shares.t().to_owned() + Array::zeros([300, 400])).sum())
    };
    assert!(taken(|| workspace.scope(step)).bytes > size_of::<f32>() * x.len());
    let cold = workspace.stats();
    assert_eq!(taken(|| (0..3).map(|_| workspace.scope(step).unwrap()).sum::<f32>()).count, 0);
    assert_eq!(
        (workspace.stats().allocated, workspace.stats().bytes_held),
        (cold.allocated, cold.bytes_held)
    );
}

#[test]
fn reused_buffers_leak_no_old_values() {
    let (input, workspace) =
        (array![[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]], Workspace::new());
    for _ in 0..100 {
        workspace.scope(|| {
            drop(Array::full([10], 7.0));
            assert_eq!(Array::<f64>::zeros([10]).sum(), 0.0);
            assert_eq!(input.cast::<bool>().cast::<f64>().to_owned(), input);
        });
    }
    assert!(workspace.stats().reused > 400);
}

#[test]
fn the_cap_holds_and_the_oldest_goes_first() {
    let workspace = Workspace::with_cap(1000);
    workspace.scope(|| [400, 401, 402, 2000].map(|len| drop(Array::<u8>::zeros([len]))));
    let stats = workspace.stats();
    assert_eq!(
        (stats.bytes_held, stats.peak_bytes_held, stats.evicted, stats.allocated),
        (803, 803, 2, 4)
    );
    workspace.clear();
    assert_eq!(workspace.stats().bytes_held, 0);
}

#[test]
fn scopes_nest_and_end_even_on_a_panic() {
    let (outer, inner) = (Workspace::new(), Workspace::new());
    let make = |len| drop(Array::<u8>::zeros([len]));
    outer.scope(|| {
        assert!(panic_message(|| inner.scope(|| Array::<u8>::zeros([1])[1])).starts_with("index"));
        make(10);
    });
    make(100);
    assert_eq!((inner.stats().bytes_held, outer.stats().bytes_held), (1, 10));
}

#[test]
fn arrays_and_workspaces_move_between_threads() {
    let workspace = Workspace::new();
    let kept = workspace.scope(|| Array::<i32>::ones([1000]));
    let shared = workspace.clone();
    drop(workspace);
    let held = std::thread::spawn(move || {
        shared.scope(move || kept.sum()) + shared.stats().bytes_held as i64
    });
    assert_eq!(held.join().unwrap(), 1000 + 4000);
}

#[test]
fn helper_threads_use_the_caller_s_workspace() {
    let (work, workspace) =
        (Array::<u8>::ones([64]).broadcast_to([1 << 14, 64]).unwrap().to_owned(), Workspace::new());
    let allocate = |i: &[usize], _| (i[1] == 0).then(|| Array::<u8>::zeros([8])).map_or((), drop);
    in_pool(4, || workspace.scope(|| Zip::new(&work).unwrap().for_each_indexed(allocate)));
    assert_eq!(workspace.stats().reused + workspace.stats().allocated, 1 << 14);
}

#[test]
fn small_buffers_pass_by_a_workspace_for_large_ones() {
    let workspace = Workspace::new().for_large_buffers();
    for len in [100, 1 << 20, 100, 1 << 20] {
        workspace.scope(|| drop(Array::<u8>::ones([len])));
    }
    let stats = workspace.stats();
    assert_eq!((stats.allocated, stats.reused, stats.bytes_held), (1, 1, 1 << 20));
}
