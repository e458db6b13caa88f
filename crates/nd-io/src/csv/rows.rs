//! From lines to rows of cells.

use std::collections::VecDeque;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use nd_index::{Error, ErrorKind, Result, scratch};

use super::comment::Start;
use super::lines::Lines;
use super::options::{Options, is_delimiter};
use super::{NAME, cell, comment, delimiter, refuse};
use crate::excerpt;
use crate::input::Input;

/// The delimiter is told from this many lines, or from fewer that have this many bytes.
const SAMPLE: (usize, usize) = (1000, 1 << 20);

/// Returns the delimiter that Excel's `sep=` line names.
fn declared_delimiter(line: &str) -> Option<char> {
    let named = line.trim_matches('"').strip_prefix("sep=")?.parse().ok();
    named.filter(|&c| is_delimiter(c))
}

fn no_memory(cause: std::collections::TryReserveError) -> Error {
    Error::new(NAME, ErrorKind::TooLarge, cause)
}

fn copy(text: &str) -> Result<String> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len()).map_err(no_memory)?;
    Ok(copy + text)
}

/// The rows of a table.
pub(super) struct Rows<'a, 'i> {
    lines: Lines<'a, 'i>,
    /// The lines that were read to tell the delimiter, and have not been split yet.
    ahead: VecDeque<(u64, String)>,
    splitter: Splitter,
    /// Whether the delimiter was told from the content.
    pub(super) is_guessed: bool,
}

impl<'a, 'i> Rows<'a, 'i> {
    pub(super) fn new(input: &'a mut Input<'i>, options: &Options) -> Result<Self> {
        let mut lines = Lines::new(input);
        let mut ahead = VecDeque::new();
        let mut sample = Vec::new();
        let mut bytes = 0;
        let mut declared = None;
        while (sample.len() < SAMPLE.0 && bytes < SAMPLE.1 || sample.len() < 16)
            && let Some((number, line)) = lines.next_line()?
        {
            if number == 1 {
                declared = declared_delimiter(line);
            }
            if number <= (options.skip_lines as u64).max(declared.is_some().into()) {
                continue;
            }
            if !line.trim().is_empty() && comment::start_of(line, options.comment) != Start::Comment
            {
                sample.push(ahead.len());
                bytes += line.len();
            }
            ahead.try_reserve(1).map_err(no_memory)?;
            ahead.push_back((number, copy(line)?));
        }
        let given = options.delimiter.or(declared);
        let content = |&at: &usize| {
            options.comment.map_or(&*ahead[at].1, |mark| comment::strip(&ahead[at].1, mark))
        };
        let mut sample: Vec<_> = sample.iter().map(content).collect();
        let is_plain = |line: &&str| comment::start_of(line, options.comment) == Start::Row;
        if sample.iter().any(|line| is_plain(line) && line.contains(|c: char| c.is_ascii_digit())) {
            sample.retain(is_plain);
        }
        let delimiter = given.map_or_else(|| delimiter::guess(&sample, options.decimal), Ok)?;
        let splitter = Splitter::new(delimiter, options.comment);
        Ok(Self { lines, ahead, splitter, is_guessed: given.is_none() })
    }

    pub(super) fn delimiter(&self) -> char {
        self.splitter.delimiter
    }

    /// Reads the next row that is not a blank line or a comment, and tells whether there was one.
    pub(super) fn read(&mut self, row: &mut Row) -> Result<bool> {
        row.blanks_before = 0;
        row.comment = None;
        loop {
            let is_whole = match self.ahead.pop_front() {
                Some((number, line)) => self.splitter.take(number, &line, row)?,
                None => match self.lines.next_line()? {
                    Some((number, line)) => self.splitter.take(number, line, row)?,
                    None if self.splitter.is_within_quotes => {
                        return Err(refuse(format_args!(
                            "line {}: a quote is never closed",
                            row.line
                        )));
                    }
                    None => return Ok(false),
                },
            };
            if is_whole {
                return Ok(true);
            }
        }
    }
}

