//! Reading from a stream without trusting the sizes that it declares.

use std::fmt::Display;
use std::io::{self, Read};

use nd_index::{
    AnyArray, Array, DType, Element, Error, ErrorKind, Layout, Number, Result, match_dtype,
};

use crate::endian::Endian;
use crate::io_error;

/// How many bytes are read at a time, so that they are still in cache when they are converted.
const CHUNK: usize = 256 << 10;

/// A stream in some format. It never reads more than it is asked for.
pub(crate) struct Input<'a> {
    format: &'static str,
    reader: &'a mut dyn Read,
    /// The number of bytes left, if that is known.
    remaining: Option<u64>,
}

impl<'a> Input<'a> {
    pub(crate) fn new(format: &'static str, reader: &'a mut dyn Read, len: Option<u64>) -> Self {
        Self { format, reader, remaining: len }
    }

    /// Returns the error for content that cannot be read.
    pub(crate) fn refuse(&self, message: impl Display) -> Error {
        Error::new(self.format, ErrorKind::Format, message)
    }

    /// Fills as much of `buffer` as the stream allows, and returns how much that was.
    pub(crate) fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(io_error(self.format, error)),
            }
        }
        self.remaining = self.remaining.map(|left| left.saturating_sub(filled as u64));
        Ok(filled)
    }

    /// Fills `buffer`. `what` names the field, for errors.
    fn exact(&mut self, buffer: &mut [u8], what: &str) -> Result<()> {
        match self.fill(buffer)? == buffer.len() {
            true => Ok(()),
            false => Err(self.refuse(format_args!("the data ends within {what}"))),
        }
    }

    /// Reads a field of fixed size.
    pub(crate) fn field<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.exact(&mut bytes, what).map(|()| bytes)
    }

    /// Like [`field`](Self::field), where the stream may rightly have ended.
    pub(crate) fn first_field<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        if self.fill(&mut bytes[..1])? == 0 {
            return Err(Error::new(self.format, ErrorKind::Empty, "the stream has no more arrays"));
        }
        self.exact(&mut bytes[1..], what).map(|()| bytes)
    }

    /// Reads a field whose size the caller has limited.
    pub(crate) fn bytes(&mut self, len: usize, what: &str) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.exact(&mut bytes, what).map(|()| bytes)
    }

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
            let elements = self.elements(&data, |input, done, out: &mut [T]| {
                input.chunk(&data, done, T::as_native_bytes_mut(out))
            })?;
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

    /// Has `read` fill each chunk of the elements, given how many came before it. Memory is taken
    /// only for bytes that are known to exist.
    fn elements<T: Element>(
        &mut self,
        data: &Data<'_>,
        mut read: impl FnMut(&mut Self, usize, &mut [T]) -> Result<()>,
    ) -> Result<Vec<T>> {
        let out_of_memory =
            |cause: &dyn Display| Error::new(self.format, ErrorKind::TooLarge, cause);
        let mut elements = match self.remaining {
            Some(found) if u128::from(found) < data.bytes() => {
                return Err(self.cut_short(data, found));
            }
            Some(_) => Array::try_zeros([data.count]).map_err(|e| out_of_memory(&e))?.into_vec(),
            None => Vec::new(),
        };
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

/// Returns as much of some text from a file as an error should quote.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(24).collect()
}
