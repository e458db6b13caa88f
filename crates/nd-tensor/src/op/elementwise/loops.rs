//! The loops of a [`Call`]. They are compiled for each operation and dtype, so they hold as little as they can.

use std::slice;

use nd_index::erased::{self, Arithmetic, narrow_to_f16, truncate, widen_f16};
use nd_index::kernel::{PairKernel, Unwritten, interleaved};
use nd_index::simd::vectorized;
use nd_index::{DType, Element};

use super::call::Role::{self, Constant, Run};
use super::call::{Call, Row, Written};

/// Up to this cost, a constant operand repays a loop of its own.
const CHEAP: usize = 2;
/// From this cost on, a function takes one element at a time, and gains nothing from vectors.
pub(super) const SCALAR: usize = 40;

/// The cost of dividing integers by way of floats. A constant or a spare operand saves little beside it.
pub(super) const DIVISION: usize = 8;

/// Tells whether people compute in this type, so that its loops repay a copy for each instruction set.
pub(super) const fn is_common(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, Bool | U8 | I32 | I64 | BF16 | F32 | F64)
}

#[inline(always)]
fn run_loop<T: Element, const COST: usize>(body: impl FnOnce()) {
    if const { COST < SCALAR && is_common(T::DTYPE) } { vectorized(body) } else { body() }
}

/// As a function of its slices, this tells the compiler that they lie apart.
#[inline(always)]
fn update_pairs<T: Copy>(xs: &mut [T], ys: &[T], f: impl Fn(T, T) -> T) {
    let ys = &ys[..xs.len()];
    interleaved(xs.len(), |i| xs[i] = f(xs[i], ys[i]));
}

/// # Safety
/// Each method needs a row from [`Call::by_rows`] or [`Call::at_once`], with the role and the type that were given to that.
impl Row {
    #[inline(always)]
    unsafe fn run<T>(&self, number: usize) -> &[T] {
        // SAFETY: a run holds `len` elements, and nothing writes them.
        unsafe { slice::from_raw_parts(self.operands[number].cast(), self.len) }
    }

    #[inline(always)]
    unsafe fn constant<T>(&self, number: usize) -> T {
        // SAFETY: a constant holds one element.
        unsafe { self.operands[number].cast::<T>().read() }
    }

    /// Returns the result, which must also be an operand.
    #[inline(always)]
    unsafe fn elements<'a, T>(&self) -> &'a mut [T] {
        // SAFETY: the result is writable for `len` elements, which as an operand's are valid.
        unsafe { slice::from_raw_parts_mut(self.result.cast(), self.len) }
    }

    /// Has `body` write the result, and checks that it has.
    #[inline(always)]
    unsafe fn write<R>(&self, body: impl FnOnce(&mut Unwritten<'_, R>)) {
        // SAFETY: the result is writable for `len` elements, and no run shares them.
        Unwritten::complete(
            unsafe { slice::from_raw_parts_mut(self.result.cast(), self.len) },
            body,
        );
    }
}

impl Call<'_> {
    /// Widens `f16` to `f32`, by the CPU's own instructions.
    pub(super) fn widen_f16(self) -> Written {
        // SAFETY: it writes a run of `f32` from one of `f16`.
        unsafe { self.convert_by(widen_f16, [DType::F32, DType::F16]) }
    }

    /// Rounds to `f16`, likewise.
    pub(super) fn narrow_to_f16<S: Element>(self) -> Written {
        // SAFETY: it writes a run of `f16` from one of `S`.
        unsafe { self.convert_by(narrow_to_f16::<S>, [DType::F16, S::DTYPE]) }
    }

    /// Rounds floats towards zero.
    pub(super) fn truncate_to_i64<S: Element>(self) -> Written {
        // SAFETY: it writes a run of `i64` from one of `S`.
        unsafe { self.convert_by(truncate::<S>, [DType::I64, S::DTYPE]) }
    }

    /// Does arithmetic on `f16`, by the CPU's own conversions, with no pass through memory as `f32`.
    pub(super) fn combine_f16(self, arithmetic: Arithmetic) -> Written {
        // SAFETY: it writes a run of `f16` from two others, which lie apart from it.
        unsafe {
            self.by_rows(&[Run, Run], &[DType::F16; 3], &|row| {
                let starts = [row.result, row.operands[0], row.operands[1]];
                arithmetic.apply(starts.map(<*mut u8>::cast), row.len);
            })
        }
    }

    /// # Safety
    /// `convert` must write the first of two runs of `dtypes`, and only read the second.
    unsafe fn convert_by(self, convert: unsafe fn(&erased::Run), dtypes: [DType; 2]) -> Written {
        // SAFETY: the two runs lie apart, and have the types that the function takes.
        unsafe {
            self.by_rows(&[Run], &dtypes, &|row| {
                convert(&erased::Run::of(&[row.result, row.operands[0]], row.len));
            })
        }
    }

