//! Factors that are kept and solved with.

use nd_index::{DType, Result, array};
use nd_tensor::Tensor;

#[test]
fn kept_factors_solve_for_vectors_and_batches() -> Result<()> {
    let a = Tensor::from(array![[[1, 2], [2, 5]], [[9, 3], [3, 2]]]);
    for dtype in [DType::F16, DType::F64, DType::Complex32] {
        let a = a.to_dtype(dtype)?;
        for b in [Tensor::from(array![3_i8, -6]), Tensor::from(array![[3_i8, 0], [-6, 9]])] {
            let b = b.to_dtype(dtype)?;
            let (wanted, rank) = match b.rank() {
                1 => (Tensor::from(array![[27.0, -12.0], [8.0 / 3.0, -7.0]]), 2),
                _ => (
                    Tensor::from(array![
                        [[27.0, -18.0], [-12.0, 9.0]],
                        [[8.0 / 3.0, -3.0], [-7.0, 9.0]]
                    ]),
                    3,
                ),
            };
            for x in [a.lu()?.solve(&b)?, a.cholesky()?.solve(&b)?, a.qr()?.solve(&b)?] {
                assert_eq!((x.dtype(), x.rank()), (dtype, rank));
                assert!(
                    x.allclose(&wanted, if dtype == DType::F16 { 3e-2 } else { 1e-5 }, 0.0)?,
                    "{x}"
                );
            }
        }
        assert!(a.lu()?.solve(&Tensor::from(array![1, 2, 3])).is_err());
    }
    Ok(())
}