/// Splits lines into cells.
struct Splitter {
    reader: Reader,
    delimiter: char,
    comment: Option<char>,
    /// The lines of the row so far, if a quoted cell has run past the end of one.
    spanned: Vec<String>,
    /// Whether the last line ended within a cell.
    is_within_quotes: bool,
    /// The line as the reader gets it.
    input: Vec<u8>,
    /// The row's cells so far, end to end, and room for more.
    cells: Vec<u8>,
    ends: Vec<usize>,
    /// How much of those two is in use.
    used: (usize, usize),
}

impl Splitter {
    fn new(delimiter: char, comment: Option<char>) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter as u8).build();
        let (input, cells, ends, used) = Default::default();
        Self {
            reader,
            delimiter,
            comment,
            spanned: Vec::new(),
            is_within_quotes: false,
            input,
            cells,
            ends,
            used,
        }
    }

    /// Adds a line to `row`, and tells whether that is now whole.
    fn take(&mut self, number: u64, mut line: &str, row: &mut Row) -> Result<bool> {
        if !self.is_within_quotes {
            if line.chars().all(|c| c.is_whitespace() && (c != '\t' || self.delimiter != '\t')) {
                row.blanks_before += 1;
                return Ok(false);
            }
            row.as_comment = None;
            if let Some(mark) = self.comment {
                let text = || {
                    Some((number, line.trim_start().trim_start_matches(mark).trim_start().into()))
                };
                match comment::start_of(line, self.comment) {
                    Start::Row => line = comment::strip(line, mark),
                    Start::Hash => row.as_comment = text(),
                    Start::Comment => {
                        row.comment = text();
                        return Ok(false);
                    }
                }
            }
            row.line = number;
            self.used = (0, 0);
        }
        self.prepare(line)?;
        let mut input = &self.input[..];
        loop {
            let (cells, ends) = (&mut self.cells[self.used.0..], &mut self.ends[self.used.1..]);
            let (outcome, read, bytes, count) = self.reader.read_record(input, cells, ends);
            input = &input[read..];
            self.used = (self.used.0 + bytes, self.used.1 + count);
            match outcome {
                ReadRecordResult::OutputFull => grow(&mut self.cells)?,
                ReadRecordResult::OutputEndsFull => grow(&mut self.ends)?,
                ReadRecordResult::Record | ReadRecordResult::End => break,
                ReadRecordResult::InputEmpty => {
                    self.is_within_quotes = true;
                    scratch::reserve(NAME, &mut self.spanned, 1)?;
                    self.spanned.push(copy(line)?);
                    return Ok(false);
                }
            }
        }
        if std::mem::take(&mut self.is_within_quotes) {
            self.spanned.push(copy(line)?);
            self.check_spanned(row.line)?;
        }
        row.text.clear();
        row.ends.clear();
        row.reserve(self.used.0, self.used.1)?;
        row.text.push_str(
            str::from_utf8(&self.cells[..self.used.0]).expect("only ASCII was taken out"),
        );
        row.ends.extend_from_slice(&self.ends[..self.used.1]);
        Ok(true)
    }

    /// Refuses a row whose lines would each be a row, with a number in one column, but for a quote.
    fn check_spanned(&mut self, first: u64) -> Result<()> {
        let lines = std::mem::take(&mut self.spanned);
        let mut is_numeric = vec![true; self.used.1];
        for line in &lines {
            if line.split(self.delimiter).count() != is_numeric.len() {
                return Ok(());
            }
            let cells = is_numeric.iter_mut().zip(line.split(self.delimiter));
            cells.for_each(|(flag, text)| *flag &= cell::is_number(text.trim()));
        }
        match is_numeric.contains(&true) {
            true => Err(refuse(format_args!(
                "line {first}: a stray quote seems to join {} rows into one; double it, and quote its cell",
                lines.len()
            ))),
            false => Ok(()),
        }
    }

    /// Copies `line` to `input`. If spaces separate the cells, each run outside quotes becomes one.
    fn prepare(&mut self, line: &str) -> Result<()> {
        self.input.clear();
        scratch::reserve(NAME, &mut self.input, line.len() + 1)?;
        let is_spaced = self.delimiter == ' ';
        let line = if is_spaced && !self.is_within_quotes { line.trim() } else { line };
        if is_spaced && (line.contains('\t') || line.contains("  ")) {
            let mut is_quoted = self.is_within_quotes;
            for byte in line.bytes() {
                is_quoted ^= byte == b'"';
                match byte {
                    b' ' | b'\t' if !is_quoted && self.input.last() == Some(&b' ') => {}
                    b'\t' if !is_quoted => self.input.push(b' '),
                    _ => self.input.push(byte),
                }
            }
        } else {
            self.input.extend_from_slice(line.as_bytes());
        }
        self.input.push(b'\n');
        Ok(())
    }
}

