//! Each operation's first and second derivatives, against central differences.

use std::collections::BTreeSet;

use nd_graph::{GradientCheck, compile, grad};
use nd_index::{Array, DType, Order, Result, Selector};
use nd_random::Rng;
use nd_tensor::Tensor;
use nd_tensor::trace::{Purpose, Recorder};

use crate::cases::{self, Case};
use crate::support::{assert_close, message};

fn arguments(case: &Case, seed: u64) -> Vec<Tensor> {
    let mut rng = Rng::new(seed);
    case.shapes.iter().map(|&shape| rng.uniform(shape, 0.1, 0.9).unwrap().into()).collect()
}

/// Returns the same values, column-major, reversed and with gaps between them.
fn scrambled(x: &Tensor) -> Result<Tensor> {
    let backwards = vec![Selector::stepped(.., -2); x.rank()];
    let doubled = Vec::from_iter(x.shape().iter().map(|len| 2 * len));
    Tensor::zeros(doubled, x.dtype())?.put(&backwards, x)?.to_order(Order::F)?.slice(&backwards)
}

/// Weights each element differently, and bends so that even a linear operation has a second derivative.
fn loss(y: &Tensor) -> Result<Tensor> {
    let weights = Array::from(Vec::from_iter((0..y.len()).map(|i| (1.0 + 2.3 * i as f64).sin())));
    let weights = Tensor::from(weights).reshape(y.shape())?.to_dtype(y.dtype())?;
    (weights * (y + y.atan()?)).sum()
}

