//! Operators and casts against the naive model.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Number, Result, match_dtype};

use crate::support::*;

/// Checks an operator with its operands borrowed, owned and scalar, on either side, and in place.
macro_rules! check_operator {
    ($rng:ident, $shape:ident, $family:ident, $value:expr, $op:tt $assign:tt, $naive:expr) => {{
        let left = Laid::new($rng, $shape, $family.writable(), $value);
        let right_shape = broadcastable($rng, $shape);
        let (right, scalar) = (Laid::new($rng, &right_shape, $family, $value), $value($rng));
        let right = if $rng.bool() { right } else { Laid::any($rng, &right_shape, $value) };
        let (a, b) = (left.model(), right.model());

        let forwards = a.zip(&b, $naive);
        forwards.check(&(left.view() $op &right.view()));
        forwards.check(&(left.owned() $op right.view().to_owned()));
        left.check_write(&forwards, |mut view| view $assign right.view());
        let backwards = a.zip(&b, |x, y| $naive(y, x));
        backwards.check(&(right.view() $op left.view()));
        backwards.check(&(right.view().to_owned() $op left.owned()));

        let with_scalar = a.map(|x| $naive(x, scalar));
        with_scalar.check(&(left.view() $op scalar));
        left.check_write(&with_scalar, |mut view| view $assign scalar);
        let from_scalar = a.map(|x| $naive(scalar, x));
        from_scalar.check(&(scalar $op left.view()));
        from_scalar.check(&(scalar $op left.owned()));
    }};
}

#[test]
fn float_operators_match_scalar_arithmetic() {
    cases(10, |rng, shape, family| match rng.u32(0..6) {
        0 => check_operator!(rng, shape, family, fraction::<f32>, + +=, |a, b| a + b),
        1 => check_operator!(rng, shape, family, fraction::<f64>, - -=, |a, b| a - b),
        2 => check_operator!(rng, shape, family, fraction::<Complex32>, * *=, |a, b| a * b),
        3 => check_operator!(rng, shape, family, fraction::<f16>, / /=, |a, b| a / b),
        4 => check_operator!(rng, shape, family, fraction::<bf16>, - -=, |a, b| a - b),
        _ => check_operator!(rng, shape, family, fraction::<f32>, % %=, |a, b| a % b),
    });
}

#[test]
fn float_remainders_are_exact() {
    fn check<T: Float>(rng: &mut Rng, any: fn(&mut Rng) -> T) {
        let edges = [T::ZERO, T::ONE, T::MIN_POSITIVE, T::MAX, T::INFINITY, T::NAN];
        let mut pairs: Vec<_> = edges.iter().flat_map(|&x| edges.map(|y| (x, y))).collect();
        for _ in 0..20_000 {
            // Next to a multiple of the divisor, the quotient rounds to a whole number.
            let (y, bits) = (any(rng), rng.u32(0..30));
            let multiple = y * rng.u32(..=1 << bits).cast();
            let nudge = multiple * T::EPSILON * rng.i8(-1..=1).cast();
            pairs.extend([(multiple + nudge, y), (y * fraction(rng) - multiple, y), (any(rng), y)]);
        }
        let (x, y): (Vec<T>, Vec<T>) = pairs.iter().copied().unzip();
        for (&found, (x, y)) in (Array::from(x) % Array::from(y)).iter().zip(pairs) {
            let bits = |r: T| (!r.is_nan()).then(|| r.to_f64().to_bits());
            assert_eq!(bits(found), bits(x % y), "{x:e} % {y:e}");
        }
    }
    let mut rng = Rng::with_seed(12);
    at_each_level(|| {
        check(&mut rng, |rng| f32::from_bits(rng.u32(..)));
        check(&mut rng, |rng| f64::from_bits(rng.u64(..)));
        check(&mut rng, |rng| f64::from_bits(rng.u64(..) >> rng.u32(10..64)));
    });
}

#[test]
fn integer_operators_wrap() {
    let (odd, byte) = (|rng: &mut Rng| rng.i32(..) | 1, |rng: &mut Rng| rng.u8(..));
    let (count, flag) = (|rng: &mut Rng| rng.i64(0..64), |rng: &mut Rng| rng.bool());
    small_cases(11, |rng, shape, family| {
        check_operator!(rng, shape, family, byte, + +=, u8::wrapping_add);
        check_operator!(rng, shape, family, byte, - -=, u8::wrapping_sub);
        check_operator!(rng, shape, family, odd, * *=, i32::wrapping_mul);
        check_operator!(rng, shape, family, odd, / /=, i32::wrapping_div);
        check_operator!(rng, shape, family, odd, % %=, i32::wrapping_rem);
        check_operator!(rng, shape, family, flag, & &=, |a, b| a & b);
        check_operator!(rng, shape, family, flag, | |=, |a, b| a | b);
        check_operator!(rng, shape, family, byte, ^ ^=, |a, b| a ^ b);
        check_operator!(rng, shape, family, count, << <<=, |a, b| a << b);
        check_operator!(rng, shape, family, count, >> >>=, |a, b| a >> b);

        let laid = Laid::new(rng, shape, family.writable(), odd);
        laid.model().map(i32::wrapping_neg).check(&-laid.view());
        laid.model().map(|x| !x).check(&!laid.owned());
    });
    assert_eq!(array![i8::MIN] / -1, array![i8::MIN]);
    assert_eq!(array![i8::MIN] % array![-1], array![0]);
    assert_eq!(array![1_i8, 1, -8] << array![8, -1, 1], array![0, 0, -16]);
    assert_eq!(array![-8_i8, 8, -8] >> array![8, -1, 1], array![-1, 0, -4]);
}

