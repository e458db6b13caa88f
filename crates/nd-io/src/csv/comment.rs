//! Telling a comment from a cell that starts as one does.

use super::cell;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// Tells whether `text`, which starts with the `mark` of a comment, is rather a cell and those after it.
fn is_cell(text: &str, mark: char) -> bool {
    let (first, rest) = text.split_once(DELIMITERS).unzip();
    let first = first.unwrap_or(text).trim_end();
    let word = &first[mark.len_utf8()..];
    let has_number = |cells: &str| cells.split(DELIMITERS).any(|cell| cell::is_number(cell.trim()));
    if let Some((head, tail)) = first.split_once(' ') {
        return cell::is_error_value(head) && tail.split_whitespace().all(cell::is_like_data);
    }
    match rest {
        _ if cell::is_error_value(first) => true,
        // This is a number that was too wide for its column.
        Some(_) if word.len() > 1 && word.chars().all(|c| c == '#') => true,
        // This is the name of a column of row numbers.
        Some(_) if word.is_empty() => !text[first.len()..].starts_with([' ', '\t']),
        // This is a colour or a tag. A row of numbers that has been commented out is not.
        Some(rest) => !cell::is_number(word) && has_number(rest),
        None => false,
    }
}

/// Tells whether all of `line` is a comment.
pub(super) fn is_comment(line: &str, mark: char) -> bool {
    let start = line.trim_start();
    start.starts_with(mark) && !is_cell(start, mark)
}

/// Returns `line` without a comment after its numbers. After text, the mark may be a part of that.
#[inline]
pub(super) fn strip(line: &str, mark: char) -> &str {
    let Some((data, remark)) = line.split_once(mark) else { return line };
    let is_set_off = remark.starts_with(char::is_whitespace)
        || !remark.starts_with(|c: char| c.is_ascii_digit()) && !is_cell(&line[data.len()..], mark);
    let mut words = data.split([',', ';', '|']).flat_map(str::split_whitespace);
    let ends_cell = !data.trim_end_matches(' ').ends_with(DELIMITERS)
        || remark.starts_with(' ') && data.ends_with('\t');
    let follows_numbers = !data.trim().is_empty()
        && words.all(|word| cell::is_number(word) || cell::is_missing(word));
    if is_set_off && ends_cell && follows_numbers { data.trim_end() } else { line }
}
