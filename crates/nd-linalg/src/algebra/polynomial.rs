//! Polynomials, as vectors of coefficients with the highest power first.

use nd_index::{Array, ArrayRef, During, Element, Error, Number, Operand, Result, Zip};
#[cfg(backend)]
use nd_index::{AsArray, Inexact};

use crate::sealed::Sealed;
use crate::wide::{elements, packed};
#[cfg(backend)]
use crate::{
    DecomposeExt,
    wide::{Double, converted},
};

/// Polynomials. As in NumPy's functions of these names, the highest power comes first. All work is in
/// double precision.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let x = array![0.0_f64, 1.0, 2.0, 3.0];
/// let y = array![1.0, -3.0, 2.0].polyval(&x)?;
/// assert_eq!(y, array![2.0, 0.0, 0.0, 2.0]);
/// # #[cfg(feature = "faer")] {
/// let fit = x.polyfit(&y, 2)?;
/// assert!(fit.roots()?.real().sorted(0)?.allclose([1.0, 2.0], 1e-13, 0.0));
/// # }
/// # Ok::<(), nd_index::Error>(())
/// ```
pub trait PolynomialExt<T: Number>: Sealed {
    /// Returns the value at each of `x` of the polynomial with these coefficients. Integers wrap.
    ///
    /// # Errors
    /// Fails unless this is a vector.
    fn polyval(&self, x: impl Operand<T>) -> Result<Array<T>>;

    /// Returns the coefficients that fit the points `(self, y)` by least squares. Each column of a matrix
    /// `y` gets a column of its own.
    ///
    /// # Errors
    /// Fails unless this is a finite vector with as many rows as `y`, and its values settle a polynomial
    /// of this degree.
    #[cfg(backend)]
    fn polyfit(&self, y: impl AsArray<Elem = T>, degree: usize) -> Result<Array<T>>
    where
        T: Inexact;

    /// Returns the roots of the polynomial with these coefficients, in no order.
    ///
    /// # Errors
    /// Fails unless this is a finite vector.
    #[cfg(backend)]
    fn roots(&self) -> Result<Array<T::Complex>>
    where
        T: Inexact;
}

impl<T: Number> PolynomialExt<T> for ArrayRef<T> {
    fn polyval(&self, x: impl Operand<T>) -> Result<Array<T>> {
        x.with_array(|x| polyval(self, x)).during("polyval")
    }

    #[cfg(backend)]
    fn polyfit(&self, y: impl AsArray<Elem = T>, degree: usize) -> Result<Array<T>>
    where
        T: Inexact,
    {
        let fit = || {
            polyfit::<Double<T>>(
                &*converted("polyfit", self)?,
                &*converted("polyfit", y.as_array())?,
                degree,
            )?
            .try_into_cast()
        };
        fit().during("polyfit")
    }

    #[cfg(backend)]
    fn roots(&self) -> Result<Array<T::Complex>>
    where
        T: Inexact,
    {
        let find = || roots::<Double<T>>(&*packed("roots", self)?)?.try_into_cast();
        find().during("roots")
    }
}

fn check_vector(shape: &[usize]) -> Result<()> {
    if shape.len() == 1 { Ok(()) } else { Err(Error::rank("polynomial", shape, "a vector")) }
}

fn polyval<T: Number>(coefficients: &ArrayRef<T>, x: &ArrayRef<T>) -> Result<Array<T>> {
    check_vector(coefficients.shape())?;
    let coefficients = packed::<T, T::Total>("polyval", coefficients)?;
    let Some((&first, rest)) = elements(&coefficients).split_first() else {
        return Array::try_zeros(x.shape());
    };
    Zip::of("polyval", x).with_cost(4 * coefficients.len()).checked_map(|x| {
        rest.iter().fold(first, |value, &next| value.times(x.cast()).plus(next)).cast()
    })
}

#[cfg(backend)]
fn polyfit<T: Inexact>(x: &ArrayRef<T>, y: &ArrayRef<T>, degree: usize) -> Result<Array<T>> {
    check_vector(x.shape())?;
    if y.rank() > 2 || y.shape().first() != Some(&x.len()) {
        let message = format_args!(
            "needs a value or a row of y for each of x, but the shapes are {:?} and {:?}",
            x.shape(),
            y.shape()
        );
        return Err(Error::shapes("polyfit", x.shape(), y.shape(), message));
    }
    let unsettled = || {
        let message = format_args!(
            "{} points do not settle a polynomial of degree {degree}; lower the degree, or centre x",
            x.len()
        );
        Error::invalid("polyfit", message)
    };
    if degree >= x.len() {
        return Err(unsettled());
    }
    let mut powers = Array::try_full([degree + 1, x.len()], T::ONE)?;
    for row in (0..degree).rev() {
        let (mut higher, lower) = powers.split_at_mut(row + 1, 0)?;
        Zip::new((higher.row_mut(row)?, lower.row(0)?, x))?
            .seldom()
            .for_each(|(power, lower, x)| *power = lower * x);
    }
    // With a tolerance, no small power is taken for a column of noise.
    let fit = powers.t().lstsq_rtol(y, 4.0 * f64::EPSILON)?;
    if fit.rank <= degree { Err(unsettled()) } else { Ok(fit.x) }
}

#[cfg(backend)]
fn roots<T: Inexact>(coefficients: &ArrayRef<T>) -> Result<Array<T::Complex>> {
    check_vector(coefficients.shape())?;
    let all = elements(coefficients);
    if let Some(bad) = all.iter().find(|&&x| !crate::wide::is_finite(x)) {
        return Err(Error::invalid("roots", format_args!("the coefficient {bad} is not finite")));
    }
    let Some(first) = all.iter().position(|&x| x != T::ZERO) else { return Array::try_zeros([0]) };
    // Each zero at the end is a root at exactly 0.
    let degree = all.iter().rposition(|&x| x != T::ZERO).unwrap_or(first) - first;
    let mut roots = Array::try_full([all.len() - first - 1], <T::Complex as Element>::ZERO)?;
    if degree > 0 {
        let mut companion = Array::try_zeros([degree, degree])?;
        companion.diagonal_mut(-1)?.fill(T::ONE);
        companion
            .iter_mut()
            .zip(&all[first + 1..=first + degree])
            .for_each(|(entry, x)| *entry = -x.divided_by(all[first]));
        if !companion.iter().all(|&x| crate::wide::is_finite(x)) {
            return Err(Error::invalid(
                "roots",
                "a coefficient overflows when it is divided by the first",
            ));
        }
        roots.slice_axis_mut(..degree, 0)?.assign(companion.eigvals()?)?;
    }
    Ok(roots)
}