#[test]
fn every_numeric_dtype_does_arithmetic() {
    fn check<T: Number>() {
        let (x, y) = (Array::<T>::ones([2, 3]), Array::<T>::zeros([2, 3]));
        assert_eq!((x * (y + 2.cast::<T>())).cast::<f64>(), Array::full([2, 3], 2.0));
    }
    DType::ALL.iter().for_each(|&dtype| match_dtype!(dtype, T: Number => check::<T>(), _ => ()));
}

#[test]
#[allow(clippy::op_ref)]
fn every_kind_of_operand_goes_on_either_side() -> Result<()> {
    let (a, mut m, mut n) = (array![1.0, 2.0], array![1.0, 2.0], array![1.0, 2.0]);
    macro_rules! with_each {
        ([$($left:expr),*], $rights:tt) => {$(with_each!(@right $left, $rights);)*};
        (@right $left:expr, [$($right:expr),*]) => {$(assert_eq!(($left + $right)[[0]], 2.0);)*};
    }
    with_each! {
        [a.clone(), &a, &*a, a.view(), &a.view(), m.view_mut(), &m.view_mut(), a.reshape([2])?, &a.reshape([2])?, 1.0_f64],
        [a.clone(), &a, &*a, a.view(), &a.view(), n.view_mut(), &n.view_mut(), a.reshape([2])?, &a.reshape([2])?]
    }
    with_each!([&mut m, &mut *m, &mut m.view_mut(), &a], [&mut n, &mut *n, &mut n.view_mut(), 1.0]);
    Ok(())
}

#[test]
fn results_keep_a_common_order() -> Result<()> {
    let c = Array::<f32>::ones([2, 3, 4]);
    let (f, permuted) = (c.to_order(Order::F), c.permute([1, 0, 2])?);
    assert_eq!((&f + &f).strides(), [1, 2, 6]);
    assert_eq!((&f * array![1.0, 2.0, 3.0, 4.0]).strides(), [1, 2, 6]);
    assert_eq!(f.cast::<u8>().strides(), [1, 2, 6]);
    assert_eq!(f.clone().strides(), [1, 2, 6]);
    assert_eq!((&permuted + 1.0).strides(), permuted.strides());
    assert_eq!((&f + &c).strides(), [12, 4, 1]);
    assert_eq!(f.to_owned().strides(), [12, 4, 1]);
    Ok(())
}

#[test]
fn refused_operations_change_nothing() {
    let mut a = array![[6, 8], [10, 12]];
    let divided = a.try_div_assign(array![2, 0]);
    assert_eq!(message(divided), "div_assign: integer division by zero, at [1] of the divisor");
    let endless = Array::scalar(1).broadcast_to([1 << 50]).map(|ones| a.try_div(ones));
    assert!(matches!(failure(endless.unwrap()).kind(), ErrorKind::Shape { .. }));
    assert!((Array::<i32>::zeros([0]) / 0).is_empty());
    assert_eq!(failure(a.try_rem(0)).kind(), &ErrorKind::DivisionByZero);
    assert_eq!(
        message(a.try_add_assign(Array::ones([3, 2, 2]))),
        "add_assign: cannot broadcast [3, 2, 2] to [2, 2]"
    );
    assert_eq!(message(a.assign(array![1, 2, 3])), "assign: cannot broadcast [3] to [2, 2]");
    assert_eq!(a, array![[6, 8], [10, 12]]);

    assert_eq!(message(a.try_sub(array![1, 2, 3])), "sub: cannot broadcast [2, 2] with [3]");
    assert_eq!(
        panic_message(|| a.clone() - array![1, 2, 3]),
        "sub: cannot broadcast [2, 2] with [3]"
    );
    assert_eq!(
        panic_message(|| 1 / array![0]),
        "div: integer division by zero, at [0] of the divisor"
    );
}

