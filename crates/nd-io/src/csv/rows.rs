//! From text to rows of cells.

use csv::{Reader, ReaderBuilder, StringRecord};
use nd_index::{Error, Result};

use super::options::{Options, is_delimiter};
use super::{cell, delimiter, refuse};
use crate::excerpt;

/// A table's text, with comments and skipped lines made blank so that line numbers still hold.
pub(super) struct Sheet {
    text: String,
    pub(super) delimiter: char,
    /// Whether the delimiter was told from the content.
    pub(super) is_guessed: bool,
    /// The numbers of the lines that were comments, in order.
    comments: Vec<u64>,
}

/// Splits at LF, CRLF and CR.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// Returns the delimiter that Excel's `sep=` line names.
fn declared_delimiter(line: &str) -> Option<char> {
    let named = line.trim_matches('"').strip_prefix("sep=")?.parse().ok();
    named.filter(|&c| is_delimiter(c))
}

fn has_odd_quotes(text: &str) -> bool {
    text.contains('"') && text.bytes().filter(|&byte| byte == b'"').count() % 2 == 1
}

/// Returns `text` with one space for each run of white space outside quotes, and none at the ends
/// of lines.
fn single_spaced(text: &str) -> String {
    let (mut spaced, mut is_quoted) = (String::with_capacity(text.len()), false);
    for line in text.lines() {
        let mut is_gap = false;
        for c in line.trim().chars() {
            is_quoted ^= c == '"';
            let was_gap = std::mem::replace(&mut is_gap, !is_quoted && c.is_ascii_whitespace());
            if !(was_gap && is_gap) {
                spaced.push(if is_gap { ' ' } else { c });
            }
        }
        spaced.push('\n');
        is_quoted = false;
    }
    spaced
}

impl Sheet {
    pub(super) fn new(source: &str, options: &Options) -> Self {
        let declared = lines(source).next().and_then(declared_delimiter);
        let skipped = options.skip_lines.max(declared.is_some().into());
        let (mut text, mut is_quoted) = (String::with_capacity(source.len() + 1), false);
        let mut comments = Vec::new();
        for (number, line) in lines(source).enumerate() {
            let start = line.trim_start();
            let is_comment = options.comment.is_some_and(|c| start.starts_with(c))
                && !cell::starts_with_error_value(start);
            let is_blank = start.is_empty() && !line.contains('\t');
            if number >= skipped && (is_quoted || !is_comment && !is_blank) {
                text.push_str(line);
                is_quoted ^= has_odd_quotes(line);
            } else if is_comment {
                comments.push(number as u64 + 1);
            }
            text.push('\n');
        }
        let given = options.delimiter.or(declared);
        let delimiter = given.unwrap_or_else(|| delimiter::guess(&text, options.decimal));
        if delimiter == ' ' {
            text = single_spaced(&text);
        }
        Self { text, delimiter, is_guessed: given.is_none(), comments }
    }

    /// Returns how many of the lines just above `row` are blank in the file itself.
    pub(super) fn blanks_above(&self, row: &Row) -> usize {
        let comments_before = |line| self.comments.partition_point(|&comment| comment < line);
        row.blanks_before as usize
            - (comments_before(row.line) - comments_before(row.line - row.blanks_before))
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.delimiter as u8).has_headers(false).flexible(true);
        Rows {
            text: &self.text,
            reader: builder.from_reader(self.text.as_bytes()),
            row: Row::default(),
        }
    }
}

pub(super) struct Rows<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    row: Row,
}

impl Rows<'_> {
    /// Returns the next row that is not a blank line.
    pub(super) fn next_row(&mut self) -> Result<Option<&Row>> {
        let start = self.reader.position().clone();
        if !self.reader.read_record(&mut self.row.record).map_err(refuse)? {
            return Ok(None);
        }
        let span = start.byte() as usize..self.reader.position().byte() as usize;
        let whole = self.text.get(span.clone()).unwrap_or_default();
        let raw = whole.trim_start_matches('\n');
        self.row.blanks_before = (whole.len() - raw.len()) as u64;
        self.row.line = start.line() + self.row.blanks_before;
        // The parser lets an open quote take in the rest of the text, with its last line end.
        if span.end == self.text.len()
            && self.row.record.as_slice().ends_with('\n')
            && has_odd_quotes(raw)
        {
            return Err(refuse(format_args!("line {}: a quote is never closed", self.row.line)));
        }
        Ok(Some(&self.row))
    }
}

#[derive(Clone, Default)]
pub(super) struct Row {
    record: StringRecord,
    /// Counted from 1.
    pub(super) line: u64,
    /// How many blank or comment lines are just above it.
    pub(super) blanks_before: u64,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.record.len()
    }

    /// Returns a cell without its padding. Past the row's end, cells are empty.
    pub(super) fn cell(&self, column: usize) -> &str {
        cell::trim(self.record.get(column).unwrap_or_default())
    }

    /// Tells whether the row is `""`.
    pub(super) fn is_quoted_nothing(&self) -> bool {
        self.len() == 1 && self.record.as_slice().is_empty()
    }

    /// Returns the columns from the first cell that is not empty to the last, if there is one.
    pub(super) fn filled(&self) -> Option<std::ops::Range<usize>> {
        let is_filled = |&column: &usize| !self.cell(column).is_empty();
        Some((0..self.len()).find(is_filled)?..(0..self.len()).rfind(is_filled)? + 1)
    }

    /// Returns the error for a cell. `complaint` completes a sentence about it.
    pub(super) fn refuse_cell(&self, column: usize, complaint: impl std::fmt::Display) -> Error {
        let (line, number, text) = (self.line, column + 1, excerpt(self.cell(column)));
        refuse(format_args!("line {line}, column {number}: {text:?} {complaint}"))
    }

    /// Returns the error for a row whose length is not that of `other`.
    pub(super) fn refuse_length(&self, other: &Self) -> Error {
        let (line, len, other_line, other_len) = (self.line, self.len(), other.line, other.len());
        let column = len.min(other_len) + 1;
        refuse(format_args!(
            "line {line}, column {column}: the row's length is {len}, but that of line {other_line} is \
             {other_len}; mend the row, or set `delimiter`, `decimal` or `skip_lines`"
        ))
    }
}
