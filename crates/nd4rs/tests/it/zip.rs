//! `Zip` against the naive model.

use nd4rs::prelude::*;

use crate::support::*;

fn operand(rng: &mut Rng, shape: &[usize]) -> Laid<i32> {
    let shape = broadcastable(rng, shape);
    Laid::any(rng, &shape, |rng| rng.i32(0..10))
}

#[test]
fn six_operands_in_any_layouts() {
    cases(20, |rng, shape, family| {
        let a = Laid::new(rng, shape, family, |rng| rng.u8(0..10));
        let rest = [(); 5].map(|()| operand(rng, shape));
        let digits =
            |n: Model<i64>, next: &Laid<i32>| n.zip(&next.model(), |n, d| 10 * n + i64::from(d));
        let expected = rest.iter().fold(a.model().map(i64::from), digits);

        let [b, c, d, e, f] = rest.each_ref().map(Laid::view);
        let zip = || Zip::new((a.view(), &b, &c, &d, &e, &f)).unwrap();
        let number = |(a, b, c, d, e, f): (u8, i32, i32, i32, i32, i32)| {
            [b, c, d, e, f].into_iter().fold(i64::from(a), |n, d| 10 * n + i64::from(d))
        };
        expected.check(&zip().map(number));
        assert_eq!(zip().sum(number), expected.data.iter().sum::<i64>());
        let mut in_order = Vec::new();
        zip().fold((), |(), item| in_order.push(number(item)));
        assert!(in_order == expected.data);
    });
}

#[test]
fn several_operands_can_be_written() {
    cases(21, |rng, shape, family| {
        let a = Laid::new(rng, shape, family.writable(), |rng| rng.i32(0..10));
        let other_family = Family::any(rng).writable();
        let (b, c) =
            (Laid::new(rng, shape, other_family, |rng| rng.i64(0..10)), operand(rng, shape));
        let (new_a, new_b) = (
            a.model().zip(&c.model(), |a, c| a + c),
            b.model().zip(&a.model(), |b, a| b * i64::from(a)),
        );
        let reduces = rng.bool();
        a.check_write(&new_a, |mut a| {
            b.check_write(&new_b, |b| {
                let zip = Zip::new((c.view(), &mut a, b)).unwrap();
                let step = |(c, a, b): (i32, &mut i32, &mut i64)| {
                    (*a, *b) = (*a + c, *b * i64::from(*a));
                    *b
                };
                match reduces {
                    true => assert_eq!(zip.sum(step), new_b.data.iter().sum::<i64>()),
                    false => zip.for_each(|item| _ = step(item)),
                }
            });
        });
    });
}

#[test]
fn indexed_forms_get_each_index() {
    let code = |index: &[usize]| {
        index.iter().fold(1_i32, |code, &i| code.wrapping_mul(1009).wrapping_add(i as i32))
    };
    cases(22, |rng, shape, family| {
        let (a, b) = (Laid::new(rng, shape, family.writable(), |_| 0), operand(rng, shape));
        let expected = Model::from_fn(shape, code).zip(&b.model(), i32::wrapping_sub);
        expected.check(
            &Zip::new((a.view(), b.view()))
                .unwrap()
                .map_indexed(|i, (_, b)| code(i).wrapping_sub(b)),
        );
        a.check_write(&expected, |a| {
            Zip::new((a, b.view()))
                .unwrap()
                .for_each_indexed(|i, (a, b)| *a = code(i).wrapping_sub(b));
        });
    });
}

#[test]
fn every_length_around_a_vector_is_written_exactly() {
    at_each_level(|| {
        for len in 0..300 {
            let a = Laid::new(&mut Rng::with_seed(23), &[len], Family::C, fraction::<f32>);
            a.check_write(&a.model().map(|x| x * x + 1.0), |mut a| a.map_inplace(|x| x * x + 1.0));
        }
    });
}

#[test]
fn written_operands_never_broadcast() {
    let (mut row, mut matrix) = (Array::<u8>::zeros([3]), Array::<u8>::zeros([2, 3]));
    assert_eq!(message(Zip::new((&matrix, &mut row))), "zip: cannot broadcast [2, 3] to [3]");
    assert_eq!(
        message(Zip::new((&mut matrix, &mut row))),
        "zip: cannot write both [2, 3] and [3] in one pass"
    );
    assert_eq!(
        message(Zip::new((&matrix, matrix.t()))),
        "zip: cannot broadcast [2, 3] with [3, 2]"
    );
}
