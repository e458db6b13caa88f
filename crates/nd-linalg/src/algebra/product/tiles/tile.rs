//! The loop of one register tile, for any kind of vector.

use nd_index::simd::prefetch;

use super::Task;

/// A register of floats.
///
/// # Safety
/// The CPU must have the register, and a pointer must be valid for the lanes that are moved. A store's
/// mask must leave out a lane.
pub(super) trait Vector: Copy {
    type Lane: Copy;
    /// A choice of the first few lanes.
    type Mask: Copy;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();

    unsafe fn mask(lanes: usize) -> Self::Mask;
    unsafe fn splat(x: Self::Lane) -> Self;
    unsafe fn of(x: f64) -> Self;
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    unsafe fn load(from: *const Self::Lane, mask: Option<Self::Mask>) -> Self;
    unsafe fn store(self, to: *mut Self::Lane, mask: Option<Self::Mask>);
}

/// A run of memory that a tile asks for as it goes. Any address is allowed.
#[derive(Clone, Copy)]
pub(super) struct Ahead {
    pub(super) start: *const u8,
    /// The bytes that it goes on by in each step.
    pub(super) pace: usize,
}

/// Does a task of at most `R` rows. Its columns fill `C` vectors, the last in `PART` if that is set.
///
/// # Safety
/// The CPU must have `V`, and the task must be as [`Tiler::kernels`](super::Tiler::kernels) says.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "plain counted loops are what LLVM unrolls")]
pub(super) unsafe fn tile<V: Vector, const R: usize, const C: usize, const PART: bool>(
    task: &Task,
    ahead: Option<Ahead>,
) {
    let &Task { out, left, right, lengths: [rows, steps, cols], .. } = task;
    // SAFETY: each element reached is within the task: a short tile repeats its last row, and the
    // mask keeps to the columns.
    unsafe {
        let last = V::mask(cols - (C - 1) * V::LANES);
        let mask = |j: usize| if PART && j == C - 1 { Some(last) } else { None };
        let mut scales = [left.row::<V::Lane>(0); R];
        for i in 0..R {
            scales[i] = left.row(i.min(rows - 1));
            for j in 0..C {
                prefetch(out.row::<V::Lane>(i).wrapping_add(j * V::LANES).cast(), 1);
            }
        }
        let mut sums = [[V::of(0.0); C]; R];
        macro_rules! add_step {
            ($step:ident) => {{
                let mut factors = [V::of(0.0); C];
                for j in 0..C {
                    factors[j] = V::load(right.row::<V::Lane>($step).add(j * V::LANES), mask(j));
                }
                for i in 0..R {
                    let scale = V::splat(*scales[i].offset($step as isize * left.col_stride));
                    for j in 0..C {
                        sums[i][j] = scale.mul_add(factors[j], sums[i][j]);
                    }
                }
            }};
        }
        // A core that decodes four instructions a cycle has none to spare, so the plain loop asks for nothing.
        if let Some(Ahead { start, pace }) = ahead {
            for step in 0..steps {
                prefetch(start.wrapping_add(step.wrapping_mul(pace)), 1);
                add_step!(step);
            }
        } else {
            for step in 0..steps {
                add_step!(step);
            }
        }

        let alpha = V::of(task.alpha);
        for i in 0..R {
            if i < rows {
                for j in 0..C {
                    let at = out.row::<V::Lane>(i).add(j * V::LANES);
                    let before = if task.accumulates { V::load(at, mask(j)) } else { V::of(0.0) };
                    sums[i][j].mul_add(alpha, before).store(at, mask(j));
                }
            }
        }
    }
}
