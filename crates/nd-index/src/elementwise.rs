//! Element-wise operations on one or two operands, as thin shells over [`Zip`].
//!
//! The kernels are generic over the element type and the function alone, so every mix of owned,
//! borrowed and viewed operands shares them.

use nd_buffer::{DType, Element};
use nd_shape::Result;

use crate::engine::halves::Arithmetic;
use crate::simd::Level;
use crate::zip::runs;
use crate::{Array, ArrayRef, Operand, Zip};

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns `f` of each element. It is vectorised and threaded, as [`Zip`] explains.
    ///
    /// ```
    /// use nd_index::array;
    ///
    /// assert_eq!(array![1, 2, 3].map(|x| x % 2 == 1), array![true, false, true]);
    /// ```
    #[doc(alias("mapv", "vectorize"))]
    #[inline]
    #[track_caller]
    pub fn map<U: Copy + Send>(&self, f: impl Fn(T) -> U + Sync) -> Array<U> {
        Zip::of("map", self).map(f)
    }

    /// Replaces each element with `f` of it.
    #[doc(alias = "mapv_inplace")]
    #[inline]
    pub fn map_inplace(&mut self, f: impl Fn(T) -> T + Sync)
    where
        T: 'static,
    {
        Zip::of("map", self).for_each(|x| *x = f(*x));
    }
}

impl<T: Element> ArrayRef<T> {
    /// Returns a copy with another element type. [`Element::cast`] has the rules.
    ///
    /// ```
    /// use nd_index::array;
    ///
    /// assert_eq!(array![-3.7, 2.9, 300.0].cast::<u8>(), array![0, 2, 255]);
    /// ```
    #[doc(alias("astype", "castTo"))]
    #[track_caller]
    pub fn cast<U: Element>(&self) -> Array<U> {
        or_panic(self.try_cast())
    }

    /// The fallible form of [`cast`](Self::cast).
    #[doc(hidden)]
    #[inline(never)]
    pub fn try_cast<U: Element>(&self) -> Result<Array<U>> {
        if const { matches!(U::DTYPE, DType::F16) && !matches!(T::DTYPE, DType::F16) } {
            return runs::narrow(self).map(Array::into_retyped);
        }
        if const { matches!((T::DTYPE, U::DTYPE), (DType::F16, DType::F32)) } {
            return runs::widen(self.retype()).map(Array::into_retyped);
        }
        if const { matches!((T::DTYPE, U::DTYPE), (DType::F32 | DType::F64, DType::I64)) } {
            return runs::truncate(self).map(Array::into_retyped);
        }
        Zip::of("cast", self).checked_map(T::cast::<U>)
    }
}

impl<T: Element> Array<T> {
    /// The consuming form of [`ArrayRef::cast`]. It copies only if the type changes.
    #[inline]
    #[track_caller]
    pub fn into_cast<U: Element>(self) -> Array<U> {
        or_panic(self.try_into_cast())
    }

    /// The fallible form of [`into_cast`](Self::into_cast).
    #[doc(hidden)]
    #[inline]
    pub fn try_into_cast<U: Element>(self) -> Result<Array<U>> {
        if const { T::DTYPE as u8 == U::DTYPE as u8 } {
            Ok(self.into_retyped())
        } else {
            self.try_cast()
        }
    }
}

/// Unwraps a result for an operator or an infallible allocation.
#[inline(always)]
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// What is known of an operation, apart from its function.
///
/// A `CHEAP` function is an operator: small enough to be compiled into a second loop.
#[derive(Clone, Copy, Debug)]
pub struct Op<const CHEAP: bool = false> {
    pub(crate) name: &'static str,
    pub(crate) cost: usize,
    pub(crate) arithmetic: Option<Arithmetic>,
}

impl Op {
    /// Takes a name, for errors, and a cost for [`Zip::with_cost`].
    #[inline(always)]
    pub fn new(name: &'static str, cost: usize) -> Self {
        Self { name, cost, arithmetic: None }
    }
}

impl Op<true> {
    #[inline(always)]
    pub(crate) fn cheap(name: &'static str) -> Self {
        Self { name, cost: 1, arithmetic: None }
    }
}

impl<const CHEAP: bool> Op<CHEAP> {
    #[inline(always)]
    fn flipped(self) -> Self {
        Self { arithmetic: self.arithmetic.map(Arithmetic::flipped), ..self }
    }

    /// Returns the arithmetic, if the CPU converts `f16` itself.
    fn on_halves(self) -> Option<Arithmetic> {
        self.arithmetic.filter(|_| Level::current() >= Level::Avx2)
    }
}

