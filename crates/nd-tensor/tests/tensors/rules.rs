//! Shape rules, asked with no data at all.

use nd_index::DType::*;
use nd_index::resolve::AxisSet;
use nd_index::{DType, Result};
use nd_tensor::op::{
    Decomposition, Elementwise, Indexer, Op, Product, Reduction, Search, Signature,
};

fn outcomes(op: Op, operands: &[(DType, &[usize])]) -> Result<String> {
    let signatures = Vec::from_iter(
        operands.iter().map(|&(dtype, shape)| Signature { dtype, shape: shape.into() }),
    );
    Ok(op
        .outcomes(&signatures)?
        .iter()
        .map(|outcome| format!("{} {:?}; ", outcome.dtype, outcome.shape))
        .collect())
}

#[test]
fn a_rule_needs_no_data() -> Result<()> {
    let tall: &[usize] = &[1_000_000_000, 3];
    let product = outcomes(Op::Product(Product::Matmul), &[(F16, tall), (F16, &[5, 3, 2])])?;
    assert_eq!(product, "f16 Some([5, 1000000000, 2]); ");
    let less = outcomes(Op::Elementwise(Elementwise::Less), &[(I8, tall), (I8, &[3])])?;
    assert_eq!(less, "bool Some([1000000000, 3]); ");
    assert_eq!(
        outcomes(Op::Reduce(Reduction::Sum, AxisSet::of(&[0])), &[(U8, tall)])?,
        "u64 Some([3]); "
    );
    let svd = outcomes(Op::Decompose(Decomposition::Svd { is_full: false }), &[(Complex32, tall)])?;
    assert_eq!(svd, "Complex32 Some([1000000000, 3]); f32 Some([3]); Complex32 Some([3, 3]); ");
    assert!(outcomes(Op::Decompose(Decomposition::Inv), &[(F64, tall)]).is_err());
    Ok(())
}

#[test]
fn a_shape_that_depends_on_the_values_is_left_open() -> Result<()> {
    assert_eq!(outcomes(Op::Search(Search::Unique), &[(I16, &[9])])?, "i16 None; ");
    assert_eq!(outcomes(Op::Gather(Indexer::Mask), &[(F32, &[9, 2]), (Bool, &[9])])?, "f32 None; ");
    assert!(outcomes(Op::Gather(Indexer::Mask), &[(F32, &[9, 2]), (Bool, &[2])]).is_err());
    Ok(())
}

#[test]
fn operands_of_the_wrong_number_or_type_are_refused() {
    let vector: &[usize] = &[2];
    for (op, dtypes) in [
        (Op::Elementwise(Elementwise::Add), &[F32, I32][..]),
        (Op::Elementwise(Elementwise::Add), &[F32]),
        (Op::Elementwise(Elementwise::Where), &[U8, F32, F32]),
        (Op::Arrange(nd_tensor::op::Arrange::Concat(0)), &[F32, I32]),
        (Op::Arrange(nd_tensor::op::Arrange::Concat(1)), &[F32, F32]),
        (Op::Gather(Indexer::Take(0)), &[F32, F32]),
        (Op::Product(Product::Dot), &[]),
    ] {
        assert!(
            outcomes(op, &Vec::from_iter(dtypes.iter().map(|&dtype| (dtype, vector)))).is_err(),
            "{dtypes:?}"
        );
    }
}
