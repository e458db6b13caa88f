//! Compiling and fine-tuning an imported model.

use nd_graph::{compile, value_and_grad};
use nd_index::DType;
use nd_models::Named;
use nd_tensor::Tensor;

use crate::write::{FLOAT, Message, floats, graph, integers, node, scattered};

/// A small network on images, which computes its shapes as exported models do.
pub(crate) fn classifier() -> Message {
    let nodes = [
        node("Concat", "unscaled scaled", "scales").int("axis", 0),
        node("Resize", "images _ scales", "large").text("mode", "linear"),
        node("Conv", "large filters", "maps").ints("pads", &[1, 0, 1, 0]),
        node("Relu", "maps", "active"),
        node("MaxPool", "active", "pooled").ints("kernel_shape", &[2, 2]).ints("strides", &[2, 2]),
        node("Shape", "pooled", "batch").int("end", 1),
        node("Concat", "batch rest", "shape").int("axis", 0),
        node("Reshape", "pooled shape", "features"),
        node("Gemm", "features weights bias", "logits").int("transB", 1),
    ];
    graph("", nodes, "logits")
        .input("images", FLOAT, &[-1, 1, 3, 3])
        .with("unscaled", floats(&[1.0, 1.0]))
        .with("scaled", floats(&[2.0, 2.0]))
        .with("filters", scattered(&[2, 1, 3, 3]))
        .with("rest", integers(&[-1]))
        .with("weights", scattered(&[3, 12]))
        .with("bias", floats(&[0.0; 3]))
        .model(18)
}

fn images(batch: usize) -> Named {
    Named::from([("images".into(), scattered(&[batch, 1, 3, 3]))])
}

#[test]
fn settings_are_not_parameters() {
    let model = classifier().load().unwrap();
    assert_eq!(Vec::from_iter(model.parameters().keys()), ["bias", "filters", "weights"]);
    let branch = || graph("", [node("Resize", "x _ scales", "r"), node("Mul", "r w", "z")], "z");
    let choice = node("If", "c", "y").body("then_branch", branch()).body("else_branch", branch());
    let graph =
        graph("c x", [choice], "y").with("scales", floats(&[2.0])).with("w", floats(&[2.0]));
    assert_eq!(Vec::from_iter(graph.model(18).load().unwrap().parameters().keys()), ["w"]);
}

#[test]
fn compiled_is_as_eager_for_any_batch() {
    let model = classifier().load().unwrap();
    let logits =
        |(parameters, inputs): &(Named, Named)| model.apply(parameters, inputs, &["logits"]);
    let compiled = compile(logits);
    for batch in [1, 5] {
        let arguments = (model.parameters().clone(), images(batch));
        let eager = &logits(&arguments).unwrap()[0];
        assert_eq!(eager.shape(), [batch, 3]);
        assert!(compiled.call(&arguments).unwrap()[0].allclose(eager, 1e-5, 1e-5).unwrap());
    }
}

#[test]
fn fine_tuning_the_last_layer_lowers_the_loss() {
    let mut model = classifier().load().unwrap();
    let inputs = images(6);
    let labels = Tensor::one_hot([0, 1, 2, 0, 1, 2], 3, -1, DType::F32).unwrap();
    let loss_of = |logits: &Tensor| logits.log_softmax(-1)?.try_mul(&labels)?.sum()?.try_div(-6);
    let frozen = model.clone();
    let step = compile(|last: &Named| {
        let (_, gradients) = value_and_grad(last, |last| {
            let mut parameters = frozen.parameters().clone();
            parameters.extend(last.clone());
            loss_of(&frozen.apply(&parameters, &inputs, &["logits"])?[0])
        })?;
        let descend = |(name, gradient): (String, Tensor)| {
            last[&name].try_sub(gradient.try_mul(0.2)?).map(|value| (name, value))
        };
        gradients.into_iter().map(descend).collect::<nd_index::Result<Named>>()
    });
    let mut last = model.parameters().clone();
    last.remove("filters");
    model.set_parameters((0..200).fold(last, |last, _| step.call(&last).unwrap())).unwrap();
    let [before, after] = [&frozen, &model].map(|model| {
        loss_of(&model.run(inputs.clone()).unwrap()[0]).unwrap().item::<f64>().unwrap()
    });
    assert!(after < before / 5.0, "{before} became {after}");
}
