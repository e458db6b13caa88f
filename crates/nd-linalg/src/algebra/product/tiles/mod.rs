//! Products of `f32` or `f64` matrices on one thread, a register tile at a time.

mod blocks;
mod dots;
mod portable;
mod tile;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

use nd_index::kernel::{Grid, RowSlices};
use nd_index::{Complex64, DType, Element};

pub(crate) use self::blocks::DEPTH;
use self::tile::Ahead;
use crate::wide::conjugate;

/// The most rows in a short tile. With fewer, the sums would wait for each other and take as long.
const SHORT: usize = 4;

/// They are for tiles of one vector, two and so on, whose last is whole or not. The rows of
/// `out` and `right` must be contiguous.
type Kernels = &'static [[unsafe fn(&Task, Option<Ahead>); 2]];

/// `out = alpha * left * right`, or `out +=` that.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub(crate) out: Grid,
    pub(crate) left: Grid,
    pub(crate) right: Grid,
    /// The rows, the inner length and the columns. None is 0.
    pub(crate) lengths: [usize; 3],
    pub(crate) alpha: f64,
    /// If not, `out` is never read.
    pub(crate) accumulates: bool,
    /// If it is set, an element is needed only if its column is at least its row plus this.
    pub(crate) diagonal: Option<isize>,
}

/// A row-major matrix at the start of a slice.
pub(crate) struct Rows<S> {
    pub(crate) elements: S,
    /// The elements from the start of one row to that of the next.
    pub(crate) pitch: usize,
}

/// The kernels for one element type and instruction set.
pub(crate) struct Tiler {
    /// The bytes in an element.
    size: usize,
    /// The most rows in a tile.
    rows: usize,
    /// The most columns in a tile.
    cols: usize,
    /// The elements in a vector.
    lanes: usize,
    /// The most bytes in a block of the right operand.
    block: usize,
    /// Those for up to `rows` rows, and those for up to [`SHORT`].
    kernels: [Kernels; 2],
    /// It is for a result of one column, as [`dots::dots`] says.
    dots: unsafe fn(&Task),
    /// The same, for one row.
    dot: unsafe fn(&Task),
}

/// Lists the start and length of each part of `len`.
fn parts(len: usize, each: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    let starts = std::iter::successors(Some(0), move |start| Some(start + each));
    starts.map_while(move |start| (start < len).then(|| (start, each.min(len - start))))
}

