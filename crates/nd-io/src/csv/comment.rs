//! Telling a comment from a cell that starts as one does.
//!
//! A colour, an order's number and a failed formula all start with `#`. Such a line is split as a row,
//! and judged by [`Hashes`] once the table's first rows are known.

use nd_index::Result;

use super::cell;
use super::rows::Row;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// What a line is, by its start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Row,
    Comment,
    /// It has `#` and then a word, and may be either.
    Hash,
}

pub(super) fn start_of(line: &str, mark: Option<char>) -> Start {
    let Some(rest) = mark.and_then(|mark| line.trim_start().strip_prefix(mark)) else {
        return Start::Row;
    };
    match rest.chars().next() {
        _ if mark != Some('#') => Start::Comment,
        None | Some(' ' | '\t') => Start::Comment,
        // This is the name of a column of row numbers.
        Some(next) if DELIMITERS.contains(&next) => Start::Row,
        _ if rest.matches('"').count() % 2 == 1 => Start::Comment,
        _ => Start::Hash,
    }
}

/// How a table takes the rows that start with `#`.
pub(super) struct Hashes {
    width: usize,
    /// Whether the first column is text.
    may_be_labels: bool,
    /// The first row that has no `#`: its line, and whether it has a number.
    first: Option<(u64, bool)>,
}

/// What becomes of a row.
#[derive(PartialEq)]
pub(super) enum Fate {
    Kept,
    Comment,
    /// It is a comment that could have been a row, so the reader is told.
    Listed,
}

fn has_number(row: &Row) -> bool {
    (0..row.len()).any(|column| cell::is_number(row.cell(column)))
}

impl Hashes {
    pub(super) fn new(sample: &[Row]) -> Self {
        let plain = || sample.iter().filter(|row| !row.has_hash());
        let width = plain().next_back().or(sample.last()).map_or(0, Row::len);
        let full = || plain().filter(|row| row.len() == width && !cell::is_missing(row.cell(0)));
        let numbers = full().filter(|row| cell::is_number(row.cell(0))).count();
        Self {
            width,
            may_be_labels: width > 1 && (numbers == 0 || 2 * numbers < full().count()),
            first: plain().next().map(|row| (row.line, has_number(row))),
        }
    }

    #[inline]
    pub(super) fn judge(&self, row: &Row) -> Result<Fate> {
        if row.has_hash() { self.judge_hashed(row) } else { Ok(Fate::Kept) }
    }

    fn judge_hashed(&self, row: &Row) -> Result<Fate> {
        let word = row.cell(0);
        let is_above = self.first.is_some_and(|(line, _)| row.line < line);
        let is_value = |cell: &str| {
            cell::is_like_data(cell) || cell::is_missing(cell) || cell::is_too_narrow(cell)
        };
        let has_values = (1..row.len()).all(|column| is_value(row.cell(column)));
        let is_failure = cell::is_known_error(word)
            || cell::is_error_value(word) && (!is_above || row.len() > 1 && has_values)
            || cell::is_too_narrow(word) && (!is_above || row.len() > 1);
        if row.len() != self.width {
            return Ok(if cell::is_known_error(word) { Fate::Kept } else { Fate::Comment });
        }
        let is_label = self.may_be_labels && (has_values || has_number(row));
        match self.first {
            _ if is_failure => Ok(Fate::Kept),
            Some((_, true)) if is_above && is_label => {
                Err(row
                    .refuse_cell(0, "may start a comment or a row; set `skip_lines` or `comment`"))
            }
            _ if is_above => Ok(Fate::Comment),
            _ => Ok(if is_label { Fate::Kept } else { Fate::Listed }),
        }
    }
}

/// Tells whether `remark`, which follows a `#` within a line, is rather a cell and those after it.
fn is_cell(remark: &str) -> bool {
    let (word, rest) = remark.split_once(DELIMITERS).unwrap_or((remark, ""));
    let first = word.split(' ').next().unwrap_or(word);
    cell::is_error_value(&format!("#{first}"))
        && word.split_whitespace().skip(1).all(cell::is_like_data)
        || rest.split(DELIMITERS).any(|cell| cell::is_number(cell.trim()))
}

/// Returns `line` without a comment after its numbers. After text, the mark may be a part of that.
#[inline]
pub(super) fn strip(line: &str, mark: char) -> &str {
    let Some((data, remark)) = line.split_once(mark) else { return line };
    let may_be_cell =
        remark.starts_with(|c: char| c.is_ascii_digit()) || mark == '#' && is_cell(remark);
    let is_set_off = remark.starts_with(char::is_whitespace) || !may_be_cell;
    let mut words = data.split([',', ';', '|']).flat_map(str::split_whitespace);
    let ends_cell = !data.trim_end_matches(' ').ends_with(DELIMITERS)
        || remark.starts_with(' ') && data.ends_with('\t');
    let follows_numbers = !data.trim().is_empty()
        && words.all(|word| cell::is_number(word) || cell::is_missing(word));
    if is_set_off && ends_cell && follows_numbers { data.trim_end() } else { line }
}
