//! The values that ND4J's published examples of indexing and layout pin down.

use nd4rs::Result;
use nd4rs::prelude::*;
use nd4rs::shape::{Indices, broadcast_shapes};

use crate::support::*;

/// Returns `first`, `first + 1`, and so on, as `shape` in `order`.
pub(crate) fn seq_in(order: Order, first: i32, shape: &[usize]) -> Array<i32> {
    Array::from_vec_with(shape, (first..).take(shape.iter().product()).collect(), order).unwrap()
}

pub(crate) fn seq(first: i32, shape: &[usize]) -> Array<i32> {
    seq_in(Order::C, first, shape)
}

#[test]
fn points_and_intervals() -> Result<()> {
    let a = seq(1, &[4, 3, 2]);
    let view = a.slice(s![.., 1, ..])?;
    assert_eq!(view.strides(), [6, 1]);
    assert!(view.axis_iter(0)?.eq([array![3, 4], array![9, 10], array![15, 16], array![21, 22]]));
    assert_eq!(seq(0, &[2, 2, 2]).slice(s![1..2, .., ..])?, array![[[4, 5], [6, 7]]]);
    assert_eq!(seq(1, &[5]).slice(s![1])?, Array::scalar(2));
    assert_eq!(seq(1, &[1, 10]).slice(s![0, 1..5])?, array![2, 3, 4, 5]);
    assert!(seq(1, &[10]).slice(s![0, 1..5]).is_err());

    let (cube, mut z) = (seq(0, &[5, 5, 5]), Array::zeros([3, 3]));
    z.put(s![.., ..], cube.slice(s![2, 1..4, 1..4])?)?;
    assert_eq!(z, array![[56, 57, 58], [61, 62, 63], [66, 67, 68]]);
    assert!(z.indexed_iter().all(|(i, &x)| x == cube[[2, i[0] + 1, i[1] + 1]]));
    Ok(())
}

#[test]
fn specified_indices_are_outer() -> Result<()> {
    assert_eq!(seq(1, &[3, 3]).select(s![[1, 2], [1, 2]])?, array![[5, 6], [8, 9]]);
    assert_eq!(seq_in(Order::F, 1, &[3, 3]).select(s![[1, 2], [1, 2]])?, array![[5, 8], [6, 9]]);
    assert_eq!(seq(1, &[3, 3]).select(s![[1, 2], 0..1])?, array![[4], [7]]);

    let (mut paired, mut outer) = (Array::zeros([3, 3]), Array::zeros([3, 3]));
    paired.scatter_nd(Scatter::Assign, array![[0, 1], [2, 0]], array![7, 8])?;
    assert_eq!(paired, array![[0, 7, 0], [0, 0, 0], [8, 0, 0]]);
    outer.put(s![[0, 2], [1, 0]], array![[1, 2], [3, 4]])?;
    assert_eq!(outer, array![[2, 1, 0], [0, 0, 0], [4, 3, 0]]);
    Ok(())
}

#[test]
fn elements_and_the_index_iterator() {
    let mut a = seq(1, &[2, 6]);
    assert_eq!(std::mem::replace(&mut a[[0, 3]], 100), 4);
    assert!(
        Indices::new([2, 6], Order::C).map(|i| a[i]).eq([1, 2, 3, 100, 5, 6, 7, 8, 9, 10, 11, 12])
    );
    assert!(Indices::new([2, 2], Order::C).eq([[0, 0], [0, 1], [1, 0], [1, 1]]));
}

