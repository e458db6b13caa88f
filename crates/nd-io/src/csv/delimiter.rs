//! Telling the delimiter from the content.

use nd_index::Result;

use super::cell::{self, Marks};
use super::refuse;
use crate::excerpt;

/// Returns `line` with a digit in place of each quoted part.
fn unquoted(line: &str) -> String {
    let parts = line.split('"').enumerate();
    parts.map(|(number, part)| if number % 2 == 0 { part } else { "0" }).collect()
}

/// Returns the delimiter that most rows of numbers have. A wrong guess leaves cells that are not
/// numbers, except where a comma might be either a delimiter or a decimal mark.
pub(super) fn guess(lines: &[&str], decimal: Option<char>) -> Result<char> {
    let count = |line: &str, test: fn(&char) -> bool| line.chars().filter(test).count();
    let digits = |line: &str| count(line, char::is_ascii_digit);
    // Titles and headers are no guide, so the lines most like numbers are asked first.
    let tiers: [&dyn Fn(&str) -> bool; 3] = [
        &|line| digits(line) > count(line, |c| c.is_alphabetic()),
        &|line| digits(line) > 0,
        &|_| true,
    ];
    let mut samples = tiers.iter().map(|test| {
        lines.iter().filter(|line| test(line)).map(|line| unquoted(line)).collect::<Vec<_>>()
    });
    let sample = samples.find(|sample| !sample.is_empty()).unwrap_or_default();
    let most = |test: &dyn Fn(&str) -> bool| {
        2 * sample.iter().filter(|line| test(line)).count() > sample.len()
    };
    let has_commas = most(&|line| line.contains(','));
    let has_gaps = most(&|line| line.trim().contains(|c: char| c.is_ascii_whitespace()));
    let with_comma = Marks { decimal: ',', is_grouped: true };
    let is_number = |word: &str| cell::is_number_with(word, with_comma);

    if let Some(plain) = [';', '|'].into_iter().find(|&c| most(&|line| line.contains(c))) {
        return Ok(plain);
    }
    if most(&|line| line.contains('\t') && !line.contains(",\t")) {
        // Tabs that pad comma-separated cells, or stand among spaces, are not the delimiter.
        let has_inner = |line: &str| line.trim().contains('\t');
        let is_padding = has_commas && !most(&has_inner) && !most(&|line| is_number(line.trim()));
        return Ok(if is_padding { ',' } else { '\t' });
    }
    // `1 234,5` may be one number, or two.
    if let Some(spaced) = sample.iter().find(|line| line.trim().contains(' ') && line.contains(','))
        && sample.iter().all(|line| is_number(line.trim()))
    {
        let text = excerpt(spaced.trim());
        let message = format_args!(
            "{text:?} may be one number or several; set `decimal` for one, or else `delimiter`"
        );
        return if decimal == Some(',') { Ok(';') } else { Err(refuse(message)) };
    }
    Ok(if has_gaps && (!has_commas || most(&|line| line.split_ascii_whitespace().all(is_number))) {
        ' '
    } else if decimal == Some(',') && most(&|line| is_number(line.trim())) {
        ';'
    } else {
        ','
    })
}
