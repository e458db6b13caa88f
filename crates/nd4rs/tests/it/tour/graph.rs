//! Gradients and compiled functions. Needs the `tensor` feature.
use nd4rs::graph::{check_gradients, compile, grad, value_and_grad, value_and_grad_aux};
use nd4rs::{Result, Rng, Tensor, prelude::*};

#[test]
fn a_gradient_has_the_form_of_its_argument() -> Result<()> {
    let x = Tensor::from(array![1.0_f64, 2.0]);
    let slope = |x: &Tensor| grad(x, |x| x.powi(3)?.sum());
    assert_eq!(slope(&x)?.view::<f64>()?, array![3.0, 12.0]);
    assert_eq!(grad(&x, |x| slope(x)?.sum())?.view::<f64>()?, array![6.0, 12.0]);

    let scale = Tensor::from(Array::scalar(10.0_f64));
    let (value, [dx, dscale]) = value_and_grad(&[x, scale], |[x, scale]| (x * scale).sum())?;
    assert_eq!((value.item::<f64>()?, dscale.item::<f64>()?), (30.0, 3.0));
    assert_eq!(dx.view::<f64>()?, array![10.0, 10.0]);
    Ok(())
}

#[test]
fn traces_nest_and_let_other_results_out() -> Result<()> {
    let three = Tensor::from(Array::scalar(3.0_f64));
    let nested = grad(&three, |x| Ok(x * grad(&three, |y| Ok(x + y))?))?;
    assert_eq!(nested.item::<f64>()?, 1.0);

    let ((loss, doubled), slope) = value_and_grad_aux(&three, |x| Ok((x * x, 2.0 * x)))?;
    assert_eq!([loss.item::<f64>()?, doubled.item()?, slope.item()?], [9.0, 6.0, 6.0]);

    // Leaving the trace would cut the gradient, so it takes a `detach`.
    assert!(grad(&three, |x| Ok(x * x.view::<f64>()?.sum())).is_err());
    assert_eq!(grad(&three, |x| Ok(x * x.detach().view::<f64>()?.sum()))?.item::<f64>()?, 3.0);
    Ok(())
}

#[test]
fn gradients_can_be_checked_by_differences() -> Result<()> {
    let mut rng = Rng::new(12345);
    let x = Tensor::from(rng.uniform([3, 4], 0.0_f64, 1.0)?);
    let w = Tensor::from(rng.uniform([4, 5], 0.0_f64, 1.0)?);
    check_gradients(&w, |w| x.matmul(w)?.tanh()?.std(Ddof(1)))?;
    assert!(check_gradients(&w, |w| (w * w.detach()).sum()).is_err());
    Ok(())
}

#[test]
fn a_compiled_step_fits_a_line() -> Result<()> {
    let step = compile(|[x, y, w]: &[Tensor; 3]| {
        let (loss, dw) = value_and_grad(w, |w| (x.matmul(w)? - y).square()?.mean())?;
        Ok([loss, w - 0.1 * dw])
    });
    let x = Tensor::from(array![[1.0_f32, 0.0], [1.0, 1.0], [1.0, 2.0]]);
    let y = Tensor::from(array![1.0_f32, 3.0, 5.0]);
    let mut w = Tensor::zeros([2], DType::F32)?;
    for _ in 0..500 {
        [_, w] = step.call(&[x.clone(), y.clone(), w])?;
    }
    assert!(w.view::<f32>()?.allclose(array![1.0, 2.0], 0.0, 1e-3));

    // Other shapes or dtypes are traced anew.
    let [loss, _] = step.call(&[x.slice(s![..1])?, y.slice(s![..1])?, w])?;
    assert!(loss.item::<f32>()? < 1e-5);
    Ok(())
}

#[test]
fn a_value_cannot_be_read_while_compiling() {
    let branching = compile(|x: &Tensor| if x.item::<f64>()? > 0.0 { x.sqrt() } else { x.abs() });
    assert!(branching.call(&Tensor::from(Array::scalar(4.0_f64))).is_err());
}
