//! Writing any array to a stream.

use std::collections::HashSet;
use std::io::{self, BufWriter, Seek, Write};

use nd_index::erased::{AnyView, AsAnyView};
use nd_index::{ArrayView, DType, Element, Error, ErrorKind, Layout, Order, Result, match_dtype};

use crate::endian::Endian;
use crate::io_error;

/// How many bytes are written at a time, so that they stay in cache while they are gathered.
const CHUNK: usize = 256 << 10;

/// What can be saved: a `Tensor`, an [`AnyArray`](nd_index::AnyArray), or any array or view of an [`Element`], by value or by
/// reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    note = "pass a `Tensor`, an `AnyArray`, or an array or view of one of the 15 element types"
)]
pub trait Savable: AsAnyView {}

impl<S: AsAnyView + ?Sized> Savable for S {}

pub(crate) trait WriteSeek: Write + Seek {}

impl<W: Write + Seek> WriteSeek for W {}

pub(crate) type Named<'a> = (&'a str, AnyView<'a>);

/// Calls `write` with views of `arrays`, if their names differ.
pub(crate) fn with_named(
    operation: &'static str,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
    write: impl FnOnce(&[Named<'_>]) -> Result<()>,
) -> Result<()> {
    let arrays: Vec<_> = arrays.into_iter().collect();
    let named = arrays.iter().map(|(name, array)| Ok((name.as_ref(), array.any_view()?)));
    let named = named.collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    match named.iter().find(|(name, _)| !seen.insert(name)) {
        Some((name, _)) => {
            Err(Error::invalid(operation, format_args!("two arrays are named {name:?}")))
        }
        None => write(&named),
    }
}

/// Has `write` fill `writer` through a buffer, and flushes.
pub(crate) fn buffered<W: Write>(
    format: &'static str,
    writer: W,
    write: impl FnOnce(&mut BufWriter<W>) -> Result<()>,
) -> Result<()> {
    let mut out = BufWriter::new(writer);
    write(&mut out)?;
    out.flush().map_err(|cause| io_error(format, cause))
}

/// Returns the error for a dtype that `owner`, such as NumPy, lacks.
pub(crate) fn lacks(format: &'static str, owner: &str, dtype: DType) -> Error {
    let advice = match dtype {
        DType::BF16 => "; cast the array to f32 first",
        _ if dtype.is_complex() => "; save the real and imaginary parts apart",
        _ => "",
    };
    Error::new(format, ErrorKind::DType, format_args!("{owner} has no {dtype}{advice}"))
}

/// Returns the order to store `layout` in: as it lies if it is contiguous, else row-major.
pub(crate) fn storage_order(layout: &Layout) -> Order {
    if layout.is_contiguous(Order::F) && !layout.is_contiguous(Order::C) {
        Order::F
    } else {
        Order::C
    }
}

/// Writes the elements' bytes. A view is gathered a piece at a time.
pub(crate) fn write_elements(
    out: &mut dyn Write,
    array: AnyView<'_>,
    order: Order,
    endian: Endian,
) -> io::Result<()> {
    let mut swapped = Vec::new();
    let mut write = |bytes: &[u8]| {
        if endian == Endian::NATIVE {
            return out.write_all(bytes);
        }
        bytes.clone_into(&mut swapped);
        endian.convert(array.dtype(), &mut swapped);
        out.write_all(&swapped)
    };
    match_dtype!(array.dtype(), T => each_chunk::<T>(array.typed(), order, &mut write))
}

fn each_chunk<T: Element>(
    view: ArrayView<'_, T>,
    order: Order,
    write: &mut dyn FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let view = if order == Order::F { view.t() } else { view };
    if let Some(elements) = view.as_slice() {
        return T::as_native_bytes(elements).chunks(CHUNK).try_for_each(write);
    }
    let (mut elements, mut chunk) = (view.iter().copied(), Vec::new());
    while elements.len() > 0 {
        chunk.clear();
        chunk.extend(elements.by_ref().take(CHUNK / size_of::<T>()));
        write(T::as_native_bytes(&chunk))?;
    }
    Ok(())
}
