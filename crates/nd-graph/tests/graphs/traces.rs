//! How traces nest, what may leave them, and what their errors say.

use std::collections::{BTreeMap, HashMap};

use nd_graph::{
    check_gradients, compile, grad, jacobian, value_and_grad, value_and_grad_aux, vjp,
    with_gradient,
};
use nd_index::{AnyArray, DType, ErrorKind, Result, array, s};
use nd_tensor::Tensor;

use crate::support::{elements, message, number, vector};

#[test]
fn traces_nest() -> Result<()> {
    let three = number(3.0);
    let value = |result: Result<Tensor>| result?.item::<f64>();
    assert_eq!(value(grad(&three, |x| Ok(x * grad(&three, |y| Ok(x + y))?)))?, 1.0);
    assert_eq!(value(grad(&three, |x| Ok(x * grad(x, |y| Ok(x * y))?)))?, 6.0);
    // What the inner function lets out still records outside.
    assert_eq!(
        value(grad(&three, |x| Ok(value_and_grad_aux(&three, |y| Ok((y * y, x * y)))?.0.1)))?,
        3.0
    );
    assert_eq!(value(grad(&three, |x| grad(x, |y| Ok(y * (x * y).detach()))))?, 0.0);
    Ok(())
}

#[test]
fn a_compiled_function_runs_inline_on_recording_tensors() -> Result<()> {
    let three = number(3.0);
    let half_cut = compile(|x: &Tensor| Ok(x * x.detach()));
    half_cut.call(&three)?;
    assert_eq!(grad(&three, |x| half_cut.call(x))?.item::<f64>()?, 3.0);
    assert_eq!(compile(|x| half_cut.call(x)).call(&three)?.item::<f64>()?, 9.0);

    let captures = |x: &Tensor| {
        let scale = compile(|y: &Tensor| Ok([x * y, x.clone()]));
        let [product, same] = scale.call(&number(2.0))?;
        Ok(product + same + &scale.call(&number(10.0))?[0])
    };
    assert_eq!(grad(&three, captures)?.item::<f64>()?, 13.0);
    assert_eq!(compile(captures).call(&three)?.item::<f64>()?, 39.0);
    Ok(())
}

#[test]
fn no_gradient_is_cut_in_silence() -> Result<()> {
    let x = vector(&[1.0, -2.0]);
    grad(&x, |x| {
        let ways_out = [
            message(x.view::<f64>()),
            message(x.cast::<f32>()),
            message(x.clone().into_array::<f64>()),
            message(AnyArray::try_from(x.t())),
        ];
        assert!(ways_out.iter().all(|text| text.contains("`detach`")), "{ways_out:?}");
        assert_eq!(x.detach().view::<f64>()?, array![1.0, -2.0]);
        assert_eq!(x.less(0)?.view::<bool>()?, array![false, true]);
        assert_eq!(x.to_string(), x.detach().to_string());
        x.sum()
    })?;
    let branching =
        |x: &Tensor| if x.sum()?.item::<f64>()? < 0.0 { x.square()?.sum() } else { x.sum() };
    assert_eq!(elements(&grad(&x, branching)?), [2.0, -4.0]);
    assert_eq!(elements(&grad(&x, |x| x.mask_select(x.less(0)?)?.sum())?), [0.0, 1.0]);
    Ok(())
}

#[test]
fn nothing_is_read_while_compiling() {
    let x = vector(&[1.0]);
    let readers: [fn(&Tensor) -> Result<Tensor>; 5] = [
        |x| x.try_mul(x.item::<f64>()?),
        |x| Ok(x.detach().cast::<f64>()?.into()),
        |x| grad(x, |x| x.try_mul(x.item::<f64>()?)),
        |x| Ok(if *x == vector(&[1.0]) { -x } else { x.clone() }),
        |x| x.select(s![x.greater(0)?]),
    ];
    for reader in readers {
        assert!(message(compile(reader).call(&x)).contains("cannot be read while compiling"));
    }
}

