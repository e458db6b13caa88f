//! Who owns a tensor's memory, and when it is written.

use std::sync::Arc;

use nd_index::{AnyArray, Array, ArrayView, Complex32, DType, Layout, Result, Scatter, array, s};
use nd_tensor::Tensor;

fn address(tensor: &Tensor) -> *const f32 {
    tensor.view::<f32>().unwrap().as_ptr()
}

fn sample() -> Tensor {
    array![[1.0_f32, 2.0], [3.0, 4.0]].into()
}

#[test]
fn an_array_goes_in_and_out_without_a_copy() -> Result<()> {
    let array = array![[1.0_f32, 2.0], [3.0, 4.0]];
    let start = array.as_ptr();
    let any = AnyArray::try_from(Tensor::from(AnyArray::from(array)))?;
    let view = Tensor::from(any).flip(0)?.t();
    let back = view.into_array::<f32>()?;
    assert_eq!(back, array![[3.0, 1.0], [4.0, 2.0]]);
    assert_eq!(back.as_ptr(), start.wrapping_add(2));
    Ok(())
}

#[test]
fn what_is_shared_or_repeated_is_copied_out() -> Result<()> {
    let x = sample();
    let mut copy = x.clone().into_array::<f32>()?;
    copy.fill(0.0);
    assert_eq!(x, sample());
    let repeated = Tensor::from(array![1, 2]).broadcast_to([2, 2])?;
    let mut rows = repeated.into_array::<i32>()?;
    rows[[0, 0]] = 9;
    assert_eq!(rows, array![[9, 2], [1, 2]]);
    Ok(())
}

#[test]
fn a_sole_owner_lends_its_memory() -> Result<()> {
    let x = sample();
    let start = address(&x);
    let mut y = 10.0 - -(x * 2.0);
    y = &sample() / y;
    y += 1.0;
    let y = y.scatter(Scatter::Assign, [0], 0.0, 0)?.put(s![1, 1], 7.0)?;
    assert_eq!(address(&y), start);
    assert_eq!(y.view::<f32>()?, array![[0.0, 0.0], [1.1875, 7.0]]);
    Ok(())
}

#[test]
fn a_clone_or_a_view_keeps_its_values() -> Result<()> {
    let mut x = sample();
    let row = x.row(0)?;
    x += &row;
    let written = row.clone().put(s![0], 5.0)?;
    assert_eq!(row.view::<f32>()?, array![1.0, 2.0]);
    assert_eq!(written.view::<f32>()?, array![5.0, 2.0]);
    assert_eq!((x.clone() + x.t()).view::<f32>()?, array![[4.0, 8.0], [8.0, 12.0]]);

    let flags = Tensor::from(array![true, false]);
    assert_eq!((flags.to_dtype(DType::U8)? + 5).view::<u8>()?, array![6, 5]);
    assert_eq!(flags.view::<bool>()?, array![true, false]);
    Ok(())
}

#[test]
fn foreign_memory_is_kept_alive_and_never_written() -> Result<()> {
    let memory: Arc<[f32]> = [1.0, 2.0, 3.0].into();
    let tail = || Tensor::from_owner(Arc::clone(&memory), |all| Ok(ArrayView::from(&all[1..])));
    let view = tail()?.flip(0)?;
    assert_eq!((Arc::strong_count(&memory), address(&view)), (2, &raw const memory[2]));
    assert_eq!((view + 1.0).view::<f32>()?, array![4.0, 3.0]);
    assert_eq!(tail()?.put(s![0], 0.0)?.view::<f32>()?, array![0.0, 3.0]);
    tail()?.into_array::<f32>()?.fill(0.0);
    assert_eq!((Arc::strong_count(&memory), &memory[..]), (1, &[1.0, 2.0, 3.0][..]));
    Ok(())
}