fn grow<T: Copy + Default>(room: &mut Vec<T>) -> Result<()> {
    let more = room.len() + 64;
    scratch::reserve(NAME, room, more)?;
    room.resize(room.len() + more, T::default());
    Ok(())
}

#[derive(Clone, Default)]
pub(super) struct Row {
    /// The line as a comment, if it starts with `#`.
    as_comment: Option<(u64, String)>,
    /// The cells, end to end.
    text: String,
    ends: Vec<usize>,
    /// Counted from 1.
    pub(super) line: u64,
    /// How many blank lines lie between it and the row before.
    pub(super) blanks_before: usize,
    /// The last comment there, with its line's number.
    comment: Option<(u64, String)>,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    fn reserve(&mut self, bytes: usize, cells: usize) -> Result<()> {
        self.text.try_reserve(bytes).map_err(no_memory)?;
        scratch::reserve(NAME, &mut self.ends, cells)
    }

    /// Returns a copy, or an error if there is no memory for one.
    pub(super) fn try_clone(&self) -> Result<Self> {
        let mut copy = Self {
            text: String::new(),
            ends: Vec::new(),
            comment: self.comment.clone(),
            as_comment: self.as_comment.clone(),
            ..*self
        };
        copy.reserve(self.text.len(), self.len())?;
        copy.text.push_str(&self.text);
        copy.ends.extend_from_slice(&self.ends);
        Ok(copy)
    }

    /// Tells whether it starts with `#`, and so may be a comment.
    pub(super) fn has_hash(&self) -> bool {
        self.as_comment.is_some()
    }

    /// Takes the row above it for a comment.
    pub(super) fn follow(&mut self, comment: Self) {
        self.blanks_before += comment.blanks_before;
        self.comment = self.comment.take().or(comment.as_comment);
    }

    /// Returns about how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(&self.ends[..])
    }

    /// Returns a cell without its padding. Past the row's end, cells are empty.
    #[inline]
    pub(super) fn cell(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        cell::trim(&self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// Tells whether all cells are empty. A lone `""` is rather how one column spells an empty cell.
    pub(super) fn is_spacer(&self) -> bool {
        (0..self.len()).all(|column| self.cell(column).is_empty()) && self.len() > 1
    }

    /// Returns the columns from the first cell that is not empty to the last, if there is one.
    pub(super) fn filled(&self) -> Option<Range<usize>> {
        let is_filled = |&column: &usize| !self.cell(column).is_empty();
        Some((0..self.len()).find(is_filled)?..(0..self.len()).rfind(is_filled)? + 1)
    }

    /// Returns the comment just above it as a row, which is how NumPy writes a header.
    pub(super) fn comment_above(&self, delimiter: char) -> Option<Self> {
        let (number, text) = self.comment.as_ref()?;
        let mut names = Self::default();
        Splitter::new(delimiter, None).take(*number, text, &mut names).ok()?.then_some(names)
    }

    /// Returns the error for a cell. `complaint` completes a sentence about it.
    pub(super) fn refuse_cell(&self, column: usize, complaint: impl std::fmt::Display) -> Error {
        refuse(format_args!("{} {complaint}", self.name_cell(column)))
    }

    /// Returns a cell's place and text.
    pub(super) fn name_cell(&self, column: usize) -> String {
        format!("line {}, column {}: {:?}", self.line, column + 1, excerpt(self.cell(column)))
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
