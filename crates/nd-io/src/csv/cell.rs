//! What the text of one cell means.

use crate::text::number::parse_float;

/// What separates thousands, whatever the decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];

/// How a table spells its numbers.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub(super) decimal: char,
    /// Whether the other of `.` and `,` may separate thousands.
    pub(super) is_grouped: bool,
}

/// Takes off padding, and quotes that padding hid from the parser.
pub(super) fn trim(cell: &str) -> &str {
    let padded = cell.trim();
    let inner = padded.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| !cell.starts_with('"')).map_or(padded, str::trim)
}

/// Returns `cell` as Rust spells numbers, unless its marks are out of place.
pub(super) fn plain<'a>(cell: &'a str, marks: Marks, buffer: &'a mut String) -> Option<&'a str> {
    let is_plain = |byte: u8| match byte {
        b'.' => marks.decimal == '.',
        _ => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+'),
    };
    if cell.bytes().all(is_plain) {
        return Some(cell);
    }
    let other = if marks.decimal == '.' { ',' } else { '.' };
    buffer.clear();
    let unsigned = cell.strip_prefix(['-', '\u{2212}']).inspect(|_| buffer.push('-'));
    let unsigned = unsigned.or(cell.strip_prefix('+')).unwrap_or(cell);
    if unsigned.starts_with(['-', '+']) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(marks.decimal).unzip();
    let whole = whole.unwrap_or(unsigned);
    match whole.chars().find(|&c| c == other || SPACERS.contains(&c)) {
        None => buffer.push_str(whole),
        Some(spacer) if spacer == other && !marks.is_grouped => return None,
        Some(spacer) => {
            for (number, group) in whole.split(spacer).enumerate() {
                let is_first = number == 0 && !group.starts_with('0');
                let fits = (if is_first { 1 } else { 3 }..=3).contains(&group.len());
                if !fits || number == 0 && !is_first || !group.bytes().all(|b| b.is_ascii_digit()) {
                    return None;
                }
                buffer.push_str(group);
            }
        }
    }
    if let Some(fraction) = fraction {
        buffer.push('.');
        buffer.extend(fraction.chars().map(|c| if c == '\u{2212}' { '-' } else { c }));
    }
    Some(buffer)
}

pub(super) fn is_number_with(cell: &str, marks: Marks) -> bool {
    plain(cell, marks, &mut String::new()).and_then(parse_float).is_some()
}

/// Tells whether `cell` is a number with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    ['.', ','].into_iter().any(|decimal| is_number_with(cell, Marks { decimal, is_grouped: true }))
}

/// Tells whether `text` starts as a spreadsheet's failed formula or too narrow cell does.
pub(super) fn starts_with_error_value(text: &str) -> bool {
    const VALUES: [&str; 11] = [
        "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#NV",
        "#WERT!", "#ERROR!",
    ];
    let after_hashes = text.trim_start_matches('#');
    let is_overflow = text.starts_with("###") && after_hashes.starts_with([',', ';', '\t']);
    is_overflow || VALUES.iter().any(|value| text.starts_with(value))
}

/// Tells whether `cell` is more likely a value, perhaps mistyped or missing, than a name.
pub(super) fn is_like_data(cell: &str) -> bool {
    const MISSING: [&str; 8] = ["NA", "N/A", "n/a", "null", "NULL", "None", "-", "?"];
    let count = |test: fn(&char) -> bool| cell.chars().filter(test).count();
    let first = cell.chars().find(|c| c.is_alphanumeric());
    let is_mistyped = first.is_some_and(|c| c.is_ascii_digit())
        && count(char::is_ascii_digit) >= count(|c| c.is_alphabetic());
    is_mistyped || is_number(cell) || MISSING.contains(&cell) || starts_with_error_value(cell)
}
