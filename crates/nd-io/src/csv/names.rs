//! Keeping a column's name text, as spreadsheets do: with a `'` in front.

use super::cell;

/// Tells whether `name`, apart from any `'` in front, could be taken for a formula, a comment or a
/// value.
fn needs_guard(name: &str) -> bool {
    let bare = name.trim_start_matches('\'');
    let starts = ['=', '+', '-', '@', '#', '\u{ff1d}', '\u{ff0b}', '\u{ff0d}', '\u{ff20}'];
    bare.starts_with(char::is_whitespace)
        || bare.starts_with(starts)
        || bare.starts_with("sep=")
        || cell::is_like_data(bare)
}

pub(super) fn guard(name: &str) -> String {
    if needs_guard(name) { format!("'{name}") } else { name.into() }
}

/// Returns the name in `cell`, if it is guarded.
pub(super) fn guarded(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|name| needs_guard(name))
}

pub(super) fn unguard(cell: &str) -> &str {
    guarded(cell).unwrap_or(cell)
}
