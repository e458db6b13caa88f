//! A matrix under unitary changes of basis, and windows on its diagonal.

use std::ops::Range;

use faer::traits::Conjugate;
use faer::{Accum, MatMut, MatRef};
use nd_index::Result;
use nd_index::threads::try_split_mut;

use super::Double;
use super::square::Square;
use crate::algebra::backend::native::product::multiply;
use crate::algebra::backend::native::reduce::{Aligned, LANES, to_hessenberg};

/// How many rows or columns follow a window's change of basis together.
const STRIP: usize = 64;

/// `h = z^H a z`, for the matrix `a` that it started as.
pub(super) struct Form<T> {
    pub(super) h: Square<T>,
    /// If it is empty, only the eigenvalues are wanted, and `h` is kept right only in the blocks that hold them.
    pub(super) z: Square<T>,
}

/// A copy of a block on the diagonal of a form.
pub(super) struct Window<T> {
    pub(super) range: Range<usize>,
    pub(super) form: Form<T>,
}

/// Some rows of a matrix, or the transpose of some columns, and the number of the first.
enum Strip<'a, T> {
    ColumnsOfH(usize, MatMut<'a, T>),
    RowsOfH(usize, MatMut<'a, T>),
    RowsOfZ(MatMut<'a, T>),
}

impl<T: Double> Form<T> {
    pub(super) fn hessenberg(a: MatRef<'_, T>, keeps_basis: bool) -> Result<Self> {
        let mut h = Square::zeros(a.nrows())?;
        let mut z = Square::identity(if keeps_basis { a.nrows() } else { 0 })?;
        let reflectors = to_hessenberg(a, h.view_mut(), keeps_basis)?;
        if keeps_basis {
            reflectors.apply(z.view_mut().get_mut(1.., 1..), true)?;
        }
        Ok(Self { h, z })
    }

    /// Returns the rows and columns of `h` that must follow a change within `block`.
    pub(super) fn reach(&self, block: Range<usize>) -> Range<usize> {
        if self.z.order() == 0 { block } else { 0..self.h.order() }
    }

    pub(super) fn window(&self, range: Range<usize>) -> Result<Window<T>> {
        let form = Self { h: self.h.part(range.clone())?, z: Square::identity(range.len())? };
        Ok(Window { range, form })
    }

    /// Puts back `windows` of a `block` that do not overlap, and has the rest follow their changes of basis. The elements just
    /// left of and below a window do not: they must be zero, or be left to a [`Bulge`](super::bulge::Bulge).
    pub(super) fn absorb(&mut self, windows: &[Window<T>], block: Range<usize>) -> Result<()> {
        let Some(first_end) = windows.iter().map(|window| window.range.end).min() else {
            return Ok(());
        };
        let last_start = windows.iter().map(|window| window.range.start).fold(0, usize::max);
        for Window { range, form } in windows {
            self.h.view_mut().get_mut(range.clone(), range.clone()).copy_from(form.h.view());
        }
        let reach = self.reach(block);
        let area: usize = windows.iter().map(|window| window.range.len().pow(2)).sum();
        let work = if T::DTYPE.is_complex() { STRIP * area } else { STRIP * area / 4 };

        let (above, right) = self.h.view_mut().split_at_col_mut(first_end);
        let right = right.subcols_mut(0, reach.end - first_end).transpose_mut();
        let columns = strips(right, first_end).map(|(first, part)| Strip::ColumnsOfH(first, part));
        let basis = strips(self.z.view_mut(), 0).map(|(_, part)| Strip::RowsOfZ(part));
        let mut tasks = Vec::from_iter(columns.chain(basis));
        // What is right of one window and above another must take their changes in turn.
        if let [_] = windows {
            let rows = strips(above.get_mut(reach.start..last_start, ..), reach.start);
            tasks.extend(rows.map(|(first, part)| Strip::RowsOfH(first, part)));
            return update(&mut tasks, windows, work);
        }
        update(&mut tasks, windows, work)?;
        let rows = strips(self.h.view_mut().get_mut(reach.start..last_start, ..), reach.start);
        let mut tasks = Vec::from_iter(rows.map(|(first, part)| Strip::RowsOfH(first, part)));
        update(&mut tasks, windows, work)
    }
}

/// Lists parts of the rows of `matrix`, whose first has the number `first`.
fn strips<T>(matrix: MatMut<'_, T>, first: usize) -> impl Iterator<Item = (usize, MatMut<'_, T>)> {
    let mut rest = Some(matrix);
    (first..).step_by(STRIP).map_while(move |first| {
        let matrix = rest.take().filter(|matrix| matrix.nrows() > 0)?;
        let rows = STRIP.min(matrix.nrows());
        let (strip, below) = matrix.split_at_row_mut(rows);
        rest = Some(below);
        Some((first, strip))
    })
}

/// Has each strip, which costs `work`, follow all of `windows`.
fn update<T: Double>(
    strips: &mut [Strip<'_, T>],
    windows: &[Window<T>],
    work: usize,
) -> Result<()> {
    try_split_mut(strips, 1, work * strips.len(), |_, strips| {
        let mut room = Aligned::zeros(0)?;
        for strip in strips {
            for Window { range, form } in windows {
                let z = form.z.view();
                match strip {
                    Strip::ColumnsOfH(first, part) => {
                        let skipped = range.end.saturating_sub(*first).min(part.nrows());
                        turn(
                            part.as_mut().get_mut(skipped.., range.clone()),
                            z.conjugate(),
                            &mut room,
                        )?;
                    }
                    Strip::RowsOfH(first, part) => {
                        let rows = range.start.saturating_sub(*first).min(part.nrows());
                        turn(part.as_mut().get_mut(..rows, range.clone()), z, &mut room)?;
                    }
                    Strip::RowsOfZ(part) => {
                        turn(part.as_mut().get_mut(.., range.clone()), z, &mut room)?
                    }
                }
            }
        }
        Ok(())
    })
}

/// Multiplies `part` from the right by `z`, through a copy in `room`.
fn turn<T: Double>(
    part: MatMut<'_, T>,
    z: MatRef<'_, impl Conjugate<Canonical = T>>,
    room: &mut Aligned<T>,
) -> Result<()> {
    if part.nrows() == 0 {
        return Ok(());
    }
    let by_columns = part.row_stride() == 1;
    let source = if by_columns { part.as_ref() } else { part.as_ref().transpose() };
    let (height, width) = source.shape();
    let pitch = height.next_multiple_of(LANES);
    if room.len() < pitch * width {
        *room = Aligned::zeros(pitch * width)?;
    }
    for (to, from) in room.chunks_exact_mut(pitch).zip(source.col_iter()) {
        to[..height].copy_from_slice(from.try_as_col_major().expect("one stride is 1").as_slice());
    }
    let copy = MatRef::from_column_major_slice_with_stride(room, height, width, pitch);
    let copy = if by_columns { copy } else { copy.transpose() };
    multiply(part.transpose_mut(), Accum::Replace, z.transpose(), copy.transpose(), T::ONE);
    Ok(())
}
