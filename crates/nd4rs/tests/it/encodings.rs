//! ND4J's gradient encodings and bounding boxes.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result, linalg::draw_bounding_boxes};

use crate::support::*;

const ONE: i32 = 1_f32.to_bits() as i32;

#[cfg(feature = "io")]
#[test]
fn a_threshold_code_survives_a_file() -> Result<()> {
    let original = array![-1.0, -2.0, 0.0, 0.0, 1.0, 1.0];
    let (mut residual, mut decoded, mut bytes) = (original.clone(), Array::zeros([6]), Vec::new());
    nd4rs::io::nd4j::write(&mut bytes, residual.threshold_encode(0.001)?)?;
    decoded.threshold_decode(&nd4rs::io::nd4j::read(&bytes[..])?.view()?)?;
    assert!(residual.allclose(array![-0.999, -1.999, 0.0, 0.0, 0.999, 0.999], 0.0, 1e-9));
    assert!(decoded.allclose(array![-0.001, -0.001, 0.0, 0.0, 0.001, 0.001], 0.0, 1e-9));
    assert_eq!(residual + decoded, original);
    Ok(())
}

#[test]
fn codes_have_nd4j_s_words() -> Result<()> {
    let x = array![1.0_f32, -3.0, 0.75, -0.5, -0.25, f32::NAN];
    assert_eq!(x.clone().threshold_encode(1.0)?, array![2, 6, ONE, 0, 1, -2]);
    assert_eq!(x.clone().threshold_encode_at_most(1.0, 1)?, array![1, 6, ONE, 0, 1]);
    assert_eq!(array![0.5].threshold_encode(1.0)?, array![0, 1, ONE, 0]);
    assert_eq!(x.clone().bitmap_encode(1.0)?, array![6, 6, ONE, 1, 0b1010 << 16 | 0b0011]);
    assert_eq!(Array::full([16], -1.0).bitmap_encode(1.0)?, array![16, 16, ONE, 1, -1, 0]);

    let mut target = Array::<f32>::zeros([3]);
    target.threshold_decode(&array![3, 3, ONE, 0, 3, -1, 3])?;
    for damaged in [
        array![1, 3, ONE, 0, 4],
        array![1, 3, ONE, 0, 0],
        array![2, 3, ONE, 0, 1],
        array![0, 4, ONE, 0],
        array![3, 3, ONE, 1, 0],
        array![0],
    ] {
        assert_eq!(failure(target.threshold_decode(&damaged)).kind(), &ErrorKind::Format);
    }
    assert!(
        target.bitmap_decode(&array![3, 3, ONE, 1]).is_err() && target.bitmap_encode(0.0).is_err()
    );
    assert_eq!(target, array![-1.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn steps_and_residuals_add_up_on_every_layout() {
    small_cases(250, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), whole::<f32>);
        let full = |x: f32| if x.abs() >= 4.0 { 4.0 * x.signum() } else { 0.0 };
        let with_halves = |x: f32| if x > -4.0 && x <= -2.0 { -2.0 } else { full(x) };
        let mut code = Array::default();
        laid.check_write(&laid.model().map(|x| x - full(x)), |mut a| {
            code = a.threshold_encode(4.0).unwrap()
        });
        laid.check_write(&laid.model().map(|x| x + full(x)), |mut a| {
            a.threshold_decode(&code).unwrap()
        });
        laid.check_write(&laid.model().map(|x| x - with_halves(x)), |mut a| {
            code = a.bitmap_encode(4.0).unwrap()
        });
        laid.check_write(&laid.model().map(|x| x + with_halves(x)), |mut a| {
            a.bitmap_decode(&code).unwrap()
        });
    });
}

#[test]
fn boxes_are_drawn_as_in_nd4j() -> Result<()> {
    let images = Array::linspace(0.0_f32, 0.5, 50).into_reshape([2, 5, 5, 1])?;
    let boxes = array![
        [[0.7717, 0.9281, 0.9846, 0.4838], [0.6433, 0.6041, 0.6501, 0.7612]],
        [[0.7605, 0.3948, 0.9493, 0.86], [0.7876, 0.8945, 0.4638, 0.7157]],
    ];
    let mut expected = images.clone();
    expected.put(s![0, 2, 2..4], 0.9441).and(expected.put(s![1, 3, 1..4], 0.9441))?;
    assert_eq!(draw_bounding_boxes(&images, &boxes, Some(&array![[0.9441, 0.5957]]))?, expected);

    // The first box has only its bottom and right edges inside, and the second is blue.
    let boxes =
        array![[[-1.0, -1.0, 0.5, 0.5], [1.0, 1.0, 9.0, 9.0], [2.0, 0.0, 3.0, 1.0], [f32::NAN; 4]]];
    let drawn = draw_bounding_boxes(&Array::<u8>::zeros([1, 3, 3, 3]), &boxes, None)?;
    assert_eq!(drawn.slice(s![0, .., .., 0])?, array![[0, 1, 0], [1, 1, 0], [0, 0, 0]]);
    assert_eq!(drawn.slice(s![0, .., .., 2])?, array![[0, 0, 0], [0, 0, 0], [0, 0, 1]]);
    assert_eq!(
        message(draw_bounding_boxes(&images, &boxes, None)),
        "draw_bounding_boxes: the boxes are [1, 4, 4], not [2, n, 4]"
    );
    Ok(())
}
