//! Handing a kernel to the engine, which calls it on runs of tensors of any dtype and layout.

use nd_index::erased::{Access, Run, Stream, Visit, for_each};
use nd_index::{DType, Layout, Order, Result, threads};

use super::Input;
use super::call::{Call, Kernel, MAX_ARITY, Slot};
use crate::Tensor;

/// Where a kernel finds an operand.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It is one element, at the start of its tensor.
    Constant,
    /// It is the result, whose memory it has lent.
    Result,
    /// It is this one of the engine's streams.
    Stream(usize),
}

/// Returns what `kernel` makes of `operands`, broadcast, as a tensor of `dtype`.
#[inline]
pub(super) fn traverse(
    dtype: DType,
    cost: usize,
    operands: &mut [&mut Input<'_>],
    kernel: Kernel<'_>,
) -> Result<Tensor> {
    let shape_of = |number: usize| operands[number].layout();
    let lead = (0..operands.len()).find(|&number| operands[number].rank() > 0).unwrap_or(0);
    let are_alike =
        operands.iter().all(|operand| operand.rank() == 0 || operand.layout() == shape_of(lead));
    let (layout, len) = match shape_of(lead).contiguous_len(Order::C).filter(|_| are_alike) {
        Some(len) => (shape_of(lead).clone(), len),
        None => {
            let layouts: [_; MAX_ARITY] =
                std::array::from_fn(|number| shape_of(number.min(operands.len() - 1)));
            let layout = Layout::elementwise(&layouts[..operands.len()])?;
            let len = layout.len();
            (layout, len)
        }
    };
    let lends = |operand: &mut &mut Input<'_>| {
        operand.is_spare()
            && operand.dtype() == dtype
            && operand.shape() == layout.shape()
            && operand.layout().is_dense()
    };
    let lender = operands.iter_mut().position(lends);
    let pass = Pass { dtype, cost, len, operands, lender, kernel };
    match lender {
        Some(lender) => {
            let target = &**pass.operands[lender];
            // SAFETY: the target is dense, and its only owner is borrowed mutably. So no other operand
            // shares its memory, and nothing else sees it change.
            unsafe { pass.run(target.first(), target.layout()) };
            Ok(target.clone())
        }
        // SAFETY: the layout is dense and the operands broadcast to it. Its memory is new, and each call
        // of the kernel writes all of its run.
        None => unsafe { Tensor::build(dtype, &layout, len, |first| pass.run(first, &layout)) },
    }
}

struct Pass<'a, 'b, 'c> {
    dtype: DType,
    cost: usize,
    len: usize,
    operands: &'a [&'b mut Input<'c>],
    lender: Option<usize>,
    kernel: Kernel<'a>,
}

impl Pass<'_, '_, '_> {
    /// # Safety
    /// `layout` must be dense, and the operands must broadcast to it. Its elements at `first` must be
    /// writable, and apart from each operand but the lender, which they are.
    #[inline]
    unsafe fn run(&self, first: *mut u8, layout: &Layout) {
        let result = Slot { start: first, dtype: self.dtype, is_constant: false };
        let mut slots = [result; MAX_ARITY];
        let mut is_flat = !threads::repay(self.len.saturating_mul(self.cost));
        for (slot, operand) in slots.iter_mut().zip(self.operands) {
            let is_alike = operand.layout() == layout;
            *slot = Slot {
                start: operand.first(),
                dtype: operand.dtype(),
                is_constant: !is_alike && self.len > 1 && operand.len() == 1,
            };
            is_flat &= is_alike || slot.is_constant || self.len == 1;
        }
        let slots = &slots[..self.operands.len()];
        // SAFETY: a flat operand is one element, or lies as the result does, in one run from its start.
        unsafe {
            if self.len == 0 {
            } else if is_flat {
                (self.kernel)(Call::new(result, slots, self.len));
            } else {
                self.run_on_engine(result, slots, layout);
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), with the slots of the whole result and operands.
    #[inline(never)]
    unsafe fn run_on_engine(&self, result: Slot, slots: &[Slot], layout: &Layout) {
        let access = if self.lender.is_some() { Access::Update } else { Access::Write };
        let mut streams =
            [Stream::erased(result.start, result.dtype, layout, access); MAX_ARITY + 1];
        let mut count = 1;
        let mut sources = [Source::Constant; MAX_ARITY];
        for (number, (slot, operand)) in slots.iter().zip(self.operands).enumerate() {
            if self.lender == Some(number) {
                sources[number] = Source::Result;
            } else if !slot.is_constant {
                sources[number] = Source::Stream(count);
                streams[count] =
                    Stream::erased(slot.start, slot.dtype, operand.layout(), Access::Read);
                count += 1;
            }
        }

        let kernel = self.kernel;
        let call = |run: &Run, is_last_constant: bool| {
            let mut moved = [result; MAX_ARITY];
            for ((moved, &slot), &source) in moved.iter_mut().zip(slots).zip(&sources) {
                *moved = match source {
                    Source::Constant => slot,
                    Source::Result => Slot { start: run.ptrs[0], ..slot },
                    Source::Stream(i) => Slot {
                        start: run.ptrs[i],
                        is_constant: is_last_constant && i + 1 == count,
                        ..slot
                    },
                };
            }
            // SAFETY: the engine gives a valid run of each stream, or one element of a row constant.
            kernel(unsafe {
                Call::new(Slot { start: run.ptrs[0], ..result }, &moved[..slots.len()], run.len)
            });
        };
        let with_row_constant = |run: &Run| call(run, true);
        let is_binary = slots.len() == 2 && count > 1;
        let visit = if is_binary {
            Visit::FastestOrRowConstant(&with_row_constant)
        } else {
            Visit::Fastest
        };
        // SAFETY: the streams broadcast to the result, which is dense and apart from the others. They are
        // plain data, so any thread may run the kernel.
        unsafe {
            for_each(layout.shape(), &streams[..count], visit, self.cost, &|run| call(run, false))
        }
    }
}
