//! A chain of element-wise operations, run a piece at a time so that only its results reach memory.

use std::fmt;
use std::mem::MaybeUninit;

use nd_index::erased::{Access, MAX_OPERANDS, Rows, Run, Stream, for_each_block};
use nd_index::simd::prefetch;
use nd_index::{DType, Layout, Result};

use super::call::{Call, MAX_ARITY, Slot};
use super::cast::convert;
use crate::Tensor;
use crate::op::{Op, Signature};

/// The bytes of all registers together, which stay in the first-level cache.
const ROOM: usize = 16 << 10;
/// The most bytes in one.
const REGISTER: usize = 4 << 10;
/// Streams with more bytes than this, together, are not in a core's cache.
const UNCACHED: usize = 4 << 20;
/// The most bytes in a piece of such a stream. While the steps work on one, they ask for the next: else
/// the loads, the arithmetic and the stores of a chain would take turns.
const AHEAD: usize = 2 << 10;
/// Pieces start at multiples of this many bytes.
const ALIGN: usize = 64;

#[repr(align(64))]
struct Room {
    _bytes: [u8; ROOM],
}

/// Where a value lies.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Input(usize),
    Output(usize),
    Register(usize),
}

#[derive(Clone, Debug)]
struct Instruction {
    op: Op,
    /// The dtype that picks the kernel.
    dtype: DType,
    operands: Vec<(Place, DType)>,
    result: (Place, DType),
}

/// Element-wise operations and casts on inputs that broadcast together. It holds no tensor.
#[derive(Clone, Debug)]
pub struct Program {
    // Each instruction reads only inputs, and places that an earlier one has written with that dtype.
    // It writes none of its operands. Each output is written by just one.
    instructions: Vec<Instruction>,
    /// The dtype of each, and the last instruction that reads it.
    inputs: Vec<(DType, usize)>,
    /// The dtype of each, and the instruction that writes it.
    outputs: Vec<(DType, usize)>,
    /// The bytes in a register.
    register: usize,
    /// The bytes in the widest element.
    widest: usize,
    cost: usize,
}

/// An input or an output, for one run.
#[derive(Clone, Copy)]
enum Source {
    Stream(usize),
    Single(Slot),
}

/// How one run goes through its streams.
struct Pass {
    /// That of each input.
    sources: Vec<Source>,
    /// The most elements in a piece.
    piece: usize,
    /// The bytes in an element of each stream, if they are to be asked for ahead.
    sizes_ahead: Vec<usize>,
}

impl Program {
    /// The most operations in one.
    pub const MAX_STEPS: usize = 128;
    /// The most outputs and inputs, not counting inputs of one element.
    pub const MAX_STREAMS: usize = MAX_OPERANDS;

    /// Tells whether `op` can be part of one, given the dtype of its last operand. No step may fail.
    pub fn takes(op: &Op, dtype: DType) -> bool {
        match op {
            Op::Elementwise(op) => !(op.row().divides && dtype.is_integer()),
            Op::Cast(target) => *target != dtype,
            _ => false,
        }
    }

    /// Makes one of `steps`, each with the numbers of its operands. The inputs are numbered first, and then
    /// each step's result. `outputs` are some of those results.
    ///
    /// # Panics
    /// Panics unless it takes each step, each operand comes before its step, and the outputs differ.
    pub fn new(inputs: &[DType], steps: &[(Op, Vec<usize>)], outputs: &[usize]) -> Result<Self> {
        assert!(steps.len() <= Self::MAX_STEPS);
        let mut last_reads = vec![0; inputs.len() + steps.len()];
        for (number, (_, operands)) in steps.iter().enumerate() {
            operands.iter().for_each(|&operand| last_reads[operand] = number);
        }
        let mut values = Vec::from_iter((0..).map(Place::Input).zip(inputs.iter().copied()));
        // The last instruction that reads what each register holds.
        let mut registers = Vec::<usize>::new();
        let mut instructions = Vec::new();
        for (number, (op, operands)) in steps.iter().enumerate() {
            let operands = Vec::from_iter(operands.iter().map(|&operand| values[operand]));
            let signatures = Vec::from_iter(
                operands.iter().map(|&(_, dtype)| Signature { dtype, shape: [][..].into() }),
            );
            let result_dtype = op.outcomes(&signatures)?[0].dtype;
            let dtype = operands[operands.len() - 1].1;
            assert!(Self::takes(op, dtype));
            let place =
                outputs.iter().position(|&output| output == values.len()).map(Place::Output);
            let place = place.unwrap_or_else(|| {
                let free = registers.iter().position(|&last_read| last_read < number);
                let register = free.unwrap_or(registers.len());
                registers.resize(registers.len().max(register + 1), 0);
                registers[register] = last_reads[values.len()];
                Place::Register(register)
            });
            values.push((place, result_dtype));
            instructions.push(Instruction {
                op: op.clone(),
                dtype,
                operands,
                result: (place, result_dtype),
            });
        }
        let output = |(number, &value): (usize, &usize)| {
            assert_eq!(values[value].0, Place::Output(number));
            (values[value].1, value - inputs.len())
        };
        let register = REGISTER.min(ROOM / registers.len().max(1) / ALIGN * ALIGN);
        let widest = values.iter().fold(1, |size, (_, dtype)| size.max(dtype.size()));
        let cost = |(op, _): &(Op, _)| if let Op::Elementwise(op) = op { op.row().cost } else { 1 };
        Ok(Self {
            inputs: inputs.iter().copied().zip(last_reads).collect(),
            outputs: outputs.iter().enumerate().map(output).collect(),
            instructions,
            register,
            widest,
            cost: steps.iter().map(cost).sum(),
        })
    }