impl Tiler {
    /// Returns the kernels for `T`, if there are any that are tuned for this CPU.
    #[inline]
    pub(crate) fn of<T: Element>() -> Option<&'static Self> {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        return x86::tiler(T::DTYPE);
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        None
    }

    /// Sets `out` to the product of each `m` by `k` matrix of `left` and `k` by `n` matrix of `right`,
    /// and tells whether it could. All are row-major, and lie end to end. No length is 0.
    #[inline]
    pub(super) fn products<T: Element>(
        out: &mut [T],
        left: &[T],
        right: &[T],
        [m, k, n]: [usize; 3],
    ) -> bool {
        let Some(tiler) = Self::of::<T>() else { return false };
        let grid = |start: *const T, cols: usize| Grid::by_rows(start.cast_mut().cast(), cols);
        for (number, (first, len)) in parts(out.len(), m * n).enumerate() {
            assert!(len == m * n && k > 0);
            let task = Task {
                out: grid(out[first..].as_mut_ptr(), n),
                left: grid(left[number * m * k..][..m * k].as_ptr(), k),
                right: grid(right[number * k * n..][..k * n].as_ptr(), n),
                lengths: [m, k, n],
                alpha: 1.0,
                accumulates: false,
                diagonal: None,
            };
            // SAFETY: each slice holds its matrix, and the tiler is for `T`.
            unsafe { tiler.run(&task) };
        }
        true
    }

    /// Sets the `m` by `n` matrix `out` to the product of `left` and `right`, or adds that to it. No length
    /// is 0, and `T` is `f32` or `f64`. It runs on any CPU.
    pub(crate) fn multiply<T: Element>(
        out: Rows<&mut [T]>,
        left: Rows<&[T]>,
        right: Rows<&[T]>,
        lengths: [usize; 3],
        accumulates: bool,
    ) {
        let [m, k, n] = lengths;
        let holds = |len: usize, pitch: usize, rows: usize, cols: usize| {
            rows > 0
                && (1..=pitch).contains(&cols)
                && (rows - 1).saturating_mul(pitch).saturating_add(cols) <= len
        };
        assert!(holds(out.elements.len(), out.pitch, m, n));
        assert!(holds(left.elements.len(), left.pitch, m, k));
        assert!(holds(right.elements.len(), right.pitch, k, n));
        let grid = |matrix: Rows<&[T]>| {
            Grid::by_rows(matrix.elements.as_ptr().cast_mut().cast(), matrix.pitch)
        };
        let task = Task {
            out: Grid::by_rows(out.elements.as_mut_ptr().cast(), out.pitch),
            left: grid(left),
            right: grid(right),
            lengths,
            alpha: 1.0,
            accumulates,
            diagonal: None,
        };
        // SAFETY: each slice holds its matrix, the rows of `out` lie apart, and the tiler is for `T`.
        unsafe { Self::best::<T>().run(&task) };
    }

    /// Sets `out` to the rows of `matrix` from `first` on, each times `vector` from column `step` on. No
    /// length is 0, and `T` is `f32`, `f64` or a complex type. It runs on any CPU.
    pub(super) fn dots<T: Element>(
        out: &mut [T],
        matrix: RowSlices<'_, T>,
        [first, step]: [usize; 2],
        vector: &[T],
    ) {
        /// How many complex rows are taken for one part of the results, and then for the other.
        const CACHED_ROWS: usize = 16;
        let [rows, cols] = matrix.shape();
        assert!(matches!(T::DTYPE, DType::F32 | DType::F64 | DType::Complex32 | DType::Complex64));
        assert!(first + out.len() <= rows && step + vector.len() <= cols);
        assert!(!out.is_empty() && !vector.is_empty());
        let tiler = Self::best::<T::Norm>();
        // The whole matrix decides, so that a row's bits do not depend on which thread has it.
        let kernel = if rows == 1 { tiler.dot } else { tiler.dots };
        let reals = size_of::<T>() / tiler.size;
        let (start, pitch) = matrix.raw_parts();
        let left = Grid {
            start: start.cast_mut().cast(),
            row_stride: pitch * reals as isize,
            col_stride: 1,
        };
        let results = Grid::by_rows(out.as_mut_ptr().cast(), reals);
        let write = |part: usize, factors: &[T], (row, count): (usize, usize)| {
            let task = Task {
                out: results.at(row, part, tiler.size),
                left: left.at(first + row, step * reals, tiler.size),
                right: Grid::by_rows(factors.as_ptr().cast_mut().cast(), 1),
                lengths: [count, factors.len() * reals, 1],
                alpha: 1.0,
                accumulates: false,
                diagonal: None,
            };
            // SAFETY: each element is one or two of the tiler's floats. As asserted, these rows and
            // columns are within `matrix`, and there is a result for each row.
            unsafe { kernel(&task) };
        };
        if const { !T::DTYPE.is_complex() } {
            return write(0, vector, (0, out.len()));
        }
        // Each part of a complex product is a real dot product with the row's own parts.
        let conjugates = Vec::from_iter(vector.iter().map(|&z| conjugate(z)));
        let swap = |z: Complex64| Complex64::new(z.im, z.re).cast::<T>();
        let swapped = Vec::from_iter(vector.iter().map(|z| swap(z.cast())));
        for some_rows in parts(out.len(), CACHED_ROWS) {
            write(0, &conjugates, some_rows);
            write(1, &swapped, some_rows);
        }
    }

    /// Returns the best kernels that this CPU can run for `f32` or `f64`.
    #[inline]
    fn best<T: Element>() -> &'static Self {
        Self::of::<T>().or_else(|| portable::tiler(T::DTYPE)).expect("the type is f32 or f64")
    }

    /// Returns the columns in a panel.
    #[cfg(feature = "faer")]
    pub(super) fn width(&self) -> usize {
        self.cols
    }

    /// Sets the matrix `out` to `left` times the block of `panels` that starts at a row and a column, or
    /// adds that to it. No length is 0.
    #[cfg(feature = "faer")]
    pub(super) fn multiply_packed<T: nd_index::Float>(
        &self,
        out: &mut nd_index::ArrayRef<T>,
        accumulates: bool,
        left: &nd_index::ArrayRef<T>,
        panels: &nd_index::ArrayRef<T>,
        [step, col]: [usize; 2],
    ) {
        let (&[m, n], &[rows, k]) = (out.shape(), left.shape()) else {
            panic!("they are matrices")
        };
        if n > 1 && out.strides()[1] != 1 {
            // A thread's share of a deep product is column-major.
            let mut copy = out.to_order(nd_index::Order::C);
            self.multiply_packed(&mut copy, accumulates, left, panels, [step, col]);
            return out.assign(copy).expect("the copy has its shape");
        }
        let &[count, depth, width] = panels.shape() else { panic!("they are panels") };
        assert!(rows == m && m.min(k).min(n) > 0 && step + k <= depth && col + n <= count * width);
        assert!(width == self.cols && size_of::<T>() == self.size);
        let elements = panels.as_slice().expect("the panels are row-major");
        let grid = |start: *const T, strides: &[isize]| Grid {
            start: start.cast_mut().cast(),
            row_stride: strides[0],
            col_stride: strides[1],
        };
        let out = grid(out.as_mut_ptr(), &[out.strides()[0], 1]);
        // What is left of the panel that the block starts in goes alone.
        let head = n.min(col.next_multiple_of(width) - col);
        for (first, cols) in [(0, head), (head, n - head)].into_iter().filter(|&(_, cols)| cols > 0)
        {
            let start = ((col + first) / width * depth + step) * width + (col + first) % width;
            let task = Task {
                out: out.at(0, first, self.size),
                left: grid(left.as_ptr(), left.strides()),
                right: grid(elements[start..].as_ptr(), &[width as isize, 1]),
                lengths: [m, k, cols],
                alpha: 1.0,
                accumulates,
                diagonal: None,
            };
            // SAFETY: the assertions keep the block within the panels, which are floats of this tiler's
            // size and width. `out` is borrowed mutably, and its rows are contiguous.
            unsafe { self.run_in_blocks(task, Some(depth * width * self.size)) };
        }
    }
}
