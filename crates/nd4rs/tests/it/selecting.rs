//! Gathers, scatters and masks against the naive model.

use nd4rs::prelude::*;
use nd4rs::shape::Selector;
use nd4rs::{Result, where_};

use crate::chains::{along, random_chain, replaced};
use crate::support::*;
use crate::views::random_range;

type Read<'a> = &'a dyn Fn(&ArrayRef<i32>) -> Result<Array<i32>>;
type Write<'a> = &'a dyn Fn(&mut ArrayRef<i32>, Scatter, &ArrayRef<i32>) -> Result<()>;

/// Checks that a selection reads the `selected` places, and writes those in order and no others.
type Check<'a> = &'a dyn Fn(&mut Rng, &Model<usize>, Read<'_>, Write<'_>, bool);

/// Calls `select` with the places at the end of a random chain of views, and a way to check it.
fn selections(seed: u64, select: impl Fn(&mut Rng, &Model<usize>, Check<'_>)) {
    cases(seed, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        let steps = if laid.memory.len() < 5000 { rng.usize(0..4) } else { 0 };
        let (chain, places) = random_chain(rng, &laid, steps, true);
        let _case = Case(format!("{chain:?}"));
        select(rng, &places, &|rng, selected, read, write, combines| {
            let result = read(&chain.read(&laid)).unwrap();
            selected.map(|place| laid.memory[place]).check(&result);
            assert!(result.is_contiguous(Order::C));
            if family == Family::Broadcast {
                return;
            }
            type Combine = fn(i32, i32) -> i32;
            let ways: [(_, Combine); 7] = [
                (Scatter::Assign, |_, b| b),
                (Scatter::Add, i32::wrapping_add),
                (Scatter::Sub, i32::wrapping_sub),
                (Scatter::Mul, i32::wrapping_mul),
                (Scatter::Div, i32::wrapping_div),
                (Scatter::Min, i32::min),
                (Scatter::Max, i32::max),
            ];
            let (how, combine) = ways[if combines { rng.usize(..7) } else { 0 }];
            let shape = broadcastable(rng, &selected.shape);
            let (values, mut expected) =
                (Laid::any(rng, &shape, |rng| rng.i32(-99..99) | 1), laid.memory.clone());
            for (place, value) in selected.zip(&values.model(), |place, value| (place, value)).data
            {
                expected[place] = combine(expected[place], value);
            }
            chain.check_write(&laid, &expected, |mut view| {
                write(&mut view, how, &values.view()).unwrap()
            });
        });
    });
}

fn place(position: i64, len: usize) -> usize {
    position.rem_euclid(len as i64) as usize
}

/// Returns positions of the given shape along an axis of `len`, unless there can be none.
fn positions(rng: &mut Rng, shape: &[usize], len: usize) -> Option<Laid<i64>> {
    let len = len as i64;
    (len > 0).then(|| Laid::any(rng, shape, |rng| rng.i64(-len..len)))
}

/// Returns a shape for indices that reaches about as many positions as there are.
fn index_shape(rng: &mut Rng, len: usize) -> Vec<usize> {
    vec![vec![], vec![0], vec![len], vec![len / 2 + 1, 2], vec![len + 3]]
        .swap_remove(rng.usize(..5))
}

#[test]
fn take_and_scatter() {
    selections(120, |rng, places, check| {
        let Some(axis) = rng.choice(0..places.shape.len()) else { return };
        let (len, shape) = (places.shape[axis], index_shape(rng, places.shape[axis]));
        let Some(at) = positions(rng, &shape, len) else { return };
        let flat: Vec<_> = at.model().data.iter().map(|&position| place(position, len)).collect();
        let selected = Model {
            shape: replaced(&places.shape, axis, &shape),
            data: along(places, &flat, axis).data,
        };
        check(
            rng,
            &selected,
            &|a| a.take(at.view(), axis),
            &|a, how, values| a.scatter(how, at.view(), values, axis),
            true,
        );
    });
}

#[test]
fn gather_nd_and_scatter_nd() {
    selections(121, |rng, places, check| {
        let (leading, rest) = places.shape.split_at(rng.usize(0..=places.shape.len()));
        if leading.contains(&0) {
            return;
        }
        let outer = index_shape(rng, leading.iter().product());
        let coordinate =
            |index: &[usize]| rng.i16(..) % leading[index[outer.len()]].min(30_000) as i16;
        let model = Model::from_fn(&[&outer[..], &[leading.len()]].concat(), coordinate);
        let selected = Model::from_fn(&[&outer[..], rest].concat(), |index| {
            let (point, rest) = index.split_at(outer.len());
            let coordinates = (0..leading.len())
                .map(|a| place(model.at(&[point, &[a]].concat()).into(), leading[a]));
            places.at(&coordinates.chain(rest.iter().copied()).collect::<Vec<_>>())
        });
        let points = Array::from_vec(&model.shape, model.data).unwrap().to_order(Order::F);
        check(
            rng,
            &selected,
            &|a| a.gather_nd(&points),
            &|a, how, values| a.scatter_nd(how, &points, values),
            true,
        );
    });
}

