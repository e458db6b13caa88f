//! Writing the elements of any array to a stream.

use std::io::{self, Write};

use nd_index::{
    AnyArray, Array, ArrayRef, ArrayView, ArrayViewMut, CowArray, DType, Element, Layout, Order,
    match_dtype,
};

use crate::endian::Endian;

/// How many bytes are gathered at a time.
const CHUNK: usize = 64 << 10;

/// What can be saved: an [`AnyArray`], or any array or view of an [`Element`], by value or by
/// reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    note = "pass an `AnyArray`, or an array or view of one of the 15 element types"
)]
pub trait Savable: Stored {}

impl<S: Stored + ?Sized> Savable for S {}

/// An array, as the writers see it.
pub trait Stored {
    #[doc(hidden)]
    fn header(&self) -> (DType, &Layout);

    #[doc(hidden)]
    fn write_elements(&self, order: Order, endian: Endian, out: &mut dyn Write) -> io::Result<()>;
}

/// Returns the order to store `layout` in: as it lies if it is contiguous, else row-major.
pub(crate) fn storage_order(layout: &Layout) -> Order {
    if layout.is_contiguous(Order::F) && !layout.is_contiguous(Order::C) {
        Order::F
    } else {
        Order::C
    }
}

fn write_elements<T: Element>(
    array: &ArrayRef<T>,
    order: Order,
    endian: Endian,
    out: &mut dyn Write,
) -> io::Result<()> {
    let view = if order == Order::F { array.t() } else { array.view() };
    let mut swapped = Vec::new();
    let mut write = |elements: &[T]| {
        if endian == Endian::NATIVE {
            return out.write_all(T::as_native_bytes(elements));
        }
        T::as_native_bytes(elements).chunks(CHUNK).try_for_each(|bytes| {
            bytes.clone_into(&mut swapped);
            endian.convert(T::DTYPE, &mut swapped);
            out.write_all(&swapped)
        })
    };
    if let Some(elements) = view.as_slice() {
        return write(elements);
    }
    let (mut elements, mut chunk) = (view.iter().copied(), Vec::new());
    while elements.len() > 0 {
        chunk.clear();
        chunk.extend(elements.by_ref().take(CHUNK / size_of::<T>()));
        write(&chunk)?;
    }
    Ok(())
}

macro_rules! stored {
    ($($type:ty),*) => {$(
        impl<T: Element> Stored for $type {
            fn header(&self) -> (DType, &Layout) {
                (T::DTYPE, self.layout())
            }

            fn write_elements(&self, order: Order, endian: Endian, out: &mut dyn Write) -> io::Result<()> {
                write_elements(self, order, endian, out)
            }
        }
    )*};
}

stored!(ArrayRef<T>, Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);

impl Stored for AnyArray {
    fn header(&self) -> (DType, &Layout) {
        (self.dtype(), self.layout())
    }

    fn write_elements(&self, order: Order, endian: Endian, out: &mut dyn Write) -> io::Result<()> {
        match_dtype!(self.dtype(), T => write_elements(self.typed::<T>(), order, endian, out))
    }
}

macro_rules! references {
    ($($type:ty),*) => {$(
        impl<S: Stored + ?Sized> Stored for $type {
            fn header(&self) -> (DType, &Layout) {
                (**self).header()
            }

            fn write_elements(&self, order: Order, endian: Endian, out: &mut dyn Write) -> io::Result<()> {
                (**self).write_elements(order, endian, out)
            }
        }
    )*};
}

references!(&S, &mut S);
