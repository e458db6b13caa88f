//! What planning does, as the plan shows it.

use nd_graph::{compile, value_and_grad};
use nd_index::{DType, Keep, Result, s, with_threads};
use nd_linalg::Sliding;
use nd_tensor::Tensor;
use nd_tensor::op::Product;

use crate::support::{assert_close, drawn};

type Function<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;

fn plan_of(x: &Tensor, function: impl Fn(&Tensor) -> Result<Tensor>) -> String {
    let compiled = compile(&function);
    let tolerance = if x.dtype() == DType::F32 { 1e-5 } else { 1e-13 };
    assert_close(&compiled.call(x).unwrap(), &function(x).unwrap(), tolerance, "");
    compiled.plan(x).unwrap().to_string()
}

#[test]
fn dead_repeated_and_constant_work_is_gone() {
    let weights = drawn(1, &[4], DType::F64);
    let plan = plan_of(&drawn(0, &[4], DType::F64), |x| {
        x.sorted(0)?;
        Ok((x * 2.0).cumsum(0)? * (x * 2.0).cumsum(0)? + weights.exp()?.softmax(0)?)
    });
    let counts = ["Sort", "Cumsum", "Softmax", "Exp", "Fused[Mul, Add]"]
        .map(|name| plan.matches(name).count());
    assert_eq!(counts, [0, 1, 0, 0, 1], "{plan}");
}

#[test]
fn a_chain_may_have_several_results_and_dtypes() -> Result<()> {
    let update = |[w, g, m, v]: &[Tensor; 4]| {
        let m = 0.9 * m + 0.1 * g;
        let v = 0.99 * v.abs()? + 0.01 * g.to_dtype(DType::F16)?.square()?;
        Ok([nd_tensor::where_(g.less(0)?, w, w - &m / (v.sqrt()? + 1e-8))?, m, v])
    };
    let arguments = [0, 1, 2, 3].map(|seed| drawn(seed, &[3001], DType::F32));
    assert_eq!(compile(update).plan(&arguments)?.step_count(), 1);
    assert_eq!(compile(update).call(&arguments)?, update(&arguments)?);
    Ok(())
}

#[test]
fn an_integer_division_by_zero_is_still_refused() -> Result<()> {
    let divide = compile(|x: &Tensor| x.try_add(1)?.try_div(x)?.try_mul(2));
    assert!(divide.call(&Tensor::zeros([3], DType::I32)?).is_err());
    Ok(())
}

#[test]
fn a_product_by_constant_weights_is_right_once_they_are_packed() {
    for dtype in [DType::F32, DType::F64] {
        for [rows, depth, cols] in [
            [4, 128, 8],
            [7, 33, 131],
            [90, 400, 200],
            [5, 30_000, 9],
            [300, 64, 17],
            [6, 100, 1100],
        ] {
            let weights = drawn(1, &[cols, depth], dtype);
            let x = drawn(0, &[depth, rows, 2], dtype).t();
            let plan = plan_of(&x, |x| x.matmul(weights.t()));
            #[cfg(target_arch = "x86_64")]
            assert_eq!(plan.contains("Packed"), is_x86_feature_detected!("fma"), "{plan}");
            assert!(plan.contains("constant"));
        }
    }
}

#[test]
fn weights_that_many_products_take_are_packed_once_in_each_call() {
    let x = drawn(0, &[7, 70], DType::F64);
    let steps = |count: usize| {
        let function = |w: &Tensor| (0..count).try_fold(x.clone(), |x, _| x.matmul(w.t())?.tanh());
        plan_of(&(drawn(1, &[70, 70], DType::F64) / 8.0), function)
    };
    let packs = usize::from(Product::packing(DType::F64).is_some());
    assert_eq!(
        [steps(5).matches("Panels").count(), steps(2).matches("Panels").count()],
        [packs, 0]
    );
}