#[test]
fn complex_division_neither_overflows_nor_underflows() {
    for scale in [1.0, 2.0_f64.powi(1000), 2.0_f64.powi(-1000)] {
        let z = |re: f64, im: f64| Complex64::new(re * scale, im * scale);
        let quotients = array![z(-5.0, 10.0), z(2.0, 11.0)] / array![z(1.0, 2.0), z(2.0, 1.0)];
        assert_eq!(quotients, Array::full([2], Complex64::new(3.0, 4.0)));
    }
}

#[test]
fn casts_match_as_on_every_layout() {
    let wild = |rng: &mut Rng| {
        if rng.bool() { f32::from_bits(rng.u32(..)) } else { 600.0 * rng.f32() - 300.0 }
    };
    cases(12, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, wild);
        match rng.u32(0..4) {
            0 => laid.model().map(|x| x as u8).check(&laid.view().cast()),
            1 => laid.model().map(|x| x as i64).check(&laid.view().cast()),
            2 => laid.model().map(f16::from_f32).check(&laid.view().cast()),
            _ => laid.model().map(|x| x != 0.0).check(&laid.view().cast()),
        }
    });
}

#[test]
fn floats_saturate_into_integers_at_any_length() {
    at_each_level(|| {
        for count in [1, 100] {
            let floats = array![f32::NAN, -3.7, 300.5, f32::INFINITY, 254.9].tile([count]).unwrap();
            assert_eq!(floats.cast::<u8>().into_vec(), [0, 0, 255, 255, 254].repeat(count));
        }
    });
}

#[test]
fn every_dtype_casts_to_every_other() {
    for (&from, &to) in
        DType::ALL.iter().flat_map(|from| DType::ALL.iter().map(move |to| (from, to)))
    {
        let bits = array![[1_u8, 0, 1, 1, 0], [0, 1, 1, 1, 1]];
        let cast = AnyArray::from(bits.clone()).to_dtype(from).to_dtype(to);
        assert_eq!((cast.dtype(), cast.cast::<u8>()), (to, bits));
    }
}

#[test]
fn every_f16_is_rounded_once_by_each_operator() {
    let a: Array<f16> = (0..u16::MAX).map(f16::from_bits).collect();
    let b = a.map(|x| f16::from_bits(x.to_bits().wrapping_mul(40_503)));
    let same = |x: f16, y: f16| x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan());
    macro_rules! check {
        ($($op:tt)*) => {$({
            let exact = |x: f16, y: f16| f16::from_f32(x.to_f32() $op y.to_f32());
            let (pairs, scalar) = (Model::of(&a).zip(&Model::of(&b), exact), f16::from_f32(0.3));
            for found in [&a $op &b, a.clone() $op &b, &a $op b.clone()] {
                pairs.check_by(&found, same);
            }
            Model::of(&a).map(|x| exact(x, scalar)).check_by(&(&a $op scalar), same);
            Model::of(&a).map(|x| exact(scalar, x)).check_by(&(scalar $op a.clone()), same);
        })*};
    }
    at_each_level(|| {
        check!(+ - * /);
    });
}

#[test]
fn every_level_widens_f16_alike() {
    let halves: Array<f16> = (0..=u16::MAX).chain([0x7c01; 5]).map(f16::from_bits).collect();
    let expected = halves.map(|half| half.to_f32_const().to_bits());
    at_each_level(|| assert!(halves.cast::<f32>().map(f32::to_bits) == expected));
}

#[test]
fn every_level_rounds_a_double_to_f16_once() {
    // Each lies a hair to one side of the middle between two halves, where an `f32` would be on it.
    let lowers = Array::from_iter(0..0x7bff_u16);
    let half = |bits: u16| f16::from_bits(bits).to_f64();
    let middles = lowers.map(|bits| (half(bits) + half(bits + 1)) / 2.0);
    at_each_level(|| {
        assert!(middles.map(f64::next_down).cast::<f16>().map(f16::to_bits) == lowers);
        assert!(middles.map(f64::next_up).cast::<f16>().map(f16::to_bits) == &lowers + 1);
    });
}

#[test]
fn every_level_rounds_to_f16_alike() {
    // The steps pass through every exponent, with ties and their neighbours.
    let ties = (0..=u32::MAX >> 12).step_by(7).map(|high| high << 12);
    let singles: Array<f32> =
        ties.flat_map(|bits| [bits, bits + 1, bits | 0xfff].map(f32::from_bits)).collect();
    at_each_level(|| {
        let halves = singles.cast::<f16>();
        assert!(
            halves
                .iter()
                .zip(&singles)
                .all(|(half, &x)| half.to_bits() == f16::from_f32(x).to_bits())
        );
    });
}

