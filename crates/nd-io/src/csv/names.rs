//! Keeping a column's name or a label text, as spreadsheets do: with a `'` in front.

use super::cell;

/// Tells whether `text`, apart from any `'` in front, could be taken for a formula or a comment.
fn is_active(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let starts = ['=', '+', '-', '@', '#', '\u{ff1d}', '\u{ff0b}', '\u{ff0d}', '\u{ff20}'];
    bare.starts_with(char::is_whitespace) || bare.starts_with(starts) || bare.starts_with("sep=")
}

/// Tells whether `name` could be taken for one of those, or for a value.
fn needs_guard(name: &str) -> bool {
    is_active(name) || cell::is_like_data(name.trim_start_matches('\''))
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

pub(super) fn guard_label(label: &str) -> String {
    if is_active(label) { format!("'{label}") } else { label.into() }
}

pub(super) fn unguard_label(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|label| is_active(label)).unwrap_or(cell)
}
