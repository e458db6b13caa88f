//! Chains of views, against the offsets that their strides give.

use nd_index::{Array, Order, Result, array, s};
use nd_tensor::Tensor;

#[test]
fn views_of_views_share_one_memory() -> Result<()> {
    let x = Tensor::from(Array::arange(0_i16, 24, 1)?).reshape([2, 3, 4])?;
    let start = x.view::<i16>()?.as_ptr();
    for (view, wanted) in [
        (x.slice(s![1, ..;-1, 1..3])?, &[21, 22, 17, 18, 13, 14][..]),
        (x.flip([0, 2])?.index_axis(0, 1)?.t().row(1)?, &[14, 2]),
        (x.chunks(3, -1)?[1].index_axis(1, 0)?, &[15, 19, 23]),
        (x.move_axis(0, -1)?.diagonal(-1)?, &[1, 14, 5, 18, 9, 22]),
        (x.unstack(0)?[1].column(3)?.windows(2, 0)?, &[15, 19, 19, 23]),
        (x.split([1], -1)?[0].squeeze().slice(s![.., -1])?.broadcast_to([2, 2])?, &[8, 20, 8, 20]),
    ] {
        let view = view.view::<i16>()?;
        assert_eq!(view.to_vec(), wanted);
        assert_eq!(view.as_ptr(), start.wrapping_add(wanted[0] as usize));
    }
    assert!(x.slice(s![.., 3.., 1])?.flip(0)?.ravel()?.into_array::<i16>()?.is_empty());
    Ok(())
}

#[test]
fn tensors_select_as_positions_and_as_masks() -> Result<()> {
    let table = Tensor::from(array![[1, 2, 3], [4, 5, 6]]);
    let columns = Tensor::from(array![2_u8, 0]);
    let picked = table.select(s![table.column(0)?.greater(1)?, &columns])?;
    assert_eq!(picked.view::<i32>()?, array![[6, 4]]);
    let error = table.select(s![&columns * 0.5]).unwrap_err();
    assert_eq!(error.to_string(), "select: positions are integers, not f64");
    assert_eq!(table.slice(s![0, columns.argmin()?])?.item::<i32>()?, 2);
    assert!(table.select(s![&table]).is_err());
    Ok(())
}

#[test]
fn elements_and_parts_are_found_by_their_positions() -> Result<()> {
    let x = Tensor::from(Array::arange(0_i16, 24, 1)?).reshape([2, 3, 4])?;
    assert_eq!(x.get([1, -1, 2])?.item::<i16>()?, 22);
    assert_eq!(
        x.get([1, 2]).unwrap_err().to_string(),
        "get: needs 2 axes, but the shape is [2, 3, 4]"
    );
    assert!(x.get([2, 0, 0]).is_err());
    let parts = x.tensors_along([2, 0])?;
    assert_eq!(parts.len(), 3);
    assert_eq!(parts[1].view::<i16>()?, array![[4, 5, 6, 7], [16, 17, 18, 19]]);
    assert!(x.is_contiguous(Order::C) && x.t().is_contiguous(Order::F));
    assert_eq!(x.flip(1)?.t().strides(), [1, -4, 12]);
    assert!(!parts[1].is_contiguous(Order::C));
    Ok(())
}