#[test]
fn arrays_beyond_the_cache_are_walked_whole() -> Result<()> {
    let (rows, cols) = (1031, 773);
    let a = Array::arange(0, (rows * cols) as i32, 1)?.into_reshape([rows, cols])?;
    let row = a.row(0)?;
    for view in [a.view(), a.t(), a.slice(s![.., 3..400])?, a.flip(0)?] {
        let by_index = Model::from_fn(view.shape(), |index| view[index]);
        by_index.check(&view.to_owned());
        by_index.map(i64::from).check(&view.cast::<i64>().to_owned());
        by_index.map(|x| 2 * x).check(&(&view + view.to_order(Order::F)));
    }
    Model::from_fn(a.shape(), |index| a[index] - row[index[1]]).check(&(&a - &row));
    Ok(())
}

#[test]
fn long_runs_start_anywhere_in_a_cache_line() -> Result<()> {
    let whole = Array::arange(0, 70_000_i32, 1)?;
    for start in 0..17 {
        let (mut sums, len) = (whole.clone(), 69_000);
        sums.slice_mut(s![start..start + len])?.try_add_assign(whole.slice(s![5..5 + len])?)?;
        let added = |i: i32| if (start..start + len).contains(&i) { i - start + 5 } else { 0 };
        assert!(sums.iter().copied().eq((0..70_000).map(|i| i + added(i))), "{start}");
    }
    Ok(())
}

#[test]
fn reversed_rows_of_any_length_are_read_backwards() -> Result<()> {
    for cols in (1..=33).chain([127, 128]) {
        let whole = Array::arange(0, 40 * cols as i32, 1)?.into_reshape([40, cols])?;
        let wanted = Model::from_fn(whole.shape(), |i| (i[0] * cols + cols - 1 - i[1]) as i32);
        wanted.map(|x| x + 1).check(&(&whole.slice(s![.., ..;-1])? + 1));
        wanted
            .map(|x| x as u8)
            .check(&whole.cast::<u8>().slice(s![.., ..;-1])?.to_order(nd4rs::Order::C));
    }
    Ok(())
}

#[test]
fn a_column_meets_rows_of_any_length() -> Result<()> {
    for (rows, cols) in [(3, 127), (70, 131), (5, 4099), (1400, 900)] {
        let whole = Array::arange(0, (rows * cols) as i32, 1)?.into_reshape([rows, cols])?;
        let column = whole.slice(s![..;-1, 2..3])?;
        for part in [s![.., ..], s![..;-1, 1..], s![.., ..400.min(cols)]] {
            let (a, mut copy) = (whole.slice(part)?, whole.clone());
            let partner = |index: &[usize]| column[[index[0], 0]];
            let difference = Model::from_fn(a.shape(), |index| a[index] - partner(index));
            difference.check(&(&a - &column));
            copy.slice_mut(part)?.try_sub_assign(&column)?;
            difference.check(&copy.slice(part)?);
            difference.map(|x| -x).check(&(&column - a.to_owned()));
            difference.map(|x| x < 0).check(&a.less(&column)?);
        }
    }
    Ok(())
}

#[test]
fn elements_of_every_size_are_transposed_and_spread() {
    fn check<T: Element>(rng: &mut Rng) {
        for shape @ [rows, cols] in [[8, 8], [9, 23], [64, 17], [70, 131], [300, 20], [40, 127]] {
            let draw = |rng: &mut Rng| rng.u8(..).cast::<T>();
            let a = Laid::new(rng, &[cols, rows], FAMILIES[0], draw);
            let (model, view) = (a.model(), a.view());
            Model::from_fn(&shape, |i| model.at(&[i[1], i[0]])).check(&view.t().to_owned());
            let column = view.t().slice_axis(..1, 1).unwrap();
            let spread = column.broadcast_to(shape).unwrap().to_owned();
            Model::from_fn(&shape, |i| model.at(&[0, i[0]])).check(&spread);
        }
    }
    let mut rng = Rng::with_seed(29);
    at_each_level(|| {
        [check::<u8>, check::<i16>, check::<f32>, check::<f64>, check::<Complex64>]
            .iter()
            .for_each(|check| check(&mut rng));
    });
}

#[test]
fn floats_become_long_integers_on_both_sides_of_the_short_range() {
    let strays =
        [2_147_483_647.5, 2_147_483_648.0, -2_147_483_649.0, 1e19, f64::NEG_INFINITY, f64::NAN];
    at_each_level(|| {
        for (stray, place) in strays.into_iter().zip([0, 511, 512, 700, 1499, 3]) {
            let mut a = Array::from_fn([1500], |i| i[0] as f64 * 0.7 - 500.0);
            a[place] = stray;
            assert!(a.cast::<i64>().iter().copied().eq(a.iter().map(|&x| x as i64)), "{stray}");
            let singles = a.cast::<f32>();
            assert!(singles.cast::<i64>().iter().copied().eq(singles.iter().map(|&x| x as i64)));
        }
    });
}
