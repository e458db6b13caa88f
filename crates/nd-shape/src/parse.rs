//! Reading selectors from NumPy's text form.

use alloc::vec::Vec;

use crate::selector::{Bounds, Kind, saturate};
use crate::{Error, NewAxis, Result, Selector};

impl Selector {
    /// Parses what would stand between NumPy's brackets: positions, `start:stop:step`, `...`,
    /// `None` or `np.newaxis`, and lists such as `[0, 2]`.
    ///
    /// # Errors
    /// Fails on anything else, and quotes it.
    ///
    /// # Examples
    /// ```
    /// use nd_shape::{Selector, s};
    ///
    /// assert_eq!(Selector::parse_list("0, ::2, ..., -1")?, s![0, ..;2, ..., -1]);
    /// assert!(Selector::parse_list("0, 1.5").is_err());
    /// # Ok::<(), nd_shape::Error>(())
    /// ```
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let parse = |(number, item): (usize, &str)| {
            parse_selector(item).ok_or_else(|| {
                let message = format_args!(
                    "selector {number}, {item:?}, is not a position, `start:stop:step`, `...`, \
                     `None` or a list"
                );
                Error::invalid("parse_list", message)
            })
        };
        items(text).enumerate().map(parse).collect()
    }
}

/// Splits at the commas outside brackets. One may follow the last item.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut in_list = false;
    let separates = move |c| {
        in_list = (in_list || c == '[') && c != ']';
        c == ',' && !in_list
    };
    text.trim().split_terminator(separates).map(str::trim)
}

fn parse_selector(item: &str) -> Option<Selector> {
    if let Some(list) = item.strip_prefix('[') {
        let positions = items(list.strip_suffix(']')?).map(|position| position.parse().ok());
        return positions.collect::<Option<_>>().map(|list| Selector(Kind::List(list)));
    }
    if !item.contains(':') {
        return match item {
            "..." | "\u{2026}" | "Ellipsis" => Some(Selector::ELLIPSIS),
            "None" | "newaxis" | "np.newaxis" | "numpy.newaxis" => Some(NewAxis.into()),
            position => position.parse().ok().map(|position| Selector(Kind::At(position))),
        };
    }
    let mut fields = item.splitn(3, ':').map(str::trim);
    let mut bound = || match fields.next() {
        None | Some("" | "None") => Some(None),
        Some(number) => number.parse().ok().map(|number| Some(saturate(number))),
    };
    let (start, end, step) = (bound()?, bound()?, bound()?.unwrap_or(1));
    Some(Selector(Kind::Range(Bounds { start, end, inclusive: false, step })))
}
