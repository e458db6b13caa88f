//! `einsum` against a loop over every index.

use nd4rs::einsum;
use nd4rs::prelude::*;

use crate::suite;
use crate::support::*;

fn spell(labels: &[usize]) -> String {
    labels.iter().map(|&label| char::from(b'a' + label as u8)).collect()
}

suite! {
    fn random_expressions_match_the_naive_sum() {
        let mut rng = Rng::with_seed(70);
        for _ in 0..600 {
            let lengths = [(); 5].map(|()| [0, 1, 2, 2, 3, 3, 3, 4, 4, 5][rng.usize(..10)]);
            let terms: Vec<Vec<usize>> = (0..rng.usize(1..5)).map(|_| (0..rng.usize(0..4)).map(|_| rng.usize(..5)).collect()).collect();
            let is_used = |label: &usize| terms.iter().any(|term| term.contains(label));
            let output: Vec<_> = some_axes(&mut rng, 5).into_iter().filter(is_used).collect();
            let text = format!("{} -> {}", terms.iter().map(|term| spell(term)).collect::<Vec<_>>().join(", "), spell(&output));
            let _case = Case(format!("{text} with {lengths:?}"));

            let pick = |labels: &[usize], from: &[usize]| labels.iter().map(|&label| from[label]).collect::<Vec<_>>();
            let operands: Vec<_> = terms.iter().map(|term| Laid::any(&mut rng, &pick(term, &lengths), whole::<f64>)).collect();
            let (models, mut expected): (Vec<_>, _) = (operands.iter().map(Laid::model).collect(), Model::from_fn(&pick(&output, &lengths), |_| 0.0));
            indices(&(0..5).map(|label| if is_used(&label) { lengths[label] } else { 1 }).collect::<Vec<_>>(), |index| {
                let position = expected.position(&pick(&output, index));
                expected.data[position] += models.iter().zip(&terms).map(|(model, term)| model.at(&pick(term, index))).product::<f64>();
            });
            let found = einsum(&text, operands.iter().map(Laid::view))?;
            expected.check(&found);
            assert!(found.is_contiguous(Order::C));
        }
    }

    fn dots_and_implicit_outputs_follow_numpy() {
        let (a, v) = (Array::arange(0, 8, 1)?.into_reshape([2, 1, 2, 2])?, array![[1, 0], [0, 1], [1, 1]]);
        assert_eq!(einsum("...ij,...j", [&a, &v])?, array![[[0, 2], [1, 3], [1, 5]], [[4, 6], [5, 7], [9, 13]]]);
        assert_eq!(einsum("...ii", [&a])?, array![[3], [11]]);
        assert_eq!(einsum("i...i->...i", [&a])?, array![[[0, 5], [2, 7]]]);
        assert_eq!(einsum("ba", [&v])?, v.t());
        assert_eq!(einsum("ij,ij->i", [&v, &array![[2], [3], [4]]])?, array![2, 3, 8]);
    }

    fn a_chain_is_contracted_in_a_cheap_order() {
        // From the left, the first product alone would take 8 TB.
        let one = Array::scalar(1.0_f64);
        let (tall, v) = (one.broadcast_to([1_000_000, 2])?, one.broadcast_to([1_000_000])?);
        assert_eq!(einsum("ik,jk,j->i", [&tall, &tall, &v])?, Array::full([1_000_000], 2e6));
    }
}

#[test]
fn bad_subscripts_say_what_is_wrong() {
    let a = Array::<i32>::zeros([2, 3]);
    for (text, wanted) in [
        ("ij", "\"ij\" has 1 terms, but there are 2 operands"),
        ("ij,k", "\"k\" does not name each axis of [2, 3]"),
        ("ij,jk", "`j` has the lengths 3 and 2"),
        ("ii,jk", "`i` has the lengths 2 and 3"),
        ("ij,ij->ii", "`i` must be in an operand, and only once in the output"),
        ("ij,ij->k", "`k` must be in an operand, and only once in the output"),
        ("i..j,ij", "'.' in \"i..j\" is not a letter, or part of one `...`"),
        ("...j,ij->i", "the output \"i\" needs `...`, since the operands have axes under it"),
    ] {
        assert_eq!(message(einsum(text, [&a, &a])), format!("einsum: {wanted}"));
    }
}

#[test]
fn a_long_chain_is_contracted_link_by_link() {
    let letters: Vec<char> = ('\u{4e00}'..).take(3001).collect();
    let terms: Vec<String> = letters.windows(2).map(String::from_iter).collect();
    let shear = array![[1, 1], [0, 1]];
    let chain = nd4rs::einsum(&terms.join(","), vec![&shear; 3000]).unwrap();
    assert_eq!(chain, array![[1, 3000], [0, 1]]);
}