#[test]
fn take_and_put_along_axis() {
    selections(122, |rng, places, check| {
        let Some(axis) = rng.choice(0..places.shape.len()) else { return };
        let (len, mut shape) = (places.shape[axis], places.shape.clone());
        shape[axis] = rng.usize(0..=len + 1);
        let narrowed: Vec<_> = (0..shape.len())
            .map(|a| if a != axis && rng.u32(0..4) == 0 { 1 } else { shape[a] })
            .collect();
        let Some(at) = positions(rng, &narrowed, len) else { return };
        let model = at.model();
        let selected = Model::from_fn(&shape, |index| {
            places.at(&replaced(index, axis, &[place(model.at(index), len)]))
        });
        check(
            rng,
            &selected,
            &|a| a.take_along_axis(at.view(), axis),
            &|a, _, values| a.put_along_axis(at.view(), values, axis),
            false,
        );
    });
}

#[test]
fn select_and_put() {
    selections(123, |rng, places, check| {
        let (mut selectors, mut selected, mut shape) = (Vec::new(), places.clone(), Vec::new());
        for (axis, &len) in places.shape.iter().enumerate() {
            let count = rng.usize(0..=len) + usize::from(rng.bool());
            let (selector, kept) = match positions(rng, &[count], len).filter(|_| rng.bool()) {
                Some(list) => {
                    (Selector::from(list.view()), list.model().map(|at| place(at, len)).data)
                }
                None if len > 0 && rng.u32(0..4) == 0 => {
                    selectors.extend([Selector::from(-1), NewAxis.into()]);
                    selected = along(&selected, &[len - 1], axis);
                    shape.push(1);
                    continue;
                }
                None => random_range(rng, len),
            };
            selectors.push(selector);
            selected = along(&selected, &kept, axis);
            shape.push(kept.len());
        }
        assert_eq!(selected.shape, shape);
        check(
            rng,
            &selected,
            &|a| a.select(&selectors),
            &|a, _, values| a.put(&selectors, values),
            false,
        );
    });
}

#[test]
fn mask_select_and_mask_assign() {
    selections(124, |rng, places, check| {
        let covered =
            if rng.bool() { places.shape.len() } else { rng.usize(0..=places.shape.len()) };
        let ((leading, rest), share) =
            (places.shape.split_at(covered), [0.0, 0.1, 0.5, 1.0][rng.usize(..4)]);
        let mask = Laid::any(rng, leading, |rng| rng.f64() < share);
        let (flags, each) = (mask.model().data, rest.iter().product::<usize>());
        let data =
            (0..places.data.len()).filter(|i| flags[i / each]).map(|i| places.data[i]).collect();
        let selected =
            Model { shape: [&[flags.iter().filter(|&&flag| flag).count()], rest].concat(), data };
        check(
            rng,
            &selected,
            &|a| a.mask_select(&mask.view()),
            &|a, _, values| a.mask_assign(&mask.view(), values),
            false,
        );
    });
}

#[test]
fn nonzero_and_where() {
    cases(125, |rng, shape, family| {
        let a = Laid::new(rng, shape, family, |rng| rng.i32(-1..2) as f32);
        let (view, model, mut points) = (a.view(), a.model(), Vec::new());
        indices(shape, |index| points.extend((model.at(index) != 0.0).then(|| index.to_vec())));
        Model::from_fn(&[points.len(), shape.len()], |i| points[i[0]][i[1]] as i64)
            .check(&view.argwhere());
        assert!(view.nonzero().into_iter().eq(view.argwhere().columns().unwrap()));
        assert!(
            view.flatnonzero()
                .into_iter()
                .eq(points.iter().map(|point| model.position(point) as i64))
        );

        let other_shape = broadcastable(rng, shape);
        let (b, positive) =
            (Laid::any(rng, &other_shape, fraction::<f32>), view.greater(0.0).unwrap());
        model
            .zip(&b.model(), |a, b| if a > 0.0 { a } else { b })
            .check(&where_(&positive, &view, b.view()).unwrap());
        model
            .zip(&b.model(), |a, b| if a > 0.0 { b } else { 7.0 })
            .check(&where_(&positive, b.view(), 7.0).unwrap());
    });
}

#[test]
fn scatters_follow_each_type_s_arithmetic() -> Result<()> {
    let (mut flags, mut floats) = (array![false, true], array![1.0, 5.0]);
    flags.scatter(Scatter::Add, [0_u8, 1, 1], true, 0)?;
    floats.scatter(Scatter::Min, &[0_isize, 0, 1][..], array![f64::NAN, 0.0, 2.0], 0)?;
    assert!(flags == array![true, true] && floats[[0]].is_nan() && floats[[1]] == 2.0);
    let refused = array![Complex32::ONE].scatter(Scatter::Max, [0], Complex32::ONE, 0);
    assert_eq!(message(refused), "scatter: Max is not defined for Complex32");
    Ok(())
}

