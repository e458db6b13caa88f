//! One call of a kernel: some rows of the result, and the same rows of each operand. Each row is a run.
//!
//! A [`Call`] is made with `unsafe`, and is then safe to use. Nothing here is generic over an element
//! type: the [`loops`](super::loops) are.

use std::mem::MaybeUninit;

use nd_index::DType;
use nd_index::kernel::{Grid, move_block};

use crate::dtypes::signless;

/// The most operands of a row.
pub(super) const MAX_ARITY: usize = 3;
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

/// What an operand is, in each row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A whole run, apart from the result.
    Run,
    /// One element, which stands for them all.
    Constant,
    /// The result itself, which so holds valid elements already.
    Result,
}

/// Where one row of a call starts.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) result: *mut u8,
    pub(super) operands: [*mut u8; MAX_ARITY],
    pub(super) len: usize,
}

/// The rows of a call.
pub(super) struct Rows {
    first: Row,
    /// The bytes from one row to the next, in the result and in each operand.
    result_pitch: isize,
    pitches: [isize; MAX_ARITY],
    count: usize,
}

impl Rows {
    #[inline(always)]
    pub(super) fn for_each(&self, kernel: impl Fn(&Row)) {
        let Self { first: mut row, result_pitch, pitches: [x_pitch, y_pitch, z_pitch], count } =
            *self;
        for _ in 0..count {
            kernel(&row);
            let [x, y, z] = row.operands;
            row.result = row.result.wrapping_offset(result_pitch);
            row.operands = [
                x.wrapping_offset(x_pitch),
                y.wrapping_offset(y_pitch),
                z.wrapping_offset(z_pitch),
            ];
        }
    }
}

/// The proof that a call's result has been written.
pub(super) struct Written(());

pub(super) type Kernel<'a> = &'a (dyn Fn(Call<'_>) -> Written + Sync);

#[repr(align(64))]
struct Room {
    _bytes: [u8; PIECE],
}

impl Slot {
    #[inline(always)]
    fn row(self, row: usize) -> *mut u8 {
        self.start.wrapping_offset(row as isize * self.pitch)
    }

    /// Returns the part of one row from its element `count` on.
    #[inline]
    pub(super) fn part(self, row: usize, count: usize) -> Self {
        let bytes = if self.is_constant { 0 } else { count * self.dtype.size() };
        Self { start: self.row(row).wrapping_add(bytes), ..self }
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

    #[inline]
    pub(super) fn role(&self, number: usize) -> Role {
        match self.operands[number] {
            Slot { is_constant: true, .. } => Role::Constant,
            Slot { start, .. } if start == self.result.start => Role::Result,
            _ => Role::Run,
        }
    }

    /// Tells whether the operands have these roles.
    #[inline]
    pub(super) fn has_roles(&self, roles: &[Role]) -> bool {
        roles.len() == self.operands.len()
            && (0..roles.len()).all(|number| self.role(number) == roles[number])
    }

    /// Calls `kernel` on rows whose operands have `roles`. If those are all runs, any call can be made to fit.
    /// `dtypes` are those of the result and the operands, or integers of the same widths.
    ///
    /// # Safety
    /// `kernel` must write all of each row's result.
    #[inline(never)]
    pub(super) unsafe fn by_rows(
        self,
        roles: &[Role],
        dtypes: &[DType],
        kernel: &dyn Fn(&Row),
    ) -> Written {
        // Copying a row that has only just been stored would stall a small operation.
        let each = |rows: &Rows| {
            if rows.count == 1 { kernel(&rows.first) } else { rows.for_each(kernel) }
        };
        // SAFETY: the kernel gets each row.
        unsafe { self.at_once(roles, dtypes, &each) }
    }

    /// Like [`by_rows`](Self::by_rows), for a kernel so cheap that it would notice a call for each row.
    ///
    /// # Safety
    /// `kernel` must write all of the result.
    #[inline(never)]
    pub(super) unsafe fn at_once(
        self,
        roles: &[Role],
        dtypes: &[DType],
        kernel: &dyn Fn(&Rows),
    ) -> Written {
        if !self.has_roles(roles) {
            assert!(
                roles.len() == self.operands.len() && roles.iter().all(|&role| role == Role::Run)
            );
            // SAFETY: it is the same kernel.
            return self.staged(&|call| unsafe { call.at_once(roles, dtypes, kernel) });
        }
        let holds = |slot: &Slot, dtype: DType| {
            slot.dtype == dtype || signless(slot.dtype) == signless(dtype)
        };
        assert!(holds(&self.result, dtypes[0]));
        let Slot { start, pitch, .. } = self.result;
        let mut rows = Rows {
            first: Row { result: start, operands: [start; MAX_ARITY], len: self.len },
            result_pitch: pitch,
            pitches: [0; MAX_ARITY],
            count: self.rows,
        };
        for (number, operand) in self.operands.iter().enumerate() {
            assert!(holds(operand, dtypes[number + 1]));
            rows.first.operands[number] = operand.start;
            rows.pitches[number] = operand.pitch;
        }
        kernel(&rows);
        Written(())
    }

    /// Calls `kernel` with the two operands in the other order.
    #[inline]
    pub(super) fn swapped(self, kernel: impl FnOnce(Call<'_>) -> Written) -> Written {
        kernel(Call { operands: &[self.operands[1], self.operands[0]], ..self })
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
                slots[number] = if self.role(number) == Role::Run {
                    from
                } else {
                    Slot { start: room, is_constant: false, ..from }
                };
                // SAFETY: the room holds a piece, and the first piece is the longest. Each copy reads
                // the operand's own elements, or what has been put in the room.
                unsafe {
                    if from.is_constant && start == 0 && (row == 0 || from.pitch != 0) {
                        let element = Grid { start: from.start, row_stride: 0, col_stride: 0 };
                        move_block(size, Grid::by_rows(room, len), element, 1, len);
                    } else if self.role(number) == Role::Result {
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
            // reads it. An operand that needs no room is still either exactly the result, or apart from it.
            unsafe {
                for ((slot, operand), room) in slots.iter_mut().zip(self.operands).zip(&mut *rooms)
                {
                    if operand.dtype == wide {
                        *slot = operand.part(row, start);
                        continue;
                    }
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
}
