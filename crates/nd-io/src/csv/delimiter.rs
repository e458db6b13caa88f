//! Telling the delimiter from the content.

use nd_index::Result;

use super::cell::{self, Marks};
use super::refuse;
use crate::excerpt;

/// No more than this many bytes of a line are asked.
const GLANCE: usize = 1 << 16;

/// Returns `line` with a digit in place of each quoted part, unless a quote has no partner there.
fn unquoted(line: &str) -> String {
    if line.matches('"').count() % 2 == 1 {
        return line.into();
    }
    let parts = line.split('"').enumerate();
    parts.map(|(number, part)| if number % 2 == 0 { part } else { "0" }).collect()
}

/// Returns the delimiter that most rows of numbers have. Where a comma might be either a delimiter or a
/// decimal mark, it fails.
pub(super) fn guess<'a>(lines: &[&'a str], decimal: Option<char>) -> Result<char> {
    let glance = |line: &&'a str| {
        (0..=GLANCE).rev().find_map(|end| line.get(..end.min(line.len()))).unwrap_or(line)
    };
    let lines = Vec::from_iter(lines.iter().map(glance));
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

    // Those two also join the items of a list within one cell.
    let is_regular = |c: char| {
        let mut counts = lines.iter().map(|line| unquoted(line).matches(c).count());
        counts.next().is_some_and(|first| first > 0 && counts.all(|count| count == first))
    };
    let sets_off_numbers =
        |c: char| most(&|line| line.split(c).any(|cell| cell::is_number(cell.trim())));
    let is_in_lists =
        |c: char| !is_regular(c) && !sets_off_numbers(c) && (is_regular(',') || is_regular('\t'));
    if let Some(plain) =
        [';', '|'].into_iter().find(|&c| most(&|line| line.contains(c)) && !is_in_lists(c))
    {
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
    let are_all_numbers = most(&|line| line.split_ascii_whitespace().all(is_number));
    // `Site 1,5` may be a name and 1.5, or a longer name and 5.
    let may_be_decimals = has_gaps
        && has_commas
        && lines.iter().all(|line| {
            line.split_ascii_whitespace().filter(|word| word.contains(',')).all(is_number)
        });
    if may_be_decimals && !are_all_numbers && decimal.is_none() {
        let text = excerpt(sample[0].trim());
        return Err(refuse(format_args!(
            "in {text:?}, commas may end cells or mark decimals; set `delimiter` or `decimal`"
        )));
    }
    Ok(if has_gaps && (!has_commas || are_all_numbers || may_be_decimals && decimal == Some(',')) {
        ' '
    } else if decimal == Some(',') && most(&|line| is_number(line.trim())) {
        ';'
    } else {
        ','
    })
}
