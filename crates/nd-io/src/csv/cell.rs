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
#[inline]
pub(super) fn trim(cell: &str) -> &str {
    if let [first, .., last] | [first @ last] = cell.as_bytes()
        && first.is_ascii_graphic()
        && last.is_ascii_graphic()
    {
        return cell;
    }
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
    let percentage = cell.strip_suffix('%').map(str::trim_end);
    let cell = percentage.unwrap_or(cell);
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
    // An exponent divides by 100 with no second rounding.
    buffer.extend(percentage.map(|_| "e-2"));
    Some(buffer)
}

pub(super) fn is_number_with(cell: &str, marks: Marks) -> bool {
    plain(cell, marks, &mut String::new()).and_then(parse_float).is_some()
}

/// Tells whether `cell` is a number with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    ['.', ','].into_iter().any(|decimal| is_number_with(cell, Marks { decimal, is_grouped: true }))
}

/// Tells whether `cell` is a number that was too wide for its column.
pub(super) fn is_too_narrow(cell: &str) -> bool {
    cell.len() > 1 && cell.bytes().all(|byte| byte == b'#')
}

/// Tells whether `cell` is a failed formula, and could not well be a comment.
pub(super) fn is_known_error(cell: &str) -> bool {
    const WORDS: [&str; 5] = ["#NV", "#YOK", "#HIÁNYZIK", "#Error", "#GETTING_DATA"];
    let Some(word) = cell.strip_prefix('#') else { return false };
    let is_exclaimed = word.len() > 2 && word.ends_with(['!', '?']) && !word.contains([' ', '#']);
    let is_abbreviation = word.contains('/') && word.chars().count() == 3;
    is_exclaimed || is_abbreviation || word.starts_with("N/A ") || WORDS.contains(&cell)
}

/// Tells whether `cell` may be a spreadsheet's failed formula, in any language: `#NV`, `#¡DIV/0!`, `#ЗНАЧ!`.
pub(super) fn is_error_value(cell: &str) -> bool {
    let Some(word) = cell.strip_prefix('#') else { return false };
    let is_colour = word.len() == 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_known_error(cell)
        || word.chars().filter(|c| c.is_alphabetic()).count() >= 2
            && !word.contains(|c: char| {
                c.is_lowercase() || c.is_whitespace() || matches!(c, '#' | '=' | ':')
            })
            && !word.contains(|c: char| c.is_ascii_digit())
            && !is_colour
}

/// What the usual programs write for a missing value. No column is named so.
const MISSING: [&str; 8] = ["NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "?"];

/// Tells whether `cell` stands for a missing value.
pub(super) fn is_missing(cell: &str) -> bool {
    const KIN: [&str; 14] = [
        "", ".", "<NA>", "\\N", "n.a.", "nil", "NaT", "#NA", "#N/A N/A", "1.#IND", "-1.#IND",
        "1.#QNAN", "-1.#QNAN", "missing",
    ];
    MISSING.iter().chain(&KIN).any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Tells whether `cell` is more likely a value, perhaps mistyped or missing, than a name.
pub(super) fn is_like_data(cell: &str) -> bool {
    let count = |test: fn(&char) -> bool| cell.chars().filter(test).count();
    let first = cell.chars().find(|c| c.is_alphanumeric());
    let is_mistyped = first.is_some_and(|c| c.is_ascii_digit())
        && count(char::is_ascii_digit) >= count(|c| c.is_alphabetic());
    is_mistyped || is_number(cell) || cell == "-" || MISSING.contains(&cell) || is_error_value(cell)
}

/// Tells whether `cell` is an integer, spelt with digits alone.
pub(super) fn is_integer(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
