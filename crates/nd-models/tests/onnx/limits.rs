//! Limits on sizes, nesting and iterations.

use nd_models::{Named, Options};

use crate::write::{Message, assert_fails, floats, function, graph, integers, new, node, scalar};

#[test]
fn computed_sizes_are_limited() {
    let growers = [
        node("ConstantOfShape", "large", "y"),
        node("Expand", "x large", "y"),
        node("Tile", "x large", "y"),
        node("Pad", "x pads", "y"),
        node("Range", "one many one", "y"),
        node("Resize", "x _ _ large", "y"),
        node("OneHot", "one many pads", "y"),
        node("Einsum", "ten ten ten", "y").text("equation", "i,j,k->ijk"),
        node("RandomUniform", "", "y").ints("shape", &[1000]),
        node("MaxPool", "image", "y").ints("kernel_shape", &[1]).ints("pads", &[0, 1000]),
        node("ConvTranspose", "image image", "y").ints("output_shape", &[1000]),
    ];
    for grower in growers {
        let model = graph("", [grower], "y")
            .with("x", floats(&[1.0]))
            .with("image", floats(&[1.0]).reshape([1, 1, 1]).unwrap())
            .with("ten", floats(&[1.0; 10]))
            .with("one", scalar(1))
            .with("many", scalar(1000))
            .with("large", integers(&[1000]))
            .with("pads", integers(&[0, 1000]))
            .model(18);
        let run = |limit| Options::new().size_limit(limit).read(&model.0)?.run(Named::new());
        assert!(run(40_000).unwrap()[0].len() >= 999);
        assert_fails(run(3000), "over the limit of 3000 bytes");
    }
}

/// Returns a graph of loops within one another, each of `n` trips.
fn loops(depth: usize) -> Message {
    let wrap = |inner: Message, _| {
        graph("i go s", [node("Loop", "n _ s", "t").body("body", inner)], "go t")
    };
    let body = (1..depth).fold(graph("i go s", [node("Add", "s n", "t")], "go t"), wrap);
    graph("", [node("Loop", "n _ n", "y").body("body", body)], "y")
}

#[test]
fn nested_iterations_count_together_and_afresh_on_each_run() {
    let file = loops(2).with("n", scalar(10)).model(18);
    let load = |limit| Options::new().iteration_limit(limit).read(&file.0).unwrap();
    let model = load(110);
    for _ in 0..2 {
        assert_eq!(model.run(Named::new()).unwrap(), [scalar(1010)]);
    }
    assert_fails(load(109).run(Named::new()), "limit of 109 iterations");
}

#[test]
fn an_endless_loop_is_stopped() {
    let endless = node("Loop", "_ _ x", "y").body("body", graph("i go s", [], "go s"));
    let file = graph("", [endless], "y").with("x", scalar(0)).model(18);
    assert_fails(file.evaluate(), "limit of 1000000 iterations");
}

#[test]
fn nesting_is_limited() {
    let file = |depth| loops(depth).with("n", scalar(1)).model(18);
    assert_eq!(file(16).evaluate().unwrap(), scalar(2));
    assert_fails(file(17).load(), "deeper than the limit of 16");
    assert!(Options::new().nesting_limit(17).read(&file(17).0).is_ok());
    assert_fails(Options::new().nesting_limit(usize::MAX).read(&file(2000).0), "nested more than");
}

/// Returns a model in which each of `depth` functions calls the next `calls` times.
fn chain(depth: usize, calls: usize) -> Message {
    let name = |level: usize| format!("F{level}");
    let caller = |level: usize| {
        let output = |k: usize| if k == 0 { "y".into() } else { format!("y{k}") };
        function(&name(level), (0..calls).map(|k| node(&name(level + 1), "x", &output(k)).local()))
    };
    let last = function(&name(depth), [node("Neg", "x", "y")]);
    let model = graph("x", [node("F1", "x", "y").local()], "y").model(18);
    model.each(25, (1..depth).map(caller)).bytes(25, last)
}

#[test]
fn the_expansion_of_functions_is_limited() {
    assert!(chain(16, 1).load().is_ok());
    assert_fails(chain(17, 1).load(), "deeper than the limit of 16");
    assert_fails(chain(16, 10).load(), "too many nodes");
    let call = || node("Again", "x", "y").local();
    let recursive = graph("x", [call()], "y").model(18).bytes(25, function("Again", [call()]));
    assert_fails(Options::new().nesting_limit(usize::MAX).read(&recursive.0), "calls itself");
}

#[test]
fn a_file_of_empty_messages_is_not_decoded() {
    let swollen = node("Relu", "x", "y").each(5, vec![new(); 200_000]);
    assert_fails(graph("x", [swollen], "y").model(18).load(), "would decode to");
}
