//! Conversions to and from `ndarray`'s types. None copies an element that lies in a row-major array
//! or in a view.

use nd_shape::During;
use nd_shape::{Dims, Error, Layout, Result};
use ndarray::{
    ArrayD, ArrayViewD, ArrayViewMutD, Axis, Dimension, IxDyn, ShapeBuilder, StrideShape,
};

use crate::{Array, ArrayView, ArrayViewMut};

fn layout_of(shape: &[usize], strides: &[isize]) -> Result<Layout> {
    // The strides that separate no two elements are arbitrary, and may be out of our range.
    let is_empty = shape.contains(&0);
    let strides: Dims<_> = shape
        .iter()
        .zip(strides)
        .map(|(&len, &s)| if len > 1 && !is_empty { s } else { 0 })
        .collect();
    Layout::new(shape, strides).during("from_ndarray")
}

/// Returns what ndarray builds a view from, which cannot have negative strides: the layout with
/// those axes reversed, its offset, and the axes.
fn forwards(layout: &Layout) -> (StrideShape<IxDyn>, isize, Dims) {
    let Some(offsets) = layout.offset_range() else {
        return (IxDyn(layout.shape()).into(), 0, Dims::new());
    };
    let axes = layout.shape().iter().zip(layout.strides());
    let strides: Dims = axes.map(|(&len, s)| if len > 1 { s.unsigned_abs() } else { 1 }).collect();
    let reversed = (0..layout.rank()).filter(|&axis| layout.strides()[axis] < 0).collect();
    (IxDyn(layout.shape()).strides(IxDyn(&strides)), *offsets.start(), reversed)
}

macro_rules! views {
    ($($view:ident $dynamic:ident $pointer:ident $($mut:ident)?;)*) => {$(
        /// Fails only above rank 64.
        impl<'a, T, D: Dimension> TryFrom<ndarray::$view<'a, T, D>> for $view<'a, T> {
            type Error = Error;

            fn try_from($($mut)? view: ndarray::$view<'a, T, D>) -> Result<Self> {
                let layout = layout_of(view.shape(), view.strides())?;
                // SAFETY: ndarray's view promises the same of the same elements, for `'a`.
                Ok(unsafe { Self::from_raw_parts(view.$pointer(), layout) })
            }
        }

        impl<'a, T> From<$view<'a, T>> for $dynamic<'a, T> {
            fn from($($mut)? view: $view<'a, T>) -> Self {
                let (shape, lowest, reversed) = forwards(view.layout());
                // SAFETY: these are the same elements, from the lowest up, borrowed alike for `'a`.
                let mut result = unsafe { Self::from_shape_ptr(shape, view.$pointer().offset(lowest)) };
                reversed.iter().for_each(|&axis| result.invert_axis(Axis(axis)));
                result
            }
        }
    )*};
}

views! {
    ArrayView ArrayViewD as_ptr;
    ArrayViewMut ArrayViewMutD as_mut_ptr mut;
}

/// Fails only above rank 64.
impl<T: Copy, D: Dimension> TryFrom<ndarray::Array<T, D>> for Array<T> {
    type Error = Error;

    fn try_from(array: ndarray::Array<T, D>) -> Result<Self> {
        let layout = layout_of(array.shape(), array.strides())?;
        let (elements, start) = array.into_raw_vec_and_offset();
        Self::from_layout(layout, start.unwrap_or(0), elements)
    }
}

impl<T: Copy + Send + Sync> From<Array<T>> for ArrayD<T> {
    fn from(array: Array<T>) -> Self {
        Self::from_shape_vec(IxDyn(array.shape()), array.into_vec())
            .expect("the shape is the array's own")
    }
}