/// Returns `f` of each pair of elements, in the buffer of an owned operand if one suits.
///
/// # Errors
/// Fails when the shapes do not broadcast.
#[inline]
pub fn binary<T: Element, L: Operand<T>, R: Operand<T>, const CHEAP: bool>(
    op: Op<CHEAP>,
    mut left: L,
    mut right: R,
    f: impl Fn(T, T) -> T + Sync,
) -> Result<Array<T>> {
    if L::LENDS {
        left = match left.lend(|own| right.with_array(|other| can_hold(own, other))) {
            Ok(mut own) => return update(op, &mut own, &right, f).map(|()| own),
            Err(left) => left,
        };
    }
    if R::LENDS {
        right = match right.lend(|own| left.with_array(|other| can_hold(own, other))) {
            Ok(mut own) => return update(op.flipped(), &mut own, &left, flip(f)).map(|()| own),
            Err(right) => right,
        };
    }
    if const { matches!(T::DTYPE, DType::F16) }
        && let Some(arithmetic) = op.on_halves()
    {
        let combine = |a: &ArrayRef<T>, b: &ArrayRef<T>| {
            runs::combine_halves(op.name, arithmetic, (a.retype(), b.retype()))
        };
        return left.with_array(|a| right.with_array(|b| combine(a, b))).map(Array::into_retyped);
    }
    if L::SCALAR {
        right.with_array(|right| zip_with(op, right, &left, flip(f)))
    } else {
        left.with_array(|left| zip_with(op, left, &right, f))
    }
}

/// Tells whether the result of an operation with `other` fits in place of `own`.
#[inline]
fn can_hold<T>(own: &ArrayRef<T>, other: &ArrayRef<T>) -> bool {
    other.layout().broadcasts_to(own.shape()) && own.layout().is_dense()
}

#[inline(always)]
fn flip<T>(f: impl Fn(T, T) -> T + Sync) -> impl Fn(T, T) -> T + Sync {
    move |a, b| f(b, a)
}

/// Returns `f` of each pair of elements, in a new array.
///
/// # Errors
/// Fails when the shapes do not broadcast.
#[inline]
pub(crate) fn zip_with<T: Copy + Send + Sync, U: Copy + Send, R: Operand<T>, const CHEAP: bool>(
    op: Op<CHEAP>,
    left: &ArrayRef<T>,
    right: &R,
    f: impl Fn(T, T) -> U + Sync,
) -> Result<Array<U>> {
    #[inline]
    fn with_scalar<T: Copy + Send + Sync, U: Copy + Send>(
        left: Zip<&ArrayRef<T>>,
        right: T,
        f: impl Fn(T, T) -> U + Sync,
    ) -> Result<Array<U>> {
        left.inline_map(move |x| f(x, right))
    }

    #[inline]
    fn with_array<T: Copy + Send + Sync, U: Copy + Send>(
        pairs: Zip<(&ArrayRef<T>, &ArrayRef<T>)>,
        f: impl Fn(T, T) -> U + Sync,
    ) -> Result<Array<U>> {
        pairs.inline_map(move |(x, y)| f(x, y))
    }

    if R::SCALAR {
        with_scalar(
            Zip::of(op.name, left).with_cost(op.cost),
            right.scalar().expect("it is a scalar"),
            f,
        )
    } else {
        right.with_array(|right| {
            let pairs = Zip::named(op.name, (left, right))?.with_cost(op.cost);
            if CHEAP { pairs.map_pairs(f) } else { with_array(pairs, f) }
        })
    }
}

/// Replaces each element of `left` with `f` of it and its partner.
///
/// # Errors
/// Fails when `right` does not broadcast to the shape of `left`.
#[inline]
pub fn update<T: Element, R: Operand<T>, const CHEAP: bool>(
    op: Op<CHEAP>,
    left: &mut ArrayRef<T>,
    right: &R,
    f: impl Fn(T, T) -> T + Sync,
) -> Result<()> {
    #[inline]
    fn with_scalar<T: Element>(
        left: Zip<&mut ArrayRef<T>>,
        right: T,
        f: impl Fn(T, T) -> T + Sync,
    ) {
        left.for_each(move |x| *x = f(*x, right));
    }

    #[inline]
    fn with_array<T: Element>(
        pairs: Zip<(&mut ArrayRef<T>, &ArrayRef<T>)>,
        f: impl Fn(T, T) -> T + Sync,
    ) {
        pairs.for_each(move |(x, y)| *x = f(*x, y));
    }

    if const { matches!(T::DTYPE, DType::F16) }
        && let Some(arithmetic) = op.on_halves()
    {
        return right.with_array(|right| {
            runs::update_halves(op.name, arithmetic, (left.retype_mut(), right.retype()))
        });
    }
    if R::SCALAR {
        with_scalar(
            Zip::of(op.name, left).with_cost(op.cost),
            right.scalar().expect("it is a scalar"),
            f,
        );
        Ok(())
    } else {
        right.with_array(|right| {
            let pairs = Zip::named(op.name, (left, right))?.with_cost(op.cost);
            if CHEAP {
                pairs.update_pairs(f)
            } else {
                with_array(pairs, f)
            }
            Ok(())
        })
    }
}
