//! Transposing a rectangle in vector registers.
//!
//! This is assembly because an element may hold padding or a pointer, which Rust does not allow in
//! a vector type.

use super::movers::Grid;

/// Copies as much as it can of `rows` by `cols`, from the first corner, and returns how many rows
/// and columns that was. `to` steps by 1 along its rows, and `from` down its columns.
///
/// # Safety
/// As for [`move_block`](super::movers::move_block).
#[cfg(all(feature = "std", target_arch = "x86_64", target_feature = "sse2", not(miri)))]
pub(super) unsafe fn transpose(
    size: usize,
    to: Grid,
    from: Grid,
    rows: usize,
    cols: usize,
) -> (usize, usize) {
    use crate::simd::Level;
    // SAFETY: the caller's grids are valid, and this level has AVX.
    unsafe {
        match size {
            1 if Level::current() >= Level::Avx2 => avx::transpose::<1>(to, from, rows, cols),
            2 if Level::current() >= Level::Avx2 => avx::transpose::<2>(to, from, rows, cols),
            4 if Level::current() >= Level::Avx2 => avx::transpose::<4>(to, from, rows, cols),
            8 if Level::current() >= Level::Avx2 => avx::transpose::<8>(to, from, rows, cols),
            _ => (0, 0),
        }
    }
}

#[cfg(not(all(feature = "std", target_arch = "x86_64", target_feature = "sse2", not(miri))))]
pub(super) unsafe fn transpose(_: usize, _: Grid, _: Grid, _: usize, _: usize) -> (usize, usize) {
    (0, 0)
}

#[cfg(all(feature = "std", target_arch = "x86_64", target_feature = "sse2", not(miri)))]
mod avx {
    use core::arch::asm;

    use super::Grid;
    use crate::simd::prefetch;

    /// How many of the source's columns ahead to ask for.
    const LOOKAHEAD: isize = 16;

    /// Each step reads 8 or 16 bytes from each of several columns, and writes them as rows.
    ///
    /// # Safety
    /// As for [`transpose`](super::transpose).
    #[target_feature(enable = "avx")]
    pub(super) unsafe fn transpose<const SIZE: usize>(
        to: Grid,
        from: Grid,
        rows: usize,
        cols: usize,
    ) -> (usize, usize) {
        let (height, width) = if SIZE < 4 { (8 / SIZE, 8) } else { (16 / SIZE, 32 / SIZE) };
        let (rows, cols) = (rows - rows % height, cols - cols % width);
        let (down, across) = (to.row_stride * SIZE as isize, from.col_stride * SIZE as isize);
        for col in (0..cols as isize).step_by(width) {
            for ahead in col + LOOKAHEAD..col + LOOKAHEAD + width as isize {
                prefetch(from.start.wrapping_offset(ahead.wrapping_mul(across)), rows * SIZE + 63);
            }
            for row in (0..rows as isize).step_by(height) {
                // SAFETY: a whole step from this corner lies within both rectangles.
                unsafe {
                    let target = to.start.offset(row * down + col * SIZE as isize);
                    let source = from.start.offset(col * across + row * SIZE as isize);
                    let halves = [source, source.offset(width as isize / 2 * across)];
                    match SIZE {
                        1 => bytes(target, down, halves, across),
                        2 => pairs(target, down, halves, across),
                        4 => singles(target, down, halves, across),
                        _ => doubles(target, down, halves, across),
                    }
                }
            }
        }
        // SAFETY: the CPU has AVX. Without this, the SSE code that follows would run slowly.
        unsafe { asm!("vzeroupper", clobber_abi("sysv64"), options(nomem, nostack)) };
        (rows, cols)
    }

    /// Makes a step for elements of one or two bytes. It interleaves 8 bytes of each of eight columns
    /// in ever wider pieces, and then has them in `a`, `b`, `c` and `d` for the `$store`s.
    macro_rules! narrow_step {
        ($name:ident: $first:literal $second:literal $third:literal, $($store:literal),*) => {
            /// # Safety
            /// As for [`singles`], with as many rows as fill 8 bytes of a column.
            #[inline]
            #[target_feature(enable = "avx")]
            unsafe fn $name(to: *mut u8, down: isize, from: [*mut u8; 2], across: isize) {
                // SAFETY: the caller's grids are valid. Only those bytes and the named registers are touched.
                unsafe {
                    asm!(
                        "vmovq {a}, [{low}]",
                        "vmovq {e}, [{low} + {across}]",
                        concat!("vpunpckl", $first, " {a}, {a}, {e}"),
                        "vmovq {b}, [{low} + 2 * {across}]",
                        "vmovq {e}, [{low} + {across3}]",
                        concat!("vpunpckl", $first, " {b}, {b}, {e}"),
                        "vmovq {c}, [{high}]",
                        "vmovq {e}, [{high} + {across}]",
                        concat!("vpunpckl", $first, " {c}, {c}, {e}"),
                        "vmovq {d}, [{high} + 2 * {across}]",
                        "vmovq {e}, [{high} + {across3}]",
                        concat!("vpunpckl", $first, " {d}, {d}, {e}"),
                        concat!("vpunpckh", $second, " {e}, {a}, {b}"),
                        concat!("vpunpckl", $second, " {b}, {a}, {b}"),
                        concat!("vpunpckh", $second, " {f}, {c}, {d}"),
                        concat!("vpunpckl", $second, " {d}, {c}, {d}"),
                        concat!("vpunpckl", $third, " {a}, {b}, {d}"),
                        concat!("vpunpckh", $third, " {b}, {b}, {d}"),
                        concat!("vpunpckl", $third, " {c}, {e}, {f}"),
                        concat!("vpunpckh", $third, " {d}, {e}, {f}"),
                        "lea {below}, [{to} + 4 * {down}]",
                        $($store,)*
                        to = in(reg) to, below = out(reg) _,
                        down = in(reg) down, down3 = in(reg) 3 * down,
                        low = in(reg) from[0], high = in(reg) from[1],
                        across = in(reg) across, across3 = in(reg) 3 * across,
                        a = out(xmm_reg) _, b = out(xmm_reg) _, c = out(xmm_reg) _,
                        d = out(xmm_reg) _, e = out(xmm_reg) _, f = out(xmm_reg) _,
                        options(nostack, preserves_flags),
                    );
                }
            }
        };
    }

