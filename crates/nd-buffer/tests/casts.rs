//! Casts, against the `half` crate, exact arithmetic and Rust's `as`.

use nd_buffer::{Complex64, Element, Float, bf16, f16};

fn same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn every_half_widens_exactly() {
    for bits in 0..=u16::MAX {
        assert!(same(f16::from_bits(bits).cast(), f16::from_bits(bits).to_f32()), "{bits:#x}");
        assert!(same(bf16::from_bits(bits).cast(), bf16::from_bits(bits).to_f32()), "{bits:#x}");
    }
}

#[test]
fn singles_round_to_the_nearest_half() {
    // Each tie, and its neighbours, is among these.
    for bits in (0..=u32::MAX).step_by(1 << 12).flat_map(|b| [b.wrapping_sub(1), b, b + 1]) {
        let x = f32::from_bits(bits);
        assert!(same(x.cast::<f16>().to_f32(), f16::from_f32(x).to_f32()), "{bits:#x}");
        assert!(same(x.cast::<bf16>().to_f32(), bf16::from_f32(x).to_f32()), "{bits:#x}");
    }
}

#[test]
fn wide_values_are_rounded_once() {
    fn check<T: Float>(from_bits: fn(u16) -> T) {
        for bits in (0..).take_while(|&bits| from_bits(bits + 1).is_finite()) {
            let (low, high) = (from_bits(bits), from_bits(bits + 1));
            let tie = (low.to_f64() + high.to_f64()) / 2.0;
            assert_eq!(tie.next_down().cast::<T>(), low);
            assert_eq!(tie.cast::<T>(), if bits % 2 == 0 { low } else { high });
            assert_eq!((-tie.next_up()).cast::<T>(), -high);
        }
        assert_eq!((1e300.cast::<T>(), 1e-300.cast::<T>()), (T::INFINITY, T::ZERO));
        assert_eq!(f64::NEG_INFINITY.cast::<T>(), T::NEG_INFINITY);
        assert!(f64::NAN.cast::<T>().is_nan());
    }
    check(f16::from_bits);
    check(bf16::from_bits);

    let tie = (1_i64 << 62) + (1 << 54);
    assert_eq!(tie.cast::<bf16>().cast::<i64>(), 1 << 62);
    assert_eq!((-tie - 1).cast::<bf16>().cast::<i64>(), -(1 << 62) - (1 << 55));
}

#[test]
fn other_casts_follow_as() {
    assert_eq!(
        [f32::NAN, -3.7, 300.5, f32::INFINITY, 254.9].map(f32::cast::<u8>),
        [0, 0, 255, 255, 254]
    );
    assert_eq!(
        ((-1_i8).cast::<u16>(), 300_i32.cast::<u8>(), u64::MAX.cast::<i8>()),
        (65535, 44, -1)
    );
    assert_eq!([0.0, -0.0, 0.5, f64::NAN].map(f64::cast::<bool>), [false, false, true, true]);
    let z = Complex64::new(0.0, 2.0);
    assert_eq!((z.cast::<bool>(), z.cast::<f32>(), true.cast()), (true, 0.0, Complex64::ONE));
}

#[test]
fn floats_saturate_as_rust_does() {
    let near = |x: f64| [x - 1.0, x - 0.5, x.next_down(), x, x.next_up(), x + 0.5, x + 1.0];
    let edges = (0..66).flat_map(|bits| near(2_f64.powi(bits))).chain([f64::INFINITY, f64::NAN]);
    for wide in edges.flat_map(|x| [x, -x]) {
        macro_rules! check {
            ($($type:ty)*) => {$(
                assert_eq!(wide.cast::<$type>(), wide as $type, "{wide}");
                for x in [(wide as f32).next_down(), wide as f32, (wide as f32).next_up()] {
                    assert_eq!(x.cast::<$type>(), x as $type, "{x}");
                }
            )*};
        }
        check!(i8 i16 i32 i64 u8 u16 u32 u64);
    }
}
