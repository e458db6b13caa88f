//! Shapes, summaries and refusals.

use nd_index::{INFER, Result, array};
use nd_nn::*;
use nd_random::Rng;

use crate::support::{alone, built, doubles, drawn, message};

#[test]
fn a_summary_has_the_inferred_shapes() -> Result<()> {
    let layers = Network::sequential([INFER])
        .named_layer("words", Embedding::new(100, 8))
        .layer(Conv::new(4, 3))
        .layer(BatchNorm::new());
    let mut network =
        layers.layer(GlobalPool::max()).layer(Dense::new(2)).build(&mut Rng::new(0))?;
    network.learning_mut("words")?.is_frozen = true;
    let wanted = "\
Name    Kind               Shape   Parameters  Takes
input   input              [?]
words   Embedding, frozen  [8, ?]         800  input
layer1  Conv               [4, ?]         100  words
layer2  BatchNorm          [4, ?]          16  layer1
layer3  GlobalPool         [4]              0  layer2
layer4  Dense              [2]             10  layer3
926 parameters of f32, of which 118 are trained";
    assert_eq!(network.to_string(), wanted);
    Ok(())
}

#[test]
fn one_seed_gives_one_network() -> Result<()> {
    let build =
        |seed| doubles([3]).layer(Dense::new(3)).layer(Dense::new(3)).build(&mut Rng::new(seed));
    assert_eq!(build(1)?.parameters(), build(1)?.parameters());
    assert_ne!(build(1)?.parameters(), build(2)?.parameters());
    assert_ne!(build(1)?.parameters()["layer0.weight"], build(1)?.parameters()["layer1.weight"]);
    Ok(())
}

#[test]
fn a_mismatch_names_the_layer() {
    let graph = || Network::graph().input("a", [2]).input("b", [3]);
    for (layers, wanted) in [
        (
            doubles([1, 4, 4]).layer(Pool::max(2)).layer(Conv::new(1, 3)),
            "layer \"layer1\" (Conv): a window of [3, 3]",
        ),
        (
            doubles([4]).layer(Conv::new(1, 3)),
            "(Conv): the window [3] does not fit examples with 0 spatial axes",
        ),
        (doubles([4]).layer(Lstm::new(2)), "(Lstm): needs examples of [features, time]"),
        (
            doubles([1, INFER, 4]).layer(Dense::new(2)),
            "(Dense): its parameters depend on a length that is open",
        ),
        (doubles([3, 4]).layer(Conv::grouped(4, 1, 2)), "do not divide into 2 groups"),
        (doubles([3, 4]).layer(Attention::new(5, 2)), "5 units do not divide among 2 heads"),
        (doubles([3]).layer(Dropout::new(1.0)), "from 0 to below 1"),
        (doubles([3]), "needs some layers"),
    ] {
        let text = message(layers.build(&mut Rng::new(0)));
        assert!(text.contains(wanted), "{text}");
    }
    for (graph, wanted) in [
        (
            graph().layer("c", Vertex::Add, ["a", "b"]),
            "layer \"c\" (Add): Add needs inputs of one shape",
        ),
        (graph().layer("c", Dense::new(1), ["a", "b"]), "cannot take 2 inputs"),
        (graph().layer("c", Dense::new(1), ["c"]), "no input or earlier layer"),
        (graph().layer("a", Dense::new(1), ["b"]), "used twice"),
        (graph().layer("d", Dense::new(1), ["b"]), "the output \"c\" is no layer"),
    ] {
        let text = message(graph.outputs(["c"]).build(&mut Rng::new(0)));
        assert!(text.contains(wanted), "{text}");
    }
}

#[test]
fn a_bad_input_is_named() {
    let network = built(doubles([3, INFER]).layer(Gru::new(2)));
    let text = message(network.output(drawn(0, [2, 4, 5])));
    assert_eq!(
        text,
        "network: input \"input\": it needs a batch of examples of [3, ?], but the shape is [2, 4, 5]"
    );
    assert!(
        message(network.output(Inputs::new(drawn(0, [2, 3, 5])).mask(drawn(0, [2, 3]))))
            .contains("a mask is [batch, time]")
    );
    for word in [-1.0, 0.5, 4.0] {
        assert!(
            message(alone([], Embedding::new(4, 2)).output(array![word])).contains("(Embedding)")
        );
    }
    let mut tanh = alone([2], Dense::new(2).activation(Activation::Tanh));
    assert!(message(tanh.set_loss("it", Loss::SoftmaxCrossEntropy)).contains("not Tanh"));
}

#[test]
fn refused_parameters_change_nothing() {
    let mut network = alone([1], Dense::new(1));
    let before = network.parameters().clone();
    assert!(
        message(network.set_parameters([("it.bias", array![1.0]), ("it.weight", array![1.0])]))
            .contains("has shape [1, 1], not [1]")
    );
    assert!(network.set_parameters([("other", array![1.0])]).is_err());
    assert_eq!(network.parameters(), &before);
}
