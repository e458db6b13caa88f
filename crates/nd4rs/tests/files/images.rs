//! PNG and JPEG.

use nd4rs::Result;
use nd4rs::io::Savable;
use nd4rs::io::image::{self, AxisOrder, Channels, Options};
use nd4rs::prelude::*;

use crate::support::*;
use crate::{fixture, load};

fn png(options: &Options, array: impl Savable) -> Vec<u8> {
    let mut bytes = Vec::new();
    options.write_png(&mut bytes, array).unwrap();
    bytes
}

#[test]
fn pixels_are_arranged_as_asked() -> Result<()> {
    let rgb = Array::arange(0_u8, 180, 10)?.into_reshape([2, 3, 3])?;
    let (file, nchw) = (
        fixture("nd4rs_picture.png"),
        Options::new().axes(AxisOrder::Nchw).channels(Channels::Bgr),
    );
    let planes = array![[
        [[20_u8, 50, 80], [110, 140, 170]],
        [[10, 40, 70], [100, 130, 160]],
        [[0, 30, 60], [90, 120, 150]]
    ]];
    assert_eq!(load(&file)?.view::<u8>()?, rgb);
    assert_eq!(nchw.read(&file[..])?.view::<u8>()?, planes);
    assert_eq!(load(&png(&nchw, &planes))?.view::<u8>()?, rgb);
    assert_eq!(load(&png(&nchw, planes.slice(s![0])?))?.view::<u8>()?, rgb);

    let colours = png(&Options::new(), array![[[255, 0, 0, 9], [0, 255, 0, 9], [0, 0, 255, 9]]]);
    let read = |channels| Options::new().channels(channels).read(&colours[..]);
    assert_eq!(read(Channels::Stored)?.shape(), [1, 3, 4]);
    assert_eq!(read(Channels::Rgb)?, array![[[255_u8, 0, 0], [0, 255, 0], [0, 0, 255]]].into());
    assert_eq!(read(Channels::Gray)?, array![[54_u8, 182, 18]].into());
    Ok(())
}

#[test]
fn values_are_rounded_and_clamped() -> Result<()> {
    let back = |array: &dyn Savable| image::read(&png(&Options::new(), array)[..]);
    assert_eq!(
        back(&array![[-1.0, 0.4, 0.6, 255.5, f32::NAN, f32::INFINITY]])?,
        array![[0_u8, 0, 1, 255, 0, 255]].into()
    );
    assert_eq!(back(&array![[-1_i64, 256, 7]])?, array![[0_u8, 255, 7]].into());
    assert_eq!(back(&array![[true, false]])?, array![[255_u8, 0]].into());
    assert_eq!(back(&array![[1_u16, 65_000]])?, array![[1_u16, 65_000]].into());
    Ok(())
}

#[test]
fn a_jpeg_is_close_and_upright() -> Result<()> {
    let ramp =
        Array::from_fn([16, 32, 3], |index| (4 * index[0] + 3 * index[1] + 40 * index[2]) as f64);
    let mut bytes = Vec::new();
    image::write_jpeg(&mut bytes, &ramp)?;
    assert!(load(&bytes)?.cast::<f64>().allclose(&ramp, 0.0, 4.0));

    // An EXIF segment whose one tag, the orientation, asks for a quarter turn clockwise.
    let exif =
        b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let turned = load(&[&bytes[..2], exif, &bytes[2..]].concat())?.cast::<f64>();
    assert!(turned.allclose(ramp.swap_axes(0, 1)?.flip(1)?, 0.0, 4.0));
    Ok(())
}

fn jpeg(array: impl Savable) -> Vec<u8> {
    let mut bytes = Vec::new();
    image::write_jpeg(&mut bytes, array).unwrap();
    bytes
}

#[test]
fn a_jpeg_must_be_whole_and_may_have_a_trailer() -> Result<()> {
    let whole = jpeg(Array::from_fn([64, 64], |i| (i[0] * i[1] % 251) as u8));
    for tenths in 3..10 {
        let cut = [&whole[..whole.len() * tenths / 10], b"\xff\xd9"].concat();
        assert!(message(load(&cut)).contains("cut short"), "{tenths}");
    }
    assert_eq!(load(&[&whole[..], b"video\xff\xda\x00\x08more"].concat())?, load(&whole)?);
    Ok(())
}

#[test]
fn a_progressive_jpeg_must_be_whole_too() -> Result<()> {
    let whole = fixture("pillow_progressive.jpg");
    assert_eq!(load(&whole)?.shape(), [32, 32, 3]);
    for percent in (15..100).step_by(4) {
        assert!(
            load(&[&whole[..whole.len() * percent / 100], b"\xff\xd9"].concat()).is_err(),
            "{percent}"
        );
    }
    Ok(())
}

#[test]
fn a_few_pixels_do_not_save_a_picture_from_being_blank() {
    let speck =
        Array::from_fn([40, 40], |i| if i == [3, 3] { 20.0 } else { 1.0 + (i[0] % 5) as f64 });
    let kelvin = Array::from_fn([70, 2], |i| 245.0 + i[0] as f64);
    for values in [speck, kelvin] {
        assert!(message(image::write_png(Vec::new(), &values)).contains("set `range`"));
    }
}

#[test]
fn a_change_of_depth_keeps_the_greys() -> Result<()> {
    let deep = Array::from_fn([16, 16], |i| (16 * i[0] + i[1]) as u16 * 257);
    assert!(load(&jpeg(&deep))?.cast::<f64>().allclose(deep.cast::<f64>() / 257.0, 0.0, 3.0));
    Ok(())
}

#[test]
fn values_that_would_be_all_black_or_white_need_a_range() -> Result<()> {
    let shares = array![[0.0, 0.2, 1.0]];
    for white in [1.0, 4000.0] {
        let values = &shares * white;
        assert!(message(image::write_png(Vec::new(), &values)).contains("set `range`"));
        let file = png(&Options::new().range(0.0, white), &values);
        assert_eq!(load(&file)?, array![[0_u8, 51, 255]].into());
    }
    Ok(())
}