    narrow_step! {
        bytes: "bw" "wd" "dq",
        "vmovq [{to}], {a}", "vmovhps [{to} + {down}], {a}",
        "vmovq [{to} + 2 * {down}], {b}", "vmovhps [{to} + {down3}], {b}",
        "vmovq [{below}], {c}", "vmovhps [{below} + {down}], {c}",
        "vmovq [{below} + 2 * {down}], {d}", "vmovhps [{below} + {down3}], {d}"
    }

    narrow_step! {
        pairs: "wd" "dq" "qdq",
        "vmovups [{to}], {a}", "vmovups [{to} + {down}], {b}",
        "vmovups [{to} + 2 * {down}], {c}", "vmovups [{to} + {down3}], {d}"
    }

    /// # Safety
    /// Four rows at `to`, and four columns at each of `from`, must be valid. Steps are in bytes.
    #[inline]
    #[target_feature(enable = "avx")]
    unsafe fn singles(to: *mut u8, down: isize, from: [*mut u8; 2], across: isize) {
        // SAFETY: the caller's grids are valid. Only those bytes and the named registers are touched.
        unsafe {
            asm!(
                "vmovups {a:x}, [{low}]",
                "vmovups {b:x}, [{low} + {across}]",
                "vmovups {c:x}, [{low} + 2 * {across}]",
                "vmovups {d:x}, [{low} + {across3}]",
                "vinsertf128 {a}, {a}, [{high}], 1",
                "vinsertf128 {b}, {b}, [{high} + {across}], 1",
                "vinsertf128 {c}, {c}, [{high} + 2 * {across}], 1",
                "vinsertf128 {d}, {d}, [{high} + {across3}], 1",
                "vunpcklps {e}, {a}, {b}",
                "vunpckhps {a}, {a}, {b}",
                "vunpcklps {b}, {c}, {d}",
                "vunpckhps {c}, {c}, {d}",
                "vunpcklpd {d}, {e}, {b}",
                "vunpckhpd {e}, {e}, {b}",
                "vunpcklpd {b}, {a}, {c}",
                "vunpckhpd {a}, {a}, {c}",
                "vmovups [{to}], {d}",
                "vmovups [{to} + {down}], {e}",
                "vmovups [{to} + 2 * {down}], {b}",
                "vmovups [{to} + {down3}], {a}",
                to = in(reg) to, down = in(reg) down, down3 = in(reg) 3 * down,
                low = in(reg) from[0], high = in(reg) from[1],
                across = in(reg) across, across3 = in(reg) 3 * across,
                a = out(ymm_reg) _, b = out(ymm_reg) _, c = out(ymm_reg) _, d = out(ymm_reg) _,
                e = out(ymm_reg) _,
                options(nostack, preserves_flags),
            );
        }
    }

    /// # Safety
    /// As for [`singles`], with two rows and columns.
    #[inline]
    #[target_feature(enable = "avx")]
    unsafe fn doubles(to: *mut u8, down: isize, from: [*mut u8; 2], across: isize) {
        // SAFETY: the caller's grids are valid. Only those bytes and the named registers are touched.
        unsafe {
            asm!(
                "vmovups {a:x}, [{low}]",
                "vmovups {b:x}, [{low} + {across}]",
                "vinsertf128 {a}, {a}, [{high}], 1",
                "vinsertf128 {b}, {b}, [{high} + {across}], 1",
                "vunpcklpd {c}, {a}, {b}",
                "vunpckhpd {a}, {a}, {b}",
                "vmovups [{to}], {c}",
                "vmovups [{to} + {down}], {a}",
                to = in(reg) to, down = in(reg) down,
                low = in(reg) from[0], high = in(reg) from[1], across = in(reg) across,
                a = out(ymm_reg) _, b = out(ymm_reg) _, c = out(ymm_reg) _,
                options(nostack, preserves_flags),
            );
        }
    }
}
