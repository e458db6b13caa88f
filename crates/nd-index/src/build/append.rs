//! Growing an array along its first axis.

use nd_shape::During;
use nd_shape::{Dims, Error, Layout, Order, Result};

use crate::{Array, AsArray, Operand};

impl<T: Copy + Send + Sync> Array<T> {
    /// Adds `rows` at the end of the first axis, in amortised constant time for each element.
    ///
    /// The array becomes row-major, if it was not.
    ///
    /// # Errors
    /// Fails, and changes nothing, when the shapes differ after the first axis or memory runs out.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, array};
    ///
    /// let mut log = Array::zeros([0, 2]);
    /// log.push(array![1, 2])?;
    /// log.append(array![[3, 4], [5, 6]])?;
    /// assert_eq!(log, array![[1, 2], [3, 4], [5, 6]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn append(&mut self, rows: impl AsArray<Elem = T>) -> Result<()> {
        let rows = rows.as_array();
        let (shape, added) = (self.shape(), rows.shape());
        if shape.is_empty() || added.is_empty() || shape[1..] != added[1..] {
            let message = format_args!("cannot add {added:?} to the first axis of {shape:?}");
            return Err(Error::shapes("append", shape, added, message));
        }
        let mut longer = Dims::from(shape);
        longer[0] += added[0];
        self.grow("append", Layout::contiguous(longer, Order::C).during("append")?, rows)
    }

    /// Like [`append`](Self::append), for one sub-array that lacks the first axis: for a vector, a scalar.
    ///
    /// # Errors
    /// Fails, and changes nothing, unless `row` has this shape without its first axis.
    #[doc(alias = "push_row")]
    pub fn push(&mut self, row: impl Operand<T>) -> Result<()> {
        row.with_array(|row| self.append(row.expand_dims(0)?)).during("push")
    }
}
