//! What gradients and plans allocate, and how they meet files.

use nd4rs::graph::{compile, grad};
use nd4rs::prelude::*;
use nd4rs::{Result, Tensor};

use crate::allocator::{survives, taken};

#[test]
fn a_compiled_chain_allocates_only_its_result() -> Result<()> {
    const BYTES: usize = 64 << 20;
    let x = Tensor::full([BYTES / 4], 2.0, DType::F32)?;
    let chain =
        compile(|x: &Tensor| (0..5).try_fold(x.clone(), |y, _| (y * x + 1.0).abs()?.try_sub(x)));
    chain.plan(&x)?;
    let mut result = None;
    let bytes = taken(|| result = Some(chain.call(&x))).bytes;
    assert!((BYTES..BYTES + (8 << 10)).contains(&bytes), "{bytes}");
    assert_eq!(result.unwrap()?.max()?.item::<f32>()?, 33.0);
    Ok(())
}

#[test]
fn a_plan_keeps_its_buffers_for_the_next_call() -> Result<()> {
    let x = Tensor::ones([200, 500], DType::F64)?;
    let scans = compile(|x: &Tensor| (0..6).try_fold(x.clone(), |y, _| y.cumsum(0))?.sum());
    assert!(taken(|| scans.call(&x)).bytes < 3 * 800_000);
    assert!(taken(|| scans.call(&x)).bytes < 100_000);
    Ok(())
}

#[test]
fn plans_share_their_packed_weights() -> Result<()> {
    let weights = Tensor::ones([500, 500], DType::F32)?;
    let layer = compile(|x: &Tensor| x.matmul(weights.t()));
    let scaled = compile(|x: &Tensor| x.matmul((&weights * 2.0).t()));
    let [first, second] =
        [Tensor::ones([4, 500], DType::F32)?, Tensor::ones([5, 500], DType::F32)?];
    layer.call(&first)?;
    scaled.call(&first)?;
    assert!(taken(|| layer.plan(&second)).bytes < 100_000);
    // The function makes its weights again, but they are not packed again.
    assert!(taken(|| scaled.plan(&second)).bytes < 1_100_000);
    Ok(())
}

#[test]
fn a_loop_over_the_rows_takes_memory_in_proportion() -> Result<()> {
    let copy_rows = |x: &Tensor| {
        let mut out = Tensor::zeros(x.shape(), x.dtype())?;
        for row in 0..x.shape()[0] {
            let next =
                x.row(row)?.sin()? + x.take([row], 0)? + x.select(s![[row]])? * out.row(row / 2)?;
            out = out.put(s![row], &next)?.scatter(Scatter::Assign, [row / 3], next, 0)?;
        }
        out.sum()
    };
    let compiled = compile(|x| grad(x, copy_rows));
    let cost = |rows: usize| {
        let x = Tensor::ones([rows, 4096], DType::F64).unwrap();
        [taken(|| grad(&x, copy_rows).unwrap()).bytes, taken(|| compiled.call(&x).unwrap()).bytes]
    };
    for (short, long) in cost(20).into_iter().zip(cost(200)) {
        assert!(long < 13 * short, "{short} {long}");
    }
    Ok(())
}

#[test]
fn a_plan_of_a_loop_does_not_hold_each_turn() -> Result<()> {
    let x = Tensor::ones([512, 256], DType::F64)?;
    type Turn = fn(&Tensor, Tensor, usize) -> Result<Tensor>;
    let turns: [Turn; 2] = [
        |x, y, turn| (y + x.roll(turn + 1, 0)?).softmax(1),
        |x, y, turn| Ok(y + (x * turn).softmax(1)?.norm_l2()?),
    ];
    for turn in turns {
        let looped =
            compile(|x: &Tensor| (0..60).try_fold(x.sum()?, |y, number| turn(x, y, number)));
        looped.plan(&x)?;
        // Freed buffers are used again, so this counts what is live at once.
        let bytes = taken(|| looped.call(&x)).bytes;
        assert!(bytes < 20 << 20, "{bytes}");
    }
    Ok(())
}

#[test]
fn a_shared_operand_gets_no_matrix_for_each_item_of_a_batch() -> Result<()> {
    let weights = Tensor::eye(100, DType::F64)?;
    let batch = Tensor::ones([200, 100, 1], DType::F64)?;
    assert!(taken(|| grad(&weights, |w| w.matmul(&batch)?.sum()).unwrap()).bytes < 2 << 20);
    Ok(())
}

#[test]
fn a_lack_of_memory_is_an_error() -> Result<()> {
    let x = Tensor::ones([600, 500], DType::F32)?;
    let slope = |x: &Tensor| grad(x, |x| x.tanh()?.cumsum(0)?.softmax(1)?.square()?.mean());
    survives("grad", || slope(&x));
    survives("compile", || compile(slope).call(&x));
    Ok(())
}

#[cfg(feature = "npy")]
#[test]
fn saving_needs_a_detach_and_harms_no_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("x.npy");
    grad(&Tensor::from(array![1.0]), |x| {
        nd4rs::io::save(&path, x.detach())?;
        assert!(nd4rs::io::save(&path, x * 2.0).unwrap_err().to_string().contains("`detach`"));
        x.sum()
    })?;
    assert_eq!(nd4rs::io::load(&path)?.cast::<f64>(), array![1.0]);
    Ok(())
}
