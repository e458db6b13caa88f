//! Products of vectors, matrices and tensors.

mod contract;
mod direct;
mod einsum;
mod loops;
mod matmul;
#[cfg(feature = "faer")]
pub(crate) mod packed;
mod pairing;
pub(crate) mod pairwise;
mod route;
pub(crate) mod shares;
mod subscripts;
#[cfg(feature = "faer")]
pub(crate) mod threaded;
#[allow(unsafe_code)]
pub(crate) mod tiles;
mod tiny;

use nd_index::kernel::build_in_chunks;
use nd_index::resolve::broadcast_shapes;
use nd_index::{
    Array, ArrayRef, AsArray, Axes, Dims, Element, Error, Number, Order, Position, Result, Zip,
};
use nd_index::{During, threads};

pub use self::einsum::{einsum, einsum_labels, einsum_shape};
use self::matmul::Product;
pub use self::matmul::matmul_shape;
use crate::ReduceExt;
use crate::sealed::Sealed;
use crate::wide::{conjugate, elements, is_half};

/// Products. Integers wrap, halves are multiplied as `f32`, and nothing is conjugated. An operand
/// that the back end can take as it lies is not copied, and results are row-major.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let (a, v) = (array![[1_i32, 2], [3, 4]], array![10, 1]);
/// assert_eq!(a.matmul(&a.t())?, array![[5, 11], [11, 25]]);
/// assert_eq!((a.matmul(&v)?, v.dot(&v)?), (array![12, 34], 101));
/// assert_eq!(v.outer(&v)?, array![[100, 10], [10, 1]]);
/// assert_eq!(a.tensordot(&a, [0, 1], [1, 0])?.item()?, a.matrix_power(2)?.trace()?.item()? as i32);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub trait ProductExt<T: Number>: Sealed {
    /// Returns the matrix product, by the rules of NumPy's `@`.
    ///
    /// The last two axes are the matrices, and the others are a batch that is broadcast. A vector
    /// counts as a row on the left and a column on the right, and that axis is then dropped.
    ///
    /// # Errors
    /// Fails when an operand has rank 0, the inner lengths differ, or the batches do not broadcast.
    #[doc(alias("mmul", "batchMmul"))]
    fn matmul(&self, right: &ArrayRef<T>) -> Result<Array<T>>;

    /// Like [`matmul`](Self::matmul), but overwrites `out`.
    ///
    /// # Errors
    /// Also fails, and writes nothing, unless `out` has the product's shape.
    #[doc(alias = "mmuli")]
    fn matmul_into(&self, right: &ArrayRef<T>, out: &mut ArrayRef<T>) -> Result<()>;

    /// Sets this array to `alpha * (a @ b) + beta * self`. If `beta` is 0, its old values are not read.
    ///
    /// # Errors
    /// Fails as [`matmul_into`](Self::matmul_into) does.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let (a, mut c) = (array![[1, 2], [3, 4]], array![[1, 1], [1, 1]]);
    /// c.gemm(10, &a, &a, -1)?;
    /// assert_eq!(c, array![[69, 99], [149, 219]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("gemv", "addmm", "general_mat_mul"))]
    fn gemm(&mut self, alpha: T, a: &ArrayRef<T>, b: &ArrayRef<T>, beta: T) -> Result<()>;

    /// Returns the dot product of two vectors, with pairwise accuracy.
    ///
    /// # Errors
    /// Fails unless they are vectors of one length.
    #[doc(alias = "inner")]
    fn dot(&self, right: &ArrayRef<T>) -> Result<T>;

    /// Returns the dot products of the vectors along `axis`, with `self` conjugated. The other axes
    /// broadcast, and `axis` is one of the result of that.
    ///
    /// # Errors
    /// Fails when the shapes do not broadcast, or either lacks the axis or has another length on it.
    #[doc(alias = "vdot")]
    fn vecdot(&self, right: impl AsArray<Elem = T>, axis: impl Position) -> Result<Array<T>>;

    /// Returns the product of each element with each of `right`. The shape is the two shapes joined.
    ///
    /// # Errors
    /// Fails when the result is too large.
    #[doc(alias = "ger")]
    fn outer(&self, right: &ArrayRef<T>) -> Result<Array<T>>;

    /// Returns the Kronecker product: a copy of `right` for each element, scaled by it.
    ///
    /// # Errors
    /// Fails when the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// assert_eq!(array![1, 10].kron(&array![1, 2, 3])?, array![1, 2, 3, 10, 20, 30]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    fn kron(&self, right: &ArrayRef<T>) -> Result<Array<T>>;

    /// Returns the cross products of the 3-vectors along the last axes. The others are broadcast.
    ///
    /// # Errors
    /// Fails unless both last axes have length 3 and the shapes broadcast.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let (x_and_y, z) = (array![[1, 0, 0], [0, 1, 0]], array![0, 0, 1]);
    /// assert_eq!(x_and_y.cross(&z)?, array![[0, -1, 0], [1, 0, 0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    fn cross(&self, right: &ArrayRef<T>) -> Result<Array<T>>;

    /// Returns the sum of the diagonal of the last two axes. For one matrix it has rank 0.
    ///
    /// # Errors
    /// Fails when the rank is below 2.
    fn trace(&self) -> Result<Array<T::Sum>>;

    /// Multiplies, and sums over `axes` paired in order with `right_axes`. The result has this
    /// array's other axes, and then those of `right`.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice, or the paired lengths differ.
    #[doc(alias = "tensorMmul")]
    fn tensordot(
        &self,
        right: &ArrayRef<T>,
        axes: impl Axes,
        right_axes: impl Axes,
    ) -> Result<Array<T>>;

    /// Returns the square matrices in the last two axes to the power `n`, by repeated squaring.
    ///
    /// # Errors
    /// Fails unless they are square. A negative power needs an inverse, and so a floating-point type
    /// and a back end.
    #[doc(alias = "mpow")]
    fn matrix_power(&self, n: i32) -> Result<Array<T>>;
}