fn check(case: &Case) -> Result<()> {
    let first = |x: &Vec<Tensor>| loss(&(case.function)(x)?);
    let second = |x: &Vec<Tensor>| {
        grad(x, first)?.iter().try_fold(Tensor::scalar(0, DType::F64)?, |sum, g| Ok(sum + loss(g)?))
    };
    let plain = arguments(case, 1);
    let odd = arguments(case, 2).iter().map(scrambled).collect::<Result<Vec<_>>>()?;
    for x in [&plain, &odd] {
        let check = GradientCheck::new().step(1e-6);
        check.subset(24, 0).run(x, first).map_err(|error| error.context("first"))?;
        check.subset(8, 0).run(x, second).map_err(|error| error.context("second"))?;
    }

    let wanted = grad(&plain, first)?;
    let singles = plain.iter().map(|x| x.to_dtype(DType::F32)).collect::<Result<Vec<_>>>()?;
    let is_random = case.text.contains("random");
    for (found, wanted) in grad(&singles, first)?.iter().zip(&wanted).filter(|_| !is_random) {
        assert_close(found, &wanted.to_dtype(DType::F32)?, 1e-3, case.text);
    }
    let halves = plain.iter().map(|x| x.to_dtype(DType::BF16)).collect::<Result<Vec<_>>>()?;
    assert!(grad(&halves, first)?.iter().all(|g| g.dtype() == DType::BF16));

    let needs_values =
        ["mask_select", "unique", "repeat_each"].iter().any(|name| case.text.contains(name));
    match compile(|x| grad(x, first)).call(&plain) {
        Ok(found) => found
            .iter()
            .zip(&wanted)
            .for_each(|(found, wanted)| assert_close(found, wanted, 1e-12, case.text)),
        Err(error) if needs_values => {
            assert!(error.to_string().contains("shape depends on values"))
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

fn check_all(cases: Vec<Case>) {
    let failures =
        cases.iter().filter_map(|case| Some(format!("{}: {}", case.text, check(case).err()?)));
    assert_eq!(Vec::from_iter(failures).join("\n"), "");
}

#[test]
fn of_elementwise_operations() {
    check_all(cases::elementwise());
}

#[test]
fn of_moves() {
    check_all(cases::moves());
}

#[test]
fn of_reductions_and_scans() {
    check_all(cases::reductions());
}

#[test]
fn of_products_and_decompositions() {
    check_all(cases::products());
}

#[test]
fn of_work_on_images() {
    check_all(cases::images());
}

#[test]
fn a_missing_rule_is_an_error_that_names_the_operation() {
    for (name, case) in cases::refused() {
        let text = message(grad(&arguments(&case, 1), |x| (case.function)(x)?.sum()));
        let operation = text.split(':').next().unwrap();
        assert!(
            operation.ends_with(name)
                && text.contains("no gradient rule")
                && text.contains("cases.rs"),
            "{text}"
        );
    }
}

/// Lists the variants of an enum in the source of `nd-tensor`.
fn variants(file: &str, name: &str) -> Vec<String> {
    let path = format!("{}/../nd-tensor/src/op/{file}.rs", env!("CARGO_MANIFEST_DIR"));
    let source = std::fs::read_to_string(path).unwrap();
    let lines = source
        .split_once(&format!("pub enum {name} {{"))
        .unwrap()
        .1
        .lines()
        .take_while(|line| *line != "}");
    let lines = lines
        .filter_map(|line| line.strip_prefix("    "))
        .filter(|line| line.starts_with(char::is_uppercase));
    lines.map(|line| line.chars().take_while(char::is_ascii_alphanumeric).collect()).collect()
}

#[test]
fn the_cases_reach_each_operation_that_gives_floats() -> Result<()> {
    const OTHERS: &str = "Bitand Bitor Bitxor Not Shl Shr Equal NotEqual Less LessEqual Greater GreaterEqual PowEach \
        CountOnes RotateLeft RotateRight IsNan IsInfinite IsFinite IsSignNegative ArgMin ArgMax NanArgMin NanArgMax Any All \
        CountNonzero Argsort ArgPartition FlatNonzero SearchSorted IsIn Bincount Suppress IsClose MatrixRank Stream Integers \
        Bernoulli Binomial Poisson Permutation Distinct Weighted";
    /// Only a rule or a plan makes these.
    const INNER: &str = "Cofactors ConvWeights FinishedConv GreatestPlaces Unpool Panels Packed";

    let families = [
        cases::elementwise(),
        cases::moves(),
        cases::reductions(),
        cases::products(),
        cases::images(),
    ];
    let mut reached = BTreeSet::new();
    for case in
        families.into_iter().flatten().chain(cases::refused().into_iter().map(|(_, case)| case))
    {
        let recorder = Recorder::start(Purpose::Gradient(|_| true));
        let recording =
            arguments(&case, 1).iter().map(|x| recorder.argument(x)).collect::<Result<Vec<_>>>()?;
        (case.function)(&recording)?;
        reached.extend(
            recorder.finish(Vec::new())?.0.steps.iter().map(|step| format!("{:?}", step.action)),
        );
    }
    let mut missing = Vec::new();
    for (file, name, prefix) in [
        ("mod", "Op", ""),
        ("elementwise/generated", "Elementwise", "Elementwise("),
        ("view", "View", "View("),
        ("arrange", "Arrange", "Arrange("),
        ("index", "Indexer", "Gather("),
        ("index", "Indexer", "Scatter("),
        ("reduce", "Reduction", "Reduce("),
        ("along", "Along", "Along("),
        ("along", "Rolling", "Along(Rolling("),
        ("search", "Search", "Search("),
        ("stats", "Statistic", "Statistic("),
        ("stats", "Segment", "Statistic(Segment { how: "),
        ("signal", "Signal", "Signal("),
        ("spatial", "Spatial", "Spatial("),
        ("measure", "Measure", "Measure("),
        ("product", "Product", "Product("),
        ("decompose", "Decomposition", "Decompose("),
        ("draw", "Draw", "Draw("),
    ] {
        let variants = variants(file, name);
        assert!(variants.len() > 3, "{name}");
        for variant in variants {
            let is_this = |op: &String| {
                op.strip_prefix(&format!("{prefix}{variant}"))
                    .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            if !reached.iter().any(is_this)
                && !OTHERS.split_whitespace().chain(INNER.split(' ')).any(|other| other == variant)
            {
                missing.push(format!("{name}::{variant}"));
            }
        }
    }
    assert_eq!(missing, [""; 0]);
    Ok(())
}

#[test]
fn derivatives_go_to_any_order() -> Result<()> {
    fn derivative(x: &Tensor, order: usize) -> Result<Tensor> {
        if order == 0 { Ok(x.ln()? * x.powi(2)?) } else { grad(x, |x| derivative(x, order - 1)) }
    }
    // The fifth derivative of `x^2 ln x` is `4 / x^3`.
    assert!((derivative(&Array::scalar(2.0).into(), 5)?.item::<f64>()? - 0.5).abs() < 1e-14);
    Ok(())
}
