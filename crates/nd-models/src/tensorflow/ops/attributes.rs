//! A node's attributes. Each is taken as it is read, so that those left over are the ones not understood.

use std::collections::BTreeMap;
use std::ops::RangeBounds;

use nd_index::{DType, Error, INFER, Result};
use nd_tensor::Tensor;

use super::{Built, Kernel, MAX_RANK, SizeLimit, length, refusal};
use crate::tensorflow::proto::{self, Setting};

/// The most results of one node.
const MAX_RESULTS: usize = 1 << 16;

pub(in crate::tensorflow) struct Attributes {
    /// A value of a kind that we do not read is `None`.
    values: BTreeMap<String, Option<Setting>>,
    pub(super) operands: usize,
    /// That of the result. It starts as the node's `T`.
    pub(super) dtype: Option<DType>,
    /// That of the operands that are data, if the node tells it.
    pub(super) operand_dtype: Option<DType>,
    pub(super) limit: SizeLimit,
}

/// A type that an attribute can have.
pub(in crate::tensorflow) trait FromSetting: Sized {
    /// Returns `None` for a setting of another type.
    fn from_setting(setting: Setting) -> Option<Result<Self>>;
}

macro_rules! from_settings {
    ($($type:ty: $pattern:pat => $value:expr;)*) => {$(
        impl FromSetting for $type {
            fn from_setting(setting: Setting) -> Option<Result<Self>> {
                if let $pattern = setting { Some($value) } else { None }
            }
        }
    )*};
}

from_settings! {
    bool: Setting::Flag(flag) => Ok(flag);
    i64: Setting::Integer(number) => Ok(number);
    usize: Setting::Integer(number) => length(number);
    f64: Setting::Float(number) => Ok(number.into());
    String: Setting::Text(text) => Ok(String::from_utf8_lossy(&text).into());
    DType: Setting::Type(code) => proto::dtype(code);
    Vec<i64>: Setting::List(list) => Ok(list.integers);
    Vec<DType>: Setting::List(list) => list.types.into_iter().map(proto::dtype).collect();
    proto::Shape: Setting::Shape(shape) => Ok(shape);
    proto::Tensor: Setting::Tensor(tensor) => Ok(*tensor);
}

fn not_understood(name: &str) -> Error {
    refusal(format_args!("the attribute {name:?} is not understood"))
}

impl Attributes {
    pub(in crate::tensorflow) fn new(
        entries: Vec<proto::Entry>,
        operands: usize,
        limit: SizeLimit,
    ) -> Result<Self> {
        let mut a =
            Self { values: BTreeMap::new(), operands, dtype: None, operand_dtype: None, limit };
        for proto::Entry { key, value } in entries {
            match value.and_then(|attribute| attribute.value) {
                _ if key.starts_with('_') => {}
                Some(Setting::Type(code)) if ["T", "Tparams", "SrcT"].contains(&&*key) => {
                    a.all_of(proto::dtype(code)?);
                }
                setting => drop(a.values.insert(key, setting)),
            }
        }
        Ok(a)
    }

    /// Fails if any attribute is left, but for the operands' types, which the operands tell as well.
    pub(in crate::tensorflow) fn finish(self) -> Result<()> {
        let names_operand = |name: &str| name.starts_with('T') || name == "Index";
        self.values.into_iter().try_for_each(|(name, setting)| match setting {
            Some(Setting::Type(code)) if names_operand(&name) => proto::dtype(code).map(drop),
            _ => Err(not_understood(&name)),
        })
    }

    /// Drops attributes that cannot change a value.
    pub(in crate::tensorflow) fn skip(&mut self, names: &[&str]) -> &mut Self {
        names.iter().for_each(|&name| drop(self.values.remove(name)));
        self
    }

    fn get<T: FromSetting>(&mut self, name: &str) -> Result<Option<T>> {
        let convert = |setting: Option<Setting>| {
            setting.and_then(T::from_setting).unwrap_or_else(|| Err(not_understood(name)))
        };
        self.values.remove(name).map(convert).transpose()
    }

    pub(in crate::tensorflow) fn get_or<T: FromSetting>(
        &mut self,
        name: &str,
        default: T,
    ) -> Result<T> {
        Ok(self.get(name)?.unwrap_or(default))
    }

    pub(in crate::tensorflow) fn required<T: FromSetting>(&mut self, name: &str) -> Result<T> {
        self.get(name)?.ok_or_else(|| refusal(format_args!("the attribute {name:?} is missing")))
    }

