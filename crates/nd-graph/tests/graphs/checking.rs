//! `check_gradients`.

use nd_graph::{GradientCheck, check_gradients};
use nd_index::{DType, Result, array};
use nd_tensor::Tensor;

use crate::support::{drawn, message, vector};

#[test]
fn the_report_gives_the_worst_position() -> Result<()> {
    let x = [vector(&[1.0]), Tensor::from(array![[1.0_f32, 0.0], [3.0, 2.0]])];
    // The gradient misses half of the second term, which matters most where that is largest.
    let halved = |[a, b]: &[Tensor; 2]| Ok(a.sum()? + (b + b * b.detach()).sum()?);
    let report = GradientCheck::new().report(&x, halved)?;
    assert_eq!(
        (report.checked, report.failed, report.argument, &report.index[..]),
        (5, 3, 1, &[1, 0][..])
    );
    assert!(report.gradient == 4.0 && (report.difference - 7.0).abs() < 1e-8);
    assert!(
        message(check_gradients(&x, halved))
            .contains("3 of 5 positions fail; the worst is [1, 0] of argument 1")
    );
    Ok(())
}

#[test]
fn a_subset_follows_its_seed() -> Result<()> {
    let x = drawn(0, &[100], DType::F64);
    let worst =
        |seed| GradientCheck::new().subset(5, seed).report(&x, |x| (x + x * x.detach()).sum());
    assert_eq!(worst(1)?.checked, 5);
    assert_eq!(worst(1)?, worst(1)?);
    assert_ne!(worst(1)?.index, worst(2)?.index);
    Ok(())
}

#[test]
fn nothing_passes_by_default() {
    assert!(check_gradients(&vector(&[-1.0]), |x| x.sqrt()?.sum()).is_err());
    for check in [
        GradientCheck::new().step(0.0),
        GradientCheck::new().subset(0, 1),
        GradientCheck::new().tolerances(f64::NAN, 0.0),
    ] {
        assert!(message(check.run(&vector(&[1.0]), Tensor::sum)).contains("cannot check"));
    }
}
