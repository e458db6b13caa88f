//! Results that threads compute a band of rows at a time.

use nd_index::{Order, Result, threads};

use super::Signature;
use crate::Tensor;

/// Returns tensors that are each put together from `count` bands of its first axis. `results` gives each
/// one's signature, and the rows in each of its bands but the last. `compute` gives one band of each,
/// and `work` is the cost of them all, in additions.
///
/// # Panics
/// Panics unless the bands cover each result, and `compute` gives them their size and dtype.
pub fn by_bands(
    count: usize,
    results: &[(Signature, usize)],
    work: usize,
    compute: &(dyn Fn(usize) -> Result<Vec<Tensor>> + Sync),
) -> Result<Vec<Tensor>> {
    let mut tensors = Vec::new();
    for (signature, rows) in results {
        assert_eq!(signature.shape[0].div_ceil(*rows), count);
        let layout = signature.layout()?;
        // SAFETY: the layout is dense. The tensor is returned only once each band has been written.
        tensors.push(unsafe { Tensor::build(signature.dtype, &layout, layout.len(), |_| {}) }?);
    }
    let store = |number: usize| {
        let bands = compute(number)?;
        assert_eq!(bands.len(), tensors.len());
        for ((band, tensor), (signature, rows)) in bands.iter().zip(&tensors).zip(results) {
            let band = band.to_contiguous(Order::C)?;
            let bytes = band.bytes().expect("it is contiguous");
            let all_rows = signature.shape[0];
            let row_bytes = signature.bytes() / all_rows;
            let first = number * rows;
            assert!(
                band.dtype() == signature.dtype
                    && bytes.len() == (all_rows - first).min(*rows) * row_bytes
            );
            // SAFETY: the bytes are valid elements, and fill these rows. No other call has the same
            // number, and nothing else has seen the tensor.
            unsafe {
                tensor
                    .first()
                    .add(first * row_bytes)
                    .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
            };
        }
        Ok(())
    };
    threads::try_split(count, work, &|mut numbers| numbers.try_for_each(store))?;
    Ok(tensors)
}
