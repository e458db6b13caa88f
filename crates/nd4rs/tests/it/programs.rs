//! Programs from ND4J's examples, each with the property that it must have. The recurrent layer and
//! AdaDelta are in `examples`.

use nd4rs::prelude::*;
use nd4rs::{Result, Rng};

/// Takes a mean and a log-variance side by side in each row.
fn sample_gaussian(rng: &mut Rng, outputs: &ArrayRef<f64>) -> Result<Array<f64>> {
    let (mean, log_variance) = outputs.split_at(outputs.shape()[1] / 2, 1)?;
    rng.normal(mean.shape(), &mean, log_variance.exp().sqrt())
}

#[test]
fn a_variational_autoencoder_samples_its_gaussians() -> Result<()> {
    let (rng, row) = (&mut Rng::new(1), array![1.0, -2.0, 0.0, 1.0, 50.0, -40.0]);
    let (outputs, mut samples) = (row.tile([40_000, 1])?, Array::zeros([40_000, 3]));
    for (part, mut columns) in outputs.split([4], 1)?.iter().zip(samples.split_mut([2], 1)?) {
        columns.assign(sample_gaussian(rng, part)?)?;
    }
    assert!(samples.mean_axis(0)?.allclose(array![1.0, -2.0, 50.0], 0.0, 0.04));
    assert!(samples.var_axis(Ddof(1), 0)?.allclose(array![0.0, 1.0, -40.0].exp(), 0.04, 0.0));
    assert!(outputs.equal(&row)?.all());
    Ok(())
}

fn plackett_luce(scores: &ArrayRef<f64>) -> Result<f64> {
    (0..scores.len() - 1).map(|m| Ok(scores.slice(s![m..])?.logsumexp() - scores[m])).sum()
}

#[test]
fn the_plackett_luce_loss_is_a_distribution_over_orderings() -> Result<()> {
    let scores = array![3.0, 2.0, 1.0];
    assert!((plackett_luce(&Array::full(5, 0.3))? - 120_f64.ln()).abs() < 1e-14);
    assert!((plackett_luce(&scores)? - 0.720_867_7).abs() < 1e-7);
    assert!((plackett_luce(&(&scores + 1000.0))? - 0.720_867_7).abs() < 1e-7);
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let chances = orders.map(|order| Ok((-plackett_luce(&scores.take(order, 0)?)?).exp()));
    assert!((chances.into_iter().sum::<Result<f64>>()? - 1.0).abs() < 1e-14);
    Ok(())
}

/// The edges are compressed sparse rows. t-SNE has an `offset` of 1.
fn edge_forces(
    y: &ArrayRef<f64>,
    [starts, columns]: [&ArrayRef<i64>; 2],
    p: &ArrayRef<f64>,
    offset: f64,
) -> Result<Array<f64>> {
    let points = y.shape()[0];
    let rows = Array::arange(0, points as i64, 1)?.repeat_each(starts.diff(1, 0)?, 0)?;
    let d = y.take(&rows, 0)? - y.take(columns, 0)?;
    let weights = p / (d.square().sum_axis(1)? + offset);
    (d * weights.expand_dims(1)?).segment_sum(rows, points, 0)
}

#[test]
fn symmetric_edge_forces_cancel() -> Result<()> {
    let (y, p) = (array![[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]], array![0.5, 0.25, 0.5, 0.25]);
    let forces = |offset| edge_forces(&y, [&array![0, 2, 3, 4], &array![1, 2, 0, 0]], &p, offset);
    assert_eq!(forces(0.0)?, array![[-0.5, -0.125], [0.5, 0.0], [0.0, 0.125]]);
    assert_eq!(forces(1.0)?, array![[-0.25, -0.1], [0.25, 0.0], [0.0, 0.1]]);
    assert_eq!(forces(1.0)?.sum_axis(0)?, array![0.0, 0.0]);
    Ok(())
}

#[test]
fn a_bucket_holds_its_masked_rows_in_order() -> Result<()> {
    let mut rng = Rng::new(2);
    let (data, mask) = (rng.normal([50, 4], 0.0_f32, 1.0)?, rng.integers(50, 0_u8..2)?);
    let bucket = data.mask_select(&mask.equal(1)?)?;
    assert_eq!(bucket.shape(), [mask.sum() as usize, 4]);
    let by_hand = data.rows()?.zip(&mask).filter(|&(_, &flag)| flag == 1).map(|(row, _)| row);
    assert!(bucket.rows()?.eq(by_hand));
    Ok(())
}