    /// Has `f` write the results of a whole run.
    #[inline(never)]
    pub(super) fn by_runs<T: Element>(self, f: &dyn Fn(&[T], &mut Unwritten<'_, T>)) -> Written {
        // SAFETY: the row is used as it is asked for.
        unsafe { self.by_rows(&[Run], &[T::DTYPE; 2], &|row| row.write(|out| f(row.run(0), out))) }
    }

    /// Has `f` write the results of two whole runs.
    #[inline(never)]
    pub(super) fn by_pair_runs<T: Element>(self, f: PairKernel<T>) -> Written {
        // SAFETY: the row is used as it is asked for.
        unsafe {
            self.by_rows(&[Run, Run], &[T::DTYPE; 3], &|row| {
                row.write(|out| f((row.run(0), row.run(1)), out));
            })
        }
    }

    /// Writes `f` of each element.
    #[inline(always)]
    pub(super) fn unary<T: Element, R: Element, const COST: usize>(
        self,
        f: impl Fn(T) -> R + Copy,
    ) -> Written {
        // SAFETY: the row is used as it is asked for.
        unsafe {
            self.at_once(&[Run], &[R::DTYPE, T::DTYPE], &move |rows| {
                let body = move || {
                    rows.for_each(
                        #[inline(always)]
                        |row| {
                            row.write(
                                #[inline(always)]
                                |out| _ = out.write(row.run(0), f),
                            )
                        },
                    )
                };
                // Samples of sound come as `i16`, and are widened before anything else is done.
                if const {
                    matches!(
                        (T::DTYPE, R::DTYPE),
                        (DType::I16, DType::I32 | DType::I64 | DType::F32 | DType::F64)
                    )
                } {
                    run_loop::<R, COST>(body);
                } else {
                    run_loop::<T, COST>(body);
                }
            })
        }
    }

    /// Writes `f` of each pair of elements.
    #[inline(always)]
    pub(super) fn binary<T: Element, R: Element, const COST: usize>(
        self,
        f: impl Fn(T, T) -> R + Copy,
    ) -> Written {
        let dtypes = &[R::DTYPE, T::DTYPE, T::DTYPE];
        // SAFETY: each row is used as it is asked for.
        unsafe {
            if const { COST <= CHEAP && (is_common(T::DTYPE) || T::DTYPE.is_integer()) }
                && self.has_roles(&[Run, Constant])
            {
                return self.at_once(&[Run, Constant], dtypes, &move |rows| {
                    run_loop::<T, COST>(move || {
                        rows.for_each(
                            #[inline(always)]
                            |row| {
                                let y = row.constant(1);
                                row.write(
                                    #[inline(always)]
                                    |out| _ = out.write(row.run(0), move |x| f(x, y)),
                                );
                            },
                        );
                    });
                });
            }
            self.by_rows(&[Run, Run], dtypes, &move |row| {
                run_loop::<T, COST>(move || {
                    row.write(
                        #[inline(always)]
                        |out| _ = out.write_pairs((row.run(0), row.run(1)), f),
                    );
                });
            })
        }
    }

    /// Writes `f` of each triple of elements.
    #[inline(always)]
    pub(super) fn ternary<S: Element, T: Element, const COST: usize>(
        self,
        f: impl Fn(S, T, T) -> T + Copy,
    ) -> Written {
        let dtypes = &[T::DTYPE, S::DTYPE, T::DTYPE, T::DTYPE];
        // SAFETY: each row is used as it is asked for.
        unsafe {
            if const { COST <= CHEAP && is_common(T::DTYPE) }
                && self.has_roles(&[Run, Constant, Constant])
            {
                return self.by_rows(&[Run, Constant, Constant], dtypes, &move |row| {
                    vectorized(move || {
                        let y = row.constant(1);
                        let z = row.constant(2);
                        row.write(
                            #[inline(always)]
                            |out| _ = out.write(row.run(0), move |x| f(x, y, z)),
                        );
                    });
                });
            }
            self.by_rows(&[Run, Run, Run], dtypes, &move |row| {
                run_loop::<T, COST>(move || {
                    let runs = (row.run(0), row.run(1), row.run(2));
                    row.write(
                        #[inline(always)]
                        |out| out.write_triples(runs, f),
                    );
                });
            })
        }
    }

    /// Like [`binary`](Self::binary), with loops for a result in place of either operand, and for a
    /// constant on either side.
    #[inline(always)]
    pub(super) fn operator<T: Element, const COMMUTES: bool>(
        self,
        f: impl Fn(T, T) -> T + Copy,
    ) -> Written {
        if const { !is_common(T::DTYPE) } {
            return self.binary::<T, T, 1>(f);
        }
        match (self.role(0), self.role(1)) {
            (Role::Result, _) | (Run, Run | Constant) => self.led_by_first(f),
            _ => self.swapped(|call| {
                if const { COMMUTES } {
                    call.led_by_first(f)
                } else {
                    call.led_by_first(move |y, x| f(x, y))
                }
            }),
        }
    }

    fn led_by_first<T: Element>(self, f: impl Fn(T, T) -> T + Copy) -> Written {
        let dtypes = &[T::DTYPE; 3];
        // SAFETY: each row is used as it is asked for, and its result holds elements from the start.
        unsafe {
            match (self.role(0), self.role(1)) {
                (Role::Result, Constant) => {
                    self.by_rows(&[Role::Result, Constant], dtypes, &move |row| {
                        vectorized(move || {
                            let y = row.constant(1);
                            let xs = row.elements();
                            interleaved(xs.len(), |i| xs[i] = f(xs[i], y));
                        });
                    })
                }
                (Role::Result, Run) => self.by_rows(&[Role::Result, Run], dtypes, &move |row| {
                    vectorized(move || update_pairs(row.elements(), row.run(1), f));
                }),
                _ => self.binary::<T, T, 1>(f),
            }
        }
    }
}
