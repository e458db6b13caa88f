//! Reading a table: its form from the first rows, and then all of them as they come.

use nd_index::{Result, scratch};

use super::body::Body;
use super::comment::{Fate, Hashes};
use super::head::{self, Head};
use super::options::Options;
use super::rows::{Row, Rows};
use super::{NAME, Table, cell};
use crate::input::Input;

/// The form is told from the rows that fit this many bytes, or from [`FEWEST`] if that is more.
const SAMPLE: usize = 2 << 20;
const FEWEST: usize = 16;

pub(super) fn read(input: &mut Input<'_>, options: &Options) -> Result<Table> {
    options.check()?;
    let mut rows = Rows::new(input, options)?;
    let mut row = Row::default();
    let mut sample = Vec::new();
    let mut bytes = 0;
    while (bytes < SAMPLE || sample.len() < FEWEST) && rows.read(&mut row)? {
        bytes += row.bytes();
        scratch::reserve(NAME, &mut sample, 1)?;
        sample.push(row.try_clone()?);
    }
    let hashes = Hashes::new(&sample);
    let mut listed = Vec::new();
    let sample = without_comments(sample, &hashes, &mut listed)?;

    let head = head::find(&sample, rows.delimiter(), options)?;
    let (above, below) = sample.split_at(sample.partition_point(|row| row.line <= head.end));
    let data: Vec<_> =
        below.iter().filter(|row| options.keep_empty == Some(true) || !row.is_spacer()).collect();
    if rows.is_guessed && rows.delimiter() == ',' && options.decimal.is_none() {
        check_commas(&head, above, &data)?;
    }
    // NumPy writes the names of columns as a comment.
    let comment = data.first().filter(|_| head.header.is_none()).and_then(|first| {
        first
            .comment_above(rows.delimiter())
            .filter(|names| names.len() > 1 && names.len() == first.len())
    });
    listed.extend(comment.map(|names| names.line));
    let mut body = Body::new(head, &data, rows.delimiter(), options)?;
    below.iter().try_for_each(|row| body.add(row))?;
    drop(sample);
    while rows.read(&mut row)? {
        match hashes.judge(&row)? {
            Fate::Kept => body.add(&row)?,
            Fate::Listed => listed.push(row.line),
            Fate::Comment => {}
        }
    }
    body.finish(listed)
}

/// Returns the rows that are no comments. The lines of those that might have been rows are `listed`.
fn without_comments(sample: Vec<Row>, hashes: &Hashes, listed: &mut Vec<u64>) -> Result<Vec<Row>> {
    let mut kept = scratch::with_room(NAME, sample.len())?;
    let mut comment = None;
    for mut row in sample {
        if let Some(comment) = comment.take() {
            row.follow(comment);
        }
        match hashes.judge(&row)? {
            Fate::Kept => kept.push(row),
            fate => {
                listed.extend((fate == Fate::Listed).then_some(row.line));
                comment = Some(row);
            }
        }
    }
    Ok(kept)
}

/// Refuses two columns that are more likely numbers cut at their decimal commas: they have one name, or
/// the second has a leading zero.
fn check_commas(head: &Head, above: &[Row], data: &[&Row]) -> Result<()> {
    let is_digits = |cell: &str| cell::is_integer(cell) && !cell.starts_with('-');
    let is_cut = |row: &&Row| {
        row.len() == 2
            && row.cell(0).ends_with(|c: char| c.is_ascii_digit())
            && !row.cell(0).contains('.')
            && is_digits(row.cell(1))
    };
    if head.header.is_some() || !data.iter().all(is_cut) {
        return Ok(());
    }
    let has_one_name = above.last().is_some_and(|row| row.len() == 1)
        && data.first().is_some_and(|row| row.blanks_before == 0);
    match data
        .iter()
        .find(|row| has_one_name || row.cell(1).len() > 1 && row.cell(1).starts_with('0'))
    {
        Some(row) => Err(row.refuse_cell(
            1,
            "may be a column, or the decimals of the cell before; set `delimiter` or `decimal`",
        )),
        None => Ok(()),
    }
}