#[test]
fn tensors_along_dimensions() -> Result<()> {
    let lanes = |order| {
        seq_in(order, 1, &[3, 2, 2])
            .tensors_along(1)
            .map(|all| all.map(|t| t.to_vec()).collect::<Vec<_>>())
    };
    assert_eq!(lanes(Order::C)?, [[1, 3], [2, 4], [5, 7], [6, 8], [9, 11], [10, 12]]);
    assert_eq!(lanes(Order::F)?, [[1, 4], [7, 10], [2, 5], [8, 11], [3, 6], [9, 12]]);

    let mut x = seq(0, &[2, 3, 4]);
    assert_eq!(x.tensor_along(2, [1, 0])?, array![[2, 6, 10], [14, 18, 22]]);
    x.tensor_along_mut(2, [1, 0])?.assign(-1)?;
    Model::from_fn(
        &[2, 3, 4],
        |i| if i[2] == 2 { -1 } else { (12 * i[0] + 4 * i[1] + i[2]) as i32 },
    )
    .check(&x);
    Ok(())
}

#[test]
fn gathering_and_scattering_rows() -> Result<()> {
    let rows = array![[1, 2, 3, 4, 5], [11, 12, 13, 14, 15], [21, 22, 23, 24, 25]];
    assert_eq!(seq(1, &[5, 5]).take([0, 2, 4], 0)?, rows);
    let line = Array::linspace(100.0_f32, 200.0, 100);
    assert_eq!((line.take(Array::scalar(0), 0)?, line[[1]]), (Array::scalar(100.0), 101.0101));

    let (mut a, at) = (Array::full([20, 10], 2.0), [3, 4, 5, 10, 18]);
    a.scatter(Scatter::Mul, at, Array::full([5, 10], 2.0), 0)?;
    Model::from_fn(&[20, 10], |i| if at.contains(&i[0]) { 4.0 } else { 2.0 }).check(&a);
    assert_eq!(a.column(0)?.shape(), [20]);
    Ok(())
}

#[test]
fn writing_by_coordinate_ignores_the_order() {
    #[rustfmt::skip]
    let shapes: [&[usize]; 16] = [
        &[3, 4], &[1, 4], &[3, 1], &[3, 4, 5], &[1, 4, 5], &[3, 1, 5], &[3, 4, 1], &[1, 1, 5], &[3, 4, 5, 6],
        &[1, 4, 5, 6], &[3, 1, 5, 6], &[3, 4, 1, 6], &[3, 4, 5, 1], &[1, 1, 5, 6], &[3, 1, 1, 6], &[3, 1, 1, 1],
    ];
    for (shape, order) in
        shapes.into_iter().flat_map(|shape| [(shape, Order::C), (shape, Order::F)])
    {
        let mut a = Array::zeros(shape).to_order(order);
        Indices::new(shape, Order::C).zip(0..).for_each(|(index, n)| a[index] = n);
        assert_eq!(a, seq(0, shape));
    }
}

#[test]
fn every_test_layout_has_the_shape_and_offsets_asked_for() {
    let mut rng = Rng::with_seed(150);
    let shapes: [&[usize]; 8] = [
        &[3, 4],
        &[1, 4],
        &[3, 1],
        &[3, 4, 5],
        &[3, 4, 5, 6],
        &[3, 1, 5, 1],
        &[3, 4, 5, 6, 7],
        &[3, 4, 5, 6, 7, 8],
    ];
    for (shape, family) in
        shapes.into_iter().flat_map(|shape| FAMILIES.map(|family| (shape, family)))
    {
        let laid = Laid::new(&mut rng, shape, family, |_| 0_u8);
        let view = laid.view();
        assert_eq!((view.shape(), view.strides()), (shape, &laid.strides[..]));
        assert!(
            view.iter()
                .zip(laid.places().data)
                .all(|(x, place)| std::ptr::eq(x, &laid.memory[place]))
        );
    }
}

#[test]
fn windows_of_a_larger_array() -> Result<()> {
    for (order, firsts, strides) in
        [(Order::C, [1, 40, 41], [12, 1]), (Order::F, [1, 34, 44], [1, 10])]
    {
        let a = seq_in(order, 1, &[10, 12]);
        for ((row, col), first) in [(0, 0), (3, 3), (3, 4)].into_iter().zip(firsts) {
            let window = a.slice(s![row..row + 3, col..col + 4])?;
            assert_eq!(
                (window[[0, 0]], window.shape(), window.strides()),
                (first, &[3, 4][..], &strides[..])
            );
        }
    }
    let block = seq(1, &[8, 9, 10, 11]).into_slice(s![4..7, 3..7, 2..7, 1..7])?;
    assert_eq!((block.shape(), block[[0; 4]], block[[-1; 4]]), (&[3, 4, 5, 6][..], 4314, 6673));
    Ok(())
}

