//! The KD-tree, against a search of every point.

use nd4rs::prelude::*;
use nd4rs::{KdTree, Result};

use crate::support::message;

#[test]
fn a_changing_tree_finds_what_a_full_search_does() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(3);
    // On a coarse grid, many points coincide and many lie exactly on a radius.
    let point = |rng: &mut fastrand::Rng| [0; 3].map(|_| f64::from(rng.i8(-4..=4)));
    let mut points = Vec::from_iter((0..300).map(|_| Some(point(&mut rng))));
    let mut tree = KdTree::from_points(Array::from_rows(points.iter().flatten())?)?;
    for step in 0..3000 {
        if step % 1000 < 400 {
            let new = point(&mut rng);
            assert_eq!(tree.insert(Array::from_iter(new))?, points.len() as i64);
            points.push(Some(new));
        } else {
            let id = rng.usize(..points.len());
            assert_eq!(tree.remove(id as i64)?, points[id].take().is_some());
        }
        if step % 10 == 0 {
            let query = point(&mut rng);
            let distance = |point: &[f64; 3]| {
                (0..3).map(|i| (point[i] - query[i]).powi(2)).sum::<f64>().sqrt()
            };
            let mut all = Vec::from_iter(
                points
                    .iter()
                    .zip(0..)
                    .filter_map(|(point, id)| Some((distance(point.as_ref()?), id))),
            );
            all.sort_by(|a, b| a.partial_cmp(b).unwrap());
            assert_eq!(tree.len(), all.len());
            let nearest = tree.nearest(Array::from_iter(query), 7)?;
            assert!(nearest.distances.iter().eq(all[..7].iter().map(|(distance, _)| distance)));
            assert!(
                nearest
                    .distances
                    .iter()
                    .zip(&nearest.indices)
                    .all(|(&distance, &id)| all.contains(&(distance, id)))
            );
            let within = tree.within(Array::from_iter(query), 3.0)?;
            assert!(
                within
                    .indices
                    .iter()
                    .eq(all.iter().filter(|(distance, _)| *distance <= 3.0).map(|(_, id)| id))
            );
        }
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let mut tree = KdTree::from_points(array![[0.0, 1.0]])?;
    assert_eq!(message(tree.nearest(array![0.0, 0.0], 2)), "nearest: cannot find 2 of 1 points");
    assert_eq!(
        message(tree.insert(array![1.0])),
        "insert: a point has 2 coordinates, but the shape is [1]"
    );
    assert!(
        message(tree.nearest(array![[0.0, 0.0], [0.0, f64::NAN]], 1))
            .starts_with("nearest: point 1 has the coordinate NaN")
    );
    assert_eq!(
        message(tree.within(array![0.0, 0.0], -1.0)),
        "within: needs a radius of 0 or more, not -1"
    );
    assert!(
        !tree.remove(-1)?
            && tree.remove(0)?
            && tree.within(array![0.0, 1.0], 9.0)?.indices.is_empty()
    );
    Ok(())
}