#[test]
fn a_tensor_that_escapes_gives_an_error() -> Result<()> {
    let x = vector(&[1.0]);
    let mut of_grad = None;
    grad(&x, |x| of_grad.insert(x.exp()?).sum())?;
    let of_plan = std::cell::OnceCell::new();
    compile(|x: &Tensor| of_plan.get_or_init(|| x.clone()).sum()).call(&x)?;
    for escaped in [of_grad.unwrap(), of_plan.into_inner().unwrap()] {
        let texts = [
            message(escaped.t().try_add(1)),
            message(escaped.item::<f64>()),
            message(escaped.detach().view::<f64>()),
            message(grad(&x, |x| x.try_mul(&escaped))),
            message(grad(&x, |_| Ok(escaped.clone()))),
            message(compile(|_: &Tensor| Ok(escaped.clone())).call(&x)),
            message(compile(Tensor::sum).call(&escaped)),
        ];
        assert!(texts.iter().all(|text| text.contains("escaped")), "{texts:?}");
    }
    Ok(())
}

#[test]
fn a_gradient_has_the_structure_and_the_dtypes_of_its_arguments() -> Result<()> {
    let weights = HashMap::from([
        ("used", Tensor::from(array![2.0_f32])),
        ("unused", Tensor::ones([2], DType::F16)?),
    ]);
    let arguments = (weights, vec![Some(number(3.0)), None]);
    let (weights, rest) =
        grad(&arguments, |(weights, rest)| (&weights["used"] * rest[0].as_ref().unwrap()).sum())?;
    assert_eq!(weights["used"].view::<f32>()?, array![3.0]);
    assert_eq!(weights["unused"], Tensor::zeros([2], DType::F16)?);
    assert_eq!(rest, [Some(number(2.0)), None]);
    Ok(())
}

#[test]
fn only_real_floats_have_gradients() {
    let x = vector(&[1.0, 2.0]);
    let kind = |result: Result<Tensor>| result.unwrap_err().kind().clone();
    assert_eq!(kind(grad(&array![1, 2].into(), Tensor::sum)), ErrorKind::DType);
    assert_eq!(kind(grad(&x, |x| x.fft(0)?.sum())), ErrorKind::DType);
    assert_eq!(kind(grad(&x, Tensor::argmax)), ErrorKind::DType);
    assert!(message(grad(&x, Tensor::exp)).contains("a loss of one element"));
}

#[test]
fn an_error_points_at_the_line() {
    #[track_caller]
    fn check<T>(result: Result<T>, start: &str) {
        let text = message(result);
        let place = format!("traces.rs:{}:", std::panic::Location::caller().line());
        assert!(text.starts_with(start) && text.contains(&place), "{text}");
    }
    let x = &Tensor::zeros([2, 3], DType::F32).unwrap();
    let eye = &Tensor::zeros([2, 2], DType::F32).unwrap();
    check(grad(x, |x| x.matmul(x)), "matmul: cannot multiply [2, 3] by [2, 3]");
    check(grad(x, |x| x.try_add(x.t())), "add: cannot broadcast [2, 3] with [3, 2]");
    check(grad(x, |_| x.try_add(x.t())), "add: cannot broadcast");
    check(compile(|x: &Tensor| x.sum_axis(2)).call(x), "sum_axis: axis 2");
    check(compile(|x: &Tensor| x.take([9], 0)).call(x), "take: on f32[2, 3] and i64[1]");
    check(compile(|x: &Tensor| x.inv()).call(eye), "inv: on f32[2, 2]");
    check(grad(eye, |x| Ok(x.slogdet()?.ln_abs)), "slogdet: in its gradient");
    check(grad(x, |_| compile(|x: &Tensor| x.inv()).call(eye)), "inv: on");
    check(grad(x, |x| x.fft(0)?.real().sum()), "fft: it has no gradient rule");
    assert!(!message(x.matmul(x)).contains("traces.rs"));
}