#[test]
fn a_convolution_does_the_steps_for_each_filter_that_follow_it() -> Result<()> {
    let each = |seed| drawn(seed, &[6, 1, 1], DType::F32);
    let x = drawn(0, &[2, 6, 9, 11], DType::F32);
    for (groups, channels) in [(1, 6), (6, 1), (2, 3)] {
        let weights = drawn(1, &[6, channels, 3, 3], DType::F32);
        let conv = |x: &Tensor| x.conv(&weights, &Sliding::new().groups(groups).padding(1));
        let cases: [(Function<'_>, &str); 7] = [
            (&|x| (each(2) * conv(x)? + each(3)).relu(), "[Mul, Add, Relu]"),
            (
                &|x| (conv(x)? + 0.5).maximum(each(2))?.relu()?.minimum(0.7),
                "[Add, Maximum, Relu, Minimum]",
            ),
            (&|x| Ok((conv(x)? + each(2)) * each(3)), "[Add]"),
            (&|x| conv(x)?.minimum(0.1)?.relu(), "[Minimum]"),
            (&|x| Ok(conv(x)? + drawn(2, &[11], DType::F32)), ""),
            (&|x| Ok(conv(x)? + drawn(2, &[1, 1, 1, 1, 1], DType::F32)), ""),
            (&|x| conv(x).and_then(|y| y.relu()?.try_add(y)), ""),
        ];
        for (function, stages) in cases {
            let plan = plan_of(&x, function);
            assert_eq!(plan.contains("FinishedConv"), !stages.is_empty(), "{plan}");
            assert!(plan.contains(&format!("}}, {stages})")) || stages.is_empty(), "{plan}");
        }
        let spoilt = x.clone().put(s![0, 0, 4, 4], f32::NAN)?;
        let bounded = |x: &Tensor| conv(x)?.relu()?.minimum(6);
        assert_eq!(compile(bounded).call(&spoilt)?.is_nan()?, conv(&spoilt)?.is_nan()?);
    }
    Ok(())
}

#[test]
fn bands_keep_the_order_in_which_a_row_lies() -> Result<()> {
    let x = drawn(0, &[70, 5, 12, 40], DType::F64).permute([0, 2, 3, 1])?;
    let centre = |x: &Tensor| (x - x.mean_axis(Keep(2))?).exp();
    assert!(plan_of(&x, centre).contains("Bands of"));
    assert_eq!(compile(centre).call(&x)?.strides(), x.strides());
    Ok(())
}

#[test]
fn reductions_and_products_join_their_chains() {
    let x = drawn(0, &[2501, 130], DType::F64);
    let w = drawn(1, &[130], DType::F64);
    let layer = drawn(2, &[130, 20], DType::F64);
    let functions: [Function<'_>; 7] = [
        &|x| {
            let centred = x - x.mean_axis(Keep(1))?;
            (&centred * centred.square()?.mean_axis(Keep(1))?.rsqrt()? * &w).gelu()
        },
        &|x| (x * 3.0).exp()?.mean(),
        &|x| x.sin()?.max_axis(0),
        &|x| (x.slice(s![..;-1])? - &w).softmax(1)?.sum_axis(Keep(0)),
        &|x| (x.matmul(&layer)? + 1.0).relu(),
        &|x| x.t().matmul(x.matmul(&w)?.sigmoid()?),
        &|x| {
            value_and_grad(x, |x| x.var_axis(nd_linalg::Ddof(0), 1)?.sqrt()?.sum())
                .map(|(loss, slope)| slope * loss)
        },
    ];
    for function in functions {
        let plan = plan_of(&x, function);
        assert_eq!(plan.matches("Bands of").count(), 1, "{plan}");
    }
    let sum = compile(|x: &Tensor| x.exp()?.sum());
    assert_eq!(with_threads(1, || sum.call(&x)).unwrap(), sum.call(&x).unwrap());
}

#[test]
fn each_thread_takes_some_rows_through_the_steps_of_a_recurrence() -> Result<()> {
    let steps = drawn(0, &[12, 27, 192], DType::F64);
    let last_state = |weights: &Tensor| {
        let mut state = Tensor::ones([27, 96], DType::F64)?;
        for step in steps.unstack(0)? {
            let gates = (state.matmul(weights)? + step).split(2, 1)?;
            state = gates[0].sigmoid()? * gates[1].tanh()? - state * 0.5;
        }
        Ok(state)
    };
    let slope = |weights: &Tensor| Ok(value_and_grad(weights, |w| last_state(w)?.sum())?.1);
    let weights = drawn(1, &[96, 192], DType::F64) * 0.05;
    for function in [&last_state as Function<'_>, &slope] {
        let plan = plan_of(&weights, function);
        assert_eq!(
            plan.contains("A band for each thread"),
            Product::packing(DType::F64).is_some(),
            "{plan}"
        );
        assert_eq!(with_threads(1, || plan_of(&weights, function)), plan);
    }
    Ok(())
}

#[test]
fn a_plan_is_printed_drawn_and_timed() -> Result<()> {
    let compiled = compile(|x: &Tensor| (x.exp()? + 1.0).cumsum(0));
    let line = line!() - 1;
    let x = drawn(0, &[3], DType::F32);
    let plan = compiled.plan(&x)?;
    let text = plan.to_string();
    let lines = Vec::from_iter(text.lines().map(|line| line.split("  at ").next().unwrap()));
    assert_eq!(
        lines,
        [
            "%0: f32[3] = argument",
            "%1: f32[] = constant",
            "%2: f32[3] = Fused[Exp, Add](%0, %1)",
            "%3: f32[3] = Cumsum along 0(%2)",
            "return %3"
        ]
    );
    assert!(text.contains(&format!("plans.rs:{line}:")));
    assert!(
        plan.to_dot().starts_with("digraph")
            && plan.to_dot().contains("step0 -> step1 [label=\"f32[3]\"];")
    );
    let profile = compiled.profile(&x)?;
    assert_eq!((profile.times.len(), profile.to_string().lines().count()), (2, 3));

    let quoting = compile(|x: &Tensor| nd_tensor::einsum("i->", [x])).plan(&x)?.to_dot();
    assert!(quoting.contains(r#"Einsum(\"i->\")"#), "{quoting}");
    Ok(())
}

#[test]
fn bands_keep_views_small_values_and_transposed_operands_right() -> Result<()> {
    let x = drawn(0, &[8192, 32], DType::F64);
    let spread =
        |x: &Tensor| x.exp()?.sum_axis(Keep(1))?.broadcast_to([8192, 1 << 30])?.slice(s![.., ..2]);
    assert!(plan_of(&x, spread).contains("Broadcast"));
    let widened =
        |x: &Tensor| x.exp()?.sum_axis(Keep(1))?.broadcast_to([8192, 64])?.reshape([8192, 8, 8]);
    assert_eq!(plan_of(&x, widened).matches("Broadcast").count(), 2);
    assert!(
        plan_of(&drawn(0, &[512, 512], DType::F64).t(), |x| (x - x.mean_axis(Keep(1))?)
            .max_axis(0))
        .contains("Bands")
    );
    let faint = Tensor::full([1 << 20], 1e-44, DType::F32)?;
    assert_eq!(compile(|x: &Tensor| x.abs()?.mean()).call(&faint)?, faint.mean()?);
    Ok(())
}
