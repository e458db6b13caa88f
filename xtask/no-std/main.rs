//! A program on the core crates with its own panic handler. If anything linked `std`, there would
//! be two, and the build would fail.

#![no_std]
#![no_main]

use core::alloc::{GlobalAlloc, Layout};

use nd_index::{Float, Zip, array};

#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
    safe fn aligned_alloc(align: usize, size: usize) -> *mut u8;
    fn free(ptr: *mut u8);
}

struct Malloc;

// SAFETY: the C library's allocator gives and takes back memory of the layout asked for.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned_alloc(layout.align(), layout.pad_to_align().size())
    }

    unsafe fn dealloc(&self, ptr: *mut u8, _: Layout) {
        // SAFETY: `ptr` came from `alloc`.
        unsafe { free(ptr) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

// The prebuilt `alloc` refers to these two, though nothing here unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let a = array![[1.0_f32, 4.0], [12.0, 8.0]];
    let total = Zip::new(&a + a.t()).map(|sums| sums.sum(|x| Float::sqrt(x * x)));
    i32::from(!matches!(total, Ok(50.0)))
}