#[test]
fn a_pullback_serves_many_vectors() -> Result<()> {
    let x = vector(&[1.0, 2.0]);
    let (results, pullback) = vjp(&x, |x| Ok((x.square()?, x.argmax()?, x.sum()?)))?;
    assert_eq!(
        elements(&pullback.apply(&(vector(&[1.0, 0.0]), results.1.clone(), number(0.0)))?),
        [2.0, 0.0]
    );
    assert_eq!(
        elements(&pullback.apply(&(vector(&[0.0, 1.0]), results.1.clone(), number(5.0)))?),
        [5.0, 9.0]
    );
    assert!(
        message(pullback.apply(&(number(1.0), results.1, number(0.0))))
            .contains("must be (f64[2], i64[], f64[])")
    );

    let named = BTreeMap::from([("a", x), ("b", number(3.0))]);
    let blocks = jacobian(&named, |it| Ok(it["a"].square()? * &it["b"]))?;
    assert_eq!(blocks["a"].view::<f64>()?, array![[6.0, 0.0], [0.0, 12.0]]);
    assert_eq!(blocks["b"].view::<f64>()?, array![1.0, 4.0]);
    Ok(())
}

#[test]
fn a_rule_of_one_s_own_holds_to_any_order() -> Result<()> {
    fn cube(x: &Tensor) -> Result<Tensor> {
        let on_views = |x: &Tensor| Ok(x.view::<f64>()?.map(|x| x * x * x).into());
        with_gradient(x, on_views, |x, cubed, g| Ok(3.0 * g * cubed / x))
    }
    let two = number(2.0);
    assert_eq!(value_and_grad(&two, cube)?, (number(8.0), number(12.0)));
    assert_eq!(grad(&two, |x| grad(x, cube))?, number(12.0));
    check_gradients(&two, cube)?;

    let reversed = |x: &Tensor| with_gradient(x, |x| Ok(x.clone()), |_, _, g| Ok(-g));
    assert_eq!(compile(|x| grad(x, |x| reversed(x)?.square())).call(&two)?, number(-4.0));
    assert_eq!(grad(&two, |x| compile(reversed).call(x))?, number(-1.0));

    let misshapen = grad(&two, |x| with_gradient(x, Tensor::exp, |_, _, g| g.expand_dims(0)));
    assert!(message(misshapen).contains("are (f64[1]), but must be (f64[])"));
    let complex = |x: &Tensor| {
        with_gradient(x, |x| x.to_dtype(DType::Complex64), |x, _, _| Ok(x.clone()))?.abs()
    };
    assert!(message(grad(&two, complex)).contains("complex numbers"));
    let faulty = grad(&two, |x| with_gradient(x, Tensor::exp, |_, _, g| g.sum_axis(3)));
    assert!(message(faulty).starts_with("sum_axis"));
    let capturing = grad(&two, |x| with_gradient(x, |y| Ok(x * y), |_, _, g| Ok(g.clone())));
    assert!(message(capturing).contains("not among its arguments"));
    Ok(())
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    const STEPS: usize = 100_000;
    let work = || {
        // It turns by a small angle each time, so the result and its gradient are known.
        let chain = |x: &Tensor| {
            (0..STEPS / 4)
                .try_fold(x.clone(), |x, _| (x.flip(0)? * [-1e-5, 1e-5] + x).reshape([2]))?
                .index_axis(0, 0)
        };
        let x = vector(&[1.0, 0.0]);
        let step = nd_index::Complex64::new(1.0, 1e-5).powu(STEPS as u32 / 4);
        for (value, gradient) in
            [value_and_grad(&x, chain)?, compile(|x| value_and_grad(x, chain)).call(&x)?]
        {
            crate::support::assert_close(&value, &number(step.re), 1e-10, "");
            crate::support::assert_close(&gradient, &vector(&[step.re, -step.im]), 1e-10, "");
        }
        Result::<()>::Ok(())
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap().unwrap();
}
