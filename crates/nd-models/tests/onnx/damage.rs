//! A damaged model gives an error or an answer, and never a panic.

use nd_index::DType;
use nd_models::Options;
use nd_tensor::Tensor;

use crate::control::{alternating, doubling, powers};
use crate::table::families;
use crate::training::classifier;
use crate::write::{Message, floats, graph, integers, node, scalar, scattered};

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % end as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn integer(&mut self) -> i64 {
        self.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 2, 3, -1, -2, i32::MAX.into(), i64::MAX, i64::MIN])
    }

    fn operand(&mut self) -> Tensor {
        match self.below(7) {
            0 => scalar(self.integer()),
            1 | 2 => integers(&Vec::from_iter((0..self.below(5)).map(|_| self.integer()))),
            3 => floats(&vec![self.pick(&[0.0, 0.5, 1e30, -1.0, f32::NAN]); self.below(5)]),
            _ => {
                let shape =
                    Vec::from_iter((0..self.below(5)).map(|_| self.pick(&[0, 1, 1, 2, 2, 2])));
                scattered(&shape)
            }
        }
    }
}

/// Tells whether the model ran.
fn runs(bytes: &[u8], input: &Tensor) -> bool {
    let options = Options::new().size_limit(1 << 20).iteration_limit(100);
    let Ok(model) = options.read(bytes) else { return false };
    assert!(model.to_string().contains("parameters"));
    model.run(model.inputs().into_iter().map(|wanted| (wanted.name, input.clone()))).is_ok()
}

#[test]
fn damaged_files_do_not_panic() {
    let models = [
        (classifier(), scattered(&[2, 1, 3, 3])),
        (powers(3), floats(&[1.0, 2.0])),
        (alternating(), integers(&[1, 2, 3])),
        (doubling(), Tensor::ones([2, 2], DType::F32).unwrap()),
    ];
    let mut dice = Dice(0);
    for (Message(bytes), input) in models {
        assert!(runs(&bytes, &input));
        for len in 0..bytes.len() {
            runs(&bytes[..len], &input);
        }
        for _ in 0..3000 {
            let mut damaged = bytes.clone();
            for _ in 0..=dice.below(3) {
                let any = dice.below(256) as u8;
                damaged[dice.below(bytes.len())] = dice.pick(&[0, 1, 2, 0x7f, 0xff, any]);
            }
            runs(&damaged, &input);
        }
    }
}

/// Adds the attributes that an operator needs, or that decide its shapes.
fn with_attributes(operator: &str, node: Message, dice: &mut Dice) -> Message {
    let rank = 1 + dice.below(2);
    let mut list = |len| Vec::from_iter((0..len).map(|_| dice.integer()));
    let sized = |node: Message, size: &[i64]| node.ints("kernel_shape", size);
    match operator {
        "AveragePool" | "LpPool" | "MaxPool" | "MaxUnpool" => {
            sized(node, &list(rank)).ints("pads", &list(2 * rank)).int("ceil_mode", list(1)[0] & 1)
        }
        "Col2Im" | "Conv" | "ConvTranspose" => {
            node.ints("strides", &list(rank)).ints("dilations", &list(rank))
        }
        "Concat" | "Flatten" | "Gather" | "OneHot" | "Split" => node.int("axis", list(1)[0]),
        "DepthToSpace" | "SpaceToDepth" => node.int("blocksize", list(1)[0]),
        "EyeLike" => node.int("k", list(1)[0]),
        "GatherND" => node.int("batch_dims", list(1)[0]),
        "GroupNormalization" => node.int("num_groups", list(1)[0]),
        "LRN" => node.int("size", list(1)[0]),
        "Resize" => node.text("mode", dice.pick(&["nearest", "cubic"])).int("antialias", 1),
        _ => node,
    }
}

#[test]
fn no_operator_panics_on_odd_operands() {
    let mut dice = Dice(1);
    let mut ran = 0;
    for operator in families().into_iter().flat_map(|family| family.operators) {
        for _ in 0..400 {
            let names = &["a", "b", "c", "d", "e"][..dice.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 5])];
            let node = node(&operator, &names.join(" "), dice.pick(&["y", "y", "y", "y z"]));
            let graph = graph("", [with_attributes(&operator, node, &mut dice)], "y");
            let graph = names.iter().fold(graph, |graph, name| graph.with(name, dice.operand()));
            ran += usize::from(runs(&graph.model(dice.pick(&[10, 23, 23])).0, &scalar(0)));
        }
    }
    assert!(ran > 3000, "only {ran} ran");
}