    /// Takes a flag that is off by default.
    pub(super) fn flag(&mut self, name: &str) -> Result<bool> {
        self.get_or(name, false)
    }

    /// Takes one of several words. The first is the default.
    pub(super) fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        if self.values.contains_key(name) {
            self.required_choice(name, choices)
        } else {
            Ok(choices[0].1)
        }
    }

    pub(super) fn required_choice<T: Copy>(
        &mut self,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<T> {
        let word: String = self.required(name)?;
        let found = choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1);
        found.ok_or_else(|| refusal(format_args!("the {name} {word:?} is not understood")))
    }

    /// Takes a shape, with `INFER` for any length, if its rank is told.
    pub(in crate::tensorflow) fn shape(&mut self, name: &str) -> Result<Option<Vec<usize>>> {
        let Some(shape) = self.get::<proto::Shape>(name)?.filter(|shape| !shape.unknown_rank)
        else {
            return Ok(None);
        };
        if shape.dim.len() > MAX_RANK {
            return Err(refusal(format_args!("its rank is above {MAX_RANK}")));
        }
        let len = |dim: &proto::Dim| if dim.size == -1 { Ok(INFER) } else { length(dim.size) };
        shape.dim.iter().map(len).collect::<Result<_>>().map(Some)
    }

    /// Takes a count of results, and returns their dtypes.
    pub(super) fn results(&mut self, name: &str) -> Result<Vec<Option<DType>>> {
        match self.required(name)? {
            count @ ..=MAX_RESULTS => Ok(vec![self.dtype; count]),
            count => Err(refusal(format_args!("{count} results are more than {MAX_RESULTS}"))),
        }
    }

    /// Takes `N`, the length of a list of operands, which has `others` beside it.
    pub(super) fn list_of_operands(&mut self, others: usize) -> Result<&mut Self> {
        let count: usize = self.required("N")?;
        self.expect_operands(count.max(1) + others..=count + others)?;
        Ok(self)
    }

    pub(in crate::tensorflow) fn expect_operands(
        &self,
        counts: impl RangeBounds<usize>,
    ) -> Result<()> {
        if counts.contains(&self.operands) {
            return Ok(());
        }
        Err(refusal(format_args!("it cannot take {} operands", self.operands)))
    }

    pub(in crate::tensorflow) fn giving(&mut self, dtype: DType) -> &mut Self {
        self.dtype = Some(dtype);
        self
    }

    /// Sets the dtype of both the operands and the result.
    pub(super) fn all_of(&mut self, dtype: DType) -> &mut Self {
        self.operand_dtype = Some(dtype);
        self.giving(dtype)
    }

    /// Makes a kernel whose results are cast to `dtypes`.
    pub(super) fn several(
        &self,
        counts: impl RangeBounds<usize>,
        dtypes: Vec<Option<DType>>,
        function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Built> {
        self.expect_operands(counts)?;
        Ok(casting(dtypes, Box::new(function)))
    }

    pub(in crate::tensorflow) fn one(
        &self,
        counts: impl RangeBounds<usize>,
        function: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Built> {
        self.several(counts, vec![self.dtype], move |x| Ok(vec![function(x)?]))
    }

    /// Makes a kernel of `N` operands that keeps to the size limit. An empty result takes no memory, and is
    /// checked here.
    pub(super) fn limited<const N: usize>(
        &self,
        function: impl Fn([&Tensor; N], SizeLimit) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Built> {
        let limit = self.limit;
        self.one(N..=N, move |x| {
            let y = function(std::array::from_fn(|k| &x[k]), limit)?;
            if y.is_empty() {
                limit.check(y.shape(), y.dtype())?;
            }
            Ok(y)
        })
    }

    pub(super) fn unary(
        &self,
        function: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Built> {
        self.one(1..=1, move |x| function(&x[0]))
    }

    pub(super) fn binary(
        &self,
        function: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Built> {
        self.one(2..=2, move |x| function(&x[0], &x[1]))
    }
}

type Function = dyn Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync;

fn casting(dtypes: Vec<Option<DType>>, function: Box<Function>) -> Built {
    let wanted = dtypes.clone();
    let kernel = Kernel::on_tensors(move |operands| {
        let cast = |(y, dtype): (Tensor, &Option<DType>)| y.to_dtype(dtype.unwrap_or(y.dtype()));
        function(operands)?.into_iter().zip(&wanted).map(cast).collect()
    });
    Built { kernel, shown: dtypes.len(), dtypes, fed_shape: None }
}
