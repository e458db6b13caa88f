//! Lets macOS leave Python's symbols to the interpreter, when cargo builds this without maturin.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
