//! The vectorised functions as the array methods run them: a slice at a time, with fused
//! multiply-add where the CPU has it, and compiled once, here.

use nd_index::kernel::Unwritten;
use nd_index::simd::vectorized;
use nd_index::{Complex64, DType, Element, Inexact};

use super::log::NATURAL;
pub use super::pairs::{floor_quotients, floor_remainders, powers};
pub use super::power::{Natural, Signed};
use super::real::Real;
use super::{activations, arcs, cbrt, complex, erf, exp, fusing, hyperbolic, log, tangent, trig};

type Kernel<T> = fn(&[T], &mut Unwritten<'_, T>);

/// A piece of this many elements stays in the first-level cache.
const PIECE: usize = 512;

/// One function, for each type.
#[derive(Debug)]
pub struct Function {
    single: Kernel<f32>,
    double: Kernel<f64>,
    complex: Option<fn(Complex64) -> Complex64>,
}

impl Function {
    /// Writes the function of each of `elements`.
    pub fn write<T: Inexact>(&self, elements: &[T], out: &mut Unwritten<'_, T>) {
        let kernels: [&dyn std::any::Any; 2] = [&self.single, &self.double];
        if let Some(kernel) = kernels.iter().find_map(|kernel| kernel.downcast_ref::<Kernel<T>>()) {
            kernel(elements, out);
        } else if const { matches!(T::DTYPE, DType::F16 | DType::BF16) } {
            let (mut wide, mut results) = ([0.0; PIECE], [0.0; PIECE]);
            for piece in elements.chunks(PIECE) {
                let (wide, results) = (&mut wide[..piece.len()], &mut results[..piece.len()]);
                vectorized(|| wide.iter_mut().zip(piece).for_each(|(wide, x)| *wide = x.cast()));
                Unwritten::replace(results, |results| (self.single)(wide, results));
                vectorized(|| out.write(results, Element::cast));
            }
        } else {
            let f = self.complex.expect("only some methods take complex numbers");
            out.write(elements, |z| f(z.cast()).cast());
        }
    }
}

/// Writes `quick` of each of `piece`, and returns them if some element's `stray` is negative.
#[inline(always)]
fn speculate<'a, T: Real>(
    piece: &[T],
    out: &mut Unwritten<'a, T>,
    stray: impl Fn(T) -> T::Int,
    quick: impl Fn(T) -> T,
) -> Option<&'a mut [T]> {
    let mut strays = T::Int::ZERO;
    let results = out.write(piece, |x| {
        strays = strays | stray(x);
        quick(x)
    });
    (strays < T::Int::ZERO).then_some(results)
}

/// A function may have a `quick` form, with the same results for all but `stray` elements. A piece
/// that holds one is done again.
macro_rules! functions {
    ($($name:ident = |$x:ident| $value:expr $(, quick $quick:expr, unless $stray:path)?; $complex:expr;)*) => {$(
        pub static $name: Function = {
            fn kernel<T: Real>(elements: &[T], out: &mut Unwritten<'_, T>) {
                functions!(@kernel elements out |$x| $value $(, $quick, $stray)?);
            }
            Function { single: kernel, double: kernel, complex: $complex }
        };
    )*};
    (@kernel $elements:ident $out:ident |$x:ident| $value:expr) => {
        fusing!($out.write($elements, |$x| $value))
    };
    (@kernel $elements:ident $out:ident |$x:ident| $value:expr, $quick:expr, $stray:path) => {
        for piece in $elements.chunks(PIECE) {
            if let Some(results) = fusing!(speculate(piece, $out, $stray, |$x| $quick)) {
                fusing!(results.iter_mut().zip(piece).for_each(|(y, &$x)| *y = $value));
            }
        }
    };
}

functions! {
    EXP = |x| exp::exp::<_, FUSED>(x); Some(complex::exp);
    EXP_M1 = |x| exp::exp_m1::<_, FUSED>(x); Some(complex::exp_m1);
    EXP2 = |x| exp::exp2::<_, FUSED>(x); None;
    LN = |x| log::log::<_, FUSED, NATURAL>(x),
        quick log::log_normal::<_, FUSED, NATURAL>(x, 0), unless log::stray; Some(complex::ln);
    LOG2 = |x| log::log::<_, FUSED, 2>(x),
        quick log::log_normal::<_, FUSED, 2>(x, 0), unless log::stray; Some(complex::log2);
    LOG10 = |x| log::log::<_, FUSED, 10>(x),
        quick log::log_normal::<_, FUSED, 10>(x, 0), unless log::stray; Some(complex::log10);
    LN_1P = |x| log::ln_1p::<_, FUSED>(x); Some(complex::ln_1p);
    SIN = |x| trig::sin::<_, FUSED, false>(x), quick trig::sin::<_, FUSED, true>(x), unless trig::stray;
        Some(complex::sin);
    COS = |x| trig::cos::<_, FUSED, false>(x), quick trig::cos::<_, FUSED, true>(x), unless trig::stray;
        Some(complex::cos);
    TAN = |x| tangent::tan::<_, FUSED, false>(x), quick tangent::tan::<_, FUSED, true>(x), unless trig::stray;
        Some(complex::tan);
    ASIN = |x| arcs::asin::<_, FUSED>(x); Some(complex::asin);
    ACOS = |x| arcs::acos::<_, FUSED>(x); Some(complex::acos);
    ATAN = |x| arcs::atan::<_, FUSED>(x); Some(complex::atan);
    SINH = |x| hyperbolic::sinh::<_, FUSED>(x); Some(complex::sinh);
    COSH = |x| hyperbolic::cosh::<_, FUSED>(x); Some(complex::cosh);
    TANH = |x| hyperbolic::tanh::<_, FUSED>(x); Some(complex::tanh);
    ASINH = |x| hyperbolic::asinh::<_, FUSED>(x); Some(complex::asinh);
    ACOSH = |x| hyperbolic::acosh::<_, FUSED>(x); Some(complex::acosh);
    ATANH = |x| hyperbolic::atanh::<_, FUSED>(x); Some(complex::atanh);
    ERF = |x| erf::erf::<_, FUSED>(x); None;
    ERFC = |x| erf::erfc::<_, FUSED>(x); None;
    CBRT = |x| cbrt::cbrt::<_, FUSED>(x); None;
    ERFINV = |x| erf::erfinv::<_, FUSED>(x); None;
    SIGMOID = |x| exp::sigmoid::<_, FUSED>(x); None;
    LOG_SIGMOID = |x| -activations::softplus::<_, FUSED>(-x); None;
    GELU = |x| activations::gelu::<_, FUSED>(x); None;
    GELU_TANH = |x| activations::gelu_tanh::<_, FUSED>(x); None;
    SOFTPLUS = |x| activations::softplus::<_, FUSED>(x); None;
    SWISH = |x| activations::swish::<_, FUSED>(x); None;
}
