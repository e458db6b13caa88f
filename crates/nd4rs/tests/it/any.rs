//! Arrays whose element type is known only at run time.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};

use crate::support::*;

#[test]
fn types_promote_as_in_numpy() {
    use DType::{Complex32 as C32, Complex64 as C64, *};
    // `np.promote_types`, with the types in the order of the first row.
    #[rustfmt::skip]
    let table = [
        [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64, C32, C64],
        [U8, U8, I16, U16, I16, U32, I32, U64, I64, F16, F32, F64, C32, C64],
        [I8, I16, I8, I32, I16, I64, I32, F64, I64, F16, F32, F64, C32, C64],
        [U16, U16, I32, U16, I32, U32, I32, U64, I64, F32, F32, F64, C32, C64],
        [I16, I16, I16, I32, I16, I64, I32, F64, I64, F32, F32, F64, C32, C64],
        [U32, U32, I64, U32, I64, U32, I64, U64, I64, F64, F64, F64, C64, C64],
        [I32, I32, I32, I32, I32, I64, I32, F64, I64, F64, F64, F64, C64, C64],
        [U64, U64, F64, U64, F64, U64, F64, U64, F64, F64, F64, F64, C64, C64],
        [I64, I64, I64, I64, I64, I64, I64, F64, I64, F64, F64, F64, C64, C64],
        [F16, F16, F16, F32, F32, F64, F64, F64, F64, F16, F32, F64, C32, C64],
        [F32, F32, F32, F32, F32, F64, F64, F64, F64, F32, F32, F64, C32, C64],
        [F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, C64, C64],
        [C32, C32, C32, C32, C32, C64, C64, C64, C64, C32, C32, C64, C32, C64],
        [C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64, C64],
    ];
    for (row, a) in table.iter().zip(table[0]) {
        for (&wanted, b) in row.iter().zip(table[0]) {
            let leaves_integers = a.is_integer() && b.is_integer() && wanted == F64;
            assert_eq!(a.promote(b), (!leaves_integers).then_some(wanted), "{a} with {b}");
        }
    }
    assert_eq!(
        [F16, U8, I16, I32, C32].map(|other| BF16.promote(other).unwrap()),
        [F32, BF16, F32, F64, C32]
    );
}

#[test]
fn arithmetic_and_comparisons_mix_any_types() -> Result<()> {
    let (a, b) = (AnyArray::from(array![[6_u8], [9]]), AnyArray::from(array![3_u8, 1]));
    for (&left, &right) in
        DType::ALL[1..].iter().flat_map(|l| DType::ALL[1..].iter().map(move |r| (l, r)))
    {
        let (a, b) = (a.to_dtype(left), b.to_dtype(right));
        let Some(dtype) = left.promote(right) else {
            assert_eq!(failure(a.try_add(&b)).kind(), &ErrorKind::DType);
            continue;
        };
        let result = &(&(&(&a + &b) * &b) - &(&a / &b)) % &a;
        assert_eq!((result.dtype(), result.cast::<i32>()), (dtype, array![[1, 1], [6, 1]]));
        assert_eq!(result.equal(&b)?, array![[false, true], [false, true]]);
        assert_eq!(
            result.less(&b).ok(),
            (!dtype.is_complex()).then(|| array![[true, false], [false, false]])
        );
    }
    let flags = AnyArray::from(array![true]);
    assert_eq!(message(flags.try_add(&flags)), "add: it is not defined for bool");
    assert_eq!(&flags + &b, array![4_u8, 2].into());
    Ok(())
}

#[test]
fn slicing_and_reductions_keep_the_typed_rules() -> Result<()> {
    let any = AnyArray::from(array![[1_i8, 5, 3], [7, 2, 9]]);
    assert_eq!(any.select(s![[1, 0], ..;2])?, array![[7_i8, 9], [1, 3]].into());
    assert_eq!(
        (any.sum()?, any.mean_axis(0)?),
        (Array::scalar(27_i64).into(), array![4.0, 3.5, 6.0].into())
    );
    assert_eq!(
        (any.max_axis(Keep(1))?, any.argmin()?),
        (array![[5_i8], [9]].into(), Array::scalar(0_i64).into())
    );
    assert_eq!(message(any.to_dtype(DType::Complex32).max()), "max: complex numbers have no order");
    assert_eq!(
        message(any.into_slice(s![2])),
        "slice: index 2 is out of range for axis 0 of length 2"
    );
    Ok(())
}