impl<T: Number> ProductExt<T> for ArrayRef<T> {
    fn matmul(&self, right: &Self) -> Result<Array<T>> {
        matmul::matmul("matmul", self, right)
    }

    fn matmul_into(&self, right: &Self, out: &mut Self) -> Result<()> {
        Product::new("matmul_into", self, right)?.write(T::ONE, T::ZERO, out)
    }

    fn gemm(&mut self, alpha: T, a: &Self, b: &Self, beta: T) -> Result<()> {
        Product::new("gemm", a, b)?.write(alpha, beta, self)
    }

    fn dot(&self, right: &Self) -> Result<T> {
        let (a, b) = (self.shape(), right.shape());
        if a.len() != 1 || a != b {
            let message = format_args!(
                "{a:?} and {b:?} are not vectors of one length; for matrices, use `matmul`"
            );
            return Err(Error::shapes("dot", a, b, message));
        }
        dot(self, right)
    }

    fn vecdot(&self, right: impl AsArray<Elem = T>, axis: impl Position) -> Result<Array<T>> {
        let right = right.as_array();
        let axis = vecdot_axis(self.shape(), right.shape(), axis)?;
        let term = |(x, y): (T, T)| conjugate(x).cast::<T::Accumulator>().times(y.cast());
        Zip::named("vecdot", (self, right))?
            .sum_axis(term, axis)
            .and_then(Array::try_into_cast)
            .during("vecdot")
    }

    fn outer(&self, right: &Self) -> Result<Array<T>> {
        let new_axes: Vec<_> = (self.rank()..self.rank() + right.rank()).collect();
        scaled_copies(&self.expand_dims(new_axes).during("outer")?, right).during("outer")
    }

    fn kron(&self, right: &Self) -> Result<Array<T>> {
        // Each axis becomes two, unless it has length 1 in both.
        let rank = self.rank().max(right.rank());
        let length = |array: &Self, axis: usize| {
            (axis + array.rank()).checked_sub(rank).map_or(1, |own| array.shape()[own])
        };
        let pairs = || (0..rank).map(|axis| (length(self, axis), length(right, axis)));
        let spread = |f: fn((usize, usize)) -> [usize; 2]| {
            pairs().filter(|&pair| pair != (1, 1)).flat_map(f).collect::<Dims>()
        };
        let product = || {
            let (a, b) = (
                self.reshape_view(spread(|(a, _)| [a, 1]), Order::C)?,
                right.reshape_view(spread(|(_, b)| [1, b]), Order::C)?,
            );
            scaled_copies(&a, &b)?.into_reshape(pairs().map(|(a, b)| a * b).collect::<Dims>())
        };
        product().during("kron")
    }

    fn cross(&self, right: &Self) -> Result<Array<T>> {
        if const { is_half::<T>() } {
            return as_f32("cross", self)?
                .cross(&*as_f32("cross", right)?)?
                .try_into_cast()
                .during("cross");
        }
        let (a, b) = (self.shape(), right.shape());
        if a.last() != Some(&3) || b.last() != Some(&3) {
            return Err(Error::shapes(
                "cross",
                a,
                b,
                format_args!("{a:?} and {b:?} do not both end in an axis of length 3"),
            ));
        }
        cross(self, right).during("cross")
    }

    fn trace(&self) -> Result<Array<T::Sum>> {
        self.diagonal(0).and_then(|diagonal| diagonal.sum_axis(-1)).during("trace")
    }

    fn tensordot(&self, right: &Self, axes: impl Axes, right_axes: impl Axes) -> Result<Array<T>> {
        let (axes, right_axes) = (
            axes.resolve("tensordot", self.rank())?,
            right_axes.resolve("tensordot", right.rank())?,
        );
        let (a, b) = (self.shape(), right.shape());
        if !axes.iter().map(|&axis| a[axis]).eq(right_axes.iter().map(|&axis| b[axis])) {
            let message =
                format_args!("axes {axes:?} of {a:?} do not match axes {right_axes:?} of {b:?}");
            return Err(Error::shapes("tensordot", a, b, message));
        }
        contract::contract([self, right], [&[], &[]], [&axes, &right_axes]).during("tensordot")
    }

