//! Convolution and pooling, against a loop over every position and tap.

use fastrand::Rng;
use nd_linalg::backward::conv_weights;
use nd4rs::prelude::*;
use nd4rs::shape::Indices;
use nd4rs::{Channels, Interpolation, Result, Sliding, with_threads};

use crate::support::{Case, at_each_level, in_pool, message};

/// The settings of one spatial axis.
#[derive(Clone, Copy, Debug)]
struct Axis {
    len: usize,
    window: usize,
    stride: usize,
    dilation: usize,
    before: usize,
    after: usize,
}

impl Axis {
    fn any(rng: &mut Rng, longest: usize) -> Self {
        let [window, stride, dilation] = [3, 3, 2].map(|most| rng.usize(1..=most));
        let [before, after] = [0; 2].map(|_| rng.usize(..window));
        Self {
            len: (window - 1) * dilation + rng.usize(1..longest),
            window,
            stride,
            dilation,
            before,
            after,
        }
    }

    fn outputs(&self) -> usize {
        (self.before + self.len + self.after - (self.window - 1) * self.dilation - 1) / self.stride
            + 1
    }

    fn source(&self, output: usize, tap: usize) -> Option<usize> {
        (output * self.stride + tap * self.dilation)
            .checked_sub(self.before)
            .filter(|&place| place < self.len)
    }
}

fn each(axes: &[Axis], part: fn(&Axis) -> usize) -> Vec<usize> {
    axes.iter().map(part).collect()
}

fn sliding(axes: &[Axis]) -> Sliding {
    Sliding::new()
        .stride(each(axes, |a| a.stride))
        .dilation(each(axes, |a| a.dilation))
        .uneven_padding(each(axes, |a| a.before), each(axes, |a| a.after))
}

/// Lists each tap that lies within the image at `output`, with its place.
fn met(axes: &[Axis], output: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let place = |tap: &[usize]| {
        (0..axes.len()).map(|i| axes[i].source(output[i], tap[i])).collect::<Option<_>>()
    };
    Indices::new(each(axes, |a| a.window), Order::C)
        .filter_map(|tap| Some((tap.to_vec(), place(&tap)?)))
        .collect()
}

fn join(first: [usize; 2], rest: &[usize]) -> Vec<usize> {
    [&first, rest].concat()
}

/// Small whole numbers, whose sums of products are exact.
fn whole(rng: &mut Rng, shape: Vec<usize>) -> Array<f32> {
    Array::from_vec(
        &shape,
        (0..shape.iter().product()).map(|_| f32::from(rng.i8(-3..=3))).collect(),
    )
    .unwrap()
}

#[test]
fn convolutions_match_a_naive_loop() -> Result<()> {
    let mut rng = Rng::with_seed(17);
    for number in 0..60 {
        let rank = 1 + number % 3;
        let axes = Vec::from_iter((0..rank).map(|_| Axis::any(&mut rng, [150, 12, 4][rank - 1])));
        let [batch, groups] = [0; 2].map(|_| rng.usize(1..=3));
        let [inputs, outputs] = [[1, 2], [3, 9], [50, 1], [2, 70]][number % 4];
        let _case =
            Case(format!("{axes:?}, {batch} images, {groups} groups of {inputs} to {outputs}"));
        let x = whole(&mut rng, join([batch, groups * inputs], &each(&axes, |a| a.len)));
        let w = whole(&mut rng, join([groups * outputs, inputs], &each(&axes, |a| a.window)));
        let y = whole(&mut rng, join([batch, groups * outputs], &each(&axes, Axis::outputs)));

        let mut forward = Array::<f32>::zeros(y.shape());
        let mut backward = Array::<f32>::zeros(x.shape());
        let mut of_weights = Array::<f32>::zeros(w.shape());
        for output in Indices::new(&y.shape()[2..], Order::C) {
            for (tap, place) in met(&axes, &output) {
                for at in Indices::new([batch, groups * outputs, inputs], Order::C) {
                    let source = join([at[0], at[1] / outputs * inputs + at[2]], &place);
                    let target = join([at[0], at[1]], &output);
                    let weight = w[&join([at[1], at[2]], &tap)];
                    forward[&target] += weight * x[&source];
                    backward[&source] += weight * y[&target];
                    of_weights[&join([at[1], at[2]], &tap)] += x[&source] * y[&target];
                }
            }
        }
        let sliding = sliding(&axes).groups(groups);
        at_each_level(|| assert_eq!(x.conv(&w, &sliding).unwrap(), forward));
        let last = x.move_axis(1, -1)?.conv(&w, &sliding.clone().channels(Channels::Last))?;
        assert_eq!(last.move_axis(-1, 1)?, forward);
        let unreached = each(&axes, |a| {
            (a.before + a.len + a.after - (a.window - 1) * a.dilation - 1) % a.stride
        });
        let transposed = sliding.clone().output_padding(unreached);
        // The number of threads picks the route, and the parts of a sum.
        for threads in [1, 5] {
            in_pool(threads, || {
                assert_eq!(y.conv_transpose(&w, &transposed).unwrap(), backward);
                assert_eq!(conv_weights(&x, &y, &w.shape()[2..], &sliding).unwrap(), of_weights);
            });
        }
    }
    Ok(())
}