#[test]
fn a_raw_pointer_must_be_aligned() {
    let memory = Arc::new([0_u32; 2]);
    for first in [std::ptr::null(), memory.as_ptr().cast::<u8>().wrapping_add(1)] {
        // SAFETY: no element is claimed of a pointer that is refused.
        let made =
            unsafe { Tensor::from_raw_parts(first, DType::U32, Layout::SCALAR, memory.clone()) };
        assert!(made.unwrap_err().to_string().contains("no address of u32"));
    }
}

#[test]
fn the_parts_of_complex_numbers_outlive_them() -> Result<()> {
    let z = || Tensor::from(array![Complex32::new(1.0, 2.0), Complex32::new(3.0, 4.0)]);
    let imaginary = z().imag();
    assert_eq!(imaginary.into_array::<f32>()?, array![2.0, 4.0]);
    let real = z().real();
    assert_eq!((real * 2.0).into_array::<f32>()?.into_vec(), [2.0, 6.0]);
    let empty = Tensor::from(Array::<Complex32>::zeros([0, 2])).imag();
    assert_eq!(empty.into_array::<f32>()?.shape(), [0, 2]);
    Ok(())
}

#[test]
fn threads_share_one_tensor() {
    let x = sample();
    let doubled = std::thread::scope(|scope| {
        [x.clone(), x].map(|x| scope.spawn(move || x * 2.0)).map(|t| t.join().unwrap())
    });
    assert!(doubled.iter().all(|y| y.view::<f32>().unwrap() == array![[2.0, 4.0], [6.0, 8.0]]));
}

#[test]
fn results_on_either_side_of_128_bytes_are_lent_and_kept() -> Result<()> {
    for len in [0, 1, 32, 33] {
        let result = &Tensor::from(Array::<f32>::ones([len])) + 1.0;
        let start = address(&result);
        let reversed = (result * 3.0).put(s![..len.min(1)], 5.0)?.flip(0)?;
        assert_eq!(address(&reversed), start.wrapping_add(len.saturating_sub(1)));
        let wanted = Vec::from_iter((0..len).map(|i| if i + 1 == len { 5.0 } else { 6.0 }));
        assert_eq!(reversed.into_array::<f32>()?.to_vec(), wanted);
    }
    Ok(())
}

#[test]
fn a_loan_for_writing_changes_its_lender() -> Result<()> {
    let x = sample();
    // SAFETY: the memory is the tensor's own, and nothing reads it until each loan has ended.
    unsafe {
        drop(x.row(0)?.borrow_for_writing() * 10.0);
        x.column(1)?.borrow_for_writing().scatter(Scatter::Add, [1], 0.5, 0)?;
    }
    assert_eq!(x.view::<f32>()?, array![[10.0, 20.0], [3.0, 4.5]]);
    // SAFETY: as above.
    unsafe {
        drop(x.column(0)?.borrow_for_writing() + 1.0);
        drop(x.flip(1)?.borrow_for_writing() * array![1.0_f32, 2.0]);
    }
    assert_eq!(x.view::<f32>()?, array![[22.0, 20.0], [8.0, 4.5]]);
    Ok(())
}

#[test]
fn a_sole_owner_grows_in_its_own_memory() -> Result<()> {
    let mut log = Tensor::zeros([0, 2], DType::F32)?;
    let mut starts = Vec::new();
    for step in 0..64 {
        log = log.push([step, -step])?;
        starts.push(address(&log));
    }
    starts.dedup();
    assert!(starts.len() <= 7, "it moved {} times", starts.len());
    let wanted = Array::from_fn([64, 2], |at| at[0] as f32 * [1.0, -1.0][at[1]]);
    assert_eq!(log.view::<f32>()?, wanted);

    let x = sample();
    let longer = x.clone().append(array![[0.5, 6.0]])?;
    assert_eq!(longer.view::<f64>()?, array![[1.0, 2.0], [3.0, 4.0], [0.5, 6.0]]);
    assert_eq!(x.clone().append(&x)?.slice(s![2..])?, sample());
    let error = x.push([1, 2, 3]).unwrap_err();
    assert_eq!(error.to_string(), "push: cannot add [1, 3] to the first axis of [2, 2]");
    Ok(())
}
