//! What can be written between the brackets of `s![]`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::sealed::Sealed;
use crate::{Error, ErrorKind, Position};

/// Writes a list of [`Selector`]s, one for each axis, much as NumPy's brackets do.
///
/// | NumPy | `s![]` | Selects |
/// |---|---|---|
/// | `3`, `-1` | `3`, `-1` | one position, dropping the axis |
/// | `:`, `1:4`, `:-1` | `..`, `1..4`, `..-1` | a range, clamped to the axis |
/// | `1:5` | `1..=4` | a range with its end |
/// | `::2`, `3:0:-1` | `..;2`, `3..0;-1` | every n-th position; a negative step walks down from the start |
/// | `None` | `NewAxis` | a new axis of length 1 |
/// | `...` | `...` | all of the axes that are not named |
/// | `np.ix_([0, 2])` | `[0, 2]`, `&rows` | listed positions; for copying selections only |
/// | `mask` | `&mask` | where a vector of `bool` is set; for copying selections only |
///
/// Axes left over at the end are taken whole.
///
/// ```
/// use nd_shape::{Layout, NewAxis, Order, s};
///
/// let layout = Layout::contiguous([4, 3, 2], Order::C)?;
/// assert_eq!(layout.slice(s![NewAxis, 1..;2, ..., -1])?.0.shape(), [1, 2, 3]);
/// # Ok::<(), nd_shape::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    (@[$($done:expr,)*]) => {
        &[$($done),*] as &[$crate::Selector]
    };
    (@[$($done:expr,)*] ... $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* $crate::Selector::ELLIPSIS,] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $range:expr ; $step:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* {
            #[allow(clippy::reversed_empty_ranges)]
            let selector = $crate::Selector::stepped($range, $step);
            selector
        },] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $selector:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* {
            #[allow(clippy::reversed_empty_ranges)]
            let selector = $crate::Selector::from($selector);
            selector
        },] $($($rest)*)?)
    };
    (@$($unexpected:tt)*) => {
        ::core::compile_error!("expected selectors such as `s![0, 1..4, ..;2, ..., NewAxis]`")
    };
    ($($selectors:tt)*) => {
        $crate::s!(@[] $($selectors)*)
    };
}

/// In [`s!`], inserts an axis of length 1.
#[doc(alias = "newaxis")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewAxis;

/// What to take from one axis. [`s!`] writes a list of these; build one yourself when the rank is
/// known only at run time.
///
/// ```
/// use nd_shape::{Selector, s};
///
/// let mut selectors = vec![Selector::ALL; 2];
/// selectors.push(Selector::stepped(1.., 2));
/// assert_eq!(selectors, s![.., .., 1..;2]);
/// ```
#[doc(alias = "NDArrayIndex")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector(pub(crate) Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    At(i128),
    Range(Bounds),
    List(Vec<i128>),
    /// The length of a mask, and where it is set.
    Mask(usize, Vec<i128>),
    /// An array of this rank, which is not 1, given as a list.
    NotAList(usize),
    /// What cannot select, with the error that using it gives.
    Refused(Box<(ErrorKind, String)>),
    NewAxis,
    Ellipsis,
}

/// A range before it meets its axis. Bounds are clamped in the end, so saturating them is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub(crate) start: Option<isize>,
    pub(crate) end: Option<isize>,
    pub(crate) inclusive: bool,
    pub(crate) step: isize,
}

/// Returns the nearest `isize`.
#[inline(always)]
pub fn saturate(position: i128) -> isize {
    position.clamp(isize::MIN as i128, isize::MAX as i128) as isize
}

impl Selector {
    /// All of the axes that the other selectors do not name: `...`.
    pub const ELLIPSIS: Self = Self(Kind::Ellipsis);

    /// The whole axis: `..`.
    pub const ALL: Self =
        Self(Kind::Range(Bounds { start: None, end: None, inclusive: false, step: 1 }));

    /// Makes a list from the elements of an array. Any rank but 1 is refused where it is used.
    #[doc(hidden)]
    pub fn list(rank: usize, positions: impl Iterator<Item = i128>) -> Self {
        Self(if rank == 1 { Kind::List(positions.collect()) } else { Kind::NotAList(rank) })
    }

    /// Like [`list`](Self::list), for a mask.
    #[doc(hidden)]
    pub fn mask(rank: usize, flags: impl ExactSizeIterator<Item = bool>) -> Self {
        let len = flags.len();
        let positions =
            (0..).zip(flags).filter_map(|(position, is_set)| is_set.then_some(position));
        Self(if rank == 1 { Kind::Mask(len, positions.collect()) } else { Kind::NotAList(rank) })
    }

    /// Makes a selector that gives `error` where it is used.
    #[doc(hidden)]
    pub fn refused(error: &Error) -> Self {
        Self(Kind::Refused(Box::new((error.kind().clone(), error.message().into()))))
    }

    /// Returns `range;step`. A negative step walks from the start down to the end.
    #[inline]
    pub fn stepped(range: impl SliceRange, step: impl Position) -> Self {
        Self(Kind::Range(Bounds { step: saturate(step.exactly()), ..range.bounds() }))
    }
}

/// A Rust range of [`Position`]s, in any of its six forms.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range of positions",
    note = "a step follows a range, as in `1..;2`; its ends may be `i32`, `i64`, `isize` or `usize`"
)]
pub trait SliceRange: Sealed {
    #[doc(hidden)]
    fn bounds(self) -> Bounds;
}

macro_rules! ranges {
    ($($range:ident$(<$p:ident>)?: |$r:pat_param| $start:expr, $end:expr, $inclusive:expr;)*) => {$(
        impl$(<$p>)? Sealed for $range$(<$p>)? {}

        impl$(<$p: Position>)? SliceRange for $range$(<$p>)? {
            #[inline]
            fn bounds(self) -> Bounds {
                let $r = self;
                Bounds { start: $start, end: $end, inclusive: $inclusive, step: 1 }
            }
        }

        impl$(<$p: Position>)? From<$range$(<$p>)?> for Selector {
            #[inline]
            fn from(range: $range$(<$p>)?) -> Self {
                Self(Kind::Range(range.bounds()))
            }
        }
    )*};
}

ranges! {
    RangeFull: |_| None, None, false;
    RangeFrom<P>: |r| Some(saturate(r.start.exactly())), None, false;
    RangeTo<P>: |r| None, Some(saturate(r.end.exactly())), false;
    Range<P>: |r| Some(saturate(r.start.exactly())), Some(saturate(r.end.exactly())), false;
    RangeToInclusive<P>: |r| None, Some(saturate(r.end.exactly())), true;
    RangeInclusive<P>: |r| Some(saturate(r.start().exactly())), Some(saturate(r.end().exactly())), true;
}

impl<P: Position> From<P> for Selector {
    #[inline]
    fn from(position: P) -> Self {
        Self(Kind::At(position.exactly()))
    }
}

impl From<NewAxis> for Selector {
    #[inline]
    fn from(_: NewAxis) -> Self {
        Self(Kind::NewAxis)
    }
}

impl<P: Position> FromIterator<P> for Selector {
    fn from_iter<I: IntoIterator<Item = P>>(positions: I) -> Self {
        Self(Kind::List(positions.into_iter().map(P::exactly).collect()))
    }
}

macro_rules! lists {
    ($($list:ty $(where $n:ident)?),*) => {$(
        impl<P: Position $(, const $n: usize)?> From<$list> for Selector {
            fn from(positions: $list) -> Self {
                positions.iter().copied().collect()
            }
        }
    )*};
}

lists!([P; N] where N, &[P; N] where N, &[P], Vec<P>, &Vec<P>);