    /// Returns the outputs. One may take the memory of an input that nothing else holds.
    ///
    /// # Panics
    /// Panics unless the inputs have their dtypes, hold their elements, and are few enough.
    pub fn run(&self, mut inputs: Vec<Tensor>) -> Result<Vec<Tensor>> {
        assert!(inputs.iter().map(Tensor::dtype).eq(self.inputs.iter().map(|&(dtype, _)| dtype)));
        let layout = Layout::elementwise(&Vec::from_iter(inputs.iter().map(Tensor::layout)))?;
        let len = layout.len();

        // The outputs are the first streams.
        let mut outputs = Vec::new();
        let mut lent_to = vec![None; inputs.len()];
        for (number, &(dtype, written)) in self.outputs.iter().enumerate() {
            let lender =
                inputs.iter_mut().zip(&self.inputs).position(|(input, &(_, last_read))| {
                    last_read <= written
                        && input.dtype() == dtype
                        && input.shape() == layout.shape()
                        && input.layout().is_dense()
                        && input.is_sole_owner()
                });
            outputs.push(match lender {
                Some(lender) => {
                    lent_to[lender] = Some(number);
                    inputs[lender].clone()
                }
                // SAFETY: the layout is dense, and an instruction writes each piece before it is read.
                None => unsafe { Tensor::build(dtype, &layout, len, |_| {}) }?,
            });
        }
        let mut streams = Vec::new();
        let mut sizes = Vec::from_iter(outputs.iter().map(|output| output.dtype().size()));
        for (number, output) in outputs.iter().enumerate() {
            let access =
                if lent_to.contains(&Some(number)) { Access::Update } else { Access::Write };
            streams.push(Stream::erased(output.first(), output.dtype(), output.layout(), access));
        }
        let mut sources = Vec::new();
        for (input, lent_to) in inputs.iter().zip(lent_to) {
            let start = input.first();
            let dtype = input.dtype();
            sources.push(match lent_to {
                Some(output) => Source::Stream(output),
                None if input.len() == 1 => {
                    Source::Single(Slot { start, pitch: 0, dtype, is_constant: len > 1 })
                }
                None => {
                    streams.push(Stream::erased(start, dtype, input.layout(), Access::Read));
                    sizes.push(dtype.size());
                    Source::Stream(streams.len() - 1)
                }
            });
        }
        assert!(streams.len() <= Self::MAX_STREAMS);
        let pass = if len.saturating_mul(sizes.iter().sum()) < UNCACHED {
            Pass { sources, piece: self.register / self.widest, sizes_ahead: Vec::new() }
        } else {
            Pass { sources, piece: self.register.min(AHEAD) / self.widest, sizes_ahead: sizes }
        };

        // SAFETY: the engine gives valid rows of the streams, which are in the order that `sources` says.
        let kernel = |run: &Run, rows: &Rows| unsafe { self.run_block(&pass, run, rows) };
        // SAFETY: the inputs broadcast to the layout. Each output has its shape and is dense, and is new or
        // was its lender's alone, which is then no stream of its own. They are all plain data.
        unsafe { for_each_block(layout.shape(), &streams, false, self.cost, &kernel) };
        Ok(outputs)
    }

    /// # Safety
    /// The rows must be valid for each output, and for each input that is a stream. They must lie apart,
    /// but that an input may be an output that is written no earlier than the input is last read.
    unsafe fn run_block(
        &self,
        Pass { sources, piece, sizes_ahead }: &Pass,
        run: &Run,
        rows: &Rows,
    ) {
        let mut room = MaybeUninit::<Room>::uninit();
        let room = room.as_mut_ptr().cast::<u8>();
        // Each step asks for so many elements of the next piece, since a burst would stall.
        let share = piece.div_ceil(self.instructions.len()).next_multiple_of(ALIGN / self.widest);
        for row in 0..rows.count {
            let element = |stream: usize, position: usize, size: usize| {
                run.ptrs[stream]
                    .wrapping_offset(row as isize * rows.pitches[stream])
                    .wrapping_add(position * size)
            };
            for start in (0..run.len).step_by(*piece) {
                let len = (run.len - start).min(*piece);
                let slot = |(place, dtype): (Place, DType)| {
                    let in_stream = |stream: usize| element(stream, start, dtype.size());
                    let start = match place {
                        Place::Register(register) => room.wrapping_add(register * self.register),
                        Place::Output(stream) => in_stream(stream),
                        Place::Input(input) => match sources[input] {
                            Source::Stream(stream) => in_stream(stream),
                            Source::Single(slot) => return slot,
                        },
                    };
                    Slot { start, pitch: 0, dtype, is_constant: false }
                };
                let mut asked = 0;
                for Instruction { op, dtype, operands, result } in &self.instructions {
                    let count = share.min(len - asked);
                    for (stream, &size) in sizes_ahead.iter().enumerate() {
                        prefetch(element(stream, start + piece + asked, size), count * size);
                    }
                    asked += count;
                    let result = slot(*result);
                    let mut slots = [result; MAX_ARITY];
                    slots.iter_mut().zip(operands).for_each(|(to, &operand)| *to = slot(operand));
                    // SAFETY: each register holds a piece of the widest dtype. By the invariant of
                    // `instructions` the operands are valid, and only a lender can be the result.
                    let call = unsafe { Call::new(result, &slots[..operands.len()], len) };
                    match op {
                        Op::Elementwise(op) => op.kernel(*dtype, call),
                        _ => convert(call),
                    };
                }
            }
        }
    }
}

/// Lists the operations.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ops = Vec::from_iter(self.instructions.iter().map(|each| each.op.to_string()));
        write!(f, "Fused[{}]", ops.join(", "))
    }
}
