//! Handing a kernel to the engine, which calls it on blocks of tensors of any dtype and layout.

use nd_index::erased::{Access, Rows, Run, Stream, UNCACHED, for_each_block, split_run};
use nd_index::{DType, Layout, Order, Result, threads};

use super::Input;
use super::call::{Call, Kernel, MAX_ARITY, Slot};
use crate::Tensor;

/// Returns what `kernel` makes of `operands`, broadcast, as a tensor of `dtype`.
#[inline(always)]
pub(super) fn traverse(
    dtype: DType,
    cost: usize,
    operands: &mut [&mut Input<'_>],
    kernel: Kernel<'_>,
) -> Result<Tensor> {
    let layout_of = |number: usize| operands[number].layout();
    let lead = operands.iter().position(|operand| operand.rank() > 0).unwrap_or(0);
    let mut are_alike = true;
    for operand in &operands[lead + 1..] {
        are_alike &= operand.rank() == 0 || operand.layout() == layout_of(lead);
    }
    let flat_len = if are_alike { dense_len(layout_of(lead)) } else { None };
    let planned = match flat_len {
        Some(_) => None,
        None => {
            let layouts: [_; MAX_ARITY] =
                std::array::from_fn(|number| layout_of(number.min(operands.len() - 1)));
            Some(Layout::elementwise(&layouts[..operands.len()])?)
        }
    };
    let mut lender = None;
    for number in 0..operands.len() {
        // Asking an owner whether it is the only one costs most, so that comes last.
        let operand = &operands[number];
        let fits = !matches!(operand, Input::Borrowed(_))
            && operand.dtype() == dtype
            && operand.shape() == planned.as_ref().unwrap_or(operands[lead].layout()).shape()
            && operand.suits_result();
        if fits && operands[number].is_spare() {
            lender = Some(number);
            break;
        }
    }
    let layout = planned.as_ref().unwrap_or(operands[lead].layout());
    let len = flat_len.unwrap_or_else(|| layout.len());
    let pass = Pass { dtype, cost, len, are_alike: flat_len.is_some(), operands, lender, kernel };
    match lender {
        Some(lender) => {
            let target = &**pass.operands[lender];
            // SAFETY: the target reaches no element twice, and its only owner is borrowed mutably. So no other operand
            // shares its memory, and nothing else sees it change.
            unsafe { pass.run(target.first(), target.layout()) };
            Ok(target.clone())
        }
        // SAFETY: the layout is dense and the operands broadcast to it. Its memory is new, and each call
        // of the kernel writes all of its block.
        None => unsafe { Tensor::build(dtype, layout, len, |first| pass.run(first, layout)) },
    }
}

/// Returns the number of elements, if they lie with no gaps.
#[inline(always)]
fn dense_len(layout: &Layout) -> Option<usize> {
    layout.contiguous_len(Order::C).or_else(|| layout.is_dense().then(|| layout.len()))
}

struct Pass<'a, 'b, 'c> {
    dtype: DType,
    cost: usize,
    len: usize,
    /// Whether each operand has rank 0 or the result's layout, which is dense.
    are_alike: bool,
    operands: &'a [&'b mut Input<'c>],
    lender: Option<usize>,
    kernel: Kernel<'a>,
}

