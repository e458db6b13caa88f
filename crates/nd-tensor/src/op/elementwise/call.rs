//! One call of a kernel: some rows of the result, and the same rows of each operand. Each row is a run.
//!
//! A [`Call`] is made with `unsafe`, and is then safe to use. Its loops check the element types.

use std::mem::MaybeUninit;
use std::slice;

use nd_index::erased::{Run, narrow_to_f16, widen_f16};
use nd_index::kernel::{PairKernel, Unwritten, interleaved};
use nd_index::simd::vectorized;
use nd_index::{DType, Element};

/// The most operands of a row.
pub(super) const MAX_ARITY: usize = 3;
/// Up to this cost, a constant operand repays a loop of its own.
const CHEAP: usize = 2;
/// From this cost on, a function calls a library for each element, and gains nothing from vectors.
const SCALAR: usize = 40;
/// The bytes of one piece of an operand. A few such stay in the first-level cache.
const PIECE: usize = 4096;

/// Where a run lies.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) start: *mut u8,
    /// The bytes from one row to the next.
    pub(super) pitch: isize,
    pub(super) dtype: DType,
    /// Whether each row is one element, which stands for them all.
    pub(super) is_constant: bool,
}

// SAFETY: a slot is only an address. `Call::new` says what following it needs.
unsafe impl Sync for Slot {}

pub(super) struct Call<'a> {
    result: Slot,
    operands: &'a [Slot],
    rows: usize,
    len: usize,
}

/// The number of one of a call's rows. Only that call's `write` or `update` makes one.
#[derive(Clone, Copy)]
struct Row(usize);

/// The proof that a call's result has been written.
pub(super) struct Written(());

