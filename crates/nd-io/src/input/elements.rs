//! Reading an array's elements.

use nd_index::{
    AnyArray, Array, DType, Element, Error, ErrorKind, Layout, Number, Result, match_dtype,
};

use super::{Input, Origin};
use crate::endian::Endian;

/// How many bytes are read at a time, so that they are still in cache when they are converted.
pub(super) const CHUNK: usize = 256 << 10;

impl Input<'_> {
    /// Reads `count` elements, and lays `layout` over them with its first element at `start`.
    pub(crate) fn array(
        &mut self,
        (dtype, endian, count): (DType, Endian, usize),
        layout: Layout,
        start: usize,
    ) -> Result<AnyArray> {
        let checks = layout.check_bounds(start, count).and_then(|()| layout.check_no_overlap());
        checks.map_err(|error| self.refuse(error))?;
        let data = Data { dtype, endian, count, shape: layout.shape() };
        match_dtype!(dtype, T: Number => {
            let elements = match self.origin.zip(self.remaining).filter(|_| Origin::suits(data.bytes())) {
                Some((origin, remaining)) => {
                    let mut elements = self.room(&data)?;
                    let bytes = T::as_native_bytes_mut(&mut elements);
                    origin.read(remaining, (dtype, endian), bytes).map_err(|cause| self.failed(cause))?;
                    self.skip(bytes.len() as u64, "the data")?;
                    elements
                }
                None => self.elements(&data, |input, done, out: &mut [T]| {
                    input.chunk(&data, done, T::as_native_bytes_mut(out))
                })?,
            };
            Ok(Array::from_layout(layout, start, elements)?.into())
        }, _ => {
            let mut bytes = Vec::new();
            let flags = self.elements(&data, |input, done, out: &mut [bool]| {
                bytes.resize(out.len(), 0);
                input.chunk(&data, done, &mut bytes)?;
                out.iter_mut().zip(&bytes).for_each(|(flag, &byte)| *flag = byte != 0);
                Ok(())
            })?;
            Ok(Array::from_layout(layout, start, flags)?.into())
        })
    }

    /// Returns zeros for all the elements if their bytes are known to exist, and else for none.
    fn room<T: Element>(&self, data: &Data<'_>) -> Result<Vec<T>> {
        match self.remaining {
            Some(found) if u128::from(found) < data.bytes() => Err(self.cut_short(data, found)),
            Some(_) => Array::try_zeros([data.count])
                .map(Array::into_vec)
                .map_err(|cause| Error::new(self.format, ErrorKind::TooLarge, cause)),
            None => Ok(Vec::new()),
        }
    }

    /// Has `read` fill each chunk of the elements, given how many came before it.
    fn elements<T: Element>(
        &mut self,
        data: &Data<'_>,
        mut read: impl FnMut(&mut Self, usize, &mut [T]) -> Result<()>,
    ) -> Result<Vec<T>> {
        let mut elements = self.room(data)?;
        for done in (0..data.count).step_by(CHUNK / size_of::<T>()) {
            let end = done + (data.count - done).min(CHUNK / size_of::<T>());
            if elements.len() < end {
                if elements.capacity() < end {
                    let more = done.max(end - done).min(data.count - done);
                    let grown = elements.try_reserve_exact(more);
                    grown.map_err(|cause| Error::new(self.format, ErrorKind::TooLarge, cause))?;
                }
                elements.resize(end, T::ZERO);
            }
            read(self, done, &mut elements[done..end])?;
        }
        Ok(elements)
    }

    fn chunk(&mut self, data: &Data<'_>, done: usize, bytes: &mut [u8]) -> Result<()> {
        let filled = self.fill(bytes)?;
        if filled < bytes.len() {
            return Err(self.cut_short(data, (done * data.dtype.size() + filled) as u64));
        }
        data.endian.convert(data.dtype, bytes);
        Ok(())
    }

    fn cut_short(&self, data: &Data<'_>, found: u64) -> Error {
        let (shape, dtype, bytes) = (data.shape, data.dtype, data.bytes());
        self.refuse(format_args!(
            "shape {shape:?} of {dtype} needs {bytes} bytes of data, found {found}"
        ))
    }
}

/// The elements that a header declares.
struct Data<'a> {
    dtype: DType,
    endian: Endian,
    count: usize,
    shape: &'a [usize],
}

impl Data<'_> {
    fn bytes(&self) -> u128 {
        self.count as u128 * self.dtype.size() as u128
    }
}
