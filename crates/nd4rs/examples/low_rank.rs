//! The best approximation of a photo by a few products of a column and a row, for each colour.
//!
//! Usage: `cargo run --release --features image --example low_rank -- PHOTO OUT.png [RANK]`.

use std::error::Error;

use nd4rs::prelude::*;
use nd4rs::{Result, io};

/// Takes `[height, width, colours]`, or `[height, width]` for grey, and returns the same shape.
fn approximate(photo: &ArrayRef<f32>, rank: usize) -> Result<Array<f32>> {
    // Transposed, the colours are a batch of matrices.
    let svd = photo.t().svd()?;
    let columns = svd.u.slice(s![..., ..rank])? * svd.s.slice(s![..., NewAxis, ..rank])?;
    Ok(columns.matmul(&svd.vt.slice(s![..., ..rank, ..])?)?.into_t())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (source, target, rank) = match &arguments[..] {
        [source, target] => (source, target, 20),
        [source, target, rank] => {
            (source, target, rank.parse().map_err(|_| "RANK must be a count")?)
        }
        _ => return Err("give the arguments PHOTO OUT.png [RANK]".into()),
    };
    let stored = io::load(source)?;
    let photo = stored.cast::<f32>();
    let sketch = approximate(&photo, rank)?;
    io::save(target, AnyArray::from(sketch.round()).to_dtype(stored.dtype()))?;
    let error = (sketch - &photo).norm_l2() / photo.norm_l2();
    println!(
        "rank {rank} of {:?} is off by {:.1}%, and is in {target}",
        photo.shape(),
        100.0 * error
    );
    Ok(())
}

#[test]
fn the_largest_directions_are_kept() -> Result<()> {
    // Two patterns at right angles, of which the stripes are the stronger.
    let sign = |i: usize| if i.is_multiple_of(2) { 1.0 } else { -1.0 };
    let stripes = Array::from_fn([40, 60, 3], |i| (i[0] / 2 + 10 * i[2] + 50) as f32);
    let checks = Array::from_fn([40, 60, 3], |i| 9.0 * sign(i[0] + i[1]));
    let photo = &stripes + checks;
    for (rank, wanted) in [(1, &stripes), (2, &photo), (1000, &photo)] {
        let mut png = Vec::new();
        io::image::write_png(&mut png, approximate(&photo, rank)?)?;
        assert_eq!(io::image::read(png.as_slice())?.cast::<f32>(), *wanted);
    }
    Ok(())
}
