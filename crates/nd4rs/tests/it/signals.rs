//! Fourier transforms and the convolution of vectors, against their definitions.

use std::f64::consts::TAU;

use nd4rs::prelude::*;
use nd4rs::{ConvolveMode, ErrorKind, FftOptions, Result, Rng};

use crate::support::{failure, in_pool, message};

#[test]
fn transforms_match_their_definition() -> Result<()> {
    // These are more lengths than there is room for plans.
    for len in (1..20).chain([64, 97, 360]) {
        let x = Rng::new(len as u64).normal([len], 0.0_f64, 1.0)?;
        let term = |k: usize, j: usize| {
            Complex64::from_polar(x[j], -TAU * (k * j % len) as f64 / len as f64)
        };
        let naive = Array::from_fn([len], |k| (0..len).map(|j| term(k[0], j)).sum::<Complex64>());
        assert!(x.fft(0)?.allclose(&naive, 0.0, 1e-12));
        assert!(x.rfft(0)?.allclose(naive.slice(s![..=len / 2])?, 0.0, 1e-12));
        assert!(naive.ifft(0)?.real().allclose(&x, 0.0, 1e-13));
        assert!(naive.irfft(len, 0)?.allclose(&x, 0.0, 1e-13));
    }
    Ok(())
}

#[test]
fn a_long_transform_finds_its_tones() -> Result<()> {
    let len = 353 * 375;
    let wave =
        |cycles: usize, j: usize| Complex64::cis(TAU * (cycles * j % len) as f64 / len as f64);
    let signal = Array::from_fn([len], |j| wave(1001, j[0]) + wave(99_999, j[0]) * 2.0);
    let mut spectrum = Array::<Complex64>::zeros([len]);
    spectrum[1001] = Complex64::from(len as f64);
    spectrum[99_999] = Complex64::from(2.0 * len as f64);
    assert!(
        signal.fft(0)?.allclose(&spectrum, 0.0, 1e-9)
            && spectrum.ifft(0)?.allclose(&signal, 0.0, 1e-13)
    );
    Ok(())
}

#[test]
fn long_transforms_match_their_definition() -> Result<()> {
    // Two primes, twice a prime, an odd length with factors, and twice an odd and an even one.
    for len in [65_537, 131_101, 2 * 65_539, 353 * 375, 2 * 353 * 375, 2 * 360 * 370] {
        let x = Rng::new(len as u64).normal([len], 0.0_f64, 1.0)?;
        let whole = x.cast::<Complex64>().fft(0)?;
        let half = x.rfft(0)?;
        for k in [0, 1, 2049, len / 4 - 1, len / 4, len / 4 + 1, len / 2 - 1, len / 2] {
            let term =
                |j: usize| Complex64::from_polar(x[j], -TAU * (k * j % len) as f64 / len as f64);
            let naive: Complex64 = (0..len).map(term).sum();
            assert!((whole[k] - naive).norm() < 1e-9, "{len}: {k}");
            assert!((half[k] - naive).norm() < 1e-9, "{len}: {k}");
        }
        assert_eq!(half[0].im, 0.0);
        assert!(half.allclose(whole.slice(s![..=len / 2])?, 0.0, 1e-10), "{len}");
        assert!(whole.ifft(0)?.real().allclose(&x, 0.0, 1e-13), "{len}");
        assert!(half.irfft(len, 0)?.allclose(&x, 0.0, 1e-13), "{len}");
    }
    Ok(())
}

#[test]
fn transforms_ignore_the_threads() -> Result<()> {
    let x = Rng::new(1).normal([150, 210], 0.0_f32, 1.0)?;
    let transform = || x.rfft([0, 1]).unwrap();
    assert!(in_pool(1, transform) == in_pool(3, transform));
    Ok(())
}

#[test]
fn a_long_convolution_keeps_zeros_and_confines_nan() -> Result<()> {
    let mut signal = Array::<f64>::zeros([5000]);
    signal[100] = 1e20;
    signal[4000] = f64::NAN;
    let kernel = Array::arange(1.0, 1001.0, 1.0)?;
    let mut expected = Array::zeros([5999]);
    expected.slice_mut(s![100..1100])?.assign(&kernel * 1e20)?;
    expected.slice_mut(s![4000..5000])?.fill(-1.0);
    assert!(
        signal
            .convolve(&kernel, ConvolveMode::Full)?
            .nan_to_num(-1.0)
            .allclose(&expected, 1e-10, 0.0)
    );
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let x = Array::<f64>::ones([2, 0]);
    assert_eq!(message(x.fft(1)), "fft: cannot transform a length of 0, on axis 1");
    assert!(
        message(x.rfft_with(FftOptions::new().lengths([2, 2]), 0))
            .ends_with("the lengths [2, 2] for the axes [0]")
    );
    assert_eq!(
        message(x.convolve(&x, ConvolveMode::Same)),
        "convolve: needs a vector, but the shape is [2, 0]"
    );
    assert_eq!(failure(array![1.0_f64].irfft(1 << 60, 0)).kind(), &ErrorKind::TooLarge);
}

#[test]
fn the_spectrum_of_real_numbers_matches_its_definition() -> Result<()> {
    for len in [65, 128] {
        let a = Array::from_fn([2, len], |i| ((i[0] + i[1] * i[1]) % 13) as f64 - 6.0);
        for (sign, scale, spectrum) in
            [(-1.0, 1.0, a.fft([0, 1])?), (1.0, 0.5 / len as f64, a.ifft([0, 1])?)]
        {
            let expected = Array::from_fn([2, len], |k| {
                let turns = |i: &[usize]| {
                    (i[0] * k[0]) as f64 / 2.0 + (i[1] * k[1] % len) as f64 / len as f64
                };
                let terms = a
                    .indexed_iter()
                    .map(|(i, x)| Complex64::from_polar(x * scale, sign * TAU * turns(&i)));
                terms.sum::<Complex64>()
            });
            assert!(spectrum.allclose(&expected, 0.0, 1e-11 * scale), "{len} {sign}");
        }
    }
    Ok(())
}
