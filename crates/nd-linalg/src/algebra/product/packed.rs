//! Products whose right operand has been packed beforehand, as the tiles read it.

use nd_index::kernel::blank;
use nd_index::{Array, ArrayRef, Float, Order, Result, s};

use super::threaded::{self, Block};
use super::tiles::Tiler;
use crate::ProductExt;

/// Panels start at a multiple of this many bytes, so that no load crosses a cache line.
const ALIGN: usize = 64;

/// Returns the columns in a panel, if this CPU has tiles for `T`.
pub fn panel_width<T: Float>() -> Option<usize> {
    Tiler::of::<T>().map(Tiler::width)
}

/// Returns the columns of `matrix` as `[panels, rows, width]`.
///
/// # Errors
/// Fails when memory runs out.
pub fn panels<T: Float>(matrix: &ArrayRef<T>, width: usize) -> Result<Array<T>> {
    let shape = [matrix.shape()[1].div_ceil(width), matrix.shape()[0], width];
    let len = shape.into_iter().fold(1, usize::saturating_mul);
    let room = Array::<T>::try_zeros([len.saturating_add(ALIGN)])?;
    let gap = room.as_ptr().addr().wrapping_neg() % ALIGN / size_of::<T>();
    let mut panels = room.into_slice_anyhow(s![gap..gap + len])?.into_reshape(shape)?;
    for (number, columns) in matrix.chunks(width, 1)?.enumerate() {
        panels.slice_anyhow_mut(s![number, .., ..columns.shape()[1]])?.assign(columns)?;
    }
    Ok(panels)
}

/// Returns the matrix `left` times the first `cols` columns of what [`panels`] has made.
///
/// # Errors
/// Fails when memory runs out.
pub fn matmul_by_panels<T: Float>(
    left: &ArrayRef<T>,
    panels: &ArrayRef<T>,
    cols: usize,
) -> Result<Array<T>> {
    let [count, depth, width] = [0, 1, 2].map(|axis| panels.shape()[axis]);
    let suits = !left.is_empty() && cols > 0 && panels.is_contiguous(Order::C);
    let Some(tiler) = Tiler::of::<T>().filter(|tiler| suits && tiler.width() == width) else {
        let rows = panels.swap_axes(0, 1)?;
        return left.matmul(&*rows.reshape([depth, count * width])?.slice_anyhow(s![.., ..cols])?);
    };
    let mut product = blank("matmul", &[left.shape()[0], cols])?;
    threaded::multiply(&mut product, false, depth, width, &|out, accumulates, block: &Block| {
        let left = left.slice_anyhow(s![block.rows.clone(), block.steps.clone()]);
        let left = left.expect("the block is within the product");
        let corner = [block.steps.start, block.cols.start];
        tiler.multiply_packed(out, accumulates, &left, panels, corner);
    });
    Ok(product)
}
