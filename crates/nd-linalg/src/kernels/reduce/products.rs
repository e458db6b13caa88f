//! Products of all elements.
//!
//! A vector multiplies every eighth element or so, and that can leave the range where the whole does
//! not. So a result that is not a normal number is taken again, with its exponent kept apart.

use std::ops::BitAnd;

use nd_index::kernel::reduce_widened;
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Complex64, Element, Float, Inexact, Number, Result, Zip};

use crate::wide::{Double, is_finite, is_inexact, larger_part};

/// The exponent of one step.
const STEP: i32 = 512;
/// 2^256. The product of two numbers within this factor of 1 is a step from being so too.
const REACH: f64 = f64::from_bits((1023 + 256) << 52);

/// `mantissa * 2^(STEP * steps)`.
#[derive(Clone, Copy)]
struct Extended<W> {
    mantissa: W,
    steps: f64,
}

impl<W: Inexact> Extended<W> {
    #[inline(always)]
    fn new(mantissa: W) -> Self {
        Self { mantissa, steps: 0.0 }.stepped().stepped()
    }

    /// Takes a step towards 1, if the mantissa is out of reach.
    #[inline(always)]
    fn stepped(self) -> Self {
        let (factor, step) = match larger_part::<W, f64>(self.mantissa) {
            size if size > REACH => (1.0 / (REACH * REACH), 1.0),
            size if size < 1.0 / REACH => (REACH * REACH, -1.0),
            _ => (1.0, 0.0),
        };
        Self {
            mantissa: (self.mantissa.cast::<Complex64>() * factor).cast(),
            steps: self.steps + step,
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, steps: self.steps + other.steps }.stepped()
    }

    fn value(self) -> Complex64 {
        let z = self.mantissa.cast::<Complex64>();
        let exponent = STEP * self.steps.clamp(-4.0, 4.0) as i32;
        Complex64::new(libm::scalbn(z.re, exponent), libm::scalbn(z.im, exponent))
    }
}

/// Returns `a * b`, or 0 for a subnormal product, whose lost digits a later factor would hide.
#[inline(always)]
fn flushed_product<W: Number>(a: W, b: W) -> W {
    let product = a.times(b);
    let is_subnormal = is_inexact::<W>() && larger_part::<W, f64>(product) < f64::MIN_POSITIVE;
    if is_subnormal { W::ZERO } else { product }
}

/// Returns the plain `products` of `factor` of each element, with those that left the range taken again.
#[inline(never)]
fn mended<T: Element>(
    mut products: Array<T::Total>,
    array: &ArrayRef<T>,
    factor: impl Fn(T) -> T + Sync,
    axes: AxisSet,
) -> Result<Array<T::Sum>> {
    let is_normal = |x| is_finite(x) & (larger_part::<T::Total, f64>(x) >= f64::MIN_POSITIVE);
    if const { is_inexact::<T>() }
        && !Zip::of("prod", &products).seldom().reduce(true, is_normal, BitAnd::bitand)
    {
        let extend = |x| Extended::new(factor(x).cast::<Double<T>>());
        let one = Extended::new(Element::ONE);
        let extended =
            Zip::of("prod", array).seldom().reduce_axis(one, extend, Extended::times, axes)?;
        Zip::new((&mut products, &extended))?.seldom().for_each(|(product, extended)| {
            if !is_normal(*product) {
                *product = extended.value().cast();
            }
        });
    }
    products.try_into_cast()
}

pub(super) fn prod<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Sum>> {
    mended(reduce_widened(array, Element::ONE, flushed_product, axes)?, array, |x| x, axes)
}

pub(super) fn nanprod<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    let factor = |x: T| if x.is_nan() { T::ONE } else { x };
    let products = Zip::of("nanprod", array).up_to_avx2().reduce_axis(
        Element::ONE,
        |x| factor(x).cast(),
        flushed_product,
        axes,
    )?;
    mended(products, array, factor, axes)
}
