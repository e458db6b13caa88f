//! Settings of one thread that last for one call.

/// Calls `f` with `key` set to `value`, and restores it even if `f` panics.
pub fn scoped<T: Copy, R>(
    key: &'static std::thread::LocalKey<core::cell::Cell<T>>,
    value: T,
    f: impl FnOnce() -> R,
) -> R {
    struct Restore<T: Copy + 'static>(&'static std::thread::LocalKey<core::cell::Cell<T>>, T);

    impl<T: Copy> Drop for Restore<T> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _restore = Restore(key, key.replace(value));
    f()
}