impl Pass<'_, '_, '_> {
    /// Returns where an operand starts. The last stands in for any after it.
    #[inline(always)]
    fn slot(&self, number: usize) -> Slot {
        let operand = &**self.operands[number.min(self.operands.len() - 1)];
        let is_single = if self.are_alike { operand.rank() == 0 } else { operand.len() == 1 };
        Slot {
            start: operand.first(),
            pitch: 0,
            dtype: operand.dtype(),
            is_constant: is_single && self.len > 1,
        }
    }

    /// # Safety
    /// `layout` must reach no element twice, and the operands must broadcast to it. Its elements at `first` must be
    /// writable, and apart from each operand but the lender, which they are.
    #[inline(always)]
    unsafe fn run(&self, first: *mut u8, layout: &Layout) {
        let result = Slot { start: first, pitch: 0, dtype: self.dtype, is_constant: false };
        let all = [self.slot(0), self.slot(1), self.slot(2)];
        let slots = &all[..self.operands.len()];
        let widest = all.iter().fold(self.dtype.size(), |size, slot| size.max(slot.dtype.size()));
        let work = threads::work(self.len, self.cost, widest);
        // SAFETY: where they are alike, an operand is one element, or lies as the result does, in one run.
        unsafe {
            if self.len == 0 {
            } else if self.are_alike && !threads::repay(work) {
                (self.kernel)(Call::new(result, slots, self.len));
            } else if self.are_alike && self.len * widest < UNCACHED / (slots.len() + 1) {
                self.run_in_parts(result, &all, work);
            } else {
                self.run_on_engine(result, &all, layout);
            }
        }
    }

    /// Shares one run among threads. One that fits the cache needs no plan.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with the slots of the whole result and operands, which must be alike.
    #[inline(never)]
    unsafe fn run_in_parts(&self, result: Slot, &slots: &[Slot; MAX_ARITY], work: usize) {
        let kernel = self.kernel;
        let arity = self.operands.len();
        split_run(result.start, result.dtype.size(), self.len, work, move |part| {
            let moved = slots.map(|slot| slot.part(0, part.start));
            // SAFETY: the parts lie within the run, and apart from each other.
            kernel(unsafe { Call::new(result.part(0, part.start), &moved[..arity], part.len()) });
        });
    }

    /// # Safety
    /// As for [`run`](Self::run), with the slots of the whole result and operands.
    #[inline(never)]
    unsafe fn run_on_engine(&self, result: Slot, &slots: &[Slot; MAX_ARITY], layout: &Layout) {
        let access = if self.lender.is_some() { Access::Update } else { Access::Write };
        let mut streams =
            [Stream::erased(result.start, result.dtype, layout, access); MAX_ARITY + 1];
        let mut count = 1;
        // The stream of each operand, unless it is one element. A lender's is the result's.
        let mut sources = [None; MAX_ARITY];
        // Only the last stream can be a row constant, so one that may be goes there.
        let is_column = |operand: &Tensor| operand.shape().last() == Some(&1);
        let order = if self.operands.len() == 2 && is_column(self.operands[0]) {
            [1, 0, 2]
        } else {
            [0, 1, 2]
        };
        for &number in &order[..self.operands.len()] {
            let slot = slots[number];
            let operand = &self.operands[number];
            if self.lender == Some(number) {
                sources[number] = Some(0);
            } else if !slot.is_constant {
                sources[number] = Some(count);
                streams[count] =
                    Stream::erased(slot.start, slot.dtype, operand.layout(), Access::Read);
                count += 1;
            }
        }

        let kernel = self.kernel;
        let arity = self.operands.len();
        // It holds copies, so that another thread finds all that it needs in a few cache lines.
        let call = move |run: &Run, rows: &Rows| {
            let in_block = |slot: Slot, stream: usize| Slot {
                start: run.ptrs[stream],
                pitch: rows.pitches[stream],
                is_constant: rows.has_row_constant && stream + 1 == count,
                ..slot
            };
            let slot = |number: usize| {
                sources[number].map_or(slots[number], |stream| in_block(slots[number], stream))
            };
            let moved = [slot(0), slot(1), slot(2)];
            // SAFETY: in each row, the engine gives a valid run of each stream, or one element of a row constant.
            kernel(unsafe {
                Call::of_rows(in_block(result, 0), &moved[..arity], rows.count, run.len)
            });
        };
        // SAFETY: the streams broadcast to the result, which reaches no element twice and lies apart from the others. They are
        // plain data, so any thread may run the kernel.
        unsafe {
            for_each_block(
                layout.shape(),
                &streams[..count],
                arity == 2 && count > 1,
                self.cost,
                &call,
            )
        }
    }
}