#[test]
fn shapes_of_ones_and_twos_agree_across_orders() -> Result<()> {
    for (rank, bits) in (2..=5).flat_map(|rank| (0..1_usize << rank).map(move |bits| (rank, bits)))
    {
        let shape: Vec<_> = (0..rank).map(|axis| 1 + (bits >> axis & 1)).collect();
        let f = seq_in(Order::F, 0, &shape);
        let c = f.to_order(Order::C);
        for i in 0..shape[1] {
            let (from_f, from_c) =
                (f.index_axis(0, 0)?.index_axis(i, 0)?, c.index_axis(0, 0)?.index_axis(i, 0)?);
            assert_eq!(
                (Model::of(&from_f), from_f.to_string()),
                (Model::of(&from_c), from_c.to_string())
            );
        }
    }
    Ok(())
}

#[test]
fn views_rebase_to_offset_zero() -> Result<()> {
    let (m, t) = (seq(0, &[3, 5]), seq(0, &[3, 3, 3]));
    assert_eq!(m.row(1)?.to_owned().into_vec(), [5, 6, 7, 8, 9]);
    assert_eq!(m.take([1, 2], 0)?.to_contiguous(Order::C), seq(5, &[2, 5]));
    assert_eq!(
        t.index_axis(1, 0)?.index_axis(1, 0)?.to_contiguous(Order::C).as_slice(),
        Some(&[12, 13, 14][..])
    );
    Ok(())
}

#[test]
fn broadcasting_gives_exactly_the_target_shape() -> Result<()> {
    assert!(
        broadcast_shapes(&[2, 1], &[4])? == [2, 4] && broadcast_shapes(&[4], &[2, 1])? == [2, 4]
    );
    let mut rng = Rng::with_seed(151);
    for family in FAMILIES {
        let target = [(); 6].map(|()| rng.usize(1..=9));
        let shape = target.map(|len| if rng.bool() { 1 } else { len });
        assert_eq!(
            Laid::new(&mut rng, &shape, family, |_| 0_u8).view().broadcast_to(target)?.shape(),
            target
        );
    }
    Ok(())
}

#[test]
fn one_hot_of_the_first_classes_is_the_identity() -> Result<()> {
    let identity = array![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    assert_eq!(Array::one_hot([0, 1, 2], 3, -1)?, identity);
    assert_eq!(Array::one_hot_values([0, 1, 2], 3, 1.0, 0.0, 0)?, identity);
    Ok(())
}

#[test]
fn arrays_are_ordered_by_rank_count_sizes_and_values() {
    let ascending =
        [seq(9, &[9]), seq(9, &[1, 2]), seq(1, &[2, 1]), seq(2, &[2, 1]), seq(0, &[1, 3])];
    assert!(ascending.is_sorted_by(|a, b| a.total_cmp(b).is_lt()));
}

#[test]
fn layout_does_not_leak_into_reshapes_or_overlapping_writes() -> Result<()> {
    let t = seq(0, &[2, 3]).into_t();
    assert_eq!(t.reshape([6])?, array![0, 3, 1, 4, 2, 5]);
    assert_eq!(t.reshape([2, 3])?, array![[0, 3, 1], [4, 2, 5]]);

    // `x += x.t()` does not compile; the copy must be spelled out.
    let (mut x, mut y) = (seq(1, &[3, 3]), seq(0, &[6]));
    x += x.t().to_owned();
    y.copy_within(s![..-1], s![1..])?;
    assert_eq!((x, y), (array![[2, 6, 10], [6, 10, 14], [10, 14, 18]], array![0, 0, 1, 2, 3, 4]));
    Ok(())
}
