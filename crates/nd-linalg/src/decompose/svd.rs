//! The singular value decomposition.

use nd_index::internal::{During, greater};
use nd_index::{
    Array, ArrayRef, CowArray, Element, Error, ErrorKind, Float, Inexact, Result, Zip, s,
};

use crate::backend;
use crate::reduce::norms::scale_for;

/// A singular value decomposition of m by n matrices. With k = min(m, n), and any batch axes first:
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd<T: Inexact> {
    /// The left singular vectors, as the columns of an m by k matrix.
    pub u: Array<T>,
    /// The k singular values, largest first.
    pub s: Array<T::Norm>,
    /// The right singular vectors, conjugated, as the rows of a k by n matrix.
    pub vt: Array<T>,
}

pub(super) fn thin<T: Inexact>(array: &ArrayRef<T>) -> Result<Svd<T>> {
    let Some((batch, &[m, n])) = array.shape().split_last_chunk() else {
        return Err(Error::rank("svd", array.shape(), "a matrix or a batch of them"));
    };
    let k = m.min(n);
    let zeros = |lengths: &[usize]| Array::<T>::try_zeros([batch, lengths].concat()).during("svd");
    let (mut u, mut vt) = (zeros(&[m, k])?, zeros(&[k, n])?);
    let mut s = Array::try_zeros([batch, &[k]].concat()).during("svd")?;
    if array.is_empty() {
        return Ok(Svd { u, s, vt });
    }

    // The back end wants columns to be contiguous.
    let mut left = Array::try_zeros([k, m]).during("svd")?.into_t();
    let mut values = Array::try_zeros([k, 1]).during("svd")?;
    let results = u.tensors_along_mut([-2, -1])?.zip(s.tensors_along_mut(-1)?);
    let results = results.zip(vt.tensors_along_mut([-2, -1])?);
    for (number, (matrix, ((mut u, mut s), mut vt))) in
        array.tensors_along([-2, -1])?.zip(results).enumerate()
    {
        let (matrix, scale) = well_scaled("svd", &matrix, number)?;
        if !backend::faer::svd(&matrix, [&mut left, &mut values, &mut vt.t_mut()]) {
            let message = format_args!("matrix {number} did not converge");
            return Err(Error::new("svd", ErrorKind::NotConverged { matrix: number }, message));
        }
        u.assign(&left)?;
        Zip::new((&mut s, values.slice(s![.., 0])?))?
            .for_each(|(s, x): (_, T)| *s = x.to_parts().0 * scale);
    }
    if const { T::DTYPE.is_complex() } {
        vt.map_inplace(|z| T::from_parts(z.to_parts().0, -z.to_parts().1));
    }
    Ok(Svd { u, s, vt })
}

/// Refuses a matrix that is not finite. Otherwise returns it divided by a power of two, and that
/// power, such that squares of its larger elements neither overflow nor underflow.
fn well_scaled<'a, T: Inexact>(
    operation: &'static str,
    matrix: &'a ArrayRef<T>,
    number: usize,
) -> Result<(CowArray<'a, T>, T::Norm)> {
    let size = |z: T| greater(z.to_parts().0.abs(), z.to_parts().1.abs());
    let largest = Zip::of(operation, matrix).reduce(T::Norm::ZERO, size, greater);
    if !largest.is_finite() {
        let message = format_args!("matrix {number} holds NaN or an infinity");
        return Err(Error::new(operation, ErrorKind::NotFinite { matrix: number }, message));
    }
    let limit = T::Norm::EPSILON.recip().sqrt();
    if largest == T::Norm::ZERO || (limit.recip()..limit).contains(&largest) {
        return Ok((matrix.view().into(), T::Norm::ONE));
    }
    let scale = scale_for(largest).recip();
    let scaled = matrix.map(|z| T::from_parts(z.to_parts().0 / scale, z.to_parts().1 / scale));
    Ok((scaled.into(), scale))
}
