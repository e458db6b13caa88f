//! Diagonal and triangular matrices.

use nd_buffer::Element;
use nd_shape::During;
use nd_shape::resolve::saturate;
use nd_shape::{Error, Order, Position, Result};

use crate::elementwise::or_panic;
use crate::{Array, ArrayRef, Zip};

/// Returns the points of a matrix of `shape` on and above diagonal `k`, as rows of `[row, column]` for
/// [`gather_nd`](ArrayRef::gather_nd).
///
/// # Errors
/// Fails when they are too many for memory.
///
/// # Examples
/// ```
/// use nd_index::{array, triu_indices};
///
/// let a = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(a.gather_nd(triu_indices([2, 3], 1)?)?, array![2, 3, 6]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub fn triu_indices(shape: [usize; 2], k: impl Position) -> Result<Array<i64>> {
    band("triu_indices", shape, k.exactly()..=shape[1] as i128)
}

/// Like [`triu_indices`], for the points on and below diagonal `k`.
#[allow(clippy::missing_errors_doc)]
pub fn tril_indices(shape: [usize; 2], k: impl Position) -> Result<Array<i64>> {
    band("tril_indices", shape, -(shape[0] as i128)..=k.exactly())
}

/// Returns the points on some diagonals, in row-major order.
fn band(
    operation: &'static str,
    shape: [usize; 2],
    diagonals: core::ops::RangeInclusive<i128>,
) -> Result<Array<i64>> {
    nd_shape::Layout::contiguous(shape, Order::C).during(operation)?;
    let [height, width] = shape.map(|len| len as i128);
    let (lowest, highest) = diagonals.into_inner();
    let rows = (-highest).max(0)..if width == 0 { 0 } else { (width - lowest).min(height) };
    let columns = |row: i128| {
        (row + lowest).clamp(0, width) as i64..(row + highest + 1).clamp(0, width) as i64
    };
    // Each of these rows has a point, so a band that is too tall is refused before it is counted.
    let mut points =
        crate::scratch::with_room::<[i64; 2]>(operation, (rows.end - rows.start).max(0) as usize)?;
    let count = rows.clone().map(|row| columns(row).count()).sum();
    crate::scratch::reserve(operation, &mut points, count)?;
    points.extend(rows.flat_map(|row| columns(row).map(move |column| [row as i64, column])));
    Array::from_vec([count, 2], points.into_flattened())
}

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
        let flags = Zip::of(operation, &diagonals)
            .up_to_avx2()
            .checked_map(move |k| low <= k && k <= high)?;
        let kept = flags.windows(cols, 0)?.flip(0)?;
        Zip::named(operation, (self, &*kept))?
            .up_to_avx2()
            .map_row_major(|(x, kept)| if kept { x } else { T::ZERO })
    }
}