pub(super) type Kernel<'a> = &'a (dyn Fn(Call<'_>) -> Written + Sync);

#[repr(align(64))]
struct Room {
    _bytes: [u8; PIECE],
}

/// Tells whether people compute in this type, so that its loops repay a copy for each instruction set.
const fn is_common(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, Bool | U8 | I32 | I64 | BF16 | F32 | F64)
}

#[inline(always)]
fn run_loop<T: Element, const COST: usize>(body: impl FnOnce()) {
    if const { COST < SCALAR && is_common(T::DTYPE) } { vectorized(body) } else { body() }
}

#[inline(always)]
fn write_each<T: Element, R, const COST: usize>(
    xs: &[T],
    out: &mut Unwritten<'_, R>,
    f: impl Fn(T) -> R,
) {
    run_loop::<T, COST>(move || _ = out.write(xs, f));
}

/// As a function of its slices, this tells the compiler that they lie apart.
#[inline(always)]
fn update_pairs<T: Copy>(xs: &mut [T], ys: &[T], f: impl Fn(T, T) -> T) {
    let ys = &ys[..xs.len()];
    interleaved(xs.len(), |i| xs[i] = f(xs[i], ys[i]));
}

impl Slot {
    #[inline(always)]
    fn row<T>(self, row: usize) -> *mut T {
        self.start.wrapping_offset(row as isize * self.pitch).cast()
    }

    /// Returns the part of one row from its element `count` on.
    #[inline]
    pub(super) fn part(self, row: usize, count: usize) -> Self {
        let bytes = if self.is_constant { 0 } else { count * self.dtype.size() };
        Self { start: self.row::<u8>(row).wrapping_add(bytes), ..self }
    }

    fn in_room(self, room: &mut MaybeUninit<Room>, dtype: DType) -> Self {
        Self { start: room.as_mut_ptr().cast(), dtype, ..self }
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// For `'a`, the result must be writable for `len` elements, of which there must be some. Each
    /// operand must hold that many valid elements, or one if it is constant. It must either be exactly
    /// the result, or lie apart from it. Nothing else may write an operand, or use the result.
    #[inline]
    pub(super) unsafe fn new(result: Slot, operands: &'a [Slot], len: usize) -> Self {
        Self { result, operands, rows: 1, len }
    }

    /// # Safety
    /// Each of the rows must be as [`new`](Self::new) requires, and those of the result must lie apart.
    #[inline]
    pub(super) unsafe fn of_rows(
        result: Slot,
        operands: &'a [Slot],
        rows: usize,
        len: usize,
    ) -> Self {
        Self { result, operands, rows, len }
    }

    /// Returns the dtypes of the first operand and of the result.
    pub(super) fn dtypes(&self) -> (DType, DType) {
        (self.operands[0].dtype, self.result.dtype)
    }

    fn is_result(&self, number: usize) -> bool {
        self.operands[number].start == self.result.start
    }

    /// Tells whether an operand is a whole run, apart from the result.
    fn is_run(&self, number: usize) -> bool {
        !self.operands[number].is_constant && !self.is_result(number)
    }

    /// Returns the function that gives an operand's run in each row.
    #[inline]
    fn runs<T: Element>(&self, number: usize) -> impl Fn(Row) -> &'a [T] + use<'a, T> {
        let slot = self.operands[number];
        let len = self.len;
        assert!(slot.dtype == T::DTYPE && self.is_run(number));
        // SAFETY: each of the call's rows holds `len` elements of this type, apart from the result.
        move |Row(row)| unsafe { slice::from_raw_parts(slot.row(row), len) }
    }

    /// Returns the function that gives an operand's value in each row, if it is constant along them.
    #[inline]
    fn constants<T: Element>(&self, number: usize) -> Option<impl Fn(Row) -> T + use<T>> {
        let slot = self.operands[number];
        assert!(slot.dtype == T::DTYPE);
        // SAFETY: each of the call's rows holds an element of this type.
        slot.is_constant.then_some(move |Row(row)| unsafe { slot.row::<T>(row).read() })
    }

    /// Has `body` write each row of the result, and checks that it has.
    #[inline(always)]
    fn write<R: Element>(self, body: impl Fn(Row, &mut Unwritten<'_, R>)) -> Written {
        assert!(self.result.dtype == R::DTYPE);
        for row in 0..self.rows {
            // SAFETY: the row is writable for `len` elements of this type, and `runs` lends no operand
            // that shares them.
            let slots = unsafe { slice::from_raw_parts_mut(self.result.row(row), self.len) };
            Unwritten::complete(slots, |out| body(Row(row), out));
        }
        Written(())
    }

    /// Has `body` change each row of the first operand, which is the result.
    #[inline]
    fn update<T: Element>(self, body: impl Fn(Row, &mut [T])) -> Written {
        let slot = self.operands[0];
        assert!(
            self.is_result(0)
                && !slot.is_constant
                && slot.dtype == T::DTYPE
                && self.result.dtype == T::DTYPE
        );
        for row in 0..self.rows {
            // SAFETY: as an operand, the result already holds valid elements, and `runs` does not lend it.
            body(Row(row), unsafe { slice::from_raw_parts_mut(self.result.row(row), self.len) });
        }
        Written(())
    }

    /// Calls `kernel` so that each operand is a whole run, apart from the result.
    #[inline(always)]
    fn plainly(self, kernel: impl Fn(Call<'_>) -> Written) -> Written {
        if self.has_only_runs() { kernel(self) } else { self.staged(&kernel) }
    }

    #[inline(never)]
    fn has_only_runs(&self) -> bool {
        self.operands.iter().all(|slot| !slot.is_constant && slot.start != self.result.start)
    }

    /// Lists the row, the start and the length of each piece, for elements of up to `size` bytes.
    fn pieces(&self, size: usize) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
        let len = self.len;
        let of_row = move |row| {
            (0..len)
                .step_by(PIECE / size)
                .map(move |start| (row, start, (len - start).min(PIECE / size)))
        };
        (0..self.rows).flat_map(of_row)
    }

    /// Calls `kernel` on pieces, with each constant spread over one and each lender copied to one.
    #[inline(never)]
    fn staged(self, kernel: &dyn Fn(Call<'_>) -> Written) -> Written {
        let mut rooms = [const { MaybeUninit::<Room>::uninit() }; MAX_ARITY];
        let widest = self.operands.iter().fold(1, |size, slot| size.max(slot.dtype.size()));
        for (row, start, len) in self.pieces(widest) {
            let mut slots = [self.result; MAX_ARITY];
            for (number, operand) in self.operands.iter().enumerate() {
                let from = operand.part(row, start);
                let size = from.dtype.size();
                let room = rooms[number].as_mut_ptr().cast::<u8>();
                slots[number] = if self.is_run(number) {
                    from
                } else {
                    Slot { start: room, is_constant: false, ..from }
                };
                // SAFETY: the room holds a piece, and the first piece is the longest. Each copy reads
                // the operand's own elements, or what has been put in the room.
                unsafe {
                    if from.is_constant && start == 0 && (row == 0 || from.pitch != 0) {
                        room.copy_from_nonoverlapping(from.start, size);
                        for done in
                            (0..usize::BITS).map(|step| 1 << step).take_while(|&done| done < len)
                        {
                            room.add(done * size)
                                .copy_from_nonoverlapping(room, done.min(len - done) * size);
                        }
                    } else if !from.is_constant && self.is_result(number) {
                        room.copy_from_nonoverlapping(from.start, len * size);
                    }
                }
            }
            // SAFETY: each slot is this piece of a run that lies apart from the result, or a filled room.
            kernel(unsafe {
                Call::new(self.result.part(row, start), &slots[..self.operands.len()], len)
            });
        }
        Written(())
    }

    /// Calls `kernel` on pieces with operands of `wide` and a result of `result`. `convert` changes types.
    #[inline(never)]
    pub(super) fn through(
        self,
        wide: DType,
        result: DType,
        convert: fn(Call<'_>) -> Written,
        kernel: &dyn Fn(Call<'_>) -> Written,
    ) -> Written {
        let mut rooms = [const { MaybeUninit::<Room>::uninit() }; MAX_ARITY + 1];
        let [result_room, rooms @ ..] = &mut rooms;
        for (row, start, len) in self.pieces(wide.size().max(result.size())) {
            let target = self.result.part(row, start);
            let mut slots = [target; MAX_ARITY];
            // SAFETY: each room holds a piece of its type, and is written by one call before the next
            // reads it. All of a piece's operands are in their rooms before its result is written.
            unsafe {
                for ((slot, operand), room) in slots.iter_mut().zip(self.operands).zip(&mut *rooms)
                {
                    *slot = operand.in_room(room, wide);
                    let [to, from] = [*slot, operand.part(row, start)]
                        .map(|slot| Slot { is_constant: false, ..slot });
                    convert(Call::new(to, &[from], if operand.is_constant { 1 } else { len }));
                }
                let slots = &slots[..self.operands.len()];
                if result == target.dtype {
                    kernel(Call::new(target, slots, len));
                } else {
                    let computed = target.in_room(result_room, result);
                    kernel(Call::new(computed, slots, len));
                    convert(Call::new(target, &[computed], len));
                }
            }
        }
        Written(())
    }

    /// Converts between `f16` and `f32`, by the CPU's own instructions.
    pub(super) fn convert_f16(self) -> Written {
        self.plainly(
            #[inline(never)]
            |call| {
                for row in 0..call.rows {
                    let run = Run::of(&[call.result.row(row), call.operands[0].row(row)], call.len);
                    // SAFETY: the two runs lie apart, and have the types that each function takes.
                    unsafe {
                        match call.dtypes() {
                            (DType::F16, DType::F32) => widen_f16(&run),
                            (DType::F32, DType::F16) => narrow_to_f16(&run),
                            dtypes => unreachable!("{dtypes:?} are not f16 and f32"),
                        }
                    }
                }
                Written(())
            },
        )
    }

    /// Has `f` write the results of a whole run.
    pub(super) fn by_runs<T: Element>(self, f: impl Fn(&[T], &mut Unwritten<'_, T>)) -> Written {
        self.plainly(
            #[inline(never)]
            |call| {
                let xs = call.runs(0);
                call.write(|row, out| f(xs(row), out))
            },
        )
    }

    /// Has `f` write the results of two whole runs.
    pub(super) fn by_pair_runs<T: Element>(self, f: PairKernel<T>) -> Written {
        self.plainly(|call| {
            let xs = call.runs(0);
            let ys = call.runs(1);
            call.write(|row, out| f((xs(row), ys(row)), out))
        })
    }

    /// Writes `f` of each element.
    pub(super) fn unary<T: Element, R: Element, const COST: usize>(
        self,
        f: impl Fn(T) -> R + Copy,
    ) -> Written {
        self.plainly(
            #[inline(never)]
            |call| {
                let xs = call.runs(0);
                call.write(|row, out| write_each::<_, _, COST>(xs(row), out, f))
            },
        )
    }

    /// Writes `f` of each pair of elements.
    pub(super) fn binary<T: Element, R: Element, const COST: usize>(
        self,
        f: impl Fn(T, T) -> R + Copy,
    ) -> Written {
        if const { COST <= CHEAP && is_common(T::DTYPE) }
            && self.is_run(0)
            && let Some(ys) = self.constants(1)
        {
            let xs = self.runs(0);
            // A column's rows may be short, so the instruction set is chosen once for them all.
            return vectorized(move || {
                self.write(
                    #[inline(always)]
                    |row, out| {
                        let y = ys(row);
                        out.write(xs(row), move |x| f(x, y));
                    },
                )
            });
        }
        self.plainly(
            #[inline(never)]
            |call| {
                let xs = call.runs(0);
                let ys = call.runs(1);
                call.write(|row, out| {
                    let pairs = (xs(row), ys(row));
                    run_loop::<T, COST>(move || _ = out.write_pairs(pairs, f));
                })
            },
        )
    }

    /// Writes `f` of each triple of elements.
    pub(super) fn ternary<S: Element, T: Element, const COST: usize>(
        self,
        f: impl Fn(S, T, T) -> T + Copy,
    ) -> Written {
        if const { COST <= CHEAP && is_common(T::DTYPE) }
            && self.is_run(0)
            && let Some((ys, zs)) = self.constants(1).zip(self.constants(2))
        {
            let xs = self.runs(0);
            return self.write(|row, out| {
                let y = ys(row);
                let z = zs(row);
                write_each::<_, _, COST>(xs(row), out, move |x| f(x, y, z));
            });
        }
        self.plainly(
            #[inline(never)]
            |call| {
                let xs = call.runs(0);
                let ys = call.runs(1);
                let zs = call.runs(2);
                call.write(|row, out| {
                    let triples = (xs(row), ys(row), zs(row));
                    run_loop::<T, COST>(move || out.write_triples(triples, f));
                })
            },
        )
    }

    /// Like [`binary`](Self::binary), with loops for a result in place of either operand, and for a
    /// constant on either side.
    pub(super) fn operator<T: Element, const COMMUTES: bool>(
        self,
        f: impl Fn(T, T) -> T + Copy,
    ) -> Written {
        if const { !is_common(T::DTYPE) } {
            return self.binary::<T, T, 1>(f);
        }
        if self.is_result(0) || !self.is_result(1) && !self.operands[0].is_constant {
            return self.led_by_first(f);
        }
        let swapped = Call { operands: &[self.operands[1], self.operands[0]], ..self };
        if const { COMMUTES } {
            swapped.led_by_first(f)
        } else {
            swapped.led_by_first(move |y, x| f(x, y))
        }
    }

    fn led_by_first<T: Element>(self, f: impl Fn(T, T) -> T + Copy) -> Written {
        if !self.is_result(0) || self.is_result(1) {
            return self.binary::<T, T, 1>(f);
        }
        match self.constants(1) {
            Some(ys) => self.update(|row, xs| {
                let y = ys(row);
                vectorized(move || interleaved(xs.len(), |i| xs[i] = f(xs[i], y)));
            }),
            None => {
                let ys = self.runs(1);
                self.update(|row, xs| {
                    let ys = ys(row);
                    vectorized(move || update_pairs(xs, ys, f));
                })
            }
        }
    }
}
