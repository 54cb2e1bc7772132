//! Where memory runs out, Rust aborts. The program ends with an error instead.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Checked;

fn checked(memory: *mut u8) -> *mut u8 {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if !memory.is_null() {
        return memory;
    }
    if !IS_ENDING.swap(true, Ordering::SeqCst) {
        crate::draft::remove_all();
        drop(std::io::stderr().write_all(
            b"error: there is not enough memory for these data; allow more, or give fewer --threads\n",
        ));
        std::process::exit(crate::BAD_INPUT.into());
    }
    // Another thread is ending the program.
    std::thread::sleep(std::time::Duration::from_secs(10));
    memory
}

// SAFETY: each call goes to the system's allocator unchanged, and its result comes back unchanged.
unsafe impl GlobalAlloc for Checked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
