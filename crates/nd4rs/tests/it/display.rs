//! Printing. The expected texts are those of NumPy 2.4's `print`.

use nd4rs::prelude::*;

fn count<const N: usize>(shape: [usize; N]) -> Array<i32> {
    Array::from_vec(shape, (0..).take(shape.iter().product()).collect()).unwrap()
}

#[test]
#[rustfmt::skip]
#[allow(clippy::approx_constant)]
fn arrays_print_as_in_numpy() {
    #[track_caller]
    fn check(array: impl ToString, expected: &str) {
        assert_eq!(array.to_string(), expected);
    }
    check(array![[1, -20], [300, 4]], "[[  1 -20]\n [300   4]]");
    check(array![true, false], "[ True False]");
    check(array![true, true], "[ True  True]");
    check(Array::scalar(true), "True");
    check(array![1.0, 2.5, -0.125], "[ 1.     2.5   -0.125]");
    check(array![0.3333333333333333, 100.0], "[  0.33333333 100.        ]");
    check(array![0.1, 0.25].cast::<f32>(), "[0.1  0.25]");
    check(array![0.1, 3.14].cast::<f16>(), "[0.1  3.14]");
    check(array![1e-5, 1.0], "[1.e-05 1.e+00]");
    check(array![1.5, 2000.0], "[1.5e+00 2.0e+03]");
    check(array![100000000.0, 250000000.0], "[1.0e+08 2.5e+08]");
    check(array![1000000.0, 2000000.0].cast::<f32>(), "[1.e+06 2.e+06]");
    check(array![1e-100, 1.25], "[1.00e-100 1.25e+000]");
    check(array![0.3, 12345.678].cast::<f32>(), "[3.0000001e-01 1.2345678e+04]");
    check(array![f64::NAN, 1.5, f64::NEG_INFINITY], "[ nan  1.5 -inf]");
    check(array![f64::NAN, f64::INFINITY], "[nan inf]");
    check(array![f64::NAN, 1e-9], "[   nan 1.e-09]");
    check(array![-0.0, 0.0], "[-0.  0.]");
    check(array![0.0001, 0.001], "[0.0001 0.001 ]");
    check(array![0.0001, 0.001].cast::<f32>(), "[0.0001 0.001 ]");
    check(Array::scalar(2.0), "2.0");
    check(Array::scalar(1e20), "1e+20");
    check(Array::scalar(-1.5e-7), "-1.5e-07");
    check(Array::scalar(7), "7");
    check(Array::scalar(0.1).cast::<f32>(), "0.1");
    check(array![Complex64::new(1.0, 2.0), Complex64::new(-3.5, -0.25), Complex64::new(0.5, 10.0)], "[ 1.  +2.j   -3.5 -0.25j  0.5+10.j  ]");
    check(Array::scalar(Complex64::new(1.0, -2.0)), "(1-2j)");
    check(count([2, 0]), "[]");
    check(count([2, 2, 2]), "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
    check(count([40]), "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39]");
    check(count([1, 30]).map(|i| f64::from(i) / 4.0), "[[0.   0.25 0.5  0.75 1.   1.25 1.5  1.75 2.   2.25 2.5  2.75 3.   3.25\n  3.5  3.75 4.   4.25 4.5  4.75 5.   5.25 5.5  5.75 6.   6.25 6.5  6.75\n  7.   7.25]]");
    check(count([2000]), "[   0    1    2 ... 1997 1998 1999]");
    check(count([7, 200]), "[[   0    1    2 ...  197  198  199]\n [ 200  201  202 ...  397  398  399]\n [ 400  401  402 ...  597  598  599]\n ...\n [ 800  801  802 ...  997  998  999]\n [1000 1001 1002 ... 1197 1198 1199]\n [1200 1201 1202 ... 1397 1398 1399]]");
    check(count([1100, 1, 1]), "[[[   0]]\n\n [[   1]]\n\n [[   2]]\n\n ...\n\n [[1097]]\n\n [[1098]]\n\n [[1099]]]");
    check(count([2, 1, 1, 1]), "[[[[0]]]\n\n\n [[[1]]]]");
}

#[test]
fn format_options_are_honoured() {
    let a = array![0.14891, -12.0, 1e-7];
    assert_eq!(format!("{a:.3}"), "[  0.149 -12.000   0.000]");
    assert_eq!(format!("{a:.0}"), "[  0 -12   0]");
    assert_eq!(format!("{:3}", count([2])), "[  0   1]");
    assert_eq!(
        format!("{:#}", count([2000])).split_whitespace().filter(|word| *word != "[").count(),
        2000
    );
    assert_eq!(format!("{:.1}", AnyArray::from(array![0.25_f32, 1.0])), "[0.2 1.0]");
}

#[test]
fn any_element_type_prints() {
    assert_eq!(array![["a", "bcd"], ["ef", "g"]].t().to_string(), "[[  a  ef]\n [bcd   g]]");
    assert_eq!(
        format!("{:?}", count([2, 2]).t()),
        "[[0, 2],\n [1, 3]], shape=[2, 2], strides=[1, 2]"
    );
}