    fn matrix_power(&self, n: i32) -> Result<Array<T>> {
        if const { is_half::<T>() } {
            return as_f32("matrix_power", self)?
                .matrix_power(n)?
                .try_into_cast()
                .during("matrix_power");
        }
        check_square("matrix_power", self.shape())?;
        let mut base = if n < 0 { inverse(self) } else { self.copy_in("matrix_power", Order::C) }
            .during("matrix_power")?;
        let (mut rest, mut power) = (n.unsigned_abs(), None::<Array<T>>);
        while rest > 1 {
            if rest & 1 == 1 {
                power = Some(power.map_or_else(
                    || base.copy_in("matrix_power", Order::C),
                    |power| power.matmul(&base),
                )?);
            }
            (base, rest) = (base.matmul(&base)?, rest >> 1);
        }
        match power {
            Some(power) => power.matmul(&base),
            None if n == 0 && !base.is_empty() => {
                base.fill(T::ZERO);
                base.diagonal_mut(0)?.fill(T::ONE);
                Ok(base)
            }
            None => Ok(base),
        }
    }
}

/// Returns the dot product of two vectors of one length.
#[inline(never)]
fn dot<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<T> {
    // Two vectors that run the same way pair up alike in memory.
    if const { !is_half::<T>() }
        && left.strides() == right.strides()
        && let Some((xs @ [_, ..], ys)) =
            left.as_slice_in_any_order().zip(right.as_slice_in_any_order())
    {
        return loops::dot(xs, ys);
    }
    Ok(Zip::new((left, right))?.up_to_avx2().sum(product_term).cast())
}

/// Both arrays end in an axis of length 3.
fn cross<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    let shape = broadcast_shapes(left.shape(), right.shape())?;
    let left = left.broadcast_to(&shape)?;
    let right = right.broadcast_to(&shape)?;
    let left = left.row_major_in("cross")?;
    let right = right.row_major_in("cross")?;
    let [lefts, rights] = [&left, &right].map(|vectors| elements(vectors).as_chunks::<3>().0);
    let work = threads::work(left.len(), 2, size_of::<T>());
    build_in_chunks("cross", &shape, (3, work), &|numbers, out: &mut [T]| {
        let pairs = lefts[numbers.clone()].iter().zip(&rights[numbers]);
        for (out, (a, b)) in out.as_chunks_mut::<3>().0.iter_mut().zip(pairs) {
            let minor =
                |i: usize, j: usize| product_term((a[i], b[j])).minus(product_term((a[j], b[i])));
            *out = [minor(1, 2).cast(), minor(2, 0).cast(), minor(0, 1).cast()];
        }
    })
}

#[inline(always)]
fn product_term<T: Number>((x, y): (T, T)) -> T::Accumulator {
    x.cast::<T::Accumulator>().times(y.cast())
}

/// Halves are multiplied as `f32`, so that only the result is rounded to them.
fn as_f32<T: Element>(operation: &'static str, halves: &ArrayRef<T>) -> Result<Array<f32>> {
    Zip::of(operation, halves).up_to_avx2().checked_map(T::cast)
}

fn scaled_copies<T: Number>(scales: &ArrayRef<T>, copied: &ArrayRef<T>) -> Result<Array<T>> {
    Zip::new((scales, copied))?.map_row_major(|(a, b)| a.times(b))
}

/// Returns the side of the square matrices that `shape` must end in.
#[allow(clippy::missing_errors_doc)]
pub fn check_square(operation: &'static str, shape: &[usize]) -> Result<usize> {
    match *shape {
        [.., rows, cols] if rows == cols => Ok(rows),
        [.., rows, cols] => {
            let message = format_args!("needs square matrices, but the shape is {shape:?}");
            Err(Error::shapes(operation, &[rows, cols], &[rows, rows], message))
        }
        _ => Err(Error::rank(operation, shape, "a matrix or a batch of them")),
    }
}

fn inverse<T: Number>(matrices: &ArrayRef<T>) -> Result<Array<T>> {
    #[cfg(backend)]
    if const { !T::DTYPE.is_integer() } {
        return crate::DecomposeExt::inv(matrices.retype::<T::Mean>()).map(Array::into_retyped);
    }
    let dtype = matrices.dtype();
    let message =
        format_args!("a negative power needs a back end and a floating-point type, not {dtype}");
    Err(Error::new("matrix_power", nd_index::ErrorKind::DType, message))
}

/// Returns the axis of `vecdot` among the broadcast ones.
///
/// # Errors
/// Fails unless both operands have it, with one length.
pub fn vecdot_axis(left: &[usize], right: &[usize], axis: impl Position) -> Result<usize> {
    let rank = left.len().max(right.len());
    let axis = nd_index::resolve::resolve_axis("vecdot", axis, rank)?;
    let length = |shape: &[usize]| shape.iter().rev().nth(rank - 1 - axis).copied();
    if length(left) != length(right) {
        return Err(Error::shapes(
            "vecdot",
            left,
            right,
            format_args!("{left:?} and {right:?} do not have one length on axis {axis}"),
        ));
    }
    Ok(axis)
}