#[test]
fn refused_selections_name_the_value_and_change_nothing() {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    for (found, wanted) in [
        (message(a.take([0, -4], 1)), "take: index -4 is out of range for axis 1 of length 3"),
        (
            message(a.take([u64::MAX], 0)),
            "take: index 18446744073709551615 is out of range for axis 0 of length 2",
        ),
        (
            message(a.take([i64::MIN], 0)),
            "take: index -9223372036854775808 is out of range for axis 0 of length 2",
        ),
        (message(a.take([0], 2)), "take: axis 2 is out of range for rank 2"),
        (
            message(Array::<u8>::zeros([0, 2]).take([0], 0)),
            "take: index 0 is out of range for axis 0 of length 0",
        ),
        (
            message(a.scatter(Scatter::Add, [0, 2], 1, 0)),
            "scatter: index 2 is out of range for axis 0 of length 2",
        ),
        (
            message(a.scatter(Scatter::Add, [0], array![1, 2], 0)),
            "scatter: cannot broadcast [2] to [1, 3]",
        ),
        (
            message(a.scatter(Scatter::Div, [0, 1], array![2, 0], 1)),
            "scatter: integer division by zero, at [1] of the divisor",
        ),
        (
            message(a.scatter_nd(Scatter::Assign, array![[0, 0], [1, 3]], 0)),
            "scatter_nd: index 3 is out of range for axis 1 of length 3",
        ),
        (
            message(a.gather_nd([0, 0, 0])),
            "gather_nd: the last axis of [3] must hold at most one position for each axis of [2, 3]",
        ),
        (
            message(a.put_along_axis(array![[0], [3]], 0, 1)),
            "put_along_axis: index 3 is out of range for axis 1 of length 3",
        ),
        (
            message(a.take_along_axis([0], 1)),
            "take_along_axis: positions of shape [1] do not match [2, 3] apart from axis 1",
        ),
        (
            message(a.put(s![[0, 1], [2, 3]], 0)),
            "put: index 3 is out of range for axis 1 of length 3",
        ),
        (message(a.put(s![..0, [9]], 0)), "put: index 9 is out of range for axis 1 of length 3"),
        (message(a.put(s![0], array![1, 2])), "put: cannot broadcast [2] to [3]"),
        (
            message(a.select(s![array![[0]]])),
            "select: the list on axis 0 has rank 2, not 1; use `take` or `mask_select`",
        ),
        (
            message(a.mask_assign(&array![true, true, true], 0)),
            "mask_assign: a mask of shape [3] does not match the leading axes of [2, 3]",
        ),
        (
            message(a.mask_assign(&a.greater(2).unwrap(), array![1, 2])),
            "mask_assign: cannot broadcast [2] to [4]",
        ),
        (message(where_(&array![true, false], &a, 0)), "where_: cannot broadcast [2] with [2, 3]"),
    ] {
        assert_eq!(found, wanted);
    }
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn assigned_values_may_have_extra_leading_axes() -> Result<()> {
    let mut a = array![0, 0, 0];
    a.assign(array![[[4, 5, 6]]])?;
    a.put(s![[2, 0]], array![[7, 8]])?;
    assert_eq!((a[0], a[1], a[-1]), (8, 5, 7));
    a.push(9)?;
    assert_eq!(a, array![8, 5, 7, 9]);
    Ok(())
}

#[test]
fn long_rows_reach_each_place_in_order_on_any_pool() -> Result<()> {
    let ids = Vec::from_iter((0..2500_usize).map(|i| (i * i + i / 7) % 37));
    let rows = Array::from_fn([ids.len(), 40], |i| 1.0 / (1 + i[0] + i[1]) as f64);
    let mut last = Array::zeros([37, 40]);
    ids.iter().enumerate().try_for_each(|(i, &id)| last.row_mut(id)?.assign(rows.row(i)?))?;
    for threads in [1, 3, 8] {
        let mut table = Array::zeros([37, 40]);
        in_pool(threads, || table.scatter(nd4rs::Scatter::Assign, &ids, &rows, 0))?;
        assert_eq!(table, last);
        let mut counts = Array::<i64>::zeros([37, 40]);
        in_pool(threads, || counts.scatter(nd4rs::Scatter::Add, &ids, 1, 0))?;
        assert_eq!(
            counts,
            Array::from_fn([37, 40], |i| ids.iter().filter(|&&id| id == i[0]).count() as i64)
        );
    }
    Ok(())
}

#[test]
fn a_few_columns_of_many_rows_are_taken_and_written_in_order() -> Result<()> {
    let table = Array::from_fn([2, 9001, 5], |i| (i[0] * 50_000 + i[1] * 5 + i[2]) as i64);
    let table = table.flip(1)?;
    let columns = [4, 0, 4];
    for threads in [1, 3] {
        let taken = in_pool(threads, || table.take(columns, -1))?;
        assert_eq!(taken, Array::from_fn([2, 9001, 3], |i| table[[i[0], i[1], columns[i[2]]]]));
        let mut last = Array::zeros(table.shape());
        in_pool(threads, || last.scatter(nd4rs::Scatter::Assign, columns, array![1, 2, 3], -1))?;
        assert_eq!(last, Array::from_fn(table.shape(), |i| [2, 0, 0, 0, 3][i[2]]));
    }
    Ok(())
}