/// Takes `[height, width, channels]` in RGB.
fn to_nchw_bgr(image: &ArrayRef<u8>) -> Result<Array<f32>> {
    Ok(image.slice(s![NewAxis, ..., ..;-1])?.permute([0, 3, 1, 2])?.cast())
}

fn from_nchw_bgr(a: &ArrayRef<f32>) -> Result<Array<u8>> {
    Ok(a.slice(s![0, ..;-1])?.move_axis(0, -1)?.cast())
}

#[test]
fn an_image_survives_nchw_bgr() -> Result<()> {
    for channels in [1, 3] {
        let image = Rng::new(3).integers([5, 7, channels], 0..=u8::MAX)?;
        let a = to_nchw_bgr(&image)?;
        assert_eq!(a[[0, 0, 4, 6]], f32::from(image[[4, 6, channels - 1]]));
        assert_eq!(a.permute([0, 2, 3, 1])?.shape(), [1, 5, 7, channels]);
        assert_eq!(from_nchw_bgr(&a)?, image);
    }
    let pixel = array![-3.0, 127.9, 300.0].into_reshape([1, 3, 1, 1])?;
    assert_eq!(from_nchw_bgr(&pixel)?, array![[[255, 127, 0]]]);
    Ok(())
}

/// Takes `[batch, features, time]` or `[batch, channels, height, width]`.
fn unmasked_rows(x: &ArrayRef<f32>, mask: &ArrayRef<u8>) -> Result<Array<f32>> {
    x.move_axis(1, -1)?.mask_select(&mask.not_equal(0)?)
}

#[test]
fn masked_time_series_become_rows() -> Result<()> {
    let mut rng = Rng::new(4);
    let (x, mask) = (rng.normal([3, 4, 6], 0.0, 1.0)?, rng.integers([3, 6], 0..3)?);
    let (rows, kept) =
        (unmasked_rows(&x, &mask)?, mask.indexed_iter().filter(|&(_, &flag)| flag != 0));
    let by_hand = kept.map(|(i, _)| x.slice(s![i[0], .., i[1]])).collect::<Result<Vec<_>>>()?;
    assert_eq!(rows, nd4rs::stack(by_hand, 0)?);
    let flat = x.permute([0, 2, 1])?.reshape([INFER, 4])?;
    assert_eq!(rows, flat.mask_select(&mask.ravel().not_equal(0)?)?);
    assert_eq!(rows, unmasked_rows(&x.reshape([3, 4, 2, 3])?, &mask.reshape([3, 2, 3])?)?);
    Ok(())
}

#[test]
fn parameters_are_views_of_one_vector() -> Result<()> {
    let mut all = Array::arange(0, 13, 1)?.into_reshape([1, 13])?;
    let forms: [(&[usize], _); 3] = [(&[2, 3], Order::F), (&[3], Order::C), (&[2, 2], Order::C)];
    let parts = all.split_mut([6, 9], 1)?.into_iter().zip(forms);
    let parts = parts.map(|(part, (shape, order))| part.into_reshape_with(shape, order));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    assert_eq!(parts[0], array![[0, 2, 4], [1, 3, 5]]);
    parts.iter_mut().for_each(|part| *part += 100);
    let flat = parts.iter().zip(forms).map(|(part, (_, order))| part.ravel_with(order));
    assert_eq!(nd4rs::concat(flat, 0)?, Array::arange(100, 113, 1)?);
    assert_eq!(all.row(0)?, Array::arange(100, 113, 1)?);
    Ok(())
}

#[test]
fn batches_split_into_views_and_tags_are_chosen_among_the_first() -> Result<()> {
    let p = Rng::new(5).uniform([10, 6, 4], 0.0_f32, 1.0)?;
    let batches = p.split([4, 8], 0)?;
    assert_eq!(batches[1].as_ptr(), &raw const p[[4, 0, 0]]);
    assert_eq!(nd4rs::concat(batches, 0)?, p);

    let tags = p.slice(s![.., ..3])?.argmax_axis(1)?;
    assert_eq!(tags.shape(), [10, 4]);
    assert!(tags.less(3)?.all());
    for (i, &tag) in tags.indexed_iter() {
        assert!((0..3).all(|other| p[[i[0], other, i[1]]] <= p[[i[0], tag as usize, i[1]]]));
    }
    Ok(())
}
