//! Where each parameter lies in `coefficients.bin`, and its moments in `updaterState.bin`.

use std::collections::BTreeMap;

use nd_index::{DType, Order, Result};
use nd_nn::anatomy::{Moments, Role};
use nd_nn::{Init, Parameter, Parameters, Updater};
use nd_tensor::{Tensor, concat};

use super::config::Config;
use super::{learning, refuse};

/// The first values of a loaded parameter are never drawn.
const UNDRAWN: Init = Init::Constant(0.0);

/// A parameter, and how a file has its elements.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) parameter: Parameter,
    /// Its elements are those of a row-major array of this shape, once that is permuted by `axes`.
    stored: Vec<usize>,
    axes: Vec<usize>,
    /// Whether a variance is stored as the logarithm to base 10 of its root.
    pub(super) is_log_std: bool,
}

impl Slot {
    pub(super) fn column_major(parameter: Parameter) -> Self {
        let stored = Vec::from_iter(parameter.shape.iter().rev().copied());
        Self { axes: (0..stored.len()).rev().collect(), stored, parameter, is_log_std: false }
    }

    /// Returns a column-major one.
    pub(super) fn new(name: &str, shape: &[usize], role: Role) -> Self {
        let mut parameter = Parameter::weight(name, shape, UNDRAWN);
        parameter.role = role;
        Self::column_major(parameter)
    }

    pub(super) fn weight(name: &str, shape: &[usize]) -> Self {
        Self::new(name, shape, Role::Weight)
    }

    pub(super) fn bias(name: &str, len: usize) -> Self {
        Self::new(name, &[len], Role::Bias)
    }

    pub(super) fn stored(self, stored: &[usize], axes: &[usize]) -> Self {
        Self { stored: stored.into(), axes: axes.into(), ..self }
    }

    pub(super) fn row_major(self) -> Self {
        Self {
            stored: self.parameter.shape.clone(),
            axes: (0..self.parameter.shape.len()).collect(),
            ..self
        }
    }

    pub(super) fn within(self, part: &str) -> Self {
        Self { parameter: self.parameter.within(part), ..self }
    }

    fn len(&self) -> usize {
        self.stored.iter().fold(1, |len, &next| len.saturating_mul(next))
    }

    /// Reads it from the start of `flat`, and moves that on.
    fn read(&self, flat: &mut Tensor) -> Result<Tensor> {
        let own;
        (own, *flat) = flat.split_at(self.len(), 0)?;
        own.reshape(&self.stored)?
            .permute(&self.axes)?
            .reshape(&self.parameter.shape)?
            .to_order(Order::C)
    }

    fn write(&self, value: &Tensor) -> Result<Tensor> {
        let permuted = Vec::from_iter(self.axes.iter().map(|&axis| self.stored[axis]));
        let mut back = Vec::from_iter(0..self.axes.len());
        back.sort_by_key(|&position| self.axes[position]);
        value.reshape(permuted)?.permute(back)?.ravel()
    }
}

/// A slot under its full name, with the layer that it belongs to.
pub(super) struct Placed<'a> {
    pub(super) slot: Slot,
    pub(super) layer: Config<'a>,
}

fn check_len(entry: &str, found: usize, lens: impl Iterator<Item = usize>) -> Result<()> {
    match lens.fold(0, usize::saturating_add) {
        needed if needed == found => Ok(()),
        needed => {
            Err(refuse(format_args!("the layers need {needed} numbers, and {entry} has {found}")))
        }
    }
}

