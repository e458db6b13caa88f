//! Diagonal and triangular matrices.

use nd_buffer::Element;
use nd_shape::During;
use nd_shape::resolve::saturate;
use nd_shape::{Error, Order, Position, Result};

use crate::elementwise::or_panic;
use crate::{Array, ArrayRef, Zip};

impl<T: Element> Array<T> {
    /// Returns the `n` by `n` identity matrix. For another shape or diagonal, fill
    /// [`diagonal_mut`](ArrayRef::diagonal_mut) of [`zeros`](Self::zeros).
    ///
    /// # Panics
    /// Panics when it is too large for memory.
    #[doc(alias = "identity")]
    #[track_caller]
    pub fn eye(n: usize) -> Self {
        let mut identity = or_panic(Self::try_zeros([n, n]).during("eye"));
        or_panic(identity.diagonal_mut(0)).fill(T::ONE);
        identity
    }
}

impl<T: Element> ArrayRef<T> {
    /// As NumPy's `diag`: puts a vector on diagonal `k` of a square matrix of zeros, or copies that
    /// diagonal of a matrix. Positive `k` is above the main diagonal.
    ///
    /// # Errors
    /// Fails unless the rank is 1 or 2, or when the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.diag(0)?.diag(0)?, array![[1, 0], [0, 4]]);
    /// assert_eq!((a.triu(0)?, a.tril(-1)?), (array![[1, 2], [0, 4]], array![[0, 0], [3, 0]]));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "diagPart")]
    pub fn diag(&self, k: impl Position) -> Result<Array<T>> {
        let k = saturate(k.exactly());
        match *self.shape() {
            [len] => {
                let mut matrix = Array::try_zeros([len + k.unsigned_abs(); 2]).during("diag")?;
                matrix.diagonal_mut(k)?.assign(self)?;
                Ok(matrix)
            }
            [_, _] => self.diagonal(k)?.copy_in("diag", Order::C),
            _ => Err(Error::rank("diag", self.shape(), "a vector or a matrix")),
        }
    }

    /// Returns a copy with zeros below diagonal `k` of the last two axes.
    ///
    /// # Errors
    /// Fails when the rank is below 2.
    pub fn triu(&self, k: impl Position) -> Result<Array<T>> {
        self.band("triu", saturate(k.exactly()) as i64, i64::MAX)
    }

    /// Returns a copy with zeros above diagonal `k` of the last two axes.
    ///
    /// # Errors
    /// Fails when the rank is below 2.
    pub fn tril(&self, k: impl Position) -> Result<Array<T>> {
        self.band("tril", i64::MIN, saturate(k.exactly()) as i64)
    }

    /// Keeps the diagonals from `low` to `high`.
    fn band(&self, operation: &'static str, low: i64, high: i64) -> Result<Array<T>> {
        let [.., rows, cols] = *self.shape() else {
            return Err(Error::rank(operation, self.shape(), "a matrix or a batch of them"));
        };
        if self.is_empty() {
            return self.copy_in(operation, Order::C);
        }
        // One flag for each diagonal, viewed so that each row starts one flag earlier.
        let diagonals = Array::arange(1 - rows as i64, cols as i64, 1).during(operation)?;
        let flags = Zip::of(operation, &diagonals).checked_map(move |k| low <= k && k <= high)?;
        let kept = flags.windows(cols, 0)?.flip(0)?;
        Zip::named(operation, (self, &*kept))?
            .map_positions(|_, (x, kept)| if kept { x } else { T::ZERO })
    }
}