#[test]
fn a_transposed_convolution_spreads_many_small_images() -> Result<()> {
    let mut rng = Rng::with_seed(19);
    for (batch, len, stride) in [(23, 8, 1), (3, 13, 1), (40, 3, 2)] {
        let y = whole(&mut rng, vec![batch, 60, len, len]);
        let w = whole(&mut rng, vec![60, 3, 5, 5]);
        let side = (len - 1) * stride + 5;
        let mut wanted = Array::<f32>::zeros([batch, 3, side, side]);
        for at in Indices::new(y.shape(), Order::C) {
            for tap in Indices::new([3, 5, 5], Order::C) {
                let place = [at[0], tap[0], at[2] * stride + tap[1], at[3] * stride + tap[2]];
                wanted[place] += y[&at[..]] * w[[at[1], tap[0], tap[1], tap[2]]];
            }
        }
        assert_eq!(in_pool(3, || y.conv_transpose(&w, &Sliding::new().stride(stride)))?, wanted);
    }
    Ok(())
}

#[test]
fn the_weights_of_a_long_window_on_a_long_signal_are_summed_in_parts() -> Result<()> {
    let mut rng = Rng::with_seed(20);
    for (window, outputs) in [(1000, 300), (2, 60_000)] {
        let x = whole(&mut rng, vec![1, 2, outputs + window - 1]);
        let y = whole(&mut rng, vec![1, 1, outputs]);
        let sum = |at: &[usize]| {
            (0..outputs).map(|i| y[[0, 0, i]] * x[[0, at[1], i + at[2]]]).sum::<f32>()
        };
        let found = with_threads(1, || conv_weights(&x, &y, &[window], &Sliding::new()))?;
        assert_eq!(found, Array::from_fn([1, 2, window], sum));
    }
    Ok(())
}

#[test]
fn a_stride_may_lead_far_beyond_the_image() -> Result<()> {
    let sliding = Sliding::new().stride([usize::MAX >> 8, 1]);
    assert_eq!(
        Array::<f32>::ones([1, 1, 2, 256]).max_pool([2, 1], &sliding)?,
        Array::ones([1, 1, 1, 256])
    );
    Ok(())
}

#[test]
fn pools_match_a_naive_loop() -> Result<()> {
    let mut rng = Rng::with_seed(18);
    for number in 0..60 {
        let rank = 1 + number % 3;
        let axes = Vec::from_iter((0..rank).map(|_| Axis::any(&mut rng, [1500, 12, 4][rank - 1])));
        let _case = Case(format!("{axes:?}"));
        let x = whole(&mut rng, join([2, 3], &each(&axes, |a| a.len)));
        let naive = |f: fn(Vec<f32>) -> f32| {
            Array::from_fn(join([2, 3], &each(&axes, Axis::outputs)), |at| {
                f(met(&axes, &at[2..])
                    .iter()
                    .map(|(_, place)| x[&join([at[0], at[1]], place)])
                    .collect())
            })
        };
        let window = each(&axes, |a| a.window);
        assert_eq!(
            x.max_pool(&window, &sliding(&axes))?,
            naive(|all| all.into_iter().fold(f32::NEG_INFINITY, f32::max))
        );
        assert_eq!(
            x.avg_pool(&window, &sliding(&axes))?.nan_to_num(9.0),
            naive(|all| all.iter().sum::<f32>() / all.len() as f32).nan_to_num(9.0)
        );
    }
    Ok(())
}

#[test]
fn bad_settings_are_named() {
    let x = Array::<f32>::ones([1, 4, 5, 5]);
    let w = Array::<f32>::ones([2, 4, 3, 3]);
    let conv = |sliding: Sliding| message(x.conv(&w, &sliding));
    assert_eq!(conv(Sliding::new().groups(3)), "conv: 4 channels do not divide into 3 groups");
    assert!(
        conv(Sliding::new().groups(2))
            .ends_with("shape [a multiple of 2, 2, ...], not [2, 4, 3, 3]")
    );
    assert!(conv(Sliding::new().stride(0)).starts_with("conv: the stride [0] must be 1 or more"));
    assert!(
        conv(Sliding::new().dilation(3))
            .contains("with dilation [3, 3] does not fit spatial axis 0")
    );
    assert!(conv(Sliding::new().padding(usize::MAX)).ends_with("is too large"));
    assert_eq!(conv(Sliding::new().ceil_mode(true)), "conv: it does not take `ceil_mode`");
    assert!(
        message(x.max_pool([2, 2, 2], &Sliding::new()))
            .starts_with("max_pool: the window [2, 2, 2]")
    );
    assert_eq!(
        message(x.resize(9, Interpolation::Linear, [2, 3])),
        "resize: the lengths [9] do not match the axes [2, 3]"
    );
}

#[test]
fn a_window_may_be_far_larger_than_the_image() -> Result<()> {
    let image = (0..16).map(f64::from).collect::<Array<f64>>().into_reshape([1, 1, 4, 4])?;
    let sliding = Sliding::new().padding(50_000);
    assert_eq!(image.max_pool([100_000, 100_000], &sliding)?.into_vec(), [15.0]);
    Ok(())
}
