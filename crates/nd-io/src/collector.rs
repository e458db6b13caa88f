//! Gathering the arrays that a reader finds.

use indexmap::IndexSet;
use nd_index::{AnyArray, Error, ErrorKind, Result};

use crate::archive::{no_entry, stem};
use crate::input::Input;
use crate::{Archive, Format, Options, excerpt, some_names};

/// Which arrays the caller wants.
#[derive(Clone, Copy)]
pub(crate) enum Want<'a> {
    All,
    /// The one array that the file should hold.
    Only,
    Named(&'a str),
}

/// Where a reader puts its arrays. It lets a reader that can seek pass over those not wanted.
pub(crate) struct Collector<'a> {
    pub(crate) options: &'a Options,
    pub(crate) archive: Archive,
    want: Want<'a>,
    /// Every name so far, wanted or not.
    seen: IndexSet<String>,
    /// The name of the zip member that is being read.
    pub(crate) member: Option<String>,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(format: Format, options: &'a Options, want: Want<'a>) -> Self {
        Self { options, archive: Archive::new(format), want, seen: IndexSet::new(), member: None }
    }

    pub(crate) fn wants(&self, name: &str) -> bool {
        match self.want {
            Want::All => true,
            Want::Only => self.seen.is_empty(),
            Want::Named(wanted) => name == wanted || name == stem(wanted),
        }
    }

    /// Tells whether the caller gets the whole archive, and so learns of what is not in the arrays.
    pub(crate) fn wants_all(&self) -> bool {
        matches!(self.want, Want::All)
    }

    /// Tells whether the reader has found no array so far.
    pub(crate) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    /// Records an array that the reader does not read.
    pub(crate) fn pass(&mut self, name: &str) -> Result<()> {
        if self.seen.insert(name.into()) {
            return Ok(());
        }
        let name = excerpt(name);
        let message = format_args!("two arrays are named {name:?}");
        Err(Error::new(self.archive.format.name(), ErrorKind::Format, message))
    }

    /// Records an array, or why its elements are refused. Any other error is passed on.
    pub(crate) fn put(&mut self, name: &str, array: Result<AnyArray>) -> Result<()> {
        let is_wanted = self.wants(name);
        self.pass(name)?;
        match array.map_err(|error| error.context(format_args!("entry {:?}", excerpt(name)))) {
            Err(error) if error.kind() != &ErrorKind::DType => return Err(error),
            _ if !is_wanted => {}
            Ok(array) => self.archive.push(name, array),
            Err(error) => drop(self.archive.refused.insert(name.into(), error)),
        }
        Ok(())
    }

    /// Records one part of a data set or the like.
    pub(crate) fn part(&mut self, name: &str, array: AnyArray) -> Result<()> {
        match &self.member {
            Some(member) => self.put(&format!("{member}.{name}"), Ok(array)),
            None => self.put(name, Ok(array)),
        }
    }

    /// Records an array that its format gives no name.
    pub(crate) fn unnamed(&mut self, array: AnyArray) -> Result<()> {
        let name = self.member.clone().unwrap_or_else(|| format!("arr_{}", self.seen.len()));
        self.put(&name, Ok(array))
    }

    /// Records the arrays that follow one another to the end of `input`.
    pub(crate) fn sequence(
        &mut self,
        input: &mut Input<'_>,
        read: fn(&mut Input<'_>) -> Result<AnyArray>,
    ) -> Result<()> {
        self.unnamed(read(input)?)?;
        while self.member.is_none() && !input.at_end()? {
            let context = format!("more data follows array {}", self.seen.len());
            self.unnamed(read(input).map_err(|error| error.context(context))?)?;
        }
        Ok(())
    }

    /// Returns the archive. Unless all arrays were wanted, it holds exactly one.
    pub(crate) fn finish(mut self) -> Result<Archive> {
        let names = self.seen.iter().map(String::as_str);
        match self.want {
            Want::All => return Ok(self.archive),
            Want::Only if self.seen.len() != 1 => {
                let (count, names) = (self.seen.len(), some_names(names));
                let message = format_args!(
                    "the file holds {count} arrays ({names}), not one; use `load_all` or `load_entry`"
                );
                return Err(Error::new("load", ErrorKind::Format, message));
            }
            Want::Only => {}
            Want::Named(name) => {
                let mut found = [name, stem(name)].into_iter().filter(|&n| self.seen.contains(n));
                let name = found.next().ok_or_else(|| no_entry(name, names))?;
                self.archive.keep_only(name);
            }
        }
        self.archive.refused.pop().map_or(Ok(self.archive), |(_, error)| Err(error))
    }
}