pub(super) fn read_parameters(slots: &[Placed<'_>], mut flat: Tensor) -> Result<Parameters> {
    let lens = |has_statistics: bool| {
        slots
            .iter()
            .filter(move |placed| has_statistics || placed.slot.parameter.role != Role::Statistic)
            .map(|placed| placed.slot.len())
    };
    check_len("coefficients.bin", flat.len(), lens(true)).map_err(|error| match check_len("", flat.len(), lens(false)) {
        Ok(()) => refuse("it lacks the running statistics of its batch normalisation, which DL4J 0.5 did not save"),
        Err(_) => error,
    })?;
    let mut parameters = Parameters::new();
    for Placed { slot, .. } in slots {
        let mut value = slot.read(&mut flat)?;
        if slot.is_log_std {
            value = Tensor::scalar(100, value.dtype())?.powf(value)?;
        }
        if parameters.insert(slot.parameter.name.clone(), value).is_some() {
            return Err(refuse(format_args!("two parameters are named {:?}", slot.parameter.name)));
        }
    }
    Ok(parameters)
}

/// Returns one row, unless there are no `parts`.
fn row(parts: Vec<Tensor>, dtype: DType) -> Result<Option<Tensor>> {
    if parts.is_empty() {
        Ok(None)
    } else {
        concat(parts, 0)?.to_dtype(dtype)?.expand_dims(0).map(Some)
    }
}

pub(super) fn write_parameters(
    slots: &[Placed<'_>],
    parameters: &Parameters,
    dtype: DType,
) -> Result<Option<Tensor>> {
    let write = |Placed { slot, .. }: &Placed<'_>| {
        let name = &slot.parameter.name;
        let value = parameters.get(name).filter(|value| value.shape() == slot.parameter.shape);
        slot.write(value.ok_or_else(|| refuse(format_args!("DL4J has no place for {name:?}")))?)
    };
    row(slots.iter().map(write).collect::<Result<_>>()?, dtype)
}

impl<'a> Placed<'a> {
    fn updater(&self) -> Option<Config<'a>> {
        let role = self.slot.parameter.role;
        // A `FrozenLayerWithBackprop` still has its state.
        let is_trained = role != Role::Statistic
            && self.layer.nest().all(|layer| layer.class() != "FrozenLayer");
        learning::updater_of(self.layer.innermost(), role == Role::Bias).filter(|_| is_trained)
    }

    fn shares_block(&self, next: &Self) -> bool {
        let is_alike = match [self, next].map(|placed| placed.slot.parameter.is_unsupervised) {
            [false, false] => true,
            [true, true] => std::ptr::eq(self.layer.0, next.layer.0),
            _ => false,
        };
        is_alike
            && self.updater().map(|updater| updater.0) == next.updater().map(|updater| updater.0)
    }
}

/// One moment of one parameter.
struct Piece<'a> {
    slot: &'a Slot,
    updater: Updater,
    moment: usize,
}

/// Lists what the updaters' state holds. Neighbours with equal updaters form a block, which has all its first
/// moments, and then all its second ones.
fn pieces<'a>(slots: &'a [Placed<'_>], has_blocks: bool) -> Result<Vec<Piece<'a>>> {
    let mut pieces = Vec::new();
    for block in slots.chunk_by(|a, b| has_blocks && a.shares_block(b)) {
        let Some(config) = block[0].updater() else { continue };
        let updater = learning::read_updater(config)?;
        for moment in 0..learning::moment_count(config)? {
            pieces.extend(block.iter().map(|Placed { slot, .. }| Piece {
                slot,
                updater: updater.clone(),
                moment,
            }));
        }
    }
    Ok(pieces)
}

/// Returns the moments of each parameter. With no `flat` they are the first ones, which DL4J still counts as
/// having the `age` of the network.
pub(super) fn read_moments(
    slots: &[Placed<'_>],
    mut flat: Option<Tensor>,
    has_blocks: bool,
    dtype: DType,
    age: impl Fn(&str) -> usize,
) -> Result<BTreeMap<String, Moments>> {
    let pieces = pieces(slots, has_blocks)?;
    if let Some(flat) = &flat {
        check_len("updaterState.bin", flat.len(), pieces.iter().map(|piece| piece.slot.len()))?;
    }
    let dtype = if dtype == DType::F64 { dtype } else { DType::F32 };
    let mut all = BTreeMap::new();
    for Piece { slot, updater, .. } in pieces {
        let name = &slot.parameter.name;
        let tensor = match &mut flat {
            Some(flat) => slot.read(flat)?.to_dtype(dtype)?,
            None => Tensor::scalar(updater.first_moment(), dtype)?
                .broadcast_to(&slot.parameter.shape)?,
        };
        let fresh = Moments {
            rule: updater.rule,
            age: Tensor::scalar(age(name), DType::F64)?,
            tensors: Vec::new(),
        };
        all.entry(name.clone()).or_insert(fresh).tensors.push(tensor);
    }
    Ok(all)
}

/// Also returns the age of each parameter's moments.
pub(super) fn write_moments(
    slots: &[Placed<'_>],
    moments: &BTreeMap<String, Moments>,
    dtype: DType,
) -> Result<(Option<Tensor>, BTreeMap<String, usize>)> {
    let mut parts = Vec::new();
    let mut ages = BTreeMap::new();
    for Piece { slot, updater, moment } in pieces(slots, true)? {
        let name = &slot.parameter.name;
        let known = moments.get(name).filter(|known| known.rule == updater.rule);
        ages.insert(name.clone(), known.map_or(Ok(0), |known| known.age.item::<u64>())? as usize);
        parts.push(match known {
            Some(known) => slot.write(&known.tensors[moment])?,
            None => Tensor::full([slot.len()], updater.first_moment(), dtype)?,
        });
    }
    Ok((row(parts, dtype)?, ages))
}
