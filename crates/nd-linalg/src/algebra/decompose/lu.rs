//! The LU decomposition, and solving by it.

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, Complex64, Element, Float, Inexact, Order, Result, scratch};

use super::Triangle;
use super::batch::{Batch, largest, zeros};
use crate::algebra::backend::elements;
use crate::kernels::reduce::norms::scale_for;

/// An LU decomposition with row pivoting, `A = P L U`, kept to be solved with again.
///
/// With m by n matrices and k = min(m, n), P is m by m, L is m by k and U is k by n. Any batch axes
/// come first.
#[derive(Clone, Debug)]
pub struct Lu<T: Inexact> {
    batch: Batch<T::Work>,
    each: Vec<Factors<T::Work>>,
}

/// One matrix's L and U, packed together, and its row swaps.
#[derive(Clone, Debug)]
pub(super) struct Factors<W: Copy> {
    pub(super) packed: Array<W>,
    pub(super) swaps: Vec<usize>,
}

/// A determinant, as `sign * exp(ln_abs)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlogDet<T: Inexact> {
    /// 1 or -1, or a complex number of magnitude 1, or 0 for a singular matrix.
    pub sign: Array<T>,
    /// The natural logarithm of the magnitude.
    pub ln_abs: Array<T::Norm>,
}

/// Returns where each of `rows` has come from, after some row swaps.
fn sources(swaps: &[usize], rows: usize) -> Result<Vec<i64>> {
    let mut sources = Array::arange(0, rows as i64, 1)?.into_vec();
    swaps.iter().enumerate().for_each(|(i, &other)| sources.swap(i, other));
    Ok(sources)
}

/// Returns `z * 2^exponent` in the same form, with `z` near 1 or 0.
fn near_one((z, exponent): (Complex64, i32)) -> (Complex64, i32) {
    let scale = scale_for(z.re.abs().max(z.im.abs()));
    (z * scale, exponent - libm::ilogb(scale))
}

/// Returns the permutation matrix of `rows` for some row swaps.
pub(super) fn permutation<T: Element>(swaps: &[usize], rows: usize) -> Result<Array<T>> {
    let mut matrix = Array::try_zeros([rows, rows])?;
    sources(swaps, rows)?
        .into_iter()
        .zip(0..)
        .for_each(|(row, column)| matrix[[row, column]] = T::ONE);
    Ok(matrix)
}

impl<W: Inexact> Factors<W> {
    pub(super) fn new(batch: &Batch<W>, mut packed: Array<W>) -> Self {
        let mut swaps = vec![0; batch.side()];
        if !packed.is_empty() {
            batch.routines.getrf(&mut packed, &mut swaps);
        }
        Self { packed, swaps }
    }

    fn solve(&self, batch: &Batch<W>, mut side: Array<W>) -> Array<W> {
        if !side.is_empty() {
            for column in elements(&mut side).chunks_exact_mut(batch.rows) {
                self.swaps.iter().enumerate().for_each(|(i, &other)| column.swap(i, other));
            }
            batch.routines.trsm(&self.packed, Triangle::Lower, true, &mut side);
            batch.routines.trsm(&self.packed, Triangle::Upper, false, &mut side);
        }
        side
    }

    /// Returns the determinant as a number near 1, or 0, and the power of two that scales it. No
    /// partial product can leave the range.
    fn determinant(&self) -> (Complex64, i32) {
        self.swaps.iter().enumerate().fold(
            (Complex64::ONE, 0),
            |(product, exponent), (i, &other)| {
                let (pivot, exponent) = near_one((self.packed[[i, i]].cast(), exponent));
                near_one((product * if other == i { pivot } else { -pivot }, exponent))
            },
        )
    }
}

impl<T: Inexact> Lu<T> {
    pub(super) fn new(operation: &'static str, array: &ArrayRef<T>) -> Result<Self> {
        let batch = Batch::new(operation, array.shape())?;
        Ok(Self { each: batch.map(array, |matrix, _| Ok(Factors::new(&batch, matrix)))?, batch })
    }

    /// Returns the permutation matrix P.
    #[doc(alias = "getPFactor")]
    pub fn p(&self) -> Array<T> {
        let rows = self.batch.rows;
        or_panic(self.batch.stack(
            &[rows, rows],
            self.each.iter().map(|factors| or_panic(permutation::<T>(&factors.swaps, rows))),
        ))
    }

    /// Returns L, which is lower triangular with ones on its diagonal.
    #[doc(alias = "getLFactor")]
    pub fn l(&self) -> Array<T> {
        let mut l = or_panic(
            or_panic(self.packed())
                .slice_axis(..self.batch.side(), -1)
                .and_then(|left| left.tril(-1)),
        );
        or_panic(l.diagonal_mut(0)).fill(T::ONE);
        l
    }

    /// Returns U, which is upper triangular.
    #[doc(alias = "getUFactor")]
    pub fn u(&self) -> Array<T> {
        or_panic(
            or_panic(self.packed()).slice_axis(..self.batch.side(), -2).and_then(|top| top.triu(0)),
        )
    }

