//! What a layer of the user's, and a loop of theirs, can count on.

use nd_graph::compile;
use nd_index::{Result, array};
use nd_linalg::Channels;
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor};

#[derive(Debug)]
struct Own(fn(&Tensor, &mut Context) -> Result<Tensor>);

impl Layer for Own {
    fn parameters(&self, _: &[usize]) -> Result<Vec<Parameter>> {
        let one = Init::Constant(1.0);
        Ok(vec![Parameter::weight("gain", [1], one), Parameter::statistic("seen", [1], one)])
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        self.0(x, cx)
    }
}

fn network(layer: impl Layer) -> Result<Network> {
    Network::sequential([1]).layer(layer).build(&mut Rng::new(0))
}

#[test]
fn only_training_changes_a_statistic_and_the_added_loss_comes_out() -> Result<()> {
    let net = network(Own(|x, cx| {
        cx.update("seen", &x.max_axis(0)?)?;
        cx.add_loss(x.square()?);
        Ok(x.clone())
    }))?;
    let inputs = Inputs::new(array![[1.0_f32], [3.0]]);
    let apply = compile(|mode: &Mode| net.apply(net.parameters(), &inputs, mode));
    assert!(apply.call(&Mode::Inference)?.statistics.is_empty());
    let trained = apply.call(&Mode::Training(Rng::new(0).key()))?;
    assert_eq!(trained.statistics["layer0.seen"].item::<f32>()?, 3.0);
    assert_eq!(trained.added_loss.item::<f32>()?, 5.0);

    let meddling = network(Own(|x, cx| cx.update("gain", &x.max_axis(0)?).map(|()| x.clone())));
    assert!(meddling.unwrap_err().to_string().contains("is no statistic"));
    Ok(())
}

#[test]
fn a_layer_that_leads_to_no_output_adds_to_the_loss_of_training() -> Result<()> {
    let penalty = Own(|x, cx| {
        cx.add_loss(x.square()?);
        Ok(x.clone())
    });
    let net = Network::graph()
        .input("x", [1])
        .layer("aside", penalty, ["x"])
        .layer("y", Vertex::Scale(2.0), ["x"])
        .outputs(["y"])
        .build(&mut Rng::new(0))?;
    let inputs = Inputs::new(array![[1.0_f32], [3.0]]);
    let trained = net.apply(net.parameters(), &inputs, &Mode::Training(Rng::new(0).key()))?;
    assert_eq!(trained.added_loss.item::<f32>()?, 5.0);
    Ok(())
}

#[test]
fn a_layer_within_a_layer_gets_what_it_is_given() -> Result<()> {
    let net = network(Own(|x, cx| {
        cx.within("part", &Vertex::Concat, &(x * 10.0))?.try_add(&cx.inputs()[0])
    }))?;
    assert_eq!(net.output(array![[2.0]])?.item::<f32>()?, 22.0);
    Ok(())
}

#[test]
fn a_boxed_layer_is_still_known_for_what_it_is() -> Result<()> {
    let chosen: Box<dyn Layer> = Box::new(Dense::new(2));
    let mut net = network(chosen)?;
    assert!(net.input_names().chain(net.layer_names()).eq(["input", "layer0"]));
    let refusal = net.set_loss("layer0", Loss::CrossEntropy).unwrap_err();
    assert!(refusal.to_string().contains("takes probabilities"));
    Ok(())
}

#[test]
fn logits_suit_the_loss_wherever_the_features_are() -> Result<()> {
    let net = Network::sequential([2, 2])
        .channels(Channels::Last)
        .layer(Vertex::Scale(1.0))
        .build(&mut Rng::new(0))?;
    // At both steps the first class has three times the odds of the second.
    let steps = array![[[3_f32.ln(), 0.0], [3_f32.ln(), 0.0]]];
    let data = Dataset::new(steps, array![[0, 0]]);
    let applied = net.apply(net.parameters(), data.inputs(), &Mode::Inference)?;
    let classes = data.labels().get(0).expect("it has labels");
    let loss =
        Loss::SoftmaxCrossEntropy.of(&applied.logits[0], classes, data.labels().mask_of(0))?;
    assert!(loss.allclose(-2.0 * 0.75_f64.ln(), 1e-6, 0.0)?);
    Ok(())
}
