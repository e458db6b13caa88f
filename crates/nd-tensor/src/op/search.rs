//! Finding elements, and where values lie among them.

use nd_index::{DType, Ordered, Result};
use nd_linalg::{Side, SortExt, fallible};

use super::converted;
use super::rule::{Outcome, Signature};
use crate::Tensor;
use crate::dtypes::{match_among, widened};

/// A search. Each is as the typed method of its name, with that one's arrays as its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Search {
    /// Its operand is a mask.
    FlatNonzero,
    Unique,
    /// Its results are the values, the counts, the first positions and the inverse.
    UniqueAll,
    /// Its results are as for [`UniqueAll`](Self::UniqueAll).
    UniqueAxis(usize),
    SearchSorted(Side),
    IsIn,
    Interp,
}

impl Search {
    pub(super) fn outcomes(self, operands: &[Signature]) -> Result<Vec<Outcome>> {
        let array = &operands[0];
        array.require_order()?;
        let positions = || Outcome::shapeless(DType::I64);
        Ok(match self {
            Self::FlatNonzero => {
                vec![array.require(|dtype| dtype == DType::Bool).map(|()| positions())?]
            }
            Self::Unique => vec![Outcome::shapeless(array.dtype)],
            Self::UniqueAll => {
                vec![
                    Outcome::shapeless(array.dtype),
                    positions(),
                    positions(),
                    Outcome::new(DType::I64, &array.shape),
                ]
            }
            Self::UniqueAxis(axis) => {
                vec![
                    Outcome::shapeless(array.dtype),
                    positions(),
                    positions(),
                    Outcome::new(DType::I64, &[array.shape[axis]]),
                ]
            }
            Self::SearchSorted(_) => {
                array.lengths::<1>("a vector")?;
                vec![Outcome::new(DType::I64, &operands[1].shape)]
            }
            Self::IsIn => vec![Outcome::new(DType::Bool, &array.shape)],
            Self::Interp => {
                array.require(DType::is_float)?;
                let fits = matches!(operands[1].shape[..], [len] if len > 0)
                    && operands[1].shape == operands[2].shape;
                operands[1].require_fit(&operands[2], fits, "two vectors of one length above 0")?;
                vec![Outcome::new(array.dtype, &array.shape)]
            }
        })
    }

    pub(super) fn run(self, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        if self == Self::FlatNonzero {
            return Ok(vec![operands[0].typed::<bool>().try_flatnonzero()?.into()]);
        }
        let operands = converted(operands, widened)?;
        let dtype = operands[0].dtype();
        match (self, &operands[..]) {
            (Self::Interp, [x, known, values]) => {
                match_among!(widened, dtype, T: Float => Ok(vec![x.typed::<T>().interp(&known.typed(), &values.typed())?.into()]))
            }
            _ => match_among!(widened, dtype, T: Ordered => self.of_ordered::<T>(&operands)),
        }
    }

    #[inline(never)]
    fn of_ordered<T: Ordered>(self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let array = operands[0].typed::<T>();
        let values = operands[operands.len() - 1].typed::<T>();
        Ok(match self {
            Self::Unique => vec![fallible::unique(&array)?.into()],
            Self::UniqueAll | Self::UniqueAxis(_) => {
                let all = if let Self::UniqueAxis(axis) = self {
                    array.unique_axis(axis)
                } else {
                    fallible::unique_all(&array)
                }?;
                vec![all.values.into(), all.counts.into(), all.indices.into(), all.inverse.into()]
            }
            Self::SearchSorted(side) => vec![array.searchsorted(&*values, side)?.into()],
            Self::IsIn => vec![fallible::isin(&array, &values)?.into()],
            Self::FlatNonzero | Self::Interp => unreachable!("{self:?} is for fewer types"),
        })
    }
}
