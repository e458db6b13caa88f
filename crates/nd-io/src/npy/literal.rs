//! The Python literals that npy headers are written in.

/// Deeper nesting than this is refused, so that no header can exhaust the stack.
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Literal<'a> {
    /// A string, with any escapes left in.
    Text(&'a str),
    /// A number, `True`, `False` or `None`.
    Word(&'a str),
    /// A tuple or a list.
    List(Vec<Self>),
    Dict(Vec<(Self, Self)>),
}

impl<'a> Literal<'a> {
    /// Parses `text`, which must be one literal.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let mut parser = Parser(text);
        parser.literal(0).filter(|_| parser.0.trim().is_empty())
    }
}

/// The text that is left.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, symbol: char) -> bool {
        self.0.trim_start().strip_prefix(symbol).map(|rest| self.0 = rest).is_some()
    }

    fn literal(&mut self, depth: usize) -> Option<Literal<'a>> {
        let depth = Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        if self.eat('{') {
            let entry = |parser: &mut Self| {
                let key = parser.literal(depth).filter(|_| parser.eat(':'))?;
                Some((key, parser.literal(depth)?))
            };
            return self.items('}', entry).map(Literal::Dict);
        }
        if let Some((_, close)) =
            [('(', ')'), ('[', ']')].into_iter().find(|&(open, _)| self.eat(open))
        {
            return self.items(close, |parser| parser.literal(depth)).map(Literal::List);
        }
        if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.eat(quote)) {
            return self.text(quote);
        }
        let rest = self.0.trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(rest.len());
        self.0 = &rest[end..];
        match &rest[..end] {
            "" => None,
            // Python 2 marked Unicode strings.
            "u" => self.literal(depth),
            word => Some(Literal::Word(word)),
        }
    }

    fn items<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(',') {
                return self.eat(close).then_some(items);
            }
        }
        Some(items)
    }

    fn text(&mut self, quote: char) -> Option<Literal<'a>> {
        let mut escaped = false;
        let (text, rest) = self.0.split_once(|c| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        })?;
        self.0 = rest;
        Some(Literal::Text(text))
    }
}
