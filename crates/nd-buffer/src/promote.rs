//! The type that two others meet in.

use crate::DType;

impl DType {
    /// Returns the type that arithmetic between this one and `other` is done in.
    ///
    /// The rules are NumPy 2's, by type alone, and `f16` with `bf16` is `f32`. No integer type holds
    /// both `u64` and a signed type, so that gives `None`.
    ///
    /// ```
    /// use nd_buffer::DType;
    ///
    /// assert_eq!(DType::U8.promote(DType::I8), Some(DType::I16));
    /// assert_eq!(DType::I32.promote(DType::F32), Some(DType::F64));
    /// assert_eq!(DType::U64.promote(DType::I8), None);
    /// ```
    #[doc(alias("promote_types", "result_type"))]
    pub fn promote(self, other: Self) -> Option<Self> {
        let are_integers = self.is_integer() && other.is_integer();
        let mut candidates =
            Self::ALL.iter().copied().filter(|wider| wider.is_integer() || !are_integers);
        candidates.find(|wider| wider.holds(self) && wider.holds(other))
    }

    /// Tells whether NumPy counts the cast from `other` as safe.
    fn holds(self, other: Self) -> bool {
        let part = |dtype: Self| dtype.size() / if dtype.is_complex() { 2 } else { 1 };
        match (self, other) {
            _ if self == other || other == Self::Bool => true,
            (Self::Bool, _) => false,
            _ if self.is_integer() => {
                let keeps_sign = self.is_signed_integer() || !other.is_signed_integer();
                other.is_integer() && keeps_sign && self.size() > other.size()
            }
            _ if other.is_integer() => part(self) > other.size() || part(self) == 8,
            _ if self.is_complex() => part(self) >= part(other),
            _ => other.is_float() && self.size() > other.size(),
        }
    }
}
