//! The settings of calls, read from their arguments.

use nd4rs::{
    Bins, Channels, ColorSpace, ConvolveMode, FftNorm, FftOptions, Interpolation, Sliding, Ties,
};
use serde::Deserialize;

use crate::call::Call;

pub(crate) const MODES: &[ConvolveMode] =
    &[ConvolveMode::Full, ConvolveMode::Same, ConvolveMode::Valid];
pub(crate) const TIES: &[Ties] = &[Ties::Average, Ties::Min, Ties::Max, Ties::Dense, Ties::Ordinal];
pub(crate) const INTERPOLATIONS: &[Interpolation] = {
    use Interpolation::*;
    &[Nearest, Linear, Cubic, Area]
};
pub(crate) const COLORS: &[ColorSpace] = {
    use ColorSpace::*;
    &[Rgb, Gray, Hsv, Yiq, Yuv]
};

pub(crate) fn fft_options(call: &Call) -> FftOptions {
    FftOptions::new()
        .lengths(call.shape(1))
        .norm(call.choice(2, &[FftNorm::Backward, FftNorm::Ortho, FftNorm::Forward]))
}

pub(crate) fn edges(call: &Call, number: usize) -> Bins {
    Bins::Edges(call.get(number))
}

pub(crate) fn shares(call: &Call) -> Vec<f64> {
    call.get(0)
}

pub(crate) fn sliding(call: &Call) -> Sliding {
    #[derive(Deserialize)]
    struct Settings {
        stride: Vec<usize>,
        dilation: Vec<usize>,
        padding: Option<[Vec<usize>; 2]>,
        extra: Option<Vec<usize>>,
        groups: usize,
        is_last: bool,
        rounds_up: bool,
        counts_padding: bool,
    }
    let settings: Settings = call.get(0);
    let sliding = Sliding::new()
        .stride(settings.stride)
        .dilation(settings.dilation)
        .groups(settings.groups)
        .channels(if settings.is_last { Channels::Last } else { Channels::First })
        .ceil_mode(settings.rounds_up)
        .count_padding(settings.counts_padding);
    let sliding = settings.extra.into_iter().fold(sliding, Sliding::output_padding);
    match settings.padding {
        Some([before, after]) => sliding.uneven_padding(before, after),
        None => sliding.same_padding(),
    }
}
