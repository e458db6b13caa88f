//! Combining values into selected elements.

use nd_buffer::{DType, Element, Number};
use nd_shape::During;
use nd_shape::{Error, ErrorKind, Order, Position, Result};

use super::IndexArray;
use super::selection::Selection;
use super::take::{at_points, on_axis};
use crate::compare::{greater, lesser};
use crate::operators::scan_divisor;
use crate::{ArrayRef, Operand, Zip};

/// How [`scatter`](ArrayRef::scatter) combines an element with a value.
///
/// The arithmetic is that of the operators. On `bool`, any non-zero result is `true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scatter {
    /// Replaces it.
    Assign,
    /// Adds the value.
    Add,
    /// Subtracts the value.
    Sub,
    /// Multiplies by the value.
    Mul,
    /// Divides by the value.
    Div,
    /// Keeps the lesser, or NaN if either is.
    Min,
    /// Keeps the greater, or NaN if either is.
    Max,
}

/// This many steps in single precision lose no more than a pairwise sum does in its short runs.
const HARMLESS_REPEATS: u8 = 64;

/// Lifts an operation on another type to `T`.
#[inline(always)]
fn through<T: Element, U: Element>(f: impl Fn(U, U) -> U + Sync) -> impl Fn(T, T) -> T + Sync {
    move |a, b| f(a.cast(), b.cast()).cast()
}

/// # Safety
/// `selection` must have been checked against `array`.
#[inline(never)]
unsafe fn apply<T: Element>(
    operation: &'static str,
    how: Scatter,
    selection: &Selection,
    array: &mut ArrayRef<T>,
    values: &ArrayRef<T>,
) -> Result<()> {
    let dtype = T::DTYPE;
    if (dtype.is_complex() && matches!(how, Scatter::Min | Scatter::Max))
        || (dtype == DType::Bool && how == Scatter::Div)
    {
        return Err(Error::new(
            operation,
            ErrorKind::DType,
            format_args!("{how:?} is not defined for {dtype}"),
        ));
    }
    if const { !T::DTYPE.is_integer() && size_of::<T>() < size_of::<T::Total>() }
        && dtype != DType::Bool
        && matches!(how, Scatter::Add | Scatter::Sub | Scatter::Mul | Scatter::Div)
        && selection.may_repeat(if dtype.size() < 4 { 1 } else { HARMLESS_REPEATS })?
    {
        // SAFETY: the caller checked the selection against this array.
        return unsafe { combine_widened(operation, how, selection, array, values) }
            .during(operation);
    }
    // SAFETY: the caller checked the selection against this array.
    unsafe { combine(operation, how, selection, array, values) }
}

/// Like [`combine`], in double precision, so that each element is rounded once.
///
/// # Safety
/// `selection` must have been checked against `array`.
unsafe fn combine_widened<T: Element>(
    operation: &'static str,
    how: Scatter,
    selection: &Selection,
    array: &mut ArrayRef<T>,
    values: &ArrayRef<T>,
) -> Result<()> {
    let values = values.try_cast::<T::Total>()?;
    let widen =
        |array: &ArrayRef<T>| Zip::of(operation, array).seldom().map_row_major(|x| x.cast());
    if array.is_contiguous(Order::C) && array.len() <= selection.shape().iter().product() {
        let mut totals = widen(array)?;
        // SAFETY: `totals` has the layout that the selection was checked against.
        unsafe { combine(operation, how, selection, &mut totals, &values)? };
        Zip::new((array, &totals))?.seldom().for_each(|(x, total)| *x = total.cast());
        return Ok(());
    }
    let [distinct, within] = selection.without_repeats()?;
    // SAFETY: `distinct` names the checked elements of `array`, and `within` those of its gather.
    unsafe {
        let mut totals = widen(&distinct.gather(array)?)?;
        combine(operation, how, &within, &mut totals, &values)?;
        distinct.assign(array, &*totals.try_cast()?)
    }
}

/// # Safety
/// `selection` must have been checked against `array`.
#[inline(never)]
unsafe fn combine<T: Element>(
    operation: &'static str,
    how: Scatter,
    selection: &Selection,
    array: &mut ArrayRef<T>,
    values: &ArrayRef<T>,
) -> Result<()> {
    // SAFETY: the caller checked the selection against this array.
    unsafe {
        match how {
            Scatter::Assign => selection.assign(array, values),
            Scatter::Add => selection.scatter::<_, true>(array, values, through(T::Sum::plus)),
            Scatter::Sub => selection.scatter::<_, false>(array, values, through(T::Sum::minus)),
            Scatter::Mul => selection.scatter::<_, false>(array, values, through(T::Sum::times)),
            Scatter::Div => {
                if const { T::DTYPE.is_integer() } {
                    scan_divisor(operation, selection.shape(), values)?;
                }
                selection.scatter::<_, false>(array, values, through(T::Sum::divided_by))
            }
            Scatter::Min => {
                selection.scatter::<_, false>(array, values, through(lesser::<T::Real>))
            }
            Scatter::Max => {
                selection.scatter::<_, false>(array, values, through(greater::<T::Real>))
            }
        }
    }
}

impl<T: Element> ArrayRef<T> {
    /// Combines `values`, broadcast, into what [`take`](Self::take) would read. Each repeat of a
    /// position is applied, in order. Where so many roundings would add up, floats are combined in
    /// double precision and rounded once.
    ///
    /// # Errors
    /// Fails, and writes nothing, where `take` would, when `values` does not broadcast or holds an
    /// integer divisor of zero, and for `Min` or `Max` of complex numbers and `Div` of `bool`.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Array, Scatter, array};
    ///
    /// let mut totals = Array::zeros([3]);
    /// totals.scatter(Scatter::Add, [2, 0, 2], array![1.0, 2.0, 4.0], 0)?;
    /// assert_eq!(totals, array![2.0, 0.0, 5.0]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("scatterAdd", "scatterMul", "scatterUpdate", "index_add", "at"))]
    pub fn scatter(
        &mut self,
        how: Scatter,
        positions: impl IndexArray,
        values: impl Operand<T>,
        axis: impl Position,
    ) -> Result<()> {
        let selection = on_axis("scatter", self.layout(), &positions.positions(), axis)?;
        // SAFETY: the selection was checked against this array.
        values.with_array(|values| unsafe { apply("scatter", how, &selection, self, values) })
    }

    /// Like [`scatter`](Self::scatter), into what [`gather_nd`](Self::gather_nd) would read.
    ///
    /// # Errors
    /// Fails, and writes nothing, where either of those would.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Scatter, array};
    ///
    /// let mut counts = array![[0, 0], [0, 0]];
    /// counts.scatter_nd(Scatter::Add, array![[0, 1], [1, 0], [0, 1]], 1)?;
    /// assert_eq!(counts, array![[0, 2], [1, 0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("scatterNd", "scatterNdAdd", "scatterNdUpdate"))]
    pub fn scatter_nd(
        &mut self,
        how: Scatter,
        points: impl IndexArray,
        values: impl Operand<T>,
    ) -> Result<()> {
        let selection = at_points("scatter_nd", self.layout(), &points.positions())?;
        // SAFETY: the selection was checked against this array.
        values.with_array(|values| unsafe { apply("scatter_nd", how, &selection, self, values) })
    }
}
