//! The statistics that ND4J's `NormalizerSerializer` writes.
//!
//! | Normalizer | Arrays |
//! |---|---|
//! | `NormalizerStandardize` | `mean`, `std` |
//! | `NormalizerMinMaxScaler` | `target_min`, `target_max`, `min`, `max` |
//! | `ImagePreProcessingScaler` | `target_min`, `target_max`, `max_pixel` |
//!
//! The targets and `max_pixel` are `f64` of rank 0. If labels were fitted, there are also
//! `label_mean` and so on. The `Multi` normalizers number their inputs and outputs: `mean_0`,
//! `label_max_1`. A hybrid one has targets for all inputs or outputs, and for single ones.

use std::io::Read;

use nd_index::{Array, Result};

use super::buffer::{java_text, read_text};
use super::stream;
use crate::codec::{Codec, Writer};
use crate::collector::Collector;
use crate::input::{Input, Source};
use crate::load::read_archive;
use crate::{Archive, Format, excerpt};

const SIGNATURE: &str = "NORMALIZER";
const STANDARDIZE: [&str; 2] = ["mean", "std"];
const MIN_MAX: [&str; 2] = ["min", "max"];
const TARGETS: [&str; 2] = ["target_min", "target_max"];
/// What the names of the inputs' and the outputs' arrays start with.
const SIDES: [&str; 2] = ["", "label_"];

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| start.starts_with(&java_text(SIGNATURE)),
    read: |input, collector| Reader { input, collector }.read(),
    write: Writer::None,
};

/// Reads a normalizer, and nothing after it.
///
/// # Errors
/// Fails as [`nd4j::read`](super::read) does, and for a custom normalizer.
#[doc(alias = "restore")]
pub fn read(mut reader: impl Read) -> Result<Archive> {
    read_archive(Format::Normalizer, Source::Stream(&mut reader))
}

struct Reader<'a, 'i, 'c> {
    input: &'a mut Input<'i>,
    collector: &'a mut Collector<'c>,
}

impl Reader<'_, '_, '_> {
    fn int(&mut self) -> Result<i32> {
        self.input.field("a count").map(i32::from_be_bytes)
    }

    /// Reads a number for each of `names`, and puts `around` round the name.
    fn numbers(&mut self, names: &[&str], around: (&str, &str)) -> Result<()> {
        names.iter().try_for_each(|name| {
            let value = f64::from_be_bytes(self.input.field(name)?);
            self.collector.part(&[around.0, name, around.1].concat(), Array::scalar(value).into())
        })
    }

    /// Reads an array for each of `names`, and puts `around` round the name.
    fn arrays(&mut self, names: [&str; 2], around: (&str, &str)) -> Result<()> {
        names.iter().try_for_each(|name| {
            let name = [around.0, name, around.1].concat();
            self.collector.part(&name, stream::read_part(self.input, &name)?)
        })
    }

    fn read(&mut self) -> Result<()> {
        if read_text(self.input)? != SIGNATURE || self.int()? != 1 {
            return Err(self.input.refuse("the data is not a normalizer of version 1"));
        }
        match read_text(self.input)?.as_str() {
            "STANDARDIZE" => self.fitted(STANDARDIZE, false),
            "MIN_MAX" => self.fitted(MIN_MAX, false),
            "MULTI_STANDARDIZE" => self.fitted(STANDARDIZE, true),
            "MULTI_MIN_MAX" => self.fitted(MIN_MAX, true),
            "MULTI_HYBRID" => self.hybrid(),
            "IMAGE_MIN_MAX" => self.numbers(&[TARGETS[0], TARGETS[1], "max_pixel"], ("", "")),
            kind => Err(self
                .input
                .refuse_elements(format_args!("a normalizer of type {:?}", excerpt(kind)))),
        }
    }

    fn fitted(&mut self, names: [&str; 2], is_multi: bool) -> Result<()> {
        let [fits_labels] = self.input.field("the flag for labels")?;
        let counts = if is_multi { [self.int()?, self.int()?] } else { [1, 1] };
        if names == MIN_MAX {
            self.numbers(&TARGETS, ("", ""))?;
        }
        for (side, count) in
            SIDES.into_iter().zip(counts).take(if fits_labels == 0 { 1 } else { 2 })
        {
            for number in 0..count {
                let suffix = if is_multi { format!("_{number}") } else { String::new() };
                self.arrays(names, (side, &suffix))?;
            }
        }
        Ok(())
    }

    /// Reads a hybrid's choice of method, and returns the names of its statistics.
    fn strategy(&mut self) -> Result<Option<[&'static str; 2]>> {
        match self.int()? {
            0 => Ok(None),
            1 => Ok(Some(STANDARDIZE)),
            2 => Ok(Some(MIN_MAX)),
            other => Err(self.input.refuse(format_args!("{other} is not a normalizer's strategy"))),
        }
    }

    fn targets(&mut self, around: (&str, &str)) -> Result<()> {
        if self.strategy()? == Some(MIN_MAX) { self.numbers(&TARGETS, around) } else { Ok(()) }
    }

    /// Reads a map for the inputs and one for the outputs, whose keys are their numbers.
    fn maps(&mut self, value: fn(&mut Self, (&str, &str)) -> Result<()>) -> Result<()> {
        for side in SIDES {
            for _ in 0..self.int()? {
                let suffix = format!("_{}", self.int()?);
                value(self, (side, &suffix))?;
            }
        }
        Ok(())
    }

    fn hybrid(&mut self) -> Result<()> {
        self.maps(|reader, around| {
            reader.strategy()?.map_or(Ok(()), |names| reader.arrays(names, around))
        })?;
        SIDES.into_iter().try_for_each(|side| self.targets((side, "")))?;
        self.maps(Self::targets)
    }
}