    /// Returns L below the diagonal, and U on and above it.
    #[doc(hidden)]
    pub fn packed(&self) -> Result<Array<T>> {
        let copies = self.each.iter().map(|factors| factors.packed.copy_in("lu", Order::C));
        self.batch.stack(&[self.batch.rows, self.batch.cols], copies.collect::<Result<Vec<_>>>()?)
    }

    /// Returns the row of the matrix that each row of `L U` stands for.
    #[doc(hidden)]
    pub fn sources(&self) -> Result<Array<i64>> {
        let each = self
            .each
            .iter()
            .map(|factors| sources(&factors.swaps, self.batch.rows).map(Array::from));
        self.batch.stack(&[self.batch.rows], each.collect::<Result<Vec<_>>>()?)
    }

    /// Solves `A x = b`, as [`solve`](super::DecomposeExt::solve) does, without factoring again.
    ///
    /// # Errors
    /// Fails when a matrix is not square or is singular, or `b` does not fit.
    #[doc(alias("lu_solve", "getrs"))]
    pub fn solve(&self, b: &ArrayRef<T>) -> Result<Array<T>> {
        let batch = self.batch.again("solve")?;
        crate::algebra::product::check_square("solve", &[batch.rows, batch.cols])?;
        self.each
            .iter()
            .enumerate()
            .try_for_each(|(number, factors)| batch.check_regular(&factors.packed, number))?;
        batch.solve(b, &|number, side| Ok(self.each[number].solve(&batch, side)))
    }
}

pub(super) fn solve<T: Inexact>(array: &ArrayRef<T>, b: &ArrayRef<T>) -> Result<Array<T>> {
    crate::algebra::product::check_square("solve", array.shape())?;
    super::small::solve(array, b).map_or_else(|| Lu::new("solve", array)?.solve(b), Ok)
}

#[inline(never)]
pub(super) fn inv<T: Inexact>(array: &ArrayRef<T>) -> Result<Array<T>> {
    let batch = Batch::<T::Work>::square("inv", array.shape())?;
    if let Some(inverses) = super::small::inv(array) {
        return Ok(inverses);
    }
    let inverses = batch.map(array, |matrix, number| {
        let (factors, mut identity) =
            (Factors::new(&batch, matrix), zeros(batch.rows, batch.rows)?);
        batch.check_regular(&factors.packed, number)?;
        identity.diagonal_mut(0)?.fill(Element::ONE);
        Ok(factors.solve(&batch, identity))
    })?;
    batch.stack(&[batch.rows, batch.rows], inverses)
}

#[inline(never)]
pub(super) fn det<T: Inexact>(array: &ArrayRef<T>) -> Result<Array<T>> {
    let batch = Batch::<T::Work>::square("det", array.shape())?;
    if let Some(determinants) = super::small::det(array) {
        return determinants.try_into_cast();
    }
    batch.values(batch.map(array, |matrix, _| {
        let (z, exponent) = Factors::new(&batch, matrix).determinant();
        Ok(Complex64::new(libm::scalbn(z.re, exponent), libm::scalbn(z.im, exponent)).cast())
    })?)
}

#[inline(never)]
pub(super) fn slogdet<T: Inexact>(array: &ArrayRef<T>) -> Result<SlogDet<T>> {
    let batch = Batch::<T::Work>::square("slogdet", array.shape())?;
    let each = match super::small::det(array) {
        Some(determinants) => {
            scratch::collect("slogdet", determinants.iter().map(|z| near_one((z.cast(), 0))))?
        }
        None => batch.map(array, |matrix, _| Ok(Factors::new(&batch, matrix).determinant()))?,
    };
    let sign = |&(z, _): &(Complex64, i32)| {
        if z == Complex64::ZERO { T::ZERO } else { (z / z.norm()).cast() }
    };
    let ln_abs = |&(z, exponent): &(Complex64, i32)| {
        (z.norm().ln() + f64::from(exponent) * std::f64::consts::LN_2).cast()
    };
    Ok(SlogDet {
        sign: batch.values(each.iter().map(sign))?,
        ln_abs: batch.values(each.iter().map(ln_abs))?,
    })
}

#[inline(never)]
pub(super) fn solve_triangular<T: Inexact>(
    array: &ArrayRef<T>,
    b: &ArrayRef<T>,
    triangle: Triangle,
) -> Result<Array<T>> {
    let batch = Batch::<T::Work>::square("solve_triangular", array.shape())?;
    // Copying the matrix would take longer than solving for a few sides.
    let has_no_gaps = array.is_contiguous(Order::C) || array.is_contiguous(Order::F);
    if const { T::DTYPE as u8 == T::Work::DTYPE as u8 }
        && array.rank() == 2
        && has_no_gaps
        && largest(array).is_finite()
    {
        let matrix = array.retype::<T::Work>();
        batch.check_regular(matrix, 0)?;
        return batch.solve(b, &|_, mut side| {
            batch.routines.trsm(matrix, triangle, false, &mut side);
            Ok(side)
        });
    }
    let each = batch.map_triangle(array, triangle, |matrix, number| {
        batch.check_regular(&matrix, number).map(|()| matrix)
    })?;
    batch.solve(b, &|number, mut side| {
        batch.routines.trsm(&each[number], triangle, false, &mut side);
        Ok(side)
    })
}
