//! What a refusal says.

use nd_index::DType::*;
use nd_index::{DType, ErrorKind, Order, Result, array};
use nd_linalg::Ddof;
use nd_tensor::{Tensor, concat};

fn of(dtype: DType) -> Tensor {
    Tensor::ones([2, 3], dtype).unwrap()
}

#[test]
fn an_error_names_the_operation_and_the_values() -> Result<()> {
    for (result, wanted) in [
        (of(Complex32).erf(), "erf: it is not defined for Complex32"),
        (of(F32).try_shl(1), "shl: it is not defined for f32"),
        (of(Bool).try_add(of(Bool)), "add: it is not defined for bool"),
        (of(Complex64).sorted(0), "sorted: it is not defined for Complex64"),
        (of(Bool).matmul(of(Bool).t()), "matmul: it is not defined for bool"),
        (of(U8).try_sub(-1), "sub: -1 does not fit u8"),
        (
            of(I16).try_div(array![1_i16, 0, 1]),
            "div: integer division by zero, at [1] of the divisor",
        ),
        (of(U64).try_mul(of(I8)), "mul: no integer type holds both u64 and i8; cast one first"),
        (of(F32).try_add(of(F32).t()), "add: cannot broadcast [2, 3] with [3, 2]"),
        (
            of(F32).matmul(of(I8)),
            "matmul: cannot multiply [2, 3] by [2, 3]: inner lengths 3 and 2 differ",
        ),
        (of(F32).take(of(F32), 0), "take: positions are integers, not f32"),
        (of(F32).mask_select(of(U8)), "mask_select: a mask is of bool, not u8"),
        (of(F32).sum_axis(2), "sum_axis: axis 2 is out of range for rank 2"),
    ] {
        assert_eq!(result.unwrap_err().to_string(), wanted);
    }
    assert!(of(F32).take(Tensor::from(array![u64::MAX]), 0).is_err());
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "Miri stops at an allocation that fails")]
fn a_lack_of_memory_is_an_error_with_the_dtype() -> Result<()> {
    let vast = Tensor::scalar(1, F32)?.broadcast_to([1 << 25, 1 << 25])?;
    for (result, name) in [
        (vast.exp(), "exp"),
        (vast.try_add(1), "add"),
        (vast.to_order(Order::C), "to_order"),
        (vast.cumsum(0), "cumsum"),
        (vast.unique(), "unique"),
        (vast.isin(1), "isin"),
        (vast.var_axis(Ddof(0), [0; 0]), "var_axis"),
        (vast.matmul(&vast), "matmul"),
        (vast.inv(), "inv"),
        (concat([&vast, &vast], 0), "concat"),
        (Tensor::zeros(vast.shape(), F32), "zeros"),
        (Tensor::eye(1 << 25, F32), "eye"),
    ] {
        let error = result.expect_err(name);
        assert_eq!(error.kind(), &ErrorKind::TooLarge, "{error}");
        assert!(error.to_string().starts_with(&format!("{name}: f32: ")), "{error}");
    }
    Ok(())
}

#[test]
fn a_refused_assignment_changes_nothing() {
    let mut x = Tensor::from(array![6, 8]);
    let divide = std::panic::AssertUnwindSafe(|| x /= array![2, 0]);
    assert!(std::panic::catch_unwind(divide).is_err());
    assert_eq!(x, array![6, 8].into());
}
